//! Typed values, and their spelling in Godot's text.

use std::fmt::{self, Display, Formatter, Write};

use serde_json::{Map, Value as Json};

use crate::{Kind, Type};

/// `Display` spells it as `var_to_str` and scene files do; `{:#}` keeps it on one line.
/// That text is fit for `str_to_var` when [`Value::is_plain`].
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    String(String),
    StringName(String),
    NodePath(String),
    /// A vector, rectangle, matrix or colour: its numbers in the order of Godot's text, a basis by rows.
    Math(Kind, Vec<f64>),
    Packed(Kind, Vec<Value>),
    /// `element` is [`Type::Any`] in an untyped array.
    Array {
        element: Type,
        items: Vec<Value>,
    },
    Dictionary {
        types: Box<(Type, Type)>,
        entries: Vec<(Value, Value)>,
    },
    /// Something that only the caller can load, build or find. It must check the result against `classes`.
    Object {
        classes: String,
        object: Object,
    },
    /// Any other constructor in a file, such as `ExtResource("1")`. [`crate::convert`] never returns one.
    Call(String, Vec<Value>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Object {
    /// A `res://`, `uid://` or `user://` path.
    Path(String),
    /// `{"type": CLASS, …}`; the properties are as the user wrote them.
    Inline { class: String, properties: Map<String, Json> },
    /// A node reference.
    Node(String),
}

impl Value {
    pub fn array(items: Vec<Value>) -> Value {
        Value::Array { element: Type::Any, items }
    }

    pub fn dictionary(entries: Vec<(Value, Value)>) -> Value {
        Value::Dictionary { types: Box::new((Type::Any, Type::Any)), entries }
    }

    /// A computed vector, matrix or colour, cut to the single precision that the engine keeps.
    pub(crate) fn single(kind: Kind, numbers: impl IntoIterator<Item = f32>) -> Value {
        // Through text, so that 0.1 stays 0.1 instead of 0.10000000149.
        Value::Math(kind, numbers.into_iter().map(|n| n.to_string().parse().unwrap_or(f64::NAN)).collect())
    }

    /// Whether it holds no object and no container typed by a class.
    pub fn is_plain(&self) -> bool {
        let plain = |of: &Type| of.kind() != Kind::Object;
        match self {
            Value::Object { .. } | Value::Call(..) => false,
            Value::Array { element, items } => plain(element) && items.iter().all(Value::is_plain),
            Value::Dictionary { types, entries } => {
                plain(&types.0) && plain(&types.1) && entries.iter().all(|(k, v)| k.is_plain() && v.is_plain())
            }
            _ => true,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::String(text) | Value::StringName(text) | Value::NodePath(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_i64(&self) -> Option<i64> {
        if let Value::Int(number) = self { Some(*number) } else { None }
    }

    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Value::Int(number) => Some(*number as f64),
            Value::Float(number) => Some(*number),
            _ => None,
        }
    }

    pub(crate) fn from_json(json: &Json) -> Value {
        match json {
            Json::Null => Value::Nil,
            Json::Bool(flag) => Value::Bool(*flag),
            Json::Number(n) => n.as_i64().map_or_else(|| Value::Float(n.as_f64().unwrap_or(f64::NAN)), Value::Int),
            Json::String(text) => Value::String(text.clone()),
            Json::Array(items) => Value::array(items.iter().map(Value::from_json).collect()),
            Json::Object(map) => {
                Value::dictionary(map.iter().map(|(k, v)| (Value::String(k.clone()), Value::from_json(v))).collect())
            }
        }
    }

    /// JSON that converts back to this value: what JSON cannot say becomes a Godot literal in a string.
    pub(crate) fn to_json(&self) -> Json {
        match self {
            Value::Nil => Json::Null,
            Value::Bool(flag) => (*flag).into(),
            Value::Int(number) => (*number).into(),
            Value::Float(number) if number.is_finite() => (*number).into(),
            Value::String(text) => text.as_str().into(),
            Value::Array { items, .. } => items.iter().map(Value::to_json).collect(),
            Value::Dictionary { entries, .. } if entries.iter().all(|(key, _)| matches!(key, Value::String(_))) => {
                entries.iter().map(|(key, value)| (key.as_str().unwrap_or_default(), value.to_json())).collect()
            }
            other => format!("{other:#}").into(),
        }
    }
}

/// Text as a string literal on one line.
pub fn quote(text: &str) -> String {
    format!("{:#}", Quoted(text))
}

struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for c in self.0.chars() {
            match c {
                '"' => f.write_str("\\\""),
                '\\' => f.write_str("\\\\"),
                '\r' => f.write_str("\\r"),
                '\n' if f.alternate() => f.write_str("\\n"),
                c => f.write_char(c),
            }?;
        }
        f.write_char('"')
    }
}

