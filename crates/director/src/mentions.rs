//! Finds where other files name a node that an edit renamed, moved or removed. Those files are not changed.

use std::io::{BufRead, BufReader};

use regex_lite::Regex;
use rustc_hash::FxHashSet;

use crate::files::{Files, extension};
use crate::scene::Scene;
use crate::text::scan::{shorten, unquote};
use crate::text::{Dialect, Section};

impl Files {
    /// The files that a text scene or resource refers to, read from its first lines alone.
    pub fn dependencies(&self, path: &str) -> Vec<String> {
        let lines = std::fs::File::open(self.disk(path))
            .into_iter()
            .flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
        let heading =
            lines.take_while(|line| !["[sub_resource", "[node", "[resource"].iter().any(|tag| line.starts_with(tag)));
        heading.filter_map(|line| Some(Section::scan(&line, Dialect::Resource).ok()?.field("path")?.into())).collect()
    }
}

/// `FILE:LINE: TEXT` for each line that has the last name of one of the `departed` paths as part of a node path.
/// The scene's own scripts come first.
pub fn find(files: &Files, scene: &Scene, departed: &[String]) -> Vec<String> {
    let names: FxHashSet<&str> = departed.iter().filter_map(|path| path.rsplit('/').next()).collect();
    let escaped: Vec<String> = names.iter().map(|name| regex_lite::escape(name)).collect();
    let pattern = format!(r#"[$%/"']({})($|[^\w.]|\.\w+)"#, escaped.join("|"));
    let Some(pattern) = (!names.is_empty()).then(|| Regex::new(&pattern).ok()).flatten() else { return Vec::new() };

    let used = scene.doc.tagged("ext_resource").map(|(id, _)| scene.ext_path(files, id));
    let mut related: Vec<String> =
        used.filter(|path| matches!(extension(path).as_str(), "gd" | "cs" | "tscn" | "tres")).collect();
    let all = files.walk(&["gd", "cs", "tscn"]);
    let (scenes, scripts): (Vec<String>, Vec<String>) = all.into_iter().partition(|path| extension(path) == "tscn");
    let uses: Vec<(String, Vec<String>)> =
        scenes.into_iter().map(|path| (path.clone(), files.dependencies(&path))).collect();
    // The scenes that instance or inherit this one, at any remove, and their scripts.
    let mut users = vec![&scene.path];
    let mut next = 0;
    while let Some(&inner) = users.get(next) {
        for (outer, used) in &uses {
            if used.contains(inner) && !users.contains(&outer) {
                users.push(outer);
                related.push(outer.clone());
                related.extend(used.iter().filter(|path| matches!(extension(path).as_str(), "gd" | "cs")).cloned());
            }
        }
        next += 1;
    }

    let built_in = scene.doc.tagged("sub_resource").filter_map(|(_, script)| {
        Some((
            format!("{}::{}", scene.path, script.field("id")?),
            unquote(script.get("script/source")?).into_owned(),
            true,
        ))
    });
    let mut seen = FxHashSet::default();
    let paths = related.into_iter().map(|path| (path, true)).chain(scripts.into_iter().map(|path| (path, false)));
    let sources = paths.filter(|(path, _)| seen.insert(path.clone())).filter_map(|(path, is_related)| {
        let text = files.read(&path).ok()??;
        Some((path, text, is_related))
    });
    let mut mentions = Vec::new();
    for (path, text, is_related) in
        built_in.chain(sources).filter(|(_, text, _)| names.iter().any(|name| text.contains(name)))
    {
        let is_scene = matches!(extension(&path).as_str(), "tscn" | "tres");
        for (number, line) in text.lines().enumerate().filter(|(_, line)| names.iter().any(|name| line.contains(name)))
        {
            let searched = if is_scene { node_paths_in(line) } else { line.to_owned() };
            let is_path = |found: regex_lite::Match| {
                let (before, text) = (&searched[..found.start()], found.as_str());
                let in_file_path = before.rsplit(['"', '\'']).next().is_some_and(|start| start.contains(":/"));
                // A script elsewhere that says `$Name` means a child of its own.
                !in_file_path
                    && (is_related || text.starts_with('/') || line.contains("find_child") || text.ends_with('/'))
            };
            if pattern.find_iter(&searched).any(is_path) {
                mentions.push(format!("{path}:{}: {}", number + 1, shorten(line.trim(), 100)));
            }
        }
    }
    mentions
}

/// The parts of a scene's line that refer to nodes, as opposed to naming one or its class.
fn node_paths_in(line: &str) -> String {
    let Some(header) = Section::scan(line, Dialect::Resource).ok().filter(|_| line.starts_with('[')) else {
        return if line.contains("NodePath(") { line.into() } else { String::new() };
    };
    let name = if crate::scene::creates(&header) { "" } else { "name" };
    let path = if header.tag() == "editable" { "path" } else { "" };
    [name, path, "parent", "from", "to"].iter().filter_map(|field| header.raw_field(field)).collect()
}
