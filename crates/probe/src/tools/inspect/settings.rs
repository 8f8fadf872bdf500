//! The `non_default` and `resources` sections.

use super::sheet::FactSheet;
use crate::engine::declarations::{settings, with_enum_name};
use crate::engine::node_defaults::NodeDefaults;
use crate::engine::properties::{Declared, declared};
use godot::classes::{MeshInstance3D, ShaderMaterial};
use godot::prelude::*;
use godot::register::info::{PropertyHint, PropertyUsageFlags};
use stage_model::Result;
use stage_model::node::Space;
use std::sync::Arc;

/// Other sections tell these better, whether or not they were asked for. `text` may be a secret.
const TOLD_ELSEWHERE: [&str; 7] = ["text", "position", "rotation", "scale", "transform", "size", "script"];

/// Whether listing or reading the properties that only this object has would run its script.
pub fn scripts_its_properties(node: &Gd<Node>) -> bool {
    node.get_script().is_some()
        && ["_get", "_get_property_list", "_validate_property"].iter().any(|hook| node.has_method(*hook))
}

fn is_resource(property: &Declared) -> bool {
    property.variant_type == VariantType::OBJECT && property.hint == i64::from(PropertyHint::RESOURCE_TYPE.ord())
}

pub fn non_default(sheet: &mut FactSheet, defaults: &Result<Arc<NodeDefaults>>) {
    let (kind, node) = (sheet.kind(), sheet.node());
    let defaults = match defaults {
        Ok(defaults) => defaults,
        Err(failure) => return sheet.put("unknown", failure.message.as_str()),
    };
    let is_told = |name: &str| match name {
        "size" => kind.space == Space::Ui,
        "text" => kind.is_a("Control") && kind.readouts.iter().any(|readout| readout == "text"),
        _ => TOLD_ELSEWHERE.contains(&name) && kind.space != Space::Nowhere,
    };
    for property in settings(&kind.class).iter() {
        let value = (!is_resource(property) && !is_told(&property.name)).then(|| sheet.get(&property.name));
        if let Some(value) =
            value.filter(|value| !defaults.is_default(kind, &property.name, value) && !sheet.has_shown(&property.name))
        {
            sheet.put_value(&property.name, &with_enum_name(&node.clone().upcast(), &property.name, value));
        }
    }
    if kind.space == Space::Ui && !scripts_its_properties(node) {
        // The engine marks the overrides that are set as the ones to save.
        let is_override = |entry: &VarDictionary| {
            let usage = entry.get_or_nil("usage").try_to::<i64>().unwrap_or(0) as u64;
            usage & PropertyUsageFlags::CHECKED.ord() != 0
        };
        for property in declared(node.get_property_list().iter_shared().filter(is_override).collect()) {
            sheet.put_value(&property.name, &node.get(&property.name));
        }
    }
    let names = node.get_meta_list();
    sheet.put_each(names.iter_shared().filter(|name| !name.begins_with("_")), |sheet, name| {
        sheet.put_value(format!("metadata/{name}"), &node.get_meta(&name));
    });
}

pub fn resources(sheet: &mut FactSheet) {
    for property in settings(&sheet.kind().class).iter().filter(|property| is_resource(property)) {
        // The engine logs an error for a draw pass that is not in use.
        let pass = property.name.strip_prefix("draw_pass_").and_then(|number| number.parse::<i64>().ok());
        if pass.is_some_and(|pass| pass > sheet.get("draw_passes").try_to().unwrap_or(0)) {
            continue;
        }
        let value = sheet.get(&property.name);
        if value.booleanize() && !sheet.has_shown(&property.name) {
            put_resource(sheet, property.name.clone(), &value);
        }
    }
    if let Ok(mesh) = sheet.node().clone().try_cast::<MeshInstance3D>()
        && mesh.get_material_override().is_none()
    {
        sheet.put_each(0..mesh.get_surface_override_material_count(), |sheet, surface| {
            if let Some(material) = mesh.get_active_material(surface) {
                put_resource(sheet, format!("surface_{surface}_material"), &material.to_variant());
            }
        });
    }
}

fn put_resource(sheet: &mut FactSheet, name: String, resource: &Variant) {
    let mut summary = sheet.show(resource.clone());
    if let Ok(material) = resource.try_to::<Gd<ShaderMaterial>>()
        && let (Some(shader), Some(summary)) = (material.get_shader(), summary.as_object_mut())
    {
        let mut parameters = VarDictionary::new();
        for uniform in shader.clone().get_shader_uniform_list().iter_shared() {
            let name = uniform.call("get", &["name".to_variant()]).to_string();
            let value = material.get_shader_parameter(&name);
            if !value.is_nil() {
                parameters.set(name.as_str(), &value);
            }
        }
        summary.insert("shader".into(), shader.get_path().to_string().into());
        summary.insert("parameters".into(), sheet.show(parameters));
    }
    sheet.put(name, summary);
}
