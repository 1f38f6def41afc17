"""What `cargo xtask import` writes is compiled, linted, tested, and called against real APIs."""

import json
import re
import statistics
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

import pytest

from harness import LAB, TOKEN, Project, call_headers, call_message, http_server, in_a_thread, run
from real_apis import gitea, github_document, outside_document, prefect

FIXTURES = "crates/kit/import/tests/fixture"
OPERATIONS = {"petstore": 19, "gitea": 467, "prefect": 188, "stripe": 468, "github": 1234}
PORTABLE = {"type", "description", "properties", "required", "items", "enum", "minimum", "maximum", "format"}


@contextmanager
def recording_api() -> Iterator[tuple[str, list[tuple[str, dict[str, str], bytes]]]]:
    """Gives the API's URL, and the path, headers and body of each PATCH that it gets."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_PATCH(self) -> None:
            seen.append((self.path, dict(self.headers), self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(204)
            self.end_headers()

    with in_a_thread(Handler) as url:
        yield url, seen


def test_awkward_documents_give_tools_that_pass_every_check(project: Project) -> None:
    project.run(f"cargo xtask import {FIXTURES}/shop/openapi.yaml --all --crate shop")
    desk = "--all --crate desk --base-url https://desk.test"
    project.run(f"cargo xtask import {FIXTURES}/swagger.json {desk}")
    flags = "--method POST --url-setting DESK_URL --secret DESK_API_KEY --auth header:X-Api-Key --arg why:string?"
    project.run(f"cargo xtask new-tool close --crate desk --http 'https://desk.test/api/t/{{id}}' {flags}")
    packages = "--locked --package tools-shop --package tools-desk"
    project.run("cargo fmt --check")
    project.run(f"cargo clippy --all-targets {packages} -- -D warnings")
    assert re.findall(r"(\d+) passed", project.run(f"cargo test {packages}")) == ["5", "15"]
    assert "3 unchanged" in project.run(f"cargo xtask import {FIXTURES}/swagger.json {desk}")

    project.run("cargo build --locked --package http-server")
    secrets = dict.fromkeys(["SHOP_TOKEN", "SHOP_CREDENTIALS", "DESK_API_KEY", "DESK_TOKEN"], "the-servers-own-1")
    with (
        recording_api() as (api, seen),
        http_server(project.root / "target/debug/mcp-http-server", env={"SHOP_URL": api, **secrets}) as url,
    ):
        cleared = {"note": None, "gift": None, "address": {"door": None}}
        others = {"colour": None, "speed": "fast"}
        arguments = {"id": "a/b", "other_fields": json.dumps(others), **cleared}
        message = json.dumps(call_message("update_order", arguments)).encode()
        with urllib.request.urlopen(urllib.request.Request(url, message, call_headers("update_order"))) as answer:
            assert b"204 No Content" in answer.read()
    [(path, headers, body)] = seen
    assert (path, json.loads(body)) == ("/orders/a%2Fb", cleared | others)
    assert headers["authorization"] == "Bearer the-servers-own-1" and TOKEN not in str(headers)


def keywords(schema: dict[str, Any]) -> set[str]:
    inner = [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]
    return set(schema).union(*map(keywords, inner))


def import_some(project: Project, domain: str, source: str | Path, ids: list[str]) -> None:
    chosen = [f"--operation={id}" for id in ids]
    assert f"Tools: {len(ids)} added." in project.run(["cargo", "xtask", "import", source, "--crate", domain, *chosen])


def import_whole(project: Project, domain: str, source: str | Path, operations: int) -> int:
    """Imports, checks and serves a whole document. Prints our figures, and gives the tool list's size."""
    for sample in ("tools-hello", "tools-weather"):
        project.run(f"cargo xtask remove {sample} --force")
    assert len(re.findall(r"^  \S", project.run(["cargo", "xtask", "import", source, "--list"]), re.M)) >= operations
    start = time.monotonic()
    report = project.run(["cargo", "xtask", "import", source, "--all", "--crate", domain])
    imported = time.monotonic()
    project.run("cargo build --locked --package stdio-server")
    built = time.monotonic()

    tools = project.json("cargo mcp list --json")["tools"]
    size = len(json.dumps(tools, separators=(",", ":"), ensure_ascii=False).encode())
    read_only = sum(tool["annotations"]["readOnlyHint"] for tool in tools)
    figures = {"tools": len(tools), "read-only": read_only, "bytes": size}
    print(domain, figures | {"import": round(imported - start, 1), "build": round(built - imported)})
    assert 0.95 * operations <= len(tools) <= operations
    assert all(keywords(tool["inputSchema"]) <= PORTABLE and "outputSchema" not in tool for tool in tools)
    assert abs(int(re.findall(r"about (\d+) KB", report)[0]) * 1000 - size) < 0.1 * size + 1000

    project.run("cargo fmt --check")
    project.run(f"cargo clippy --all-targets --locked --package tools-{domain} -- -D warnings")
    assert f"{len(tools)} passed" in project.run(f"cargo test --locked --package tools-{domain}")
    return size


