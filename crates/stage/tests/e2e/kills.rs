//! Any of the processes is killed at a random moment, and the others cope.

#![cfg(target_os = "linux")]

use crate::support::*;
use rmcp::model::CallToolRequestParams;
use serde_json::{Value, json};
use stage_home::Home;
use stage_home::clips::{self, Clips};
use std::fs;
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const WALKER: &str = "extends Node2D\nfunc _physics_process(_delta):\n\tposition.x += 1\n";
const LEVEL: &str = "[gd_scene format=3]\n\n[node name=\"Level\" type=\"Node2D\"]\nz_index = 1\n";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Victim {
    Game,
    Supervisor,
    Server,
    Command,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Work {
    Launch,
    Step,
    Save,
    Edit,
}

/// The ids and arguments of the processes that have this argument and work in this sandbox, and so are the test's own.
fn processes(sandbox: &Sandbox, argument: &str) -> Vec<(String, Vec<String>)> {
    let folder = sandbox.path("").display().to_string();
    let all = fs::read_dir("/proc").unwrap().flatten().filter_map(|process| {
        let line = fs::read_to_string(process.path().join("cmdline")).ok()?;
        Some((process.file_name().into_string().ok()?, line.split('\0').map(String::from).collect::<Vec<_>>()))
    });
    all.filter(|(_, args)| {
        args.iter().any(|arg| arg.starts_with(&folder)) && args.iter().any(|arg| arg.contains(argument))
    })
    .collect()
}

fn signal(name: &str, pid: &str) {
    Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]).status().unwrap();
}

fn game_ids(agent: &Agent) -> Vec<String> {
    column(&agent.call("game", json!({ "action": "list" }))["games"], "game").into_iter().map(String::from).collect()
}

/// A call under way. It has no outcome if its maker was killed.
struct Pending {
    command: Option<Child>,
    outcome: JoinHandle<Option<Result<String, String>>>,
}

impl Pending {
    fn start(sandbox: &Sandbox, server: Option<&Agent>, tool: &str, arguments: Value) -> Self {
        let Some(server) = server else {
            let mut command =
                sandbox.stage().args([tool, &arguments.to_string()]).stdout(Stdio::piped()).spawn().unwrap();
            let output = command.stdout.take().unwrap();
            let outcome = thread::spawn(move || {
                let reply: Value = serde_json::from_reader(output).ok()?;
                Some(reply["error"].as_str().map_or(Ok(reply.to_string()), |error| Err(error.into())))
            });
            return Self { command: Some(command), outcome };
        };
        let request =
            CallToolRequestParams::new(tool.to_string()).with_arguments(arguments.as_object().unwrap().clone());
        let peer = server.client().peer().clone();
        let outcome = thread::spawn(move || Some(text_of(RUNTIME.block_on(peer.call_tool(request)).ok()?)));
        Self { command: None, outcome }
    }

    fn finish(self) -> Option<Result<String, String>> {
        eventually("the call ends", || self.outcome.is_finished());
        self.command.map(|mut command| command.wait());
        self.outcome.join().unwrap()
    }
}

#[track_caller]
fn assert_explains_the_end(error: &str) {
    assert!(["crashed", "ended while starting", "is not running"].iter().any(|cause| error.contains(cause)), "{error}");
}

