//! Starts the HTTP server, and runs it until it has shut down.

use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;

use axum::Router;
use kit::log::Format;
use kit::{Builder, Result, Server, bail};
use reqwest::Url;
use rmcp::ServerHandler;
use tracing::level_filters::LevelFilter;

use crate::auth::Auth;
use crate::endpoint::Endpoint;
use crate::guard::Guard;
use crate::listener;
use crate::metrics::Metrics;
use crate::options::Options;
use crate::router::{Parts, router};

type MakeEndpoint = dyn FnOnce(&Options, Arc<Auth>, Arc<Server>) -> Endpoint + Send;

/// An HTTP server that is being put together.
///
/// ```text
/// HttpServer::new(server::builder).routes(routes::routes).main()
/// ```
///
/// It takes functions, and calls them once `.env` is loaded and tokio is running.
#[must_use]
pub struct HttpServer {
    builder: Box<dyn FnOnce() -> Builder + Send>,
    routes: Box<dyn FnOnce() -> Router + Send>,
    open_routes: Box<dyn FnOnce() -> Router + Send>,
    map_router: Box<dyn FnOnce(Router) -> Router + Send>,
    endpoint: Box<MakeEndpoint>,
}

impl HttpServer {
    /// Serves what `builder` gives, at `/mcp`.
    pub fn new(builder: impl FnOnce() -> Builder + Send + 'static) -> Self {
        Self {
            builder: Box::new(builder),
            routes: Box::new(Router::new),
            open_routes: Box::new(Router::new),
            map_router: Box::new(|router| router),
            endpoint: Box::new(Endpoint::new),
        }
    }

    /// Serves these routes too, behind the same Host, Origin and token checks as `/mcp`.
    ///
    /// A handler can take `Extension<Arc<kit::Caller>>`, and `Extension<kit::Settings>` for the shared values.
    pub fn routes(self, routes: impl FnOnce() -> Router + Send + 'static) -> Self {
        Self { routes: Box::new(routes), ..self }
    }

    /// Serves these routes to anyone, with no token, as a webhook needs. They must check their callers themselves.
    ///
    /// The Host and Origin checks and the limits on bodies still apply. A handler can take `Extension<kit::Settings>`.
    pub fn open_routes(self, routes: impl FnOnce() -> Router + Send + 'static) -> Self {
        Self { open_routes: Box::new(routes), ..self }
    }

    /// Changes the finished router, as in `.map_router(|router| router.layer(..))`.
    ///
    /// A layer that is added here is outside the kit's own, and a route has none of the kit's checks.
    pub fn map_router(self, change: impl FnOnce(Router) -> Router + Send + 'static) -> Self {
        let earlier = self.map_router;
        Self { map_router: Box::new(|router| change(earlier(router))), ..self }
    }

    /// Puts an rmcp handler of your own around the server, for protocol methods that the kit leaves out.
    /// Tool calls are then slower, because all go through rmcp's transport.
    pub fn map_handler<H: ServerHandler + Clone>(self, wrap: impl FnOnce(Arc<Server>) -> H + Send + 'static) -> Self {
        Self { endpoint: Box::new(|options, auth, server| Endpoint::for_handler(options, auth, wrap(server))), ..self }
    }

    /// Reads the command line, and serves until Ctrl-C or SIGTERM. Call it from `fn main`, before any thread starts.
    pub fn main(self) -> ExitCode {
        kit::runtime::run(self.serve())
    }

    async fn serve(self) -> Result<()> {
        let builder = (self.builder)();
        let options = Options::from_command_line(&builder.identity.version);
        let token = crate::token::from_environment(options.is_exposed())?;
        options.check(token.is_some())?;
        let mut stop = pin!(kit::runtime::stop_signal()?);

        let metrics = Arc::new(Metrics::default());
        let mut builder = builder.around_all(metrics.clone().middleware());
        builder.start_telemetry(if options.log_json { Format::Json } else { Format::Text }, LevelFilter::INFO)?;
        let server = Arc::new(builder.build()?);
        metrics.declare(&server);
        let missing = server.missing_secrets();
        if !missing.is_empty() {
            bail!(
                "the server cannot start without {}. Set it in the environment, or in .env as .env.example shows.",
                missing.join(" and ")
            );
        }
        tokio::select! {
            started = server.start() => started?,
            () = &mut stop => return Ok(()),
        }

        let listener = listener::listen(options.bind)?;
        let address = listener.local_addr()?;
        let url = options.endpoint_url(address)?;
        let auth = Arc::new(Auth::new(&options, token, &url, &server));
        tracing::info!("{} listens on http://{address}/mcp", server.identity.name);
        if let Some(token) = auth.made_up_token() {
            announce(token, &url);
        }
        let endpoint = Arc::new((self.endpoint)(&options, auth.clone(), server.clone()));
        let end_streams = endpoint.end_streams.clone();
        let (guard, team_routes, open_routes) = (Guard::new(&options, &url), (self.routes)(), (self.open_routes)());
        let router =
            router(Parts { server: server.clone(), url, guard, auth, endpoint, metrics, team_routes, open_routes });
        let open = listener::accept_until(stop, listener, (self.map_router)(router), &options).await;

        let second_signal = kit::runtime::stop_signal()?;
        server.begin_shutdown();
        tracing::info!("The server is finishing the calls in flight. A second signal stops it at once.");
        end_streams.cancel();
        tokio::select! {
            () = async { open.close(&server).await; server.finish().await } => {}
            () = second_signal => {}
        }
        Ok(())
    }
}

fn announce(token: &str, url: &Url) {
    let set_token = if cfg!(windows) { format!("$env:MCP_TOKEN='{token}';") } else { format!("MCP_TOKEN={token}") };
    let command = format!("{set_token} cargo mcp list --url {url}");
    kit::log::print(&format!("MCP_TOKEN is not set, so this run has its own token. Try:\n\n  {command}\n"));
}
