//! All output passes here, so that no server can steer the terminal or get a token printed.

use std::io::{self, BufRead, Write};
use std::sync::RwLock;

use kit_project::colour::{self, BAD, PLAIN, Style, paint};

static TOKENS: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// Keeps `token` out of everything that is printed from now on.
pub fn hide(token: &str) {
    // Redacting a very short text would garble everything else.
    if let (8.., Ok(mut tokens)) = (token.len(), TOKENS.write()) {
        tokens.push(token.into());
    }
}

/// Prints a line of the result.
pub fn say(text: impl AsRef<str>) -> io::Result<()> {
    writeln!(io::stdout(), "{}", sanitize(text.as_ref()))
}

/// Like [`say`], with a colour for each piece.
pub fn say_styled(pieces: &[(Style, &str)]) -> io::Result<()> {
    writeln!(colour::stdout(), "{}", painted(pieces))
}

pub fn say_without_newline(text: &str) -> io::Result<()> {
    write!(io::stdout(), "{}", sanitize(text))?;
    io::stdout().flush()
}

/// Prints a line that is not part of the result.
pub fn note(text: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "{}", sanitize(text.as_ref()));
}

/// Like [`note`], with a colour for each piece.
pub fn note_styled(pieces: &[(Style, &str)]) {
    let _ = writeln!(colour::stderr(), "{}", painted(pieces));
}

pub fn report(error: &anyhow::Error) {
    note_styled(&[(BAD, "error:"), (PLAIN, &format!(" {error:#}"))]);
}

/// The user's next line, or `None` at the end of input.
pub async fn ask(question: &str) -> Option<String> {
    let _ = write!(io::stderr(), "{} ", sanitize(question));
    let line = tokio::task::spawn_blocking(|| io::stdin().lock().lines().next()).await;
    Some(line.ok()??.ok()?.trim().into())
}

/// Like [`ask`], but what the user types is not shown.
pub async fn ask_secret(question: &str) -> Option<String> {
    let prompt = format!("{} ", sanitize(question));
    let line = tokio::task::spawn_blocking(|| rpassword::prompt_password(prompt)).await;
    Some(line.ok()?.ok()?.trim().into())
}

pub fn is_yes(answer: &str) -> bool {
    ["y", "yes"].contains(&answer.to_lowercase().as_str())
}

pub fn shorten(text: &str, characters: usize) -> String {
    // Tokens go first, because the cut could leave half of one.
    let text = without_tokens(text);
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

pub fn without_tokens(text: &str) -> String {
    let hide = |text: String, token: &String| text.replace(token, "[token]");
    TOKENS.read().iter().flat_map(|tokens| tokens.iter()).fold(text.into(), hide)
}

fn painted(pieces: &[(Style, &str)]) -> String {
    pieces.iter().map(|(style, text)| paint(*style, sanitize(text))).collect()
}

/// Control characters become `\u001b` and the like, which inside JSON also keeps their meaning.
fn sanitize(text: &str) -> String {
    let text = without_tokens(&text.replace("\r\n", "\n"));
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders_text || c.is_control() && !matches!(c, '\n' | '\t') {
            safe += &format!("\\u{:04x}", c as u32);
        } else {
            safe.push(c);
        }
    }
    safe
}
