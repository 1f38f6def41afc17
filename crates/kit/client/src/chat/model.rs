//! A model behind an OpenAI-compatible endpoint.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use futures::StreamExt;
use reqwest::{Method, Response, Url};
use rmcp::model::Tool;
use serde_json::{Value, json};

use super::foundry;
use super::reply::Reply;
use super::runtime::Runtime;
use crate::environment::{CHAT_API_KEY, Environment};
use crate::lookup::find_tool;
use crate::session::Session;
use crate::terminal::{hide, note, say_without_newline, shorten};

/// A large model on a laptop can think for minutes.
const TIME_LIMIT: Duration = Duration::from_secs(600);
const TIME_TO_LIST: Duration = Duration::from_secs(3);

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct ModelOptions {
    /// The local runtime that serves the model
    #[arg(long, value_name = "NAME", required_unless_present = "base_url", conflicts_with = "base_url")]
    runtime: Option<Runtime>,
    /// Any OpenAI-compatible endpoint, such as http://localhost:8000/v1. Put its key in MCP_CHAT_API_KEY
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The model's name [default: the first that the runtime lists]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Offer only these tools. A small model chooses better among a few
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    tools: Vec<String>,
    /// Instructions for the model
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// How much the model's answers vary. With 0 they vary least [default: the runtime's]
    #[arg(long, value_name = "NUMBER")]
    temperature: Option<f64>,
    /// Show the answer as it is written. Some runtimes then garble tool calls
    #[arg(long)]
    stream: bool,
}

pub struct Model<'a> {
    pub tools: Vec<Tool>,
    options: &'a ModelOptions,
    http: reqwest::Client,
    base_url: String,
    key: Option<String>,
    name: String,
}

impl<'a> Model<'a> {
    pub async fn connect(options: &'a ModelOptions, session: &Session, environment: &Environment) -> Result<Self> {
        let mut tools = session.wait(|| session.mcp.list_all_tools()).await?;
        if !options.tools.is_empty() {
            tools =
                options.tools.iter().map(|name| find_tool(&tools, name.trim()).cloned()).collect::<Result<_, _>>()?;
        }
        let base_url = match options.runtime {
            Some(runtime) => runtime.base_url(environment).await?,
            None => options.base_url.as_deref().unwrap_or_default().trim_end_matches('/').into(),
        };
        let http = crate::http::client(&Url::parse(&base_url).context("--base-url is not a URL")?)?;
        let key = environment.variable(CHAT_API_KEY).inspect(|key| hide(key));
        let mut model = Self { tools, options, http, base_url, key, name: String::new() };
        model.name = model.check_base_url(model.choose_name().await).await?;
        Ok(model)
    }

    /// A base URL without its `/v1` fails differently in each runtime. So after any failure, this looks there.
    async fn check_base_url<T>(&self, outcome: Result<T>) -> Result<T> {
        let lists_models = async |path| {
            let listing = tokio::time::timeout(TIME_TO_LIST, self.listing(path)).await;
            matches!(listing, Ok(Ok(listing)) if listing["data"].is_array())
        };
        let base = &self.base_url;
        let is_suspect = outcome.is_err() && !base.ends_with("/v1");
        if is_suspect && !lists_models("models").await && lists_models("v1/models").await {
            bail!("the runtime's API is at {base}/v1, and not at {base}. Use --base-url {base}/v1.");
        }
        outcome
    }

    async fn listing(&self, path: &str) -> Result<Value> {
        self.send(Method::GET, path, None).await?.json().await.context("the list of models is not JSON")
    }

