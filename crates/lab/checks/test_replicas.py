"""Two replicas behind nginx, restarted in turn under load."""

import http.client
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from harness import TOKEN, call_headers, call_message, free_port, resident_kb, serving

CALLS, CLIENTS = 100_000, 8

# There is no `non_idempotent`, so nginx never sends a call twice, and cannot hide a lost one.
NGINX = """
daemon off; master_process off; pid {folder}/pid; error_log {folder}/errors;
events {{}}
http {{
  access_log off;
  upstream mcp {{
    server 127.0.0.1:{0} max_fails=0; server 127.0.0.1:{1} max_fails=0;
    keepalive 16; keepalive_timeout 5s;
  }}
  server {{
    listen 127.0.0.1:{front};
    keepalive_requests 1000000;
    location / {{ proxy_pass http://mcp; proxy_http_version 1.1; proxy_set_header Connection ""; }}
  }}
}}
"""


def test_no_call_fails_and_memory_stays_flat(http_binary: Path, tmp_path: Path) -> None:
    front, ports, answered = free_port(), [free_port(), free_port()], []
    (tmp_path / "nginx.conf").write_text(NGINX.format(*ports, front=front, folder=tmp_path))

    def call_many(first: int) -> None:
        connection = http.client.HTTPConnection("127.0.0.1", front, timeout=30)
        for number in range(first, CALLS, CLIENTS):
            connection.request(
                "POST", "/mcp", json.dumps(call_message("add", {"a": number, "b": 1})).encode(), call_headers("add")
            )
            response = connection.getresponse()
            body = response.read()
            assert response.status == 200 and json.loads(body)["result"]["structuredContent"] == {"sum": number + 1}, (
                body
            )
            answered.append(number)

    def wait_for(count: int) -> None:
        while len(answered) < count and not any(load.done() and load.result() for load in loads):
            time.sleep(0.01)

    def start(index: int) -> int:
        command = f"{http_binary} --bind 127.0.0.1:{ports[index]} --public-url http://mcp"
        return replicas[index].enter_context(serving(command, ports[index], {"MCP_TOKEN": TOKEN})).pid

    replicas = [ExitStack(), ExitStack()]
    with (
        replicas[0],
        replicas[1],
        serving(f"nginx -c {tmp_path}/nginx.conf", front),
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        pids = [start(0), start(1)]
        loads = [pool.submit(call_many, first) for first in range(CLIENTS)]
        for restart in range(4):
            wait_for(5_000 + restart * 8_000)
            replicas[restart % 2].close()
            pids[restart % 2] = start(restart % 2)
        wait_for(len(answered) + 10_000)
        warm, measured_from = [resident_kb(pid) for pid in pids], len(answered)
        wait_for(CALLS)
        last = [resident_kb(pid) for pid in pids]

    print(f"resident kB after {measured_from} calls: {warm}; after {CALLS}: {last}")
    assert measured_from < CALLS * 0.7
    assert all(after < before * 1.15 for before, after in zip(warm, last, strict=True))
