//! What conditions read in the live game.

use crate::game::Game;
use crate::{enums, listeners, properties, property_path, values};
use serde_json::Value;
use stage_model::condition::Facts;
use stage_model::estimate::allowance;
use stage_model::frame::{Change, Frame};
use stage_model::node::NodeId;
use stage_model::perspective::Spot;
use stage_model::{Failure, Result, event, field, suggest};

impl Game {
    /// A property as the engine has it now, whatever a frame holds.
    pub fn read_property(&self, id: NodeId, path: &[String]) -> Result<Value> {
        let found = property_path::read(&self.index, self.index.node(id), path)
            .map_err(|failure| Failure::new(format!("{}: {failure}", self.index.frame.path(id))))?;
        Ok(values::read(&self.index, &found.value, allowance::CONDITION_VALUE))
    }
}

impl Facts for Game {
    fn frame(&self) -> &Frame {
        &self.index.frame
    }

    /// The frame is asked first, so that a name means here what it means in a search of the recording.
    fn property(&mut self, id: NodeId, path: &[String]) -> Result<Value> {
        self.index.sample_now(id);
        let shortened = |value: &Value| value.as_str().is_some_and(|text| text.ends_with('…'));
        field::read(&self.index.frame, id, path)
            .filter(|value| !shortened(value))
            .map_or_else(|| self.read_property(id, path), Ok)
    }

    fn enum_number(&mut self, id: NodeId, path: &[String], name: &str) -> Result<Option<i64>> {
        let Ok(found) = property_path::find(&self.index, self.index.node(id), path) else { return Ok(None) };
        found.owner.try_to().map_or(Ok(None), |owner| enums::number_in(&owner, found.name, &found.value, name))
    }

    fn spot(&mut self, id: NodeId) -> Result<Spot> {
        self.index.spot(id).ok_or_else(|| Failure::new(format!("{} has no position.", self.index.frame.path(id))))
    }

    fn count(&mut self, group: &str) -> usize {
        self.tree.get_node_count_in_group(group) as usize
    }

    fn listen(&mut self, id: NodeId, signal: &str) -> Result<()> {
        let (node, serial) = (self.index.node(id), self.index.frame.node(id).serial);
        let usual =
            self.shared.recorder.is_on() && self.index.frame.kind(id).signals.iter().any(|usual| usual == signal);
        if usual || self.index.frame.watched.contains_key(&(serial, event::listened(signal))) {
            return Ok(());
        }
        if !node.has_signal(signal) {
            let names: Vec<String> =
                properties::declared(node.get_signal_list()).into_iter().map(|signal| signal.name).collect();
            return Err(Failure::new(format!(
                "{}: {}",
                self.index.frame.path(id),
                suggest::unknown("signal", signal, names.iter().map(String::as_str))
            )));
        }
        listeners::listen(node, signal);
        self.index.change(Change::Watched { serial, property: event::listened(signal), value: Some("true".into()) });
        Ok(())
    }

    fn emitted(&self, serial: u64, signal: &str) -> bool {
        self.listeners.emitted.iter().any(|(emitter, name)| *emitter == serial && **name == *signal)
    }
}
