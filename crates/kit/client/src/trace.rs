//! `--trace`: shows each message as it passes.

use kit_project::colour::{BAD, GOOD, NAME, PLAIN};
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::Value;

use crate::options::CommonOptions;
use crate::terminal::{note, note_styled, shorten};

const WIDTH: usize = 100;
const MARGIN: &str = "    ";
const LONGEST_TEXT: usize = 300;
/// The fields that hold a server's lists. One such list can be longer than all the other messages together.
const LISTS: [&str; 4] = ["tools", "prompts", "resources", "resourceTemplates"];

pub struct Traced<T> {
    transport: T,
    form: Option<Form>,
}

#[derive(Clone, Copy)]
enum Form {
    /// Laid out for a person, with lists and long texts cut short.
    Readable,
    /// Each message whole, on one line.
    Exact,
}

impl<T> Traced<T> {
    pub fn new(transport: T, options: &CommonOptions) -> Self {
        Self { transport, form: options.trace.then_some(if options.json { Form::Exact } else { Form::Readable }) }
    }

    fn show(&self, arrow: &str, message: &impl serde::Serialize) {
        let Some(form) = self.form else { return };
        match form {
            Form::Readable => show_readably(arrow, serde_json::to_value(message).unwrap_or_default()),
            Form::Exact => note(format!("{arrow} {}", serde_json::to_string(message).unwrap_or_default())),
        }
    }
}

fn show_readably(arrow: &str, mut message: Value) {
    let (style, title) = match (message["method"].as_str(), message.get("id")) {
        (Some(method), Some(id)) => (NAME, format!("{method} (request {id})")),
        (Some(method), None) => (NAME, format!("{method} (notification)")),
        (None, _) if message.get("error").is_some() => (BAD, format!("error for request {}", message["id"])),
        (None, _) => (GOOD, format!("result of request {}", message["id"])),
    };
    for list in LISTS {
        if let Some(items) = message.pointer_mut(&format!("/result/{list}")).and_then(Value::as_array_mut) {
            items.iter_mut().for_each(keep_only_name);
        }
    }
    shorten_texts(&mut message);
    let body = format!("\n{MARGIN}{}", lay_out(&message, MARGIN, MARGIN.len()));
    note_styled(&[(style, &format!("{arrow} {title}")), (PLAIN, &body)]);
}

fn keep_only_name(item: &mut Value) {
    if let Some(name) = item["name"].as_str() {
        *item = format!("{name} ...").into();
    }
}

fn shorten_texts(value: &mut Value) {
    match value {
        Value::String(text) => *text = shorten(text, LONGEST_TEXT),
        Value::Array(items) => items.iter_mut().for_each(shorten_texts),
        Value::Object(fields) => fields.values_mut().for_each(shorten_texts),
        _ => {}
    }
}

/// `value` as JSON. It stays on one line if it fits there after `column` characters.
fn lay_out(value: &Value, indent: &str, column: usize) -> String {
    let (one_line, inner) = (value.to_string(), format!("{indent}  "));
    let part = |label: String, value| format!("{inner}{label}{}", lay_out(value, &inner, inner.len() + label.len()));
    let (open, parts, close): (_, Vec<String>, _) = match value {
        _ if column + one_line.len() <= WIDTH || one_line.len() <= "{}".len() => return one_line,
        Value::Array(items) => ('[', items.iter().map(|item| part(String::new(), item)).collect(), ']'),
        Value::Object(fields) => {
            ('{', fields.iter().map(|(key, field)| part(format!("{}: ", Value::from(&**key)), field)).collect(), '}')
        }
        _ => return one_line,
    };
    format!("{open}\n{}\n{indent}{close}", parts.join(",\n"))
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Traced<T> {
    type Error = T::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.show("-->", &message);
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.transport.receive().await.inspect(|message| self.show("<--", message))
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.transport.close().await
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(19), ..Default::default() })]

        #[test]
        fn the_layout_is_the_same_json(texts in prop::collection::vec(r#"[a"\\\n東]{0,40}"#, 0..6)) {
            let rows: Vec<Value> = texts.iter().map(|text| json!({ text: [text, {}, 1.5] })).collect();
            let value = json!({ "rows": rows, "texts": texts });
            prop_assert_eq!(serde_json::from_str::<Value>(&lay_out(&value, MARGIN, 0)).unwrap(), value);
        }
    }
}
