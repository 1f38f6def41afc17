//! The one reader of `.env` files.

use std::collections::BTreeMap;
use std::path::Path;

use adotenv::{BareKeys, DiagnosticCode, Dialect, DoubleEscapes, UnknownEscapes};
use anyhow::{Context, Result, anyhow};

use crate::files::read;

/// Values are literal. The one escape is `\"`, without which a double-quoted value could hold no quote.
const DIALECT: Dialect = Dialect::PORTABLE
    .with_double_escapes(DoubleEscapes::DOUBLE_QUOTE)
    .with_unknown_escapes(UnknownEscapes::Preserve)
    .with_normalize_newlines(true)
    .with_bare_keys(BareKeys::Error);

/// The variables of a `.env` file. It has no `Debug`, because its values are secrets.
#[derive(Clone, Default)]
pub struct EnvFile {
    /// A name whose every line leaves it blank has `None`.
    values: BTreeMap<String, Option<String>>,
    warnings: Vec<String>,
}

impl EnvFile {
    /// Reads the file at `path`. A file that does not exist has no variables.
    pub fn read(path: &Path) -> Result<Self> {
        if path.try_exists().is_ok_and(|exists| !exists) {
            return Ok(Self::default());
        }
        Self::parse(&read(path)?).with_context(|| format!("cannot read {}", path.display()))
    }

    /// Parses the text of a file. An error gives the line's number, and never its text.
    pub fn parse(text: &str) -> Result<Self> {
        let document = adotenv::parse_strict_with(text, DIALECT).map_err(|mistake| {
            let advice = match mistake.code() {
                DiagnosticCode::UnterminatedQuote => {
                    "has a quote that is never closed. Put the value in 'single quotes'"
                }
                DiagnosticCode::TrailingText => {
                    "has text after a closing quote. Put the whole value in the other kind of quotes"
                }
                _ => "is not NAME=value. Correct it, or begin it with # to make it a comment",
            };
            anyhow!("line {} {advice}.", mistake.line())
        })?;
        let mut file = Self::default();
        for entry in document.entries() {
            let (name, value) = (entry.key(), entry.value().unwrap_or_default());
            let known = file.values.entry(name.into()).or_default();
            if value.contains('\0') {
                return Err(anyhow!("line {} has a NUL character, which no variable can hold.", entry.line()));
            }
            if entry.raw_value().is_some_and(takes_in_the_next_line) {
                return Err(anyhow!(
                    "line {} ends in \\\", so its quote is not closed. Put the value in 'single quotes'.",
                    entry.line()
                ));
            }
            if !is_blank(name, value) {
                *known = Some(value.into());
            } else if !value.trim().is_empty() {
                file.warnings.push(format!(
                    "In .env, {name} counts as not set, because references are not expanded. Write its value out."
                ));
            }
            if entry.raw_value().is_some_and(|raw| raw.starts_with('"') && raw.contains("\\n")) {
                file.warnings.push(format!(
                    "In .env, {name} holds \\n, which stays a backslash and an n. If that is right, use 'single \
                     quotes'. For a line break, break the line inside the quotes."
                ));
            }
        }
        Ok(file)
    }

    /// The value in the file. Of several lines with one name, the last that is not blank wins.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name)?.as_deref()
    }

    /// The value in the process's environment, or else in the file.
    pub fn variable(&self, name: &str) -> Option<String> {
        // A server copies the file into its environment, and those values must not be trimmed.
        let in_environment = std::env::var(name).ok().filter(|value| self.get(name) != Some(value));
        in_environment.and_then(|value| given_value(name, &value)).or_else(|| self.get(name).map(String::from))
    }

    /// Every name in the file, also those without a value.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// Sentences about values that other programs would read differently.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// Whether a value such as `"C:\dir\"` has run on into a line that sets another variable.
