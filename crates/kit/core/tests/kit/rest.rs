use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use kit::prelude::*;
use kit::rest::{Body, File, Method, Request, Style};
use kit::testing::{MockApi, MockReply, SeenRequest, TestClient};
use kit::{Mount, rest};
use percent_encoding::percent_decode_str;
use proptest::prelude::*;

use crate::assert_has;

struct State;

#[tool_router]
impl State {
    #[tool]
    async fn fetch(&self, call: Call) -> Result<String> {
        let arguments = json!({ "key": call.setting("REST_KEY")? });
        let request = rest::get(call.setting("REST_URL")?, "/items", &arguments)?;
        Ok(request.max_body_bytes(1000).send().await?.json::<Value>()?.to_string())
    }
}

async fn error_from(base: &str) -> String {
    let mount = Mount::new("tools-test", State).secret("REST_KEY", "A key").setting("REST_URL", "", "");
    let settings = [("REST_KEY", "hush hush/&=ü"), ("REST_URL", base)];
    let error = TestClient::with_settings(mount.with(State::tool_router()), &settings)
        .await
        .call_error("fetch", json!({}))
        .await;
    assert!(!error.contains("hush"), "{error}");
    error
}

#[tokio::test]
async fn the_status_survives_and_the_secret_does_not() {
    let api = MockApi::start(|request| (404, format!("nothing at {}", request.target))).await;
    assert_has(error_from(&api.url).await, &["404 Not Found", "nothing at /items?key=[secret]"]);
}

#[tokio::test]
async fn a_secret_in_the_url_of_a_failed_request_is_redacted() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let base = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { listener.accept().await.map(drop) });
    assert_has(error_from(&base).await, &["did not answer", "key=[secret]"]);
}

#[tokio::test]
async fn the_body_is_bounded() {
    assert_has(error_from(&MockApi::answering(200, "1".repeat(2000)).await.url).await, &["limit of 1000"]);
}

#[tokio::test]
async fn a_redirect_to_another_origin_is_not_followed() {
    let other = MockApi::answering(200, "{}").await;
    assert_has(error_from(&MockApi::answering(302, &other.url).await.url).await, &["302"]);
    assert!(other.requests().is_empty());
}

#[tokio::test]
async fn a_redirect_never_makes_a_lost_write_look_done() {
    let api = MockApi::start(|request| match request.target[1..].parse() {
        Ok(303) => (303, "/301".to_owned()),
        Ok(status) => (status, "/new".to_owned()),
        Err(_) => (200, request.method.to_string()),
    })
    .await;
    let send = |method, path| Request::new(method, &api.url, path).send();
    for method in [Method::POST, Method::PUT, Method::PATCH, Method::DELETE] {
        for path in ["/301", "/302"] {
            let error = send(method.clone(), path).await.unwrap().text().unwrap_err();
            assert_has(error.to_string(), &["It points to /new, which was not fetched."]);
        }
        for (path, arrives_as) in [("/303", "GET"), ("/307", method.as_str()), ("/308", method.as_str())] {
            assert_eq!(send(method.clone(), path).await.unwrap().text().unwrap(), arrives_as);
        }
    }
    assert_eq!(send(Method::GET, "/302").await.unwrap().text().unwrap(), "GET");
    let built = Request::from(rest::client().unwrap().post(format!("{}/301", api.url)));
    assert_eq!(built.send().await.unwrap().status, 301);
}

#[test]
fn lists_repeat_and_absent_values_are_left_out() {
    let arguments = json!({ "id": 7, "tag": ["a", "b"], "page": null, "q": null });
    let url = rest::url("https://h.test/v1/", "/t/{id}.json?v=2&search={q}", &arguments).unwrap();
    assert_eq!(url.as_str(), "https://h.test/v1/t/7.json?v=2&tag=a&tag=b");
}

fn post(api: &MockApi) -> Request {
    Request::new(Method::POST, &api.url, "/things")
}

async fn sent(request: impl FnOnce(&MockApi) -> Request) -> SeenRequest {
    let api = MockApi::answering(200, "{}").await;
    request(&api).send().await.unwrap();
    api.only_request()
}

#[tokio::test]
async fn each_value_goes_only_where_it_is_put() {
    let request = sent(|api| {
        let body = Body::json().field("id", "in the body").field("due", None::<u8>);
        Request::new(Method::PATCH, &api.url, "/t/{id}")
            .path("id", "a/b")
            .query("id", [1, 2])
            .query("page", None::<u8>)
            .header_value("x-tags", ["a", "b"])
            .header_value("x-none", None::<u8>)
            .cookie("a", "1; b=2")
            .cookie("c", "d==")
            .basic("me:pw")
            .body(body.nullable_field("owner", Some(None::<u8>)).nullable_field("team", None::<u8>))
    })
    .await;
    assert_eq!((request.method.as_str(), request.target.as_str()), ("PATCH", "/t/a%2Fb?id=1&id=2"));
    assert_eq!(request.json(), json!({ "id": "in the body", "owner": null }));
    assert_eq!(request.headers["content-type"], "application/json");
    assert_eq!(request.headers["x-tags"], "a,b");
    assert_eq!(request.headers["cookie"], "a=1%3B%20b=2; c=d==");
    assert_eq!(request.headers["authorization"], "Basic bWU6cHc=");
    assert!(!request.headers.contains_key("x-none"));
}

