//! The questions that stand in for missing options. Each answer is checked at once, and a bad one is asked for again.

use std::io::{IsTerminal, Write};

use anyhow::{Context, Result, bail};
use clap::error::ErrorKind;
use kit_project::Project;
use kit_project::colour::{BAD, paint, stderr};

use super::argument::{Argument, check_together};
use super::names;
use super::options::Common;

/// Asks for the name and the description if there is no name, and says whether it did.
pub fn ask_if_unnamed(project: &Project, options: &mut Common, example: &str) -> Result<bool> {
    if options.name.is_some() {
        return Ok(false);
    }
    require_terminal("give a NAME, or run this in a terminal to be asked.");
    let domain = names::domain(&options.domain)?;
    let check = |typed: &str| names::free_item(project, &domain, typed).map(|_| typed.into());
    options.name = Some(ask_until_valid(&format!("What is its name? For example, {example}:"), check)?);
    if options.description.is_none() {
        options.description = Some(ask("What is it for?")?).filter(|text| !text.is_empty());
    }
    Ok(true)
}

/// Adds arguments until the user has no more. `check` sees the list as each new one would make it.
pub fn ask_for_arguments(
    arguments: &mut Vec<Argument>,
    check: impl Fn(&mut Vec<Argument>) -> Result<()>,
) -> Result<()> {
    loop {
        let parse = |spec: &str| {
            if spec.is_empty() {
                return Ok(None);
            }
            let argument = Argument::parse(spec)?;
            let mut all = [&arguments[..], std::slice::from_ref(&argument)].concat();
            check(&mut all).and_then(|()| check_together(&all)).map(|()| Some(argument))
        };
        match ask_until_valid("Add an argument, such as `days:int?:How many days`, or press Enter:", parse)? {
            Some(argument) => arguments.push(argument),
            None => return Ok(()),
        }
    }
}

pub fn ask_yes_or_no(question: &str) -> Result<bool> {
    ask_until_valid(&format!("{question} [y/N]"), |answer| match answer.to_lowercase().as_str() {
        "y" | "yes" => Ok(true),
        "" | "n" | "no" => Ok(false),
        _ => bail!("answer y or n."),
    })
}

pub fn ask_until_valid<T>(question: &str, check: impl Fn(&str) -> Result<T>) -> Result<T> {
    loop {
        match check(&ask(question)?) {
            Ok(answer) => return Ok(answer),
            Err(mistake) => writeln!(stderr(), "{} {mistake:#}", paint(BAD, "Try again:"))?,
        }
    }
}

pub fn ask(question: &str) -> Result<String> {
    eprint!("{question} ");
    Ok(std::io::stdin().lines().next().context("there was no answer, so nothing was changed.")??.trim().into())
}

/// Ends the process with the usage error `advice` if nobody can be asked.
pub fn require_terminal(advice: &str) {
    if !std::io::stdin().is_terminal() {
        clap::Error::raw(ErrorKind::MissingRequiredArgument, format!("{advice}\n")).exit();
    }
}
