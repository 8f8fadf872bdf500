//! One `[header]` with its properties: its exact text, and where each key and value lies in it.

use std::borrow::Cow;
use std::ops::Range;

use super::scan::{Fault, line_end, skip_blank, skip_while, string_end, unquote, value_end};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// `.tscn` and `.tres`: headers have fields.
    Resource,
    /// `project.godot` and `.import`: headers are bare names, and the first may be missing.
    Config,
}

#[derive(Debug, Clone)]
struct Entry {
    key: Range<u32>,
    value: Range<u32>,
}

/// The text runs from the blank lines and comments before the header to the end of the last property's line.
#[derive(Debug, Clone)]
pub struct Section {
    text: String,
    head: Range<u32>,
    tag: Range<u32>,
    /// The header's fields, then the properties.
    entries: Vec<Entry>,
    field_count: usize,
}

/// The order in which Godot writes a node's fields.
const FIELD_ORDER: [&str; 11] = [
    "name",
    "type",
    "parent",
    "parent_id_path",
    "owner",
    "index",
    "unique_id",
    "node_paths",
    "groups",
    "instance_placeholder",
    "instance",
];

fn wide(span: &Range<u32>) -> Range<usize> {
    span.start as usize..span.end as usize
}

/// Takes in the rest of the line, if that is blank or a comment.
fn through_line(bytes: &[u8], at: usize) -> usize {
    let next = skip_while(bytes, at, |byte| matches!(byte, b' ' | b'\t' | b'\r'));
    if matches!(bytes.get(next), Some(b'\n' | b';')) { line_end(bytes, next) } else { at }
}

/// Where the key and the value of the `key = value` at `start` lie.
pub fn scan_assignment(bytes: &[u8], start: usize) -> Result<(Range<usize>, Range<usize>), Fault> {
    let key_end = match bytes[start] {
        b'"' => string_end(bytes, start)?,
        _ => skip_while(bytes, start, |byte| byte > b' ' && !b"=]\"".contains(&byte)),
    };
    let equals = skip_while(bytes, key_end, |byte| byte == b' ' || byte == b'\t');
    if key_end == start || bytes.get(equals) != Some(&b'=') {
        return Err((start, "expected `name = value`"));
    }
    let value = skip_blank(bytes, equals + 1);
    Ok((start..key_end, value..value_end(bytes, value)?))
}

fn scan_entry(bytes: &[u8], start: usize) -> Result<Entry, Fault> {
    let (key, value) = scan_assignment(bytes, start)?;
    Ok(Entry { key: key.start as u32..key.end as u32, value: value.start as u32..value.end as u32 })
}

impl Section {
    /// Reads the section at the start of `source`, which must hold more than blanks.
    pub fn scan(source: &str, dialect: Dialect) -> Result<Section, Fault> {
        let bytes = source.as_bytes();
        let open = skip_blank(bytes, 0);
        let (mut at, mut tag, mut entries) = (open, 0..0, Vec::new());
        if bytes.get(open) == Some(&b'[') {
            let in_tag = |byte| !b"]\n".contains(&byte) && (dialect == Dialect::Config || byte > b' ');
            let start = skip_while(bytes, open + 1, |byte| byte == b' ');
            at = skip_while(bytes, start, in_tag);
            tag = start as u32..at as u32;
            loop {
                at = skip_blank(bytes, at);
                match bytes.get(at) {
                    Some(b']') => break at += 1,
                    Some(_) if dialect == Dialect::Resource => entries.push(scan_entry(bytes, at)?),
                    _ => return Err((open, "this header is never closed")),
                }
                at = entries[entries.len() - 1].value.end as usize;
            }
        } else if dialect == Dialect::Resource {
            return Err((open, "expected a `[header]`"));
        }
        let (head, field_count) = (open as u32..at as u32, entries.len());
        loop {
            let next = skip_blank(bytes, at);
            if matches!(bytes.get(next), None | Some(b'[')) {
                let text = source[..through_line(bytes, at)].to_owned();
                return Ok(Section { text, head, tag, entries, field_count });
            }
            let entry = scan_entry(bytes, next)?;
            at = entry.value.end as usize;
            entries.push(entry);
        }
    }

    fn slice(&self, span: &Range<u32>) -> &str {
        &self.text[wide(span)]
    }

