//! Where two runs first part.

use super::Ticks;
use crate::frame::Frame;
use crate::node::{NodeId, Role};
use crate::recording::{Moment, Need, Recording, Sought, Wanted};
use crate::show::Fields;
use crate::{Result, field, fields};
use rustc_hash::FxHashMap;
use serde_json::Value;

#[derive(Debug, PartialEq)]
pub struct Difference {
    pub tick: u64,
    pub node: String,
    pub field: String,
    pub values: [Value; 2],
}

impl Difference {
    pub fn shown(&self) -> Fields {
        fields! { "frame": self.tick, "node": self.node, "field": self.field, "values": self.values }
    }
}

/// The ticks of a range that both runs hold.
pub fn overlap(runs: [&Recording; 2], from: Option<u64>, to: Option<u64>) -> Result<Ticks> {
    let first = runs[0].clamp(from, to)?;
    runs[1].clamp(Some(*first.start()), Some(*first.end()))
}

/// The first difference in these ticks, and the greatest lag that either run was recorded with.
pub fn compare(runs: [&Recording; 2], ticks: Ticks) -> Result<(Option<Difference>, u32)> {
    let nodes = |node: &Sought| if node.role == Role::Plain { Need::Nothing } else { Need::State };
    let replay = |run: usize| runs[run].replay(ticks.clone(), Wanted { nodes: &nodes, views: false, ..Wanted::FRAMES });
    let (mut first, mut second) = (replay(0)?, replay(1)?);
    let (mut pairs, mut versions, mut lag) = (Vec::new(), None, 0);
    while let (Some(a), Some(b)) = (first.advance()?, second.advance()?) {
        let (frames, tick) = ([a.frame, b.frame], a.frame.tick);
        lag = lag.max(a.lag).max(b.lag);
        if versions.replace(frames.map(|frame| frame.tree_version)) != Some(frames.map(|frame| frame.tree_version)) {
            match pair_up(frames) {
                Ok(paired) => pairs = paired,
                Err((node, present)) => {
                    return Ok((
                        Some(Difference { tick, node, field: "exists".into(), values: present.map(Value::from) }),
                        lag,
                    ));
                }
            }
        }
        if let Some(difference) = pairs.iter().find_map(|&ids| differs([&a, &b], ids)) {
            return Ok((Some(difference), lag));
        }
    }
    Ok((None, lag))
}

/// Followed nodes with one path, or one that only one run has.
///
/// Generated names count up across the engine, internal nodes included, so they are matched by their order.
fn pair_up(frames: [&Frame; 2]) -> Result<Vec<[NodeId; 2]>, (String, [bool; 2])> {
    let [first, second] = frames.map(|frame| {
        let mut nodes: Vec<_> = frame
            .nodes
            .iter()
            .filter(|(_, node)| node.role != Role::Plain)
            .map(|(id, node)| (node.serial, id))
            .collect();
        nodes.sort_unstable();
        let mut repeats: FxHashMap<Vec<&str>, usize> = FxHashMap::default();
        let keyed = nodes.into_iter().map(|(_, id)| {
            let names = frame.lineage(id).take(32).map(|id| frame.node(id).name.as_str());
            let path: Vec<&str> = names
                .map(
                    |name| {
                        if name.starts_with('@') { name.trim_end_matches(|c: char| c.is_ascii_digit()) } else { name }
                    },
                )
                .collect();
            let repeat = *repeats.entry(path.clone()).and_modify(|count| *count += 1).or_default();
            ((path, repeat), id)
        });
        keyed.collect::<Vec<_>>()
    });
    let mut unmatched: FxHashMap<_, _> = second.into_iter().collect();
    let pairs = first
        .into_iter()
        .map(|(key, id)| Ok([id, unmatched.remove(&key).ok_or_else(|| (frames[0].path(id), [true, false]))?]));
    let pairs = pairs.collect::<Result<_, _>>()?;
    unmatched.into_values().min().map_or(Ok(pairs), |id| Err((frames[1].path(id), [false, true])))
}

fn differs(moments: [&Moment; 2], ids: [NodeId; 2]) -> Option<Difference> {
    let [a, b] = [0, 1].map(|run| moments[run].frame.states.get(ids[run]));
    if a? == b? {
        return None;
    }
    // With a lag, looking at one run has brought its still nodes up to date sooner.
    let just_read = |run: usize| moments[run].changed.contains(&ids[run]);
    if moments.iter().any(|moment| moment.lag > 0) && !(just_read(0) && just_read(1)) {
        return None;
    }
    let frame = moments[0].frame;
    let is_in_turns =
        |run: usize, name: &str| moments[run].frame.kind(ids[run]).read_in_turns.iter().any(|it| it == name);
    let comparable = |name: &&str| !is_in_turns(0, name) && !is_in_turns(1, name);
    field::names(frame, ids[0]).into_iter().filter(comparable).find_map(|name| {
        let [a, b] = [0, 1].map(|run| field::read(moments[run].frame, ids[run], &field::split(name)));
        let values = [a?, b?];
        (values[0] != values[1]).then(|| Difference {
            tick: frame.tick,
            node: frame.path(ids[0]),
            field: name.into(),
            values,
        })
    })
}
