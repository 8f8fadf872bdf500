//! A game's end: asking it to close as a person would, and noticing that it is on its way out.

use crate::engine::unsupported::methods::{Hook, intercept};
use crate::engine::unsupported::require;
use crate::engine::window::root_of;
use crate::runtime::Game;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use stage_home::game_dir::{Exit, LastFrame, Record};
use stage_probe_core::lock::Lock;
use stage_probe_core::shared::Shared;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// For so long after a request, a game that runs on is taken to be closing.
const ANSWER_TIME: Duration = Duration::from_secs(2);
/// A second request within this time would start a second save in the middle of the first.
const REPEAT_TIME: Duration = Duration::from_secs(60);

static REQUESTED_AT: Lock<Option<Instant>> = Lock::new(None);
static IS_QUITTING: AtomicBool = AtomicBool::new(false);
static HAS_ENDED: AtomicBool = AtomicBool::new(false);

pub struct Closing {
    is_sent: bool,
    until: Instant,
    /// The game is made to quit then, whether or not it agrees.
    insists: bool,
}

pub fn listen_for_quit() {
    let tell = Hook::After(|_| IS_QUITTING.store(true, Ordering::Relaxed));
    require(intercept("SceneTree", "quit", 1995695955, tell), "a step in which the game quits answers with an error");
}

/// The game has called `quit()`, so this frame or the next is its last.
pub fn is_quitting() -> bool {
    IS_QUITTING.load(Ordering::Relaxed)
}

/// It is quitting, or was just asked to.
pub fn may_be_saving() -> bool {
    is_quitting() || REQUESTED_AT.lock().is_some_and(|at| at.elapsed() < REPEAT_TIME)
}

/// The main loop is over.
pub fn has_ended() -> bool {
    HAS_ENDED.load(Ordering::Relaxed)
}

pub fn note_last_frame(shared: &Shared) {
    shared.dir.write(&LastFrame(shared.tick())).ok();
    HAS_ENDED.store(true, Ordering::Relaxed);
    if shared.launch.is_none() {
        note_exit(shared, format!("was closed at frame {}", shared.tick()), true);
    }
}

/// Tells an orderly end from a crash, for a game that has no supervisor to do so.
pub fn note_exit(shared: &Shared, how: String, in_good_order: bool) {
    shared.dir.write(&Exit { project: shared.project.clone(), how, crashed: false, status: None, in_good_order }).ok();
    shared.dir.remove::<Record>();
    std::fs::remove_dir_all(shared.dir.journal()).ok();
}

impl Game {
    /// The request is sent once this call has been answered, since the game may take long over it.
    pub fn ask_to_close(&mut self, quit_after: Option<Duration>) {
        self.end_step("the game was asked to close".into());
        self.clock.run(1.0);
        let until = Instant::now() + quit_after.unwrap_or(ANSWER_TIME);
        self.closing = Some(Closing { is_sent: may_be_saving(), until, insists: quit_after.is_some() });
    }

    pub fn go_on_closing(&mut self) {
        let Some(closing) = &mut self.closing else { return };
        if !std::mem::replace(&mut closing.is_sent, true) {
            *REQUESTED_AT.lock() = Some(Instant::now());
            let mut root = root_of(&self.tree);
            tell_of_close_request(root.clone().upcast());
            root.emit_signal("close_requested", &[]);
        } else if self.closing.take_if(|closing| Instant::now() > closing.until).is_some_and(|it| it.insists) {
            self.tree.quit();
        }
    }
}

/// As the engine does, this leaves out other windows, which would take it for their own.
fn tell_of_close_request(root: Gd<Node>) {
    let mut waiting = vec![root];
    while let Some(mut node) = waiting.pop() {
        if node.is_instance_valid() {
            node.notify(NodeNotification::WM_CLOSE_REQUEST);
        }
        if node.is_instance_valid() {
            let children: Vec<_> = node.get_children_ex().include_internal(true).done().iter_shared().collect();
            waiting.extend(children.into_iter().rev().filter(|child| !child.is_class("Window")));
        }
    }
}
