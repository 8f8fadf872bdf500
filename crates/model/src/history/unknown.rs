//! The ticks for which a recording or a watch cannot tell.

use crate::show::shorten;
use serde_json::{Value, json};

/// Where there are more stretches, only the span of all is given.
const MOST_STRETCHES: usize = 6;

#[derive(Default)]
pub struct Unknown {
    /// The first reason.
    why: Option<String>,
    stretches: Vec<[u64; 2]>,
}

impl Unknown {
    /// In order of time.
    pub fn add(&mut self, tick: u64, why: &str) {
        self.why.get_or_insert_with(|| shorten(why, 120).into());
        let is_full = self.stretches.len() > MOST_STRETCHES;
        match self.stretches.last_mut() {
            Some([_, last]) if *last + 1 == tick || is_full => *last = tick,
            _ => self.stretches.push([tick, tick]),
        }
    }

    /// As a field of a reply.
    pub fn shown(&self) -> Option<(String, Value)> {
        let mut shown = json!({ "frames": [self.stretches.first()?[0], self.stretches.last()?[1]], "why": self.why });
        if (2..=MOST_STRETCHES).contains(&self.stretches.len()) {
            shown["only"] = json!(self.stretches);
        }
        Some(("unknown".into(), shown))
    }
}
