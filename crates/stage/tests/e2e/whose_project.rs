//! Which project and game a call means, and that no other is changed.

use crate::init::{everything, newcomer, printed};
use crate::support::*;
use rmcp::model::ProtocolVersion;
use rmcp::service::ClientLifecycleMode;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

const WITH_CHILD: &str =
    "extends Node2D\nfunc _ready():\n\tvar child = Node2D.new()\n\tchild.name = 'Child'\n\tadd_child(child)\n";

fn edit() -> Value {
    json!({ "scene_path": "main.tscn", "ops": [{ "op": "node_rename", "node": ".", "name": "Renamed" }] })
}

fn is_edited(project: &Path) -> bool {
    fs::read_to_string(project.join("main.tscn")).unwrap().contains("Renamed")
}

/// The call again, with the parameter that its refusal shows.
#[track_caller]
fn as_advised(mut arguments: Value, refusal: &str, parameter: &str) -> Value {
    let (_, advice) = refusal.split_once(&format!("\"{parameter}\":")).unwrap_or_else(|| panic!("{refusal}"));
    arguments[parameter] = serde_json::Deserializer::from_str(advice).into_iter().next().unwrap().unwrap();
    arguments
}

fn uri(folder: &Path) -> String {
    let path = folder.to_str().unwrap().replace('\\', "/").replace(' ', "%20").replace('é', "%C3%A9");
    format!("file:///{}", path.trim_start_matches('/'))
}

#[test]
fn another_projects_game_is_changed_only_by_name_and_named_when_read() {
    let sandbox = Sandbox::new();
    let (theirs, mine) = (sandbox.project("theirs", WITH_CHILD, ""), sandbox.project("mine", WITH_CHILD, ""));
    let owner = sandbox.playing(&theirs);
    owner.call("history", json!({ "action": "save", "clip": "run" }));
    let status = || owner.call("game", json!({ "action": "status" }));
    let (before, place) = (status(), theirs.to_str().unwrap());
    let remove = json!({ "action": "remove", "node": "Child" });
    for stranger in [sandbox.agent(), sandbox.standing_in(&mine).agent()] {
        for (tool, arguments) in [
            ("spatial_snapshot", json!({})),
            ("logs", json!({})),
            ("screenshot", json!({ "view": "map" })),
            ("game", json!({ "action": "status" })),
            ("spatial_watch", json!({ "action": "list" })),
            ("history", json!({ "action": "compare", "clip": "run" })),
        ] {
            assert_eq!(stranger.call(tool, arguments)["project"], place, "{tool}");
        }
        assert_mentions(&stranger.error("spatial_inspect", json!({ "node": "Player" })), &[place, "Player"]);
        for (tool, arguments) in [
            ("play", json!({ "frames": 1 })),
            ("spatial_action", remove.clone()),
            ("spatial_watch", json!({ "action": "add", "condition": "true" })),
            ("spatial_watch", json!({ "action": "remove" })),
            ("history", json!({ "action": "export" })),
            ("game", json!({ "action": "restart" })),
            ("game", json!({ "action": "stop" })),
        ] {
            assert_mentions(&stranger.error(tool, arguments.clone()), &["Nothing was changed", place]);
            assert_eq!(stranger.sandbox.run(&[tool, &arguments.to_string()]).0, 1, "{tool}");
        }
        let export = json!({ "action": "export", "clip": "run" });
        assert_mentions(&stranger.error("history", export), &["Nothing was written", place, "\"path\":"]);
        let mismatch = json!({ "action": "stop", "game": before["game"], "project": mine });
        assert_mentions(&stranger.error("game", mismatch), &["is not one of", "mine"]);
    }
    let after = status();
    assert!(["pid", "frame", "node_count"].iter().all(|fact| after[fact] == before[fact]), "{before} {after}");
    assert!(after.get("project").is_none() && !theirs.join("scenarios").exists());

    let stranger = sandbox.agent();
    stranger.call("spatial_action", as_advised(remove.clone(), &stranger.error("spatial_action", remove), "game"));
    assert_eq!(owner.eval("get_child_count()"), 0);
    let colleague = sandbox.standing_in(&theirs).agent();
    assert!(colleague.step(1).get("project").is_none());
    colleague.call("history", json!({ "action": "export", "clip": "run" }));
}

