//! `chat`: lets a model call the server's tools, round after round, until it can answer.

use std::io::IsTerminal;

use anyhow::{Result, bail, ensure};
use clap::Args;
use rmcp::model::CallToolRequestParams;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use serde_json::{Value, json};

use super::model::{Model, ModelOptions};
use super::reply::{Reply, ToolCall};
use crate::environment::Environment;
use crate::errors::RpcError;
use crate::lookup::find_tool;
use crate::options::CommonOptions;
use crate::session::Session;
use crate::signature::is_read_only;
use crate::terminal::{ask, is_yes, note, report, say, shorten};

#[derive(Args)]
pub struct ChatOptions {
    /// One message to answer. Leave it out to hold a conversation
    message: Option<String>,
    /// Run tools that are not read-only without asking
    #[arg(long)]
    yes: bool,
    /// The most rounds of tool calls for one message
    #[arg(long, value_name = "COUNT", default_value_t = 8)]
    max_rounds: u32,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    pub common: CommonOptions,
}

struct Chat<'a> {
    session: &'a Session,
    options: &'a ChatOptions,
    model: Model<'a>,
    messages: Vec<Value>,
}

pub async fn run(session: &Session, options: &ChatOptions, environment: &Environment) -> Result<()> {
    let model = Model::connect(&options.model, session, environment).await?;
    let mut chat = Chat { session, options, messages: model.initial_messages(), model };
    if let Some(message) = &options.message {
        return chat.answer(message).await;
    }
    note("Type a message. To end the conversation, type exit or press Ctrl-D.");
    let mut editor = DefaultEditor::new()?;
    loop {
        let line;
        (line, editor) = tokio::task::spawn_blocking(move || (editor.readline("> "), editor)).await?;
        match line {
            Err(ReadlineError::Eof | ReadlineError::Interrupted) => return Ok(()),
            Err(error) => return Err(error.into()),
            Ok(line) if ["exit", "quit"].contains(&line.trim().to_lowercase().trim_start_matches('/')) => return Ok(()),
            Ok(line) if line.trim().is_empty() => {}
            Ok(line) => {
                editor.add_history_entry(&line)?;
                if let Err(error) = chat.answer(&line).await {
                    report(&error);
                }
            }
        }
    }
}

impl Chat<'_> {
    async fn answer(&mut self, message: &str) -> Result<()> {
        self.messages.push(json!({ "role": "user", "content": message }));
        let max_rounds = self.options.max_rounds;
        let mut calls_made = Vec::new();
        for round in 0..=max_rounds {
            let reply = self.model.complete(&self.messages, !self.options.common.json).await?;
            if reply.shown > 0 {
                let rest = reply.text.get(reply.shown..).unwrap_or_default();
                say(rest.trim_end())?;
            }
            if reply.calls.is_empty() {
                return self.finish(&reply, &calls_made);
            }
            if round < max_rounds {
                calls_made.extend(self.run_tools(&reply).await?);
            }
        }
        bail!("the model gave no answer after {max_rounds} rounds of tool calls. To allow more, raise --max-rounds.")
    }

    /// Records the model's final reply, and prints it unless it was streamed.
    fn finish(&mut self, reply: &Reply, calls_made: &[Value]) -> Result<()> {
        ensure!(!reply.text.trim().is_empty(), "the model's reply is empty. It may have run out of tokens.");
        self.messages.push(reply.message());
        if calls_made.is_empty() && self.options.message.is_some() {
            note("(The model called no tool. If it should have, measure how well it chooses with `cargo mcp eval`.)");
        }
        if self.options.common.json {
            say(json!({ "answer": reply.text, "calls": calls_made }).to_string())?;
        } else if reply.shown == 0 {
            say(reply.text.trim())?;
        }
        Ok(())
    }

    /// Runs the calls in `reply` and adds them to the conversation. Returns a record of each, for `--json`.
    async fn run_tools(&mut self, reply: &Reply) -> Result<Vec<Value>> {
        // Runtimes refuse a history in which a call has no result, so the turn is added only when it is whole.
        let mut turn = vec![reply.message()];
        let mut records = Vec::new();
        for call in &reply.calls {
            note(format!("-> {} {}", call.name, call.arguments));
            let result = self.run_tool(call).await?.unwrap_or_else(|error| format!("Error: {error}"));
            note(format!("<- {}", shorten(&result, 500)));
            records.push(json!({ "tool": call.name, "arguments": call.parsed().ok(), "result": result }));
            turn.push(json!({ "role": "tool", "tool_call_id": call.id, "content": result }));
        }
        self.messages.extend(turn);
        Ok(records)
    }

    /// The inner error is one that the model should hear about.
    async fn run_tool(&self, call: &ToolCall) -> Result<Result<String, String>> {
        let (tool, arguments) = match (find_tool(&self.model.tools, &call.name), call.parsed()) {
            (Err(unknown), _) => return Ok(Err(unknown.0)),
            (_, Err(error)) => return Ok(Err(format!("the arguments are not a JSON object ({error}). Call again."))),
            (Ok(tool), Ok(arguments)) => (tool, arguments),
        };
        if !is_read_only(tool) && !self.options.yes {
            if !std::io::stdin().is_terminal() {
                return Ok(Err("this tool was not run: it may change things, and needs a terminal or --yes.".into()));
            }
            if !ask(&format!("{} may change things. Run it? [y/N]", tool.name)).await.is_some_and(|line| is_yes(&line))
            {
                return Ok(Err("the user did not allow this call.".into()));
            }
        }
        let request = CallToolRequestParams::new(tool.name.clone()).with_arguments(arguments);
        match self.session.wait(|| self.session.mcp.call_tool(request.clone())).await {
            Ok(result) => {
                let text = crate::content::of_result(&result, &self.options.common)?;
                Ok(if result.is_error == Some(true) { Err(text) } else { Ok(text) })
            }
            Err(error) if error.is::<RpcError>() => Ok(Err(error.to_string())),
            Err(error) => Err(error),
        }
    }
}
