//! Traces and contents in a model of brushes.
//!
//! A trace finds its solids in an index of their boxes. FTE walks the map's own partition, which is
//! slower and gives the same answer unless that depends on the order in which solids are met. The
//! fast way notices those cases, and only they take FTE's.

use std::cell::Cell;

use fearless_simd::{Level, Simd, dispatch};
use glam::{Vec3, Vec3A};

use super::clip::{Clip, Hit, Move, Solid, Solids};
use super::index::Index;
use super::limits::MAX_ORDERED_STEPS;
use super::part::{Part, PartId, Side};
use super::partition::Partition;
use crate::{Bounds, Contents, Sweep, Trace};

#[derive(Debug)]
pub(crate) struct BrushModel {
    pub(super) parts: Vec<Part>,
    pub(super) solids: Solids,
    /// The box around the solids.
    pub(crate) extent: Bounds,
    pub(super) index: Index,
    pub(super) partition: Partition,
    /// The vector instructions to use.
    pub(super) level: Level,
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

/// What is left of [`MAX_ORDERED_STEPS`]. Leaves may list a part any number of times.
struct Steps(Cell<usize>);

impl Steps {
    fn new() -> Self {
        Self(Cell::new(MAX_ORDERED_STEPS))
    }

    /// False once none is left.
    fn spend(&self, steps: u32) -> bool {
        self.0.update(|left| left.saturating_sub(steps as usize));
        !self.are_spent()
    }

    fn are_spent(&self) -> bool {
        self.0.get() == 0
    }
}

impl BrushModel {
    /// What is at a point. Patches enclose nothing.
    pub(crate) fn contents(&self, point: Vec3) -> Contents {
        let here = Move::new(point.into(), point.into(), Bounds::POINT, Contents::all());
        let mut met = Met::default();
        let is_clear = self.overlap_in_any_order(&here, &mut met) && !met.start_solid;
        // A brush counts only in the leaves that list it.
        let listed = if is_clear { &[] } else { self.partition.parts_at(point) };
        let (mut contents, steps) = (Contents::empty(), Steps::new());
        for part in listed.iter().map(|id| &self.parts[id.index()]) {
            if !contents.contains(part.contents)
                && part.bounds.grown(1.0).touches(Bounds::new(point, point))
                && let Some(brush @ Solid { is_facet: false, .. }) = self.solids_of(part).next()
                && steps.spend(part.rows)
                && self.overlaps(brush, &here)
            {
                contents |= part.contents;
            }
        }
        if steps.are_spent() { met.contents } else { contents }
    }

    /// Traces in the model's own space, and leaves the end for the caller to work out.
    #[inline(always)]
    pub(crate) fn trace(&self, start: Vec3A, end: Vec3A, sweep: &Sweep) -> Trace {
        let moving = Move::new(start, end, sweep.size, sweep.mask);
        let mut met = Met::default();
        if start == end {
            if !self.overlap_in_any_order(&moving, &mut met) {
                met = self.overlap_in_order(&moving).unwrap_or(met);
            }
        } else if !self.sweep_in_any_order(&moving, &mut met) {
            met = self.sweep_in_order(&moving).unwrap_or(met);
        }
        let mut trace = Trace::unwalked(end.into());
        (trace.start_solid, trace.all_solid) = (met.start_solid, met.all_solid);
        trace.contents = met.contents;
        if let Some(hit) = met.hit {
            let Side { plane, surface } = self.solids.side(hit);
            (trace.fraction, trace.plane, trace.surface) = (hit.stop, plane, Some(surface));
        }
        trace
    }

    /// Adds what a move meets to `met`. False if the order of meeting could change that.
    #[inline]
    fn sweep_in_any_order(&self, moving: &Move, met: &mut Met) -> bool {
        moving.is_modest() && dispatch!(self.level, simd => self.sweep_with(simd, moving, met))
    }

