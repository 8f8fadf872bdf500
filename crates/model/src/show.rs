//! How numbers and text look in a reply.

use serde_json::Value;
use std::borrow::Cow;

pub type Fields = serde_json::Map<String, Value>;

/// Builds [`Fields`] from JSON object syntax.
#[macro_export]
macro_rules! fields {
    ($($json:tt)*) => {
        match ::serde_json::json!({ $($json)* }) {
            ::serde_json::Value::Object(fields) => fields,
            _ => unreachable!("braces make an object"),
        }
    };
}

/// A number as it is; whole ones lose their `.0`, and those that JSON lacks become strings.
pub fn number(value: f64) -> Value {
    if value.is_nan() {
        "NaN".into()
    } else if value.is_infinite() {
        if value > 0.0 { "INF" } else { "-INF" }.into()
    } else if value.fract() == 0.0 && value.abs() < 1e15 {
        (value as i64).into()
    } else {
        value.into()
    }
}

/// The inverse of [`number`].
pub fn as_number(value: &Value) -> Option<f64> {
    match value.as_str() {
        Some("NaN") => Some(f64::NAN),
        Some("INF") => Some(f64::INFINITY),
        Some("-INF") => Some(f64::NEG_INFINITY),
        _ => value.as_f64(),
    }
}

/// The shortest decimal that is still this `f32`: 0.1, not 0.10000000149.
pub fn single(value: f32) -> Value {
    number(value.to_string().parse().unwrap_or(f64::NAN))
}

pub fn rounded(value: impl Into<f64>, decimals: i32) -> Value {
    let (value, factor) = (value.into(), 10f64.powi(decimals));
    number(if value.abs() < 1e15 { (value * factor).round() / factor } else { value })
}

/// Three decimals, or three digits of a value that would otherwise pass for zero.
pub fn significant(value: f64) -> Value {
    let small = value != 0.0 && value.abs() < 0.1;
    rounded(value, if small { (2 - value.abs().log10().floor() as i32).min(12) } else { 3 })
}

pub fn vector(components: &[f32], decimals: i32) -> Value {
    components.iter().map(|component| rounded(*component, decimals)).collect()
}

/// At most `limit` characters, and an ellipsis where more followed.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
