//! A value's type where no declaration gives it.

use serde_json::Value as Json;
use stage_value::{Kind, Role, Type, Value, convert};

use crate::text::scan::decode;

fn any_resource() -> Type {
    Type::Object { role: Role::Resource, classes: String::new() }
}

/// The type to try for a property that may only come into being by being set.
pub fn guess(given: &Json) -> Type {
    if convert(given, &any_resource()).is_ok_and(|value| value != Value::Nil) { any_resource() } else { Type::Any }
}

/// The type of a value in a file.
pub fn type_of(raw: &str) -> Type {
    let constructor = raw.split(['(', '[']).next().and_then(Kind::from_name);
    match (raw.as_bytes()[0], constructor) {
        (b'"', _) => Type::of(Kind::String),
        (b'&', _) => Type::of(Kind::StringName),
        (b'[', _) => Type::of(Kind::Array),
        (b'{', _) => Type::of(Kind::Dictionary),
        (_, Some(kind)) => Type::of(kind),
        (_, None) => match decode(raw) {
            Ok(Value::Bool(_)) => Type::of(Kind::Bool),
            Ok(Value::Int(_)) => Type::of(Kind::Int),
            Ok(Value::Float(_)) => Type::of(Kind::Float),
            _ => any_resource(),
        },
    }
}

/// Whether `given` is how `scene_read` shows a value of this type: `[1, 2]` a vector, `1` a float, `"42"` a string.
pub fn is_shown_as(held: &Type, given: &Json) -> bool {
    let is_text = matches!(held.kind(), Kind::String | Kind::StringName | Kind::NodePath);
    let fits = match convert(given, &Type::Any) {
        Ok(Value::String(_) | Value::Int(_) | Value::Float(_) | Value::Bool(_)) if is_text => given.is_string(),
        Ok(Value::Int(_)) => held.kind() == Kind::Float,
        Ok(Value::Array { .. }) => held.kind().width() > 1 || held.kind().element().is_some(),
        _ => false,
    };
    fits && convert(given, held).is_ok()
}
