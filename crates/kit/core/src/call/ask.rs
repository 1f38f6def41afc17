//! Asking the user, in either generation of the protocol.
//!
//! Before 2026-07-28 the server sends a request and waits. From then on, see `rounds.rs`.

use std::sync::{Mutex, PoisonError};

use anyhow::Context as _;
use rmcp::model::*;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use tokio::sync::{mpsc, oneshot};

use super::event::Event;
use super::rounds::{Binding, Retry, Rounds, Step};
use crate::arguments::{Checker, MISTAKES_HEADING, deserialize, schema_of};
use crate::bail;
use crate::caller::{Admission, Context, is_stateless};
use crate::error::{Error, Result};
use crate::secrets::{Strictness, redact_with};

const CANNOT_ASK: &str =
    "This needs an answer from the user, but this client cannot be asked, so the call stopped there.";

/// A question is asked again after an answer that does not fit its form, up to this many times in all.
const MOST_TRIES: usize = 3;

/// How a call's questions reach the user.
#[derive(Clone)]
pub enum Asking {
    ByRequest,
    ByRounds(Binding),
    /// The client is older than 2026-07-28, and shows no forms or cannot get a request in mid-call.
    Unreachable,
    /// The client speaks 2026-07-28, and has not declared that it shows forms.
    Undeclared,
}

/// The questions of one call.
pub struct Dialogue {
    asking: Asking,
    rounds: Mutex<Rounds>,
    supervisor: mpsc::Sender<Event>,
}

impl Asking {
    pub fn of(context: &Context, binding: impl FnOnce() -> Binding) -> Self {
        let has_rounds = context.protocol_version().is_some_and(|version| !version.has_initialize());
        let elicitation = context.client_capabilities().and_then(|client| client.elicitation);
        let shows_forms = elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none());
        match (has_rounds, shows_forms) {
            (true, true) => Self::ByRounds(binding()),
            (true, false) => Self::Undeclared,
            (false, true) if Admission::of(context).can_stream && !is_stateless(context) => Self::ByRequest,
            (false, _) => Self::Unreachable,
        }
    }
}

impl Dialogue {
    pub fn new(asking: Asking, retry: Retry, supervisor: mpsc::Sender<Event>) -> Self {
        Self { asking, rounds: Mutex::new(Rounds::new(retry)), supervisor }
    }

    pub async fn ask<T: DeserializeOwned + JsonSchema>(&self, key: Option<&str>, message: &str) -> Result<Option<T>> {
        let checker = Checker::new(&schema_of::<T>(), &mut Vec::new());
        let form = crate::schema::portable::publish(&checker.schema, &mut Vec::new());
        let form = ElicitationSchema::from_json_schema(form)
            .context("a form's fields must be strings, numbers, booleans or enums")?;
        let (mut wording, mut tries) = (message.to_owned(), 0);
        loop {
            let answer = self.answer_to(&wording, form.clone(), key).await?;
            if answer.action != ElicitationAction::Accept {
                return Ok(None);
            }
            let mut fields = answer.content.and_then(|content| content.as_object().cloned()).unwrap_or_default();
            let mistakes = match checker.check(&mut fields).and_then(|()| deserialize(fields)) {
                Ok(answer) => return Ok(Some(answer)),
                Err(error) => error.to_string().replace(MISTAKES_HEADING, ""),
            };
            tries += 1;
            if tries == MOST_TRIES {
                bail!("The user's answer does not fit the form:{mistakes}");
            }
            wording = format!("{message}\nYour last answer did not fit:{mistakes}");
        }
    }

    async fn answer_to(&self, message: &str, form: ElicitationSchema, key: Option<&str>) -> Result<ElicitResult> {
        let question = ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: redact_with(message, Strictness::Distinctive).into_owned(),
            requested_schema: form,
        });
        match &self.asking {
            Asking::ByRounds(binding) => self.answer_from_rounds(binding, question, key).await,
            Asking::ByRequest => self.answer_from_request(question).await,
            Asking::Undeclared => Err(missing_capability()),
            Asking::Unreachable => bail!(
                "{CANNOT_ASK} Use a client that supports elicitation. Over HTTP, a client older than 2026-07-28 also \
                 needs the server to be started with --sessions."
            ),
        }
    }

    async fn answer_from_rounds(
        &self,
        binding: &Binding,
        question: ElicitRequest,
        key: Option<&str>,
    ) -> Result<ElicitResult> {
        let step = self.rounds.lock().unwrap_or_else(PoisonError::into_inner).step(binding, question, key)?;
        match step {
            Step::Answered(answer) => Ok(answer),
            Step::MustAsk(result) => {
                self.send(Event::NeedsInput(result.into())).await?;
                // The supervisor ends the call here, so no tool can take "not answered yet" for an answer.
                std::future::pending().await
            }
        }
    }

    async fn answer_from_request(&self, question: ElicitRequest) -> Result<ElicitResult> {
        let (reply, answer) = oneshot::channel();
        self.send(Event::Ask(question.into(), reply)).await?;
        // With no reply, the supervisor is ending the call, and the tool must not run on meanwhile.
        let Ok(answer) = answer.await else { return std::future::pending().await };
        match answer.context("the user could not be asked")? {
            ClientResult::ElicitResult(answer) => Ok(answer),
            _ => bail!("the client's answer is malformed"),
        }
    }

    async fn send(&self, event: Event) -> Result<()> {
        self.supervisor.send(event).await.map_err(|_| Error::new("the call has ended"))
    }
}

fn missing_capability() -> Error {
    let mut needed = ClientCapabilities::default();
    needed.elicitation = Some(ElicitationCapability::new().with_form(FormElicitationCapability::default()));
    let mut error = ErrorData::missing_required_client_capability(needed);
    error.message = format!("{CANNOT_ASK} Use a client that supports elicitation.").into();
    Error::protocol(error)
}
