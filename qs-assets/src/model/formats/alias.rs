//! Quake's `.mdl`: a header, skins, texture coordinates, triangles, then frames.
//!
//! A frame is one pose or a timed group of them. A pose is a box, a name and a byte for each
//! coordinate of each vertex, which the header's scale and offset turn into units.

use glam::{U8Vec3, Vec3};
use nom::Parser;
use nom::bytes::complete::take;
use nom::number::complete::{le_f32, le_u32};

use super::parts::{around, array};
use crate::binary::{next, next_items, records, until_nul, vec3};
use crate::error::at_most;
use crate::limits::model::MAX_ANIMATIONS;
use crate::{AnimatedModel, Animation, Cause, Mesh, ModelFormat};

const VERSION: u32 = 6;
const SINGLE: u32 = 0;
const GROUP: u32 = 1;
/// Some early tools wrote a group's kind with its bytes reversed.
const GROUP_SWAPPED: u32 = GROUP.swap_bytes();
const USUAL_INTERVAL: f32 = 0.1;

/// What comes before the frames.
struct Front<'a> {
    scale: Vec3,
    offset: Vec3,
    vertices: u32,
    frame_count: u32,
    coordinates: &'a [u8],
    triangles: &'a [u8],
}

impl<'a> Front<'a> {
    fn parse(input: &mut &'a [u8]) -> Result<Self, Cause> {
        let version = next(input, "header", le_u32)?;
        if version != VERSION {
            return Err(Cause::Unsupported(format!("unsupported Quake model version {version}")));
        }
        let (scale, offset, _radius, _eyes) = next(input, "header", (vec3, vec3, le_f32, vec3))?;
        let (skin_count, width, height) = next(input, "header", (le_u32, le_u32, le_u32))?;
        let (vertices, triangles, frame_count) = next(input, "header", (le_u32, le_u32, le_u32))?;
        let (_sync, _flags, _size) = next(input, "header", (le_u32, le_u32, le_f32))?;
        if [skin_count, width, height, triangles, frame_count].contains(&0) || vertices < 3 {
            return Err(Cause::damaged("header", "a model needs a skin, a triangle and a frame"));
        }

        at_most("frames", frame_count, MAX_ANIMATIONS)?;
        for _ in 0..skin_count {
            skip_skin(input, (width as usize).saturating_mul(height as usize))?;
        }
        let coordinates = next_items(input, "texture coordinates", vertices, 12)?;
        let triangles = next_items(input, "triangles", triangles, 16)?;
        Ok(Self { scale, offset, vertices, frame_count, coordinates, triangles })
    }
}

/// Reads what follows the magic number. As in FTE, the bounds are those of the first frame.
pub(in crate::model) fn parse(mut input: &[u8]) -> Result<AnimatedModel, Cause> {
    let input = &mut input;
    let Front { scale, offset, vertices, frame_count, coordinates, .. } = Front::parse(input)?;
    let mut corners = Vec::new();
    let first = frame(input, vertices, |vertex| corners.push(vertex))?;
    let others = (1..frame_count).map(|_| frame(input, vertices, drop));
    let frames = [Ok(first)].into_iter().chain(others).collect::<Result<_, _>>()?;
    // FTE's server makes room for a copy of each vertex on a seam, and leaves it at the origin.
    let has_seam = coordinates.chunks_exact(12).any(|vertex| vertex[..4] != [0; 4]);
    let corners = corners.iter().map(|corner| corner.as_vec3() * scale + offset);
    let bounds = around(corners.chain(has_seam.then_some(Vec3::ZERO)));
    Ok(AnimatedModel::new(ModelFormat::Quake, bounds, frames))
}

pub(in crate::model) fn mesh(mut input: &[u8]) -> Result<Mesh, Cause> {
    let (input, mut mesh) = (&mut input, Mesh::default());
    let Front { scale, offset, vertices, frame_count, triangles, .. } = Front::parse(input)?;
    let triangle = (le_u32, array(le_u32)).map(|(_faces_front, corners)| corners);
    mesh.add_part(None, 0..vertices, records(triangles, "triangles", 16, triangle)?)?;
    Mesh::has_room(input.len() / 4)?;
    for _ in 0..frame_count {
        mesh.first_poses.push(mesh.points.len() as u32 / vertices);
        frame(input, vertices, |vertex| mesh.points.push(vertex.as_vec3() * scale + offset))?;
    }
    Ok(mesh)
}

fn skip_skin(input: &mut &[u8], pixels: usize) -> Result<(), Cause> {
    let mut pictures = 1;
    if next(input, "skins", le_u32)? != SINGLE {
        pictures = next(input, "skins", le_u32)?;
        next_items(input, "skins", pictures, size_of::<f32>())?;
    }
    next_items(input, "skins", pictures, pixels).map(drop)
}

/// Reads a frame and hands over each of its vertices. The boxes that frames state are often wrong.
/// As in FTE, every pose of a group lasts as long as the first.
fn frame(
    input: &mut &[u8],
    vertices: u32,
    mut visit: impl FnMut(U8Vec3),
) -> Result<Animation, Cause> {
    let (pose_count, rate) = match next(input, "frames", le_u32)? {
        SINGLE => (1, 0.0),
        GROUP | GROUP_SWAPPED => {
            let (count, _box) = next(input, "frames", (le_u32, take(8_usize)))?;
            let intervals = next_items(input, "frames", count, size_of::<f32>())?;
            let first = intervals.first_chunk().copied().map(f32::from_le_bytes);
            (count, first.filter(|&seconds| seconds > 0.0).unwrap_or(USUAL_INTERVAL).recip())
        }
        kind => return Err(Cause::damaged("frames", format!("unknown kind of frame {kind}"))),
    };
    let mut first_name = None;
    for _ in 0..pose_count {
        let (_box, name) = next(input, "frames", (take(8_usize), take(16_usize)))?;
        first_name.get_or_insert(until_nul(name));
        for &[x, y, z, _normal] in next_items(input, "frames", vertices, 4)?.as_chunks().0 {
            visit(U8Vec3::new(x, y, z));
        }
    }
    Ok(Animation::new(first_name.unwrap_or_default(), 0, pose_count, rate, rate > 0.0))
}
