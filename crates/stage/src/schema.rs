//! Parameter schemas, in the plain form that every MCP client accepts.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;
use stage_model::show::Fields;
use stage_wire::message::FREE_MARK;

const ADVERTISED: [&str; 6] = ["type", "description", "enum", "items", "properties", "required"];

pub fn of<P: JsonSchema>() -> Fields {
    let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut schema = generator.into_root_schema_for::<P>().as_object().cloned().unwrap_or_default();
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

/// Without what only Stage's own checks read.
pub fn advertised(mut schema: Fields) -> Fields {
    visit(&mut schema, &|schema| schema.retain(|keyword, _| ADVERTISED.contains(&keyword.as_str())));
    schema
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
