//! The nodes that a scene has once Godot has loaded it: its own, and those of its instances and base scene.
//! Nothing is expanded ahead, so a question costs only the files on the way to its answer.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use elsa::FrozenMap;
use rustc_hash::FxHashMap;

use crate::engine::Engine;
use crate::files::{Files, extension};
use crate::node_path::{self, ROOT};
use crate::scene::{Scene, creates, path_field, path_of, string_list};
use crate::text::{BYTE_ORDER_MARK, Section};
use crate::{Director, suggestion};

const DEEPEST_NESTING: usize = 64;
const MOST_FOUND: usize = 1 << 20;

/// What one call knows of the project.
pub struct Project<'a> {
    pub files: &'a Files,
    pub engine: Rc<Engine<'a>>,
    scenes: FrozenMap<String, Box<Scene>>,
    /// The files that have been asked for, in that order.
    asked: RefCell<Vec<String>>,
    sources: FrozenMap<String, String>,
    /// Files by the scene that instances them and the way it does.
    instanced: FrozenMap<(String, String), String>,
    sizes: RefCell<FxHashMap<String, usize>>,
}

/// One file's say about a node.
pub struct Layer<'a> {
    pub scene: &'a Scene,
    /// The node's path in that file.
    pub path: String,
    pub section: Option<&'a Section>,
}

impl Layer<'_> {
    /// Where this file's root is in the outermost file, in which the node is at `outermost`.
    pub fn top<'p>(&self, outermost: &'p str) -> &'p str {
        let top = if self.path == ROOT { outermost } else { outermost.strip_suffix(&self.path).unwrap_or_default() };
        Some(top.trim_end_matches('/')).filter(|top| !top.is_empty()).unwrap_or(ROOT)
    }
}

/// A node or resource through all the files that shape it, the outermost first.
pub struct Layers<'a>(pub Vec<Layer<'a>>);

impl<'a> Layers<'a> {
    pub fn of_resource(scene: &'a Scene, section: &'a Section) -> Layers<'a> {
        Layers(vec![Layer { scene, path: String::new(), section: Some(section) }])
    }

    pub fn sections(&self) -> impl DoubleEndedIterator<Item = (&'a Scene, &'a Section)> + '_ {
        self.0.iter().filter_map(|layer| Some((layer.scene, layer.section?)))
    }

    pub fn get(&self, key: &str) -> Option<(&'a Scene, &'a str)> {
        self.sections().find_map(|(scene, section)| Some((scene, section.get(key)?)))
    }

    /// Without the outermost file's say.
    pub fn inherited(mut self) -> Layers<'a> {
        self.0.remove(0);
        self
    }

    /// Each key with the value that wins, in the order in which Godot applies them.
    pub fn values(&self) -> Vec<(&'a Scene, Cow<'a, str>, &'a str)> {
        let mut seen = rustc_hash::FxHashSet::default();
        let all = self
            .sections()
            .flat_map(|(scene, section)| section.properties().rev().map(move |(key, raw)| (scene, key, raw)));
        let mut values: Vec<_> = all.filter(|(_, key, _)| seen.insert(key.clone())).collect();
        values.reverse();
        values
    }

    /// Whether the property's NodePaths stand for nodes.
    pub fn holds_nodes(&self, key: &str) -> bool {
        self.sections().any(|(_, section)| string_list(section, "node_paths").iter().any(|name| name == key))
    }

    pub fn class(&self) -> Option<Cow<'a, str>> {
        self.sections().find_map(|(_, section)| section.field("type"))
    }

    pub fn groups(&self) -> Vec<String> {
        let mut groups: Vec<String> = self.sections().flat_map(|(_, section)| string_list(section, "groups")).collect();
        groups.sort();
        groups.dedup();
        groups
    }

    /// The file that creates the node.
    pub fn origin(&self) -> Option<&'a Scene> {
        self.sections().find(|(_, section)| creates(section)).map(|(scene, _)| scene)
    }
}

