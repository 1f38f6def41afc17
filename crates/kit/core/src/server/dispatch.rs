//! The one path of every tool call, prompt and read: look-up, arguments, middleware, the function.

use std::sync::Arc;

use futures::FutureExt;
use rmcp::ErrorData;
use rmcp::model::JsonObject;

use super::registry::Server;
use crate::call::{Asking, Binding, Retry};
use crate::caller::{Admission, Caller, Context};
use crate::error::{Error, Outcome, Result};
use crate::item::Kind;
use crate::middleware::{Request, RequestHead, Response, run_chain};
use crate::route::{Entry, not_found};
use crate::suggest::{hint, shorten};

impl Server {
    /// `target` is the name of a tool or a prompt, or a resource's address.
    pub(crate) async fn dispatch(
        &self,
        kind: Kind,
        target: String,
        mut arguments: JsonObject,
        retry: Retry,
        context: Context,
    ) -> Result<Response> {
        let _in_flight = self.lifecycle.calls.subscribe();
        let admission = Admission::of(&context);
        let entry = self.find(kind, &target, &admission.caller, &context, &mut arguments);
        // A refusal is decided now, and delivered at the end of the chain, so that middleware sees it.
        let checked = entry.as_ref().map_or(Ok(()), |entry| self.check_arguments(entry, &mut arguments));
        let item = entry.as_ref().ok().map(|entry| entry.item.clone());
        let head = RequestHead {
            kind,
            name: item.as_ref().map_or_else(|| shorten(&target), |item| item.name.clone()),
            item,
            caller: admission.caller.clone(),
            settings: self.settings.clone(),
            is_retry: retry.answers.is_some(),
            was_dispatched: false.into(),
            was_answered: false.into(),
            #[cfg(feature = "otlp")]
            origin: crate::trace_context::Origin::of(&context),
        };

        let binding = || Binding::new(self.seal.clone(), &admission.caller, &target, &arguments);
        let may_ask = entry.as_ref().is_ok_and(|entry| entry.source.is_none_or(|source| source.takes_call));
        let asking = if may_ask { Asking::of(&context, binding) } else { Asking::Unreachable };
        let shutdown = self.lifecycle.shutdown.clone();
        let run = async move |request: Request| {
            let entry = entry?;
            entry.require_scope(&admission)?;
            checked?;
            entry.run(Arc::unwrap_or_clone(request.arguments), target, asking, retry, context, shutdown).await
        };
        let request = Request { head: Arc::new(head), arguments: Arc::new(arguments) };
        run_chain(self.middleware.clone(), request, |request| run(request).boxed()).await
    }

    /// The variables in a resource's address become its `arguments`.
    fn find(
        &self,
        kind: Kind,
        target: &str,
        caller: &Caller,
        context: &Context,
        arguments: &mut JsonObject,
    ) -> Result<Arc<Entry>> {
        let is_shown = |entry: &&Arc<Entry>| self.offers(entry, caller, context);
        let error = if kind == Kind::Resource {
            for entry in self.resources.iter().filter(is_shown) {
                if let Some(variables) = entry.template.as_ref().and_then(|template| template.variables_in(target)) {
                    *arguments = variables;
                    return Ok(entry.clone());
                }
            }
            not_found(target, &hint(target, self.resources.iter().filter(is_shown).map(|entry| entry.key())))
        } else {
            let table = if kind == Kind::Tool { &self.tools } else { &self.prompts };
            if let Some(entry) = table.get(target).filter(is_shown) {
                return Ok(entry.clone());
            }
            unknown(kind.as_str(), target, table.values().filter(is_shown).map(|entry| entry.key()))
        };
        Err(error.with_outcome(Outcome::Unknown))
    }

    fn check_arguments(&self, entry: &Entry, arguments: &mut JsonObject) -> Result<()> {
        for name in self.ignored_arguments.iter().filter(|name| entry.checker.schema["properties"].get(name).is_none())
        {
            arguments.remove(*name);
        }
        entry.checker.check(arguments)
    }
}

pub(crate) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let message = format!("Unknown {what} `{}`. {}", shorten(name), hint(name, known));
    Error::protocol(ErrorData::invalid_params(message, None))
}
