//! What animations, agents, timers, cameras and sounds are doing.

use super::sheet::FactSheet;
use crate::engine::properties::declared;
use godot::classes::*;
use godot::prelude::*;
use stage_model::fields;
use stage_model::node::NodeId;
use stage_model::show::{self, Fields};

/// The node's own facts or, if it is of none of these classes, those of its parts that are.
fn own_or_parts(sheet: &mut FactSheet, classes: &[&str], describe: fn(&FactSheet, NodeId) -> Option<Fields>) {
    let frame = sheet.index.frame();
    let matches = |id: &NodeId| classes.iter().any(|class| frame.kind(*id).is_a(class));
    if matches(&sheet.id) {
        return sheet.put_all(describe(sheet, sheet.id).unwrap_or_default());
    }
    sheet.put_each(sheet.parts().into_iter().filter(matches), |sheet, part| {
        sheet.put_for(part, describe(sheet, part));
    });
}

pub fn animation(sheet: &mut FactSheet) {
    own_or_parts(sheet, &["AnimationPlayer", "AnimationTree", "AnimatedSprite2D", "AnimatedSprite3D"], |sheet, id| {
        let (mut facts, names) = match_class! { sheet.index.node(id).clone(),
            player @ AnimationPlayer => (playback(sheet, id, &player), player.get_animation_list()),
            tree @ AnimationTree => (tree_state(sheet, id, &tree), tree.get_animation_list()),
            sprite @ AnimatedSprite2D => frames(sheet, id, sprite.is_playing(), sprite.get_sprite_frames()),
            sprite @ AnimatedSprite3D => frames(sheet, id, sprite.is_playing(), sprite.get_sprite_frames()),
            _ => return None,
        };
        facts.extend((id == sheet.id).then(|| ("animations".into(), sheet.show(names))));
        Some(facts)
    });
}

fn playback(sheet: &FactSheet, id: NodeId, player: &Gd<AnimationPlayer>) -> Fields {
    let mut facts = fields! { "playing": player.is_playing() };
    let name = sheet.get_of(id, "assigned_animation");
    if name.booleanize() {
        facts.insert("animation".into(), sheet.show(name));
    }
    // A stopped player logs an error when it is asked for its position.
    let is_paused =
        || player.has_method("is_animation_active") && player.clone().call("is_animation_active", &[]).booleanize();
    if player.is_playing() || is_paused() {
        facts.insert("position".into(), sheet.show(player.get_current_animation_position()));
        facts.insert("length".into(), sheet.show(player.get_current_animation_length()));
        facts.insert("speed".into(), sheet.show(player.get_playing_speed()));
    }
    facts.extend((!player.is_active()).then(|| ("active".into(), false.into())));
    facts
}

fn frames(
    sheet: &FactSheet,
    id: NodeId,
    playing: bool,
    frames: Option<Gd<SpriteFrames>>,
) -> (Fields, PackedStringArray) {
    let mut facts = fields! { "playing": playing };
    facts.extend(sheet.pick(id, &["animation", "frame"]));
    (facts, frames.map(|frames| frames.get_animation_names()).unwrap_or_default())
}

/// Where each state machine is, and the parameters that a script can set.
fn tree_state(sheet: &FactSheet, id: NodeId, tree: &Gd<AnimationTree>) -> Fields {
    let mut facts = sheet.pick(id, &["active"]);
    if super::settings::scripts_its_properties(sheet.index.node(id)) {
        return facts;
    }
    let parameters = declared(tree.get_property_list()).into_iter();
    let parameters = parameters.filter(|property| {
        property.name.starts_with("parameters/") && property.is(godot::register::info::PropertyUsageFlags::EDITOR)
    });
    let mut plain = VarDictionary::new();
    for property in parameters {
        let value = tree.get(&property.name);
        let Ok(machine) = value.try_to::<Gd<AnimationNodeStateMachinePlayback>>() else {
            plain.set(&property.name["parameters/".len()..], &value);
            continue;
        };
        let mut state = fields! {
            "state": machine.get_current_node().to_string(),
            "playing": machine.is_playing(),
            "position": sheet.show(machine.get_current_play_position()),
        };
        let travel = machine.get_travel_path();
        state.extend((!travel.is_empty()).then(|| ("travel".into(), sheet.show(travel))));
        facts.insert(property.name, state.into());
    }
    facts.extend((!plain.is_empty()).then(|| ("parameters".into(), sheet.show(plain))));
    facts
}

