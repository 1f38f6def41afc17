//! Assembles a model's reply, allowing for the ways in which runtimes depart from OpenAI's format.

use anyhow::{Result, bail, ensure};
use rmcp::model::{JsonObject, Tool};
use serde_json::{Value, json};

use super::extra_fields::ExtraFields;
use crate::signature::list;
use crate::terminal::shorten;

/// How a call that the runtime failed to parse begins and ends in the text.
const CALLS_IN_TEXT: [(&str, &str); 3] =
    [("<tool_call>", "</tool_call>"), ("[TOOL_REQUEST]", "[END_TOOL_REQUEST]"), ("functools", "")];

const MESSAGE_FIELDS: [&str; 3] = ["role", "content", "tool_calls"];
const CALL_FIELDS: [&str; 4] = ["index", "id", "type", "function"];

#[derive(Default)]
pub struct Reply {
    pub text: String,
    /// How many bytes of the text are on the screen already.
    pub shown: usize,
    pub calls: Vec<ToolCall>,
    extra: ExtraFields,
}

#[derive(Default)]
pub struct ToolCall {
    index: Option<u64>,
    pub id: String,
    pub name: String,
    pub arguments: String,
    extra: ExtraFields,
}

impl Reply {
    pub fn add_whole(&mut self, body: &Value) -> Result<()> {
        let choice = &body["choices"][0];
        // Foundry Local can put a whole reply under `delta`.
        let is_filled = |part: &&Value| {
            part["content"].as_str().is_some_and(|text| !text.is_empty()) || !list(&part["tool_calls"]).is_empty()
        };
        ensure!(
            choice.is_object(),
            "the runtime's reply is not a chat completion: {}",
            shorten(&body.to_string(), 300)
        );
        let message = [&choice["message"], &choice["delta"]].into_iter().find(is_filled).unwrap_or(&Value::Null);
        self.text = message["content"].as_str().unwrap_or_default().into();
        self.extra.add(message, &MESSAGE_FIELDS);
        for part in list(&message["tool_calls"]) {
            self.calls.push_mut(ToolCall::default()).add(part);
        }
        Ok(())
    }

    pub fn add_chunk(&mut self, chunk: &Value) -> Result<()> {
        if let Some(error) = chunk.get("error").filter(|error| !error.is_null()) {
            bail!("the runtime failed in the middle of its reply: {error}");
        }
        let delta = &chunk["choices"][0]["delta"];
        self.text += delta["content"].as_str().unwrap_or_default();
        self.extra.add(delta, &MESSAGE_FIELDS);
        for part in list(&delta["tool_calls"]) {
            let position = self.call_continued_by(part).unwrap_or_else(|| {
                self.calls.push(ToolCall::default());
                self.calls.len() - 1
            });
            self.calls[position].add(part);
        }
        Ok(())
    }

    /// Which call a streamed part belongs to, or `None` if it starts a new one. The id is trusted first,
    /// because `index` may be missing or always 0. With no id, a name after a whole call starts the next.
    fn call_continued_by(&self, part: &Value) -> Option<usize> {
        let filled = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
        if filled(&part["id"]) {
            return self.calls.iter().position(|call| part["id"] == call.id);
        }
        let index = part["index"].as_u64();
        let position = self.calls.iter().rposition(|call| index.is_none() || call.index == index)?;
        let call = &self.calls[position];
        let is_complete = !call.name.is_empty() && serde_json::from_str::<Value>(&call.arguments).is_ok();
        (!(filled(&part["function"]["name"]) && is_complete)).then_some(position)
    }

    /// The new text that cannot be the start of a call.
    pub fn take_plain_text(&mut self) -> &str {
        let rest = &self.text[self.shown..];
        let may_open = |start: &usize| {
            CALLS_IN_TEXT.iter().any(|(open, _)| rest[*start..].starts_with(open) || open.starts_with(&rest[*start..]))
        };
        let end = rest.char_indices().map(|(start, _)| start).find(may_open).unwrap_or(rest.len());
        self.shown += end;
        &rest[..end]
    }

