//! `install`: proves that an entry works, and only then writes it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use kit_project::describe::Setting;
use kit_project::hosts::{Entry, Machine, Secrets};
use kit_project::token::{TOKEN_VARIABLE, is_own_server};
use kit_project::{EnvFile, Profile, Project, SERVER_PACKAGE};
use serde_json::Value;

use super::config_file::ConfigFile;
use super::installation::{Consent, Installation};
use super::merge::merge;
use super::new_entry::EntryBuilder;
use super::options::{HttpOptions, Selection};
use super::token::{self, TokenChoice};
use super::{backups, binary, checks};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    http: HttpOptions,
    /// The config file, if it is not in the host's usual place
    #[arg(long, value_name = "FILE")]
    path: Option<PathBuf>,
    /// Install a copy of this server, and build nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["url", "in_project"])]
    binary: Option<PathBuf>,
    /// For a host without variables: copy the secrets from the environment or .env into its file
    #[arg(long, conflicts_with = "in_project")]
    write_secrets: bool,
    /// Write the entry though nothing answers at the URL yet
    #[arg(long, requires = "url")]
    skip_check: bool,
    /// Show the change, and make none
    #[arg(long)]
    dry_run: bool,
    /// Replace somebody else's entry of the same name, or the values in ours
    #[arg(long)]
    force: bool,
}

/// The server that the entry is for.
enum Server<'a> {
    Stdio { built: PathBuf, settings: Vec<Setting> },
    Http { url: &'a str, token: TokenChoice },
}

struct Installer<'a> {
    project: &'a Project,
    options: &'a Options,
    machine: Machine,
    env: EnvFile,
    installation: Installation<'a>,
    /// The entry's name.
    name: &'a str,
    /// The host's config file.
    path: PathBuf,
}

pub fn run(project: &Project, options: &Options) -> Result<()> {
    let installer = Installer::new(project, options)?;
    // A build can take minutes, so whatever can be refused is refused first, and the file is read again after it.
    installer.refuse_conflicts()?;
    let server = installer.prepare_server()?;
    let file = installer.open()?;
    let entry = installer.entry_for(&server, installer.own_entry(&file)?)?;
    let edited = file.with(installer.name, Some(&entry))?;
    if options.dry_run {
        say!("{}", file.diff_to(&edited, installer.name)?);
        if let Server::Http { token, .. } = &server {
            token.explain();
        }
        return Ok(());
    }

    let path = file.path.display();
    let tools = installer.try_out(&server, &entry);
    let tools = tools.with_context(|| format!("the entry does not work, so {path} was not changed"))?;
    match &tools {
        Some(tools) => {
            let noun = if tools.len() == 1 { "tool" } else { "tools" };
            say!("The server answers, and has {} {noun}: {}", tools.len(), tools.join(", "))
        }
        None => say!("The server's tools were not checked."),
    }
    installer.record(&server)?;
    if edited.text != file.text || options.write_secrets {
        backups::save(&file, &edited, options.write_secrets)?;
        say!("Wrote `{}` to {path}", installer.name);
    } else {
        say!("{path} is up to date.");
    }
    installer.note_missing_secrets(&server, &entry)?;
    for problem in checks::long_names(options.selection.host, installer.name, &tools.unwrap_or_default()) {
        eprintln!("warning: {problem}");
    }
    say!("{}", options.selection.host.after_install);
    Ok(())
}

impl<'a> Installer<'a> {
    fn new(project: &'a Project, options: &'a Options) -> Result<Self> {
        let (machine, name) = (Machine::current()?, options.selection.name(project));
        let path = options.selection.file(project, &machine, options.path.as_deref())?;
        let installation = Installation::new(project, &machine, name);
        Ok(Self { project, options, machine, env: project.env_file()?, installation, name, path })
    }

    fn open(&self) -> Result<ConfigFile> {
        ConfigFile::open(self.options.selection.host, &self.path)
    }

    fn refuse_conflicts(&self) -> Result<()> {
        let Options { selection, http, write_secrets, force, .. } = self.options;
        if *write_secrets {
            let needs_values = selection.host.secrets == Secrets::Literal;
            ensure!(
                needs_values,
                "{} reads secrets from its own environment. Leave out --write-secrets.",
                selection.host.id
            );
            let is_in_project = self.path.starts_with(&self.project.root);
            ensure!(
                !is_in_project,
                "secrets in {} could be committed. Use a file outside the project.",
                self.path.display()
            );
        }
        self.own_entry(&self.open()?)?;
        let copies_binary = http.url.is_none() && !selection.in_project;
        match self.installation.other_owner() {
            Some(other) if copies_binary && !force => bail!(
                "hosts run the project in {} as `{}`. Choose another name with --name, or replace it with --force.",
                other.display(),
                self.name
            ),
            _ => Ok(()),
        }
    }

    /// The entry to update, if there is one. Somebody else's is an error, or with `--force` is replaced whole.
    fn own_entry(&self, file: &ConfigFile) -> Result<Option<Value>> {
        let Some(entry) = file.entry(self.name) else { return Ok(None) };
        let has_same_url = self.options.http.url.as_ref().is_some_and(|url| entry["url"] == *url);
        if has_same_url || self.installation.owns(&self.path, entry) {
            return Ok(Some(entry.clone()));
        }
        ensure!(
            self.options.force,
            "{} has an entry `{}` that this project did not make. Choose another name with --name, or replace it with --force.",
            self.path.display(),
            self.name
        );
        Ok(None)
    }

