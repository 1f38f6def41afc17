//! Chooses the Rust types of one tool's arguments, and collects the enums and structs that they need.

use anyhow::Result;
use heck::ToUpperCamelCase;
use kit_tasks::generator::{Enum, Struct};
use serde_json::{Map, Value, json};

use super::field::{About, Presence, Typed};
use super::limits::{self, Limited};
use super::sketch::sketch;
use super::view::{Kind, Property, Schema};
use crate::naming::{Scope, snake_case};
use crate::text::plain;

/// Past these limits an object is given as JSON text, which keeps both the file and the tool list readable.
const DEEPEST_STRUCT: usize = 4;
const MOST_FIELDS_IN_AN_ARGUMENT: usize = 40;
const MOST_FIELDS_IN_A_TOOL: usize = 120;
const DEEPEST_LIST: usize = 3;
const MOST_CHOICES: usize = 100;
const LONGEST_FIELD_DESCRIPTION: usize = 200;

/// About what each takes in the tool list. The server adds a sentence to the description of JSON text.
const BYTES_OF_A_STRUCT: usize = 25;
const BYTES_OF_A_MAP: usize = 115;
const BYTES_OF_ANY_VALUE: usize = 40;

/// The names that a generated file uses for other things.
const RESERVED: &str = "Arc Arguments BTreeMap Body Box Call CallToolResult ContentBlock Default Deserialize Err File \
    Json JsonSchema Method None Number Ok Option Output Parameters Prompt Request Resource Result Self Serialize \
    Some String Style Value Vec";

/// How a value travels to the API.
#[derive(Clone, Copy, PartialEq)]
pub enum Wire {
    Json,
    /// In a URL, a header or a form, where a number and a string look alike.
    Text,
}

#[derive(Default)]
pub struct Types {
    /// Whether `null` clears a field, as it does in the body of a PUT or a PATCH.
    pub null_clears: bool,
    /// Each with its details, so that a type which comes twice is declared once.
    enums: Vec<(Enum, String)>,
    structs: Vec<(Struct, String)>,
    fields_used: usize,
    /// Makes the sample numbers differ, so that a test notices two arguments that were swapped.
    numbers_used: i64,
}

/// The state of one attempt at typing an argument.
struct Attempt {
    wire: Wire,
    depth: usize,
    fields_left: Option<usize>,
    /// The structs and lists being worked on. Meeting one again means recursion.
    open: Vec<*const Value>,
}

impl Types {
    /// The type of the argument `name`, with structs to the greatest depth that stays within the limits.
    pub fn of(&mut self, schema: &Schema, name: &str, wire: Wire) -> Result<Typed> {
        let allowed = MOST_FIELDS_IN_AN_ARGUMENT.min(MOST_FIELDS_IN_A_TOOL - self.fields_used);
        let before = (self.enums.len(), self.structs.len(), self.numbers_used);
        let mut depth = DEEPEST_STRUCT;
        loop {
            let mut attempt = Attempt { wire, depth, fields_left: Some(allowed), open: Vec::new() };
            let typed = self.typed(schema, name, &mut attempt)?;
            if let Some(left) = attempt.fields_left {
                self.fields_used += allowed - left;
                return Ok(typed);
            }
            self.enums.truncate(before.0);
            self.structs.truncate(before.1);
            self.numbers_used = before.2;
            // With no depth there are no structs, so that attempt cannot fail.
            depth -= 1;
        }
    }

    /// Whether a JSON field must be given, and what `null` means for it.
    /// Models often give `null` to mean "not given". So it is passed on only where it can clear a field.
    pub fn presence(&self, property: &Property) -> Presence {
        match (property.is_required, property.schema.is_nullable) {
            (_, true) if self.null_clears => Presence::OptionalOrNull,
            (true, true) => Presence::NullIfAbsent,
            (true, false) => Presence::Required,
            (false, _) => Presence::Optional,
        }
    }

    /// The declarations, with each struct before those that it holds.
    pub fn into_declarations(self) -> (Vec<Enum>, Vec<Struct>) {
        let enums = self.enums.into_iter().map(|(declared, _)| declared).collect();
        (enums, self.structs.into_iter().rev().map(|(declared, _)| declared).collect())
    }

