//! Plans new tools, prompts or resources: their files, their places in their crate, and the crate if that is new.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use kit_project::Project;
use kit_project::describe::Setting;

use super::blueprint::Blueprint;
use super::description::Description;
use super::options::Common;
use super::{argument, names, render, settings};
use crate::changes::Changes;
use crate::inventory::{self, Kind};
use crate::manifest::{self, Library};
use crate::rust_source::{self, MOUNT, SERVER, Token, add_modules, append_call, find, mentions};
use crate::templates;

/// The code that these macros write names their libraries.
const MACRO_LIBRARIES: [(&str, &str); 4] =
    [("tool_router", "rmcp"), ("JsonSchema", "schemars"), ("Deserialize", "serde"), ("Serialize", "serde")];

/// Call [`Self::render`], then [`Self::declare`] for each setting, then [`Self::add`].
pub struct Draft<'a> {
    pub project: &'a Project,
    pub changes: Changes<'a>,
    pub domain: String,
    /// The crate's folder.
    pub folder: PathBuf,
    lib: PathBuf,
    _lock: std::fs::File,
}

impl<'a> Draft<'a> {
    pub fn new(project: &'a Project, domain: &str) -> Result<Self> {
        let _lock = project.lock()?;
        let domain = names::domain(domain)?;
        let folder = project.path("crates").join(format!("tools-{domain}"));
        Ok(Self { project, changes: Changes::new(project), domain, lib: folder.join("src/lib.rs"), folder, _lock })
    }

    /// What a `new-` command was asked for, once its name is known to be valid and free.
    pub(super) fn blueprint(&self, kind: Kind, options: &Common) -> Result<Blueprint> {
        let (project, typed) = (self.project, options.name.as_deref().unwrap_or_default());
        let name = names::free_item(project, &self.domain, typed)?;
        argument::check_together(&options.arguments)?;
        if name != typed {
            eprintln!("note: `{typed}` becomes `{name}`, because some hosts accept only snake_case.");
        }
        let description = options.description.clone().unwrap_or_else(|| names::as_words(&name) + ".");
        Ok(Blueprint::new(kind, name, Description::exact(&description), options.arguments.clone()))
    }

    /// Plans one file with the settings that it reads, and gives the file's name.
    pub(super) fn add_one(&mut self, blueprint: &Blueprint, settings: Vec<Setting>) -> Result<String> {
        let source = self.render(&[blueprint])?.remove(0);
        settings.into_iter().try_for_each(|setting| self.declare(setting))?;
        let file = self.add(vec![(blueprint, source)])?.remove(0);
        Ok(self.project.show(&file))
    }

    /// Plans a tool's page, beside its file.
    pub(super) fn add_page(&mut self, blueprint: &mut Blueprint) -> Result<()> {
        let stem = if names::can_be_module(&blueprint.name) {
            blueprint.name.clone()
        } else {
            format!("{}_tool", blueprint.name)
        };
        let html = templates::render(self.project, "page.html", &blueprint.data(&self.domain))?;
        self.changes.create(self.lib.with_file_name(blueprint.page.insert(format!("{stem}.html"))), html)
    }

    /// The source of each blueprint. This also plans the crate, if it is new.
    pub fn render(&mut self, blueprints: &[&Blueprint]) -> Result<Vec<String>> {
        let Some(first) = blueprints.first() else { return Ok(Vec::new()) };
        self.add_crate(first)?;
        let state = state_type(&self.tokens_of(&self.lib)?);
        render::render(self.project, &self.domain, state.as_deref(), blueprints)
    }

    /// Declares a setting or a secret, unless the crate has it already.
    pub fn declare(&mut self, setting: Setting) -> Result<()> {
        settings::declare(&mut self.changes, &self.lib, setting)
    }

    /// The default with which this crate declares the setting `name`.
    pub fn declared_default(&self, name: &str) -> Result<Option<String>> {
        let declarations = settings::declarations(self.project, name)?;
        Ok(declarations.into_iter().find(|(file, _)| *file == self.lib).and_then(|(_, setting)| setting.default))
    }

