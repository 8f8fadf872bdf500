//! Places 2D and 3D nodes by the properties that the inspector shows, whichever the file stores.

use anyhow::{Result, ensure};
use glam::{DAffine2, DAffine3};
use serde_json::Value as Json;
use stage_value::{Kind, Type, Value, convert};

use crate::edit::editor::{SceneEditor, Target};
use crate::node_path;
use crate::schema::Schema;
use crate::transform::{PARTS_3D, Spatial, numbers, planar, planar_parts, tidy};

/// Where a node is in its scene.
#[derive(Clone, Copy, PartialEq)]
pub enum WorldTransform {
    Planar(DAffine2),
    Spatial(DAffine3),
}

impl<'a> SceneEditor<'a> {
    /// False if `key` is not such a property.
    pub fn set_placement(&mut self, path: &str, schema: &Schema<'a>, key: &str, given: &Json) -> Result<bool> {
        let target = Target::Node(path.into());
        let read = |kind| anyhow::Ok(numbers(&convert(given, &Type::of(kind))?));
        if schema.extends("Node3D") && (PARTS_3D.contains(&key) || key == "transform" && !given.is_null()) {
            let layers = self.layers(&target)?;
            let (mut spatial, inherited) = (Spatial::of(&layers), Spatial::of(&layers.inherited()).get(key));
            let Value::Math(kind, _) = inherited else { return Ok(false) };
            let wanted = if given.is_null() { numbers(&inherited) } else { read(kind)? };
            ensure!(wanted.iter().all(|number| number.is_finite()), "the numbers must be finite");
            ensure!(
                key != "scale" || !wanted.contains(&0.0),
                "a scale of 0 would lose the rotation; hide the node instead"
            );
            // Asking for what scene_read showed must not disturb the last digits.
            let is_exact = matches!(key, "position" | "basis" | "transform");
            if is_exact
                || numbers(&spatial.get(key))
                    .iter()
                    .zip(&wanted)
                    .any(|(a, b)| (a - b).abs() > 1e-4 * a.abs().clamp(0.5, 1.0))
            {
                spatial.set(key, &wanted);
                self.store_spatial(&target, schema, &spatial, if is_exact { 0 } else { 9 })?;
            }
        } else if schema.extends("Node2D") && key == "transform" {
            self.store_planar(&target, schema, DAffine2::from_cols_slice(&read(Kind::Transform2D)?))?;
        } else if key == "rotation_degrees" && (schema.extends("Node2D") || schema.extends("Control")) {
            let radians = if given.is_null() { 0.0 } else { tidy(read(Kind::Float)?[0].to_radians()) };
            self.unstore(&target, key)?;
            self.store_plain(&target, schema, "rotation", &Value::Float(radians))?;
        } else {
            if key == "rotation" && schema.extends("CanvasItem") {
                self.unstore(&target, "rotation_degrees")?;
            }
            return Ok(false);
        }
        Ok(true)
    }

    /// The first `computed` numbers come from arithmetic.
    fn store_spatial(
        &mut self,
        target: &Target,
        schema: &Schema<'a>,
        spatial: &Spatial,
        computed: usize,
    ) -> Result<()> {
        let mut matrix = numbers(&spatial.get("transform"));
        matrix[..computed].iter_mut().for_each(|number| *number = tidy(*number));
        PARTS_3D.iter().try_for_each(|part| self.unstore(target, part))?;
        let by_parts = PARTS_3D.iter().any(|part| self.layers(target).is_ok_and(|layers| layers.get(part).is_some()));
        let keep =
            super::store::StoreOptions { default: schema.default("transform").filter(|_| !by_parts), as_nodes: false };
        self.store(target, schema, "transform", &Value::Math(Kind::Transform3D, matrix), keep)
    }

    fn store_planar(&mut self, target: &Target, schema: &Schema<'a>, affine: DAffine2) -> Result<()> {
        let before = planar_parts(planar(&self.layers(target)?));
        let parts = planar_parts(affine);
        // The same matrix has several spellings; a plain shift keeps the present one.
        let only_shifts = before[1..] == parts[1..];
        if !only_shifts {
            self.unstore(target, "rotation_degrees")?;
        }
        parts[..if only_shifts { 1 } else { 4 }]
            .iter()
            .try_for_each(|(key, value)| self.store_plain(target, schema, key, value))
    }

    /// The transform that a child of `parent` with this class starts from.
    /// `None` where it has none, or a Control's layout decides it.
    pub fn world_under(&self, parent: &str, child: &Schema) -> Result<Option<WorldTransform>> {
        let (mut flat, mut deep, is_3d) = (DAffine2::IDENTITY, DAffine3::IDENTITY, child.extends("Node3D"));
        if !is_3d && !child.extends("Node2D") {
            return Ok(None);
        }
        // Godot puts a node whose parent is gone under the root.
        let is_gone = |path: &&str| self.project.lacks(&self.scene, path);
        let orphaned = node_path::upwards(parent).find(is_gone).map(|_| node_path::ROOT);
        for path in node_path::upwards(parent).take_while(|path| !is_gone(path)).chain(orphaned) {
            let (schema, layers) = (self.node_schema(path)?, self.project.layers(&self.scene, path)?);
            match is_3d {
                true if schema.extends("Node3D") => deep = Spatial::of(&layers).affine * deep,
                false if schema.extends("Node2D") => flat = planar(&layers) * flat,
                false if schema.extends("Control") => return Ok(None),
                _ => break,
            }
            if layers.get("top_level").is_some_and(|(_, raw)| raw == "true") {
                break;
            }
        }
        Ok(Some(if is_3d { WorldTransform::Spatial(deep) } else { WorldTransform::Planar(flat) }))
    }

    /// Where a node is in the world, if going under `parent` would take it from there.
    pub fn world_to_keep(&mut self, path: &str, parent: &str, schema: &Schema) -> Result<Option<WorldTransform>> {
        let from = self.world_under(node_path::split(path).unwrap_or_default().0, schema)?;
        match from.zip(self.world_under(parent, schema)?) {
            Some((from, to)) if from != to => return self.world_under(path, schema),
            None if schema.extends("CanvasItem") => self.note(format!(
                "`{path}` keeps its local position, and may be elsewhere on screen: \
                 a Control's place is known only in the game"
            )),
            _ => {}
        }
        Ok(None)
    }

    /// Gives a node the transform that puts it at `world` under its present parent.
    pub fn put_in_world(&mut self, path: &str, schema: &Schema<'a>, world: WorldTransform) -> Result<()> {
        let target = Target::Node(path.into());
        let layers = self.layers(&target)?;
        if layers.get("top_level").is_some_and(|(_, raw)| raw == "true") {
            return Ok(());
        }
        let flattened = "the new parent has a scale of 0; pass keep_local";
        match (world, self.world_under(node_path::split(path).unwrap_or_default().0, schema)?) {
            (WorldTransform::Spatial(world), Some(WorldTransform::Spatial(to))) => {
                let mut spatial = Spatial::of(&layers);
                spatial.affine = to.inverse() * world;
                ensure!(spatial.affine.is_finite(), flattened);
                self.store_spatial(&target, schema, &spatial, 12)
            }
            (WorldTransform::Planar(world), Some(WorldTransform::Planar(to))) => {
                let local = to.inverse() * world;
                ensure!(local.is_finite(), flattened);
                self.store_planar(&target, schema, local)
            }
            _ => Ok(()),
        }
    }
}
