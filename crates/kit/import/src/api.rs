//! A document together with the flags and the crate that it is imported into.

use std::collections::BTreeMap;

use anyhow::Result;
use heck::ToShoutySnakeCase;
use kit_project::describe::Setting;
use kit_tasks::generator::http::Auth;
use kit_tasks::generator::{Draft, Options, names};

use crate::document::Document;
use crate::operation::Operation;
use crate::record::Record;
use crate::security::Security;
use crate::servers::{Servers, as_text};
use crate::text::printable;
use crate::tool::{self, Tool};

pub struct Api<'a> {
    document: &'a Document,
    servers: Servers,
    security: Security<'a>,
    /// A sentence for the report, if the document's main server has changed.
    pub server_change: Option<String>,
}

impl<'a> Api<'a> {
    /// `--secret` and `--auth` are kept in `record`, and taken from there if they are not given.
    pub fn new(
        document: &'a Document,
        operations: &[Operation],
        draft: &Draft,
        options: &Options,
        record: &mut Record,
    ) -> Result<Self> {
        let prefix = draft.domain.to_shouty_snake_case();
        // Names that begin with MCP_ are the server's own.
        let prefix = if format!("{prefix}_").starts_with("MCP_") { format!("API_{prefix}") } else { prefix };
        let declared = draft.declared_default(&format!("{prefix}_URL"))?;
        let mut others = BTreeMap::new();
        for (server, setting) in &record.other_servers {
            if draft.declared_default(setting)?.is_some() {
                others.insert(server.clone(), setting.clone());
            }
        }
        let given = options.base_url.as_deref();
        let servers = Servers::new(document, operations, &prefix, given, declared.as_deref(), others)?;
        if let Some(declared) = declared.filter(|declared| declared.trim_end_matches('/') != as_text(&servers.base)) {
            let setting = &servers.setting;
            eprintln!(
                "warning: --base-url does not replace the default that {setting} has already, {declared}. \
                 Change that in lib.rs, or set the variable."
            );
        } else if let Some(path) = servers.dropped_path().filter(|_| options.base_url.is_some()) {
            eprintln!(
                "note: the document's own base URL ends in {}, and yours does not. Add that path if the API needs it.",
                printable(&path)
            );
        }

        let server_change = servers.change_from(&record.server);
        (record.server, record.other_servers) = (servers.written.clone(), servers.others.clone());
        record.secret = options.secret.clone().or(record.secret.take());
        record.auth = options.auth.as_ref().map(Auth::to_string).or(record.auth.take());
        let secret = record.secret.as_deref().map(names::variable).transpose()?;
        anyhow::ensure!(
            secret.as_ref() != Some(&servers.setting),
            "{} holds the base URL, so it cannot hold the secret too. Give --secret another name.",
            servers.setting
        );
        let auth = record.auth.as_deref().map(Auth::parse).transpose()?;
        let security = Security::new(document, operations, &prefix, secret, auth, &record.secrets);
        record.secrets = security.variables.iter().map(|(auth, name)| (auth.to_string(), name.clone())).collect();
        if let (Some(secret), Some(auth)) = (&options.secret, &security.auth_of_secret)
            && security.variables.len() > 1
        {
            eprintln!("note: {secret} is sent as `{auth}`. The document's other schemes have variables of their own.");
        }
        if security.guesses_bearer() && record.tools.is_empty() {
            eprintln!(
                "note: the key in the header Authorization is sent as `Bearer KEY`. \
                 If the API wants another form, add \
                 `--auth header:Authorization` and put the header's whole value in the secret."
            );
        }
        Ok(Self { document, servers, security, server_change })
    }

    /// The tool, and the settings that it reads. The error says why the operation cannot be a tool.
    pub fn tool(&self, operation: &Operation, name: &str) -> Result<(Tool, Vec<Setting>)> {
        let (url_setting, default) = self.servers.of(operation)?;
        let about = match url_setting == self.servers.setting {
            true => "The API's base URL",
            false => "The base URL of the operations that have a server of their own",
        };
        let credentials = self.security.credentials(operation)?;
        let api = self.servers.base.origin().ascii_serialization();
        let secrets = credentials.iter().map(|credential| credential.setting(&api));
        let settings = [Setting::plain(&url_setting, about, &default)].into_iter().chain(secrets).collect();
        let mut tool = tool::make(self.document, operation, name, url_setting, credentials)?;
        tool.outline.extend(self.servers.own_server(operation).map(|server| ("its own server".into(), server)));
        Ok((tool, settings))
    }
}
