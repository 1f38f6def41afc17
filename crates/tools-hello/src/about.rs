use kit::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Args {}

impl crate::State {
    pub(crate) fn route_about() -> Resource<Self> {
        Resource::new("about", "hello://about", Self::call_about)
            .description("What a resource is.")
            .mime_type("text/plain")
    }

    async fn call_about(self: Arc<Self>, _args: Args, _call: Call) -> Result<String> {
        Ok("A resource is data that a host can read and show to its model.".into())
    }
}

#[cfg(test)]
mod tests {
    use kit::testing::TestClient;

    #[tokio::test]
    async fn can_be_read() {
        let client = TestClient::new(crate::mount()).await;
        assert!(client.read("hello://about").await.starts_with("A resource is"));
    }
}
