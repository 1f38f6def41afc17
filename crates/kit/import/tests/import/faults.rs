//! What converters are known to get wrong.

use serde_json::{Map, Value, json};

use crate::{Scratch, post};

fn shop() -> Scratch {
    let project = Scratch::new();
    project.import("shop/openapi.yaml --all", 0, &["Tools: 15 added.", "KB of the tool list"]);
    project
}

#[test]
fn parameters_keep_their_styles() {
    shop().assert_source(
        "orders_list",
        &[
            r#".query_as("ids", ids, Style::Comma).query_as("tags", tags, Style::Pipe).query("country", country)"#,
            r#".query("page[size]", page_size).query_as("total", total, Style::DeepObject)"#,
            r#".query_as("where", where_, Style::Json).header_value("X-Trace", x_trace).cookie("basket", basket)"#,
            r#"#[serde(rename = "NO")]"#,
            r#""ids=2", "tags=tags", "country=SE""#,
            "/// See the guide. - Newest first - 注文の一覧を返します。",
        ],
    );
}

#[test]
fn bodies_keep_their_fields_and_formats() {
    let project = shop();
    let joined = r#"Body::json().field("lines", lines).field("note", note).field("source", source))"#;
    project.assert_source("create_order", &[joined, "range(min = 1))] count: i64", "parent: Option<BTreeMap<"]);
    project.assert_source("replace_orders", &["body: Vec<Order>", "Body::json_value(body)"]);
    project.assert_source("refund", &["Give one of these: `order`; or `payment`.", "enum Kind { Order, Payment, }"]);
    project.assert_source("pay", &["amount: Option<i64>", r#"Body::form().field("amount", amount).field_as("card""#]);
    project.assert_source("upload_receipt", &[r#"Body::multipart().files("scan", [scan])"#, "about, Style::Json"]);
    project.assert_source("upload_receipt", &["split: Option<String>"]);
    project.assert_source("replace_receipt", &[r#"Body::binary("application/pdf", body)"#]);
    project.assert_source("load_prices", &[r#"Body::text("text/csv", body)"#]);
    project.assert_source(
        "update_order",
        &[r#".path("id", id)"#, r#".field("id", body_id)"#, "note: Option<Option<String>>", "merge-patch+json"],
    );
}

#[test]
fn hints_servers_and_credentials_follow_the_operation() {
    let project = shop();
    project.assert_source("orders_list", &["tool(read_only)", r#".bearer(call.setting("APP_TOKEN")?)"#]);
    project.assert_source("create_order", &["tool(read_only = false)", "-> Result<CallToolResult>"]);
    project.assert_source("update_order", &["tool(destructive)"]);
    project.assert_source("delete_order", &["tool(destructive, idempotent)"]);
    project.assert_source("pay", &[r#".basic(call.setting("APP_CREDENTIALS")?)"#]);
    project.assert_source("upload_receipt", &["APP_FILES_URL"]);
    project.assert_source("lib", &[r#""https://eu.shop.test/v2""#, r#""https://files.shop.test""#]);
    assert!(!project.source("get_health").contains("APP_TOKEN"));
    assert!(["\"Authorization\"", "\"token\""].iter().all(|name| !project.source("orders_list").contains(name)));
}

#[test]
fn names_change_only_where_they_are_taken_or_too_long() {
    let project = Scratch::new();
    project.write("crates/tools-other/Cargo.toml", "[package]\nname = \"tools-other\"\n");
    project.write("crates/tools-other/src/lib.rs", "#[kit::tool]\npub fn pay() {}\n");
    project.import("shop/openapi.yaml --all", 0, &["`pay` is taken, so that tool is called `app_pay`"]);
    let lib = project.source("lib");
    let reports: Vec<&str> = lib.lines().filter_map(|line| line.strip_prefix("mod reports_")).collect();
    assert!(reports[0].contains("daily") && reports[1].contains("weekly"), "{lib}");
    assert!(reports.iter().all(|rest| "demoreports_".len() + rest.len() - 1 <= 57), "{lib}");
}

#[test]
fn swagger_has_bodies_forms_and_a_base_path() {
    let project = Scratch::new();
    project.import("swagger.json --all --base-url https://desk.test", 0, &["APP_URL: https://desk.test/api\n"]);
    project.assert_source("list_tickets", &[r#".query_as("labels", labels, Style::Comma).query("owner", owner)"#]);
    project.assert_source("open_ticket", &["title: String", r#".header("X-Api-Key", call.setting("APP_API_KEY")?)"#]);
    project
        .assert_source("attach_file", &["id: i64", r#"Body::multipart().files("file", [file]).field("note", note)"#]);
}

#[test]
fn text_from_the_document_stays_text() {
    let project = shop();
    let source = project.source("type_tool");
    assert!(source.contains(r#".query("a\"); panic!(\"", a_panic)"#) && !source.contains(['\u{202e}', '\u{1b}']));
    assert!(source.lines().filter(|line| line.contains("fn injected")).all(|line| line.contains("description = \"")));
    assert!(!project.import_nothing("shop/openapi.yaml --list", 0, &[]).contains(['\u{202e}', '\u{1b}']));
}

#[test]
fn a_bad_operation_is_skipped_and_the_rest_go_on() {
    let project = Scratch::new();
    let paths = json!({
        "/good": { "get": { "operationId": "good" }, "trace": {}, "put": 7 },
        "/dangling": post("dangling", json!({ "$ref": "#/components/schemas/Gone" })),
        "/circle": { "$ref": "#/paths/~1circle" },
        "/{open": { "get": {} },
        "/a/../b": { "get": {} },
        "@other.test/": { "get": {} },
        "/header": { "get": { "parameters": [{ "name": "a\nb", "in": "header" }] } },
        "/locked": { "get": { "security": [{ "unknown": [] }] } },
        "/moved": { "get": { "servers": [{ "url": "https://" }] } },
    });
    project.write_document(paths, json!({}));
    let reason = "skipped dangling (POST /dangling): it refers to #/components/schemas/Gone, which is not in the";
    project.import_nothing("doc.json --operation dangling", 1, &[reason, "nothing was changed"]);
    project.import("doc.json --all", 0, &["Tools: 1 added, 10 skipped.", "circle", "do not pair up", "--auth"]);
}

#[test]
fn a_schema_that_multiplies_at_each_level_stays_small() {
    let level = |number: usize| {
        let next = json!({ "$ref": format!("#/components/schemas/L{}", (number + 1) % 40) });
        let properties: Map<_, _> = (0..30).map(|field| (format!("field{field}"), next.clone())).collect();
        (format!("L{number}"), json!({ "properties": properties }))
    };
    let mut schemas: Value = (0..40).map(level).collect();
    let list = json!({ "$ref": "#/components/schemas/List" });
    schemas["List"] = json!({ "oneOf": [{ "items": list }, { "items": list }, { "allOf": [list, list] }] });
    let project = Scratch::new();
    let paths = json!({ "/a": post("wide", json!({ "$ref": "#/components/schemas/L0" })), "/b": post("deep", list) });
    project.write_document(paths, schemas);
    project.import("doc.json --all", 0, &["2 added"]);
    assert!(project.source("wide").len() < 150_000 && project.source("deep").len() < 5_000);
}

#[test]
fn many_tools_are_warned_of_and_too_many_are_refused() {
    let project = Scratch::new();
    project.write_document((0..41).map(|number| (format!("/a/p{number}"), json!({ "get": {} }))).collect(), json!({}));
    project.import_nothing("doc.json --tag a --dry-run", 0, &["warning: 41 tools are more than hosts take"]);
    project.write_document((0..2001).map(|number| (format!("/p{number}"), json!({ "get": {} }))).collect(), json!({}));
    project.import_nothing("doc.json --all", 1, &["2000 imported tools at most"]);
}

#[test]
fn what_all_variants_say_of_a_field_holds() {
    let pet = |name: &str| {
        let id = json!({ "type": "integer", "readOnly": true, "description": name });
        let photo = json!({ "type": "string", "format": "binary", "description": name });
        json!({ "required": ["id", "photo"], "properties": { "id": id, "photo": photo } })
    };
    let content = json!({ "multipart/form-data": { "schema": { "oneOf": [pet("Cat"), pet("Dog")] } } });
    let project = Scratch::new();
    project.write_document(json!({ "/pets": { "post": { "requestBody": { "content": content } } } }), json!({}));
    project.import("doc.json --all", 0, &[]);
    project.assert_source("post_pets", &[r#".body(Body::multipart().files("photo", [photo]))"#]);
}

#[test]
fn a_variant_that_only_adds_rules_keeps_the_fields() {
    let schema = json!({
        "type": "object",
        "properties": { "a": { "type": "string" }, "b": { "type": "string" } },
        "oneOf": [{ "required": ["a"] }, { "required": ["b"], "properties": { "b": { "minLength": 1 } } }],
    });
    let project = Scratch::new();
    project.write_document(json!({ "/a": post("either", schema) }), json!({}));
    project.import("doc.json --all", 0, &[]);
    project.assert_source("either", &["a: Option<String>", "b: Option<String>", "Give one of these: `a`; or `b`."]);
}

#[test]
fn an_update_clears_only_the_fields_that_are_given_as_null() {
    let skipped = r#"#[serde(skip_serializing_if = "Option::is_none")]"#;
    shop().assert_source(
        "update_order",
        &[
            r#".nullable_field("coupon", coupon)"#,
            r#"{ "type": "null" }]))] gift: Option<Option<Value>>"#,
            ".nullable_fields(other_fields)",
            &format!("{skipped} floor: Option<Option<i64>>"),
            &format!("{skipped} door: Option<Option<String>>"),
        ],
    );
}