fn round(witness: &Agent, work: Work, victim: Victim, random: &mut fastrand::Rng) {
    let (sandbox, project) = (&witness.sandbox, witness.sandbox.path("game"));
    let launch = json!({ "action": "launch", "project": project });
    // A command launches the game, so that any server has only attached to it.
    match (work, game_ids(witness).first()) {
        (Work::Launch, Some(game)) => drop(witness.call("game", json!({ "action": "stop", "game": game }))),
        (Work::Step | Work::Save, None) => drop(sandbox.command("game", launch.clone())),
        _ => {}
    }
    let by_server = victim == Victim::Server || (victim != Victim::Command && random.bool());
    let mut server = by_server.then(|| sandbox.agent());
    let mut start = |server: Option<&Agent>| {
        let edit = json!({ "op": "node_set", "node": ".", "properties": { "z_index": random.u8(1..10) } });
        let (tool, arguments) = match work {
            Work::Launch => ("game", launch.clone()),
            Work::Step => ("play", json!({ "frames": 99_999, "speed": 1, "input": [{ "key": "A", "hold": 99_999 }] })),
            Work::Save => ("history", json!({ "action": "save" })),
            Work::Edit => ("scene_edit", json!({ "project": project, "scene_path": "level.tscn", "ops": [edit] })),
        };
        (Pending::start(sandbox, server, tool, arguments), Duration::from_millis(random.u64(..20).pow(2)))
    };
    let (mut pending, delay) = start(server.as_ref());
    let mark =
        [(Victim::Game, "boot.gd"), (Victim::Supervisor, "supervise")].into_iter().find(|(who, _)| *who == victim);
    mark.inspect(|(_, mark)| eventually("the victim runs", || processes(sandbox, mark).len() == 1));
    let moment = Instant::now() + delay;
    while Instant::now() < moment {
        if matches!(work, Work::Save | Work::Edit) && pending.outcome.is_finished() {
            pending.finish().unwrap().unwrap();
            pending = start(server.as_ref()).0;
        }
        thread::sleep(Duration::from_micros(200));
    }

    let Some((_, mark)) = mark else {
        match &mut server {
            Some(server) => server.server.start_kill().unwrap(),
            None => pending.command.as_mut().unwrap().kill().unwrap(),
        }
        pending.finish();
        return assert_outlives_its_caller(witness, work, victim);
    };
    let folder = processes(sandbox, "supervise").remove(0).1.remove(2);
    let game = folder.rsplit('/').next().unwrap();
    signal("KILL", &processes(sandbox, mark)[0].0);
    if let Err(error) = pending.finish().unwrap() {
        assert_explains_the_end(&error);
    }
    eventually("the game is known to be over", || game_ids(witness).is_empty());
    assert_explains_the_end(&witness.error("spatial_snapshot", json!({ "game": game })));
    let restarted = sandbox.command("game", json!({ "action": "restart", "game": game }));
    eventually("only the new game runs", || {
        processes(sandbox, "boot.gd").iter().map(|(pid, _)| pid.clone()).eq([restarted["pid"].to_string()])
    });
}

fn assert_outlives_its_caller(witness: &Agent, work: Work, victim: Victim) {
    let sandbox = &witness.sandbox;
    let is_frozen = || witness.call("game", json!({ "action": "status" }))["frozen"] == true;
    match (work, victim) {
        (Work::Launch, Victim::Server) => eventually("its game ends", || processes(sandbox, "").is_empty()),
        (Work::Launch, _) => eventually("the game answers, or never began", || {
            processes(sandbox, "").is_empty() || witness.attempt("spatial_snapshot", json!({})).is_ok()
        }),
        (Work::Step, _) => {
            let key_is_up = || witness.eval("Input.is_key_pressed(KEY_A)") == false;
            // A command's step ends frozen however it ends, since the next command may want that frame.
            eventually("it runs on", || victim == Victim::Command || (key_is_up() && !is_frozen()));
            eventually("another can step", || witness.attempt("play", json!({ "frames": 1 })).is_ok() && key_is_up());
            witness.call("play", json!({ "mode": "resume" }));
        }
        (Work::Save, _) => assert!(!is_frozen()),
        (Work::Edit, _) => {
            let level = fs::read_to_string(sandbox.path("game/level.tscn")).unwrap();
            assert!((1..10).any(|z| level == LEVEL.replace("= 1", &format!("= {z}"))), "{level}");
        }
    }
}

