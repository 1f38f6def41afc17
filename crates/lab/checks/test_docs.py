"""The commands of every page work in the order shown. `test_tutorial.py` plays the lessons."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import FIRST_RELEASE, LAB, ROOT, TOKEN, Project, free_port, http_server, run, serving
from issuer import issuer, sign_in_flags
from pages import play

SHOP = ROOT / "crates/kit/import/tests/fixture/shop"
EXAMPLE_SERVER, EXAMPLE_ISSUER = "https://mcp.example.com/mcp", "https://login.example.com"
# That would take minutes. `test_team.py` makes one.
NO_RELEASE_BUILD = {
    "xtask install claude-desktop": "xtask install claude-desktop --binary target/debug/mcp-stdio-server"
}
# Their commands start the lab itself.
NOT_PLAYED = ["docs/lab.md", "docs/performance.md"]


def pages() -> list[str]:
    return run("git ls-files --cached --others --exclude-standard *.md").split()


@pytest.fixture
def issuer_url() -> Iterator[str]:
    with issuer() as url:
        yield url


def test_every_page_with_commands_is_played() -> None:
    checks = Path(__file__).read_text()
    for page in pages():
        has_commands = re.search("^```(sh|console)$", (ROOT / page).read_text(), re.MULTILINE)
        assert not has_commands or f'"{page}"' in checks or page.startswith("docs/tutorial/"), page


def test_the_readmes_and_the_notes_for_assistants(project: Project) -> None:
    shutil.copytree(SHOP, project.root, dirs_exist_ok=True)
    shutil.copy(ROOT / "README.md", project.root / "the-kits.md")
    play(project, "the-kits.md", NO_RELEASE_BUILD)
    project.run("cargo xtask remove greet --force")
    play(project, "README.md")
    play(project, "AGENTS.md")


def test_the_generator_and_the_rest_guide(project: Project) -> None:
    play(project, "docs/generator.md")
    for name in ("close_ticket", "note"):
        project.run(f"cargo xtask remove {name} --force")
    play(project, "docs/rest.md")


def test_the_guide_to_writing_tools(project: Project) -> None:
    play(project, "docs/writing-tools.md")
    project.run("cargo fmt --check")
    project.run("cargo clippy --all-targets --locked -- -D warnings")
    assert "2 passed" in project.run("cargo test --lib -- save_note publish_notes")


def test_code_from_the_first_releases_guide_still_works(project: Project) -> None:
    (project.root / "released.md").write_text(run(f"git show {FIRST_RELEASE}:docs/writing-tools.md"))
    project.run("cargo xtask learn --replay released.md")
    assert "2 passed" in project.run("cargo test --lib -- save_note publish_notes")
    assert project.run("cargo mcp prompt summarise reader=us").strip() == "user: Summarise for us:"


def test_the_guides_to_pages_and_importing(project: Project) -> None:
    play(project, "docs/pages.md")
    assert "<title>show_order</title>" in project.run("cargo mcp read ui://pages/show_order")
    shutil.copytree(SHOP, project.root, dirs_exist_ok=True)
    shutil.copy(SHOP / "openapi.yaml", project.root / "shop.yaml")
    play(project, "docs/openapi.md")


def test_the_guide_to_hosts(project: Project, http_binary: Path) -> None:
    project.run("cargo build --package stdio-server")
    with http_server(http_binary) as url:
        play(project, "docs/hosts.md", {EXAMPLE_SERVER: url} | NO_RELEASE_BUILD, MCP_TOKEN=TOKEN)


def test_the_guide_to_the_client(project: Project, http_binary: Path, issuer_url: str, tmp_path: Path) -> None:
    port, foundry = free_port(), tmp_path / "bin/foundry"
    foundry.parent.mkdir()
    foundry.write_text(f"#!/bin/sh\necho http://127.0.0.1:{port}\n")
    foundry.chmod(0o755)
    model = [f"{ROOT}/target/debug/xtask", "learn", "--practice", f"127.0.0.1:{port}"]
    with serving(model, port), http_server(http_binary, *sign_in_flags(issuer_url), env={"MCP_TOKEN": ""}) as url:
        stand_ins = {
            EXAMPLE_SERVER: url,
            EXAMPLE_ISSUER: issuer_url,
            "--client-id reports": "--client-id north-clerk",
            # The stand-in model gets few cases right.
            "--threshold 0.9": "--threshold 0.2",
        }
        variables = {"BROWSER": str(LAB / "checks/browser.py"), "OLLAMA_HOST": f"127.0.0.1:{port}"}
        path = f"{foundry.parent}:{os.environ['PATH']}"
        play(project, "docs/client.md", stand_ins, PATH=path, REPORTS_SECRET="lab", **variables)


def test_the_guides_to_the_http_server(project: Project, issuer_url: str) -> None:
    play(project, "docs/http.md")
    play(project, "docs/sign-in.md", {"0.0.0.0:9999": "127.0.0.1:9999", EXAMPLE_ISSUER: issuer_url})


def test_the_guides_to_middleware_and_traces(project: Project) -> None:
    play(project, "docs/middleware.md")
    play(project, "docs/traces.md", {"localhost:4318": "127.0.0.1:8000"})


def test_the_recipes(project: Project) -> None:
    """The last command needs a database. `test_recipes.py` starts one."""
    last = f"```sh\ncargo run --package http-server -- --oauth-issuer {EXAMPLE_ISSUER} --oauth-scope orders\n```"
    play(project, "docs/recipes.md", {last: ""})


def test_the_guide_to_teams(project: Project, kit: Project) -> None:
    """The fixture has run the page's first commands, which make the project."""
    first = re.findall(
        r"cargo install cargo-generate.*\ncargo generate .*\ncd .*\n", (ROOT / "docs/team.md").read_text()
    )
    assert "--version 0.23.14 --locked" in first[0] and "--version 0.23.14 --locked" in (LAB / "run").read_text()
    play(project, "docs/team.md", {first[0]: "", "KIT_URL": kit.root.as_uri()})


def test_the_messages_for_troubleshooting_are_real() -> None:
    files = run("git ls-files --cached --others --exclude-standard crates/kit/*/src/*.rs").split()
    source = re.sub(r"\\\n *", "", "".join((ROOT / file).read_text() for file in files))
    messages = re.findall(r"^\| `([^`]+)` \|", (ROOT / "docs/troubleshooting.md").read_text(), re.MULTILINE)
    assert len(messages) > 30
    assert [message for message in messages if any(part.strip() not in source for part in message.split("..."))] == []


def test_links_between_pages_lead_somewhere() -> None:
    for page in pages():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", (ROOT / page).read_text()):
            text = ((ROOT / page).parent / file if file else ROOT / page).read_text(errors="replace")
            headings = [
                re.sub(r"[^\w -]", "", line).strip().lower().replace(" ", "-")
                for line in re.findall(r"^#+(.*)", text, re.M)
            ]
            assert not anchor or anchor in headings, f"{page}: {file}#{anchor}"
