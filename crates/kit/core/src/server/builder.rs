//! Puts a server together, and checks what was mounted.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::{Arc, PoisonError};

use futures::FutureExt;
use kit_project::describe::Setting;
use rmcp::model::Implementation;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::Registry;

use super::lifecycle::Owned;
use super::registry::{HideRule, Server};
use super::selection::Selection;
use crate::call::Seal;
use crate::caller::Caller;
use crate::error::Result;
use crate::item::{Item, Kind};
use crate::middleware::{self, Middleware, Next, Request, Response};
use crate::mount::{Mount, ReadinessCheck, ToolCrate};
use crate::route::Source;
use crate::settings::{Provider, Settings};
use crate::{bail, log};

/// More tools than this are too many for some hosts, and for small models.
const MANY_TOOLS: usize = 40;

/// A server that is being put together. Nothing is read or started until a transport builds it.
#[must_use]
pub struct Builder {
    /// The name and version that clients are told.
    pub identity: Implementation,
    instructions: Option<&'static str>,
    pub(crate) crates: Vec<ToolCrate>,
    settings: Vec<Setting>,
    shared: Vec<Provider>,
    middleware: Vec<Middleware>,
    hide_rules: Vec<HideRule>,
    readiness_checks: Vec<ReadinessCheck>,
    ignored_arguments: Vec<&'static str>,
    log_layers: Vec<log::Layer>,
}

impl Server {
    /// Begins a server with this name and version.
    pub fn builder(name: &str, version: &str) -> Builder {
        crate::tls::install_provider();
        Builder {
            identity: Implementation::new(name, version),
            instructions: None,
            crates: Vec::new(),
            settings: Vec::new(),
            shared: Vec::new(),
            middleware: vec![middleware::boxed(middleware::log_call), middleware::boxed(middleware::redact_response)],
            hide_rules: Vec::new(),
            readiness_checks: Vec::new(),
            ignored_arguments: Vec::new(),
            log_layers: Vec::new(),
        }
    }
}

impl Builder {
    /// Serves a tool crate.
    pub fn mount<S>(mut self, mount: Mount<S>) -> Self {
        self.crates.push(mount.tool_crate);
        self
    }

    /// Advice on using this server, which hosts may give to the model.
    pub fn instructions(mut self, text: &'static str) -> Self {
        self.instructions = Some(text);
        self
    }

    /// Drops an argument that some host adds to every call, such as n8n's `toolCallId`.
    pub fn ignore_argument(mut self, name: &'static str) -> Self {
        self.ignored_arguments.push(name);
        self
    }

    /// Declares an environment variable with a default.
    pub fn setting(mut self, name: &str, description: &str, default: &str) -> Self {
        self.settings.push(Setting::plain(name, description, default));
        self
    }

    /// Declares a required environment variable whose value is kept out of results and logs.
    pub fn secret(mut self, name: &str, description: &str) -> Self {
        self.settings.push(Setting::secret(name, description));
        self
    }

    /// Declares a secret that may be left unset. Read it with [`Settings::optional`].
    pub fn optional_secret(mut self, name: &str, description: &str) -> Self {
        self.settings.push(Setting::optional_secret(name, description));
        self
    }