    /// Finds calls that were left in the text, and gives each call an id. `turn` makes those ids unique.
    pub fn finish(mut self, offered: &[Tool], turn: usize) -> Self {
        if self.calls.is_empty() {
            CALLS_IN_TEXT.iter().for_each(|(open, close)| self.take_calls_from_text(open, close, offered));
        }
        for (position, call) in self.calls.iter_mut().enumerate().filter(|(_, call)| call.id.is_empty()) {
            call.id = format!("call_{turn}_{position}");
        }
        self
    }

    fn take_calls_from_text(&mut self, open: &str, close: &str, offered: &[Tool]) {
        let mut from = 0;
        while let Some(start) = self.text[from..].find(open).map(|found| from + found) {
            from = start + open.len();
            let mut values = serde_json::Deserializer::from_str(&self.text[from..]).into_iter::<Value>();
            let Some(Ok(found)) = values.next() else { continue };
            let is_offered = |call: &Value| offered.iter().any(|tool| call["name"] == *tool.name);
            if list(&found).is_empty() || !list(&found).iter().all(is_offered) {
                continue;
            }
            let after = self.text[from + values.byte_offset()..].trim_start();
            let end = self.text.len() - after.strip_prefix(close).unwrap_or(after).len();
            for function in list(&found) {
                self.calls.push_mut(ToolCall::default()).add(&json!({ "function": function }));
            }
            self.text.replace_range(start..end, "");
            from = start;
        }
    }

    /// The reply as it goes back into the conversation.
    pub fn message(&self) -> Value {
        let mut message = self.extra.added_to(json!({ "role": "assistant", "content": self.text }));
        let as_sent = |call: &ToolCall| {
            // Ollama refuses a history with arguments that are not JSON text.
            let arguments = json!(call.parsed().unwrap_or_default()).to_string();
            let function = json!({ "name": call.name, "arguments": arguments });
            call.extra.added_to(json!({ "id": call.id, "type": "function", "function": function }))
        };
        if !self.calls.is_empty() {
            message["tool_calls"] = self.calls.iter().map(as_sent).collect();
        }
        message
    }
}

impl ToolCall {
    fn add(&mut self, part: &Value) {
        self.extra.add(part, &CALL_FIELDS);
        self.index = self.index.or(part["index"].as_u64());
        for (field, value) in [(&mut self.id, &part["id"]), (&mut self.name, &part["function"]["name"])] {
            if field.is_empty() {
                *field = value.as_str().unwrap_or_default().into();
            }
        }
        match part["function"].get("arguments").unwrap_or(&part["function"]["parameters"]) {
            Value::String(fragment) => self.arguments += fragment,
            Value::Null => {}
            object => self.arguments = object.to_string(),
        }
    }

    pub fn parsed(&self) -> serde_json::Result<JsonObject> {
        serde_json::from_str(if self.arguments.trim().is_empty() { "{}" } else { &self.arguments })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(6), ..Default::default() })]

        #[test]
        fn a_call_in_text_is_found_and_never_shown_however_it_is_split(prose in "[a-z<\\[あ ]{0,9}", value in ".*|</tool_call>", size in 1..9_usize) {
            let text = format!("{prose}<tool_call>\n{}\n</tool_call>", json!({ "name": "echo", "arguments": { "value": value } }));
            let (mut reply, mut shown) = (Reply::default(), String::new());
            for piece in text.chars().collect::<Vec<_>>().chunks(size) {
                reply.add_chunk(&json!({ "choices": [{ "delta": { "content": String::from_iter(piece) } }] })).unwrap();
                shown += reply.take_plain_text();
            }
            let reply = reply.finish(&[Tool::new("echo", "", JsonObject::new())], 0);
            prop_assert_eq!((&shown, &reply.text), (&prose, &prose));
            prop_assert_eq!(json!(reply.calls[0].parsed().unwrap()), json!({ "value": value }));
        }
    }
}
