//! `new-prompt`.

use anyhow::Result;
use kit_project::Project;

use super::draft::{Draft, say_next};
use super::options::Common;
use super::questions::{ask_for_arguments, ask_if_unnamed};
use crate::inventory::Kind;

pub fn run(project: &Project, mut options: Common) -> Result<()> {
    if ask_if_unnamed(project, &mut options, "review_code")? {
        ask_for_arguments(&mut options.arguments, |_| Ok(()))?;
    }
    let mut draft = Draft::new(project, &options.domain)?;
    let blueprint = draft.blueprint(Kind::Prompt, &options)?;
    let file = draft.add_one(&blueprint, Vec::new())?;
    if options.dry_run {
        return draft.changes.show_diff();
    }
    draft.changes.apply()?;
    say_next(&file, &format!("prompt {}{}", blueprint.name, options.sample_pairs()))
}
