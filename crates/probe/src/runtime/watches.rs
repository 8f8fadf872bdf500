//! Properties that are recorded, and conditions that are checked, on every tick.

use crate::runtime::Game;
use serde_json::Value;
use stage_model::condition::{Condition, Verdict};
use stage_model::event::{Event, EventKind};
use stage_model::frame::{Change, Frame};
use stage_model::history::Unknown;
use stage_model::reference::Binding;
use stage_model::show::{Fields, shorten};
use stage_model::{Result, field, fields, refuse};
use stage_probe_core::panics;

pub struct Watch {
    pub id: u32,
    pub caller: String,
    pub node: Option<Binding>,
    pub properties: Vec<String>,
    pub condition: Option<Condition>,
    pub freeze: bool,
    pub fired_at: Option<u64>,
    /// The ticks in which its condition may have held unseen.
    pub unknown: Unknown,
    /// Why it could not be read, the last time.
    pub trouble: Option<String>,
}

#[derive(Default)]
pub struct Watches {
    list: Vec<Watch>,
    added: u32,
    /// A scenario's expectations, whose signals count from its start.
    expectations: Vec<Condition>,
}

impl Watches {
    pub fn disarm(&mut self, caller: &str) {
        self.list.iter_mut().filter(|watch| watch.caller == caller).for_each(|watch| watch.freeze = false);
    }
}

impl Watch {
    pub fn record(&mut self, game: &mut Game) -> Result<()> {
        let Some(binding) = &mut self.node else { return Ok(()) };
        let Some(id) = binding.get(game.index.frame())? else { return Ok(()) };
        game.index.pin(id);
        let mut trouble = None;
        for path in self.properties.iter().map(|property| field::split(property)) {
            // What a state holds is recorded already, and exactly.
            let key = (id, path.join(":"));
            if game.index.frame().kind(id).value_names().any(|name| *name == path[0])
                && !game.index.frame().watched.contains_key(&key)
                && field::read(game.index.frame(), id, &path).is_some()
            {
                continue;
            }
            // What can no longer be read must not keep its last value, nor hold up the rest.
            let value = game.read_property(id, &path).map_err(|failure| _ = trouble.get_or_insert(failure)).ok();
            if game.index.frame().watched.get(&key) != value.as_ref() {
                game.index.change(Change::Watched { id, property: key.1, value: value.map(|value| value.to_string()) });
            }
        }
        trouble.map_or(Ok(()), Err)
    }

    fn forget(&self, game: &mut Game) {
        let Some(id) = self.node.as_ref().and_then(|binding| binding.last_node(game.index.frame())) else { return };
        for property in self.properties.iter().map(|property| field::split(property).join(":")) {
            if game.index.frame().watched.contains_key(&(id, property.clone())) {
                game.index.change(Change::Watched { id, property, value: None });
            }
        }
    }

    fn check(&mut self, game: &mut Game) -> Result<()> {
        panics::test_point("watch", game.index.frame().tick);
        self.record(game)?;
        let Some(condition) = &mut self.condition else { return Ok(()) };
        if self.fired_at.is_some() {
            // Its signals stay recorded, on a node that has taken the place of the first too.
            return condition.follow_signals(game);
        }
        if let Some(why) = condition.missed_state(game.index.frame()) {
            self.unknown.add(game.index.frame().tick, &why);
        }
        if condition.evaluate(game)? == Verdict::Holds {
            let tick = game.index.frame().tick;
            self.fired_at = Some(tick);
            game.index.note(Event::new(
                tick,
                EventKind::Marker,
                format!("watch {}: {}", self.id, shorten(&condition.source, 80)),
            ));
            if self.freeze {
                match &mut game.step {
                    Some(step) => step.interruption = Some(format!("watch {} froze the game", self.id)),
                    None => game.clock.freeze(&self.caller),
                }
            }
        }
        Ok(())
    }

    pub fn shown(&mut self, frame: &Frame) -> Fields {
        let mut shown = fields! { "id": self.id };
        if let Some(binding) = &mut self.node {
            let id = binding.get(frame).ok().flatten();
            let value = |property: &str| {
                id.and_then(|id| field::read(frame, id, &field::split(property))).unwrap_or(Value::Null)
            };
            let values: Fields = self.properties.iter().map(|property| (property.clone(), value(property))).collect();
            shown.extend(
                fields! { "node": id.map_or(binding.reference.clone(), |id| frame.path(id)), "properties": values },
            );
            shown.extend(id.is_none().then(|| ("gone".into(), true.into())));
        }
        if let Some(Condition { source, .. }) = &self.condition {
            shown.extend(
                fields! { "condition": shorten(source, 200), "freeze": self.freeze, "fired_at": self.fired_at },
            );
        }
        shown.extend(self.unknown.shown());
        shown.extend(self.trouble.as_deref().map(|trouble| ("trouble".into(), shorten(trouble, 200).into())));
        shown
    }
}

impl Game {
    pub fn next_watch_id(&mut self) -> u32 {
        self.watches.added += 1;
        self.watches.added
    }

    pub fn keep_watch(&mut self, watch: Watch) {
        self.watches.list.push(watch);
    }

    pub fn watch_ids(&self) -> Vec<u32> {
        self.watches.list.iter().map(|watch| watch.id).collect()
    }

    pub fn shown_watches(&mut self) -> Vec<Fields> {
        self.watches.list.iter_mut().map(|watch| watch.shown(self.index.frame())).collect()
    }

    /// Gives their ids.
    pub fn remove_watches(&mut self, is_meant: impl FnMut(&mut Watch) -> bool) -> Vec<u32> {
        let removed: Vec<Watch> = self.watches.list.extract_if(.., is_meant).collect();
        removed.iter().for_each(|watch| watch.forget(self));
        removed.iter().map(|watch| watch.id).collect()
    }

    pub fn expect(&mut self, conditions: Vec<Condition>) {
        self.watches.expectations = conditions;
        self.check_watches();
    }

    pub fn with_expectation<T>(
        &mut self,
        place: usize,
        read: impl FnOnce(&mut Condition, &mut Game) -> Result<T>,
    ) -> Result<T> {
        let mut expectations = std::mem::take(&mut self.watches.expectations);
        let outcome = expectations.get_mut(place).map(|condition| panics::contained(|| read(condition, self)));
        self.watches.expectations = expectations;
        outcome.unwrap_or_else(|| refuse!("There is no expectation {place}."))
    }

    pub fn check_watches(&mut self) {
        let mut watches = std::mem::take(&mut self.watches);
        for watch in &mut watches.list {
            watch.trouble = panics::contained(|| watch.check(self)).err().map(|failure| failure.message);
        }
        // A fault in one shows when it is asked for.
        watches.expectations.iter_mut().for_each(|condition| _ = panics::contained(|| condition.follow_signals(self)));
        self.watches = watches;
    }
}
