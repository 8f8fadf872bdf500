//! What particular MCP clients do to a server: to its environment, and to its calls.

use crate::doors::tool_list;
use crate::init::{CODEX, GEMINI, PROGRAM, newcomer, printed, round_trip, servers, text};
use crate::support::*;
use serde_json::{Value, json};

/// As strictly as any client checks a call before sending it.
#[track_caller]
fn assert_fits(value: &Value, schema: &Value) {
    let fits = match (schema["type"].as_str().unwrap_or_else(|| panic!("{value} is not declared")), value) {
        ("object", Value::Object(fields)) => {
            fields.iter().for_each(|(name, field)| assert_fits(field, &schema["properties"][name]));
            schema["required"].as_array().into_iter().flatten().all(|name| fields.contains_key(name.as_str().unwrap()))
        }
        ("array", Value::Array(items)) => {
            items.iter().for_each(|item| assert_fits(item, &schema["items"]));
            true
        }
        ("string", Value::String(_)) => schema["enum"].as_array().is_none_or(|choices| choices.contains(value)),
        ("integer", number) => number.is_i64(),
        ("number", Value::Number(_)) | ("boolean", Value::Bool(_)) => true,
        _ => false,
    };
    assert!(fits, "{value} does not fit {schema}");
}

#[test]
fn every_op_and_free_value_can_be_sent_as_the_schema_declares_it() {
    let sandbox = Sandbox::new();
    let script = "extends Node2D\nsignal hit\nvar seen = []\nfunc note(points: Array):\n\tseen = points\n\
                  func _input(event):\n\tif event is InputEventMouseButton:\n\t\tseen = event.position\n";
    let agent = sandbox.standing_in(&sandbox.project("game", script, "")).agent();
    let tools = tool_list(&agent);
    let call = |name: &str, mut arguments: Value| {
        assert_fits(&arguments, &tools.iter().find(|tool| tool["name"] == name).unwrap()["inputSchema"]);
        // Gemini CLI adds this.
        arguments["wait_for_previous"] = true.into();
        agent.call(name, arguments)
    };
    let shape = json!({ "shape": { "type": "CircleShape2D" } }).to_string();
    let ops = json!([
        { "op": "scene_create", "type": "Node2D", "name": "Level", "groups": ["old"] },
        { "op": "script_set", "node": ".", "script": "main.gd" },
        { "op": "node_add", "type": "Area2D", "name": "Zone", "index": 0 },
        { "op": "node_add", "type": "CollisionShape2D", "name": "Shape", "properties": shape },
        { "op": "node_set", "node": "Zone", "properties": "{\"position\":[30,40]}" },
        { "op": "node_move", "node": "Shape", "parent": "Zone", "keep_local": true },
        { "op": "resource_set", "node": "Shape", "property": "shape", "properties": "{\"radius\":7}" },
        { "op": "node_duplicate", "node": "Zone", "name": "Copy" },
        { "op": "node_rename", "node": "Copy", "name": "Spare" },
        { "op": "node_remove", "node": "Spare" },
        { "op": "groups_set", "node": ".", "add": ["new"], "remove": ["old"] },
        { "op": "signal_connect", "from": "Zone", "signal": "area_entered", "to": ".", "method": "queue_free", "unbinds": 1 },
        { "op": "signal_disconnect", "from": "Zone", "signal": "area_entered" },
        { "op": "signal_connect", "from": ".", "signal": "hit", "to": ".", "method": "note", "binds": "[[5]]", "flags": ["one_shot"] },
        { "op": "project_set", "settings": "{\"application/run/main_scene\":\"level.tscn\"}", "input": "{\"jump\":[\"Space\"]}" },
    ]);
    assert!(stage_director::OPS.iter().all(|(name, _)| column(&ops, "op").contains(name)));
    call("scene_edit", json!({ "scene_path": "level.tscn", "ops": ops }));
    call("game", json!({ "action": "launch", "frozen": true }));
    let built =
        "[$Zone/Shape.global_position, $Zone/Shape.shape.radius, is_in_group('new'), InputMap.has_action('jump')]";
    assert_eq!(agent.eval(built), json!([[30, 40], 7, true, true]));

    let nearest = call("spatial_query", json!({ "query_type": "nearest", "from": "[30,45]", "k": 1 }));
    assert_mentions(&nearest.to_string(), &["Zone", "\"distance\":5"]);
    for (tool, arguments, code, expected) in [
        ("spatial_action", json!({ "action": "emit_signal", "node": "Level", "signal": "hit" }), "seen", json!([5])),
        ("play", json!({ "frames": 2, "input": [{ "click": "[8,9]" }, { "joy_button": "0" }] }), "seen", json!([8, 9])),
        (
            "spatial_action",
            json!({ "action": "call_method", "node": "Level", "method": "note", "args": ["[1,2]"] }),
            "seen",
            json!([1, 2]),
        ),
        (
            "spatial_action",
            json!({ "action": "teleport", "node": "Zone", "position": "[3,4]" }),
            "$Zone.position",
            json!([3, 4]),
        ),
        (
            "spatial_action",
            json!({ "action": "set_property", "node": "Zone", "property": "scale", "value": "[2,3]" }),
            "$Zone.scale",
            json!([2, 3]),
        ),
    ] {
        call(tool, arguments);
        assert_eq!(agent.eval(code), expected);
    }
}

