"""Real APIs on loopback, and real APIs' documents. Each is installed into target/lab on first use."""

import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import ROOT, free_port, run, serving

TOOLS = (ROOT / "target/lab").resolve()
NOBODY = 65534

GITEA_SETTINGS = """
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


def outside_document(name: str) -> Path:
    """A document from the folder that OPENAPI_DOCUMENTS names. docs/performance.md says where each comes from."""
    path = Path(os.environ.get("OPENAPI_DOCUMENTS", "")) / name
    assert path.is_file(), f"set OPENAPI_DOCUMENTS to a folder that holds {name}"
    return path.resolve()


def github_document() -> Path:
    path = TOOLS / "github-openapi.json"
    if not path.exists():
        with tempfile.TemporaryDirectory() as folder:
            archive = run("npm pack --silent @octokit/openapi@24.0.0", Path(folder)).strip()
            with tarfile.open(Path(folder) / archive) as package:
                document = package.extractfile("package/generated/api.github.com.json")
                assert document
                path.write_bytes(document.read())
    return path


@contextmanager
def gitea() -> Iterator[tuple[str, str]]:
    """Gives Gitea's origin, and a token of its one user, `lab`."""
    if not (TOOLS / "gitea").exists():
        run(f"micromamba create -y -q -p {TOOLS / 'gitea'} -c conda-forge gitea=1.25.5")
    with tempfile.TemporaryDirectory() as home:
        port = free_port()
        (Path(home) / "app.ini").write_text(GITEA_SETTINGS.format(port=port))
        command = ["env", "-i", f"HOME={home}", f"PATH={TOOLS}/gitea/bin:/usr/bin:/bin", "USER=lab"]
        command += ["gitea", "--work-path", home, "--config", f"{home}/app.ini"]
        if os.geteuid() == 0:
            # Gitea refuses to run as root.
            for path in (home, f"{home}/app.ini"):
                shutil.chown(path, NOBODY)
            command = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", *command]
        run([*command, "migrate"], Path(home))
        user = [*command, "admin", "user"]
        run([*user, "create", "--username=lab", "--random-password", "--email=lab@example.com"], Path(home))
        token = run([*user, "generate-access-token", "--username=lab", "--scopes=all", "--raw"], Path(home))
        with serving([*command, "web"], port, cwd=Path(home)):
            yield f"http://127.0.0.1:{port}", token.split()[-1]


@contextmanager
def prefect() -> Iterator[str]:
    """Gives Prefect's origin."""
    program = TOOLS / "prefect/bin/prefect"
    if not program.exists():
        run(["python3", "-m", "venv", TOOLS / "prefect"])
        run([TOOLS / "prefect/bin/pip", "install", "--quiet", "prefect==3.10.0"])
    with tempfile.TemporaryDirectory() as home:
        port = free_port()
        variables = [f"HOME={home}", "PREFECT_SERVER_ANALYTICS_ENABLED=false", "DO_NOT_TRACK=1"]
        flags = ["--host", "127.0.0.1", "--port", str(port), "--no-ui", "--no-services"]
        command = ["env", "-i", *variables, str(program), "server", "start", *flags]
        with serving(command, port, cwd=Path(home), patience=300):
            yield f"http://127.0.0.1:{port}"
