//! `new-tool`.

use anyhow::{Result, bail, ensure};
use clap::Args;
use kit_project::Project;
use serde_json::Value;

use super::blueprint::Hints;
use super::draft::{Draft, say_missing_secrets, say_next};
use super::endpoint::{self, Endpoint};
use super::http::{self, Method};
use super::options::Common;
use super::questions::{ask_for_arguments, ask_if_unnamed, ask_yes_or_no};
use crate::inventory::Kind;
use crate::{interrupt, probe};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    common: Common,
    /// Tell hosts that it changes nothing, so that they may run it without asking
    #[arg(long, conflicts_with = "destructive")]
    read_only: bool,
    /// Tell hosts that it may delete or overwrite something
    #[arg(long)]
    destructive: bool,
    #[command(flatten)]
    endpoint: endpoint::Options,
    /// Also write an HTML page, which hosts show in the chat with the result
    #[arg(long)]
    ui: bool,
    /// Build the server, and call the tool with sample arguments
    #[arg(long = "try", conflicts_with = "dry_run")]
    try_it: bool,
}

pub fn run(project: &Project, mut options: Options) -> Result<()> {
    if options.common.name.is_none() {
        ask_for_the_rest(project, &mut options)?;
    }
    let mut draft = Draft::new(project, &options.common.domain)?;
    let endpoint = options.endpoint.endpoint(project, &mut options.common.arguments)?;
    let (hints, common) = (hints(&options, endpoint.as_ref())?, &options.common);

    let mut blueprint = draft.blueprint(Kind::Tool, common)?;
    blueprint.hints = hints;
    let settings = endpoint.map_or(Vec::new(), |endpoint| {
        http::describe(&mut blueprint, &endpoint.request, false);
        endpoint.settings
    });
    if options.ui {
        draft.add_page(&mut blueprint)?;
    }
    let file = draft.add_one(&blueprint, settings.clone())?;
    if common.dry_run {
        return draft.changes.show_diff();
    }

    if options.try_it {
        let call = || build_and_call(project.clone(), blueprint.name.clone(), blueprint.samples());
        let answer = draft.changes.apply_and_check(call)?;
        say!("\n{answer}");
    } else {
        draft.changes.apply()?;
    }
    say_missing_secrets(project, &settings)?;
    say_next(&file, &format!("call {}{}", blueprint.name, common.sample_pairs()))
}

fn ask_for_the_rest(project: &Project, options: &mut Options) -> Result<()> {
    // A mistake in the flags must show before the user has typed any answers.
    hints(options, options.endpoint.endpoint(project, &mut options.common.arguments.clone())?.as_ref())?;
    ask_if_unnamed(project, &mut options.common, "get_ticket")?;
    ask_for_arguments(&mut options.common.arguments, |all| options.endpoint.endpoint(project, all).map(drop))?;
    if !options.read_only && !options.destructive && options.endpoint.http.is_none() {
        options.read_only = ask_yes_or_no("Does it only read, and change nothing?")?;
    }
    Ok(())
}

/// The flags decide, unless they go against the request's method.
fn hints(options: &Options, endpoint: Option<&Endpoint>) -> Result<Hints> {
    let method = endpoint.map(|endpoint| endpoint.request.method);
    let implied = method.map_or(Hints::None, Method::hints);
    let method = method.map_or("", Method::as_str);
    let hints = match implied {
        Hints::ReadOnly if options.destructive => {
            bail!(
                "a {method} request deletes nothing. Add --method DELETE, POST, PUT or PATCH, or leave out --destructive."
            )
        }
        Hints::Destructive | Hints::Idempotent if options.read_only => {
            bail!("a {method} request changes something. Leave out --read-only.")
        }
        Hints::None | Hints::Writes if options.destructive => Hints::Destructive,
        Hints::None | Hints::Writes if options.read_only => Hints::ReadOnly,
        _ => implied,
    };
    ensure!(
        !options.try_it || endpoint.is_none() || hints == Hints::ReadOnly,
        "--try would send a real request, with made-up values, that may change something. Leave it out."
    );
    Ok(hints)
}

/// Gives the call and its answer in words.
fn build_and_call(project: Project, tool: String, arguments: Value) -> Result<String> {
    interrupt::wait_for(move || {
        let result = probe::call(&mut project.command(project.build_server()?), &tool, &arguments)?;
        let verb = if result["isError"] == true { "answered with an error" } else { "answered" };
        Ok(format!("{tool} {arguments} {verb}:\n{}", result["content"][0]["text"].as_str().unwrap_or_default()))
    })
}
