//! A real MCP client, joined to a tool crate in memory.
//!
//! An `async fn` is compiled in the crate that awaits it. The large futures are therefore boxed by plain
//! functions, which are compiled here once, and not with the tests of every tool crate.

use std::sync::{Arc, LazyLock, PoisonError};

use futures::FutureExt;
use futures::future::BoxFuture;
use rmcp::RoleClient;
use rmcp::model::*;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService, ServiceError};
use serde_json::Value;
use tokio::runtime::Runtime;

use super::user::{ProgressRecorder, User};
use crate::caller::Caller;
use crate::mount::Mount;
use crate::server::{Builder, Server};
use crate::settings::Provider;

/// The server runs as it does in production, whatever runtime the test itself has.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| crate::runtime::build().expect("tokio starts"));

/// A client for tests. The server behind it never reads the real environment.
pub struct TestClient {
    /// rmcp's client, for whatever the methods here leave out.
    pub mcp: RunningService<RoleClient, User>,
    /// What the server would log at start, which may say why a call fails.
    warnings: Vec<String>,
}

/// Chooses what a [`TestClient`] and its server are given. Use any mix, and end with [`Self::connect`].
#[must_use]
pub struct TestClientBuilder {
    server: Builder,
    settings: Vec<(String, String)>,
    caller: Caller,
    user: User,
}

/// A server that has only this crate.
impl<S> From<Mount<S>> for Builder {
    fn from(mount: Mount<S>) -> Self {
        Server::builder("test", "0").mount(mount)
    }
}

impl TestClientBuilder {
    /// Gives a declared setting or secret this value.
    pub fn setting(mut self, name: &str, value: impl Into<String>) -> Self {
        self.settings.push((name.into(), value.into()));
        self
    }

    /// Shares `value`, in place of any other of its type.
    pub fn share<T: Send + Sync + 'static>(mut self, value: T) -> Self {
        self.server.replace_shared(Provider::new(async |_| Ok(value)));
        self
    }

    /// Calls as `caller`, with its scopes and claims.
    pub fn caller(self, caller: Caller) -> Self {
        Self { caller, ..self }
    }

    /// Adds the user's answer to the next question: a form's fields, or `null` to decline.
    pub fn answer(mut self, answer: Value) -> Self {
        self.user.answers.push(answer);
        self
    }

    /// Speaks this revision of the protocol, and not the newest.
    pub fn revision(mut self, revision: ProtocolVersion) -> Self {
        self.user.revision = revision;
        self
    }

    /// Acts as a host that cannot show pages.
    pub fn without_pages(mut self) -> Self {
        self.user.lacks_pages = true;
        self
    }

    /// Starts the server, and connects to it.
    pub async fn connect(self) -> TestClient {
        let variable = |name: &str| self.settings.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.clone());
        let server = self.server.build_with(&variable).expect("the crate mounts");
        TestClient::connect_as(server, self.caller, self.user).await
    }
}

impl TestClient {
    /// A client of a crate's `mount()` or of the whole server's `builder()`, with the default settings.
    pub async fn new(server: impl Into<Builder>) -> Self {
        Self::builder(server).connect().await
    }

    /// Begins a client that has settings, shared values, a caller or answers.
    pub fn builder(server: impl Into<Builder>) -> TestClientBuilder {
        TestClientBuilder {
            server: server.into(),
            settings: Vec::new(),
            caller: Caller::new("local"),
            user: User::default(),
        }
    }

    /// A client whose server has these settings.
    pub async fn with_settings(server: impl Into<Builder>, settings: &[(&str, &str)]) -> Self {
        settings
            .iter()
            .fold(Self::builder(server), |builder, (name, value)| builder.setting(name, *value))
            .connect()
            .await
    }

    /// A client with this user.
    pub async fn with_user(server: impl Into<Builder>, user: User) -> Self {
        TestClientBuilder { user, ..Self::builder(server) }.connect().await
    }

    /// A client of a server that is built already.
    pub async fn connect(server: Server, user: User) -> Self {
        Self::connect_as(server, Caller::new("local"), user).await
    }

