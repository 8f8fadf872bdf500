//! Clip formats 1 and 2, frozen, and their migration: what such a clip holds is recorded anew.
//!
//! Each of its chunks starts with the whole frame, and has one column of states for each node. Nodes, views and the small
//! enums have the layout that they have in format 3.

use super::stored::{self, TreeEntry, each, take, unpack};
use super::tree::{Skeleton, with_entry};
use super::{Clip, Recorder, Update};
use crate::filter::Vocabulary;
use crate::frame::{self, Frame};
use crate::node::{self, NodeId};
use crate::state::{self, Physical, State};
use crate::{event, table};
use glam::Vec3;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use std::collections::BTreeSet;
use std::sync::Arc;

const WORDS: usize = 24;
const VALUES_CHANGED: u32 = 1 << WORDS;
const MAX_VALUES: usize = 1 << 16;
/// A longer text was cut there, and got an ellipsis.
const TEXT_CHARS: usize = 200;

#[derive(Deserialize)]
struct Body<'a> {
    transcript: String,
    vocabulary: [BTreeSet<String>; 3],
    #[serde(borrow)]
    chunks: Vec<Chunk<'a>>,
}

#[derive(Deserialize)]
struct Chunk<'a> {
    ticks: [u64; 2],
    steps: &'a [u8],
    columns: &'a [u8],
}

#[derive(Deserialize)]
struct Step<'a> {
    tick: u64,
    time_ms: f64,
    #[serde(borrow)]
    changes: Vec<Change<'a>>,
    events: Vec<Event>,
    figures: Option<[u32; 5]>,
    lag: u32,
}

#[derive(Deserialize)]
enum Change<'a> {
    Kind(Box<Kind>),
    Node(NodeId, #[serde(borrow)] stored::Node<'a>),
    Gone(NodeId),
    Unfollowed(NodeId),
    Views(Vec<stored::View>),
    Scene(Option<NodeId>),
    Watched { serial: u64, property: String, value: Option<String> },
}

#[derive(Deserialize)]
struct Kind {
    class: String,
    script: Option<String>,
    class_name: Option<String>,
    lineage: Vec<String>,
    space: stored::Space,
    family: stored::Family,
    readouts: Vec<String>,
    variables: Vec<String>,
    signals: Vec<String>,
}

#[derive(Deserialize)]
struct Event {
    tick: u64,
    /// A place in [`EVENT_KINDS`].
    kind: usize,
    parties: [Option<(u64, String)>; 2],
    name: String,
    args: String,
}

const EVENT_KINDS: [&str; 9] = ["marker", "scene", "error", "signal", "contact", "free", "spawn", "input", "action"];

#[derive(Deserialize)]
enum Scalar {
    Absent,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    Vector2([f32; 2]),
    Vector3([f32; 3]),
    Vector2i([i32; 2]),
    Vector3i([i32; 3]),
}

pub fn migrate(body: &[u8]) -> Option<Clip> {
    let Body { transcript, vocabulary: [classes, groups, scripts], chunks } = postcard::from_bytes(body).ok()?;
    chunks.is_sorted_by(|earlier, later| earlier.ticks[1] < later.ticks[0]).then_some(())?;
    let (mut recorder, mut skeleton) = (Recorder::new(usize::MAX), Skeleton::default());
    for chunk in &chunks {
        for (place, mut update) in chunk.updates()?.into_iter().enumerate() {
            if place == 0 {
                update.changes = leading_on(recorder.frame(), &update);
            }
            let mut is_sound = true;
            let mut check = |entry: &TreeEntry| is_sound &= skeleton.apply(entry).is_some();
            update.changes.iter().for_each(|change| with_entry(change, &mut check));
            (is_sound && skeleton.is_whole()).then_some(())?;
            recorder.record(update);
        }
    }
    let vocabulary = Vocabulary { classes, groups, scripts };
    Some(Clip { transcript, saves: Arc::default(), vocabulary, recording: recorder.recording() })
}

