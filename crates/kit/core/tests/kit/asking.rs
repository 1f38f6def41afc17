use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use kit::Mount;
use kit::prelude::*;
use kit::testing::{ProtocolVersion, TestClient, User};
use rmcp::model::{CallToolRequestParams, CallToolResponse, object};

use crate::assert_has;

struct State;

#[derive(Deserialize, JsonSchema)]
struct Files {
    count: u32,
}

#[derive(Deserialize, JsonSchema)]
struct Reason {
    why: String,
}

#[tool_router]
impl State {
    #[tool]
    async fn delete(&self, Parameters(files): Parameters<Files>, call: Call) -> Result<String> {
        if !call.confirm(&format!("Delete {} files?", files.count)).await? {
            return Ok("kept".into());
        }
        Ok(call.ask::<Reason>("Why?").await?.context("no reason")?.why)
    }
}

async fn client(revision: &ProtocolVersion, answers: &[Value]) -> TestClient {
    let user = User { revision: revision.clone(), answers: answers.into(), ..User::default() };
    TestClient::with_user(Mount::new("tools-test", State).with(State::tool_router()), user).await
}

const GENERATIONS: [ProtocolVersion; 2] = [ProtocolVersion::V_2025_06_18, ProtocolVersion::V_2026_07_28];

#[tokio::test]
async fn each_question_is_asked_once_in_both_generations() {
    for revision in &GENERATIONS {
        let client = client(revision, &[json!({ "confirm": true }), json!({ "why": "old" })]).await;
        assert_eq!(client.call("delete", json!({ "count": 3 })).await, "old");
        assert_eq!(*client.mcp.service().questions.lock().unwrap(), ["Delete 3 files?", "Why?"]);
    }
}

#[tokio::test]
async fn only_a_yes_is_a_yes() {
    let files = || json!({ "count": 3 });
    for revision in &GENERATIONS {
        for no in [Value::Null, json!({ "confirm": false })] {
            assert_eq!(client(revision, &[no]).await.call("delete", files()).await, "kept");
        }
        assert_has(
            client(revision, &[json!({}), json!({}), json!({})]).await.call_error("delete", files()).await,
            &["`confirm` is required"],
        );
        assert_has(client(revision, &[]).await.call_error("delete", files()).await, &["cannot be asked"]);
    }
}

#[tokio::test]
async fn a_question_is_asked_again_after_an_answer_that_does_not_fit() {
    for revision in &GENERATIONS {
        let answers = [json!({ "confirm": "maybe" }), json!({ "confirm": true }), json!({ "why": "old" })];
        let client = client(revision, &answers).await;
        assert_eq!(client.call("delete", json!({ "count": 3 })).await, "old");
        assert_has(&client.questions()[1], &["Delete 3 files?\nYour last answer did not fit:\n- `confirm` must"]);
    }
}

#[tokio::test]
async fn a_yes_does_not_carry_over_to_another_question() {
    let client = client(&ProtocolVersion::V_2026_07_28, &[Value::Null]).await;
    let questions = async |request| match client.mcp.call_tool_once(request).await.unwrap() {
        CallToolResponse::InputRequired(result) => result.input_requests.unwrap(),
        other => panic!("no question: {other:?}"),
    };
    let delete = |count: u32| CallToolRequestParams::new("delete").with_arguments(object(json!({ "count": count })));
    let key = questions(delete(3)).await.into_keys().next().unwrap();
    let yes = [(key, json!({ "action": "accept", "content": { "confirm": true } }))];
    assert_has(json!(questions(delete(300).with_input_responses(yes.into())).await), &["Delete 300 files?"]);
}

#[kit::tool]
async fn keyed(call: Call, calls: &AtomicU32) -> Result<Option<String>> {
    let message = format!("Why, after {} calls?", calls.fetch_add(1, Relaxed).min(1));
    Ok(call.ask_with_key::<Reason>("reason", &message).await?.map(|reason| reason.why))
}

#[tokio::test]
async fn an_answer_under_a_fixed_key_does_not_carry_over_either() {
    let mount = Mount::new("tools-test", AtomicU32::new(0)).with(keyed);
    let client =
        TestClient::builder(mount).answer(json!({ "why": "first" })).answer(json!({ "why": "second" })).connect().await;
    assert_eq!(client.call("keyed", json!({})).await, json!({ "result": "second" }));
    assert_eq!(client.questions(), ["Why, after 0 calls?", "Why, after 1 calls?"]);
}
