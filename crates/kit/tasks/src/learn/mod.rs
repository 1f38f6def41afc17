//! `learn`: checks the tutorial's exercises against the learner's own server.

mod course;
mod judge;
mod lesson;
mod markdown;
mod practice;
mod progress;
mod reset;
mod shell;
mod transcript;
mod watch;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use kit_project::{Project, read};

use self::course::Course;

#[derive(Args)]
pub struct Options {
    /// Check only this lesson, and fail if it is not done
    lesson: Option<usize>,
    /// Check every lesson, also those that were done before and those after the first that is not
    #[arg(long, group = "action", conflicts_with = "lesson")]
    all: bool,
    /// Check again whenever you save a file
    #[arg(long, group = "action", conflicts_with = "lesson")]
    watch: bool,
    /// Show a hint for LESSON, or else for the lesson that you are on
    #[arg(long, group = "action")]
    hint: bool,
    /// Put the exercise of LESSON back as it began. Your version is kept in a .bak file
    #[arg(long, group = "action", requires = "lesson")]
    reset: bool,
    /// Serve the tutorial's practice API and stand-in model on this address
    #[arg(long, value_name = "ADDRESS", exclusive = true)]
    practice: Option<std::net::SocketAddr>,
    /// Carry out a page's steps up to its exercise, and check their output. This changes the project
    #[arg(long, value_name = "PAGE", exclusive = true)]
    replay: Option<PathBuf>,
}

pub fn run(project: &Project, options: &Options) -> Result<()> {
    if let Some(address) = options.practice {
        return practice::serve(address);
    }
    if let Some(page) = &options.replay {
        return transcript::play(project, &read(page)?);
    }
    let course = Course::load(project)?;
    match options.lesson.map(|number| course.lesson(number)).transpose()? {
        Some(lesson) if options.reset => reset::run(project, lesson),
        lesson if options.hint => course::show_hint(
            lesson.or(course.current()).context("every lesson is done. To see a hint, name its lesson.")?,
        ),
        Some(lesson) => {
            ensure!(course.check_one(lesson)?, "lesson {} is not done yet.", lesson.number);
            Ok(())
        }
        None if options.watch => watch::run(project, &course),
        None => course.check(options.all).map(drop),
    }
}
