//! A game's vital signs, its start and its end.

use crate::clock::physics_rate;
use crate::engine::window::is_headless;
use crate::engine::window::root_of;
use crate::runtime::Game;
use crate::tools::Session;
use godot::classes::performance::Monitor;
use godot::classes::{InputMap, Performance};
use godot::prelude::*;
use stage_model::draft::Draft;
use stage_model::show::{self, Fields};
use stage_model::{Result, fail, fields};
use stage_wire::message::{Answer, Close, PROGRESS_INTERVAL, TIME_TO_QUIT};
use std::thread;
use std::time::{Duration, Instant};

pub fn settle(session: &mut Session) -> Result<Answer> {
    let mut last_progress = Instant::now();
    while session.shared.settled.get().is_none() {
        thread::sleep(Duration::from_millis(1));
        if last_progress.elapsed() > PROGRESS_INTERVAL {
            last_progress = Instant::now();
            if !session.progress(0, 0) {
                fail!("The game is still starting.");
            }
        }
    }
    session.shared.settled.wait().clone()?;
    session.on_main(|game| Ok(Answer::Draft(describe(game))))
}

pub fn status(session: &mut Session) -> Result<Answer> {
    session.on_main(|game| {
        let mut draft = describe(game);
        let milliseconds = |time: Duration| show::significant(time.as_secs_f64() * 1000.0);
        let monitor = |monitor| Performance::singleton().get_monitor(monitor);
        let [own, added] = game.cost().per_frame().map(milliseconds);
        draft.head.extend(fields! {
            "timestamp_ms": game.index.frame().time_ms.round() as u64,
            "frame_ms": own,
            "stage_ms": { "per_frame": added, "last_call": milliseconds(game.cost().last_call) },
            "draw_calls": show::number(monitor(Monitor::RENDER_TOTAL_DRAW_CALLS_IN_FRAME)),
            "orphan_count": show::number(monitor(Monitor::OBJECT_ORPHAN_NODE_COUNT)),
        });
        Ok(Answer::Draft(draft))
    })
}

fn describe(game: &Game) -> Draft {
    let size = root_of(&game.tree).get_visible_rect().size;
    let mut draft = Draft::new(fields! {
        "pid": std::process::id(),
        "scene": game.tree.get_current_scene().map(|scene| scene.get_scene_file_path().to_string()),
        "physics_rate": physics_rate(),
        "frozen": game.clock.is_frozen(),
        "paused": game.tree.is_paused(),
        "headless": is_headless(),
        "viewport": show::vector(&[size.x, size.y], 0),
        "node_count": game.index.frame().nodes.len(),
    });
    draft.head.extend(game.shared.launch.as_ref().map(|launch| ("seed".into(), launch.seed.into())));
    draft.head.extend(crate::engine::editor::instance(&game.tree));
    let mut lacks = crate::engine::unsupported::lacks();
    let is_occluded = game.display.stands_in_for_notifiers() && root_of(&game.tree).is_using_occlusion_culling();
    lacks.extend(is_occluded.then_some("visibility notifiers fire behind occluders too"));
    draft.head.extend((!lacks.is_empty()).then(|| ("differs".into(), lacks.into())));
    draft.head.insert("input_actions".into(), serde_json::json!([]));
    // Every project has dozens of ui_ actions.
    let actions = InputMap::singleton().get_actions();
    actions
        .iter_shared()
        .map(|action| action.to_string())
        .filter(|action| !action.starts_with("ui_"))
        .for_each(|action| draft.push("input_actions", action));
    draft
}

pub fn close(session: &mut Session, Close { quit_after, kills }: Close) -> Result<Answer> {
    let shared = session.shared;
    let asked = session.on_main(move |game| {
        game.ask_to_close(quit_after);
        Ok(Fields::new().into())
    });
    if kills {
        let patience = if asked.is_ok() { TIME_TO_QUIT } else { Duration::ZERO };
        thread::spawn(move || {
            thread::sleep(patience);
            crate::runtime::closing::note_exit(shared, "was killed, since it did not quit".into(), false);
            crate::engine::logger::flush();
            std::process::abort();
        });
    }
    asked
}

pub fn identity(shared: &stage_probe_core::shared::Shared) -> Fields {
    fields! { "protocol": stage_wire::message::PROTOCOL, "game": shared.dir.id(), "pid": std::process::id(), "project": shared.project }
}
