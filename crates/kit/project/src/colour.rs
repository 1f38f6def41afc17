//! The colours of the command line.
//!
//! Print coloured text through [`stdout`] or [`stderr`]. Those take the colours out unless the stream is a
//! terminal, and respect `NO_COLOR` and `CLICOLOR_FORCE`.

use std::fmt::Display;

pub use anstream::{stderr, stdout};
use anstyle::AnsiColor;
pub use anstyle::Style;

/// A failure.
pub const BAD: Style = AnsiColor::Red.on_default().bold();
/// Something that needs attention.
pub const PENDING: Style = AnsiColor::Yellow.on_default().bold();
/// A success.
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
/// A name or a command that the user can type.
pub const NAME: Style = AnsiColor::Cyan.on_default().bold();
/// A heading.
pub const HEADING: Style = Style::new().bold().underline();
/// Detail that may be skipped.
pub const FAINT: Style = Style::new().dimmed();
/// Ordinary text.
pub const PLAIN: Style = Style::new();

/// `text` in `style`.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}
