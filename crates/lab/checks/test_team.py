"""A team's path, from a generated project to something that they can hand out."""

import json
import re
import zipfile
from pathlib import Path

import pytest
import yaml

from generated_lock import TWIN, lock_for_generated_project
from harness import TOKEN, Project, http_server, run

KEPT_TOOL = """
use kit::prelude::*;

#[derive(Deserialize, Serialize, JsonSchema)]
pub enum Size { S, M }

#[derive(Serialize, JsonSchema)]
pub struct Output { n: i64, x: f64, size: Size }

/// Give the arguments back.
#[kit::tool(read_only)]
pub async fn kept(n: i64, x: f64, size: Size) -> Output {
    Output { n, x, size }
}
"""
OWN_COMMAND = """enum Command {
    /// Fill the database with examples
    Seed { rows: u32 },
}"""


def make_release_builds_quick(project: Project) -> None:
    """Optimising would take minutes."""
    project.replace("Cargo.toml", 'lto = "fat"\ncodegen-units = 1\n', "opt-level = 0\n")


def test_the_lock_file_for_generated_projects_is_up_to_date(kit: Project, tmp_path: Path) -> None:
    is_current = TWIN.read_text() == lock_for_generated_project(kit, tmp_path)
    assert is_current, f"{TWIN.name} is stale. Run `crates/lab/run lock`."


def test_a_team_adds_a_command_of_its_own(project: Project) -> None:
    project.replace("xtask/src/main.rs", "enum Command {}", OWN_COMMAND)
    project.replace(
        "xtask/src/main.rs", "match command {}", 'let Command::Seed { rows } = command; println!("{rows}"); Ok(())'
    )
    assert re.search(r"new-tool .*seed +Fill the database", project.run("cargo xtask --help"), re.DOTALL)
    assert project.run("cargo xtask seed 3") == "3\n"


@pytest.mark.slow
def test_remove_the_samples_add_a_rest_tool_install_and_package(project: Project, client: Path, tmp_path: Path) -> None:
    project.commit()
    project.run("actionlint")
    project.run("cargo xtask remove tools-hello")
    project.run("cargo xtask remove weather")
    project.run("cargo fmt --check")
    project.run("cargo clippy --all-targets --locked -- -D warnings")

    project.run("cargo xtask new-tool get_ticket --http 'https://desk.test/tickets/{id}' --secret DESK_TOKEN")
    (project.root / ".env").write_text("DESK_TOKEN=hush-hush\n")
    project.replace("crates/tools-app/src/lib.rs", ".with(", '.optional_secret("DESK_EXTRA", "More").with(')
    project.run("cargo xtask env")
    assert "# More (optional secret)\n# DESK_EXTRA=\n" in (project.root / ".env.example").read_text()
    assert "get_ticket::tests::sends_the_request ... ok" in project.run("cargo test --locked")

    make_release_builds_quick(project)
    report = project.run("cargo xtask install claude-desktop --write-secrets")
    config = Path(re.findall(r"Wrote `acme-tools` to (.*)", report)[0])
    assert "1 tool: get_ticket" in report and "hush" not in report and config.stat().st_mode & 0o777 == 0o600
    assert "get_ticket(id: string)" in run([client, "list", "--config", config], Path("/"))
    assert "claude-desktop: `acme-tools`" in project.run("cargo xtask doctor")

    project.run("cargo xtask install codex")
    stdio = project.json("codex mcp get acme-tools --json")["transport"]
    assert stdio["command"].endswith("mcp-servers/acme-tools/mcp-stdio-server") and "DESK_TOKEN" in stdio["env_vars"]

    archive, bundle = (project.root / line for line in project.run("cargo xtask package").split())
    project.run(["mcpb", "unpack", bundle, tmp_path / "bundle"])
    project.run(["mcpb", "validate", tmp_path / "bundle/manifest.json"])
    asked = json.loads((tmp_path / "bundle/manifest.json").read_text())["user_config"]
    assert asked["desk_token"]["sensitive"] and asked["desk_token"]["required"] and not asked["desk_extra"]["required"]
    with zipfile.ZipFile(archive) as zipped:
        assert not any(b"hush-hush" in zipped.read(entry) for entry in zipped.infolist())
        for entry in zipped.infolist():
            Path(zipped.extract(entry, tmp_path / "unpacked")).chmod(entry.external_attr >> 16)
    unpacked = tmp_path / "unpacked" / archive.stem
    answer = run([client, "call", "get_ticket", "id=1", "--", unpacked / "mcp-stdio-server"], Path("/"), status=1)
    assert "DESK_TOKEN" in answer and "is not set" in answer

    with http_server(unpacked / "mcp-http-server", env={"DESK_TOKEN": "hush-hush"}) as url:
        assert "does not work" in project.run(f"cargo xtask install codex --url {url}", status=1, MCP_TOKEN="wrong")
        assert "1 tool" in project.run(f"cargo xtask install codex --url {url}", MCP_TOKEN=TOKEN)
    http = project.json("codex mcp get acme-tools --json")["transport"]
    assert (http["url"], http["bearer_token_env_var"]) == (url, "MCP_TOKEN")

    project.run("cargo xtask deploy kubernetes")
    deployment, service = yaml.safe_load_all((project.root / "deploy/kubernetes.yaml").read_text())
    assert deployment["spec"]["template"]["metadata"]["labels"] == service["spec"]["selector"] == {"app": "acme-tools"}


def test_each_kind_of_breaking_change_fails_the_tests(project: Project) -> None:
    for name in ("gone", "kept"):
        project.run(f"cargo xtask new-tool {name}")
    kept = "crates/tools-app/src/kept.rs"
    (project.root / kept).write_text(KEPT_TOOL)
    project.run("cargo xtask contract --accept")
    project.run("cargo xtask new-tool added")
    project.run("cargo test --test project")

    project.run("cargo xtask remove gone --force")
    for old, new in [
        ("(n: i64, x: f64,", "(must: bool, #[schemars(range(max = 9))] n: i64, x: i64,"),
        ("n: i64, x: f64, size: Size }", "n: i64, size: Size }"),
        ("{ n, x, size }", "{ n, size }"),
        ("{ S, M }", "{ S }"),
        ("(read_only)", ""),
    ]:
        project.replace(kept, old, new)
    for report in (project.run("cargo test --test project", status=101), project.run("cargo xtask contract", status=1)):
        assert (
            "BREAKING  tool `gone` was removed" in report and "BREAKING  tool `kept` is no longer read-only" in report
        )
        for change in ("must` is new", "n` changed its maximum", "x` changed its type", "size` changed its enum"):
            assert f"BREAKING  tool `kept`: `arguments.{change}" in report
        assert "BREAKING  tool `kept`: `result.x` was removed" in report
