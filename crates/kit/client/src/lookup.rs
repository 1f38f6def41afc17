//! Finds things by name, and suggests the nearest name after a typing mistake.

use rmcp::model::Tool;

use crate::errors::UsageError;
use crate::signature::signature;

/// If there is no such tool, the error shows the signature of the nearest.
pub fn find_tool<'a>(tools: &'a [Tool], name: &str) -> Result<&'a Tool, UsageError> {
    tools.iter().find(|tool| tool.name == name).ok_or_else(|| {
        let names: Vec<&str> = tools.iter().map(|tool| &*tool.name).collect();
        let mut message = not_found("tool", name, &names);
        if let Some(position) = nearest(name, &names) {
            message += &format!("\n  {}", signature(&tools[position]));
        }
        UsageError(message)
    })
}

/// A sentence that says that there is no `kind` of thing named `wrong`.
pub fn not_found(kind: &str, wrong: &str, known: &[&str]) -> String {
    match nearest(wrong, known) {
        Some(position) => format!("There is no {kind} `{wrong}`. The nearest is `{}`.", known[position]),
        None => format!("There is no {kind} `{wrong}`, and there are no others."),
    }
}

/// The position in `known` of the name that is most like `wrong`.
fn nearest(wrong: &str, known: &[&str]) -> Option<usize> {
    let similarity = |name: &&str| strsim::jaro_winkler(wrong, name) + f64::from(name.contains(wrong));
    known.iter().map(similarity).enumerate().max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(position, _)| position)
}
