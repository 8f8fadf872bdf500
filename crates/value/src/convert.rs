//! Fits a value to a declared type, or refuses it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value as Json;

use crate::literal::parse_exact;
use crate::{Error, Kind, Object, Role, Type, Value, math, parse};

/// Reads `given` as the `declared` type. Nothing is rounded, cut or guessed: what does not fit is an error.
pub fn convert(given: &Json, declared: &Type) -> Result<Value, Error> {
    let (Json::String(text), Type::Any) = (given, declared) else { return coerce(&Value::from_json(given), declared) };
    // With no type to go by, text that is exactly a literal is that value: clients send free values as strings.
    match parse_exact(text) {
        Some(Value::String(quoted)) => from_text(&quoted, &Type::Plain(Kind::String)),
        Some(Value::Float(number)) if !number.is_finite() => from_text(text, declared),
        Some(Value::Call(..)) | None => from_text(text, declared),
        Some(value) => coerce(&value, declared),
    }
}

pub(crate) fn mismatch(given: &Value, wanted: &str) -> Error {
    let text = format!("{given:#}");
    let shown: String = text.chars().take(60).collect();
    Error(format!("expected {wanted}, got {shown}{}", if shown.len() < text.len() { "…" } else { "" }))
}

/// As [`convert`], for a value that has been read already.
pub fn coerce(given: &Value, declared: &Type) -> Result<Value, Error> {
    if let Value::String(text) = given {
        return from_text(text, declared);
    }
    if let Value::Call(name, arguments) = given
        && let (Some(kind @ Kind::PackedByteArray), [Value::String(encoded)]) = (Kind::from_name(name), &arguments[..])
    {
        let bytes = BASE64_STANDARD.decode(encoded).map_err(|_| mismatch(given, "bytes as numbers or in base64"))?;
        return coerce(&Value::Packed(kind, bytes.into_iter().map(|byte| Value::Int(byte.into())).collect()), declared);
    }
    match (declared, given) {
        (Type::Any, Value::Array { element, .. }) => coerce(given, &Type::Array(element.clone().into())),
        (Type::Any, Value::Dictionary { types, .. }) => {
            coerce(given, &Type::Dictionary(types.0.clone().into(), types.1.clone().into()))
        }
        (Type::Any, Value::Call(..)) => Err(mismatch(given, "a value (a resource is given by its res:// path)")),
        (Type::Any, _) => Ok(given.clone()),
        (Type::Plain(kind), _) => coerce_plain(given, *kind),
        (Type::Choice(..), Value::StringName(text)) => from_text(text, declared),
        (Type::Choice(..), Value::Int(_) | Value::Float(_) | Value::Bool(_)) => from_text(&given.to_string(), declared),
        (Type::Enum(options), _) => match whole(given) {
            Some(number) if options.iter().any(|(_, known)| *known == number) => Ok(Value::Int(number)),
            _ => Err(mismatch(given, &one_of(options))),
        },
        (Type::Flags(_), Value::Array { items, .. }) => {
            mask(items, |item| whole(&coerce(item, declared)?).ok_or_else(|| mismatch(item, "a flag")))
        }
        (Type::Layers, Value::Array { items, .. }) => mask(items, |item| match whole(item) {
            Some(layer @ 1..=32) => Ok(1 << (layer - 1)),
            _ => Err(mismatch(item, "a layer number from 1 to 32")),
        }),
        (Type::Layers, _) => match whole(given) {
            Some(bits @ 0..=0xffff_ffff) => Ok(Value::Int(bits)),
            _ => Err(mismatch(given, "a 32-bit mask, or a list of layer numbers")),
        },
        (Type::Flags(_), _) => coerce_plain(given, Kind::Int),
        (Type::Object { role, classes }, _) => coerce_object(given, *role, classes),
        (Type::Array(element), Value::Array { items, .. } | Value::Packed(_, items)) => {
            Ok(Value::Array { element: (**element).clone(), items: coerce_each(items, element)? })
        }
        (Type::Dictionary(key_type, value_type), Value::Dictionary { entries, .. }) => {
            let entry = |(key, value): &(Value, Value)| {
                let converted = coerce(key, key_type).and_then(|key| Ok((key, coerce(value, value_type)?)));
                converted.map_err(|error| Error(format!("at {key:#}: {error}")))
            };
            let entries = entries.iter().map(entry).collect::<Result<_, _>>()?;
            Ok(Value::Dictionary { types: Box::new(((**key_type).clone(), (**value_type).clone())), entries })
        }
        _ => Err(mismatch(given, declared.kind().name())),
    }
}

