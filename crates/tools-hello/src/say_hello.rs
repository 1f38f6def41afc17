use kit::prelude::*;

#[tool_router(router = route_say_hello, vis = "pub(crate)")]
impl crate::State {
    /// Say hello. Use it to check that the server answers.
    #[tool(name = "say_hello", annotations(read_only_hint = true))]
    async fn call_say_hello(&self) -> String {
        "Hello Local AI World".into()
    }
}

#[cfg(test)]
mod tests {
    use kit::prelude::*;
    use kit::testing::TestClient;

    #[tokio::test]
    async fn says_hello() {
        let client = TestClient::new(crate::mount()).await;
        assert_eq!(client.call("say_hello", json!({})).await, "Hello Local AI World");
    }
}
