"""What the generator writes is compiled, linted, tested and called."""

import json
import re

import pytest

from harness import TOKEN, Project, http_server

AWKWARD_TEXTS = [
    "Say \"hi\" \\ and \\n {braces} {{name}} }} 'single'",
    "  Two lines,\r\n\n\t- a list\nlazily continued */ ",
    "東京の天気を調べます。",
    "# A heading [link] `code` <b> \u202e\u200b",
    "--flag-like",
]
AWKWARD_NAMES = (
    "type self Self crate async gen lib main mod tests std kit serde new mount state args router con into_x to_mut foo"
)
UNPORTABLE_TOOL = """
use kit::prelude::*;

#[derive(Deserialize, JsonSchema)]
pub struct Tree { children: Vec<Tree> }

/// Count the children.
#[kit::tool]
pub async fn pair(tree: Tree) -> String { tree.children.len().to_string() }
"""


def test_the_readme_works_in_a_clone_with_any_name_or_text(clone: Project) -> None:
    first, second = re.findall(r"^cargo [^#\n]+", (clone.root / "README.md").read_text(), re.MULTILINE)[:2]
    assert 'is a placeholder. It was called with {"name":"example"}.' in clone.run(first)

    names = [name for name in AWKWARD_NAMES.split() if name != "Self"]
    for name in names:
        clone.run(f"cargo xtask new-tool {name} --crate type")
    arguments = [*(name for name in AWKWARD_NAMES.split() if name != "self"), "userId", "x-y", "_hidden"]
    clone.run(["cargo", "xtask", "new-tool", "many", *(f"--arg={name}:int" for name in arguments)])
    kinds = ["float[]?", "bool?", 'enum(self|Self|東京|1st|a_b_c|a:b|q"{x})[]', "enum(big cat|big dog|big owl)?"]
    every_kind = [f"--arg=a{index}:{kind}" for index, kind in enumerate(kinds)]
    for index, text in enumerate(AWKWARD_TEXTS):
        clone.run(["cargo", "xtask", "new-tool", f"text{index}", "--description", text, "--arg", f"a:string:{text}"])
    clone.run("cargo xtask new-tool same --arg same:int --arg call:int --arg arguments:int --http https://h.test")
    clone.run(["cargo", "xtask", "new-tool", "kinds", *every_kind])
    clone.run(["cargo", "xtask", "new-tool", "fetch", "--http", 'https://h.test/{type}/a"b?q={a1}', *every_kind])
    clone.run("cargo xtask new-tool bare_fetch --http http://127.0.0.1:1")
    clone.run(["cargo", "xtask", "new-prompt", "match", "--description", AWKWARD_TEXTS[0], *every_kind])
    clone.run("cargo xtask new-prompt bare_prompt")
    clone.run("cargo xtask new-resource use --uri 'f://{type}/{n}/{+userPath}' --arg n:float")
    clone.run("cargo xtask new-resource bare_resource --uri 'f:東京'")

    tools = {tool["name"]: tool for tool in clone.json("cargo mcp list --json")["tools"]}
    assert set(names) <= set(tools)
    assert set(tools["many"]["inputSchema"]["properties"]) == set(arguments)
    for index, text in enumerate(AWKWARD_TEXTS):
        tool = tools[f"text{index}"]
        assert (tool["description"], tool["inputSchema"]["properties"]["a"]["description"]) == (text, text)
    assert second.strip() == "cargo test"
    # The kit's own tests have run in this repository already.
    clone.run("cargo fmt --check")
    clone.run("cargo clippy --all-targets --locked -- -D warnings")
    clone.run("cargo test --locked --workspace --exclude 'kit*'")


def test_a_generated_project_gains_three_tools_and_serves_them(project: Project) -> None:
    assert (project.root / "README.md").read_text().startswith("# acme-tools")
    assert not (project.root / "crates/lab").exists() and not list(project.root.glob("[!t]*/**/*.liquid"))
    assert project.run("git grep --untracked -l mcp-starter").split() == ["LICENSE-MIT"]
    project.commit()
    members = {package["name"] for package in project.json("cargo metadata --no-deps --format-version 1")["packages"]}
    assert members == {"client", "http-server", "server", "stdio-server", "tools-hello", "tools-weather", "xtask"}
    project.run("cargo build --locked --package xtask")
    assert project.run("git status --porcelain") == ""

    project.run("cargo xtask new-tool getInvoice --crate billing --arg id:string --read-only")
    project.run("cargo xtask new-tool void_invoice --crate billing --arg id:string --destructive")
    project.run("cargo xtask new-tool track --crate shipping --arg id:string --arg 'days:int?'")
    project.passes_every_check()

    listing = project.json("cargo mcp list --json")
    hints = {tool["name"]: tool.get("annotations", {}) for tool in listing["tools"]}
    assert hints["get_invoice"]["readOnlyHint"] and hints["void_invoice"]["destructiveHint"]
    assert not {"readOnlyHint", "destructiveHint"} & set(hints["track"]) and listing["server"]["name"] == "acme-tools"
    project.run("cargo build --locked --package http-server")
    with http_server(project.root / "target/debug/mcp-http-server") as url:
        for server in ("", f"--url {url}"):
            for tool in ("get_invoice", "void_invoice", "track"):
                assert '"id":"007"' in project.run(f"cargo mcp call {tool} id=007 {server}", MCP_TOKEN=TOKEN)

    entry = project.json("cargo xtask config claude-desktop")["mcpServers"]["acme-tools"]
    assert entry["command"] == str(project.root / "target/debug/mcp-stdio-server")
    assert project.json("cargo xtask config claude-code --project") == json.loads(
        (project.root / ".mcp.json").read_text()
    )
    assert project.json("cargo mcp call add a=2 b=3 --config .mcp.json") == {"sum": 5}


@pytest.mark.slow
def test_dates_and_uuids_are_arguments(project: Project) -> None:
    kinds = "--arg day:date --arg 'at:datetime?' --arg id:uuid"
    project.run(f"cargo xtask new-tool book {kinds} --arg 'days:date[]'")
    project.run(f"cargo xtask new-tool look_up {kinds} --http 'https://h.test/{{id}}'")
    project.run(f"cargo xtask new-prompt plan {kinds}")
    project.run("cargo xtask new-resource entry --uri 'diary://{at}/{id}' --arg at:datetime --arg id:uuid")
    assert "5 passed" in project.run("cargo test --locked --package tools-app")


def test_a_failed_try_changes_nothing_and_an_unportable_type_fails_the_tests(project: Project) -> None:
    project.run("cargo xtask new-tool pair")
    (project.root / "crates/tools-app/src/pair.rs").write_text(UNPORTABLE_TOOL)
    failure = project.run("cargo test --test project", status=101)
    assert "tool `pair`" in failure and "`tree" in failure

    project.replace("crates/tools-app/src/pair.rs", "-> String", "-> NoSuchType")
    project.commit()
    assert "nothing was changed" in project.run("cargo xtask new-tool greet --crate other --try", status=1)
    assert project.run("git status --porcelain") == "" and not (project.root / "crates/tools-other").exists()


def test_the_client_never_calls_a_stale_build(project: Project) -> None:
    project.run("cargo mcp list")
    project.replace("crates/tools-hello/src/say_hello.rs", "Local AI World", "again")
    assert project.run("cargo mcp call say_hello") == "Hello again\n"
    project.replace("crates/server/Cargo.toml", "version.workspace = true\nedition", 'version = "7.0.0"\nedition')
    assert project.json("cargo mcp list --json")["server"]["version"] == "7.0.0"
