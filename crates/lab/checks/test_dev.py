"""The official Python client stays connected to `cargo xtask dev` through edits."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.types import ElicitResult

from harness import Project, environment

GREETING = "crates/tools-hello/src/say_hello.rs"
SLOW_TOOL = """
use kit::prelude::*;

/// Wait for a file, and then ask.
#[kit::tool]
pub async fn slow(call: Call) -> Result<String> {
    while !std::path::Path::new("go").exists() { std::thread::sleep(std::time::Duration::from_millis(10)); }
    Ok(call.confirm("Sure?").await?.to_string() + " from the first build")
}
"""


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_a_client_stays_connected(project: Project, tmp_path: Path, mode: str) -> None:
    project.run("cargo xtask new-tool slow")
    (project.root / "crates/tools-app/src/slow.rs").write_text(SLOW_TOOL)
    project.run("cargo build --package stdio-server")
    asyncio.run(asyncio.wait_for(edit_while_connected(project, tmp_path / "stderr", mode), 180))


async def edit_while_connected(project: Project, log: Path, mode: str) -> None:
    changes: asyncio.Queue[object] = asyncio.Queue()

    async def on_message(message: object) -> None:
        if "ToolListChanged" in type(message).__name__:
            changes.put_nowait(message)

    async def say_yes(context: object, params: object) -> ElicitResult:
        return ElicitResult(action="accept", content={"confirm": True})

    async def text_of(tool: str) -> str:
        return str((await client.call_tool(tool, {})).model_dump()["content"][0]["text"])

    server = StdioServerParameters(
        command="cargo", args=["xtask", "dev"], cwd=project.root, env=environment(project.env)
    )
    async with AsyncExitStack() as stack:
        transport = stdio_client(server, stack.enter_context(log.open("w")))
        client = await stack.enter_async_context(
            Client(transport, mode=mode, message_handler=on_message, elicitation_callback=say_yes)
        )
        next_change = changes.get
        if mode != "legacy":
            next_change = aiter(await stack.enter_async_context(client.listen(tools_list_changed=True))).__anext__
        assert await text_of("say_hello") == "Hello Local AI World"
        in_flight = asyncio.create_task(text_of("slow"))
        await asyncio.sleep(0.2)

        project.replace(GREETING, "Hello Local AI World", "Edited")
        await next_change()
        assert await text_of("say_hello") == "Edited"
        (project.root / "go").touch()
        assert await in_flight == "true from the first build"

        project.replace(GREETING, '"Edited".into()', "no_such_thing")
        while "earlier good build" not in log.read_text():
            await asyncio.sleep(0.05)
        assert "cannot find value `no_such_thing`" in log.read_text()
        assert await text_of("say_hello") == "Edited"

        project.replace(GREETING, "no_such_thing", '"Fixed".into()')
        project.run("cargo xtask new-tool fresh")
        while "fresh" not in [tool.name for tool in (await client.list_tools()).tools]:
            await next_change()
        assert "fresh is a placeholder" in await text_of("fresh") and await text_of("say_hello") == "Fixed"