    fn key(&self, entry: &Entry) -> Cow<'_, str> {
        let raw = self.slice(&entry.key);
        if raw.starts_with('"') { unquote(raw) } else { raw.into() }
    }

    fn field_entry(&self, name: &str) -> Option<&Entry> {
        self.entries[..self.field_count].iter().find(|entry| self.slice(&entry.key) == name)
    }

    /// Of two lines with one key, the last counts.
    fn property_entry(&self, key: &str) -> Option<&Entry> {
        self.entries[self.field_count..].iter().rfind(|entry| self.key(entry) == key)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The blank lines and comments before the header.
    pub fn lead(&self) -> &str {
        &self.text[..self.head.start as usize]
    }

    /// All but the lead.
    pub fn body(&self) -> &str {
        &self.text[self.head.start as usize..]
    }

    pub fn head(&self) -> &str {
        self.slice(&self.head)
    }

    pub fn tag(&self) -> &str {
        self.slice(&self.tag)
    }

    pub fn raw_field(&self, name: &str) -> Option<&str> {
        self.field_entry(name).map(|entry| self.slice(&entry.value))
    }

    pub fn field(&self, name: &str) -> Option<Cow<'_, str>> {
        self.raw_field(name).map(unquote)
    }

    pub fn field_count(&self) -> usize {
        self.field_count
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.property_entry(key).map(|entry| self.slice(&entry.value))
    }

    pub fn properties(&self) -> impl DoubleEndedIterator<Item = (Cow<'_, str>, &str)> {
        self.entries[self.field_count..].iter().map(|entry| (self.key(entry), self.slice(&entry.value)))
    }

    /// Each property's key, and its text from the key to the end of the value.
    pub fn assignments(&self) -> impl Iterator<Item = (Cow<'_, str>, &str)> {
        let entries = self.entries[self.field_count..].iter();
        entries.map(|entry| (self.key(entry), self.slice(&(entry.key.start..entry.value.end))))
    }

    fn spliced(&self, span: Range<usize>, new: &str) -> String {
        [&self.text[..span.start], new, &self.text[span.end..]].concat()
    }

    /// The text with a header field set or removed.
    pub fn with_field(&self, name: &str, raw: Option<&str>) -> String {
        match (self.field_entry(name), raw) {
            (Some(entry), Some(raw)) => self.spliced(wide(&entry.value), raw),
            (Some(entry), None) => {
                self.spliced(self.text[..entry.key.start as usize].trim_end().len()..entry.value.end as usize, "")
            }
            (None, Some(raw)) => {
                let rank = |name: &str| FIELD_ORDER.iter().position(|known| *known == name).unwrap_or(usize::MAX);
                let fields = &self.entries[..self.field_count];
                let before = fields.iter().rfind(|entry| rank(self.slice(&entry.key)) <= rank(name));
                let at = before.map_or(self.tag.end, |entry| entry.value.end) as usize;
                self.spliced(at..at, &format!(" {name}={raw}"))
            }
            (None, None) => self.text.clone(),
        }
    }

    pub fn with_value(&self, key: &str, raw: &str) -> Option<String> {
        self.property_entry(key).map(|entry| self.spliced(wide(&entry.value), raw))
    }

    /// The text with `line` after the last property for which `precedes` holds, or else first.
    pub fn with_line(&self, line: &str, newline: &str, precedes: impl Fn(&str) -> bool) -> String {
        let properties = &self.entries[self.field_count..];
        let (at, gap) = match (properties.iter().rfind(|entry| precedes(&self.key(entry))), properties.first()) {
            (Some(entry), _) => (through_line(self.text.as_bytes(), entry.value.end as usize), ""),
            (None, Some(first)) => (first.key.start as usize, ""),
            // A config file has a blank line under each header.
            (None, None) => {
                (self.text.len(), if self.field_count == 0 && self.tag() != "resource" { newline } else { "" })
            }
        };
        let gap = if at == 0 || self.text[..at].ends_with('\n') { gap } else { newline };
        self.spliced(at..at, &[gap, line, newline].concat())
    }

    /// The text with each property kept, dropped (`None`) or given another key.
    pub fn with_keys<'a>(&'a self, mut rename: impl FnMut(Cow<'a, str>) -> Option<Cow<'a, str>>) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for entry in &self.entries[self.field_count..] {
            let (key, start) = (self.key(entry), entry.key.start as usize);
            match rename(key.clone()) {
                Some(new) if new == key => {}
                Some(new) => {
                    text.extend([&self.text[copied..start], &new]);
                    copied = entry.key.end as usize;
                }
                None => {
                    text.push_str(self.text[copied..start].trim_end_matches([' ', '\t']));
                    let end = entry.value.end as usize;
                    let whole_line = text.is_empty() || text.ends_with('\n');
                    copied = if whole_line { through_line(self.text.as_bytes(), end) } else { end };
                }
            }
        }
        text + &self.text[copied..]
    }
}
