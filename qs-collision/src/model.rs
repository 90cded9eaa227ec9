//! A brush model of either kind, and the way into and out of its own space.

use std::sync::Arc;

use glam::{Vec3, Vec3A};

use crate::brush::BrushModel;
use crate::{Bounds, BrushError, Brushes, Contents, Hull, Partition, Placement, Sweep, Trace};

/// The solid shape of a map, or of one of its doors and lifts. Clones share their trees.
///
/// It is made of hulls, or by [`Brushes`] of brushes and patches.
#[derive(Clone, Debug)]
pub struct Model {
    bounds: Bounds,
    shape: Shape,
}

#[derive(Clone, Debug)]
enum Shape {
    Hulls(Arc<Hulls>),
    Brushes(Arc<BrushModel>),
}

impl Model {
    /// A Quake or Half-Life model. `point` is hull 0, and `boxes` are hulls 1 to 3: a player, a
    /// large monster, and a player who crouches.
    pub fn from_hulls(bounds: Bounds, point: Hull, boxes: [Option<Hull>; 3]) -> Self {
        Self { bounds, shape: Shape::Hulls(Hulls { point, boxes }.into()) }
    }

    pub(crate) fn from_brushes(bounds: Bounds, brushes: BrushModel) -> Self {
        Self { bounds, shape: Shape::Brushes(brushes.into()) }
    }

    /// The box around the model, in its own space.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The box that a hull was made for, if the model has that hull.
    pub fn hull_size(&self, hull: usize) -> Option<Bounds> {
        match &self.shape {
            Shape::Hulls(hulls) => hulls.numbered(hull).map(Hull::size),
            Shape::Brushes(_) => None,
        }
    }

    /// The box that stands in for a sweep's own, if the model is made of hulls.
    pub fn hull_size_for(&self, sweep: &Sweep) -> Option<Bounds> {
        match &self.shape {
            Shape::Hulls(hulls) => Some(hulls.fitting(sweep).size()),
            Shape::Brushes(_) => None,
        }
    }

    /// What is at a point. As in FTE, a model of brushes answers as if it were not turned.
    #[inline]
    pub fn contents(&self, point: Vec3, placement: &Placement) -> Contents {
        let point = point - placement.origin;
        match &self.shape {
            Shape::Hulls(hulls) => {
                hulls.point.contents(placement.turned_to_model(point.into()).into())
            }
            Shape::Brushes(brushes) => brushes.contents(point),
        }
    }

    /// A quick test before [`Model::trace`], for a model that stands unturned at `origin`. If true,
    /// that would give a whole move that meets nothing. It may be false of one that passes close by.
    #[inline]
    pub fn is_missed_by(&self, sweep: &Sweep, origin: Vec3) -> bool {
        let (size, extent) = match &self.shape {
            Shape::Hulls(hulls) => {
                let hull = hulls.fitting(sweep);
                (Bounds::POINT.moved(sweep.size.mins - hull.size().mins), hull.extent)
            }
            Shape::Brushes(brushes) => (sweep.size, brushes.extent),
        };
        sweep.passes(size, extent, origin)
    }

    /// Moves a box against the model. The box turns with the model. Against hulls it becomes the
    /// nearest hull's, with the lowest corners aligned.
    ///
    /// As in FTE, an end that is not finite gives a whole move with `all_solid` and `in_open`.
    #[inline]
    pub fn trace(&self, sweep: &Sweep, placement: &Placement) -> Trace {
        match &self.shape {
            Shape::Hulls(hulls) => trace_hulls(hulls, sweep, placement),
            Shape::Brushes(brushes) => trace_brushes(brushes, sweep, placement),
        }
    }
}

impl Brushes {
    /// The model of all that was added, in which a later part wins a tie.
    pub fn build(self, bounds: Bounds) -> Model {
        let partition = Partition::single_leaf(self.part_ids().collect());
        Model::from_brushes(bounds, self.finish(partition))
    }

    /// The model of the parts that `partition` lists, which it meets in FTE's order.
    ///
    /// # Errors
    /// If it lists a part that was not added here.
    pub fn build_within(self, bounds: Bounds, partition: Partition) -> Result<Model, BrushError> {
        self.check_parts(&partition)?;
        Ok(Model::from_brushes(bounds, self.finish(partition)))
    }
}

/// The ends of a sweep as seen from a model's origin, or `None` if it goes nowhere finite.
#[inline]
fn ends_of(sweep: &Sweep, placement: &Placement) -> Option<[Vec3A; 2]> {
    let (end, origin) = (Vec3A::from(sweep.end), Vec3A::from(placement.origin));
    end.is_finite().then(|| [Vec3A::from(sweep.start) - origin, end - origin])
}

fn trace_hulls(hulls: &Hulls, sweep: &Sweep, placement: &Placement) -> Trace {
    let Some([start, end]) = ends_of(sweep, placement) else { return Trace::refused(sweep.end) };
    let hull = hulls.fitting(sweep);
    let offset = Vec3A::from(hull.size().mins) - Vec3A::from(sweep.size.mins);
    let inside = |point| Vec3::from(placement.turned_to_model(point - offset));
    let mut trace = hull.trace(inside(start), inside(end), sweep.mask);
    let mut stop = Vec3A::from(trace.end) + offset;
    if trace.fraction == 1.0 {
        stop = end;
    } else if let Some(turn) = &placement.rotation {
        trace.plane.normal = turn.to_world(trace.plane.normal);
        stop = start + (end - start) * trace.fraction;
    }
    trace.end = (stop + Vec3A::from(placement.origin)).into();
    trace
}

fn trace_brushes(brushes: &BrushModel, sweep: &Sweep, placement: &Placement) -> Trace {
    let Some([start, end]) = ends_of(sweep, placement) else { return Trace::refused(sweep.end) };
    let inside = |point| placement.turned_to_model(point);
    let mut trace = brushes.trace(inside(start), inside(end), sweep);
    let mut stop = end;
    if trace.fraction != 1.0 {
        stop = start + (end - start) * trace.fraction;
        if let Some(turn) = &placement.rotation {
            trace.plane.normal = turn.to_world(trace.plane.normal);
        }
    }
    trace.end = (stop + Vec3A::from(placement.origin)).into();
    trace
}

#[derive(Clone, Debug)]
struct Hulls {
    point: Hull,
    boxes: [Option<Hull>; 3],
}

impl Hulls {
    fn numbered(&self, number: usize) -> Option<&Hull> {
        match number.checked_sub(1) {
            None => Some(&self.point),
            Some(index) => self.boxes.get(index)?.as_ref(),
        }
    }

    #[inline]
    fn fitting(&self, sweep: &Sweep) -> &Hull {
        if let Some(chosen) = sweep.hull.and_then(|number| self.numbered(number)) {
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
