"""Plays a page of the docs from the top, with the same code that checks a learner's exercises."""

import re
from collections.abc import Mapping
from pathlib import Path

from harness import Project

SERVER = "cargo run --package http-server"


def play(project: Project, page: str, stand_ins: Mapping[str, str] | None = None, **env: str | Path) -> None:
    """`stand_ins` replace what a reader would supply, such as a server's URL. Every command must succeed."""
    text = (project.root / page).read_text()
    for shown, real in (stand_ins or {}).items():
        assert shown in text, f"{page} has no {shown!r}"
        text = text.replace(shown, real)
    played = project.root.parent / "played.md"
    played.write_text(re.sub(r"```sh\n(.*?)```", lambda block: as_console(block[1]), text, flags=re.DOTALL))
    project.run(["cargo", "xtask", "learn", "--replay", played], 0, **env)


def as_console(script: str) -> str:
    """An `sh` block shows no output, so any will do."""
    steps = []
    for line in re.sub(r"  +#.*", "", script.replace("\\\n", "")).replace(" && ", "\n").splitlines():
        # The player gives this address a free port, and waits until the server listens there.
        steps.append(f"$ MCP_BIND=127.0.0.1:9999 {line} &\n" if SERVER in line else f"$ {line}\n...\n")
    return f"```console\n{''.join(steps)}```"
