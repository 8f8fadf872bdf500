//! The members of one node or resource: those of its class, and those of its script.

use anyhow::{Context, Result, bail, ensure};

use crate::engine::{Arity, Class, Property};
use crate::errors::{MayNeedImport, did_you_mean};
use crate::files::extension;
use crate::project::{Layers, Project};
use crate::text::scan::unquote;
use crate::text::{Dialect, Section};

#[derive(Clone)]
pub enum Script {
    File(String),
    /// The source of a script kept inside a scene.
    BuiltIn(String),
}

/// The script is asked about only when the class cannot answer.
pub struct Schema<'a> {
    project: &'a Project<'a>,
    /// The class, then its ancestors.
    chain: Vec<(String, &'a Class)>,
    pub script: Option<Script>,
}

impl<'a> Schema<'a> {
    pub fn new(project: &'a Project<'a>, class: &str, script: Option<Script>) -> Result<Schema<'a>> {
        let (mut chain, mut name) = (Vec::new(), class);
        while let Some(about) = project.engine.class(name)? {
            chain.push((name.to_owned(), about));
            name = &about.parent;
        }
        ensure!(!chain.is_empty(), MayNeedImport(format!("this Godot has no class {class}")));
        Ok(Schema { project, chain, script })
    }

    pub fn of(project: &'a Project<'a>, class: &str, layers: &Layers) -> Result<Schema<'a>> {
        let script = layers.get("script").and_then(|(scene, raw)| match scene.built_in(raw) {
            Some(id) => Some(Script::BuiltIn(unquote(scene.doc[id].get("script/source").unwrap_or("\"\"")).into())),
            None => scene.file_in(project.files, raw).map(Script::File),
        });
        Schema::new(project, class, script)
    }

    /// A class that can be created, by its name, its `class_name` or its script's path. It must extend `base`.
    pub fn creatable(project: &'a Project<'a>, name: &str, base: &str) -> Result<Schema<'a>> {
        let engine = &project.engine;
        let schema = if engine.class(name)?.is_some() && !name.starts_with('@') {
            Schema::new(project, name, None)?
        } else {
            let path = match engine.global_classes().iter().find(|global| global.class == name) {
                Some(global) => global.path.clone(),
                None if name.ends_with(".gd") => project.files.existing(name)?,
                None => {
                    let unknown = format!("there is no class {name}{}", did_you_mean(name, engine.class_names()?));
                    // Godot loads an extension's classes only once an import has found it.
                    ensure!(project.files.walk(&["gdextension"]).is_empty(), MayNeedImport(unknown));
                    bail!(unknown)
                }
            };
            let script = load_script(project, &path)?;
            ensure!(script.concrete, "{name} is abstract; use one of its subclasses");
            Schema::new(project, &script.parent, Some(Script::File(path)))?
        };
        ensure!(schema.extends(base), "{name} is not a {base}");
        ensure!(schema.chain[0].1.concrete, "{name} is abstract; use one of its subclasses");
        Ok(schema)
    }

    /// What loading a file gives.
    pub fn of_file(project: &'a Project<'a>, path: &str) -> Result<Schema<'a>> {
        let plain = |class: &str| Schema::new(project, class, None);
        match extension(path).as_str() {
            "tscn" | "scn" | "escn" => plain("PackedScene"),
            "gd" | "cs" => plain("Script"),
            "gdshader" => plain("Shader"),
            "tres" => {
                let file = project.scene(path)?;
                let main = file.main_resource().with_context(|| format!("{path} holds no resource"))?;
                Schema::of(project, &file.resource_class(main), &Layers::of_resource(file, &file.doc[main]))
            }
            _ => {
                let settings = project.files.document(&format!("{path}.import"), Dialect::Config)?;
                let remap: Option<&Section> = settings.as_ref().and_then(|doc| Some(doc.tagged("remap").next()?.1));
                if let Some(class) = remap.and_then(|remap| remap.get("type")) {
                    return plain(&unquote(class));
                }
                let file = project.engine.binary_file(path)?;
                Schema::new(project, &file.class, (!file.script.is_empty()).then_some(Script::File(file.script)))
            }
        }
    }

    pub fn class(&self) -> &str {
        &self.chain[0].0
    }

    pub fn extends(&self, class: &str) -> bool {
        self.chain.iter().any(|(name, _)| name == class)
    }

    /// `Ok(None)` without a script, and an error where Godot cannot describe it.
    pub fn script_class(&self) -> Result<Option<&'a Class>> {
        match &self.script {
            None => Ok(None),
            Some(Script::File(path)) => load_script(self.project, path).map(Some),
            Some(Script::BuiltIn(_)) => {
                bail!("its script is built in, so its members are not known; save it as a .gd file")
            }
        }
    }

    fn script_source(&self) -> String {
        match &self.script {
            Some(Script::File(path)) => self.project.files.text(path),
            Some(Script::BuiltIn(source)) => source.clone(),
            None => String::new(),
        }
    }

    /// Checks it against a declared list of classes such as `Texture2D,-AtlasTexture`.
    pub fn require(&self, classes: &str) -> Result<()> {
        let mut accepted = classes.is_empty();
        for class in classes.split(',').map(str::trim).filter(|class| !class.is_empty()) {
            match class.strip_prefix('-') {
                Some(excluded) => ensure!(!self.extends(excluded), "a {excluded} is not accepted here"),
                None if self.extends(class) => accepted = true,
                None if accepted || self.project.engine.class(class)?.is_some() => {}
                None => {
                    accepted =
                        self.script_class()?.is_some_and(|script| script.lineage.iter().any(|name| name == class))
                }
            }
        }
        let wanted: Vec<&str> = classes.split(',').filter(|class| !class.starts_with('-')).collect();
        ensure!(accepted, "expected {}, got {}", wanted.join(" or "), self.class());
        Ok(())
    }

    pub fn native(&self, key: &str) -> Option<&'a Property> {
        self.chain.iter().find_map(|(_, class)| class.property(key))
    }

    pub fn property(&self, key: &str) -> Result<Option<&'a Property>> {
        match self.native(key) {
            Some(property) => Ok(Some(property)),
            None => Ok(self.script_class()?.and_then(|script| script.property(key))),
        }
    }

    /// Whether the script makes up properties as it runs.
    pub fn has_dynamic_script(&self) -> bool {
        self.script_class().ok().flatten().is_some_and(|script| script.methods.contains_key("_get_property_list"))
    }

    fn script_names(&self, name: &str) -> bool {
        let source = self.script_source();
        let mut words = source.split(|c: char| !c.is_alphanumeric() && c != '_');
        // C# declares a signal as a delegate with this suffix.
        words.any(|word| word.trim_end_matches("EventHandler") == name)
    }

    /// Whether the script declares this property, or names it where Godot cannot list them all.
    pub fn has_variable(&self, key: &str) -> bool {
        let script = self.script_class();
        let is_unlisted = script.is_err() || self.has_dynamic_script();
        script.ok().flatten().is_some_and(|script| script.property(key).is_some())
            || is_unlisted && self.script_names(key)
    }

    pub fn has_setter(&self, key: &str) -> bool {
        self.native(key).is_none()
            && self.script_class().ok().flatten().is_some_and(|script| script.setters.iter().any(|name| name == key))
    }

    /// The value, in Godot's text, that a property has when no file sets it.
    pub fn default(&self, key: &str) -> Option<&'a str> {
        let source = self.script_source();
        if source.split("func _init(").nth(1).is_some_and(|rest| rest.contains(key)) {
            return None;
        }
        let owner = if self.native(key).is_some() { self.chain[0].1 } else { self.script_class().ok()?? };
        owner.defaults.get(key).map(String::as_str)
    }

    fn classes(&self) -> impl Iterator<Item = &'a Class> + '_ {
        let script = std::iter::once_with(|| self.script_class().ok().flatten()).flatten();
        self.chain.iter().map(|(_, class)| *class).chain(script)
    }

    pub fn property_names(&self) -> impl Iterator<Item = &'a str> + '_ {
        self.classes().flat_map(|class| &class.properties).map(|property| property.name.as_str())
    }

    /// A signal's or method's arity. `None` where the script cannot be described but its text has the name.
    pub fn member(&self, kind: &str, name: &str) -> Result<Option<Arity>> {
        let table = |class: &'a Class| if kind == "signal" { &class.signals } else { &class.methods };
        if let Some(arity) = self.classes().find_map(|class| table(class).get(name)) {
            return Ok(Some(*arity));
        }
        if let Err(error) = self.script_class() {
            return if self.script_names(name) { Ok(None) } else { Err(error) };
        }
        let mut names: Vec<&str> = self.classes().flat_map(|class| table(class).keys()).map(String::as_str).collect();
        names.sort_unstable();
        bail!("{self} has no {kind} `{name}`{}", did_you_mean(name, names))
    }

    /// Godot applies properties in the file's order, and some depend on earlier ones.
    pub fn rank(&self, key: &str, among_variables: bool) -> (u8, usize) {
        let variable = || self.script_class().ok()??.properties.iter().position(|property| property.name == key);
        match self.chain[0].1.order.iter().position(|name| name == key) {
            _ if key == "script" => (2, 0),
            Some(place) => (0, place),
            None if key.starts_with("metadata/") => (4, 0),
            None if self.native(key).is_some() => (1, 0),
            None if key.contains('/') && !(among_variables && self.has_dynamic_script()) => (1, 0),
            None => (3, among_variables.then(variable).flatten().unwrap_or(usize::MAX)),
        }
    }
}

impl std::fmt::Display for Schema<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.script {
            Some(Script::File(path)) => write!(f, "{} with {path}", self.class()),
            _ => f.write_str(self.class()),
        }
    }
}

pub fn load_script<'a>(project: &'a Project, path: &str) -> Result<&'a Class> {
    let is_csharp = extension(path) == "cs";
    let unbuilt = || format!("{path} is C#, which only a .NET build of Godot can describe, once the project is built");
    ensure!(!is_csharp || project.files.settings.data_dir().join("mono").exists(), unbuilt());
    let script = project.engine.script(path)?;
    match &script.error {
        Some(_) if is_csharp => bail!(unbuilt()),
        Some(cause) => bail!(MayNeedImport(format!("{path} does not load: {cause}"))),
        None => Ok(script),
    }
}
