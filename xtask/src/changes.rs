//! Changes to files: planned first, then shown or made, all or none.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use similar::TextDiff;

use crate::project::{Project, read};

pub struct Changes<'a> {
    project: &'a Project,
    /// Each file's new text, or `None` to delete it.
    planned: BTreeMap<PathBuf, Option<String>>,
}

impl<'a> Changes<'a> {
    pub fn new(project: &'a Project) -> Self {
        Self { project, planned: BTreeMap::new() }
    }

    pub fn create(&mut self, path: PathBuf, text: String) -> Result<()> {
        ensure!(
            path.symlink_metadata().is_err(),
            "{} exists, and is never overwritten. Move it away first.",
            self.project.show(&path)
        );
        self.planned.insert(path, Some(text));
        Ok(())
    }

    pub fn delete(&mut self, path: PathBuf) {
        self.planned.insert(path, None);
    }

    /// The file's text as the changes so far would leave it.
    pub fn text(&self, path: &Path) -> Result<String> {
        self.planned.get(path).cloned().flatten().map_or_else(|| read(path), Ok)
    }

    /// `change` sees and gives LF line ends. A file that had CRLF keeps it.
    pub fn edit(&mut self, path: &Path, change: impl FnOnce(&str) -> Result<String>) -> Result<()> {
        let before = self.text(path)?;
        let after = change(&before.replace("\r\n", "\n"))
            .with_context(|| format!("cannot edit {}", self.project.show(path)))?;
        let after = line_ends_like(&before, &after);
        if after != before {
            self.planned.insert(path.into(), Some(after));
        }
        Ok(())
    }

    /// Like [`Self::edit`], followed by rustfmt.
    pub fn edit_rust(&mut self, path: &Path, change: impl FnOnce(&str) -> Result<String>) -> Result<()> {
        let project = self.project;
        self.edit(path, |source| rustfmt(project, change(source)?))
    }

    pub fn show_diff(&self) -> Result<()> {
        for (path, after) in &self.planned {
            say!(
                "{}",
                diff(&self.project.show(path), &read(path).unwrap_or_default(), after.as_deref().unwrap_or_default())
            );
        }
        Ok(())
    }

    /// Makes the changes and runs `check`. If anything fails, every file is put back.
    pub fn apply<T>(self, check: impl FnOnce() -> Result<T>) -> Result<T> {
        let lock_file = self.project.path("Cargo.lock");
        let mut originals = Vec::new();
        for path in self.planned.keys().chain([&lock_file]) {
            originals.push((path, path.exists().then(|| fs::read(path)).transpose()?));
        }
        let outcome = self.write_all().and_then(|()| check());
        let mut report = String::new();
        for (path, original) in &originals {
            if fs::read(path).ok() == *original {
                continue;
            }
            if outcome.is_err() {
                put(path, original.as_deref()).context("a failed change could not be undone; see `git status`")?;
            }
            let verb = if original.is_none() {
                "created"
            } else if path.exists() {
                "updated"
            } else {
                "deleted"
            };
            report += &format!("{verb} {}\n", self.project.show(path));
        }
        let outcome = outcome.context("nothing was changed")?;
        say!("{}", report.trim_end());
        Ok(outcome)
    }

    fn write_all(&self) -> Result<()> {
        for (path, text) in &self.planned {
            put(path, text.as_ref().map(String::as_bytes))?;
        }
        if self.planned.keys().any(|path| path.ends_with("Cargo.toml")) {
            let update =
                |flags: &[&str]| self.project.command("cargo").args(["update", "--workspace"]).args(flags).output();
            // The network is needed only if a template has added a library.
            let output = if update(&["--offline"])?.status.success() { return Ok(()) } else { update(&[])? };
            ensure!(
                output.status.success(),
                "cargo cannot update Cargo.lock:\n{}",
                String::from_utf8_lossy(&output.stderr)
            );
        }
        Ok(())
    }
}

/// Writes a file, or deletes it along with the folders that this leaves empty.
fn put(path: &Path, contents: Option<&[u8]>) -> Result<()> {
    let Some(contents) = contents else {
        fs::remove_file(path).with_context(|| format!("cannot delete {}", path.display()))?;
        let _ = path.ancestors().skip(1).try_for_each(fs::remove_dir);
        return Ok(());
    };
    write(path, contents, None)
}

/// Replaces a file in one step. A symlink stays one, and the mode stays unless `mode` is given.
pub fn write(path: &Path, contents: &[u8], mode: Option<Permissions>) -> Result<()> {
    let attempt = || -> Result<()> {
        let mut target = path.to_owned();
        // `canonicalize` would fail on a link whose file is yet to be made.
        for _ in 0..40 {
            let Ok(next) = target.read_link() else { break };
            target = target.with_file_name(next);
        }
        let folder = target.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let old_mode = target.metadata().map(|metadata| metadata.permissions()).ok();
        ensure!(!old_mode.as_ref().is_some_and(Permissions::readonly), "it is read-only");
        let mode = mode.or(old_mode);
        let mut builder = tempfile::Builder::new();
        if let Some(usual) = unix_mode(0o666).filter(|_| mode.is_none()) {
            builder.permissions(usual);
        }
        let mut file = builder.tempfile_in(folder)?;
        file.write_all(contents)?;
        mode.map(|mode| file.as_file().set_permissions(mode)).transpose()?;
        file.as_file().sync_all()?;
        file.persist(&target)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// `None` on Windows, where a file takes its folder's permissions.
pub fn unix_mode(_bits: u32) -> Option<Permissions> {
    cfg_select! {
        unix => Some(std::os::unix::fs::PermissionsExt::from_mode(_bits)),
        _ => None,
    }
}

pub fn line_ends_like(model: &str, text: &str) -> String {
    let is_crlf = model.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    if is_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.into() }
}

pub fn diff(name: &str, before: &str, after: &str) -> String {
    TextDiff::from_lines(before, after).unified_diff().header(name, name).to_string()
}

pub fn rustfmt(project: &Project, source: String) -> Result<String> {
    let mut rustfmt = project.command("rustfmt");
    rustfmt.args(["--edition", "2024"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let output = rustfmt.spawn().and_then(|mut child| {
        let _ = child.stdin.take().map(|mut input| input.write_all(source.as_bytes()));
        child.wait_with_output()
    });
    match output {
        Ok(output) if output.status.success() => Ok(String::from_utf8(output.stdout)?),
        Ok(output) if String::from_utf8_lossy(&output.stderr).contains("<stdin>") => {
            anyhow::bail!("it is not valid Rust:\n{}", String::from_utf8_lossy(&output.stderr).trim_end())
        }
        _ => {
            eprintln!(
                "note: rustfmt did not run, so a file is left unformatted. `rustup component add rustfmt` installs it."
            );
            Ok(source)
        }
    }
}
