use kit::testing::{MockApi, MockReply};

use crate::run;

#[tokio::test]
async fn a_missing_or_dying_server_is_explained() {
    run("list -- no-such-program-anywhere").await.gives(1, &["cannot start", "PATH"]);
    run("list -- SERVER dies").await.gives(1, &["hung up", ": 3.", "no config found"]);
    run("call crash -- SERVER").await.gives(1, &["in the middle", "out of cheese"]);
    run("list").await.gives(2, &["in no project"]);
}

#[tokio::test]
async fn a_server_that_prints_rubbish_is_quoted() {
    run("list --timeout 2 -- SERVER rubbish").await.gives(1, &["\"Listening on port 3000\" on stdout"]);
}

#[tokio::test]
async fn a_call_that_hangs_is_cancelled() {
    run("call wait --timeout 2 --trace -- SERVER")
        .await
        .gives(1, &["[1/2] waiting", "within 2s", "notifications/cancelled"]);
}

#[tokio::test]
async fn a_url_that_is_no_mcp_server_is_explained() {
    for (status, words) in [(401, "bearer token"), (403, "does not allow"), (404, "/mcp"), (200, "/mcp")] {
        let api = MockApi::answering(status, "<html>").await;
        run(&format!("list --timeout 5 --url {}", api.url)).await.gives(1, &[words]);
    }
}

#[tokio::test]
async fn a_token_without_a_scope_gets_advice_about_the_scope() {
    let challenge = r#"Bearer error="insufficient_scope", scope="refunds""#;
    let api = MockApi::replying(move |_| MockReply::new(403, "").header("www-authenticate", challenge)).await;
    let ran = run(&format!("list --no-token --url {}", api.url)).await;
    assert!(!ran.gives(1, &["lacks the scope `refunds`", "--scope refunds"]).stderr.contains("/mcp"));
}

#[cfg(unix)]
#[tokio::test]
async fn not_even_a_grandchild_outlives_the_client() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = crate::client(folder.path(), "list --timeout 2 -- sh -c");
    let ran =
        crate::finish(command.args(["\"$0\" hangs; true", crate::FIXTURE])).await.gives(1, &["did not answer within"]);
    let address = ran.stderr.split("alive at ").nth(1).unwrap().trim();
    for _ in 0..500 {
        if std::net::TcpListener::bind(address).is_ok() {
            return;
        }
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    panic!("the server still holds {address}");
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_cancels_the_call() {
    use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

    let folder = tempfile::tempdir().unwrap();
    let mut command = crate::client(folder.path(), "call wait --trace -- SERVER");
    let mut child = command.stderr(std::process::Stdio::piped()).spawn().unwrap();
    let (mut stderr, mut text) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    while !text.contains("[1/2]") {
        assert_ne!(stderr.read_line(&mut text).await.unwrap(), 0, "{text}");
    }
    let interrupt = format!("kill -INT {}", child.id().unwrap());
    assert!(std::process::Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    stderr.read_to_string(&mut text).await.unwrap();
    assert!(text.contains("notifications/cancelled") && text.contains("the command was cancelled"), "{text}");
}

#[tokio::test]
async fn probe_gives_its_result_as_json() {
    let (locked, broken) = (MockApi::answering(401, "").await, MockApi::answering(500, "").await);
    assert_eq!(run(&format!("probe --url {}", locked.url)).await.stdout, "\"unauthorized\"\n");
    run(&format!("probe --url {}", broken.url)).await.gives(0, &[r#"{"failed":"the server cannot be used"#]);
    run("probe -- SERVER").await.gives(0, &[r#"{"tools":["echo","variable""#]);
}
