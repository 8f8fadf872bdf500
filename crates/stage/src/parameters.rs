//! Reads arguments as real clients send them, and refuses what is not in the schema.

pub mod schema;

use schema::is_free;
use serde_json::Value;
use stage_model::show::{Fields, shorten};
use stage_model::{Failure, Result, refuse, suggest};

/// Well below the depth at which the game could no longer read the call.
const MAX_NESTING: usize = 64;
/// Each is read of, or tried on, every node or frame.
const MAX_NAMES: usize = 256;

/// Nulls are dropped, and values sent as strings get their declared type.
pub fn understand(arguments: Fields, schema: &Fields) -> Result<Fields> {
    let Some(Value::Object(properties)) = schema.get("properties") else { return Ok(arguments) };
    let mut understood = Fields::new();
    for (name, value) in arguments.into_iter().filter(|(_, value)| !value.is_null()) {
        let Some(property) = properties.get(&name) else {
            return Err(Failure::wrong_call(suggest::unknown(
                "parameter",
                &name,
                properties.keys().map(String::as_str),
            )));
        };
        if value != "null" || (property["type"] == "string" && property.get("enum").is_none()) {
            let value = coerce(&name, value, property)?;
            understood.insert(name, value);
        }
    }
    for name in schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str) {
        if !understood.contains_key(name) {
            let choices = choices(&properties[name]).collect::<Vec<_>>().join(", ");
            refuse!("`{name}` is required{}{choices}.", if choices.is_empty() { "" } else { ": " });
        }
    }
    Ok(understood)
}

fn choices(schema: &Value) -> impl Iterator<Item = &str> {
    schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn nesting(value: &Value) -> usize {
    let inner = match value {
        Value::Array(items) => items.iter().map(nesting).max(),
        Value::Object(fields) => fields.values().map(nesting).max(),
        _ => return 0,
    };
    1 + inner.unwrap_or(0)
}

fn coerce(name: &str, given: Value, schema: &Value) -> Result<Value> {
    if is_free(schema) {
        if nesting(&given) > MAX_NESTING {
            refuse!("`{name}` is nested more than {MAX_NESTING} levels deep.");
        }
        return Ok(given);
    }
    let declared = schema["type"].as_str().unwrap_or_default();
    let value = match &given {
        Value::String(text) if declared != "string" => serde_json::from_str(text).unwrap_or_else(|_| given.clone()),
        Value::Number(_) | Value::Bool(_) if declared == "string" => given.to_string().into(),
        _ => given.clone(),
    };
    let lists_names = name != "args" && schema["items"]["type"] != "object";
    match (declared, value) {
        ("string", Value::String(text))
            if schema.get("enum").is_some() && !choices(schema).any(|choice| choice == text) =>
        {
            Err(Failure::wrong_call(suggest::unknown(&format!("`{name}`"), &text, choices(schema))))
        }
        ("integer", Value::Number(number)) if number.as_f64().is_some_and(|number| number.fract() == 0.0) => {
            let whole = number.as_f64().unwrap_or_default() as i64;
            match schema["minimum"].as_i64() {
                Some(minimum) if whole < minimum => refuse!("`{name}` must be {minimum} or more, not {number}."),
                _ => Ok(whole.into()),
            }
        }
        ("number", Value::Number(number)) if number.as_f64().is_some_and(|number| (number as f32).is_infinite()) => {
            refuse!("`{name}` must be between -3.4e38 and 3.4e38, not {number}.")
        }
        ("array", Value::Array(items)) if items.len() > MAX_NAMES && lists_names => {
            refuse!("`{name}` takes at most {MAX_NAMES} items.")
        }
        ("array", Value::Array(items)) => items.into_iter().map(|item| coerce(name, item, &schema["items"])).collect(),
        ("array", Value::String(text)) if lists_names => coerce(name, text.split(',').map(str::trim).collect(), schema),
        ("array", _) => Ok(vec![coerce(name, given, &schema["items"])?].into()),
        ("object", Value::Object(fields)) => {
            Ok(understand(fields, schema.as_object().unwrap_or(&Fields::new()))?.into())
        }
        ("string", value @ Value::String(_))
        | ("number", value @ Value::Number(_))
        | ("boolean", value @ Value::Bool(_)) => Ok(value),
        _ => {
            let wanted = match declared {
                "integer" => "a whole number",
                "number" => "a number",
                "boolean" => "true or false",
                "object" => "an object",
                _ => "a string",
            };
            refuse!("`{name}` takes {wanted}, not {}.", shorten(&given.to_string(), 60))
        }
    }
}
