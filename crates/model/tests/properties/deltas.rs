use crate::world::World;
use serde_json::Value;
use stage_model::delta::{Baseline, Delta, Occasion};
use stage_model::draft::Draft;
use stage_model::entry::goes_without_saying;
use stage_model::frame::Frame;
use stage_model::perspective::Scope;
use stage_model::show::Fields;
use stage_model::snapshot::{SnapshotQuery, snapshot};
use std::collections::BTreeMap;

type Known = BTreeMap<String, Fields>;

fn everything(frame: &Frame) -> Known {
    let query = SnapshotQuery {
        scope: Scope { include_offscreen: Some(true), ..Scope::default() },
        ..SnapshotQuery::default()
    };
    let entries = snapshot(frame, &query, 20_000, 5).unwrap().entries.into_iter();
    entries
        .map(|mut entry| (entry.fields.shift_remove("path").unwrap().as_str().unwrap().into(), entry.fields))
        .collect()
}

fn merge(fields: &mut Fields, changes: &Fields) {
    for (name, value) in changes {
        match (fields.get_mut(name), value) {
            (Some(Value::Object(inner)), Value::Object(changes)) => merge(inner, changes),
            _ if value.is_null() || goes_without_saying(name, value) => drop(fields.shift_remove(name)),
            _ => drop(fields.insert(name.clone(), value.clone())),
        }
    }
}

/// As a reader would.
fn apply(known: &mut Known, reply: &Fields) {
    let section = |name: &str| reply.get(name).and_then(Value::as_object).cloned().unwrap_or_default();
    for path in reply.get("removed").and_then(Value::as_array).into_iter().flatten() {
        assert!(known.remove(path.as_str().unwrap()).is_some(), "{path} was never known");
    }
    let changed = section("changed").into_iter().map(|(path, changes)| {
        let mut changes = changes.as_object().unwrap().clone();
        let was = changes.shift_remove("renamed_from").map_or(path.clone(), |old| old.as_str().unwrap().into());
        let mut fields = known.remove(&was).unwrap_or_else(|| panic!("{was} was never known"));
        merge(&mut fields, &changes);
        (path, fields)
    });
    let changed: Vec<_> = changed.collect();
    known.extend(changed);
    for (path, fields) in section("added") {
        let mut fields = fields.as_object().unwrap().clone();
        // It says when the node came, and is no fact of the node.
        fields.shift_remove("earlier");
        known.insert(path, fields);
    }
}

#[test]
fn a_snapshot_plus_its_deltas_is_the_later_snapshot_however_they_were_cut() {
    for seed in 0..150 {
        let (mut world, _) = World::new(seed);
        (0..10).for_each(|_| drop(world.tick()));
        let (mut known, mut baseline) = (everything(&world.frame), Baseline::new(world.frame.clone()));
        for round in 0..12 {
            (0..world.random.usize(..4)).for_each(|_| drop(world.tick()));
            let (mut draft, is_last) = (Draft::default(), round == 11);
            let delta = Delta::new(
                &baseline,
                world.frame.clone(),
                &Scope::default(),
                if is_last || world.random.bool() { Occasion::Asked } else { Occasion::Step { parties: &[3, 5] } },
                if is_last { 20_000 } else { 40 },
                &mut draft,
            )
            .unwrap();
            let shown = if is_last { draft.items.len() } else { world.random.usize(..=draft.items.len()) };
            apply(&mut known, &draft.render(shown));
            baseline = delta.baseline(shown);
        }
        // A delta tells of vectors, which a standard snapshot leaves out.
        for variables in known.values_mut().filter_map(|fields| fields.get_mut("state")?.as_object_mut()) {
            variables.retain(|_, value| !value.is_array());
        }
        assert_eq!(known, everything(&world.frame), "seed {seed}");
    }
}
