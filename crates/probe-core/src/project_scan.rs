//! What the project's files say that the running engine does not.

use regex_lite::Regex;
use stage_home::project_files;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

const SERVER_CALLS: [&str; 4] = [".body_create(", ".area_create(", ".BodyCreate(", ".AreaCreate("];

#[derive(Default)]
pub struct Scan {
    pub groups: BTreeSet<String>,
    pub scripts: BTreeSet<String>,
    /// Variables declared with `get = method` in any script, for inner classes, whose source the engine withholds.
    pub getter_variables: BTreeSet<String>,
    /// A script makes bodies or areas on a physics server, where nothing lists them.
    pub makes_server_bodies: bool,
}

/// The engine knows the global groups.
pub fn scan(project: &Path, global_groups: BTreeSet<String>) -> Scan {
    let mut scan = Scan { groups: global_groups, ..Scan::default() };
    for (path, file) in project_files::walk(project) {
        let Some(extension @ ("gd" | "cs" | "tscn")) = file.extension().and_then(|text| text.to_str()) else {
            continue;
        };
        let bytes = fs::read(&file).unwrap_or_default();
        let source = String::from_utf8_lossy(&bytes);
        scan.groups.extend(named_groups(&source));
        if matches!(extension, "gd" | "cs") {
            scan.makes_server_bodies |= SERVER_CALLS.iter().any(|call| source.contains(call));
            scan.scripts.insert(path);
            scan.getter_variables.extend(getter_variables(&source).map(String::from));
        }
    }
    scan
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Groups in a node's header, in a call such as `add_to_group`, or in a constant that is named for one.
fn named_groups(source: &str) -> impl Iterator<Item = String> {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?i)\bgroups=\[[^\]]*|group\w*\((?:[^"',()]*,)?\s*&?\\?["'][^"']*["']|group\w*\s*(?::\s*\w*\s*)?=\s*&?["'][^"']*["']"#,
        )
    });
    static TEXT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["']([^"'\\]+)\\?["']"#));
    let lines = source.lines().filter(|line| line.len() < 4096 && (line.contains("roup") || line.contains("ROUP")));
    lines
        .flat_map(|line| PLACE.find_iter(line))
        .flat_map(|place| TEXT.captures_iter(place.as_str()))
        .map(|text| text[1].into())
}

/// The variables that a GDScript source declares with `get = method`.
pub fn getter_variables(source: &str) -> impl Iterator<Item = &str> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#.*|\bvar\s+([^\s:=]+)|(\bget\s*=\s*[^\s=])"#));
    let suspect = source.match_indices("get").any(|(at, _)| {
        source[at + 3..].trim_start().starts_with('=') && !source[..at].ends_with(char::is_alphanumeric)
    });
    let mut variable = None;
    TOKEN.captures_iter(if suspect { source } else { "" }).filter_map(move |token| {
        variable = token.get(1).map(|name| name.as_str()).or(variable);
        token.get(2).and(variable)
    })
}

/// The constants that a GDScript source's enums make: the name of each, or for a nameless one its members.
pub fn enum_constants(source: &str) -> impl Iterator<Item = &str> {
    static ENUM: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^enum\s*(\w*)\s*\{((?:#.*|[^}#])*)"));
    static MEMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"#.*|(\w+)[^,#]*"));
    ENUM.captures_iter(if source.contains("enum") { source } else { "" }).flat_map(|found| {
        let (_, [name, members]) = found.extract();
        let names = MEMBER.captures_iter(if name.is_empty() { members } else { name });
        names.filter_map(|member| Some(member.get(1)?.as_str()))
    })
}