    fn connect_as(server: Server, caller: Caller, user: User) -> BoxFuture<'static, Self> {
        let (server_end, client_end) = tokio::io::duplex(1 << 16);
        let ((input, output), warnings) = (tokio::io::split(server_end), server.warnings.clone());
        RUNTIME.spawn(crate::stdio::serve_lines(Arc::new(server), caller, input, output));
        let lifecycle = if user.revision.has_initialize() {
            ClientLifecycleMode::Initialize
        } else {
            ClientLifecycleMode::Discover { preferred_versions: vec![user.revision.clone()] }
        };
        let transport = ProgressRecorder::new(client_end, &user);
        let connecting = user.serve_with_lifecycle(transport, lifecycle);
        connecting.map(|connected| Self { mcp: connected.expect("the client connects"), warnings }).boxed()
    }

    /// The structured result, or else the text, of a call that must succeed.
    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        let result = self.call_raw(tool, arguments).await;
        assert_ne!(result.is_error, Some(true), "{tool} failed: {}", text(&result.content));
        result.structured_content.unwrap_or_else(|| text(&result.content).into())
    }

    /// The message of a call that must give a tool error, or must ask a user who has no answers.
    pub async fn call_error(&self, tool: &str, arguments: Value) -> String {
        let result = match self.send_call(tool, arguments).await {
            Err(ServiceError::McpError(error)) if error.code == ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY => {
                return error.message.into();
            }
            answer => self.expect_answer(answer),
        };
        assert_eq!(result.is_error, Some(true), "{tool} succeeded: {}", text(&result.content));
        text(&result.content)
    }

    /// The whole result of a call, whether it is an error or not.
    pub async fn call_raw(&self, tool: &str, arguments: Value) -> CallToolResult {
        self.expect_answer(self.send_call(tool, arguments).await)
    }

    /// The tool as `tools/list` shows it.
    pub async fn tool(&self, name: &str) -> Tool {
        let tools = self.expect_answer(self.mcp.list_all_tools().await);
        self.expect_answer(tools.into_iter().find(|tool| tool.name == name).ok_or("the tool is not listed"))
    }

    /// The text of the prompt's messages.
    pub async fn prompt(&self, name: &str, arguments: Value) -> String {
        let request = GetPromptRequestParams::new(name).with_arguments(object(arguments));
        let prompt = self.expect_answer(self.mcp.get_prompt(request).await);
        text(prompt.messages.iter().map(|message| &message.content))
    }

    /// The text of the resource.
    pub async fn read(&self, uri: &str) -> String {
        let mut read = self.expect_answer(self.mcp.read_resource(ReadResourceRequestParams::new(uri)).await);
        match read.contents.pop() {
            Some(ResourceContents::TextResourceContents { text, .. }) => text,
            other => panic!("{uri} is not text: {other:?}"),
        }
    }

    /// The progress received so far, each as `DONE/TOTAL MESSAGE`.
    pub fn progress(&self) -> Vec<String> {
        let show = |step: &ProgressNotificationParam| {
            format!(
                "{}/{} {}",
                step.progress,
                step.total.unwrap_or_default(),
                step.message.as_deref().unwrap_or_default()
            )
        };
        self.mcp.service().progress.lock().unwrap_or_else(PoisonError::into_inner).iter().map(show).collect()
    }

    /// The questions that the user has been asked so far.
    pub fn questions(&self) -> Vec<String> {
        self.mcp.service().questions.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn send_call(&self, tool: &str, arguments: Value) -> BoxFuture<'_, Result<CallToolResult, ServiceError>> {
        self.mcp.call_tool(CallToolRequestParams::new(tool.to_owned()).with_arguments(object(arguments))).boxed()
    }

    fn expect_answer<T>(&self, answer: Result<T, impl std::fmt::Display>) -> T {
        answer.unwrap_or_else(|error| panic!("the server refused: {error}\n{}", self.warnings.join("\n")))
    }
}

fn text<'a>(content: impl IntoIterator<Item = &'a ContentBlock>) -> String {
    let texts = content.into_iter().filter_map(ContentBlock::as_text);
    texts.map(|block| block.text.as_str()).collect::<Vec<_>>().join("\n")
}
