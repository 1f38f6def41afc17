"""How fast the servers answer over HTTP, with the cores pinned and not."""

import json
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from harness import TOKEN, Project, call_headers, call_message, free_port, resident_kb, run, serving
from measure import alternate
from recording import official_calls
from servers import Command, api, build_ours, build_peers

WRK_SCRIPT = """
wrk.method, wrk.body = "POST", [==[%s]==]
function response(status, _, body)
  if status ~= 200 or not body:find([==[%s]==], 1, true) then print("WRONG", status, body:sub(1, 200)) end
end
function done(summary) print("RESULT", summary.requests * 1e6 / summary.duration) end
"""


@dataclass
class Load:
    headers: Mapping[str, str]
    body: str
    expected: str
    """Text that a right answer has."""
    connections: int = 32


def calling(tool: str, arguments: Mapping[str, object], expected: str, connections: int = 32) -> Load:
    message = call_message(tool, arguments, progress=tool == "count")
    return Load(call_headers(tool), json.dumps(message), expected, connections)


ADD = calling("add", {"a": 20, "b": 22}, '"sum":42')
ECHO = calling("echo", {"text": "lorem ipsum " * 5461 + "END."}, "ipsum END.")
LOADS = {
    "`add`": ADD,
    "1 connection": calling("add", {"a": 20, "b": 22}, '"sum":42', 1),
    "Progress": calling("count", {}, "counted"),
    "64 KB": ECHO,
}
FETCH = calling("fetch", {"id": 7}, "on strike")
BLOCKING_LOADS = {
    "Blocks for 4 ms": calling("block", {}, "blocked", 50),
    "Computes for 3 ms": calling("compute", {"rounds": 3_000_000}, "computed", 50),
}
CROWD = calling("add", {"a": 20, "b": 22}, '"sum":42', 1000)
LISTING = Load(
    call_headers("") | {"Mcp-Method": "tools/list"},
    json.dumps(
        {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/list",
            "params": {"_meta": call_message("", {})["params"]["_meta"]},
        }
    ),
    "tool499",
)


@dataclass
class Running:
    url: str
    pid: int
    is_pinned: bool

    def rate(self, load: Load, seconds: int = 2) -> float:
        """Calls a second. Every answer is checked."""
        headers = [f"--header={name}: {value}" for name, value in load.headers.items() if value]
        with tempfile.NamedTemporaryFile("w") as script:
            script.write(WRK_SCRIPT % (load.body, load.expected))
            script.flush()
            wrk = ["wrk", "-t1", f"-c{load.connections}", f"-d{seconds}s", "--timeout=10s", *headers]
            report = run([*on_core(1, self.is_pinned), *wrk, "-s", script.name, self.url])
        assert "WRONG" not in report, f"{self.url}: {report[:400]}"
        return float(re.findall(r"RESULT\s+(\S+)", report)[0])


def on_core(core: int, is_pinned: bool) -> Command:
    return ["taskset", "-c", str(core)] if is_pinned else []


@contextmanager
def started(command: Command, is_pinned: bool, **more: str) -> Iterator[Running]:
    port, program = free_port(), str(command[0])
    address = f"--bind=127.0.0.1:{port}" if "mcp-http-server" in program else str(port)
    with api(on_core(1, is_pinned)) as variables, tempfile.TemporaryFile("w") as log:
        env = {"MCP_TOKEN": TOKEN, **variables, **more}
        with serving([*on_core(0, is_pinned), *command, address], port, env, log) as process:
            server = Running(f"http://127.0.0.1:{port}{'/' if 'tower' in program else '/mcp'}", process.pid, is_pinned)
            server.rate(ADD, 1)
            yield server


def every_load(command: Command, is_pinned: bool) -> dict[str, float]:
    # The server on rmcp is the one crate whose build ours is compared with, so it has only the first three tools.
    is_minimal = "rmcp-peer" in str(command[0])
    rates = some_loads(command, is_pinned, LOADS if is_minimal else LOADS | {"REST call": FETCH})
    if not is_minimal:
        with started(command, is_pinned, MORE_TOOLS="500") as server:
            rates["500 tools listed"] = server.rate(LISTING)
    with started(command, is_pinned) as server:
        return rates | {
            "1,000 connections": server.rate(CROWD),
            "Their peak, MB": resident_kb(server.pid, "VmHWM") / 1024,
        }


def some_loads(command: Command, is_pinned: bool, loads: Mapping[str, Load]) -> dict[str, float]:
    with started(command, is_pinned) as server:
        return {title: server.rate(load) for title, load in loads.items()}


def http(project: Project) -> None:
    servers = {"ours": build_ours(project, "http-server"), **build_peers()}
    for is_pinned in (False, True):
        print("\nThe server on one core, and wrk on the other:" if is_pinned else "\nNothing pinned:")
        alternate({name: partial(every_load, command, is_pinned) for name, command in servers.items()})


def clients(project: Project) -> None:
    ours = build_ours(project, "http-server")
    with started(ours, False) as server:
        recorded = {name: Load(call.headers, call.body, '"sum":5') for name, call in official_calls(server.url).items()}
    loads = {"`add`": ADD} | recorded
    alternate(
        {"Nothing pinned": partial(some_loads, ours, False, loads), "One core": partial(some_loads, ours, True, loads)}
    )


def blocking(project: Project) -> None:
    """tower-mcp's tools hand their work to tokio's thread pool themselves. Ours simply block."""
    servers = {"ours": build_ours(project, "http-server"), "tower-mcp": build_peers()["tower-mcp"]}
    for is_pinned in (False, True):
        print("\nOne core:" if is_pinned else "\nNothing pinned:")
        alternate({name: partial(some_loads, command, is_pinned, BLOCKING_LOADS) for name, command in servers.items()})
