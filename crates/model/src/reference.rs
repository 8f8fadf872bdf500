//! Node references: from text to a node, and from a node to text that leads back to it.

use crate::frame::Frame;
use crate::node::{NodeId, ROOT, Tag, name_hash};
use crate::show::shorten;
use crate::{Failure, Result, suggest};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

/// A longer path is shown as `…/Name#serial`.
const PATH_BYTES: usize = 240;
const ELIDED: &str = "…/";

enum Lookup {
    Found(NodeId),
    Ambiguous(Vec<NodeId>),
    Missing,
}

/// A reference for a node whose path cannot be shown. The hint is only for the reader.
pub fn by_serial(hint: &str, serial: u64) -> String {
    format!("{ELIDED}{hint}#{serial}")
}

impl Frame {
    /// From the top of the tree, without `/root/`.
    pub fn path(&self, id: NodeId) -> String {
        if id == ROOT { "/".into() } else { self.tail(id, usize::MAX) }
    }

    /// Its own name, unless that is too long to show.
    pub fn name(&self, id: NodeId) -> String {
        if id == ROOT { "root".into() } else { self.tail(id, 1) }
    }

    fn tail(&self, id: NodeId, segments: usize) -> String {
        let mut names = Vec::new();
        let mut bytes = 0;
        for ancestor in self.lineage(id).take_while(|&ancestor| ancestor != ROOT).take(segments) {
            let name = self.node(ancestor).name.as_str();
            bytes += name.len() + 1;
            if bytes > PATH_BYTES {
                let node = self.node(id);
                return by_serial(&shorten(&node.name, 40), node.serial);
            }
            names.push(name);
        }
        names.reverse();
        names.join("/")
    }

    /// For each node its name or, where names repeat, its shortest unique path tail.
    pub fn keys(&self, ids: &[NodeId]) -> Vec<String> {
        // A tail under comparison: the hash of its names, and the node that its top name belongs to.
        let start = |id| (FxBuildHasher.hash_one(&self.node(id).name), id);
        let extend = |(hash, top): (u64, NodeId)| {
            let parent = self.node(top).parent;
            (parent != ROOT).then(|| (FxBuildHasher.hash_one((hash, &self.node(parent).name)), parent))
        };
        let mut keys = vec![None; ids.len()];
        let mut open: Vec<_> = ids.iter().enumerate().map(|(index, &id)| (index, start(id))).collect();
        // A sieve that lets all namesakes through, and few others.
        let (mut names, bucket) = ([false; 4096], |tag: &Tag| tag.name_hash as usize % 4096);
        ids.iter().for_each(|&id| names[bucket(self.tag(id))] = true);
        let mut rivals = Vec::new();
        self.tags.iter().filter(|(_, tag)| names[bucket(tag)]).for_each(|(id, _)| rivals.push(start(id)));
        for segments in 1..=16 {
            let mut counts: FxHashMap<u64, usize> = open.iter().map(|(_, tail)| (tail.0, 0)).collect();
            rivals.retain(|tail| counts.get_mut(&tail.0).map(|count| *count += 1).is_some());
            open.retain_mut(|(index, tail)| {
                if counts[&tail.0] == 1 && ids[*index] != ROOT {
                    keys[*index] = Some(self.tail(ids[*index], segments));
                    return false;
                }
                extend(*tail).map(|longer| *tail = longer).is_some()
            });
            if open.is_empty() {
                break;
            }
            rivals = rivals.into_iter().filter_map(extend).collect();
        }
        keys.into_iter().zip(ids).map(|(key, &id)| key.unwrap_or_else(|| self.path(id))).collect()
    }

    pub fn key(&self, id: NodeId) -> String {
        self.keys(&[id]).remove(0)
    }

    fn named(&self, name: &str) -> Vec<NodeId> {
        let (hash, mut ids) = (name_hash(name), Vec::new());
        // Unlike `collect`, `for_each` runs a table's iterator as plain loops.
        self.tags.iter().filter(|(_, tag)| tag.name_hash == hash).for_each(|(id, _)| ids.push(id));
        ids.retain(|&id| self.node(id).name == name);
        ids
    }