fn codex_entry(sandbox: &Sandbox) -> Value {
    toml_edit::de::from_str::<Value>(&text(sandbox, CODEX)).unwrap()["mcp_servers"]["stage"].take()
}

#[cfg(target_os = "linux")]
#[test]
fn a_game_under_codex_has_the_users_display_and_folders() {
    let user = newcomer().with_display().with_variable("DOTNET_ROOT", "/dotnet");
    printed(&user, 0, &["init", "--yes", "--agent", "codex"]);
    let entry = codex_entry(&user);
    let passed: Vec<&str> = entry["env_vars"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    let shell = user.stage();
    let kept = shell.get_envs().filter(|(name, _)| *name == "HOME" || passed.contains(&name.to_str().unwrap()));
    let mut server = std::process::Command::new(entry["command"].as_str().unwrap());
    server.env_clear().envs(kept.filter_map(|(name, value)| Some((name, value?))));
    server.env("STAGE_HOME", entry["env"]["STAGE_HOME"].as_str().unwrap());
    server.arg("serve").current_dir(user.project("game", "extends Node2D", ""));
    let agent = user.connect(server, rmcp::service::ClientLifecycleMode::Initialize);
    agent.call("game", json!({ "action": "launch" }));
    let found = agent.eval("[DisplayServer.get_name(), OS.get_config_dir(), OS.get_environment('DOTNET_ROOT')]");
    assert_eq!(found, json!(["X11", user.path("config"), "/dotnet"]));
}

#[test]
fn an_entry_from_an_earlier_init_is_completed_and_still_undone() {
    let sandbox = newcomer();
    sandbox.write(CODEX, "model = 'mine'\n");
    printed(&sandbox, 0, &["init", "--yes"]);
    sandbox.write(CODEX, text(&sandbox, CODEX).replace("\"DOTNET_ROOT\", ", ""));
    assert_mentions(&printed(&sandbox, 1, &["doctor"]), &["does not pass on DOTNET_ROOT. Run `stage init`"]);
    assert_mentions(&printed(&sandbox, 0, &["init", "--yes"]), &["Codex: update"]);
    printed(&sandbox, 0, &["doctor"]);
    printed(&sandbox, 0, &["init", "--undo", "--yes"]);
    assert_eq!(text(&sandbox, CODEX), "model = 'mine'\n");
}

#[test]
fn an_entry_that_withholds_variables_is_noticed_and_brought_up_to_date() {
    let sandbox = newcomer();
    let older =
        format!("[mcp_servers.stage]\ncommand = '{PROGRAM}'\nenv_vars = [\n  \"MINE\", # why\n  \"GODOT\",\n]\n");
    sandbox.write(CODEX, &older);
    sandbox.write(
        GEMINI,
        json!({ "mcpServers": { "stage": { "command": PROGRAM, "env": { "MINE": "1" } } } }).to_string(),
    );
    assert_mentions(
        &printed(&sandbox, 1, &["doctor"]),
        &["FAIL  Codex", "DOTNET_ROOT", "FAIL  Gemini", "STAGE_KEY", "stage init"],
    );
    round_trip(&sandbox, &[], |_| {
        printed(&sandbox, 0, &["doctor"]);
        assert_mentions(&text(&sandbox, CODEX), &["\"MINE\", # why", "DOTNET_ROOT"]);
        let variables = servers(&sandbox, GEMINI)["stage"]["env"].take();
        assert_eq!((&variables["MINE"], &variables["STAGE_KEY"]), (&json!("1"), &json!("${STAGE_KEY:-}")));
        let authority = format!("${{XAUTHORITY:-{}}}", sandbox.path("user/.Xauthority").display());
        assert_eq!(variables["XAUTHORITY"] == authority, cfg!(target_os = "linux"));
    });

    printed(&sandbox, 0, &["init", "--yes"]);
    for file in [CODEX, GEMINI] {
        sandbox.write(file, text(&sandbox, file) + "\n");
    }
    printed(&sandbox, 0, &["init", "--undo", "--yes"]);
    assert_eq!(codex_entry(&sandbox)["env_vars"], json!(["MINE", "GODOT"]));
    assert_eq!(servers(&sandbox, GEMINI)["stage"]["env"], json!({ "MINE": "1" }));
}
