//! Where things have just been. Kept beside the chunks, of which a large game would have to decode megabytes for it.

use super::Update;
use crate::frame::Frame;
use glam::Vec3;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

pub const TRAIL_SECONDS: u32 = 2;
/// In all; where more moves, trails are shorter.
const MOST_POINTS: usize = 400_000;

#[derive(Default)]
pub struct Trails {
    /// By update: its time, and the places that nodes left in it, each with the low half of the node's serial.
    updates: VecDeque<(f64, Vec<(u32, Vec3)>)>,
    points: usize,
}

impl Trails {
    /// `frame` is the one that the update leads on from.
    pub(super) fn add(&mut self, frame: &Frame, update: &Update) {
        let left = update.states.iter().filter_map(|(id, state)| {
            let before = frame.states.get(*id)?.physical.position;
            (before != state.physical.position).then_some((frame.tags.get(*id)?.serial as u32, before))
        });
        let left: Vec<_> = left.collect();
        self.points += left.len();
        self.updates.extend((!left.is_empty()).then_some((update.time_ms, left)));
        while let Some((_, oldest)) =
            self.updates.pop_front_if(|(time, _)| *time < start(update.time_ms) || self.points > MOST_POINTS)
        {
            self.points -= oldest.len();
        }
    }

    /// Oldest first, and without the place that each has at that time.
    pub fn of(&self, serials: &[u64], until_ms: f64) -> Vec<Vec<Vec3>> {
        let places: FxHashMap<u32, usize> = serials.iter().map(|serial| *serial as u32).zip(0..).collect();
        let mut trails = vec![Vec::new(); serials.len()];
        for (_, left) in self.updates.iter().filter(|(time, _)| (start(until_ms)..=until_ms).contains(time)) {
            for (serial, position) in left {
                places.get(serial).into_iter().for_each(|place| trails[*place].push(*position));
            }
        }
        trails
    }
}

fn start(end_ms: f64) -> f64 {
    end_ms - f64::from(TRAIL_SECONDS) * 1000.0
}
