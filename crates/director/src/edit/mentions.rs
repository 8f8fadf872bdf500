//! Finds where other files name a node that an edit renamed, moved or removed. Those files are not changed.

use regex_lite::Regex;
use rustc_hash::FxHashSet;

use crate::files::{Files, extension};
use crate::scene::Scene;
use crate::text::scan::{shorten, unquote};

/// `FILE:LINE: TEXT` for each line that has the last name of one of the `former_paths` as part of a node path.
/// The scene's own scripts come first, then those of its `users`. The `mended` files are passed over.
pub fn find(files: &Files, scene: &Scene, former_paths: &[String], users: &[&str], mended: &[&str]) -> Vec<String> {
    let names: FxHashSet<&str> = former_paths.iter().filter_map(|path| path.rsplit('/').next()).collect();
    // A `%Name` is a path with nothing before it.
    let start = |name: &str| if name.starts_with('%') { "/?" } else { r#"[$%/"']"# };
    let escaped: Vec<String> = names.iter().map(|name| start(name).to_owned() + &regex_lite::escape(name)).collect();
    let pattern = format!(r"({})($|[^\w.]|\.\w+)", escaped.join("|"));
    let Some(pattern) = (!names.is_empty()).then(|| Regex::new(&pattern).ok()).flatten() else { return Vec::new() };

    let used = scene.doc.tagged("ext_resource").map(|(id, _)| scene.ext_path(files, id));
    let mut related: Vec<String> =
        used.filter(|path| matches!(extension(path).as_str(), "gd" | "cs" | "tscn" | "tres")).collect();
    let of_users = users.iter().flat_map(|user| files.dependencies(user));
    related.extend(of_users.filter(|path| matches!(extension(path).as_str(), "gd" | "cs")));
    let scripts = files.walk(&["gd", "cs"]);

    let built_in = scene.doc.tagged("sub_resource").filter_map(|(_, script)| {
        Some((
            format!("{}::{}", scene.path, script.field("id")?),
            unquote(script.get("script/source")?).into_owned(),
            true,
        ))
    });
    let mut seen: FxHashSet<String> = mended.iter().map(|path| path.to_string()).collect();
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
            let searched = if is_scene && !line.contains("NodePath(") { "" } else { line };
            let is_path = |found: regex_lite::Match| {
                let (before, text) = (&searched[..found.start()], found.as_str());
                let in_file_path = before.rsplit(['"', '\'']).next().is_some_and(|start| start.contains(":/"));
                // A script elsewhere that says `$Name` means a child of its own.
                !in_file_path
                    && (is_related || text.starts_with('/') || line.contains("find_child") || text.ends_with('/'))
            };
            if pattern.find_iter(searched).any(is_path) {
                mentions.push(format!("{path}:{}: {}", number + 1, shorten(line.trim(), 100)));
            }
        }
    }
    mentions
}
