//! The table of hosts.

use super::config::Format;
use super::host::{Host, Secrets, StartFolder};
use super::machine::Machine;

/// The host with this id.
pub fn find_host(id: &str) -> Option<&'static Host> {
    HOSTS.iter().find(|host| host.id == id)
}

const DEFAULT: Host = Host {
    id: "mcp-json",
    format: Format::Json,
    table: "mcpServers",
    user_file: |machine| Ok(machine.home.join(".mcp/mcp.json")),
    project_file: None,
    project_folder: None,
    start_folder: StartFolder::Project,
    runs_in_terminal: false,
    secrets: Secrets::Literal,
    expands_bare_names: false,
    no_url: None,
    longest_names: None,
    after_install: "Restart the host to load it.",
    log: |_| "see the host's manual".into(),
};

/// Every host that `cargo xtask install` knows.
pub const HOSTS: &[Host] = &[
    Host {
        id: "claude-desktop",
        user_file: Machine::claude_desktop_file,
        no_url: Some("Add the URL under Settings > Connectors, or leave out --url to install the stdio server."),
        after_install: "Quit Claude Desktop fully (its tray icon too) and restart it. If it was running, it may undo this edit. `cargo xtask doctor` shows whether it has.",
        log: |machine| machine.logs("Claude", machine.claude_desktop().unwrap_or_default().join("logs")),
        ..DEFAULT
    },
    Host {
        id: "claude-code",
        user_file: |machine| Ok(machine.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json")),
        project_file: Some(".mcp.json"),
        start_folder: StartFolder::Current,
        runs_in_terminal: true,
        secrets: Secrets::Reference("${"),
        longest_names: Some(57),
        after_install: "Restart Claude Code. It asks before it starts a project's server.",
        log: |_| "run `claude --debug=mcp`, then see ~/.claude/debug".into(),
        ..DEFAULT
    },
    Host {
        id: "cursor",
        user_file: |machine| Ok(machine.home.join(".cursor/mcp.json")),
        project_file: Some(".cursor/mcp.json"),
        project_folder: Some("${workspaceFolder}"),
        start_folder: StartFolder::Any,
        secrets: Secrets::Reference("${env:"),
        longest_names: Some(59),
        log: |_| "the Output panel".into(),
        ..DEFAULT
    },
    Host {
        id: "vscode",
        table: "servers",
        user_file: |machine| Ok(machine.settings().join("Code/User/mcp.json")),
        project_file: Some(".vscode/mcp.json"),
        project_folder: Some("${workspaceFolder}"),
        secrets: Secrets::Reference("${env:"),
        longest_names: Some(59),
        after_install: "VS Code needs no restart: start the server from \"MCP: List Servers\".",
        log: |_| "\"MCP: List Servers\", then Show Output".into(),
        ..DEFAULT
    },
    Host {
        id: "lm-studio",
        user_file: |machine| Ok(machine.lm_studio().join("mcp.json")),
        log: |_| "the app's log, in lines marked [Plugin(mcp/...)]".into(),
        ..DEFAULT
    },
    Host {
        id: "codex",
        format: Format::Toml,
        table: "mcp_servers",
        user_file: |machine| Ok(machine.folder("CODEX_HOME", ".codex").join("config.toml")),
        project_file: Some(".codex/config.toml"),
        start_folder: StartFolder::Current,
        runs_in_terminal: true,
        secrets: Secrets::Listed,
        after_install: "Restart Codex. It reads a project's file only once you trust the project.",
        ..DEFAULT
    },
    Host {
        id: "gemini",
        user_file: |machine| Ok(machine.folder("GEMINI_CLI_HOME", "").join(".gemini/settings.json")),
        project_file: Some(".gemini/settings.json"),
        runs_in_terminal: true,
        secrets: Secrets::Reference("${"),
        expands_bare_names: true,
        after_install: "Restart Gemini CLI. It starts stdio servers only in trusted folders.",
        log: |_| "run `gemini --debug`".into(),
        ..DEFAULT
    },
    Host {
        id: "opencode",
        table: "mcp",
        user_file: |machine| Ok(machine.opencode_file()),
        project_file: Some("opencode.json"),
        start_folder: StartFolder::Current,
        runs_in_terminal: true,
        secrets: Secrets::Reference("{env:"),
        longest_names: Some(63),
        after_install: "Restart OpenCode. `opencode mcp list` tells whether it connects.",
        log: |_| "run `opencode mcp list --print-logs`".into(),
        ..DEFAULT
    },
    Host {
        id: "zed",
        table: "context_servers",
        user_file: |machine| Ok(machine.zed().join("settings.json")),
        project_file: Some(".zed/settings.json"),
        log: |machine| machine.logs("Zed", machine.data().join("zed/logs")),
        ..DEFAULT
    },
    Host {
        after_install: "Point your host at that file, and restart it.",
        project_file: Some("mcp.json"),
        secrets: Secrets::Reference("${"),
        ..DEFAULT
    },
];

#[cfg(test)]
mod tests {
    use std::fs;

    use anyhow::Result;

    use super::*;

    fn file(os: &'static str, home: &tempfile::TempDir, host: &str) -> Result<String> {
        let variables = [("CODEX_HOME".into(), home.path().join("moved"))].into();
        let machine = Machine { os, home: home.path().into(), variables };
        let file = (find_host(host).unwrap().user_file)(&machine)?;
        Ok(file.strip_prefix(home)?.to_string_lossy().replace('\\', "/"))
    }

    #[test]
    fn each_system_has_its_own_paths() {
        let home = tempfile::tempdir().unwrap();
        for (os, host, expected) in [
            ("linux", "claude-desktop", ".config/Claude/claude_desktop_config.json"),
            ("macos", "claude-desktop", "Library/Application Support/Claude/claude_desktop_config.json"),
            ("windows", "claude-desktop", "AppData/Roaming/Claude/claude_desktop_config.json"),
            ("macos", "vscode", "Library/Application Support/Code/User/mcp.json"),
            ("windows", "vscode", "AppData/Roaming/Code/User/mcp.json"),
            ("macos", "zed", ".config/zed/settings.json"),
            ("windows", "zed", "AppData/Roaming/Zed/settings.json"),
            ("windows", "claude-code", ".claude.json"),
            ("linux", "gemini", ".gemini/settings.json"),
            ("linux", "codex", "moved/config.toml"),
            ("windows", "opencode", ".config/opencode/opencode.json"),
        ] {
            assert_eq!(file(os, &home, host).unwrap(), expected);
        }
    }

    #[test]
    fn a_packaged_claude_desktop_gets_the_file_that_it_reads() {
        const USUAL: &str = "AppData/Roaming/Claude/claude_desktop_config.json";
        const PACKAGED: &str = "AppData/Local/Packages/Claude_a/LocalCache/Roaming/Claude/claude_desktop_config.json";
        let home = tempfile::tempdir().unwrap();
        fs::create_dir_all(home.path().join("AppData/Local/Packages/Claude_a")).unwrap();
        assert_eq!(file("windows", &home, "claude-desktop").unwrap(), PACKAGED);
        for made in [USUAL, PACKAGED] {
            fs::create_dir_all(home.path().join(made).parent().unwrap()).unwrap();
            fs::write(home.path().join(made), "{}").unwrap();
            assert_eq!(file("windows", &home, "claude-desktop").unwrap(), made);
        }
        fs::create_dir_all(home.path().join("AppData/Local/Packages/Claude_b")).unwrap();
        assert!(file("windows", &home, "claude-desktop").unwrap_err().to_string().contains("--path"));
    }

    #[test]
    fn opencode_keeps_a_file_with_comments() {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir_all(home.path().join(".config/opencode")).unwrap();
        fs::write(home.path().join(".config/opencode/opencode.jsonc"), "{}").unwrap();
        assert_eq!(file("linux", &home, "opencode").unwrap(), ".config/opencode/opencode.jsonc");
    }

    #[test]
    fn lm_studio_follows_its_pointer_then_its_older_folder() {
        let home = tempfile::tempdir().unwrap();
        assert_eq!(file("linux", &home, "lm-studio").unwrap(), ".lmstudio/mcp.json");
        fs::create_dir_all(home.path().join(".cache/lm-studio")).unwrap();
        assert_eq!(file("linux", &home, "lm-studio").unwrap(), ".cache/lm-studio/mcp.json");
        fs::write(home.path().join(".lmstudio-home-pointer"), format!("{}\r\n", home.path().join("模型").display()))
            .unwrap();
        assert_eq!(file("linux", &home, "lm-studio").unwrap(), "模型/mcp.json");
    }
}
