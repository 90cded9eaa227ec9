//! The corners and triangles of one face.

use glam::{Vec2, Vec3};
use qs_collision::Plane;

/// A corner of a [`Face`](crate::Face).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Vertex {
    /// Where it is, in its model's space.
    pub position: Vec3,
    /// The way that the surface faces there.
    pub normal: Vec3,
    /// The directions of the texture's right and up, along the surface.
    pub tangents: [Vec3; 2],
    /// Its place on the texture, whose width and height are 1.
    pub texture: Vec2,
    /// Its place on a Quake 3 lightmap. Other formats leave that to the renderer, and give zero.
    pub lightmap: Vec2,
    /// Red, green and blue, from 0 to 1.
    pub colour: Vec3,
}

/// One face, as a format's reader hands it over.
#[derive(Debug, Default)]
pub(in crate::map) struct Mesh {
    pub texture: usize,
    /// What it faces, if it is flat.
    pub plane: Option<Plane>,
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
}

/// The direction, rounded as in FTE. No length gives no direction.
pub(in crate::map) fn unit(vector: Vec3) -> Vec3 {
    let length = vector.length();
    if length == 0.0 { vector } else { vector * (1.0 / length) }
}

/// A face as a search reads it.
#[derive(Clone, Copy)]
pub(super) struct Outline<'a> {
    pub plane: Option<Plane>,
    pub vertices: &'a [Vertex],
    pub triangles: &'a [[u32; 3]],
}
