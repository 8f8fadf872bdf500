//! A private `user://`, so that no run touches the player's saved games.

use super::game_settings::GameSettings;
use stage_home::game_dir::{DATA_VARIABLE, UserData};
use stage_model::{Doing, Result, fail};
use std::path::{Path, PathBuf};
use std::{env, fs};
use walkdir::WalkDir;

const COPY_LIMIT_BYTES: u64 = 1 << 30;
/// Where programs keep their data, from the folder that [`DATA_VARIABLE`] names.
const APPLICATIONS: &str = if cfg!(target_os = "macos") { "Library/Application Support" } else { "" };
const ENGINE: &str = if cfg!(any(windows, target_os = "macos")) { "Godot" } else { "godot" };

/// Fills `private`, which then stands in for the folder that [`DATA_VARIABLE`] names.
pub fn prepare(settings: &GameSettings, mode: UserData, private: &Path) -> Result<()> {
    fs::remove_dir_all(private).ok();
    let relative = user_dir(settings);
    let copy = private.join(&relative);
    fs::create_dir_all(&copy).doing("create a private user://")?;
    let Some(real) =
        real_base().map(|base| base.join(&relative)).filter(|real| mode == UserData::Copy && real.is_dir())
    else {
        return Ok(());
    };
    // Links are followed: a copied link would lead the game back to the real files.
    let entries: Vec<_> = WalkDir::new(&real).min_depth(1).follow_links(true).into_iter().flatten().collect();
    if entries.iter().filter_map(|entry| entry.metadata().ok()).map(|file| file.len()).sum::<u64>() > COPY_LIMIT_BYTES {
        fail!("{} holds over 1 GB, too much to copy. Pass user_data \"empty\" or \"real\"", real.display());
    }
    for entry in entries {
        let target = copy.join(entry.path().strip_prefix(&real).doing("copy user://")?);
        if entry.file_type().is_dir() {
            fs::create_dir_all(target).doing("copy user://")?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), target).doing(format_args!("copy {}", entry.path().display()))?;
        }
    }
    Ok(())
}

/// The files of the user's own editor settings, one for each version of Godot.
pub fn editor_settings() -> Vec<PathBuf> {
    let config = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".config")));
    let base = if cfg!(any(windows, target_os = "macos")) { real_base() } else { config };
    let files = base.and_then(|base| fs::read_dir(base.join(APPLICATIONS).join(ENGINE)).ok()).into_iter().flatten();
    let settings = files.flatten().filter(|file| file.file_name().to_string_lossy().starts_with("editor_settings"));
    settings.map(|file| file.path()).collect()
}

/// On Windows and macOS they lie beside `user://`, and a private folder would hide them from an import.
pub fn copy_editor_settings(private: &Path) -> Result<()> {
    let folder = private.join(APPLICATIONS).join(ENGINE);
    fs::create_dir_all(&folder).doing("create a folder for the import")?;
    let copy = |file: PathBuf| fs::copy(&file, folder.join(file.file_name().unwrap_or_default())).map(drop);
    editor_settings().into_iter().try_for_each(copy).doing("copy the editor's settings")
}

fn real_base() -> Option<PathBuf> {
    let named = env::var_os(DATA_VARIABLE).map(PathBuf::from).filter(|path| path.is_absolute());
    named.or_else(|| Some(env::home_dir()?.join(".local/share")))
}

/// Where Godot puts `user://` under that folder.
fn user_dir(settings: &GameSettings) -> PathBuf {
    let setting = |key: &str| settings.get(&format!("application/config/{key}")).unwrap_or_default();
    let safe = |name: String, forbidden: &str| {
        name.trim().replace(|c| forbidden.contains(c), "-").trim_end_matches('.').to_string()
    };
    let name = safe(setting("name"), ":*?\"<>|/\\");
    let custom =
        safe(setting("custom_user_dir_name").replace('\\', "/").replace("//", "/").replace("..", "-"), ":*?\"<>|");
    let own = match (name.as_str(), setting("use_custom_user_dir") == "true") {
        ("", _) => format!("{ENGINE}/app_userdata/[unnamed project]"),
        (_, true) if !custom.is_empty() => custom.trim_start_matches('/').into(),
        (_, true) => name,
        (_, false) => format!("{ENGINE}/app_userdata/{name}"),
    };
    Path::new(APPLICATIONS).join(own)
}
