//! Calls and files that are too big, too deep or too many.

use crate::processes::connect;
use crate::support::*;
use serde_json::{Value, json};
use stage_wire::framing;

pub const GAME: &str = include_str!("scenes/procession.gd");

pub fn nested(levels: usize) -> Value {
    (0..levels).fold(json!(1), |inner, _| json!([inner]))
}

#[test]
fn a_call_past_a_limit_is_refused_and_the_game_and_the_baseline_stay() {
    let agent = playing(GAME);
    let frame = agent.call("play", json!({ "frames": 1, "token_budget": 5000 }))["frame"].take();
    let set =
        |value: Value| json!({ "action": "set_property", "node": "Main", "property": "position", "value": value });
    let eval = |code: String| json!({ "action": "eval", "code": code });
    let deep_text = format!("{}1{}", "[".repeat(99_999), "]".repeat(99_999));
    let names = |count: usize| vec!["ticks"; count];
    for (tool, arguments, cause) in [
        ("spatial_action", eval("1".repeat(2 << 20)), "too big"),
        ("spatial_action", eval("pass\n".repeat(14_000)), "64 KB"),
        ("spatial_action", eval("(".repeat(50_000)), "1000 operators"),
        ("spatial_action", eval(format!("({}1)", "1+\n".repeat(20_000))), "1000 operators"),
        ("spatial_action", eval(format!("self{}", ".a".repeat(30_000))), "1000 operators"),
        ("spatial_action", set(nested(65)), "64 levels"),
        ("spatial_action", set(deep_text.into()), "64"),
        ("spatial_action", json!({ "action": "emit_signal", "args": nested(126).to_string() }), "64 levels"),
        ("spatial_snapshot", json!({ "focal_point": [1e39, 0] }), "3.4e38"),
        ("spatial_inspect", json!({ "node": "Main", "properties": names(257) }), "256"),
        ("spatial_watch", json!({ "action": "add", "node": "Main", "properties": names(17) }), "16"),
        ("play", json!({ "until": "true || ".repeat(200) + "true" }), "1000"),
        ("play", json!({ "until": format!("{}true{}", "(".repeat(99), ")".repeat(99)) }), "24 levels"),
        ("play", json!({ "input": [{ "text": "a".repeat(10_001) }] }), "10000"),
        ("play", json!({ "input": vec![json!({ "text": "a".repeat(9000) }); 2] }), "One tick"),
        ("play", json!({ "input": vec![json!({ "key": "A" }); 20_001] }), "20000 inputs"),
        ("history", json!({ "action": "track", "node": "Main", "properties": names(257).join(",") }), "256"),
        ("play", json!({ "input": [{ "scroll": 101 }] }), "100"),
        ("history", json!({ "action": "save", "clip": "a".repeat(101) }), "100"),
    ] {
        assert_mentions(&agent.error(tool, arguments), &[cause]);
    }
    assert_eq!(agent.eval(&format!("{}1{}", "(1+".repeat(500), ")".repeat(500))), 501);
    assert_eq!(agent.eval(&format!("[{}].size()", "[-1.5], ".repeat(5000))), 5000);
    let delta = agent.call("spatial_delta", json!({}));
    assert_eq!((keys(&delta), &delta["frame"]), (vec!["frame", "cursor"], &frame));

    let taps: Vec<Value> = (0..20_000).map(|tap| json!({ "key": "A", "at": tap })).collect();
    assert_eq!(agent.call("play", json!({ "input": taps, "until": "true" }))["stepped"], 1);

    // However much is sent over time, the game keeps only so much of it for clips.
    (0..10).for_each(|_| {
        drop(agent.attempt("spatial_action", json!({ "action": "eval", "code": "1", "name": "a".repeat(1_000_000) })))
    });
    let clip = agent.call("history", json!({ "action": "save" }));
    assert!((1 << 20..9 << 20).contains(&clip["bytes"].as_u64().unwrap()), "{clip}");
}

#[test]
fn evals_leave_nothing_in_the_game_but_the_lambdas_that_it_keeps() {
    let agent = playing("extends Node\nvar kept = []\n");
    agent.eval("kept.append(func(): return 'plain')");
    agent.eval("kept.append(func(): return name)");
    let objects = || agent.eval("Performance.get_monitor(Performance.OBJECT_COUNT)");
    let before = objects();
    for number in 0..5 {
        assert_eq!(agent.eval(&format!("[{number}].map(func(n): return n + {number})")), json!([2 * number]));
        for code in ["1 +", "kept[9]"] {
            agent.error("spatial_action", json!({ "action": "eval", "code": code }));
        }
    }
    assert_eq!((objects(), agent.eval("[kept[0].call(), kept[1].call()]")), (before, json!(["plain", "Main"])));
}

#[test]
fn files_past_a_limit_are_refused() {
    let sandbox = Sandbox::new();
    let project = sandbox.project("game", GAME, "");
    let sparse = |name: &str, bytes: u64| {
        let path = sandbox.write(name, "");
        std::fs::File::options().write(true).open(&path).unwrap().set_len(bytes).unwrap();
        path.display().to_string()
    };
    let refusal = |args: &[&str]| {
        let (status, output) = sandbox.run(args);
        assert_ne!(status, 0, "{output}");
        output.to_string()
    };
    assert_mentions(&refusal(&["test", &sparse("game/long.toml", (16 << 20) + 1)]), &["16 MB"]);
    let deep = sandbox.write("game/deep.toml", format!("version = 1\n[[steps]]\nvalue = {}", "[".repeat(99_999)));
    assert_mentions(&refusal(&["test", deep.to_str().unwrap()]), &["line 3"]);
    let endless = sandbox.write("game/endless.toml", "version = 1\n[[steps]]\nseconds = inf");
    assert_mentions(&refusal(&["test", endless.to_str().unwrap()]), &["line 2", "`seconds` has inf"]);
    // Only there do files of this size take no room.
    if cfg!(target_os = "linux") {
        assert_mentions(&refusal(&["spatial_snapshot", "--clip", &sparse("long.stageclip", 5 << 30)]), &["4 GB"]);
        assert_mentions(&refusal(&["spatial_snapshot", "--clip", &sparse("film.mkv", 3 << 30)]), &["not a Stage clip"]);
        assert_mentions(&refusal(&["scene_read", "--scene-path", &sparse("game/long.tscn", 513 << 20)]), &["512 MB"]);
    }
    let ops = vec![json!({ "op": "node_remove" }); 2001];
    let edit = json!({ "project": project, "scene_path": "main.tscn", "ops": ops });
    assert_mentions(&sandbox.agent().error("scene_edit", edit), &["2000"]);
}

#[test]
fn one_callers_many_connections_shut_others_out_only_for_a_moment() {
    let agent = playing(GAME);
    let mut streams: Vec<_> = (0..140).map(|_| connect(&agent)).collect();
    eventually("a command gets through", || agent.sandbox.run(&["game", "--action", "status"]).0 == 0);
    eventually("all but a few are closed", || {
        streams.retain(framing::is_quiet);
        streams.len() == 4
    });
}
