//! Parameter schemas, in the plain form that every MCP client accepts.
//!
//! A parameter's doc comment is its description. Agents pay for each token, and get the first paragraph; `--help` and
//! the reference show all of it.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::Value;
use stage_model::show::Fields;
use stage_wire::free::FREE_MARK;

const ADVERTISED: [&str; 6] = ["type", "description", "enum", "items", "properties", "required"];

pub fn of<P: JsonSchema>() -> Fields {
    generated(SchemaGenerator::into_root_schema_for::<P>)
}

pub fn generated(generate: fn(SchemaGenerator) -> Schema) -> Fields {
    let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut schema = generate(generator).as_object().cloned().unwrap_or_default();
    schema.shift_remove("description");
    visit(&mut schema, &|schema| {
        // Absence is expressed by `required`.
        if let Some(Value::Array(types)) = schema.get("type") {
            schema["type"] = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
        }
        if let Some(Value::Array(values)) = schema.get_mut("enum") {
            values.retain(|value| !value.is_null());
        }
    });
    schema
}

/// Without what only Stage's own checks and people read.
pub fn advertised(mut schema: Fields) -> Fields {
    visit(&mut schema, &|schema| {
        if let Some(Value::String(description)) = schema.get_mut("description") {
            description.truncate(description.find("\n\n").unwrap_or(description.len()));
        }
        schema.retain(|keyword, value| ADVERTISED.contains(&keyword.as_str()) && value != "");
    });
    schema
}

/// A parameter's whole description, on one line.
pub fn help(property: &Value) -> String {
    property["description"].as_str().unwrap_or_default().trim().replace("\n\n", ". ").replace('\n', " ")
}

pub fn is_free(schema: &Value) -> bool {
    schema.get(FREE_MARK).is_some()
}

fn visit(schema: &mut Fields, change: &dyn Fn(&mut Fields)) {
    change(schema);
    if let Some(Value::Object(items)) = schema.get_mut("items") {
        visit(items, change);
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().filter_map(Value::as_object_mut).for_each(|property| visit(property, change));
    }
}