    /// Builds a value at start-up, such as a pool, that a tool of any crate can take as a `&T`.
    ///
    /// If `build` fails, the HTTP server stops. Over stdio, the tools that take the value give its error.
    pub fn share<T, Building>(mut self, build: impl FnOnce(Settings) -> Building + Send + 'static) -> Self
    where
        T: Send + Sync + 'static,
        Building: Future<Output = Result<T>> + Send + 'static,
    {
        self.shared.push(Provider::new(build));
        self
    }

    /// Runs `middleware` around every tool call, prompt and read. What is added first runs outermost.
    ///
    /// It also sees the calls that are then refused for their name, scope or arguments. It must not block.
    pub fn around<Answering>(mut self, middleware: impl Fn(Request, Next) -> Answering + Send + Sync + 'static) -> Self
    where
        Answering: Future<Output = Result<Response>> + Send + 'static,
    {
        self.middleware.push(middleware::boxed(middleware));
        self
    }

    /// Like [`Self::around`], but outside all that was added before. A transport adds its metrics so.
    /// It is outside the redaction too, so it must add nothing to a response.
    pub fn around_all<Answering>(self, middleware: impl Fn(Request, Next) -> Answering + Send + Sync + 'static) -> Self
    where
        Answering: Future<Output = Result<Response>> + Send + 'static,
    {
        let mut builder = self.around(middleware);
        builder.middleware.rotate_right(1);
        builder
    }

    /// Hides each item for which `rule` is true. To that caller, it does not exist.
    pub fn hide(mut self, rule: impl Fn(&Caller, &Item) -> bool + Send + Sync + 'static) -> Self {
        self.hide_rules.push(Box::new(rule));
        self
    }

    /// Adds a check that must pass for the HTTP server's `/readyz` to succeed.
    pub fn ready<Checking>(mut self, check: impl Fn(Settings) -> Checking + Send + Sync + 'static) -> Self
    where
        Checking: Future<Output = Result<()>> + Send + 'static,
    {
        self.readiness_checks.push(Box::new(move |settings| check(settings).boxed()));
        self
    }

    /// Also sends the log's spans and events to `layer`. The kit's own are redacted before that.
    pub fn log_layer(mut self, layer: impl tracing_subscriber::Layer<Registry> + Send + Sync) -> Self {
        self.log_layers.push(Box::new(layer));
        self
    }

    /// Starts the process's log and traces. `calls` is the least severe level at which calls are logged by default.
    pub fn start_telemetry(&mut self, format: log::Format, calls: LevelFilter) -> Result<()> {
        log::start(format, calls, std::mem::take(&mut self.log_layers));
        #[cfg(feature = "otlp")]
        if crate::traces::start(&self.identity)? {
            self.middleware.insert(0, middleware::boxed(crate::traces::trace_call));
        }
        #[cfg(not(feature = "otlp"))]
        if std::env::var_os("OTEL_EXPORTER_OTLP_ENDPOINT").is_some() {
            tracing::warn!(
                "This build sends no traces. Run `cargo add --package server kit --features otlp` for them."
            );
        }
        Ok(())
    }

    /// The author's mistakes that keep the server from starting: a name that is used twice, or a
    /// name or a schema that some hosts reject.
    pub fn faults(&self) -> Vec<String> {
        let mut faults: Vec<String> = self.crates.iter().flat_map(|tool_crate| tool_crate.faults.clone()).collect();
        let mut owners = HashMap::new();
        for entry in self.crates.iter().flat_map(|tool_crate| &tool_crate.entries) {
            let Item { kind, name, crate_name, .. } = &*entry.item;
            let address = entry.template.as_ref().map(|template| ("resource address", &template.shape));
            for (what, name) in [(kind.as_str(), name)].into_iter().chain(address) {
                if let Some(first) = owners.insert((what, name), crate_name) {
                    faults.push(format!(
                        "the {what} `{name}` is mounted by both {first} and {crate_name}. Rename one of them."
                    ));
                }
            }
        }
        faults
    }

    /// Checks what was mounted, and reads its settings from the environment.
    pub fn build(self) -> Result<Server> {
        let file = crate::environment::env_file()?;
        self.build_with(&|name| file.variable(name))
    }

    /// Like [`Self::build`], with `variable` in place of the environment.
    pub fn build_with(self, variable: &dyn Fn(&str) -> Option<String>) -> Result<Server> {
        let faults = self.faults();
        if !faults.is_empty() {
            bail!("{}", faults.join("\n"));
        }
        let selection = Selection::new(variable, &self.crates)?;
        let mut settings = Settings::default();
        for setting in self.settings.iter().chain(self.crates.iter().flat_map(|tool_crate| &tool_crate.settings)) {
            settings.declare(setting.clone(), variable(&setting.name))?;
        }
        let mut server = Server {
            warnings: self.unmounted_functions(),
            identity: self.identity,
            instructions: self.instructions,
            tools: Default::default(),
            prompts: Default::default(),
            resources: Vec::new(),
            seal: Arc::new(Seal::new(variable, &settings)?),
            settings,
            required_secrets: Default::default(),
            ignored_arguments: self.ignored_arguments,
            middleware: self.middleware.into(),
            hide_rules: self.hide_rules,
            lifecycle: Default::default(),
        };

        let mut idle = Vec::new();
        for provider in self.shared {
            let (key, label) = (provider.key, format!("The shared `{}`", provider.key));
            let value = server.settings.share(provider, label);
            if selection.uses_value(&self.crates, key) { server.lifecycle.values.push(value) } else { idle.push(key) }
        }
        // A secret may be there only for an idle value. If another value needs it, that one's start-up says so.
        let is_required = |setting: &Setting| {
            setting.is_required() && (idle.is_empty() || selection.serves_a_reader_of(&self.crates, &setting.name))
        };
        server.required_secrets.extend(self.settings.into_iter().filter(is_required).map(|setting| setting.name));
        let mut for_checks = server.settings.clone();
        for_checks.idle = idle.into();
        let owned = |hook| Owned { owner: "the server", settings: for_checks.clone(), hook };
        server.lifecycle.readiness_checks.extend(self.readiness_checks.into_iter().map(owned));

        for tool_crate in self.crates {
            add_crate(&mut server, tool_crate, &selection);
        }
        // Of several that match an address, a fixed one wins, and then the one with the most fixed text.
        server.resources.sort_by_key(|resource| {
            let template = resource.template.as_ref();
            template
                .map(|template| (template.has_variables(), Reverse(template.shape.replace(['{', '+', '}'], "").len())))
        });
        if server.tools.len() > MANY_TOOLS {
            let count = server.tools.len();
            server.warnings.push(format!(
                "{count} tools are more than some hosts accept. To serve fewer, set MCP_TOOLS or MCP_TOOLSETS."
            ));
        }
        Ok(server)
    }

    /// A sentence for each function of a mounted crate that has one of the kit's attributes, and no `.with(..)`.
    pub(crate) fn unmounted_functions(&self) -> Vec<String> {
        let entries = || self.crates.iter().flat_map(|tool_crate| &tool_crate.entries);
        let is_unmounted = |source: &&&Source| {
            self.crates.iter().any(|tool_crate| tool_crate.name == source.package)
                && entries().all(|entry| entry.source.is_none_or(|mounted| !std::ptr::eq(mounted, **source)))
        };
        let advice = |source: &&Source| {
            let Source { function, package, .. } = source;
            format!("`{function}` is written but not mounted. Add `{}` to `mount` in {package}.", source.mount_line())
        };
        inventory::iter::<&Source>().filter(is_unmounted).map(advice).collect()
    }

    /// Shares `provider`'s value in place of any other of its type.
    #[cfg(feature = "testing")]
    pub(crate) fn replace_shared(&mut self, provider: Provider) {
        self.shared.retain(|other| other.key != provider.key);
        self.shared.insert(0, provider);
    }
}

fn add_crate(server: &mut Server, tool_crate: ToolCrate, selection: &Selection) {
    let is_used = selection.uses_crate(&tool_crate);
    let is_required = |setting: &&Setting| setting.is_required() && selection.uses_secret(&tool_crate, &setting.name);
    server.required_secrets.extend(tool_crate.settings.iter().filter(is_required).map(|setting| setting.name.clone()));

    let (owner, mut settings) = (tool_crate.name, server.settings.clone());
    let state = settings.share(tool_crate.state, format!("The state of {owner}"));
    if is_used {
        let lifecycle = &mut server.lifecycle;
        lifecycle.values.push(state);
        let tasks =
            tool_crate.background_tasks.into_iter().map(|hook| Owned { owner, settings: settings.clone(), hook });
        lifecycle.waiting_tasks.get_mut().unwrap_or_else(PoisonError::into_inner).extend(tasks);
        let checks =
            tool_crate.readiness_checks.into_iter().map(|hook| Owned { owner, settings: settings.clone(), hook });
        lifecycle.readiness_checks.extend(checks);
    }
    for mut entry in tool_crate.entries.into_iter().filter(|entry| selection.serves(entry)) {
        entry.settings = settings.clone();
        let (name, entry) = (entry.item.name.clone(), Arc::new(entry));
        match entry.item.kind {
            Kind::Tool => drop(server.tools.insert(name, entry)),
            Kind::Prompt => drop(server.prompts.insert(name, entry)),
            Kind::Resource => server.resources.push(entry),
        }
    }
}
