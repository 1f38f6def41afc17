//! `chat` and `eval` against a scripted endpoint.

use std::sync::Mutex;

use kit::testing::MockApi;
use serde_json::{Value, json};

use crate::{client, finish, run};

/// Gives the replies in order, and then "All done."
async fn endpoint(replies: Vec<String>) -> MockApi {
    let replies = Mutex::new(replies.into_iter());
    MockApi::start(move |request| match request.target.as_str() {
        "/models" | "/v1/models" => {
            (200, json!({ "data": [{ "id": "text-embed" }, { "id": "Tiny-cpu:1" }] }).to_string())
        }
        _ => (200, replies.lock().unwrap().next().unwrap_or_else(|| whole(json!({ "content": "All done." })))),
    })
    .await
}

fn whole(message: Value) -> String {
    json!({ "choices": [{ "message": message, "finish_reason": "stop" }] }).to_string()
}

fn calling(tool: &str, arguments: &str) -> String {
    whole(
        json!({ "content": null, "tool_calls": [{ "id": "c", "function": { "name": tool, "arguments": arguments } }] }),
    )
}

fn stream(deltas: &[Value]) -> String {
    let events = deltas.iter().map(|delta| format!("data: {}\n\n", json!({ "choices": [{ "delta": delta }] })));
    events.collect::<String>() + "data: [DONE]\n\n"
}

fn last_request(api: &MockApi) -> Value {
    serde_json::from_str(&api.requests().pop().unwrap().body).unwrap()
}

/// What the model was told of its calls.
fn results(api: &MockApi) -> Vec<String> {
    let messages = last_request(api)["messages"].as_array().unwrap().clone();
    messages
        .iter()
        .filter(|message| message["role"] == "tool")
        .map(|message| message["content"].as_str().unwrap().into())
        .collect()
}

async fn chat(api: &MockApi, flags: &str) -> crate::Ran {
    run(&format!("chat hello --base-url {} {flags}-- SERVER", api.url)).await
}

