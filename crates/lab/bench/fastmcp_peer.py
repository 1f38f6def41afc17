"""python fastmcp_peer.py [PORT]: the benchmark's tools on FastMCP, over HTTP or else stdio."""

import os
import sys

os.environ["FASTMCP_CHECK_FOR_UPDATES"] = "off"

from fastmcp import Context, FastMCP

mcp = FastMCP("peer")


@mcp.tool
async def add(a: int, b: int) -> dict[str, int]:
    return {"sum": a + b}


@mcp.tool
async def echo(text: str) -> dict[str, str]:
    return {"text": text}


@mcp.tool
async def count(context: Context) -> str:
    for done in (1, 2, 3):
        await context.report_progress(done, 3)
    return "counted"


if __name__ == "__main__":
    if len(sys.argv) > 1:
        mcp.run("http", host="127.0.0.1", port=int(sys.argv[1]), stateless_http=True, show_banner=False)
    else:
        mcp.run(show_banner=False)
