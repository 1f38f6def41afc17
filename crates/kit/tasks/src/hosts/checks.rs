//! The checks of an entry that `install` and `doctor` share.

use std::env;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use kit_project::describe::Setting;
use kit_project::hosts::{Entry, Host, Machine, Secrets, Variables};
use kit_project::token::ProbeResult;
use kit_project::{EnvFile, Profile, Project, given_value};
use serde_json::Value;

use super::options::Selection;
use super::project_entry;
use crate::probe;

/// Carries a token to the client, because other users can read a command line.
const PROBE_TOKEN: &str = "MCP_PROBE_TOKEN";
/// An entry that runs cargo may have to build the server first.
const TIME_TO_BUILD: Duration = Duration::from_secs(600);
/// The variables that even a host which strips the environment passes on.
const NEEDED_ON_WINDOWS: [&str; 3] = ["SystemRoot", "TEMP", "USERPROFILE"];

/// Starts a stdio entry as its host would, and gives the names of its tools.
pub fn stdio_tools(project: &Project, machine: &Machine, host: &Host, entry: &Value) -> Result<Vec<String>> {
    let launch = Entry(entry).launch(&Variables::of_host(&project.root, host))?;
    let runs_cargo = launch.runs_cargo();
    let folder = match runs_cargo {
        true if launch.folder.is_some() => project.root.clone(),
        true => project_entry::hardest_folder(project, host),
        false => "/".into(),
    };
    let launch = launch.starting_in(&folder)?;
    let mut command = project.command(&launch.program);
    // Cargo has set this for xtask, but no host has it.
    command.env_remove("MCP_ENV_FILE");
    // A desktop host gives a server almost no environment, and Codex only what the entry lists.
    if !runs_cargo || host.secrets == Secrets::Listed {
        let inherited = NEEDED_ON_WINDOWS.into_iter().filter_map(|name| Some((name, env::var_os(name)?)));
        let path = env::var_os("PATH").filter(|_| runs_cargo).unwrap_or("/usr/bin:/bin".into());
        command.env_clear().envs(inherited).env("HOME", machine.home()).env("PATH", path);
    }
    command.current_dir(launch.folder.unwrap_or(folder)).args(&launch.arguments).envs(&launch.variables);
    probe::tool_names(&mut command, if runs_cargo { TIME_TO_BUILD } else { probe::TIME_TO_START })
}

/// The names of the tools at `url`, by way of the client, which sends `token` and no other.
/// Gives `None` if the server wants a token and there is none.
pub fn http_tools(project: &Project, url: &str, token: Option<&str>) -> Result<Option<Vec<String>>> {
    let mut client = project.command(project.build("client", Profile::Dev)?);
    client.args(["probe", "--url", url]).stderr(Stdio::inherit());
    match token {
        Some(token) => client.args(["--token-env", PROBE_TOKEN]).env(PROBE_TOKEN, token),
        None => client.arg("--no-token"),
    };
    let output = client.output().context("cannot run the client")?;
    match serde_json::from_slice(&output.stdout)
        .context("the server could not be checked, because the client failed with the error above.")?
    {
        ProbeResult::Tools(names) => Ok(Some(names)),
        ProbeResult::Unauthorized if token.is_none() => Ok(None),
        ProbeResult::Unauthorized => {
            bail!(
                "the server answered 401: it does not accept the token. Correct the token or, if the server uses OAuth, add --no-token."
            )
        }
        ProbeResult::Failed(reason) => bail!(reason),
    }
}

/// A sentence, with the remedy, for each required secret that the server would not get from `entry`.
/// `install` is the command that writes this entry.
pub fn missing_secrets(
    project: &Project,
    env: &EnvFile,
    selection: &Selection,
    entry: &Value,
    settings: &[Setting],
    install: &str,
) -> Result<Vec<String>> {
    let host = selection.host;
    let given = Entry(entry).environment(&Variables::of_host(&project.root, host))?;
    let reads_env_file = project_entry::reads_env_file(host, entry);
    let mut problems = Vec::new();
    for Setting { name, .. } in settings.iter().filter(|setting| setting.secret && setting.is_required()) {
        let is_in_entry = given.get(name).is_some_and(|value| given_value(name, value).is_some());
        let is_known_here = env.variable(name).is_some();
        if is_in_entry || reads_env_file && is_known_here {
            continue;
        }
        let problem = if is_known_here { "is set here, but the server would not get it" } else { "is not set" };
        let remedy = match host.secrets {
            _ if selection.in_project && !is_known_here => "Put it in .env.".into(),
            _ if selection.in_project => format!("Run `{install}`."),
            Secrets::Literal if is_known_here => format!("To copy it into the entry, run `{install} --write-secrets`."),
            Secrets::Literal => format!("Put it in .env, and run `{install} --write-secrets`."),
            _ if !entry.to_string().contains(name) => format!("Run `{install}`."),
            _ => "No host reads .env, so set it in the environment that the host starts from.".into(),
        };
        problems.push(format!("the secret {name} {problem}. {remedy}"));
    }
    Ok(problems)
}

/// A sentence, with the remedy, for each tool whose name is too long once the host has put `entry_name` before it.
pub fn long_names(host: &Host, entry_name: &str, tools: &[String]) -> Vec<String> {
    let Some(longest) = host.longest_names else { return Vec::new() };
    let room = longest.saturating_sub(entry_name.len());
    let problem = |tool| {
        format!(
            "the name `{tool}` is too long. After the name `{entry_name}`, this host has room for {room} characters. Rename \
             the tool, or uninstall and run `cargo xtask install {} --name SHORTER`.",
            host.id
        )
    };
    tools.iter().filter(|tool| tool.len() > room).map(problem).collect()
}
