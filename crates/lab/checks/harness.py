"""Scratch projects, processes and load, for the checks and the benchmark."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import IO, Any

LAB = Path(__file__).resolve().parent.parent
ROOT = LAB.parent.parent
TOKEN = "lab-token-0123456789"
REVISION = "2026-07-28"
FIRST_RELEASE = "35520b4661d3964949ca140a69e32309f85869c5"

Command = str | Sequence[str | Path]
Variables = Mapping[str, str | Path]


def words(command: Command) -> list[str]:
    return shlex.split(command) if isinstance(command, str) else [str(word) for word in command]


def environment(extra: Variables | None = None) -> dict[str, str]:
    """Ours, without anything that could lead to a real host's config or to another target folder."""
    unwanted = ("MCP_", "XDG_", "CODEX_", "CLAUDE_", "GEMINI_", "CARGO_TARGET_DIR", "DESK_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    return kept | {name: str(value) for name, value in (extra or {}).items()}


def run(command: Command, cwd: Path = ROOT, env: Variables | None = None, status: int | None = 0) -> str:
    """Gives stdout, and stderr after it if the command failed."""
    done = subprocess.run(
        words(command),
        cwd=cwd,
        env=environment(env),
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        timeout=1500,
    )
    assert status in (None, done.returncode), f"{command} ended with {done.returncode}:\n{done.stdout}\n{done.stderr}"
    return done.stdout + (done.stderr if done.returncode else "")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def serving(
    command: Command,
    port: int,
    env: Variables | None = None,
    log: IO[str] | int = subprocess.DEVNULL,
    cwd: Path = ROOT,
    patience: float = 60,
) -> Iterator[subprocess.Popen[bytes]]:
    """Starts a server, and waits until it listens on `port`."""
    process = subprocess.Popen(
        words(command), cwd=cwd, env=environment(env), stdin=subprocess.DEVNULL, stdout=log, stderr=log
    )
    try:
        wait_until_listening(process, port, patience)
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()


@contextmanager
def in_a_thread(handler: Callable[..., BaseHTTPRequestHandler]) -> Iterator[str]:
    """Serves HTTP on a free port, and gives the URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def wait_until_listening(process: subprocess.Popen[bytes], port: int, patience: float = 60) -> None:
    deadline = time.monotonic() + patience
    while not is_listening(port):
        assert process.poll() is None and time.monotonic() < deadline, f"{process.args!r} does not listen"
        time.sleep(0.01)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def http_server(binary: Path, *flags: str, env: Variables | None = None) -> Iterator[str]:
    port = free_port()
    with serving([binary, "--bind", f"127.0.0.1:{port}", *flags], port, {"MCP_TOKEN": TOKEN, **(env or {})}):
        yield f"http://127.0.0.1:{port}/mcp"


def built(package: str) -> Path:
    run(f"cargo build --locked --package {package}")
    return ROOT / "target/debug" / f"mcp-{package}"


def built_with_sign_in() -> Path:
    """The client, with its sign-in helper beside it."""
    run("cargo build --locked --package client --features sign-in --bin mcp-client-sign-in")
    return built("client")


def built_in_lab(binary: str) -> Path:
    run(["cargo", "build", "--locked", "--target-dir", ROOT / "target"], LAB)
    return ROOT / "target/debug" / binary


def call_message(tool: str, arguments: Mapping[str, object], progress: bool = False) -> dict[str, Any]:
    meta = {
        "io.modelcontextprotocol/protocolVersion": REVISION,
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "lab", "version": "0"},
    } | ({"progressToken": 1} if progress else {})
    return {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments, "_meta": meta},
    }


def call_headers(tool: str) -> dict[str, str]:
    return {
        "Authorization": f"Bearer {TOKEN}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": REVISION,
        "Mcp-Method": "tools/call",
        "Mcp-Name": tool,
    }


def resident_kb(pid: int, field: str = "VmRSS") -> int:
    """The field `VmHWM` is the peak."""
    return int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


@dataclass
class Project:
    """A project in a scratch folder, with a scratch home folder beside it."""

    root: Path

    @property
    def env(self) -> dict[str, str | Path]:
        toolchain = {
            name: os.environ.get(name, Path.home() / usual)
            for name, usual in (("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup"))
        }
        identity = {
            f"GIT_{role}_{part}": "lab@example.com" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
        }
        return {"HOME": self.root.parent / "home", "USER": "lab", **toolchain, **identity}

    def run(self, command: Command, status: int | None = 0, **env: str | Path) -> str:
        (self.root.parent / "home").mkdir(exist_ok=True)
        return run(command, self.root, self.env | env, status)

    def json(self, command: Command, **env: str) -> dict[str, Any]:
        return dict(json.loads(self.run(command, 0, **env)))

    def replace(self, file: str, old: str, new: str) -> None:
        path = self.root / file
        path.touch()
        assert old in path.read_text(), f"{file} has no {old!r}"
        path.write_text(path.read_text().replace(old, new))

    def commit(self) -> None:
        self.run("git add --all")
        self.run("git commit --quiet --message work")

    def passes_every_check(self) -> None:
        self.run("cargo fmt --check")
        self.run("cargo clippy --all-targets --locked -- -D warnings")
        self.run("cargo test --locked")


def snapshot_of_kit(folder: Path) -> Project:
    """The working tree as a new git repository, so that uncommitted work is checked too."""
    for name in run("git ls-files -z --cached --others --exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    kit = Project(folder)
    kit.run("git init --quiet --initial-branch main")
    kit.commit()
    return kit


def generate(kit: Project, parent: Path) -> Project:
    parent.mkdir(exist_ok=True)
    kit.run(["cargo", "generate", "--git", kit.root.as_uri(), "--name", "acme-tools", "--destination", parent])
    return Project(parent / "acme-tools")


def lend_target(project: Project, target: Path) -> Iterator[Project]:
    """Moves a build folder into `project` for as long as a fixture lasts."""
    reuse_kit_build(project)
    target.rename(project.root / "target")
    try:
        yield project
    finally:
        # The next project has done no lesson.
        shutil.rmtree(project.root / "target/learn", ignore_errors=True)
        (project.root / "target").rename(target)


def reuse_kit_build(project: Project) -> None:
    """Gives the kit's files our timestamps, so that cargo does not compile the same sources again."""
    for file in (project.root / "crates/kit").rglob("*"):
        ours = ROOT / file.relative_to(project.root)
        if file.is_file() and ours.is_file() and file.read_bytes() == ours.read_bytes():
            shutil.copystat(ours, file)
