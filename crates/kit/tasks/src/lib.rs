//! The commands of `cargo xtask`: the generator, and the other commands that work on a project.
//!
//! A project's `xtask/src/main.rs` calls [`main`], and may add commands of its own. This crate
//! depends on no tool crate, so it still runs while a tool does not compile.
#![warn(missing_docs)]

/// `println!` that returns the error, so that a closed pipe is no panic.
#[doc(hidden)]
#[macro_export]
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write as _;
        writeln!(std::io::stdout(), $($text)*)?
    }};
}

#[allow(missing_docs, reason = "it is public only through `generator`")]
mod changes;
mod commands;
mod contract;
mod deploy;
mod dev;
mod env_example;
mod files;
#[doc(hidden)]
pub mod generator;
mod git;
mod hosts;
#[allow(missing_docs, reason = "it is public only through `generator`")]
mod import;
mod interrupt;
#[allow(missing_docs, reason = "it is public only through `generator`")]
mod inventory;
mod launcher;
mod learn;
mod manifest;
#[allow(missing_docs, reason = "it is public only through `generator`")]
mod new;
mod package;
mod probe;
mod remove;
mod rust_source;
mod rustfmt;
mod server_copy;
mod templates;
mod upgrade;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

pub use anyhow::Result;
use clap::{ArgMatches, Command, FromArgMatches, Subcommand};
pub use kit_project::Project;
use kit_project::colour::{self, BAD, paint};

use crate::commands::KitCommand;

/// Runs the command that the command line names, and reports its error.
///
/// The variants of `C` are the project's own commands, which `run_own` carries out. `--help` lists
/// them after the kit's. One that has the name of a command of the kit takes its place.
pub fn main<C: Subcommand>(run_own: impl FnOnce(&Project, C) -> Result<()>) -> ExitCode {
    exit_code(run(&command_line::<C>().get_matches(), run_own))
}

/// The whole of the launcher's `main`. It builds the stdio server and runs a copy, or with `--dev` does as `dev`.
pub fn launcher() -> ExitCode {
    launcher::run().unwrap_or_else(|error| exit_code(Err(error)))
}

/// Reports a command's error, if it has one.
#[doc(hidden)]
pub fn exit_code(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if error.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    report(&error);
    interrupt::exit_if_requested();
    ExitCode::FAILURE
}

fn report(error: &anyhow::Error) {
    let _ = writeln!(colour::stderr(), "{} {error:#}", paint(BAD, "error:"));
}

fn command_line<C: Subcommand>() -> Command {
    let kit = KitCommand::augment_subcommands(Command::new("kit"));
    let own = C::augment_subcommands(Command::new("own"));
    let commands = kit.get_subcommands().filter(|command| !C::has_subcommand(command.get_name()));
    let commands = commands.chain(own.get_subcommands()).cloned();
    Command::new("xtask")
        .bin_name("cargo xtask")
        .about("The generator and the other project commands")
        .after_help("Example:\n  cargo xtask new-tool greet --arg name:string --try")
        .subcommands(commands.enumerate().map(|(position, command)| command.display_order(position)))
        .subcommand_required(true)
        .arg_required_else_help(true)
}

fn run<C: Subcommand>(matches: &ArgMatches, run_own: impl FnOnce(&Project, C) -> Result<()>) -> Result<()> {
    let project = Project::find()?;
    if matches.subcommand_name().is_some_and(C::has_subcommand) {
        run_own(&project, C::from_arg_matches(matches)?)
    } else {
        KitCommand::from_arg_matches(matches)?.run(&project)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Subcommand)]
    enum NoCommands {}

    #[test]
    fn every_help_has_examples_that_parse_and_describes_each_argument() {
        let xtask = command_line::<NoCommands>();
        for command in xtask.get_subcommands().chain([&xtask]) {
            assert!(command.get_arguments().all(|argument| argument.get_help().is_some()), "{command}");
            for example in command.get_after_help().unwrap().to_string().lines().skip(1) {
                xtask.clone().try_get_matches_from(&shlex::split(example).unwrap()[1..]).unwrap();
            }
        }
    }
}
