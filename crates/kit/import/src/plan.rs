//! Compares the chosen operations with what the crate has, and makes the changes, all or none.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use heck::ToSnakeCase;
use kit_project::describe::Setting;
use kit_project::{Project, file_name, read};
use kit_tasks::generator::{Draft, Kind, Options, existing_names, names, normalize, say_missing_secrets};
use kit_tasks::say;

use crate::api::Api;
use crate::document::Document;
use crate::naming::free_name;
use crate::operation::Operation;
use crate::record::{self, Imported, Record, differences, fingerprint};
use crate::report::Report;
use crate::servers::{is_distinctive, main_server};
use crate::text::printable;
use crate::tool::Tool;

/// rustfmt's memory grows with the square of the list in `mount`, and rustc needs gigabytes for so many.
const MOST_TOOLS_IN_A_CRATE: usize = 2000;

struct Plan<'a> {
    draft: Draft<'a>,
    record: Record,
    report: Report,
    /// Every name in the project, with its file.
    existing: HashMap<String, (PathBuf, Kind)>,
}

/// A chosen operation that can be made.
struct Chosen<'a> {
    operation: &'a Operation<'a>,
    tool: Tool,
    settings: Vec<Setting>,
}

pub fn import(
    project: &Project,
    document: &Document,
    operations: &[Operation],
    chosen: &BTreeSet<usize>,
    options: &Options,
) -> Result<()> {
    let mut plan = Plan::new(project, &options.domain)?;
    let earlier_names = plan.match_earlier(document, operations)?;
    let total =
        plan.record.tools.len() + chosen.iter().filter(|position| !earlier_names.contains_key(position)).count();
    ensure!(
        total <= MOST_TOOLS_IN_A_CRATE,
        "one crate takes {MOST_TOOLS_IN_A_CRATE} imported tools at most, and this would make {total}. \
         Choose fewer with --tag or --operation."
    );
    let api = Api::new(document, operations, &plan.draft, options, &mut plan.record)?;
    plan.report.changes.extend(api.server_change.clone());
    let tools = plan.make_tools(&api, operations, chosen, &earlier_names);
    ensure!(!tools.is_empty(), "none of the chosen operations can be made into a tool, so nothing was changed.");
    plan.write_tools(tools)?;

    let Plan { draft, report, .. } = plan;
    if options.dry_run {
        draft.changes.show_diff()?;
        return report.print(true);
    }
    if !draft.changes.is_empty() {
        draft.changes.apply()?;
    }
    report.print(false)?;
    say_missing_secrets(project, &report.settings)?;
    if report.added + report.updated > 0 {
        let call = report.first_call.as_deref().unwrap_or("list");
        say!(
            "\nNext, read the new code and run these commands:\n  cargo test --package tools-{}\n  cargo mcp {call}",
            draft.domain
        );
    }
    Ok(())
}

impl<'a> Plan<'a> {
    fn new(project: &'a Project, domain: &str) -> Result<Self> {
        let draft = Draft::new(project, domain)?;
        let (mut record, existing) = (Record::read(&draft.folder.join(record::FILE))?, existing_names(project)?);
        // A tool that was removed is forgotten. One that was only renamed or moved is not.
        let sources = draft.folder.join("src");
        record.tools.retain(|name, tool| existing.contains_key(name) || sources.join(&tool.file).is_file());
        let server_tools = existing.values().filter(|(_, kind)| matches!(kind, Kind::Tool)).count();
        Ok(Self { draft, record, report: Report { server_tools, ..Report::default() }, existing })
    }

    /// The names of the operations that were imported before, by their positions.
    /// An operation is known by its method and path, or else by its id.
    fn match_earlier(&mut self, document: &Document, operations: &[Operation]) -> Result<HashMap<usize, String>> {
        let by_address: HashMap<String, usize> = operations.iter().map(Operation::address).zip(0..).collect();
        let by_id: HashMap<Option<&str>, usize> = operations.iter().map(Operation::id).zip(0..).collect();
        let (kept, moved): (Vec<_>, Vec<_>) =
            self.record.tools.iter().partition(|(_, tool)| by_address.contains_key(&tool.operation));
        let mut names: HashMap<usize, String> =
            kept.into_iter().map(|(name, tool)| (by_address[&tool.operation], name.clone())).collect();
        for (name, tool) in moved {
            match tool.id.as_deref().and_then(|id| by_id.get(&Some(id))).filter(|at| !names.contains_key(at)) {
                Some(position) => drop(names.insert(*position, name.clone())),
                None => self.report.changes.push(format!(
                    "{name}: {} is no longer in the document. `cargo xtask remove {name}` takes the tool out.",
                    tool.operation
                )),
            }
        }
        // Two APIs in one crate would share one base URL and one secret. Many have a framework's default title.
        let server = main_server(document, operations);
        let is_same = self.record.api == document.title() && self.record.server == server && is_distinctive(&server);
        ensure!(
            self.record.tools.is_empty() || is_same || 2 * names.len() > self.record.tools.len(),
            "tools-{} seems to hold tools of another API, \"{}\", since at least half of them are not in this \
             document. Choose another crate with --crate. If the API is the same, first take out the tools that are \
             gone with `cargo xtask remove NAME`.",
            self.draft.domain,
            printable(&self.record.api)
        );
        self.record.api = document.title().into();
        Ok(names)
    }

