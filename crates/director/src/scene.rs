//! A scene or resource file with its sections indexed.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::files::Files;
use crate::node_path::{self, ROOT};
use crate::text::scan::{self, LinkKind};
use crate::text::{Dialect, Document, Section, SectionId};

pub struct Scene {
    /// Its `res://` path.
    pub path: String,
    pub doc: Document,
    /// The text is the engine's outline of a binary or imported scene.
    pub imported: bool,
    /// Where Godot loads something else than the file says.
    pub warnings: Vec<String>,
    nodes: FxHashMap<Rc<str>, SectionId>,
    /// By id, each node section's path.
    paths: Vec<Option<Rc<str>>>,
    /// The sections that create each node's children, in the file's order.
    children: FxHashMap<String, Vec<SectionId>>,
    resources: FxHashMap<(LinkKind, String), SectionId>,
    /// The nodes of other files at or above something that this file changes. Only reading asks.
    touched: OnceCell<FxHashSet<String>>,
}

/// Whether a node section creates its node, rather than overriding one that an instance or base scene brings.
pub fn creates(section: &Section) -> bool {
    ["type", "instance", "instance_placeholder"].iter().any(|field| section.raw_field(field).is_some())
}

pub fn has_unique_name(node: &Section) -> bool {
    node.get("unique_name_in_owner") == Some("true") && creates(node)
}

/// The header fields that hold paths from the root.
pub fn path_fields(section: &Section) -> &'static [&'static str] {
    match section.tag() {
        "node" => &["parent", "owner"],
        "connection" => &["from", "to"],
        "editable" => &["path"],
        _ => &[],
    }
}

/// A header field that holds a path from the root.
pub fn path_field<'a>(section: &'a Section, field: &str) -> Option<Cow<'a, str>> {
    section.field(field).map(|path| path.strip_prefix("./").map(str::to_owned).map_or(path.clone(), Cow::Owned))
}

pub fn path_of(node: &Section) -> String {
    let name = node.field("name").unwrap_or_default();
    path_field(node, "parent").map_or(ROOT.into(), |parent| node_path::join(&parent, &name))
}

/// A connection's `from`, `signal`, `to` and `method`.
pub fn connection_fields(connection: &Section) -> [String; 4] {
    ["from", "signal", "to", "method"].map(|field| path_field(connection, field).unwrap_or_default().into())
}

pub fn string_list(section: &Section, field: &str) -> Vec<String> {
    section.raw_field(field).map(scan::strings).unwrap_or_default()
}

impl Scene {
    pub fn parse(path: &str, text: &str) -> Result<Scene> {
        let doc = Document::parse(text, Dialect::Resource).context(path.to_owned())?;
        if let Some((_, header)) = doc.iter().next() {
            ensure!(matches!(header.tag(), "gd_scene" | "gd_resource"), "{path} is not a Godot scene or resource");
            let format = header.raw_field("format").unwrap_or("3");
            ensure!(!matches!(format, "1" | "2"), "{path} is from Godot 3; open the project in Godot 4 to convert it");
        }
        let (imported, warnings, nodes, paths, children, resources, touched) = Default::default();
        let mut scene =
            Scene { path: path.into(), doc, imported, warnings, nodes, paths, children, resources, touched };
        scene.nodes.reserve(scene.doc.order().len());
        (0..scene.doc.order().len()).try_for_each(|id| scene.index(id))?;
        Ok(scene)
    }

    /// Needed after sections were removed, renamed or moved.
    pub fn reindex(&mut self) -> Result<()> {
        let (changed, positions) = (self.doc.take_unindexed(), self.doc.positions());
        let parent = |path: &str| node_path::split(path).map(|(parent, _)| parent.to_owned());
        let mut parents = FxHashSet::default();
        for path in changed.iter().filter_map(|id| self.paths.get_mut(*id)?.take()) {
            self.nodes.remove(&path);
            parents.extend(parent(&path));
        }
        for parent in parents.drain() {
            self.children.entry(parent).and_modify(|siblings| siblings.retain(|id| !changed.contains(id)));
        }
        for id in changed.into_iter().filter(|id| positions[*id].is_some()) {
            self.index(id)?;
            parents.extend(self.path_at(id).and_then(parent));
        }
        for parent in parents {
            self.children.entry(parent).and_modify(|siblings| siblings.sort_by_key(|id| positions[*id]));
        }
        Ok(())
    }

