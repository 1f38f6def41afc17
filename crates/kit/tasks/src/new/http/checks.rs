//! The assertions of a generated test: what the API must receive for the sample arguments.
//!
//! They are worked out here and not by `kit::rest`, so that the test holds one against the other.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Map, Value};
use url::Url;

use super::auth::Auth;
use super::request::{BodyFormat, Input, Place, Request, Style};
use crate::new::literal;

/// The value that the template gives to every secret.
const SECRET: &str = "test-secret";
/// `test-secret:` in Base64.
const BASIC_SECRET: &str = "dGVzdC1zZWNyZXQ6";

/// Statements about a `SeenRequest` that is called `request`.
pub fn assertions(request: &Request) -> Vec<String> {
    let (path, mut query) = target(request);
    let mut headers: Vec<(&str, String)> = request.headers.clone();
    let mut cookies = Vec::new();
    for Input { name, place, sample, .. } in &request.inputs {
        match place {
            Place::Query(style) => query.extend(pairs(name, sample, *style)),
            Place::Header => headers.push((name, joined(sample, ","))),
            Place::Cookie => cookies.push(format!("{name}={}", joined(sample, ",").replace(' ', "%20"))),
            _ => {}
        }
    }
    for credential in &request.credentials {
        match &credential.auth {
            Auth::Bearer => headers.push(("authorization", format!("Bearer {SECRET}"))),
            Auth::Basic => headers.push(("authorization", format!("Basic {BASIC_SECRET}"))),
            Auth::Header(name) => headers.push((name, SECRET.into())),
            Auth::Query(name) => query.push(format!("{name}={SECRET}")),
            Auth::Cookie(name) => cookies.push(format!("{name}={SECRET}")),
        }
    }
    headers.extend((!cookies.is_empty()).then(|| ("cookie", cookies.join("; "))));

    let mut checks = vec![
        format!("assert_eq!(request.method, {:?});", request.method.as_str()),
        format!("assert_eq!(request.path(), {path:?});"),
        list_check("request.query()", &query),
    ];
    let header_check = |(name, value): &(&str, String)| format!("assert_eq!(request.headers[{name:?}], {value:?});");
    checks.extend(headers.iter().map(header_check));
    checks.push(body_check(request));
    checks
}

/// The decoded path, and the parameters that the request's own path holds after `?`.
fn target(request: &Request) -> (String, Vec<String>) {
    let mut filled = request.path.clone();
    for input in request.inputs.iter().filter(|input| input.place == Place::Path) {
        let value = utf8_percent_encode(&joined(&input.sample, ","), NON_ALPHANUMERIC).to_string();
        filled = filled.replace(&format!("{{{}}}", input.name), &value);
    }
    let Ok(url) = Url::parse(&format!("http://host{filled}")) else { return (filled, Vec::new()) };
    let decode = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let query = url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty());
    (decode(url.path()), query.map(|pair| decode(&pair.replace('+', " "))).collect())
}

fn body_check(request: &Request) -> String {
    let whole = request.inputs.iter().find(|input| input.place == Place::WholeBody).map(|input| &input.sample);
    let (mut object, mut form, mut files) = (Map::new(), Vec::new(), Vec::new());
    for Input { name, place, sample, .. } in &request.inputs {
        match place {
            Place::Field(style) => {
                form.extend(pairs(name, sample, *style));
                object.insert(name.clone(), sample.clone());
            }
            Place::AlwaysSentField | Place::NullableField => drop(object.insert(name.clone(), sample.clone())),
            Place::OtherFields | Place::NullableOtherFields => {
                form.extend(pairs(name, sample, Style::Repeat));
                object.extend(sample.as_object().cloned().unwrap_or_default());
            }
            Place::File | Place::Files | Place::OptionalFiles => {
                files.push(format!("{name}={}", text(&sample.get(0).unwrap_or(sample)["text"])));
            }
            _ => {}
        }
    }
    match (&request.body, whole) {
        (Some(BodyFormat::Json), _) => {
            format!("assert_eq!(request.json(), {});", literal::value(whole.unwrap_or(&object.into())))
        }
        (Some(BodyFormat::Form | BodyFormat::Multipart), _) => list_check("request.form()", &[form, files].concat()),
        (Some(_), Some(sample)) => {
            format!("assert_eq!(request.body, {:?});", text(sample.get("text").unwrap_or(sample)))
        }
        _ => "assert!(request.body.is_empty());".into(),
    }
}

fn list_check(list: &str, expected: &[String]) -> String {
    if expected.is_empty() {
        format!("assert!({list}.is_empty());")
    } else {
        format!("assert_eq!({list}, {expected:?});")
    }
}

/// The decoded `name=value` pairs of a parameter.
fn pairs(name: &str, value: &Value, style: Style) -> Vec<String> {
    let one = |text: String| vec![format!("{name}={text}")];
    match (style, value) {
        (Style::Json, _) => one(value.to_string()),
        (Style::Repeat, Value::Object(fields)) => fields.iter().flat_map(|(key, field)| repeated(key, field)).collect(),
        (Style::Repeat, _) => repeated(name, value),
        (Style::DeepObject, Value::Object(fields)) => {
            fields.iter().flat_map(|(key, field)| pairs(&format!("{name}[{key}]"), field, style)).collect()
        }
        (Style::DeepObject, Value::Array(items)) => {
            (0..).zip(items).flat_map(|(index, item)| pairs(&format!("{name}[{index}]"), item, style)).collect()
        }
        (Style::Space, _) => one(joined(value, " ")),
        (Style::Pipe, _) => one(joined(value, "|")),
        (Style::Tab, _) => one(joined(value, "\t")),
        (Style::Comma | Style::DeepObject, _) => one(joined(value, ",")),
    }
}

fn repeated(name: &str, value: &Value) -> Vec<String> {
    items(value).iter().map(|item| format!("{name}={item}")).collect()
}

fn joined(value: &Value, separator: &str) -> String {
    let pieces = match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, field)| [vec![key.clone()], items(field)].concat()).collect()
        }
        _ => items(value),
    };
    pieces.join(separator)
}

fn items(value: &Value) -> Vec<String> {
    value.as_array().map_or_else(|| vec![text(value)], |list| list.iter().flat_map(items).collect())
}

fn text(value: &Value) -> String {
    value.as_str().map_or(value.to_string(), String::from)
}
