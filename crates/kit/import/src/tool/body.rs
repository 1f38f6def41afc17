//! Makes an operation's body into arguments: one for each field where it has fields, and else one for all of it.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use kit_tasks::generator::Hints;
use kit_tasks::generator::http::{BodyFormat, Method, Place, Style};
use serde_json::{Value, json};

use super::arguments::{Arguments, file};
use crate::operation::Operation;
use crate::parameter::{self, Content, Location, Parameter};
use crate::schema::{Kind, Presence, Property, Schema, Typed, Wire, sketch};
use crate::text::plain;

const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";
const MOST_FIELDS: usize = 200;

/// Gives a sentence for the tool's description, if the arguments cannot say all.
pub fn add<'a>(
    arguments: &mut Arguments<'a>,
    operation: &Operation<'a>,
    parameters: &[Parameter<'a>],
) -> Result<Option<String>> {
    let document = arguments.document;
    arguments.types.null_clears = matches!(arguments.request.method, Method::Put | Method::Patch);
    let form_fields: Vec<_> = parameters.iter().filter(|parameter| parameter.location == Location::Form).collect();
    if !form_fields.is_empty() {
        let media_types = parameter::swagger_media_types(document, operation, "consumes");
        let is_multipart = form_fields.iter().any(|field| field.node["type"] == "file")
            || media_types.contains(&MULTIPART) && !media_types.contains(&FORM);
        arguments.request.body = Some(if is_multipart { BodyFormat::Multipart } else { BodyFormat::Form });
        return form_fields.into_iter().try_for_each(|field| arguments.add_parameter(field)).map(|()| None);
    }

    let mut candidates = Vec::new();
    for content in parameter::contents(document, operation, parameters)? {
        let schema = Schema::read(document, content.schema)?;
        candidates.push((rank_and_format(content.media_type, &schema)?, content, schema));
    }
    let Some(((_, format), content, schema)) = candidates.into_iter().min_by_key(|((rank, _), ..)| *rank) else {
        return Ok(None);
    };
    if format == BodyFormat::Json && essence(content.media_type) != JSON && is_sendable(content.media_type) {
        arguments.request.headers.push(("content-type", content.media_type.into()));
    }
    let has_fields = matches!(format, BodyFormat::Json | BodyFormat::Form | BodyFormat::Multipart)
        && matches!(schema.kind(), Kind::Object | Kind::Union);
    let properties = if has_fields { schema.properties()? } else { Vec::new() };
    let is_closed = schema.get("additionalProperties") == Some(&Value::Bool(false));
    if properties.is_empty() && has_fields && arguments.request.method.hints() == Hints::ReadOnly {
        return Ok(None);
    }
    arguments.request.body = Some(format.clone());
    if properties.len() > MOST_FIELDS || properties.is_empty() && !(is_closed && has_fields) {
        return add_whole(arguments, &content, &schema, &format).map(|()| None);
    }

    // A body that the document calls optional is left out whole, so none of its fields can be required.
    let is_optional = content.node["required"] == false && properties.iter().any(|property| property.is_required);
    let note = forms_note(&schema, &properties, is_optional);
    arguments.request.omits_empty_body = is_optional;
    for mut property in properties {
        property.is_required &= !is_optional;
        match format {
            BodyFormat::Json => add_json_field(arguments, &property)?,
            _ => add_form_field(arguments, &property, &content.encoding[property.name])?,
        }
    }
    if schema.is_open() {
        let description = Some("Fields of the body besides those that are arguments");
        let sends_null = format == BodyFormat::Json && arguments.types.null_clears;
        let place = if sends_null { Place::NullableOtherFields } else { Place::OtherFields };
        arguments.add("other_fields", any_fields(), description, Presence::Optional, place)?;
    }
    Ok(note)
}

/// How a body of this media type is written. Of several, the one of the lowest rank is used.
fn rank_and_format(media_type: &str, schema: &Schema) -> Result<(u8, BodyFormat)> {
    let essence = essence(media_type);
    let named = |usual: &str| if is_sendable(media_type) { media_type } else { usual }.to_owned();
    let is_text =
        essence.starts_with("text/") || ["xml", "yaml", "json", "sql"].iter().any(|end| essence.ends_with(end));
    Ok(match essence.as_str() {
        MULTIPART if has_file(schema)? => (0, BodyFormat::Multipart),
        _ if schema.is_file() && !is_text => (8, BodyFormat::Binary(named("application/octet-stream"))),
        JSON => (1, BodyFormat::Json),
        "application/merge-patch+json" => (2, BodyFormat::Json),
        other if other.ends_with("+json") || other.ends_with("/json") => (3, BodyFormat::Json),
        "*/*" => (4, BodyFormat::Json),
        FORM if !schema.kind().is_scalar() => (5, BodyFormat::Form),
        MULTIPART => (6, BodyFormat::Multipart),
        _ if is_text || essence == FORM => (7, BodyFormat::Text(named("text/plain"))),
        _ => (8, BodyFormat::Binary(named("application/octet-stream"))),
    })
}

