//! The bytes of one column: the values of one name and type for a block of nodes, in order of time and without loss.
//!
//! A number is stored as the error of a straight-line guess, which is small for smooth motion and for counters. A text is
//! stored as what differs from the one before.

use super::stored::{put, take};
use rustc_hash::FxHashMap;

/// A node's place in its block is one byte.
pub const BLOCK_NODES: u32 = 256;
pub const MAX_WORDS: usize = 9;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// So many of 32 bits each.
    Words(usize),
    Text,
}

#[derive(Clone, Copy)]
pub enum Raw<'a> {
    Words(&'a [u32]),
    Text(&'a str),
}

/// What both the writer and the reader know after each record.
#[derive(Default)]
struct Memory {
    update: u32,
    place: u8,
    /// For each node its words, then their slopes.
    words: Vec<u32>,
    texts: FxHashMap<u8, String>,
}

impl Memory {
    #[inline]
    fn words_and_slopes(&mut self, place: u8, count: usize) -> (&mut [u32], &mut [u32]) {
        let end = (usize::from(place) + 1) * 2 * count;
        if self.words.len() < end {
            self.words.resize(end, 0);
        }
        self.words[end - 2 * count..end].split_at_mut(count)
    }
}

#[inline]
fn learn(word: &mut u32, slope: &mut u32, value: u32) {
    (*slope, *word) = (if *word == 0 { 0 } else { value.wrapping_sub(*word) }, value);
}

#[derive(Default)]
pub struct Writer {
    pub heads: Vec<u8>,
    pub values: Vec<u8>,
    memory: Memory,
}

impl Writer {
    /// Gives the bytes that it took.
    #[inline]
    pub fn write(&mut self, update: u32, place: u8, value: Raw) -> usize {
        let (before, mut changed) = (self.heads.len() + self.values.len(), 0u16);
        match value {
            Raw::Words(new) => {
                let (words, slopes) = self.memory.words_and_slopes(place, new.len());
                for (at, value) in new.iter().enumerate() {
                    if *value != words[at] {
                        changed |= 1 << at;
                        put(&mut self.values, &(value.wrapping_sub(words[at]).wrapping_sub(slopes[at]) as i32));
                        learn(&mut words[at], &mut slopes[at], *value);
                    }
                }
            }
            Raw::Text(new) => {
                let old = self.memory.texts.entry(place).or_default();
                let shared = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
                put(&mut self.values, &(shared, &new[shared..]));
                old.replace_range(shared.., &new[shared..]);
            }
        }
        put(&mut self.heads, &(update - self.memory.update, place.wrapping_sub(self.memory.place), changed));
        (self.memory.update, self.memory.place) = (update, place);
        self.heads.len() + self.values.len() - before
    }
}

pub struct Reader<'a> {
    heads: &'a [u8],
    values: &'a [u8],
    shape: Shape,
    memory: Memory,
    changed: u16,
}

/// Longer than any text that is recorded. A small column could otherwise repeat a huge one without end.
const MAX_TEXT_BYTES: usize = 1 << 16;

impl<'a> Reader<'a> {
    pub fn new(heads: &'a [u8], values: &'a [u8], shape: Shape) -> Self {
        Self { heads, values, shape, memory: Memory::default(), changed: 0 }
    }

    pub fn is_done(&self) -> bool {
        self.heads.is_empty()
    }

    /// The update and the node of the next record, whose value is then read or skipped.
    #[inline]
    pub fn head(&mut self) -> Option<(u32, u8)> {
        let (later, further): (u32, u8);
        (later, further, self.changed) = take(&mut self.heads)?;
        let Memory { update, place, .. } = &mut self.memory;
        (*update, *place) = (update.checked_add(later)?, place.wrapping_add(further));
        Some((*update, *place))
    }

    /// None of that node's values can be read after this.
    #[inline]
    pub fn skip(&mut self) -> Option<()> {
        match self.shape {
            Shape::Words(_) => (0..self.changed.count_ones()).try_for_each(|_| take::<u32>(&mut self.values).map(drop)),
            Shape::Text => take::<(usize, &[u8])>(&mut self.values).map(drop),
        }
    }

    #[inline]
    pub fn read(&mut self) -> Option<()> {
        match self.shape {
            Shape::Words(count) => {
                let ((words, slopes), mut left) =
                    (self.memory.words_and_slopes(self.memory.place, count), self.changed);
                while left != 0 {
                    let at = left.trailing_zeros() as usize;
                    left &= left - 1;
                    let value =
                        words.get(at)?.wrapping_add(slopes[at]).wrapping_add(take::<i32>(&mut self.values)? as u32);
                    learn(&mut words[at], &mut slopes[at], value);
                }
            }
            Shape::Text => {
                let (shared, rest): (usize, &str) = take(&mut self.values)?;
                let text = self.memory.texts.entry(self.memory.place).or_default();
                (text.is_char_boundary(shared) && shared + rest.len() <= MAX_TEXT_BYTES).then_some(())?;
                text.replace_range(shared.., rest);
            }
        }
        Some(())
    }

    /// The last that was read for this node.
    #[inline]
    pub fn value(&mut self, place: u8) -> Raw<'_> {
        match self.shape {
            Shape::Words(count) => Raw::Words(self.memory.words_and_slopes(place, count).0),
            Shape::Text => Raw::Text(self.memory.texts.get(&place).map_or("", String::as_str)),
        }
    }
}
