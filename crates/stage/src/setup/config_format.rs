//! Stage's entry in an agent's list of MCP servers, edited in place so that comments and layout stay.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use regex_lite::{Captures, Regex};
use serde_json::Value;
use stage_model::show::Fields;
use std::sync::LazyLock;
use toml_edit::{DocumentMut, Item, Table, TableLike};

pub const SERVER: &str = "stage";

/// With the key under which the servers are listed.
#[derive(Clone, Copy)]
pub enum Format {
    Json(&'static str),
    Toml(&'static str),
}

type Parsed<T> = Result<T, String>;

impl Format {
    /// Null if there is none.
    pub fn entry(self, text: &str) -> Parsed<Value> {
        let (key, document) = match self {
            Format::Json(key) => (key, parse_json(text)?.to_serde_value().unwrap_or_default()),
            Format::Toml(key) => {
                (key, toml_edit::de::from_document(parse_toml(text)?).map_err(|error| error.message().to_owned())?)
            }
        };
        Ok(document[key][SERVER].clone())
    }

    /// Sets these fields of the entry, removes those that are null, and leaves its others.
    pub fn merge(self, text: &str, fields: &Value) -> Parsed<String> {
        let (Format::Json(key) | Format::Toml(key)) = self;
        let patch = stage_model::fields! { key: { SERVER: fields } };
        match self {
            Format::Json(_) => {
                let root = parse_json(text)?;
                merge_json(&root.object_value_or_create().ok_or("it is not a JSON object")?, &patch)?;
                Ok(unmask(&root.to_string()))
            }
            Format::Toml(_) => {
                let mut document = parse_toml(text)?;
                merge_toml(document.as_table_mut(), &patch)?;
                Ok(document.to_string())
            }
        }
    }

    pub fn remove(self, text: &str) -> Parsed<String> {
        match self {
            Format::Json(key) => {
                let root = parse_json(text)?;
                let servers = root.object_value().and_then(|root| in_force(&root, key)?.object_value());
                if let Some(entry) = servers.and_then(|servers| in_force(&servers, SERVER)) {
                    entry.remove();
                }
                Ok(unmask(&root.to_string()))
            }
            Format::Toml(key) => {
                let mut document = parse_toml(text)?;
                document.as_table_mut().get_mut(key).and_then(Item::as_table_like_mut).map(|all| all.remove(SERVER));
                Ok(document.to_string())
            }
        }
    }
}

/// Takes comments and trailing commas, as the agents do, and nothing looser.
fn parse_json(text: &str) -> Parsed<CstRootNode> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(&mask(text), &options).map_err(|error| error.to_string())
}

/// Passes over whole surrogate pairs and escaped backslashes, and captures the digits of what [`mask`] hides.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\\(?:u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|\\|u((?i:d[89a-f][0-9a-f]{2})|FDD0))")
        .expect("valid")
});

/// JavaScript writes half a surrogate pair where it cut an emoji, and the parser refuses that. So its digits become
/// plain text, behind the escape of a character that no text has.
fn mask(text: &str) -> String {
    rewrite_escapes(text, |digits| format!("\\uFDD0{digits}"))
}

fn unmask(text: &str) -> String {
    rewrite_escapes(text, |_| "\\u".into())
}

fn rewrite_escapes(text: &str, rewrite: impl Fn(&str) -> String) -> String {
    let each = |escape: &Captures| escape.get(1).map_or_else(|| escape[0].into(), |digits| rewrite(digits.as_str()));
    ESCAPE.replace_all(text, each).into()
}

/// Of two members with one name, JavaScript keeps the last.
fn in_force(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    let name = |member: &CstObjectProp| member.name()?.decoded_value().ok();
    object.properties().into_iter().rfind(|member| name(member).is_some_and(|name| name == key))
}

/// The library's own message quotes the line, which may hold a secret.
fn parse_toml(text: &str) -> Parsed<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = text.get(..error.span().unwrap_or_default().start).unwrap_or_default();
        format!("{} on line {}", error.message(), before.matches('\n').count() + 1)
    })
}

fn merge_json(object: &CstObject, patch: &Fields) -> Parsed<()> {
    for (key, value) in patch {
        let input = match value {
            Value::Object(fields) => {
                let member =
                    in_force(object, key).unwrap_or_else(|| object.append(key, CstInputValue::Object(Vec::new())));
                let inner = member.object_value().ok_or(format!("{key} is not an object"))?;
                inner.ensure_multiline();
                merge_json(&inner, fields)?;
                continue;
            }
            Value::Null => {
                in_force(object, key).into_iter().for_each(CstObjectProp::remove);
                continue;
            }
            Value::Array(items) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().into(),
            text => CstInputValue::from(text.as_str().unwrap_or_default()),
        };
        match in_force(object, key) {
            Some(property) => property.set_value(input),
            None => drop(object.append(key, input)),
        }
    }
    Ok(())
}

fn merge_toml(table: &mut dyn TableLike, patch: &Fields) -> Parsed<()> {
    for (key, value) in patch {
        let mut input: toml_edit::Value = match value {
            Value::Object(fields) => {
                if !table.contains_key(key) {
                    let mut inner = Table::new();
                    inner.set_implicit(true);
                    table.insert(key, inner.into());
                }
                merge_toml(
                    table.get_mut(key).and_then(Item::as_table_like_mut).ok_or(format!("{key} is not a table"))?,
                    fields,
                )?;
                continue;
            }
            Value::Null => {
                table.remove(key);
                continue;
            }
            Value::Array(items) => {
                // What stays keeps its place and its comments.
                let mut list = table.get(key).and_then(Item::as_array).cloned().unwrap_or_default();
                list.retain(|old| old.as_str().is_none_or(|old| items.contains(&old.into())));
                for item in items.iter().filter_map(Value::as_str) {
                    if !list.iter().any(|old| old.as_str() == Some(item)) {
                        list.push(item);
                    }
                }
                list.into()
            }
            text => text.as_str().unwrap_or_default().into(),
        };
        match table.get_mut(key).and_then(Item::as_value_mut) {
            Some(old) => {
                *input.decor_mut() = old.decor().clone();
                *old = input;
            }
            None => drop(table.insert(key, input.into())),
        }
    }
    Ok(())
}
