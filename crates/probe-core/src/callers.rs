//! What each caller has been told so far.

use rustc_hash::FxHashMap;
use stage_model::delta::Baseline;
use stage_model::estimate;
use stage_model::log::LogMark;
use std::sync::Arc;

/// Each keeps a frame alive, so their number is bounded.
const REMEMBERED: usize = 64;

pub struct Caller {
    pub log_mark: LogMark,
    pub baseline: Option<Arc<Baseline>>,
    pub named_clusters: usize,
    connections: usize,
    last_heard: u64,
}

#[derive(Default)]
pub struct Callers {
    by_name: FxHashMap<String, Caller>,
    arrivals: u64,
}

impl Callers {
    pub fn get(&mut self, name: &str) -> &mut Caller {
        let new = || Caller {
            log_mark: LogMark::default(),
            baseline: None,
            named_clusters: estimate::named_clusters(0),
            connections: 0,
            last_heard: 0,
        };
        self.by_name.entry(name.into()).or_insert_with(new)
    }

    pub fn connect(&mut self, name: &str) {
        self.arrivals += 1;
        let arrival = self.arrivals;
        let caller = self.get(name);
        caller.connections += 1;
        caller.last_heard = arrival;
        if self.by_name.len() > REMEMBERED {
            let absent = self.by_name.values().filter(|caller| caller.connections == 0);
            let oldest = absent.map(|caller| caller.last_heard).min();
            self.by_name.retain(|_, caller| Some(caller.last_heard) != oldest);
        }
    }

    /// Only if the caller has more connections than this.
    pub fn disconnect_above(&mut self, name: &str, kept: usize) -> bool {
        let caller = self.get(name);
        let has_more = caller.connections > kept;
        caller.connections -= usize::from(has_more);
        has_more
    }

    /// Whether that was its last connection.
    pub fn disconnect(&mut self, name: &str) -> bool {
        let caller = self.get(name);
        caller.connections -= 1;
        caller.connections == 0
    }
}
