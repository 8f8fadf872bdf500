//! The project's `class_name`s, read from the scripts so that one written a moment ago is known.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde::Serialize;

use crate::files::Files;

#[derive(Serialize)]
pub struct GlobalClass {
    pub class: String,
    pub path: String,
    base: String,
}

/// The word or quoted path after `keyword` in a script's heading.
pub fn declared(source: &str, keyword: &str) -> Option<String> {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:^|[ \t])(class_name|extends)[ \t]+("[^"]+"|'[^']+'|[^\s,:;#.]+)"#).expect("a valid pattern")
    });
    let lines = source.trim_start_matches('\u{feff}').lines();
    let heading = lines.filter(|line| ["@", "class_name", "extends"].iter().any(|start| line.starts_with(start)));
    let mut found = heading.filter(|line| line.contains(keyword)).flat_map(|line| HEADING.captures_iter(line));
    found.find(|captures| &captures[1] == keyword).map(|captures| captures[2].to_owned())
}

/// The first named class among a script's ancestors.
fn base(files: &Files, path: &str, source: &str, depth: usize) -> Option<String> {
    let extends = declared(source, "extends").filter(|_| depth < 32)?;
    if !extends.starts_with(['"', '\'']) {
        return Some(extends);
    }
    let parent = files.beside(path, extends.trim_matches(['"', '\'']))?;
    base(files, &parent, &files.read(&parent).ok()??, depth + 1)
}

pub fn scan(files: &Files) -> Vec<GlobalClass> {
    let class = |path: String| {
        let source = files.read(&path).ok()??;
        let class = declared(&source, "class_name")?;
        Some(GlobalClass { class, base: base(files, &path, &source, 0).unwrap_or("RefCounted".into()), path })
    };
    files.walk(&["gd"]).into_iter().filter_map(class).collect()
}
