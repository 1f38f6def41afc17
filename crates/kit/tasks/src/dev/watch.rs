//! Rebuilds the server whenever its source changes.

use std::io::{Read, Seek};
use std::process::{Child, Output};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result};
use kit_project::{Profile, Project, SERVER_PACKAGE, built_binary};

use super::event::Event;
use crate::files::modification_times;
use crate::probe;
use crate::server_copy::ServerCopy;

/// Polling a few hundred files is cheap, and spares xtask the build time of a library that watches them.
const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Dropping it stops the watching, and ends a build that is running.
pub struct Watcher {
    should_stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Watcher {
    pub fn start(project: Project, events: Sender<Event>) -> Self {
        let should_stop = Arc::new(AtomicBool::new(false));
        let seen_by_thread = should_stop.clone();
        Self { should_stop, thread: Some(thread::spawn(move || rebuild_on_change(&project, &events, &seen_by_thread))) }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.should_stop.store(true, SeqCst);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn rebuild_on_change(project: &Project, events: &Sender<Event>, should_stop: &AtomicBool) {
    let mut built_from = Vec::new();
    while !should_stop.load(SeqCst) {
        let sources = modification_times(project, &[]);
        if sources == built_from {
            thread::sleep(POLL_INTERVAL);
            continue;
        }
        built_from = sources;
        let event = match build(project, should_stop) {
            _ if should_stop.load(SeqCst) => return,
            Ok(copy) => Event::Built(copy),
            Err(error) => {
                eprintln!("dev: {error:#}\ndev: if there is an earlier good build, it goes on serving.");
                Event::BuildFailed
            }
        };
        let _ = events.send(event);
    }
}

/// A copy of a new build that is known to start.
fn build(project: &Project, should_stop: &AtomicBool) -> Result<ServerCopy> {
    let copy = ServerCopy::of(&built_binary(SERVER_PACKAGE, &run_cargo(project, should_stop)?)?)?;
    probe::tool_names(&mut copy.command(project), probe::TIME_TO_START)?;
    Ok(copy)
}

fn run_cargo(project: &Project, should_stop: &AtomicBool) -> Result<Output> {
    let (mut command, mut messages) = (project.build_command(SERVER_PACKAGE, Profile::Dev), tempfile::tempfile()?);
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut cargo = command.stdout(messages.try_clone()?).spawn().context("cannot run cargo")?;
    while cargo.try_wait()?.is_none() {
        if should_stop.load(SeqCst) {
            kill_with_compilers(&mut cargo);
        }
        thread::sleep(Duration::from_millis(5));
    }
    let mut stdout = Vec::new();
    messages.rewind()?;
    messages.read_to_end(&mut stdout)?;
    Ok(Output { status: cargo.wait()?, stdout, stderr: Vec::new() })
}

/// On Windows, cargo itself sees to it that its children end with it.
fn kill_with_compilers(cargo: &mut Child) {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(cargo), rustix::process::Signal::KILL);
    let _ = cargo.kill();
}
