use kit::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Who to welcome
    name: String,
    /// The language to write in
    language: Option<String>,
}

impl crate::State {
    pub(crate) fn route_welcome() -> Prompt<Self> {
        Prompt::new("welcome", Self::call_welcome)
            .description("Ask for a short welcome message.")
            .complete("language", |_state, _typed| ["English", "French", "Japanese"].map(String::from).into())
    }

    async fn call_welcome(self: Arc<Self>, args: Args, _call: Call) -> Result<String> {
        let language = args.language.as_deref().unwrap_or("English");
        Ok(format!("Welcome {} in two sentences of {language}.", args.name))
    }
}

#[cfg(test)]
mod tests {
    use kit::prelude::*;
    use kit::testing::TestClient;

    #[tokio::test]
    async fn names_the_person() {
        let client = TestClient::new(crate::mount()).await;
        let text = client.prompt("welcome", json!({ "name": "the team" })).await;
        assert_eq!(text, "Welcome the team in two sentences of English.");
    }
}
