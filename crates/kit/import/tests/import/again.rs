//! Importing into a crate a second time.

use std::fs;

use serde_json::{Value, json};

use crate::{Scratch, post};

fn fields(size_type: &str, extra: &str) -> Value {
    json!({ "properties": { "size": { "type": size_type }, extra: { "type": "boolean" } } })
}

#[test]
fn what_is_new_is_added_and_an_edited_file_is_kept() {
    let project = Scratch::new();
    let old = |id| post(id, fields("integer", "old"));
    project.write_document(json!({ "/a": old("plain"), "/b": old("edited"), "/c": old("gone") }), json!({}));
    project.import("doc.json --all", 0, &["3 added"]);
    project.import_nothing("doc.json --all", 0, &["Tools: 3 unchanged."]);
    let edited = project.source("edited") + "// Ours.\n";
    project.write("crates/tools-app/src/edited.rs", &edited);
    project.write("crates/tools-app/src/plain.rs", project.source("plain").replace('\n', "\r\n"));

    let new = |id| post(id, fields("string", "new"));
    project.write_document(json!({ "/v2/a": new("plain"), "/b": new("renamed"), "/d": new("fresh") }), json!({}));
    project.import("doc.json --operation fresh", 0, &["Tools: 1 added.", "import again with `--operation plain`"]);
    let report = [
        "Tools: 1 updated, 1 unchanged, 1 left as you edited them.",
        "edited: `new` is new (Option<bool> in the body); `old` is gone; `size` was Option<i64> in the body, and is",
        "the address was POST APP_URL/a, and is now POST APP_URL/v2/a",
        "make that change by hand",
        "gone: POST /c is no longer in the document",
    ];
    project.import("doc.json --all", 0, &report);
    assert_eq!(project.source("edited"), edited);
    assert!(project.source("plain").contains("size: Option<String>,\r\n") && project.source("gone").contains("old"));
    assert!(!project.import_nothing("doc.json --all", 0, &["1 left as you edited"]).contains("by hand"));
}

#[test]
fn a_moved_tool_is_not_made_twice_and_an_edited_default_stays() {
    let project = Scratch::new();
    project.import("shop/openapi.yaml --operation pay", 0, &[]);
    fs::rename(project.path("crates/tools-app/src/pay.rs"), project.path("crates/tools-app/src/mine.rs")).unwrap();
    let lib = project.source("lib").replace("mod pay", "mod mine").replace("(pay::", "(mine::");
    project.write("crates/tools-app/src/lib.rs", lib.replace("eu.shop.test/v2", "us.shop.test/v2"));
    let report = ["1 added, 1 left as you edited", "APP_URL: https://us.shop.test/v2"];
    project.import("shop/openapi.yaml --operation pay --operation refund", 0, &report);
}

#[test]
fn without_its_record_no_file_is_overwritten() {
    let project = Scratch::new();
    project.import("shop/openapi.yaml --operation pay", 0, &[]);
    project.import_nothing("swagger.json --all", 1, &["another API, \"Shop\"", "--crate"]);
    project.write("crates/tools-app/imported.toml", "<<<<<<< ours");
    project.import_nothing("shop/openapi.yaml --all", 1, &["imported.toml. Restore it from git"]);
    fs::remove_file(project.path("crates/tools-app/imported.toml")).unwrap();
    project.write("crates/tools-app/src/pay.rs", project.source("pay") + "// Ours.\n");
    project.import("shop/openapi.yaml --operation pay", 0, &["`app_pay`"]);
    assert!(project.source("pay").ends_with("// Ours.\n"));
}

fn write_service(project: &Scratch, server: &str, paths: Value) {
    let (info, servers) = (json!({ "title": "FastAPI" }), json!([{ "url": server }]));
    let document = json!({ "openapi": "3.1.0", "info": info, "servers": servers, "paths": paths });
    project.write("api/doc.json", document.to_string());
}

#[test]
fn a_title_alone_does_not_make_two_documents_one_api() {
    for (first, second, status, words) in [
        ("/", "/", 1, "another API"),
        ("http://localhost:8000", "http://localhost:8000", 1, "another API"),
        ("https://a.test", "https://b.test", 1, "another API"),
        ("https://a.test", "https://a.test", 0, "1 added"),
    ] {
        let project = Scratch::new();
        write_service(&project, first, json!({ "/a": { "get": {} } }));
        project.import("doc.json --all --base-url https://a.test", 0, &[]);
        write_service(&project, second, json!({ "/b": { "get": {} } }));
        project.import("doc.json --all", status, &[words]);
    }
}

#[test]
fn a_changed_server_is_reported() {
    let project = Scratch::new();
    write_service(&project, "https://a.test/v1", json!({ "/a": { "get": {} } }));
    project.import("doc.json --all", 0, &[]);
    write_service(&project, "https://a.test/v2", json!({ "/a": { "get": {} } }));
    let report = ["server was https://a.test/v1, and is now https://a.test/v2.", "Change the default of APP_URL"];
    project.import("doc.json --all", 0, &report);
}

#[test]
fn a_setting_stays_with_its_server() {
    let (project, on) = (Scratch::new(), |server: &str| json!({ "get": { "servers": [{ "url": server }] } }));
    project.write_document(json!({ "/b": on("https://files.b.test") }), json!({}));
    project.import("doc.json --all", 0, &["APP_FILES_URL: https://files.b.test"]);
    project.write_document(json!({ "/a": on("https://files.a.test"), "/b": on("https://files.b.test") }), json!({}));
    project.import("doc.json --all", 0, &["1 added, 1 unchanged", "APP_FILES_2_URL: https://files.a.test"]);
    project.write_document(json!({ "/a": on("https://files.a.test"), "/b": on("https://files.c.test") }), json!({}));
    let change = "its own server was https://files.b.test, and is now https://files.c.test";
    project.import("doc.json --all", 0, &[change, "APP_FILES_3_URL: https://files.c.test"]);
}