    /// Makes the chosen operations. Those that were imported before and are not chosen now are only compared.
    fn make_tools<'b>(
        &mut self,
        api: &Api,
        operations: &'b [Operation],
        chosen: &BTreeSet<usize>,
        earlier_names: &HashMap<usize, String>,
    ) -> Vec<Chosen<'b>> {
        let mut reserved: HashSet<String> = operations.iter().map(|operation| operation.name.clone()).collect();
        let mut tools = Vec::new();
        for (position, operation) in operations.iter().enumerate() {
            let is_chosen = chosen.contains(&position);
            let name = match earlier_names.get(&position) {
                Some(name) => name.clone(),
                None if is_chosen => self.new_name(operation, &mut reserved),
                None => continue,
            };
            let (tool, settings) = match api.tool(operation, &name) {
                Ok(made) => made,
                Err(reason) if is_chosen => {
                    self.report.skip(&format!("{} ({})", operation.label(), operation.address()), &reason);
                    continue;
                }
                Err(reason) => {
                    self.report.changes.push(format!("{name}: it can no longer be imported, since {reason:#}."));
                    continue;
                }
            };
            self.report.listed_tools += 1;
            self.report.listed_bytes += tool.bytes;
            if is_chosen {
                tools.push(Chosen { operation, tool, settings });
            } else {
                self.note_changes(
                    &tool,
                    &format!("To update the tool, import again with `--operation {}`", operation.label()),
                );
            }
        }
        tools
    }

    /// The operation's own name, unless the project has it. `reserved` are the names of the other operations.
    fn new_name(&self, operation: &Operation, reserved: &mut HashSet<String>) -> String {
        let is_taken = |name: &str| {
            let has_file = names::can_be_module(name) && self.draft.folder.join(format!("src/{name}.rs")).exists();
            has_file || self.existing.contains_key(name) || self.record.tools.contains_key(name)
        };
        if !is_taken(&operation.name) {
            return operation.name.clone();
        }
        let wanted = format!("{}_{}", self.draft.domain, operation.name).to_snake_case();
        let room = names::room_beside(&self.draft.project.name);
        let name = free_name(&wanted, room, |name| is_taken(name) || reserved.contains(name));
        eprintln!("note: `{}` is taken, so that tool is called `{name}`.", operation.name);
        reserved.insert(name.clone());
        name
    }

    fn note_changes(&mut self, tool: &Tool, outcome: &str) {
        let name = &tool.blueprint.name;
        let found = self.record.tools.get(name).map(|earlier| differences(&earlier.outline, &tool.outline));
        if let Some(found) = found.filter(|found| !found.is_empty()) {
            self.report.changes.push(format!("{name}: {}. {outcome}.", found.join("; ")));
        }
    }

    fn write_tools(&mut self, tools: Vec<Chosen>) -> Result<()> {
        let sources = self.draft.render(&tools.iter().map(|chosen| &chosen.tool.blueprint).collect::<Vec<_>>())?;
        let mut new = Vec::new();
        for (chosen, source) in tools.iter().zip(sources) {
            match self.record.tools.get(&chosen.tool.blueprint.name).cloned() {
                Some(earlier) => self.update(chosen, earlier, source)?,
                None => {
                    self.declare(chosen)?;
                    self.report.consider_calling(&chosen.tool);
                    new.push((chosen, source));
                }
            }
        }
        self.report.added = new.len();
        self.report.server_tools += new.len();
        let files =
            self.draft.add(new.iter().map(|(chosen, source)| (&chosen.tool.blueprint, source.clone())).collect())?;
        for ((chosen, source), file) in new.iter().zip(files) {
            self.remember(chosen, file_name(&file), fingerprint(source));
        }

        let (file, text) = (self.draft.folder.join(record::FILE), self.record.to_text()?);
        if file.exists() { self.draft.changes.edit(&file, |_| Ok(text)) } else { self.draft.changes.create(file, text) }
    }

    /// Rewrites the file of a tool that was imported before, unless someone has edited it.
    fn update(&mut self, chosen: &Chosen, earlier: Imported, source: String) -> Result<()> {
        let file = self.draft.folder.join("src").join(&earlier.file);
        let text = read(&file).map(|text| normalize(&text)).unwrap_or_default();
        let mut written = fingerprint(&source);
        if text == source {
            self.report.unchanged += 1;
        } else if fingerprint(&text) == earlier.fingerprint && file_name(&file) == earlier.file {
            self.note_changes(&chosen.tool, "Its file is rewritten to match");
            self.declare(chosen)?;
            self.draft.changes.edit(&file, |_| Ok(source))?;
            self.report.updated += 1;
        } else {
            self.note_changes(&chosen.tool, "You have edited its file, so make that change by hand");
            written = earlier.fingerprint;
            self.report.edited += 1;
        }
        self.remember(chosen, earlier.file, written);
        Ok(())
    }

    fn declare(&mut self, chosen: &Chosen) -> Result<()> {
        for setting in &chosen.settings {
            if self.report.settings.iter().all(|earlier| earlier.name != setting.name) {
                let mut setting = setting.clone();
                // A default that the team has changed stays as it is.
                if setting.default.is_some() {
                    setting.default = self.draft.declared_default(&setting.name)?.or(setting.default);
                }
                self.draft.declare(setting.clone())?;
                self.report.settings.push(setting);
            }
        }
        Ok(())
    }

    fn remember(&mut self, Chosen { operation, tool, .. }: &Chosen, file: String, fingerprint: String) {
        let (id, outline) = (operation.id().map(String::from), tool.outline.clone());
        let imported = Imported { operation: operation.address(), id, file, fingerprint, outline };
        self.record.tools.insert(tool.blueprint.name.clone(), imported);
    }
}
