//! `doctor`: finds this server in each host, and says what is wrong and how to fix it.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use kit_project::hosts::{Entry, HOSTS, Host, Machine, Token, Variables};
use kit_project::token::{TOKEN_VARIABLE, Url, is_own_server};
use kit_project::{EnvFile, Project};
use serde_json::Value;

use super::config_file::ConfigFile;
use super::installation::Installation;
use super::options::Selection;
use super::token::sends_project_token;
use super::{checks, project_entry};
use crate::probe;

struct Doctor<'a> {
    project: &'a Project,
    machine: Machine,
    env: EnvFile,
    entries_found: usize,
    problems_found: usize,
}

/// The check of one entry.
struct Check<'a> {
    doctor: &'a Doctor<'a>,
    selection: Selection,
    file: &'a Path,
    entry: &'a Value,
    problems: Vec<String>,
}

pub fn run(project: &Project) -> Result<()> {
    let (machine, env) = (Machine::current()?, project.env_file()?);
    let mut doctor = Doctor { project, machine, env, entries_found: 0, problems_found: 0 };
    for host in HOSTS {
        if host.project_file.is_some() {
            doctor.check_file(host, true)?;
        }
        doctor.check_file(host, false)?;
    }
    if doctor.entries_found == 0 {
        say!("No host has this server yet. To add it, run `cargo xtask install HOST`.");
    }
    ensure!(doctor.problems_found == 0, "problems found: {}", doctor.problems_found);
    Ok(())
}

impl Doctor<'_> {
    fn check_file(&mut self, host: &'static Host, in_project: bool) -> Result<()> {
        let path = Selection { host, in_project, name: None }.file(self.project, &self.machine, None);
        let file = match path.and_then(|path| ConfigFile::open(host, &path)) {
            Ok(file) => file,
            Err(error) => {
                self.problems_found += 1;
                say!("{}\n  PROBLEM: {error:#}", host.id);
                return Ok(());
            }
        };
        for (name, entry) in file.entries() {
            let is_ours = Installation::new(self.project, &self.machine, name).owns(&file.path, entry);
            if !is_ours && *name != self.project.name {
                continue;
            }
            say!("{}: `{name}` in {}", host.id, self.project.show(&file.path));
            // A project's file can also hold an entry that was pasted in, and that runs a binary.
            let runs_a_binary = entry["url"].is_null() && !project_entry::runs_cargo(entry);
            let selection = Selection { host, in_project: in_project && !runs_a_binary, name: Some(name.clone()) };
            let problems = if is_ours {
                Check { doctor: self, selection, file: &file.path, entry, problems: Vec::new() }.run()
            } else {
                // Somebody else's command is not run.
                let install = selection.install_command(self.project);
                vec![format!("this project did not make it. To replace it, run `{install} --force`.")]
            };
            self.report(host, &problems)?;
        }
        Ok(())
    }

    fn report(&mut self, host: &Host, problems: &[String]) -> Result<()> {
        self.entries_found += 1;
        self.problems_found += problems.len();
        for problem in problems {
            say!("  PROBLEM: {}", problem.replace('\n', "\n    "));
        }
        if problems.is_empty() {
            say!("  ok");
        }
        say!("  log: {}", (host.log)(&self.machine));
        Ok(())
    }
}

impl Check<'_> {
    /// Gives the problems, each with its remedy.
    fn run(mut self) -> Vec<String> {
        let tools = match self.entry["url"].as_str() {
            Some(url) => self.http_tools(url),
            None => self.stdio_tools(),
        };
        let name = self.selection.name(self.doctor.project);
        match tools {
            Ok(tools) => self.problems.extend(checks::long_names(self.selection.host, name, &tools)),
            Err(error) => self.problems.push(format!("{error:#}")),
        }
        self.problems
    }

    fn http_tools(&mut self, url: &str) -> Result<Vec<String>> {
        let parsed = Url::parse(url).context("its URL is not valid")?;
        let installation =
            Installation::new(self.doctor.project, &self.doctor.machine, self.selection.name(self.doctor.project));
        // Anyone who can commit can change the URL in a project's file, so being in the entry proves nothing.
        let is_own = is_own_server(&parsed, &self.doctor.env);
        let is_allowed = is_own
            || self.variable_sent().is_none()
            || installation.allowed_variable(self.file, url).as_deref() == self.variable_sent();
        let token = if is_allowed {
            self.token()
        } else {
            self.report_withheld_token(&parsed);
            None
        };
        Ok(checks::http_tools(self.doctor.project, url, token.as_deref())?.unwrap_or_default())
    }

    /// Which of the user's variables the host would send to the URL.
    fn variable_sent(&self) -> Option<&str> {
        match Entry(self.entry).token() {
            Some(Token::Variable(name)) => Some(name),
            _ => sends_project_token(self.entry, &self.doctor.env).then_some(TOKEN_VARIABLE),
        }
    }

    /// The bearer token that the host would send.
    fn token(&mut self) -> Option<String> {
        match Entry(self.entry).token()? {
            Token::Literal(token) => Some(token.into()),
            Token::Variable(name) => {
                let token = Variables::of_host(&self.doctor.project.root, self.selection.host).get(name);
                if token.is_none() {
                    self.problems
                        .push(format!("{name} is not set. Set it in the environment that the host starts from."));
                }
                token
            }
        }
    }

    fn report_withheld_token(&mut self, url: &Url) {
        let variable = self.variable_sent().unwrap_or_default().escape_debug().to_string();
        let install = self.selection.install_command(self.doctor.project);
        let quoted_url = shlex::try_quote(url.as_str()).unwrap_or_default();
        self.problems.push(format!(
            "the host would send {variable} to {url}, which is not known to be this project's server. No token \
             was sent by this check.\nIf the server is yours, set MCP_PUBLIC_URL to its URL in .env.\nIf you trust \
             it with the token, run `{install} --url {quoted_url} --token-env {variable}`.\nOtherwise run that \
             with --no-token in place of --token-env."
        ));
    }

    fn stdio_tools(&mut self) -> Result<Vec<String>> {
        let Doctor { project, machine, env, .. } = self.doctor;
        let install = self.selection.install_command(project);
        let reinstall = format!("Run `{install}`.");
        if cfg!(windows) && project_entry::is_outdated(self.entry) {
            self.problems.push(format!("while the host runs this entry, the server cannot be rebuilt. {reinstall}"));
        }
        let binary = if self.selection.in_project {
            project.build_server()
        } else {
            let binary = Path::new(Entry(self.entry).program().unwrap_or_default());
            ensure!(binary.exists(), "{} is missing. {reinstall}", binary.display());
            if project.is_stale(binary) {
                self.problems.push(format!(
                    "the binary is stale, because the source has changed since it was installed. {reinstall}"
                ));
            }
            Ok(binary.into())
        };
        let tools = binary.and_then(|binary| {
            let settings = probe::describe(&binary)?.settings;
            self.problems.extend(checks::missing_secrets(
                project,
                env,
                &self.selection,
                self.entry,
                &settings,
                &install,
            )?);
            checks::stdio_tools(project, machine, self.selection.host, self.entry)
        });
        tools.map_err(|error| anyhow!("it does not start: {error:#}\nFix that first. {reinstall}"))
    }
}
