//! The Rust code that builds a request. Names from outside are only ever written as string literals.

use super::auth::{Auth, Credential};
use super::request::{BodyFormat, Input, Place, Request, Style};
use crate::new::blueprint::Blueprint;

/// The expression that gives the `kit::rest::Request`.
pub fn expression(request: &Request) -> String {
    let Request { url_setting, path, .. } = request;
    let method = request.method.as_str();
    let mut calls = vec![format!("Request::new(Method::{method}, call.setting({url_setting:?})?, {path:?})")];
    calls.extend(request.inputs.iter().filter_map(request_call));
    calls.extend(request.headers.iter().map(|(name, value)| format!(".header({name:?}, {value:?})")));
    calls.extend(body(request).map(|body| format!(".body({body})")));
    calls.extend(request.credentials.iter().map(credential_call));
    // rustfmt leaves a chain as it finds it when one of its strings is too long for the line.
    calls.join("\n        ")
}

/// The expression that gives the `kit::rest::Body`, if the request has one.
fn body(request: &Request) -> Option<String> {
    let whole = request.inputs.iter().find(|input| input.place == Place::WholeBody).map(|input| input.field.as_str());
    let mut calls = vec![match (request.body.as_ref()?, whole) {
        (BodyFormat::Json, Some(field)) => format!("Body::json_value({field})"),
        (BodyFormat::Json, None) => "Body::json()".into(),
        (BodyFormat::Form, _) => "Body::form()".into(),
        (BodyFormat::Multipart, _) => "Body::multipart()".into(),
        (BodyFormat::Text(media_type), field) => format!("Body::text({media_type:?}, {})", field?),
        (BodyFormat::Binary(media_type), field) => format!("Body::binary({media_type:?}, {})", field?),
    }];
    calls.extend(request.inputs.iter().filter_map(body_call));
    calls.extend(request.omits_empty_body.then(|| ".unless_empty()".into()));
    Some(calls.join("\n            "))
}

/// The `use` lines that the request and the arguments' types need, beside the prelude.
pub fn imports(request: &Request, blueprint: &Blueprint) -> String {
    let fields = blueprint.arguments.iter().chain(blueprint.structs.iter().flat_map(|declared| &declared.fields));
    let types: Vec<&str> = fields.flat_map(|field| field.rust_type.split(['<', '>', ',', ' '])).collect();
    let has_style =
        |input: &Input| matches!(input.place, Place::Query(style) | Place::Field(style) if style != Style::Repeat);
    let names = [
        ("Body", request.body.is_some()),
        ("File", types.contains(&"File")),
        ("Method", true),
        ("Number", types.contains(&"Number")),
        ("Request", true),
        ("Style", request.inputs.iter().any(has_style)),
    ];
    let names: Vec<&str> = names.into_iter().filter(|(_, is_used)| *is_used).map(|(name, _)| name).collect();
    let map = if types.contains(&"BTreeMap") { "\nuse std::collections::BTreeMap;" } else { "" };
    format!("use kit::rest::{{{}}};{map}", names.join(", "))
}

fn request_call(Input { name, place, field, .. }: &Input) -> Option<String> {
    Some(match place {
        Place::Path => format!(".path({name:?}, {field})"),
        Place::Query(Style::Repeat) => format!(".query({name:?}, {field})"),
        Place::Query(style) => format!(".query_as({name:?}, {field}, Style::{style:?})"),
        Place::Header => format!(".header_value({name:?}, {field})"),
        Place::Cookie => format!(".cookie({name:?}, {field})"),
        _ => return None,
    })
}

fn body_call(Input { name, place, field, .. }: &Input) -> Option<String> {
    Some(match place {
        Place::Field(Style::Repeat) => format!(".field({name:?}, {field})"),
        Place::Field(style) => format!(".field_as({name:?}, {field}, Style::{style:?})"),
        Place::AlwaysSentField => format!(".nullable_field({name:?}, Some({field}))"),
        Place::NullableField => format!(".nullable_field({name:?}, {field})"),
        Place::OtherFields => format!(".fields({field})"),
        Place::NullableOtherFields => format!(".nullable_fields({field})"),
        Place::File => format!(".files({name:?}, [{field}])"),
        Place::Files => format!(".files({name:?}, {field})"),
        Place::OptionalFiles => format!(".files({name:?}, {field}.unwrap_or_default())"),
        _ => return None,
    })
}

fn credential_call(Credential { secret, auth }: &Credential) -> String {
    let value = format!("call.setting({secret:?})?");
    match auth {
        Auth::Bearer => format!(".bearer({value})"),
        Auth::Basic => format!(".basic({value})"),
        Auth::Header(name) => format!(".header({name:?}, {value})"),
        Auth::Query(name) => format!(".query({name:?}, {value})"),
        Auth::Cookie(name) => format!(".cookie({name:?}, {value})"),
    }
}
