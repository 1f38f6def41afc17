//! Passes messages between the host and the newest server, while older servers finish their calls.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use anyhow::{Context, Result, ensure};
use kit_project::Project;
use serde_json::{Map, Value, json};

use super::event::{Event, ServerNumber};
use super::message::Message;
use super::placeholder;
use super::server::Server;
use crate::server_copy::ServerCopy;

const LISTS: [&str; 3] = ["tools", "prompts", "resources"];
const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
/// The id under which the host's `initialize` is repeated to a new server.
const REPLAY_ID: &str = "dev-handshake";

pub struct Relay<'a> {
    project: &'a Project,
    events: Sender<Event>,
    /// The last good build.
    binary: Option<Arc<ServerCopy>>,
    has_failed_to_build: bool,
    servers: BTreeMap<ServerNumber, Server>,
    newest: ServerNumber,
    /// What the host sent while the first build was running.
    backlog: Vec<Message>,
    /// The `initialize` of a host on an older revision, which each new server needs.
    handshake: Option<Message>,
    /// The subscriptions of a host on the current revision, by id. They outlive any one server.
    subscriptions: Vec<(Value, Map<String, Value>)>,
    host_closed: bool,
}

impl<'a> Relay<'a> {
    pub fn new(project: &'a Project, events: Sender<Event>) -> Self {
        Self {
            project,
            events,
            binary: None,
            has_failed_to_build: false,
            servers: BTreeMap::new(),
            newest: 0,
            backlog: Vec::new(),
            handshake: None,
            subscriptions: Vec::new(),
            host_closed: false,
        }
    }

    /// Whether the host has closed its end, and nothing that it sent is still being worked on.
    pub fn is_finished(&self) -> bool {
        self.host_closed && self.servers.is_empty() && self.backlog.is_empty()
    }

    pub fn handle(&mut self, event: Event) -> Result<()> {
        match event {
            Event::FromHost(message) if self.binary.is_none() && !self.has_failed_to_build => {
                self.backlog.push(message)
            }
            Event::FromHost(message) => self.on_host_message(message)?,
            Event::HostClosed => self.host_closed = true,
            Event::FromServer(number, message) => self.on_server_message(number, &message)?,
            Event::ServerExited(number, status) => self.on_server_exit(number, &status)?,
            Event::Built(_) if self.host_closed && self.backlog.is_empty() => {}
            Event::Built(binary) => self.swap_in(binary)?,
            Event::BuildFailed => {
                self.has_failed_to_build = true;
                self.answer_backlog()?;
            }
        }
        let has_never_served = self.host_closed && self.has_failed_to_build && self.binary.is_none();
        ensure!(!has_never_served, "the host has left, and the server did not build or start.");
        for (number, server) in &mut self.servers {
            let is_superseded = *number != self.newest && server.pending.is_empty();
            if self.host_closed || is_superseded {
                server.close_stdin();
            }
        }
        Ok(())
    }

    fn swap_in(&mut self, binary: ServerCopy) -> Result<()> {
        let is_first = self.binary.replace(Arc::new(binary)).is_none() && !self.has_failed_to_build;
        self.start_server()?;
        eprintln!("dev: the new build is serving.");
        if is_first {
            return self.answer_backlog();
        }
        LISTS.into_iter().try_for_each(|list| self.announce_change(list))
    }

    fn answer_backlog(&mut self) -> Result<()> {
        std::mem::take(&mut self.backlog).into_iter().try_for_each(|message| self.on_host_message(message))
    }

    fn start_server(&mut self) -> Result<()> {
        let binary = self.binary.clone().context("there is no build yet")?;
        self.newest += 1;
        let server = Server::start(self.project, binary, self.newest, self.events.clone())?;
        if let Some(handshake) = &self.handshake {
            server.send(handshake);
            server.send(&Message::notification("notifications/initialized", json!({})));
        }
        self.servers.insert(self.newest, server);
        Ok(())
    }

    fn announce_change(&self, list: &str) -> Result<()> {
        let method = format!("notifications/{list}/list_changed");
        if self.handshake.is_some() {
            to_host(&Message::notification(&method, json!({})))?;
        }
        let key = format!("{list}ListChanged");
        for (id, _) in self.subscriptions.iter().filter(|(_, wanted)| wanted.contains_key(&key)) {
            to_host(&Message::notification(&method, json!({ "_meta": { SUBSCRIPTION_ID: id } })))?;
        }
        Ok(())
    }

