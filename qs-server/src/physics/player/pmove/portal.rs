//! Takes a body through a portal, if there is room on the other side.

use glam::Vec3;
use quakec_vm::{Entity, Result};

use super::Move;
use crate::world::{Crossing, Hit};

/// A body that comes out against gravity is given at least this speed, so that it gets clear.
const LEAST_SPEED: f32 = 200.0;

fn to_eighths(point: Vec3) -> Vec3 {
    (point * 8.0 + 0.5).floor() / 8.0
}

impl Move<'_> {
    /// The rest of a move to `end`. `None` if the portal is a wall to it.
    #[cold]
    #[doc(alias = "PM_PortalTransform")]
    pub(super) fn go_through(
        &mut self,
        portal: Entity,
        at: Vec3,
        end: Vec3,
    ) -> Result<Option<Hit>> {
        let (body, view) = (*self.body, self.body.view.unwrap_or(self.wish.angles));
        let crossing =
            Crossing { origin: at, velocity: body.velocity, rest: end - at, down: body.down };
        let beyond = self.world.cross(self.vm, portal, crossing, view)?;
        let origin = to_eighths(beyond.origin);
        let mut hit = self.trace(origin, origin + beyond.rest);
        hit.trace.end = to_eighths(hit.end);
        if hit.start_solid || !self.near.has_room(self.world, hit.end, body.size) {
            return Ok(None);
        }
        let is_turned_over = beyond.down.dot(body.down) < 0.7;
        let least = if is_turned_over { LEAST_SPEED } else { 0.0 };
        self.body.velocity =
            beyond.velocity.normalize_or_zero() * beyond.velocity.length().max(least);
        self.body.view = Some(self.world.view_beyond(self.vm, portal, origin, view)?);
        self.body.origin = origin;
        Ok(Some(hit))
    }
}
