//! Arithmetic and comparison as GDScript's users expect them: whole and fractional numbers mix, whole ones stay exact,
//! and comparing unlike things is a mistake.

use cel::common::ast::operators as cel_names;
use cel::{Context, ExecutionError, Value};
use std::cmp::Ordering;

type Outcome = Result<Value, ExecutionError>;
type Binary = fn(Value, Value) -> Outcome;

/// CEL's name for each, and the function that takes its place.
const BINARY: [(&str, &str, Binary); 14] = [
    (cel_names::ADD, "add", add),
    (cel_names::SUBSTRACT, "subtract", |a, b| calculate(a, b, i64::checked_sub, |a, b| a - b)),
    (cel_names::MULTIPLY, "multiply", |a, b| calculate(a, b, i64::checked_mul, |a, b| a * b)),
    (cel_names::DIVIDE, "divide", |a, b| calculate(a, b, exact_quotient, |a, b| a / b)),
    (cel_names::MODULO, "remainder", |a, b| calculate(a, b, i64::checked_rem, |a, b| a % b)),
    ("min", "min", |a, b| calculate(a, b, |a, b| Some(a.min(b)), f64::min)),
    ("max", "max", |a, b| calculate(a, b, |a, b| Some(a.max(b)), f64::max)),
    (cel_names::EQUALS, "equals", |a, b| Ok(equal(&a, &b)?.into())),
    (cel_names::NOT_EQUALS, "differs", |a, b| Ok((!equal(&a, &b)?).into())),
    (cel_names::LESS, "less", |a, b| Ok(order(&a, &b)?.is_some_and(Ordering::is_lt).into())),
    (cel_names::LESS_EQUALS, "at_most", |a, b| Ok(order(&a, &b)?.is_some_and(Ordering::is_le).into())),
    (cel_names::GREATER, "greater", |a, b| Ok(order(&a, &b)?.is_some_and(Ordering::is_gt).into())),
    (cel_names::GREATER_EQUALS, "at_least", |a, b| Ok(order(&a, &b)?.is_some_and(Ordering::is_ge).into())),
    (cel_names::IN, "is_in", is_in),
];

pub fn replacement(operator: &str) -> Option<&'static str> {
    BINARY.iter().find(|(cel_name, ..)| *cel_name == operator).map(|(_, name, _)| *name)
}

pub fn functions() -> Context<'static, 'static> {
    let mut context = Context::default();
    let absolute = |value: Value| calculate(value, Value::Int(0), |a, _| a.checked_abs(), |a, _| a.abs());
    let mut added = vec![context.add_function("abs", absolute)];
    added
        .extend(BINARY.map(|(_, name, function)| context.add_function(name, move |a: Value, b: Value| function(a, b))));
    assert!(added.iter().all(Result::is_ok), "CEL has none of these names");
    context
}

fn fractional(value: &Value) -> Option<f64> {
    match value {
        Value::Int(whole) => Some(*whole as f64),
        Value::Float(number) => Some(*number),
        _ => None,
    }
}

fn sort_of(value: &Value) -> &'static str {
    match value {
        Value::Int(_) | Value::Float(_) => "a number",
        Value::String(_) => "text",
        Value::Bool(_) => "true or false",
        Value::List(_) => "a list or vector",
        Value::Null => "null",
        _ => "an object",
    }
}

fn unlike<T>(verb: &str, a: &Value, b: &Value) -> Result<T, ExecutionError> {
    Err(ExecutionError::function_error("", format!("it {verb} {} with {}", sort_of(a), sort_of(b))))
}

/// Whole where both are, unless the result cannot be.
fn calculate(a: Value, b: Value, whole: fn(i64, i64) -> Option<i64>, other: fn(f64, f64) -> f64) -> Outcome {
    if let (Value::Int(a), Value::Int(b)) = (&a, &b)
        && let Some(result) = whole(*a, *b)
    {
        return Ok(result.into());
    }
    fractional(&a).zip(fractional(&b)).map_or_else(|| unlike("calculates", &a, &b), |(a, b)| Ok(other(a, b).into()))
}

fn exact_quotient(a: i64, b: i64) -> Option<i64> {
    (a.checked_rem(b)? == 0).then(|| a / b)
}

fn add(a: Value, b: Value) -> Outcome {
    match (&a, &b) {
        (Value::String(start), Value::String(end)) => Ok(format!("{start}{end}").into()),
        (Value::List(start), Value::List(end)) => Ok([&start[..], &end[..]].concat().into()),
        _ => calculate(a, b, i64::checked_add, |a, b| a + b),
    }
}

/// `None` beside NaN.
fn order(a: &Value, b: &Value) -> Result<Option<Ordering>, ExecutionError> {
    // A tie as doubles may hide a difference in the last digits.
    let mixed = |whole: i64, other: f64| {
        Some((whole as f64).partial_cmp(&other)?.then(i128::from(whole).cmp(&(other as i128))))
    };
    Ok(match (a, b) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        (Value::Int(a), Value::Float(b)) => mixed(*a, *b),
        (Value::Float(a), Value::Int(b)) => mixed(*b, *a).map(Ordering::reverse),
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        (Value::Bool(a), Value::Bool(b)) => Some(a.cmp(b)),
        _ => return unlike("compares", a, b),
    })
}

fn equal(a: &Value, b: &Value) -> Result<bool, ExecutionError> {
    match (a, b) {
        (Value::Null, _) | (_, Value::Null) | (Value::Map(_), Value::Map(_)) => Ok(a == b),
        // A list may hold anything, so unlike items only differ.
        (Value::List(a), Value::List(b)) => {
            Ok(a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| equal(a, b) == Ok(true)))
        }
        _ => Ok(order(a, b)? == Some(Ordering::Equal)),
    }
}

fn is_in(item: Value, collection: Value) -> Outcome {
    let members: Vec<Value> = match &collection {
        Value::List(items) => items.to_vec(),
        Value::Map(map) => map.map.keys().map(Value::from).collect(),
        _ => return unlike("searches", &collection, &item),
    };
    let mut matches: Vec<_> = members.iter().map(|member| equal(&item, member)).collect();
    match matches.pop_if(|last| last.is_err()) {
        Some(Err(error)) if matches.iter().all(Result::is_err) => Err(error),
        _ => Ok(matches.contains(&Ok(true)).into()),
    }
}