    /// For a URL, chooses the token. Otherwise builds the stdio server, and asks it for its settings.
    fn prepare_server(&self) -> Result<Server<'a>> {
        let options = self.options;
        if let Some(url) = &options.http.url {
            let allowed = self.installation.allowed_variable(&self.path, url);
            return Ok(Server::Http { url, token: TokenChoice::new(&options.http, allowed, &self.env)? });
        }
        let built = match &options.binary {
            Some(binary) => std::path::absolute(binary)?,
            None if options.selection.in_project || options.dry_run => self.project.build_server()?,
            None => self.project.build(SERVER_PACKAGE, Profile::Release)?,
        };
        let settings = self.entry_builder().settings(&built).context("nothing was installed")?;
        Ok(Server::Stdio { built, settings })
    }

    fn entry_builder(&self) -> EntryBuilder<'_> {
        let Options { selection, write_secrets, .. } = self.options;
        EntryBuilder { project: self.project, selection, env: &self.env, write_secrets: *write_secrets }
    }

    fn entry_for(&self, server: &Server, old: Option<Value>) -> Result<Value> {
        let Options { http, write_secrets, force, .. } = self.options;
        let builder = self.entry_builder();
        let new = match server {
            Server::Stdio { settings, .. } => builder.stdio(&self.installation.binary(), settings)?,
            Server::Http { url, token } => builder.http(url, token.variable())?,
        };
        let Some(mut old) = old else { return Ok(new) };
        if let Server::Http { token, .. } = server {
            // The old entry's token must not outlive the user's new choice.
            let names_a_token = http.token_env.is_some() && Entry(&new).token().is_some();
            if http.no_token || names_a_token {
                token::remove_bearer_token(&mut old);
            }
            if token.variable() != Some(TOKEN_VARIABLE) {
                token::remove_project_token(&mut old, &self.env);
            }
        }
        Ok(merge(&old, &new, *write_secrets || *force))
    }

    /// Lists the tools through `entry`, having put the binary in place if it needs one. `None` means unchecked.
    fn try_out(&self, server: &Server, entry: &Value) -> Result<Option<Vec<String>>> {
        match server {
            Server::Http { .. } if self.options.skip_check => Ok(None),
            Server::Http { url, token } => {
                let value = token.variable().and_then(|name| self.env.variable(name));
                checks::http_tools(self.project, url, value.as_deref())
            }
            Server::Stdio { built, .. } => {
                if !self.options.selection.in_project {
                    self.install_binary(built, entry)?;
                }
                self.stdio_tools(entry).map(Some)
            }
        }
    }

    fn install_binary(&self, built: &Path, entry: &Value) -> Result<()> {
        binary::copy(self.project, built, &self.installation.binary(), |copy| {
            let mut entry = entry.clone();
            entry["command"] = copy.to_string_lossy().into();
            self.stdio_tools(&entry).map(drop)
        })?;
        self.installation.record_owner()
    }

    fn stdio_tools(&self, entry: &Value) -> Result<Vec<String>> {
        checks::stdio_tools(self.project, &self.machine, self.options.selection.host, entry)
    }

    /// Records what `doctor` and `uninstall` will need to know about the entry.
    fn record(&self, server: &Server) -> Result<()> {
        match server {
            Server::Http { url, token } => {
                self.installation.record_url(url)?;
                let needs_consent = self.options.http.token_env.is_some()
                    || token.variable() != Some(TOKEN_VARIABLE)
                    || !is_own_server(&url.parse()?, &self.env);
                let variable = token.variable().filter(|_| needs_consent);
                let consent = variable.map(|variable| Consent { url: url.to_string(), variable: variable.into() });
                self.installation.set_consent(&self.path, consent)
            }
            Server::Stdio { settings, .. } => {
                let mut written = settings.iter().filter(|setting| setting.secret && self.options.write_secrets);
                written.try_for_each(|secret| self.installation.record_written_secret(&secret.name))?;
                self.installation.set_consent(&self.path, None)
            }
        }
    }

    fn note_missing_secrets(&self, server: &Server, entry: &Value) -> Result<()> {
        let selection = &self.options.selection;
        match server {
            Server::Stdio { settings, .. } => {
                let install = self.command();
                for problem in checks::missing_secrets(self.project, &self.env, selection, entry, settings, &install)? {
                    eprintln!("note: {problem}");
                }
            }
            Server::Http { token: TokenChoice::Send(name), .. } => {
                if selection.host.secrets == Secrets::Literal && Entry(entry).token().is_none() {
                    eprintln!(
                        "note: the entry has no token. If the server wants {name}, install again with --write-secrets."
                    );
                }
            }
            Server::Http { token, .. } => token.explain(),
        }
        Ok(())
    }

    /// The command that writes the same entry to the same file, for use in advice.
    fn command(&self) -> String {
        let mut command = self.options.selection.install_command(self.project);
        for (flag, path) in [("--path", &self.options.path), ("--binary", &self.options.binary)] {
            if let Some(path) = path {
                command += &format!(" {flag} {}", shlex::try_quote(&path.to_string_lossy()).unwrap_or_default());
            }
        }
        command
    }
}
