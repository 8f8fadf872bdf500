//! A whole file. Sections that no edit touches keep their bytes, because nothing is ever printed from a model.

use std::ops::Index;

use anyhow::{Result, anyhow, bail, ensure};
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};
use stage_value::Value;

use super::scan::skip_blank;
use super::{Dialect, Section};

/// Names a section for as long as the document lives, wherever it moves.
pub type SectionId = usize;

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Document {
    dialect: Dialect,
    /// The sections as read come first, in the file's order. Removed ones stay here.
    pub(super) sections: Vec<Section>,
    pub(super) read_count: usize,
    /// What changed sections were when read.
    pub(super) originals: FxHashMap<SectionId, Section>,
    pub(super) moved: FxHashSet<SectionId>,
    /// The sections that were added, removed, moved or given another header since an index last asked.
    unindexed: FxHashSet<SectionId>,
    order: Vec<SectionId>,
    /// Blank lines and comments after the last section.
    tail: String,
    newline: &'static str,
    ends_in_newline: bool,
}

impl Index<SectionId> for Document {
    type Output = Section;

    fn index(&self, id: SectionId) -> &Section {
        &self.sections[id]
    }
}

impl Document {
    pub fn parse(source: &str, dialect: Dialect) -> Result<Document> {
        // Godot reads the mark as part of the first word, so it is not written again.
        let source = source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source);
        let line_at = |at: usize| memchr::memchr_iter(b'\n', &source.as_bytes()[..at]).count() + 1;
        if let Some(at) = conflict_mark(source.as_bytes()) {
            bail!("line {}: there is a merge conflict; resolve it first", line_at(at));
        }
        ensure!(source.contains('\n') || !source.contains('\r'), "its lines end in CR alone; save it with LF or CRLF");
        let newline = if source.find('\n').is_some_and(|at| source[..at].ends_with('\r')) { "\r\n" } else { "\n" };
        let (mut sections, mut at) = (Vec::<Section>::new(), 0);
        while skip_blank(source.as_bytes(), at) < source.len() {
            let section = Section::scan(&source[at..], dialect);
            let section = section.map_err(|(offset, why)| anyhow!("line {}: {why}", line_at(at + offset)))?;
            at += section.text().len();
            sections.push(section);
        }
        // The last section ends its line like the others for as long as it is being edited.
        let ends_in_newline = sections.is_empty() || source[..at].ends_with('\n') || at < source.len();
        if let Some(last) = sections.last_mut().filter(|_| !ends_in_newline) {
            *last = Section::scan(&[last.text(), newline].concat(), dialect).map_err(|(_, why)| anyhow!(why))?;
        }
        Ok(Document {
            dialect,
            read_count: sections.len(),
            order: (0..sections.len()).collect(),
            sections,
            originals: FxHashMap::default(),
            moved: FxHashSet::default(),
            unindexed: FxHashSet::default(),
            tail: source[at..].to_owned(),
            newline,
            ends_in_newline,
        })
    }

    pub fn render(&self) -> String {
        let mut text = String::with_capacity(self.iter().map(|(_, section)| section.text().len()).sum::<usize>() + 8);
        text.extend(self.iter().map(|(_, section)| section.text()));
        if !self.ends_in_newline && text.ends_with(self.newline) {
            text.truncate(text.len() - self.newline.len());
        }
        text + &self.tail
    }

    pub fn newline(&self) -> &'static str {
        self.newline
    }

    pub fn order(&self) -> &[SectionId] {
        &self.order
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (SectionId, &Section)> {
        self.order.iter().map(|id| (*id, &self.sections[*id]))
    }

    pub fn tagged(&self, tag: &str) -> impl DoubleEndedIterator<Item = (SectionId, &Section)> {
        self.iter().filter(move |(_, section)| section.tag() == tag)
    }

    pub fn position(&self, id: SectionId) -> usize {
        self.order.iter().position(|other| *other == id).unwrap_or(self.order.len())
    }

    /// By id; `None` for a section that was removed.
    pub fn positions(&self) -> Vec<Option<usize>> {
        let mut positions = vec![None; self.sections.len()];
        self.order.iter().enumerate().for_each(|(position, id)| positions[*id] = Some(position));
        positions
    }

    pub fn take_unindexed(&mut self) -> FxHashSet<SectionId> {
        std::mem::take(&mut self.unindexed)
    }

    /// The position after the last section with one of these tags.
    pub fn after_last(&self, tags: &[&str]) -> usize {
        self.order.iter().rposition(|id| tags.contains(&self[*id].tag())).map_or(0, |at| at + 1)
    }

    pub fn is_new(&self, id: SectionId) -> bool {
        id >= self.read_count
    }

    /// A value as this file should hold it.
    pub fn spell(&self, value: &Value) -> String {
        let text = value.to_string();
        // Escaped line breaks neither mix line ends nor look like a merge conflict.
        if self.newline == "\n" && !text.contains("<<<<<<<") { text } else { format!("{value:#}") }
    }

    /// Scanning the new text again proves that whatever went into it stayed inside this one section.
    fn scan_whole(&self, text: &str) -> Result<Section> {
        let section =
            Section::scan(text, self.dialect).map_err(|(_, why)| anyhow!("the result is not valid: {why}"))?;
        let rest = &text[section.text().len()..];
        ensure!(skip_blank(rest.as_bytes(), 0) == rest.len(), "the result is not one section");
        Ok(section)
    }

    pub fn replace(&mut self, id: SectionId, text: &str) -> Result<()> {
        if text != self[id].text() {
            let section = self.scan_whole(text)?;
            let old = std::mem::replace(&mut self.sections[id], section);
            if !self.is_new(id) {
                self.originals.entry(id).or_insert(old);
            }
        }
        Ok(())
    }

    pub fn set_field(&mut self, id: SectionId, name: &str, raw: Option<&str>) -> Result<()> {
        self.unindexed.insert(id);
        self.replace(id, &self[id].with_field(name, raw))
    }

    /// Sets a property. A new one goes after the last for which `precedes` holds.
    pub fn set(&mut self, id: SectionId, key: &str, raw: &str, precedes: impl Fn(&str) -> bool) -> Result<()> {
        let text = self[id].with_value(key, raw).unwrap_or_else(|| {
            let bare = key.bytes().all(|byte| byte.is_ascii_graphic() && !b"=\";[]".contains(&byte));
            let key = if bare { key.to_owned() } else { stage_value::quote(key) };
            let equals = if self.dialect == Dialect::Config { "=" } else { " = " };
            self[id].with_line(&[&key, equals, raw].concat(), self.newline, precedes)
        });
        self.replace(id, &text)
    }

    pub fn unset(&mut self, id: SectionId, key: &str) -> Result<()> {
        self.replace(id, &self[id].with_keys(|other| (other != key).then_some(other)))
    }

    /// Godot lists these without blank lines between them.
    fn in_one_run(a: &str, b: &str) -> bool {
        a == b && matches!(a, "ext_resource" | "connection" | "editable")
    }

    fn set_lead(&mut self, id: SectionId, lead: &str) -> Result<()> {
        self.replace(id, &[lead, self[id].body()].concat())
    }

    /// Adds a section, given from its `[` on.
    pub fn insert(&mut self, position: usize, body: &str) -> Result<SectionId> {
        let end = if body.ends_with('\n') { "" } else { self.newline };
        let id = self.sections.len();
        self.sections.push(self.scan_whole(&[body, end].concat())?);
        let joins = |at: usize| {
            self.order.get(at).copied().filter(|other| Self::in_one_run(self[*other].tag(), self[id].tag()))
        };
        if position > 0 && joins(position - 1).is_none() {
            if let Some(next) = joins(position).filter(|next| self[*next].lead() == self.newline) {
                self.set_lead(next, "")?;
            }
            self.set_lead(id, self.newline)?;
        }
        self.order.insert(position, id);
        self.unindexed.insert(id);
        Ok(id)
    }

    pub fn remove(&mut self, gone: &FxHashSet<SectionId>) -> Result<()> {
        let mut heirs = Vec::new();
        let mut run_opener: Option<SectionId> = None;
        for (id, section) in self.iter() {
            run_opener = run_opener.filter(|opener| Self::in_one_run(self[*opener].tag(), section.tag()));
            if gone.contains(&id) {
                run_opener = run_opener.or((!section.lead().is_empty()).then_some(id));
            } else if run_opener.take().is_some() && section.lead().is_empty() {
                heirs.push(id);
            }
        }
        self.order.retain(|id| !gone.contains(id));
        self.unindexed.extend(gone);
        heirs.into_iter().try_for_each(|id| self.set_lead(id, self.newline))
    }

    /// Moves sections so that they stand together, at what was `position` before the move.
    pub fn relocate(&mut self, ids: &[SectionId], position: usize) {
        let moving: FxHashSet<SectionId> = ids.iter().copied().collect();
        let (before, after) = self.order.split_at(position);
        let stays = |id: &&SectionId| !moving.contains(id);
        let order: Vec<SectionId> =
            before.iter().filter(stays).chain(ids).chain(after.iter().filter(stays)).copied().collect();
        if order != self.order {
            self.moved.extend(ids.first());
            self.unindexed.extend(ids);
            self.order = order;
        }
    }
}

fn conflict_mark(bytes: &[u8]) -> Option<usize> {
    memmem::find_iter(bytes, "<<<<<<<")
        .find(|at| *at == 0 || bytes[at - 1] == b'\n')
        .filter(|at| memmem::find(&bytes[*at..], b"\n=======").is_some())
}
