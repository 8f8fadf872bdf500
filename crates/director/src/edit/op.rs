//! What an op is made of: its name, its line of description, and its typed parameters.

use anyhow::{Context, Result, bail};
use serde_json::{Value as Json, json};
use stage_model::show::Fields;
use stage_value::{Kind, Type, Value, convert};

/// Declares an op by its name, the words after that name in the tool's description, and its parameters.
/// A parameter is required unless it is an `Option`.
macro_rules! op {
    (
        name: $name:literal,
        usage: $usage:literal,
        struct $op:ident { $($(#[$about:meta])* $field:ident: $type:ty),* $(,)? }
    ) => {
        pub struct $op { $($(#[$about])* $field: $type),* }

        impl $crate::edit::op::Declared for $op {
            const SIGNATURE: $crate::edit::op::Signature = $crate::edit::op::Signature {
                name: $name,
                usage: $usage,
                parameters: &[$($crate::edit::op::Parameter::of::<$type>(stringify!($field))),*],
            };

            fn read(given: &stage_model::show::Fields) -> anyhow::Result<Self> {
                Ok($op { $($field: $crate::edit::op::argument(given, stringify!($field))?),* })
            }
        }
    };
}
pub(super) use op;

/// What [`op!`] implements.
pub trait Declared: Sized {
    const SIGNATURE: Signature;

    fn read(given: &Fields) -> Result<Self>;
}

pub struct Signature {
    pub name: &'static str,
    pub usage: &'static str,
    pub parameters: &'static [Parameter],
}

pub struct Parameter {
    pub name: &'static str,
    pub schema: fn() -> Json,
}

impl Parameter {
    pub const fn of<T: Argument>(field: &'static str) -> Parameter {
        Parameter { name: key_of(field), schema: T::schema }
    }
}

/// The parameter `type` is the field `r#type`.
const fn key_of(field: &str) -> &str {
    if let [b'r', b'#', ..] = field.as_bytes() { field.split_at(2).1 } else { field }
}

pub fn argument<T: Argument>(given: &Fields, field: &str) -> Result<T> {
    let key = key_of(field);
    match given.get(key) {
        None => T::absent(key),
        Some(Json::Null) => T::null(key),
        Some(value) => T::read(key, value),
    }
}

/// A type that a parameter can have.
pub trait Argument: Sized {
    /// A model may send only the fields that a schema declares. So a map with keys of its own choice goes as JSON text.
    fn schema() -> Json {
        json!({ "type": "string" })
    }

    fn read(key: &str, given: &Json) -> Result<Self>;

    fn absent(key: &str) -> Result<Self> {
        required(key, None)
    }

    /// Some clients send `null` for every parameter that they leave out.
    fn null(key: &str) -> Result<Self> {
        Self::absent(key)
    }
}

/// For a parameter that an op needs only in some cases.
pub fn required<T>(key: &str, given: Option<T>) -> Result<T> {
    given.with_context(|| format!("`{key}` is missing"))
}

pub fn typed(key: &str, given: &Json, declared: &Type) -> Result<Value> {
    convert(given, declared).with_context(|| format!("`{key}`"))
}

impl<T: Argument> Argument for Option<T> {
    fn schema() -> Json {
        T::schema()
    }

    fn read(key: &str, given: &Json) -> Result<Self> {
        T::read(key, given).map(Some)
    }

    fn absent(_: &str) -> Result<Self> {
        Ok(None)
    }
}

impl Argument for String {
    fn read(key: &str, given: &Json) -> Result<Self> {
        required(key, typed(key, given, &Type::of(Kind::String))?.as_str().map(str::to_owned))
    }
}

impl Argument for i64 {
    fn schema() -> Json {
        json!({ "type": "integer" })
    }

    fn read(key: &str, given: &Json) -> Result<Self> {
        required(key, typed(key, given, &Type::of(Kind::Int))?.as_i64())
    }
}

impl Argument for bool {
    fn schema() -> Json {
        json!({ "type": "boolean" })
    }

    fn read(key: &str, given: &Json) -> Result<Self> {
        Ok(typed(key, given, &Type::of(Kind::Bool))? == Value::Bool(true))
    }
}

/// Names, none of them empty.
impl Argument for Vec<String> {
    fn schema() -> Json {
        json!({ "type": "array", "items": { "type": "string" } })
    }

    fn read(key: &str, given: &Json) -> Result<Self> {
        let name = |item: &Json| match convert(item, &Type::of(Kind::String)) {
            Ok(Value::String(name)) if !name.is_empty() => Ok(name),
            _ => bail!("`{key}` must be a list of names"),
        };
        list(given).iter().map(name).collect()
    }
}

/// Values of any type.
impl Argument for Vec<Value> {
    fn read(key: &str, given: &Json) -> Result<Self> {
        Ok(match typed(key, given, &Type::of(Kind::Array))? {
            Value::Array { items, .. } => items,
            _ => Vec::new(),
        })
    }
}

impl Argument for Fields {
    fn read(key: &str, given: &Json) -> Result<Self> {
        object(given).with_context(|| format!("`{key}`"))
    }
}

/// As it was sent, for the handler to read.
impl Argument for Json {
    fn read(_: &str, given: &Json) -> Result<Self> {
        Ok(given.clone())
    }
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
