//! A host's config file, in which only our entry ever changes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use kit_project::hosts::{Entry, Format, Host, referenced_variable};
use kit_project::read;
use serde_json::Value;

use super::{json_file, toml_file};
use crate::files;

pub struct ConfigFile {
    host: &'static Host,
    pub path: PathBuf,
    pub text: String,
    data: Value,
}

impl ConfigFile {
    pub fn open(host: &'static Host, path: &Path) -> Result<Self> {
        let text = if path.exists() { read(path)? } else { String::new() };
        Self::parse(host, path, text).with_context(|| {
            format!("{} was not changed, because it has a mistake that you must correct first", path.display())
        })
    }

    pub fn parse(host: &'static Host, path: &Path, text: String) -> Result<Self> {
        let data = host.format.parse(&text, host.table)?;
        Ok(Self { host, path: path.into(), text, data })
    }

    pub fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.data[self.host.table].as_object().into_iter().flatten()
    }

    pub fn entry(&self, name: &str) -> Option<&Value> {
        self.data[self.host.table].get(name)
    }

    /// The file with `name` set to `entry`, or with `None` removed.
    pub fn with(&self, name: &str, entry: Option<&Value>) -> Result<Self> {
        let text = match self.host.format {
            _ if self.entry(name) == entry => Ok(self.text.clone()),
            Format::Json => json_file::set(&self.text, self.host.table, name, entry),
            Format::Toml => toml_file::set(&self.text, self.host.table, name, entry),
        }?;
        let edited = Self::parse(self.host, &self.path, text)?;
        ensure!(
            edited.entry(name) == entry,
            "{} cannot be edited safely. Run `cargo xtask config HOST`, and paste the entry in by hand.",
            self.path.display()
        );
        Ok(edited)
    }

    /// The file without `name`. Installing may have added a table or a comma as well. If that is all
    /// that sets one of the `earlier` texts apart from the result, that text is restored exactly.
    pub fn without(&self, name: &str, earlier: impl IntoIterator<Item = String>) -> Result<Self> {
        let plain = self.with(name, None)?;
        let is_original = |old: &Self| {
            let round_trip = old.with(name, self.entry(name)).and_then(|installed| installed.with(name, None));
            old.entry(name).is_none() && round_trip.is_ok_and(|result| result.text == plain.text)
        };
        let original =
            earlier.into_iter().filter_map(|text| Self::parse(self.host, &self.path, text).ok()).find(is_original);
        Ok(original.unwrap_or(plain))
    }

    /// A diff of the entry `name` alone. The rest of the file may hold secrets, so it is not shown.
    pub fn diff_to(&self, new: &Self, name: &str) -> Result<String> {
        if self.text == new.text {
            return Ok("Nothing would change.".into());
        }
        let diff = files::diff(&self.path.display().to_string(), &self.redacted(name)?, &new.redacted(name)?);
        Ok(if diff.is_empty() { "Only hidden values would change.".into() } else { diff })
    }

    /// A file with only the entry `name`, in which the values of variables and headers are hidden.
    fn redacted(&self, name: &str) -> Result<String> {
        let Some(mut entry) = self.entry(name).cloned() else { return Ok(String::new()) };
        for key in Entry::ENV_KEYS.into_iter().chain(Entry::HEADER_KEYS) {
            let Some(Value::Object(table)) = entry.get_mut(key) else { continue };
            for value in table.values_mut() {
                let text = value.as_str().unwrap_or_default();
                if referenced_variable(text.trim_start_matches("Bearer ")).is_none() {
                    *value = "(hidden)".into();
                }
            }
        }
        Ok(Self::parse(self.host, &self.path, String::new())?.with(name, Some(&entry))?.text)
    }
}

#[cfg(test)]
mod tests {
    use kit_project::hosts::find_host;
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    /// `layout` with each `~` replaced by one of `gaps`, where `#N` makes each comment unique.
    fn lay_out(layout: &str, gaps: &[&str], line_end: &str) -> String {
        let pieces = layout.split('~').zip(gaps.iter().cycle()).enumerate();
        pieces
            .map(|(n, (piece, gap))| format!("{piece}{}", gap.replace("#N", &format!("注{n};"))))
            .collect::<String>()
            .replace('\n', line_end)
    }

    fn check_round_trip(host: &str, text: &str, command: &str) -> Result<(), TestCaseError> {
        let original = ConfigFile::parse(find_host(host).unwrap(), Path::new("file"), text.into()).unwrap();
        let entry = json!({ "command": command, "args": [], "env": { "K": command } });
        let installed = original.with("ours", Some(&entry)).unwrap();
        prop_assert_eq!(
            installed.entries().filter(|(name, _)| *name != "ours").collect::<Vec<_>>(),
            original.entries().collect::<Vec<_>>()
        );
        prop_assert!(
            !text.contains("\r\n") || !installed.text.replace("\r\n", "").contains('\n'),
            "{:?}",
            installed.text
        );

        let updated = installed.with("ours", Some(&json!({ "url": "http://host.test" }))).unwrap();
        prop_assert_eq!(&updated.without("ours", [installed.text.clone(), text.into()]).unwrap().text, text);
        let without_backup = updated.without("ours", []).unwrap();
        for comment in text.split('注').skip(1).filter_map(|rest| rest.split_once(';')).map(|(n, _)| format!("注{n};"))
        {
            prop_assert!(
                installed.text.contains(&comment) && without_backup.text.contains(&comment),
                "{comment} {:?}",
                without_backup.text
            );
        }
        Ok(())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(9), ..Default::default() })]

        #[test]
        fn json_comes_back_as_it_was(
            layout in prop::sample::select(vec![
                "~", "~{~}~", r#"{~"a":~[1.0,~2,]~}"#, r#"{~"mcpServers":~{~}~}"#,
                r#"~{~"z":1,~"mcpServers":~{~"b":~{"command":"x"}~,~"a":{}~}~,~"a":null~}~"#,
                r#"{~"mcpServers":{~"b":{},~}~,~}"#,
            ]),
            gaps in prop::collection::vec(prop::sample::select(vec!["", " ", "\n", "\n\t", "\n\n    ", " // #N\n", "\n  // #N\n  ", "/* #N */"]), 1..13),
            line_end in prop::sample::select(vec!["\n", "\r\n"]),
            command in r#"C:\\Users\\[a-z"' 東\x7f]{0,5}"#,
        ) {
            check_round_trip("cursor", &lay_out(layout, &gaps, line_end), &command)?;
        }

        #[test]
        fn toml_comes_back_as_it_was(
            layout in prop::sample::select(vec![
                "~", "model  =  'x'~", "~[mcp_servers]~", "mcp_servers = { b = { command = 'x' } }~",
                "mcp_servers.b.command = 'x'~[other]~",
                "a = 1~[mcp_servers.b]~command = \"x\"~[projects.\"/p\"]~k = [ 1, ]~[mcp_servers.a.env]~K = 'v'~",
            ]),
            gaps in prop::collection::vec(prop::sample::select(vec!["\n", "\n\n  ", " # #N\n", "\n# #N\n"]), 1..8),
            line_end in prop::sample::select(vec!["\n", "\r\n"]),
            command in r#"C:\\Users\\[a-z"' 東\x7f]{0,5}"#,
        ) {
            check_round_trip("codex", &lay_out(layout, &gaps, line_end), &command)?;
        }
    }
}
