//! Collects and checks the brushes and patches of one model.

use fearless_simd::Level;

use super::clip::{GAP, Solids};
use super::cluster::Item;
use super::index::Index;
use super::{BrushModel, Part, Partition, Patch, facet};
use crate::{Bounds, Contents, Model, Plane, Surface};

/// Stands for the bound of a brush that has no side across an axis.
const FAR: f32 = 1e9;

/// One face of a brush.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Side {
    /// The brush lies behind it.
    pub plane: Plane,
    /// What a trace that hits it reports.
    pub surface: Surface,
}

/// A brush or a patch that was added to [`Brushes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartId(u32);

impl PartId {
    pub(super) const NONE: Self = Self(u32::MAX);

    #[inline]
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Why brushes, patches or a partition make no model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BrushError {
    /// A plane or a point holds a NaN or an infinity.
    #[error("a number is not finite")]
    NotFinite,
    /// See [`Patch::new`].
    #[error("{points} points in {} columns and {} rows make no patch", size[0], size[1])]
    BadPatch {
        /// The columns and rows.
        size: [usize; 2],
        /// How many control points were given.
        points: usize,
    },
    /// The model is past [`Brushes::MAX_SIDES`].
    #[error("more than {} sides", Brushes::MAX_SIDES)]
    TooLarge,
    /// A child is out of range.
    #[error("node {0} does not exist")]
    MissingNode(u32),
    /// A child is out of range.
    #[error("leaf {0} does not exist")]
    MissingLeaf(u32),
    /// A leaf lists a part of some other model.
    #[error("part {0} does not exist")]
    MissingPart(u32),
    /// A node has two parents, or leads back to itself.
    #[error("node {0} is reached twice")]
    NotATree(u32),
    /// The partition is past [`Partition::MAX_DEPTH`].
    #[error("more than {} nodes deep", Partition::MAX_DEPTH)]
    TooDeep,
}

/// Builds a [`Model`] from brushes and patches.
#[derive(Clone, Debug, Default)]
pub struct Brushes {
    parts: Vec<Part>,
    solids: Solids,
    /// Beside `solids`.
    bounds: Vec<Bounds>,
    sides: usize,
}

impl Brushes {
    /// The most sides of one model. A point of a patch's grid counts as [`Self::SIDES_PER_POINT`].
    pub const MAX_SIDES: usize = 1 << 22;
    /// About as many sides as the facets and bevels around a point of a patch's grid have.
    pub const SIDES_PER_POINT: usize = 16;

    /// A model with nothing in it yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the space behind all of `sides`. They should include the six faces of its box, as map
    /// compilers see to: a brush that lacks one is tried by every trace on that side of it.
    ///
    /// # Errors
    /// If a plane is not finite, or the model grows too large.
    pub fn add_brush(&mut self, contents: Contents, sides: &[Side]) -> Result<PartId, BrushError> {
        self.count(sides.len().max(1))?;
        let first = self.solids.len();
        if !sides.is_empty() {
            self.add_solid(sides, contents, false)?;
        }
        let bounds = self.bounds.get(first as usize).copied().unwrap_or_default();
        Ok(self.add_part(Part { bounds, contents, solids: first..self.solids.len() }))
    }

    /// Adds a patch. It stops moves from either side, and encloses nothing.
    ///
    /// # Errors
    /// If its sums overflow, or the model grows too large.
    pub fn add_patch(
        &mut self,
        contents: Contents,
        surface: Surface,
        patch: &Patch<'_>,
    ) -> Result<PartId, BrushError> {
        let [columns, rows] = patch.grid_size();
        self.count(columns.saturating_mul(rows).saturating_mul(Self::SIDES_PER_POINT))?;
        let (first, grid) = (self.solids.len(), patch.grid());
        let (mut sides, mut is_sound) = (Vec::new(), true);
        for at in (0..columns * (rows - 1)).filter(|at| at % columns != columns - 1) {
            let corners = [at, at + columns, at + columns + 1, at + 1].map(|index| grid[index]);
            facet::of_cell(corners, |planes| {
                sides.clear();
                sides.extend(planes.iter().map(|&plane| Side { plane, surface }));
                is_sound &= self.add_solid(&sides, contents, true).is_ok();
            });
        }
        if !is_sound {
            return Err(BrushError::NotFinite);
        }
        let points = grid.iter().map(|&at| Bounds::new(at, at));
        let bounds = points.fold(Bounds::NOTHING, Bounds::around).grown(1.0);
        Ok(self.add_part(Part { bounds, contents, solids: first..self.solids.len() }))
    }

