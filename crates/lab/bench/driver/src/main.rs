//! driver (pipes | sockets) CALLS REQUEST EXPECTED COMMAND...
//!
//! Prints the microseconds from spawn to the first result, the median microseconds of the calls
//! after it, and the kilobytes resident after the first.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [kind, calls, request, expected, program, rest @ ..] = &arguments[..] else {
        return Err("too few arguments".into());
    };
    let (mut input, output, theirs): (Box<dyn Write>, Box<dyn Read>, [OwnedFd; 2]) = if kind == "sockets" {
        let ((stdin, input), (output, stdout)) = (UnixStream::pair()?, UnixStream::pair()?);
        (Box::new(input), Box::new(output), [stdin.into(), stdout.into()])
    } else {
        let ((stdin, input), (output, stdout)) = (std::io::pipe()?, std::io::pipe()?);
        (Box::new(input), Box::new(output), [stdin.into(), stdout.into()])
    };
    let mut lines = BufReader::new(output).lines();
    let mut call = |id: usize| -> std::io::Result<f64> {
        let line = request.replacen("\"id\": 1", &format!("\"id\": {id}"), 1) + "\n";
        let started = Instant::now();
        input.write_all(line.as_bytes())?;
        let reply = lines.next().transpose()?.unwrap_or_default();
        let elapsed = started.elapsed();
        assert!(reply.contains(expected), "wrong answer: {reply}");
        Ok(elapsed.as_secs_f64() * 1e6)
    };

    let ([stdin, stdout], spawned) = (theirs, Instant::now());
    let mut server = Command::new(program).args(rest).stdin(stdin).stdout(stdout).stderr(Stdio::null()).spawn()?;
    call(0)?;
    let first = spawned.elapsed().as_micros();
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.id()))?;
    let resident = status.split("VmRSS:").nth(1).and_then(|rest| rest.split_whitespace().next()).ok_or("no VmRSS")?;
    let mut times = (1..=calls.parse()?).map(call).collect::<Result<Vec<_>, _>>()?;
    times.sort_by(f64::total_cmp);
    println!("{first} {} {resident}", times[times.len() / 2]);
    server.kill()?;
    server.wait()?;
    Ok(())
}
