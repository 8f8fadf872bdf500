//! Which modules of a crate name which, by their `crate::` and `super::` paths.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use walkdir::WalkDir;

/// From the crate's root.
type ModulePath = Vec<String>;

/// What is wrong with the imports under `source`, one line each.
///
/// `layers` has every top-level module, highest layer first. A module may use its own layer and those below. At every
/// depth, modules side by side must not form a circle; a parent and its own children may use each other.
pub fn faults(source: &Path, layers: &[&[&str]]) -> Vec<String> {
    let imports = imports(source);
    let layer_of = |name: &str| layers.iter().position(|layer| layer.contains(&name));
    let top: BTreeSet<&str> = imports.keys().filter_map(|module| Some(module.first()?.as_str())).collect();
    let listed: BTreeSet<&str> = layers.concat().into_iter().collect();
    let mut faults: BTreeSet<String> = top.difference(&listed).map(|name| format!("{name} is in no layer")).collect();
    faults.extend(listed.difference(&top).map(|name| format!("{name} is no module")));
    let mut siblings = BTreeMap::<&[String], BTreeSet<&[String]>>::new();
    for (user, used) in imports.iter().flat_map(|(user, paths)| paths.iter().map(move |used| (user, used))) {
        let fork = user.iter().zip(used).position(|(one, other)| one != other);
        let Some(fork) = fork.filter(|fork| imports.contains_key(&used[..=*fork])) else { continue };
        if fork == 0 && layer_of(&used[0]).zip(layer_of(&user[0])).is_some_and(|(used, user)| used < user) {
            faults.insert(format!("{} uses {}, which is above it", user.join("::"), used.join("::")));
        } else {
            siblings.entry(&user[..=fork]).or_default().insert(&used[..=fork]);
        }
    }
    faults.extend(siblings.keys().filter_map(|start| circle(&siblings, start)));
    faults.into_iter().collect()
}

/// The shortest way back to `start` by modules that sort after it, so that each circle is told once.
fn circle(uses: &BTreeMap<&[String], BTreeSet<&[String]>>, start: &[String]) -> Option<String> {
    let (mut ways, mut seen) = (std::collections::VecDeque::from([(start, start.join("::"))]), BTreeSet::new());
    while let Some((end, way)) = ways.pop_front() {
        for &next in uses.get(end).into_iter().flatten() {
            let way = format!("{way} -> {}", next.join("::"));
            if next == start {
                return Some(format!("a circle: {way}"));
            }
            if next > start && seen.insert(next) {
                ways.push_back((next, way));
            }
        }
    }
    None
}

fn imports(source: &Path) -> BTreeMap<ModulePath, Vec<ModulePath>> {
    let files = WalkDir::new(source).into_iter().map(|entry| entry.unwrap().into_path());
    let read = |file: std::path::PathBuf| {
        let relative = file.strip_prefix(source).unwrap().with_extension("");
        let mut module: ModulePath = relative.iter().map(|part| part.to_string_lossy().into()).collect();
        if module == ["main"] || module == ["lib"] {
            module.clear();
        }
        let mut paths = Vec::new();
        find_paths(fs::read_to_string(&file).unwrap().parse().unwrap(), &module, &mut paths);
        (module, paths)
    };
    files.filter(|file| file.extension().is_some_and(|ending| ending == "rs")).map(read).collect()
}

/// By tokens, so that comments and strings do not count and the insides of macros do.
fn find_paths(code: TokenStream, module: &[String], paths: &mut Vec<ModulePath>) {
    let tokens: Vec<TokenTree> = code.into_iter().collect();
    for (place, token) in tokens.iter().enumerate() {
        match (&tokens[..place], token) {
            ([.., TokenTree::Ident(word), TokenTree::Ident(name)], TokenTree::Group(body)) if word == "mod" => {
                find_paths(body.stream(), &[module, &[name.to_string()]].concat(), paths)
            }
            (_, TokenTree::Group(group)) => find_paths(group.stream(), module, paths),
            (before, TokenTree::Ident(word)) if word == "crate" || word == "super" => {
                let is_later_super = matches!(before, [.., TokenTree::Ident(last), _, _] if last == "super");
                if !is_later_super {
                    follow(&tokens[place..], module.to_vec(), paths);
                }
            }
            _ => {}
        }
    }
}

/// Reads one path, which may end in a list of them.
fn follow(tokens: &[TokenTree], mut path: ModulePath, paths: &mut Vec<ModulePath>) {
    let is = |token: &TokenTree, mark| matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark);
    match tokens.first() {
        Some(TokenTree::Ident(word)) if word == "crate" => path.clear(),
        Some(TokenTree::Ident(word)) if word == "super" => drop(path.pop()),
        Some(TokenTree::Ident(word)) if word != "self" => path.push(word.to_string()),
        Some(TokenTree::Group(list)) => {
            let items: Vec<TokenTree> = list.stream().into_iter().collect();
            return items.split(|token| is(token, ',')).for_each(|item| follow(item, path.clone(), paths));
        }
        _ => {}
    }
    match tokens {
        [_, first, second, rest @ ..] if is(first, ':') && is(second, ':') => follow(rest, path, paths),
        _ => paths.push(path),
    }
}
