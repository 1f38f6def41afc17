"""The client signs in to our own HTTP server, through `oidc-provider`."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import LAB, built_with_sign_in, http_server, run
from isolated import run_isolated
from issuer import issuer, sign_in_flags
from terminal import run_on_terminal

VARIABLES = {"BROWSER": str(LAB / "checks/browser.py"), "SECRET": "lab"}
ADD = "call add a=2 b=3"


@dataclass
class User:
    client: Path
    home: Path
    url: str

    def run(self, words: str, status: int = 0) -> str:
        done = run_isolated(f"{self.client} {words} --url {self.url}", self.home, VARIABLES, status=status)
        return done.stderr if status else done.stdout

    @property
    def record(self) -> Path:
        (file,) = self.home.glob(".local/share/mcp-client/*.json")
        return file


@pytest.fixture(scope="module")
def server(http_binary: Path) -> Iterator[str]:
    with issuer() as issuer_url, http_server(http_binary, *sign_in_flags(issuer_url), env={"MCP_TOKEN": ""}) as url:
        yield url


@pytest.fixture
def user(server: str, tmp_path: Path) -> User:
    return User(built_with_sign_in(), tmp_path, server)


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--client-id desk --client-secret-env SECRET",
        "--client-id north-clerk --client-secret-env SECRET --client-credentials",
    ],
)
def test_login_refresh_and_logout(user: User, flags: str) -> None:
    assert f"cargo mcp login --url {user.url}" in user.run(ADD, status=1)
    assert "orders" in user.run(f"login {flags}")
    assert user.run(ADD) == '{"sum":5}\n'
    assert [path.stat().st_mode & 0o777 for path in (user.record, user.record.parent)] == [0o600, 0o700]

    # Once because the token is about to expire, and once because the server refuses it.
    for damage in ({"renew_at": 0}, {"access_token": "revoked"}):
        record = json.loads(user.record.read_text())
        record["tokens"] |= damage
        user.record.write_text(json.dumps(record))
        assert user.run(ADD) == '{"sum":5}\n'
        assert json.loads(user.record.read_text())["tokens"]["access_token"] != record["tokens"]["access_token"]

    assert "orders refunds" in user.run("login --scope refunds")
    assert "Signed out" in user.run("logout")
    assert "401" in user.run(ADD, status=1)


@pytest.mark.parametrize(("answer", "outcome"), [("y", '{"sum":5}'), ("n", "cargo mcp login")])
def test_a_401_on_a_terminal_offers_to_sign_in(user: User, answer: str, outcome: str) -> None:
    assert outcome in run_on_terminal(
        f"{user.client} {ADD} --url {user.url}", user.home, [("[y/N]", answer)], VARIABLES
    )


def test_a_password_input_is_asked_for_and_not_shown(client: Path, stdio_binary: Path, tmp_path: Path) -> None:
    entry = {"command": "${input:folder}/${input:name}"}
    inputs = [{"id": "folder", "description": "Where", "password": True}, {"id": "name", "description": "Which"}]
    (tmp_path / "mcp.json").write_text(json.dumps({"inputs": inputs, "servers": {"x": entry}}))
    answers = [("Where:", str(stdio_binary.parent)), ("Which:", stdio_binary.name)]
    screen = run_on_terminal(f"{client} {ADD} --config mcp.json", tmp_path, answers)
    assert '{"sum":5}' in screen and stdio_binary.name in screen and str(stdio_binary.parent) not in screen


def test_only_the_helper_builds_the_oauth_libraries() -> None:
    for package in ("stdio-server", "http-server", "xtask", "client"):
        assert "oauth2" not in run(f"cargo tree --locked --edges normal --package {package}")
    assert "oauth2" in run("cargo tree --locked --edges normal --package client --features sign-in")
