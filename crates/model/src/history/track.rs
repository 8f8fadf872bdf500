//! Values over time.

use super::{Ticks, could_be, head, never_there, recorded, starts_any, thin};
use crate::draft::Draft;
use crate::estimate::cheapest;
use crate::node::{NodeId, Space};
use crate::recording::{FIGURES, Moment, NODE_COUNT, Need, Recording, Sought, Wanted};
use crate::reference::Binding;
use crate::{Failure, Result, field, fields, show, suggest};
use serde_json::Value;

/// A node's properties or, without a node, the engine's figures.
pub fn track(
    recording: &Recording,
    node: Option<&str>,
    properties: &[String],
    ticks: Ticks,
    budget: usize,
) -> Result<Draft> {
    let mut properties = properties.to_vec();
    let mut binding = node.map(|reference| Binding::new(reference.into()));
    let (is_named, asked): (_, Vec<_>) = (could_be(node), properties.iter().map(|it| field::split(it)).collect());
    let (nodes, is_asked) = (
        |node: &Sought| if is_named(node) { Need::State } else { Need::Nothing },
        starts_any(asked.iter().map(Vec::as_slice)),
    );
    let values = |name: &str| asked.is_empty() || is_asked(name);
    let wanted = Wanted { nodes: &nodes, values: &values, figures: node.is_none(), ..Wanted::NOTHING };
    let (mut replay, mut samples, mut lag) =
        (recording.replay(ticks.clone(), wanted)?, Vec::<(u64, Vec<Value>)>::new(), 0);
    let (mut paths, mut found, mut complaints) = (Vec::new(), Vec::new(), Vec::new());
    while let Some(moment) = replay.advance()? {
        lag = lag.max(moment.lag);
        let id = binding.as_mut().map(|binding| binding.get(moment.frame)).transpose()?;
        if paths.is_empty() && id != Some(None) {
            if properties.is_empty() {
                properties = usual(&moment, id.flatten());
            }
            paths = properties.iter().map(|property| field::split(property)).collect();
            (found, complaints) = (vec![false; paths.len()], vec![None; paths.len()]);
        }
        let mut row = Vec::new();
        for (column, path) in paths.iter().enumerate() {
            let value = match id {
                None => figure(&moment, &properties[column])?,
                Some(None) => None,
                Some(Some(id)) => {
                    let value = field::read(moment.frame, id, path);
                    if value.is_none() && complaints[column].is_none() {
                        complaints[column] = recorded(moment.frame, id, path).err();
                    }
                    value
                }
            };
            found[column] |= value.is_some();
            row.push(value.map_or(Value::Null, rounded));
        }
        // Of a run of equal rows, only the ends say anything.
        match &mut samples[..] {
            _ if row.is_empty() => {}
            [.., (_, earlier), (tick, last)] if *earlier == row && *last == row => *tick = moment.frame.tick,
            _ => samples.push((moment.frame.tick, row)),
        }
    }
    if let Some(reference) = node.filter(|_| paths.is_empty()) {
        return Err(never_there(recording, &ticks, reference));
    }
    if let Some(complaint) =
        complaints.into_iter().zip(found).find_map(|(complaint, found)| complaint.filter(|_| !found))
    {
        return Err(complaint);
    }
    let mut draft = Draft::new(head(&ticks, lag));
    properties.insert(0, "frame".into());
    draft.head.extend(fields! { "columns": properties, "samples": [] });
    let kept = thin::by_importance(&samples, budget / cheapest::TRACK_SAMPLE + 2);
    draft.leave_out("samples", samples.len() - kept.len());
    for (tick, row) in kept.into_iter().map(|place| &samples[place]) {
        draft.push_at("samples", *tick, [(*tick).into()].into_iter().chain(row.iter().cloned()).collect::<Value>());
    }
    Ok(draft)
}

fn usual(moment: &Moment, id: Option<NodeId>) -> Vec<String> {
    match id.map(|id| moment.frame.kind(id)) {
        None => vec!["frame_ms".into(), NODE_COUNT.into()],
        Some(kind) if kind.space == Space::Nowhere && !kind.variables.is_empty() => {
            kind.variables.iter().take(4).cloned().collect()
        }
        Some(_) => vec!["global_position".into()],
    }
}

fn figure(moment: &Moment, name: &str) -> Result<Option<Value>> {
    let known = || FIGURES.into_iter().chain([(NODE_COUNT, 1.0)]);
    let Some((_, divisor)) = known().find(|(known, _)| *known == name) else {
        let unknown = suggest::unknown("engine figure", name, known().map(|(name, _)| name));
        return Err(Failure::new(format!("{unknown} For a node's property, pass `node`.")));
    };
    Ok(moment.figures.get(name).map(|figure| show::rounded(*figure as f64 / divisor, 2)))
}

fn rounded(value: Value) -> Value {
    match value {
        Value::Number(number) if number.is_f64() => show::significant(number.as_f64().unwrap_or_default()),
        Value::Array(items) => items
            .into_iter()
            .map(|item| item.as_f64().filter(|_| item.is_f64()).map_or(item, |number| show::rounded(number, 3)))
            .collect(),
        Value::String(text) => show::shorten(&text, 80).into(),
        other => other,
    }
}
