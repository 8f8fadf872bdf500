//! `spatial_inspect`. Only properties that the caller names can run a script.

mod activity;
mod body;
mod control;
mod settings;
mod sheet;
mod signals;

use crate::engine::declarations;
use crate::engine::node_defaults::NodeDefaults;
use crate::index::Index;
use crate::objects::property_path;
use crate::objects::values;
use crate::runtime::Game;
use crate::tools::Session;
use godot::prelude::*;
use sheet::FactSheet;
use stage_model::draft::Draft;
use stage_model::node::{NodeId, ROOT, Space};
use stage_model::show::{Fields, shorten};
use stage_model::{Result, fail, field, fields, refuse};
use stage_wire::message::Answer;
use stage_wire::tools::examining::{InspectQuery, Section};
use std::sync::Arc;

const MAX_PROPERTIES: usize = 256;
const LISTED_GROUPS: usize = 12;
/// Shown for a variable that cannot be read without running the game's code.
const GETTER: &str = "<getter: ask in properties>";

type Fill<'a> = &'a dyn Fn(&mut FactSheet);

pub fn inspect(session: &mut Session, query: InspectQuery) -> Result<Answer> {
    if query.properties.len() > MAX_PROPERTIES {
        refuse!("`properties` takes at most {MAX_PROPERTIES} names, not {}.", query.properties.len());
    }
    let budget = session.budget;
    let shared = session.shared;
    let defaults = query.wants(Section::NonDefault).then(|| session.while_busy(|_| NodeDefaults::get(shared)));
    session.on_main(move |game| draft(game, &query, defaults, budget)).map(Answer::Draft)
}

fn draft(
    game: &mut Game,
    query: &InspectQuery,
    defaults: Option<Result<Arc<NodeDefaults>>>,
    budget: usize,
) -> Result<Draft> {
    let id = game.index.frame().resolve(&query.node)?;
    let (node, serial) = (game.index.node(id).clone(), game.index.frame().node(id).serial);
    let mut named = Fields::new();
    for path in &query.properties {
        let value = property_path::read(&game.index, &node, &field::split(path)).map(property_path::Found::named);
        // A getter may have done anything.
        game.index.sync();
        if !game.index.frame().holds(id, serial) {
            fail!("The node left the tree when the getter of {path:?} ran.");
        }
        let room = budget.saturating_sub(50) * 3 / 4 / (query.properties.len() + query.include.len());
        named.insert(path.clone(), values::read(&game.index, &value?, room));
    }
    let mut sheet = FactSheet::new(&game.index, id, budget);
    sheet.begin("properties");
    named.into_iter().for_each(|(path, value)| sheet.put(path, value));
    let non_default =
        |sheet: &mut FactSheet| defaults.iter().for_each(|defaults| settings::non_default(sheet, defaults));
    let sections: [(Section, &str, Fill); 13] = [
        (Section::Transform, "transform", &transform),
        (Section::Ui, "ui", &control::ui),
        (Section::State, "state", &state),
        (Section::Physics, "physics", &body::physics),
        (Section::Animation, "animation", &activity::animation),
        (Section::Navigation, "navigation", &activity::navigation),
        (Section::Timer, "timer", &activity::timer),
        (Section::Camera, "camera", &activity::camera),
        (Section::Audio, "audio", &activity::audio),
        (Section::NonDefault, "non_default", &non_default),
        (Section::Signals, "signals", &signals::signals),
        (Section::Children, "children", &children),
        (Section::Resources, "resources", &settings::resources),
    ];
    let mut head = identity(&game.index, id, query.include.is_empty() && query.properties.is_empty());
    for (section, name, fill) in sections.into_iter().filter(|(section, ..)| query.wants(*section)) {
        sheet.begin(name);
        fill(&mut sheet);
        if query.include.contains(&section) && sheet.is_blank() {
            head.insert(name.into(), Fields::new().into());
        }
    }
    let collides = ["CollisionObject2D", "CollisionObject3D"].iter().any(|class| sheet.kind().is_a(class));
    head.extend(game.overlaps_note().filter(|_| collides && query.wants(Section::Physics)));
    Ok(sheet.into_draft(head))
}

