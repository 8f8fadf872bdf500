//! What conditions read in the live game.

use crate::engine::enums;
use crate::engine::properties;
use crate::events;
use crate::objects::property_path;
use crate::objects::values;
use crate::runtime::Game;
use godot::prelude::*;
use serde_json::Value;
use stage_model::condition::Facts;
use stage_model::estimate::allowance;
use stage_model::frame::{Change, Frame};
use stage_model::node::NodeId;
use stage_model::perspective::Spot;
use stage_model::{Failure, Result, event, field, suggest};

/// Some thousands of numbers.
const WHOLE_VALUE_TOKENS: usize = 20_000;

impl Game {
    fn engine_value(&self, id: NodeId, path: &[String]) -> Result<Variant> {
        let found = property_path::read(&self.index, self.index.node(id), path);
        Ok(found.map_err(|failure| Failure::new(format!("{}: {failure}", self.index.frame().path(id))))?.value)
    }

    /// A property as the engine has it now, whatever a frame holds; a large one shortened.
    pub fn read_property(&self, id: NodeId, path: &[String]) -> Result<Value> {
        Ok(values::read(&self.index, &self.engine_value(id, path)?, allowance::CONDITION_VALUE))
    }

    /// A condition on the start of a value would come out wrong.
    fn read_whole(&self, id: NodeId, path: &[String]) -> Result<Value> {
        let readout = self.index.facts(id).readouts.iter().find(|it| it.costly && path == [it.property]);
        let value = readout.map_or_else(|| self.engine_value(id, path), |it| Ok(it.read(self.index.node(id))))?;
        match value.get_type() {
            VariantType::STRING | VariantType::STRING_NAME => Ok(value.stringify().to_string().into()),
            VariantType::OBJECT => Ok(values::read(&self.index, &value, allowance::CONDITION_VALUE)),
            _ => values::read_whole(&self.index, &value, WHOLE_VALUE_TOKENS).ok_or_else(|| {
                let (node, name) = (self.index.frame().path(id), path.join("."));
                Failure::new(format!("{node}: {name} is too large to read on every tick. Name one item of it."))
            }),
        }
    }
}

impl Facts for Game {
    fn frame(&self) -> &Frame {
        self.index.frame()
    }

    /// The frame is asked first, so that a name means here what it means in a search of the recording.
    fn property(&mut self, id: NodeId, path: &[String]) -> Result<Value> {
        self.index.sample_now(id);
        let frame = self.index.frame();
        let is_whole = !field::is_shortened(frame, id, path);
        is_whole.then(|| field::read(frame, id, path)).flatten().map_or_else(|| self.read_whole(id, path), Ok)
    }

    fn enum_number(&mut self, id: NodeId, path: &[String], name: &str) -> Result<Option<i64>> {
        let Ok(found) = property_path::find(&self.index, self.index.node(id), path) else { return Ok(None) };
        found.owner.try_to().map_or(Ok(None), |owner| enums::number_in(&owner, found.name, &found.value, name))
    }

    fn spot(&mut self, id: NodeId) -> Result<Spot> {
        self.index.spot(id).ok_or_else(|| Failure::new(format!("{} has no position.", self.index.frame().path(id))))
    }

    fn count(&mut self, group: &str) -> usize {
        self.tree.get_node_count_in_group(group) as usize
    }

    fn listen(&mut self, id: NodeId, signal: &str) -> Result<()> {
        let node = self.index.node(id);
        let usual =
            self.shared.recorder.is_on() && self.index.frame().kind(id).signals.iter().any(|usual| usual == signal);
        if usual || self.index.frame().watched.contains_key(&(id, event::listened(signal))) {
            return Ok(());
        }
        if !node.has_signal(signal) {
            let names: Vec<String> =
                properties::declared(node.get_signal_list()).into_iter().map(|signal| signal.name).collect();
            return Err(Failure::new(format!(
                "{}: {}",
                self.index.frame().path(id),
                suggest::unknown("signal", signal, names.iter().map(String::as_str))
            )));
        }
        events::listen(node, signal);
        self.index.change(Change::Watched { id, property: event::listened(signal), value: Some("true".into()) });
        Ok(())
    }

    fn emitted(&mut self, serial: u64, signal: &str) -> bool {
        self.listeners.has_emitted(serial, signal)
    }
}
