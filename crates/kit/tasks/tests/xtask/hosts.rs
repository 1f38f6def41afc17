use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{Scratch, expect};

mod backups;
mod dev;
mod entries;
mod token;

const FIXTURE: &str = env!("CARGO_BIN_EXE_xtask-fixture");
const FILE: &str = "../config.json";

fn install(host: &str, flags: &str) -> String {
    format!("install {host} --binary {} {flags}", shlex::try_quote(FIXTURE).unwrap())
}

/// The flag that names `FILE`.
fn path_flag(project: &Scratch) -> String {
    format!("--path {}", shlex::try_quote(project.0.path().join("config.json").to_str().unwrap()).unwrap())
}

fn written_file(report: &str) -> PathBuf {
    report.lines().find_map(|line| line.strip_prefix("Wrote `demo` to ")).unwrap().into()
}

#[test]
fn every_host_gets_a_proven_entry_and_loses_it_again() {
    for (host, parts) in [
        ("claude-desktop", ["\"mcpServers\"", "\"args\": []"]),
        ("claude-code", ["\"type\": \"stdio\"", "\"${DESK_TOKEN}\""]),
        ("cursor", ["\"mcpServers\"", "\"${env:DESK_TOKEN}\""]),
        ("vscode", ["\"servers\"", "\"${env:DESK_TOKEN}\""]),
        ("lm-studio", ["\"mcpServers\"", "\"command\""]),
        ("codex", ["[mcp_servers.demo]", "env_vars = [\"DESK_TOKEN\""]),
        ("gemini", ["\"mcpServers\"", "\"${DESK_TOKEN}\""]),
        ("opencode", ["\"type\": \"local\"", "\"{env:DESK_TOKEN}\""]),
        ("zed", ["\"context_servers\"", "\"command\""]),
        ("mcp-json", ["\"mcpServers\"", "\"${DESK_TOKEN}\""]),
    ] {
        let project = Scratch::new();
        project.write(".env", "DESK_TOKEN=hush\n");
        let file =
            written_file(&project.run(&install(host, ""), 0, &["1 tool: ping", "DESK_TOKEN is set here", "estart"]));
        let text = project.read(&file);
        assert!(
            parts.iter().all(|part| text.contains(part)) && text.contains("mcp-servers") && !text.contains("hush"),
            "{text}"
        );
        project.run_unchanged(&install(host, ""), 0, &["up to date"]);
        project.run(&format!("uninstall {host}"), 0, &["Removed"]);
        assert!(!file.exists());
    }
}

#[test]
fn a_url_entry_refers_to_the_token_or_leaves_it_out() {
    let project = Scratch::new();
    project.write(".env", "MCP_TOKEN=hush\nMCP_PUBLIC_URL=https://h.test\n");
    for (host, words) in [
        ("claude-code", "\"Bearer ${MCP_TOKEN}\""),
        ("cursor --project", "\"Bearer ${env:MCP_TOKEN}\""),
        ("vscode", "\"type\": \"http\""),
        ("codex", "bearer_token_env_var = \"MCP_TOKEN\""),
        ("opencode", "\"Bearer {env:MCP_TOKEN}\""),
        ("zed", "never printed"),
    ] {
        assert!(
            !project
                .run(&format!("config {host} --url https://h.test/mcp"), 0, &[words, "https://h.test/mcp"])
                .contains("hush")
        );
    }
    assert!(!project.run("config gemini --url https://h.test/mcp --no-token", 0, &[]).contains("headers"));
    project.run_unchanged("install claude-desktop --url https://h.test/mcp", 1, &["Connectors"]);
    project.run_unchanged("install lm-studio --project", 1, &["no project file"]);
}

#[test]
fn only_our_entry_changes_and_the_users_additions_stay() {
    let project = Scratch::new();
    let original = "// 設定\r\n{\r\n\t\"mcpServers\": {\r\n\t\t\"other\": { \"env\": { \"KEY\": \"theirs\" } }, // mine\r\n\t},\r\n}\r\n";
    project.write(FILE, format!("\u{feff}{original}"));
    let (line, uninstall) =
        (install("cursor", &path_flag(&project)), format!("uninstall cursor {}", path_flag(&project)));
    assert!(!project.run_unchanged(&format!("{line} --dry-run"), 0, &["+    \"demo\": {"]).contains("other"));
    project.run(&line, 0, &[]);
    assert!(project.read(FILE).starts_with(original.split_inclusive("// mine\r\n").next().unwrap()));

    project.write(FILE, project.read(FILE).replace("\"${env:DESK_TOKEN}\"", "\"typed\", /* why */ \"EXTRA\": \"1\""));
    project.run_unchanged(&line, 0, &["up to date"]);
    project.run(&uninstall, 0, &[]);
    assert_eq!(project.read(FILE), original);
}

