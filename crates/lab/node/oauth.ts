// node oauth.ts ISSUER_PORT MCP_URL: runs an authorization server, and calls a tool with a client that
// is given only the MCP server's URL and its own credentials.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { Client, ClientCredentialsProvider, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import Provider from "oidc-provider";

const [port, url] = process.argv.slice(2);
const issuer = `http://127.0.0.1:${port}`;
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const provider = new Provider(issuer, {
  clients: [
    { client_id: "robot", client_secret: "lab", grant_types: ["client_credentials"], redirect_uris: [], response_types: [] },
  ],
  jwks: { keys: [key] },
  features: {
    clientCredentials: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: (_context, resource) => ({ audience: resource, scope: "", accessTokenFormat: "jwt" }),
    },
  },
});
await once(provider.listen(Number(port), "127.0.0.1"), "listening");

// `expectedIssuer` only limits where the credentials may go. The client finds the issuer from the 401.
const authProvider = new ClientCredentialsProvider({ clientId: "robot", clientSecret: "lab", expectedIssuer: issuer });
const client = new Client({ name: "lab", version: "0" });
await client.connect(new StreamableHTTPClientTransport(new URL(url), { authProvider }));
console.log(JSON.stringify((await client.callTool({ name: "add", arguments: { a: 2, b: 3 } })).structuredContent));
process.exit(0);
