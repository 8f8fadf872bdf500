//! The nodes that a scene has once Godot has loaded it: its own, and those of its instances and base scene.
//! Nothing is expanded ahead, so a question costs only the files on the way to its answer.

mod clashes;
mod find;
mod layers;
mod paths;
mod stale;

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use elsa::FrozenMap;
use rustc_hash::FxHashMap;

use crate::engine::{Engine, Godot};
use crate::files::{Files, extension};
use crate::node_path::{self, ROOT};
use crate::scene::{Scene, creates, path_field};
use crate::text::{BYTE_ORDER_MARK, Section};
pub use layers::{Layer, Layers};
pub use paths::{HeldResources, RootedProperty, base_property};
pub use stale::ID_FALLBACKS;

const DEEPEST_NESTING: usize = 64;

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

impl<'a> Project<'a> {
    pub fn new(godot: &'a Godot, files: &'a Files) -> Project<'a> {
        Project::with_engine(files, Engine::new(godot, files).into())
    }

    fn with_engine(files: &'a Files, engine: Rc<Engine<'a>>) -> Project<'a> {
        let (scenes, asked, sources, instanced, sizes) = Default::default();
        Project { files, engine, scenes, asked, sources, instanced, sizes }
    }

    /// The same project with nothing read yet, to see it as it will be: see [`Project::assume`].
    pub fn unread_copy(&self) -> Project<'a> {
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

    /// False also where that cannot be told.
    pub fn lacks(&self, scene: &Scene, path: &str) -> bool {
        matches!(self.exists(scene, path), Ok(false))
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
}
