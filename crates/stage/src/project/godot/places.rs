//! Where people keep Godot, which has no installer.

use regex_lite::Regex;
use std::path::{Path, PathBuf};
use std::{env, fs};

const COMMANDS: [&str; 6] = ["godot", "godot4", "Godot", "godot-4", "godot-mono", "godot4-mono"];
/// Strict, since an exported game answers `--version` just as the editor does.
const PROGRAM: &str = r"(?ix)^(
    godot(4|-4|-mono|4-mono)?
  | godot_v4[.\d]+-\w+_(linux[._]\w+|win64|win32|windows_arm64)
  | godot\.\w+\.(opt\.tools|editor)\.(64|x86_64|arm64)(\.mono)?
  | org\.godotengine\.godot(sharp)?
)(\.exe)?$";
const BUNDLED: &str = "Contents/MacOS/Godot";
const IN_HOME: [&str; 12] = [
    "",
    "Applications",
    "Apps",
    "bin",
    ".local/bin",
    "Desktop",
    "Documents",
    "Downloads",
    "OneDrive/Desktop",
    ".local/share/flatpak/exports/bin",
    "scoop/apps/godot/current",
    "scoop/apps/godot-mono/current",
];
const IN_SYSTEM: [&str; 7] = [
    "/Applications",
    "/opt",
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/snap/bin",
    "/var/lib/flatpak/exports/bin",
    "C:/",
];
const STEAM_IN_HOME: [&str; 4] = [
    ".steam/steam",
    ".local/share/Steam",
    ".var/app/com.valvesoftware.Steam/.local/share/Steam",
    "Library/Application Support/Steam",
];

pub fn on_path() -> impl Iterator<Item = PathBuf> {
    COMMANDS.iter().filter_map(|name| which::which(name).ok())
}

pub fn elsewhere() -> Vec<PathBuf> {
    let under = |variable: &str, below: &str| env::var_os(variable).map(|folder| Path::new(&folder).join(below));
    let in_home = |names: &'static [&str]| names.iter().filter_map(|name| Some(env::home_dir()?.join(name)));
    let windows = [
        under("ProgramFiles", ""),
        under("LOCALAPPDATA", "Programs"),
        under("LOCALAPPDATA", "Microsoft/WinGet/Packages"),
    ];
    let steam = in_home(&STEAM_IN_HOME).chain(under("ProgramFiles(x86)", "Steam")).flat_map(steam_libraries);
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path)
        .chain(in_home(&IN_HOME))
        .chain(IN_SYSTEM.map(PathBuf::from))
        .chain(windows.into_iter().flatten())
        .chain(steam.map(|library| library.join("steamapps/common")));
    within(folders.filter(|folder| folder.is_absolute()))
}

/// The editors in these folders, and in folders below them that are named after Godot.
pub fn within(folders: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let program = Regex::new(PROGRAM).expect("a valid pattern");
    let name = |entry: &walkdir::DirEntry| entry.file_name().to_string_lossy().to_lowercase();
    let walks = folders.into_iter().flat_map(|folder| {
        let walk = walkdir::WalkDir::new(folder).max_depth(3).into_iter();
        walk.filter_entry(|entry| entry.depth() == 0 || name(entry).contains("godot")).flatten()
    });
    let candidates = walks.filter_map(|entry| match name(&entry) {
        name if name.ends_with(".app") => Some(entry.path().join(BUNDLED)),
        name => program.is_match(&name).then(|| entry.into_path()),
    });
    candidates.filter_map(|path| which::which(path).ok()).collect()
}

/// Steam's own folder, and the libraries that it has on other drives.
fn steam_libraries(steam: PathBuf) -> Vec<PathBuf> {
    let list = fs::read_to_string(steam.join("steamapps/libraryfolders.vdf")).unwrap_or_default();
    let paths = list.lines().filter_map(|line| line.trim().strip_prefix("\"path\""));
    paths.map(|path| path.trim().trim_matches('"').replace("\\\\", "\\").into()).chain([steam]).collect()
}
