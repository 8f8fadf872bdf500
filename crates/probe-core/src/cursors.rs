//! Frames kept so that a later call can go on from them.

use rustc_hash::FxHashMap;
use stage_model::delta::{Baseline, Delta};
use stage_model::frame::Frame;
use stage_model::node::NodeId;
use stage_model::show::{Fields, shorten};
use stage_model::tree::Details;
use stage_model::{Failure, Result, fail};
use std::collections::VecDeque;
use std::sync::Arc;

const KEPT: usize = 32;
/// How many nodes of a list have their details kept for a cursor.
pub const KEPT_DETAILS: usize = 1000;

pub struct Cursors {
    /// Starts every cursor of this run, so that one from another run is never taken for it.
    run: String,
    issued: u64,
    baselines: VecDeque<(String, Kept)>,
    lists: VecDeque<(String, Arc<KeptList>)>,
}

#[derive(Clone)]
pub struct Kept {
    pub baseline: Arc<Baseline>,
    /// The delta that led here, in case its reply turns out to be cut.
    pub delta: Option<Arc<Delta>>,
}

/// A `scene_tree` list as it stood.
#[derive(Clone, Default)]
pub struct KeptList {
    pub frame: Frame,
    pub epoch: u64,
    /// The query, less its offset.
    pub query: String,
    pub ids: Vec<NodeId>,
    pub details: FxHashMap<NodeId, Fields>,
    pub texts: FxHashMap<NodeId, Vec<String>>,
}

impl Details for &KeptList {
    fn read(&mut self, id: NodeId) -> Result<Fields> {
        let gone = || {
            Failure::new(format!(
                "The cursor kept values for {KEPT_DETAILS} nodes only. Freeze the game, or go on without `cursor`."
            ))
        };
        self.details.get(&id).cloned().ok_or_else(gone)
    }

    fn texts(&mut self, id: NodeId) -> Vec<String> {
        self.texts.get(&id).cloned().unwrap_or_default()
    }
}

impl Default for Cursors {
    fn default() -> Self {
        Self {
            run: (0..3).map(|_| fastrand::lowercase()).collect(),
            issued: 0,
            baselines: VecDeque::new(),
            lists: VecDeque::new(),
        }
    }
}

impl Cursors {
    /// Lets go of the oldest frames. That takes time, so it is done once the reply is out.
    pub fn trim(&mut self) -> impl Sized + use<> {
        let baselines: Vec<_> = self.baselines.drain(..self.baselines.len().saturating_sub(KEPT)).collect();
        (baselines, self.lists.drain(..self.lists.len().saturating_sub(KEPT)).collect::<Vec<_>>())
    }

    pub fn keep(&mut self, kept: Kept) -> String {
        let name = self.issue();
        self.baselines.push_back((name.clone(), kept));
        name
    }

    pub fn keep_list(&mut self, list: KeptList) -> String {
        let name = self.issue();
        self.lists.push_back((name.clone(), Arc::new(list)));
        name
    }

    pub fn baseline(&mut self, cursor: &str) -> Result<&mut Kept> {
        let place = self.place(&self.baselines, cursor)?;
        Ok(&mut self.baselines[place].1)
    }

    pub fn list(&self, cursor: &str) -> Result<Arc<KeptList>> {
        Ok(self.lists[self.place(&self.lists, cursor)?].1.clone())
    }

    fn issue(&mut self) -> String {
        self.issued += 1;
        format!("{}{}", self.run, self.issued)
    }

    fn place<T>(&self, ring: &VecDeque<(String, T)>, cursor: &str) -> Result<usize> {
        let shown = shorten(cursor, 20);
        match ring.iter().position(|(name, _)| name == cursor) {
            Some(place) => Ok(place),
            None if cursor.starts_with(&self.run) => {
                fail!(
                    "Cursor {shown:?} has expired (the last {KEPT} are kept), or is another tool's. Call again without it."
                )
            }
            None => fail!(
                "Cursor {shown:?} is dead: it is from another game, or from before a restart. Call again without it."
            ),
        }
    }
}
