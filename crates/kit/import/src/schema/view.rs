//! One level of a schema, with its references followed and its `allOf` joined. What lies deeper is read only
//! on demand, so a recursive or a vast schema costs nothing by itself.

use std::collections::{BTreeMap, HashSet};
use std::ptr;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::document::{Document, entries, items};

const MOST_PARTS: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    /// One of several of the above.
    Scalar,
    Array,
    Object,
    /// One of several forms, among which is a list or an object.
    Union,
    Any,
}

#[derive(Clone)]
pub struct Schema<'a> {
    document: &'a Document,
    /// The nodes that all apply, outermost first.
    parts: Vec<&'a Value>,
    /// If it is a union, the forms that it can take. None of them has variants of its own.
    pub variants: Vec<Schema<'a>>,
    pub is_nullable: bool,
    /// The name under which the document defines it.
    pub name: Option<&'a str>,
}

pub struct Property<'a> {
    pub name: &'a str,
    pub schema: Schema<'a>,
    pub is_required: bool,
}

impl<'a> Schema<'a> {
    pub fn read(document: &'a Document, node: &'a Value) -> Result<Self> {
        Self::combined(document, vec![node], Vec::new())
    }

    /// The schema that asks for each of `all`, and for one of `any`.
    fn combined(document: &'a Document, all: Vec<&'a Value>, any: Vec<&'a Value>) -> Result<Self> {
        let mut steps = 0;
        let (mut schema, mut waiting) = Self::flattened(document, all, any, &mut steps)?;
        let mut seen = HashSet::new();
        while let Some(node) = waiting.pop() {
            if seen.insert(ptr::from_ref(node)) {
                let (variant, inner) = Self::flattened(document, vec![node], Vec::new(), &mut steps)?;
                schema.is_nullable |= variant.is_nullable;
                if inner.is_empty() || variant.get("properties").is_some() {
                    schema.variants.push(variant);
                }
                waiting.extend(inner);
            }
        }
        schema.variants.reverse();
        Ok(schema)
    }

    /// Gives the schema without its variants, and the nodes of those.
    fn flattened(
        document: &'a Document,
        mut waiting: Vec<&'a Value>,
        any: Vec<&'a Value>,
        steps: &mut usize,
    ) -> Result<(Self, Vec<&'a Value>)> {
        let mut schema = Self { document, parts: Vec::new(), variants: Vec::new(), is_nullable: false, name: None };
        let (mut alternatives, mut seen) = (Vec::new(), HashSet::new());
        waiting.reverse();
        schema.sort_alternatives(any, &mut waiting, &mut alternatives)?;
        while let Some(node) = waiting.pop() {
            *steps += 1;
            ensure!(*steps <= MOST_PARTS, "one of its schemas is made of more than {MOST_PARTS} others");
            if !seen.insert(ptr::from_ref(node)) {
                continue;
            }
            schema.parts.push(node);
            schema.is_nullable |= node["nullable"] == true
                || node["x-nullable"] == true
                || one_or_more(&node["type"]).contains(&"null".into());
            waiting.extend(items(&node["allOf"]).iter().rev());
            for keyword in ["oneOf", "anyOf"] {
                schema.sort_alternatives(items(&node[keyword]).iter().collect(), &mut waiting, &mut alternatives)?;
            }
            if let Some(reference) = node["$ref"].as_str() {
                waiting.push(document.target(reference)?);
                let last_word = reference.trim_end_matches('#').rsplit(['/', '#']).next();
                let name = last_word.map(|name| name.trim_end_matches(".json").trim_end_matches(".yaml"));
                schema.name = schema.name.or(name.map(|name| name.trim_end_matches(".yml")));
            }
        }
        Ok((schema, alternatives))
    }

