//! Choosing operations, the base URL and the credentials.

use serde_json::{Value, json};

use crate::Scratch;

#[test]
fn the_list_goes_by_tag_or_else_by_path() {
    let rows = ["orders (8)\n  orders/list     GET /orders  List orders\n", "health (1)\n  get_health  GET /health\n"];
    Scratch::new().import_nothing("shop/openapi.yaml --list", 0, &rows);
}

#[test]
fn operations_are_chosen_by_id_name_or_tag() {
    let project = Scratch::new();
    project.import("shop/openapi.yaml --operation orders/list --operation create_order --tag Reports", 0, &["4 added"]);
    let diff = ["+++ crates/tools-app/src/pay.rs", "+mod pay;", "1 added"];
    project.import_nothing("shop/openapi.yaml --operation pay --dry-run", 0, &diff);
}

#[test]
fn wrong_flags_name_the_way_on_and_change_nothing() {
    let project = Scratch::new();
    for (line, status, words) in [
        ("shop/openapi.yaml", 2, "--operation ID, --tag TAG or --all"),
        ("shop/openapi.yaml --operation createOrdr", 1, "The nearest are `createOrder`"),
        ("shop/openapi.yaml --tag order", 1, "The nearest are `orders`"),
        ("shop/openapi.yaml --all --auth digest", 2, "use bearer, basic"),
        ("shop/openapi.yaml --all --secret sk-123", 1, "name of a variable"),
        ("shop/openapi.yaml --all --secret APP_URL", 1, "Give --secret another name"),
        ("shop/openapi.yaml --all --base-url https://me:pw@h.test", 1, "no password"),
        ("shop/openapi.yaml --all --crate ../out", 1, "Try `out`"),
        ("swagger.json --all", 1, "--base-url https://api.example.com/api"),
    ] {
        project.import_nothing(line, status, &[words]);
    }
}

#[test]
fn flags_replace_the_document_and_are_remembered() {
    let project = Scratch::new();
    let flags = "--base-url http://h.test/v9/ --secret SHOP_KEY --auth query:key";
    project.import(&format!("shop/openapi.yaml --operation pay {flags}"), 0, &["does not use HTTPS", "SHOP_KEY=..."]);
    project.import("shop/openapi.yaml --operation refund", 0, &["APP_URL: http://h.test/v9\n"]);
    for tool in ["pay", "refund"] {
        project.assert_source(tool, &[r#".query("key", call.setting("SHOP_KEY")?)"#]);
    }
    assert_eq!(project.source("lib").matches("secret(").count(), 1);
}

#[test]
fn a_failure_leaves_nothing_behind() {
    let project = Scratch::new();
    project.write("templates/crate/Cargo.toml.hbs", "[package\n");
    project.import_nothing("shop/openapi.yaml --all", 1, &["cannot"]);
    project.write("templates/crate/Cargo.toml.hbs", "[package]\nname = \"{{package}} \"\n");
    project.import_nothing("shop/openapi.yaml --all", 1, &["nothing was changed"]);
    project.write("templates/http-tool.rs.hbs", "fn {{name}}() { kit::rest::get({{rust path}}) }");
    project.import_nothing("shop/openapi.yaml --all", 1, &["does not use {{request}}"]);
}

/// Writes `api/doc.json`, with an operation for each of these schemes.
fn write_secured(project: &Scratch, used: &[&str]) {
    let schemes = json!({
        "bearer": { "type": "http", "scheme": "bearer" },
        "header": { "type": "apiKey", "in": "header", "name": "X-Token" },
        "query": { "type": "apiKey", "in": "query", "name": "key" },
    });
    let path = |name: &&str| (format!("/{name}"), json!({ "get": { "security": [{ *name: [] }] } }));
    let (paths, servers): (Value, _) = (used.iter().map(path).collect(), json!([{ "url": "https://api.test" }]));
    let components = json!({ "securitySchemes": schemes });
    let document = json!({ "openapi": "3.1.0", "servers": servers, "paths": paths, "components": components });
    project.write("api/doc.json", document.to_string());
}

#[test]
fn the_given_secret_is_sent_in_one_way_only() {
    let project = Scratch::new();
    write_secured(&project, &["bearer", "query"]);
    let printed = project.import("doc.json --all --secret OURS", 0, &[]);
    project.assert_source("get_bearer", &[r#".bearer(call.setting("OURS")?)"#]);
    project.assert_source("get_query", &[r#".query("key", call.setting("APP_KEY")?)"#]);
    assert!(printed.contains("OURS is sent as `bearer`"), "{printed}");
}

#[test]
fn two_secrets_never_share_a_variable() {
    let project = Scratch::new();
    write_secured(&project, &["bearer", "header"]);
    project.import("doc.json --all", 0, &[]);
    project.assert_source("get_bearer", &[r#".bearer(call.setting("APP_TOKEN")?)"#]);
    project.assert_source("get_header", &[r#".header("X-Token", call.setting("APP_HEADER_TOKEN")?)"#]);
}

#[test]
fn a_new_scheme_does_not_take_over_a_variable() {
    for (flags, variable) in [("", "APP_BEARER_TOKEN"), ("--secret OURS", "APP_TOKEN")] {
        let project = Scratch::new();
        write_secured(&project, &["header"]);
        project.import(&format!("doc.json --all {flags}"), 0, &[]);
        write_secured(&project, &["bearer", "header"]);
        project.import("doc.json --all", 0, &["1 added, 1 unchanged"]);
        project.assert_source("get_bearer", &[&format!(".bearer(call.setting({variable:?})?)")]);
    }
}
