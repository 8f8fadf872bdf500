//! What `project.godot` and `override.cfg` say, for those who only look things up.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rustc_hash::FxHashMap;

use crate::text::scan::{line_end, skip_blank, unquote};
use crate::text::scan_assignment;

pub struct Settings {
    root: PathBuf,
    /// By `section/key`, as written.
    values: FxHashMap<String, String>,
    /// The keys that end in feature tags, in the order that Godot tries them.
    with_features: Vec<String>,
}

impl Settings {
    pub fn read(root: &Path) -> io::Result<Settings> {
        let mut settings = Settings { root: root.into(), values: FxHashMap::default(), with_features: Vec::new() };
        for bytes in [fs::read(root.join("project.godot"))?, fs::read(root.join("override.cfg")).unwrap_or_default()] {
            settings.add(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'));
        }
        Ok(settings)
    }

    /// A faulty line is passed over: whether the game still starts is for Godot to say.
    fn add(&mut self, text: &str) {
        let (bytes, mut section) = (text.as_bytes(), "");
        let mut at = skip_blank(bytes, 0);
        while at < text.len() {
            let mut end = line_end(bytes, at);
            if let Some(header) = text[at..end].strip_prefix('[') {
                section = header.split(']').next().unwrap_or_default().trim();
            } else if let Ok((key, value)) = scan_assignment(bytes, at) {
                end = line_end(bytes, value.end);
                let key = format!("{section}/{}", unquote(&text[key]));
                self.with_features.extend(key.contains('.').then(|| key.clone()));
                self.values.insert(key, text[value].into());
            }
            at = skip_blank(bytes, end);
        }
    }

    /// A string without its quotes, or any other value as written.
    pub fn get(&self, key: &str) -> Option<String> {
        self.values.get(key).map(|raw| unquote(raw).into())
    }

    /// The same in a game that has these feature tags.
    pub fn get_with_features(&self, key: &str, features: &[String]) -> Option<String> {
        let applies = |other: &&String| {
            let mut parts = other.split('.');
            parts.next() == Some(key) && parts.any(|tag| features.iter().any(|feature| feature == tag.trim()))
        };
        self.get(self.with_features.iter().find(applies).map_or(key, String::as_str))
    }

    /// Where Godot keeps what it has imported.
    pub fn data_dir(&self) -> PathBuf {
        let is_visible = self.get("application/config/use_hidden_project_data_directory").as_deref() == Some("false");
        self.root.join(if is_visible { "godot" } else { ".godot" })
    }

    /// Each autoload's name and file.
    pub(crate) fn autoloads(&self) -> impl Iterator<Item = (&str, String)> {
        self.values.iter().filter_map(|(key, raw)| {
            Some((key.strip_prefix("autoload/")?, unquote(raw).trim_start_matches('*').into()))
        })
    }
}
