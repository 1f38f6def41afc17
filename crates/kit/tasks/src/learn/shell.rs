//! Runs a command as the pages write it, on every system: `NAME=value program argument < file`.

use std::env;
use std::fs::File;
use std::io::{self, PipeReader};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Output};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use kit_project::Project;

use crate::interrupt;

/// The addresses that the pages show. Each is replaced by a free port, so that a server that is already running is left alone.
const SHOWN_ADDRESSES: [&str; 2] = ["127.0.0.1:9999", "127.0.0.1:8000"];

/// Dropping it ends the servers that it started.
pub struct Shell<'a> {
    project: &'a Project,
    addresses: Vec<String>,
    servers: Vec<Child>,
    /// A signal must not end this process before it has ended the servers.
    _guard: interrupt::Guard,
}

impl<'a> Shell<'a> {
    pub fn new(project: &'a Project) -> Result<Self> {
        let listeners = SHOWN_ADDRESSES.map(|_| TcpListener::bind("127.0.0.1:0"));
        let addresses = listeners.into_iter().map(|listener| Ok(listener?.local_addr()?.to_string()));
        Ok(Self {
            project,
            addresses: addresses.collect::<Result<_>>()?,
            servers: Vec::new(),
            _guard: interrupt::Guard::new(),
        })
    }

    /// `text` with the addresses that are really in use.
    pub fn with_own_addresses(&self, text: &str) -> String {
        SHOWN_ADDRESSES.iter().zip(&self.addresses).fold(text.into(), |text, (shown, own)| text.replace(shown, own))
    }

    pub fn command(&self, line: &str) -> Result<Command> {
        let words = shlex::split(&self.with_own_addresses(line)).context("a quote is not closed")?;
        let (variables, words) = words.split_at(words.iter().take_while(|word| word.contains('=')).count());
        let (program, arguments) = words.split_first().context("the command is empty")?;
        let mut command = self.project.command(program);
        // The output is read by a program, whatever the user's terminal prefers.
        command.env("CARGO_TERM_QUIET", "true").env("CARGO_TERM_COLOR", "never").env("NO_COLOR", "1");
        command
            .env("RUST_BACKTRACE", "0")
            .env("NO_PROXY", format!("127.0.0.1,{}", env::var("NO_PROXY").unwrap_or_default()));
        command.envs(variables.iter().filter_map(|variable| variable.split_once('=')));
        match arguments {
            [arguments @ .., sign, file] if sign == "<" => {
                let input = File::open(self.project.path(file)).with_context(|| format!("cannot read {file}"))?;
                command.args(arguments).stdin(input)
            }
            _ => command.args(arguments),
        };
        Ok(command)
    }

    pub fn output_of(&self, line: &str) -> Result<Output> {
        interrupt::output(&mut self.command(line)?)
    }

    /// Starts a command whose stdout and stderr go into one pipe, as they go to one terminal.
    pub fn start(&self, line: &str) -> Result<(Child, PipeReader)> {
        interrupt::check()?;
        let ((output, sink), mut command) = (io::pipe()?, self.command(line)?);
        let child = command.stdout(sink.try_clone()?).stderr(sink).spawn();
        Ok((child.with_context(|| format!("cannot run {}", command.get_program().display()))?, output))
    }

    /// Starts a command that names one of the pages' addresses, and waits until it listens there.
    pub fn start_server(&mut self, line: &str) -> Result<()> {
        let mut addresses = SHOWN_ADDRESSES.iter().zip(&self.addresses);
        let (_, address) =
            addresses.find(|(shown, _)| line.contains(**shown)).context("the command names no address")?;
        let (server, output) = self.start(line)?;
        let (server, log) = (self.servers.push_mut(server), thread::spawn(|| io::read_to_string(output)));
        while TcpStream::connect(address).is_err() {
            interrupt::check()?;
            if server.try_wait()?.is_some() {
                bail!("{}", without_cargo_output(&log.join().ok().and_then(Result::ok).unwrap_or_default()));
            }
            thread::sleep(Duration::from_millis(20));
        }
        Ok(())
    }
}

impl Drop for Shell<'_> {
    fn drop(&mut self) {
        for server in &mut self.servers {
            let _ = server.kill().and_then(|()| server.wait());
        }
    }
}

/// Leaves out the progress of a build, and the compiler's warnings, which cargo repeats before every command.
pub fn without_cargo_output(printed: &str) -> String {
    // A progress bar is drawn over again and again, after a carriage return.
    let lines = printed.lines().filter_map(|line| line.rsplit('\r').next());
    let text = lines.filter(|line| *line != "Building the server...").collect::<Vec<_>>().join("\n");
    let is_warning = |paragraph: &&str| paragraph.starts_with("warning") && paragraph.contains(" --> ");
    text.split("\n\n").filter(|paragraph| !is_warning(paragraph)).collect::<Vec<_>>().join("\n\n")
}
