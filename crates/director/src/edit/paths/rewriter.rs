//! What becomes of a NodePath, or of a resource that holds some, when nodes change places.

use std::borrow::Cow;
use std::convert::Infallible;

use stage_value::quote;

use super::moves::Moves;
use crate::node_path::{self, split_subnames};
use crate::project::Project;
use crate::scene::Scene;
use crate::text::Section;
use crate::text::scan::{self, LinkKind, links, replace_links, sole_link};

pub enum PathChange {
    Stays,
    Becomes(String),
    Dangles,
}

/// `scene` is as it was before the `moves`.
pub struct PathRewriter<'a> {
    pub project: &'a Project<'a>,
    pub scene: &'a Scene,
    pub moves: &'a Moves,
    /// The nodes stay, and their copies go. A `%Name` then still means the original.
    pub is_copy: bool,
}

impl PathRewriter<'_> {
    /// What becomes of the NodePath `text`, read from `base`.
    pub fn change_of(&self, base: &str, text: &str) -> PathChange {
        let (nodes, subnames) = split_subnames(text);
        let Some(end) = self.project.resolve(self.scene, base, nodes).filter(|_| !nodes.is_empty()) else {
            return PathChange::Stays;
        };
        let Some(new_end) = self.moves.follow(&end) else { return PathChange::Dangles };
        let new_base = self.moves.follow(base).unwrap_or(base.into());
        let new = self.same_way(base, &new_base, nodes).unwrap_or_else(|| node_path::relative(&new_base, &new_end));
        if new == nodes { PathChange::Stays } else { PathChange::Becomes(new + subnames) }
    }

    /// The path through the same nodes by their new names, if each step still leads to the next.
    fn same_way(&self, base: &str, new_base: &str, nodes: &str) -> Option<String> {
        let (mut old, mut new) = (base.to_owned(), new_base.to_owned());
        let names = nodes.split('/').map(|name| {
            old = self.project.resolve(self.scene, &old, name)?;
            if name.starts_with('%') && self.moves.lost_unique_name.contains(&old) {
                return None;
            }
            let wanted = self.moves.follow(&old)?;
            let name = match (name, node_path::split(&wanted)) {
                ("" | "." | "..", _) | (_, None) => name.to_owned(),
                (_, Some((_, own))) => [if name.starts_with('%') { "%" } else { "" }, own].concat(),
            };
            new = node_path::step(&new, &name, &|_, _| Some(if self.is_copy { &old } else { &wanted }.clone()))?;
            (new == wanted).then_some(name)
        });
        Some(names.collect::<Option<Vec<_>>>()?.join("/"))
    }

    /// `text` with its NodePaths mended, and those that dangle emptied.
    pub fn mend(&self, base: &str, text: &str) -> String {
        self.mend_each(std::iter::repeat(Some(base)), text)
    }

    /// `bases` has the start of each NodePath in `text`, where that is known.
    fn mend_each(&self, mut bases: impl Iterator<Item = Option<impl AsRef<str>>>, text: &str) -> String {
        let Ok(mended) = replace_links(text, |link| {
            let base = (link.kind == LinkKind::NodePath).then(|| bases.next().flatten()).flatten();
            Ok::<_, Infallible>(match base.map(|base| self.change_of(base.as_ref(), &link.target)) {
                Some(PathChange::Becomes(path)) => Some(LinkKind::NodePath.spell(&path)),
                Some(PathChange::Dangles) => Some(LinkKind::NodePath.spell("")),
                _ => None,
            })
        });
        mended
    }

    pub fn dangles(&self, base: &str, raw: &str) -> bool {
        sole_link(raw).is_some_and(|link| {
            link.kind == LinkKind::NodePath && matches!(self.change_of(base, &link.target), PathChange::Dangles)
        })
    }

    /// An animation's or replication's text, without the numbered entries whose node is gone.
    pub fn mend_resource(&self, base: &str, resource: &Section) -> String {
        fn numbered(key: &str) -> Option<(&str, usize, &str)> {
            let mut parts = key.splitn(3, '/');
            Some((parts.next()?, parts.next()?.parse().ok()?, parts.next()?))
        }
        let dead = resource.properties().filter(|(key, raw)| key.ends_with("/path") && self.dangles(base, raw));
        let dead: Vec<usize> = dead.filter_map(|(key, _)| Some(numbered(&key)?.1)).collect();
        let filters =
            resource.get("filters").filter(|raw| !raw.contains("NodePath(")).map(scan::strings).unwrap_or_default();
        let mended = filters.iter().filter_map(|filter| match self.change_of(base, filter) {
            PathChange::Stays => Some(filter.clone()),
            PathChange::Becomes(path) => Some(path),
            PathChange::Dangles => None,
        });
        let mended: Vec<String> = mended.collect();
        if mended != filters {
            let quoted: Vec<String> = mended.iter().map(|filter| quote(filter)).collect();
            return resource.with_value("filters", &format!("[{}]", quoted.join(", "))).unwrap_or_default();
        }
        let renumbered = resource.with_keys(|key| match numbered(&key).filter(|_| !dead.is_empty()) {
            Some((_, number, _)) if dead.contains(&number) => None,
            Some((list, number, rest)) => Some(Cow::Owned(format!(
                "{list}/{}/{rest}",
                number - dead.iter().filter(|gone| **gone < number).count()
            ))),
            None => Some(key),
        });
        let kept = resource.properties().filter(|(key, _)| numbered(key).is_none_or(|(_, at, _)| !dead.contains(&at)));
        let bases = kept.flat_map(|(key, raw)| {
            let paths = links(raw).filter(|link| link.kind == LinkKind::NodePath);
            paths.map(move |_| match numbered(&key) {
                // A path that is a key's value is handed to the node that the track drives, and starts there.
                Some(("tracks", number, "keys")) => {
                    let track = scan::unquote(resource.get(&format!("tracks/{number}/path"))?);
                    self.project.resolve(self.scene, base, split_subnames(&track).0)
                }
                _ => Some(base.to_owned()),
            })
        });
        self.mend_each(bases, &renumbered)
    }
}
