//! Scopes, and the shapes that well-known issuers document for their tokens.

use serde_json::{Value, json};

use crate::oauth::{Setup, setup_with};
use crate::{expect, fixture};

const METADATA: &str = "/.well-known/oauth-protected-resource/mcp";
const CLIENT_ID: &str = "00000000-1111-2222-3333-444444444444";

/// Expects these statuses from a tool with no scope, and from one that needs `admin`.
async fn expect_statuses(setup: &Setup, path: &str, mut claims: Value, statuses: [u16; 2]) {
    claims["iss"] = format!("{}{path}", setup.issuer.url).into();
    for (tool, status) in ["whoami", "wipe"].into_iter().zip(statuses) {
        expect(setup.server.call(tool, json!({})).bearer_auth(setup.token(1, claims.clone())), status, &[]).await;
    }
}

#[tokio::test]
async fn microsoft_entra() {
    let path = "/tenant/v2.0";
    let setup =
        setup_with(path, &format!("--oauth-audience {CLIENT_ID} --oauth-scope https://mcp.test/mcp/access")).await;
    for (mut claims, statuses) in [
        (json!({ "scp": "access", "oid": "1", "ver": "2.0" }), [200, 403]),
        (json!({ "scp": "admin access" }), [200, 200]),
        (json!({ "scp": "access", "roles": ["admin"] }), [200, 200]),
        (json!({ "roles": ["access"], "idtyp": "app" }), [200, 403]),
        // Any application in the tenant can get the first of these, and the second is an ID token.
        (json!({ "azp": "another", "idtyp": "app" }), [403, 403]),
        (json!({ "nonce": "1", "preferred_username": "user@mcp.test" }), [403, 403]),
    ] {
        claims["aud"] = CLIENT_ID.into();
        expect_statuses(&setup, path, claims, statuses).await;
    }

    expect(setup.server.call("whoami", json!({})), 401, &[r#"scope="https://mcp.test/mcp/access","#]).await;
    expect(setup.server.get(METADATA), 200, &[r#""scopes_supported":["https://mcp.test/mcp/access"]"#]).await;
    let token =
        setup.token(1, json!({ "iss": format!("{}{path}", setup.issuer.url), "aud": CLIENT_ID, "scp": "access" }));
    let both = r#"error="insufficient_scope", scope="https://mcp.test/mcp/access https://mcp.test/mcp/admin""#;
    expect(setup.server.call("wipe", json!({})).bearer_auth(token), 403, &[both]).await;
}

#[tokio::test]
async fn auth0() {
    let setup = setup_with("/", "--oauth-scope use:tools").await;
    expect(setup.server.get(METADATA), 200, &[&format!(r#"["{}/"]"#, setup.issuer.url)]).await;
    let audiences = json!(["https://mcp.test/mcp", "https://tenant.test/userinfo"]);
    for (claims, statuses) in [
        (json!({ "aud": audiences, "scope": "openid use:tools" }), [200, 403]),
        (json!({ "aud": audiences, "scope": "openid", "permissions": ["use:tools", "admin"] }), [200, 200]),
        (json!({ "sub": "client@clients", "gty": "client-credentials", "permissions": [] }), [403, 403]),
    ] {
        expect_statuses(&setup, "/", claims, statuses).await;
    }
}

#[tokio::test]
async fn okta() {
    let path = "/oauth2/default";
    let setup = setup_with(path, "--oauth-audience api://default --oauth-scope tools").await;
    for (scopes, statuses) in [(json!(["openid", "tools"]), [200, 403]), (json!(["tools", "admin"]), [200, 200])] {
        expect_statuses(&setup, path, json!({ "aud": "api://default", "cid": "1", "scp": scopes }), statuses).await;
    }
}

#[tokio::test]
async fn keycloak() {
    let path = "/realms/staff";
    let setup = setup_with(path, "--oauth-scope tools").await;
    let audiences = json!(["account", "https://mcp.test/mcp"]);
    for (claims, statuses) in [
        (json!({ "aud": audiences, "typ": "Bearer", "scope": "profile email tools admin" }), [200, 200]),
        (json!({ "aud": audiences, "scope": "tools", "realm_access": { "roles": ["admin"] } }), [200, 403]),
        // Without an audience mapper.
        (json!({ "aud": "account", "scope": "tools" }), [401, 401]),
    ] {
        expect_statuses(&setup, path, claims, statuses).await;
    }
}

#[tokio::test]
async fn amazon_cognito() {
    let (path, access) = ("/pool", "https://mcp.test/mcp/access");
    let setup = setup_with(path, &format!("--oauth-audience https://mcp.test/mcp,app --oauth-scope {access}")).await;
    let token = |audience: Value, client: &str, scope: &str| json!({ "aud": audience, "client_id": client, "token_use": "access", "scope": scope });
    for (claims, statuses) in [
        (token(json!("https://mcp.test/mcp"), "other", access), [200, 403]),
        (token(Value::Null, "app", &format!("{access} https://mcp.test/mcp/admin")), [200, 200]),
        (token(Value::Null, "app", &format!("{access} https://other.test/admin")), [200, 403]),
        (token(Value::Null, "app", "https://other.test/access"), [403, 403]),
        (token(Value::Null, "other", access), [401, 401]),
        (json!({ "aud": "app", "token_use": "id" }), [403, 403]),
    ] {
        expect_statuses(&setup, path, claims, statuses).await;
    }
}

#[tokio::test]
async fn every_required_scope_must_be_held_and_all_can_be_asked_for_at_once() {
    let setup = setup_with("", "--oauth-scope a --oauth-scope b --oauth-all-scopes").await;
    expect(setup.server.call("whoami", json!({})), 401, &[r#"scope="a b admin""#]).await;
    expect(setup.server.get(METADATA), 200, &[r#""scopes_supported":["a","b","admin"]"#]).await;
    expect_statuses(&setup, "", json!({ "scope": "a admin" }), [403, 403]).await;
    expect_statuses(&setup, "", json!({ "scope": "b a" }), [200, 403]).await;
    let page = expect(setup.server.get("/").bearer_auth(setup.token(1, json!({}))), 200, &[]).await;
    assert!(!page.contains("whoami"));
}

#[tokio::test]
async fn an_issuer_needs_a_scope_that_a_token_can_hold() {
    for (flags, words) in [
        (&[][..], "--oauth-any-token"),
        (&["--oauth-scope", " "], "--oauth-any-token"),
        (&["--oauth-scope", "a", "--oauth-any-token"], "cannot be used with"),
        (&["--oauth-scope", "a\"b"], "is not a valid scope"),
        (&["--oauth-scope", "api://orders/.default"], "name one that the API exposes"),
    ] {
        let output = fixture(flags).args(["--oauth-issuer", "https://login.test"]).output().await.unwrap();
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
    }
}
