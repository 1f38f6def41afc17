//! `learn --watch`: checks again whenever the learner saves a file.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use kit_project::Project;

use super::course::{Course, show_hint};
use crate::files::modification_times;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub fn run(project: &Project, course: &Course) -> Result<()> {
    let typed = typed_lines();
    let of_lessons: Vec<PathBuf> =
        course.lessons.iter().flat_map(|lesson| &lesson.files).map(|file| project.path(file)).collect();
    loop {
        let checked = modification_times(project, &of_lessons);
        match course.check(false) {
            Ok(true) => return Ok(()),
            Ok(false) => {}
            Err(error) => {
                crate::interrupt::check()?;
                crate::report(&error);
            }
        }
        say!("\nWaiting for you to save a file. Type h for a hint or q to quit, and press Enter.");
        while modification_times(project, &of_lessons) == checked {
            match typed.try_recv().as_deref().map(str::trim) {
                Ok("h") => course.current().map_or(Ok(()), show_hint)?,
                Ok("q") => return Ok(()),
                _ => thread::sleep(POLL_INTERVAL),
            }
        }
        say!("\nA file has changed, so the lessons are checked again.\n");
    }
}

fn typed_lines() -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || std::io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    receiver
}
