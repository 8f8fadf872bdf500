//! `spatial_query`, and the contacts that `spatial_inspect` finds, under each physics engine.

use crate::support::*;
use serde_json::{Value, json};

const JOLT: &str = "3d/physics_engine=\"Jolt Physics\"\n";
const THREADED: &str = "2d/run_on_separate_thread=true\n3d/run_on_separate_thread=true\n";

fn settled(script: &str, physics: &str) -> Agent {
    let sandbox = Sandbox::new();
    let settings = format!("[layer_names]\n3d_physics/layer_2=\"walls\"\n[physics]\n{physics}");
    let agent = sandbox.playing(&sandbox.project("game", script, &settings));
    agent.step(40);
    agent
}

#[track_caller]
fn ask(agent: &Agent, kind: &str, mut arguments: Value) -> Value {
    arguments["query_type"] = kind.into();
    let reply = agent.call("spatial_query", arguments);
    assert!(reply.get("new_errors").is_none(), "{reply}");
    reply
}

fn physics_of(agent: &Agent, node: &str) -> Value {
    let mut reply = agent.call("spatial_inspect", json!({ "node": node, "include": ["physics"] }));
    assert!(reply.get("new_errors").is_none(), "{reply}");
    reply["physics"].take()
}

fn assert_yard_physics(agent: &Agent) {
    let hit =
        ask(agent, "raycast", json!({ "from": [-8, 5, 1], "to": "[5, -1, 0.5]", "collision_mask": 2 }))["hit"].take();
    assert_eq!(hit["node"], agent.eval("sighted.collider"));
    assert_near(&hit["position"], &agent.eval("sighted.position"), 0.006);
    assert_near(&hit["normal"], &agent.eval("sighted.normal"), 0.006);

    let relation = ask(agent, "relationship", json!({ "from": "Hero", "to": "Target" }));
    assert_near(&relation["distance"], &agent.eval("hero.position.distance_to($Target.position)"), 0.006);
    assert_eq!((&relation["line_of_sight"], &relation["blocked_by"]["node"]), (&json!(false), &json!("Main/Wall")));
    assert_near(&relation["bearing_deg"], &json!(90), 0.2);
    let open = ask(agent, "raycast", json!({ "from": "Hero", "to": "Crate" }));
    assert_eq!(
        (&open["clear"], &open["hit"]["node"]),
        (&json!(true), &json!("Main/Crate")),
        "the other world's Ghost is between"
    );
    let other_world = ask(agent, "raycast", json!({ "from": "Ghost", "to": [10, 1, 0] }));
    assert_eq!(other_world["hit"]["node"], "Main/Elsewhere/Veil");
    let buried = ask(agent, "raycast", json!({ "from": [2, 1, 0], "to": [2, 9, 0] }));
    assert_eq!((&buried["starts_inside"], &buried["hit"]), (&json!("Main/Wall"), &Value::Null));

    let block = ask(agent, "raycast", json!({ "from": [105, 5, 1], "to": [105, -5, 1] }))["hit"].take();
    assert_eq!(
        (&block["cell"], &block["item"]),
        (&agent.eval("$Grid.local_to_map(Vector3(5, -1, 1))"), &json!("Block"))
    );
    let plan = ask(agent, "tiles", json!({ "from": [105, 1, 1], "radius": 6 }));
    assert_eq!((&plan["rows"]["0"], &plan["rows"]["1"]), (&json!(".#1@1.."), &json!("_......")));
    assert_eq!((&plan["ground"]["-x"]["ends"], &plan["ground"]["+x"]["ends"]), (&json!("wall"), &json!("drop")));
    assert_near(&plan["ground"]["+x"]["at"], &json!([108, 0, 1]), 0.03);

    let hero = physics_of(agent, "Hero");
    assert_eq!((&hero["on_floor"], &hero["on_wall"]), (&json!(true), &agent.eval("hero.is_on_wall()")));
    assert_eq!(
        (&hero["stands_on"]["node"], column(&hero["touching"], "node")),
        (&json!("Main/Floor"), vec!["Main/Wall"])
    );
    assert_eq!((&hero["collision_mask"], &hero["detected_by"]), (&json!([1, "2 walls"]), &json!(["Main/Zone"])));
    assert_eq!(physics_of(agent, "Crate")["stands_on"]["node"], "Main/Floor");
    assert_eq!(physics_of(agent, "Feeler")["hit"]["node"], "Main/Wall");
    let overlapping = agent.eval("$Zone.get_overlapping_bodies()");
    assert_eq!(physics_of(agent, "Zone")["overlaps"], overlapping);
    assert_eq!(ask(agent, "area", json!({ "from": "Zone" }))["total"], overlapping.as_array().unwrap().len());
}

