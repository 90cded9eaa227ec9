//! Moves a body at its velocity, along walls and up steps.

use glam::Vec3;
use quakec_vm::library::length;

use super::{JUMP_SPEED, Move};
use crate::physics::slide::{clip_velocity, is_floor};

const BUMPS: usize = 4;

/// What a slide ran into.
#[derive(Clone, Copy, Default)]
pub(super) struct Blocked {
    pub at_all: bool,
    pub by_floor: bool,
    pub by_wall: bool,
}

impl Move<'_> {
    pub(super) fn slide(&mut self) -> Blocked {
        let mut wanted = self.body.velocity;
        let (mut planes, mut count) = ([Vec3::ZERO; BUMPS], 0);
        let (mut seconds, mut blocked) = (self.seconds, Blocked::default());
        for _ in 0..BUMPS {
            let end = self.body.origin + self.body.velocity * seconds;
            let mut hit = self.trace(self.body.origin, end);
            if let Some(portal) = self.world.portal_of(self.vm, hit.entity) {
                match self.go_through(portal, hit.end, end) {
                    Ok(Some(beyond)) => {
                        seconds -= seconds * hit.fraction;
                        (hit, wanted, count) = (beyond, self.body.velocity, 0);
                    }
                    Ok(None) => {}
                    Err(error) => self.failure = Some(error),
                }
            }
            if hit.start_solid {
                self.body.velocity = Vec3::ZERO;
                return Blocked { at_all: true, by_floor: true, by_wall: true };
            } else if hit.fraction > 0.0 {
                (self.body.origin, count) = (hit.end, 0);
            }
            let Some(obstacle) = hit.entity else { break };
            self.contacts.add(obstacle, self.body.velocity);
            let normal = hit.plane.normal;
            blocked.at_all = true;
            blocked.by_floor |= is_floor(normal, Vec3::NEG_Z);
            blocked.by_wall |= normal.z == 0.0;
            seconds -= seconds * hit.fraction;
            planes[count] = normal;
            count += 1;

            if self.turn_along(&planes[..count], wanted) {
                return blocked;
            } else if self.body.velocity.dot(wanted) <= 0.0 {
                // Turning back would make it shiver in a sloping corner.
                self.body.velocity = Vec3::ZERO;
                break;
            }
        }
        if self.body.water_jump != 0.0 {
            self.body.velocity = wanted;
        }
        blocked
    }

    /// Finds a velocity that enters none of `planes`. True if it leapt off one of them instead.
    fn turn_along(&mut self, planes: &[Vec3], wanted: Vec3) -> bool {
        for (index, &plane) in planes.iter().enumerate() {
            if self.leap_off(plane, wanted) {
                return true;
            }
            let along = clip_velocity(wanted, plane, 1.0);
            self.body.velocity = along;
            if !planes.iter().enumerate().any(|(i, &other)| i != index && along.dot(other) < 0.0) {
                return false;
            }
        }
        self.body.velocity = match *planes {
            [first, second] => first.cross(second) * first.cross(second).dot(self.body.velocity),
            _ => Vec3::ZERO,
        };
        false
    }

    /// `pm_walljump`: 1 lets a player jump off a wall, and 2 bounces it off everything.
    fn leap_off(&mut self, normal: Vec3, wanted: Vec3) -> bool {
        let body = &mut *self.body;
        let can_jump = self.wish.jump && !body.jump_held && body.water_jump == 0.0;
        match self.movevars.quirks.wall_jump {
            0 => return false,
            2 => body.velocity = clip_velocity(wanted, normal, 2.0),
            _ if can_jump && normal.z != 1.0 && length(body.velocity) > 200.0 => {
                body.velocity = clip_velocity(wanted, normal, 2.0);
                body.velocity.z = body.velocity.z.max(JUMP_SPEED);
                body.jump_held = true;
            }
            _ => return false,
        }
        true
    }

    /// Slides, and if that is blocked tries again a step higher. The further move is kept.
    pub(super) fn slide_or_step(&mut self, in_air: bool) -> Blocked {
        let (start, wanted) = (self.body.origin, self.body.velocity);
        let blocked = self.slide();
        let height = match (blocked.at_all, in_air) {
            (true, false) => Some(self.movevars.step_height),
            (true, true) if blocked.by_wall => self.step_left_in_air(start, wanted),
            (false, false) if self.movevars.quirks.step_down => {
                self.follow_stairs_down();
                None
            }
            _ => None,
        };
        let Some(height) = height.filter(|_| self.body.view.is_none()) else { return blocked };

        let (low_end, low_velocity) = (self.body.origin, self.body.velocity);
        (self.body.origin, self.body.velocity) = (start, wanted);
        let lands = self.slide_raised(height, in_air);
        let body = &mut *self.body;
        if body.view.is_some() {
            return blocked;
        }
        let progress = |end: Vec3| body.level(end - start).length_squared();
        if !lands
            || body.height(body.origin) < body.height(start)
            || progress(low_end) >= progress(body.origin)
        {
            (body.origin, body.velocity) = (low_end, low_velocity);
            return blocked;
        }
        body.velocity += body.down * (low_velocity.dot(body.down) - body.velocity.dot(body.down));
        if !body.on_ground && body.water_level < 2 && blocked.by_wall {
            // A step taken in the air costs a hundredth of the speed for each unit climbed.
            let kept = (1.0 - 0.01 * f64::from(body.origin.z - start.z)) as f32;
            body.velocity *= Vec3::new(kept, kept, 1.0);
        }
        blocked
    }

    /// Goes up, along and down again. False if it comes down on something too steep.
    fn slide_raised(&mut self, height: f32, in_air: bool) -> bool {
        // FTE tests the height of the place here, where that of the velocity was meant.
        if in_air && self.body.height(self.body.origin) < 0.0 {
            self.body.velocity = self.body.level(self.body.velocity);
        }
        let raised = self.trace_down(-height);
        if !raised.start_solid {
            self.body.origin = raised.end;
        }
        self.slide();
        let lowered = self.trace_down(height);
        if !lowered.start_solid {
            self.body.origin = lowered.end;
        }
        lowered.fraction == 1.0 || is_floor(lowered.plane.normal, self.body.down)
    }

    /// How much of a step's height a body in the air has left, if there is ground within one.
    fn step_left_in_air(&mut self, start: Vec3, wanted: Vec3) -> Option<f32> {
        let (down, height) = (self.body.down, self.movevars.step_height);
        let from = if self.body.height(wanted) < 0.0 { self.body.origin } else { start };
        let ground = self.trace(from, from + down * height);
        is_floor(ground.plane.normal, down).then(|| height - (from.z - ground.end.z))
    }

    fn follow_stairs_down(&mut self) {
        let ground = self.trace_down(self.movevars.step_height);
        if !ground.start_solid && is_floor(ground.plane.normal, self.body.down) {
            self.body.origin = ground.end;
        }
    }
}
