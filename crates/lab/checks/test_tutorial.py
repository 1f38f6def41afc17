"""The tutorial, as a learner goes through it, and `cargo xtask learn` on right and wrong answers."""

import subprocess
from pathlib import Path

from harness import Project, environment
from solutions import APP, PLACES, solve

GREETING = "crates/tools-hello/src/say_hello.rs"


def lessons(project: Project) -> list[Path]:
    return sorted((project.root / "docs/tutorial").glob("[0-9]*.md"))


def begin(project: Project, number: int) -> None:
    project.run(["cargo", "xtask", "learn", "--replay", lessons(project)[number - 1]])


def test_the_whole_course(project: Project, tmp_path: Path) -> None:
    assert len(lessons(project)) == len(PLACES)
    for number, page in enumerate(lessons(project), 1):
        begin(project, number)
        unsolved = project.run("cargo xtask learn")
        assert f"Lesson {number} is not done yet." in unsolved and f"Read docs/tutorial/{page.name}" in unsolved
        assert "A hint for" not in unsolved and f"lesson {number}." in project.run("cargo xtask learn --hint")
        solve(project, number)
        assert "[done ]" in project.run(f"cargo xtask learn {number}")
        # What the exercise shows must be what its solution prints.
        (tmp_path / "exercise.md").write_text(page.read_text().split("## Exercise")[1])
        project.run(["cargo", "xtask", "learn", "--replay", tmp_path / "exercise.md"])
    assert "That is the whole course." in project.run("cargo xtask learn")
    project.run("cargo clippy --all-targets --locked -- -D warnings")
    project.run("cargo test --locked --lib --test project")

    reset = [2, 5, 9, 13, 14]
    for number in reset:
        assert "is back at its start" in project.run(f"cargo xtask learn {number} --reset")
    report = project.run("cargo xtask learn --all").splitlines()
    assert [number for number in PLACES if report[number - 1].startswith("[to do]")] == reset
    assert "page_only" in (project.root / APP / "tick.rs.1.bak").read_text()
    assert (project.root / APP / "list_tickets.rs.1.bak").exists()


def test_learn_judges_what_the_code_does(project: Project) -> None:
    project.replace(GREETING, '"Hello Local AI World".into()', 'let unused = 1;\n"Good day".into()')
    assert "the test in say_hello.rs must pass too" in project.run("cargo xtask learn 1", status=1)

    # The answer is right, though the build is slow and gives a warning.
    project.replace(GREETING, "Hello Local AI World", "Good day")
    slow = "fn main() { std::thread::sleep(std::time::Duration::from_secs(4)); }"
    (project.root / "crates/tools-hello/build.rs").write_text(slow)
    assert "[done ] 1." in project.run("cargo xtask learn")
    (project.root / "crates/tools-hello/build.rs").unlink()

    begin(project, 4)
    project.replace(f"{APP}/divide.rs", "Ok((dividend / divisor)", "Ok(dividend.checked_div(divisor).unwrap_or(0)")
    assert "should give a tool error" in project.run("cargo xtask learn 4", status=1)
    project.replace(f"{APP}/divide.rs", "unwrap_or(0)", 'context("Cannot divide by 0.")?')
    assert "[done ] 4." in project.run("cargo xtask learn 4")

    # A lesson that was done is checked again once its file changes.
    project.replace(GREETING, "#[tokio::test]", "#[allow(dead_code)]")
    assert "its test is gone" in project.run("cargo xtask learn")
    project.replace(GREETING, "let unused = 1;", "let broken")
    assert "does not compile" in project.run("cargo xtask learn", status=1)
    project.run("cargo xtask learn 1 --reset")
    assert "let broken" in (project.root / f"{GREETING}.1.bak").read_text()
    (project.root / GREETING).unlink()
    project.run("cargo xtask learn 1 --reset")
    assert "has nothing to reset" in project.run("cargo xtask learn 3 --reset")
    assert project.run("cargo mcp call say_hello") == "Hello Local AI World\n"
    assert "[done ] 4." in project.run("cargo xtask learn")


def test_learn_watches_for_saves(project: Project) -> None:
    command, pipe = ["cargo", "xtask", "learn", "--watch"], subprocess.PIPE
    with subprocess.Popen(
        command, cwd=project.root, env=environment(project.env), stdin=pipe, stdout=pipe, text=True
    ) as learn:

        def wait_for(text: str) -> None:
            assert any(text in line for line in learn.stdout or []), f"learn ended without {text!r}"

        try:
            wait_for("Waiting for you to save")
            print("h", file=learn.stdin, flush=True)
            wait_for("A hint for lesson 1.")
            project.replace(GREETING, "Hello Local AI World", "Good day")
            wait_for("Lesson 2 is not done yet.")
            print("q", file=learn.stdin, flush=True)
            assert learn.wait(30) == 0
        finally:
            learn.kill()
