//! rmcp-peer [PORT]: the benchmark's tools on rmcp with its defaults, over HTTP or else stdio.

use rmcp::handler::server::wrapper::{Json, Parameters};
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use rmcp::transport::StreamableHttpService;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::{RoleServer, ServiceExt, tool, tool_router};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
struct Pair {
    a: i64,
    b: i64,
}

#[derive(Serialize, JsonSchema)]
struct Sum {
    sum: i64,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Text {
    text: String,
}

struct Peer;

#[tool_router(server_handler)]
impl Peer {
    #[tool]
    async fn add(&self, Parameters(pair): Parameters<Pair>) -> Json<Sum> {
        Json(Sum { sum: pair.a + pair.b })
    }

    #[tool]
    async fn echo(&self, Parameters(text): Parameters<Text>) -> Json<Text> {
        Json(text)
    }

    #[tool]
    async fn count(&self, context: RequestContext<RoleServer>) -> String {
        for (done, token) in [1.0, 2.0, 3.0].into_iter().zip(context.meta.get_progress_token().iter().cycle()) {
            let _ =
                context.peer.notify_progress(ProgressNotificationParam::new(token.clone(), done).with_total(3.0)).await;
        }
        "counted".into()
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(port) = std::env::args().nth(1) else {
        Peer.serve(rmcp::transport::stdio()).await?.waiting().await?;
        return Ok(());
    };
    let service = StreamableHttpService::new(|| Ok(Peer), LocalSessionManager::default().into(), Default::default());
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    Ok(axum::serve(listener, axum::Router::new().nest_service("/mcp", service)).await?)
}
