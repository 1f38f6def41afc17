//! Decides whether an exercise is done, by what the server does and by the lesson's test.

use std::collections::HashSet;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use kit_project::{Profile, Project, QUIET_WITH_PROGRESS, SERVER_PACKAGE};

use super::lesson::{Check, Ending, Lesson, Test};
use super::shell::{Shell, without_cargo_output};
use crate::interrupt;

pub struct Judge<'a> {
    project: &'a Project,
    built: HashSet<String>,
}

/// The first thing about an exercise that is not right yet.
pub struct Shortfall {
    pub goal: String,
    pub command: String,
    pub output: String,
}

impl<'a> Judge<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, built: HashSet::new() }
    }

    /// Builds the server, the client and `more`, in the learner's sight. No check then waits for a build.
    pub fn build(&mut self, more: &[String]) -> Result<()> {
        for package in [SERVER_PACKAGE, "client"].into_iter().chain(more.iter().map(String::as_str)) {
            if self.built.insert(package.into()) {
                let mut cargo = self.project.build_command(package, Profile::Dev);
                let build = cargo.args(QUIET_WITH_PROGRESS).output().context("cannot run cargo")?;
                ensure!(
                    build.status.success(),
                    "your code does not compile. Fix the errors above. No progress is lost."
                );
            }
        }
        Ok(())
    }

    pub fn shortfall_of(&mut self, lesson: &Lesson) -> Result<Option<Shortfall>> {
        self.build(&lesson.builds)?;
        let shortfall = first_failed_check(Shell::new(self.project)?, lesson);
        // A command that a signal has ended says nothing about the exercise.
        interrupt::check()?;
        match (shortfall, &lesson.test) {
            (None, Some(test)) => self.shortfall_of_test(test),
            (shortfall, _) => Ok(shortfall),
        }
    }

    fn shortfall_of_test(&self, Test { package, module }: &Test) -> Result<Option<Shortfall>> {
        let arguments = ["test", "--package", package, "--lib", &format!("{module}::")];
        let mut cargo = self.project.command("cargo");
        cargo.args(arguments).args(QUIET_WITH_PROGRESS).env("RUST_BACKTRACE", "0").stderr(Stdio::inherit());
        let run = cargo.output().context("cannot run cargo")?;
        let output = String::from_utf8_lossy(&run.stdout).into_owned();
        let goal = match run.status.success() {
            true if has_words(&output, "0 passed") => format!("The tool works, but its test is gone from {module}.rs."),
            true => return Ok(None),
            false => format!("The server does what it should, but the test in {module}.rs must pass too."),
        };
        Ok(Some(Shortfall { goal, command: format!("cargo {}", arguments.join(" ")), output }))
    }
}

fn first_failed_check(mut shell: Shell, lesson: &Lesson) -> Option<Shortfall> {
    if let Some(command) = &lesson.server
        && let Err(error) = shell.start_server(command)
    {
        let goal = "This server must start.".into();
        return Some(Shortfall { goal, command: command.clone(), output: format!("{error:#}") });
    }
    lesson.checks.iter().find_map(|check| {
        Some(Shortfall {
            output: output_if_wrong(&shell, check)?,
            goal: check.goal.clone(),
            command: check.run.clone(),
        })
    })
}

fn output_if_wrong(shell: &Shell, check: &Check) -> Option<String> {
    let run = match shell.output_of(&check.run) {
        Ok(run) => run,
        Err(error) => return Some(format!("{error:#}")),
    };
    let (stdout, stderr) =
        (String::from_utf8_lossy(&run.stdout), without_cargo_output(&String::from_utf8_lossy(&run.stderr)));
    let ending = if run.status.success() { Ending::InSuccess } else { Ending::InFailure };
    let fits = |text: &str, wanted: &Option<String>, unwanted: &Option<String>| {
        wanted.iter().all(|words| has_words(text, words)) && !unwanted.iter().any(|words| has_words(text, words))
    };
    let is_right = [ending, Ending::EitherWay].contains(&check.ends)
        && fits(&stdout, &check.stdout_has, &check.stdout_lacks)
        && fits(&stderr, &check.stderr_has, &check.stderr_lacks);
    (!is_right).then(|| format!("{stderr}\n{stdout}"))
}

/// Whether `words` stand in `text`, and not only as a part of a longer word or number.
fn has_words(text: &str, words: &str) -> bool {
    text.match_indices(words).any(|(start, _)| {
        !text[..start].ends_with(char::is_alphanumeric)
            && !text[start + words.len()..].starts_with(char::is_alphanumeric)
    })
}

#[cfg(test)]
mod tests {
    use super::has_words;

    #[test]
    fn an_answer_may_be_worded_in_any_way() {
        assert!(has_words("144", "144") && has_words("The square of 12 is 144.", "144"));
        assert!(!has_words("1440", "144") && !has_words("ok. 10 passed", "0 passed"));
    }
}
