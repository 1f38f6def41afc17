//! `contract`: records what callers rely on, or lists what has changed since.

use anyhow::{Result, ensure};
use clap::Args;

use crate::project::Project;
use crate::{changes, probe};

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
        "there is no {FILE} yet. `cargo xtask contract --accept` records one."
    );
    let server = project.build_server()?;
    if options.accept {
        let contract = probe::describe(&server)?.contract;
        changes::write(&project.path(FILE), format!("{contract:#}\n").as_bytes(), None)?;
        say!("Recorded {FILE}. Commit it: `cargo test` now fails on a change that would break callers.");
        return Ok(());
    }
    let output = project.command(server).args(["--changes-since", FILE]).output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr).trim_start_matches("error: ").trim_end()
    );
    let changes = String::from_utf8(output.stdout)?;
    say!("{}", if changes.is_empty() { "The server matches contract.json." } else { changes.trim_end() });
    let is_breaking = changes.lines().any(|line| line.starts_with("BREAKING"));
    ensure!(!is_breaking, "these changes would break callers. Undo them, or run `cargo xtask contract --accept`.");
    Ok(())
}
