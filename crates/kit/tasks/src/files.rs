//! Writes single files safely, and keeps the style of their text.

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use kit_project::Project;
use similar::TextDiff;

use crate::interrupt;

const BYTE_ORDER_MARK: &str = "\u{feff}";
/// As many as Linux follows.
const MAX_SYMLINKS: usize = 40;

/// The file's bytes, or `None` if no file is there.
pub fn contents(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if path.is_dir() || matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Replaces a file in one step. A symlink stays one, and the mode stays unless `mode` is given.
pub fn write(path: &Path, contents: &[u8], mode: Option<Permissions>) -> Result<()> {
    let _guard = interrupt::Guard::new();
    replace(&follow_symlinks(path), contents, mode).with_context(|| format!("cannot write {}", path.display()))
}

/// Unlike `canonicalize`, this also follows a link whose file is yet to be made.
pub fn follow_symlinks(path: &Path) -> PathBuf {
    let mut target = path.to_owned();
    for _ in 0..MAX_SYMLINKS {
        let Ok(next) = target.read_link() else { break };
        target = target.with_file_name(next);
    }
    target
}

fn replace(path: &Path, contents: &[u8], mode: Option<Permissions>) -> Result<()> {
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let old_mode = path.metadata().map(|metadata| metadata.permissions()).ok();
    ensure!(!old_mode.as_ref().is_some_and(Permissions::readonly), "it is read-only");
    let mode = mode.or(old_mode);
    let mut builder = tempfile::Builder::new();
    if let Some(usual) = unix_mode(0o666).filter(|_| mode.is_none()) {
        builder.permissions(usual);
    }
    let mut file = builder.tempfile_in(folder)?;
    file.write_all(contents)?;
    if let Some(mode) = mode {
        file.as_file().set_permissions(mode)?;
    }
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// `None` on Windows, where a file takes its folder's permissions.
pub fn unix_mode(_bits: u32) -> Option<Permissions> {
    cfg_select! {
        unix => Some(std::os::unix::fs::PermissionsExt::from_mode(_bits)),
        _ => None,
    }
}

/// The text with LF line ends and no byte order mark.
pub fn normalize(text: &str) -> String {
    text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n")
}

/// Like [`normalize`] for UTF-8 text. Other data stays as it is.
pub fn normalize_bytes(bytes: Vec<u8>) -> Vec<u8> {
    match str::from_utf8(&bytes) {
        Ok(text) if !text.contains('\0') => normalize(text).into(),
        _ => bytes,
    }
}

/// Undoes [`normalize`]: gives `text` the line ends and the byte order mark of `model`.
pub fn styled_like(model: &str, text: &str) -> String {
    let mark = if model.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    format!("{mark}{}", line_ends_like(model, text))
}

pub fn line_ends_like(model: &str, text: &str) -> String {
    let is_crlf = model.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    if is_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.into() }
}

/// When the server's sources, `.env` and `more` were last changed, to compare with a later look.
pub fn modification_times(project: &Project, more: &[PathBuf]) -> Vec<(Option<SystemTime>, PathBuf)> {
    let files = project.server_sources().into_iter().chain([project.path(".env")]).chain(more.iter().cloned());
    files.map(|file| (file.metadata().and_then(|metadata| metadata.modified()).ok(), file)).collect()
}

pub fn diff(name: &str, before: &str, after: &str) -> String {
    TextDiff::from_lines(before, after).unified_diff().header(name, name).to_string()
}
