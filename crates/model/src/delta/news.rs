//! One node's news, as a reply shows it.

use super::Baseline;
use crate::draft::Draft;
use crate::entry::{Detail, changing_fields, entry};
use crate::node::{NodeId, Role};
use crate::show::Fields;
use serde_json::Value;

#[derive(Clone, Copy)]
pub enum News {
    /// A place in the baseline's list of departures.
    Gone(usize),
    Present(NodeId),
}

impl News {
    pub fn section(self, baseline: &Baseline) -> &'static str {
        match self {
            News::Gone(_) => "removed",
            News::Present(id) if baseline.frame.tag(id).role == Role::Logic => "variables",
            News::Present(id) if matches!(baseline.misknown.get(&id), Some(None)) => "added",
            News::Present(_) => "changed",
        }
    }

    /// Whether a draft would have an item for it; cheap where that is plain.
    pub fn shows(self, baseline: &Baseline) -> bool {
        let News::Present(id) = self else { return true };
        let moved = baseline.frame.states.get(id).zip(baseline.told.get(id)).is_some_and(|(now, then)| {
            let step = 10f32.powi(-baseline.frame.kind(id).space.decimals());
            let far = |a: glam::Vec3, b| a.distance(b) > 2.0 * step;
            far(now.physical.position, then.physical.position) || far(now.physical.velocity, then.physical.velocity)
        });
        moved || self.section(baseline) == "added" || !changes(baseline, id).is_empty()
    }

    /// Adds one item, unless nothing changed by as much as a reply shows.
    pub fn draft(self, baseline: &Baseline, draft: &mut Draft) -> bool {
        let (frame, section) = (&baseline.frame, self.section(baseline));
        let (id, fields) = match self {
            News::Gone(place) => {
                draft.push(section, &*baseline.gone[place].path);
                return true;
            }
            News::Present(id) if section == "added" => {
                let mut fields = entry(frame, id, Detail::Standard);
                fields.shift_remove("path");
                (id, fields)
            }
            News::Present(id) => (id, changes(baseline, id)),
        };
        let any = !fields.is_empty();
        if any {
            draft.insert(section, frame.path(id), fields);
        }
        any
    }
}

fn changes(baseline: &Baseline, id: NodeId) -> Fields {
    let (frame, known) = (&baseline.frame, baseline.misknown.get(&id));
    let old_kind = known.and_then(Option::as_ref).map_or(frame.kind(id), |known| &known.kind);
    let told = baseline.told.get(id).filter(|_| !matches!(known, Some(None)));
    let [before, now] = [(old_kind, told), (frame.kind(id), frame.states.get(id))]
        .map(|(kind, state)| state.map(|state| changing_fields(kind, state, Detail::Standard)).unwrap_or_default());
    let mut changed = difference(before, now);
    if frame.tag(id).role == Role::Logic {
        return changed.shift_remove("state").and_then(|state| state.as_object().cloned()).unwrap_or_default();
    }
    let old_path = known.and_then(|known| known.as_ref()?.path.as_deref()).filter(|old| *old != frame.path(id));
    changed.extend(old_path.map(|old| ("renamed_from".into(), old.into())));
    changed
}

/// The fields that differ, one level into objects; those that are no longer there are null.
fn difference(mut before: Fields, now: Fields) -> Fields {
    let mut changed = Fields::new();
    for (name, value) in now {
        match (before.shift_remove(&name), value) {
            (Some(old), value) if old == value => {}
            (Some(Value::Object(old)), Value::Object(new)) => drop(changed.insert(name, difference(old, new).into())),
            (_, value) => drop(changed.insert(name, value)),
        }
    }
    changed.extend(before.into_iter().map(|(name, _)| (name, Value::Null)));
    changed
}
