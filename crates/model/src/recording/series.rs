//! One node's states as a column of bytes, without loss.
//!
//! A record names the words that changed, each as the error of a straight-line guess, which is small for smooth motion.

use crate::state::{PHYSICAL_WORDS, Physical, Scalar, State};
use std::sync::Arc;

const VALUES_CHANGED: u32 = 1 << PHYSICAL_WORDS;
const MAX_VALUES: usize = 1 << 16;

/// What both the writer and the reader know after each record.
#[derive(Clone)]
pub struct Predictor {
    pub step: u32,
    words: [u32; PHYSICAL_WORDS],
    slopes: [u32; PHYSICAL_WORDS],
    values: Arc<[Scalar]>,
    is_first: bool,
}

impl Default for Predictor {
    fn default() -> Self {
        Self {
            step: 0,
            words: *Physical::default().words(),
            slopes: [0; PHYSICAL_WORDS],
            values: Arc::default(),
            is_first: true,
        }
    }
}

fn put(bytes: &mut Vec<u8>, value: impl serde::Serialize) {
    postcard::to_io(&value, bytes).expect("writing to memory succeeds");
}

fn take<T: serde::de::DeserializeOwned>(bytes: &mut &[u8]) -> Option<T> {
    let value;
    (value, *bytes) = postcard::take_from_bytes(bytes).ok()?;
    Some(value)
}

impl Predictor {
    fn learn(&mut self, word: usize, value: u32) {
        self.slopes[word] = if self.is_first { 0 } else { value.wrapping_sub(self.words[word]) };
        self.words[word] = value;
    }

    pub fn write(&mut self, bytes: &mut Vec<u8>, step: u32, state: &State) {
        let words = state.physical.words();
        let mut mask =
            (0..PHYSICAL_WORDS).fold(0, |mask, word| mask | u32::from(words[word] != self.words[word]) << word);
        if !Arc::ptr_eq(&state.values, &self.values) && state.values != self.values {
            mask |= VALUES_CHANGED;
        }
        put(bytes, (step - self.step, mask));
        for word in (0..PHYSICAL_WORDS).filter(|word| mask >> word & 1 == 1) {
            put(bytes, words[word].wrapping_sub(self.words[word]).wrapping_sub(self.slopes[word]) as i32);
            self.learn(word, words[word]);
        }
        if mask & VALUES_CHANGED != 0 {
            let changed: Vec<_> = state
                .values
                .iter()
                .enumerate()
                .filter(|(place, value)| self.values.get(*place) != Some(value))
                .collect();
            put(bytes, (state.values.len(), changed));
        }
        (self.step, self.values, self.is_first) = (step, state.values.clone(), false);
    }

    /// The step of the next record.
    pub fn peek(&self, mut bytes: &[u8]) -> Option<u32> {
        self.step.checked_add(take(&mut bytes)?)
    }

    /// `None` if the bytes are damaged.
    pub fn read(&mut self, bytes: &mut &[u8]) -> Option<()> {
        let (stride, mask): (u32, u32) = take(bytes)?;
        let mut left = mask & (VALUES_CHANGED - 1);
        while left != 0 {
            let word = left.trailing_zeros() as usize;
            left &= left - 1;
            self.learn(word, self.words[word].wrapping_add(self.slopes[word]).wrapping_add(take::<i32>(bytes)? as u32));
        }
        if mask & VALUES_CHANGED != 0 {
            let (count, changed): (usize, Vec<(usize, Scalar)>) = take(bytes)?;
            let mut values = self.values.to_vec();
            // The writer names each new value.
            let most = MAX_VALUES.min(values.len() + changed.len());
            values.resize(Some(count).filter(|count| *count <= most)?, Scalar::Absent);
            for (place, value) in changed {
                *values.get_mut(place)? = value;
            }
            self.values = values.into();
        }
        (self.step, self.is_first) = (self.step.checked_add(stride)?, false);
        Some(())
    }

    pub fn state(&self) -> Arc<State> {
        Arc::new(State { physical: bytemuck::cast(self.words), values: self.values.clone() })
    }
}
