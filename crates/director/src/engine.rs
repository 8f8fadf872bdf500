//! What the user's own Godot says is valid, kept on disk until the engine or the script changes.

mod answers;
pub mod global_classes;
mod run;

use std::cell::{OnceCell, RefCell};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use elsa::FrozenMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::errors::MayNeedImport;
use crate::files::{Files, stamp};
pub use answers::{Arity, Class, Property};
use answers::{BinaryFile, EngineInfo};
use global_classes::GlobalClass;

/// An answer, good for as long as these files keep their stamps.
#[derive(Serialize, Deserialize)]
struct Cached<T> {
    sources: Vec<(String, String)>,
    answer: T,
}

/// One `NAME\tJSON` line for each class, so that a call decodes only the few that it needs.
struct ClassTable {
    text: String,
    lines: FxHashMap<String, std::ops::Range<usize>>,
}

/// The user's Godot.
pub struct Godot {
    pub find_program: Box<dyn Fn() -> Result<PathBuf>>,
    /// The folder that keeps what it has said.
    pub cache: PathBuf,
}

/// One call's questions to Godot about a project.
pub struct Engine<'a> {
    godot: &'a Godot,
    files: &'a Files,
    program: OnceCell<(PathBuf, PathBuf)>,
    table: OnceCell<ClassTable>,
    global_classes: OnceCell<Vec<GlobalClass>>,
    classes: FrozenMap<String, Box<Class>>,
    /// Why a binary file does not load, so that a call asks only once.
    unloadable: FrozenMap<String, String>,
    /// Scripts that this call may ask about, so that one start of Godot serves them all.
    expected: RefCell<Vec<String>>,
}

/// A name for a file in the cache. Every build of Stage gives the same, and so takes the same lock.
pub fn digest(parts: &[&dyn AsRef<OsStr>]) -> String {
    let parts: Vec<_> = parts.iter().map(|part| part.as_ref().to_string_lossy()).collect();
    format!("{:016x}", stage_home::text_hash(&parts.join("\0")))
}

/// The cache only saves time, so an edit goes on where it cannot be written.
fn remember(path: &Path, text: &str) {
    path.parent().map(fs::create_dir_all);
    stage_home::replace::write_atomically(path, text.as_bytes()).ok();
}

