//! The tool that answers with a picture.

use super::{GameTool, Listing};
use crate::shot::Side;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stage_model::{Result, refuse};

pub const TOOLS: &[Listing] = &[Listing::of::<ScreenshotQuery>()];

const DEFAULT_SIZE: u32 = 1024;
const SMALLEST_SIZE: u32 = 32;
/// Some model APIs refuse a longer side.
const LARGEST_SIZE: u32 = 2000;

impl GameTool for ScreenshotQuery {
    const NAME: &str = "screenshot";
    const DESCRIPTION: &str = "A picture of the screen, or a map of colliders, velocities and trails, which needs \
        no display. Labels are node references.";
    const BUDGET: usize = 400;

    fn check(&self) -> Result<()> {
        if let Some(size) = self.max_size.filter(|size| *size < SMALLEST_SIZE) {
            refuse!("`max_size` must be {SMALLEST_SIZE} or more, not {size}.");
        }
        if let Some(radius) = self.radius.filter(|radius| !(0.01..=1e9).contains(radius)) {
            refuse!("`radius` must be from 0.01 to 1e9, not {radius}.");
        }
        if self.view == Subject::Screen && (self.from.is_some() || self.radius.is_some()) {
            refuse!("`from` and `radius` are for the map. Add view: \"map\".");
        }
        Ok(())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ScreenshotQuery {
    /// Default: screen
    ///
    /// screen: what the player sees. map: a plan that Stage draws
    pub view: Subject,
    /// Crop to it, or centre the map on it
    pub node: Option<String>,
    /// Name the nodes. Default: on a map
    pub labels: Option<bool>,
    /// Pixels. Default 1024
    pub max_size: Option<u32>,
    /// 3D map
    pub from: Option<Side>,
    /// Of the map
    pub radius: Option<f32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    #[default]
    Screen,
    Map,
}

impl ScreenshotQuery {
    pub fn longest_side(&self) -> u32 {
        self.max_size.unwrap_or(DEFAULT_SIZE).min(LARGEST_SIZE)
    }

    pub fn wants_labels(&self) -> bool {
        self.labels.unwrap_or(self.view == Subject::Map)
    }
}
