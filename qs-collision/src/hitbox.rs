//! Traces against boxes that follow a model's bones.

use glam::{Affine3, Vec3};

use crate::{Bounds, Contents, HitboxHit, Plane, Sweep, Trace};

/// A box that follows a bone.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hitbox {
    /// The bone, counted from 0.
    pub bone: u16,
    /// The part of the body, in the game's own numbering.
    pub group: i32,
    /// The box, in the bone's axes.
    pub bounds: Bounds,
}

impl Hitbox {
    /// The box of a part of the body, on a bone.
    pub const fn new(bone: u16, group: i32, bounds: Bounds) -> Self {
        Self { bone, group, bounds }
    }
}

enum Meeting {
    Inside { leaves: bool },
    Enters { fraction: f32, side: usize, dist: f32 },
}

impl Sweep {
    /// Traces against boxes of [`Contents::BODY`], on `bones` whose axes are relative to `origin`.
    /// A box whose bone is missing is passed over, as is any after the first 65,536.
    ///
    /// As in FTE, the move stops on the box and not short of it, the moving box turns with each
    /// hitbox, and `in_open` is never set.
    pub fn against_hitboxes(&self, hitboxes: &[Hitbox], bones: &[Affine3], origin: Vec3) -> Trace {
        let mut trace = Trace { all_solid: false, ..Trace::unwalked(self.end) };
        if !self.mask.contains(Contents::BODY) {
            return trace;
        }
        let (start, end) = (self.start - origin, self.end - origin);
        for (index, &Hitbox { bone, group, bounds: size }) in (0..=u16::MAX).zip(hitboxes) {
            let Some(&axes) = bones.get(usize::from(bone)) else { continue };
            let Some(inverse) = undo(axes) else { continue };
            let obstacle = Bounds::new(size.mins - self.size.maxs, size.maxs - self.size.mins);
            match meet(obstacle, inverse.transform_point3(start), inverse.transform_point3(end)) {
                Some(Meeting::Inside { leaves }) => {
                    (trace.start_solid, trace.all_solid) = (true, !leaves);
                    trace.plane.normal = Vec3::ZERO;
                    trace.hitbox = Some(HitboxHit { index, bone, group, side: None });
                    break;
                }
                Some(Meeting::Enters { fraction, side, dist }) if fraction < trace.fraction => {
                    let axis = axes.matrix3.col(side % 3);
                    trace.fraction = fraction;
                    trace.plane = Plane::new(if side < 3 { axis } else { -axis }, dist);
                    trace.hitbox = Some(HitboxHit { index, bone, group, side: Some(side as u8) });
                }
                _ => {}
            }
        }
        if trace.hitbox.is_some() {
            trace.contents = Contents::BODY;
        }
        trace.end = start + (end - start) * trace.fraction + origin;
        trace
    }
}

/// The inverse of a rotation, an even scale and an offset. Axes of no length have none.
fn undo(axes: Affine3) -> Option<Affine3> {
    let turned_back = axes.matrix3.transpose();
    let matrix3 = turned_back * turned_back.x_axis.length_squared().recip();
    let inverse = Affine3 { matrix3, translation: -(matrix3 * axes.translation) };
    inverse.is_finite().then_some(inverse)
}

fn meet(obstacle: Bounds, start: Vec3, end: Vec3) -> Option<Meeting> {
    let (mut starts_outside, mut ends_outside) = (false, false);
    let (mut entry, mut exit) = (None::<(f32, usize, f32)>, f32::INFINITY);
    for side in 0..6 {
        let axis = side % 3;
        let (sign, dist) =
            if side < 3 { (1.0, obstacle.maxs[axis]) } else { (-1.0, -obstacle.mins[axis]) };
        let (before, after) = (sign * start[axis] - dist, sign * end[axis] - dist);
        if before > 0.0 && after >= 0.0 || (before - after).is_nan() {
            return None;
        }
        starts_outside |= before >= 0.0;
        ends_outside |= after > 0.0;
        if before < 0.0 && after <= 0.0 {
            continue;
        }
        let fraction = before / (before - after);
        if before <= after {
            exit = exit.min(fraction);
        } else if entry.is_none_or(|(latest, ..)| latest < fraction) {
            entry = Some((fraction, side, dist));
        }
    }
    if !starts_outside {
        return Some(Meeting::Inside { leaves: ends_outside });
    }
    let (fraction, side, dist) = entry?;
    (fraction < exit).then_some(Meeting::Enters { fraction, side, dist })
}