fn identity(index: &Index, id: NodeId, whole: bool) -> Fields {
    let (node, kind, groups) = (index.node(id), index.frame().kind(id), &index.frame().node(id).groups);
    let mut head = fields! { "path": index.frame().path(id), "class": kind.class };
    if !whole {
        return head;
    }
    let scene = Some(node.get_scene_file_path().to_string());
    for (name, text) in [("class_name", &kind.class_name), ("script", &kind.script), ("scene", &scene)] {
        head.extend(text.iter().filter(|text| !text.is_empty()).map(|text| (name.into(), shorten(text, 160).into())));
    }
    if !groups.is_empty() {
        let more = (groups.len() > LISTED_GROUPS).then(|| format!("… {} more", groups.len() - LISTED_GROUPS));
        let names = groups.iter().take(LISTED_GROUPS).map(|group| shorten(group, 40).into_owned());
        head.insert("groups".into(), names.chain(more).collect());
    }
    head.extend((id != ROOT && !node.can_process()).then(|| ("paused".into(), true.into())));
    head.extend(node.is_queued_for_deletion().then(|| ("queued_for_deletion".into(), true.into())));
    head
}

fn transform(sheet: &mut FactSheet) {
    let space = sheet.kind().space;
    let (rotation, scale, visible) = match_class! { sheet.node().clone(),
        node @ Node3D => {
            let basis = node.get_global_transform().basis;
            let scale = Vector3::new(basis.col_a().length(), basis.col_b().length(), basis.col_c().length());
            let is_sound = basis.is_finite() && basis.determinant() != 0.0;
            let rotation = if is_sound { node.get_global_rotation_degrees() } else { node.get_rotation_degrees() };
            let scale = scale * if basis.determinant() < 0.0 { -1.0 } else { 1.0 };
            let is_unit = scale.distance_to(Vector3::ONE) < 1e-5;
            (rotation.to_variant(), (!is_unit).then(|| scale.to_variant()), node.is_visible_in_tree())
        },
        item @ godot::classes::CanvasItem => {
            let transform = item.get_global_transform();
            let sign = if transform.determinant() < 0.0 { -1.0 } else { 1.0 };
            let scale = Vector2::new(transform.a.length(), transform.b.length() * sign);
            let is_unit = scale.distance_to(Vector2::ONE) < 1e-5;
            (transform.a.angle().to_degrees().to_variant(), (!is_unit).then(|| scale.to_variant()), item.is_visible_in_tree())
        },
        _ => return,
    };
    let (global, local) = (sheet.get("global_position"), sheet.get("position"));
    sheet.put_value("global_position", &global);
    if local != global {
        sheet.put_value("position", &local);
    }
    if space != Space::Ui || rotation.booleanize() {
        sheet.put_value("rotation_deg", &rotation);
    }
    scale.iter().for_each(|scale| sheet.put_value("scale", scale));
    sheet.put("visible", visible);
    let is_hidden = |id: &NodeId| sheet.get_of(*id, "visible") == false.to_variant();
    let hider = sheet.index.frame().lineage(sheet.id).take_while(|_| !visible).find(is_hidden);
    if let Some(hider) = hider.filter(|hider| *hider != sheet.id) {
        sheet.put("hidden_by", sheet.index.frame().path(hider));
    }
}

fn state(sheet: &mut FactSheet) {
    let Some(script) = sheet.node().get_script() else { return };
    let variables = declarations::variables(&script);
    let (public, private): (Vec<_>, Vec<_>) = variables.iter().partition(|variable| !variable.name.starts_with('_'));
    sheet.put_each(public.into_iter().chain(private), |sheet, variable| match variable.has_getter {
        true => sheet.put(&variable.name, GETTER),
        false => sheet.put_value(&variable.name, &sheet.node().get(&variable.name)),
    });
}

fn children(sheet: &mut FactSheet) {
    let (index, node) = (sheet.index, sheet.node());
    sheet.put_each(0..node.get_child_count(), |sheet, place| {
        if let Some(child) = node.get_child(place).and_then(|child| index.id_of(child.instance_id())) {
            sheet.put_for(child, index.frame().kind(child).class.as_str());
        }
    });
}