fn takes_in_the_next_line(raw: &str) -> bool {
    let sets_variable = |line: &str| {
        line.split_once('=')
            .is_some_and(|(name, _)| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
    };
    let mut lines = raw.lines();
    raw.starts_with('"')
        && lines.next().is_some_and(|first| first.trim_end().ends_with("\\\""))
        && lines.any(sets_variable)
}

/// The trimmed `value` of the variable `name`, unless it is empty or a reference that nobody expanded.
pub fn given_value(name: &str, value: &str) -> Option<String> {
    (!is_blank(name, value)).then(|| value.trim().into())
}

/// For a variable that the user has not set, a host or a shell may pass on its reference as it stands.
fn is_blank(name: &str, value: &str) -> bool {
    let value = value.trim();
    let is_own_reference =
        [("$", ""), ("$(", ")"), ("%", "%"), ("{env:", "}"), ("$env:", "")].iter().any(|(opening, closing)| {
            value.strip_prefix(opening).and_then(|rest| rest.strip_suffix(closing)) == Some(name)
        });
    value.is_empty() || is_own_reference || value.starts_with("${") && value.find('}') == Some(value.len() - 1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn value_of(text: &str) -> Option<String> {
        EnvFile::parse(text).unwrap().get("A").map(String::from)
    }

    #[test]
    fn values_are_literal() {
        for (written, value) in [
            ("k$9fKq2LmZx81TtVb7", "k$9fKq2LmZx81TtVb7"),
            ("pa$word123", "pa$word123"),
            (r#""ab$cd-ef""#, "ab$cd-ef"),
            (r#"{"k":"v"}"#, r#"{"k":"v"}"#),
            (r"C:\new\notes", r"C:\new\notes"),
            (r#""C:\new\notes""#, r"C:\new\notes"),
            (r#""\\server\share""#, r"\\server\share"),
            (r"'C:\new\'", r"C:\new\"),
            ("two words", "two words"),
            ("it's", "it's"),
            ("${HOME}/data/${USER}", "${HOME}/data/${USER}"),
            ("a#b # a comment", "a#b"),
            ("`date`$(date)${B}x", "`date`$(date)${B}x"),
            (r#""say \"hi\"""#, r#"say "hi""#),
            ("' 東京 '", " 東京 "),
            ("'one\ntwo'", "one\ntwo"),
            ("'one\r\ntwo'", "one\ntwo"),
        ] {
            assert_eq!(value_of(&format!("B=b\nA={written}\n")).as_deref(), Some(value), "{written}");
        }
    }

    #[test]
    fn the_last_value_that_is_not_blank_wins() {
        assert_eq!(value_of("A=\nA=1\nexport A = 2\nA=\nA=''\n").as_deref(), Some("2"));
    }

    #[test]
    fn a_reference_that_nobody_expanded_is_no_value() {
        for reference in ["${A}", "${env:A}", "${B:-}", "$A", "$(A)", "%A%", "{env:A}", "$env:A"] {
            assert_eq!(value_of(&format!("A={reference}")), None);
        }
    }

    #[test]
    fn a_mistake_gives_its_line_and_not_its_text() {
        for line in ["hush", "A='hush", "A='hu'sh", "A: hush", "A B=hush", "A=hu\0sh", "A=\"hush\\\"\nB=27\""] {
            let error = EnvFile::parse(&format!("# note\n\n{line}\n")).err().unwrap().to_string();
            assert!(error.starts_with("line 3 ") && !error.contains("hu"), "{error}");
        }
    }

    #[test]
    fn an_escape_that_others_would_decode_gets_a_warning() {
        assert_eq!(EnvFile::parse("A=\"1\\n2\"\nB='1\\n2'\nC=1\\n2").unwrap().warnings().len(), 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(12), ..Default::default() })]

        #[test]
        fn a_value_comes_back_however_the_file_is_saved(
            value in r#"[a東][a-z$\\{}"=#%`東]{0,12}"#,
            quote in "'?",
            mark in "\u{feff}?",
            line_end in "\r?\n",
        ) {
            let text = format!("{mark}A={quote}{value}{quote}{line_end}# 設定{line_end}B=1");
            prop_assert_eq!(value_of(&text), Some(value));
        }
    }
}
