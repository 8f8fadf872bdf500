//! A subtree that keeps its whole shape under any budget.
//!
//! It is revealed in steps: first level by level with runs of like siblings folded, then each run, smallest first.

use super::Survey;
use crate::fold::{self, Row, Similar, Style};
use crate::node::NodeId;
use crate::show::Fields;
use crate::{Result, fields};
use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::{Hash, Hasher};

const DEFAULT_DEPTH: usize = 3;
/// JSON readers commonly refuse more than 128 levels, and each of ours takes two.
const MAX_DEPTH: usize = 50;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    root: String,
    node_count: usize,
    /// Nodes within the depth asked for.
    total: usize,
    /// In the order that they are revealed, parents before their children.
    rows: Vec<Row>,
    /// After each step, how many rows show.
    steps: Vec<usize>,
}

/// Siblings of one shape, of which the first has a row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Run<'a> {
    /// How many nodes it hides.
    hidden: usize,
    first_row: usize,
    rest: &'a [NodeId],
    depth: usize,
}

#[derive(Clone, Copy, Default)]
struct Shape {
    hash: u64,
    size: usize,
}

struct Builder<'a, 's> {
    survey: &'s mut Survey<'a>,
    shapes: Vec<Shape>,
    max_depth: usize,
    max_rows: usize,
    outline: Outline,
    runs: BinaryHeap<Reverse<Run<'a>>>,
}

impl<'a> Survey<'a> {
    pub(super) fn outline(&mut self, top: NodeId, max_rows: usize) -> Result<Outline> {
        let max_depth = self.query.depth.unwrap_or(DEFAULT_DEPTH).min(MAX_DEPTH);
        let shapes = self.shapes(top, max_depth)?;
        let (root, node_count) = (self.frame.path(self.frame.node(top).parent), self.frame.nodes.len());
        let outline = Outline { root, node_count, total: shapes[top as usize].size, ..Outline::default() };
        let mut builder = Builder { survey: self, shapes, max_depth, max_rows, outline, runs: BinaryHeap::new() };
        builder.add_row(top, 0, 0)?;
        builder.reveal_below(vec![(0, top)], 0)?;
        builder.outline.steps = (1..=builder.outline.rows.len()).collect();
        while let Some(Reverse(run)) = builder.runs.pop() {
            if !builder.unfold(run)? {
                break;
            }
        }
        Ok(builder.outline)
    }

    /// Two nodes have one shape when nothing that the query shows, names aside, tells them apart.
    fn shapes(&mut self, top: NodeId, max_depth: usize) -> Result<Vec<Shape>> {
        let mut order = vec![(top, 0)];
        let mut next = 0;
        while let Some(&(id, depth)) = order.get(next) {
            next += 1;
            if depth < max_depth {
                order.extend(self.children.of(id).iter().map(|&child| (child, depth + 1)));
            }
        }
        let needs_details = self.query.needs_details();
        let mut shapes = vec![Shape::default(); self.frame.nodes.capacity()];
        for (id, depth) in order.into_iter().rev() {
            let (tag, children) = (self.frame.tag(id), self.children.of(id));
            let mut hasher = FxHasher::default();
            (tag.kind, tag.is_grouped.then(|| &self.frame.node(id).groups), children.len()).hash(&mut hasher);
            if needs_details {
                self.details.read(id)?.hash(&mut hasher);
            }
            let mut size = 1;
            for child in children.iter().filter(|_| depth < max_depth) {
                shapes[*child as usize].hash.hash(&mut hasher);
                size += shapes[*child as usize].size;
            }
            shapes[id as usize] = Shape { hash: hasher.finish(), size };
        }
        Ok(shapes)
    }
}

impl<'a> Builder<'a, '_> {
    fn add_row(&mut self, id: NodeId, parent: usize, index: usize) -> Result<usize> {
        let mut fields = fields! { "name": self.survey.frame.name(id) };
        fields.extend(self.survey.describe(id)?);
        let child_count = self.survey.children.of(id).len();
        self.outline.rows.push(Row { parent, index, child_count, fields, similar: None });
        Ok(self.outline.rows.len() - 1)
    }

    /// Adds the folded levels under `parents`, and says whether all had room.
    fn reveal_below(&mut self, mut parents: Vec<(usize, NodeId)>, depth: usize) -> Result<bool> {
        for depth in depth + 1..=self.max_depth {
            let mut level: Vec<(usize, usize, usize, &'a [NodeId])> = Vec::new();
            for &(row, id) in &parents {
                let children = self.survey.children.of(id);
                let skipped = if row == 0 { self.survey.query.offset.min(children.len()) } else { 0 };
                let shape = |id: &NodeId| self.shapes[*id as usize].hash;
                let runs = fold::runs(&children[skipped..], |a, b| shape(a) == shape(b)).take(self.max_rows);
                level.extend(runs.enumerate().map(|(turn, (start, run))| (turn, row, skipped + start, run)));
            }
            // Parents take turns, so that one long list does not starve the rest of its level.
            level.sort_by_key(|(turn, ..)| *turn);
            parents.clear();
            for (_, parent, index, run) in level {
                if self.outline.rows.len() >= self.max_rows {
                    return Ok(false);
                }
                let row = self.add_row(run[0], parent, index)?;
                parents.push((row, run[0]));
                let rest = &run[1..];
                self.outline.rows[row].similar = Similar::of(rest, |last| self.survey.frame.name(*last));
                if let Some(&last) = rest.last() {
                    self.runs.push(Reverse(Run {
                        hidden: rest.len() * self.shapes[last as usize].size,
                        first_row: row,
                        rest,
                        depth,
                    }));
                }
            }
        }
        Ok(true)
    }

    fn unfold(&mut self, run: Run) -> Result<bool> {
        if self.outline.rows.len() + run.rest.len() > self.max_rows {
            return Ok(false);
        }
        let Row { parent, index, .. } = self.outline.rows[run.first_row];
        let members = run.rest.iter().zip(index + 1..).map(|(&id, index)| Ok((self.add_row(id, parent, index)?, id)));
        let members = members.collect::<Result<_>>()?;
        if !self.reveal_below(members, run.depth)? {
            return Ok(false);
        }
        self.outline.steps.push(self.outline.rows.len());
        Ok(true)
    }
}

impl Outline {
    pub(super) fn steps(&self) -> usize {
        self.steps.len() - 1
    }

    pub(super) fn render(&self, steps: usize) -> Fields {
        let shown = self.steps[steps];
        let tree = fold::nest(&self.rows[..shown], Style::Game, |_, _| {});
        let mut reply = fields! { "root": self.root, "node_count": self.node_count };
        if shown < self.total {
            reply.extend(fields! { "truncated": true, "omitted": { "nodes": self.total - shown } });
        }
        reply.insert("tree".into(), tree.into());
        reply
    }
}
