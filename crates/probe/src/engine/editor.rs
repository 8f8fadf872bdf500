//! What sets apart a game that the editor started: its debugger, and its sibling instances.

use cpu_time::ProcessTime;
use godot::classes::{EngineDebugger, MultiplayerApi, Os, SceneTree};
use godot::prelude::*;
use stage_model::show::{Fields, shorten};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, thread};

const WATCHED: Duration = Duration::from_millis(200);
/// A halted game only polls the debugger's socket, and uses less of the processor than this while watched.
const ASLEEP: Duration = Duration::from_millis(16);
const ARGS_CHARS: usize = 120;

static DEBUGGED: AtomicBool = AtomicBool::new(false);

pub fn note_debugger() {
    DEBUGGED.store(EngineDebugger::singleton().is_active(), Ordering::Relaxed);
}

/// The engine tells no other thread of a halt, so this goes by whether the process sleeps or works.
pub fn why_stalled() -> &'static str {
    if !DEBUGGED.load(Ordering::Relaxed) {
        return "an endless loop, or a long load";
    }
    let start = ProcessTime::now();
    thread::sleep(WATCHED);
    if start.elapsed() < ASLEEP {
        "halted in the editor's debugger (Continue there resumes it), unless it waits on a lock or a delay"
    } else {
        "it is busy, in an endless loop or a long load, unless the editor's debugger shows a halt"
    }
}

/// What tells this instance from others of the same project.
pub fn instance(tree: &Gd<SceneTree>) -> Fields {
    let os = Os::singleton();
    // What the engine did not take for itself. Under the editor, that is an instance's launch arguments.
    let left_over = os.get_cmdline_args().to_vec().into_iter().filter(|_| DEBUGGED.load(Ordering::Relaxed));
    let args = left_over.filter(|arg| !is_scene_argument(&arg.to_string()));
    let args: Vec<String> = args.chain(os.get_cmdline_user_args().to_vec()).map(|arg| arg.to_string()).collect();
    let features = env::var("GODOT_EDITOR_CUSTOM_FEATURES").unwrap_or_default();
    let texts = [("args", args.join(" ")), ("features", features)].into_iter().filter(|(_, text)| !text.is_empty());
    let mut fields: Fields = texts.map(|(name, text)| (name.into(), shorten(&text, ARGS_CHARS).into())).collect();
    fields.extend(tree.get_multiplayer().and_then(peer_id).map(|id| ("peer".into(), id.into())));
    fields
}

fn is_scene_argument(arg: &str) -> bool {
    arg == "--scene" || arg.starts_with("res://") || arg.starts_with("uid://")
}

fn peer_id(multiplayer: Gd<MultiplayerApi>) -> Option<i32> {
    use godot::classes::multiplayer_peer::ConnectionStatus;
    let peer = multiplayer.get_multiplayer_peer().filter(|peer| !peer.is_class("OfflineMultiplayerPeer"))?;
    (peer.get_connection_status() == ConnectionStatus::CONNECTED).then(|| peer.get_unique_id())
}
