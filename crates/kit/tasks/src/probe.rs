//! Asks a server process one thing. A few lines of JSON spare xtask the build time of rmcp.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use kit_project::describe::Description;
use serde_json::{Value, json};

pub const TIME_TO_START: Duration = Duration::from_secs(15);
const TIME_TO_CALL: Duration = Duration::from_secs(90);
/// How long a server has to exit by itself once it has answered.
const TIME_TO_EXIT: Duration = Duration::from_secs(2);

pub fn describe(binary: &Path) -> Result<Description> {
    Ok(serde_json::from_value(first_message(Command::new(binary).arg("--describe"), None, TIME_TO_START)?)?)
}

pub fn tool_names(server: &mut Command, limit: Duration) -> Result<Vec<String>> {
    let list = request(server, "tools/list", json!({}), limit)?;
    let tools = list["tools"].as_array().context("the server's answer is not a list of tools")?;
    Ok(tools.iter().filter_map(|tool| tool["name"].as_str().map(String::from)).collect())
}

pub fn call(server: &mut Command, tool: &str, arguments: &Value) -> Result<Value> {
    request(server, "tools/call", json!({ "name": tool, "arguments": arguments }), TIME_TO_CALL)
}

fn request(server: &mut Command, method: &str, mut params: Value, limit: Duration) -> Result<Value> {
    params["_meta"] = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    let mut reply =
        first_message(server, Some(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })), limit)?;
    reply.get_mut("result").map(Value::take).with_context(|| format!("the server answered {reply}"))
}

/// Starts the server, sends it `input`, and gives the first line that it prints.
fn first_message(command: &mut Command, input: Option<Value>, limit: Duration) -> Result<Value> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let (stdout, mut stderr) = child.stdout.take().zip(child.stderr.take()).context("the server has no pipes")?;
    let ((line_sender, lines), (log_sender, log)) = (channel(), channel());
    thread::spawn(move || {
        BufReader::new(stdout).split(b'\n').map_while(Result::ok).try_for_each(|line| line_sender.send(line))
    });
    thread::spawn(move || {
        let mut text = Vec::new();
        let _ = stderr.read_to_end(&mut text);
        log_sender.send(text)
    });
    if let Some((message, mut stdin)) = input.zip(child.stdin.as_ref()) {
        // If the server is gone already, its stderr says more than this error would.
        let _ = writeln!(stdin, "{message}");
    }
    let line = lines.recv_timeout(limit);
    stop(child)?;
    let problem = match line {
        Ok(line) => match serde_json::from_slice(&line) {
            Ok(message) => return Ok(message),
            Err(_) => format!("printed {:?}, which is not an MCP message", String::from_utf8_lossy(&line)),
        },
        Err(RecvTimeoutError::Timeout) => format!("did not answer within {limit:?}"),
        Err(RecvTimeoutError::Disconnected) => "ended without answering".into(),
    };
    let log = log.recv_timeout(Duration::from_secs(1)).unwrap_or_default();
    Err(anyhow!(format!("the server {problem}\n{}", String::from_utf8_lossy(&log)).trim_end().to_owned()))
}

/// Closes the server's stdin, so that it can run its destructors. It is killed if it does not exit soon.
fn stop(mut server: Child) -> Result<()> {
    drop(server.stdin.take());
    let deadline = Instant::now() + TIME_TO_EXIT;
    while server.try_wait()?.is_none() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(2));
    }
    let _ = server.kill();
    server.wait()?;
    Ok(())
}
