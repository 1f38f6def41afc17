//! `uninstall`: takes our entry out of the config file, and its secrets out of the backups.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use kit_project::hosts::Machine;
use kit_project::{Project, read};

use super::config_file::ConfigFile;
use super::installation::Installation;
use super::options::Selection;
use super::{backups, replace, written_secrets};

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// The config file, if it is not in the host's usual place
    #[arg(long, value_name = "FILE")]
    path: Option<PathBuf>,
    /// Show the change, and make none
    #[arg(long)]
    dry_run: bool,
    /// Remove the entry though this project did not make it
    #[arg(long)]
    force: bool,
}

pub fn run(project: &Project, options: &Options) -> Result<()> {
    let (selection, machine) = (&options.selection, &Machine::current()?);
    let (name, path) = (selection.name(project), selection.file(project, machine, options.path.as_deref())?);
    let (installation, env) = (Installation::new(project, machine, name), project.env_file()?);
    let file = ConfigFile::open(selection.host, &path)?;
    match file.entry(name) {
        Some(entry) => {
            let may_remove = installation.owns(&path, entry) || options.force;
            ensure!(
                may_remove,
                "this project did not make the entry `{name}` in {}. To remove it anyway, add --force.",
                path.display()
            );
            remove_entry(&file, name, options.dry_run)?;
        }
        None => say!("{} has no entry `{name}`.", path.display()),
    }
    // The backups may hold secrets even if the entry was already gone.
    if !options.dry_run {
        let erased = written_secrets::erase(&env, &installation, selection.host, &path, name)?;
        installation.set_consent(&path, None)?;
        if erased > 0 {
            eprintln!("note: the entry's secrets were erased from {erased} of the file's backups.");
        }
    }
    Ok(())
}

fn remove_entry(file: &ConfigFile, name: &str, dry_run: bool) -> Result<()> {
    let earlier: Vec<String> = backups::of(&file.path).iter().filter_map(|backup| read(backup).ok()).collect();
    let edited = file.without(name, earlier.iter().cloned().chain([String::new()]))?;
    if dry_run {
        say!("{}", file.diff_to(&edited, name)?);
        return Ok(());
    }
    backups::save(file, &edited, false)?;
    let was_made_by_install = edited.text.is_empty() && !earlier.contains(&edited.text) && !file.path.is_symlink();
    if was_made_by_install {
        replace::remove_if_empty(&file.path)?;
    }
    say!("Removed `{name}` from {}. Restart the host.", file.path.display());
    Ok(())
}
