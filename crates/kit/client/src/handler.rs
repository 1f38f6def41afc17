//! Handles what the server sends during a call: it shows progress, and puts questions to the user.

use std::io::IsTerminal;

use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ClientHandler, RoleClient};
use serde_json::{Value, json};
use tokio::sync::{Mutex, Notify};

use crate::arguments::{Pair, from_pairs};
use crate::options::CommonOptions;
use crate::signature::{Field, fields, list, type_name};
use crate::terminal::{ask, is_yes, note};

pub struct Handler {
    revision: ProtocolVersion,
    answers: Vec<Pair>,
    /// Notified whenever the server shows that it is still working.
    pub activity: Notify,
    /// Held while a question is on the screen.
    pub terminal: Mutex<()>,
}

impl Handler {
    pub fn new(options: &CommonOptions) -> Self {
        let revision = options.protocol.clone().unwrap_or(ProtocolVersion::LATEST_WITH_INITIALIZE);
        Self { revision, answers: options.answer.clone(), activity: Notify::new(), terminal: Mutex::new(()) }
    }

    async fn fill_in(&self, form: &Value) -> Option<JsonObject> {
        if self.answers.is_empty() {
            return ask_each_field(form).await;
        }
        let wanted = self.answers.iter().filter(|(key, _)| form["properties"].get(key).is_some());
        let wanted: Vec<Pair> = wanted.cloned().collect();
        let content = with_defaults(form, &wanted);
        let content = content.inspect_err(|mistake| {
            note(format!("The question is declined, because --answer does not fit it. {mistake}"))
        });
        // If `--answer` fills in no field of this form, the user has not agreed to it.
        content.ok().filter(|_| !wanted.is_empty())
    }
}

/// The `answers`, and the form's defaults for the fields that they leave out.
fn with_defaults(form: &Value, answers: &[Pair]) -> Result<JsonObject, String> {
    let fields = fields(form);
    let defaults = fields.iter().filter_map(|field| Some((field.name.into(), field.schema.get("default")?.clone())));
    let content = from_pairs(form, answers, Some(defaults.collect()))?;
    match fields.iter().find(|field| field.required && !content.contains_key(field.name)) {
        Some(field) => Err(format!("`{}` is missing.", field.name)),
        None => Ok(content),
    }
}

/// What the user typed for `field`, if it has the field's type and is within its limits.
fn checked_answer(field: &Field, typed: String) -> Result<JsonObject, String> {
    let only_this = json!({ "properties": { field.name: field.schema } });
    let answer = from_pairs(&only_this, &[(field.name.into(), typed)], None)?;
    match broken_rule(field.schema, &answer[field.name]) {
        Some(rule) => Err(format!("`{}` must {rule}.", field.name)),
        None => Ok(answer),
    }
}

/// The limit of a form's field that `answer` passes, in words that follow "must".
fn broken_rule(field: &Value, answer: &Value) -> Option<String> {
    let (number, length) = (answer.as_f64(), answer.as_str().map(|text| text.chars().count() as f64));
    let is_under =
        |given: Option<f64>, keyword| given.zip(field[keyword].as_f64()).is_some_and(|(given, least)| given < least);
    let is_over =
        |given: Option<f64>, keyword| given.zip(field[keyword].as_f64()).is_some_and(|(given, most)| given > most);
    let choices = list(&field["enum"]);
    if is_under(number, "minimum") {
        Some(format!("be at least {}", field["minimum"].as_f64()?))
    } else if is_over(number, "maximum") {
        Some(format!("be at most {}", field["maximum"].as_f64()?))
    } else if is_under(length, "minLength") {
        Some(format!("have at least {} characters", field["minLength"]))
    } else if is_over(length, "maxLength") {
        Some(format!("have at most {} characters", field["maxLength"]))
    } else {
        (!choices.is_empty() && !choices.contains(answer)).then(|| format!("be one of {}", type_name(field, field)))
    }
}

async fn ask_each_field(form: &Value) -> Option<JsonObject> {
    let mut content = JsonObject::new();
    if fields(form).is_empty() {
        return is_yes(&ask("Accept? [y/N]").await?).then_some(content);
    }
    for field in fields(form) {
        let kind = type_name(field.schema, form);
        let about = field.schema["description"].as_str().or(field.schema["title"].as_str()).unwrap_or(field.name);
        let default = field.schema.get("default");
        let hint = default.map(|default| format!(" [{default}]")).unwrap_or_default();
        loop {
            let line = ask(&format!("  {about} ({}){hint}:", if kind == "bool" { "y/n" } else { &kind })).await?;
            if line.is_empty() && (default.is_some() || !field.required) {
                content.extend(default.map(|default| (field.name.into(), default.clone())));
                break;
            }
            match checked_answer(&field, line) {
                Ok(answer) => break content.extend(answer),
                Err(mistake) => note(format!("  {mistake} Try again, or press Ctrl-D to decline.")),
            }
        }
    }
    Some(content)
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let mut capabilities = ClientCapabilities::default();
        let can_answer = !self.answers.is_empty() || std::io::stdin().is_terminal();
        capabilities.elicitation = can_answer.then(ElicitationCapability::new);
        let identity = Implementation::new("mcp-client", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(capabilities, identity).with_protocol_version(self.revision.clone())
    }

    async fn on_progress(&self, progress: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        self.activity.notify_one();
        let total = progress.total.map(|total| format!("/{total}")).unwrap_or_default();
        note(format!("[{}{total}] {}", progress.progress, progress.message.unwrap_or_default()).trim_end());
    }

    async fn create_elicitation(
        &self,
        question: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let _one_at_a_time = self.terminal.lock().await;
        let mut answer = ElicitResult::new(ElicitationAction::Decline);
        if let ElicitRequestParams::FormElicitationParams { message, requested_schema, .. } = question {
            note(format!("The server asks: {message}"));
            if let Some(content) = self.fill_in(&json!(requested_schema)).await {
                answer = ElicitResult::new(ElicitationAction::Accept).with_content(content.into());
            }
        }
        self.activity.notify_one();
        Ok(answer)
    }
}