#[tokio::test]
async fn lists_and_objects_are_written_in_each_style() {
    let (list, object) = (json!(["a,b", 2]), json!({ "at": { "gt": 1 }, "in": ["x"], "no": null }));
    for (style, value, expected) in [
        (Style::Repeat, &list, "v=a%2Cb&v=2"),
        (Style::Comma, &list, "v=a%2Cb,2"),
        (Style::Space, &list, "v=a%2Cb%202"),
        (Style::Pipe, &list, "v=a%2Cb%7C2"),
        (Style::Tab, &list, "v=a%2Cb%092"),
        (Style::Json, &json!([1]), "v=%5B1%5D"),
        (Style::Repeat, &json!({ "a": 1, "b": [2, 3] }), "a=1&b=2&b=3"),
        (Style::Comma, &json!({ "a": 1, "b": 2 }), "v=a,1,b,2"),
        (Style::DeepObject, &object, "v%5Bat%5D%5Bgt%5D=1&v%5Bin%5D%5B0%5D=x"),
    ] {
        let form = Body::form().field_as("v", value, style);
        let request = sent(|api| post(api).query_as("v", value, style).body(form)).await;
        assert_eq!((request.target, request.body), (format!("/things?{expected}"), expected.into()));
        assert_eq!(request.headers["content-type"], "application/x-www-form-urlencoded");
    }
}

#[tokio::test]
async fn a_multipart_form_keeps_names_and_bytes_apart() {
    let file = File::new("a\"\r\nb\\", &[0, 255]);
    let body = Body::multipart().files("upload", [file]).field_as("meta", json!({ "a": 1 }), Style::Json);
    let request = sent(|api| post(api).body(body.field("note", "--\r\n東京"))).await;
    assert_eq!(request.form(), ["meta={\"a\":1}", "note=--\r\n東京", "upload=\0\u{fffd}"]);
    assert_has(request.body, &["filename=\"a%22%0D%0Ab%5C\"\r\nContent-Type: application/octet-stream\r\n\r\n"]);
    assert!(request.bytes.windows(4).any(|bytes| bytes == b"\0\xff\r\n"));
}