impl<'a> Project<'a> {
    pub fn new(director: &'a Director, files: &'a Files) -> Project<'a> {
        Project::with_engine(files, Engine::new(director, files).into())
    }

    fn with_engine(files: &'a Files, engine: Rc<Engine<'a>>) -> Project<'a> {
        let (scenes, asked, sources, instanced, sizes) = Default::default();
        Project { files, engine, scenes, asked, sources, instanced, sizes }
    }

    /// The same project with nothing read yet, to see it as it will be: see [`Project::assume`].
    pub fn afresh(&self) -> Project<'a> {
        Project::with_engine(self.files, self.engine.clone())
    }

    /// Takes a file that has not been read yet to have this text.
    pub fn assume(&self, path: &str, text: String) {
        self.sources.insert(path.into(), text);
    }

    /// A file's text on disk, read once: an edit must know what it was made from. `None` if there is no such file.
    pub fn source(&self, path: &str) -> Result<Option<&str>> {
        match self.sources.get(path) {
            Some(text) => Ok(Some(text)),
            None => Ok(self.files.read(path)?.map(|text| self.sources.insert(path.into(), text))),
        }
    }

    /// A file as Godot loads it, which is not always what it says.
    pub fn scene(&self, path: &str) -> Result<&Scene> {
        if let Some(scene) = self.scenes.get(path) {
            return Ok(scene);
        }
        let imported = !matches!(extension(path).as_str(), "tscn" | "escn" | "tres");
        let text = match self.sources.get(path) {
            Some(text) => Cow::Borrowed(text),
            None if !self.files.disk(path).is_file() => bail!("{path} does not exist"),
            None if imported => self.engine.binary_file(path)?.text.into(),
            None => self.source(path)?.unwrap_or_default().into(),
        };
        let mut scene = Scene::parse(path, &text)?;
        scene.imported = imported;
        if text.starts_with(BYTE_ORDER_MARK) {
            scene
                .warnings
                .push("Godot cannot load it, as it starts with a byte-order mark; any edit removes that".into());
        }
        ensure!(!self.asked.borrow().iter().any(|other| other == path), "{path} instances or inherits itself");
        self.asked.borrow_mut().push(path.into());
        self.settle(&mut scene)?;
        Ok(self.scenes.insert(path.into(), Box::new(scene)))
    }

    /// The files that have been read so far.
    pub fn scenes(&self) -> Vec<&Scene> {
        self.asked.borrow().iter().filter_map(|path| self.scenes.get(path)).collect()
    }

    /// The file that a node section instances or inherits.
    pub fn instanced(&self, scene: &Scene, node: &Section) -> Result<Option<&str>> {
        let Some(raw) = node.raw_field("instance").or(node.raw_field("instance_placeholder")) else { return Ok(None) };
        let key = (scene.path.clone(), raw.to_owned());
        if let Some(path) = self.instanced.get(&key) {
            return Ok(Some(path));
        }
        let path = match node.field("instance_placeholder") {
            Some(path) => self.files.normalize(&path)?,
            None => scene.file_in(self.files, raw).with_context(|| format!("{} has no {raw}", scene.path))?,
        };
        Ok(Some(self.instanced.insert(key, path)))
    }

    /// The node need not exist: see [`Layers::origin`].
    pub fn layers<'s>(&'s self, scene: &'s Scene, path: &str) -> Result<Layers<'s>> {
        let (mut layers, mut next) = (Vec::new(), Some((scene, path.to_owned())));
        while let Some((scene, path)) = next.take() {
            ensure!(layers.len() < DEEPEST_NESTING, "{} instances or inherits itself", scene.path);
            let creator = |above| scene.node(above).map(|id| (above, &scene.doc[id])).filter(|(_, node)| creates(node));
            if let Some((top, node)) = node_path::upwards(&path).find_map(creator)
                && let Some(file) = self.instanced(scene, node)?
            {
                next = Some((self.scene(file)?, node_path::below(&path, top).unwrap_or(ROOT).to_owned()));
            }
            layers.push(Layer { scene, section: scene.node(&path).map(|id| &scene.doc[id]), path });
        }
        Ok(Layers(layers))
    }

    pub fn exists(&self, scene: &Scene, path: &str) -> Result<bool> {
        Ok(scene.creates(path) || self.layers(scene, path)?.origin().is_some())
    }

    /// The children's names, in the order that they have in the game.
    pub fn children<'s>(&'s self, scene: &'s Scene, path: &str) -> Result<Vec<Cow<'s, str>>> {
        let mut names = Vec::new();
        for layer in self.layers(scene, path)?.0.iter().rev() {
            for child in layer.scene.own_children(&layer.path).iter().map(|id| &layer.scene.doc[*id]) {
                let index = child.field("index").and_then(|index| index.parse().ok()).unwrap_or(usize::MAX);
                names.insert(index.min(names.len()), child.field("name").unwrap_or_default());
            }
        }
        Ok(names)
    }

    /// As [`Project::children`], or only the file's own where an instance cannot be read.
    pub fn readable_children<'s>(&'s self, scene: &'s Scene, path: &str) -> Vec<Cow<'s, str>> {
        let own = |_| scene.own_children(path).iter().filter_map(|id| scene.doc[*id].field("name")).collect();
        self.children(scene, path).unwrap_or_else(own)
    }

    /// How many nodes are under `path`. An instance that cannot be read counts as one.
    pub fn descendants(&self, scene: &Scene, path: &str) -> usize {
        let Ok(layers) = self.layers(scene, path) else { return 0 };
        let mut count = 0usize;
        for layer in &layers.0 {
            let below = |node: &Section| {
                path_field(node, "parent").is_some_and(|parent| node_path::within(&parent, &layer.path))
            };
            for (_, node) in layer.scene.doc.tagged("node").filter(|(_, node)| creates(node) && below(node)) {
                let inside = self.instanced(layer.scene, node).ok().flatten().map_or(0, |file| self.size(file));
                count = count.saturating_add(inside).saturating_add(1);
            }
        }
        count
    }

    fn size(&self, file: &str) -> usize {
        if let Some(size) = self.sizes.borrow().get(file) {
            return *size;
        }
        // Entered first, so that a scene that instances itself ends the count.
        self.sizes.borrow_mut().insert(file.into(), 0);
        let size = self.scene(file).map_or(0, |scene| self.descendants(scene, ROOT));
        self.sizes.borrow_mut().insert(file.into(), size);
        size
    }

    /// The path of a node given by its path from the root (with or without the root's name), `%Name` or a unique tail.
    pub fn find(&self, scene: &Scene, reference: &str) -> Result<String> {
        ensure!(scene.node(ROOT).is_some(), "{} has no nodes", scene.path);
        let given = reference.strip_prefix("/root/").unwrap_or(reference).trim_start_matches(['$', '/']);
        let direct = [Some(given), node_path::below(given, &scene.root_name())];
        for path in direct.into_iter().flatten().filter_map(|path| self.resolve(scene, ROOT, path)) {
            if self.exists(scene, &path)? {
                return Ok(path);
            }
        }
        let tail = format!("/{}", given.trim_start_matches('%'));
        let name = tail.rsplit('/').next().unwrap_or_default();
        let mut searched = FxHashMap::default();
        let mut found = self.named(scene, name, &mut searched);
        found.retain(|path| path.ends_with(&tail));
        match found.len() {
            1 => Ok(found.remove(0)),
            0 => {
                let scenes = searched.keys().filter_map(|file| self.scenes.get(file)).chain([scene]);
                let children = scenes.flat_map(|scene| scene.doc.tagged("node").skip(1));
                let names: Vec<Cow<str>> = children.filter_map(|(_, node)| node.field("name")).collect();
                let near = crate::nearest(name, names.iter().map(Cow::as_ref));
                let near = near.and_then(|near| self.named(scene, near, &mut FxHashMap::default()).into_iter().next());
                bail!("{} has no node `{reference}`{}", scene.path, suggestion(near.as_deref()))
            }
            count => {
                let more = if count > 6 { ", …" } else { "" };
                bail!("`{reference}` is ambiguous; give one of {}{more}", found[..count.min(6)].join(", "))
            }
        }
    }

    /// The paths of the nodes with this name below the root. Each instanced file is searched once.
    fn named(&self, scene: &Scene, name: &str, searched: &mut FxHashMap<String, Vec<String>>) -> Vec<String> {
        let mut found = Vec::new();
        for (_, node) in scene.doc.tagged("node") {
            if node.field("name").as_deref() == Some(name) && creates(node) && node.raw_field("parent").is_some() {
                found.push(path_of(node));
            }
            let Ok(Some(file)) = self.instanced(scene, node) else { continue };
            if !searched.contains_key(file) {
                // Entered first, so that a scene that instances itself ends the search.
                searched.insert(file.into(), Vec::new());
                let inside = self.scene(file).map(|inner| self.named(inner, name, searched));
                searched.insert(file.into(), inside.unwrap_or_default());
            }
            let room = MOST_FOUND.saturating_sub(found.len());
            found.extend(searched[file].iter().take(room).map(|inner| node_path::join(&path_of(node), inner)));
        }
        found
    }
}