/// An update that builds a whole frame from nothing, as changes to the frame before it.
fn leading_on(before: &Frame, whole: &Update) -> Vec<frame::Change> {
    use frame::Change::{Gone, Kind, Node, Unfollowed, Watched};
    let mut now = table::Table::default();
    let mut watched = FxHashSet::default();
    for change in &whole.changes {
        match change {
            Node(id, node) if (*id as usize) < before.tags.capacity() => now.set(*id, Some((node.serial, node.kind))),
            Watched { id, property, .. } => _ = watched.insert((*id, property)),
            _ => {}
        }
    }
    let mut gone: Vec<_> =
        before.tags.iter().filter(|(id, tag)| now.get(*id).is_none_or(|it| it.0 != tag.serial)).collect();
    gone.sort_unstable_by_key(|(_, tag)| std::cmp::Reverse(tag.serial));
    let followed: FxHashSet<NodeId> = whole.states.iter().map(|(id, _)| *id).collect();
    let starts_anew =
        |id: &NodeId| !followed.contains(id) || now.get(*id).is_none_or(|it| it.1 != before.tag(*id).kind);
    let unwatched = before.watched.keys().filter(|(id, property)| !watched.contains(&(*id, property)));
    let is_news = |change: &&frame::Change| match change {
        Kind(id, kind) => before.kinds.get(*id as usize) != Some(kind),
        Node(id, node) => before.nodes.get(*id) != Some(node),
        _ => true,
    };
    (unwatched.map(|(id, property)| Watched { id: *id, property: property.clone(), value: None }))
        .chain(before.states.iter().map(|(id, _)| id).filter(starts_anew).map(Unfollowed))
        .chain(gone.into_iter().map(|(id, _)| Gone(id)))
        .chain(whole.changes.iter().filter(is_news).cloned())
        .collect()
}

impl Chunk<'_> {
    fn updates(&self) -> Option<Vec<Update>> {
        let (mut updates, mut kinds, mut slots) = (Vec::<Update>::new(), 0.., FxHashMap::default());
        each(&unpack(self.steps)?, |Step { tick, time_ms, changes, events, figures, lag }| {
            let due = updates.last().map_or(self.ticks[0]..=self.ticks[0], |last| last.tick..=self.ticks[1]);
            let has_something = !changes.is_empty() || !updates.is_empty();
            (due.contains(&tick) && tick <= self.ticks[1] && has_something).then_some(())?;
            let changes = changes.into_iter().filter_map(|change| {
                Some(match change {
                    Change::Kind(kind) => frame::Change::Kind(kinds.next()?, Arc::new(kind.live())),
                    Change::Node(id, node) => {
                        slots.insert(node.serial, id);
                        frame::Change::Node(id, node.into())
                    }
                    Change::Gone(id) => frame::Change::Gone(id),
                    Change::Unfollowed(id) => frame::Change::Unfollowed(id),
                    Change::Views(views) => frame::Change::Views(Arc::new(views.into_iter().map(Into::into).collect())),
                    Change::Scene(scene) => frame::Change::Scene(scene),
                    Change::Watched { serial, property, value } => {
                        frame::Change::Watched { id: *slots.get(&serial)?, property, value }
                    }
                })
            });
            let events = events.into_iter().map(Event::live).collect::<Option<_>>()?;
            updates.push(Update {
                tick,
                time_ms,
                changes: changes.collect(),
                states: Vec::new(),
                events,
                figures,
                lag,
            });
            Some(())
        })?;
        let columns = unpack(self.columns)?;
        for (id, column) in postcard::from_bytes::<Vec<(NodeId, &[u8])>>(&columns).ok()? {
            read_states(column, |step, state| {
                updates.get_mut(step as usize).map(|update| update.states.push((id, state)))
            })?;
        }
        (!updates.is_empty()).then_some(updates)
    }
}

