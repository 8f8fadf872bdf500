//! What the recorder has not had yet.

use super::Index;
use rustc_hash::FxHashSet;
use stage_model::event::{Event, EventKind, Party};
use stage_model::frame::Change;
use stage_model::node::{NodeId, Role};
use stage_model::state::State;
use std::sync::Arc;

/// More events than this in one tick are only counted.
const EVENTS_PER_TICK: usize = 256;
/// So that a level coming or going leaves room for what caused it.
const SPAWNS_AND_FREES_PER_TICK: usize = 128;

#[derive(Default)]
pub struct Journal {
    pub changes: Vec<Change>,
    pub states: Vec<(NodeId, Arc<State>)>,
    pub events: Vec<Event>,
    lost_events: usize,
}

impl Index {
    pub fn change(&mut self, change: Change) {
        // An update's states are applied after its changes, so none may outlast its node.
        if let Change::Gone(id) | Change::Unfollowed(id) = change {
            self.journal.states.retain(|(other, _)| *other != id);
        }
        self.frame.apply(&change);
        self.journal.changes.push(change);
    }

    pub fn begin_tick(&mut self, length_ms: f64) {
        self.frame.tick += 1;
        self.frame.time_ms += length_ms;
        self.shared.set_tick(self.frame.tick);
    }

    pub fn set_event_count(&mut self, count: u64) {
        self.frame.event_count = count;
    }

    pub fn party(&self, id: NodeId) -> Party {
        Party { serial: self.frame.node(id).serial, path: self.frame.path(id) }
    }

    pub fn room_for_events(&self) -> usize {
        EVENTS_PER_TICK.saturating_sub(self.journal.events.len())
    }

    pub fn note(&mut self, event: Event) {
        if self.room_for_events() > 0 || event.kind <= EventKind::Error {
            self.journal.events.push(event)
        } else {
            self.note_lost_events(1)
        }
    }

    /// Even where the tick has no room left.
    pub fn note_anyway(&mut self, event: Event) {
        self.journal.events.push(event);
    }

    pub fn event_count(&self) -> usize {
        self.journal.events.len()
    }

    /// Moves the events from this place on before the spawns and frees that they led to.
    pub fn put_first(&mut self, place: usize) {
        let of_the_tree = |event: &&Event| matches!(event.kind, EventKind::Spawn | EventKind::Free | EventKind::Scene);
        let effects = self.journal.events[..place].iter().rev().take_while(of_the_tree).count();
        self.journal.events[place - effects..].rotate_left(effects);
    }

    pub fn note_lost_events(&mut self, count: usize) {
        self.journal.lost_events += count;
    }

    /// One event for each thing that came or went, and none for what it carried along.
    pub(super) fn note_tops(&mut self, kind: EventKind, ids: &[NodeId]) {
        let all: FxHashSet<NodeId> = ids.iter().copied().collect();
        let parents: FxHashSet<NodeId> = ids.iter().map(|&id| self.frame.node(id).parent).collect();
        let mut noted = 0;
        for &id in ids {
            let node = self.frame.node(id);
            if all.contains(&node.parent) || (node.role == Role::Plain && !parents.contains(&id)) {
                continue;
            }
            noted += 1;
            if noted <= SPAWNS_AND_FREES_PER_TICK {
                let node = self.node(id);
                let lives_on = kind == EventKind::Free && node.is_instance_valid() && !node.is_queued_for_deletion();
                let name = if lives_on { "left the tree, not freed" } else { "" };
                self.note(Event { node: Some(self.party(id)), ..Event::new(self.frame.tick, kind, name) });
            } else {
                self.note_lost_events(1);
            }
        }
    }

    pub fn take_journal(&mut self) -> Journal {
        let states = Vec::with_capacity(self.journal.states.len());
        let mut journal = std::mem::replace(&mut self.journal, Journal { states, ..Journal::default() });
        if journal.lost_events > 0 {
            journal.events.push(Event::gap(self.frame.tick, journal.lost_events));
        }
        journal
    }
}
