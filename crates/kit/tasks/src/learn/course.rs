//! Goes through the lessons, and tells the learner where they stand.

use std::io::Write;

use anyhow::{Context, Result};
use kit_project::Project;
use kit_project::colour::{FAINT, GOOD, NAME, PENDING, paint, stdout};

use super::judge::{Judge, Shortfall};
use super::lesson::{self, Lesson};
use super::progress::Progress;

const MOST_LINES_SHOWN: usize = 25;

pub struct Course<'a> {
    project: &'a Project,
    progress: Progress<'a>,
    pub lessons: Vec<Lesson>,
}

impl<'a> Course<'a> {
    pub fn load(project: &'a Project) -> Result<Self> {
        Ok(Self { project, progress: Progress::of(project), lessons: lesson::load(project)? })
    }

    pub fn lesson(&self, number: usize) -> Result<&Lesson> {
        let lesson = self.lessons.iter().find(|lesson| lesson.number == number);
        lesson.with_context(|| format!("there is no lesson {number}. Choose one from 1 to {}.", self.lessons.len()))
    }

    /// The first lesson that is not known to be done.
    pub fn current(&self) -> Option<&Lesson> {
        self.lessons.iter().find(|lesson| !self.progress.is_done(lesson))
    }

    /// Checks the lessons up to the first that is not done, or else `all` of them. Gives whether the course is done.
    pub fn check(&self, all: bool) -> Result<bool> {
        let (mut judge, mut first_open) = (Judge::new(self.project), None);
        if all || self.current().is_some() {
            judge.build(&[])?;
        }
        for lesson in &self.lessons {
            if !all && self.progress.is_done(lesson) {
                show_status(lesson, true)?;
            } else if !all && first_open.is_some() {
                writeln!(stdout(), "{}", paint(FAINT, format!("[     ] {}", lesson.title)))?;
            } else if let Some(shortfall) = self.judge(&mut judge, lesson)? {
                first_open.get_or_insert((lesson, shortfall));
            }
        }
        match &first_open {
            Some((lesson, shortfall)) => show_next_step(lesson, shortfall)?,
            None => {
                writeln!(stdout(), "\n{} Go on with docs/writing-tools.md.", paint(GOOD, "That is the whole course."))?
            }
        }
        Ok(first_open.is_none())
    }

    /// Gives whether `lesson` is done.
    pub fn check_one(&self, lesson: &Lesson) -> Result<bool> {
        let shortfall = self.judge(&mut Judge::new(self.project), lesson)?;
        match (&shortfall, self.lessons.get(lesson.number)) {
            (Some(shortfall), _) => show_next_step(lesson, shortfall)?,
            (None, Some(next)) => writeln!(stdout(), "\nRead {} next.", paint(NAME, &next.page))?,
            (None, None) => {}
        }
        Ok(shortfall.is_none())
    }

    fn judge(&self, judge: &mut Judge, lesson: &Lesson) -> Result<Option<Shortfall>> {
        // A file that is saved during the checks must not count as checked.
        let version = self.progress.version_of(lesson);
        let shortfall = judge.shortfall_of(lesson)?;
        self.progress.record(lesson, shortfall.is_none().then_some(version))?;
        show_status(lesson, shortfall.is_none())?;
        Ok(shortfall)
    }
}

pub fn show_hint(lesson: &Lesson) -> Result<()> {
    let heading = paint(PENDING, format!("A hint for lesson {}", lesson.title));
    Ok(writeln!(stdout(), "{heading}\n\n{}", lesson.hint.trim())?)
}

fn show_status(lesson: &Lesson, is_done: bool) -> Result<()> {
    let status = if is_done { paint(GOOD, "[done ]") } else { paint(PENDING, "[to do]") };
    Ok(writeln!(stdout(), "{status} {}", lesson.title)?)
}

fn show_next_step(lesson: &Lesson, Shortfall { goal, command, output }: &Shortfall) -> Result<()> {
    let (number, mut stdout) = (lesson.number, stdout());
    writeln!(stdout, "\n{} {goal}\n", paint(PENDING, format!("Lesson {number} is not done yet.")))?;
    writeln!(stdout, "    $ {command}")?;
    let lines: Vec<&str> = output.trim().lines().collect();
    let left_out = lines.len().saturating_sub(MOST_LINES_SHOWN);
    if left_out > 0 {
        writeln!(stdout, "    ...")?;
    }
    for line in &lines[left_out..] {
        writeln!(stdout, "    {line}")?;
    }
    writeln!(stdout, "\nRead {}, and do its exercise.", paint(NAME, &lesson.page))?;
    Ok(writeln!(stdout, "For a hint, run {}.", paint(NAME, format!("cargo xtask learn {number} --hint")))?)
}
