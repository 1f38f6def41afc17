//! Entries that work in a terminal, and would fail in a host.

use serde_json::{Value, json};

use super::{FILE, FIXTURE, install, path_flag, written_file};
use crate::{Scratch, expect};

fn with_cargo(project: &Scratch, line: &str, status: i32, parts: &[&str]) -> String {
    expect(project.command(line).env("CARGO", FIXTURE), status, parts)
}

fn first_releases_entry(folder: &str) -> String {
    let args = ["run", "--quiet", "--package=stdio-server", &format!("--manifest-path={folder}/Cargo.toml")];
    json!({ "mcpServers": { "demo": { "command": "cargo", "args": args, "env": { "MINE": "1" } } } }).to_string()
}

#[test]
fn a_project_entry_starts_wherever_its_host_may_start_it() {
    let project = Scratch::new();
    project.write(".env", "DESK_TOKEN=hush\n");
    for host in ["claude-code", "cursor", "vscode", "codex", "gemini", "opencode", "zed", "mcp-json"] {
        let report = with_cargo(&project, &format!("install {host} --project"), 0, &["1 tool"]);
        assert!(project.read(written_file(&report)).contains("--bin=mcp-launcher") && !report.contains("note:"));
        with_cargo(&project, &format!("install {host} --project"), 0, &["up to date"]);
    }
    assert_eq!(with_cargo(&project, "doctor", 0, &[]).matches("  ok").count(), 8);
    let codex = project.read(".codex/config.toml");
    assert!(["RUSTUP_HOME", "CARGO_HOME", "https_proxy", "SSL_CERT_FILE"].iter().all(|name| codex.contains(name)));
}

#[test]
fn doctor_finds_the_faults_of_the_first_releases_entries_and_install_mends_them() {
    for (host, file, folder, fault) in [
        ("claude-code", ".mcp.json", "${CLAUDE_PROJECT_DIR:-.}", "there is no manifest"),
        ("cursor", ".cursor/mcp.json", "${workspaceFolder}", "DESK_TOKEN is set here, but"),
    ] {
        let project = Scratch::new();
        project.write(".env", "DESK_TOKEN=hush\n");
        project.write(file, first_releases_entry(folder));
        with_cargo(&project, "doctor", 1, &[fault, &format!("`cargo xtask install {host} --project`")]);
        with_cargo(&project, &format!("install {host} --project"), 0, &[]);
        assert!(project.read(file).contains("MINE") && !project.read(file).contains("stdio-server"));
        with_cargo(&project, "doctor", 0, &["ok"]);
    }
}

#[test]
fn a_desktop_host_gets_the_proxy_but_its_password_only_on_request() {
    let project = Scratch::new();
    let network =
        [("HTTPS_PROXY", "http://me:hush@proxy.test"), ("NO_PROXY", ".corp.test"), ("SSL_CERT_FILE", "/ca.pem")];
    let installed = |host: &str, flags: &str, parts: &[&str]| {
        let report = expect(project.command(&install(host, flags)).envs(network).env("DESK_TOKEN", "x"), 0, parts);
        assert!(!report.contains("hush"));
        serde_json::from_str::<Value>(&project.read(written_file(&report))).unwrap()["mcpServers"]["demo"]["env"].take()
    };
    let env = installed("claude-desktop", "", &["HTTPS_PROXY is set here", "--write-secrets"]);
    assert_eq!(env, json!({ "NO_PROXY": ".corp.test", "SSL_CERT_FILE": "/ca.pem" }));
    assert_eq!(installed("claude-desktop", "--write-secrets", &[])["HTTPS_PROXY"], network[0].1);
    assert_eq!(installed("cursor", "", &[])["HTTPS_PROXY"], "${env:HTTPS_PROXY}");
    assert_eq!(installed("claude-code", "", &[]).get("NO_PROXY"), None);
}

#[test]
fn a_secret_in_dot_env_needs_only_the_flag() {
    let project = Scratch::new();
    project.write(".env", "DESK_TOKEN=hush\n");
    let flag = path_flag(&project);
    let report = project.run(&install("claude-desktop", &flag), 0, &["--write-secrets`", &format!("desktop {flag}")]);
    assert!(!report.contains("Put it in .env") && !report.contains("not set"), "{report}");
}

#[test]
fn a_name_that_leaves_no_room_for_a_tool_gets_a_warning() {
    let project = Scratch::new();
    assert!(!project.run(&install("claude-code", &format!("--name {}", "n".repeat(53))), 0, &[]).contains("too long"));
    project.run(
        &install("claude-code", &format!("--name {}", "n".repeat(54))),
        0,
        &["warning: the name `ping` is too long"],
    );
}

#[test]
fn a_value_that_the_host_would_expand_is_refused() {
    let project = Scratch::new();
    for (host, value, status) in
        [("gemini", "a$b", 1), ("opencode", "{file:a}", 1), ("opencode", "{env:A}", 1), ("cursor", "a$b", 0)]
    {
        project.write(".env", format!("DESK_URL={value}\n"));
        project.run(&install(host, &path_flag(&project)), status, &[]);
        assert_eq!(project.path(FILE).exists(), status == 0);
    }
}

#[test]
fn opencodes_command_is_replaced_whole_and_its_other_fields_stay() {
    let project = Scratch::new();
    let old = json!({ "type": "local", "command": [project.path("target/debug/mcp-stdio-server")], "timeout": 9 });
    project.write(FILE, json!({ "mcp": { "demo": old } }).to_string());
    project.run(&install("opencode", &path_flag(&project)), 0, &[]);
    let entry = &serde_json::from_str::<Value>(&project.read(FILE)).unwrap()["mcp"]["demo"];
    assert!(
        entry["command"][0].to_string().contains("mcp-servers")
            && entry["command"][1].is_null()
            && entry["timeout"] == 9
    );
}