    fn look_up(&self, reference: &str) -> Lookup {
        if let Some((_, serial)) = reference.strip_prefix(ELIDED).and_then(|rest| rest.rsplit_once('#')) {
            let found = serial.parse().ok().and_then(|serial| self.by_serial(serial));
            return found.map_or(Lookup::Missing, Lookup::Found);
        }
        let absolute = reference.starts_with('/');
        let path = reference.strip_prefix("/root/").unwrap_or(reference).trim_matches('/');
        if reference == "/root" || (absolute && path.is_empty()) {
            return Lookup::Found(ROOT);
        }
        let last = path.rsplit('/').next().unwrap_or(path);
        // Each node whose path ends so, with the node that the tail hangs from.
        let matches: Vec<(NodeId, NodeId)> = (self.named(last).into_iter())
            .filter_map(|id| {
                let step = |at: NodeId, name| (at != ROOT && self.node(at).name == name).then(|| self.node(at).parent);
                Some((id, path.rsplit('/').try_fold(id, step)?))
            })
            .collect();
        let under = |top| matches.iter().find(|(_, above)| Some(*above) == top);
        if let Some((id, _)) = under(Some(ROOT)).or_else(|| under(self.scene)) {
            return Lookup::Found(*id);
        }
        match matches[..] {
            [(id, _)] => Lookup::Found(id),
            [] if path == "root" => Lookup::Found(ROOT),
            [] if path == "." => self.scene.map_or(Lookup::Missing, Lookup::Found),
            // As scripts and habit write them.
            [] => match reference.strip_prefix("root/").or_else(|| reference.strip_prefix(['$', '%'])) {
                Some(rest) if reference.len() <= 4 * PATH_BYTES => self.look_up(rest),
                _ => Lookup::Missing,
            },
            _ => Lookup::Ambiguous(matches.into_iter().map(|(id, _)| id).collect()),
        }
    }

    pub fn resolve(&self, reference: &str) -> Result<NodeId> {
        let shown = shorten(reference, 80);
        match self.look_up(reference) {
            Lookup::Found(id) => Ok(id),
            Lookup::Ambiguous(ids) => {
                let paths: Vec<String> = ids.iter().take(5).map(|&id| self.path(id)).collect();
                let more = if ids.len() > paths.len() { ", …" } else { "" };
                Err(Failure::new(format!(
                    "{shown:?} matches {} nodes: {}{more}. Give more of the path.",
                    ids.len(),
                    paths.join(", ")
                )))
            }
            Lookup::Missing => {
                let last = reference.trim_end_matches('/').rsplit('/').next().unwrap_or(reference);
                let first = last.chars().next().map(|first| first.to_ascii_lowercase());
                // In a huge tree, scoring every name would take longer than the game can wait.
                let worth_scoring = |name: &&str| {
                    self.nodes.len() < 5000 || name.chars().next().map(|c| c.to_ascii_lowercase()) == first
                };
                let names = self.nodes.iter().map(|(_, node)| node.name.as_str()).filter(worth_scoring).take(10_000);
                let near: Vec<String> = (suggest::near_misses(last, names, 3).into_iter())
                    .filter_map(|name| Some(self.path(*self.named(name).first()?)))
                    .collect();
                let advice = if near.is_empty() {
                    "scene_tree's find searches by name, class, group, script or text".into()
                } else {
                    format!("Near misses: {}", near.join(", "))
                };
                Err(Failure::new(format!("No node {shown:?}. {advice}.")))
            }
        }
    }
}

/// The name that a node must have to be meant by a reference, where that can be told without a tree.
pub fn last_name(reference: &str) -> Option<&str> {
    let name = reference.trim_end_matches('/').rsplit('/').next()?.trim_start_matches(['$', '%']);
    (!reference.starts_with(ELIDED) && !["", ".", "root"].contains(&name)).then_some(name)
}

/// A reference over many frames: it keeps to its node while that lives, then looks for another.
pub struct Binding {
    pub reference: String,
    bound: Option<(NodeId, u64)>,
    /// The tree version in which it last named nothing.
    absent_in: Option<u64>,
}

impl Binding {
    pub fn new(reference: String) -> Self {
        Self { reference, bound: None, absent_in: None }
    }

    /// An error only if the reference is ambiguous.
    pub fn get(&mut self, frame: &Frame) -> Result<Option<NodeId>> {
        if let Some((id, _)) = self.bound.filter(|(id, serial)| frame.holds(*id, *serial)) {
            return Ok(Some(id));
        }
        if self.absent_in == Some(frame.tree_version) {
            return Ok(None);
        }
        let id = match frame.look_up(&self.reference) {
            Lookup::Found(id) => Some(id),
            Lookup::Missing => None,
            Lookup::Ambiguous(_) => Some(frame.resolve(&self.reference)?),
        };
        self.bound = id.map(|id| (id, frame.node(id).serial)).or(self.bound);
        self.absent_in = id.is_none().then_some(frame.tree_version);
        Ok(id)
    }

    pub fn is_absent(&self) -> bool {
        self.absent_in.is_some()
    }

    /// The node that it last named, if that is still in the frame.
    pub fn last_node(&self, frame: &Frame) -> Option<NodeId> {
        self.bound.filter(|(id, serial)| frame.holds(*id, *serial)).map(|(id, _)| id)
    }

    /// Of the node that it names or last named.
    pub fn last_serial(&self) -> Option<u64> {
        self.bound.map(|(_, serial)| serial)
    }
}
