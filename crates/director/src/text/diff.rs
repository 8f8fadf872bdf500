//! What an edit did to a document, one line for each header or property.

use rustc_hash::{FxHashMap, FxHashSet};

use super::scan::shorten;
use super::{Document, Section, SectionId};

const LONGEST_LINE: usize = 240;

impl Document {
    fn as_read(&self, id: SectionId) -> &Section {
        self.originals.get(&id).unwrap_or(&self.sections[id])
    }

    /// Every text that was once in the document and may no longer be.
    pub fn former_texts(&self) -> impl Iterator<Item = &str> {
        let positions = self.positions();
        let removed = self.sections.iter().enumerate().filter(move |(id, _)| positions[*id].is_none());
        self.originals.values().chain(removed.map(|(_, section)| section)).map(Section::text)
    }

    /// Lines start with `+`, `-`, `~` for a section that only changed places, or `[` for the header they are under.
    pub fn diff(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut push = |sign: &str, text: &str| {
            lines.push(format!("{sign}{}", shorten(text, LONGEST_LINE).replace("\r\n", "\n")));
        };
        let positions = self.positions();
        for (id, new) in self.iter() {
            if self.is_new(id) {
                push("+", new.head());
                new.assignments().for_each(|(_, line)| push("+", line));
                continue;
            }
            let old = self.as_read(id);
            if !self.originals.contains_key(&id) || old.body() == new.body() {
                if self.moved.contains(&id) {
                    push("~", new.head());
                }
                continue;
            }
            if old.head() == new.head() {
                push("", new.head());
            } else {
                push("-", old.head());
                push("+", new.head());
            }
            let before: FxHashMap<_, _> = old.assignments().collect();
            let after: FxHashSet<_> = new.assignments().map(|(key, _)| key).collect();
            old.assignments().filter(|(key, _)| !after.contains(key)).for_each(|(_, line)| push("-", line));
            for (key, line) in new.assignments().filter(|(key, line)| before.get(key) != Some(line)) {
                before.get(&key).into_iter().for_each(|line| push("-", line));
                push("+", line);
            }
        }
        for old in (0..self.read_count).filter(|id| positions[*id].is_none()).map(|id| self.as_read(id)) {
            push("-", old.head());
            old.assignments().for_each(|(_, line)| push("-", line));
        }
        lines
    }
}
