//! `call`, `read`, `prompt` and `probe`.

use anyhow::{Result, bail};
use kit_project::token::ProbeResult;
use rmcp::model::*;
use serde_json::json;

use crate::arguments::{Pair, from_pairs};
use crate::content;
use crate::errors::{Refusal, UsageError};
use crate::listing::list_if_supported;
use crate::lookup::{find_tool, not_found};
use crate::options::CommonOptions;
use crate::session::Session;
use crate::signature::{prompt_signature, signature};
use crate::terminal::say;

pub async fn call(
    session: &Session,
    options: &CommonOptions,
    name: &str,
    pairs: &[Pair],
    json: Option<JsonObject>,
) -> Result<()> {
    let tools = session.wait(|| session.mcp.list_all_tools()).await?;
    let tool = find_tool(&tools, name)?;
    let arguments = from_pairs(&tool.schema_as_json_value(), pairs, json)
        .map_err(|mistakes| UsageError(format!("{mistakes}\n  {}", signature(tool))))?;
    let request = CallToolRequestParams::new(tool.name.clone()).with_arguments(arguments);
    let result = session.wait(|| session.mcp.call_tool(request.clone())).await?;
    let failed = result.is_error == Some(true);
    if options.json {
        say(json!({ "content": result.content, "structuredContent": result.structured_content, "isError": failed })
            .to_string())?;
        return if failed { bail!("{name} failed") } else { Ok(()) };
    }
    let text = content::of_result(&result, options)?;
    if failed { bail!(text) } else { Ok(say(text)?) }
}

pub async fn read(session: &Session, options: &CommonOptions, uri: &str) -> Result<()> {
    let contents = session.wait(|| session.mcp.read_resource(ReadResourceRequestParams::new(uri))).await?.contents;
    if options.json {
        return Ok(say(json!({ "contents": contents }).to_string())?);
    }
    contents.iter().try_for_each(|resource| Ok(say(content::of_resource(resource, options)?)?))
}

pub async fn prompt(session: &Session, options: &CommonOptions, name: &str, pairs: &[Pair]) -> Result<()> {
    let prompts = session.wait(|| session.mcp.list_all_prompts()).await?;
    let Some(prompt) = prompts.iter().find(|prompt| prompt.name == name) else {
        bail!(UsageError(not_found("prompt", name, &prompts.iter().map(|prompt| &*prompt.name).collect::<Vec<_>>())));
    };
    let arguments = || prompt.arguments.iter().flatten();
    let schema = json!({
        "properties": arguments().map(|argument| (argument.name.clone(), json!({ "type": "string" }))).collect::<JsonObject>(),
        "required": arguments().filter(|argument| argument.required == Some(true)).map(|argument| &argument.name).collect::<Vec<_>>(),
    });
    let arguments = from_pairs(&schema, pairs, None)
        .map_err(|mistakes| UsageError(format!("{mistakes}\n  {}", prompt_signature(prompt))))?;
    let request = GetPromptRequestParams::new(name).with_arguments(arguments);
    let messages = session.wait(|| session.mcp.get_prompt(request.clone())).await?.messages;
    if options.json {
        return Ok(say(json!({ "messages": messages }).to_string())?);
    }
    messages.iter().try_for_each(|message| {
        let role = if message.role == Role::User { "user" } else { "assistant" };
        Ok(say(format!("{role}: {}", content::of_block(&message.content, options)?))?)
    })
}

/// Prints how the attempt to connect and list the tools went. A failure is an answer too.
pub async fn probe(session: Result<&Session>) -> Result<()> {
    let tools = match session {
        Ok(session) => list_if_supported(session, true, || session.mcp.list_all_tools()).await,
        Err(error) => Err(error),
    };
    let result = match tools {
        Ok(tools) => ProbeResult::Tools(tools.into_iter().map(|tool| tool.name.into()).collect()),
        Err(error) if error.is::<Refusal>() => ProbeResult::Unauthorized,
        Err(error) => ProbeResult::Failed(format!("{error:#}")),
    };
    Ok(say(serde_json::to_string(&result)?)?)
}
