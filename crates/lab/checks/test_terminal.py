"""The command line on a real terminal: its colours, and its questions."""

from collections.abc import Sequence

from harness import Project
from terminal import run_on_terminal

COLOUR = "\x1b[1m\x1b[3"
ASKING_TOOL = """
use kit::prelude::*;

#[derive(Deserialize, JsonSchema)]
struct Form {
    #[schemars(range(min = 1, max = 9))]
    seats: u8,
    /// Only the server can check this.
    #[schemars(regex(pattern = "^[A-Z]$"))]
    row: String,
}

#[kit::tool]
pub async fn book(call: Call) -> Result<String> {
    let form: Form = call.ask("Where?").await?.context("declined")?;
    Ok(format!("Booked {}{}.", form.row, form.seats))
}
"""


def on_terminal(project: Project, command: str, answers: Sequence[tuple[str, str]] = (), **more: str) -> str:
    variables = project.env | {"TERM": "xterm"} | more
    return run_on_terminal(command, project.root.parent / "home", answers, variables, project.root)


def test_colour_is_only_for_a_terminal_that_wants_it(project: Project) -> None:
    project.run("cargo xtask learn")
    for words in ("mcp-client list", "mcp-client call say_hello --trace", "mcp-client call ad", "xtask remove ad"):
        command = f"target/debug/{words}"
        assert COLOUR in on_terminal(project, command)
        assert COLOUR not in on_terminal(project, command, NO_COLOR="1") + project.run(command, None, TERM="xterm")
    assert COLOUR in on_terminal(project, "cargo xtask learn")


def test_the_generator_checks_each_answer_at_once(project: Project) -> None:
    tool = [
        ("its name?", "2fast"),
        ("cannot be a name", "add"),
        ("is taken by the tool", "book"),
        ("What is it for?", "Book a seat."),
        ("Add an argument", "seat:String"),
        ("is not a type", "seat:int"),
        ("Add an argument", "Seat:int"),
        ("too similar", ""),
        ("only read", "perhaps"),
        ("answer y or n", "y"),
    ]
    on_terminal(project, "cargo xtask new-tool", tool)
    resource = [("its address?", "notes"), ("needs a scheme", "hello://about"), ("is taken", "notes://{id}")]
    on_terminal(project, "cargo xtask new-resource note", resource)
    listing = project.run("cargo mcp list")
    assert "book(seat: int)  [read-only]\n      Book a seat." in listing and "notes://{id}" in listing


def test_a_question_is_asked_again_after_an_answer_out_of_range(project: Project) -> None:
    project.run("cargo xtask new-tool book")
    (project.root / "crates/tools-app/src/book.rs").write_text(ASKING_TOOL)
    first = [("(int)", "300"), ("must be at most 9", "3"), ("(string)", "a")]
    second = [("Your last answer did not fit", "3"), ("(string)", "A")]
    assert "Booked A3." in on_terminal(project, "cargo mcp call book", first + second)
