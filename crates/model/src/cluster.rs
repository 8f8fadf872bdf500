//! Counts by kind, for what a snapshot has no room to list.

use crate::node::NodeId;
use crate::perspective::Sight;
use crate::rank::{Candidate, Interest, Labels};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::cmp::Reverse;

pub const OTHER: &str = "other";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cluster {
    pub label: String,
    /// Members in sight: those that `expand` lists.
    pub count: usize,
    /// Members off screen or outside the radius.
    pub out_of_view: usize,
    pub nearest: Option<String>,
    /// Where that is.
    pub position: Option<Value>,
}

pub struct Census {
    pub label: u32,
    pub count: usize,
    pub out_of_view: usize,
    /// Whether it is out of view, its distance's bits, and the node: the least of its members.
    pub nearest: (bool, u32, NodeId),
    interest: Interest,
    family: crate::node::Family,
}

/// The kinds present, those most worth naming first.
pub fn census(candidates: &[Candidate], labels: &Labels) -> Vec<Census> {
    let mut by_label: Vec<Option<Census>> = labels.names.iter().map(|_| None).collect();
    for &Candidate { id, label, interest, family, sighting, .. } in candidates {
        let kind = by_label[label as usize].get_or_insert(Census {
            label,
            count: 0,
            out_of_view: 0,
            nearest: (true, u32::MAX, id),
            interest,
            family,
        });
        kind.interest = kind.interest.min(interest);
        let unseen = sighting.sight != Sight::In;
        *if unseen { &mut kind.out_of_view } else { &mut kind.count } += 1;
        kind.nearest = kind.nearest.min((unseen, sighting.distance.to_bits(), id));
    }
    let mut kinds: Vec<Census> = by_label.into_iter().flatten().collect();
    // Scenery that is all out of view is counted well enough by `omitted`.
    kinds.retain(|kind| kind.count > 0 || kind.interest == Interest::Plays);
    kinds.sort_by_key(|kind| {
        let minor = kind.count + kind.out_of_view == 1 && kind.family != crate::node::Family::Character;
        (minor, kind.interest, Reverse(kind.count + kind.out_of_view), kind.family, kind.label)
    });
    kinds
}

/// Makes the kinds past the first `named` one cluster.
pub fn merge_smallest(clusters: &mut Vec<Cluster>, named: usize) {
    if clusters.len() > named {
        let mut other = Cluster { label: OTHER.into(), ..Cluster::default() };
        for cluster in clusters.drain(named..) {
            other.count += cluster.count;
            other.out_of_view += cluster.out_of_view;
            if other.nearest.is_none() {
                (other.nearest, other.position) = (cluster.nearest, cluster.position);
            }
        }
        clusters.push(other);
    }
}