#[tokio::test]
async fn a_body_can_be_whole_or_absent() {
    let picture = File { media_type: Some("image/png".into()), ..File::new("a", &[1, 2]) };
    for (body, media_type, bytes) in [
        (Body::json_value([1, 2]), Some("application/json"), "[1,2]"),
        (Body::json(), Some("application/json"), "{}"),
        (Body::json().field("a", 1).fields(json!({ "a": 2, "b": 3 })), Some("application/json"), r#"{"a":1,"b":3}"#),
        (Body::text("text/csv", "a,b".to_owned()), Some("text/csv"), "a,b"),
        (Body::binary("application/zip", picture), Some("image/png"), "\x01\x02"),
        (Body::json_value(None::<u8>), None, ""),
        (Body::json().field("a", None::<u8>).unless_empty(), None, ""),
    ] {
        let request = sent(|api| post(api).body(body)).await;
        assert_eq!(request.headers.get("content-type").map(|header| header.to_str().unwrap()), media_type);
        assert_eq!(request.headers["content-length"], bytes.len().to_string());
        assert_eq!(request.body, bytes);
    }
}

#[tokio::test]
async fn further_fields_fill_what_was_not_given_and_can_be_null() {
    let body = || Body::json().field("given", 1).field("absent", None::<u8>);
    let further = json!({ "given": 2, "absent": 3, "cleared": null });
    let request = sent(|api| post(api).body(body().fields(&further))).await;
    assert_eq!(request.json(), json!({ "given": 1, "absent": 3 }));
    let request = sent(|api| post(api).body(body().nullable_fields(&further))).await;
    assert_eq!(request.json(), json!({ "given": 1, "absent": 3, "cleared": null }));
}

#[tokio::test]
async fn a_bad_value_is_named_and_nothing_is_sent() {
    let api = MockApi::answering(200, "{}").await;
    let bad_type = File { media_type: Some("a\r\nb: c".into()), ..File::new("a", b"") };
    for (request, words) in [
        (post(&api).header_value("x-note", "a\r\nhost: b"), "`x-note` cannot hold a line break"),
        (post(&api).query("ratio", f64::NAN), "`ratio` is not valid"),
        (post(&api).body(Body::json().field("ratio", f64::NAN)), "`ratio` is not valid"),
        (post(&api).body(Body::binary("a/b", File::default())), "either `text` or `base64`"),
        (post(&api).body(Body::multipart().files("a", [bad_type])), "not a media type"),
        (post(&api).body(Body::form().files("a", [File::new("a", b"")])), "Only `Body::multipart()`"),
        (Request::new(Method::DELETE, &api.url, "/t/{id}").path("id", ".."), "cannot be empty"),
        (Request::new(Method::DELETE, &api.url, "/t/{id}"), "cannot be empty"),
    ] {
        assert_has(request.forward().await.unwrap_err().to_string(), &[words]);
    }
    assert!(api.requests().is_empty());
}

async fn forwarded(reply: MockReply) -> Value {
    let api = MockApi::replying(move |_| reply.clone()).await;
    json!(Request::new(Method::GET, &api.url, "/a").query("key", "k").forward().await.unwrap().content)
}

#[tokio::test]
async fn a_reply_is_forwarded_as_it_came() {
    let typed = |media_type, body: &[u8]| MockReply::new(200, body).header("content-type", media_type);
    let json = r#"{"z":12345678901234567890123, "a":1.10}"#;
    assert_eq!(forwarded(typed("application/json", json.as_bytes())).await, json!([{ "type": "text", "text": json }]));
    assert_eq!(forwarded(typed("text/csv", "\u{feff}a,東\r\n".as_bytes())).await[0]["text"], "a,東\r\n");
    assert_eq!(forwarded(typed("image/PNG; q=1", &[1, 2])).await[0]["mimeType"], "image/png");
    assert_eq!(forwarded(typed("audio/wav", &[1, 2])).await[0]["type"], "audio");
    let archive = &forwarded(typed("application/zip", &[0, 255])).await[1]["resource"];
    assert!(archive["blob"] == "AP8=" && archive["uri"].as_str().unwrap().ends_with("/a"), "{archive}");

    let created = forwarded(MockReply::new(201, "").header("location", "/a/7").header("server", "x")).await;
    assert_eq!(created[0]["text"], "The API answered 201 Created, with no body.\nlocation: /a/7");
    let links = r#"</a?page=1>; rel="prev", </a?page=3&in=a,b>; rel="next""#;
    let page = forwarded(MockReply::new(200, "[]").header("link", links)).await;
    assert_eq!(page[1]["text"], "There is a next page: /a?page=3&in=a,b");
}

/// An API that is busy for its first `times` requests.
async fn busy(times: usize, reply: MockReply) -> MockApi {
    let count = AtomicUsize::new(0);
    let answer = move |_: &_| if count.fetch_add(1, SeqCst) < times { reply.clone() } else { MockReply::new(200, "7") };
    MockApi::replying(answer).await
}

#[tokio::test]
async fn a_safe_request_waits_as_long_as_it_is_told() {
    let by_date = MockReply::new(503, "")
        .header("date", "Sun, 06 Nov 1994 08:49:37 GMT")
        .header("retry-after", "Sun, 06 Nov 1994 08:49:38 GMT");
    let waits = [MockReply::new(429, "").header("retry-after", "1"), by_date].map(async |reply| {
        let (api, start) = (busy(1, reply).await, Instant::now());
        assert_eq!(rest::get(&api.url, "/", &()).unwrap().send().await.unwrap().json::<u8>().unwrap(), 7);
        assert!(start.elapsed() >= Duration::from_secs(1) && api.requests().len() == 2);
    });
    futures::future::join_all(waits).await;
}

#[tokio::test]
async fn otherwise_the_model_is_told_how_long_to_wait() {
    for (method, status, retry_after, tries, words) in [
        (Method::GET, 429, "0", 3, "Wait 1 second "),
        (Method::GET, 429, "120", 1, "Wait 120 seconds"),
        (Method::GET, 503, "-1", 3, "did not say how long"),
        (Method::GET, 500, "0", 1, "500"),
        (Method::POST, 429, "2", 1, "Wait 2 seconds"),
        (Method::DELETE, 503, "0", 1, "503"),
    ] {
        let api = busy(9, MockReply::new(status, "slow down").header("retry-after", retry_after)).await;
        let error = Request::new(method, &api.url, "/").forward().await.unwrap_err();
        assert_has(error.to_string(), &["slow down", words]);
        assert_eq!(api.requests().len(), tries, "{error}");
    }
}

#[tokio::test]
async fn a_reply_that_is_too_large_says_how_to_narrow_the_call() {
    let api = MockApi::answering(200, "1".repeat(800_000)).await;
    let list = || Request::new(Method::GET, &api.url, "/").query("per_page", 500).query("state", None::<u8>);
    for (request, words) in [
        (list(), "750000 bytes. Call again with a small `per_page`, or narrow the call with `state`."),
        (list().if_too_large("Ask for one month."), "bytes. Ask for one month."),
        (post(&api).body(Body::json().field("limit", None::<u8>)), "was carried out. If it only reads: Call again"),
    ] {
        assert_has(request.forward().await.unwrap_err().to_string(), &[words]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_value_stays_one_value(id in r"[./\\?#%&={}@ a2eあ\n]{0,6}", query in ".*") {
        match rest::url("https://h.test", "/t/{id}/x", &json!({ "id": id, "q": query })) {
            Err(_) => prop_assert!(["", ".", ".."].contains(&id.as_str())),
            Ok(url) => {
                let segments: Vec<_> = url.path_segments().unwrap().map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
                prop_assert_eq!(segments, ["t", &id, "x"]);
                prop_assert_eq!(url.query_pairs().into_owned().collect::<Vec<_>>(), [("q".to_owned(), query)]);
            }
        }
    }
}