#[tokio::test]
async fn every_quirk_gives_the_same_two_calls() {
    let [one, two] = [r#"{"zip":"1"}"#, r#"{"zip":"2"}"#];
    let part = |index: Value, id: Value, name: Value, arguments: Value| json!({ "index": index, "id": id, "function": { "name": name, "arguments": arguments } });
    let start = |index: Value, id: &str, arguments: &str| json!({ "tool_calls": [part(index, json!(id), json!("echo"), json!(arguments))] });
    let more = |index: Value, arguments: &str| json!({ "tool_calls": [part(index, Value::Null, Value::Null, json!(arguments))] });
    let as_objects = ["1", "2"].map(|zip| part(Value::Null, Value::Null, json!("echo"), json!({ "zip": zip })));
    let [first, second] = [one, two].map(|arguments| format!(r#"{{"name":"echo","arguments":{arguments}}}"#));
    let tagged = format!("<tool_call>{first}</tool_call>\n<tool_call>{second}</tool_call>");
    let (zero, none) = (|| json!(0), || Value::Null);
    for (quirk, reply) in [
        (
            "fragments",
            stream(&[
                start(zero(), "a", ""),
                start(json!(1), "b", &two[..3]),
                more(zero(), one),
                more(json!(1), &two[3..]),
            ]),
        ),
        ("whole deltas", stream(&[start(zero(), "a", one), start(json!(1), "b", two)])),
        ("no index", stream(&[start(none(), "a", &one[..3]), more(none(), &one[3..]), start(none(), "b", two)])),
        ("index always 0", stream(&[start(zero(), "a", one), start(zero(), "b", &two[..3]), more(zero(), &two[3..])])),
        ("no id", stream(&[start(zero(), "", one), start(zero(), "", two)])),
        ("objects, and finish_reason stop", whole(json!({ "tool_calls": as_objects }))),
        ("delta without streaming", json!({ "choices": [{ "delta": { "tool_calls": as_objects } }] }).to_string()),
        ("tagged text", stream(&[&tagged[..5], &tagged[5..]].map(|text| json!({ "content": text, "tool_calls": [] })))),
        (
            "bracketed text",
            whole(
                json!({ "content": tagged.replace("<tool_call>", "[TOOL_REQUEST]").replace("</tool_call>", "[END_TOOL_REQUEST]") }),
            ),
        ),
        ("functools", whole(json!({ "content": format!("functools[{first},{second}]") }))),
    ] {
        let api = endpoint(vec![reply]).await;
        assert_eq!(chat(&api, "").await.gives(0, &["-> echo", "<- {"]).stdout, "All done.\n", "{quirk}");
        assert_eq!(results(&api), [one, two], "{quirk}");
        let messages = &last_request(&api)["messages"];
        let calls = &messages[1]["tool_calls"];
        assert_eq!(
            [&calls[0]["id"], &calls[1]["id"]],
            [&messages[2]["tool_call_id"], &messages[3]["tool_call_id"]],
            "{quirk}"
        );
        assert!(calls[0]["id"] != calls[1]["id"] && calls[0]["function"]["arguments"] == one, "{quirk}");
    }
}

#[tokio::test]
async fn the_models_message_goes_back_whole() {
    let signature = json!({ "google": { "thought_signature": "c2ln" } });
    let function = json!({ "name": "echo", "arguments": "{}" });
    let call = json!({ "id": "c", "type": "function", "function": function, "extra_content": signature });
    let message = json!({ "role": "assistant", "content": "", "reasoning_content": "Let me see.", "channel": "a", "tool_calls": [call] });
    let pieces = [
        json!({ "role": "assistant", "reasoning_content": "Let ", "channel": "a" }),
        json!({ "reasoning_content": "me see.", "channel": "a" }),
        json!({ "reasoning_content": null, "tool_calls": [call] }),
    ];
    for reply in [whole(message.clone()), stream(&pieces)] {
        let api = endpoint(vec![reply]).await;
        chat(&api, "").await.gives(0, &["All done."]);
        assert_eq!(last_request(&api)["messages"][1], message);
    }
}

#[tokio::test]
async fn a_runtime_is_found_by_its_own_variable() {
    let (api, folder) = (endpoint(Vec::new()).await, tempfile::tempdir().unwrap());
    let port = api.url.rsplit_once(':').unwrap().1;
    for (runtime, name, value, status, words) in [
        ("llama.cpp", "LLAMA_ARG_PORT", port.into(), 0, "All done."),
        ("llama.cpp", "LLAMA_ARG_PORT", "eighty".into(), 1, "a port's number"),
        ("ollama", "OLLAMA_HOST", format!("\":{port}\""), 0, "All done."),
    ] {
        let mut command = client(folder.path(), &format!("chat hello --runtime {runtime} -- SERVER"));
        finish(command.env(name, value)).await.gives(status, &[words]);
    }
}

#[tokio::test]
async fn text_that_names_no_offered_tool_stays_text() {
    let text = r#"<tool_call>{"name":"fail","arguments":{}}</tool_call>"#;
    let api = endpoint(vec![stream(&[json!({ "content": "Try " }), json!({ "content": text })])]).await;
    assert_eq!(
        chat(&api, "--tools echo --stream ").await.gives(0, &["called no tool"]).stdout,
        format!("Try {text}\n")
    );
    assert_eq!(last_request(&api)["tools"].as_array().unwrap().len(), 1);
    assert_eq!(last_request(&api)["model"], "Tiny-cpu:1");
}

#[tokio::test]
async fn a_chain_goes_on_through_mistakes_and_errors() {
    let api =
        endpoint(vec![calling("echo", "{\"zip\":"), calling("ecko", "{}"), calling("fail", ""), calling("echo", "{}")])
            .await;
    chat(&api, "--yes ").await.gives(0, &["All done."]);
    for (result, words) in results(&api).iter().zip(["not a JSON object", "nearest is `echo`", "Error: it broke", "{}"])
    {
        assert!(result.contains(words), "{result}");
    }
    assert_eq!(results(&api).len(), 4);
    assert_eq!(last_request(&api)["messages"][1]["tool_calls"][0]["function"]["arguments"], "{}");
}

#[tokio::test]
async fn a_tool_that_is_not_read_only_needs_a_yes() {
    let api = endpoint(vec![calling("crash", "{}")]).await;
    chat(&api, "").await.gives(0, &["was not run", "--yes"]);
}

#[tokio::test]
async fn the_rounds_are_limited() {
    let api = endpoint(vec![calling("echo", "{}"); 9]).await;
    chat(&api, "--max-rounds 2 ").await.gives(1, &["after 2 rounds"]);
    assert_eq!(results(&api).len(), 2);
}

#[tokio::test]
async fn a_conversation_keeps_its_history() {
    let (api, folder) = (endpoint(Vec::new()).await, tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("typed"), "first\nsecond\n").unwrap();
    let mut command = client(folder.path(), &format!("chat --base-url {} -- SERVER", api.url));
    command.stdin(std::fs::File::open(folder.path().join("typed")).unwrap()).env("MCP_CHAT_API_KEY", "key");
    finish(&mut command).await.gives(0, &[]);
    let said: Vec<Value> =
        last_request(&api)["messages"].as_array().unwrap().iter().map(|message| message["content"].clone()).collect();
    assert_eq!(said, ["first", "All done.", "second"]);
    assert_eq!(api.requests()[0].headers["authorization"], "Bearer key");
}

#[tokio::test]
async fn a_model_without_tools_or_a_runtime_that_is_down_is_said_plainly() {
    let api = MockApi::answering(400, r#"{"error":{"message":"tiny does not support tools"}}"#).await;
    chat(&api, "--model tiny ").await.gives(1, &["tiny cannot call tools"]);

    let not_listening = tokio::net::TcpSocket::new_v4().unwrap();
    not_listening.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let mut command = client(folder.path(), "chat hello --runtime ollama -- SERVER");
    finish(command.env("OLLAMA_HOST", not_listening.local_addr().unwrap().to_string()))
        .await
        .gives(1, &["not up", "ollama serve"]);
}

#[cfg(unix)]
#[tokio::test]
async fn foundry_locals_port_and_model_id_are_found() {
    let (api, folder) = (endpoint(Vec::new()).await, tempfile::tempdir().unwrap());
    // As `foundry`, the shell runs the file named by its first argument. Only the older name exists.
    std::os::unix::fs::symlink("/bin/sh", folder.path().join("foundry")).unwrap();
    std::fs::write(folder.path().join("service"), format!("echo running on {}/openai/status", api.url)).unwrap();
    let mut command = client(folder.path(), "chat hello --runtime foundry-local --model tiny -- SERVER");
    finish(command.env("PATH", folder.path())).await.gives(0, &["All done."]);
    assert_eq!(last_request(&api)["model"], "Tiny-cpu:1");
}

#[tokio::test]
async fn eval_counts_hits_and_runs_no_tool() {
    let folder = tempfile::tempdir().unwrap();
    let cases = "\u{feff}[[case]]\r\nmessage = '七つ'\r\ntool = 'echo'\r\narguments = { count = 7 }\r\n[[case]]\r\nmessage = 'Hi'\r\n";
    std::fs::write(folder.path().join("cases.toml"), cases).unwrap();
    for (threshold, status) in [("0.5", 0), ("0.6", 1)] {
        let api = endpoint(vec![
            calling("echo", r#"{"count":"7","zip":"1"}"#),
            calling("echo", r#"{"count":8}"#),
            calling("crash", "{}"),
        ])
        .await;
        let words =
            format!("eval cases.toml --repeat 2 --threshold {threshold} --trace --base-url {} -- SERVER", api.url);
        let table = ["MISS  1/2  echo", r#"instead: echo {"count":8}"#, "instead: crash", "Pass rate: 2/4 (50%)"];
        assert!(!finish(&mut client(folder.path(), &words)).await.gives(status, &table).stderr.contains("tools/call"));
    }
}

#[tokio::test]
async fn a_base_url_without_v1_gets_the_right_one() {
    // Runtimes answer a wrong path in all of these ways.
    for status in [404, 401, 200] {
        let api = MockApi::start(move |request| match request.target.as_str() {
            "/v1/models" => (200, json!({ "data": [{ "id": "tiny" }] }).to_string()),
            _ => (status, json!({ "error": "Unexpected endpoint" }).to_string()),
        })
        .await;
        for flags in ["", "--model tiny "] {
            chat(&api, flags).await.gives(1, &[&format!("Use --base-url {}/v1.", api.url)]);
        }
    }
}

#[tokio::test]
async fn exit_ends_a_conversation() {
    let (api, folder) = (endpoint(Vec::new()).await, tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("typed"), "first\nexit\nsecond\n").unwrap();
    let mut command = client(folder.path(), &format!("chat --base-url {} -- SERVER", api.url));
    finish(command.stdin(std::fs::File::open(folder.path().join("typed")).unwrap())).await.gives(0, &["All done."]);
    assert_eq!(last_request(&api)["messages"], json!([{ "role": "user", "content": "first" }]));
}
