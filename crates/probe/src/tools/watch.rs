//! `spatial_watch`, and a scenario's expectations.

use super::snapshot::await_vocabulary;
use crate::runtime::Game;
use crate::runtime::watches::Watch;
use crate::tools::Session;
use stage_model::condition::{Condition, Verdict};
use stage_model::draft::Draft;
use stage_model::reference::Binding;
use stage_model::{Result, fail, fields, refuse};
use stage_wire::message::Answer;
use stage_wire::tools::remembering::{self, WatchAction};

const MAX_WATCHES: usize = 32;
const MAX_PROPERTIES: usize = 16;

pub fn watch(session: &mut Session, query: remembering::Watch) -> Result<Answer> {
    let condition = query.condition.as_deref().map(Condition::new).transpose()?;
    await_vocabulary(session, query.condition.as_slice());
    let caller = session.caller.clone();
    session.on_main(move |game| match query.action {
        WatchAction::Add => add(game, caller, query, condition),
        WatchAction::Remove => remove(game, &query),
        WatchAction::List => {
            let mut draft = Draft::new(fields! { "watches": [] });
            game.shown_watches().into_iter().for_each(|watch| draft.push("watches", watch));
            Ok(Answer::Draft(draft))
        }
    })
}

fn add(game: &mut Game, caller: String, query: remembering::Watch, mut condition: Option<Condition>) -> Result<Answer> {
    match &query {
        remembering::Watch { node: None, condition: None, .. } => {
            refuse!("add needs `node` with `properties`, or `condition`.")
        }
        remembering::Watch { node: None, properties, .. } if !properties.is_empty() => {
            refuse!("`properties` needs `node`.")
        }
        remembering::Watch { condition: None, freeze: true, .. } => refuse!("`freeze` needs `condition`."),
        _ if query.properties.len() > MAX_PROPERTIES => refuse!("A watch has at most {MAX_PROPERTIES} properties."),
        _ if game.watch_ids().len() >= MAX_WATCHES => fail!("A game has at most {MAX_WATCHES} watches. Remove some."),
        _ => {}
    }
    if let Some(condition) = &mut condition {
        condition.check_groups(&game.shared.vocabulary())?;
        condition.rehearse(game)?;
    }
    if let Some(reference) = &query.node {
        let id = game.index.frame().resolve(reference)?;
        query
            .properties
            .iter()
            .try_for_each(|property| game.read_property(id, &stage_model::field::split(property)).map(drop))?;
    }
    let (id, node) = (game.next_watch_id(), query.node.map(Binding::new));
    let mut watch = Watch {
        id,
        caller,
        node,
        properties: query.properties,
        condition,
        freeze: query.freeze,
        fired_at: None,
        unknown: Default::default(),
        trouble: None,
    };
    watch.record(game)?;
    let mut draft = Draft::new(watch.shown(game.index.frame()));
    if let Some(serde_json::Value::Object(values)) = draft.head.shift_remove("properties") {
        values.into_iter().for_each(|(name, value)| draft.insert("properties", name, value));
    }
    draft.head.retain(|name, _| name != "condition" && name != "fired_at");
    game.keep_watch(watch);
    Ok(Answer::Draft(draft))
}

fn remove(game: &mut Game, query: &remembering::Watch) -> Result<Answer> {
    let node = query
        .node
        .as_deref()
        .map(|reference| game.index.frame().resolve(reference))
        .transpose()?
        .map(|id| game.index.frame().node(id).serial);
    let serial_of = |watch: &Watch| watch.node.as_ref().and_then(Binding::last_serial);
    let meant = |watch: &mut Watch| {
        let same_condition = query.condition.is_none()
            || query.condition.as_ref() == watch.condition.as_ref().map(|condition| &condition.source);
        query.id.is_none_or(|id| id == watch.id) && (node.is_none() || node == serial_of(watch)) && same_condition
    };
    let removed = game.remove_watches(meant);
    if removed.is_empty() && (query.id.is_some() || node.is_some() || query.condition.is_some()) {
        fail!("There is no such watch. The ids are {:?}.", game.watch_ids());
    }
    Ok(fields! { "removed": removed }.into())
}

pub fn expect(session: &mut Session, sources: &[String]) -> Result<Answer> {
    let compiled = sources.iter().map(|source| Ok(Condition::new(source)?.latching()));
    let conditions = session.while_busy(|_| compiled.collect::<Result<Vec<_>>>())?;
    await_vocabulary(session, sources);
    session.on_main(|game| {
        game.expect(conditions);
        Ok(fields! {}.into())
    })
}

pub fn check(session: &mut Session, place: usize) -> Result<Answer> {
    session.on_main(move |game| {
        game.with_expectation(place, |condition, game| {
            condition.check_groups(&game.shared.vocabulary())?;
            let holds = condition.evaluate(game)? == Verdict::Holds;
            // Or `!emitted` of a misspelt node would pass.
            condition
                .needed()
                .filter(|binding| binding.last_serial().is_none())
                .try_for_each(|binding| game.index.frame().resolve(&binding.reference).map(drop))?;
            Ok(fields! { "holds": holds, "read": condition.last_read() }.into())
        })
    })
}
