//! An agent and a game that share no home, only an address and a key. Two loopback addresses stand in for two machines.

#![cfg(target_os = "linux")]

use crate::support::*;
use serde_json::json;
use std::net::TcpListener;

const KEY: &str = "a secret of enough length";

fn free_address() -> String {
    TcpListener::bind("127.0.0.2:0").unwrap().local_addr().unwrap().to_string()
}

#[test]
fn an_explicit_address_and_key_reach_a_game() {
    let addresses = [free_address(), free_address()];
    let side =
        |variable, key| Sandbox::new().with_variable(variable, addresses.join(",")).with_variable("STAGE_KEY", key);
    let (host, guest) = (side("STAGE_LISTEN", KEY), side("STAGE_CONNECT", KEY));
    let (owner, agent) = (host.agent(), guest.agent());
    assert_mentions(
        &agent.error("spatial_snapshot", json!({})),
        &["No game answers at", &addresses[0], "STAGE_LISTEN"],
    );

    let launch = json!({ "action": "launch", "project": host.project("game", "extends Node2D", "") });
    let first = owner.call("game", launch.clone())["game"].take();
    assert_eq!(keys(&agent.call("spatial_snapshot", json!({}))["nodes"]), ["Main"]);
    assert_eq!(keys(&guest.command("spatial_snapshot", json!({ "game": first }))["nodes"]), ["Main"]);
    assert_eq!(agent.step(3)["stepped"], 3);
    for (key, cause) in [("another secret, just as long", "refused the key"), ("short", "16 to 256")] {
        assert_mentions(
            &side("STAGE_CONNECT", key).agent().error("spatial_snapshot", json!({})),
            &[cause, "STAGE_KEY"],
        );
    }

    let second = owner.call("game", launch)["game"].take();
    let games = agent.call("game", json!({ "action": "list" }))["games"].take();
    assert_eq!(json!(column(&games, "game")), json!([first, second]));
    assert_eq!(column(&games, "address"), addresses);
    agent.call("game", json!({ "action": "stop", "game": first }));
    assert_eq!(agent.call("game", json!({ "action": "status" }))["game"], second);
    owner.call("game", json!({ "action": "stop", "game": second }));
    eventually("the game is missed", || agent.call("game", json!({ "action": "list" }))["games"] == json!([]));
}

#[test]
fn without_a_good_key_a_game_listens_on_its_own_port_only() {
    let address = free_address();
    let host = Sandbox::new().with_variable("STAGE_LISTEN", &address).with_variable("STAGE_KEY", "short");
    let agent = host.playing(&host.project("game", "extends Node2D", ""));
    assert_mentions(&agent.text("logs", json!({})), &["STAGE_KEY", "only from this machine"]);
    assert!(TcpListener::bind(&address).is_ok());
}
