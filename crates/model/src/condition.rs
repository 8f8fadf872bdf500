//! The one language of `until`, watches, searches and expectations: CEL, over facts of a frame.

mod compile;
mod operators;

use crate::filter::Vocabulary;
use crate::frame::Frame;
use crate::node::NodeId;
use crate::perspective::Spot;
use crate::reference::Binding;
use crate::{Failure, Result, fail, suggest};
use cel::{Context, ExecutionError, IdedExpr};
use serde_json::Value;
use std::sync::{Arc, LazyLock};

/// What a condition reads, from the engine or from a recording.
pub trait Facts {
    fn frame(&self) -> &Frame;
    fn property(&mut self, id: NodeId, path: &[String]) -> Result<Value>;
    /// The number that this name stands for, if the property holds an enum.
    fn enum_number(&mut self, id: NodeId, path: &[String], name: &str) -> Result<Option<i64>>;
    fn spot(&mut self, id: NodeId) -> Result<Spot>;
    fn count(&mut self, group: &str) -> usize;
    /// Makes sure that the signal is heard from now on, or says why it cannot be.
    fn listen(&mut self, id: NodeId, signal: &str) -> Result<()>;
    /// Whether the node emitted the signal in this tick.
    fn emitted(&mut self, serial: u64, signal: &str) -> bool;
}

/// Nodes are given by their place in the condition's bindings.
#[derive(Clone, Debug, PartialEq)]
enum Operand {
    Property(usize, Vec<String>),
    /// Text that a property is compared with, and which may so be a name of its enum.
    Name(usize, Vec<String>, String),
    Distance(usize, usize),
    Exists(usize),
    Emitted(usize, String),
    Count(String),
    Frame,
}

pub struct Condition {
    pub source: String,
    expression: IdedExpr,
    /// The expression knows each by the name `v` and its place here.
    operands: Vec<Operand>,
    nodes: Vec<Binding>,
    /// `emitted` stays true once it was.
    latches: bool,
    latched: Vec<bool>,
    last: Option<(Vec<Option<Value>>, Verdict)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Holds,
    Fails,
    /// It depends on this node, which is not there.
    Lacks(String),
}

static FUNCTIONS: LazyLock<Context> = LazyLock::new(operators::functions);

impl Condition {
    pub fn new(source: &str) -> Result<Self> {
        let compile::Compiled { expression, operands, references } = compile::compile(source)?;
        let (nodes, latched) = (references.into_iter().map(Binding::new).collect(), vec![false; operands.len()]);
        Ok(Self { source: source.into(), expression, operands, nodes, latches: false, latched, last: None })
    }

    pub fn latching(self) -> Self {
        Self { latches: true, ..self }
    }

    pub fn bindings(&self) -> &[Binding] {
        &self.nodes
    }

    /// The nodes that it reads without asking first whether they exist.
    pub fn needed(&self) -> impl Iterator<Item = &Binding> {
        self.nodes
            .iter()
            .enumerate()
            .filter(|(node, _)| !self.operands.contains(&Operand::Exists(*node)))
            .map(|(_, binding)| binding)
    }

    /// The paths of the properties that it reads.
    pub fn paths(&self) -> impl Iterator<Item = &[String]> {
        self.operands
            .iter()
            .filter_map(|operand| if let Operand::Property(_, path) = operand { Some(&path[..]) } else { None })
    }

