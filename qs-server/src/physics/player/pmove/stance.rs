//! Where a body stands: clear of solids, on the ground, in water or at a ladder.

use glam::{Vec3, vec3};
use qs_collision::Contents;
use quakec_vm::library::normalize;

use super::{Mode, Move, Rounding};
use crate::physics::forces::heights_to_try;
use crate::physics::slide::{clip_velocity, is_floor};

/// How far ahead a ladder's wall or a pool's edge may be.
const ARMS_LENGTH: f32 = 24.0;
/// Quake 3's flag for a surface that can be climbed.
const LADDER: u32 = 8;

impl Move<'_> {
    /// Moves a body that is in a solid to the first place nearby that is not.
    pub(super) fn unstick(&mut self) {
        const NUDGES: [f32; 3] = [0.0, -0.125, 0.125];
        let start = self.body.origin;
        let rounded = match self.body.rounding {
            Rounding::None => start,
            Rounding::ToEighths => start.map(|x| (x * 8.0 + 0.5_f32.copysign(x)).trunc() / 8.0),
        };
        let around =
            |z: f32| NUDGES.into_iter().flat_map(move |x| NUDGES.map(|y| rounded + vec3(x, y, z)));
        let along_axes = (0..3).flat_map(|axis| {
            [0.25, -0.25].map(|nudge| {
                let mut place = start;
                place[axis] = rounded[axis] + nudge;
                place
            })
        });
        let above = heights_to_try(self.movevars.step_height).skip(1).flat_map(around);
        let mut place = rounded;
        let fits = self.has_room(rounded)
            || NUDGES.into_iter().flat_map(around).skip(1).chain(along_axes).chain(above).any(
                |next| {
                    place = next;
                    self.has_room(next)
                },
            );
        // If its last safe place is free, FTE leaves it at the highest one that it tried.
        if fits || self.body.has_safe_origin && self.has_room(self.body.safe_origin) {
            (self.body.origin, self.body.safe_origin, self.body.has_safe_origin) =
                (place, place, true);
        }
    }

    fn has_room(&mut self, place: Vec3) -> bool {
        self.near.has_room(self.world, place, self.body.size)
    }

    /// Finds the ground, the water and the ladder, and puts a walker exactly on the ground.
    pub(super) fn take_stance(&mut self) {
        if self.body.mode == Mode::WallWalk {
            self.fall_towards_nearest_wall();
        }
        let footing = self.find_ground();
        self.find_water();
        if self.faces_ladder() {
            (self.body.on_ladder, self.body.on_ground) = (true, false);
        }
        let body = &mut *self.body;
        let walks = body.on_ground && body.mode != Mode::Fly && body.water_level < 2;
        if let Some(footing) = footing.filter(|_| walks && !self.movevars.quirks.persistent_ground)
        {
            body.origin = footing;
        }
    }

    /// Where the body would rest, if there is ground within a unit.
    fn find_ground(&mut self) -> Option<Vec3> {
        let down = self.body.down;
        let stays_in_air = self.movevars.quirks.persistent_ground && !self.body.on_ground;
        self.body.on_ground = false;
        if stays_in_air || self.body.height(self.body.velocity) > 180.0 {
            return None;
        }
        let mut hit = self.trace_down(1.0);
        if !hit.start_solid && hit.fraction < 1.0 && !is_floor(hit.plane.normal, down) {
            // At the foot of a steep slope the floor is just beside it.
            let onward = clip_velocity(down, hit.plane.normal, 2.0) * (1.0 - hit.fraction);
            hit = self.trace(hit.end, hit.end + onward);
        }
        let ground = hit.entity?;
        if !ground.is_world() {
            self.contacts.add(ground, self.body.velocity);
        }
        if hit.start_solid || is_floor(hit.plane.normal, down) {
            (self.body.on_ground, self.body.ground) = (!hit.start_solid, ground);
            (self.ground_normal, self.body.water_jump) = (hit.plane.normal, 0.0);
        }
        self.body.on_ground.then_some(hit.end)
    }

    fn find_water(&mut self) {
        let (origin, size) = (self.body.origin, self.body.size);
        let soles = origin.z + size.mins.z;
        let heights =
            [soles + 1.0, origin.z + (size.mins.z + size.maxs.z) * 0.5, soles + 24.0 + 22.0];
        let samples = heights.into_iter().map(|z| self.near.contents(self.world, origin.with_z(z)));
        let mut wet = samples.take_while(|contents| contents.intersects(Contents::FLUID));
        let at_feet = wet.next();
        self.body.water_level = at_feet.map_or(0, |_| 1 + wet.count() as u8);
        self.body.fluid = at_feet.unwrap_or_default();
    }

    fn heading(&self) -> Vec3 {
        normalize(self.forward.with_z(0.0))
    }

    fn faces_ladder(&mut self) -> bool {
        let origin = self.body.origin;
        let is_inside = self.near.is_in_ladder(self.world, origin, self.body.size);
        if !is_inside && !self.world.map.format().is_like_quake3() {
            return false;
        }
        let wall = self.trace(origin, origin + self.heading() * ARMS_LENGTH);
        is_inside && wall.fraction < 1.0 || wall.surface.is_some_and(|it| it.flags & LADDER != 0)
    }

    fn fall_towards_nearest_wall(&mut self) {
        let (origin, ahead) = (self.body.origin, self.forward * 48.0);
        let below = origin + self.up * -48.0;
        let probes = [
            (origin, below + ahead),
            (origin, below),
            (below + ahead, below + ahead + ahead),
            (origin, below - ahead),
        ];
        let mut hits = probes.into_iter().map(|(start, end)| self.trace_line(start, end));
        if let Some(wall) = hits.find(|hit| hit.fraction < 1.0).filter(|hit| !hit.start_solid) {
            self.body.down = -wall.plane.normal;
        }
    }

    /// Throws a swimmer up and forwards if it faces a wall at its waist and open air at its eyes.
    pub(super) fn leap_from_water(&mut self) {
        let body = &*self.body;
        if body.water_jump > 0.0 || body.mode == Mode::Dead || body.velocity.z < -180.0 {
            return;
        }
        let (origin, heading) = (body.origin, self.heading());
        let waist = origin.z + (32.0 + body.size.mins.z);
        let mut is_walled = |z: f32| {
            let start = origin.with_z(z);
            self.trace_line(start, start + heading * ARMS_LENGTH).fraction < 1.0
        };
        let ledge = [waist, waist + 2.0].into_iter().find(|&z| is_walled(z));
        if ledge.is_some_and(|z| !is_walled(z + 24.0)) {
            self.body.velocity = (heading * 50.0).with_z(310.0);
            (self.body.water_jump, self.body.jump_held) = (2.0, true);
        }
    }

    pub(super) fn stop_entering_ground(&mut self) {
        let enters = self.body.velocity.dot(self.ground_normal) <= -0.1;
        if enters && !self.movevars.quirks.persistent_ground {
            self.body.velocity = clip_velocity(self.body.velocity, self.ground_normal, 1.0);
        }
    }
}