/// A media type without its parameters.
fn essence(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_lowercase()
}

/// Whether it names one type, in characters that a header can hold.
fn is_sendable(media_type: &str) -> bool {
    media_type.contains('/')
        && media_type.trim() == media_type
        && media_type.chars().all(|c| matches!(c, ' '..='~') && c != '*')
}

fn has_file(schema: &Schema) -> Result<bool> {
    for Property { schema, .. } in schema.properties()? {
        if schema.is_file() || schema.item()?.is_file() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn add_whole(arguments: &mut Arguments, content: &Content, schema: &Schema, format: &BodyFormat) -> Result<()> {
    let (typed, place) = match format {
        BodyFormat::Json => (arguments.types.of(schema, "body", Wire::Json)?, Place::WholeBody),
        BodyFormat::Form | BodyFormat::Multipart => {
            ensure!(schema.kind() != Kind::Array && !schema.kind().is_scalar(), "its form is not an object of fields");
            (any_fields(), Place::OtherFields)
        }
        BodyFormat::Text(media_type) => {
            let notes = vec![format!("It is sent as {media_type}.")];
            (Typed { notes, ..Typed::new("String", "contents".into()) }, Place::WholeBody)
        }
        BodyFormat::Binary(_) => (file(), Place::WholeBody),
    };
    let presence = if content.node["required"] == true { Presence::Required } else { Presence::Optional };
    let description = content.node["description"].as_str().or(schema.description()).or(Some("The request's body"));
    arguments.add("body", typed, description, presence, place)
}

fn add_json_field(arguments: &mut Arguments, property: &Property) -> Result<()> {
    let Property { name, schema, .. } = property;
    let (typed, presence) = (arguments.types.of(schema, name, Wire::Json)?, arguments.types.presence(property));
    let place = match presence {
        Presence::NullIfAbsent => Place::AlwaysSentField,
        Presence::OptionalOrNull => Place::NullableField,
        Presence::Required | Presence::Optional => Place::Field(Style::Repeat),
    };
    arguments.add(name, typed, schema.description(), presence, place)
}

fn add_form_field(arguments: &mut Arguments, property: &Property, encoding: &Value) -> Result<()> {
    let Property { name, schema, is_required } = property;
    let has_style = encoding.get("style").or(encoding.get("explode")).is_some();
    let is_object = schema.kind() == Kind::Object
        || schema.kind() == Kind::Union && schema.object_variants().count() == schema.variants.len();
    let is_json = encoding["contentType"].as_str().map_or(is_object, |media_type| essence(media_type) == JSON);
    let style =
        if is_json && !has_style && !schema.kind().is_scalar() { Style::Json } else { parameter::style(encoding) };
    let presence = if *is_required { Presence::Required } else { Presence::Optional };
    // No one style suits a field that is a word or else an object, so the model writes the text itself.
    if !has_style && !is_json && schema.variants.iter().any(|variant| variant.kind() == Kind::Object) {
        let notes = vec![format!("Its form is {}, written as a string.", sketch(schema)?)];
        let typed = Typed { notes, ..Typed::new("String", "example".into()) };
        return arguments.add(name, typed, schema.description(), presence, Place::Field(Style::Repeat));
    }
    arguments.add_form_field(name, schema, schema.description(), presence, style)
}

fn any_fields() -> Typed {
    Typed::new("BTreeMap<String, Value>", json!({ "some_key": "value" }))
}

/// Says which optional arguments the API needs together.
fn forms_note(schema: &Schema, properties: &[Property], is_optional: bool) -> Option<String> {
    let names = |is_wanted: &dyn Fn(&Property) -> bool| {
        let wanted = properties.iter().filter(|property| is_wanted(property));
        wanted.map(|property| format!("`{}`", property.name)).collect::<Vec<_>>().join(" and ")
    };
    let objects = schema.object_variants().map(Schema::required);
    let forms: BTreeSet<String> =
        objects.map(|required| names(&|property| !property.is_required && required.contains(property.name))).collect();
    let note = if is_optional {
        format!("If you give any field of the body, give {}.", names(&|property| property.is_required))
    } else if forms.len() > 1 && !forms.contains("") {
        format!("Give one of these: {}.", Vec::from_iter(forms).join("; or "))
    } else {
        return None;
    };
    Some(plain(&note, 200))
}
