//! Declared types, read from the entries of Godot's property and argument lists.

use std::fmt;

use crate::Kind;

const HINT_ENUM: i64 = 2;
const HINT_FLAGS: i64 = 6;
const HINT_LAYERS: [i64; 7] = [7, 8, 9, 10, 11, 12, 37];
const HINT_RESOURCE_TYPE: i64 = 17;
const HINT_TYPE_STRING: i64 = 23;
const HINT_ARRAY_TYPE: i64 = 31;
const HINT_NODE_TYPE: i64 = 34;
const HINT_DICTIONARY_TYPE: i64 = 38;

/// What an object-typed slot is known to hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Resource,
    Node,
    /// Only the class is declared; the value's own form decides.
    Unknown,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Type {
    Any,
    /// A scalar, text, vector, matrix, colour or packed array.
    Plain(Kind),
    Enum(Vec<(String, i64)>),
    Flags(Vec<(String, i64)>),
    /// A bit mask that may also be given as a list of layer numbers.
    Layers,
    /// A String or StringName limited to these texts.
    Choice(Kind, Vec<String>),
    /// `classes` is as Godot gives it: empty, one name, or names joined by commas, where `-Name` excludes.
    Object {
        role: Role,
        classes: String,
    },
    Array(Box<Type>),
    Dictionary(Box<Type>, Box<Type>),
}

impl Type {
    /// From the `type`, `hint`, `hint_string` and `class_name` of a property or argument.
    pub fn from_property(variant_type: i64, hint: i64, hint_string: &str, class_name: &str) -> Type {
        let inner = |text: &str| match hint {
            HINT_TYPE_STRING | HINT_ARRAY_TYPE | HINT_DICTIONARY_TYPE => Type::from_element_hint(text),
            _ => Type::Any,
        };
        let listed = !hint_string.is_empty();
        match Kind::from_ordinal(variant_type).unwrap_or(Kind::Nil) {
            Kind::Nil => Type::Any,
            Kind::Int if hint == HINT_ENUM && listed => Type::Enum(options(hint_string, |_, last| last + 1)),
            Kind::Int if hint == HINT_FLAGS && listed => Type::Flags(options(hint_string, |at, _| 1 << at.min(62))),
            Kind::Int if HINT_LAYERS.contains(&hint) => Type::Layers,
            kind @ (Kind::String | Kind::StringName) if hint == HINT_ENUM && listed => {
                Type::Choice(kind, hint_string.split(',').map(str::to_owned).collect())
            }
            Kind::Object => match hint {
                HINT_RESOURCE_TYPE => Type::Object { role: Role::Resource, classes: hint_string.into() },
                HINT_NODE_TYPE => Type::Object { role: Role::Node, classes: hint_string.into() },
                _ => Type::Object { role: Role::Unknown, classes: class_name.into() },
            },
            Kind::Array => Type::Array(inner(hint_string).into()),
            Kind::Dictionary => {
                let (key, value) = hint_string.split_once(';').unwrap_or_default();
                Type::Dictionary(inner(key).into(), inner(value).into())
            }
            kind => Type::Plain(kind),
        }
    }

    /// A kind with no hint.
    pub fn of(kind: Kind) -> Type {
        Type::from_property(kind as i64, 0, "", "")
    }

    /// An element's type is spelt `TYPE/HINT:HINT_STRING` when exported, and by name otherwise.
    fn from_element_hint(text: &str) -> Type {
        if let Some((numbers, hint_string)) = text.split_once(':') {
            let (ordinal, hint) = numbers.split_once('/').unwrap_or((numbers, "0"));
            if let (Ok(ordinal), Ok(hint)) = (ordinal.parse(), hint.parse()) {
                return Type::from_property(ordinal, hint, hint_string, "");
            }
        }
        match Kind::from_name(text) {
            Some(kind) => Type::of(kind),
            None if text.is_empty() || text == "Variant" => Type::Any,
            // Only enums have dotted names.
            None if text.contains('.') => Type::Plain(Kind::Int),
            None => Type::Object { role: Role::Unknown, classes: text.into() },
        }
    }

    /// The Variant type of its values; `Nil` for any.
    pub fn kind(&self) -> Kind {
        match self {
            Type::Any => Kind::Nil,
            Type::Plain(kind) | Type::Choice(kind, _) => *kind,
            Type::Enum(_) | Type::Flags(_) | Type::Layers => Kind::Int,
            Type::Object { .. } => Kind::Object,
            Type::Array(_) => Kind::Array,
            Type::Dictionary(..) => Kind::Dictionary,
        }
    }
}

/// The name as it stands between the brackets of `Array[…]`.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Type::Any => "Variant",
            Type::Object { classes, .. } if !classes.is_empty() => classes,
            other => other.kind().name(),
        })
    }
}

/// Reads `A,B:5,C`. `implied` numbers an entry from its place and the number before it.
fn options(list: &str, implied: impl Fn(usize, i64) -> i64) -> Vec<(String, i64)> {
    let mut last = -1;
    let numbered = list.split(',').enumerate().map(|(at, entry)| {
        let explicit = entry.rsplit_once(':').and_then(|(name, number)| Some((name, number.trim().parse().ok()?)));
        let (name, number) = explicit.unwrap_or_else(|| (entry, implied(at, last.min(i64::MAX - 1))));
        last = number;
        (name.trim().to_owned(), number)
    });
    numbered.collect()
}
