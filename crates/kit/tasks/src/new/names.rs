//! Names that suit hosts, Rust and every file system.

use anyhow::{Result, bail, ensure};
use heck::{ToKebabCase, ToSnakeCase};
use kit_project::Project;

use crate::inventory;

/// Some hosts allow 64 characters for the server's and the tool's name, with a prefix of their own.
const MAX_LENGTH_WITH_SERVER: usize = 57;
pub const MAX_LENGTH: usize = 64;

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct \
    super trait true try type typeof unsafe unsized use virtual where while yield";
/// Special to Cargo, to a crate's root, or as a file name on Windows.
const NO_MODULE: &str = "lib main bin tests std core alloc kit rmcp schemars serde serde_json tokio \
    chrono uuid aux con nul prn";
/// The templates' own parameter, and the names that clippy refuses.
const NO_PARAMETER: &str = "call foo baz quux";

pub fn item(typed: &str, server: &str) -> Result<String> {
    let name = checked(typed, typed.to_snake_case(), "my_tool")?;
    let room = room_beside(server);
    if name.len() > room {
        let shorter = name[..room].rsplit_once('_').map_or(&name[..room], |(words, _)| words);
        bail!(
            "`{name}` is too long for some hosts. After the name `{server}`, there is room for {room} characters. Try `{shorter}`."
        );
    }
    if let Some(stem) = name.strip_suffix("_tool_attr") {
        bail!("rmcp uses the ending `_tool_attr` itself. Try `{stem}_attr`.");
    }
    Ok(name)
}

/// Like [`item`], for a name that nothing in `project` may have yet.
pub fn free_item(project: &Project, domain: &str, typed: &str) -> Result<String> {
    let name = item(typed, &project.name)?;
    if let Some((file, other)) = inventory::locate(project, &name)? {
        let suggestion = format!("{domain}_{name}").to_snake_case();
        bail!("`{name}` is taken by the {other} in {}. Try `{suggestion}`.", project.show(&file));
    }
    Ok(name)
}

/// How long a name can be in the server called `server`.
pub fn room_beside(server: &str) -> usize {
    MAX_LENGTH_WITH_SERVER.saturating_sub(server.len())
}

pub fn domain(typed: &str) -> Result<String> {
    let name = typed.to_kebab_case();
    let name = checked(typed, name.strip_prefix("tools-").unwrap_or(&name).into(), "billing")?;
    ensure!(
        name.len() <= MAX_LENGTH,
        "a crate's name can have at most {MAX_LENGTH} characters. Try `{}`.",
        name[..20].trim_end_matches('-')
    );
    Ok(name)
}

/// The Rust parameter or field for an argument. The argument keeps its own name on the wire.
pub fn field(argument: &str) -> Result<String> {
    let field = checked(argument, argument.to_snake_case(), "my_argument")?;
    ensure!(
        argument.len() <= MAX_LENGTH,
        "an argument's name can have at most {MAX_LENGTH} characters. Try `{}`.",
        &argument[..20]
    );
    Ok(if is_keyword(&field) || is_in(NO_PARAMETER, &field) { field + "_" } else { field })
}

pub fn is_keyword(name: &str) -> bool {
    is_in(KEYWORDS, name)
}

pub fn can_be_module(name: &str) -> bool {
    let is_device = matches!(name.as_bytes(), [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']);
    !is_keyword(name) && !is_in(NO_MODULE, name) && !is_device
}

pub fn variable(typed: &str) -> Result<String> {
    let is_plain = |name: &str| name.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
    // Someone may give the secret itself by mistake, so the message does not repeat it.
    ensure!(
        is_plain(typed) && typed.starts_with(char::is_alphabetic),
        "give the name of a variable, in capitals, such as DESK_TOKEN"
    );
    ensure!(!typed.starts_with("MCP_"), "names that begin with MCP_ are the server's own. Try one such as DESK_TOKEN.");
    Ok(typed.into())
}

fn checked(typed: &str, converted: String, example: &str) -> Result<String> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if typed.chars().all(is_allowed) && converted.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Ok(converted);
    }
    let cleaned = typed.replace(|c| !is_allowed(c), "_").to_snake_case();
    let cleaned = cleaned.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    let suggestion = if cleaned.is_empty() { example } else { cleaned };
    bail!(
        "{typed:?} cannot be a name. A name begins with a letter, and has only ASCII letters, digits, `_` and `-`. \
         Try `{suggestion}`."
    )
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// `get_ticket` as `Get ticket`, until the user writes something better.
pub fn as_words(name: &str) -> String {
    let words = name.to_snake_case().replace('_', " ");
    words[..1].to_uppercase() + &words[1..]
}
