//! Updates our entry without losing what the user has added to it.

use kit_project::hosts::Entry;
use serde_json::{Map, Value};

use super::key_order::in_order;
use super::project_entry::is_outdated;

const STDIO_KEYS: [&str; 8] = ["type", "command", "args", "env", "environment", "env_vars", "envFile", "cwd"];
const HTTP_KEYS: [&str; 6] = ["type", "url", "headers", "http_headers", "env_http_headers", "bearer_token_env_var"];

/// `new`, with what the user added to `old`. Their values win, unless `overwrite` is set.
pub fn merge(old: &Value, new: &Value, overwrite: bool) -> Value {
    let mut merged = old.clone();
    // One server's headers must not go to another, and hosts reject a mix of transports.
    if let Some(fields) = merged.as_object_mut().filter(|_| old["url"] != new["url"]) {
        let outdated: &[&str] = if old["url"].is_null() { &STDIO_KEYS } else { &HTTP_KEYS };
        fields.retain(|key, _| !outdated.contains(&key.as_str()));
    }
    let runs_something_else = Entry(old).program() != Entry(new).program() || is_outdated(old);
    for (key, value) in in_order(new) {
        // OpenCode keeps the arguments in `command`.
        let are_arguments_of_another_command = runs_something_else && ["args", "command"].contains(&key.as_str());
        match (&mut merged[key], value) {
            (Value::Object(theirs), Value::Object(ours)) => merge_table(theirs, ours, overwrite),
            (Value::Array(theirs), Value::Array(ours)) if !are_arguments_of_another_command => {
                let missing: Vec<Value> = ours.iter().filter(|item| !theirs.contains(item)).cloned().collect();
                theirs.extend(missing);
            }
            (field, _) => field.clone_from(value),
        }
    }
    merged
}

fn merge_table(theirs: &mut Map<String, Value>, ours: &Map<String, Value>, overwrite: bool) {
    for (name, value) in ours {
        if overwrite || !theirs.contains_key(name) {
            theirs.insert(name.clone(), value.clone());
        } else if theirs[name] != *value {
            eprintln!("note: the entry keeps its own value of {name}. To replace it, add --force.");
        }
    }
}
