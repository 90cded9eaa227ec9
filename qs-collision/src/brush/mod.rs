//! Models made of convex brushes and curved patches, as Quake 3's are.
//!
//! A trace walks a tree of boxes, nearest first. FTE walks the map's own partition, which is slower
//! and gives the same answer unless that depends on the order in which solids are met. The fast walk
//! notices those cases, and only they take FTE's way.

mod builder;
mod clip;
mod facet;
mod partition;
mod patch;
mod tree;

use std::ops::Range;

use glam::Vec3;

use crate::{Bounds, Contents, Sweep, Trace};
pub use builder::{BrushError, Brushes, PartId, Side};
use clip::{Clip, Hit, Move, Solid, Solids};
pub use partition::{Partition, PartitionNode};
pub use patch::Patch;
use tree::BoxTree;

/// A brush or a patch: what a leaf of the partition lists.
#[derive(Clone, Debug)]
struct Part {
    bounds: Bounds,
    contents: Contents,
    /// The brush, or the facets of the patch.
    solids: Range<usize>,
}

#[derive(Debug)]
pub(crate) struct BrushModel {
    parts: Vec<Part>,
    solids: Solids,
    tree: BoxTree,
    partition: Partition,
}

/// What a move has met so far.
#[derive(Default)]
struct Met {
    hit: Option<Hit>,
    contents: Contents,
    start_solid: bool,
    all_solid: bool,
}

impl Met {
    /// How much of the move is still open.
    #[inline]
    fn reach(&self) -> f32 {
        self.hit.map_or(1.0, |hit| hit.enter)
    }

    /// Whether the move gets nowhere.
    #[inline]
    fn is_blocked(&self) -> bool {
        self.hit.is_some_and(|hit| hit.stop <= 0.0)
    }

    /// Of two hits that are equally near, the later one counts.
    #[inline]
    fn add(&mut self, clip: Clip) {
        match clip {
            Clip::Inside { stays } => {
                self.start_solid = true;
                self.all_solid |= stays;
            }
            Clip::Hit(hit) if hit.enter <= self.reach() => {
                (self.hit, self.contents) = (Some(hit), hit.contents);
            }
            _ => {}
        }
    }

    fn add_overlap(&mut self, solid: &Solid) {
        (self.start_solid, self.all_solid) = (true, true);
        self.contents =
            if solid.is_facet { solid.contents } else { self.contents | solid.contents };
    }
}

impl BrushModel {
    /// What is at a point. Patches enclose nothing.
    pub(crate) fn contents(&self, point: Vec3) -> Contents {
        let mut contents = Contents::empty();
        for id in self.partition.parts_at(point) {
            let part = &self.parts[id.index()];
            if !contents.contains(part.contents)
                && part.bounds.grown(1.0).touches(Bounds::new(point, point))
                && let [brush @ Solid { is_facet: false, .. }] = self.solids.of(part)
                && self.solids.overlaps(brush, &Move::point(point))
            {
                contents |= part.contents;
            }
        }
        contents
    }

    /// Traces in the model's own space, and leaves the end for the caller to work out.
    #[inline]
    pub(crate) fn trace(&self, start: Vec3, end: Vec3, sweep: &Sweep) -> Trace {
        let moving = Move::new(start, end, sweep.size, sweep.mask);
        let met = match start == end {
            true => self.overlap_in_any_order(&moving).unwrap_or_else(|| self.overlap(&moving)),
            false => self.sweep_in_any_order(&moving).unwrap_or_else(|| self.sweep(&moving)),
        };
        let mut trace = Trace::unwalked(end);
        (trace.start_solid, trace.all_solid) = (met.start_solid, met.all_solid);
        trace.contents = met.contents;
        if let Some(hit) = met.hit {
            (trace.fraction, trace.plane, trace.surface) = (hit.stop, hit.plane, Some(hit.surface));
        }
        trace
    }

    /// What a move meets, or `None` if the order of meeting could change that.
    #[inline]
    fn sweep_in_any_order(&self, moving: &Move) -> Option<Met> {
        let (mut met, mut is_tied, mut may_be_cut_short) = (Met::default(), false, false);
        self.tree.walk(moving, |solid| {
            let clip = self.solids.clip(self.solids.get(solid), moving);
            if let (Clip::Hit(new), Some(old)) = (clip, met.hit) {
                let differs = || !new.looks_like(&old);
                is_tied = is_tied && new.enter >= old.enter || new.enter == old.enter && differs();
                may_be_cut_short |= (new.stop <= 0.0 || old.stop <= 0.0) && differs();
            }
            met.add(clip);
            met.reach()
        });
        may_be_cut_short |= met.start_solid && met.is_blocked();
        (!is_tied && !may_be_cut_short).then_some(met)
    }

    /// What a box at rest overlaps, or `None` if the order of meeting could change that.
    fn overlap_in_any_order(&self, resting: &Move) -> Option<Met> {
        let (mut met, mut is_mixed) = (Met::default(), false);
        self.tree.walk(resting, |solid| {
            let solid = self.solids.get(solid);
            if solid.contents != met.contents && self.solids.overlaps(solid, resting) {
                is_mixed |= met.start_solid;
                met.add_overlap(solid);
            }
            1.0
        });
        (!is_mixed).then_some(met)
    }

    /// What a move meets in FTE's order. A blocked move ignores the rest of each leaf.
    #[cold]
    fn sweep(&self, moving: &Move) -> Met {
        let (mut met, covered) = (Met::default(), moving.bounds());
        // A part lies in many leaves and counts in the first. One that is pushed out of this table
        // counts again, which can only settle a tie the other way.
        let mut tried = [None; 512];
        self.partition.walk_move(moving, &mut |leaf| {
            for (id, part) in self.parts_in_reach(leaf, moving, covered) {
                if tried[id.index() % tried.len()].replace(id) == Some(id) {
                    continue;
                }
                for solid in self.solids.of(part) {
                    met.add(self.solids.clip(solid, moving));
                    if met.is_blocked() {
                        return met.reach();
                    }
                }
            }
            met.reach()
        });
        met
    }

    /// What a box at rest overlaps in FTE's order, which ends with the first leaf that has anything.
    #[cold]
    fn overlap(&self, resting: &Move) -> Met {
        let (mut met, covered) = (Met::default(), resting.bounds());
        self.partition.any_leaf(covered, &mut |leaf| {
            self.parts_in_reach(leaf, resting, covered)
                .flat_map(|(_, part)| self.solids.of(part))
                .filter(|solid| self.solids.overlaps(solid, resting))
                .for_each(|solid| met.add_overlap(solid));
            met.all_solid
        });
        met
    }

    fn parts_in_reach(
        &self,
        leaf: &[PartId],
        moving: &Move,
        covered: Bounds,
    ) -> impl Iterator<Item = (PartId, &Part)> {
        (leaf.iter().map(|&id| (id, &self.parts[id.index()]))).filter(move |(_, part)| {
            part.contents.intersects(moving.mask) && part.bounds.touches(covered)
        })
    }
}
