//! Puts one exercise back as it began. It touches only that lesson's files, and keeps a copy of each.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use kit_project::{Project, read};

use super::lesson::Lesson;
use super::markdown::blocks;
use super::shell::Shell;
use crate::files;

pub fn run(project: &Project, lesson: &Lesson) -> Result<()> {
    let page = files::normalize(&read(&project.path(&lesson.page))?);
    let mut has_changed = false;
    for name in &lesson.files {
        let (path, start) = (project.path(name), blocks(&page).find(|block| block.file() == Some(name)));
        let start = start.map(|block| block.contents().into_bytes());
        match files::contents(&path)? {
            current if current == start => continue,
            Some(current) => say!("Your version is kept as {}.", keep_copy(project, &path, &current)?),
            None if is_yet_to_be_generated(&path) => continue,
            None => {}
        }
        if let Some(start) = start {
            files::write(&path, &start, None)?;
        }
        has_changed = true;
    }
    if let Some(command) = lesson.undo.as_ref().filter(|_| has_changed) {
        let status = Shell::new(project)?.command(command)?.status().context("cannot run cargo")?;
        ensure!(status.success(), "`{command}` failed, so the lesson is not reset.");
    }
    let outcome = if has_changed { "is back at its start" } else { "has nothing to reset" };
    say!("The exercise of lesson {} {outcome}. Read {}.", lesson.number, lesson.page);
    Ok(())
}

/// Such a file must not be written, because it would be in the generator's way.
fn is_yet_to_be_generated(missing: &Path) -> bool {
    let module = format!("mod {};", missing.file_stem().unwrap_or_default().display());
    let is_in_a_crate = missing.parent().is_some_and(|folder| folder.ends_with("src"));
    is_in_a_crate && !read(&missing.with_file_name("lib.rs")).is_ok_and(|lib| lib.contains(&module))
}

/// Gives the copy's name. An earlier copy is never replaced.
fn keep_copy(project: &Project, path: &Path, contents: &[u8]) -> Result<String> {
    let mut copies = (1..).map(|number| path.with_added_extension(format!("{number}.bak")));
    let copy = copies.find(|copy| !copy.exists()).context("no name is free")?;
    files::write(&copy, contents, Some(path.metadata()?.permissions()))?;
    Ok(project.show(&copy))
}
