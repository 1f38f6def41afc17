//! `imported.toml`: what was imported into a crate, so that the next import can tell a change in the
//! document from an edit by the team.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};
use kit_tasks::generator::normalize;
use serde::{Deserialize, Serialize};

pub const FILE: &str = "imported.toml";
const HEADER: &str = "\
# `cargo xtask import` writes this file. Commit it: the next import reads it to see what has changed
# in the document, and which tools you have edited.

";

#[derive(Default, Deserialize, Serialize)]
pub struct Record {
    /// The title of the document.
    pub api: String,
    /// The main server, as the document wrote it.
    #[serde(default)]
    pub server: String,
    /// `--secret` and `--auth`, which hold until they are given again.
    pub secret: Option<String>,
    pub auth: Option<String>,
    /// The setting for each server that some operations have for themselves, as the document wrote it.
    #[serde(default)]
    pub other_servers: BTreeMap<String, String>,
    /// The variable for each way of sending a secret, such as `bearer`.
    #[serde(default)]
    pub secrets: BTreeMap<String, String>,
    #[serde(default)]
    pub tools: BTreeMap<String, Imported>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Imported {
    /// The method and the path.
    pub operation: String,
    pub id: Option<String>,
    pub file: String,
    /// Of the file as it was written.
    pub fingerprint: String,
    /// Each value is a summary, then `#` and a fingerprint of the rest. Either may be missing.
    pub outline: BTreeMap<String, String>,
}

impl Record {
    pub fn read(file: &Path) -> Result<Self> {
        if !file.exists() {
            return Ok(Self::default());
        }
        toml_edit::de::from_str(&kit_project::read(file)?).with_context(|| {
            format!("cannot read {}. Restore it from git, since it tells which tools you have edited", file.display())
        })
    }

    pub fn to_text(&self) -> Result<String> {
        Ok(HEADER.to_owned() + &toml_edit::ser::to_string_pretty(self)?)
    }
}

/// The same for a text whatever line ends git has given it.
pub fn fingerprint(text: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, normalize(text).as_bytes());
    digest.as_ref()[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A phrase for each difference between two outlines of a tool.
pub fn differences(old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) -> Vec<String> {
    let summary = |value: &'_ String| value.split('#').next().unwrap_or_default().trim().to_owned();
    let subjects: BTreeSet<&String> =
        old.keys().chain(new.keys()).filter(|key| old.get(*key) != new.get(*key)).collect();
    let phrase = |subject: &String| match (old.get(subject).map(summary), new.get(subject).map(summary)) {
        (None, now) => format!("{subject} is new ({})", now.unwrap_or_default()),
        (_, None) => format!("{subject} is gone"),
        (Some(before), Some(now)) if before != now => format!("{subject} was {before}, and is now {now}"),
        (_, Some(now)) if now.is_empty() => format!("{subject} is different"),
        _ => format!("{subject} has a change in its description, limits, choices or fields"),
    };
    subjects.into_iter().map(phrase).collect()
}
