//! What the kit leaves out because the protocol has deprecated or dropped it.

use std::time::Duration;

use kit::Server;
use kit::prelude::*;
use rmcp::model::{self, *};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler};

use crate::State;
use crate::questions::{request, sampling};

type Request = RequestContext<RoleServer>;

/// Accepts a log level and resource subscriptions. No fixture ever changes, so none is notified.
#[derive(Clone)]
pub struct Wrapper(pub Arc<Server>);

macro_rules! forward {
    ($($method:ident($params:ty) -> $result:ty;)*) => {$(
        async fn $method(&self, params: $params, context: Request) -> Result<$result, ErrorData> {
            self.0.$method(params, context).await
        }
    )*};
}

impl ServerHandler for Wrapper {
    fn get_info(&self) -> ServerConfig {
        let mut info = self.0.get_info();
        info.capabilities.logging = Some(JsonObject::new());
        info.capabilities.resources.get_or_insert_default().subscribe = Some(true);
        info
    }

    fn get_tool(&self, name: &str) -> Option<model::Tool> {
        self.0.get_tool(name)
    }

    async fn set_level(&self, _: SetLevelRequestParams, _: Request) -> Result<(), ErrorData> {
        Ok(())
    }

    async fn subscribe(&self, _: SubscribeRequestParams, _: Request) -> Result<(), ErrorData> {
        Ok(())
    }

    async fn unsubscribe(&self, _: UnsubscribeRequestParams, _: Request) -> Result<(), ErrorData> {
        Ok(())
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(requested.clone())
    }

    forward! {
        list_tools(Option<PaginatedRequestParams>) -> ListToolsResult;
        call_tool(CallToolRequestParams) -> CallToolResponse;
        list_prompts(Option<PaginatedRequestParams>) -> ListPromptsResult;
        get_prompt(GetPromptRequestParams) -> GetPromptResponse;
        list_resources(Option<PaginatedRequestParams>) -> ListResourcesResult;
        list_resource_templates(Option<PaginatedRequestParams>) -> ListResourceTemplatesResult;
        read_resource(ReadResourceRequestParams) -> ReadResourceResponse;
        complete(CompleteRequestParams) -> CompleteResult;
    }
}

#[derive(Deserialize, JsonSchema)]
struct Sample {
    prompt: String,
}

#[tool_router(router = deprecated_tools, vis = "pub")]
impl State {
    /// Asks the client's model.
    #[tool]
    async fn test_sampling(&self, Parameters(sample): Parameters<Sample>, context: Request) -> Result<String> {
        request(&context.peer, sampling(&sample.prompt)).await
    }

    /// Needs a client that can sample.
    #[tool]
    fn test_missing_capability(&self, context: Request) -> Result<String, ErrorData> {
        let needed = ClientCapabilities::builder().enable_sampling().build();
        let has_it = context.client_capabilities().is_some_and(|client| client.sampling.is_some());
        if has_it { Ok("It can.".into()) } else { Err(ErrorData::missing_required_client_capability(needed)) }
    }

    /// Logs to an older client.
    #[tool]
    async fn test_tool_with_logging(&self, context: Request) -> Result<String> {
        for line in ["began", "going on", "ended"] {
            context
                .peer
                .notify_logging_message(LoggingMessageNotificationParam::new(LoggingLevel::Info, line.into()))
                .await?;
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok("Logged.".into())
    }

    /// Logs only if this request asks for it.
    #[tool]
    async fn test_logging_tool(&self, context: Request) -> Result<String> {
        if context.meta.log_level().is_some() {
            self.test_tool_with_logging(context).await
        } else {
            Ok("Silent.".into())
        }
    }
}
