//! One entry of `ops`, and its parameters.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Map, Value as Json};
use stage_value::{Kind, Type, Value, convert};

use crate::did_you_mean;

pub type Fields = Map<String, Json>;

/// Each op with its parameters.
pub const OPS: [(&str, &[&str]); 13] = [
    ("scene_create", &["type", "inherits", "name", "script", "groups", "properties"]),
    ("node_add", &["parent", "type", "scene", "name", "index", "script", "groups", "properties"]),
    ("node_set", &["node", "properties"]),
    ("node_remove", &["node"]),
    ("node_rename", &["node", "name"]),
    ("node_move", &["node", "parent", "index", "keep_local"]),
    ("node_duplicate", &["node", "name", "parent", "properties"]),
    ("groups_set", &["node", "groups", "add", "remove"]),
    ("script_set", &["node", "script", "properties"]),
    ("signal_connect", &["from", "signal", "to", "method", "binds", "unbinds", "flags"]),
    ("signal_disconnect", &["from", "signal", "to", "method"]),
    ("resource_set", &["node", "property", "id", "type", "properties"]),
    ("project_set", &["settings", "input", "autoloads", "layers"]),
];

pub struct Op {
    pub name: &'static str,
    pub fields: Fields,
}

/// An object, which may have been sent as a string.
pub fn object(given: &Json) -> Result<Fields> {
    match given {
        Json::Object(fields) => Ok(fields.clone()),
        Json::String(text) => serde_json::from_str(text).context("expected an object"),
        _ => bail!("expected an object"),
    }
}

/// A list, which may have been sent as a string, or one item in its place.
pub fn list(given: &Json) -> Vec<Json> {
    match given {
        Json::Array(items) => items.clone(),
        Json::String(text) => serde_json::from_str(text).unwrap_or_else(|_| vec![given.clone()]),
        _ => vec![given.clone()],
    }
}

impl Op {
    pub fn parse(given: &Json) -> Result<Op> {
        let mut fields = object(given)?;
        let names = || OPS.iter().map(|(name, _)| *name);
        let all = || names().collect::<Vec<_>>().join(", ");
        let Some(Json::String(wanted)) = fields.shift_remove("op") else { bail!("`op` must be one of {}", all()) };
        let (name, parameters) = OPS.into_iter().find(|(name, _)| *name == wanted).ok_or_else(|| {
            anyhow!("there is no op `{wanted}`; there are {}{}", all(), did_you_mean(&wanted, names()))
        })?;
        if let Some((unknown, _)) =
            fields.iter().find(|(key, value)| !parameters.contains(&key.as_str()) && !value.is_null())
        {
            let near = did_you_mean(unknown, parameters.iter().copied());
            bail!("{name} has no parameter `{unknown}`; it takes {}{near}", parameters.join(", "));
        }
        Ok(Op { name, fields })
    }

    pub fn get(&self, key: &str) -> Option<&Json> {
        self.fields.get(key).filter(|value| !value.is_null())
    }

    pub fn typed(&self, key: &str, declared: &Type) -> Result<Option<Value>> {
        self.get(key).map(|given| convert(given, declared).with_context(|| format!("`{key}`"))).transpose()
    }

    pub fn text(&self, key: &str) -> Result<Option<String>> {
        Ok(self.typed(key, &Type::of(Kind::String))?.and_then(|value| value.as_str().map(str::to_owned)))
    }

    pub fn required(&self, key: &str) -> Result<String> {
        self.text(key)?.with_context(|| format!("`{key}` is missing"))
    }

    pub fn int(&self, key: &str) -> Result<Option<i64>> {
        Ok(self.typed(key, &Type::of(Kind::Int))?.and_then(|value| value.as_i64()))
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.typed(key, &Type::of(Kind::Bool))? == Some(Value::Bool(true)))
    }

    pub fn object(&self, key: &str) -> Result<Fields> {
        self.get(key).map_or(Ok(Fields::new()), |given| object(given).with_context(|| format!("`{key}`")))
    }

    pub fn names(&self, key: &str) -> Result<Option<Vec<String>>> {
        let name = |item: &Json| match convert(item, &Type::of(Kind::String)) {
            Ok(Value::String(name)) if !name.is_empty() => Ok(name),
            _ => bail!("`{key}` must be a list of names"),
        };
        self.get(key).map(|given| list(given).iter().map(name).collect()).transpose()
    }
}
