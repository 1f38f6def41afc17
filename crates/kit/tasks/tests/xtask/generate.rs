use crate::Scratch;

const LIB: &str = "crates/tools-app/src/lib.rs";

#[test]
fn a_first_tool_makes_and_mounts_its_crate() {
    let project = Scratch::new();
    let report = [
        "`getWeather` becomes `get_weather`",
        "created crates/tools-app/src/get_weather.rs",
        "Cargo.lock",
        "cargo mcp call get_weather days=1",
    ];
    project.run("new-tool getWeather --arg 'days:int?:How far'", 0, &report);
    assert!(project.read("crates/tools-app/src/get_weather.rs").contains("/// How far\n    days: Option<i64>,"));
    assert!(
        project.read(LIB).contains("mod get_weather;") && project.read(LIB).contains(".with(get_weather::get_weather)")
    );
    assert!(project.read("crates/server/src/lib.rs").contains(".mount(tools_app::mount())"));
    assert!(project.read("Cargo.lock").contains("tools-app"));
}

#[test]
fn a_rewritten_crate_is_still_understood() {
    let project = Scratch::new();
    project.run("new-tool first", 0, &[]);
    project.write(LIB, "\u{feff}// 私の\r\nmod first; pub struct Mine;\r\npub fn mount()->Mount<Mine>{let all=Mount::start(\"x\",async|_|Ok(Mine)).with(a()) // keep\r\n;all}\r\n");
    project.run("new-tool second", 0, &[]);
    let lib = project.read(LIB);
    assert!(
        ["// 私の\r\n", "mod second;\r\n", ".with(a()) // keep\r\n", ".with(second::second)"]
            .iter()
            .all(|part| lib.contains(part)),
        "{lib}"
    );
}

#[test]
fn a_refusal_suggests_a_way_on_and_changes_nothing() {
    let project = Scratch::new();
    project.run("new-tool taken --crate other --http https://a-b.test", 0, &[]);
    project.run("new-resource note --uri 'notes://{id}'", 0, &[]);
    project.write("crates/tools-other/src/mine.rs", "#[rmcp::tool]\npub async fn by_hand() {}\n");
    project.write("crates/tools-other/src/raw.rs", "#[kit::resource(r\"raw://\")]\nfn\nr#in() {}\n");
    project.write("crates/tools-other/src/old.rs", "fn route() { Resource::new(\"old\", \"old://{a}\", read) }\n");
    for (line, status, words) in [
        ("new-tool files.read", 1, "Try `files_read`"),
        ("new-tool 天気", 1, "Try `my_tool`"),
        ("new-tool a_name_that_goes_on_and_on_and_on_and_on_and_on_and_on_and_on", 1, "too long"),
        ("new-tool Taken", 1, "crates/tools-other/src/taken.rs. Try `app_taken`"),
        ("new-prompt by-hand", 1, "taken by the tool"),
        ("new-tool in", 1, "taken by the resource"),
        ("new-resource x --uri 'old://{b}'", 1, "is taken"),
        ("new-tool mine --crate other", 1, "never overwritten"),
        ("new-tool x --crate ../out", 1, "Try `out`"),
        ("new-tool x --arg a:integer", 2, "Use string, int"),
        ("new-tool x --arg userId:int --arg user_id:int", 1, "too similar"),
        ("new-tool x --http 'https://{host}/a'", 1, "fixed"),
        ("new-tool x --http 'https://h.test/{id}' --arg id:int?", 1, "cannot be optional"),
        ("new-tool x --http https://h.test --secret sk-123", 1, "name of a variable"),
        ("new-resource x --uri 'a://{id}' --arg other:int", 1, "once in the address"),
        ("new-tool x --http https://a.b.test", 1, "declares A_B_TEST_URL as something else"),
        ("new-resource x --uri 'notes://{title}'", 1, "is taken"),
        ("new-tool x --destructive --http https://h.test", 1, "Add --method DELETE"),
        ("new-tool x --read-only --method DELETE --http https://h.test", 1, "Leave out --read-only"),
        ("new-tool x --try --method POST --http https://h.test", 1, "would send a real request"),
        ("new-tool x --method FETCH --http https://h.test", 2, "POST"),
        ("new-tool x --auth basic --http https://h.test", 2, "--secret"),
        ("new-tool x --auth 'header:a b' --secret KEY --http https://h.test", 2, "header:NAME"),
        ("new-tool x --url-setting A_B_TEST_URL --http https://h.test", 1, "as something else"),
        ("new-tool", 2, "terminal"),
        ("new-resource x", 2, "give --uri"),
        ("new-tool x --arg a:String", 2, "`String` is not a type"),
    ] {
        project.run_unchanged(line, status, &[words]);
    }
}

