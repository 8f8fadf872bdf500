//! Whether a file already holds a value, however it spells it.

use stage_value::Value;

use crate::text::scan::decode;

/// Larger values are taken to differ rather than compared.
pub const LARGEST_COMPARED: usize = 1 << 20;

/// Files hold single-precision properties either at their shortest or widened to double.
fn same_number(a: f64, b: f64) -> bool {
    let widened = |short: f64, long: f64| f64::from(short as f32) == long && crate::transform::tidy(long) == short;
    a == b || widened(a, b) || widened(b, a) || a.is_nan() && b.is_nan()
}

/// A dictionary takes a String and a StringName for one key.
fn same_key(a: &Value, b: &Value) -> bool {
    a.as_str().map_or_else(|| same(a, b), |text| b.as_str() == Some(text))
}

pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => same_number(*a, *b),
        (Value::Math(of_a, a), Value::Math(of_b, b)) => {
            of_a == of_b && a.iter().zip(b).all(|(a, b)| same_number(*a, *b))
        }
        (Value::Array { items: a, .. }, Value::Array { items: b, .. }) | (Value::Packed(_, a), Value::Packed(_, b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Dictionary { entries: a, .. }, Value::Dictionary { entries: b, .. }) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_key(&a.0, &b.0) && same(&a.1, &b.1))
        }
        _ => a == b,
    }
}

pub fn spells(raw: &str, value: &Value) -> bool {
    raw.len() <= LARGEST_COMPARED && decode(raw).is_ok_and(|held| same(&held, value))
}

/// Keeps the old spelling of each number that stays the same, such as `-0`.
pub fn respell(new: &str, old: &str) -> Option<String> {
    let ((name, new), (_, old)) = (new.strip_suffix(')')?.split_once('(')?, old.strip_suffix(')')?.split_once('(')?);
    let pick = |(new, old): (&str, &str)| {
        let unchanged = same_number(new.parse().ok()?, old.parse().ok()?);
        Some(if unchanged { old } else { new }.to_owned())
    };
    let numbers: Vec<String> = new.split(", ").zip(old.split(", ")).map(pick).collect::<Option<_>>()?;
    (numbers.len() == new.split(", ").count()).then(|| format!("{name}({})", numbers.join(", ")))
}
