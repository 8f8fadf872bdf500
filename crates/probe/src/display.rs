//! The window, and standing in for it: a game must play alike whether its frames are drawn or not.

pub mod mouse;
mod notifiers;
mod sink;

use crate::engine::unsupported::signals::overhear;
use crate::engine::window::is_headless;
use crate::index::Index;
use godot::classes::{DisplayServer, Engine, RenderingServer, Window};
use godot::prelude::*;
use notifiers::Notifiers;
use stage_model::node::NodeId;
use stage_wire::message::PROGRESS_INTERVAL;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Between two pictures of a game that is frozen or flat out.
const SLOW_REDRAW: Duration = Duration::from_millis(200);
const WINDOW_EVENT_INTERVAL: Duration = Duration::from_millis(16);
/// A game also runs on just before it is closed, and must not snatch the pointer for that moment.
const MOUSE_HANDOVER: Duration = Duration::from_millis(250);

static CLOSE_REQUESTED: AtomicBool = AtomicBool::new(false);

pub struct Display {
    pub headless: bool,
    pub acted_since_frame: bool,
    /// Stage chooses which frames are drawn.
    paces_drawing: bool,
    notifiers: Option<Notifiers>,
    sink: sink::Sink,
    refresh_interval: Duration,
    drawn_at: Instant,
    draw_due: Instant,
    frames_drawn: i32,
    is_idle: bool,
    /// When the game was last frozen or stepped.
    driven_at: Instant,
}

impl Display {
    pub fn new(root: Gd<Window>, own_clock: bool) -> Self {
        let headless = is_headless();
        overhear(&root, "close_requested", |_| CLOSE_REQUESTED.store(true, Ordering::Relaxed));
        let rate = if headless { 0.0 } else { DisplayServer::singleton().screen_get_refresh_rate() };
        Self {
            headless,
            acted_since_frame: false,
            paces_drawing: own_clock && !headless,
            notifiers: (own_clock || headless).then(Notifiers::default),
            sink: sink::Sink::new(root),
            refresh_interval: Duration::from_secs_f32(1.0 / if rate >= 24.0 { rate } else { 60.0 }),
            drawn_at: Instant::now(),
            draw_due: Instant::now(),
            frames_drawn: 0,
            is_idle: false,
            driven_at: Instant::now(),
        }
    }

    pub fn stands_in_for_notifiers(&self) -> bool {
        self.notifiers.is_some()
    }

    pub fn notice(&mut self, index: &Index, id: NodeId) {
        if let Some(notifiers) = &mut self.notifiers {
            notifiers.notice(index, id);
        }
    }

    /// Does what drawing the frame would have done to the game, and says whether any of the game's code may have run.
    pub fn stand_in(&mut self, index: &mut Index) -> bool {
        let Some(notifiers) = &mut self.notifiers else { return false };
        let mut acted = notifiers.update(index, self.headless);
        let frames_drawn = Engine::singleton().get_frames_drawn();
        let mut server = RenderingServer::singleton();
        if std::mem::replace(&mut self.frames_drawn, frames_drawn) != frames_drawn {
            self.drawn_at = Instant::now();
            return acted;
        }
        thread_local!(static SIGNALS: std::mem::ManuallyDrop<[StringName; 2]> = std::mem::ManuallyDrop::new(["frame_pre_draw".into(), "frame_post_draw".into()]));
        SIGNALS.with(|signals| {
            // Whoever waits for a drawn frame may go on to read its pixels.
            if !self.headless && server.has_connections(&signals[1]) {
                acted = true;
                return server.force_draw_ex().swap_buffers(false).done();
            }
            for signal in signals.iter() {
                if server.has_connections(signal) {
                    acted = true;
                    server.emit_signal(signal, &[]);
                }
            }
        });
        acted
    }

    pub fn plan_next_frame(&mut self, speed: f64) {
        if !self.paces_drawing {
            return;
        }
        let now = Instant::now();
        // A little early is on time, or a game at the display's own rate would lose every other picture.
        let is_due = match speed.is_infinite() {
            true => now > self.drawn_at + SLOW_REDRAW,
            false => now + self.refresh_interval / 4 >= self.draw_due,
        };
        if is_due {
            self.draw_due = self.draw_due.max(now - self.refresh_interval / 4) + self.refresh_interval;
        }
        // In the time of the few frames that are drawn, it would pass for a spike of the game's.
        let is_hurried = speed > 1.0;
        if is_due && is_hurried {
            self.draw_now();
        }
        RenderingServer::singleton().set_render_loop_enabled(is_due && !is_hurried);
    }

    /// Draws the game as it is now, without its hearing of it.
    pub fn draw_now(&mut self) {
        let mut server = RenderingServer::singleton();
        server.set_block_signals(true);
        stage_probe_core::patience::patiently(|| server.force_draw());
        server.set_block_signals(false);
        self.drawn_at = Instant::now();
    }

    pub fn drop_real_input(&mut self) {
        if !self.headless {
            self.sink.drain();
        }
    }

    pub fn idle_interval(&self) -> Duration {
        if self.headless { PROGRESS_INTERVAL } else { WINDOW_EVENT_INTERVAL }
    }

    /// Keeps a frozen game's window alive, and says whether someone is closing it.
    pub fn idle(&mut self) -> bool {
        if self.headless {
            return false;
        }
        if !std::mem::replace(&mut self.is_idle, true) {
            // Soon, but not at once: steps often follow each other closely.
            self.draw_due = Instant::now() + SLOW_REDRAW / 4;
        }
        self.share_mouse(true);
        CLOSE_REQUESTED.store(false, Ordering::Relaxed);
        self.drop_real_input();
        if Instant::now() > self.draw_due {
            self.draw_now();
            self.draw_due = self.drawn_at + SLOW_REDRAW * 2;
        }
        CLOSE_REQUESTED.load(Ordering::Relaxed)
    }

    pub fn thaw(&mut self) {
        if std::mem::take(&mut self.is_idle) {
            self.draw_due = Instant::now();
        }
    }

    /// The person has the mouse once the game has run by itself in a window for a moment.
    pub fn share_mouse(&mut self, is_driven: bool) {
        if is_driven {
            self.driven_at = Instant::now();
            mouse::take_over();
        } else if !self.headless && self.driven_at.elapsed() > MOUSE_HANDOVER {
            mouse::hand_back();
        }
    }
}
