//! The project around the current folder: its root, its name and its variables.

use std::env;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::env_file::EnvFile;
use crate::files::read;

/// Holds the server's name, and marks the project's root.
const NAME_FILE: &str = "crates/server/name.txt";

/// A workspace that was made from the starter kit.
#[derive(Clone)]
#[non_exhaustive]
pub struct Project {
    /// The folder that holds the workspace's `Cargo.toml`.
    pub root: PathBuf,
    /// The server's name.
    pub name: String,
}

impl Project {
    /// The project around the current folder. It is an error if there is none.
    pub fn find() -> Result<Self> {
        Self::containing(&env::current_dir()?)?.with_context(|| {
            format!("this folder is not in a project, which would have the file {NAME_FILE}. Run this inside one.")
        })
    }

    /// The project that `folder` is in, if any.
    pub fn containing(folder: &Path) -> Result<Option<Self>> {
        let Some(root) = folder.ancestors().find(|folder| folder.join(NAME_FILE).exists()) else { return Ok(None) };
        Ok(Some(Self { root: root.into(), name: read(&root.join(NAME_FILE))?.trim().into() }))
    }

    /// The full path of a file in the project.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// `path` as people want to read it: relative to the project if it is inside.
    pub fn show(&self, path: &Path) -> String {
        match path.strip_prefix(&self.root) {
            Ok(inside) => inside.to_string_lossy().replace('\\', "/"),
            Err(_) => path.display().to_string(),
        }
    }

    /// Reads the project's `.env`, which need not exist.
    pub fn env_file(&self) -> Result<EnvFile> {
        EnvFile::read(&self.path(".env"))
    }

    /// A variable from the environment, or else from `.env`. It is an error if `.env` cannot be read.
    pub fn variable(&self, name: &str) -> Result<Option<String>> {
        Ok(self.env_file()?.variable(name))
    }

    /// Makes other generators wait until the file is dropped, so that two do not lose each other's edits.
    pub fn lock(&self) -> Result<File> {
        let mut hasher = DefaultHasher::new();
        (&self.root, env::home_dir()).hash(&mut hasher);
        let path = env::temp_dir().join(format!("xtask-{:x}.lock", hasher.finish()));
        let file = File::options().append(true).create(true).open(&path);
        file.and_then(|file| file.lock().map(|()| file)).with_context(|| format!("cannot lock {}", path.display()))
    }
}
