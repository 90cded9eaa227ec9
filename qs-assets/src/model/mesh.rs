//! The triangles of a model that moves. Few games trace against them, so they are read on demand.

use std::ops::Range;

use bstr::BString;
use glam::{Affine3, Vec3};
use qs_collision::Contents;

use super::formats::{alias, dpm, iqm, md3, zym};
use super::{AnimatedModel, ModelFormat, Posture};
use crate::error::at_most;
use crate::limits::model::{MAX_MESH_POINTS, MAX_MESH_TRIANGLES};
use crate::{Cause, Result};

/// Some of a mesh's triangles, with what a trace reports of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MeshPart {
    /// Its name, if the format gives it one.
    pub name: Option<BString>,
    /// What it is made of.
    pub contents: Contents,
    /// Its surface flags.
    pub flags: u32,
    /// Its part of the body. By default that is its own number, from 1.
    pub id: i32,
    /// Its places among the [triangles](Mesh::triangles).
    pub triangles: Range<usize>,
}

/// One bone's share in a vertex.
#[derive(Clone, Copy, Debug)]
pub(super) struct Weight {
    pub vertex: u32,
    pub bone: u32,
    pub share: f32,
    /// The vertex in the bone's axes, times the share.
    pub point: Vec3,
}

/// A model's surface.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub(super) parts: Vec<MeshPart>,
    triangles: Vec<[u32; 3]>,
    pub(super) vertex_count: u32,
    /// Every vertex of each pose in turn, unless there are weights.
    pub(super) points: Vec<Vec3>,
    /// The first pose of each animation, where the model does not know it.
    pub(super) first_poses: Vec<u32>,
    /// In order of vertex.
    pub(super) weights: Vec<Weight>,
}

impl Mesh {
    /// Reads the file that `model` was read from. As on FTE's dedicated server, an MD5 model has no
    /// triangles. A Half-Life model has hitboxes instead.
    ///
    /// # Errors
    /// If the mesh is damaged or past a limit.
    pub fn parse(model: &AnimatedModel, file: impl AsRef<[u8]>, bytes: &[u8]) -> Result<Self> {
        let mesh = match model.format {
            ModelFormat::Quake => alias::mesh(bytes.get(4..).unwrap_or_default()),
            ModelFormat::Md3 => md3::mesh(bytes),
            ModelFormat::Iqm => iqm::mesh(bytes, model),
            ModelFormat::Zym => zym::mesh(bytes),
            ModelFormat::Dpm => dpm::mesh(bytes),
            ModelFormat::Md5 | ModelFormat::Studio => Ok(Self::default()),
        };
        let fits = |mesh: Self| match mesh.vertex_count as usize <= bytes.len() {
            true => Ok(mesh),
            false => Err(Cause::damaged("vertices", "cut short")),
        };
        mesh.and_then(fits).map_err(|cause| cause.in_file(file.as_ref()))
    }

    /// Adds a part whose triangles count from the start of `vertices`.
    pub(super) fn add_part(
        &mut self,
        name: Option<&[u8]>,
        vertices: Range<u32>,
        triangles: Vec<[u32; 3]>,
    ) -> Result<(), Cause> {
        let first = self.triangles.len();
        at_most("triangles", first + triangles.len(), MAX_MESH_TRIANGLES)?;
        Self::has_room(vertices.end as usize)?;
        if triangles.as_flattened().iter().any(|&corner| corner as usize >= vertices.len()) {
            return Err(Cause::damaged("triangles", "a corner is no vertex"));
        }
        self.triangles.extend(triangles.iter().map(|it| it.map(|corner| vertices.start + corner)));
        self.vertex_count = self.vertex_count.max(vertices.end);
        self.parts.push(MeshPart {
            name: name.map(BString::from),
            contents: Contents::BODY,
            flags: 0,
            id: self.parts.len() as i32 + 1,
            triangles: first..self.triangles.len(),
        });
        Ok(())
    }

    pub(super) fn has_room(points: usize) -> Result<(), Cause> {
        at_most("vertices in all poses", points, MAX_MESH_POINTS)
    }

    /// Its parts, in order.
    pub fn parts(&self) -> &[MeshPart] {
        &self.parts
    }

    /// Each triangle's places among the [vertices](Self::place_vertices), clockwise.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// About how many points [`place_vertices`](Self::place_vertices) goes through.
    pub fn work(&self) -> usize {
        self.vertex_count as usize + self.weights.len()
    }

    /// Puts every vertex in `out`. A mesh with weights follows `bones`, which are in the model's
    /// axes. Any other takes one whole pose of the first animation in `posture`.
    pub fn place_vertices(
        &self,
        model: &AnimatedModel,
        posture: &Posture,
        bones: &[Affine3],
        out: &mut Vec<Vec3>,
    ) {
        let count = self.vertex_count as usize;
        let poses = self.points.len().checked_div(count).unwrap_or(0);
        let first = self.pose(model, posture).unwrap_or(0).min(poses.saturating_sub(1)) * count;
        out.clear();
        out.extend(self.points.iter().skip(first).take(count));
        out.resize(count, Vec3::ZERO);
        for &Weight { vertex, bone, share, point } in &self.weights {
            if let (Some(sum), Some(bone)) =
                (out.get_mut(vertex as usize), bones.get(bone as usize))
            {
                *sum += bone.matrix3 * point + bone.translation * share;
            }
        }
    }

    fn pose(&self, model: &AnimatedModel, posture: &Posture) -> Option<usize> {
        let layer = posture.layers[0];
        let number = (layer.animation as u32 as usize).checked_rem(model.animations.len())?;
        let animation = &model.animations[number];
        let first = self.first_poses.get(number).copied().or(animation.first_pose)?;
        let step = ((layer.seconds * animation.rate) as u32).checked_rem(animation.pose_count)?;
        Some(first as usize + step as usize)
    }

    /// The bone that has the largest share in any corner of a triangle.
    pub fn main_bone(&self, triangle: usize) -> Option<usize> {
        let weights = self.triangles.get(triangle)?.iter().flat_map(|&vertex| {
            let first = self.weights.partition_point(|it| it.vertex < vertex);
            self.weights[first..].iter().take_while(move |it| it.vertex == vertex)
        });
        let main = weights.reduce(|best, it| if it.share > best.share { it } else { best })?;
        Some(main.bone as usize)
    }
}
