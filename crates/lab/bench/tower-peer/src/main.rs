//! tower-peer [PORT]: the benchmark's tools on tower-mcp with its defaults, over HTTP (at `/`) or else stdio.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tower_mcp::extract::Context;
use tower_mcp::{BoxError, CallToolResult, HttpTransport, McpRouter, StdioTransport, ToolBuilder};

#[derive(Deserialize, JsonSchema)]
struct Pair {
    a: i64,
    b: i64,
}

#[derive(Deserialize, JsonSchema)]
struct Text {
    text: String,
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let add =
        ToolBuilder::new("add").handler(async |pair: Pair| Ok(CallToolResult::json(json!({ "sum": pair.a + pair.b }))));
    let echo =
        ToolBuilder::new("echo").handler(async |text: Text| Ok(CallToolResult::json(json!({ "text": text.text }))));
    let count = ToolBuilder::new("count").extractor_handler((), async |context: Context| {
        for done in [1.0, 2.0, 3.0] {
            context.report_progress(done, Some(3.0), None).await;
        }
        Ok(CallToolResult::text("counted"))
    });
    let router = McpRouter::new().server_info("peer", "0").tool(add.build()).tool(echo.build()).tool(count.build());
    match std::env::args().nth(1) {
        Some(port) => HttpTransport::new(router).serve(&format!("127.0.0.1:{port}")).await?,
        None => StdioTransport::new(router).run().await?,
    }
    Ok(())
}
