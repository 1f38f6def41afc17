use kit::testing::MockApi;

use crate::{FIXTURE, client, finish, project};

#[tokio::test]
async fn another_server_inherits_none_of_this_projects_secrets() {
    let project = project();
    std::fs::write(project.path().join(".env.example"), "DESK_TOKEN=\n").unwrap();
    for (name, flag, seen) in [
        ("MCP_TOKEN", "--json", "unset"),
        ("MCP_ENV_FILE", "--json", "unset"),
        ("DESK_TOKEN", "--json", "unset"),
        ("DESK_TOKEN", "--pass-env=DESK_TOKEN", "given"),
        ("ITS_OWN_KEY", "--json", "given"),
    ] {
        let mut command = client(project.path(), &format!("call variable name={name} {flag} -- SERVER"));
        finish(command.env(name, "given")).await.gives(0, &[seen]);
    }
}

#[tokio::test]
async fn the_token_is_never_printed_nor_sent_after_a_redirect() {
    let folder = tempfile::tempdir().unwrap();
    let elsewhere = MockApi::answering(200, "").await;
    let redirect = MockApi::answering(307, &elsewhere.url).await;
    let echo = MockApi::start(|request| (500, format!("{:?}", request.headers))).await;
    for api in [&redirect, &echo] {
        let mut command = client(folder.path(), &format!("list --trace --url {}", api.url));
        let ran = finish(command.env("MCP_TOKEN", "hush-hush")).await.gives(1, &[]);
        assert_eq!(api.requests()[0].headers["authorization"], "Bearer hush-hush");
        assert!(!ran.stderr.contains("hush"), "{}", ran.stderr);
    }
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn the_token_goes_to_another_machine_only_when_meant_for_it() {
    let folder = tempfile::tempdir().unwrap();
    for (flag, public_url, sent) in
        [("--json", "", false), ("--token-env=MCP_TOKEN", "", true), ("--json", "http://mcp.test", true)]
    {
        // As the proxy, the mock gets the request, and the name is never looked up.
        let proxy = MockApi::answering(401, "").await;
        let mut command = client(folder.path(), &format!("list {flag} --url http://mcp.test/mcp"));
        finish(command.env("HTTP_PROXY", &proxy.url).env("MCP_TOKEN", "hush").env("MCP_PUBLIC_URL", public_url))
            .await
            .gives(1, &["401"]);
        assert_eq!(proxy.requests()[0].headers.contains_key("authorization"), sent);
    }
}

#[tokio::test]
async fn a_stored_token_does_not_go_to_another_local_server() {
    let (project, stranger) = (project(), MockApi::answering(401, "").await);
    std::fs::write(project.path().join(".env"), "MCP_TOKEN=hush-hush\n").unwrap();
    finish(&mut client(project.path(), &format!("list --url {}", stranger.url))).await.gives(1, &["401"]);
    assert!(stranger.requests().iter().all(|request| !request.headers.contains_key("authorization")));
}

#[tokio::test]
async fn the_token_in_dot_env_is_sent_as_it_is_written_and_a_reference_never() {
    for (file, variable, flag, sent) in [
        ("MCP_TOKEN=\nMCP_TOKEN=k$9fKq2LmZx81TtVb7", "", "--json", Some("Bearer k$9fKq2LmZx81TtVb7")),
        ("MCP_TOKEN=from-the-file", "${MCP_TOKEN}", "--json", Some("Bearer from-the-file")),
        ("MCP_TOKEN=${MCP_TOKEN}", "", "--json", None),
        ("", "${MCP_TOKEN}", "--json", None),
        ("", "%MCP_TOKEN%", "--json", None),
        ("MCP_TOKEN=from-the-file", "", "--no-token", None),
    ] {
        let (project, server) = (project(), MockApi::answering(401, "").await);
        std::fs::write(project.path().join(".env"), format!("MCP_PUBLIC_URL={}\n{file}\n", server.url)).unwrap();
        let mut command = client(project.path(), &format!("list {flag} --url {}", server.url));
        finish(command.env("MCP_TOKEN", variable)).await.gives(1, &["401"]);
        let header = server.requests()[0].headers.get("authorization").cloned();
        assert_eq!(header.as_ref().map(|header| header.to_str().unwrap()), sent, "{file} {variable}");
    }
}

#[tokio::test]
async fn a_reference_in_a_config_file_is_not_sent_as_a_token() {
    for header in ["Bearer $MCP_TOKEN", "Bearer ${MCP_TOKEN:-}"] {
        let (project, server) = (project(), MockApi::answering(401, "").await);
        let entry = serde_json::json!({ "url": server.url, "headers": { "Authorization": header } });
        std::fs::write(project.path().join("mcp.json"), format!(r#"{{"mcpServers": {{"x": {entry}}}}}"#)).unwrap();
        finish(&mut client(project.path(), "list --config mcp.json")).await.gives(1, &["401"]);
        assert!(!server.requests()[0].headers.contains_key("authorization"));
    }
}

#[tokio::test]
async fn a_broken_dot_env_is_reported() {
    let project = project();
    std::fs::write(project.path().join(".env"), "A=1\nMCP_TOKEN='hush\n").unwrap();
    let ran = finish(&mut client(project.path(), "list -- SERVER")).await.gives(1, &[".env", "line 2"]);
    assert!(!ran.stderr.contains("hush"));
}

#[tokio::test]
async fn the_projects_own_server_is_told_not_to_log_failed_calls() {
    let project = project();
    let mut command = client(project.path(), "call variable name=MCP_LOG_CALLS");
    assert_eq!(finish(command.env("CARGO", FIXTURE)).await.gives(0, &[]).stdout, "error\n");
}

#[tokio::test]
async fn no_part_of_a_long_token_is_quoted_from_a_refusal() {
    let (token, folder) = ("hush".repeat(200), tempfile::tempdir().unwrap());
    let api = MockApi::answering(403, format!("{token} is not welcome")).await;
    let mut command = client(folder.path(), &format!("list --token-env KEY --url {}", api.url));
    let ran = finish(command.env("KEY", token)).await.gives(1, &["[token] is not welcome"]);
    assert!(!ran.stderr.contains("hush"));
}
