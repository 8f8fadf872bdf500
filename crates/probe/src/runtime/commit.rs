//! Handing what changed to the recorder.

use super::Game;
use godot::classes::Performance;
use godot::classes::performance::Monitor;
use godot::obj::Singleton;
use stage_model::event::{Event, EventKind};
use stage_model::recording::Update;

impl Game {
    /// Reads the tick's states. With recording on, gives the lag of those that were not read.
    pub fn sample_tick(&mut self) -> Option<u32> {
        self.shared.recorder.is_on().then(|| {
            self.listeners.note_slide_contacts(&mut self.index);
            self.index.sample_tick()
        })
    }

    /// Hands over all that changed since the last time. `lag` is given at the end of a tick.
    pub fn commit(&mut self, lag: Option<u32>) {
        let (recorder, tick) = (&self.shared.recorder, self.index.frame().tick);
        let errors: Vec<String> = {
            let log = &self.shared.log.lock().0;
            let mark = std::mem::replace(&mut self.errors_noted, log.mark());
            log.errors_since(mark).iter().take(4).map(|entry| entry.message.sentence()).collect()
        };
        errors.into_iter().for_each(|error| self.index.note(Event::new(tick, EventKind::Error, error)));
        let journal = self.index.take_journal();
        if !journal.events.is_empty() {
            self.index.set_event_count(recorder.keep_events(&journal.events));
        }
        let size = journal.changes.len() + journal.states.len() + journal.events.len();
        if !recorder.is_on() || (size == 0 && lag.is_none()) {
            return;
        }
        let figures = lag.map(|_| {
            let monitor = |monitor| Performance::singleton().get_monitor(monitor);
            let [objects, orphans, draws] =
                [Monitor::OBJECT_COUNT, Monitor::OBJECT_ORPHAN_NODE_COUNT, Monitor::RENDER_TOTAL_DRAW_CALLS_IN_FRAME]
                    .map(monitor);
            [self.cost.game_frame.as_micros() as f64, monitor(Monitor::MEMORY_STATIC) / 1024.0, objects, orphans, draws]
                .map(|figure| figure as u32)
        });
        let (changes, states, events) = (journal.changes, journal.states, journal.events);
        let (time_ms, lag) = (self.index.frame().time_ms, lag.unwrap_or(0));
        recorder.hand_over(Update { tick, time_ms, changes, states, events, figures, lag });
    }
}