    fn on_host_message(&mut self, message: Message) -> Result<()> {
        if message.envelope.is_response && !message.envelope.has_method {
            self.return_answer(&message);
            return Ok(());
        }
        let decoded = message.decode();
        match decoded["method"].as_str().unwrap_or_default() {
            "subscriptions/listen" => self.subscribe(&decoded["id"], &decoded["params"]["notifications"]),
            "notifications/cancelled" => {
                self.cancel(&decoded["params"]["requestId"], &message);
                Ok(())
            }
            method => {
                match self.binary {
                    Some(_) => self.send_to_newest(method, &message)?,
                    None => self.answer_in_place_of_server(method, &message)?,
                }
                if method == "initialize" {
                    self.handshake = message.with_id(&REPLAY_ID.into());
                }
                Ok(())
            }
        }
    }

    fn send_to_newest(&mut self, method: &str, message: &Message) -> Result<()> {
        // The newest server is missing if it has crashed.
        if !self.servers.contains_key(&self.newest) {
            self.start_server()?;
        }
        let server = self.servers.get_mut(&self.newest).context("no server is running")?;
        server.send(message);
        if let Some(id) = &message.envelope.id {
            server.pending.insert(id.clone(), method.into());
        }
        Ok(())
    }

    fn answer_in_place_of_server(&self, method: &str, message: &Message) -> Result<()> {
        let Some(id) = &message.envelope.id else { return Ok(()) };
        answer_host(method, &placeholder::answer(&self.project.name, id, &message.decode()))
    }

    fn cancel(&mut self, id: &Value, notification: &Message) {
        self.subscriptions.retain(|(subscription, _)| subscription != id);
        for server in self.servers.values_mut() {
            if server.pending.remove(id).is_some() {
                server.send(notification);
            }
        }
    }

    fn subscribe(&mut self, id: &Value, wanted: &Value) -> Result<()> {
        let keys = LISTS.map(|list| format!("{list}ListChanged")).into_iter().filter(|key| wanted[key] == true);
        let granted: Map<String, Value> = keys.map(|key| (key, true.into())).collect();
        let params = json!({ "_meta": { SUBSCRIPTION_ID: id }, "notifications": granted });
        self.subscriptions.push((id.clone(), granted));
        to_host(&Message::notification("notifications/subscriptions/acknowledged", params))
    }

    /// Gives the host's answer to the server that asked, which its id names. See [`Self::on_server_message`].
    fn return_answer(&self, answer: &Message) {
        let route = answer.envelope.id.as_ref().and_then(Value::as_str).unwrap_or_default();
        let Ok((number, id)) = serde_json::from_str::<(ServerNumber, Value)>(route) else { return };
        if let Some(server) = self.servers.get(&number) {
            server.send(&answer.with_id(&id).unwrap_or_else(|| Message::error(&id, "the host's answer is not JSON")));
        }
    }

    fn on_server_message(&mut self, number: ServerNumber, message: &Message) -> Result<()> {
        let Some(id) = &message.envelope.id else { return to_host(message) };
        if message.envelope.has_method {
            // Two servers can use the same id for their questions, so the host sees the server's number in it.
            let route = json!([number, id]).to_string();
            return to_host(message.with_id(&route.into()).as_ref().unwrap_or(message));
        }
        if id == REPLAY_ID {
            return Ok(());
        }
        let method = self.servers.get_mut(&number).and_then(|server| server.pending.remove(id));
        answer_host(&method.unwrap_or_default(), message)
    }

    fn on_server_exit(&mut self, number: ServerNumber, status: &str) -> Result<()> {
        let Some(server) = self.servers.remove(&number) else { return Ok(()) };
        let text = format!("the server ended before it answered ({status})");
        server.pending.keys().try_for_each(|id| to_host(&Message::error(id, &text)))
    }
}

/// Passes on the answer to a request for `method`.
fn answer_host(method: &str, answer: &Message) -> Result<()> {
    match method {
        "initialize" | "server/discover" => to_host(with_list_changes(answer).as_ref().unwrap_or(answer)),
        _ => to_host(answer),
    }
}

/// A successful answer to the handshake, changed to say that every list can change.
fn with_list_changes(answer: &Message) -> Option<Message> {
    let mut answer = answer.decode();
    let result = answer.get_mut("result").filter(|result| result.is_object())?;
    for list in LISTS {
        result["capabilities"][list]["listChanged"] = true.into();
    }
    Some(answer.into())
}

fn to_host(message: &Message) -> Result<()> {
    Ok(message.write_to(std::io::stdout().lock())?)
}
