//! `eval`: how often a model picks the expected tool. No tool is run.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use rmcp::model::JsonObject;
use serde::Deserialize;
use serde_json::{Value, json};

use super::model::{Model, ModelOptions};
use super::reply::ToolCall;
use crate::environment::Environment;
use crate::lookup::find_tool;
use crate::options::CommonOptions;
use crate::session::Session;
use crate::terminal::{say, shorten};

#[derive(Args)]
pub struct EvalOptions {
    /// A TOML file of [[case]] tables, each with a `message` and perhaps a `tool` and `arguments`
    file: PathBuf,
    /// How many times to try each case
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Fail if the share of hits, from 0 to 1, is below this
    #[arg(long, value_name = "SHARE", default_value_t = 0.8)]
    threshold: f64,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    pub common: CommonOptions,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    message: String,
    /// Left out when the model should call none.
    tool: Option<String>,
    /// Only the arguments listed are compared.
    #[serde(default)]
    arguments: JsonObject,
}

pub async fn run(session: &Session, options: &EvalOptions, environment: &Environment) -> Result<()> {
    ensure!((0.0..=1.0).contains(&options.threshold), "--threshold must be a number from 0 to 1.");
    let cases = read(options).with_context(|| format!("in {}", options.file.display()))?;
    let model = Model::connect(&options.model, session, environment).await?;
    for name in cases.iter().filter_map(|case| case.tool.as_ref()) {
        find_tool(&model.tools, name).context("a case expects a tool that is not offered")?;
    }
    let (mut all_hits, mut rows) = (0, Vec::new());
    for case in &cases {
        let mut instead = misses(&model, case, options.repeat).await?;
        let hits = options.repeat - instead.len() as u32;
        all_hits += hits;
        instead.sort();
        instead.dedup();
        if !options.common.json {
            let verdict = if instead.is_empty() { "hit " } else { "MISS" };
            let expected = case.tool.as_deref().unwrap_or("no tool");
            let message = shorten(&case.message.replace('\n', " "), 60);
            say(format!("{verdict}  {hits}/{}  {expected:<16}  {message}", options.repeat))?;
            instead.iter().try_for_each(|called| say(format!("           called instead: {called}")))?;
        }
        rows.push(json!({ "message": case.message, "tool": case.tool, "hits": hits, "instead": instead }));
    }
    let tries = options.repeat * cases.len() as u32;
    let rate = f64::from(all_hits) / f64::from(tries);
    say(match options.common.json {
        true => json!({ "cases": rows, "hits": all_hits, "tries": tries, "passRate": rate }).to_string(),
        false => format!("Pass rate: {all_hits}/{tries} ({:.0}%)", rate * 100.0),
    })?;
    ensure!(rate >= options.threshold, "the pass rate is below the threshold of {}.", options.threshold);
    Ok(())
}

/// Tries `case` several times. For each miss, says what the model called instead.
async fn misses(model: &Model<'_>, case: &Case, tries: u32) -> Result<Vec<String>> {
    let mut messages = model.initial_messages();
    messages.push(json!({ "role": "user", "content": case.message }));
    let mut misses = Vec::new();
    for _ in 0..tries {
        let calls = model.complete(&messages, false).await?.calls;
        if !case.is_met_by(&calls) {
            let called: Vec<String> = calls.iter().map(|call| format!("{} {}", call.name, call.arguments)).collect();
            misses.push(if called.is_empty() { "no tool".into() } else { called.join(" and ") });
        }
    }
    Ok(misses)
}

fn read(options: &EvalOptions) -> Result<Vec<Case>> {
    let file: File = toml_edit::de::from_str(&std::fs::read_to_string(&options.file)?)?;
    ensure!(!file.case.is_empty(), "there are no cases");
    ensure!(
        file.case.iter().all(|case| case.tool.is_some() || case.arguments.is_empty()),
        "a case has arguments but no tool"
    );
    Ok(file.case)
}

impl Case {
    fn is_met_by(&self, calls: &[ToolCall]) -> bool {
        let Some(tool) = &self.tool else { return calls.is_empty() };
        let [call] = calls else { return false };
        let has_arguments = |given: JsonObject| {
            self.arguments.iter().all(|(name, expected)| given.get(name).is_some_and(|given| same(expected, given)))
        };
        call.name == *tool && call.parsed().is_ok_and(has_arguments)
    }
}

/// `5`, `5.0` and `"5"` all meet an expected 5, as the server would convert them.
fn same(expected: &Value, given: &Value) -> bool {
    match (expected, given) {
        (Value::String(_), _) => expected == given,
        (_, Value::String(text)) => {
            serde_json::from_str(text).is_ok_and(|parsed: Value| !parsed.is_string() && same(expected, &parsed))
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        _ => expected == given,
    }
}
