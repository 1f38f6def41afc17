//! Running cargo and other programs in the project, and what a build depends on.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::files::{children, files_under};
use crate::project::Project;

/// The package of the stdio server.
pub const SERVER_PACKAGE: &str = "stdio-server";
/// The name of the stdio server's binary, without `.exe`.
pub const SERVER_BINARY: &str = "mcp-stdio-server";

/// The cargo arguments that name the launcher, which is what an entry in a project's file runs.
pub const LAUNCHER: [&str; 3] = ["--package=xtask", "--features=launcher", "--bin=mcp-launcher"];

/// The cargo arguments with which a build prints only the compiler's messages and, if it is long, a progress bar.
pub const QUIET_WITH_PROGRESS: [&str; 3] =
    ["--quiet", "--config=term.progress.when='always'", "--config=term.progress.width=72"];

/// The folders under `crates` that the stdio server is not built from.
const NOT_IN_THE_SERVER: [&str; 7] =
    ["client", "http-server", "lab", "kit/client", "kit/http", "kit/import", "kit/tasks"];

/// A cargo profile.
#[derive(Clone, Copy)]
pub enum Profile {
    /// Quick to build.
    Dev,
    /// Quick to run.
    Release,
}

impl Project {
    /// A command that runs in the project's root, with no input.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = match env::var_os("CARGO") {
            Some(cargo) if program.as_ref() == "cargo" => Command::new(cargo),
            _ => Command::new(program),
        };
        clear_cargo_variables(&mut command);
        command.current_dir(&self.root).stdin(Stdio::null());
        command
    }

    /// Builds `package` and gives the path of its binary. Cargo's messages go to stderr.
    pub fn build(&self, package: &str, profile: Profile) -> Result<PathBuf> {
        let output = self.build_command(package, profile).output().context("cannot run cargo")?;
        built_binary(package, &output)
    }

    /// Makes a debug build of the stdio server, and gives its path.
    pub fn build_server(&self) -> Result<PathBuf> {
        self.build(SERVER_PACKAGE, Profile::Dev)
    }

    /// The command that [`Self::build`] runs, for a caller that runs it in its own way. See [`built_binary`].
    pub fn build_command(&self, package: &str, profile: Profile) -> Command {
        let mut cargo = self.command("cargo");
        cargo.args(["build", "--package", package, "--message-format", "json-render-diagnostics"]);
        if let Profile::Release = profile {
            cargo.arg("--release");
        }
        cargo.stdout(Stdio::piped()).stderr(Stdio::inherit());
        cargo
    }

    /// The files that the stdio server is built from.
    pub fn server_sources(&self) -> Vec<PathBuf> {
        let (crates, kit) = (self.path("crates"), self.path("crates/kit"));
        let is_needed =
            |folder: &PathBuf| *folder != kit && NOT_IN_THE_SERVER.iter().all(|name| *folder != crates.join(name));
        let folders = children(&crates).into_iter().chain(children(&kit)).filter(is_needed);
        let manifests = ["Cargo.toml", "Cargo.lock"].map(|name| self.path(name));
        folders.flat_map(|folder| files_under(&folder)).chain(manifests).collect()
    }

    /// Whether the server's source has changed since `copy`, a copy of its binary, was made.
    /// For a binary in `target`, run a build instead, because cargo knows better.
    pub fn is_stale(&self, copy: &Path) -> bool {
        let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
        self.server_sources().iter().filter_map(|source| modified(source)).max() > modified(copy)
    }
}

/// The binary of `package`, from the output of [`Project::build_command`].
pub fn built_binary(package: &str, output: &Output) -> Result<PathBuf> {
    ensure!(output.status.success(), "{package} does not build. Fix the errors above.");
    // Cargo prints a line for every library too, and parsing those would slow each command.
    let lines = str::from_utf8(&output.stdout)?.lines().filter(|line| !line.contains(r#""executable":null"#));
    let messages = lines.filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let binaries: Vec<PathBuf> = messages.filter_map(|message| Some(message["executable"].as_str()?.into())).collect();
    // A team may have added more binaries to the package.
    let usual_name = format!("mcp-{package}");
    let usual = binaries.iter().find(|binary| binary.file_stem() == Some(usual_name.as_ref()));
    usual.or(binaries.first()).cloned().with_context(|| format!("{package} has no binary"))
}

/// Keeps the variables that `cargo run` set for this process from `command`. If it ran cargo in turn,
/// build scripts would see them as a change and cause a rebuild.
pub fn clear_cargo_variables(command: &mut Command) {
    for (name, _) in env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
}
