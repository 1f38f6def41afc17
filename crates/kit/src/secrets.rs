//! Keeps the values of secrets out of everything that leaves the process.

use std::borrow::Cow;
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Process-wide, because the log and the panic hook are too. Longest first.
static SPELLINGS: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// From now on `secret` is redacted, as it is and as a URL, JSON or Base64 would spell it.
pub fn hide(secret: &str) {
    let mut url = reqwest::Url::parse("http://host/").expect("a valid URL");
    url.set_path(secret);
    url.set_query(Some(secret));
    let _ = url.set_password(Some(secret));
    let mut form = url.clone();
    form.query_pairs_mut().clear().append_key_only(secret);

    let mut spellings = SPELLINGS.write().unwrap_or_else(PoisonError::into_inner);
    spellings.extend([
        secret.to_owned(),
        json_escaped(secret),
        crate::rest::encode(secret),
        BASE64_STANDARD_NO_PAD.encode(secret),
        url.path()[1..].to_owned(),
    ]);
    let in_urls = [url.query(), url.password(), form.query()];
    spellings.extend(in_urls.into_iter().flatten().map(str::to_owned));
    spellings.retain(|spelling| !spelling.is_empty());
    spellings.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    spellings.dedup();
}

pub fn redact(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for spelling in spellings().iter() {
        if text.contains(spelling) {
            text = text.replace(spelling, "[secret]").into();
        }
    }
    text
}

/// Redacts every text in `message`.
pub fn redact_message<T: Serialize + DeserializeOwned>(message: T) -> serde_json::Result<T> {
    if spellings().is_empty() {
        return Ok(message);
    }
    let json = serde_json::to_string(&message)?;
    if !spellings().iter().any(|spelling| json.contains(&json_escaped(spelling))) {
        return Ok(message);
    }
    serde_json::from_value(redact_value(serde_json::to_value(message)?))
}

fn redact_value(value: Value) -> Value {
    match value {
        Value::String(text) => redact(&text).into(),
        Value::Number(number) => match redact(&number.to_string()) {
            Cow::Owned(redacted) => redacted.into(),
            Cow::Borrowed(_) => number.into(),
        },
        Value::Array(items) => items.into_iter().map(redact_value).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, field)| (redact(&key).into_owned(), redact_value(field))).collect()
        }
        other => other,
    }
}

fn spellings() -> RwLockReadGuard<'static, Vec<String>> {
    SPELLINGS.read().unwrap_or_else(PoisonError::into_inner)
}

fn json_escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}