impl<'a> Engine<'a> {
    pub fn new(godot: &'a Godot, files: &'a Files) -> Engine<'a> {
        Engine {
            godot,
            files,
            program: OnceCell::new(),
            table: OnceCell::new(),
            global_classes: OnceCell::new(),
            classes: FrozenMap::new(),
            unloadable: FrozenMap::new(),
            expected: RefCell::default(),
        }
    }

    /// The program, and the folder for what it has said.
    fn program(&self) -> Result<&(PathBuf, PathBuf)> {
        if let Some(known) = self.program.get() {
            return Ok(known);
        }
        let program = (self.godot.find_program)()?;
        let folder = self.godot.cache.join(digest(&[&program, &stamp(&program), &include_str!("engine/facts.gd")]));
        Ok(self.program.get_or_init(|| (program, folder)))
    }

    /// The stamps of the project's GDExtensions and their libraries, which add classes.
    fn extension_stamps(&self) -> Vec<String> {
        let mut stamps = Vec::new();
        for path in
            fs::read_to_string(self.files.settings.data_dir().join("extension_list.cfg")).unwrap_or_default().lines()
        {
            let libraries = self.files.text(path);
            let libraries = libraries.split('"').skip(1).step_by(2);
            let paths = libraries.filter_map(|library| self.files.beside(path, library));
            stamps.extend(paths.map(|path| stamp(&self.files.disk(&path)) + &path));
        }
        stamps
    }

    fn table(&self) -> Result<&ClassTable> {
        if let Some(table) = self.table.get() {
            return Ok(table);
        }
        let (godot, folder) = self.program()?;
        let extensions = self.extension_stamps();
        let project = (!extensions.is_empty()).then_some(self.files.root.as_path());
        let path =
            folder.join(format!("classes-{}", digest(&[&project.unwrap_or(Path::new("")), &extensions.join("\n")])));
        let text = fs::read_to_string(&path).or_else(|_| {
            let request = json!({"question": "engine", "subjects": [null], "classes": []});
            let answers: Vec<serde_json::Map<String, Json>> = run::ask(godot, project, &request)?;
            let text: String = answers.iter().flatten().map(|(name, about)| format!("{name}\t{about}\n")).collect();
            remember(&path, &text);
            anyhow::Ok(text)
        })?;
        let (mut lines, mut start) = (FxHashMap::default(), 0);
        for end in memchr::memchr_iter(b'\n', text.as_bytes()) {
            let name = text[start..end].split('\t').next().unwrap_or_default();
            lines.insert(name.to_owned(), start + name.len()..end);
            start = end + 1;
        }
        Ok(self.table.get_or_init(|| ClassTable { text, lines }))
    }

    fn row<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let table = self.table()?;
        Ok(table.lines.get(name).map(|span| serde_json::from_str(&table.text[span.clone()])).transpose()?)
    }

    /// A node or resource class.
    pub fn class(&self, name: &str) -> Result<Option<&Class>> {
        if let Some(class) = self.classes.get(name) {
            return Ok(Some(class));
        }
        Ok(self.row(name)?.map(|class| self.classes.insert(name.into(), Box::new(class))))
    }

    pub fn class_names(&self) -> Result<impl Iterator<Item = &str>> {
        let scripted = self.global_classes().iter().map(|global| global.class.as_str());
        Ok(self.table()?.lines.keys().map(String::as_str).filter(|name| !name.starts_with('@')).chain(scripted))
    }

    /// The project settings, as the properties of a class.
    pub fn settings(&self) -> Result<&Class> {
        self.class("@settings")?.context("Godot listed no settings")
    }

    pub fn info(&self) -> Result<EngineInfo> {
        self.row("@build")?.context("Godot gave no version")
    }

    /// By type: the items, such as `colors/font_color`, that some control reads from a theme's entries for that type.
    pub fn theme_items(&self) -> Result<FxHashMap<String, Vec<String>>> {
        self.row("@theme")?.context("Godot listed no theme items")
    }

    pub fn global_classes(&self) -> &[GlobalClass] {
        self.global_classes.get_or_init(|| global_classes::scan(self.files))
    }

    pub fn ask<T: DeserializeOwned>(&self, question: &str, subjects: &[impl Serialize]) -> Result<Vec<T>> {
        let request = json!({"question": question, "subjects": subjects, "classes": self.global_classes()});
        run::ask(&self.program()?.0, Some(&self.files.root), &request)
    }

    fn cache_path(&self, question: &str, path: &str) -> Result<PathBuf> {
        Ok(self.program()?.1.join(digest(&[&self.files.root])).join(digest(&[&question, &path])))
    }

    fn recall<T: DeserializeOwned>(&self, question: &str, path: &str) -> Option<T> {
        let cached: Cached<T> = serde_json::from_slice(&fs::read(self.cache_path(question, path).ok()?).ok()?).ok()?;
        cached.sources.iter().all(|(source, then)| stamp(&self.files.disk(source)) == *then).then_some(cached.answer)
    }

    fn stamps(&self, paths: impl IntoIterator<Item = String>) -> Vec<(String, String)> {
        paths.into_iter().map(|path| (path.clone(), stamp(&self.files.disk(&path)))).collect()
    }

    pub fn expect_scripts(&self, paths: impl IntoIterator<Item = String>) {
        self.expected.borrow_mut().extend(paths);
    }

    /// A script and all the scripts that it names, directly or not: its bases, enums and constants come from them.
    fn script_sources(&self, path: &str) -> Vec<String> {
        let autoloads: Vec<_> = self.files.settings.autoloads().collect();
        let autoloads = autoloads.iter().map(|(name, path)| (*name, path.as_str()));
        let classes = self.global_classes().iter().map(|global| (global.class.as_str(), global.path.as_str()));
        let named: FxHashMap<&str, &str> = autoloads.chain(classes).collect();
        let (mut found, mut queue) = (FxHashSet::from_iter([path.to_owned()]), vec![path.to_owned()]);
        while let Some(path) = queue.pop() {
            let source = self.files.text(&path);
            let words =
                source.split(|c: char| !c.is_alphanumeric() && c != '_').filter_map(|word| named.get(word).copied());
            let quoted = source.split(['"', '\'']).filter(|text| text.ends_with(".gd") || text.starts_with("uid://"));
            for written in words.chain(quoted).collect::<FxHashSet<_>>() {
                let script = self.files.beside(&path, written).filter(|path| path.ends_with(".gd"));
                queue.extend(script.filter(|script| found.insert(script.clone())));
            }
        }
        found.into_iter().collect()
    }

    /// A script that does not load has its `error` set, and is asked about again by the next call.
    pub fn script(&self, path: &str) -> Result<&Class> {
        if let Some(script) = self.classes.get(path) {
            return Ok(script);
        }
        if let Some(script) = self.recall("script", path) {
            return Ok(self.classes.insert(path.into(), Box::new(script)));
        }
        let mut paths = self.expected.take();
        paths.retain(|other| other != path && self.recall::<Class>("script", other).is_none());
        paths.sort();
        paths.dedup();
        paths.insert(0, path.into());
        // Stamped first, so that a script saved while Godot runs is not remembered as its older self.
        let stamps: Vec<_> = paths.iter().map(|path| self.stamps(self.script_sources(path))).collect();
        for ((path, sources), answer) in paths.iter().zip(stamps).zip(self.ask::<Class>("script", &paths)?) {
            let cached = Cached { sources, answer };
            // What C# declares changes with a build, which no stamp here shows.
            if cached.answer.error.is_none() && path.ends_with(".gd") {
                remember(&self.cache_path("script", path)?, &serde_json::to_string(&cached)?);
            }
            self.classes.insert(path.clone(), Box::new(cached.answer));
        }
        self.classes.get(path).with_context(|| format!("Godot said nothing about {path}"))
    }

    pub fn binary_file(&self, path: &str) -> Result<BinaryFile> {
        if let Some(file) = self.recall("file", path) {
            return Ok(file);
        }
        let unloaded = |cause: &str| MayNeedImport(format!("Godot cannot load {path}: {cause}"));
        if let Some(cause) = self.unloadable.get(path) {
            return Err(unloaded(cause).into());
        }
        // What Godot loads is the imported copy, which the `.import` file names.
        let settings = self.files.read(&format!("{path}.import"))?.unwrap_or_default();
        let copy = settings.lines().find_map(|line| line.strip_prefix("path=")).map(|copy| copy.trim_matches('"'));
        if copy.is_some_and(|copy| !self.files.disk(copy).exists()) {
            return Err(unloaded("it has not been imported, which a launch does").into());
        }
        let sources = self.stamps([path].into_iter().chain(copy).map(str::to_owned));
        let cached = Cached { sources, answer: self.ask::<BinaryFile>("file", &[path])?.pop().unwrap_or_default() };
        if let Some(cause) = &cached.answer.error {
            return Err(unloaded(self.unloadable.insert(path.into(), cause.clone())).into());
        }
        remember(&self.cache_path("file", path)?, &serde_json::to_string(&cached)?);
        Ok(cached.answer)
    }
}