#[test]
fn jolt_and_physics_threads_answer_frozen_and_running() {
    for physics in [JOLT.into(), THREADED.into(), format!("{JOLT}{THREADED}")] {
        let agent = settled(include_str!("scenes/yard_3d.gd"), &physics);
        assert_yard_physics(&agent);
        agent.call("play", json!({ "mode": "resume" }));
        (0..3).for_each(|_| assert_yard_physics(&agent));
        assert_eq!(agent.call("logs", json!({ "level": "warning" }))["entries"], json!([]));
    }
}

#[test]
fn a_3d_world_answers_as_the_engine_does() {
    let agent = settled(include_str!("scenes/yard_3d.gd"), "");
    assert_yard_physics(&agent);

    let nearest = ask(&agent, "nearest", json!({ "from": "Hero", "k": 3, "class_filter": ["PhysicsBody3D"] }));
    assert_eq!(column(&nearest["results"], "path"), ["Main/Wall", "Main/Crate", "Main/Target"]);
    assert_near(&nearest["results"][1]["distance"], &agent.eval("hero.position.distance_to($Crate.position)"), 0.006);
    let goals = ask(&agent, "nearest", json!({ "from": "Vector3(0, 0, 0)", "groups": ["goals"] }));
    assert_eq!(column(&goals["results"], "path"), ["Main/Target"]);
    let close = ask(&agent, "radius", json!({ "from": [6, 1, 2], "radius": 2.1 }));
    assert_eq!(column(&close["results"], "path"), ["Main/Target", "Main/Floor"]);
    assert_eq!(close["results"][1]["edge_distance"], 1);
    let boxed = json!({ "from": [7, 3, 1], "to": { "x": 1.8, "y": 0.5, "z": -1 }, "class_filter": ["StaticBody3D"] });
    assert_eq!(column(&ask(&agent, "area", boxed)["results"], "path"), ["Main/Target", "Main/Wall"]);
    let page = |offset: &Value, budget| {
        ask(&agent, "radius", json!({ "from": "Hero", "radius": 500, "offset": offset, "token_budget": budget }))
    };
    let (whole, first) = (page(&json!(0), 2000), page(&json!(0), 150));
    let rest = page(&first["next_offset"], 2000);
    assert_eq!(
        [column(&first["results"], "path"), column(&rest["results"], "path")].concat(),
        column(&whole["results"], "path")
    );

    let around = ask(&agent, "path_distance", json!({ "from": [1, 0, 1], "to": [9, 0, 9] }));
    assert_near(&around["distance"], &agent.eval("path_length(Vector3(1, 0, 1), Vector3(9, 0, 9))"), 0.006);
    assert_eq!((&around["reachable"], &around["path"][1]), (&json!(true), &json!([8, 0, 2])));
    let island = agent
        .sandbox
        .command("spatial_query", json!({ "query_type": "path_distance", "from": [1, 0, 1], "to": [22, 0, 9] }));
    assert_eq!(
        (&island["reachable"], &island["stops_at"], &island["short_by"]),
        (&json!(false), &json!([10, 0, 9]), &json!(12))
    );

    for (arguments, expected) in [
        (json!({ "query_type": "nearst", "from": "Hero" }), ["nearst", "\"nearest\""]),
        (json!({ "query_type": "nearest", "from": "Hiro" }), ["Hiro", "Main/Hero"]),
        (json!({ "query_type": "nearest", "from": "Hero", "groups": ["goal"] }), ["goal", "\"goals\""]),
        (json!({ "query_type": "nearest", "from": "Hero", "class_filter": ["Aria3D"] }), ["Aria3D", "\"Area3D\""]),
        (json!({ "query_type": "nearest", "from": [1] }), ["`from`", "[x, y]"]),
        (json!({ "query_type": "nearest", "from": "/" }), ["no position", "point"]),
        (json!({ "query_type": "radius", "from": "Hero" }), ["needs", "`radius`"]),
        (json!({ "query_type": "radius", "from": "Hero", "radius": -1 }), ["`radius`", "0 or more"]),
        (json!({ "query_type": "area", "from": [0, 0, 0] }), ["needs", "`to`"]),
        (json!({ "query_type": "raycast", "from": "Hero" }), ["needs", "`to`"]),
        (json!({ "query_type": "raycast", "from": "Hero", "to": [1, 2] }), ["2 coordinates", "3D"]),
        (
            json!({ "query_type": "raycast", "from": "Hero", "to": "Wall", "groups": ["goals"] }),
            ["takes no", "`groups`"],
        ),
        (json!({ "query_type": "relationship", "from": "Hero", "to": "Ghost" }), ["different worlds", "Ghost"]),
        (json!({ "query_type": "path_distance", "from": "Ghost", "to": "Veil" }), ["no navigation", "relationship"]),
        (json!({ "query_type": "tiles", "from": "Ghost" }), ["no enabled tile map", "raycast"]),
        (json!({ "query_type": "tiles", "from": "Hero", "radius": 1e30 }), ["at most 64 cells", "128"]),
    ] {
        assert_mentions(&agent.error("spatial_query", arguments), &expected);
    }

    agent.eval("$Grid.reparent(get_tree().root)");
    agent.step(2);
    assert_eq!(ask(&agent, "tiles", json!({ "from": [105, 1, 1] }))["maps"], json!(["Grid"]));
}

