//! The request that a generated tool sends.

use serde_json::Value;

use super::auth::Credential;
use crate::new::argument::Argument;
use crate::new::blueprint::Hints;

pub struct Request {
    pub method: Method,
    /// The setting that holds the base URL.
    pub url_setting: String,
    /// What follows the base URL. Each `{name}` in it is an input.
    pub path: String,
    pub inputs: Vec<Input>,
    /// Headers whose values never change.
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<BodyFormat>,
    /// Whether the body is left out when none of its fields is given.
    pub omits_empty_body: bool,
    pub credentials: Vec<Credential>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
#[value(rename_all = "UPPER")]
pub enum Method {
    Get,
    Head,
    Options,
    Post,
    Put,
    Patch,
    Delete,
}

/// An argument, and where in the request it goes.
pub struct Input {
    /// The name that the API knows.
    pub name: String,
    pub place: Place,
    /// The parameter that holds it.
    pub field: String,
    /// What the API receives for the argument's sample.
    pub sample: Value,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Path,
    Query(Style),
    Header,
    Cookie,
    /// A field of the body, which is left out if it is not given.
    Field(Style),
    /// A JSON field that is `null` if it is not given.
    AlwaysSentField,
    /// A JSON field that is left out if it is not given, and `null` if that is given.
    NullableField,
    /// An object of any further fields.
    OtherFields,
    /// An object of any further JSON fields, in which `null` is sent.
    NullableOtherFields,
    /// A required file of a multipart form.
    File,
    /// An optional file, or a list of files.
    Files,
    /// An optional list of files.
    OptionalFiles,
    WholeBody,
}

/// The variants of `kit::rest::Style`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Repeat,
    Comma,
    Space,
    Pipe,
    Tab,
    DeepObject,
    Json,
}

#[derive(Clone, Debug, PartialEq)]
pub enum BodyFormat {
    Json,
    Form,
    Multipart,
    /// Text of this media type.
    Text(String),
    /// A file's bare contents, of this media type.
    Binary(String),
}

impl Request {
    pub fn new(method: Method, url_setting: String, path: String) -> Self {
        let (inputs, headers, credentials) = Default::default();
        Self { method, url_setting, path, inputs, headers, body: None, omits_empty_body: false, credentials }
    }
}

impl Method {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Head => "HEAD",
            Self::Options => "OPTIONS",
            Self::Post => "POST",
            Self::Put => "PUT",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
        }
    }

    /// A POST may create something or destroy it, so it makes no claim about that, and hosts assume the worse.
    pub fn hints(self) -> Hints {
        match self {
            Self::Get | Self::Head | Self::Options => Hints::ReadOnly,
            Self::Post => Hints::Writes,
            Self::Patch => Hints::Destructive,
            Self::Put | Self::Delete => Hints::Idempotent,
        }
    }
}

impl Input {
    /// An input that the API knows by the argument's own name.
    pub fn of(argument: &Argument, place: Place) -> Self {
        Self { name: argument.name.clone(), place, field: argument.field.clone(), sample: argument.sample.clone() }
    }
}
