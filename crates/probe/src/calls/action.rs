//! `spatial_action`.

mod eval;
mod placing;

use crate::game::{Game, root_of};
use crate::logger::collecting_errors;
use crate::properties::{self, Declared};
use crate::readouts::SECRET;
use crate::server::Session;
use crate::{values, variants};
use godot::classes::{PackedScene, object::ConnectFlags};
use godot::prelude::*;
use godot::register::info::{MethodFlags, PropertyUsageFlags};
use serde_json::Value;
use stage_model::draft::Draft;
use stage_model::event::{Event, EventKind};
use stage_model::failure::required;
use stage_model::node::{NodeId, ROOT};
use stage_model::show::Fields;
use stage_model::{Failure, Result, fail, suggest};
use stage_wire::drive::{Action, ActionKind};
use stage_wire::message::{Answer, Free};
use stage_wire::transcript::Act;

/// What an action gives back, by the reply's field names.
type Outcome = Vec<(&'static str, Variant)>;

pub fn act(session: &mut Session, action: Action) -> Result<Answer> {
    let budget = session.budget;
    session.on_main(move |game| {
        let id = action.node.as_deref().map(|reference| game.index.resolve(reference)).transpose()?;
        let party = id.map(|id| game.index.party(id));
        let is_secret = id
            .zip(action.property.as_deref())
            .is_some_and(|(id, name)| properties::is_secret(&game.index.node(id).clone().upcast(), name));
        let (outcome, errors) = collecting_errors(|| perform(game, id, &action));
        game.index.epoch += 1;
        game.display.acted_since_frame = true;
        game.sync();
        id.inspect(|id| game.index.verify(*id));
        let outcome = outcome?;

        let (tick, name) = (game.index.frame.tick, serde_json::to_value(action.action).unwrap_or_default());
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
        [budget / 2, budget / 4, budget / 10, 0].map(read).into_iter().filter(|head| *head != draft.head).collect();
    draft
}

fn perform(game: &mut Game, id: Option<NodeId>, action: &Action) -> Result<Outcome> {
    let target = || required(&id, "node", "This action").copied();
    let node = |game: &Game| Ok::<_, Failure>(game.index.node(target()?).clone());
    let args = action.args.as_deref().unwrap_or_default();
    match action.action {
        ActionKind::SetProperty => {
            let value = required(&action.value, "value", "set_property (\"null\" clears an object)")?;
            set_property(game, node(game)?, required(&action.property, "property", "set_property")?, &value.0)
        }
        ActionKind::CallMethod => {
            let (mut node, name) = (node(game)?, required(&action.method, "method", "call_method")?);
            let args = arguments(game, &member("method", node.get_method_list(), name)?, args)?;
            let value = node.try_call(name, &args).map_err(|error| Failure::new(error.to_string()))?;
            placing::tell_physics(&node);
            Ok(vec![("value", value)])
        }
        ActionKind::EmitSignal => {
            let (mut node, name) = (node(game)?, required(&action.signal, "signal", "emit_signal")?);
            let args = arguments(game, &member("signal", node.get_signal_list(), name)?, args)?;
            let connections = node.get_signal_connection_list(name);
            let connections: Vec<_> = connections
                .iter_shared()
                .filter(|connection| connection.get_or_nil("callable").to_string() != "stage")
                .collect();
            let is_deferred = |connection: &&VarDictionary| {
                connection.get_or_nil("flags").to::<i64>() as u64 & ConnectFlags::DEFERRED.ord() != 0
            };
            let deferred = connections.iter().filter(is_deferred).count();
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
        ActionKind::Spawn => spawn(game, id.or(game.index.frame.scene).unwrap_or(ROOT), action),
        ActionKind::Remove => {
            let (mut node, path) = (node(game)?, game.index.frame.path(target()?));
            let Some(mut parent) = node.get_parent() else { fail!("The root cannot be removed. Use game stop.") };
            node.queue_free();
            parent.remove_child(&node);
            Ok(vec![("removed", path.to_variant())])
        }
        ActionKind::ChangeScene => {
            // The engine's own way waits for the next frame, which a frozen game does not have.
            let scene = instance_of(required(&action.scene, "scene", "change_scene")?)?;
            let mut root = root_of(&game.tree);
            if let Some(mut old) = game.tree.get_current_scene() {
                old.queue_free();
                root.remove_child(&old);
            }
            let (mut tree, entering) = (game.tree.clone(), scene.clone());
            let make_current = Callable::from_fn("stage", move |_| tree.set_current_scene(&entering));
            scene.clone().connect_flags("tree_entered", &make_current, ConnectFlags::ONE_SHOT);
            root.add_child(&scene);
            game.tree.emit_signal("scene_changed", &[]);
            Ok(vec![("value", scene.to_variant())])
        }
        ActionKind::Eval => {
            let base = game.index.node(id.or(game.index.frame.scene).unwrap_or(ROOT)).clone();
            Ok(vec![("value", eval::eval(game, base, required(&action.code, "code", "eval")?)?)])
        }
    }
}

fn set_property(game: &Game, node: Gd<Node>, path: &str, given: &Value) -> Result<Outcome> {
    let names = stage_model::field::split(path);
    let read =
        |names: &[String]| names.iter().try_fold(node.to_variant(), |value, name| properties::member(&value, name));
    let (last, above) = names.split_last().expect("splitting gives at least one name");
    let owner = read(above)?;
    let is_new_metadata = last.starts_with("metadata/");
    let previous = if is_new_metadata {
        properties::member(&owner, last).unwrap_or_default()
    } else {
        properties::member(&owner, last)?
    };
    let declared = match owner.try_to::<Gd<Object>>() {
        Ok(_) if is_new_metadata => stage_value::Type::Any,
        Ok(object) => {
            let declared = properties::declaration(&object, last)?;
            let class = StringName::from(&object.get_class());
            let mut engine = godot::classes::ClassDb::singleton();
            if !declared.is(PropertyUsageFlags::SCRIPT_VARIABLE)
                && !engine.class_get_property_getter(&class, last).is_empty()
                && engine.class_get_property_setter(&class, last).is_empty()
            {
                fail!("{last} is read-only.");
            }
            declared.value_type(Some(&previous))
        }
        Err(_) if values::is_list(&owner) => fail!("Set the whole array, or use eval."),
        Err(_) => variants::type_of(previous.get_type()),
    };
    let value = variants::convert(&game.index, given, &declared, Some(&previous))
        .map_err(|failure| Failure::new(format!("{path}: {failure} Nothing was changed.")))?;
    node.clone().set_indexed(&names.join(":"), &value);
    if !node.is_instance_valid() {
        fail!("Setting {path} freed the node.");
    }
    placing::tell_physics(&node);
    Ok(vec![("value", read(&names)?), ("previous", previous)])
}

/// A method or signal, from a list of them.
fn member(what: &str, list: Array<VarDictionary>, name: &str) -> Result<VarDictionary> {
    let name_of = |entry: &VarDictionary| entry.get_or_nil("name").to_string();
    // A script's own comes after the engine's of the same name.
    list.iter_shared().filter(|entry| name_of(entry) == name).last().ok_or_else(|| {
        let names: Vec<String> = list.iter_shared().map(|entry| name_of(&entry)).collect();
        Failure::new(suggest::unknown(what, name, names.iter().map(String::as_str)))
    })
}

fn arguments(game: &Game, member: &VarDictionary, given: &[Free]) -> Result<Vec<Variant>> {
    let list = |key: &str| member.get_or_nil(key).to::<godot::builtin::AnyArray>();
    let declared: Vec<Declared> = list("args").iter_shared().map(|argument| Declared::new(&argument.to())).collect();
    let takes_more = member.get_or_nil("flags").to::<i64>() as u64 & MethodFlags::VARARG.ord() != 0;
    let (name, fewest) = (member.get_or_nil("name"), declared.len().saturating_sub(list("default_args").len()));
    if given.len() < fewest || (given.len() > declared.len() && !takes_more) {
        let typed = declared.iter().map(|argument| {
            format!(
                "{}: {}",
                argument.name,
                godot::global::type_string(argument.variant_type.ord().into()).to_string().replace("Nil", "Variant")
            )
        });
        let count =
            if fewest == declared.len() { fewest.to_string() } else { format!("{fewest} to {}", declared.len()) };
        fail!(
            "{name}({}) takes {count} arguments, and `args` has {}.",
            typed.collect::<Vec<_>>().join(", "),
            given.len()
        );
    }
    let converted = given.iter().enumerate().map(|(place, given)| {
        let wanted = declared.get(place).map_or(stage_value::Type::Any, |argument| argument.value_type(None));
        variants::convert(&game.index, &given.0, &wanted, None)
            .map_err(|failure| Failure::new(format!("Argument {} of {name}: {failure}", place + 1)))
    });
    converted.collect()
}

fn instance_of(path: &str) -> Result<Gd<Node>> {
    let path = if path.contains("://") { path.into() } else { format!("res://{path}") };
    let scene = variants::load(&path)?.try_cast::<PackedScene>().ok();
    scene.and_then(|scene| scene.instantiate()).ok_or_else(|| Failure::new(format!("{path} is not a scene.")))
}

fn spawn(game: &mut Game, parent: NodeId, action: &Action) -> Result<Outcome> {
    let what = required(&action.scene, "scene", "spawn")?;
    let mut node = if what.contains(['.', '/']) {
        instance_of(what)?
    } else {
        variants::instantiate(&game.index, what, "Node")?.cast()
    };
    let position = action
        .position
        .as_ref()
        .map(|to| placing::position_for(game, &node, None, to))
        .transpose()
        .inspect_err(|_| node.clone().free())?;
    action.name.as_ref().inspect(|name| node.set_name(*name));
    let mut parent = game.index.node(parent).clone();
    // Placed first, so that its _ready and the physics engine never see it at the origin.
    position.as_ref().inspect(|position| placing::place_under(&parent, node.clone(), position));
    parent.add_child_ex(&node).force_readable_name(true).done();
    if node.is_instance_valid() {
        placing::tell_physics(&node);
    }
    Ok([("node", node.to_variant())].into_iter().chain(position.map(|position| ("position", position))).collect())
}