    fn typed(&mut self, schema: &Schema, name: &str, attempt: &mut Attempt) -> Result<Typed> {
        let is_recursive = schema.identity().is_some_and(|identity| attempt.open.contains(&identity));
        let is_too_deep = attempt.open.len() > DEEPEST_STRUCT + DEEPEST_LIST;
        let mut typed = match schema.kind() {
            Kind::Array | Kind::Object if is_recursive || is_too_deep => json_text(schema)?,
            kind @ (Kind::Array | Kind::Object) => {
                attempt.open.push(schema.identity().unwrap_or(std::ptr::null()));
                let typed = match kind {
                    Kind::Array => self.typed(&schema.item()?, name, attempt)?.into_list(),
                    _ => self.object(schema, name, attempt)?,
                };
                attempt.open.pop();
                typed
            }
            Kind::Scalar if attempt.wire == Wire::Json => json_text(schema)?,
            Kind::Union | Kind::Any => json_text(schema)?,
            kind => self.scalar(schema, kind, name)?,
        };
        let default = schema.get("default").filter(|default| !default.is_null()).map(ToString::to_string);
        typed.notes.extend(
            default
                .filter(|text| (text.len() <= 60) && !["[]", "{}", "\"\""].contains(&&**text))
                .map(|text| format!("Default: {text}.")),
        );
        typed.notes.extend(schema.is("deprecated").then(|| "Deprecated.".into()));
        typed.notes.dedup();
        Ok(typed)
    }