    /// The model of all that was added, in which a later part wins a tie.
    pub fn build(self, bounds: Bounds) -> Model {
        let all = (0..self.parts.len() as u32).map(PartId).collect();
        Model::from_brushes(bounds, self.finish(Partition::single_leaf(all)))
    }

    /// The model of the parts that `partition` lists, which it meets in FTE's order.
    ///
    /// # Errors
    /// If it lists a part that was not added here.
    pub fn build_within(self, bounds: Bounds, partition: Partition) -> Result<Model, BrushError> {
        match partition.parts().iter().find(|id| id.index() >= self.parts.len()) {
            Some(id) => Err(BrushError::MissingPart(id.0)),
            None => Ok(Model::from_brushes(bounds, self.finish(partition))),
        }
    }

    pub(super) fn finish(self, partition: Partition) -> BrushModel {
        let Self { parts, mut solids, bounds, .. } = self;
        let mut is_listed = vec![false; parts.len()];
        partition.parts().iter().for_each(|id| is_listed[id.index()] = true);
        let mut items = Vec::with_capacity(bounds.len());
        for (part, _) in parts.iter().zip(is_listed).filter(|&(_, is_listed)| is_listed) {
            items.extend(part.solids.clone().map(|n| Item::new(n, bounds[n as usize])));
        }
        solids.shrink_to_fit();
        let extent = items.iter().map(Item::bounds).fold(Bounds::NOTHING, Bounds::around);
        let (index, level) = (Index::new(items, &solids), Level::new());
        BrushModel { parts, solids, extent, index, partition, level }
    }

    fn count(&mut self, sides: usize) -> Result<(), BrushError> {
        self.sides = self.sides.saturating_add(sides);
        if self.sides > Self::MAX_SIDES { Err(BrushError::TooLarge) } else { Ok(()) }
    }

    fn add_part(&mut self, part: Part) -> PartId {
        self.parts.push(part);
        PartId(self.parts.len() as u32 - 1)
    }

    fn add_solid(
        &mut self,
        sides: &[Side],
        contents: Contents,
        is_facet: bool,
    ) -> Result<(), BrushError> {
        if !sides.iter().all(|side| side.plane.normal.is_finite() && side.plane.dist.is_finite()) {
            return Err(BrushError::NotFinite);
        }
        self.solids.push(sides, contents, is_facet);
        // A facet stops a move that only comes within the gap.
        self.bounds.push(bounds_of(sides).grown(if is_facet { 2.0 * GAP as f32 } else { 0.0 }));
        Ok(())
    }
}

/// The box that a solid's axial sides enclose.
fn bounds_of(sides: &[Side]) -> Bounds {
    let (mut bounds, mut tilt) = (Bounds::POINT.grown(FAR), 0f32);
    for &Side { plane: Plane { normal, dist }, .. } in sides {
        let Some(axis) = (0..3).find(|&axis| normal[axis].abs() == 1.0) else { continue };
        match normal[axis] > 0.0 {
            true => bounds.maxs[axis] = dist.clamp(-FAR, bounds.maxs[axis]),
            false => bounds.mins[axis] = (-dist).clamp(bounds.mins[axis], FAR),
        }
        tilt = tilt.max(normal[(axis + 1) % 3].abs() + normal[(axis + 2) % 3].abs());
    }
    // A normal can round to 1 along its axis and still lean, which tells far from the origin.
    let furthest = bounds.mins.abs().max(bounds.maxs.abs()).max_element();
    bounds.grown(tilt.min(1.0) * furthest)
}
