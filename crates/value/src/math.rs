//! Vectors, rectangles, matrices and colours, from their many spellings.

use crate::convert::{coerce, mismatch};
use crate::{Error, Kind, Type, Value};

pub fn coerce_math(given: &Value, kind: Kind) -> Result<Value, Error> {
    let members = kind.members();
    let refuse = || {
        let names: Vec<_> = members.iter().map(|(name, _)| *name).collect();
        mismatch(given, &format!("{} ({} numbers, or {{{}}})", kind.name(), kind.width(), names.join(", ")))
    };
    let mut parts: Vec<&Value> = match given {
        Value::Math(from, _) if *from == kind => return Ok(given.clone()),
        Value::Math(from, numbers) if from.name().trim_end_matches('i') == kind.name().trim_end_matches('i') => {
            return coerce_math(&Value::array(numbers.iter().copied().map(Value::Float).collect()), kind);
        }
        Value::Array { items, .. } => items.iter().collect(),
        Value::Dictionary { entries, .. } => {
            let member = |name: &str| entries.iter().find(|(key, _)| key.as_str() == Some(name)).map(|(_, v)| v);
            let found: Vec<_> = members.iter().map_while(|(name, _)| member(name)).collect();
            if found.len() != entries.len() {
                return Err(refuse());
            }
            found
        }
        _ => return Err(refuse()),
    };
    if kind == Kind::Color && parts.len() == 3 {
        parts.push(&Value::Int(1));
    }
    let scalar = if kind.is_integral() { Kind::Int } else { Kind::Float };
    let kinds: Vec<Kind> = match parts.len() {
        count if count == kind.width() => vec![scalar; count],
        count if count == members.len() => members.iter().map(|(_, kind)| *kind).collect(),
        4 if kind == Kind::Transform3D => vec![Kind::Vector3; 4],
        _ => return Err(refuse()),
    };
    let mut numbers = Vec::with_capacity(kind.width());
    for (part, part_kind) in parts.iter().zip(&kinds) {
        match coerce(part, &Type::Plain(*part_kind)) {
            Ok(Value::Math(_, inner)) => numbers.extend(inner),
            Ok(number) => numbers.extend(number.as_f64()),
            Err(_) if *part_kind != scalar => return Err(refuse()),
            Err(error) => return Err(error),
        }
    }
    if scalar == Kind::Int && numbers.iter().any(|n| f64::from(*n as i32) != *n) {
        return Err(mismatch(given, &format!("{} (32-bit numbers)", kind.name())));
    }
    // Axes are columns, and Godot's text has rows.
    if matches!(kind, Kind::Basis | Kind::Transform3D) && kinds[0] == Kind::Vector3 {
        [(1, 3), (2, 6), (5, 7)].into_iter().for_each(|(a, b)| numbers.swap(a, b));
    }
    Ok(Value::Math(kind, numbers))
}

/// A colour's name or hex code, or a constant such as `Vector3.UP`.
pub fn named(text: &str, kind: Kind) -> Option<Value> {
    let text = text.trim();
    let constant = text.strip_prefix(kind.name()).and_then(|rest| rest.strip_prefix('.'));
    if kind == Kind::Color {
        return colour(constant.unwrap_or(text));
    }
    let numbers: &[f64] = match (kind.name().trim_end_matches('i'), constant?) {
        ("Vector2" | "Vector3" | "Vector4", "ZERO") => &[0.0; 4],
        ("Vector2" | "Vector3" | "Vector4", "ONE") => &[1.0; 4],
        ("Vector2" | "Vector3", "LEFT") => &[-1.0, 0.0, 0.0],
        ("Vector2" | "Vector3", "RIGHT") => &[1.0, 0.0, 0.0],
        ("Vector2", "DOWN") | ("Vector3", "UP") => &[0.0, 1.0, 0.0],
        ("Vector2", "UP") | ("Vector3", "DOWN") => &[0.0, -1.0, 0.0],
        ("Vector3", "FORWARD") => &[0.0, 0.0, -1.0],
        ("Vector3", "BACK") => &[0.0, 0.0, 1.0],
        ("Quaternion", "IDENTITY") => &[0.0, 0.0, 0.0, 1.0],
        ("Transform2D", "IDENTITY") => &[1.0, 0.0, 0.0, 1.0, 0.0, 0.0],
        ("Basis" | "Transform3D", "IDENTITY") => &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0],
        _ => return None,
    };
    Some(Value::Math(kind, numbers[..kind.width()].to_vec()))
}

fn colour(text: &str) -> Option<Value> {
    let name = text.to_lowercase().replace([' ', '_', '-'], "");
    // Godot's names are X11's, which differ from the web's in these.
    let css = match name.as_str() {
        "green" => "#00ff00",
        "gray" | "grey" => "#bebebe",
        "maroon" => "#b03060",
        "purple" => "#a020f0",
        "transparent" => "#ffffff00",
        "navyblue" => "navy",
        "lightgoldenrod" => "lightgoldenrodyellow",
        "webgreen" | "webgray" | "webmaroon" | "webpurple" => &name[3..],
        _ if text.contains('(') => text,
        other => other,
    };
    csscolorparser::parse(css).ok().map(|colour| Value::single(Kind::Color, colour.to_array()))
}