    fn scalar(&mut self, schema: &Schema, kind: Kind, name: &str) -> Result<Typed> {
        let choices = schema.choices();
        let texts: Vec<&str> = choices.iter().filter_map(|choice| choice.as_str()).collect();
        let sample = texts.iter().find(|text| text.contains(char::is_alphanumeric) && !text.contains(char::is_control));
        if let Some(sample) = sample.filter(|_| kind == Kind::String && texts.len() == choices.len())
            && texts.len() <= MOST_CHOICES
        {
            return Ok(self.enumeration(schema.name.unwrap_or(name), &texts, sample));
        }
        self.numbers_used += i64::from(matches!(kind, Kind::Integer | Kind::Number));
        let wanted = Some(snake_case(name)).filter(|words| !words.is_empty()).unwrap_or("example".into());
        let (rust, limited) = match kind {
            Kind::Integer => ("i64", limits::integer(schema, self.numbers_used)),
            // Unlike an `f64`, it sends 5 as `5`, and documents often call an id a number.
            Kind::Number => ("Number", limits::number(schema, self.numbers_used as f64 + 0.5)),
            Kind::Boolean => ("bool", Limited { attribute: None, sample: true.into() }),
            _ => ("String", limits::string(schema, &wanted)),
        };
        let mut typed = Typed { attribute: limited.attribute, ..Typed::new(rust, limited.sample) };
        let listed = || plain(&choices.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "), 200);
        typed.notes.extend(match schema.text("format") {
            _ if !choices.is_empty() => Some(format!("One of {}.", listed().trim_end_matches('.'))),
            _ if kind == Kind::Scalar => Some(format!("Its form is {}, written as a string.", sketch(schema)?)),
            Some("unix-time") => Some("A Unix time in seconds.".into()),
            Some("byte") => Some("In Base64.".into()),
            // The API judges a pattern, since its dialect may not be the server's.
            _ => schema.text("pattern").filter(|text| text.len() <= 80).map(|text| format!("It must match `{text}`.")),
        });
        Ok(typed)
    }

    fn enumeration(&mut self, name: &str, values: &[&str], sample: &str) -> Typed {
        let details = format!("{name} {values:?}");
        let earlier = self.enums.iter().find(|(_, other)| *other == details).map(|(declared, _)| declared.name.clone());
        let rust = earlier.unwrap_or_else(|| {
            let declared = Enum::new(&self.free_name(name, "Choice"), values);
            self.enums.push((declared.clone(), details.clone()));
            declared.name
        });
        let bytes = r#""enum":[],"#.len() + values.iter().map(|value| value.len() + 3).sum::<usize>();
        Typed { bytes, details, ..Typed::new(&rust, sample.into()) }
    }

    fn object(&mut self, schema: &Schema, name: &str, attempt: &mut Attempt) -> Result<Typed> {
        let is_wanted = attempt.depth > 0 && !schema.is_open() && attempt.fields_left.is_some();
        let properties = if is_wanted { schema.properties()? } else { Vec::new() };
        attempt.fields_left = attempt.fields_left.and_then(|left| left.checked_sub(properties.len()));
        if properties.is_empty() || attempt.fields_left.is_none() {
            return json_text(schema);
        }

        let (mut scope, mut fields, mut bytes) = (Scope::default(), Vec::new(), BYTES_OF_A_STRUCT);
        let mut details = schema.name.unwrap_or_default().to_owned();
        let (mut sample, mut sent) = (Map::new(), Map::new());
        attempt.depth -= 1;
        for property in properties {
            let presence = match attempt.wire {
                Wire::Json => self.presence(&property),
                Wire::Text if property.is_required => Presence::Required,
                Wire::Text => Presence::Optional,
            };
            let Property { name, schema, is_required } = property;
            let (description, longest_description) = (schema.description(), LONGEST_FIELD_DESCRIPTION);
            let about = About { name, place: "field", description, longest_description, presence };
            let mut field = self.typed(&schema, name, attempt)?.into_field(&about, &mut scope)?;
            // The test leaves out what it may, and so shows that such fields are not sent.
            if is_required || sample.is_empty() {
                sample.insert(field.argument.name.clone(), field.argument.sample.clone());
                sent.insert(name.into(), field.sent);
            }
            if field.argument.name != name {
                let rename = format!("serde(rename(deserialize = {:?}, serialize = {name:?}))", field.argument.name);
                field.argument.attributes.push(rename);
                field.argument.renamed = false;
            }
            details += &format!("{is_required} {}", field.details);
            bytes += field.bytes;
            fields.push(field.argument);
        }
        attempt.depth += 1;

        let earlier = self.structs.iter().find(|(_, other)| *other == details);
        let rust = earlier.map(|(declared, _)| declared.name.clone()).unwrap_or_else(|| {
            let name = self.free_name(schema.name.unwrap_or(name), "Fields");
            self.structs.push((Struct { name: name.clone(), fields }, details.clone()));
            name
        });
        Ok(Typed { sent: sent.into(), details, bytes, ..Typed::new(&rust, sample.into()) })
    }

    /// A type's name. `ending` is added to one that cannot stand alone.
    fn free_name(&self, wanted: &str, ending: &str) -> String {
        // Some documents name their schemas as Java does its classes.
        let last_part = wanted.rsplit('.').next().unwrap_or(wanted);
        let mut name = snake_case(last_part).trim_start_matches(|c: char| !c.is_alphabetic()).to_upper_camel_case();
        if !name.contains(char::is_lowercase) || RESERVED.split_whitespace().any(|reserved| reserved == name) {
            name += ending;
        }
        let is_free = |name: &String| {
            self.enums.iter().all(|(other, _)| other.name != *name)
                && self.structs.iter().all(|(other, _)| other.name != *name)
        };
        let numbered = (2..).map(|number| format!("{name}{number}"));
        [name.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
    }
}

/// A map or any value, which the server publishes as JSON text. The description gives its form.
fn json_text(schema: &Schema) -> Result<Typed> {
    let kind = schema.variants.first().map_or(schema.kind(), Schema::kind);
    let (mut typed, says_enough) = if schema.kind() == Kind::Object {
        let values = schema.other_fields()?.kind();
        let is_map = schema.get("properties").is_none_or(|fields| *fields == json!({}));
        let of_strings = is_map && values == Kind::String;
        let rust = if of_strings { "BTreeMap<String, String>" } else { "BTreeMap<String, Value>" };
        let typed = Typed { bytes: BYTES_OF_A_MAP, ..Typed::new(rust, json!({ "some_key": "value" })) };
        (typed, of_strings || is_map && values == Kind::Any)
    } else {
        let sample = match kind {
            Kind::Object => json!({ "some_key": "value" }),
            Kind::Array => json!(["value"]),
            _ => json!("value"),
        };
        (Typed { bytes: BYTES_OF_ANY_VALUE, ..Typed::new("Value", sample) }, schema.kind() == Kind::Any)
    };
    if !says_enough {
        typed.notes.push(format!("Its form is {}.", sketch(schema)?));
    }
    Ok(typed)
}
