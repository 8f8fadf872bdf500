//! Searching the tree.

use super::{FindBy, Survey};
use crate::node::{Kind, NodeId};
use crate::{Failure, Result, suggest};
use wildmatch::WildMatch;

impl Survey<'_> {
    pub(super) fn find(&mut self, top: NodeId) -> Result<Vec<NodeId>> {
        let (frame, wanted) = (self.frame, self.query.find_value.as_deref().unwrap_or_default());
        let walk = self.children.walk(top);
        let by_kind = |walk: &mut dyn Iterator<Item = NodeId>, test: &dyn Fn(&Kind) -> bool| {
            let kinds: Vec<bool> = frame.kinds.iter().map(|kind| test(kind)).collect();
            walk.filter(|&id| kinds[frame.tag(id).kind as usize]).collect()
        };
        Ok(match self.query.find_by.unwrap_or(FindBy::Name) {
            FindBy::Name => {
                let pattern = WildMatch::new_case_insensitive(wanted);
                walk.filter(|&id| pattern.matches(&frame.node(id).name)).collect()
            }
            FindBy::Class => {
                self.vocabulary.check_class(wanted)?;
                by_kind(&mut { walk }, &|kind| kind.is_a(wanted))
            }
            FindBy::Group => {
                self.vocabulary.check_group(wanted)?;
                let is_member = |&id: &NodeId| frame.node(id).groups.iter().any(|group| group == wanted);
                walk.filter(|&id| frame.tag(id).is_grouped).filter(is_member).collect()
            }
            FindBy::Script => {
                let named = |kind: &Kind| {
                    kind.class_name.as_deref() == Some(wanted)
                        || kind.script.as_deref().is_some_and(|path| names_script(wanted, path))
                };
                let scripts = &self.vocabulary.scripts;
                if !frame.kinds.iter().any(|kind| named(kind)) && !scripts.iter().any(|path| names_script(wanted, path))
                {
                    let files = scripts
                        .iter()
                        .map(|path| if wanted.contains('/') { path } else { path.rsplit('/').next().unwrap_or(path) });
                    return Err(Failure::new(suggest::unknown("script", wanted, files)));
                }
                by_kind(&mut { walk }, &named)
            }
            FindBy::Text => {
                let mut found: Vec<(bool, NodeId)> =
                    walk.filter_map(|id| Some((!self.matching_text(id)?.eq_ignore_ascii_case(wanted), id))).collect();
                // "Start" does not mean "Restart" where there is a "Start".
                if found.iter().any(|(partial, _)| !partial) {
                    found.retain(|(partial, _)| !partial);
                }
                found.into_iter().map(|(_, id)| id).collect()
            }
        })
    }

    pub(super) fn matching_text(&mut self, id: NodeId) -> Option<String> {
        let texts = self.details.texts(id);
        if texts.is_empty() {
            return None;
        }
        let pattern = WildMatch::new_case_insensitive(&format!("*{}*", self.query.find_value.as_deref()?));
        texts.into_iter().find(|text| !text.is_empty() && pattern.matches(text))
    }
}

/// By whole path, path tail, or file name with or without its ending.
fn names_script(wanted: &str, path: &str) -> bool {
    let patterns = [wanted.into(), format!("*/{wanted}")].map(|pattern| WildMatch::new(&pattern));
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    patterns.iter().any(|pattern| pattern.matches(path) || pattern.matches(stem))
}