/// Only what the agent has already worked out: most of its getters search for a new path, and emit signals.
pub fn navigation(sheet: &mut FactSheet) {
    own_or_parts(sheet, &["NavigationAgent2D", "NavigationAgent3D"], |sheet, id| {
        macro_rules! progress {
            ($agent:ident) => {{
                let path = $agent.get_current_navigation_path();
                let ahead =
                    path.as_slice().get($agent.get_current_navigation_path_index() as usize..).unwrap_or_default();
                let mut facts = sheet.pick(id, &["target_position"]);
                facts.insert("target_reached".into(), $agent.is_target_reached().into());
                facts.insert("path_length".into(), show::rounded($agent.get_path_length(), 2));
                facts.insert("path_ahead".into(), sheet.few(ahead, |point| sheet.show(*point)));
                if let Some(end) = path.as_slice().last() {
                    let reachable =
                        end.distance_to($agent.get_target_position()) <= $agent.get_target_desired_distance();
                    facts.insert("path_ends_at_target".into(), reachable.into());
                }
                Some(facts)
            }};
        }
        match_class! { sheet.index.node(id).clone(),
            agent @ NavigationAgent2D => progress!(agent),
            agent @ NavigationAgent3D => progress!(agent),
            _ => None,
        }
    });
}

pub fn timer(sheet: &mut FactSheet) {
    own_or_parts(sheet, &["Timer"], |sheet, id| {
        let timer = sheet.index.node(id).clone().try_cast::<Timer>().ok()?;
        let mut facts = fields! { "running": !timer.is_stopped() && !timer.is_paused() };
        facts.extend(sheet.pick(id, &["time_left", "wait_time", "one_shot"]));
        Some(facts)
    });
}

pub fn camera(sheet: &mut FactSheet) {
    own_or_parts(sheet, &["Camera2D", "Camera3D"], |sheet, id| {
        match_class! { sheet.index.node(id).clone(),
            camera @ Camera3D => {
                let lens = if camera.get_projection() == camera_3d::ProjectionType::PERSPECTIVE { "fov" } else { "size" };
                let mut facts = sheet.pick(id, &["current", lens]);
                if id == sheet.id {
                    facts.extend(sheet.pick(id, &["near", "far"]));
                    facts.insert("looks_along".into(), sheet.show(-camera.get_global_transform().basis.col_c()));
                }
                Some(facts)
            },
            camera @ Camera2D => {
                let mut facts = fields! { "current": camera.is_current(), "zoom": sheet.show(camera.get_zoom()) };
                facts.insert("screen_center".into(), sheet.show(camera.get_screen_center_position()));
                Some(facts)
            },
            _ => None,
        }
    });
}

pub fn audio(sheet: &mut FactSheet) {
    own_or_parts(sheet, &["AudioStreamPlayer", "AudioStreamPlayer2D", "AudioStreamPlayer3D"], |sheet, id| {
        let position = match_class! { sheet.index.node(id).clone(),
            mut player @ AudioStreamPlayer => player.get_playback_position(),
            mut player @ AudioStreamPlayer2D => player.get_playback_position(),
            mut player @ AudioStreamPlayer3D => player.get_playback_position(),
            _ => return None,
        };
        let mut facts = sheet.pick(id, &["playing"]);
        facts.extend((position > 0.0).then(|| ("position".into(), sheet.show(position))));
        if id == sheet.id || facts["playing"] == true {
            facts.extend(sheet.pick(id, &["stream", "bus", "volume_db"]));
        }
        Some(facts)
    });
}
