//! Plays a page of Markdown, up to its exercise.
//!
//! In a `console` block, `$ ` begins a command and the lines after it are its output, where `...` stands for any
//! text or, alone, for any lines. A command that ends in `&` is a server. A command must succeed, unless the
//! page shows its error.

use anyhow::{Context, Result, ensure};
use kit_project::{Project, read};

use super::markdown::blocks;
use super::shell::{Shell, without_cargo_output};
use crate::files::{self, normalize};

pub fn play(project: &Project, page: &str) -> Result<()> {
    let (page, mut shell) = (normalize(page), Shell::new(project)?);
    for block in blocks(page.split("\n## Exercise").next().unwrap_or_default()) {
        if let Some(file) = block.file_to_save() {
            files::write(&project.path(file), block.contents().as_bytes(), None)?;
        } else if let Some(file) = block.file_shown() {
            let contents = normalize(&read(&project.path(file))?);
            ensure!(contents == block.contents(), "the page shows {file} wrongly. It holds:\n{contents}");
        } else if block.label == "console" {
            for step in format!("\n{}", block.text.replace("\\\n", "")).split("\n$ ").skip(1) {
                let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
                play_step(&mut shell, line, expected).with_context(|| format!("$ {line}"))?;
            }
        }
    }
    Ok(())
}

fn play_step(shell: &mut Shell, line: &str, expected: &str) -> Result<()> {
    if let Some(line) = line.strip_suffix(" &") {
        return shell.start_server(line);
    }
    let (mut child, output) = shell.start(line)?;
    let printed = without_cargo_output(&std::io::read_to_string(output)?);
    let may_fail = expected.lines().any(|line| line.starts_with("error"));
    ensure!(child.wait()?.success() || may_fail, "it failed:\n{printed}");
    ensure!(
        fits(&shell.with_own_addresses(expected), &printed),
        "it should print:\n{expected}\nbut printed:\n{printed}"
    );
    Ok(())
}

fn fits(expected: &str, printed: &str) -> bool {
    let [patterns, lines] =
        [expected, printed].map(|text| text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>());
    let chunks: Vec<&[&str]> = patterns.split(|line| *line == "...").collect();
    fits_with_gaps(&chunks, &lines, &|pattern, line| {
        fits_with_gaps(&pattern.split("...").map(str::as_bytes).collect::<Vec<_>>(), line.as_bytes(), &u8::eq)
    })
}

/// Whether `items` is the `chunks` in order, with anything between two of them.
fn fits_with_gaps<T>(chunks: &[&[T]], mut items: &[T], same: &dyn Fn(&T, &T) -> bool) -> bool {
    for (index, chunk) in chunks.iter().enumerate() {
        let Some(slack) = items.len().checked_sub(chunk.len()) else { return false };
        let mut starts = if index + 1 == chunks.len() { slack } else { 0 }..=if index == 0 { 0 } else { slack };
        let Some(start) = starts.find(|start| chunk.iter().zip(&items[*start..]).all(|(a, b)| same(a, b))) else {
            return false;
        };
        items = &items[start + chunk.len()..];
    }
    true
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::fits;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(10), ..Default::default() })]

        #[test]
        fn only_dots_stand_for_other_text(start in "[ab東]{1,4}", middle in "[ab]{1,4}", end in "[ab]{1,4}") {
            let line = format!("{start}{middle}{end}");
            let text = format!("{start}\n{middle}\n{end}\n");
            for (pattern, printed, expected) in [
                (format!("{start}...{end}"), &line, true),
                (format!("{start}\n...\n{end}"), &text, true),
                (format!("{start}{end}"), &line, false),
                (format!("{start}...{end}"), &text, false),
                (format!("{start}\n{middle}"), &text, false),
                ("...\nc\n...".into(), &text, false),
            ] {
                prop_assert_eq!(fits(&pattern, printed), expected, "{}", pattern);
            }
        }
    }
}
