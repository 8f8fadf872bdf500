//! `spatial_action`.

mod eval;
mod members;
mod placing;
mod scenes;
mod setting;

use crate::engine::logger::collecting_errors;
use crate::index::readouts::SECRET;
use crate::objects::connections;
use crate::objects::property_path;
use crate::objects::values;
use crate::runtime::Game;
use crate::tools::Session;
use godot::prelude::*;
use members::{arguments, member};
use stage_home::transcript::Act;
use stage_model::draft::Draft;
use stage_model::estimate::allowance;
use stage_model::event::{Event, EventKind};
use stage_model::failure::required;
use stage_model::node::{NodeId, ROOT};
use stage_model::show::Fields;
use stage_model::{Failure, Result, fail};
use stage_wire::free::Free;
use stage_wire::message::Answer;
use stage_wire::tools::driving::{Action, ActionKind};

/// What an action gives back, by the reply's field names.
type Outcome = Vec<(&'static str, Variant)>;

pub fn act(session: &mut Session, action: Action) -> Result<Answer> {
    let budget = session.budget;
    session.on_main(move |game| {
        let id = action.node.as_deref().map(|reference| game.index.frame().resolve(reference)).transpose()?;
        let party = id.map(|id| game.index.party(id));
        let is_secret = id
            .zip(action.property.as_deref())
            .is_some_and(|(id, name)| property_path::is_secret(&game.index.node(id).clone().upcast(), name));
        let (outcome, errors) = collecting_errors(|| perform(game, id, &action));
        game.index.outdate();
        game.display.acted_since_frame = true;
        game.sync();
        let outcome = outcome?;

        let (tick, name) = (game.index.frame().tick, serde_json::to_value(action.action).unwrap_or_default());
        let detail = [&action.property, &action.method, &action.signal, &action.scene]
            .into_iter()
            .flatten()
            .map(|detail| format!(" {detail}"));
        game.index.note(Event {
            node: party,
            ..Event::new(
                tick,
                EventKind::Action,
                format!("{}{}", name.as_str().unwrap_or_default(), detail.collect::<String>()),
            )
        });
        let kept =
            Action { value: action.value.map(|value| if is_secret { Free(SECRET.into()) } else { value }), ..action };
        game.shared.transcript.lock().add(tick, Act::Action(kept.into()));
        game.check_watches();
        if game.shared.recorder.is_on() {
            game.index.sample_tick();
        }
        if let Some(error) = errors.first() {
            let more = if errors.len() > 1 { format!(" ({} more in logs)", errors.len() - 1) } else { String::new() };
            fail!("It ran, and raised: {}{more}", eval::in_own_lines(error).sentence());
        }
        Ok(Answer::Draft(shown(game, &outcome, budget)))
    })
}

/// Each value also in ever shorter forms, so that one of them fits whatever its text costs.
fn shown(game: &Game, outcome: &Outcome, budget: usize) -> Draft {
    let read = |room: usize| -> Fields {
        outcome
            .iter()
            .map(|(name, value)| (name.to_string(), values::read(&game.index, value, room / outcome.len())))
            .collect()
    };
    let mut draft = Draft::new(read(budget.saturating_sub(20)));
    draft.shorter_heads =
        allowance::action_results(budget).map(read).into_iter().filter(|head| *head != draft.head).collect();
    draft
}

fn perform(game: &mut Game, id: Option<NodeId>, action: &Action) -> Result<Outcome> {
    let target = || required(&id, "node", "This action").copied();
    let node = |game: &Game| Ok::<_, Failure>(game.index.node(target()?).clone());
    let args = action.args.as_deref().unwrap_or_default();
    match action.action {
        ActionKind::SetProperty => {
            let value = required(&action.value, "value", "set_property (\"null\" clears an object)")?;
            setting::set_property(
                &game.index,
                node(game)?,
                required(&action.property, "property", "set_property")?,
                &value.0,
            )
        }
        ActionKind::CallMethod => {
            let (mut node, name) = (node(game)?, required(&action.method, "method", "call_method")?);
            let args = arguments(&game.index, &member("method", node.get_method_list(), name)?, args)?;
            let value = node.try_call(name, &args).map_err(|error| Failure::new(error.to_string()))?;
            placing::tell_physics(&node);
            Ok(vec![("value", value)])
        }
        ActionKind::EmitSignal => {
            let (mut node, name) = (node(game)?, required(&action.signal, "signal", "emit_signal")?);
            let args = arguments(&game.index, &member("signal", node.get_signal_list(), name)?, args)?;
            let connections: Vec<_> = connections::of_signal(&game.index, &node, name).collect();
            let deferred = connections.iter().filter(|connection| connection.is_deferred).count();
            node.emit_signal(name, &args);
            let mut outcome = vec![("receivers", (connections.len() as i64).to_variant())];
            outcome.extend((deferred > 0).then(|| ("deferred_to_next_tick", (deferred as i64).to_variant())));
            Ok(outcome)
        }
        ActionKind::Teleport => {
            let (node, to) = (node(game)?, required(&action.position, "position", "teleport")?);
            let previous = node.get("global_position");
            let position = placing::position_for(game, &node, Some(target()?), to)?;
            placing::teleport(node.clone(), &position);
            Ok(vec![("value", node.get("global_position")), ("previous", previous)])
        }
        ActionKind::Spawn => scenes::spawn(game, id.or(game.index.frame().scene).unwrap_or(ROOT), action),
        ActionKind::Remove => {
            let (mut node, path) = (node(game)?, game.index.frame().path(target()?));
            let Some(mut parent) = node.get_parent() else { fail!("The root cannot be removed. Use game stop.") };
            node.queue_free();
            parent.remove_child(&node);
            Ok(vec![("removed", path.to_variant())])
        }
        ActionKind::ChangeScene => scenes::change(game, required(&action.scene, "scene", "change_scene")?),
        ActionKind::Eval => {
            let base = game.index.node(id.or(game.index.frame().scene).unwrap_or(ROOT)).clone();
            Ok(vec![("value", eval::eval(game, base, required(&action.code, "code", "eval")?)?)])
        }
    }
}