    /// Plans a file for each source, with its lines in `lib.rs` and the libraries that it needs. Gives the files.
    pub fn add(&mut self, sources: Vec<(&Blueprint, String)>) -> Result<Vec<PathBuf>> {
        let lib = self.tokens_of(&self.lib)?;
        let mut taken = names_in_use(&lib);
        let (mut modules, mut calls, mut files, mut libraries) = (Vec::new(), Vec::new(), Vec::new(), BTreeSet::new());
        for (blueprint, source) in sources {
            // A module must not hide a crate, or a name that `lib.rs` uses.
            let mut module = blueprint.name.clone();
            while !names::can_be_module(&module) || !taken.insert(module.clone()) {
                module = format!("{module}_{}", blueprint.kind);
            }
            let tokens = rust_source::tokens(&source)?;
            let item = inventory::items(&tokens).into_iter().find(|item| item.name == blueprint.name);
            calls.push(match item.and_then(|item| item.function) {
                Some(function) => format!(".with({module}::{function})"),
                None => format!(".with({})", self.route_method(blueprint, &lib)?),
            });
            let for_macros = MACRO_LIBRARIES.into_iter().filter(|(word, _)| mentions(&tokens, word));
            libraries.extend(for_macros.map(|(_, name)| Library { name, version: None, features: &[] }));
            libraries.extend(blueprint.arguments.iter().flat_map(|argument| argument.libraries));

            let file = self.lib.with_file_name(format!("{module}.rs"));
            self.changes.create(file.clone(), source)?;
            files.push(file);
            modules.push(module);
        }
        self.changes.edit_rust(&self.lib, |source| {
            if modules.is_empty() {
                return Ok(source.into());
            }
            append_call(&add_modules(source, &modules)?, &MOUNT, &calls.join("\n"))
        })?;
        let workspace = self.changes.text(&self.project.path("Cargo.toml"))?;
        for library in libraries {
            self.changes
                .edit(&self.folder.join("Cargo.toml"), |text| manifest::add_library(text, &workspace, library))?;
        }
        Ok(files)
    }

    /// Makes the crate and mounts it in the server, as far as that has not been done.
    fn add_crate(&mut self, first: &Blueprint) -> Result<()> {
        let (project, package) = (self.project, format!("tools-{}", self.domain));
        if !self.folder.join("Cargo.toml").exists() {
            let render = |template| templates::render(project, template, &first.data(&self.domain));
            self.changes.create(self.folder.join("Cargo.toml"), render("crate/Cargo.toml")?)?;
            self.changes.create(self.lib.clone(), render("crate/lib.rs")?)?;
        }
        let (server, library) = (project.path("crates/server/src/lib.rs"), package.replace('-', "_"));
        if !mentions(&self.tokens_of(&server)?, &library) {
            let call = format!(".mount({library}::mount())");
            self.changes.edit_rust(&server, |source| append_call(source, &SERVER, &call))?;
        }
        self.changes.edit(&project.path("crates/server/Cargo.toml"), |text| manifest::add_sibling(text, &package))
    }

    fn tokens_of(&self, file: &Path) -> Result<Vec<Token>> {
        rust_source::tokens(&self.changes.text(file)?)
            .with_context(|| format!("cannot read {}", self.project.show(file)))
    }

    /// The route of a template that writes the methods `route_NAME` and `call_NAME` on the crate's state.
    fn route_method(&self, blueprint: &Blueprint, lib: &[Token]) -> Result<String> {
        let (project, name) = (self.project, &blueprint.name);
        for method in [format!("call_{name}"), format!("route_{name}")] {
            for (file, tokens) in inventory::files_with(std::slice::from_ref(&self.folder), &method)? {
                ensure!(
                    find(&tokens, &["fn", &method]).is_empty() && find(&tokens, &["router", "=", &method]).is_empty(),
                    "{} has a method that `{name}` would need. Try `{name}_{}`.",
                    project.show(&file),
                    blueprint.kind
                );
            }
        }
        let state = state_type(lib)
            .with_context(|| format!("{} has no `fn mount() -> Mount<State>`", project.show(&self.lib)))?;
        Ok(format!("{state}::route_{name}()"))
    }
}

/// The names of modules and crates in `lib.rs`.
fn names_in_use(lib: &[Token]) -> HashSet<String> {
    let uses: [(&[&str], usize); 4] =
        [(&["?", ":", ":"], 0), (&["mod", "?"], 1), (&["use", "?"], 1), (&[":", ":", "?", ";"], 2)];
    let names = uses.iter().flat_map(|(pattern, at)| find(lib, pattern).into_iter().map(|found| &found[*at].text));
    names.cloned().collect()
}

/// The `State` in `Mount<State>`.
fn state_type(lib: &[Token]) -> Option<String> {
    let mount = *find(lib, &["Mount", "<"]).first()?;
    let path: String = mount[2..].iter().map(|token| token.text.as_str()).take_while(|text| *text != ">").collect();
    Some(path.trim_start_matches("crate::").into())
}

pub fn say_missing_secrets(project: &Project, settings: &[Setting]) -> Result<()> {
    let is_missing = |setting: &&Setting| setting.secret && !matches!(project.variable(&setting.name), Ok(Some(_)));
    let lines: Vec<String> = settings.iter().filter(is_missing).map(|secret| format!("{}=...", secret.name)).collect();
    if !lines.is_empty() {
        say!("\nPut {} in the file .env, which git ignores.", lines.join(" and "));
    }
    Ok(())
}

pub fn say_next(file: &str, command: &str) -> Result<()> {
    say!("\nNext: fill in {file}, then run\n  cargo mcp {command}");
    Ok(())
}
