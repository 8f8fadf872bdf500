//! Sound calls with one part made extreme or wrong.

use crate::limits::{GAME, nested};
use crate::processes::{connect, framed};
use crate::support::*;
use fastrand::Rng;
use serde_json::{Value, json};
use stage_wire::framing;
use stage_wire::message::Request;
use std::io::Write;

/// Each with its tool.
fn sound_calls() -> Vec<(&'static str, Value)> {
    let scope = json!({ "focal_point": [1, 2], "radius": 500, "class_filter": ["Area2D"], "groups": ["walkers"] });
    let input = json!([
        { "key": "A", "at": 0, "hold": 2 }, { "action": "ui_up", "strength": 0.5 }, { "click": [5, 5], "hold": 2 },
        { "move": [9, 9], "hold": 3 }, { "look": [1, 1] }, { "scroll": 2 }, { "text": "a" }, { "joy_axis": 0, "strength": 1 },
    ]);
    let query = |arguments| ("spatial_query", arguments);
    let history = |arguments| ("history", arguments);
    vec![
        ("spatial_snapshot", scope.clone()),
        ("spatial_snapshot", json!({ "focal_node": "Main", "offset": 1, "detail": "full", "at_frame": 2 })),
        ("spatial_snapshot", json!({ "expand": "Area2D", "offset": 1 })),
        ("spatial_delta", scope),
        ("scene_tree", json!({ "action": "subtree", "node": "Main", "depth": 2, "properties": ["position:x"] })),
        ("scene_tree", json!({ "action": "find", "find_by": "name", "find_value": "W*", "offset": 1 })),
        ("spatial_inspect", json!({ "node": "Main", "properties": ["held", "box:size:x"] })),
        query(json!({ "query_type": "nearest", "from": [1, 2], "k": 2, "radius": 900, "offset": 1 })),
        query(json!({ "query_type": "area", "from": [0, 0], "to": { "x": 99, "y": 99 }, "offset": 1 })),
        query(json!({ "query_type": "raycast", "from": "Main", "to": [50, 50], "collision_mask": 1 })),
        ("diagnose", json!({ "question": "visibility", "node": "Main", "offset": 0 })),
        ("logs", json!({ "since": 1, "contains": "a", "offset": 0 })),
        ("screenshot", json!({ "view": "map", "node": "Main", "radius": 99, "max_size": 128 })),
        ("play", json!({ "frames": 3, "speed": 100, "input": input })),
        ("play", json!({ "seconds": 0.05 })),
        ("spatial_action", json!({ "action": "teleport", "node": "Main", "position": [0, 0] })),
        ("spatial_action", json!({ "action": "set_property", "node": "Main", "property": "scale", "value": [1, 1] })),
        ("spatial_watch", json!({ "action": "add", "node": "Main", "properties": ["position:x"] })),
        ("spatial_watch", json!({ "action": "remove", "id": 1 })),
        history(json!({ "action": "track", "node": "Main", "properties": ["ticks"], "from_frame": 1, "to_frame": 9 })),
        history(json!({ "action": "find", "condition": "node('Main').ticks > 1", "to_frame": 9 })),
        history(json!({ "action": "events", "node": "Main", "types": ["spawn"], "offset": 1, "to_frame": 9 })),
    ]
}

/// Replaces one part, mostly with an extreme of its own type.
fn mangle(value: &mut Value, random: &mut Rng) {
    let numbers = json!([0, -1, 0.5, 1e-40, 65_536, u32::MAX, i64::MAX, u64::MAX, 9e8, 3e38, -3e38, 1e39, 1e308]);
    let texts =
        json!(["", "/", "…/#9999999999", ":", "*", "\0", "é", "NaN", "[", "Vector2(inf, nan)", "a/".repeat(5000)]);
    let others = json!([null, true, [], {}, [[]], 7, "7", nested(60), nested(110), vec![1; 300]]);
    let extremes = match value {
        _ if random.u8(..8) == 0 => others,
        Value::Array(items) if !items.is_empty() => return mangle(random.choice(items).unwrap(), random),
        Value::Object(fields) if !fields.is_empty() => {
            return mangle(random.choice(fields.values_mut()).unwrap(), random);
        }
        Value::Number(_) => numbers,
        _ => texts,
    };
    *value = random.choice(extremes.as_array().unwrap()).unwrap().clone();
}

fn on_the_wire(agent: &Agent, request: Value) -> Result<String, String> {
    let mut stream = connect(agent);
    stream.write_all(&framed(&request)).unwrap();
    let mut responses = std::iter::from_fn(|| framing::read::<Value>(&mut stream, framing::RESPONSE_BYTES).ok());
    match responses.find_map(|response| response.pointer("/Done/answer").cloned()) {
        Some(answer) => answer.get("Ok").map(Value::to_string).ok_or(answer.to_string()),
        None if serde_json::from_str::<Request>(&request.to_string()).is_ok() => Err("The connection ended.".into()),
        None => Err("It is no request, so the game hung up.".into()),
    }
}

#[test]
fn mangled_calls_get_an_answer_or_a_cause_through_mcp_and_on_the_wire() {
    let (agent, calls, mut random) = (playing(GAME), sound_calls(), Rng::with_seed(1));
    calls.iter().for_each(|(tool, arguments)| drop(agent.text(tool, arguments.clone())));
    let (mut answered, mut faults) = ([0; 2], Vec::new());
    for _ in 0..fuzz_times() * 300 {
        let (tool, mut arguments) = random.choice(&calls).unwrap().clone();
        (0..random.u8(1..3))
            .for_each(|_| mangle(random.choice(arguments.as_object_mut().unwrap().values_mut()).unwrap(), &mut random));
        if tool == "play" {
            // However long it may be, it ends after a tick.
            arguments["until"] = "true".into();
        }
        let through_mcp = random.bool();
        let outcome = match through_mcp {
            true => agent.attempt(tool, arguments.clone()),
            false => on_the_wire(
                &agent,
                json!({ "budget": random.choice([0, 1, 800, 20_000]), "call": { "Tool": { "name": tool, "parameters": arguments } } }),
            ),
        };
        answered[usize::from(through_mcp)] += usize::from(outcome.is_ok());
        let is_fault = |error: &String| {
            ["Stage failed", "connection", "crashed", "stalled"].iter().any(|sign| error.contains(sign))
        };
        faults.extend(
            outcome.err().filter(is_fault).map(|error| format!("{tool} {:.400}: {error}", arguments.to_string())),
        );
    }
    let panics = agent.call("logs", json!({ "contains": "panic", "token_budget": 5000 }))["entries"].take();
    assert!(faults.is_empty() && panics == json!([]), "{faults:#?} {panics}");
    assert!(answered.iter().all(|count| *count > fuzz_times() * 20) && agent.step(3)["stepped"] == 3, "{answered:?}");
}