/// A number inside a constructor, where whole ones have no fraction.
fn write_number(f: &mut Formatter<'_>, number: f64) -> fmt::Result {
    match number {
        n if n.is_nan() => f.write_str("nan"),
        f64::INFINITY => f.write_str("inf"),
        f64::NEG_INFINITY => f.write_str("-inf"),
        0.0 => f.write_str("0"),
        n if (1e-4..1e15).contains(&n.abs()) => write!(f, "{n}"),
        n => {
            let text = format!("{n:e}");
            let (digits, exponent) = text.split_once('e').ok_or(fmt::Error)?;
            write!(f, "{digits}e{:+03}", exponent.parse::<i32>().map_err(|_| fmt::Error)?)
        }
    }
}

fn write_list<T>(
    f: &mut Formatter<'_>,
    items: &[T],
    separator: &str,
    mut write: impl FnMut(&T, &mut Formatter<'_>) -> fmt::Result,
) -> fmt::Result {
    items.iter().enumerate().try_for_each(|(at, item)| {
        f.write_str(if at == 0 { "" } else { separator })?;
        write(item, f)
    })
}

fn write_packed_item(item: &Value, f: &mut Formatter<'_>) -> fmt::Result {
    match item {
        Value::Float(number) => write_number(f, *number),
        Value::Math(_, numbers) => write_list(f, numbers, ", ", |n, f| write_number(f, *n)),
        other => write!(f, "{other:#}"),
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Value::Nil => f.write_str("null"),
            Value::Bool(flag) => write!(f, "{flag}"),
            Value::Int(number) => write!(f, "{number}"),
            Value::Float(number) => {
                write_number(f, *number)?;
                f.write_str(if number.fract() == 0.0 && number.abs() < 1e15 { ".0" } else { "" })
            }
            Value::String(text) => Quoted(text).fmt(f),
            Value::StringName(text) => write!(f, "&{:#}", Quoted(text)),
            Value::NodePath(text) | Value::Object { object: Object::Node(text), .. } => {
                write!(f, "NodePath({:#})", Quoted(text))
            }
            Value::Math(kind, _) => {
                write!(f, "{}(", kind.name())?;
                write_packed_item(self, f)?;
                f.write_char(')')
            }
            Value::Packed(kind, items) => {
                write!(f, "{}(", kind.name())?;
                write_list(f, items, ", ", write_packed_item)?;
                f.write_char(')')
            }
            Value::Array { element, items } => {
                let typed = *element != Type::Any;
                if typed {
                    write!(f, "Array[{element}](")?;
                }
                f.write_char('[')?;
                write_list(f, items, ", ", Value::fmt)?;
                f.write_str(if typed { "])" } else { "]" })
            }
            Value::Dictionary { types, entries } => {
                let typed = **types != (Type::Any, Type::Any);
                if typed {
                    write!(f, "Dictionary[{}, {}](", types.0, types.1)?;
                }
                let (edge, separator) = if f.alternate() || entries.is_empty() { ("", ", ") } else { ("\n", ",\n") };
                write!(f, "{{{edge}")?;
                write_list(f, entries, separator, |(key, value), f| {
                    key.fmt(f)?;
                    f.write_str(": ")?;
                    value.fmt(f)
                })?;
                write!(f, "{edge}}}{}", if typed { ")" } else { "" })
            }
            Value::Object { object: Object::Path(path), .. } => write!(f, "Resource({:#})", Quoted(path)),
            Value::Object { object: Object::Inline { class, properties }, .. } => {
                write!(f, "Object({class}")?;
                for (name, value) in properties {
                    write!(f, ",{:#}:{:#}", Quoted(name), Value::from_json(value))?;
                }
                f.write_char(')')
            }
            Value::Call(name, arguments) => {
                write!(f, "{name}(")?;
                write_list(f, arguments, ", ", Value::fmt)?;
                f.write_char(')')
            }
        }
    }
}
