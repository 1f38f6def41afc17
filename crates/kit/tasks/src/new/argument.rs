//! `--arg NAME:TYPE:DESCRIPTION`.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use heck::ToUpperCamelCase;
use serde::Serialize;
use serde_json::{Value, json};

use super::description::Description;
use super::names;
use super::types::Enum;
use crate::manifest::Library;

/// More would pass the recursion limit of `json!` in the generated test.
const MAX_ARGUMENTS: usize = 32;

const CHRONO: &[Library] = &[
    Library { name: "chrono", version: Some("0.4"), features: &["serde"] },
    Library { name: "schemars", version: Some("1"), features: &["chrono04"] },
];
const UUID: &[Library] = &[
    Library { name: "uuid", version: Some("1"), features: &["serde"] },
    Library { name: "schemars", version: Some("1"), features: &["uuid1"] },
];

/// Templates see these fields, which docs/generator.md describes.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Argument {
    pub name: String,
    pub field: String,
    pub renamed: bool,
    #[serde(flatten)]
    pub description: Description,
    pub rust_type: String,
    pub optional: bool,
    pub sample: Value,
    /// Further attributes, each as what stands inside `#[..]`.
    pub attributes: Vec<String>,
    /// The type of an `enum(a|b)`. Any other argument's has no choices.
    #[serde(flatten)]
    pub own_enum: Enum,
    #[serde(skip)]
    pub libraries: &'static [Library],
}

impl Argument {
    pub fn parse(spec: &str) -> Result<Self> {
        let (name, rest) = spec
            .split_once(':')
            .with_context(|| format!("an argument needs a type. Write it as NAME:TYPE, as in `{spec}:string`."))?;
        // A choice may have a colon in it.
        let choices_end = rest.starts_with("enum(").then(|| rest.find(')')).flatten().unwrap_or(0);
        let (kind, description) = match rest[choices_end..].find(':') {
            Some(colon) => (&rest[..choices_end + colon], &rest[choices_end + colon + 1..]),
            None => (rest, ""),
        };
        let field = names::field(name)?;
        let (kind, optional) = kind.strip_suffix('?').map_or((kind, false), |kind| (kind, true));
        let (kind, is_list) = kind.strip_suffix("[]").map_or((kind, false), |kind| (kind, true));
        let enum_name = format!("{}Choice", field.to_upper_camel_case());
        let values = kind.strip_prefix("enum(").and_then(|list| list.strip_suffix(')')).map(choices).transpose()?;
        let own_enum = Enum::new(&enum_name, &values.unwrap_or_default());
        let (rust_type, mut sample, libraries) = match own_enum.choices.first() {
            Some(first) => (enum_name.as_str(), json!(first.value), &[][..]),
            None => simple_type(kind)?,
        };
        let mut rust_type = rust_type.to_owned();
        if is_list {
            (rust_type, sample) = (format!("Vec<{rust_type}>"), json!([sample]));
        }
        if optional {
            rust_type = format!("Option<{rust_type}>");
        }
        let description = if description.is_empty() { names::as_words(name) } else { description.into() };
        Ok(Self {
            name: name.into(),
            renamed: field != name,
            field,
            description: Description::exact(&description),
            rust_type,
            optional,
            sample,
            attributes: Vec::new(),
            own_enum,
            libraries,
        })
    }

    /// The sample as it is typed in a URL or after `KEY=`.
    pub fn sample_as_text(&self) -> String {
        self.sample.as_str().map_or(self.sample.to_string(), String::from)
    }
}

/// The Rust type for a `TYPE` that is no enum, a sample of it, and the libraries that it needs.
fn simple_type(kind: &str) -> Result<(&'static str, Value, &'static [Library])> {
    Ok(match kind {
        "string" => ("String", json!("example"), &[]),
        "int" => ("i64", json!(1), &[]),
        "float" => ("f64", json!(1.5), &[]),
        "bool" => ("bool", json!(true), &[]),
        "date" => ("chrono::NaiveDate", json!("2030-01-31"), CHRONO),
        "datetime" => ("chrono::DateTime<chrono::Utc>", json!("2030-01-31T09:30:00Z"), CHRONO),
        "uuid" => ("uuid::Uuid", json!("123e4567-e89b-42d3-a456-426614174000"), UUID),
        _ => bail!(
            "`{kind}` is not a type that the generator knows. Use string, int, float, bool, date, datetime, uuid or \
             enum(a|b). Add [] for a list, and then ? if the argument is optional."
        ),
    })
}

fn choices(list: &str) -> Result<Vec<&str>> {
    let values: Vec<&str> = list.split('|').map(str::trim).collect();
    let distinct: HashSet<&&str> = values.iter().filter(|value| !value.is_empty()).collect();
    ensure!(distinct.len() == values.len(), "an enum's choices must differ and not be empty");
    Ok(values)
}

/// Adds a string argument for each `{variable}` in `template` that has none, and gives the variables.
pub fn add_variables(arguments: &mut Vec<Argument>, template: &str) -> Result<Vec<String>> {
    ensure!(template.matches('{').count() == template.matches('}').count(), "the braces in {template} do not pair up");
    let mut variables = Vec::new();
    for piece in template.split('{').skip(1) {
        let (name, _) = piece.split_once('}').with_context(|| format!("the braces in {template} do not pair up"))?;
        names::field(name)?;
        if arguments.iter().all(|argument| argument.name != name) {
            arguments.push(Argument::parse(&format!("{name}:string"))?);
        }
        variables.push(name.into());
    }
    Ok(variables)
}

pub fn check_together(arguments: &[Argument]) -> Result<()> {
    ensure!(arguments.len() <= MAX_ARGUMENTS, "the generator takes {MAX_ARGUMENTS} arguments at most. Split the tool.");
    let mut seen = HashSet::new();
    for argument in arguments {
        let is_new = seen.insert(&argument.field)
            && (argument.own_enum.choices.is_empty() || seen.insert(&argument.own_enum.name));
        ensure!(is_new, "the argument `{0}` is too similar to an earlier one. Try `other_{0}`.", argument.name);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn names_and_descriptions_are_kept(
            name in "[a-zA-Z][a-zA-Z0-9_-]{0,9}|type|self",
            kind in r"(string|int|float|bool|date|datetime|uuid|enum\(a:b\|A:B\|東\|1\))(\[\])?\??",
            description in "(?s).+",
        ) {
            let argument = Argument::parse(&format!("{name}:{kind}:{description}")).unwrap();
            prop_assert_eq!((&argument.name, &argument.description.text, argument.optional), (&name, &description, kind.ends_with('?')));
            prop_assert_eq!(argument.sample.is_array(), kind.contains("[]"));
            let variants: HashSet<_> = argument.own_enum.choices.iter().map(|choice| &choice.variant).collect();
            prop_assert_eq!(variants.len(), if kind.starts_with("enum") { 4 } else { 0 });
        }

        #[test]
        fn what_is_accepted_has_a_plain_field(spec in r"[a-b_1é .-]{0,3}:(enum\(|int|[|):?\[\]東]){0,5}") {
            if let Ok(argument) = Argument::parse(&spec) {
                prop_assert!(argument.field.starts_with(['a', 'b']) && argument.field.chars().all(|c| "ab_1".contains(c)));
            }
        }
    }
}
