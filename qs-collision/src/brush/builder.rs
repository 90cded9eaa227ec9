//! Collects and checks the brushes and patches of one model.

use fearless_simd::Level;

use super::clip::{GAP, Solids};
use super::cluster::Item;
use super::error::BrushError;
use super::facet;
use super::index::Index;
use super::limits::MAX_SIDES;
use super::part::{Part, PartId, Side};
use super::partition::Partition;
use super::patch::Patch;
use super::trace::BrushModel;
use crate::lanes::LANES;
use crate::{Bounds, Contents, Plane, Surface};

/// Stands for the bound of a brush that has no side across an axis.
const FAR: f32 = 1e9;

/// Builds a [`Model`](crate::Model) from brushes and patches.
#[derive(Clone, Debug, Default)]
pub struct Brushes {
    parts: Vec<Part>,
    solids: Solids,
    /// Beside `solids`.
    bounds: Vec<Bounds>,
    /// How much of the limit is used.
    sides: usize,
}

impl Brushes {
    /// The most sides of one model. A brush's are rounded up to a multiple of 8, and a point of a
    /// patch's grid counts as 16.
    pub const MAX_SIDES: usize = MAX_SIDES;

    /// A model with nothing in it yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty model that takes at most `sides` of [`Self::MAX_SIDES`]. With the
    /// [`room`](Self::room) of the one before, several models share that limit.
    pub fn with_room(sides: usize) -> Self {
        Self { sides: MAX_SIDES.saturating_sub(sides), ..Self::default() }
    }

    /// How many more sides it can take.
    pub fn room(&self) -> usize {
        MAX_SIDES - self.sides
    }

    /// Adds the space behind all of `sides`. They should include the six faces of its box, as map
    /// compilers see to: a brush that lacks one is tried by every trace on that side of it.
    ///
    /// # Errors
    /// If a plane is not finite, or the model grows too large.
    pub fn add_brush(&mut self, contents: Contents, sides: &[Side]) -> Result<PartId, BrushError> {
        self.count(sides.len().max(1).next_multiple_of(LANES))?;
        let first = self.solids.len();
        if !sides.is_empty() {
            self.add_solid(sides, contents, false)?;
        }
        let bounds = self.bounds.get(first as usize).copied().unwrap_or_default();
        Ok(self.add_part(bounds, contents, first))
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
        self.count(patch.sides())?;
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
        Ok(self.add_part(bounds, contents, first))
    }

    pub(crate) fn part_ids(&self) -> impl Iterator<Item = PartId> {
        (0..self.parts.len() as u32).map(PartId)
    }

    pub(crate) fn check_parts(&self, partition: &Partition) -> Result<(), BrushError> {
        let foreign = partition.parts().iter().find(|id| id.index() >= self.parts.len());
        foreign.map_or(Ok(()), |id| Err(BrushError::MissingPart(id.0)))
    }

    pub(crate) fn finish(self, partition: Partition) -> BrushModel {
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
        if sides > self.room() {
            return Err(BrushError::TooLarge);
        }
        self.sides += sides;
        Ok(())
    }

    /// Makes a part of the solids from `first` on.
    fn add_part(&mut self, bounds: Bounds, contents: Contents, first: u32) -> PartId {
        let solids = first..self.solids.len();
        self.parts.push(Part { bounds, contents, solids, rows: self.solids.rows_from(first) });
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
