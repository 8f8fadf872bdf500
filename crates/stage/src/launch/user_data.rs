//! A private `user://`, so that no run touches the player's saved games.

use crate::project::Project;
use stage_model::{Doing, Result, fail};
use stage_wire::game_dir::{DATA_VARIABLE, UserData};
use std::path::{Path, PathBuf};
use std::{env, fs};
use walkdir::WalkDir;

const COPY_LIMIT_BYTES: u64 = 1 << 30;

/// Fills `private`, which then stands in for the folder that [`DATA_VARIABLE`] names.
pub fn prepare(project: &Project, mode: UserData, private: &Path) -> Result<()> {
    fs::remove_dir_all(private).ok();
    let relative = user_dir(project);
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

fn real_base() -> Option<PathBuf> {
    let named = env::var_os(DATA_VARIABLE).map(PathBuf::from).filter(|path| path.is_absolute());
    named.or_else(|| Some(env::home_dir()?.join(".local/share")))
}

/// Where Godot puts `user://` under that folder.
fn user_dir(project: &Project) -> PathBuf {
    let setting = |key: &str| project.setting(&format!("application/config/{key}")).unwrap_or_default();
    let safe = |name: String, forbidden: &str| {
        name.trim().replace(|c| forbidden.contains(c), "-").trim_end_matches('.').to_string()
    };
    let name = safe(setting("name"), ":*?\"<>|/\\");
    let custom =
        safe(setting("custom_user_dir_name").replace('\\', "/").replace("//", "/").replace("..", "-"), ":*?\"<>|");
    let engine = if cfg!(any(windows, target_os = "macos")) { "Godot" } else { "godot" };
    let own = match (name.as_str(), setting("use_custom_user_dir") == "true") {
        ("", _) => format!("{engine}/app_userdata/[unnamed project]"),
        (_, true) if !custom.is_empty() => custom.trim_start_matches('/').into(),
        (_, true) => name,
        (_, false) => format!("{engine}/app_userdata/{name}"),
    };
    Path::new(if cfg!(target_os = "macos") { "Library/Application Support" } else { "" }).join(own)
}
