//! Eight callers on one game whose truth is known for every frame. A test runs this briefly, and the benchmark at length.

use crate::support::*;
use fastrand::Rng;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

const CALLERS: usize = 8;
/// The other callers are commands.
const SERVERS: usize = 5;
/// As in the game.
const LIFE: u64 = 24;
const ROOMY: usize = 5000;

/// Positions by path.
type Walkers = BTreeMap<String, Value>;

fn walkers_at(frame: u64) -> Walkers {
    let living = (frame + 1).saturating_sub(LIFE).max(1)..=frame;
    living.map(|born| (format!("Main/W{born}"), json!([(frame - born) * 30, born % 10 * 30]))).collect()
}

fn frame_of(reply: &Value) -> u64 {
    reply["frame"].as_u64().unwrap()
}

fn values(value: &Value) -> Vec<&Value> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|all| all.values())).collect()
}

struct Caller {
    number: usize,
    server: Option<Agent>,
    sandbox: Sandbox,
    random: Rng,
    /// What its snapshot and the deltas since have told it.
    known: Walkers,
    tally: u64,
    held_ticks: u64,
}

const CHECKS: [fn(&mut Caller); 14] = [
    Caller::snapshot,
    Caller::delta,
    Caller::delta,
    Caller::step,
    Caller::act,
    Caller::tree,
    Caller::inspect,
    Caller::query,
    Caller::track,
    Caller::search,
    Caller::look_back,
    Caller::watch,
    Caller::map,
    Caller::health,
];

impl Caller {
    fn attempt(&self, tool: &str, mut arguments: Value, budget: usize) -> Result<Value, String> {
        arguments["token_budget"] = budget.into();
        let text = match &self.server {
            Some(server) => server.attempt(tool, arguments)?,
            None => match self.sandbox.run(&[tool, &arguments.to_string()]) {
                (0, reply) => reply.to_string(),
                (_, failure) => return Err(failure.to_string()),
            },
        };
        assert!(tokens(&text) <= budget && !text.contains("new_errors"), "{tool} within {budget}: {text}");
        Ok(serde_json::from_str(&text).unwrap())
    }

    #[track_caller]
    fn call(&self, tool: &str, arguments: Value, budget: usize) -> Value {
        self.attempt(tool, arguments.clone(), budget).unwrap_or_else(|error| panic!("{tool} {arguments}: {error}"))
    }

    /// Half of the replies are cut.
    fn any_budget(&mut self) -> usize {
        if self.random.bool() { ROOMY } else { self.random.usize(200..700) }
    }

    fn assert_shows(snapshot: &Value) {
        let (frame, nodes) = (frame_of(snapshot), values(&snapshot["nodes"]));
        let truth = walkers_at(frame);
        for node in &nodes {
            match node["path"].as_str().unwrap() {
                "Main" => assert_eq!(node["state"]["ticks"], frame),
                path => assert_eq!(Some(&node["global_position"]), truth.get(path), "{snapshot}"),
            }
        }
        let omitted: u64 = values(&snapshot["omitted"]).iter().map(|count| count.as_u64().unwrap()).sum();
        assert!(snapshot["node_count"] == truth.len() + 1 && snapshot["node_count"] == nodes.len() as u64 + omitted);
    }

    fn snapshot(&mut self) {
        let budget = self.any_budget();
        let snapshot = self.call("spatial_snapshot", json!({}), budget);
        Self::assert_shows(&snapshot);
        self.known = walkers_at(frame_of(&snapshot));
    }

    fn learn(&mut self, delta: &Value) {
        let truth = walkers_at(frame_of(delta));
        for path in values(&delta["removed"]).into_iter().map(|path| path.as_str().unwrap()) {
            assert!(self.known.remove(path).is_some() && !truth.contains_key(path), "{path} in {delta}");
        }
        for section in ["added", "changed"] {
            for path in keys(&delta[section]).into_iter().filter(|path| *path != "Main") {
                let position = &delta[section][path]["global_position"];
                let was_known = self.known.insert(path.into(), position.clone()).is_some();
                assert!(was_known == (section == "changed") && truth.get(path) == Some(position), "{path} in {delta}");
            }
        }
        let has_all_changes = keys(&delta["omitted"]).iter().all(|section| ["events", "watched"].contains(section));
        if has_all_changes && delta.get("earlier_changes").is_none() {
            assert_eq!(self.known, truth, "{delta}");
        }
    }

    fn delta(&mut self) {
        let budget = self.any_budget();
        self.learn(&self.call("spatial_delta", json!({}), budget));
    }

    fn step(&mut self) {
        let (frames, key, budget) = (self.random.u64(1..12), char::from(b'A' + self.number as u8), self.any_budget());
        match self.attempt("play", json!({ "frames": frames, "input": [{ "key": key, "hold": 99 }] }), budget) {
            Ok(step) => {
                let cut_short = step["ended"] == "another call resumed the game";
                assert!(step["stepped"] == frames || cut_short, "{frames} frames: {step}");
                self.held_ticks += step["stepped"].as_u64().unwrap();
                self.learn(&step);
                self.call("play", json!({ "mode": "resume" }), 200);
            }
            Err(error) => assert_mentions(&error, &["Another call is stepping"]),
        }
    }

    fn act(&mut self) {
        let action = match self.random.bool() {
            true => json!({ "action": "call_method", "node": "Main", "method": "tally", "args": [self.number] }),
            false => json!({ "action": "eval", "code": format!("tally({})", self.number) }),
        };
        let reply = self.call("spatial_action", action, 200);
        self.tally += 1;
        assert_eq!(reply["value"], json!([self.tally, self.held_ticks, reply["frame"]]), "caller {}", self.number);
    }

