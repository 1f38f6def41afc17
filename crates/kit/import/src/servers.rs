//! Where an operation is sent: the base URL, and the few operations that have servers of their own.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use url::{Host, Url};

use crate::document::{Document, entries, items};
use crate::naming::{free_name, snake_case};
use crate::operation::Operation;
use crate::text::printable;

pub struct Servers {
    /// The setting for the base URL.
    pub setting: String,
    pub base: Url,
    /// The main server as the document writes it, which may be relative.
    pub written: String,
    /// The other servers as the document writes them, each with its setting.
    pub others: BTreeMap<String, String>,
}

impl Servers {
    /// `given` is `--base-url`, and `declared` is the default that the crate's setting has already.
    /// `others` are the servers that have a setting from an earlier import, which they keep.
    pub fn new(
        document: &Document,
        operations: &[Operation],
        prefix: &str,
        given: Option<&str>,
        declared: Option<&str>,
        others: BTreeMap<String, String>,
    ) -> Result<Self> {
        let written = main_server(document, operations);
        let base = match (given, declared) {
            (Some(given), _) => from_flag(given, &written)?,
            (None, Some(declared)) if let Ok(url) = Url::parse(declared) => url,
            _ => from_document(document, &written)?,
        };
        let mut servers = Self { setting: format!("{prefix}_URL"), base, written, others };
        for operation in operations {
            if let Some(other) = servers.own_server(operation).filter(|other| !servers.others.contains_key(other)) {
                let setting = |word: &str| format!("{prefix}_{}_URL", word.to_uppercase());
                let is_taken = |word: &str| servers.others.values().any(|taken| *taken == setting(word));
                let word = free_name(&servers.distinguishing_word(&other), 30, is_taken);
                servers.others.insert(other, setting(&word));
            }
        }
        Ok(servers)
    }

    /// The setting that holds the operation's base URL, and its default.
    pub fn of(&self, operation: &Operation) -> Result<(String, String)> {
        let Some(other) = self.own_server(operation) else { return Ok((self.setting.clone(), as_text(&self.base))) };
        // Another path on the main host moves along with the main host.
        let same_host = Url::parse(&other).ok().filter(|url| self.is_on_main_host(url));
        let url = match same_host {
            Some(url) => self.base.join(url.path()),
            None if other.contains(':') => Url::parse(&other),
            None => self.base.join(&other),
        };
        let url = url.ok().filter(is_usable);
        let url = url.with_context(|| format!("its own server, {other}, is not a plain HTTP address"))?;
        Ok((self.others[&other].clone(), as_text(&url)))
    }

    /// What to tell the user if the main server was another at the last import.
    pub fn change_from(&self, earlier: &str) -> Option<String> {
        let Self { setting, written, .. } = self;
        if earlier.is_empty() || earlier == written {
            return None;
        }
        let (change, base) =
            (format!("The document's server was {earlier}, and is now {written}."), as_text(&self.base));
        Some(if base == *written {
            change
        } else {
            format!(
                "{change} The tools do not follow it by themselves. \
                 Change the default of {setting} in lib.rs and .env.example, or set the variable."
            )
        })
    }

    /// The path of the document's own server, if the base URL is without it.
    pub fn dropped_path(&self) -> Option<String> {
        let path = Url::parse(&self.written).ok()?.path().to_owned();
        (path != "/" && self.base.path() == "/").then_some(path)
    }

    /// The server that the operation has for itself, as the document writes it.
    pub fn own_server(&self, operation: &Operation) -> Option<String> {
        let own = addresses(operation.inherited("servers"));
        own.first().filter(|_| !own.contains(&self.written)).cloned()
    }

    fn is_on_main_host(&self, url: &Url) -> bool {
        Url::parse(&self.written).is_ok_and(|main| main.origin() == url.origin())
    }

    /// Such as `uploads` for `https://uploads.example.com`.
    fn distinguishing_word(&self, server: &str) -> String {
        let word = match Url::parse(server) {
            Ok(url) if self.is_on_main_host(&url) => snake_case(url.path()),
            Ok(url) => snake_case(url.domain().and_then(|host| host.split('.').next()).unwrap_or_default()),
            Err(_) => snake_case(server),
        };
        if word.is_empty() { "other".into() } else { word }
    }
}