    #[inline(always)]
    fn sweep_with<S: Simd>(&self, simd: S, moving: &Move, met: &mut Met) -> bool {
        let (mut is_tied, mut may_be_cut_short) = (false, false);
        self.index.along(
            simd,
            moving,
            #[inline(always)]
            |solid| {
                let mut clip = self.solids.clip(simd, self.solids.get(solid), moving);
                if let (Clip::Hit(new), Some(old)) = (clip, met.hit) {
                    let ties = new.enter == old.enter;
                    // If the further one blocks the move, FTE may never get to the nearer.
                    let blocks = if new.enter < old.enter { old.stop } else { new.stop } <= 0.0;
                    let differs = (ties || blocks) && !self.solids.look_alike(new, old);
                    is_tied = is_tied && new.enter >= old.enter || ties && differs;
                    may_be_cut_short |= blocks && differs;
                    // Their textures may still differ, and the later solid's is reported.
                    if ties && new.side < old.side {
                        clip = Clip::Miss;
                    }
                }
                met.add(clip);
                met.reach()
            },
        );
        may_be_cut_short |= met.start_solid && met.is_blocked();
        !is_tied && !may_be_cut_short
    }

    /// Adds what a box at rest overlaps to `met`. False if the order of meeting could change that.
    #[inline]
    fn overlap_in_any_order(&self, resting: &Move, met: &mut Met) -> bool {
        resting.is_modest() && dispatch!(self.level, simd => self.overlap_with(simd, resting, met))
    }

    #[inline(always)]
    fn overlap_with<S: Simd>(&self, simd: S, resting: &Move, met: &mut Met) -> bool {
        let mut is_mixed = false;
        self.index.around(
            simd,
            resting,
            #[inline(always)]
            |solid| {
                let solid = self.solids.get(solid);
                if solid.contents != met.contents && self.solids.overlaps(simd, solid, resting) {
                    is_mixed |= met.start_solid;
                    met.add_overlap(solid);
                }
            },
        );
        !is_mixed
    }

    /// What a move meets in FTE's order, unless that takes too many steps. A blocked move ignores
    /// the rest of each leaf.
    #[cold]
    fn sweep_in_order(&self, moving: &Move) -> Option<Met> {
        let (mut met, covered, steps) = (Met::default(), moving.bounds(), Steps::new());
        // A part lies in many leaves and counts in the first. One that is pushed out of this table
        // counts again, which can only settle a tie the other way.
        let mut tried = [PartId::NONE; 512];
        self.partition.walk_move(moving, &mut |leaf| {
            if !steps.spend(leaf.len() as u32) {
                return 0.0;
            }
            for (id, part) in self.parts_in_reach(leaf, moving, covered) {
                let is_new = std::mem::replace(&mut tried[id.index() % tried.len()], id) != id;
                if !is_new || !steps.spend(part.rows) {
                    continue;
                }
                for solid in self.solids_of(part) {
                    met.add(dispatch!(self.level, simd => self.solids.clip(simd, solid, moving)));
                    if met.is_blocked() {
                        return met.reach();
                    }
                }
            }
            met.reach()
        });
        (!steps.are_spent()).then_some(met)
    }

    /// What a box at rest overlaps in FTE's order, which ends with the first leaf that has anything.
    #[cold]
    fn overlap_in_order(&self, resting: &Move) -> Option<Met> {
        let (mut met, covered, steps) = (Met::default(), resting.bounds(), Steps::new());
        self.partition.any_leaf(covered, &mut |leaf| {
            steps.spend(leaf.len() as u32);
            self.parts_in_reach(leaf, resting, covered)
                .take_while(|(_, part)| steps.spend(part.rows))
                .flat_map(|(_, part)| self.solids_of(part))
                .filter(|solid| self.overlaps(solid, resting))
                .for_each(|solid| met.add_overlap(solid));
            met.all_solid || steps.are_spent()
        });
        (!steps.are_spent()).then_some(met)
    }

    fn overlaps(&self, solid: &Solid, resting: &Move) -> bool {
        dispatch!(self.level, simd => self.solids.overlaps(simd, solid, resting))
    }

    fn solids_of(&self, part: &Part) -> impl Iterator<Item = &Solid> {
        part.solids.clone().map(|index| self.solids.get(index))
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
