//! One tool, prompt or resource, as its author wrote it.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use rmcp::model::{self, JsonObject};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::arguments::{deserialize, schema_of};
use crate::call::Invocation;
use crate::error::Result;
use crate::middleware::Response;
use crate::options::Options;
use crate::page::Page;
use crate::settings::Settings;
use crate::shared::TypeKey;

pub(crate) type Function = dyn Fn(JsonObject, Invocation) -> BoxFuture<'static, Result<Response>> + Send + Sync;
pub(crate) type Completer = dyn Fn(Settings, String) -> BoxFuture<'static, Result<Vec<String>>> + Send + Sync;

/// What a crate with the state `S` can mount: a function with one of the kit's attributes, an rmcp
/// `ToolRouter`, a [`Prompt`](crate::Prompt) or a [`Resource`](crate::Resource).
#[diagnostic::on_unimplemented(
    message = "this is not a tool, a prompt or a resource that this crate can mount",
    label = "cannot be mounted",
    note = "put `#[kit::tool]`, `#[kit::prompt]` or `#[kit::resource(\"..\")]` on the function",
    note = "an rmcp router must be for this crate's state, `{S}`"
)]
pub trait Route<S> {
    /// The tools, prompts and resources that it holds.
    fn definitions(self) -> Vec<Definition>;
}

/// The kit's attributes turn a function into one that gives its definition.
#[diagnostic::do_not_recommend]
impl<S, F: FnOnce() -> Definition> Route<S> for F {
    fn definitions(self) -> Vec<Definition> {
        vec![self()]
    }
}

/// One tool, prompt or resource that is ready to be mounted.
pub struct Definition {
    pub(crate) published: Published,
    pub(crate) input_schema: Arc<JsonObject>,
    pub(crate) function: Arc<Function>,
    pub(crate) completers: Vec<(&'static str, Arc<Completer>)>,
    /// The state and shared values that the function takes.
    pub(crate) needs: Vec<TypeKey>,
    pub(crate) configure: fn(&mut Options),
    pub(crate) page: Page,
    pub(crate) source: Option<&'static Source>,
}

/// What a list shows.
pub(crate) enum Published {
    Tool(model::Tool),
    Prompt(model::Prompt),
    Resource(model::Resource),
}

/// What an attribute saw of its function. All of these are collected when the program is linked.
#[doc(hidden)]
#[derive(Debug)]
pub struct Source {
    pub package: &'static str,
    pub module: &'static str,
    pub function: &'static str,
    pub file: &'static str,
    /// A plain `fn` is for work that blocks.
    pub blocks: bool,
    /// Without a `Call`, it cannot ask the user anything.
    pub takes_call: bool,
    /// The names in its body that could be those of settings.
    pub variables: &'static [&'static str],
}

inventory::collect!(&'static Source);

impl Definition {
    pub(crate) fn new(published: Published, input_schema: Arc<JsonObject>, function: Arc<Function>) -> Self {
        let (completers, needs, page) = Default::default();
        Self { published, input_schema, function, completers, needs, configure: |_| {}, page, source: None }
    }

    /// For a function that takes its arguments as the type `Arguments`.
    pub(crate) fn typed<Arguments, Running>(
        published: Published,
        function: impl Fn(Arguments, Invocation) -> Running + Copy + Send + Sync + 'static,
    ) -> Self
    where
        Arguments: DeserializeOwned + JsonSchema,
        Running: Future<Output = Result<Response>> + Send,
    {
        let function = move |arguments, invocation| {
            async move {
                let running = function(deserialize(arguments)?, invocation);
                running.await
            }
            .boxed()
        };
        Self::new(published, Arc::new(schema_of::<Arguments>()), Arc::new(function))
    }
}

// The attributes' code calls these.
#[doc(hidden)]
impl Definition {
    pub fn description(mut self, text: &str) -> Self {
        match &mut self.published {
            Published::Tool(tool) => tool.description = Some(text.to_owned().into()),
            Published::Prompt(prompt) => prompt.description = Some(text.into()),
            Published::Resource(resource) => resource.description = Some(text.into()),
        }
        self
    }

    pub fn title(mut self, text: &str) -> Self {
        match &mut self.published {
            Published::Tool(tool) => tool.title = Some(text.into()),
            Published::Prompt(prompt) => prompt.title = Some(text.into()),
            Published::Resource(resource) => resource.title = Some(text.into()),
        }
        self
    }

    pub fn page(mut self, html: &'static str) -> Self {
        self.page.html = Some(html);
        self
    }

    pub fn page_origin(mut self, policy_key: &'static str, origin: &'static str) -> Self {
        self.page.origins.push((policy_key, origin));
        self
    }

    pub fn page_only(mut self, is_page_only: bool) -> Self {
        self.page.is_page_only = is_page_only;
        self
    }

    pub fn needs<T: 'static>(mut self) -> Self {
        self.needs.push(TypeKey::of::<T>());
        self
    }

    pub fn complete<T: Send + Sync + 'static>(
        mut self,
        argument: &'static str,
        candidates: fn(&T, &str) -> Vec<String>,
    ) -> Self {
        let completer = move |settings: Settings, typed: String| {
            async move { Ok(candidates(&*settings.shared().await?, &typed)) }.boxed()
        };
        self.completers.push((argument, Arc::new(completer)));
        self
    }

    pub fn configure(self, configure: fn(&mut Options)) -> Self {
        Self { configure, ..self }
    }

    pub fn source(self, source: &'static Source) -> Self {
        Self { source: Some(source), ..self }
    }
}

impl Source {
    /// The line that mounts the function, in its crate's `lib.rs`.
    pub(crate) fn mount_line(&self) -> String {
        let path: Vec<&str> = self.module.split("::").skip(1).chain([self.function]).collect();
        format!(".with({})", path.join("::"))
    }
}