def measure_fastmcp(document: str | Path, scratch: Path) -> None:
    if isinstance(document, str):
        document = Path(urllib.request.urlretrieve(document, scratch / "downloaded.json")[0])
    python = ["env", "-i", f"HOME={scratch}", sys.executable]
    print("FastMCP", run([*python, LAB / "checks/fastmcp_import.py", document], scratch))


def call(project: Project, tool: str, status: int = 0, **arguments: object) -> str:
    pairs = [f"{name}={value if isinstance(value, str) else json.dumps(value)}" for name, value in arguments.items()]
    return project.run(["cargo", "mcp", "call", tool, *pairs], status)


@pytest.mark.slow
def test_an_issue_is_opened_edited_listed_and_deleted_in_gitea(project: Project) -> None:
    with gitea() as (origin, token):
        issues = ["CreateIssue", "EditIssue", "ListIssues", "CreateIssueAttachment", "Delete", "GetIssue"]
        ids = ["createCurrentUserRepo", "renderMarkdownRaw", *(f"issue{name}" for name in issues)]
        import_some(project, "gitea", f"{origin}/swagger.v1.json", ids)
        (project.root / ".env").write_text(f"GITEA_TOKEN={token}\n")
        assert json.loads(call(project, "create_current_user_repo", name="notes"))["full_name"] == "lab/notes"

        def on_repo(tool: str, status: int = 0, **arguments: object) -> str:
            return call(project, tool, status, owner="lab", repo="notes", **arguments)

        index = json.loads(on_repo("issue_create_issue", title="印刷 & more", body="As it was"))["number"]
        on_repo("issue_edit_issue", index=index, state="closed")
        assert json.loads(on_repo("issue_list_issues", state="open")) == []
        [issue] = json.loads(on_repo("issue_list_issues", state="closed"))
        assert (issue["title"], issue["body"]) == ("印刷 & more", "As it was")

        file = {"name": "bytes.zip", "base64": "AP8NCg=="}
        attached = json.loads(on_repo("issue_create_issue_attachment", index=index, attachment=file))
        with urllib.request.urlopen(attached["browser_download_url"]) as download:
            assert (attached["name"], download.read()) == ("bytes.zip", b"\0\xff\r\n")
        assert "<strong>a</strong>" in call(project, "render_markdown_raw", body="**a**")

        assert "204" in on_repo("issue_delete", index=index)
        assert "404" in on_repo("issue_get_issue", 1, index=index)


@pytest.mark.slow
def test_a_flow_run_is_created_edited_listed_and_deleted_in_prefect(project: Project) -> None:
    with prefect() as origin:
        ids = [
            "create_flow",
            "read_flow_runs",
            *(f"{verb}_flow_run" for verb in ("create", "update", "read", "delete")),
        ]
        import_some(project, "prefect", f"{origin}/api/openapi.json", ids)
        flow = json.loads(call(project, "create_flow", name="nightly", tags=["a"]))["id"]
        arguments: dict[str, Any] = {"flow_id": flow, "parameters": {"day": [1]}, "state": {"type": "PENDING"}}
        flow_run = json.loads(call(project, "create_flow_run", **arguments))["id"]
        call(project, "update_flow_run", id=flow_run, name="renamed")

        def named(name: str) -> list[dict[str, Any]]:
            found = call(project, "read_flow_runs", flow_runs={"name": {"any_": [name]}})
            return list(json.loads(found))

        [found] = named("renamed")
        assert (found["parameters"], found["state_type"], named("other")) == ({"day": [1]}, "PENDING", [])
        assert "204" in call(project, "delete_flow_run", id=flow_run)
        assert "404" in call(project, "read_flow_run", 1, id=flow_run)


@contextmanager
def document_of(name: str) -> Iterator[str | Path]:
    if name == "gitea":
        with gitea() as (origin, _):
            yield f"{origin}/swagger.v1.json"
    elif name == "prefect":
        with prefect() as origin:
            yield f"{origin}/api/openapi.json"
    else:
        yield github_document() if name == "github" else outside_document(f"{name}.yaml")


@pytest.mark.slow
@pytest.mark.parametrize("name", OPERATIONS)
def test_a_whole_document(project: Project, tmp_path: Path, name: str) -> None:
    with document_of(name) as document:
        assert import_whole(project, name, document, OPERATIONS[name]) < 3_000_000
        measure_fastmcp(document, tmp_path)


@pytest.mark.slow
def test_twenty_operations_take_under_two_seconds(project: Project) -> None:
    listing = project.run(["cargo", "xtask", "import", github_document(), "--list", "--tag", "issues"])
    ids = re.findall(r"^  (\S+)", listing, re.M)[:20]
    project.commit()
    times = []
    for _ in range(5):
        start = time.monotonic()
        import_some(project, "github", github_document(), ids)
        times.append(time.monotonic() - start)
        project.run("git stash --include-untracked")
    print("20 operations:", [round(seconds, 2) for seconds in times])
    assert statistics.median(times) < 2
