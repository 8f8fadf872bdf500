//! Nodes' states as columns, and columns as changes to a frame.

use super::fields::{self, FOLLOWED, PHYSICAL, SHOWN, WATCHED};
use super::series::{BLOCK_NODES, MAX_WORDS, Raw, Reader, Shape, Writer};
use super::stored::{Column, Part, each};
use crate::frame::{Change, Frame};
use crate::node::{Kind, KindId, NodeId};
use crate::state::{Physical, Scalar, State};
use compact_str::CompactString;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

/// The columns of a block of nodes, while they grow.
#[derive(Default)]
pub struct Block {
    followed: Writer,
    physical: [Writer; PHYSICAL.len()],
    /// By name, one for each prefix and type.
    named: FxHashMap<CompactString, Vec<(&'static str, &'static str, Writer)>>,
}

/// Each gives the bytes that it took.
impl Block {
    /// Only what differs from the state before.
    pub fn write_state(&mut self, update: u32, id: NodeId, kind: &Kind, before: Option<&State>, now: &State) -> usize {
        let (place, default) = (id as u8, Physical::default());
        let mut bytes = if before.is_none() { self.followed.write(update, place, Raw::Words(&[])) } else { 0 };
        let [old, new] = [before.map_or(&default, |state| &state.physical), &now.physical].map(Physical::words);
        for (field, writer) in PHYSICAL.iter().zip(&mut self.physical) {
            if old[field.words.clone()] != new[field.words.clone()] {
                bytes += writer.write(update, place, Raw::Words(&new[field.words.clone()]));
            }
        }
        if before.is_some_and(|state| Arc::ptr_eq(&state.values, &now.values)) {
            return bytes;
        }
        for (at, (name, value)) in fields::value_names(kind).zip(now.values.iter()).enumerate() {
            if value != before.and_then(|state| state.values.get(at)).unwrap_or(&Scalar::Absent) {
                bytes += self.write_value(update, id, name, value);
            }
        }
        bytes
    }

    pub fn write_value(
        &mut self,
        update: u32,
        id: NodeId,
        (prefix, name): (&'static str, &str),
        value: &Scalar,
    ) -> usize {
        fields::with_raw(value, |value_type, raw| self.writer(prefix, name, value_type).write(update, id as u8, raw))
    }

    pub fn write_watched(&mut self, update: u32, id: NodeId, path: &str, json: Option<&str>) -> usize {
        self.writer(WATCHED.0, path, WATCHED.1).write(update, id as u8, Raw::Text(json.unwrap_or_default()))
    }

    fn writer(&mut self, prefix: &'static str, name: &str, value_type: &'static str) -> &mut Writer {
        let writers = self.named.entry(name.into()).or_default();
        let found = writers.iter().position(|known| (known.0, known.1) == (prefix, value_type));
        let at = found.unwrap_or_else(|| {
            writers.push((prefix, value_type, Writer::default()));
            writers.len() - 1
        });
        &mut writers[at].2
    }

    pub fn to_part(&self) -> Part {
        let mut part = Part::default();
        let mut add = |name: &str, value_type, Writer { heads, values, .. }: &Writer| {
            if !heads.is_empty() {
                part.push(&Column { name, value_type, heads, values });
            }
        };
        add(FOLLOWED.0, FOLLOWED.1, &self.followed);
        PHYSICAL.iter().zip(&self.physical).for_each(|(field, writer)| add(field.name, field.value_type, writer));
        for (name, writers) in &self.named {
            writers.iter().for_each(|(prefix, value_type, writer)| add(&format!("{prefix}{name}"), value_type, writer));
        }
        part
    }
}

enum Content {
    Followed,
    /// With its place in [`PHYSICAL`].
    Physical(u8, [u32; MAX_WORDS]),
    /// With its name's place in [`Cells::names`].
    Value(u32, Scalar),
}

/// One value of one node, from one update on.
pub struct Cell {
    pub id: NodeId,
    content: Content,
}

/// What a chunk's columns hold for a question.
#[derive(Default)]
pub struct Cells {
    /// By update, those that start a state first.
    by_update: Vec<[Vec<Cell>; 2]>,
    names: Vec<CompactString>,
    name_places: FxHashMap<CompactString, u32>,
    /// Where a name is among a kind's values.
    value_places: FxHashMap<(u32, KindId), Option<usize>>,
}

/// Which of a chunk's cells are needed.
pub struct Selection<'a> {
    /// Of earlier ones, only each node's last value counts.
    pub updates: Range<u32>,
    pub nodes: &'a dyn Fn(NodeId) -> bool,
    /// By name, without its prefix.
    pub values: &'a dyn Fn(&str) -> bool,
}

impl Cells {
    pub fn new(updates: usize) -> Self {
        Self { by_update: std::iter::repeat_with(Default::default).take(updates).collect(), ..Self::default() }
    }

