use serde_json::{Value, json};

use crate::{FIXTURE, client, finish, run};

#[tokio::test]
async fn list_shows_signatures_from_every_page() {
    let tools =
        "  echo(zip: string, count?: int)  [read-only]\n      Repeats.\n      - zip: A postal code\n  variable()";
    run("list -- SERVER").await.gives(0, &["fixture 1 (protocol 2025-11-25)", tools, "greet(who)", "note://1"]);
}

#[tokio::test]
async fn values_are_typed_by_the_schema() {
    assert_eq!(run("call echo zip=01234 count=7 -- SERVER").await.stdout, "{\"count\":7,\"zip\":\"01234\"}\n");
}

#[tokio::test]
async fn a_mistake_gets_the_nearest_name_and_the_signature() {
    let signature = "echo(zip: string, count?: int)";
    run("call ecko -- SERVER").await.gives(2, &["The nearest is `echo`", signature]);
    run("call echo zipp=1 count=x -- SERVER")
        .await
        .gives(2, &["nearest is `zip`", "`count` must be int", "`zip` is missing", signature]);
}

#[tokio::test]
async fn json_arguments_come_inline_from_a_file_or_from_stdin() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("args.json");
    std::fs::write(&file, "\u{feff}{\r\n\"zip\": \"東京\"}\r\n").unwrap();
    for source in [r#"{"zip":"東京"}"#, "@args.json", "-"] {
        let mut command = client(folder.path(), &format!("call echo count=1 --args {source} -- SERVER"));
        finish(command.stdin(std::fs::File::open(&file).unwrap())).await.gives(0, &[r#"{"count":1,"zip":"東京"}"#]);
    }
    run("call echo --args [1] -- SERVER").await.gives(2, &["JSON object"]);
}

#[tokio::test]
async fn a_tool_error_fails_and_cannot_steer_the_terminal() {
    let plain = run("call fail --trace -- SERVER").await.gives(1, &[r"error: it broke\u001b[2J\u009b"]);
    let as_json = run("call fail --json -- SERVER").await.gives(1, &[]);
    assert!(!(plain.stderr + &as_json.stdout).contains(['\u{1b}', '\u{9b}']));
    let expected = json!({ "content": [{ "type": "text", "text": "it broke\u{1b}[2J\u{9b}" }], "structuredContent": null, "isError": true });
    assert_eq!(serde_json::from_str::<Value>(&as_json.stdout).unwrap(), expected);
}

#[tokio::test]
async fn binary_content_is_saved() {
    let folder = tempfile::tempdir().unwrap();
    finish(&mut client(folder.path(), "call picture --save-to . -- SERVER"))
        .await
        .gives(0, &["image/png, 3 bytes, saved to"]);
    let file = std::fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    assert_eq!((file.extension().unwrap().to_str(), std::fs::read(&file).unwrap()), (Some("png"), b"PNG".into()));
}

#[tokio::test]
async fn prompts_and_resources_are_shown() {
    assert_eq!(run("prompt greet who=007 -- SERVER").await.stdout, "user: 007\n");
    assert_eq!(run("read note://1 -- SERVER").await.stdout, "a note\n");
}

#[tokio::test]
async fn a_question_is_answered_only_with_what_the_user_gave() {
    run("call ask --answer age=30 -- SERVER")
        .await
        .gives(0, &["How old?", r#""action":"accept","content":{"age":30,"town":"Oslo"}"#]);
    run("call ask --answer other=1 -- SERVER").await.gives(0, &["decline"]);
    run("call ask -- SERVER").await.gives(0, &["does not support elicitation"]);
}

#[tokio::test]
async fn a_trace_is_laid_out_for_people_and_exact_for_scripts() {
    let zip = "9".repeat(2000);
    let call = format!("call echo zip={zip} --trace");
    let readable =
        run(&format!("{call} -- SERVER")).await.gives(0, &["--> tools/call (request", "\"echo ...\""]).stderr;
    assert!(readable.lines().all(|line| line.len() < 400), "{readable}");
    let exact = run(&format!("{call} --json -- SERVER")).await.gives(0, &[]).stderr;
    let messages = exact.lines().map(|line| serde_json::from_str::<Value>(&line[4..]).unwrap());
    assert_eq!(messages.filter(|message| message["params"]["arguments"]["zip"] == zip).count(), 1);
}

#[tokio::test]
async fn the_generation_is_found_or_forced() {
    run("list --trace -- SERVER").await.gives(0, &["--> server/discover", "<-- error for", "--> initialize"]);
    run("list -- SERVER fragile").await.gives(0, &["echo("]);
    assert!(
        !run("list --trace --protocol 2024-11-05 -- SERVER")
            .await
            .gives(0, &["protocol 2024-11-05"])
            .stderr
            .contains("discover")
    );
    run("list --protocol 2026-07-28 -- SERVER").await.gives(1, &["unknown method"]);
}

#[tokio::test]
async fn an_entry_in_any_hosts_file_works() {
    let folder = tempfile::tempdir().unwrap();
    let program = json!(FIXTURE);
    for (name, text) in [
        (
            "a.json",
            format!(
                "\u{feff}// 設定\r\n{{\"mcpServers\": {{\"x\": {{\"command\": {program}, \"env\": {{\"K\": \"${{GIVEN}}\"}},}}}}}}"
            ),
        ),
        (
            "b.json",
            format!(r#"{{"servers": {{"x": {{"command": {program}, "env": {{"K": "${{env:GIVEN}}"}}}}, "y": {{}}}}}}"#),
        ),
        (
            "c.json",
            format!(r#"{{"mcp": {{"x": {{"command": [{program}], "environment": {{"K": "{{env:GIVEN}}"}}}}}}}}"#),
        ),
        ("d.toml", format!("[mcp_servers.x]\ncommand = {program}\nenv.K = 'found'\n")),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
        let mut command = client(folder.path(), &format!("call variable name=K --config {name} --server x"));
        assert_eq!(finish(command.env("GIVEN", "found")).await.gives(0, &[]).stdout, "found\n");
    }
    finish(&mut client(folder.path(), "list --config b.json")).await.gives(1, &["--server: x, y"]);
}
