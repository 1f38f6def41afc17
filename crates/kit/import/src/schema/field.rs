//! A Rust type with what is known of its values, and the argument or field that has it.

use anyhow::Result;
use kit_tasks::generator::{Argument, Description, names};
use serde_json::Value;

use crate::naming::{Scope, snake_case};
use crate::text::{plain, sentence};

/// What a field takes in the tool list besides its name and its description.
const BYTES_OF_A_FIELD: usize = 38;

/// The server drops a `null` argument unless its schema names that type, which the schema of a `Value` does not.
const ANY_OR_NULL: &str = r#"schemars(extend("anyOf" = [{}, { "type": "null" }]))"#;

pub struct Typed {
    /// The Rust type.
    pub rust: String,
    /// A value for a test to give.
    pub sample: Value,
    /// The sample as the API receives it, where a field has another name there.
    pub sent: Value,
    pub attribute: Option<String>,
    /// Sentences for the description.
    pub notes: Vec<String>,
    /// All that its enums and structs say, to tell whether two types are the same.
    pub details: String,
    /// About what its choices and fields take in the tool list.
    pub bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    Required,
    Optional,
    /// The API requires it, but takes `null`, and that erases nothing. So a model may leave it out.
    NullIfAbsent,
    /// To leave it out and to give `null` mean different things.
    OptionalOrNull,
}

/// A tool's argument, or a struct's field.
pub struct Field {
    pub argument: Argument,
    pub sent: Value,
    pub details: String,
    pub bytes: usize,
}

/// What the document says about a field, besides its type.
pub struct About<'a> {
    pub name: &'a str,
    /// A word that tells it from another of the same name, such as `query`.
    pub place: &'a str,
    pub description: Option<&'a str>,
    pub longest_description: usize,
    pub presence: Presence,
}

impl Typed {
    pub fn new(rust: &str, sample: Value) -> Self {
        let (notes, details) = Default::default();
        Self { rust: rust.into(), sent: sample.clone(), sample, attribute: None, notes, details, bytes: 0 }
    }

    /// A list of this type.
    pub fn into_list(mut self) -> Self {
        if let Some(first) = self.notes.first_mut() {
            first.insert_str(0, "About each item: ");
        }
        let (sample, sent) = (vec![self.sample].into(), vec![self.sent].into());
        let rust = format!("Vec<{}>", self.rust);
        Self { rust, sample, sent, attribute: None, bytes: self.bytes + r#""items":{"type":"string"},"#.len(), ..self }
    }

    pub fn into_field(mut self, about: &About, scope: &mut Scope) -> Result<Field> {
        let (name, field) = scope.add(about.name, about.place)?;
        if snake_case(about.name).is_empty() || !about.name.is_ascii() {
            self.notes.push(format!("The API calls it {}.", plain(about.name, names::MAX_LENGTH)));
        }
        let rust_type = match about.presence {
            Presence::Required => self.rust,
            Presence::Optional | Presence::NullIfAbsent => format!("Option<{}>", self.rust),
            Presence::OptionalOrNull => {
                self.notes.push("Give null only to clear it.".into());
                if self.rust == "Value" {
                    self.attribute = Some(ANY_OR_NULL.into());
                }
                format!("Option<Option<{}>>", self.rust)
            }
        };
        let text = plain(about.description.unwrap_or_default(), about.longest_description);
        let text = if text.is_empty() { names::as_words(&field) } else { text };
        let text = if self.notes.is_empty() { text } else { format!("{} {}", sentence(&text), self.notes.join(" ")) };
        let argument = Argument {
            renamed: field != name,
            description: Description::wrapped(&[text]),
            optional: matches!(about.presence, Presence::Optional | Presence::OptionalOrNull),
            attributes: Vec::from_iter(self.attribute),
            sample: self.sample,
            name,
            field,
            rust_type,
            ..Argument::default()
        };
        let (text, attributes) = (&argument.description.text, &argument.attributes);
        let times_named = if about.presence == Presence::Required { 2 } else { 1 };
        Ok(Field {
            details: format!("{:?} {} {text:?} {attributes:?} ({})", about.name, argument.rust_type, self.details),
            bytes: self.bytes
                + BYTES_OF_A_FIELD
                + times_named * argument.name.len()
                + text.len()
                + 20 * attributes.len(),
            sent: self.sent,
            argument,
        })
    }
}
