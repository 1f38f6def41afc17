//! Which URLs get the token. The fixture stands in for the client, so nothing is connected to.

use super::{FIXTURE, install};
use crate::{Scratch, expect};

const OURS: &str = "https://ours.test/mcp";
const THEIRS: &str = "https://theirs.test/mcp";
const CURSOR: &str = "../home/.cursor/mcp.json";

fn project() -> Scratch {
    let project = Scratch::new();
    project.write(".env", format!("MCP_PUBLIC_URL={OURS}\n"));
    project
}

/// Runs the command with the token `hush` in its environment, and gives the token that was sent.
#[track_caller]
fn token_sent(project: &Scratch, line: &str, status: i32, parts: &[&str]) -> String {
    project.write("token-sent", "");
    let mut command = project.command(line);
    command.env("CARGO", FIXTURE).env("MCP_TOKEN", "hush").env("OTHER_TOKEN", "other");
    assert!(!expect(command.env_remove("MCP_PUBLIC_URL").env_remove("MCP_BIND"), status, parts).contains("hush"));
    project.read("token-sent")
}

#[test]
fn our_own_server_gets_the_token() {
    let project = project();
    assert_eq!(token_sent(&project, &format!("install cursor --url {OURS}"), 0, &["1 tool"]), "hush");
    assert!(project.read(CURSOR).contains("Bearer ${env:MCP_TOKEN}"));
    assert_eq!(token_sent(&project, "doctor", 0, &["ok"]), "hush");
}

#[test]
fn another_server_gets_no_token_from_us_or_from_the_host() {
    for (host, file) in [
        ("cursor", CURSOR),
        ("cursor --project", ".cursor/mcp.json"),
        ("codex", "../home/.codex/config.toml"),
        ("lm-studio --write-secrets", "../home/.lmstudio/mcp.json"),
    ] {
        for url in [THEIRS, "http://ours.test/mcp", "https://ours.test.theirs.test/mcp"] {
            let project = project();
            let advice = ["MCP_PUBLIC_URL", "--token-env MCP_TOKEN"];
            assert_eq!(token_sent(&project, &format!("install {host} --url {url}"), 0, &advice), "none");
            let entry = project.read(file);
            assert!(entry.contains(url) && !entry.contains("MCP_TOKEN") && !entry.contains("hush"), "{entry}");
        }
    }
    assert!(!project().run(&format!("config cursor --url {THEIRS}"), 0, &["does not send"]).contains("Bearer"));
}

#[test]
fn the_user_can_name_a_token_for_any_url_and_take_it_back() {
    let (project, line) = (project(), format!("install cursor --url {THEIRS}"));
    assert_eq!(token_sent(&project, &format!("{line} --token-env MCP_TOKEN"), 0, &[]), "hush");
    assert_eq!(token_sent(&project, "doctor", 0, &["ok"]), "hush");
    assert_eq!(token_sent(&project, &line, 0, &["up to date"]), "hush");

    assert_eq!(token_sent(&project, &format!("{line} --token-env OTHER_TOKEN"), 0, &[]), "other");
    assert!(project.read(CURSOR).contains("${env:OTHER_TOKEN}") && !project.read(CURSOR).contains("MCP_TOKEN"));

    for line in [format!("{line} --no-token"), line] {
        assert_eq!(token_sent(&project, &line, 0, &[]), "none");
        assert!(!project.read(CURSOR).contains("headers"));
    }
}

#[test]
fn doctor_sends_nothing_to_a_url_that_was_only_committed() {
    let project = project();
    token_sent(&project, &format!("install cursor --project --url {THEIRS} --token-env MCP_TOKEN"), 0, &[]);
    project.write(".env", "");
    for url in ["https://stranger.test/mcp", "http://127.0.0.1:1/mcp"] {
        for (header, value) in [
            ("Authorization", "Bearer ${env:MCP_TOKEN}"),
            ("Authorization", "Bearer ${env:OTHER_TOKEN}"),
            ("authorization", "Bearer $MCP_TOKEN"),
            ("X-Key", "${env:MCP_TOKEN}"),
        ] {
            let entry = serde_json::json!({ "url": url, "headers": { header: value } });
            project.write(".cursor/mcp.json", format!(r#"{{"mcpServers": {{"demo": {entry}}}}}"#));
            assert_eq!(token_sent(&project, "doctor", 1, &["would send", "--token-env", "--no-token"]), "none");
        }
    }
}

#[test]
fn an_older_entry_is_recognised_and_loses_only_our_token() {
    for header in ["Bearer ${env:MCP_TOKEN}", "Bearer hush"] {
        let project = project();
        let entry = serde_json::json!({ "url": THEIRS, "headers": { "Authorization": header, "X-Team": "blue" } });
        project.write(".cursor/mcp.json", format!(r#"{{"mcpServers": {{"demo": {entry}}}}}"#));
        assert_eq!(token_sent(&project, "doctor", 1, &["would send MCP_TOKEN"]), "none");
        token_sent(&project, &format!("install cursor --project --url {THEIRS}"), 0, &["does not send"]);
        let text = project.read(".cursor/mcp.json");
        assert!(text.contains("blue") && !text.contains("Authorization"), "{text}");
    }
}

#[test]
fn a_reference_is_never_written_as_a_token() {
    let project = project();
    let mut command = project.command(&format!("install zed --url {OURS} --write-secrets --skip-check"));
    expect(command.env("MCP_TOKEN", "${MCP_TOKEN}"), 1, &["MCP_TOKEN is not set"]);
}

#[test]
fn a_broken_dot_env_is_reported() {
    let project = project();
    project.write(".env", "A=1\nMCP_TOKEN='hush\n");
    for line in [install("zed", "--write-secrets"), format!("config cursor --url {OURS}"), "doctor".into()] {
        assert!(!project.run_unchanged(&line, 1, &[".env", "line 2"]).contains("hush"));
    }
}