/// A record names the words that changed, each as the error of a straight-line guess.
fn read_states(mut column: &[u8], mut take_state: impl FnMut(u32, Arc<State>) -> Option<()>) -> Option<()> {
    let (mut words, mut slopes, mut values) = ([0u32; WORDS], [0u32; WORDS], Arc::<[state::Scalar]>::default());
    // Visible, and with the identity for a basis.
    (words[6], words[7], words[11], words[15]) = (1, 1f32.to_bits(), 1f32.to_bits(), 1f32.to_bits());
    let (mut step, mut is_first) = (0u32, true);
    while !column.is_empty() {
        let (stride, mask): (u32, u32) = take(&mut column)?;
        for word in (0..WORDS).filter(|word| mask >> word & 1 == 1) {
            let value = words[word].wrapping_add(slopes[word]).wrapping_add(take::<i32>(&mut column)? as u32);
            (slopes[word], words[word]) = (if is_first { 0 } else { value.wrapping_sub(words[word]) }, value);
        }
        if mask & VALUES_CHANGED != 0 {
            let (count, changed): (usize, Vec<(usize, Scalar)>) = take(&mut column)?;
            let mut all = values.to_vec();
            // The writer named each new value.
            all.resize(
                Some(count).filter(|count| *count <= MAX_VALUES.min(all.len() + changed.len()))?,
                Default::default(),
            );
            changed.into_iter().try_for_each(|(place, value)| all.get_mut(place).map(|old| *old = value.live()))?;
            values = all.into();
        }
        (step, is_first) = (step.checked_add(stride)?, false);
        let vector = |at: usize| Vec3::from(std::array::from_fn(|axis| f32::from_bits(words[at + axis])));
        let physical = Physical {
            position: vector(0),
            velocity: vector(3),
            flags: words[6],
            basis: [7, 10, 13].map(vector),
            bounds: [16, 19].map(vector),
            collision_layer: words[22],
            collision_mask: words[23],
        };
        take_state(step, Arc::new(State { physical, values: values.clone() }))?;
    }
    Some(())
}

impl Kind {
    fn live(self) -> node::Kind {
        let Self { class, script, class_name, lineage, space, family, readouts, variables, signals } = self;
        let is_rich_text = lineage.iter().any(|class| class == "RichTextLabel");
        node::Kind {
            read_in_turns: is_rich_text.then(|| "text".into()).into_iter().collect(),
            // Signals were heard only from the end of the frame in which a node came.
            is_unheard_on_entry: !signals.is_empty(),
            enums: Default::default(),
            space: space.into(),
            family: family.into(),
            class,
            script,
            class_name,
            lineage,
            readouts,
            variables,
            signals,
        }
    }
}

impl Event {
    fn live(self) -> Option<event::Event> {
        let [node, other] = self.parties.map(|party| party.map(|(serial, path)| event::Party { serial, path }));
        let kind = event::EventKind::named(EVENT_KINDS.get(self.kind)?)?;
        Some(event::Event { tick: self.tick, kind, node, other, name: self.name, args: self.args })
    }
}

impl Scalar {
    fn live(self) -> state::Scalar {
        match self {
            Scalar::Absent => state::Scalar::Absent,
            Scalar::Bool(value) => state::Scalar::Bool(value),
            Scalar::Int(value) => state::Scalar::Int(value),
            Scalar::Float(value) => state::Scalar::Float(value),
            Scalar::Text(text) if text.chars().count() > TEXT_CHARS => {
                state::Scalar::TextHead(text.chars().take(TEXT_CHARS).collect())
            }
            Scalar::Text(text) => state::Scalar::Text(text.into()),
            Scalar::Vector2(parts) => state::Scalar::Vector2(parts),
            Scalar::Vector3(parts) => state::Scalar::Vector3(parts),
            Scalar::Vector2i(parts) => state::Scalar::Vector2i(parts),
            Scalar::Vector3i(parts) => state::Scalar::Vector3i(parts),
        }
    }
}
