//! Makes a new entry from the host's template.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use kit_project::describe::Setting;
use kit_project::hosts::{Secrets, Variables};
use kit_project::{EnvFile, Project};
use serde_json::{Value, json};

use super::options::Selection;
use super::{network, project_entry};
use crate::probe;
use crate::templates::render;

pub struct EntryBuilder<'a> {
    pub project: &'a Project,
    pub selection: &'a Selection,
    pub env: &'a EnvFile,
    /// Whether a host that has no variables gets the secrets' values.
    pub write_secrets: bool,
}

impl EntryBuilder<'_> {
    pub fn http(&self, url: &str, token_variable: Option<&str>) -> Result<Value> {
        let host = self.selection.host;
        if let Some(instead) = host.no_url {
            bail!("{} does not accept a URL in its file, and might then drop all of its servers. {instead}", host.id);
        }
        let token = token_variable.map(|name| self.secret(name, true)).transpose()?.flatten();
        let authorization = token.map(|token| format!("Bearer {token}"));
        self.render(
            &json!({ "url": self.literal(url)?, "authorization": authorization, "token_variable": token_variable }),
        )
    }

    /// The settings that `binary` declares, and the proxy and certificates of this machine if the entry must hold them.
    pub fn settings(&self, binary: &Path) -> Result<Vec<Setting>> {
        let mut settings = probe::describe(binary)?.settings;
        if !self.selection.in_project && !self.selection.host.runs_in_terminal {
            let mut extra = network::settings(self.env);
            extra.retain(|setting| settings.iter().all(|declared| declared.name != setting.name));
            settings.extend(extra);
        }
        Ok(settings)
    }

    /// An entry in a project's file runs cargo and not `binary`, whose path suits only this machine.
    pub fn stdio(&self, binary: &Path, settings: &[Setting]) -> Result<Value> {
        let mut env = BTreeMap::new();
        for setting in settings {
            env.extend(self.value_of(setting)?.map(|value| (&setting.name, value)));
        }
        let mut passed: Vec<String> = settings.iter().map(|setting| setting.name.clone()).collect();
        passed.extend(network::names().filter(|name| settings.iter().all(|setting| setting.name != *name)));
        let (command, args) = if self.selection.in_project {
            passed.extend(project_entry::TOOLCHAIN_VARIABLES.map(String::from));
            ("cargo".into(), project_entry::arguments(self.selection.host))
        } else {
            (self.literal(binary.to_str().context("the path is not Unicode")?)?, Vec::new())
        };
        self.render(&json!({ "command": command, "args": args, "env": env, "passed_variables": passed }))
    }

    /// What the entry's `env` holds for `setting`, if anything.
    fn value_of(&self, setting: &Setting) -> Result<Option<String>> {
        if setting.secret {
            return self.secret(&setting.name, setting.is_required());
        }
        // A value from this machine has no place in a project's file.
        let value = self.env.variable(&setting.name).filter(|_| !self.selection.in_project);
        value.filter(|value| Some(value) != setting.default.as_ref()).map(|value| self.literal(&value)).transpose()
    }

    /// A reference to the secret, or its value, or nothing, as the host and `write_secrets` allow.
    fn secret(&self, name: &str, is_required: bool) -> Result<Option<String>> {
        match self.selection.host.secrets {
            Secrets::Reference(opening) => Ok(Some(format!("{opening}{name}}}"))),
            Secrets::Literal if self.write_secrets => {
                let value = self.env.variable(name);
                ensure!(value.is_some() || !is_required, "{name} is not set, in the environment or in .env");
                Ok(value)
            }
            Secrets::Literal | Secrets::Listed => Ok(None),
        }
    }

    /// `text`, once it is known that the host will take it as it is.
    fn literal(&self, text: &str) -> Result<String> {
        let host = self.selection.host;
        let is_reference = Variables::of_host(&self.project.root, host).has_reference(text);
        ensure!(!is_reference, "{} would take the `$` or `{{` in a path or value for a variable", host.id);
        Ok(text.into())
    }

    fn render(&self, data: &Value) -> Result<Value> {
        let host = self.selection.host;
        let template = format!("hosts/{}.{}", host.id, host.format.extension());
        let text = render(self.project, &template, data)?;
        host.format.parse(&text, "").with_context(|| format!("the output of templates/{template}.hbs is not valid"))
    }
}
