// node clients.ts (current | older) (URL | COMMAND): lists the tools and calls `add` with an official client.
import * as current from "@modelcontextprotocol/client";
import * as currentStdio from "@modelcontextprotocol/client/stdio";
import * as older from "@modelcontextprotocol/sdk/client/index.js";
import * as olderStdio from "@modelcontextprotocol/sdk/client/stdio.js";
import * as olderHttp from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [generation, target] = process.argv.slice(2);
const identity = { name: "lab", version: "0" };
const http = { requestInit: { headers: { Authorization: `Bearer ${process.env.MCP_TOKEN}` } } };
const isUrl = target.startsWith("http");

let client: current.Client | older.Client;
if (generation === "current") {
  client = new current.Client(identity, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  await client.connect(
    isUrl
      ? new current.StreamableHTTPClientTransport(new URL(target), http)
      : new currentStdio.StdioClientTransport({ command: target }),
  );
} else {
  client = new older.Client(identity);
  await client.connect(
    isUrl
      ? new olderHttp.StreamableHTTPClientTransport(new URL(target), http)
      : new olderStdio.StdioClientTransport({ command: target }),
  );
}
const tools = (await client.listTools()).tools.map((tool) => tool.name);
const small = await client.callTool({ name: "add", arguments: { a: 2, b: 3 } });
const huge = await client.callTool({ name: "add", arguments: { a: "9007199254740992", b: 1 } });
console.log(JSON.stringify({ tools, small: small.structuredContent, huge: huge.structuredContent }));
await client.close();