    fn tree(&mut self) {
        let found =
            self.call("scene_tree", json!({ "action": "find", "find_by": "group", "find_value": "walkers" }), ROOMY);
        let mut paths = column(&found["nodes"], "path");
        paths.sort();
        assert!(paths.into_iter().eq(walkers_at(frame_of(&found)).keys()), "{found}");
    }

    fn inspect(&mut self) {
        let main = self.call("spatial_inspect", json!({ "node": "Main" }), ROOMY);
        assert!(
            main["state"]["ticks"] == main["frame"] && main["state"]["tallies"][self.number] == self.tally,
            "{main}"
        );
        assert_eq!(keys(&main["children"]).last().unwrap(), &format!("W{}", main["frame"]));
    }

    fn query(&mut self) {
        let query = json!({ "query_type": "nearest", "from": [-9000, 0], "k": 1, "groups": ["walkers"] });
        let nearest = self.call("spatial_query", query, 200);
        assert_eq!(column(&nearest["results"], "path"), [format!("Main/W{}", nearest["frame"])]);
    }

    /// A frame that the recording surely still holds.
    fn lately(&mut self) -> u64 {
        let now = frame_of(&self.call("game", json!({ "action": "status" }), 400));
        now.saturating_sub(self.random.u64(..100)).max(LIFE)
    }

    fn track(&mut self) {
        let query = json!({ "action": "track", "node": "Main", "properties": ["ticks"], "from_frame": self.lately() });
        let track = self.call("history", query, 300);
        let samples = values(&track["samples"]);
        assert!(
            samples.iter().all(|row| row[0] == row[1]) && samples.last().unwrap()[0] == track["to_frame"],
            "{track}"
        );
    }

    fn search(&mut self) {
        let born = self.lately();
        let query = json!({ "action": "find", "condition": format!("exists('Main/W{born}')"), "from_frame": born - 5 });
        let found = self.call("history", query, 300);
        assert_eq!(found["frames"], json!([[born, found["to_frame"].as_u64().unwrap().min(born + LIFE - 1)]]));
    }

    fn look_back(&mut self) {
        let (frame, budget) = (self.lately(), self.any_budget());
        let snapshot = self.call("spatial_snapshot", json!({ "at_frame": frame }), budget);
        assert_eq!(snapshot["frame"], frame);
        Self::assert_shows(&snapshot);
    }

    fn watch(&mut self) {
        let watch =
            self.call("spatial_watch", json!({ "action": "add", "node": "Main", "properties": ["ticks"] }), 200);
        assert_eq!(watch["properties"]["ticks"], watch["frame"]);
        let removed = self.call("spatial_watch", json!({ "action": "remove", "id": watch["id"] }), 200);
        assert_eq!(removed["removed"], json!([watch["id"]]));
    }

    fn map(&mut self) {
        let map = self.call("screenshot", json!({ "view": "map", "max_size": 400 }), 400);
        let truth = walkers_at(frame_of(&map));
        let is_there =
            |label: &&Value| *label == "Main" || truth.contains_key(&format!("Main/{}", label.as_str().unwrap()));
        assert!(values(&map["labels"]).iter().all(is_there), "{map}");
    }

    fn health(&mut self) {
        assert_eq!(self.call("diagnose", json!({}), 600)["causes"], json!([]));
        assert_eq!(self.call("logs", json!({}), 600)["entries"], json!([]));
    }
}

/// The agent that has launched the game, frozen.
pub fn owner(sandbox: &Sandbox) -> Agent {
    sandbox.playing(&sandbox.project("game", include_str!("scenes/procession.gd"), ""))
}

/// Goes on while `more` says so of the rounds that a caller has done, and gives the number of checks passed.
///
/// `meanwhile` is called again and again, with the process ids of the game and the servers.
pub fn soak(owner: &Agent, more: impl Fn(usize) -> bool + Sync, mut meanwhile: impl FnMut(u64, &[u64])) -> usize {
    let sandbox = &owner.sandbox.standing_in(&owner.sandbox.path("game"));
    owner.step(LIFE);
    owner.call("play", json!({ "mode": "resume" }));
    let game = owner.call("game", json!({ "action": "status" }))["pid"].as_u64().unwrap();
    let mut callers: [Caller; CALLERS] = std::array::from_fn(|number| Caller {
        number,
        server: (number < SERVERS).then(|| sandbox.agent()),
        sandbox: sandbox.clone().with_variable("STAGE_CALLER", number),
        random: Rng::with_seed(number as u64),
        known: Walkers::new(),
        tally: 0,
        held_ticks: 0,
    });
    let servers: Vec<u64> =
        callers.iter().filter_map(|caller| Some(caller.server.as_ref()?.server.id()?.into())).collect();
    let (more, one_ended) = (&more, &AtomicBool::new(false));
    std::thread::scope(|scope| {
        let threads = callers.each_mut().map(|caller| {
            scope.spawn(move || {
                let (mut checks, mut rounds) = (CHECKS, 0);
                caller.snapshot();
                while rounds == 0 || (more(rounds) && !one_ended.load(Ordering::Relaxed)) {
                    caller.random.shuffle(&mut checks);
                    checks.iter().for_each(|check| check(caller));
                    rounds += 1;
                }
                caller.act();
                rounds * checks.len()
            })
        });
        while !threads.iter().any(|thread| thread.is_finished()) {
            meanwhile(game, &servers);
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        one_ended.store(true, Ordering::Relaxed);
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}