    async fn choose_name(&self) -> Result<String> {
        let wanted = self.options.model.as_deref();
        // Foundry Local wants the id for this hardware, and not the alias that people use.
        if let Some(name) = wanted.filter(|_| !matches!(self.options.runtime, Some(Runtime::FoundryLocal))) {
            return Ok(name.into());
        }
        let listing = self.listing("models").await?;
        let ids = listing["data"].as_array().into_iter().flatten().filter_map(|model| model["id"].as_str());
        let ids: Vec<&str> = ids.filter(|id| !id.contains("embed")).collect();
        let first = ids.first().with_context(|| format!("the runtime lists no model. {}", self.how_to_start()))?;
        let id = wanted.map_or(Ok(*first), |alias| foundry::resolve(alias, &ids))?;
        note(format!("Using the model {id}."));
        Ok(id.into())
    }

    pub fn initial_messages(&self) -> Vec<Value> {
        self.options.system.iter().map(|text| json!({ "role": "system", "content": text })).collect()
    }

    /// With `echo`, a streamed reply's text is printed as it comes.
    pub async fn complete(&self, messages: &[Value], echo: bool) -> Result<Reply> {
        self.check_base_url(self.request_reply(messages, echo).await).await
    }

    async fn request_reply(&self, messages: &[Value], echo: bool) -> Result<Reply> {
        let mut body = json!({ "model": self.name, "messages": messages, "stream": self.options.stream });
        if !self.tools.is_empty() {
            let function = |tool: &Tool| {
                let description = tool.description.as_deref().unwrap_or_default();
                json!({ "type": "function", "function": { "name": tool.name, "description": description, "parameters": tool.input_schema } })
            };
            body["tools"] = self.tools.iter().map(function).collect();
        }
        if let Some(temperature) = self.options.temperature {
            body["temperature"] = temperature.into();
        }
        let response = self.send(Method::POST, "chat/completions", Some(&body)).await?;
        let kind = response.headers().get("content-type");
        let mut reply = Reply::default();
        if kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
            read_stream(response, &mut reply, echo).await?;
        } else {
            reply.add_whole(&response.json().await.context("the model's reply is not JSON")?)?;
        }
        Ok(reply.finish(&self.tools, messages.len()))
    }

    async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Response> {
        let mut request = self.http.request(method, format!("{}/{path}", self.base_url)).timeout(TIME_LIMIT);
        if let Some(key) = &self.key {
            request = request.bearer_auth(key);
        }
        if let Some(body) = body {
            request = request.json(body);
        }
        let response = match request.send().await {
            Err(error) if error.is_connect() => {
                bail!("the runtime is not up at {}. {}", self.base_url, self.how_to_start())
            }
            response => response.context("the runtime did not answer")?,
        };
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let text = shorten(response.text().await.unwrap_or_default().trim(), 400);
        match status.as_u16() {
            _ if text.contains("does not support tools") => {
                bail!("the model {} cannot call tools. Choose one that can, with --model.", self.name)
            }
            _ if text.contains("--jinja") => {
                bail!("this llama-server cannot call tools until it is started with --jinja.")
            }
            401 | 403 => bail!("the runtime answered {status}. Put its API key in {CHAT_API_KEY}."),
            404 => bail!("the runtime answered {status}: {text}. Check --model and --base-url."),
            _ => bail!("the runtime answered {status}: {text}"),
        }
    }

    fn how_to_start(&self) -> &'static str {
        self.options.runtime.map_or("Start it with a model, or check --base-url.", Runtime::how_to_start)
    }
}

async fn read_stream(response: Response, reply: &mut Reply, echo: bool) -> Result<()> {
    let mut events = sse_stream::SseStream::from_bytes_stream(response.bytes_stream());
    let mut is_whole = false;
    while let Some(event) = events.next().await {
        match event.context("the model's reply broke off")?.data.as_deref() {
            None => {}
            Some("[DONE]") => is_whole = true,
            Some(data) => {
                let chunk: Value = serde_json::from_str(data).context("the model's reply is not JSON")?;
                is_whole |= chunk["choices"][0]["finish_reason"].is_string();
                reply.add_chunk(&chunk)?;
                if echo {
                    say_without_newline(reply.take_plain_text())?;
                }
            }
        }
    }
    ensure!(is_whole, "the model's reply broke off");
    Ok(())
}
