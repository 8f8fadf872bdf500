//! A sparse array whose copies share all that has not changed, which makes keeping a frame cheap.

use std::sync::Arc;

const CHUNK: usize = 64;

#[derive(Clone, Debug)]
pub struct Table<T> {
    chunks: Vec<Arc<[Option<T>; CHUNK]>>,
    len: usize,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), len: 0 }
    }
}

impl<T: Clone> Table<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// One more than the highest index that can be filled.
    pub fn capacity(&self) -> usize {
        self.chunks.len() * CHUNK
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<&T> {
        self.chunks.get(index as usize / CHUNK)?[index as usize % CHUNK].as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, index: u32) -> Option<&mut T> {
        Arc::make_mut(self.chunks.get_mut(index as usize / CHUNK)?)[index as usize % CHUNK].as_mut()
    }

    pub fn set(&mut self, index: u32, value: Option<T>) {
        if value.is_none() && self.get(index).is_none() {
            return;
        }
        let chunk = index as usize / CHUNK;
        if chunk >= self.chunks.len() {
            self.chunks.resize(chunk + 1, Arc::new(std::array::from_fn(|_| None)));
        }
        let slot = &mut Arc::make_mut(&mut self.chunks[chunk])[index as usize % CHUNK];
        self.len = self.len + usize::from(value.is_some()) - usize::from(slot.is_some());
        *slot = value;
    }

    /// The indices at which only one of the two is filled, or they are not the same. What they share costs nothing.
    pub fn differing<'a>(&'a self, other: &'a Self, same: impl Fn(&T, &T) -> bool + 'a) -> impl Iterator<Item = u32> {
        let address = |table: &Self, chunk: usize| table.chunks.get(chunk).map(Arc::as_ptr);
        let unshared = (0..self.chunks.len().max(other.chunks.len()))
            .filter(move |&chunk| address(self, chunk) != address(other, chunk));
        let indices = unshared.flat_map(|chunk| (chunk * CHUNK) as u32..((chunk + 1) * CHUNK) as u32);
        indices.filter(move |&index| match (self.get(index), other.get(index)) {
            (Some(own), Some(others)) => !same(own, others),
            (own, others) => own.is_some() != others.is_some(),
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        self.chunks.iter().enumerate().flat_map(|(chunk, slots)| {
            let first = (chunk * CHUNK) as u32;
            slots.iter().zip(first..).filter_map(|(slot, index)| Some((index, slot.as_ref()?)))
        })
    }
}
