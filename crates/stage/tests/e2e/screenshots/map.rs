use super::{Picture, shoot};
use crate::support::*;
use serde_json::{Value, json};

/// A map too small for margins, so that its edges are the ranges in the reply.
fn bare(agent: &Agent, mut arguments: Value) -> Picture {
    arguments.as_object_mut().unwrap().extend([("view".into(), "map".into()), ("max_size".into(), 300.into())]);
    arguments["labels"] = false.into();
    shoot(agent, arguments)
}

impl Picture {
    /// The colour at a place in the world. In 3D, y runs up the picture.
    fn world(&self, [across, down]: [&str; 2], a: f64, b: f64) -> [u8; 3] {
        let share = |axis: &str, value: f64| {
            let [low, high] = [0, 1].map(|end| self.reply[axis][end].as_f64().unwrap());
            (value - low) / (high - low)
        };
        let upwards = down == "y" && self.reply["cut_at"].is_string();
        self.at(share(across, a), if upwards { 1.0 - share(down, b) } else { share(down, b) })
    }

    fn lightness(&self, axes: [&str; 2], a: f64, b: f64) -> u8 {
        self.world(axes, a, b)[1]
    }
}

#[test]
fn a_2d_map_shows_what_the_physics_engine_has() {
    let agent = playing(include_str!("flat.gd"));
    let map = bare(&agent, json!({}));
    let lightness = |x, y| map.lightness(["x", "y"], x, y);
    let is_solid = |x, y| lightness(x, y) > 60;
    assert!(is_solid(130.0, 330.0) && is_solid(220.0, 420.0) && !is_solid(220.0, 330.0), "a concave polygon");
    assert!(is_solid(1000.0, 630.0) && !is_solid(1000.0, 570.0), "a world boundary");
    assert!(lightness(900.0, 235.0) > lightness(900.0, 130.0) + 8, "a shape away from its origin");
    let [red, _, blue] = map.world(["x", "y"], 185.0, 85.0);
    assert!(blue > red + 50, "a character");
    assert!(lightness(385.0, 100.0) > 120 && lightness(430.0, 100.0) < 60, "half a second of velocity");

    let points: Vec<[f64; 2]> = [450.0, 550.0, 650.0]
        .into_iter()
        .flat_map(|x| [[x + 35.0, 415.0], [x - 35.0, 415.0], [x + 35.0, 485.0], [x - 35.0, 485.0]])
        .collect();
    let solid = agent.eval(&format!(
        "var query = PhysicsPointQueryParameters2D.new()\nvar solid = []\nfor point in {points:?}:\n\
         \tquery.position = Vector2(point[0], point[1])\n\
         \tsolid.append(get_world_2d().direct_space_state.intersect_point(query).size() > 0)\nreturn solid"
    ));
    assert_eq!(json!(points.iter().map(|&[x, y]| is_solid(x, y)).collect::<Vec<_>>()), solid, "turned tiles");
    assert_eq!(solid.as_array().unwrap().iter().filter(|solid| **solid == true).count(), 3);

    let labelled = shoot(&agent, json!({ "view": "map" }));
    let names = labelled.labelled(&agent);
    for name in ["Walker", "Trap", "Corner", "Tiles", "宝箱", "Password", &"Long".repeat(30)] {
        assert!(names.iter().any(|found| found == name), "{name} is not in {names:?}");
    }

    let with_text = |text: &str, secret: bool| {
        agent.eval(&format!(
            "var field = find_child(\"Password\", true, false)\nfield.secret = {secret}\nfield.text = {text:?}"
        ));
        shoot(&agent, json!({ "view": "map" })).rgb
    };
    assert!(with_text("another", true) == labelled.rgb, "a secret leaves no trace");
    assert!(with_text("another", false) != with_text("hunter2", false), "other text shows");

    agent.eval("get_node(\"Trap\").position = Vector2(NAN, INF)");
    agent.call("logs", json!({}));
    assert!(shoot(&agent, json!({ "view": "map" })).labels().contains(&"Walker"));
    assert_mentions(&agent.error("screenshot", json!({ "view": "map", "node": "Trap" })), &["Trap", "NaN"]);
}

#[test]
fn a_3d_map_shows_heights_and_cuts_away_what_hides_the_player() {
    let agent = playing(include_str!("house.gd"));
    let top = bare(&agent, json!({}));
    assert_eq!(top.reply["cut_at"], "y=4.95");
    let from_top = |x, z| top.lightness(["x", "z"], x, z);
    // Nothing, the floor, a CSG crate, a grid cell above it, and the cut pillar.
    let shades = [from_top(8.3, 6.5), from_top(-6.5, 6.5), from_top(0.5, -4.5), from_top(4.5, 4.5), from_top(4.5, 0.5)];
    assert!(shades.is_sorted_by(|a, b| a + 10 < *b), "{shades:?}");
    assert_eq!(from_top(-4.5, 0.5), from_top(4.5, 0.5), "a cut mesh is as solid as a cut box");

    let front = bare(&agent, json!({ "from": "front", "node": "Hero", "radius": 9 }));
    assert_eq!((&front.reply["x"], &front.reply["y"]), (&json!([-9, 9]), &json!([-8, 10])));
    let from_front = |x, y| front.lightness(["x", "y"], x, y);
    assert!([(4.5, 3.0), (-4.5, 3.0), (2.5, -0.5), (2.5, 5.5)].iter().all(|&(x, y)| from_front(x, y) > 130));
    assert!(from_front(2.5, 3.0) < 40, "air");
    let side = bare(&agent, json!({ "from": "side" }));
    assert!(side.lightness(["z", "y"], -4.5, 1.0) > 130 && side.lightness(["z", "y"], 4.5, 1.0) < 40, "z runs right");

    let map = shoot(&agent, json!({ "view": "map" }));
    let mut labels = map.labels();
    labels.sort_unstable();
    assert_eq!(labels, ["Column", "Crate", "Floor", "Grid", "Hero", "Pillar"]);
}

#[test]
fn a_map_of_the_arena_names_what_plays_and_changes_nothing() {
    let agent = arena();
    agent.call("spatial_snapshot", json!({}));
    let map = shoot(&agent, json!({ "view": "map" }));
    assert_eq!(map.labels()[0], "Player");
    for name in ["Enemy_0", "Enemy_1", "Enemy_2", "Coin1", "Coin2", "Coin3", "Cover", "Camera3D"] {
        assert!(map.labels().contains(&name), "{name} is not in {}", map.reply);
    }
    assert_eq!(map.reply["frame"], 2);
    assert_eq!(keys(&agent.call("spatial_delta", json!({}))["changed"]), [""; 0]);
    assert_eq!(shoot(&agent, json!({ "view": "map", "node": "Coin3" })).labels()[0], "Coin3");
    assert!(shoot(&agent, json!({ "view": "map", "node": "UI" })).labels().contains(&"Health"));
}

#[test]
fn a_trail_shows_the_way_that_was_taken() {
    let agent = arena();
    let at = |x| bare(&agent, json!({ "node": "Coin1", "radius": 6 })).world(["x", "z"], x, 4.0);
    let before = [at(-1.5), at(1.5)];
    agent.call("play", json!({ "until": "node(\"Player\").global_position.x > 3", "input": [{ "action": "move_right", "hold": 200 }] }));
    assert!(at(-1.5) == before[0] && at(1.5)[2] > before[1][2] + 30, "{before:?} became {:?}", at(1.5));
    agent.step(200);
    assert_eq!(at(1.5), before[1], "it fades");
}
