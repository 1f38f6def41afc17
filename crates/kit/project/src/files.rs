//! Small helpers for reading files and folders.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

/// Reads a text file, without its byte order mark.
pub fn read(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).map_err(|error| match error.kind() {
        ErrorKind::InvalidData => {
            anyhow!("{} is not UTF-8 text. Save it again with the encoding UTF-8.", path.display())
        }
        _ => anyhow!("cannot read {}: {error}", path.display()),
    })?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

/// The sorted contents of `folder`. A folder that cannot be listed counts as empty.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The files in `folder` at any depth, without `target` and hidden files such as an editor's swap files.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let is_wanted = |path: &PathBuf| !path.ends_with("target") && !file_name(path).starts_with('.');
    let expand = |path: PathBuf| if path.is_dir() && !path.is_symlink() { files_under(&path) } else { vec![path] };
    children(folder).into_iter().filter(is_wanted).flat_map(expand).collect()
}

/// The last part of `path`, as text.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}
