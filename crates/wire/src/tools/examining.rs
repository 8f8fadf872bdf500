//! The tools that answer one question about a game.

use super::{GameTool, Listing};
use crate::free::Free;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use stage_model::filter::Filter;
use stage_model::log::LogQuery;
use stage_model::show::shorten;
use stage_model::{Result, refuse};

pub const TOOLS: &[Listing] = &[
    Listing::of::<InspectQuery>(),
    Listing::of::<SpatialQuery>(),
    Listing::of::<DiagnoseQuery>(),
    Listing::of::<LogQuery>(),
];

impl GameTool for InspectQuery {
    const NAME: &str = "spatial_inspect";
    const DESCRIPTION: &str = "One node in depth: script variables (state), what it stands on and touches, \
        connections, or properties by name.";
    const BUDGET: usize = 1000;
}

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

impl GameTool for SpatialQuery {
    const NAME: &str = "spatial_query";
    const DESCRIPTION: &str = "Ask the live world. area: the box from..to, or an Area's overlaps. path_distance: by \
        navmesh. relationship: bearing, line of sight. tiles: map of cells, and where the ledge ends.";

    /// A parameter that the query would not use is refused, since the answer would seem to honour it.
    fn check(&self) -> Result<()> {
        use QueryType::*;
        let kind = serde_json::to_value(self.query_type).unwrap_or_default();
        let lists = &[Nearest, Radius, Area][..];
        for (name, given, used_by) in [
            ("to", self.to.is_some(), &[Area, Raycast, PathDistance, Relationship, Tiles][..]),
            ("k", self.k.is_some(), lists),
            ("radius", self.radius.is_some(), &[Nearest, Radius, Area, Tiles]),
            ("collision_mask", self.collision_mask.is_some(), &[Raycast, Relationship, Tiles]),
            ("class_filter", !self.filter.class_filter.is_empty(), lists),
            ("groups", !self.filter.groups.is_empty(), lists),
            ("offset", self.offset > 0, &[Nearest, Radius, Area, PathDistance]),
        ] {
            if given && !used_by.contains(&self.query_type) {
                refuse!("{kind} takes no `{name}`. Leave it out.");
            }
        }
        Target::new("from", &self.from)?;
        self.to.iter().try_for_each(|to| Target::new("to", to).map(drop))?;
        match (self.query_type, self.radius, &self.to) {
            (_, Some(radius), _) if radius < 0.0 => refuse!("`radius` must be 0 or more, not {radius}."),
            _ if self.k == Some(0) => refuse!("`k` must be 1 or more."),
            (Radius, None, _) => refuse!("{kind} needs `radius`."),
            (Area, Some(_), Some(_)) => refuse!("{kind} takes `to` for a box or `radius` for a sphere, not both."),
            (Raycast | PathDistance | Relationship, _, None) => refuse!("{kind} needs `to`: a node or a point."),
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum QueryType {
    Nearest,
    Radius,
    Area,
    Raycast,
    PathDistance,
    Relationship,
    Tiles,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SpatialQuery {
    pub query_type: QueryType,
    /// Node, "[x,y]" or "[x,y,z]"
    pub from: Free,
    /// Like from
    ///
    /// The target, a box's other corner, or the map for tiles
    pub to: Option<Free>,
    /// Most results
    ///
    /// Default 5 for nearest, else all
    pub k: Option<usize>,
    /// In world units
    pub radius: Option<f32>,
    /// Bits, for rays
    ///
    /// Default: all layers, or for the ground the body's own mask
    pub collision_mask: Option<u32>,
    #[serde(flatten)]
    pub filter: Filter,
    /// Items to skip
    ///
    /// Continues a cut list
    #[serde(default)]
    pub offset: usize,
}

/// What `from` or `to` names.
pub enum Target {
    Node(String),
    Point(Vec<f32>),
}

impl Target {
    pub fn new(name: &str, Free(given): &Free) -> Result<Self> {
        let written = |text: &str| ["[", "{", "(", "Vector2(", "Vector3("].iter().any(|start| text.starts_with(start));
        let coordinates: Option<Vec<f64>> = match given {
            Value::String(text) if written(text) => match serde_json::from_str(text) {
                Ok(json) => return Self::new(name, &Free(json)),
                Err(_) => {
                    let inner = text.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
                    inner.and_then(|inner| inner.split(',').map(|number| number.trim().parse().ok()).collect())
                }
            },
            Value::String(text) => return Ok(Target::Node(text.clone())),
            Value::Number(number) => return Ok(Target::Node(number.to_string())),
            Value::Array(items) => items.iter().map(Value::as_f64).collect(),
            Value::Object(axes) if axes.len() <= 3 => {
                ["x", "y", "z"][..axes.len()].iter().map(|axis| axes.get(*axis)?.as_f64()).collect()
            }
            _ => None,
        };
        match (coordinates, given) {
            (Some(point), _) if (2..=3).contains(&point.len()) && point.iter().all(|axis| axis.abs() < 1e9) => {
                Ok(Target::Point(point.into_iter().map(|axis| axis as f32).collect()))
            }
            // A node's name may start with a bracket.
            (None, Value::String(text)) if !text.contains(',') => Ok(Target::Node(text.clone())),
            _ => refuse!(
                "`{name}` is a node, \"[x, y]\" or \"[x, y, z]\" with each below 1e9, not {}.",
                shorten(&given.to_string(), 60)
            ),
        }
    }
}

impl GameTool for DiagnoseQuery {
    const NAME: &str = "diagnose";
    const DESCRIPTION: &str = "Why a node does not collide, show or take a click: the property at fault and its \
        fix. No question: sweep the scene for faults.";
    const BUDGET: usize = 600;

    fn check(&self) -> Result<()> {
        if self.other.is_some() && self.question != Some(Question::Collision) {
            refuse!("`other` goes with question \"collision\" only.");
        }
        if self.question.is_some() && self.node.is_none() {
            refuse!("A question needs `node`. Leave both out to sweep the scene.");
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    Collision,
    Visibility,
    Click,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DiagnoseQuery {
    pub question: Option<Question>,
    pub node: Option<String>,
    /// What node should collide with
    pub other: Option<String>,
    /// Items to skip
    ///
    /// Continues a cut list
    pub offset: usize,
}

impl GameTool for LogQuery {
    const NAME: &str = "logs";
    const DESCRIPTION: &str = "Prints, warnings and errors, with file, line and backtrace. Works after a crash.";
}
