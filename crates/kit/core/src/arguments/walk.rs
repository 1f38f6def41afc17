//! Converts a value and checks it against a full schema, in one walk over both.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use rmcp::model::JsonObject;
use serde_json::Value;

use super::convert::{convert, has_type, looks_like_json_text, means_absent};
use crate::limits::{Scan, Weight};
use crate::schema::node::{ALIASES, JSON_TEXT, NULLABLE, is_combination, list, properties, requires};
use crate::schema::rules::{Patterns, broken_rule, rule};
use crate::suggest::{hint, shorten};

const MOST_MISTAKES_SHOWN: usize = 50;
const DEEPEST_NESTING: usize = 64;

/// Converts `value` in place, and gives a sentence for each of its mistakes.
pub fn mistakes(schema: &Value, patterns: &Patterns, value: &mut Value) -> Vec<String> {
    let mut walk = Walk::new(schema, patterns);
    walk.value(schema, value, Extra::Refuse);
    if walk.mistake_count > MOST_MISTAKES_SHOWN {
        walk.mistakes.push(format!("and {} more.", walk.mistake_count - MOST_MISTAKES_SHOWN));
    }
    walk.mistakes
}

/// What to do with a field that the schema does not list.
#[derive(Clone, Copy, Hash, PartialEq)]
enum Extra {
    Refuse,
    /// The schema is one of several that describe the object together.
    Allow,
}

#[derive(Hash)]
enum Step {
    Field(String),
    Item(usize),
}

/// How well a value fits a schema.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Fit {
    No,
    Converted,
    Exact,
}

struct Walk<'a> {
    root: &'a Value,
    patterns: &'a Patterns,
    path: Vec<Step>,
    mistakes: Vec<String>,
    mistake_count: usize,
    /// The fit so far, while a schema is only being tried. A trial changes nothing and words no mistake.
    trial: Option<Fit>,
    /// The best variant of each union at each place. Without this, nested unions would be tried
    /// again for every variant around them, and the work would double with each level.
    best_variants: HashMap<u64, (usize, Fit)>,
    hasher: RandomState,
    /// How much has been parsed out of JSON text.
    unpacked: Weight,
}

impl<'a> Walk<'a> {
    fn new(root: &'a Value, patterns: &'a Patterns) -> Self {
        let (path, mistakes, best_variants, hasher, unpacked) = Default::default();
        Self { root, patterns, path, mistakes, mistake_count: 0, trial: None, best_variants, hasher, unpacked }
    }

    fn value(&mut self, schema: &Value, value: &mut Value, extra: Extra) {
        if self.trial == Some(Fit::No) || value.is_null() && schema[NULLABLE] == true {
            return;
        }
        if self.path.len() > DEEPEST_NESTING {
            return self.mistake(|| format!("is nested more than {DEEPEST_NESTING} deep"));
        }
        match self.converted(schema, value) {
            Err(mistake) => self.mistake(|| mistake),
            Ok(None) => self.value_of_right_type(schema, value, extra),
            Ok(Some(mut converted)) if self.trial.is_some() => {
                self.note_fit(Fit::Converted);
                self.value_of_right_type(schema, &mut converted, extra);
            }
            Ok(Some(converted)) => {
                *value = converted;
                self.value_of_right_type(schema, value, extra);
            }
        }
    }

    /// What `value` must become to have the schema's type, if it must change.
    fn converted(&mut self, schema: &Value, value: &Value) -> Result<Option<Value>, String> {
        let types = list(&schema["type"]);
        if let Some(text) = value.as_str() {
            if schema["enum"].is_array()
                && let Some(choice) = schema[ALIASES].get(text)
            {
                return Ok(Some(choice.clone()));
            }
            if types.is_empty() && schema[JSON_TEXT] == true {
                self.weigh(text)?;
                // A model that forgets the quotes around a string still means that string.
                return match serde_json::from_str(text) {
                    Err(error) if text.starts_with(['[', '{']) => Err(format!("must be valid JSON text ({error})")),
                    parsed => Ok(parsed.ok()),
                };
            }
        }
        if types.is_empty() || types.iter().any(|name| has_type(value, name)) {
            return Ok(None);
        }
        if types.iter().any(|name| looks_like_json_text(value, name)) {
            self.weigh(value.as_str().unwrap_or_default())?;
        }
        let converted = types.iter().find_map(|name| convert(value, name));
        let refusal = || format!("must {}, but got {}", expected(schema), quote(value));
        converted.map(Some).ok_or_else(|| if self.trial.is_some() { String::new() } else { refusal() })
    }

