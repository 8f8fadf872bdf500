//! What conditions read in a recording, and when that may not be the whole truth.

use super::{GAP_REASON, recorded};
use crate::condition::Facts;
use crate::frame::Frame;
use crate::node::NodeId;
use crate::perspective::Spot;
use crate::recording::{Moment, STILL_AFTER_TICKS};
use crate::{Failure, Result, event, fail, field, suggest};
use rustc_hash::FxHashMap;
use serde_json::Value;

pub struct Recorded<'a> {
    moment: Moment<'a>,
    /// By node, the last tick in which it is known to have changed.
    changed_at: &'a FxHashMap<NodeId, u64>,
    /// Why something that was read may have been otherwise.
    pub doubt: Option<String>,
}

impl<'a> Recorded<'a> {
    pub fn new(moment: Moment<'a>, changed_at: &'a FxHashMap<NodeId, u64>) -> Self {
        Self { moment, changed_at, doubt: None }
    }

    fn doubt_state(&mut self, id: NodeId) {
        let Moment { frame, lag, .. } = self.moment;
        let is_still = self.changed_at.get(&id).is_none_or(|tick| frame.tick >= tick + STILL_AFTER_TICKS);
        if lag > 0 && is_still && !frame.watched.contains_key(&(id, event::NEVER_STILL.into())) {
            let (name, turns) = (frame.name(id), lag + 1);
            self.doubt
                .get_or_insert_with(|| format!("{name} was read every {turns} ticks while still; a watch reads each"));
        }
    }

    fn doubt_value(&mut self, id: NodeId, path: &[String]) {
        let frame = self.moment.frame;
        if field::is_shortened(frame, id, path) {
            self.doubt.get_or_insert_with(|| format!("only the start of {} was recorded", path.join(".")));
        } else if frame.kind(id).read_in_turns.contains(&path[0]) {
            self.doubt.get_or_insert_with(|| format!("this clip has {} only now and then", path[0]));
        }
    }
}

impl Facts for Recorded<'_> {
    fn frame(&self) -> &Frame {
        self.moment.frame
    }

    fn property(&mut self, id: NodeId, path: &[String]) -> Result<Value> {
        let value = recorded(self.frame(), id, path)?;
        self.doubt_value(id, path);
        self.doubt_state(id);
        Ok(value)
    }

    fn enum_number(&mut self, id: NodeId, path: &[String], name: &str) -> Result<Option<i64>> {
        let holds_number = || field::read(self.frame(), id, path).is_some_and(|value| value.is_i64());
        let choices = self.frame().kind(id).enums.get(&path.join(".")).filter(|_| holds_number());
        choices.map_or(Ok(None), |choices| choices.number(name))
    }

    fn spot(&mut self, id: NodeId) -> Result<Spot> {
        let frame = self.moment.frame;
        recorded(frame, id, &["global_position".into()])?;
        self.doubt_state(id);
        Spot::of_node(frame, id).ok_or_else(|| Failure::new(format!("{} is in no world.", frame.path(id))))
    }

    fn count(&mut self, group: &str) -> usize {
        self.frame().group_size(group)
    }

    fn listen(&mut self, id: NodeId, signal: &str) -> Result<()> {
        let frame = self.moment.frame;
        let signals = &frame.kind(id).signals;
        if signals.iter().any(|known| known == signal) || frame.watched.contains_key(&(id, event::listened(signal))) {
            return Ok(());
        }
        self.doubt.get_or_insert_with(|| format!("{signal} is recorded only while a watch names it"));
        let unknown = suggest::unknown("recorded signal", signal, signals.iter().map(String::as_str));
        fail!(
            "{unknown} Other signals of {} are recorded once a spatial_watch condition names them; set from_frame after that.",
            frame.path(id)
        )
    }

    fn emitted(&mut self, serial: u64, signal: &str) -> bool {
        let Moment { frame, events, newest_before, .. } = self.moment;
        if events.iter().any(|event| event.is_signal(serial, signal)) {
            return true;
        }
        if events.iter().any(event::Event::is_gap) {
            self.doubt.get_or_insert_with(|| GAP_REASON.into());
        } else if signal.ends_with("_exited") && events.iter().any(|event| event.kind == event::EventKind::Free) {
            self.doubt.get_or_insert_with(|| "an exit that comes of freeing or removing a node is not recorded".into());
        } else if serial > newest_before && frame.by_serial(serial).is_some_and(|id| frame.kind(id).is_unheard_on_entry)
        {
            self.doubt
                .get_or_insert_with(|| "a signal that a node emitted as it entered the tree was not heard".into());
        }
        false
    }
}