fn coerce_each(items: &[Value], element: &Type) -> Result<Vec<Value>, Error> {
    let each = |(at, item)| coerce(item, element).map_err(|error| Error(format!("at [{at}]: {error}")));
    items.iter().enumerate().map(each).collect()
}

fn mask(items: &[Value], bits: impl Fn(&Value) -> Result<i64, Error>) -> Result<Value, Error> {
    items.iter().try_fold(0, |all, item| Ok(all | bits(item)?)).map(Value::Int)
}

fn whole(given: &Value) -> Option<i64> {
    match given {
        Value::Int(number) => Some(*number),
        // Past 2^53 a float no longer says which integer was meant.
        Value::Float(number) if number.fract() == 0.0 && number.abs() <= 9e15 => Some(*number as i64),
        _ => None,
    }
}

fn from_text(text: &str, declared: &Type) -> Result<Value, Error> {
    if text.contains('\0') {
        return Err(Error("Godot's strings cannot hold a NUL character".into()));
    }
    let as_given = || Value::String(text.to_owned());
    match declared {
        Type::Plain(Kind::String) => Ok(as_given()),
        Type::Plain(Kind::StringName) => Ok(match parse(text) {
            Ok(name @ Value::StringName(_)) => name,
            _ => Value::StringName(text.into()),
        }),
        Type::Plain(Kind::NodePath) => Ok(match parse(text) {
            Ok(path @ Value::NodePath(_)) => path,
            _ => Value::NodePath(text.into()),
        }),
        Type::Choice(kind, choices) => {
            let value = from_text(text, &Type::Plain(*kind))?;
            // Such a property is empty until something is chosen.
            if value.as_str() == Some("") || choices.iter().any(|choice| Some(choice.as_str()) == value.as_str()) {
                return Ok(value);
            }
            Err(unknown_name(text, choices.iter().map(String::as_str), &format!("one of {}", choices.join(", "))))
        }
        // Inside JSON a string is text, unless it can only be one of Godot's constructors.
        Type::Any => {
            let head = text.split(['(', '[', '.']).next().unwrap_or_default();
            let constructor = Kind::from_name(head).filter(|_| head.len() < text.len());
            if let Some(constant) = constructor.and_then(|kind| math::named(text, kind)) {
                return Ok(constant);
            }
            if constructor.is_none() && !text.starts_with("&\"") && !text.starts_with("Resource(") {
                return Ok(as_given());
            }
            match parse_exact(text) {
                Some(Value::Call(..)) if constructor != Some(Kind::PackedByteArray) => Ok(as_given()),
                Some(value) => coerce(&value, declared),
                None => Ok(as_given()),
            }
        }
        Type::Object { role, classes } => {
            let text = text.trim();
            let object = if ["res://", "uid://", "user://"].iter().any(|scheme| text.starts_with(scheme)) {
                Object::Path(text.into())
            } else {
                match parse(text) {
                    Ok(value @ (Value::Nil | Value::NodePath(_) | Value::Dictionary { .. } | Value::Object { .. })) => {
                        return coerce(&value, declared);
                    }
                    Ok(Value::String(inner)) => return from_text(&inner, declared),
                    Err(error) if text.starts_with('{') => return Err(error),
                    _ => Object::Node(text.into()),
                }
            };
            object_in_role(object, *role, classes).ok_or_else(|| mismatch(&as_given(), wanted_object(*role)))
        }
        _ => match (parse(text), declared) {
            (Ok(Value::String(inner)), _) => from_text(&inner, declared),
            (Ok(value), Type::Enum(options)) => {
                coerce(&value, declared).or_else(|_| option(text, options).map(Value::Int))
            }
            (Ok(value), Type::Plain(Kind::Color)) if value.as_f64().is_none() => coerce(&value, declared),
            // A hex code may be all digits.
            (Ok(value), Type::Plain(Kind::Color)) => (text.len() >= 6)
                .then(|| math::named(text, Kind::Color))
                .flatten()
                .map_or_else(|| coerce(&value, declared), Ok),
            (Ok(value), _) => coerce(&value, declared),
            (Err(_), Type::Enum(options)) => option(text, options).map(Value::Int),
            (Err(_), Type::Flags(options)) => {
                text.split(['|', ',']).try_fold(0, |all, name| Ok(all | option(name, options)?)).map(Value::Int)
            }
            (Err(error), _) => math::named(text, declared.kind()).ok_or_else(|| {
                let refusal = mismatch(&as_given(), declared.kind().name());
                if text.contains(['(', '[', '{']) { Error(format!("{refusal}: {error}")) } else { refusal }
            }),
        },
    }
}

