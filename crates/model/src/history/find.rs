//! When a condition held.

use super::unknown::Unknown;
use super::{Recorded, Ticks, could_be, head, never_there, starts_any};
use crate::condition::{Condition, Verdict};
use crate::draft::Draft;
use crate::event::Event;
use crate::filter::Vocabulary;
use crate::recording::{Need, Recording, Sought, Wanted};
use crate::reference::Binding;
use crate::{Failure, Result};
use rustc_hash::FxHashMap;
use serde_json::json;

const MOST_RANGES: usize = 5000;
const EVENTS_AT_FIRST: usize = 4;

/// The ranges of ticks in which it held, and what happened as the first began. `unknown` spans the ticks for which the
/// recording cannot tell.
pub fn find(recording: &Recording, vocabulary: &Vocabulary, source: &str, ticks: Ticks) -> Result<Draft> {
    let mut condition = Condition::new(source)?;
    condition.check_groups(vocabulary)?;
    let is_named = could_be(condition.bindings().iter().map(|binding| binding.reference.as_str()));
    let groups: Vec<String> = condition.groups().map(String::from).collect();
    let nodes = |node: &Sought| match () {
        _ if is_named(node) => Need::State,
        _ if groups.iter().any(|group| node.groups.contains(&group.as_str())) => Need::Presence,
        _ => Need::Nothing,
    };
    let values = starts_any(condition.paths());
    let wanted =
        Wanted { nodes: &nodes, values: &values, views: condition.has_distance(), events: true, figures: false };
    let mut replay = recording.replay(ticks.clone(), wanted)?;
    let (mut ranges, mut lag, mut at_first, mut changed_at) =
        (Vec::<[u64; 2]>::new(), 0, Vec::new(), FxHashMap::default());
    let (mut is_answered, mut failure, mut unknown) = (false, None::<Failure>, Unknown::default());
    while let Some(moment) = replay.advance()? {
        let (frame, tick) = (moment.frame, moment.frame.tick);
        lag = lag.max(moment.lag);
        if moment.lag > 0 {
            let arrived =
                frame.states.iter().map(|(id, _)| id).filter(|id| frame.tag(*id).serial > moment.newest_before);
            changed_at.extend(moment.changed.iter().copied().chain(arrived).map(|id| (id, tick)));
        }
        let mut facts = Recorded::new(moment, &changed_at);
        facts.doubt = condition.missed_state(frame);
        let verdict = condition.evaluate(&mut facts);
        // A watch may have begun to record what the condition reads only part of the way in.
        let doubt = verdict.as_ref().err().map(|failure| failure.message.split(". ").next().unwrap_or_default());
        if let Some(why) = facts.doubt.as_deref().or(doubt) {
            unknown.add(tick, why);
        }
        is_answered |=
            verdict.is_ok() && !condition.bindings().iter().any(Binding::is_absent) || verdict == Ok(Verdict::Holds);
        if verdict.map_err(|trouble| failure.get_or_insert(trouble)) != Ok(Verdict::Holds) {
            continue;
        }
        if ranges.is_empty() {
            let serials: Vec<u64> = condition.bindings().iter().filter_map(Binding::last_serial).collect();
            let own = moment.events.iter().filter(|event| serials.iter().any(|serial| event.involves(*serial)));
            at_first = own.take(EVENTS_AT_FIRST).map(Event::shown).collect();
        }
        match ranges.last_mut() {
            Some([_, last]) if *last + 1 == tick => *last = tick,
            _ => ranges.push([tick, tick]),
        }
    }
    if let Some(unseen) = condition.needed().find(|binding| binding.last_serial().is_none()) {
        return Err(never_there(recording, &ticks, &unseen.reference));
    }
    failure.filter(|_| !is_answered).map_or(Ok(()), Err)?;
    let mut draft = Draft::new(head(&ticks, lag));
    draft.head.extend(unknown.shown());
    let unseen = condition.bindings().iter().find(|binding| binding.last_serial().is_none() && binding.is_absent());
    draft
        .head
        .extend(unseen.map(|it| ("note".into(), format!("No node was {:?} in these frames.", it.reference).into())));
    draft.head.insert("frames".into(), json!([]));
    ranges.iter().take(MOST_RANGES).for_each(|range| draft.push("frames", range.to_vec()));
    draft.leave_out("frames", ranges.len().saturating_sub(MOST_RANGES));
    at_first.into_iter().for_each(|event| draft.push("events_at_first", event));
    Ok(draft)
}
