//! Turns checked arguments into the tool's own types.

use std::any::type_name;

use rmcp::model::JsonObject;
use serde::Deserializer;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, IntoDeserializer, Visitor};
use serde_json::Value;

use crate::error::{Error, Outcome, Result};
use crate::suggest::shorten;

pub const MISTAKES_HEADING: &str = "Invalid arguments. Fix these and call again:";

/// A refusal names its field, as those of the schema's checker do.
pub fn deserialize<T: DeserializeOwned>(arguments: JsonObject) -> Result<T> {
    serde_path_to_error::deserialize(KeepingNulls(arguments.into())).map_err(invalid)
}

fn invalid(error: serde_path_to_error::Error<serde_json::Error>) -> Error {
    let field = Some(error.path().to_string()).filter(|path| path != ".").unwrap_or("arguments".into());
    refusal(&[format!("`{}` is not valid: {}.", shorten(&field), cut_short(&error.inner().to_string()))])
}

pub fn refusal(mistakes: &[String]) -> Error {
    let message = format!("{MISTAKES_HEADING}\n- {}", mistakes.join("\n- "));
    Error::new(message).with_outcome(Outcome::BadArguments)
}

/// serde's messages can quote a whole value.
fn cut_short(message: &str) -> String {
    crate::secrets::redact(message).trim_end_matches('.').chars().take(300).collect()
}

/// A JSON value, read as serde_json reads it, with one difference. For an `Option<Option<T>>`,
/// serde_json makes `None` of both a missing field and `null`. Here `null` is `Some(None)`.
struct KeepingNulls(Value);

fn fields<'de>(
    object: JsonObject,
) -> MapDeserializer<'de, impl Iterator<Item = (String, KeepingNulls)>, serde_json::Error> {
    MapDeserializer::new(object.into_iter().map(|(key, value)| (key, KeepingNulls(value))))
}

macro_rules! leave_to_serde_json {
    ($($method:ident($($parameter:ident: $type:ty),*))*) => {$(
        fn $method<V: Visitor<'de>>(self, $($parameter: $type,)* visitor: V) -> serde_json::Result<V::Value> {
            self.0.$method($($parameter,)* visitor)
        }
    )*};
}

type Names = &'static [&'static str];

impl<'de> Deserializer<'de> for KeepingNulls {
    type Error = serde_json::Error;

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        // The type's name is all that a deserializer can learn about it.
        let two_options = type_name::<Option<Option<()>>>().trim_end_matches("()>>");
        if self.0.is_null() && !type_name::<V::Value>().starts_with(two_options) {
            return visitor.visit_none();
        }
        visitor.visit_some(self)
    }

    /// Leaving the other cases to serde_json would compile each struct's visitor twice.
    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: Names, visitor: V) -> serde_json::Result<V::Value> {
        match self.0 {
            Value::Object(given) => visitor.visit_map(fields(given)),
            _ => Err(serde::de::Error::custom("it must be an object")),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        match self.0 {
            Value::Array(items) => SeqDeserializer::new(items.into_iter().map(Self)).deserialize_any(visitor),
            other => other.deserialize_seq(visitor),
        }
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> serde_json::Result<V::Value> {
        // Only serde_json can read a key as a number or a boolean.
        let is_text = |key: &String| key.parse::<f64>().is_err() && key.parse::<bool>().is_err();
        match self.0 {
            Value::Object(given) if given.keys().all(is_text) => {
                MapDeserializer::new(given.into_iter().map(|(key, value)| (Value::from(key), Self(value))))
                    .deserialize_any(visitor)
            }
            other => other.deserialize_map(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> serde_json::Result<V::Value> {
        // serde_json's own types, such as `RawValue`, have such names.
        if name.starts_with('$') {
            self.0.deserialize_newtype_struct(name, visitor)
        } else {
            visitor.visit_newtype_struct(self)
        }
    }

    leave_to_serde_json! {
        deserialize_any() deserialize_bool() deserialize_char() deserialize_str() deserialize_string()
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_f32() deserialize_f64() deserialize_bytes() deserialize_byte_buf() deserialize_unit()
        deserialize_identifier() deserialize_ignored_any()
        deserialize_unit_struct(name: &'static str)
        deserialize_tuple(length: usize)
        deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_enum(name: &'static str, variants: Names)
    }
}

impl IntoDeserializer<'_, serde_json::Error> for KeepingNulls {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
