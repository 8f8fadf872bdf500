//! What changed since a baseline, in the order that it deserves room.

mod baseline;
mod news;

pub use baseline::Baseline;

use crate::Result;
use crate::draft::{Draft, Item};
use crate::estimate::{least_tokens_of, least_tokens_of_text};
use crate::frame::Frame;
use crate::node::{NodeId, Role};
use crate::perspective::{Scope, Sight, Vantage};
use crate::rank::{Candidate, Labels, rank};
use news::News;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub enum Occasion<'a> {
    Asked,
    /// Changes that an earlier reply had no room for would pass for the step's own, so they are only counted.
    Step {
        /// The serials of the nodes that took part in what ended it.
        parties: &'a [u64],
    },
}

pub struct Delta {
    /// In the new frame, with nothing reported yet.
    unreported: Baseline,
    /// Those in the draft, in its order.
    drafted: Vec<News>,
}

impl Delta {
    /// Adds `changed`, `added`, `removed` and `variables` items to the draft.
    ///
    /// Unlike a snapshot it culls only on request: what happens off screen is news too, and merely ranks last.
    pub fn new(
        since: &Baseline,
        frame: Frame,
        scope: &Scope,
        occasion: Occasion,
        budget: usize,
        draft: &mut Draft,
    ) -> Result<Self> {
        let mut vantage = Vantage::new(&frame, scope)?;
        let (matches, focal) = (scope.filter.matcher(&frame), vantage.focal);
        let asked_for = |id: NodeId| {
            focal == Some(id) || ((frame.tag(id).role != Role::Plain || !scope.filter.is_empty()) && matches(id))
        };
        let mut unreported = since.carried_to(&frame, &scope.filter, &asked_for);
        let mut present = ranked(&frame, unreported.outdated().filter(|id| asked_for(*id)), scope, &mut vantage);
        let mut gone = unreported.gone_by_importance(&scope.filter);
        if let Occasion::Step { parties } = occasion {
            let is_old_arrival = |id: NodeId| since.awaits(&frame, id) && !parties.contains(&frame.tag(id).serial);
            let unmoved = present.extract_if(.., |id| !since.differs_from(&frame, *id) || is_old_arrival(*id));
            let earlier = unmoved.filter(|id| News::Present(*id).shows(&unreported)).count()
                + gone.extract_if(.., |place| *place < since.gone_count()).count();
            present.sort_by_key(|id| !parties.contains(&frame.tag(*id).serial));
            draft.head.extend((earlier > 0).then(|| ("earlier_changes".into(), earlier.into())));
        }

        let (mut drafted, mut least_tokens) = (Vec::new(), 0);
        let mut beyond: FxHashMap<&str, usize> = FxHashMap::default();
        // Departures and the rest take turns, so that neither hides the other. A departure leads: its path may be in use again.
        let turns = (0..gone.len().max(present.len()))
            .flat_map(|turn| [gone.get(turn).copied().map(News::Gone), present.get(turn).copied().map(News::Present)]);
        for news in turns.flatten() {
            let has_room = least_tokens <= budget;
            match news {
                _ if has_room && news.draft(&unreported, draft) => {
                    let Item { key, value, .. } = draft.items.last_mut().expect("the item just drafted");
                    if matches!(news, News::Present(id) if since.awaits(&frame, id)) {
                        value["earlier"] = true.into();
                    }
                    least_tokens += 1.max(key.as_deref().map_or(0, least_tokens_of_text) + least_tokens_of(value));
                    drafted.push(news);
                }
                _ if !has_room && news.shows(&unreported) => *beyond.entry(news.section(&unreported)).or_default() += 1,
                News::Present(id) => unreported.catch_up(id),
                News::Gone(_) => unreachable!("a departure always shows"),
            }
        }
        for section in ["changed", "added", "removed", "variables"] {
            draft.leave_out(section, beyond.get(section).copied().unwrap_or(0));
        }
        Ok(Self { unreported, drafted })
    }

    /// The baseline once the reader has had the first `reported` of the drafted items.
    pub fn baseline(&self, reported: usize) -> Baseline {
        self.unreported.after(&self.drafted[..reported.min(self.drafted.len())])
    }
}

fn ranked(frame: &Frame, ids: impl Iterator<Item = NodeId>, scope: &Scope, vantage: &mut Vantage) -> Vec<NodeId> {
    let labels = Labels::new(frame);
    let is_wanted = |candidate: &Candidate| match candidate.sighting.sight {
        Sight::In => true,
        Sight::OutsideRadius if scope.radius.is_some() => false,
        _ => scope.include_offscreen != Some(false),
    };
    let mut candidates: Vec<_> = ids.map(|id| Candidate::new(frame, &labels, vantage, id)).filter(is_wanted).collect();
    rank(&mut candidates, &labels, vantage);
    candidates.into_iter().map(|candidate| candidate.id).collect()
}
