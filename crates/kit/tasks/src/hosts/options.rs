//! The options that the commands for hosts share.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use kit_project::Project;
use kit_project::hosts::{HOSTS, Host, Machine, find_host};
use kit_project::token::Url;

/// Which entry a command is about.
#[derive(Args)]
pub struct Selection {
    /// The program that uses the server
    #[arg(value_parser = PossibleValuesParser::new(HOSTS.iter().map(|host| host.id)).try_map(parse_host))]
    pub host: &'static Host,
    /// Use the host's file in this project, which can be committed, in place of your own
    #[arg(long = "project")]
    pub in_project: bool,
    /// The entry's name [default: the server's]
    #[arg(long, value_parser = parse_name)]
    pub name: Option<String>,
}

/// What makes an entry one for an HTTP server.
#[derive(Args)]
pub struct HttpOptions {
    /// Point the entry at a running HTTP server, in place of the stdio server
    #[arg(long, value_parser = parse_url)]
    pub url: Option<String>,
    /// The variable with the bearer token for --url [default: MCP_TOKEN, for this project's server only]
    #[arg(long, requires = "url", value_name = "VARIABLE", value_parser = parse_variable)]
    pub token_env: Option<String>,
    /// Send no token to that URL, because the server uses OAuth or --no-auth
    #[arg(long, requires = "url", conflicts_with = "token_env")]
    pub no_token: bool,
}

impl Selection {
    pub fn name<'a>(&'a self, project: &'a Project) -> &'a str {
        self.name.as_deref().unwrap_or(&project.name)
    }

    /// With `--project`, the host's file in the project. It is an error if the host has none.
    pub fn project_file(&self) -> Result<Option<&'static str>> {
        let is_possible = !self.in_project || self.host.project_file.is_some();
        ensure!(is_possible, "{} has no project file. Leave out --project.", self.host.id);
        Ok(self.host.project_file.filter(|_| self.in_project))
    }

    /// The config file, which is `given` if the user named one.
    pub fn file(&self, project: &Project, machine: &Machine, given: Option<&Path>) -> Result<PathBuf> {
        match (given, self.project_file()?) {
            (Some(path), _) => Ok(std::path::absolute(path)?),
            (None, Some(file)) => Ok(project.path(file)),
            (None, None) => (self.host.user_file)(machine),
        }
    }

    /// The command that installs this entry, for use in advice.
    pub fn install_command(&self, project: &Project) -> String {
        let mut command = format!("cargo xtask install {}", self.host.id);
        if self.in_project {
            command += " --project";
        }
        if self.name(project) != project.name {
            command += &format!(" --name {}", shlex::try_quote(self.name(project)).unwrap_or_default());
        }
        command
    }
}

fn parse_host(id: String) -> Result<&'static Host> {
    find_host(&id).context("no such host")
}

fn parse_name(name: &str) -> Result<String> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    ensure!(is_plain && !name.is_empty(), "use only letters, digits, `-` and `_`, which every host accepts");
    Ok(name.into())
}

fn parse_variable(name: &str) -> Result<String> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    ensure!(is_plain && !name.is_empty(), "give the name of a variable, such as MCP_TOKEN, and not its value");
    Ok(name.into())
}

/// Refuses the odd forms in which hosts' URL parsers could disagree about the server that is meant.
fn parse_url(url: &str) -> Result<String> {
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://")).unwrap_or_default();
    let authority = rest.split('/').next().unwrap_or_default();
    let is_plain = !authority.is_empty() && !authority.contains(['@', '\\']) && !url.contains(char::is_whitespace);
    ensure!(is_plain && Url::parse(url).is_ok(), "give a URL like https://mcp.example.com/mcp, with no password in it");
    Ok(url.into())
}
