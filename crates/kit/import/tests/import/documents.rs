//! Reading a document: its forms, its limits, and where its references may lead.

use std::fs;

use kit::testing::MockApi;
use serde_json::json;

use crate::{Scratch, post};

const YAML: &str = "\
# 日本語
openapi: 3.1
servers: [{ url: 'https://api.test' }]
x-shared: &limit { name: limit, in: query, schema: { type: [integer, 'null'], maximum: 18446744073709552000 } }
paths:
  /items:
    get:
      summary: >
        品物の
        一覧
      parameters: [{ <<: *limit, description: 上限 }]
      responses: { 200: { description: ~ } }
";

#[test]
fn a_byte_order_mark_crlf_or_utf_16_changes_nothing() {
    let project = Scratch::new();
    project.write("api/doc.yaml", YAML);
    project.import("doc.yaml --all", 0, &[]);
    project.assert_source("get_items", &["/// 品物の 一覧", "/// 上限\n limit: Option<i64>"]);
    let windows = format!("\u{feff}{}", YAML.replace('\n', "\r\n"));
    for bytes in [windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), windows.into_bytes()] {
        project.write("api/doc.yaml", bytes);
        project.import_nothing("doc.yaml --all", 0, &["1 unchanged"]);
    }
}

#[test]
fn json_may_have_comments() {
    let project = Scratch::new();
    project
        .write("api/doc.json", "// 注\n{ \"swagger\": \"2.0\", /* Ours */ \"paths\": { \"/a\": { \"get\": {} }, } }");
    project.import_nothing("doc.json --list", 0, &["get_a  GET /a"]);
}

#[test]
fn what_is_no_usable_document_is_refused_with_its_cause() {
    let project = Scratch::new();
    let aliases: String =
        (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","))).collect();
    for (contents, words) in [
        ("".into(), "not an OpenAPI document"),
        ("<!DOCTYPE html>".into(), "a web page"),
        ("{\"openapi\": \"3.0.0\",\n\"paths\": {".into(), "not valid JSON: EOF while parsing an object at line 2"),
        ("openapi: 3.0.0\npaths:\n  a: [\n".into(), "line 3"),
        ("swagger: '1.2'".into(), "not Swagger 2.0 or OpenAPI 3"),
        ("openapi: 3.1.0\nwebhooks: {}".into(), "no operations"),
        ("[".repeat(100_000), "nested more than 128"),
        (format!("//\n{}", "[".repeat(100_000)), "not valid JSON"),
        (format!("a:\n{}", "- ".repeat(100_000)), "depth"),
        (format!("a0: &a0 [x]\n{aliases}"), "cannot be read as YAML"),
    ] {
        project.write("api/doc", contents);
        project.import_nothing("doc --all", 1, &[words]);
    }
    project.import_nothing("missing.json --all", 1, &["cannot import missing.json"]);
    fs::File::create(project.path("api/doc")).unwrap().set_len(65 << 20).unwrap();
    project.import("doc --all", 1, &["over the limit of 64 MiB"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reference_leads_neither_to_the_network_nor_out_of_the_folder() {
    let (project, api) = (Scratch::new(), MockApi::answering(200, "{}").await);
    project.write("outside.json", r#"{ "properties": { "leaked": {} } }"#);
    let outside = project.path("outside.json").display().to_string();
    let mut references =
        vec![api.url.as_str(), "../outside.json", "shop/../../outside.json", "%2e%2e/outside.json", &outside];
    #[cfg(unix)]
    std::os::unix::fs::symlink(&outside, project.path("api/link.json")).unwrap();
    references.push("link.json");
    for reference in references {
        project.write_document(json!({ "/a": post("a", json!({ "$ref": reference })) }), json!({}));
        project.import_nothing("doc.json --all", 1, &["skipped a (POST /a): it refers to"]);
    }
    assert!(api.requests().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_downloaded_document_names_its_host_and_reads_no_file() {
    let project = Scratch::new();
    let paths = json!({ "/a": { "get": {} }, "/b": post("b", json!({ "$ref": "shop/parts/line.json" })) });
    let document = json!({ "openapi": "3.0.0", "servers": [{ "url": "/v3" }], "paths": paths });
    let home = MockApi::answering(200, document).await;
    let moved = MockApi::answering(302, format!("{}/docs/openapi.json?key=hush", home.url)).await;
    let base = format!("APP_URL: {}/v3\n", home.url);
    project.import(&format!("{} --all", moved.url), 0, &[&base, "1 added, 1 skipped", "only a document on disk"]);
    assert_eq!(home.requests().len(), 1);

    let locked = MockApi::answering(401, "").await;
    let printed = project.import_nothing(&format!("{}/a?key=hush --all", locked.url), 1, &["401", "download"]);
    assert!(!printed.contains("hush"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_relative_server_starts_from_where_the_document_ended_up() {
    let document = json!({ "openapi": "3.0.0", "servers": [{ "url": "api" }], "paths": { "/a": { "get": {} } } });
    let home = MockApi::start(move |request| match request.target.as_str() {
        "/v2/openapi.json" => (200, document.to_string()),
        _ => (302, "/v2/openapi.json".to_owned()),
    })
    .await;
    Scratch::new().import(&format!("{}/latest --all", home.url), 0, &[&format!("APP_URL: {}/v2/api\n", home.url)]);
}
