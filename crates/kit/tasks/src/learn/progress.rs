//! Remembers which lessons are done, so that they need not be checked again until their files change.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use anyhow::Result;
use kit_project::Project;

use super::lesson::Lesson;
use crate::files;

pub struct Progress<'a>(&'a Project);

impl<'a> Progress<'a> {
    pub fn of(project: &'a Project) -> Self {
        Self(project)
    }

    pub fn is_done(&self, lesson: &Lesson) -> bool {
        fs::read_to_string(self.file(lesson)).is_ok_and(|passed| passed == self.version_of(lesson))
    }

    /// A text that changes whenever one of the lesson's files does.
    pub fn version_of(&self, lesson: &Lesson) -> String {
        let mut hasher = DefaultHasher::new();
        lesson.files.iter().for_each(|file| fs::read(self.0.path(file)).ok().hash(&mut hasher));
        format!("{:x}", hasher.finish())
    }

    /// Notes the version that has passed, or that none has.
    pub fn record(&self, lesson: &Lesson, passed: Option<String>) -> Result<()> {
        files::write(&self.file(lesson), passed.unwrap_or_default().as_bytes(), None)
    }

    /// It is in `target`, because the checks can always find it out again.
    fn file(&self, lesson: &Lesson) -> PathBuf {
        self.0.path(format!("target/learn/{}", lesson.number))
    }
}
