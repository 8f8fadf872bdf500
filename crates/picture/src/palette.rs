//! Colours.

use stage_wire::shot::Ink;

#[derive(Clone, Copy)]
pub struct Colour {
    pub rgb: [u8; 3],
    pub opacity: f32,
}

const fn hex(rgb: u32) -> Colour {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Colour { rgb: [red, green, blue], opacity: 1.0 }
}

pub const MARGIN: Colour = hex(0x0d1117);
pub const PAPER: Colour = hex(0x141a23);
pub const TEXT: Colour = hex(0xe6edf3);
pub const FAINT_TEXT: Colour = hex(0x93a0b1);
pub const SOLID: Colour = hex(0x3d4b5f);
/// Solids in 3D, from the farthest to the nearest.
pub const RELIEF: [Colour; 2] = [hex(0x222c3b), hex(0x566680)];
/// Solids in 3D where the map cuts through them.
pub const SECTION: Colour = hex(0x8492a8);

impl Colour {
    pub fn faded(self, opacity: f32) -> Self {
        Self { opacity, ..self }
    }

    pub fn mixed(self, other: Self, share: f32) -> Self {
        let mix = |channel: usize| f32::from(self.rgb[channel]) * (1.0 - share) + f32::from(other.rgb[channel]) * share;
        Self { rgb: [0, 1, 2].map(|channel| mix(channel) as u8), ..self }
    }
}

pub fn colour(ink: Ink) -> Colour {
    hex(match ink {
        Ink::Decor => 0x4d7a68,
        Ink::Visual => 0xa8a29a,
        Ink::Solid => 0xb4c2d6,
        Ink::OneWay => 0x5eead4,
        Ink::Disabled => 0xff7b72,
        Ink::Area => 0x7ee787,
        Ink::Rigid => 0xffa657,
        Ink::Character => 0x58c4ff,
        Ink::Control => 0xd2a8ff,
        Ink::Camera => 0xf2dc6d,
    })
}

pub fn legend(ink: Ink) -> &'static str {
    match ink {
        Ink::Decor => "decor",
        Ink::Visual => "visual",
        Ink::Solid => "static",
        Ink::OneWay => "one-way",
        Ink::Disabled => "disabled",
        Ink::Area => "area",
        Ink::Rigid => "rigid",
        Ink::Character => "character",
        Ink::Control => "control",
        Ink::Camera => "camera",
    }
}
