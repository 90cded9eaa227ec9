//! A brush model: which hull a box uses, and the way into and out of the model's own space.

use glam::Vec3;

use crate::{Bounds, Contents, Hull, Placement, Sweep, Trace};

/// The solid shape of a map, or of one of its doors and lifts. Clones share their trees.
#[derive(Clone, Debug)]
pub struct Model {
    bounds: Bounds,
    point: Hull,
    boxes: [Option<Hull>; 3],
}

impl Model {
    /// A Quake or Half-Life model. `point` is hull 0, and `boxes` are hulls 1 to 3: a player, a
    /// large monster, and a player who crouches.
    pub fn from_hulls(bounds: Bounds, point: Hull, boxes: [Option<Hull>; 3]) -> Self {
        Self { bounds, point, boxes }
    }

    /// The box around the model, in its own space.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The box that a hull was made for, if the model has that hull.
    pub fn hull_size(&self, hull: usize) -> Option<Bounds> {
        self.hull(hull).map(Hull::size)
    }

    /// The box that stands in for a sweep's own, if the model is made of hulls.
    pub fn hull_size_for(&self, sweep: &Sweep) -> Option<Bounds> {
        Some(self.hull_for(sweep).size())
    }

    /// What is at a point.
    #[inline]
    pub fn contents(&self, point: Vec3, placement: &Placement) -> Contents {
        let point = point - placement.origin;
        self.point.contents(placement.rotation.map_or(point, |turn| turn.to_model(point)))
    }

    /// Moves a box against the model. The box becomes the nearest hull's, with the lowest corners
    /// aligned, and turns with the model.
    ///
    /// As in FTE, an end that is not finite gives a whole move with `all_solid` and `in_open`.
    pub fn trace(&self, sweep: &Sweep, placement: &Placement) -> Trace {
        if !sweep.end.is_finite() {
            return Trace::refused(sweep.end);
        }
        let hull = self.hull_for(sweep);
        let offset = hull.size().mins - sweep.size.mins;
        let (start, end) = (sweep.start - placement.origin, sweep.end - placement.origin);
        let [from, to] = [start - offset, end - offset]
            .map(|point| placement.rotation.map_or(point, |turn| turn.to_model(point)));

        let mut trace = hull.trace(from, to, sweep.mask);
        if trace.fraction == 1.0 {
            trace.end = end;
        } else if let Some(turn) = placement.rotation {
            trace.plane.normal = turn.to_world(trace.plane.normal);
            trace.end = start + (end - start) * trace.fraction;
        } else {
            trace.end += offset;
        }
        trace.end += placement.origin;
        trace
    }

    fn hull(&self, number: usize) -> Option<&Hull> {
        match number.checked_sub(1) {
            None => Some(&self.point),
            Some(index) => self.boxes.get(index)?.as_ref(),
        }
    }

    #[inline]
    fn hull_for(&self, sweep: &Sweep) -> &Hull {
        if let Some(chosen) = sweep.hull.and_then(|number| self.hull(number)) {
            return chosen;
        }
        let size = sweep.size.size().as_dvec3();
        let [Some(player), large, crouching] = &self.boxes else { return &self.point };
        let narrow = size.x <= 32.1;
        match (large, crouching) {
            _ if size.x < 3.0 => &self.point,
            (Some(large), _) if !narrow => large,
            (_, Some(crouching)) if size.z < 54.1 => crouching,
            _ => player,
        }
    }
}
