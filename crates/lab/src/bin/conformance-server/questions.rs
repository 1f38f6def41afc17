//! Fixtures whose questions must have the suite's own keys and forms, so they use rmcp's types.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use kit::prelude::*;
use rmcp::handler::server::tool::{InputResponses, RequestState};
use rmcp::model::{CallToolResponse, ElicitResult, InputRequiredResult};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, Peer, RoleServer};

use crate::State;

type Round = Result<CallToolResponse, ErrorData>;

fn form(properties: Value) -> Value {
    let params =
        json!({ "message": "Please fill this in.", "requestedSchema": { "type": "object", "properties": properties } });
    json!({ "method": "elicitation/create", "params": params })
}

fn text_form(field: &str) -> Value {
    form(json!({ field: { "type": "string" } }))
}

pub fn sampling(text: &str) -> Value {
    let messages = json!([{ "role": "user", "content": { "type": "text", "text": text } }]);
    json!({ "method": "sampling/createMessage", "params": { "messages": messages, "maxTokens": 100 } })
}

fn roots() -> Value {
    json!({ "method": "roots/list", "params": {} })
}

/// Sends a request in mid-call, as servers did before 2026-07-28.
pub async fn request(peer: &Peer<RoleServer>, request: Value) -> Result<String> {
    Ok(json!(peer.send_request(serde_json::from_value(request)?).await?).to_string())
}

/// Asks `questions` until each has a well-formed answer, and then repeats the answers.
fn round(questions: Value, answers: InputResponses, state: Option<&str>) -> Round {
    let answers = json!(answers.0);
    let is_answered = |(key, question): (&String, &Value)| match question["method"] == "elicitation/create" {
        true => ElicitResult::deserialize(&answers[key]).is_ok(),
        false => answers[key].is_object(),
    };
    if questions.as_object().into_iter().flatten().all(is_answered) {
        let note = if state.is_some() { "state-ok" } else { "Hello" };
        return Ok(CallToolResult::success(vec![ContentBlock::text(format!("{note}: {answers}"))]).into());
    }
    let questions =
        serde_json::from_value(questions).map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
    Ok(InputRequiredResult::new(Some(questions), state.map(seal)).into())
}

/// A keyed hash, which is enough to notice the suite's tampering.
fn seal(step: &str) -> String {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    format!("{step}.{:x}", KEY.hash_one(step))
}

fn open(state: RequestState) -> Result<Option<String>, ErrorData> {
    let Some(sealed) = state.0 else { return Ok(None) };
    let step = sealed.split('.').next().filter(|step| seal(step) == sealed);
    Ok(Some(step.ok_or(ErrorData::invalid_params("requestState was altered", None))?.into()))
}

fn confirmation(answers: InputResponses, state: RequestState) -> Round {
    let answers = InputResponses(open(state)?.and(answers.0));
    round(json!({ "confirm": form(json!({ "ok": { "type": "boolean" } })) }), answers, Some("asked"))
}

#[tool_router(router = question_tools, vis = "pub")]
impl State {
    /// Asks for a name.
    #[tool]
    fn test_input_required_result_elicitation(&self, answers: InputResponses) -> Round {
        round(json!({ "user_name": text_form("name") }), answers, None)
    }

    /// Asks the model.
    #[tool]
    fn test_input_required_result_sampling(&self, answers: InputResponses) -> Round {
        round(json!({ "capital_question": sampling("Name a capital.") }), answers, None)
    }

    /// Asks for the roots.
    #[tool]
    fn test_input_required_result_list_roots(&self, answers: InputResponses) -> Round {
        round(json!({ "client_roots": roots() }), answers, None)
    }

    /// Carries state to the retry.
    #[tool]
    fn test_input_required_result_request_state(&self, answers: InputResponses, state: RequestState) -> Round {
        confirmation(answers, state)
    }

    /// Refuses altered state.
    #[tool]
    fn test_input_required_result_tampered_state(&self, answers: InputResponses, state: RequestState) -> Round {
        confirmation(answers, state)
    }

    /// Asks three things at once.
    #[tool]
    fn test_input_required_result_multiple_inputs(&self, answers: InputResponses, state: RequestState) -> Round {
        open(state)?;
        round(
            json!({ "user_name": text_form("name"), "greeting": sampling("Greet."), "client_roots": roots() }),
            answers,
            Some("asked"),
        )
    }

    /// Asks twice.
    #[tool]
    fn test_input_required_result_multi_round(&self, answers: InputResponses, state: RequestState) -> Round {
        match open(state)? {
            None => round(json!({ "step1": text_form("name") }), InputResponses(None), Some("first")),
            Some(_) => round(json!({ "step2": text_form("color") }), answers, Some("second")),
        }
    }

    /// Asks only what the client can answer.
    #[tool]
    fn test_input_required_result_capabilities(
        &self,
        answers: InputResponses,
        context: RequestContext<RoleServer>,
    ) -> Round {
        let client = json!(context.client_capabilities());
        let all = [("elicitation", text_form("name")), ("sampling", sampling("Greet.")), ("roots", roots())];
        round(all.into_iter().filter(|(capability, _)| client[capability].is_object()).collect(), answers, None)
    }

    /// Shows a form with defaults.
    #[tool]
    async fn test_elicitation_sep1034_defaults(&self, peer: Peer<RoleServer>) -> Result<String> {
        // The suite checks for these very values.
        let fields = json!({
            "name": { "type": "string", "default": "John Doe" },
            "age": { "type": "integer", "default": 30 },
            "score": { "type": "number", "default": 95.5 },
            "status": { "type": "string", "enum": ["active", "inactive", "pending"], "default": "active" },
            "verified": { "type": "boolean", "default": true },
        });
        request(&peer, form(fields)).await
    }

    /// Shows a form with each kind of enum.
    #[tool]
    async fn test_elicitation_sep1330_enums(&self, peer: Peer<RoleServer>) -> Result<String> {
        let plain = json!({ "type": "string", "enum": ["option1", "option2", "option3"] });
        let titled = [1, 2, 3].map(|n| json!({ "const": format!("value{n}"), "title": format!("Choice {n}") }));
        let fields = json!({
            "untitledSingle": plain,
            "titledSingle": { "type": "string", "oneOf": titled },
            "legacyEnum": { "type": "string", "enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"] },
            "untitledMulti": { "type": "array", "items": plain },
            "titledMulti": { "type": "array", "items": { "anyOf": titled } },
        });
        request(&peer, form(fields)).await
    }
}