    /// The groups that it counts.
    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.operands
            .iter()
            .filter_map(|operand| if let Operand::Count(group) = operand { Some(group.as_str()) } else { None })
    }

    pub fn has_distance(&self) -> bool {
        self.operands.iter().any(|operand| matches!(operand, Operand::Distance(..)))
    }

    /// Before an evaluation: whether a node that it reads has left since the last one, and took its state with it.
    pub fn missed_state(&self, frame: &Frame) -> Option<String> {
        let has_left =
            |node: &&Binding| !node.is_absent() && node.last_serial().is_some() && node.last_node(frame).is_none();
        let left = self.nodes.iter().find(has_left).filter(|_| self.has_distance() || self.paths().next().is_some())?;
        Some(format!("{} left the tree before its last state was read", left.reference))
    }

    /// A group that nothing knows counts as empty, unless it looks like a slip for one that is known.
    pub fn check_groups(&self, vocabulary: &Vocabulary) -> Result<()> {
        let known = || vocabulary.groups.iter().map(String::as_str);
        let mut suspects = self.groups().filter(|group| !suggest::near_misses(group, known(), 1).is_empty());
        suspects.try_for_each(|group| vocabulary.check_group(group))
    }

    /// Finds every fault that can be found before time moves.
    pub fn rehearse(&mut self, facts: &mut dyn Facts) -> Result<()> {
        self.needed().try_for_each(|binding| facts.frame().resolve(&binding.reference).map(drop))?;
        self.evaluate(facts)?;
        self.latched.fill(false);
        Ok(())
    }

    /// Keeps up with signals in a tick in which the verdict is not needed.
    pub fn follow_signals(&mut self, facts: &mut dyn Facts) -> Result<()> {
        for place in 0..self.operands.len() {
            if matches!(self.operands[place], Operand::Emitted(..)) {
                self.read(place, facts)?;
            }
        }
        Ok(())
    }

    pub fn evaluate(&mut self, facts: &mut dyn Facts) -> Result<Verdict> {
        let values = (0..self.operands.len()).map(|place| self.read(place, facts)).collect::<Result<Vec<_>>>()?;
        if let Some((_, verdict)) = self.last.as_ref().filter(|(last, _)| *last == values) {
            return Ok(verdict.clone());
        }
        let mut scope = FUNCTIONS.new_inner_scope();
        for (place, value) in values.iter().enumerate() {
            if let Some(value) = value {
                scope.add_variable_from_value(format!("v{place}"), to_cel(value));
            }
        }
        let absent = self.nodes.iter().find(|binding| binding.is_absent()).filter(|_| values.contains(&None));
        let verdict = match (scope.resolve(&self.expression), absent) {
            (Ok(cel::Value::Bool(true)), _) => Verdict::Holds,
            (Ok(cel::Value::Bool(false)), _) => Verdict::Fails,
            (Err(_), Some(binding)) => Verdict::Lacks(binding.reference.clone()),
            (Ok(_), _) => fail!(
                "The condition is a value, not true or false. Compare it, as in `… > 0`. It read: {}.",
                self.describe(&values)
            ),
            (Err(error), None) => {
                let error = match error {
                    ExecutionError::FunctionError { message, .. } => message,
                    other => other.to_string(),
                };
                fail!("The condition cannot be worked out: {error}. It read: {}.", self.describe(&values))
            }
        };
        self.last = Some((values, verdict.clone()));
        Ok(verdict)
    }

    /// The values of the last evaluation, which say why it came out as it did.
    pub fn last_read(&self) -> String {
        self.last.as_ref().map(|(values, _)| self.describe(values)).unwrap_or_default()
    }

    fn describe(&self, values: &[Option<Value>]) -> String {
        let name = |node: &usize| &self.nodes[*node].reference;
        let parts = self.operands.iter().zip(values).filter_map(|(operand, value)| {
            let operand = match operand {
                Operand::Property(node, path) => format!("{}.{}", name(node), path.join(".")),
                Operand::Name(_, _, text) => value.as_ref().filter(|value| value.is_i64()).map(|_| text.clone())?,
                Operand::Distance(a, b) => format!("distance({}, {})", name(a), name(b)),
                Operand::Exists(node) => format!("exists({})", name(node)),
                Operand::Emitted(node, signal) => format!("emitted({}, {signal})", name(node)),
                Operand::Count(group) => format!("count({group})"),
                Operand::Frame => "frame".into(),
            };
            Some(format!("{operand} = {}", value.as_ref().map_or("(no such node)".into(), Value::to_string)))
        });
        parts.collect::<Vec<_>>().join(", ")
    }

    /// `None` where a node is not there.
    fn read(&mut self, place: usize, facts: &mut dyn Facts) -> Result<Option<Value>> {
        Ok(match &self.operands[place] {
            Operand::Frame => Some(facts.frame().tick.into()),
            Operand::Count(group) => Some(facts.count(group).into()),
            Operand::Exists(node) => Some(self.nodes[*node].get(facts.frame()).map_or(true, |id| id.is_some()).into()),
            Operand::Property(node, path) => {
                self.nodes[*node].get(facts.frame())?.map(|id| facts.property(id, path)).transpose()?
            }
            Operand::Name(node, path, text) => {
                let id = self.nodes[*node].get(facts.frame())?;
                let number = id.map(|id| facts.enum_number(id, path, text)).transpose()?.flatten();
                Some(number.map_or_else(|| text.as_str().into(), Value::from))
            }
            Operand::Distance(a, b) => {
                let (Some(a), Some(b)) = (self.nodes[*a].get(facts.frame())?, self.nodes[*b].get(facts.frame())?)
                else {
                    return Ok(None);
                };
                let (from, to) = (facts.spot(a)?, facts.spot(b)?);
                if from.world != to.world {
                    return Err(Failure::new(format!(
                        "{} and {} are in separate worlds, so no distance lies between them.",
                        facts.frame().path(a),
                        facts.frame().path(b)
                    )));
                }
                Some(crate::show::single(from.position.distance(to.position)))
            }
            Operand::Emitted(node, signal) => {
                let binding = &mut self.nodes[*node];
                // A node may signal and be freed in one tick, so the one bound before counts too.
                let before = binding.last_serial();
                if let Some(id) = binding.get(facts.frame())? {
                    facts.listen(id, signal)?;
                }
                let now =
                    [before, binding.last_serial()].into_iter().flatten().any(|serial| facts.emitted(serial, signal));
                self.latched[place] = now || (self.latches && self.latched[place]);
                Some(self.latched[place].into())
            }
        })
    }
}

fn to_cel(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(value) => (*value).into(),
        Value::Number(number) if number.is_i64() => number.as_i64().unwrap_or_default().into(),
        Value::Array(items) => cel::Value::List(Arc::new(items.iter().map(to_cel).collect())),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| (name.clone(), to_cel(value)))
            .collect::<std::collections::HashMap<_, _>>()
            .into(),
        other => {
            crate::show::as_number(other).map_or_else(|| other.as_str().unwrap_or_default().into(), cel::Value::Float)
        }
    }
}
