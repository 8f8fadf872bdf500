//! What Godot's caches do not know of a project, or know wrongly.

use crate::project::Project;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

/// By the engine itself. What a plugin imports is known by the project's `.import` files.
const IMPORTED: &[&str] = &[
    "png", "jpg", "jpeg", "webp", "svg", "bmp", "tga", "exr", "hdr", "wav", "ogg", "mp3", "glb", "gltf", "fbx",
    "blend", "dae", "obj", "escn", "ttf", "otf", "ttc", "otc", "woff", "woff2", "pfb", "pfm", "fnt", "font", "csv",
    "glsl",
];

#[derive(Default)]
pub struct Survey {
    /// Each file or class that calls for an import, with the times that tell one such call from the next.
    pub reasons: BTreeSet<(String, [Option<SystemTime>; 2])>,
    /// The assets that the game cannot load as they are on disk.
    pub unimported: BTreeSet<String>,
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}

fn text(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into()
}

fn extension(path: &str) -> String {
    Path::new(path).extension().and_then(OsStr::to_str).unwrap_or_default().to_lowercase()
}

pub fn survey(project: &Project) -> Survey {
    let (data, files): (_, Vec<(String, PathBuf)>) = (project.data_dir(), project.files().collect());
    let uids: HashSet<String> = stage_director::imported_uids(&data).into_values().collect();
    let (extensions, scanned) = (text(&data.join("extension_list.cfg")), scanned_times(&data));
    let with_settings = files.iter().filter(|(_, file)| file.with_extension("").exists());
    let mut importable: HashSet<String> =
        with_settings.filter_map(|(path, _)| path.strip_suffix(".import")).map(extension).collect();
    importable.extend(IMPORTED.iter().map(|extension| extension.to_string()));
    if project.setting("filesystem/import/blender/enabled").as_deref() == Some("false") {
        importable.remove("blend");
    }
    let (mut classes, mut survey) = (cached_classes(&data), Survey::default());
    for (path, file) in files {
        let stale = match extension(&path).as_str() {
            "gd" => stage_director::declared(&text(&file), "class_name")
                .is_some_and(|class| !classes.remove(&(class, path.clone()))),
            "tscn" | "tres" => !uids.contains(&path) && stage_director::own_uid(&file).is_some(),
            "uid" => !uids.contains(path.trim_end_matches(".uid")) && file.with_extension("").exists(),
            "gdextension" => !extensions.contains(&path),
            other if importable.contains(other) => {
                survey.add_asset(project, &path, &file, scanned.get(&path));
                false
            }
            _ => false,
        };
        survey.reasons.extend(stale.then(|| (path, [modified(&file), None])));
    }
    let gone = classes.into_iter().filter(|(_, path)| path.ends_with(".gd"));
    survey.reasons.extend(gone.map(|(class, _)| (class, [None; 2])));
    survey
}

impl Survey {
    fn add_asset(&mut self, project: &Project, path: &str, file: &Path, scanned: Option<&[u64; 2]>) {
        let settings_file = file.with_added_extension("import");
        let (settings, times) = (text(&settings_file), [modified(file), modified(&settings_file)]);
        let products = settings.lines().filter_map(|line| line.strip_prefix("dest_files="));
        let mut products = products.flat_map(|list| list.split('"')).filter_map(|it| it.strip_prefix("res://"));
        let is_missing = settings.is_empty() || products.any(|product| !project.root.join(product).exists());
        // As Godot has it: any other time is a change, an earlier one too.
        let seconds = times.map(|time| time.and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default());
        let has_changed = scanned != Some(&seconds.map(|time| time.as_secs()));
        if is_missing || has_changed {
            self.reasons.insert((path.into(), times));
        }
        if is_missing || has_changed || settings.lines().any(|line| line.trim() == "valid=false") {
            self.unimported.insert(path.into());
        }
    }
}

/// By path, the times that each file and its `.import` file had at Godot's last scan.
fn scanned_times(data: &Path) -> HashMap<String, [u64; 2]> {
    let files = fs::read_dir(data.join("editor")).into_iter().flatten().flatten();
    let caches = files.filter(|file| file.file_name().to_string_lossy().starts_with("filesystem_cache"));
    let cache = caches.map(|file| file.path()).max_by_key(|file| modified(file)).map(|file| text(&file));
    let (mut folder, mut times) = ("", HashMap::new());
    for line in cache.iter().flat_map(|cache| cache.lines()) {
        match line.splitn(6, "::").collect::<Vec<_>>()[..] {
            ["", path, _] => folder = path,
            [name, _, _, own, settings, _] => {
                times.insert(format!("{folder}{name}"), [own, settings].map(|time| time.parse().unwrap_or(0)));
            }
            _ => {}
        }
    }
    times
}

/// Each `class_name` that Godot knows, with its script.
fn cached_classes(data: &Path) -> HashSet<(String, String)> {
    let cache = text(&data.join("global_script_class_cache.cfg"));
    let values = |key: &'static str| {
        cache.lines().filter_map(move |line| Some(line.strip_prefix(key)?.split('"').nth(1)?.to_string()))
    };
    values("\"class\":").zip(values("\"path\":")).collect()
}
