//! `contract`: records what callers rely on, or lists what has changed since.

use anyhow::{Result, ensure};
use clap::Args;
use kit_project::Project;
use kit_project::describe::Change;

use crate::{files, probe};

const FILE: &str = "contract.json";

#[derive(Args)]
pub struct Options {
    /// Record the server as it is now
    #[arg(long)]
    accept: bool,
}

pub fn run(project: &Project, options: &Options) -> Result<()> {
    ensure!(
        options.accept || project.path(FILE).exists(),
        "there is no {FILE} yet. To record one, run `cargo xtask contract --accept`."
    );
    let server = project.build_server()?;
    if options.accept {
        let contract = probe::describe(&server)?.contract;
        files::write(&project.path(FILE), format!("{contract:#}\n").as_bytes(), None)?;
        say!("Recorded {FILE}. Commit it: `cargo test` now fails on a change that would break callers.");
        return Ok(());
    }
    let output = project.command(server).args(["--changes-since", FILE]).output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr).trim_start_matches("error: ").trim_end()
    );
    let changes: Vec<Change> = serde_json::from_slice(&output.stdout)?;
    for change in &changes {
        say!("{change}");
    }
    if changes.is_empty() {
        say!("The server matches {FILE}.");
    }
    let is_breaking = changes.iter().any(|change| change.breaking);
    ensure!(!is_breaking, "these changes would break callers. Undo them, or run `cargo xtask contract --accept`.");
    Ok(())
}
