//! What conditions read in a recording.

use super::recorded;
use crate::condition::Facts;
use crate::filter::Vocabulary;
use crate::frame::Frame;
use crate::node::NodeId;
use crate::perspective::Spot;
use crate::recording::Moment;
use crate::{Failure, Result, event, fail, field, suggest};
use serde_json::Value;

pub struct Recorded<'a> {
    pub moment: &'a Moment<'a>,
    pub vocabulary: &'a Vocabulary,
}

impl Facts for Recorded<'_> {
    fn frame(&self) -> &Frame {
        self.moment.frame
    }

    fn property(&mut self, id: NodeId, path: &[String]) -> Result<Value> {
        recorded(self.frame(), id, path)
    }

    fn enum_number(&mut self, id: NodeId, path: &[String], name: &str) -> Result<Option<i64>> {
        let variable = self.frame().kind(id).script.clone().zip(Some(path.join(".")));
        let holds_number = || field::read(self.frame(), id, path).is_some_and(|value| value.is_i64());
        let choices = variable.and_then(|variable| self.vocabulary.enums.get(&variable)).filter(|_| holds_number());
        choices.map_or(Ok(None), |choices| choices.number(name))
    }

    fn spot(&mut self, id: NodeId) -> Result<Spot> {
        let frame = self.frame();
        recorded(frame, id, &["global_position".into()])?;
        Spot::of_node(frame, id).ok_or_else(|| Failure::new(format!("{} is in no world.", frame.path(id))))
    }

    fn count(&mut self, group: &str) -> usize {
        self.frame().group_size(group)
    }

    fn listen(&mut self, id: NodeId, signal: &str) -> Result<()> {
        let frame = self.frame();
        let (serial, signals) = (frame.node(id).serial, &frame.kind(id).signals);
        if signals.iter().any(|known| known == signal) || frame.watched.contains_key(&(serial, event::listened(signal)))
        {
            return Ok(());
        }
        let unknown = suggest::unknown("recorded signal", signal, signals.iter().map(String::as_str));
        fail!(
            "{unknown} Other signals of {} are recorded once a spatial_watch condition names them; set from_frame after that.",
            frame.path(id)
        )
    }

    fn emitted(&self, serial: u64, signal: &str) -> bool {
        self.moment.events().any(|event| event.is_signal(serial, signal))
    }
}
