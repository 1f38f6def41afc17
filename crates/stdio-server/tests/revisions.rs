//! The real binary answers every revision, whichever tool crates are mounted.

use std::process::Command;

use kit::testing::{StdioProcess, request};
use serde_json::json;

fn start() -> StdioProcess {
    StdioProcess::start(Command::new(env!("CARGO_BIN_EXE_mcp-stdio-server")).env_remove("MCP_ENV_FILE"))
}

#[test]
fn older_revisions_shake_hands() {
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut server = start();
        let params =
            json!({ "protocolVersion": revision, "capabilities": {}, "clientInfo": { "name": "t", "version": "0" } });
        let hello = server.ask(&json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params }));
        assert_eq!(hello["result"]["protocolVersion"], revision);
        assert_eq!(hello["result"]["serverInfo"]["name"], server::NAME);
        server.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        let list = server.ask(&json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/list" }));
        assert!(list["result"]["tools"].is_array(), "{list}");
        assert!(server.finish().0.success());
    }
}

#[test]
fn the_current_revision_needs_no_handshake() {
    let list = start().ask(&request(1, "tools/list", json!({})));
    assert!(list["result"]["tools"].is_array(), "{list}");
    assert!(list["result"]["ttlMs"].is_u64() && list["result"]["cacheScope"].is_string(), "{list}");
}
