use kit::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The first number
    a: i64,
    /// The second number
    b: i64,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    sum: i64,
}

#[tool_router(router = route_add, vis = "pub(crate)")]
impl crate::State {
    /// Add two whole numbers.
    #[tool(name = "add", annotations(read_only_hint = true))]
    async fn call_add(&self, Parameters(args): Parameters<Args>) -> Result<Json<Output>> {
        let sum = args.a.checked_add(args.b).context("The sum overflows 64 bits. Use smaller numbers.")?;
        Ok(Json(Output { sum }))
    }
}

#[cfg(test)]
mod tests {
    use kit::prelude::*;
    use kit::testing::TestClient;

    #[tokio::test]
    async fn adds() {
        let client = TestClient::new(crate::mount()).await;
        assert_eq!(client.call("add", json!({ "a": 2, "b": 3 })).await, json!({ "sum": 5 }));
    }

    #[tokio::test]
    async fn overflow_is_a_tool_error() {
        let client = TestClient::new(crate::mount()).await;
        let error = client.call_error("add", json!({ "a": i64::MAX, "b": 1 })).await;
        assert!(error.contains("overflows"), "{error}");
    }
}