    pub fn read(&mut self, block: u32, part: &Part, selection: &Selection) -> Option<()> {
        let first = block.checked_mul(BLOCK_NODES)?;
        let is_wanted: [bool; BLOCK_NODES as usize] =
            std::array::from_fn(|place| (selection.nodes)(first + place as u32));
        if !is_wanted.contains(&true) {
            return Some(());
        }
        each(&part.unpack()?, |Column { name, value_type, heads, values }| {
            let (Some(shape), Some(meaning)) =
                (fields::shape_of(value_type), self.meaning(name, value_type, selection))
            else {
                return Some(());
            };
            let mut reader = Reader::new(heads, values, shape);
            let mut add = |reader: &mut Reader, update: u32, place: u8| {
                let content = meaning.content(value_type, reader.value(place));
                let lists = self.by_update.get_mut(update as usize)?;
                lists[usize::from(!matches!(content, Content::Followed))]
                    .push(Cell { id: first + u32::from(place), content });
                Some(())
            };
            // For each node, the update of its last record before those that are needed.
            let mut earlier = [None; BLOCK_NODES as usize];
            while !reader.is_done() {
                let (update, place) = reader.head()?;
                if update >= selection.updates.end {
                    break;
                } else if !is_wanted[usize::from(place)] {
                    reader.skip()?;
                } else if update < selection.updates.start {
                    earlier[usize::from(place)] = Some(update);
                    reader.read()?;
                } else {
                    earlier[usize::from(place)].take().map_or(Some(()), |update| add(&mut reader, update, place))?;
                    reader.read()?;
                    add(&mut reader, update, place)?;
                }
            }
            (0..=u8::MAX)
                .zip(earlier)
                .try_for_each(|(place, update)| update.map_or(Some(()), |at| add(&mut reader, at, place)))
        })
    }

    /// `None` for a column that is not wanted, or that only a later Stage knows.
    fn meaning(&mut self, name: &str, value_type: &str, selection: &Selection) -> Option<Meaning> {
        if (name, value_type) == FOLLOWED {
            return Some(Meaning::Followed);
        } else if name.starts_with('@') {
            return PHYSICAL
                .iter()
                .position(|field| (field.name, field.value_type) == (name, value_type))
                .map(Meaning::Physical);
        }
        let bare = name.strip_prefix(SHOWN).or(name.strip_prefix(WATCHED.0)).unwrap_or(name);
        let is_sound = !name.starts_with(WATCHED.0) || fields::shape_of(value_type) == Some(Shape::Text);
        (is_sound && (selection.values)(bare)).then(|| {
            Meaning::Value(*self.name_places.entry(name.into()).or_insert_with(|| {
                self.names.push(name.into());
                self.names.len() as u32 - 1
            }))
        })
    }

    pub fn take(&mut self, update: usize) -> impl Iterator<Item = Cell> + use<> {
        std::mem::take(&mut self.by_update[update]).into_iter().flatten()
    }

    /// The name and the value of a cell that has them.
    pub fn named(&self, cell: Cell) -> Option<(&str, Scalar)> {
        let Content::Value(name, value) = cell.content else { return None };
        Some((&self.names[name as usize], value))
    }

    /// After a kind has taken the place of another.
    pub fn forget_kinds(&mut self) {
        self.value_places.clear();
    }

    /// A cell of a node that the frame lacks changes nothing.
    pub fn apply(&mut self, Cell { id, content }: Cell, frame: &mut Frame) -> Option<()> {
        let kind_id = frame.tags.get(id)?.kind;
        let kind = &frame.kinds[kind_id as usize];
        match content {
            Content::Followed => {
                let values = std::iter::repeat_n(Scalar::Absent, kind.readouts.len() + kind.variables.len()).collect();
                frame.states.set(id, Some(Arc::new(State { physical: Physical::default(), values })));
            }
            Content::Physical(field, words) => {
                let range = PHYSICAL[usize::from(field)].words.clone();
                let physical = &mut Arc::make_mut(frame.states.get_mut(id)?).physical;
                physical.words_mut()[range.clone()].copy_from_slice(&words[..range.len()]);
            }
            Content::Value(name_place, value) => {
                let name = &self.names[name_place as usize];
                if let (Some(path), Scalar::Text(json)) = (name.strip_prefix(WATCHED.0), &value) {
                    let value = (!json.is_empty()).then(|| json.to_string());
                    frame.apply(&Change::Watched { id, property: path.into(), value });
                    return Some(());
                }
                let is_it = |(prefix, own): (&str, &str)| name.strip_prefix(prefix) == Some(own);
                let place = self.value_places.entry((name_place, kind_id));
                let place = (*place.or_insert_with(|| fields::value_names(kind).position(is_it)))?;
                *Arc::make_mut(&mut Arc::make_mut(frame.states.get_mut(id)?).values).get_mut(place)? = value;
            }
        }
        Some(())
    }
}

enum Meaning {
    Followed,
    Physical(usize),
    Value(u32),
}

impl Meaning {
    #[inline]
    fn content(&self, value_type: &str, raw: Raw) -> Content {
        match (self, raw) {
            (Meaning::Physical(field), Raw::Words(words)) => {
                Content::Physical(*field as u8, std::array::from_fn(|at| words.get(at).copied().unwrap_or(0)))
            }
            (Meaning::Value(name), _) => Content::Value(*name, fields::scalar(value_type, raw)),
            _ => Content::Followed,
        }
    }
}
