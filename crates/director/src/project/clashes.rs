//! What a scene makes although a scene inside it makes the same.

use super::Project;
use crate::node_path::{self, ROOT};
use crate::scene::{Scene, connection_fields, has_unique_name};
use crate::text::SectionId;

impl Project<'_> {
    /// The sections that make what a scene inside this one makes as well: a node, a `%Name` or a connection.
    pub fn clashes(&self, scene: &Scene) -> Vec<(SectionId, String)> {
        let inner = |path: &str| self.layers(scene, path).map_or(Vec::new(), |layers| layers.inherited().0);
        let is_plain = |path: &str| scene.node(path).is_some_and(|id| scene.doc[id].raw_field("type").is_some());
        let mut clashes = Vec::new();
        let bases = inner(ROOT);
        for (id, path) in scene.own_nodes() {
            let Some((parent, name)) = node_path::split(&path) else { continue };
            let above = if is_plain(parent) { Vec::new() } else { inner(parent) };
            if let Some(twin) = above.iter().find(|layer| layer.scene.creates(&node_path::join(&layer.path, name))) {
                clashes.push((id, format!("both it and {} make a node `{path}`; rename one", twin.scene.path)));
            } else if has_unique_name(&scene.doc[id])
                && let Some(twin) = bases.iter().find(|base| base.scene.unique_node(name).is_some())
            {
                clashes.push((id, format!("both it and {} have a %{name}; rename one", twin.scene.path)));
            }
        }
        for (id, connection) in scene.connections() {
            let [from, signal, to, method] = connection_fields(connection);
            let twin = inner(&from).into_iter().find(|layer| {
                let outside = |path: &str| node_path::join(layer.top(&from), path);
                let mut all = layer.scene.connections().map(|(_, other)| connection_fields(other));
                all.any(|[start, sent, end, called]| {
                    start == layer.path && sent == signal && outside(&end) == to && called == method
                })
            });
            clashes.extend(twin.map(|twin| {
                (
                    id,
                    format!("both it and {} connect {from}:{signal} to {to}:{method}; disconnect one", twin.scene.path),
                )
            }));
        }
        clashes
    }
}
