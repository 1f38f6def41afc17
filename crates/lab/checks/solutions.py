"""Solves the tutorial's exercises with the very code that their hints show, so every hint is known to work."""

import re
import textwrap

from harness import Project

APP = "crates/tools-app/src"
RUN = ("", "")
"""The piece of code is a command."""

# For each piece of code in a lesson's hint: the file, and a pattern for the text that the code replaces.
PLACES: dict[int, list[tuple[str, str]]] = {
    1: [("crates/tools-hello/src/say_hello.rs", '"Hello Local AI World"')],
    2: [("practice/request.json", '^.*(?="_meta")')],
    3: [(f"{APP}/shout.rs", r"Ok\(format.*"), (f"{APP}/shout.rs", "assert_eq.*")],
    4: [(f"{APP}/divide.rs", r"(?=Ok\(\(dividend)")],
    5: [(".env", "^"), RUN],
    6: [(f"{APP}/square.rs", r"Ok\(json.*"), (f"{APP}/square.rs", r'json!\({ "n": 1 }\)')],
    7: [(f"{APP}/tidy.rs", "(?=for done)")],
    8: [("practice/headers.txt", "Mcp-Name.*")],
    9: [RUN],
    10: [("practice/eval.toml", 'message = "Say.*')],
    11: [(f"{APP}/whisper.rs", "times: u8,"), (f"{APP}/whisper.rs", r"vec!.*")],
    12: [("crates/tools-archive/src/find_tickets.rs", "let sql.*\n.*")],
    13: [RUN],
    14: [(f"{APP}/clock.html", r'mcp.callTool\("clock", {}\)'), (f"{APP}/tick.rs", r"#\[kit::tool.*")],
}


def solve(project: Project, lesson: int) -> None:
    hint = project.run(f"cargo xtask learn {lesson} --hint")
    pieces = [textwrap.dedent(piece).strip() for piece in re.findall(r"(?:^    .*\n)+", hint, re.M)]
    for code, (file, pattern) in zip(pieces, PLACES[lesson], strict=True):
        if (file, pattern) == RUN:
            project.run(code)
            continue
        path = project.root / file
        path.touch()
        text, count = re.subn(pattern, code.replace("\\", r"\\"), path.read_text())
        assert count, f"{file} has nothing like {pattern}"
        path.write_text(text)
