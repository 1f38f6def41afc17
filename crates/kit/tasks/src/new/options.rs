//! The options that the three generators share.

use clap::Args;

use super::argument::Argument;

#[derive(Args)]
pub struct Common {
    /// The name that hosts will see. Leave it out to be asked for everything
    pub name: Option<String>,
    /// Put it in the crate crates/tools-DOMAIN, which is made if it is new
    #[arg(long = "crate", value_name = "DOMAIN", default_value = "app")]
    pub domain: String,
    /// What it is for. A model chooses by this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub description: Option<String>,
    /// An argument, as NAME:TYPE or NAME:TYPE:DESCRIPTION. TYPE is string, int, float, bool, date, datetime, uuid or enum(a|b). Add [] for a list, and then ? if it is optional. Can be repeated
    #[arg(long = "arg", value_name = "SPEC", value_parser = Argument::parse)]
    pub arguments: Vec<Argument>,
    /// Show the changes, and make none
    #[arg(long)]
    pub dry_run: bool,
}

impl Common {
    /// Sample arguments as `cargo mcp` takes them, each after a space.
    pub fn sample_pairs(&self) -> String {
        let pair = |argument: &Argument| {
            format!(" {}={}", argument.name, shlex::try_quote(&argument.sample_as_text()).unwrap_or_default())
        };
        self.arguments.iter().map(pair).collect()
    }
}