/// Whether a server tells one API from another, which a path, this computer or a placeholder does not.
pub fn is_distinctive(written: &str) -> bool {
    let is_common = |name: &str| {
        ["localhost", "example.com"].iter().any(|common| name == *common || name.ends_with(&format!(".{common}")))
    };
    Url::parse(written).ok().filter(is_usable).is_some_and(|url| match url.host() {
        Some(Host::Domain(name)) => !is_common(name),
        Some(Host::Ipv4(address)) => !address.is_loopback() && !address.is_unspecified(),
        Some(Host::Ipv6(address)) => !address.is_loopback() && !address.is_unspecified(),
        None => false,
    })
}

/// The main server as the document writes it, which may be relative.
pub fn main_server(document: &Document, operations: &[Operation]) -> String {
    let root = &document.root;
    if document.is_swagger() {
        let path = format!("/{}", root["basePath"].as_str().unwrap_or_default().trim_matches('/'));
        let Some(host) = root["host"].as_str().filter(|host| !host.is_empty()) else { return path };
        let schemes = items(&root["schemes"]);
        let came_by_http = schemes.is_empty() && document.url.as_ref().is_some_and(|url| url.scheme() == "http");
        let is_http = came_by_http || schemes.contains(&"http".into()) && !schemes.contains(&"https".into());
        return format!("{}://{host}{path}", if is_http { "http" } else { "https" });
    }
    let own_servers = || operations.iter().map(|operation| addresses(operation.inherited("servers")));
    let of_first_operation = own_servers().next().filter(|_| own_servers().all(|own| !own.is_empty()));
    let listed = [addresses(&root["servers"]), of_first_operation.unwrap_or_default()].concat();
    listed.into_iter().next().unwrap_or("/".into())
}

/// The addresses in a list of servers, with each variable at its default.
fn addresses(servers: &Value) -> Vec<String> {
    let address = |server: &Value| {
        let mut address = server["url"].as_str()?.trim().trim_end_matches('/').to_owned();
        for (name, variable) in entries(&server["variables"]) {
            let default = variable.get("default").map(|value| value.as_str().map_or(value.to_string(), String::from));
            address = default.map_or(address.clone(), |default| address.replacen(&format!("{{{name}}}"), &default, 1));
        }
        Some(if address.is_empty() { "/".into() } else { address })
    };
    items(servers).iter().filter_map(address).collect()
}

/// A flag with no path keeps the path of a document that names no host.
fn from_flag(given: &str, written: &str) -> Result<Url> {
    // The URL may hold a password, so the message does not repeat it.
    let url = Url::parse(given).ok().filter(is_usable).context(
        "--base-url takes an address such as https://api.example.com/v1, with no password and no query. \
         For a token, use --secret.",
    )?;
    let completed = url.join(written).ok().filter(|other| other.origin() == url.origin() && is_usable(other));
    Ok(completed.filter(|_| url.path() == "/" && written.starts_with('/')).unwrap_or(url))
}

fn from_document(document: &Document, written: &str) -> Result<Url> {
    let mut source = document.url.clone();
    if let Some(source) = &mut source {
        let _ = (source.set_username(""), source.set_password(None));
    }
    let url = Url::options().base_url(source.as_ref()).parse(written).ok().filter(is_usable);
    let is_complete = url.is_some() && !written.contains('{');
    let path = if written.starts_with('/') { written.trim_end_matches('/') } else { "" };
    ensure!(
        is_complete,
        "the document does not say where the API is; it gives only `{}`. Add --base-url, as in \
         `--base-url https://api.example.com{}`.",
        printable(written),
        printable(path)
    );
    url.context("the document's server is not an address")
}

fn is_usable(url: &Url) -> bool {
    let has_extras = !url.username().is_empty() || url.password().or(url.query()).or(url.fragment()).is_some();
    ["http", "https"].contains(&url.scheme()) && !has_extras && !url.as_str().contains(['{', '"'])
}

pub fn as_text(url: &Url) -> String {
    url.as_str().trim_end_matches('/').into()
}
