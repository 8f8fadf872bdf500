//! Finds where values begin and end, without decoding them.

use std::borrow::Cow;
use std::ops::Range;

use stage_value::Value;

/// A byte offset, and what is wrong there.
pub type Fault = (usize, &'static str);

/// Past whitespace and comments.
pub fn skip_blank(bytes: &[u8], mut at: usize) -> usize {
    loop {
        match bytes.get(at) {
            Some(b';') => at = line_end(bytes, at),
            Some(byte) if *byte <= b' ' => at += 1,
            _ => return at,
        }
    }
}

pub fn line_end(bytes: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |found| at + found + 1)
}

pub fn skip_while(bytes: &[u8], at: usize, keep: impl Fn(u8) -> bool) -> usize {
    at + bytes[at..].iter().take_while(|byte| keep(**byte)).count()
}

pub fn string_end(bytes: &[u8], open: usize) -> Result<usize, Fault> {
    let mut at = open + 1;
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + found] == b'"' {
            return Ok(at + found + 1);
        }
        at += found + 2;
    }
    Err((open, "this string never ends"))
}

fn group_end(bytes: &[u8], open: usize) -> Result<usize, Fault> {
    let (mut at, mut depth) = (open, 0);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => at = string_end(bytes, at)? - 1,
            b';' => at = line_end(bytes, at) - 1,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth == 1 => return Ok(at + 1),
            b')' | b']' | b'}' => depth -= 1,
            // The next property or header has begun.
            b'=' => break,
            _ => {}
        }
        at += 1;
    }
    Err((open, "this bracket is never closed"))
}

pub fn value_end(bytes: &[u8], start: usize) -> Result<usize, Fault> {
    match &bytes[start..] {
        [b'"', ..] => return string_end(bytes, start),
        [b'&' | b'@', b'"', ..] => return string_end(bytes, start + 1),
        [b'[' | b'{', ..] => return group_end(bytes, start),
        _ => {}
    }
    let mut end = skip_while(bytes, start, |byte| byte.is_ascii_alphanumeric() || b"_+-.#".contains(&byte));
    if end == start {
        return Err((start, "a value is missing"));
    }
    if bytes.get(end) == Some(&b'[') {
        end = group_end(bytes, end)?;
    }
    let next = skip_while(bytes, end, |byte| byte == b' ');
    if bytes.get(next) == Some(&b'(') { group_end(bytes, next) } else { Ok(end) }
}

/// Decodes a value. A line break inside a string is `\n` whichever way the file was checked out.
pub fn decode(raw: &str) -> Result<Value, stage_value::Error> {
    if raw.contains("\r\n") { stage_value::parse(&raw.replace("\r\n", "\n")) } else { stage_value::parse(raw) }
}

/// The text of a string, StringName or NodePath; anything else as it stands.
pub fn unquote(raw: &str) -> Cow<'_, str> {
    match raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if !inner.contains(['\\', '\r']) => inner.into(),
        _ => decode(raw).ok().and_then(|value| value.as_str().map(str::to_owned)).map_or(raw.into(), Cow::Owned),
    }
}

/// The strings in an array or packed array.
pub fn strings(raw: &str) -> Vec<String> {
    match decode(raw) {
        Ok(Value::Array { items, .. } | Value::Packed(_, items)) => {
            items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
        }
        _ => Vec::new(),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum LinkKind {
    Ext,
    Sub,
    NodePath,
}

impl LinkKind {
    pub fn name(self) -> &'static str {
        match self {
            LinkKind::Ext => "ExtResource",
            LinkKind::Sub => "SubResource",
            LinkKind::NodePath => "NodePath",
        }
    }

    pub fn spell(self, target: &str) -> String {
        format!("{}({})", self.name(), stage_value::quote(target))
    }
}

/// An `ExtResource(…)`, `SubResource(…)` or `NodePath(…)` outside strings and comments.
pub struct Link<'a> {
    pub kind: LinkKind,
    pub target: Cow<'a, str>,
    pub span: Range<usize>,
}

pub fn links(text: &str) -> impl Iterator<Item = Link<'_>> {
    let bytes = text.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let found = at + memchr::memchr3(b'"', b';', b'(', &bytes[at..])?;
            at = match bytes[found] {
                b'"' => string_end(bytes, found).ok()?,
                b';' => line_end(bytes, found),
                _ => found + 1,
            };
            let before = text[..found].trim_end_matches(' ');
            let kinds = [LinkKind::Ext, LinkKind::Sub, LinkKind::NodePath];
            if let Some(kind) = kinds.into_iter().find(|kind| bytes[found] == b'(' && before.ends_with(kind.name())) {
                at = group_end(bytes, found).ok()?;
                let target = unquote(text[found + 1..at - 1].trim());
                return Some(Link { kind, target, span: before.len() - kind.name().len()..at });
            }
        }
    })
}

/// The link that is the whole of `raw`.
pub fn sole_link(raw: &str) -> Option<Link<'_>> {
    links(raw).next().filter(|link| link.span == (0..raw.len()))
}

/// `text` with the links that `replace` answers for replaced.
pub fn replace_links<E>(text: &str, mut replace: impl FnMut(&Link) -> Result<Option<String>, E>) -> Result<String, E> {
    let (mut result, mut copied) = (String::new(), 0);
    for link in links(text) {
        if let Some(new) = replace(&link)? {
            result.extend([&text[copied..link.span.start], &new]);
            copied = link.span.end;
        }
    }
    Ok(result + &text[copied..])
}

/// At most about `limit` bytes of `text`, and how long it was.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit + 24 {
        return text.into();
    }
    format!("{}… ({} bytes)", &text[..text.floor_char_boundary(limit)], text.len()).into()
}