#[test]
fn a_2d_ledge_is_found_in_one_call() {
    for physics in ["", THREADED] {
        let agent = settled(include_str!("scenes/ledge_2d.gd"), physics);
        let map = ask(&agent, "tiles", json!({ "from": "Hero", "radius": 64 }));
        assert_eq!((&map["maps"], &map["other_maps"]), (&json!(["Main/Ground", "Main/Plants"]), &json!(["Main/Old"])));
        assert_eq!(map["cell"], agent.eval("$Ground.local_to_map(hero.position)"));
        let rows: Vec<&Value> = ["-2", "-1", "0", "1"].iter().map(|row| &map["rows"][row]).collect();
        assert_eq!(rows, [".....=...", ".........", ".#..@.+..", ".#######."]);
        assert_eq!(map["ground"]["left"], json!({ "ends": "wall", "at": [-32, 16], "node": "Main/Ground" }));
        assert_eq!(map["ground"]["right"], json!({ "ends": "drop", "at": [56, 16], "fall": 48 }));
        let small = ask(&agent, "tiles", json!({ "from": "Hero", "radius": 1000, "token_budget": 300 }));
        assert!(
            tokens(&small.to_string()) <= 300 && small["rows"]["0"].is_string() && small["truncated"] == true,
            "{small}"
        );

        // Grass over grass, and beside the hero a one-way tile and a one-way body, which are no walls.
        agent.eval(
            "$Ground.set_cell(Vector2i(2, 0), 0, GRASS); $Ground.set_cell(Vector2i(-1, 0), 0, ONE_WAY)
var lift = add(add(self, StaticBody2D.new(), 'Lift'), CollisionShape2D.new(), 'Shape')
lift.shape = hero.get_child(0).shape; lift.one_way_collision = true; lift.position = Vector2(36, 10)",
        );
        agent.step(2);
        let layered = ask(&agent, "tiles", json!({ "from": "Hero", "radius": 64 }));
        assert_eq!((&layered["rows"]["0"], &layered["ground"]), (&json!(".#.=@.a.."), &map["ground"]));
        assert_mentions(layered["key"]["symbols"].as_str().unwrap(), &["a no collision, on layer Plants"]);
        agent.eval("$Ground.erase_cell(Vector2i(-1, 0)); $Lift.free()");
        agent.step(2);

        assert_eq!(physics_of(&agent, "Hero")["stands_on"]["cell"], json!([0, 1]));
        let wall = ask(&agent, "raycast", json!({ "from": "Hero", "to": [-100, 8] }))["hit"].take();
        assert_eq!(
            (&wall["node"], &wall["cell"], &wall["normal"]),
            (&json!("Main/Ground"), &json!([-3, 0]), &json!([1, 0]))
        );
        let old = ask(&agent, "raycast", json!({ "from": [1043, 0], "to": [1043, 200] }))["hit"].take();
        assert_eq!((&old["node"], &old["cell"]), (&json!("Main/Old"), &json!([2, 5])));
        assert_eq!(ask(&agent, "tiles", json!({ "from": [1043, 70] }))["maps"], json!(["Main/Old"]));
        let beyond = ask(&agent, "path_distance", json!({ "from": [10, 50], "to": [300, 50] }));
        assert_eq!((&beyond["reachable"], &beyond["stops_at"]), (&json!(false), &json!([100, 50])));

        let controls = ask(&agent, "nearest", json!({ "from": "Button0" }));
        assert_eq!(column(&controls["results"], "path"), ["Main/Hud/Button1", "Main/Hud/Button2"]);
        let apart = ask(&agent, "relationship", json!({ "from": "Button0", "to": "Button2" }));
        assert_eq!((&apart["gap"], &apart["overlaps"]), (&json!(20), &json!(false)));
        assert_eq!(ask(&agent, "relationship", json!({ "from": "Button0", "to": "Button1" }))["overlaps"], true);
    }
}
