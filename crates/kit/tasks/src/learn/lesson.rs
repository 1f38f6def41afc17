//! The lessons, as `docs/tutorial/lessons.toml` describes them.

use anyhow::{Context, Result};
use kit_project::{Project, read};
use serde::Deserialize;

const FOLDER: &str = "docs/tutorial";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    lesson: Vec<Lesson>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    #[serde(skip)]
    pub number: usize,
    /// The first line of its page.
    #[serde(skip)]
    pub title: String,
    /// The page's path in the project. The manifest gives only its name.
    pub page: String,
    /// The files that the exercise changes or makes.
    pub files: Vec<String>,
    /// For an exercise that is done with a command, the command that takes it back.
    pub undo: Option<String>,
    /// The packages that the checks need, besides the stdio server and the client.
    #[serde(default)]
    pub builds: Vec<String>,
    /// A command that must be running during the checks.
    pub server: Option<String>,
    pub test: Option<Test>,
    pub hint: String,
    #[serde(rename = "check")]
    pub checks: Vec<Check>,
}

/// The tests in one module.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Test {
    pub package: String,
    pub module: String,
}

/// A command, and what it must do. Each text is looked for as whole words, anywhere in the output.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// The sentence that a learner sees if the check fails.
    pub goal: String,
    pub run: String,
    #[serde(default)]
    pub ends: Ending,
    pub stdout_has: Option<String>,
    pub stdout_lacks: Option<String>,
    pub stderr_has: Option<String>,
    pub stderr_lacks: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    #[default]
    InSuccess,
    InFailure,
    EitherWay,
}

pub fn load(project: &Project) -> Result<Vec<Lesson>> {
    let file = format!("{FOLDER}/lessons.toml");
    let manifest: Manifest =
        toml_edit::de::from_str(&read(&project.path(&file))?).with_context(|| format!("{file} is not valid"))?;
    let complete = |(number, lesson): (usize, Lesson)| {
        let page = format!("{FOLDER}/{}", lesson.page);
        let title = read(&project.path(&page))?.lines().next().unwrap_or_default().trim_start_matches("# ").into();
        Ok(Lesson { number, title, page, ..lesson })
    };
    (1..).zip(manifest.lesson).map(complete).collect()
}
