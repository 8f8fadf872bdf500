//! The pixels or geometry that the probe hands over for a screenshot to be drawn.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glam::{Affine3A, Mat3, Vec2, Vec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stage_model::node::NodeId;
use stage_model::{Doing, Result};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Top,
    Front,
    Side,
}

impl Side {
    /// The world's axes, with their signs, that run to the right, down, and away from the viewer.
    pub fn axes(self) -> [(&'static str, f32); 3] {
        match self {
            Side::Top => [("x", 1.0), ("z", 1.0), ("y", -1.0)],
            Side::Front => [("x", 1.0), ("y", -1.0), ("z", -1.0)],
            Side::Side => [("z", 1.0), ("y", -1.0), ("x", 1.0)],
        }
    }

    /// Turns the world into a sheet, whose x, y and z are those [`Self::axes`].
    pub fn to_sheet(self) -> Mat3 {
        let rows = self.axes().map(|(axis, sign)| ["x", "y", "z"].map(|name| if name == axis { sign } else { 0.0 }));
        Mat3::from_cols_array_2d(&rows).transpose()
    }
}

/// The axes of a 2D sheet.
pub const FLAT_AXES: [(&str, f32); 3] = [("x", 1.0), ("y", 1.0), ("z", 1.0)];

#[derive(Serialize, Deserialize)]
pub enum Shot {
    Screen(Screen),
    Map(Plan),
}

impl Shot {
    /// As JSON, this many numbers would take longer to send than to draw.
    pub fn pack(&self) -> Result<String> {
        Ok(STANDARD.encode(postcard::to_stdvec(self).doing("pack the picture")?))
    }

    pub fn unpack(packed: &str) -> Result<Self> {
        postcard::from_bytes(&STANDARD.decode(packed).doing("read the picture")?).doing("read the picture")
    }
}

#[derive(Serialize, Deserialize)]
pub struct Screen {
    pub size: [u32; 2],
    /// RGB or RGBA, row by row.
    #[serde(with = "serde_bytes")]
    pub pixels: Vec<u8>,
    /// Most important first.
    pub tags: Vec<Tag>,
}

/// A node as it lies in a [`Screen`].
#[derive(Serialize, Deserialize)]
pub struct Tag {
    pub name: Name,
    pub ink: Ink,
    pub corners: [Vec2; 2],
}

/// Two references to one node.
#[derive(Clone, Serialize, Deserialize)]
pub struct Name {
    pub key: String,
    /// For a key that is too long to draw, or in a script that the font lacks.
    pub serial: u64,
    /// Scenery, or one more of a kind: worth a label only where that is in nothing's way.
    pub minor: bool,
}

/// What something is, in the order of painting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Ink {
    /// Tiles and grid cells that do not collide.
    Decor,
    Visual,
    Solid,
    OneWay,
    Disabled,
    Area,
    Rigid,
    Character,
    Control,
    Camera,
}

/// A world, in the coordinates of a sheet: see [`Side::to_sheet`].
#[derive(Serialize, Deserialize)]
pub struct Plan {
    /// `None` in 2D.
    pub from: Option<Side>,
    pub area: [Vec2; 2],
    /// In 3D, the middle of what the map is about. Solids that would hide it are cut away.
    pub focus: Vec3,
    pub shapes: Vec<Shape>,
    pub figures: Vec<Figure>,
    /// Most important first.
    pub marks: Vec<Mark>,
    /// The corners of what each camera sees.
    pub sights: Vec<Vec<Vec3>>,
    /// Figures that were over the limit.
    pub left_out: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Shape {
    pub form: Form,
    pub points: Vec<Vec3>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Form {
    Polygon,
    /// Two points each.
    Segments,
    /// The convex body around the points.
    Hull,
    /// Three points each, clockwise from outside.
    Triangles,
}

#[derive(Serialize, Deserialize)]
pub struct Figure {
    pub shape: u32,
    pub transform: Affine3A,
    pub ink: Ink,
    pub owner: NodeId,
}

#[derive(Serialize, Deserialize)]
pub struct Mark {
    pub owner: NodeId,
    pub name: Option<Name>,
    pub ink: Ink,
    pub position: Vec3,
    pub velocity: Vec3,
    /// Oldest first.
    pub trail: Vec<Vec3>,
    /// What a control shows.
    pub text: String,
}
