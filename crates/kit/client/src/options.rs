//! The options that every command takes.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use reqwest::Url;
use rmcp::model::ProtocolVersion;

use crate::arguments::{Pair, parse_pair};

#[derive(Args)]
#[command(next_help_heading = "Server and output")]
pub struct CommonOptions {
    /// Use the Streamable HTTP server at this URL
    #[arg(long, group = "target")]
    pub url: Option<Url>,
    /// Use a server from a host's config file, in JSON or TOML
    #[arg(long, group = "target", value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Choose the entry in that file, if it has several
    #[arg(long, requires = "config", value_name = "NAME")]
    pub server: Option<String>,
    /// After `--`, use the stdio server that this command starts
    #[arg(last = true, group = "target")]
    pub command: Vec<String>,
    /// The variable with the bearer token for --url [default: MCP_TOKEN, for this project's server only]
    #[arg(long, requires = "url", value_name = "VARIABLE")]
    pub token_env: Option<String>,
    /// Send no token to --url, even if it is this project's server
    #[arg(long, requires = "url", conflicts_with = "token_env")]
    pub no_token: bool,
    /// If the server wants you to sign in, open the browser without asking
    #[arg(long, conflicts_with_all = ["token_env", "no_token"])]
    pub login: bool,
    /// Let COMMAND see one of this project's secrets
    #[arg(long, requires = "command", value_name = "VARIABLE")]
    pub pass_env: Vec<String>,
    /// Give an answer in advance, to the server's question or to a config file's ${input:KEY}
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_pair)]
    pub answer: Vec<Pair>,
    /// Where to save images and other binary content [default: the temporary folder]
    #[arg(long, value_name = "FOLDER")]
    pub save_to: Option<PathBuf>,
    /// Print JSON, for scripts
    #[arg(long)]
    pub json: bool,
    /// Show the protocol's messages on stderr. With --json, each is whole and on one line
    #[arg(long)]
    pub trace: bool,
    /// Use this revision of the protocol, such as 2025-06-18 [default: the newest that works]
    #[arg(long, value_name = "REVISION", value_parser = revision)]
    pub protocol: Option<ProtocolVersion>,
    /// How long the server may stay silent [default: 20 to connect, then 90]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
}

fn revision(text: &str) -> Result<ProtocolVersion, String> {
    let known = ProtocolVersion::KNOWN_VERSIONS;
    let names = || known.iter().map(ProtocolVersion::as_str).collect::<Vec<_>>().join(", ");
    known.iter().find(|revision| revision.as_str() == text).cloned().ok_or_else(|| format!("use one of {}", names()))
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
