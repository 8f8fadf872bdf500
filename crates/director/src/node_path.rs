//! Arithmetic on paths from a scene's root, which is `.`. A path that leaves the scene starts with `..`.

pub const ROOT: &str = ".";

pub fn join(parent: &str, name: &str) -> String {
    match (parent, name) {
        (ROOT, only) | (only, ROOT) => only.to_owned(),
        _ => [parent, "/", name].concat(),
    }
}

/// The parent and the name; `None` for the root.
pub fn split(path: &str) -> Option<(&str, &str)> {
    (path != ROOT).then(|| path.rsplit_once('/').unwrap_or((ROOT, path)))
}

/// The path itself, then each ancestor up to the root.
pub fn upwards(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| split(path).map(|(parent, _)| parent))
}

/// The way down from `top` to `path`, if that is `top` or under it.
pub fn below<'a>(path: &'a str, top: &str) -> Option<&'a str> {
    match path.strip_prefix(top) {
        _ if top == ROOT => Some(path),
        Some("") => Some(ROOT),
        rest => rest?.strip_prefix('/'),
    }
}

pub fn within(path: &str, top: &str) -> bool {
    below(path, top).is_some()
}

pub fn relative(from: &str, to: &str) -> String {
    let names = |path| str::split(path, '/').filter(|name| *name != ROOT);
    let shared = names(from).zip(names(to)).take_while(|(a, b)| a == b).count();
    let steps: Vec<&str> = names(from).skip(shared).map(|_| "..").chain(names(to).skip(shared)).collect();
    if steps.is_empty() { ROOT.into() } else { steps.join("/") }
}

/// A NodePath's nodes, and its `:property` part.
pub fn split_subnames(text: &str) -> (&str, &str) {
    text.split_at(text.find(':').unwrap_or(text.len()))
}

/// Where one name of a NodePath leads. `unique` finds a `%Name` from a node.
pub fn step(from: &str, name: &str, unique: &impl Fn(&str, &str) -> Option<String>) -> Option<String> {
    Some(match (name, split(from)) {
        ("", _) => from.into(),
        ("..", Some((parent, last))) if last != ".." => parent.into(),
        _ => match name.strip_prefix('%') {
            Some(name) => unique(from, name)?,
            None => join(from, name),
        },
    })
}

/// Where a NodePath's nodes lead from `base`; `None` for an absolute path or an unknown `%Name`.
pub fn resolve(base: &str, nodes: &str, unique: &impl Fn(&str, &str) -> Option<String>) -> Option<String> {
    if nodes.starts_with('/') {
        return None;
    }
    nodes.split('/').try_fold(base.to_owned(), |at, name| step(&at, name, unique))
}

/// Where a NodePath's nodes lead from `base`, if it has no `%Name`.
pub fn resolve_plain(base: &str, nodes: &str) -> Option<String> {
    resolve(base, nodes, &|_, _| None)
}
