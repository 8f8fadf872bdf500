//! Parameters that take any JSON.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stage_model::Failure;

/// Marks the schema of a [`Free`] value.
pub const FREE_MARK: &str = "x-free";

/// A value whose type only the game knows. Advertised as a string, which every client can send; taken as any JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Free(pub serde_json::Value);

impl Free {
    /// A string as it is, anything else as JSON.
    pub fn text(&self) -> String {
        self.0.as_str().map_or_else(|| self.0.to_string(), String::from)
    }

    /// Of "a node or a point": the coordinates, or `None` for a node.
    pub fn point(&self) -> Result<Option<Vec<f32>>, Failure> {
        let text = self.text();
        if self.0.is_number() || !(text.starts_with(['[', '{']) || (text.starts_with("Vector") && text.ends_with(')')))
        {
            return Ok(None);
        }
        let as_kind = |kind| match stage_value::convert(&self.0, &stage_value::Type::of(kind)) {
            Ok(stage_value::Value::Math(_, numbers)) if numbers.iter().all(|number| number.is_finite()) => {
                Some(numbers)
            }
            _ => None,
        };
        match as_kind(stage_value::Kind::Vector3).or_else(|| as_kind(stage_value::Kind::Vector2)) {
            Some(numbers) => Ok(Some(numbers.into_iter().map(|number| number as f32).collect())),
            None => Err(Failure::wrong_call(format!(
                "A point is \"[x, y]\" or \"[x, y, z]\", not {}.",
                stage_model::show::shorten(&text, 60)
            ))),
        }
    }
}

impl JsonSchema for Free {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Free".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "string", FREE_MARK: true })
    }
}
