//! Running Godot's import, which takes seconds, only when the project has outgrown the last one.

use crate::godot::Godot;
use crate::project::Project;
use crate::tool::Call;
use stage_model::{Doing, Result, fail};
use stage_wire::game_dir::DATA_VARIABLE;
use stage_wire::message::PROGRESS_INTERVAL;
use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::hash::Hash;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

const IMPORTED: &[&str] = &[
    "png", "jpg", "jpeg", "webp", "svg", "bmp", "tga", "exr", "hdr", "wav", "ogg", "mp3", "glb", "gltf", "fbx",
    "blend", "dae", "obj", "escn", "ttf", "otf", "ttc", "otc", "woff", "woff2", "fnt", "csv", "glsl",
];
const IMPORT_LIMIT: Duration = Duration::from_secs(30 * 60);

fn hash(value: impl Hash) -> String {
    format!("{:x}", stage_wire::home::hash(value))
}

/// If it imported, the files and folders that this added to the project.
pub fn ensure(call: &Call, godot: &Godot, project: &Project) -> Result<Option<Vec<String>>> {
    let cache = call.caller.home.swept_folder("cache")?;
    let memo = cache.join(format!("import-{}", hash(&project.root)));
    // Two imports of one project at once spoil each other.
    let lock = File::create(memo.with_extension("lock")).doing("create the import lock")?;
    let started = Instant::now();
    while !crate::games::wait_until(PROGRESS_INTERVAL, || lock.try_lock().is_ok()) {
        if !(call.progress)(0, 0) || started.elapsed() > IMPORT_LIMIT {
            fail!("Gave up while another launch imported the project.");
        }
    }
    let reasons = reasons(project);
    // What an import could not mend, such as a broken image, is no reason to try again.
    if reasons.is_empty()
        || (project.data_dir().exists() && fs::read_to_string(&memo).is_ok_and(|left| left == hash(&reasons)))
    {
        return Ok(None);
    }
    let before: HashSet<String> = project.files().map(|(path, _)| path).collect();
    let mut written: Vec<String> = (!project.data_dir().exists()).then(|| "res://.godot/".into()).into_iter().collect();
    let imported = run_import(call, godot, project, &cache, &lock);
    if imported.is_ok() {
        fs::write(memo, hash(self::reasons(project))).ok();
    }
    // A process that Godot started may still have the file open.
    lock.unlock().ok();
    imported?;
    written.extend(project.files().map(|(path, _)| path).filter(|path| !before.contains(path)));
    Ok(Some(written))
}

fn run_import(call: &Call, godot: &Godot, project: &Project, cache: &Path, lock: &File) -> Result<()> {
    let scratch = tempfile::tempdir_in(cache).doing("create a folder for the import")?;
    let mut command = Command::new(&godot.path);
    command.args(["--headless", "--import", "--path"]).arg(&project.root).env(DATA_VARIABLE, scratch.path());
    // As its standard input, the lock lasts as long as the import, even if this process is killed.
    command.stdin(lock.try_clone().doing("share the import lock")?);
    let mut import = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().doing("run Godot's import")?;
    let started = Instant::now();
    while !crate::games::wait_until(PROGRESS_INTERVAL, || !matches!(import.try_wait(), Ok(None))) {
        if !(call.progress)(0, 0) || started.elapsed() > IMPORT_LIMIT {
            import.kill().and_then(|()| import.wait()).ok();
            fail!(
                "The project's import was ended after {} s. Launch again to go on with it.",
                started.elapsed().as_secs()
            );
        }
    }
    if !project.data_dir().exists() {
        fail!("Godot could not import {}. Is the folder writable?", project.root.display());
    }
    Ok(())
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|file| file.modified()).ok()
}

fn text(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into()
}

/// Each thing that Godot's caches do not know, or know wrongly.
fn reasons(project: &Project) -> BTreeSet<(String, Option<SystemTime>)> {
    let data = project.data_dir();
    let scans = fs::read_dir(data.join("editor")).into_iter().flatten().flatten();
    let last_scan = scans
        .filter(|file| file.file_name().to_string_lossy().starts_with("filesystem_cache"))
        .filter_map(|file| modified(&file.path()))
        .max();
    let uids: HashSet<String> = stage_director::imported_uids(&data).into_values().collect();
    let extensions = text(&data.join("extension_list.cfg"));
    let mut classes = cached_classes(&data);
    let mut reasons = BTreeSet::new();
    for (path, file) in project.files() {
        let stale = match path.rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
            "gd" => stage_director::declared(&text(&file), "class_name")
                .is_some_and(|class| !classes.remove(&(class, path.clone()))),
            "tscn" | "tres" => !uids.contains(&path) && stage_director::own_uid(&file).is_some(),
            "uid" => !uids.contains(path.trim_end_matches(".uid")) && file.with_extension("").exists(),
            "gdextension" => !extensions.contains(&path),
            "import" => {
                let (source, settings) = (file.with_extension(""), text(&file));
                let products = settings
                    .lines()
                    .filter_map(|line| line.strip_prefix("dest_files="))
                    .flat_map(|list| list.split('"'));
                let missing = products
                    .filter_map(|product| product.strip_prefix("res://"))
                    .any(|product| !project.root.join(product).exists());
                if source.exists() && (missing || modified(&source).max(modified(&file)) > last_scan) {
                    reasons.insert((path.clone(), modified(&source).max(modified(&file))));
                }
                false
            }
            extension => IMPORTED.contains(&extension) && !file.with_added_extension("import").exists(),
        };
        reasons.extend(stale.then(|| (path, modified(&file))));
    }
    reasons.extend(classes.into_iter().filter(|(_, path)| path.ends_with(".gd")).map(|(class, _)| (class, None)));
    reasons
}

/// Each `class_name` that Godot knows, with its script.
fn cached_classes(data: &Path) -> HashSet<(String, String)> {
    let cache = text(&data.join("global_script_class_cache.cfg"));
    let values = |key: &'static str| {
        cache.lines().filter_map(move |line| Some(line.strip_prefix(key)?.split('"').nth(1)?.to_string()))
    };
    values("\"class\":").zip(values("\"path\":")).collect()
}
