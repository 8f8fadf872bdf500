//! Chooses and describes the nodes of a snapshot.

use crate::children::Children;
use crate::cluster::{self, Cluster, OTHER};
use crate::entry::{Detail, MORE, entry, point};
use crate::estimate::{self, cheapest};
use crate::frame::Frame;
use crate::node::{NodeId, ROOT, Role, Space};
use crate::perspective::{Scope, Sight, Vantage};
use crate::rank::{Candidate, Labels, rank};
use crate::show::{self, Fields};
use crate::{Failure, Result, fail, fields, suggest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const LISTED_CHILDREN: usize = 12;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SnapshotQuery {
    /// summary: counts by kind; full: adds layers, groups, children
    pub detail: Option<Detail>,
    /// A cluster's label, to list its members
    pub expand: Option<String>,
    #[serde(flatten)]
    pub scope: Scope,
    /// Items to skip
    ///
    /// Continues a cut list
    pub offset: usize,
    /// More fits where the reply will be text.
    #[schemars(skip)]
    pub as_text: bool,
}

/// A snapshot before its budget is applied.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SnapshotDraft {
    pub timestamp_ms: u64,
    pub cursor: Option<String>,
    pub node_count: usize,
    pub offscreen: usize,
    pub outside_radius: usize,
    pub filtered: usize,
    /// All nodes that a large enough budget would list.
    pub in_sight: usize,
    pub offset: usize,
    /// What the reader must know to trust the rest.
    pub notes: Fields,
    /// Clusters take the budget before nodes, and all are shown.
    pub summary: bool,
    /// The first entry is the focal node, which no budget cuts.
    pub focal_first: bool,
    pub clusters: Vec<Cluster>,
    /// How many clusters keep their own label.
    pub named_clusters: usize,
    /// By cluster, the members that `offset` skipped.
    pub skipped: Vec<usize>,
    /// They come with the second entry, so that they never take the place of the first.
    pub variables: Fields,
    pub entries: Vec<Listed>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listed {
    #[serde(skip)]
    pub id: NodeId,
    pub key: String,
    pub cluster: usize,
    pub fields: Fields,
}

/// `named_before` is how many clusters the caller was last shown by name, which tells what "other" means.
pub fn snapshot(frame: &Frame, query: &SnapshotQuery, budget: usize, named_before: usize) -> Result<SnapshotDraft> {
    let detail = query.detail.unwrap_or_default();
    let labels = Labels::new(frame);
    let mut vantage = Vantage::new(frame, &query.scope)?;
    let (matches, asks_for_parts) = (query.scope.filter.matcher(frame), !query.scope.filter.is_empty());
    let (mut candidates, mut node_count, mut notes) = (Vec::with_capacity(frame.states.len()), 0, Fields::new());
    let (focal, mut unrecorded) = (vantage.focal, None);
    frame.tags.iter().for_each(|(id, tag)| {
        let tracked = tag.role == Role::Tracked;
        let wanted = focal == Some(id) || ((tracked || asks_for_parts) && matches(id));
        node_count += usize::from(tracked || wanted);
        if wanted {
            if !tracked && frame.anchor(id).is_some() && frame.place(id).is_none() {
                unrecorded.get_or_insert(id);
            }
            candidates.push(Candidate::new(frame, &labels, &mut vantage, id));
        }
    });
    if let Some(path) = unrecorded.map(|id| frame.path(id)) {
        fail!("{path} was not recorded: it is a part or container. spatial_watch records any node from then on.");
    }
    if let Some(label) = &query.expand {
        let members = expanded(label, &candidates, &labels, named_before)?;
        candidates.retain(|candidate| members[candidate.label as usize] || Some(candidate.id) == vantage.focal);
        // Whoever asks for a cluster that is all out of view wants its members, not an empty list.
        if candidates.iter().all(|candidate| candidate.sighting.sight != Sight::In) {
            candidates.iter_mut().for_each(|candidate| candidate.sighting.sight = Sight::In);
            notes.insert("note".into(), "None of these is in view.".into());
        }
    }

    let mut census = cluster::census(&candidates, &labels);
    let named_clusters = estimate::named_clusters(budget);
    if let Some(rest) = census.get_mut(named_clusters..) {
        // So that "other" takes its nearest member from the first of them.
        rest.sort_by_key(|kind| kind.nearest);
    }
    let mut cluster_of = vec![0; labels.names.len()];
    census.iter().enumerate().for_each(|(index, kind)| cluster_of[kind.label as usize] = index);
    let (filtered, mut offscreen, mut outside_radius) = (node_count - candidates.len(), 0, 0);
    candidates.retain(|Candidate { sighting, .. }| {
        offscreen += usize::from(sighting.sight == Sight::Offscreen);
        outside_radius += usize::from(sighting.sight == Sight::OutsideRadius);
        sighting.sight == Sight::In
    });
    rank(&mut candidates, &labels, &vantage);

    let (before, rest) = candidates.split_at(query.offset.min(candidates.len()));
    let mut skipped = vec![0; census.len()];
    before.iter().for_each(|candidate| skipped[cluster_of[candidate.label as usize]] += 1);
    let children = (detail == Detail::Full).then(|| Children::new(frame));
    let mut room = budget as isize;
    let described = rest.iter().map_while(|candidate| {
        (room >= 0).then_some(())?;
        let mut fields = entry(frame, candidate.id, detail);
        if candidate.sighting.shares_focus_world && vantage.focal != Some(candidate.id) {
            let space = frame.place(candidate.id).map_or(Space::Nowhere, |place| place.space);
            fields.insert("distance".into(), show::rounded(candidate.sighting.distance, space.decimals()));
        }
        fields.extend(children.iter().flat_map(|children| structure(frame, children, candidate.id)));
        room -= if query.as_text { cheapest::SNAPSHOT_LINE } else { estimate::least_tokens(&fields) } as isize;
        Some(Listed { id: candidate.id, key: String::new(), cluster: cluster_of[candidate.label as usize], fields })
    });
    let mut entries: Vec<Listed> = described.collect();
    let nearest = census.iter().map(|kind| kind.nearest.2);
    let mut keys = frame.keys(&entries.iter().map(|entry| entry.id).chain(nearest).collect::<Vec<_>>()).into_iter();
    entries.iter_mut().zip(&mut keys).for_each(|(entry, key)| entry.key = key);
    let clusters = census.iter().map(|kind| Cluster {
        label: labels.names[kind.label as usize].clone(),
        count: kind.count,
        out_of_view: kind.out_of_view,
        nearest: keys.next(),
        position: frame.place(kind.nearest.2).map(|place| point(place.space, place.physical.position)),
    });
    if vantage.lacked_camera {
        notes.extend(fields! { "camera": "none, so nothing is culled", "looked_from": [0, 0, 0] });
    }
    let is_overview = detail != Detail::Summary
        && !asks_for_parts
        && vantage.focus.is_none()
        && (focal, query.offset, &query.expand) == (None, 0, &None);
    Ok(SnapshotDraft {
        timestamp_ms: frame.time_ms.round() as u64,
        cursor: None,
        node_count,
        offscreen,
        outside_radius,
        filtered,
        in_sight: candidates.len(),
        offset: before.len(),
        notes,
        summary: detail == Detail::Summary && query.expand.is_none(),
        focal_first: entries.first().is_some_and(|first| Some(first.id) == vantage.focal),
        clusters: clusters.collect(),
        named_clusters,
        skipped,
        variables: if is_overview { game_variables(frame, budget) } else { Fields::new() },
        entries,
    })
}

/// The first variables of the scene's script and of autoloads, where these have no place: a score, a game's state.
fn game_variables(frame: &Frame, budget: usize) -> Fields {
    let mut holders: Vec<NodeId> =
        frame.of_kind(|kind| kind.space == Space::Nowhere && !kind.variables.is_empty()).collect();
    holders.retain(|&id| frame.tag(id).parent == ROOT);
    holders.sort_by_key(|&id| (frame.scene != Some(id), frame.tag(id).serial));
    let mut room = estimate::game_variable_bytes(budget);
    let shown = holders.into_iter().filter_map(|id| {
        let Value::Object(all) = entry(frame, id, Detail::Standard).shift_remove("state")? else { return None };
        let count = all.len();
        let fits = |(name, value): &(String, Value)| {
            room.checked_sub(name.len() + value.to_string().len() + 2).map(|left| room = left).is_some()
        };
        let mut own: Fields = all.into_iter().filter(|(name, _)| name != MORE).filter(fits).collect();
        (!own.is_empty()).then_some(())?;
        own.extend((own.len() < count).then(|| (MORE.into(), "more".into())));
        Some((frame.path(id), own.into()))
    });
    shown.collect()
}

/// By label, whether the cluster holds that kind.
fn expanded(label: &str, candidates: &[Candidate], labels: &Labels, named_before: usize) -> Result<Vec<bool>> {
    let mut members: Vec<bool> = labels.names.iter().map(|name| name == label).collect();
    if candidates.iter().any(|candidate| members[candidate.label as usize]) {
        return Ok(members);
    }
    let census = cluster::census(candidates, labels);
    if label != OTHER {
        let present = census.iter().map(|kind| labels.names[kind.label as usize].as_str());
        return Err(Failure::new(suggest::unknown("cluster", label, present)));
    }
    census.iter().skip(named_before).for_each(|kind| members[kind.label as usize] = true);
    Ok(members)
}

fn structure(frame: &Frame, children: &Children, id: NodeId) -> Fields {
    let own = children.of(id);
    let mut names: Vec<Value> = own.iter().take(LISTED_CHILDREN).map(|&child| frame.name(child).into()).collect();
    if own.len() > LISTED_CHILDREN {
        names.push(format!("… {} more", own.len() - LISTED_CHILDREN).into());
    }
    let mut fields = fields! { "groups": frame.node(id).groups };
    fields.extend(frame.kind(id).script.as_deref().map(|script| ("script".into(), script.into())));
    fields.insert("children".into(), names.into());
    fields
}

impl SnapshotDraft {
    /// The steps from the smallest reply to the whole one: each cluster, then each entry.
    pub fn steps(&self) -> usize {
        self.cluster_steps() + self.entries.len() - usize::from(self.focal_first)
    }

    fn cluster_steps(&self) -> usize {
        self.clusters.len().min(self.named_clusters) + 1
    }

    pub fn render(&self, steps: usize) -> Fields {
        let shown = steps.saturating_sub(self.cluster_steps()) + usize::from(self.focal_first);
        let cut = self.offset + shown < self.in_sight;
        let omitted = [
            ("offscreen", self.offscreen),
            ("radius", self.outside_radius),
            ("filter", self.filtered),
            ("budget", self.in_sight - shown),
        ];
        let omitted: Fields = omitted
            .into_iter()
            .filter(|(_, count)| *count > 0)
            .map(|(why, count)| (why.into(), count.into()))
            .collect();
        let mut reply = fields! {
            "timestamp_ms": self.timestamp_ms,
            "node_count": self.node_count,
            "included_nodes": shown,
            "truncated": cut,
            "omitted": omitted,
        };
        reply.extend(self.cursor.as_deref().map(|cursor| ("cursor".into(), cursor.into())));
        if cut && self.offset > 0 {
            reply.insert("next_offset".into(), (self.offset + shown).into());
        }
        reply.extend(self.notes.clone());
        let clusters = steps.checked_sub(1).map(|named| self.shown_clusters(named.min(self.named_clusters), shown));
        if let Some(clusters) = clusters.filter(|clusters| self.summary || !clusters.is_empty()) {
            reply.insert("clusters".into(), clusters.into());
        }
        if !self.variables.is_empty() && steps >= self.cluster_steps() + self.entries.len().min(2) {
            reply.insert("variables".into(), self.variables.clone().into());
        }
        let nodes: Fields =
            self.entries[..shown].iter().map(|listed| (listed.key.clone(), listed.fields.clone().into())).collect();
        reply.insert("nodes".into(), nodes.into());
        reply
    }

    fn shown_clusters(&self, named: usize, shown: usize) -> Vec<Value> {
        let mut clusters = self.clusters.clone();
        if !self.summary {
            let mut listed = self.skipped.clone();
            self.entries[..shown].iter().for_each(|entry| listed[entry.cluster] += 1);
            // A kind listed in full needs no count, unless it is part of an "other" that does.
            let complete =
                |index: usize| listed[index] == self.clusters[index].count && self.clusters[index].out_of_view == 0;
            cluster::merge_smallest(&mut clusters, named);
            let mut index = 0..;
            clusters.retain(|_| match index.next().unwrap_or(0) {
                index if index < named => !complete(index),
                index => !(index..self.clusters.len()).all(complete),
            });
        } else {
            cluster::merge_smallest(&mut clusters, named);
        }
        let shown = clusters.into_iter().map(|Cluster { label, count, out_of_view, nearest, position }| {
            let mut fields = fields! { "label": label, "count": count };
            fields.extend((out_of_view > 0).then(|| ("out_of_view".into(), out_of_view.into())));
            fields.extend(nearest.filter(|_| self.summary || count == 0).map(|key| ("nearest".into(), key.into())));
            fields.extend(position.filter(|_| !self.summary && count == 0).map(|position| ("at".into(), position)));
            fields.into()
        });
        shown.collect()
    }
}