#[test]
fn a_caller_drives_what_it_launched_from_anywhere_but_another_project() {
    let sandbox = Sandbox::new();
    let (first, second) = (sandbox.project("first", WITH_CHILD, ""), sandbox.project("second", WITH_CHILD, ""));
    sandbox.standing_in(&first).command("game", json!({ "action": "launch" }));
    assert!(sandbox.command("play", json!({ "frames": 1 })).get("project").is_none());
    // Commands there may be somebody else's, and so are those with a name.
    assert_eq!(sandbox.standing_in(&second).run(&["game", "--action", "stop"]).0, 1);
    assert_eq!(sandbox.clone().with_variable("STAGE_CALLER", "other").run(&["game", "--action", "stop"]).0, 1);

    let agent = sandbox.playing(&second);
    let game = agent.call("game", json!({ "action": "stop" }))["game"].take();
    assert_mentions(&agent.error("play", json!({ "frames": 1 })), &[game.as_str().unwrap(), "not running"]);
    assert_eq!(agent.call("game", json!({ "action": "restart" }))["game"], game);
    assert_ne!(sandbox.command("game", json!({ "action": "stop" }))["game"], game);
}

#[test]
fn a_project_that_merely_lies_below_is_left_alone() {
    let sandbox = newcomer();
    let (home, loose) = (sandbox.path("user"), sandbox.path("loose"));
    // Some keep their settings in a repository that is their home folder.
    sandbox.write("user/.git/HEAD", "");
    for (folder, name, roots) in [(&home, "user/game", vec![uri(&home)]), (&loose, "loose/game", vec![])] {
        let project = sandbox.project(name, WITH_CHILD, "");
        let person = sandbox.standing_in(folder);
        let (agent, before) = (person.clone().with_roots(roots).agent(), everything(&sandbox));
        let refusal = agent.error("scene_edit", edit());
        assert_eq!(agent.error("game", json!({ "action": "launch" })), refusal);
        assert_eq!(agent.error("scene_read", json!({ "scene_path": "main.tscn" })), refusal);
        assert_mentions(&printed(&person, 0, &["init", "--yes"]), &["stage init", project.to_str().unwrap()]);
        assert!(!printed(&person, 0, &["doctor"]).contains("Trial"));
        printed(&person, 1, &["run"]);
        assert_eq!(everything(&sandbox), before);
        agent.call("scene_edit", as_advised(edit(), &refusal, "project"));
        assert!(is_edited(&project));
    }
}

#[test]
fn a_repository_stands_for_its_only_project() {
    let sandbox = newcomer();
    sandbox.write("repository/.git/HEAD", "");
    let project = sandbox.project("repository/src/game", WITH_CHILD, "");
    let (_owner, agent) = (sandbox.playing(&project), sandbox.standing_in(&sandbox.path("repository")).agent());
    agent.step(1);
    agent.call("scene_edit", edit());
    assert!(is_edited(&project));
    sandbox.project("repository/src/tool", WITH_CHILD, "");
    assert_mentions(&agent.error("scene_edit", edit()), &["game\" or", "tool\""]);
}

#[test]
fn a_server_started_at_home_works_in_its_clients_folders() {
    let newest = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    for lifecycle in [ClientLifecycleMode::Initialize, newest] {
        let sandbox = newcomer();
        let decoy = sandbox.project("user/game", WITH_CHILD, "");
        let (project, other) =
            (sandbox.project("my café/game", WITH_CHILD, ""), sandbox.project("other", WITH_CHILD, ""));
        let client = sandbox.standing_in(&sandbox.path("user")).with_roots(vec![uri(&sandbox.path("my café"))]);
        let (_owner, agent) = (sandbox.playing(&project), client.agent_with(&[], lifecycle));
        agent.step(3);
        agent.call("history", json!({ "action": "export", "path": "tests/walk.toml" }));
        assert!(sandbox.path("my café/tests/walk.toml").exists());
        let mut relative = edit();
        relative["project"] = "game".into();
        agent.call("scene_edit", relative);
        assert!(is_edited(&project) && !is_edited(&decoy));

        // As Cursor sends them.
        *agent.client().service().roots.lock().unwrap() =
            [&project, &other].map(|root| root.display().to_string()).into();
        assert_mentions(&agent.error("scene_edit", edit()), &["Several projects", "café", "other"]);
        agent.client().service().roots.lock().unwrap().remove(0);
        agent.call("scene_edit", edit());
        assert!(is_edited(&other));
        assert_mentions(&agent.error("play", json!({ "frames": 1 })), &["Nothing was changed"]);
    }
}

#[test]
fn a_client_that_moves_to_another_checkout_takes_its_server_along() {
    let sandbox = Sandbox::new();
    let (first, second) = (sandbox.project("first", WITH_CHILD, ""), sandbox.project("second", WITH_CHILD, ""));
    let _owner = sandbox.playing(&first);
    let agent = sandbox.standing_in(&first).with_roots(vec![uri(&second), uri(&first)]).agent();
    assert_eq!(agent.call("game", json!({ "action": "status" })).get("project"), None);
    agent.client().service().roots.lock().unwrap().pop();
    RUNTIME.block_on(agent.client().notify_roots_list_changed()).unwrap();
    eventually("the game is no longer its own", || agent.call("logs", json!({}))["project"].is_string());
    agent.call("scene_edit", edit());
    assert!(is_edited(&second) && !is_edited(&first));
}