#[test]
fn a_tool_claims_only_what_its_author_said() {
    let project = Scratch::new();
    project.run("new-tool delete_customer", 0, &[]);
    let source = project.read("crates/tools-app/src/delete_customer.rs");
    assert!(!source.contains("read_only") && !source.contains("destructive"), "{source}");
}

#[test]
fn a_tool_is_a_short_plain_function() {
    let project = Scratch::new();
    project.run("new-tool greet --arg name:string --read-only", 0, &[]);
    let source = project.read("crates/tools-app/src/greet.rs");
    assert!(source.contains("/// Greet.\n#[kit::tool(read_only)]\npub async fn greet(\n"), "{source}");
    assert!(source.lines().position(|line| line == "#[cfg(test)]").unwrap() <= 12, "{source}");

    project.run("new-tool type --destructive --description '`a`' --arg call:int", 0, &[]);
    let source = project.read("crates/tools-app/src/type_tool.rs");
    assert!(source.contains(r#"#[kit::tool(destructive, name = "type", description = "`a`")]"#), "{source}");
    assert!(source.contains("#[serde(rename = \"call\")]\n    call_: i64"), "{source}");
    assert!(project.read(LIB).contains(".with(type_tool::type_tool)"));
}

#[test]
fn the_method_decides_the_hints_and_where_arguments_go() {
    let project = Scratch::new();
    let flags = "--http 'https://h.test/t/{id}' --arg note:string? --url-setting DESK_URL --secret DESK_TOKEN";
    for (name, more, parts) in [
        ("open", "--method post", ["read_only = false", r#"Body::json().field("note", note)"#, ".bearer("]),
        ("search", "--method POST --read-only --auth basic", ["(read_only)", "Method::POST", ".basic("]),
        ("edit", "--method PATCH --auth header:X-Key", ["(destructive)", "Body::json()", r#".header("X-Key", "#]),
        ("drop", "--method DELETE --auth query:key", ["idempotent", r#".query("note", note)"#, r#".query("key", "#]),
    ] {
        project.run(&format!("new-tool {name} {flags} {more}"), 0, &[]);
        let source = project.read(format!("crates/tools-app/src/{name}.rs"));
        assert!(parts.iter().all(|part| source.contains(part)), "{source}");
    }

    project.write(LIB, project.read(LIB).replace("URL\", \"https://h.test\"", "URL\", \"https://h.test/v1\""));
    project.run("new-tool list --http https://h.test/v1/t --url-setting DESK_URL", 0, &[]);
    assert!(project.read("crates/tools-app/src/list.rs").contains(r#"call.setting("DESK_URL")?, "/t")"#));
}

#[test]
fn a_template_that_knows_only_get_is_used_for_nothing_else() {
    let project = Scratch::new();
    let template = "#[kit::tool]\nfn {{name}}() { let request = get({{rust path}}, {{rust url_setting}}); }\n";
    project.write("templates/http-tool.rs.hbs", template);
    project.run("new-tool read --http https://h.test/a --secret DESK_TOKEN", 0, &[]);
    project.run_unchanged("new-tool write --http https://h.test/a --method PUT", 1, &["does not use {{request}}"]);
}

/// Lists libraries in the workspace, as folders, so that no registry is needed.
fn add_libraries(project: &Scratch, names: &[&str]) {
    let mut workspace = project.read("Cargo.toml") + "[workspace.dependencies]\n";
    for name in names {
        workspace += &format!("{name} = {{ path = \"crates/{name}\" }}\n");
        let manifest = format!("[package]\nname = \"{name}\"\n[features]\nserde = []\nchrono04 = []\nuuid1 = []\n");
        project.write(format!("crates/{name}/Cargo.toml"), manifest);
        project.write(format!("crates/{name}/src/lib.rs"), "");
    }
    project.write("Cargo.toml", workspace);
}

#[test]
fn dates_and_uuids_bring_their_libraries() {
    let project = Scratch::new();
    add_libraries(&project, &["chrono", "schemars", "uuid"]);
    project.run("new-tool first --arg day:date --arg at:datetime?", 0, &["day=2030-01-31"]);
    project.run("new-prompt second --arg day:date --arg ids:uuid[]", 0, &[]);
    let manifest = project.read("crates/tools-app/Cargo.toml");
    let expected = "[dependencies]
chrono = { workspace = true, features = [\"serde\"] }
schemars = { workspace = true, features = [\"chrono04\", \"uuid1\"] }
uuid = { workspace = true, features = [\"serde\"] }
";
    assert!(manifest.ends_with(expected), "{manifest}");
    assert!(project.read("crates/tools-app/src/first.rs").contains("at: Option<chrono::DateTime<chrono::Utc>>,"));
}

#[test]
fn templates_that_write_routers_are_mounted_and_removed() {
    let project = Scratch::new();
    add_libraries(&project, &["rmcp"]);
    project.write("templates/tool.rs.hbs", include_str!("../fixture/router-templates/tool.rs.hbs"));
    project.write("templates/prompt.rs.hbs", include_str!("../fixture/router-templates/prompt.rs.hbs"));
    project.write("templates/resource.rs.hbs", include_str!("../fixture/router-templates/resource.rs.hbs"));
    project.run("new-tool first", 0, &[]);
    assert!(project.read("crates/tools-app/Cargo.toml").contains("rmcp.workspace = true"));
    let lib = project.read(LIB);
    for line in ["new-tool x --arg id:int", "new-prompt x --arg id:int", "new-resource x --uri a://{id}"] {
        project.run(line, 0, &[]);
        assert!(project.read(LIB).contains(".with(State::route_x())"));
        assert!(project.read("crates/tools-app/src/x.rs").contains("struct Args"));
        project.run_unchanged("new-tool x", 1, &["is taken"]);
        project.run("remove x --force", 0, &[]);
        assert_eq!(project.read(LIB), lib);
    }
    project.write("crates/tools-app/src/mine.rs", "impl crate::State { fn call_x() {} }");
    project.run_unchanged("new-tool x", 1, &["has a method that `x` would need"]);
}

#[test]
fn an_optional_secret_stays_optional() {
    let project = Scratch::new();
    project.run("new-tool first", 0, &[]);
    let start = "Mount::<()>::start(\"x\", state).optional_secret(\"DESK_TOKEN\", \"A token\")";
    project.write(LIB, format!("mod first;\npub fn mount() -> Mount<()> {{ {start}.with(first::first) }}\n"));
    for domain in ["app", "other"] {
        project.run(
            &format!("new-tool in_{domain} --crate {domain} --http https://h.test --secret DESK_TOKEN"),
            0,
            &[],
        );
        let lib = project.read(format!("crates/tools-{domain}/src/lib.rs"));
        assert!(lib.matches("secret(").count() == 1 && lib.contains(".optional_secret("), "{lib}");
    }
    assert!(project.read(".env.example").contains("(optional secret)\n# DESK_TOKEN=\n"));
    project.run("remove other --force", 0, &[]);
    project.run("remove in_app --force", 0, &[]);
    assert!(!project.read(LIB).contains("DESK_TOKEN") && !project.read(".env.example").contains("DESK_TOKEN"));
}

#[test]
fn a_dry_run_shows_the_diff() {
    Scratch::new().run_unchanged("new-tool greet --dry-run", 0, &["+++ crates/tools-app/src/greet.rs", "+mod greet;"]);
}

#[test]
fn a_mistake_in_a_template_gives_its_file_and_line() {
    let project = Scratch::new();
    for (template, words) in [
        ("a\n\n{{nmae}}\n", "templates/tool.rs.hbs:3"),
        ("a\n{{#if name}}{{/each}}\n", "templates/tool.rs.hbs:2"),
        ("a\n{{#each args}}\n{{rust nmae}}{{/each}}\n", "templates/tool.rs.hbs:3"),
        ("\nfn {{name}} oops\n", "fn greet oops"),
    ] {
        project.write("templates/tool.rs.hbs", template);
        project.run_unchanged("new-tool greet --arg a:int", 1, &["templates/tool.rs.hbs", words]);
    }
}

#[test]
fn a_failure_after_writing_is_undone() {
    let project = Scratch::new();
    project.write("templates/crate/Cargo.toml.hbs", "[package\n");
    project.run_unchanged("new-tool greet", 1, &["nothing was changed", "Cargo.lock"]);
}

#[test]
fn generators_that_run_at_once_lose_nothing() {
    let project = Scratch::new();
    std::thread::scope(|scope| {
        for number in 0..4 {
            let project = &project;
            scope.spawn(move || project.run(&format!("new-tool tool{number}"), 0, &[]));
        }
    });
    assert_eq!(project.read(LIB).matches(".with(").count(), 4);
}

#[test]
fn deployment_files_are_written_once() {
    let project = Scratch::new();
    project.run("deploy docker", 0, &["created Dockerfile", "created .dockerignore"]);
    project.run("deploy kubernetes --image 'a: \"b'", 0, &["created deploy/kubernetes.yaml"]);
    assert!(project.read("deploy/kubernetes.yaml").contains(r#"image: "a: \"b""#));
    project.run_unchanged("deploy docker", 1, &["never overwritten"]);
}