#[test]
fn a_broken_file_or_a_strangers_entry_is_left_alone() {
    let project = Scratch::new();
    let flag = path_flag(&project);
    for (host, text, words) in [
        ("cursor", "{\n\"a\": 1\n\"b\": 2}", "line 2"),
        ("cursor", "{\n\"mcpServers\": []}", "line 2"),
        ("cursor", "\n\n[]", "line 3"),
        ("codex", "a = 1\nb = \n", "line 2"),
        ("codex", "\nmcp_servers = 1\n", "line 2"),
        ("cursor", r#"{"mcpServers": {"demo": {"command": "theirs", "env": {"KEY": "1"}}}}"#, "--force"),
    ] {
        project.write(FILE, text);
        project.run_unchanged(&install(host, &flag), 1, &["config.json", words]);
        project.run_unchanged(&format!("uninstall {host} {flag}"), 1, &["config.json", words]);
    }
    project.run(&install("cursor", &format!("{flag} --force")), 0, &[]);
    assert!(!project.read(FILE).contains("KEY") && project.read("../config.json.1.bak").contains("theirs"));
}

#[test]
fn a_server_that_does_not_work_is_not_installed() {
    let project = Scratch::new();
    project.run(&install("cursor", ""), 0, &[]);
    project.run_unchanged("install zed --binary no-such-file", 1, &["cannot start"]);
    let not_a_server = shlex::try_quote(env!("CARGO_BIN_EXE_xtask-under-test")).unwrap();
    project.run_unchanged(&format!("install cursor --binary {not_a_server}"), 1, &["without answering"]);
}

#[cfg(unix)]
#[test]
fn a_link_and_a_mode_survive_and_secrets_make_the_file_private() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let project = Scratch::new();
    project.write("../real.json", "{}");
    fs::set_permissions(project.path("../real.json"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.json", project.path(FILE)).unwrap();
    let mode = |file: &str| project.path(file).metadata().unwrap().permissions().mode() & 0o777;
    let line = install("claude-desktop", &path_flag(&project));
    project.run(&line, 0, &["--write-secrets"]);
    assert_eq!((mode(FILE), mode("../config.json.1.bak")), (0o640, 0o640));

    project.write(".env", "DESK_TOKEN='hush\"1'\n");
    for flags in ["--write-secrets --dry-run", "--write-secrets"] {
        assert!(!project.run(&format!("{line} {flags}"), 0, &[]).contains("hush"));
    }
    assert!(project.path(FILE).is_symlink() && project.read("../real.json").contains(r#""hush\"1""#));
    assert_eq!(mode(FILE), 0o600);
}

#[test]
fn doctor_names_each_fault_and_its_remedy() {
    let project = Scratch::new();
    project.run("doctor", 0, &["No host"]);
    let file = written_file(&project.run(&install("cursor", ""), 0, &[]));
    project.run("doctor", 1, &["DESK_TOKEN is not set", "log: the Output panel"]);
    expect(project.command("doctor").env("DESK_TOKEN", "x"), 0, &["ok"]);

    let mut config: Value = serde_json::from_str(&project.read(&file)).unwrap();
    for (env, words) in
        [(json!({ "FIXTURE_FAILS": "1" }), "told to fail"), (json!({ "FIXTURE_TOOL": "x".repeat(56) }), "too long")]
    {
        config["mcpServers"]["demo"]["env"] = env;
        project.write(&file, config.to_string());
        project.run("doctor", 1, &[words]);
    }
    let binary = config["mcpServers"]["demo"]["command"].as_str().unwrap();
    fs::File::options().append(true).open(binary).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    project.run("doctor", 1, &["stale", "`cargo xtask install cursor`"]);
    fs::remove_file(binary).unwrap();
    project.run("doctor", 1, &["is missing", "`cargo xtask install cursor`"]);
}

#[test]
fn another_projects_binary_is_not_replaced() {
    let (first, second) = (Scratch::new(), Scratch::new());
    first.run(&install("cursor", ""), 0, &[]);
    let home = first.0.path().join("home");
    for (flags, status, words) in [("", 1, "--name"), ("--name second", 0, "Wrote `second`")] {
        expect(second.command(&install("zed", flags)).env("HOME", &home).env("USERPROFILE", &home), status, &[words]);
    }
}

#[test]
fn a_comment_above_a_removed_toml_entry_keeps_its_place() {
    let project = Scratch::new();
    project.write(FILE, "# model = 'old'\n[mcp_servers.demo]\ncommand = 'x'\n\n[mcp_servers.other]\ncommand = 'y'\n");
    project.run(&format!("uninstall codex --force {}", path_flag(&project)), 0, &[]);
    assert_eq!(project.read(FILE), "# model = 'old'\n\n[mcp_servers.other]\ncommand = 'y'\n");
}
