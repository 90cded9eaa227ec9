//! What became of a moving box.

use glam::Vec3;

use crate::{Contents, Plane};

/// What a side of a brush, or a patch, is made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Surface {
    /// Quake 3's surface flags, such as 2 for slick and 4 for sky.
    pub flags: u32,
    /// The number of its texture in the map.
    pub texture: u32,
}

impl Surface {
    /// A surface with these flags and this texture.
    pub const fn new(flags: u32, texture: u32) -> Self {
        Self { flags, texture }
    }
}

/// The [`Hitbox`](crate::Hitbox) that a move met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct HitboxHit {
    /// Its place among the boxes that were given.
    pub index: u16,
    /// Its bone.
    pub bone: u16,
    /// Its part of the body.
    pub group: i32,
    /// The side entered: +x, +y, +z, −x, −y or −z, from 0. `None` if the move began inside.
    pub side: Option<u8>,
}

/// How a [`Sweep`](crate::Sweep) ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// How much of the move was made: 1 if nothing was hit.
    pub fraction: f32,
    /// Where the box stopped, 1/32 of a unit short of what it hit.
    pub end: Vec3,
    /// What was hit, or zeros. The normal is in the world's axes and the distance in the hull's.
    pub plane: Plane,
    /// What the plane is made of, if it is a brush's or a patch's.
    pub surface: Option<Surface>,
    /// The last contents met that the mask stops. For a move of no length, whatever is there.
    pub contents: Contents,
    /// The move never left the solid.
    pub all_solid: bool,
    /// The move began in a solid.
    pub start_solid: bool,
    /// The move passed through air.
    pub in_open: bool,
    /// The move passed through a fluid.
    pub in_water: bool,
    /// The hitbox that was met, by [`Sweep::against_hitboxes`](crate::Sweep::against_hitboxes).
    pub hitbox: Option<HitboxHit>,
}

impl Trace {
    /// A move that reached `end` through open air.
    #[inline]
    pub fn clear(end: Vec3) -> Self {
        Self { all_solid: false, ..Self::refused(end) }
    }

    /// What FTE gives for a move that it does not try.
    #[inline]
    pub(crate) fn refused(end: Vec3) -> Self {
        Self { in_open: true, ..Self::unwalked(end) }
    }

    /// A trace before it meets its first leaf.
    #[inline]
    pub(crate) fn unwalked(end: Vec3) -> Self {
        Self {
            fraction: 1.0,
            end,
            plane: Plane::default(),
            surface: None,
            contents: Contents::empty(),
            all_solid: true,
            start_solid: false,
            in_open: false,
            in_water: false,
            hitbox: None,
        }
    }
}
