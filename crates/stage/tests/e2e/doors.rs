//! What MCP clients and shells see, whatever the tool.

use crate::support::*;
use rmcp::model::ProtocolVersion;
use rmcp::service::ClientLifecycleMode;
use serde_json::{Value, json};

/// `cargo xtask docs` rewrites the files that this compares with.
#[track_caller]
fn assert_current(file: &str, content: &str) {
    let path = repository().join(file);
    if std::env::var_os("STAGE_REWRITE_DOCS").is_some() {
        std::fs::write(&path, content).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).is_ok_and(|stored| stored.replace('\r', "") == content),
        "{file} is stale: run `cargo xtask docs`"
    );
}

pub fn tool_list(agent: &Agent) -> Vec<Value> {
    RUNTIME
        .block_on(agent.client().list_all_tools())
        .unwrap()
        .iter()
        .map(|tool| serde_json::to_value(tool).unwrap())
        .collect()
}

#[test]
fn generated_files_are_current() {
    let sandbox = Sandbox::new();
    assert_current("docs/tools.md", sandbox.run(&["reference"]).1.as_str().unwrap());
    let lines: Vec<String> = tool_list(&sandbox.agent()).iter().map(|tool| format!("{tool}\n")).collect();
    assert_current("crates/stage/tests/e2e/tool_list.jsonl", &lines.concat());
}

#[test]
fn the_tool_list_is_plain_small_and_needs_no_godot() {
    fn assert_plain(schema: &Value) {
        for keyword in keys(schema) {
            assert!(["type", "description", "enum", "items", "properties", "required"].contains(&keyword), "{schema}");
        }
        assert!(schema["type"].is_string() && (schema["type"] == "array") == schema.get("items").is_some(), "{schema}");
        assert!(schema["type"] != "object" || !keys(&schema["properties"]).is_empty(), "{schema}");
        assert!(schema["enum"].as_array().into_iter().flatten().all(Value::is_string));
        schema
            .get("items")
            .into_iter()
            .chain(schema["properties"].as_object().into_iter().flat_map(|all| all.values()))
            .for_each(assert_plain);
    }
    let tools = tool_list(&Sandbox::new().with_variable("GODOT", "/nowhere").agent());
    for tool in &tools {
        assert_plain(&tool["inputSchema"]);
        assert_eq!(keys(&tool["annotations"]), ["readOnlyHint", "destructiveHint", "openWorldHint"]);
    }
    let size = tokens(&json!(tools).to_string());
    assert!(size <= 4500, "{size} tokens");
}

#[test]
fn a_parameter_is_described_unless_its_name_or_its_choices_say_all() {
    let plain = "token_budget node property properties method signal condition args include_offscreen \
                 from_frame to_frame scene_path ops dry_run";
    for tool in tool_list(&Sandbox::new().agent()) {
        let parameters = &tool["inputSchema"]["properties"];
        let all = [parameters, &parameters["input"]["items"]["properties"]].into_iter().filter_map(Value::as_object);
        for (name, parameter) in all.flatten() {
            let is_told = parameter["description"].is_string() || parameter["enum"].is_array();
            assert!(is_told || plain.split(' ').any(|plain| plain == name), "{} {name}", tool["name"]);
        }
    }
}

#[test]
fn old_and_new_protocol_revisions_are_served() {
    let sandbox = Sandbox::new();
    let newest = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    for lifecycle in [ClientLifecycleMode::Initialize, newest] {
        let agent = sandbox.agent_with(&[], lifecycle);
        assert_eq!(tool_list(&agent)[0]["name"], "game");
        assert_eq!(agent.call("game", json!({ "action": "list" })), json!({ "games": [] }));
    }
}

#[test]
fn wrong_calls_name_the_nearest_right_one() {
    let agent = Sandbox::new().agent();
    for (tool, arguments, expected) in [
        ("spatial_snapshot", json!({ "focal_nod": "x" }), ["focal_nod", "\"focal_node\""]),
        ("spatial_snapshot", json!({ "detail": "ful" }), ["ful", "\"full\""]),
        ("spatial_snapshot", json!({ "radius": -1 }), ["radius", "0 or more"]),
        ("spatial_snapshot", json!({ "radius": "far" }), ["radius", "a number"]),
        ("spatial_snapshot", json!({ "token_budget": 0 }), ["token_budget", "1 or more"]),
        ("spatial_snapshot", json!({ "perspective": "node" }), ["node", "focal_node"]),
        ("spatial_snapshot", json!({}), ["No game is running", "launch"]),
        ("scene_tree", json!({}), ["`action` is required", "subtree"]),
        ("scene_tree", json!({ "action": "children" }), ["needs", "node"]),
        ("scene_tree", json!({ "action": "find", "find_by": "name" }), ["needs", "find_value"]),
        ("scene_tre", json!({}), ["scene_tre", "\"scene_tree\""]),
    ] {
        assert_mentions(&agent.error(tool, arguments), &expected);
    }
}

#[test]
fn commands_exit_with_0_1_or_2() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["game", "--action", "list"]), (0, json!({ "games": [] })));
    for (args, status) in [
        (&["spatial_snapshot"][..], 1),
        (&["spatial_snapshot", "{"], 2),
        (&["spatial_snapshot", "--radiu", "1"], 2),
        (&["game"], 2),
    ] {
        let (found, reply) = sandbox.run(args);
        assert!(found == status && reply["error"].is_string(), "{args:?}: {found} {reply}");
    }
    assert_mentions(sandbox.run(&["scene_tree", "--help"]).1.as_str().unwrap(), &["--find-by", "ancestors"]);
    assert_mentions(sandbox.run(&["completions", "bash"]).1.as_str().unwrap(), &["spatial_snapshot", "--focal-node"]);
}
