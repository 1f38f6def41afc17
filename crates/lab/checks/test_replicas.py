"""Two replicas behind nginx, restarted in turn under load."""

import http.client
import json
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pytest

from harness import TOKEN, built_in_lab, call_headers, call_message, free_port, resident_kb, serving

CALLS, CLIENTS = 100_000, 8

# There is no `non_idempotent`, so nginx never sends a call twice, and cannot hide a lost one.
# It keeps idle connections for its default time, 60 seconds.
NGINX = """
daemon off; master_process off; pid {folder}/pid; error_log {folder}/errors;
events {{}}
http {{
  access_log off;
  upstream mcp {{
    server 127.0.0.1:{0} max_fails=0; server 127.0.0.1:{1} max_fails=0;
    keepalive 16;
  }}
  server {{
    listen 127.0.0.1:{front};
    keepalive_requests 1000000;
    location / {{ proxy_pass http://mcp; proxy_http_version 1.1; proxy_set_header Connection ""; }}
  }}
}}
"""


class Cluster:
    def __init__(self, binary: Path) -> None:
        self.binary, self.front, self.ports = binary, free_port(), [free_port(), free_port()]
        self.replicas, self.pids = [ExitStack(), ExitStack()], [0, 0]

    def restart(self, index: int) -> None:
        self.replicas[index].close()
        command = f"{self.binary} --bind 127.0.0.1:{self.ports[index]} --public-url http://mcp/team"
        self.pids[index] = (
            self.replicas[index].enter_context(serving(command, self.ports[index], {"MCP_TOKEN": TOKEN})).pid
        )

    def restart_all(self) -> None:
        self.restart(0)
        self.restart(1)

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.front, timeout=60)


@contextmanager
def behind_nginx(binary: Path, folder: Path) -> Iterator[Cluster]:
    cluster = Cluster(binary)
    (folder / "nginx.conf").write_text(NGINX.format(*cluster.ports, front=cluster.front, folder=folder))
    with cluster.replicas[0], cluster.replicas[1], serving(f"nginx -c {folder}/nginx.conf", cluster.front):
        cluster.restart_all()
        yield cluster


def call(connection: http.client.HTTPConnection, tool: str, arguments: Mapping[str, object]) -> dict[str, Any]:
    connection.request("POST", "/team/mcp", json.dumps(call_message(tool, arguments)).encode(), call_headers(tool))
    response = connection.getresponse()
    body = response.read()
    assert response.status == 200, body
    return dict(json.loads(body)["result"])


def test_long_calls_outlast_a_rolling_restart(tmp_path: Path) -> None:
    with behind_nginx(built_in_lab("stress-server"), tmp_path) as cluster, ThreadPoolExecutor() as pool:
        # nginx takes the replicas in turn, so each gets one.
        long_calls = [pool.submit(call, cluster.connect(), "hold", {"ms": ms, "bytes": 3}) for ms in (4000, 8000)]
        time.sleep(1)
        restarts = pool.submit(cluster.restart_all)
        assert not any(long_call.done() for long_call in long_calls)
        while not restarts.done():
            assert call(cluster.connect(), "hold", {})["content"][0]["text"] == "x"
            time.sleep(0.02)
        restarts.result()
        assert [long_call.result()["content"][0]["text"] for long_call in long_calls] == ["xxx", "xxx"]


@pytest.mark.slow
def test_no_call_fails_and_memory_stays_flat(http_binary: Path, tmp_path: Path) -> None:
    answered: list[int] = []

    def call_many(first: int) -> None:
        connection = cluster.connect()
        for number in range(first, CALLS, CLIENTS):
            assert call(connection, "add", {"a": number, "b": 1})["structuredContent"] == {"sum": number + 1}
            answered.append(number)

    def wait_for(count: int) -> None:
        while len(answered) < count and not any(load.done() and load.result() for load in loads):
            time.sleep(0.01)

    with behind_nginx(http_binary, tmp_path) as cluster, ThreadPoolExecutor(CLIENTS) as pool:
        loads = [pool.submit(call_many, first) for first in range(CLIENTS)]
        for restart in range(4):
            wait_for(5_000 + restart * 8_000)
            cluster.restart(restart % 2)
        wait_for(len(answered) + 10_000)
        warm, measured_from = [resident_kb(pid) for pid in cluster.pids], len(answered)
        wait_for(CALLS)
        last = [resident_kb(pid) for pid in cluster.pids]

    print(f"resident kB after {measured_from} calls: {warm}; after {CALLS}: {last}")
    assert measured_from < CALLS * 0.7
    assert all(after < before * 1.15 for before, after in zip(warm, last, strict=True))