    fn index(&mut self, id: SectionId) -> Result<()> {
        let section = &self.doc[id];
        let kind = match section.tag() {
            "ext_resource" => LinkKind::Ext,
            "sub_resource" => LinkKind::Sub,
            "node" => {
                let path = Rc::<str>::from(path_of(section));
                if let Some((parent, _)) = node_path::split(&path).filter(|_| creates(section)) {
                    match self.children.get_mut(parent) {
                        Some(siblings) => siblings.push(id),
                        None => drop(self.children.insert(parent.into(), vec![id])),
                    }
                }
                if self.nodes.insert(path.clone(), id).is_some() {
                    bail!("{} has two nodes at `{path}`; rename one in a text editor", self.path);
                }
                self.paths.resize(self.paths.len().max(id + 1), None);
                self.paths[id] = Some(path);
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.resources.insert((kind, section.field("id").unwrap_or_default().into()), id);
        Ok(())
    }

    /// The sections that may lead to a node of another file, in order.
    pub fn dependent_sections(&self) -> Vec<SectionId> {
        let mut stands_alone = vec![false; self.paths.len()];
        // One node with a foreign parent may be moved, and all below it would then lose theirs.
        if self.children.keys().all(|parent| self.creates(parent)) {
            for &id in self.children.values().flatten() {
                stands_alone[id] = self.doc[id].raw_field("owner").is_none();
            }
        }
        self.doc.order().iter().copied().filter(|id| stands_alone.get(*id) != Some(&true)).collect()
    }

    /// Adds a section. A node must go after its siblings.
    pub fn insert(&mut self, position: usize, body: &str) -> Result<SectionId> {
        let id = self.doc.insert(position, body)?;
        self.index(id)?;
        Ok(id)
    }

    /// Gives a node section another name and parent. [`Scene::reindex`] must follow.
    pub fn set_path(&mut self, id: SectionId, path: &str) -> Result<()> {
        let (parent, name) = node_path::split(path).unwrap_or_default();
        for (field, text) in [("parent", parent), ("name", name)] {
            if path_field(&self.doc[id], field).as_deref() != Some(text) {
                self.doc.set_field(id, field, Some(&stage_value::quote(text)))?;
            }
        }
        Ok(())
    }

    pub fn node(&self, path: &str) -> Option<SectionId> {
        self.nodes.get(path).copied()
    }

    pub fn creates(&self, path: &str) -> bool {
        self.node(path).is_some_and(|id| creates(&self.doc[id]))
    }

    pub fn own_children(&self, path: &str) -> &[SectionId] {
        self.children.get(path).map_or(&[], Vec::as_slice)
    }

    pub fn path_at(&self, id: SectionId) -> Option<&str> {
        self.paths.get(id)?.as_deref()
    }

    /// The nodes that this file makes, in its order.
    pub fn own_nodes(&self) -> impl Iterator<Item = (SectionId, Rc<str>)> {
        let made = self.doc.tagged("node").filter(|(_, node)| creates(node));
        made.filter_map(|(id, _)| Some((id, self.paths.get(id)?.clone()?)))
    }

    /// Whether it is the section of a node at or under `top`.
    pub fn is_within(&self, id: SectionId, top: &str) -> bool {
        self.path_at(id).is_some_and(|path| node_path::within(path, top))
    }

    /// The node sections at and under `top`, in the file's order.
    pub fn subtree(&self, top: &str) -> Vec<SectionId> {
        self.doc.order().iter().copied().filter(|id| self.is_within(*id, top)).collect()
    }

    /// Those, and the connections and marks that name one of these nodes.
    pub fn involving(&self, top: &str) -> Vec<SectionId> {
        let names_one = |section: &Section| {
            let mut ends = path_fields(section).iter().filter_map(|field| path_field(section, field));
            ends.any(|end| node_path::within(&end, top))
        };
        let is_involved = |id: &SectionId| {
            self.path_at(*id).map_or_else(|| names_one(&self.doc[*id]), |path| node_path::within(path, top))
        };
        self.doc.order().iter().copied().filter(is_involved).collect()
    }

    /// Whether this file overrides or adds anything at or under `top`.
    pub fn has_section_within(&self, top: &str) -> bool {
        let touched = self.touched.get_or_init(|| {
            let attached = |parent: &&str| !self.creates(parent);
            let overrides = self.nodes.iter().filter(|(_, id)| !creates(&self.doc[**id])).map(|(path, _)| &**path);
            let paths = overrides.chain(self.children.keys().map(String::as_str).filter(attached));
            paths.flat_map(node_path::upwards).map(str::to_owned).collect()
        });
        touched.contains(top)
    }

    /// The last first.
    pub fn connections(&self) -> impl Iterator<Item = (SectionId, &Section)> {
        self.doc.tagged("connection").rev()
    }

    /// The position after the last resource.
    pub fn resources_end(&self) -> usize {
        self.doc.iter().take_while(|(_, section)| !matches!(section.tag(), "node" | "resource")).count()
    }

    pub fn root_name(&self) -> Cow<'_, str> {
        self.node(ROOT).and_then(|id| self.doc[id].field("name")).unwrap_or_default()
    }

    /// The path of this file's node that `%Name` reaches.
    pub fn unique_node(&self, name: &str) -> Option<String> {
        let is_it = |node: &Section| node.field("name").as_deref() == Some(name) && has_unique_name(node);
        self.doc.tagged("node").find(|(_, node)| is_it(node)).map(|(_, node)| path_of(node))
    }

    pub fn resource(&self, kind: LinkKind, id: &str) -> Option<SectionId> {
        self.resources.get(&(kind, id.to_owned())).copied()
    }

    pub fn resource_ids(&self, kind: LinkKind) -> impl Iterator<Item = &str> {
        self.resources.keys().filter(move |(of, _)| *of == kind).map(|(_, id)| id.as_str())
    }

    /// The `[resource]` section of a `.tres`.
    pub fn main_resource(&self) -> Option<SectionId> {
        self.doc.tagged("resource").next_back().map(|(id, _)| id)
    }

    pub fn resource_class(&self, id: SectionId) -> String {
        let holder = if self.doc[id].tag() == "resource" { self.doc.order()[0] } else { id };
        self.doc[holder].field("type").unwrap_or_default().into()
    }

    /// The file of an `[ext_resource]`. Godot goes by the uid where it knows that, and an import would find by its uid
    /// a file that was moved outside the editor.
    pub fn ext_path(&self, files: &Files, id: SectionId) -> String {
        let written = self.doc[id].field("path").unwrap_or_default();
        let path = if written.starts_with("res://") { None } else { files.beside(&self.path, &written) };
        let path = path.unwrap_or_else(|| written.into());
        let uid = self.doc[id].field("uid");
        let is_elsewhere = |uid: &Cow<str>| {
            files.imported_path(uid).is_some_and(|known| *known != path) || !files.disk(&path).exists()
        };
        uid.filter(is_elsewhere).and_then(|uid| files.path_of_uid(&uid)).unwrap_or(path)
    }

    /// The file that a value names, if it is one reference to a file.
    pub fn file_in(&self, files: &Files, raw: &str) -> Option<String> {
        if let Some(path) = raw.strip_prefix("Resource(").and_then(|rest| rest.strip_suffix(')')) {
            return Some(scan::unquote(path).into());
        }
        let link = scan::sole_link(raw).filter(|link| link.kind == LinkKind::Ext)?;
        Some(self.ext_path(files, self.resource(LinkKind::Ext, &link.target)?))
    }

    /// The built-in resource that a value is.
    pub fn built_in(&self, raw: &str) -> Option<SectionId> {
        self.resource(LinkKind::Sub, &scan::sole_link(raw).filter(|link| link.kind == LinkKind::Sub)?.target)
    }
}