#[test]
fn whichever_process_is_killed_the_others_explain_and_nothing_is_left_broken() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let project = sandbox.project("game", WALKER, "");
    let witness = sandbox.standing_in(&project).agent();
    sandbox.write("game/level.tscn", LEVEL);
    // The first edit asks Godot about its classes, which would take up every moment that is tried.
    let edit = json!({ "op": "node_set", "node": ".", "properties": { "z_index": 2 } });
    witness.call("scene_edit", json!({ "project": project, "scene_path": "level.tscn", "ops": [edit] }));
    let victims = [Victim::Game, Victim::Supervisor, Victim::Server, Victim::Command];
    let mut rounds = vec![(Work::Edit, Victim::Server), (Work::Edit, Victim::Command)];
    rounds.extend(
        [Work::Launch, Work::Step, Work::Save].into_iter().flat_map(|work| victims.map(|victim| (work, victim))),
    );
    for _ in 0..fuzz_times() {
        random.shuffle(&mut rounds);
        for &(work, victim) in &rounds {
            println!("{victim:?} during {work:?}");
            round(&witness, work, victim, &mut random);
        }
    }

    game_ids(&witness).iter().for_each(|game| drop(witness.call("game", json!({ "action": "stop", "game": game }))));
    eventually("no process is left", || processes(&sandbox, "").is_empty());
    for clip in Clips(&Home::at(sandbox.path("home"))).list().unwrap() {
        let (last, _) = clips::read(&clip.path).unwrap().recording.frame_at(None).unwrap();
        assert_eq!(last.place(last.resolve("Main").unwrap()).unwrap().physical.position.x, last.tick as f32);
    }
}

#[test]
fn an_engine_that_lost_its_supervisor_while_loading_does_not_join_the_restarted_game() {
    let sandbox = Sandbox::new();
    let gate = sandbox.path("gate");
    // The first game waits at the gate, and has no pipe whose end would end it.
    let script = format!(
        "#!/bin/sh\ncase \"$*\" in *boot.gd*) if mkdir {0}.first; then exec >/dev/null 2>&1\n\
         while [ -d {0}.first -a ! -e {0} ]; do sleep 0.02; done; fi;; esac\nexec {1} \"$@\"\n",
        gate.display(),
        godot().display()
    );
    let slow = sandbox.write("slow-godot", script);
    fs::set_permissions(&slow, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let sandbox = sandbox.with_variable("GODOT", slow.display());
    let arguments = json!({ "action": "launch", "project": sandbox.project("game", WALKER, "") });
    let launch = Pending::start(&sandbox, None, "game", arguments);
    eventually("the engine loads", || gate.with_extension("first").exists());
    let (supervisor, args) = processes(&sandbox, "supervise").remove(0);
    signal("KILL", &supervisor);
    assert_explains_the_end(&launch.finish().unwrap().unwrap_err());
    let restarted = sandbox.command("game", json!({ "action": "restart", "game": args[2].rsplit('/').next() }));
    sandbox.write("gate", "");
    eventually("the first engine ends", || processes(&sandbox, "boot.gd").len() == 1);
    assert_eq!(sandbox.command("game", json!({ "action": "status" }))["pid"], restarted["pid"]);
}

#[test]
fn an_import_that_outlives_its_launch_is_waited_for() {
    let sandbox = Sandbox::new();
    sandbox.write("game/dot.svg", "<svg xmlns='http://www.w3.org/2000/svg' width='4' height='4'/>");
    let project = sandbox.project("game", "extends Node\nvar dot = preload('res://dot.svg')\n", "");
    let launch = || Pending::start(&sandbox, None, "game", json!({ "action": "launch", "project": project }));
    let mut first = launch();
    eventually("the import runs", || !processes(&sandbox, "--import").is_empty());
    first.command.as_mut().unwrap().kill().unwrap();
    first.finish();
    let second = launch();
    eventually("the game starts", || {
        // A process that forks has the same arguments twice for a moment; two imports have two scratch folders.
        let cache = fs::read_dir(sandbox.path("home/cache")).unwrap().flatten();
        let scratch =
            cache.filter(|entry| entry.path().is_dir() && entry.file_name().to_string_lossy().starts_with(".tmp"));
        assert!(scratch.count() <= 1, "a second import began");
        second.outcome.is_finished()
    });
    second.finish().unwrap().unwrap();
}
