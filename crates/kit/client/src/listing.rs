//! `list`: shows what a server offers.

use anyhow::{Result, bail};
use kit_project::colour::{GOOD, HEADING, NAME, PLAIN};
use rmcp::ServiceError;
use rmcp::model::{ErrorCode, Tool};
use serde_json::json;

use crate::errors::RpcError;
use crate::options::CommonOptions;
use crate::session::Session;
use crate::signature::{fields, is_read_only, prompt_signature, signature};
use crate::terminal::{say, say_styled, without_tokens};

struct Entry {
    /// A signature or an address.
    heading: String,
    is_read_only: bool,
    description: String,
}

pub async fn list(session: &Session, options: &CommonOptions) -> Result<()> {
    let mcp = &session.mcp;
    let Some(server) = mcp.peer_info() else { bail!("the server did not describe itself") };
    let capabilities = &server.capabilities;
    let tools = list_if_supported(session, capabilities.tools.is_some(), || mcp.list_all_tools()).await?;
    let prompts = list_if_supported(session, capabilities.prompts.is_some(), || mcp.list_all_prompts()).await?;
    let resources = list_if_supported(session, capabilities.resources.is_some(), || mcp.list_all_resources()).await?;
    let templates =
        list_if_supported(session, capabilities.resources.is_some(), || mcp.list_all_resource_templates()).await?;
    if options.json {
        let all = json!({
            "server": server.server_info, "protocol": server.protocol_version,
            "tools": tools, "prompts": prompts, "resources": resources, "resourceTemplates": templates,
        });
        return Ok(say(all.to_string())?);
    }
    let identity = server.server_info.as_ref().map(|server| format!("{} {}", server.name, server.version));
    say(format!("{} (protocol {})", identity.as_deref().unwrap_or("A server"), server.protocol_version))?;
    section("Tools", tools.iter().map(tool_entry))?;
    section("Prompts", prompts.iter().map(|prompt| Entry::new(prompt_signature(prompt), &prompt.description)))?;
    let resources = resources.iter().map(|resource| Entry::new(resource.uri.clone(), &resource.description));
    let templates = templates.iter().map(|template| Entry::new(template.uri_template.clone(), &template.description));
    section("Resources", resources.chain(templates))
}

/// An unknown method gives an empty list, because many servers with resources cannot list templates.
pub async fn list_if_supported<T, Request>(
    session: &Session,
    is_supported: bool,
    list: impl Fn() -> Request,
) -> Result<Vec<T>>
where
    Request: Future<Output = Result<Vec<T>, ServiceError>>,
{
    let items = if is_supported { session.wait(list).await } else { Ok(Vec::new()) };
    items.or_else(|error| match error.downcast_ref() {
        Some(RpcError(refusal)) if refusal.code == ErrorCode::METHOD_NOT_FOUND => Ok(Vec::new()),
        _ => Err(error),
    })
}

fn section(title: &str, entries: impl Iterator<Item = Entry>) -> Result<()> {
    for (position, entry) in entries.enumerate() {
        if position == 0 {
            say_styled(&[(PLAIN, "\n"), (HEADING, title)])?;
        }
        // Tokens go first, because the split could hide one.
        let heading = without_tokens(&entry.heading);
        let (name, arguments) = heading.split_at(heading.find('(').unwrap_or(heading.len()));
        let mark = if entry.is_read_only { "  [read-only]" } else { "" };
        let description: String = entry.description.trim().lines().map(|line| format!("\n      {line}")).collect();
        say_styled(&[(PLAIN, "  "), (NAME, name), (PLAIN, arguments), (GOOD, mark), (PLAIN, &description)])?;
    }
    Ok(())
}

fn tool_entry(tool: &Tool) -> Entry {
    let mut description = tool.description.as_deref().unwrap_or_default().trim().to_owned();
    for field in fields(&tool.schema_as_json_value()) {
        if let Some(about) = field.schema["description"].as_str() {
            description += &format!("\n- {}: {}", field.name, about.replace('\n', "\n  "));
        }
    }
    Entry { heading: signature(tool), is_read_only: is_read_only(tool), description }
}

impl Entry {
    fn new(heading: String, description: &Option<String>) -> Self {
        Self { heading, is_read_only: false, description: description.clone().unwrap_or_default() }
    }
}
