"""Runs a program on a terminal, and answers its questions."""

import os
import pty
import select
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from harness import Command, Variables, words
from isolated import bare_environment


def run_on_terminal(
    command: Command,
    home: Path,
    answers: Sequence[tuple[str, str]],
    env: Variables | None = None,
    cwd: Path | None = None,
) -> str:
    """Types each answer in turn, once its question has come up, and gives all that the screen showed."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", *words(command)],
        env=bare_environment(home, env),
        cwd=cwd or home,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    )
    screen, seen, waiting, deadline = "", 0, list(answers), time.monotonic() + 120
    try:
        while (is_ready := bool(select.select([ours], [], [], 0.3)[0])) or process.poll() is None:
            assert time.monotonic() < deadline, screen
            if is_ready:
                screen += os.read(ours, 1 << 16).decode(errors="replace")
            elif waiting and waiting[0][0] in screen[seen:]:
                seen = len(screen)
                os.write(ours, f"{waiting.pop(0)[1]}\n".encode())
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert not waiting, screen
    return screen
