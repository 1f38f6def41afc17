//! `--list`, and choosing operations by flags or by asking.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use kit_tasks::generator::{Options, ask, require_terminal};
use kit_tasks::say;

use crate::operation::Operation;
use crate::text::{plain, printable};

const WIDEST_COLUMN: usize = 50;
const MOST_SUGGESTIONS: usize = 3;

/// Shows the operations that the flags choose, or all of them.
pub fn list(operations: &[Operation], options: &Options) -> Result<()> {
    let chosen = by_flags(operations, options)?.unwrap_or_else(|| (0..operations.len()).collect());
    for (tag, members) in by_tag(operations, chosen.iter().copied()) {
        say!("{} ({})\n{}", printable(tag), members.len(), table(&members));
    }
    let count = if chosen.len() == 1 { "one operation".into() } else { format!("{} operations", chosen.len()) };
    eprintln!("This list has {count}. Choose what to import with --operation ID, --tag TAG or --all.");
    Ok(())
}

/// The positions of the chosen operations.
pub fn choose(operations: &[Operation], options: &Options) -> Result<BTreeSet<usize>> {
    if let Some(chosen) = by_flags(operations, options)? {
        return Ok(chosen);
    }
    require_terminal(
        "no operation was chosen. Choose with --operation ID, --tag TAG or --all, or run this in a terminal to be \
         asked. Add --list to see the operations.",
    );
    by_asking(operations)
}

fn by_flags(operations: &[Operation], options: &Options) -> Result<Option<BTreeSet<usize>>> {
    let mut chosen = BTreeSet::from_iter((0..operations.len()).filter(|_| options.all));
    for id in &options.operations {
        let found = with_id(operations, id);
        ensure!(!found.is_empty(), "{}", unknown("operation", id, operations.iter().map(Operation::label)));
        chosen.extend(found);
    }
    for tag in &options.tags {
        let found = with_tag(operations, tag);
        ensure!(!found.is_empty(), "{}", unknown("tag", tag, operations.iter().flat_map(Operation::tags)));
        chosen.extend(found);
    }
    Ok(Some(chosen).filter(|chosen| !chosen.is_empty()))
}

fn by_asking(operations: &[Operation]) -> Result<BTreeSet<usize>> {
    let tags = by_tag(operations, 0..operations.len());
    let counts: Vec<String> =
        tags.iter().map(|(tag, members)| format!("{} ({})", printable(tag), members.len())).collect();
    eprintln!("The document has {} operations, under these tags:\n  {}", operations.len(), counts.join("\n  "));
    eprintln!("Type a tag, an operation's id or `all`. Type `list TAG` to see a tag's operations.");
    let mut chosen = BTreeSet::new();
    loop {
        let answer = ask(&format!("You have chosen {}. Add more, or press Enter to finish:", chosen.len()))?;
        if let Some(members) = answer.strip_prefix("list ").and_then(|tag| tags.get(tag.trim())) {
            eprintln!("{}", table(members));
            continue;
        }
        let found = match answer.as_str() {
            "" if chosen.is_empty() => bail!("nothing was chosen, so nothing was changed."),
            "" => return Ok(chosen),
            "all" => return Ok((0..operations.len()).collect()),
            name => [with_id(operations, name), with_tag(operations, name)].concat(),
        };
        if found.is_empty() {
            let names = operations.iter().map(Operation::label).chain(tags.keys().copied());
            eprintln!("{}", unknown("tag or operation", &answer, names));
        }
        chosen.extend(found);
    }
}

fn with_id(operations: &[Operation], id: &str) -> Vec<usize> {
    let by_label = positions(operations, |operation| operation.label() == id);
    if by_label.is_empty() { positions(operations, |operation| operation.name == id) } else { by_label }
}

fn with_tag(operations: &[Operation], tag: &str) -> Vec<usize> {
    positions(operations, |operation| operation.tags().iter().any(|other| other.eq_ignore_ascii_case(tag)))
}

fn positions(operations: &[Operation], is_wanted: impl Fn(&Operation) -> bool) -> Vec<usize> {
    (0..operations.len()).filter(|position| is_wanted(&operations[*position])).collect()
}

fn by_tag<'a, 'b>(
    operations: &'b [Operation<'a>],
    chosen: impl Iterator<Item = usize>,
) -> BTreeMap<&'a str, Vec<&'b Operation<'a>>> {
    let mut tags: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for operation in chosen.map(|position| &operations[position]) {
        for tag in operation.tags() {
            tags.entry(tag).or_default().push(operation);
        }
    }
    tags
}

fn table(operations: &[&Operation]) -> String {
    let width = operations.iter().map(|operation| operation.label().len()).max().unwrap_or(0).min(WIDEST_COLUMN);
    let row = |operation: &&Operation| {
        let about = ["summary", "description"].iter().find_map(|key| operation.inherited(key).as_str());
        let (label, about) = (operation.label(), plain(about.unwrap_or_default(), 80));
        printable(format!("  {label:width$}  {}  {about}", operation.address()).trim_end()) + "\n"
    };
    operations.iter().map(row).collect()
}

fn unknown<'a>(what: &str, typed: &str, known: impl Iterator<Item = &'a str>) -> String {
    let mut known = Vec::from_iter(known.collect::<BTreeSet<_>>());
    let typed_start: String = typed.to_lowercase().chars().take(200).collect();
    known.sort_by_cached_key(|name| strsim::levenshtein(&name.to_lowercase(), &typed_start));
    let nearest: Vec<String> =
        known.iter().take(MOST_SUGGESTIONS).map(|name| format!("`{}`", printable(name))).collect();
    format!("the document has no {what} `{typed}`. The nearest are {}. Use --list to see them all.", nearest.join(", "))
}
