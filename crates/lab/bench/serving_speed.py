"""How fast the servers answer, over HTTP and over stdio."""

import json
import re
import tempfile
from functools import partial
from pathlib import Path

from harness import LAB, ROOT, TOKEN, Project, call_headers, call_message, free_port, run, serving
from measure import alternate

PEERS = ROOT / "target/lab/peers"
ADD = json.dumps(call_message("add", {"a": 20, "b": 22}))
SUM = '"sum":42'

# Title: the tool, its request, text that a right answer has, and the number of connections.
LOADS = {
    "add, 32 connections": ("add", ADD, SUM, 32),
    "1 connection": ("add", ADD, SUM, 1),
    "1,000 connections": ("add", ADD, SUM, 1000),
    "64 KB echo": (
        "echo",
        json.dumps(call_message("echo", {"text": "lorem ipsum " * 5461 + "END."})),
        "ipsum END.",
        32,
    ),
    "progress": ("count", json.dumps(call_message("count", {}, progress=True)), "counted", 32),
}
WRK_SCRIPT = """
wrk.method, wrk.body = "POST", [==[%s]==]
function response(status, _, body)
  if status ~= 200 or not body:find([==[%s]==], 1, true) then print("WRONG", status) end
end
function done(summary, latency)
  print("RESULT", summary.requests * 1e6 / summary.duration, latency:percentile(99) / 1e3)
end
"""


def build_peers() -> dict[str, list[str | Path]]:
    peers: dict[str, list[str | Path]] = {}
    for name, package in (("tower-mcp", "tower-peer"), ("rmcp", "rmcp-peer")):
        for label, profile in (("", "release"), (", our profile", "tuned")):
            run(
                ["cargo", "build", "--locked", "-p", package, "--profile", profile, "--target-dir", PEERS],
                LAB / "bench",
            )
            peers[name + label] = [PEERS / profile / package]
    return peers | {
        "TypeScript SDK": ["node", LAB / "node/peer.ts"],
        "FastMCP": ["python", LAB / "bench/fastmcp_peer.py"],
    }


def build_ours(project: Project, package: str) -> Path:
    """The shipped binary, with the samples and two more tools."""
    if not (project.root / "crates/tools-app").exists():
        project.run("cargo xtask new-tool echo --arg text:string")
        project.run("cargo xtask new-tool count")
        file = "crates/tools-app/src/count.rs"
        project.replace(file, "Parameters<Args>) -> Result<Json<Output>>", "Parameters<Args>, call: Call) -> String")
        project.replace(
            file, "Ok(Json(Output {}))", 'for done in 1..=3 { call.progress(done, 3, "").await; } "counted".into()'
        )
    target = ROOT / "target/lab/ours"
    project.run(["cargo", "build", "--release", "--package", package, "--target-dir", target])
    return target / "release" / f"mcp-{package}"


def load(url: str, title: str, duration: int) -> tuple[float, float]:
    """Calls a second and the 99th percentile in ms. Every answer is checked."""
    tool, body, expected, connections = LOADS[title]
    headers = [f"--header={name}: {value}" for name, value in call_headers(tool).items()]
    with tempfile.NamedTemporaryFile("w") as script:
        script.write(WRK_SCRIPT % (body, expected))
        script.flush()
        report = run(
            [
                "taskset",
                "-c",
                "1",
                "wrk",
                "-t1",
                f"-c{connections}",
                f"-d{duration}s",
                "--timeout=10s",
                *headers,
                "-s",
                script.name,
                url,
            ]
        )
    assert "WRONG" not in report, f"{url}, {title}: {report[:300]}"
    rate, tail = re.findall(r"RESULT\s+(\S+)\s+(\S+)", report)[0]
    return float(rate), float(tail)


def over_http(command: list[str | Path], path: str) -> dict[str, float]:
    port = free_port()
    url, is_ours = f"http://127.0.0.1:{port}{path}", "mcp-http-server" in str(command[0])
    address = f"--bind=127.0.0.1:{port}" if is_ours else str(port)
    with (
        tempfile.TemporaryFile("w") as log,
        serving(["taskset", "-c", "0", *command, address], port, {"MCP_TOKEN": TOKEN}, log),
    ):
        load(url, "add, 32 connections", 1)
        # The slow peers are still working through 1,000 connections after wrk has gone, so that comes last.
        results = {title: load(url, title, 2) for title in sorted(LOADS, key=lambda title: LOADS[title][3])}
    return {title: results[title][0] for title in LOADS} | {
        "p99 ms, 1 connection": results["1 connection"][1],
        "p99 ms, progress": results["progress"][1],
    }


def drive(command: list[str | Path], kind: str, calls: int, request: str = ADD, expected: str = SUM) -> list[float]:
    run(["cargo", "build", "--locked", "--release", "-p", "driver", "--target-dir", PEERS], LAB / "bench")
    return [
        float(word) for word in run([PEERS / "release/driver", kind, str(calls), request, expected, *command]).split()
    ]


def over_stdio(command: list[str | Path]) -> dict[str, float]:
    first, pipes, resident = drive(command, "pipes", 2000)
    _, sockets, _ = drive(command, "sockets", 2000)
    _, large, _ = drive(command, "pipes", 100, *LOADS["64 KB echo"][1:3])
    return {
        "pipes, µs": pipes,
        "sockets, µs": sockets,
        "64 KB echo, µs": large,
        "spawn to result, ms": first / 1e3,
        "idle MB": resident / 1024,
    }


def http(project: Project) -> None:
    servers: dict[str, list[str | Path]] = {"ours": [build_ours(project, "http-server")], **build_peers()}
    alternate(
        {name: partial(over_http, command, "/" if "tower" in name else "/mcp") for name, command in servers.items()}
    )


def stdio(project: Project) -> None:
    servers: dict[str, list[str | Path]] = {"ours": [build_ours(project, "stdio-server")], **build_peers()}
    alternate({name: partial(over_stdio, command) for name, command in servers.items()})
