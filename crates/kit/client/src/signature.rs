//! Reads any server's schemas well enough to show them as signatures.

use rmcp::model::{Prompt, PromptArgument, Tool};
use serde_json::Value;

/// Stops a schema that refers to itself.
const MAX_DEPTH: usize = 4;

pub struct Field<'a> {
    pub name: &'a str,
    pub schema: &'a Value,
    pub required: bool,
}

/// As in `add(a: int, b?: int)`.
pub fn signature(tool: &Tool) -> String {
    let schema = tool.schema_as_json_value();
    format!("{}({})", tool.name, field_list(&schema, &schema, 0))
}

/// As in `welcome(name, language?)`.
pub fn prompt_signature(prompt: &Prompt) -> String {
    let show =
        |argument: &PromptArgument| argument.name.clone() + if argument.required == Some(true) { "" } else { "?" };
    format!("{}({})", prompt.name, prompt.arguments.iter().flatten().map(show).collect::<Vec<_>>().join(", "))
}

pub fn is_read_only(tool: &Tool) -> bool {
    tool.annotations.as_ref().is_some_and(|hints| hints.read_only_hint == Some(true))
}

/// The required fields in their given order, and then the rest.
pub fn fields(schema: &Value) -> Vec<Field<'_>> {
    let position = |name: &str| list(&schema["required"]).iter().position(|required| required == name);
    let properties = schema["properties"].as_object().into_iter().flatten();
    let mut fields: Vec<Field> =
        properties.map(|(name, schema)| Field { name, schema, required: position(name).is_some() }).collect();
    fields.sort_by_cached_key(|field| position(field.name).unwrap_or(usize::MAX));
    fields
}

/// The plain schemas that `schema` allows, with references and unions resolved.
pub fn variants<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let mut found = vec![schema];
    for _ in 0..MAX_DEPTH {
        let resolve = |schema: &'a Value| {
            let target = schema["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?));
            let parts = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(|keyword| list(&schema[keyword]));
            let parts: Vec<&Value> = target.into_iter().chain(parts).collect();
            if parts.is_empty() { vec![schema] } else { parts }
        };
        found = found.into_iter().flat_map(resolve).take(64).collect();
    }
    found
}

pub fn type_name(schema: &Value, root: &Value) -> String {
    name_at(schema, root, 1)
}

fn name_at(schema: &Value, root: &Value, depth: usize) -> String {
    let mut names = Vec::new();
    for variant in variants(schema, root) {
        let choices = variant.get("const").map_or(list(&variant["enum"]), std::slice::from_ref);
        names.extend(choices.iter().map(Value::to_string));
        for kind in list(&variant["type"]).iter().filter(|_| choices.is_empty()) {
            names.push(match kind.as_str().unwrap_or_default() {
                "integer" => "int".into(),
                "number" => "float".into(),
                "boolean" => "bool".into(),
                "array" if depth < MAX_DEPTH => format!("[{}]", name_at(&variant["items"], root, depth + 1)),
                "object" if depth < 3 && !fields(variant).is_empty() => {
                    format!("{{{}}}", field_list(variant, root, depth))
                }
                other => other.into(),
            });
        }
    }
    names.retain(|name| name != "null");
    if names.is_empty() { "any".into() } else { names.join("|") }
}

fn field_list(schema: &Value, root: &Value, depth: usize) -> String {
    let show = |field: &Field| {
        format!("{}{}: {}", field.name, if field.required { "" } else { "?" }, name_at(field.schema, root, depth + 1))
    };
    fields(schema).iter().map(show).collect::<Vec<_>>().join(", ")
}

pub fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}