    /// Many unions are no real choice: they add `null`, or an empty string that clears a field, or only rules.
    fn sort_alternatives(
        &mut self,
        nodes: Vec<&'a Value>,
        all: &mut Vec<&'a Value>,
        any: &mut Vec<&'a Value>,
    ) -> Result<()> {
        let mut real = Vec::new();
        for node in nodes {
            let resolved = self.document.resolve(node)?;
            match items(&resolved["enum"]) {
                _ if resolved["type"] == "null" => self.is_nullable = true,
                [Value::Null] => self.is_nullable = true,
                [only] if only == "" => {}
                _ => real.push(node),
            }
        }
        let shaping = ["$ref", "type", "properties", "items", "enum", "const", "allOf", "anyOf", "oneOf"];
        if real.len() == 1 {
            all.extend(real);
        } else if real.iter().any(|node| shaping.iter().any(|keyword| node.get(keyword).is_some())) {
            any.extend(real);
        }
        Ok(())
    }

    /// A keyword's value in the outermost part that has it.
    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.parts.iter().find_map(|part| part.get(keyword))
    }

    pub fn text(&self, keyword: &str) -> Option<&'a str> {
        self.parts.iter().find_map(|part| part[keyword].as_str().filter(|text| !text.trim().is_empty()))
    }

    pub fn description(&self) -> Option<&'a str> {
        self.text("description").or_else(|| self.variants.iter().find_map(|variant| variant.text("description")))
    }

    pub fn is(&self, flag: &str) -> bool {
        self.get(flag).map_or_else(|| self.all_variants(|variant| variant.is(flag)), |value| value == true)
    }

    /// Whether it is a union, and `holds` is true of each of its forms.
    fn all_variants(&self, holds: impl Fn(&Self) -> bool) -> bool {
        !self.variants.is_empty() && self.variants.iter().all(holds)
    }

    /// The node that holds its fields, by which recursion is noticed.
    pub fn identity(&self) -> Option<*const Value> {
        self.get("properties").or(self.get("items")).map(ptr::from_ref)
    }

    pub fn kind(&self) -> Kind {
        let own = self.own_kind();
        let is_settled = own.is_scalar() && own != Kind::Scalar || own == Kind::Array && self.get("items").is_some();
        let kinds = self.variants.iter().map(|variant| self.kind_of(variant));
        if self.variants.is_empty() || is_settled { own } else { common_kind(kinds) }
    }

    /// The variants that are objects.
    pub fn object_variants(&self) -> impl Iterator<Item = &Self> {
        self.variants.iter().filter(|variant| self.kind_of(variant) == Kind::Object)
    }

    /// A variant of an object may only add rules, and is then an object too.
    fn kind_of(&self, variant: &Self) -> Kind {
        match variant.own_kind() {
            Kind::Any if self.own_kind() == Kind::Object => Kind::Object,
            kind => kind,
        }
    }

    fn own_kind(&self) -> Kind {
        let types = one_or_more(self.get("type").unwrap_or(&Value::Null)).iter().filter(|name| *name != "null");
        let declared = types.map(|name| match name.as_str().unwrap_or_default() {
            "string" | "file" => Kind::String,
            "integer" => Kind::Integer,
            "number" => Kind::Number,
            "boolean" => Kind::Boolean,
            "array" => Kind::Array,
            "object" => Kind::Object,
            _ => Kind::Any,
        });
        match common_kind(declared) {
            Kind::Any if self.get("properties").or(self.get("additionalProperties")).is_some() => Kind::Object,
            Kind::Any if self.get("items").is_some() => Kind::Array,
            Kind::Any => common_kind(self.own_choices().iter().filter_map(|choice| match choice {
                Value::String(_) => Some(Kind::String),
                Value::Bool(_) => Some(Kind::Boolean),
                Value::Number(number) => Some(if number.is_f64() { Kind::Number } else { Kind::Integer }),
                _ => None,
            })),
            kind => kind,
        }
    }

    /// Whether it is the contents of a file, where a body can hold those.
    pub fn is_file(&self) -> bool {
        let is_raw = self.get("contentMediaType").is_some() && self.get("contentEncoding").is_none();
        self.text("type") == Some("file")
            || self.text("format") == Some("binary")
            || is_raw
            || self.all_variants(Self::is_file)
    }

    /// The values that it allows, if it lists them.
    pub fn choices(&self) -> Vec<&'a Value> {
        let mut lists = vec![self.own_choices()];
        if lists[0].is_empty() && self.variants.iter().all(|variant| !variant.own_choices().is_empty()) {
            lists.extend(self.variants.iter().map(Self::own_choices));
        }
        let mut seen = HashSet::new();
        lists.into_iter().flatten().filter(|choice| !choice.is_null() && seen.insert(*choice)).collect()
    }

    fn own_choices(&self) -> &'a [Value] {
        self.get("const").map_or_else(|| items(self.get("enum").unwrap_or(&Value::Null)), std::slice::from_ref)
    }

    /// The schema of a list's items.
    pub fn item(&self) -> Result<Self> {
        self.inner("items")
    }

    /// The schema of the fields that an object does not name.
    pub fn other_fields(&self) -> Result<Self> {
        self.inner("additionalProperties")
    }

    fn inner(&self, keyword: &str) -> Result<Self> {
        Self::combined(self.document, self.parts.iter().filter_map(|part| part.get(keyword)).collect(), Vec::new())
    }

    /// Whether the document says that there can be fields besides those that it names.
    pub fn is_open(&self) -> bool {
        self.get("additionalProperties").is_some_and(|others| others != false)
    }

    /// The fields that can be sent, with the required ones first. For a union, the fields of all its objects.
    pub fn properties(&self) -> Result<Vec<Property<'a>>> {
        let mut nodes: BTreeMap<&str, (Vec<&Value>, Vec<&Value>)> = BTreeMap::new();
        for (name, node) in self.own_properties() {
            nodes.entry(name).or_default().0.push(node);
        }
        for (name, node) in self.variants.iter().flat_map(Self::own_properties) {
            let (all, any) = nodes.entry(name).or_default();
            if all.is_empty() && !any.contains(&node) {
                any.push(node);
            }
        }
        let (always, in_variants): (_, Vec<_>) =
            (self.required(), self.object_variants().map(Self::required).collect());
        let mut properties = Vec::new();
        for (name, (all, any)) in nodes {
            let is_required = always.contains(name)
                || !in_variants.is_empty() && in_variants.iter().all(|names| names.contains(name));
            properties.push(Property { name, schema: Self::combined(self.document, all, any)?, is_required });
        }
        properties.retain(|property| !property.schema.is("readOnly"));
        properties.sort_by_key(|property| !property.is_required);
        Ok(properties)
    }

    fn own_properties(&self) -> impl Iterator<Item = (&'a str, &'a Value)> {
        self.parts.iter().flat_map(|part| entries(&part["properties"]))
    }

    pub fn required(&self) -> HashSet<&'a str> {
        self.parts.iter().flat_map(|part| items(&part["required"])).filter_map(Value::as_str).collect()
    }
}

impl Kind {
    pub fn is_scalar(self) -> bool {
        matches!(self, Self::String | Self::Integer | Self::Number | Self::Boolean | Self::Scalar)
    }
}

/// The kind of a value that may be of any of `kinds`.
fn common_kind(kinds: impl Iterator<Item = Kind>) -> Kind {
    let kinds: Vec<Kind> = kinds.collect();
    match kinds[..] {
        [] => Kind::Any,
        [only] => only,
        _ if kinds.contains(&Kind::Any) => Kind::Any,
        _ if !kinds.iter().all(|kind| kind.is_scalar()) => Kind::Union,
        [first, ..] if kinds.iter().all(|kind| *kind == first) => first,
        _ if kinds.iter().all(|kind| matches!(kind, Kind::Integer | Kind::Number)) => Kind::Number,
        _ => Kind::Scalar,
    }
}

fn one_or_more(value: &Value) -> &[Value] {
    if value.is_string() { std::slice::from_ref(value) } else { items(value) }
}