    /// JSON text has the same limits as the message around it.
    fn weigh(&mut self, text: &str) -> Result<(), String> {
        let mut total = self.unpacked;
        total.add(Scan::of(text.as_bytes()).weight);
        if self.trial.is_none() {
            self.unpacked = total;
        }
        total.excess().map_or(Ok(()), Err)
    }

    fn value_of_right_type(&mut self, schema: &Value, value: &mut Value, mut extra: Extra) {
        if schema == false {
            return self.mistake(|| "is not allowed".into());
        }
        if is_combination(schema) {
            let stands_alone = schema.get("properties").is_none() && schema.get("allOf").is_none();
            self.combinations(schema, value, if stands_alone { extra } else { Extra::Allow });
            extra = Extra::Allow;
        }
        match value {
            Value::Object(fields) => self.object(schema, fields, extra),
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    let item_schema = schema["prefixItems"].get(index).unwrap_or(&schema["items"]);
                    self.at(Step::Item(index), |walk| walk.value(item_schema, item, Extra::Refuse));
                }
            }
            _ => {}
        }
        self.constraints(schema, value);
    }

    fn constraints(&mut self, schema: &Value, value: &Value) {
        let patterns = self.patterns;
        // A text that is too long is not searched as well.
        let too_long = schema.get("maxLength").and_then(|most| broken_rule("maxLength", most, value, patterns));
        let broken = too_long.unwrap_or_else(|| {
            // In reverse, the author's `minimum` comes before the Rust type's range in `format`.
            let keywords = schema.as_object().into_iter().flatten().rev();
            let broken = keywords.filter_map(|(keyword, bound)| broken_rule(keyword, bound, value, patterns));
            broken.take(if value.is_number() { 1 } else { usize::MAX }).collect::<Vec<_>>().join(" and ")
        });
        if !broken.is_empty() {
            self.mistake(|| format!("must {broken}, but got {}", quote(value)));
        }
    }

    fn object(&mut self, schema: &Value, fields: &mut JsonObject, extra: Extra) {
        let (known, patterns) = (&schema["properties"], self.patterns);
        let is_absent = |name: &str, value: &Value| {
            known.get(name).is_some_and(|field| !requires(schema, name) && means_absent(name, field, value, patterns))
        };
        if self.trial.is_none() {
            replace_aliases(schema, fields);
            fields.retain(|name, value| !is_absent(name, value));
        }
        for name in list(&schema["required"]).iter().filter_map(Value::as_str) {
            if !fields.contains_key(name) {
                let missing = || format!("is required and must {}", expected(&known[name]));
                self.at(Step::Field(name.into()), |walk| walk.mistake(missing));
            }
        }
        for (name, value) in fields {
            if self.trial.is_some() && is_absent(name, value) {
                self.note_fit(Fit::Converted);
            } else {
                self.at(Step::Field(name.clone()), |walk| walk.field(schema, name, value, extra));
            }
        }
    }

    fn field(&mut self, object: &Value, name: &str, value: &mut Value, extra: Extra) {
        if let Some(names) = object.get("propertyNames") {
            self.value(names, &mut name.into(), Extra::Refuse);
        }
        let schema = object["properties"].get(name).or_else(|| self.pattern_field(object, name));
        if let Some(schema) = schema.or(object.get("additionalProperties").filter(|other| *other != false)) {
            self.value(schema, value, Extra::Refuse);
        } else if let Some(listed) = object[ALIASES][name].as_str() {
            self.mistake(|| format!("is another name for `{listed}`. Give only one of them"));
        } else if object["additionalProperties"] == false || extra == Extra::Refuse && object["properties"].is_object()
        {
            self.mistake(|| {
                let valid = hint(name, properties(object).map(|(name, _)| name.as_str()));
                format!("is not an argument. {}", valid.trim_end_matches('.'))
            });
        }
    }

    fn pattern_field<'s>(&self, schema: &'s Value, name: &str) -> Option<&'s Value> {
        let matches = |pattern| self.patterns.get(pattern).is_some_and(|regex| regex.is_match(name));
        schema.get("patternProperties")?.as_object()?.iter().find(|(pattern, _)| matches(*pattern)).map(|found| found.1)
    }

    /// Keywords that only a tool which opted out of portability can have.
    fn combinations(&mut self, schema: &Value, value: &mut Value, extra: Extra) {
        let target = schema["$ref"].as_str().and_then(|target| self.root.pointer(target.strip_prefix('#')?));
        for part in list(&schema["allOf"]).iter().chain(target) {
            self.value(part, value, extra);
        }
        if let Some(condition) = schema.get("if") {
            let branch = if self.fit(condition, value, Extra::Allow) > Fit::No { "then" } else { "else" };
            self.value(&schema[branch], value, Extra::Allow);
        }
        if schema.get("not").is_some_and(|banned| self.fit(banned, value, Extra::Allow) == Fit::Exact) {
            self.mistake(|| format!("must not match {}", schema["not"]));
        }
        for variants in ["anyOf", "oneOf"].iter().filter_map(|keyword| schema.get(keyword)) {
            self.union(list(variants), value, extra);
        }
    }

    fn union(&mut self, variants: &[Value], value: &mut Value, extra: Extra) {
        let likely: Vec<&Value> = variants.iter().filter(|variant| could_match(variant, value)).collect();
        if let [only] = likely[..] {
            // Its own mistakes say more than that nothing fits.
            return self.value(only, value, extra);
        }
        let place = self.hasher.hash_one((variants.as_ptr(), &self.path, extra, value.is_string()));
        let (index, fit) = self.best_variants.get(&place).copied().unwrap_or_else(|| {
            let mut best = (0, Fit::No);
            for (index, variant) in likely.iter().enumerate() {
                let fit = if best.1 == Fit::Exact { break } else { self.fit(variant, value, extra) };
                best = if fit > best.1 { (index, fit) } else { best };
            }
            best
        });
        if value.is_array() || value.is_object() {
            self.best_variants.insert(place, (index, fit));
        }
        match fit {
            Fit::No => self.mistake(|| format!("fits none of the allowed forms: got {}", quote(value))),
            Fit::Converted if self.trial.is_none() => self.value(likely[index], value, extra),
            _ => self.note_fit(fit),
        }
    }

    /// Tries `schema`, and leaves `value` as it is.
    fn fit(&mut self, schema: &Value, value: &mut Value, extra: Extra) -> Fit {
        let outer = self.trial.replace(Fit::Exact);
        self.value(schema, value, extra);
        std::mem::replace(&mut self.trial, outer).unwrap_or(Fit::No)
    }

    fn note_fit(&mut self, fit: Fit) {
        self.trial = self.trial.map(|so_far| if fit < so_far { fit } else { so_far });
    }

    fn at(&mut self, step: Step, visit: impl FnOnce(&mut Self)) {
        self.path.push(step);
        visit(self);
        self.path.pop();
    }

    fn mistake(&mut self, words: impl FnOnce() -> String) {
        if self.trial.is_some() {
            return self.note_fit(Fit::No);
        }
        self.mistake_count += 1;
        if self.mistake_count <= MOST_MISTAKES_SHOWN {
            let steps = self.path.iter().map(|step| match step {
                Step::Field(name) => format!(".{}", shorten(name)),
                Step::Item(index) => format!("[{index}]"),
            });
            let path: String = steps.collect();
            self.mistakes.push(format!("`{}` {}.", path.strip_prefix('.').unwrap_or("arguments"), words()));
        }
    }
}

