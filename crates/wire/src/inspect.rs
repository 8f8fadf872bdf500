//! The parameters of `spatial_inspect`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct InspectQuery {
    pub node: String,
    /// Default: all, or none with properties
    #[serde(default)]
    pub include: Vec<Section>,
    /// Any, also position:y or shape:radius. Runs getters
    #[serde(default)]
    pub properties: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    Transform,
    Ui,
    State,
    Physics,
    Animation,
    Navigation,
    Timer,
    Camera,
    Audio,
    NonDefault,
    Signals,
    Children,
    Resources,
}

impl InspectQuery {
    pub fn wants(&self, section: Section) -> bool {
        self.include.contains(&section) || (self.include.is_empty() && self.properties.is_empty())
    }
}
