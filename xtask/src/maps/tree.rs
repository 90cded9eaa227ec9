//! Cuts a storey into boxes that are each all open or all solid.

use glam::IVec3;

use super::bsp::{Bounds, Plane};

/// Every wall of every hull stands at a multiple of this.
const STEP: i32 = 16;
/// A leaf sees what any part of it sees, so a long one would hide little.
const MAX_LEAF: i32 = 256;

pub enum Tree {
    Solid,
    Open(Bounds),
    /// The children are front, then back.
    Cut {
        plane: Plane,
        bounds: Bounds,
        children: Box<[Tree; 2]>,
    },
}

impl Tree {
    /// A tree for upright walls between the floor and the ceiling of `storey`.
    ///
    /// The edge of the storey must be solid, so that all that lies outside is too.
    pub fn new(storey: Bounds, is_open: &dyn Fn(IVec3) -> bool) -> Self {
        let level = |distance, children| Self::Cut {
            plane: Plane { axis: 2, distance },
            bounds: storey,
            children: Box::new(children),
        };
        let below_ceiling = level(storey.mins.z, [Self::walls(storey, is_open), Self::Solid]);
        level(storey.maxs.z, [Self::Solid, below_ceiling])
    }

    /// The open boxes, front first.
    pub fn leaves(&self) -> Vec<Bounds> {
        match self {
            Self::Solid => Vec::new(),
            Self::Open(bounds) => vec![*bounds],
            Self::Cut { children, .. } => children.iter().flat_map(Self::leaves).collect(),
        }
    }

    /// Cuts along the line with the most wall on it, until no wall is left inside.
    fn walls(bounds: Bounds, is_open: &dyn Fn(IVec3) -> bool) -> Self {
        let steps =
            move |axis: usize| (bounds.mins[axis]..bounds.maxs[axis]).step_by(STEP as usize);
        let wall_length = |Plane { axis, distance }| {
            let is_wall = |&along: &i32| {
                let mut front = bounds.mins + STEP / 2;
                (front[axis], front[1 - axis]) = (distance + STEP / 2, along + STEP / 2);
                is_open(front) != is_open(front - IVec3::AXES[axis] * STEP)
            };
            steps(1 - axis).filter(is_wall).count()
        };
        let planes = (0..2)
            .flat_map(|axis| steps(axis).skip(1).map(move |distance| Plane { axis, distance }));
        let best = planes.map(|plane| (wall_length(plane), plane)).max_by_key(|cut| cut.0);
        let oversized = (0..2).find(|&axis| bounds.maxs[axis] - bounds.mins[axis] > MAX_LEAF);
        let plane = match (best, oversized) {
            (Some((1.., plane)), _) => plane,
            _ if !is_open(bounds.mins + STEP / 2) => return Self::Solid,
            (_, Some(axis)) => Plane { axis, distance: bounds.mins[axis] + MAX_LEAF },
            (_, None) => return Self::Open(bounds),
        };
        let mut halves = [bounds; 2];
        halves[0].mins[plane.axis] = plane.distance;
        halves[1].maxs[plane.axis] = plane.distance;
        Self::Cut {
            plane,
            bounds,
            children: Box::new(halves.map(|half| Self::walls(half, is_open))),
        }
    }
}