fn replace_aliases(schema: &Value, fields: &mut JsonObject) {
    for (alias, name) in schema[ALIASES].as_object().into_iter().flatten() {
        if let Some(name) = name.as_str().filter(|name| !fields.contains_key(*name))
            && let Some(value) = fields.remove(alias)
        {
            fields.insert(name.into(), value);
        }
    }
}

/// Rules a variant out by its type or tag alone.
pub fn could_match(variant: &Value, value: &Value) -> bool {
    let types = list(&variant["type"]);
    let type_fits = types.is_empty()
        || types
            .iter()
            .any(|name| has_type(value, name) || looks_like_json_text(value, name) || convert(value, name).is_some());
    let has_field = |name: &str| {
        let tag = list(&variant["properties"][name]["enum"]);
        value.get(name).is_some_and(|found| tag.len() != 1 || tag.contains(found))
    };
    type_fits && (!value.is_object() || list(&variant["required"]).iter().filter_map(Value::as_str).all(has_field))
}

fn expected(schema: &Value) -> String {
    let words = list(&schema["type"]).iter().map(|name| match name.as_str().unwrap_or_default() {
        "integer" => "a whole number (64 bits at most)",
        "number" => "a number",
        "string" => "a string in quotes",
        "boolean" => "true or false",
        "array" => "a list",
        "object" => "an object",
        other => other,
    });
    let words = words.collect::<Vec<_>>().join(" or ");
    let form = ["enum", "format"].into_iter().find_map(|keyword| rule(keyword, schema.get(keyword)?));
    form.unwrap_or_else(|| format!("be {}", if words.is_empty() { "given" } else { &words }))
}

fn quote(value: &Value) -> String {
    shorten(&value.to_string())
}
