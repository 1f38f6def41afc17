//! The command line.

use clap::{Parser, Subcommand};
use rmcp::model::JsonObject;

use crate::arguments::{Pair, from_json, parse_pair};
use crate::chat::{ChatOptions, EvalOptions};
use crate::login::LoginOptions;
use crate::options::CommonOptions;

/// Talks to an MCP server: this project's, unless you name another.
#[derive(Parser)]
#[command(name = "mcp-client", bin_name = "cargo mcp", version)]
#[command(after_help = "Examples:\n  cargo mcp list\n  cargo mcp call add a=2 b=3")]
pub struct Cli {
    #[command(subcommand)]
    pub action: Action,
}

#[derive(Subcommand)]
pub enum Action {
    /// Show the server's tools, prompts and resources
    #[command(after_help = "Examples:\n  cargo mcp list\n  cargo mcp list --url https://mcp.example.com/mcp")]
    List {
        #[command(flatten)]
        common: CommonOptions,
    },
    /// Call a tool
    #[command(
        after_help = "Examples:\n  cargo mcp call add a=2 b=3\n  cargo mcp call add --args '{\"a\": 2, \"b\": 3}' --trace"
    )]
    Call {
        /// The tool's name, as `list` shows it
        tool: String,
        /// The tool's arguments. Each gets the type that the tool expects. Repeat a key to make a list
        #[arg(value_name = "KEY=VALUE", value_parser = parse_pair)]
        pairs: Vec<Pair>,
        /// The arguments as a JSON object, which is sent as it is. `@FILE` reads a file, and `-` reads stdin
        #[arg(long, value_name = "JSON", value_parser = from_json)]
        args: Option<JsonObject>,
        #[command(flatten)]
        common: CommonOptions,
    },
    /// Read a resource
    #[command(after_help = "Example:\n  cargo mcp read hello://about")]
    Read {
        /// The resource's address
        uri: String,
        #[command(flatten)]
        common: CommonOptions,
    },
    /// Show the messages that a prompt makes
    #[command(after_help = "Example:\n  cargo mcp prompt welcome name=everyone")]
    Prompt {
        /// The prompt's name, as `list` shows it
        name: String,
        /// The prompt's arguments
        #[arg(value_name = "KEY=VALUE", value_parser = parse_pair)]
        pairs: Vec<Pair>,
        #[command(flatten)]
        common: CommonOptions,
    },
    /// Let a model use the server's tools
    #[command(after_help = "Example:\n  cargo mcp chat 'What is 2 plus 3?' --runtime ollama")]
    Chat(ChatOptions),
    /// Measure how often a model picks the right tool, without running any
    #[command(after_help = "Example:\n  cargo mcp eval crates/tools-hello/eval.toml --runtime ollama --repeat 5")]
    Eval(EvalOptions),
    /// Sign in to a server that uses OAuth
    #[command(after_help = "Example:\n  cargo mcp login --url https://mcp.example.com/mcp")]
    Login(LoginOptions),
    /// Delete the tokens that `login` stored for a server
    #[command(after_help = "Example:\n  cargo mcp logout --url https://mcp.example.com/mcp")]
    Logout {
        #[command(flatten)]
        common: CommonOptions,
    },
    /// Say in JSON whether the server answers, for `cargo xtask install` and `doctor`
    #[command(hide = true)]
    Probe {
        #[command(flatten)]
        common: CommonOptions,
    },
}

impl Action {
    pub fn common(&self) -> &CommonOptions {
        match self {
            Self::List { common }
            | Self::Logout { common }
            | Self::Probe { common }
            | Self::Login(LoginOptions { common, .. })
            | Self::Call { common, .. }
            | Self::Read { common, .. }
            | Self::Prompt { common, .. }
            | Self::Chat(ChatOptions { common, .. })
            | Self::Eval(EvalOptions { common, .. }) => common,
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_help_has_examples_that_parse_and_describes_each_argument() {
        let cli = Cli::command();
        for command in cli.get_subcommands().chain([&cli]).filter(|command| !command.is_hide_set()) {
            assert!(command.get_arguments().all(|argument| argument.get_help().is_some()), "{command}");
            for example in command.get_after_help().unwrap().to_string().lines().skip(1) {
                Cli::try_parse_from(&shlex::split(example).unwrap()[1..]).unwrap();
            }
        }
    }
}
