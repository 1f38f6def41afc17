//! `new-resource`.

use anyhow::{Result, ensure};
use clap::Args;
use kit_project::Project;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::argument::{Argument, add_variables};
use super::draft::{Draft, say_next};
use super::literal;
use super::options::Common;
use super::questions::{ask_for_arguments, ask_if_unnamed, ask_until_valid, require_terminal};
use crate::inventory::{self, Kind};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    common: Common,
    /// Its address. Each {name} in it is an argument, and {+name} may span slashes. Leave it out to be asked
    #[arg(long)]
    uri: Option<String>,
    /// The media type of its contents
    #[arg(long, value_name = "TYPE", default_value = "text/plain")]
    mime_type: String,
}

pub fn run(project: &Project, mut options: Options) -> Result<()> {
    let common = &mut options.common;
    let was_unnamed = ask_if_unnamed(project, common, "note")?;
    let uri = &options.uri.map_or_else(|| ask_for_uri(project, &common.arguments), Ok)?;
    if was_unnamed && uri.contains('{') {
        eprintln!("Each variable in the address is a string, unless you add it as an argument with another type.");
        ask_for_arguments(&mut common.arguments, |all| sample_uri(uri, all).map(drop))?;
    }
    let sample_uri = sample_uri(uri, &mut common.arguments)?;
    let mut draft = Draft::new(project, &common.domain)?;
    let mut blueprint = draft.blueprint(Kind::Resource, common)?;
    ensure_unused(project, uri)?;
    let fields = common.arguments.iter().map(|argument| (argument.name.as_str(), format!("args.{}", argument.field)));
    blueprint.set("fields", literal::object(fields.collect()));
    blueprint.set("uri", uri.as_str());
    blueprint.set("sample_uri", sample_uri.as_str());
    blueprint.set("mime_type", options.mime_type);
    let file = draft.add_one(&blueprint, Vec::new())?;
    if common.dry_run {
        return draft.changes.show_diff();
    }
    draft.changes.apply()?;
    say_next(&file, &format!("read {}", shlex::try_quote(&sample_uri)?))
}

fn ask_for_uri(project: &Project, arguments: &[Argument]) -> Result<String> {
    require_terminal("give --uri, or run this in a terminal to be asked.");
    ask_until_valid("What is its address? For example, notes://today or notes://{id}:", |uri| {
        sample_uri(uri, &mut arguments.to_vec())?;
        ensure_unused(project, uri).map(|()| uri.into())
    })
}

/// Checks `uri`, adds an argument for each variable that has none, and fills the variables with samples.
fn sample_uri(uri: &str, arguments: &mut Vec<Argument>) -> Result<String> {
    let has_scheme =
        uri.split_once(':').is_some_and(|(scheme, _)| scheme.starts_with(char::is_alphabetic) && !scheme.contains('{'));
    ensure!(
        has_scheme && !uri.contains(char::is_whitespace),
        "the address (--uri) needs a scheme, and can have no spaces. Write one like notes://today or notes://{{id}}."
    );
    let template = uri.replace("{+", "{");
    let variables = add_variables(arguments, &template)?;
    let is_usable = variables.len() == arguments.len()
        && !template.contains("}{")
        && variables.iter().all(|name| !name.contains('-'));
    ensure!(
        is_usable,
        "each argument must appear once in the address (--uri), as {{snake_case}}, with some text between any two."
    );
    let fill = |uri: String, argument: &Argument| {
        let sample = utf8_percent_encode(&argument.sample_as_text(), NON_ALPHANUMERIC).to_string();
        uri.replace(&format!("{{{}}}", argument.name), &sample)
    };
    Ok(arguments.iter().fold(template, fill))
}

fn ensure_unused(project: &Project, uri: &str) -> Result<()> {
    for (file, tokens) in inventory::files_with(&inventory::tool_crates(project), shape(uri)[0])? {
        let mut others = inventory::items(&tokens).into_iter().filter_map(|item| item.uri);
        ensure!(
            others.all(|other| shape(&other) != shape(uri)),
            "an address like {uri} is taken by the resource in {}. Choose another.",
            project.show(&file)
        );
    }
    Ok(())
}

/// The text between the variables. Of two templates with the same, only one could ever answer.
fn shape(uri: &str) -> Vec<&str> {
    uri.split(['{', '}']).step_by(2).collect()
}
