//! The body of a request.

use serde::Serialize;
use serde_json::{Map, Value};

use super::file::File;
use super::multipart::{self, Part};
use super::style::Style;
use crate::bail;
use crate::error::{Error, Result};
use crate::json::to_value;

const JSON: &str = "application/json";
const BINARY: &str = "application/octet-stream";

/// The body of a request. A mistake in it is reported when the request is sent.
#[must_use]
pub struct Body {
    format: Format,
    fields: Vec<Field>,
    files: Vec<(String, File)>,
    /// The names of all fields, given or not.
    pub(super) names: Vec<String>,
    is_sent_when_empty: bool,
    mistake: Option<Error>,
}

enum Format {
    Json,
    Form,
    Multipart,
    /// A media type and the contents. With none, the request has no body.
    Whole(Option<(String, Vec<u8>)>),
}

struct Field {
    name: String,
    value: Value,
    style: Style,
}

impl Body {
    /// A JSON object, to which [`Self::field`] adds.
    pub fn json() -> Self {
        Self::new(Format::Json)
    }

    /// An `application/x-www-form-urlencoded` form.
    pub fn form() -> Self {
        Self::new(Format::Form)
    }

    /// A `multipart/form-data` form, which can hold files.
    pub fn multipart() -> Self {
        Self::new(Format::Multipart)
    }

    /// Any value as JSON, such as a struct or a list. For `None`, the request has no body.
    pub fn json_value(value: impl Serialize) -> Self {
        let write = |value: Value| (!value.is_null()).then(|| (JSON.into(), value.to_string().into()));
        Self::whole(to_value(&value).map(write))
    }

    /// Text such as CSV or XML. For `None`, the request has no body.
    pub fn text(media_type: &str, text: impl Into<Option<String>>) -> Self {
        Self::whole(Ok(text.into().map(|text| (media_type.into(), text.into()))))
    }

    /// A file's bare contents. `media_type` is used if the file names none. For `None`, the request has no body.
    pub fn binary(media_type: &str, file: impl Into<Option<File>>) -> Self {
        let read = |file: File| Ok((file.media_type_or(media_type).into(), file.bytes()?));
        Self::whole(file.into().map(read).transpose())
    }

    /// Adds a field, unless it is `None`.
    pub fn field(self, name: &str, value: impl Serialize) -> Self {
        self.field_as(name, value, Style::Repeat)
    }

    /// Like [`Self::field`], for a form that wants a list or an object in another style.
    pub fn field_as(self, name: &str, value: impl Serialize, style: Style) -> Self {
        self.add(name, to_value(&value).map(|value| Some(value).filter(|value| !value.is_null())), style)
    }

    /// Adds a JSON field that can be `null`. `None` leaves it out, and `Some(None)` sends `null`.
    pub fn nullable_field(self, name: &str, value: Option<impl Serialize>) -> Self {
        self.add(name, value.map(|value| to_value(&value)).transpose(), Style::Repeat)
    }

    /// Adds each field of a struct or a map, unless it is `None` or has a value already.
    pub fn fields(self, fields: impl Serialize) -> Self {
        self.add_each(to_value(&fields), Self::field)
    }

    /// Like [`Self::fields`], for a JSON body in which `null` is sent and not left out.
    pub fn nullable_fields(self, fields: impl Serialize) -> Self {
        self.add_each(to_value(&fields), |body, name, value| body.nullable_field(name, Some(value)))
    }

    /// Adds files to a multipart form, all under one name. It takes a `Vec<File>`, an `Option<File>` or `[file]`.
    pub fn files(mut self, name: &str, files: impl IntoIterator<Item = File>) -> Self {
        self.files.extend(files.into_iter().map(|file| (name.into(), file)));
        self
    }

    /// Sends no body at all if no field was given.
    pub fn unless_empty(self) -> Self {
        Self { is_sent_when_empty: false, ..self }
    }

    fn new(format: Format) -> Self {
        let (fields, files, names) = Default::default();
        Self { format, fields, files, names, is_sent_when_empty: true, mistake: None }
    }

    fn whole(contents: Result<Option<(String, Vec<u8>)>>) -> Self {
        match contents {
            Ok(contents) => Self::new(Format::Whole(contents)),
            Err(mistake) => Self::new(Format::Whole(None)).refuse(mistake),
        }
    }

    fn add(mut self, name: &str, value: Result<Option<Value>>, style: Style) -> Self {
        self.names.push(name.into());
        match value {
            Ok(value) => self.fields.extend(value.map(|value| Field { name: name.into(), value, style })),
            Err(mistake) => return self.refuse(Error::new(format!("`{name}` is not valid. {mistake}"))),
        }
        self
    }

    fn add_each(self, fields: Result<Value>, add: fn(Self, &str, Value) -> Self) -> Self {
        match fields {
            Ok(Value::Object(mut fields)) => {
                fields.retain(|name, _| self.fields.iter().all(|field| field.name != *name || field.value.is_null()));
                fields.into_iter().fold(self, |body, (name, value)| add(body, &name, value))
            }
            Ok(Value::Null) => self,
            Ok(_) => self.refuse(Error::new("The fields of a body must be a JSON object.")),
            Err(mistake) => self.refuse(mistake),
        }
    }

    fn refuse(mut self, mistake: Error) -> Self {
        self.mistake.get_or_insert(mistake);
        self
    }

    /// The media type and the bytes, or `None` if nothing is to be sent.
    pub(super) fn encode(self) -> Result<Option<(String, Vec<u8>)>> {
        if let Some(mistake) = self.mistake {
            return Err(mistake);
        }
        let is_empty = self.fields.is_empty() && self.files.is_empty();
        Ok(match self.format {
            Format::Whole(contents) if is_empty => contents,
            Format::Whole(_) => bail!("Only `Body::json()`, `Body::form()` and `Body::multipart()` take fields."),
            _ if is_empty && !self.is_sent_when_empty => None,
            Format::Multipart => Some(multipart::write(&parts(&self.fields, &self.files)?)?),
            _ if !self.files.is_empty() => bail!("Only `Body::multipart()` takes files."),
            Format::Json => {
                let object: Map<_, _> = self.fields.into_iter().map(|field| (field.name, field.value)).collect();
                Some((JSON.into(), Value::Object(object).to_string().into()))
            }
            Format::Form => {
                let pairs = self.fields.iter().flat_map(|field| field.style.encoded(&field.name, &field.value));
                Some(("application/x-www-form-urlencoded".into(), pairs.collect::<Vec<_>>().join("&").into()))
            }
        })
    }
}

/// Files come last, since some servers stop reading fields at the first file.
fn parts(fields: &[Field], files: &[(String, File)]) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for field in fields {
        for (name, text) in field.style.plain(&field.name, &field.value) {
            let media_type = (field.style == Style::Json).then(|| JSON.into());
            parts.push(Part { name, file_name: None, media_type, contents: text.into() });
        }
    }
    for (name, file) in files {
        let file_name = file.name.clone().filter(|given| !given.is_empty()).or(Some(name.clone()));
        let media_type = Some(file.media_type_or(BINARY).into());
        parts.push(Part { name: name.clone(), file_name, media_type, contents: file.bytes()? });
    }
    Ok(parts)
}
