//! The list of the kit's commands. Each has a module of its own.

use anyhow::Result;
use clap::Subcommand;
use kit_project::Project;

use crate::{contract, deploy, dev, env_example, hosts, import, learn, new, package, remove, upgrade};

#[derive(Subcommand)]
pub enum KitCommand {
    /// Add a tool, with its test
    #[command(
        after_help = "Examples:\n  cargo xtask new-tool greet --arg 'name:string:Who to greet' --read-only --try\n  cargo xtask new-tool get_ticket --http 'https://api.example.com/tickets/{id}' --secret DESK_TOKEN"
    )]
    NewTool(new::tool::Options),
    /// Add a prompt, with its test
    #[command(after_help = "Example:\n  cargo xtask new-prompt review --arg 'tone:enum(brief|thorough)'")]
    NewPrompt(new::options::Common),
    /// Add a resource or a resource template, with its test
    #[command(after_help = "Example:\n  cargo xtask new-resource note --uri 'notes://{id}' --arg id:int")]
    NewResource(new::resource::Options),
    /// Add tools, with their tests, from an OpenAPI document
    #[command(
        after_help = "Examples:\n  cargo xtask import shop.yaml --list\n  cargo xtask import shop.yaml --crate shop --tag orders"
    )]
    Import(import::Options),
    /// Take out a tool, prompt, resource or whole tool crate
    #[command(after_help = "Examples:\n  cargo xtask remove greet\n  cargo xtask remove tools-weather --dry-run")]
    Remove(remove::Options),
    /// Serve a host over stdio, and swap in a new build whenever you save
    #[command(after_help = "Example:\n  cargo xtask dev")]
    Dev,
    /// Print this server's entry for a host's config file
    #[command(after_help = "Example:\n  cargo xtask config claude-desktop")]
    Config(hosts::config::Options),
    /// Check that the server works, and add it to a host
    #[command(
        after_help = "Examples:\n  cargo xtask install claude-desktop\n  cargo xtask install cursor --project\n  cargo xtask install codex --url https://mcp.example.com/mcp --token-env MCP_TOKEN"
    )]
    Install(hosts::install::Options),
    /// Take this server out of a host
    #[command(after_help = "Example:\n  cargo xtask uninstall claude-desktop")]
    Uninstall(hosts::uninstall::Options),
    /// Check this server's entry in each host
    #[command(after_help = "Example:\n  cargo xtask doctor")]
    Doctor,
    /// Write .env.example from the declared settings
    #[command(after_help = "Example:\n  cargo xtask env")]
    Env,
    /// Compare the server with contract.json, or record it there
    #[command(after_help = "Examples:\n  cargo xtask contract\n  cargo xtask contract --accept")]
    Contract(contract::Options),
    /// Build an archive and an .mcpb bundle for people without Rust
    #[command(after_help = "Example:\n  cargo xtask package")]
    Package(package::Options),
    /// Write deployment files
    #[command(
        after_help = "Examples:\n  cargo xtask deploy docker\n  cargo xtask deploy kubernetes --image registry.example.com/tools:1"
    )]
    Deploy(deploy::Options),
    /// Take in a later version of the kit, and keep your edits
    #[command(after_help = "Example:\n  cargo xtask upgrade ../newer-kit --dry-run")]
    Upgrade(upgrade::Options),
    /// Check the tutorial's exercises, and show which lesson is next
    #[command(
        after_help = "Examples:\n  cargo xtask learn\n  cargo xtask learn --watch\n  cargo xtask learn 4 --hint\n  cargo xtask learn 4 --reset"
    )]
    Learn(learn::Options),
}

impl KitCommand {
    pub fn run(self, project: &Project) -> Result<()> {
        match self {
            Self::NewTool(options) => new::tool::run(project, options),
            Self::NewPrompt(options) => new::prompt::run(project, options),
            Self::NewResource(options) => new::resource::run(project, options),
            Self::Import(_) => import::run(project),
            Self::Remove(options) => remove::run(project, &options),
            Self::Dev => dev::run(project),
            Self::Config(options) => hosts::config::run(project, &options),
            Self::Install(options) => hosts::install::run(project, &options),
            Self::Uninstall(options) => hosts::uninstall::run(project, &options),
            Self::Doctor => hosts::doctor::run(project),
            Self::Env => env_example::run(project),
            Self::Contract(options) => contract::run(project, &options),
            Self::Package(options) => package::run(project, &options),
            Self::Deploy(options) => deploy::run(project, &options),
            Self::Upgrade(options) => upgrade::run(project, &options),
            Self::Learn(options) => learn::run(project, &options),
        }
    }
}