fn coerce_plain(given: &Value, kind: Kind) -> Result<Value, Error> {
    let converted = match (kind, given) {
        (Kind::Bool, Value::Bool(_)) => Some(given.clone()),
        (Kind::Bool, Value::Int(number @ (0 | 1))) => Some(Value::Bool(*number == 1)),
        (Kind::Int, _) => whole(given).map(Value::Int),
        (Kind::Float, _) => given.as_f64().map(Value::Float),
        (Kind::String | Kind::StringName | Kind::NodePath, Value::StringName(text) | Value::NodePath(text)) => {
            return from_text(text, &Type::Plain(kind));
        }
        // Some clients turn "42" into a number on the way.
        (Kind::String | Kind::StringName, Value::Int(_) | Value::Float(_) | Value::Bool(_)) => {
            return from_text(&given.to_string(), &Type::Plain(kind));
        }
        (Kind::Rid | Kind::Callable | Kind::Signal, _) => {
            return Err(Error(format!("a {} cannot be written as a value", kind.name())));
        }
        _ if kind.width() > 1 => return math::coerce_math(given, kind),
        (_, Value::Array { items, .. } | Value::Packed(_, items)) => match kind.element() {
            Some(element) => Some(coerce_packed(items, kind, element)?),
            None => None,
        },
        _ => None,
    };
    converted.ok_or_else(|| mismatch(given, kind.name()))
}

fn coerce_packed(items: &[Value], kind: Kind, element: Kind) -> Result<Value, Error> {
    let items = if element.width() > 1 && items.iter().all(|item| item.as_f64().is_some()) {
        if !items.len().is_multiple_of(element.width()) {
            return Err(Error(format!("a {} takes {} numbers for each item", kind.name(), element.width())));
        }
        let numbers = |chunk: &[Value]| chunk.iter().filter_map(Value::as_f64).collect();
        items.chunks(element.width()).map(|chunk| Value::Math(element, numbers(chunk))).collect()
    } else {
        coerce_each(items, &Type::Plain(element))?
    };
    let range = match kind {
        Kind::PackedByteArray => 0..=255,
        Kind::PackedInt32Array => i32::MIN.into()..=i32::MAX.into(),
        _ => i64::MIN..=i64::MAX,
    };
    match items.iter().find(|item| matches!(item, Value::Int(number) if !range.contains(number))) {
        Some(item) => Err(mismatch(item, &format!("{} to {} in a {}", range.start(), range.end(), kind.name()))),
        None => Ok(Value::Packed(kind, items)),
    }
}

fn wanted_object(role: Role) -> &'static str {
    match role {
        Role::Resource => "a res:// or uid:// path, {\"type\": CLASS, …} or null",
        Role::Node => "a node's path or null",
        Role::Unknown => "a node's path, a res:// path, {\"type\": CLASS, …} or null",
    }
}

fn object_in_role(object: Object, role: Role, classes: &str) -> Option<Value> {
    let wrong = if matches!(object, Object::Node(_)) { Role::Resource } else { Role::Node };
    (role != wrong && object != Object::Node(String::new())).then(|| Value::Object { classes: classes.into(), object })
}

fn coerce_object(given: &Value, role: Role, classes: &str) -> Result<Value, Error> {
    let object = match given {
        Value::Nil => return Ok(Value::Nil),
        Value::NodePath(path) => Some(Object::Node(path.clone())),
        Value::Object { object, .. } => Some(object.clone()),
        Value::Dictionary { .. } => given.to_json().as_object().cloned().and_then(|mut properties| {
            let class = properties.shift_remove("type")?.as_str()?.to_owned();
            Some(Object::Inline { class, properties })
        }),
        _ => None,
    };
    object.and_then(|object| object_in_role(object, role, classes)).ok_or_else(|| mismatch(given, wanted_object(role)))
}

/// An enum's or flag's number, by the inspector's label (`When Paused`) or the constant (`PROCESS_MODE_WHEN_PAUSED`).
fn option(name: &str, options: &[(String, i64)]) -> Result<i64, Error> {
    stage_model::enums::number_of(name, options)
        .ok_or_else(|| unknown_name(name.trim(), options.iter().map(|(label, _)| label.as_str()), &one_of(options)))
}

fn one_of(options: &[(String, i64)]) -> String {
    let listed: Vec<_> = options.iter().take(16).map(|(label, number)| format!("{label} ({number})")).collect();
    format!("one of {}{}", listed.join(", "), if options.len() > listed.len() { ", …" } else { "" })
}

fn unknown_name<'a>(name: &str, known: impl Iterator<Item = &'a str>, wanted: &str) -> Error {
    let refusal = mismatch(&Value::String(name.into()), wanted);
    match stage_model::suggest::near_misses(name, known, 1).first() {
        Some(near) => Error(format!("{refusal}. Did you mean {near}?")),
        None => refusal,
    }
}
