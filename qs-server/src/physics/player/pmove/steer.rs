//! Turns a player's wish into velocity, on the ground, in the air, in water and on a ladder.

use glam::{Vec3, Vec3Swizzles};
use qs_collision::Contents;
use quakec_vm::library::{angle_vectors, length, normalize};

use super::{JUMP_SPEED, Mode, Move};
use crate::physics::player::{AIR_SPEED, accelerated, edge_probe, swimming_speed};

/// A direction, and a speed of at most `most`.
fn aim(wanted: Vec3, most: f32) -> (Vec3, f32) {
    (normalize(wanted), length(wanted).min(most))
}

impl Move<'_> {
    pub(super) fn jump(&mut self) {
        let body = &mut *self.body;
        match body.mode {
            Mode::Fly => {}
            // The press that respawns a player must not make it jump too.
            Mode::Dead => body.jump_held = true,
            _ if !self.wish.jump => body.jump_held = false,
            _ if body.water_jump != 0.0 => {}
            _ if body.water_level >= 2 => {
                let speed = match body.fluid {
                    Contents::WATER => 100.0,
                    Contents::SLIME => 80.0,
                    _ => 50.0,
                };
                body.velocity += body.down * (-speed - body.velocity.dot(body.down));
                body.on_ground = false;
            }
            _ if body.on_ground && !body.jump_held => self.leave_ground(),
            _ => {}
        }
    }

    fn leave_ground(&mut self) {
        if self.body.height(self.body.velocity) < 0.0 {
            self.stop_entering_ground();
        }
        let (body, share) = (&mut *self.body, self.movevars.quirks.kt_jump);
        body.velocity += body.down * -JUMP_SPEED;
        if share > 0.0 && body.mode != Mode::WallWalk && body.velocity.z < JUMP_SPEED {
            body.velocity.z = body.velocity.z * (1.0 - share) + JUMP_SPEED * share;
        }
        (body.on_ground, body.jump_held) = (false, true);
    }

    pub(super) fn apply_friction(&mut self) {
        let (movevars, speed) = (self.movevars, length(self.body.velocity));
        let grip = speed.max(movevars.stop_speed);
        let loss = match &mut *self.body {
            body if body.water_jump != 0.0 => return,
            body if speed < 1.0 => {
                body.velocity = Vec3::ZERO.with_z(if body.flies() { 0.0 } else { body.velocity.z });
                return;
            }
            body if body.water_level >= 2 => {
                speed * movevars.water_friction * f32::from(body.water_level) * self.seconds
            }
            body if body.flies() => speed * movevars.fly_friction * self.seconds,
            body if body.on_ground => grip * self.ground_friction(speed) * self.seconds,
            body if body.on_ladder => grip * movevars.friction * self.seconds * 6.0,
            _ => return,
        };
        self.body.velocity *= (speed - loss).max(0.0) / speed;
    }

    /// The ground grips harder just before a drop.
    fn ground_friction(&mut self, speed: f32) -> f32 {
        let [start, end] = edge_probe(self.body.origin, self.body.size, self.body.velocity, speed);
        let (factor, ahead) = match self.movevars.edge_friction {
            Some(1.0) => return self.movevars.friction,
            Some(factor) => (factor, self.trace_line(start, end)),
            None => (2.0, self.trace(start, end)),
        };
        self.movevars.friction * if ahead.fraction == 1.0 { factor } else { 1.0 }
    }

    fn has_control(&self) -> bool {
        self.body.mode != Mode::Dead && self.body.water_jump == 0.0
    }

    fn accelerate(&mut self, (direction, speed): (Vec3, f32), rate: f32) {
        if self.has_control() {
            let gain = rate * self.seconds * speed;
            self.body.velocity = accelerated(self.body.velocity, direction, speed, gain);
        }
    }

    fn accelerate_in_air(&mut self, (direction, speed): (Vec3, f32)) {
        if !self.has_control() {
            return;
        }
        let (body, cap) = (&mut *self.body, self.movevars.quirks.bunny_speed_cap);
        let (before, gain) = (body.velocity, self.movevars.accelerate * speed * self.seconds);
        body.velocity = accelerated(before, direction, speed.min(AIR_SPEED), gain);
        if cap > 0.0 {
            let most = before.xy().length().max(body.max_speed * cap);
            let kept = (most / body.velocity.xy().length()).min(1.0);
            body.velocity *= Vec3::new(kept, kept, 1.0);
        }
    }

    /// The wish without its upward part, along the view.
    fn along_view(&self) -> Vec3 {
        self.forward * self.wish.speeds.x + self.right * self.wish.speeds.y
    }

    pub(super) fn swim(&mut self) {
        let body = &*self.body;
        let sinks = self.wish.speeds == Vec3::ZERO && body.mode != Mode::Fly && !body.on_ladder;
        let downward = if sinks { self.movevars.sink_speed } else { -self.wish.speeds.z };
        let (direction, speed) = aim(self.along_view() + body.down * downward, body.max_speed);
        self.accelerate((direction, swimming_speed(speed)), self.movevars.water_accelerate);
        self.slide_or_step(false);
    }

    pub(super) fn fly(&mut self) {
        let up = if self.body.mode == Mode::SixDegrees { self.up } else { -self.body.down };
        let wanted = self.along_view() + up * self.wish.speeds.z;
        self.accelerate(aim(wanted, self.body.max_speed), self.movevars.accelerate);
        self.slide_or_step(false);
    }

    pub(super) fn climb(&mut self) {
        let (down, max_speed) = (self.body.down, self.body.max_speed);
        let mut wanted = self.along_view() + self.up * self.wish.speeds.z;
        if wanted.z.abs() >= 100.0 {
            wanted.z *= 10.0;
        }
        if self.wish.jump {
            wanted += down * -max_speed;
        }
        self.accelerate(aim(wanted, max_speed), self.movevars.water_accelerate);

        // Coming down onto the place from a step above it gets a climber over the top.
        let end = self.body.origin + self.body.velocity * self.seconds;
        match self.trace(end + down * -(self.movevars.step_height + 1.0), end) {
            hit if hit.start_solid => self.fly(),
            hit => self.body.origin = hit.end,
        }
    }

    pub(super) fn walk_or_fall(&mut self) {
        let angles = self.wish.angles;
        if self.body.down.z == -1.0 && angles.x.abs() == 90.0 {
            // Straight up or down, the view has no heading left to walk along.
            let pitch = (f64::from(angles.x) * 0.99) as f32;
            (self.forward, self.right, self.up) = angle_vectors(angles.with_x(pitch));
        }
        self.forward = normalize(self.body.level(self.forward));
        self.right = normalize(self.body.level(self.right));
        let wish = aim(self.body.level(self.along_view()), self.body.max_speed);
        if self.body.on_ground { self.walk(wish) } else { self.fall(wish) }
    }

    fn apply_gravity(&mut self) {
        self.body.velocity += self.body.down * (self.body.gravity * self.seconds);
    }

    fn walk(&mut self, wish: (Vec3, f32)) {
        let quirks = self.movevars.quirks;
        if !quirks.slide_fix || self.body.height(self.body.velocity) > 0.0 {
            self.body.velocity = self.body.level(self.body.velocity);
        }
        self.accelerate(wish, self.movevars.accelerate);
        if quirks.slide_fix {
            self.apply_gravity();
        }
        if !quirks.slidy_slopes {
            let level = self.body.level(self.body.velocity);
            if level.length_squared() == 0.0 {
                self.body.velocity = Vec3::ZERO;
                return;
            } else if !quirks.slide_fix {
                self.body.velocity = level;
            }
        }
        self.slide_or_step(false);
    }

    fn fall(&mut self, wish: (Vec3, f32)) {
        self.accelerate_in_air(wish);
        self.apply_gravity();
        let blocked = match self.body.velocity.length_squared() > 1000.0 * 1000.0 {
            true => self.slide_or_step(false),
            false if self.movevars.quirks.air_step => self.slide_or_step(true),
            false => self.slide(),
        };
        self.body.on_ground |= self.movevars.quirks.persistent_ground && blocked.by_floor;
    }

    pub(super) fn noclip(&mut self) {
        let (movevars, speed) = (self.movevars, length(self.body.velocity));
        let loss = speed.max(movevars.stop_speed) * (movevars.friction * 1.5) * self.seconds;
        let kept = (speed - loss).max(0.0) / speed;
        self.body.velocity = if speed < 1.0 { Vec3::ZERO } else { self.body.velocity * kept };
        self.body.on_ground = false;

        (self.forward, self.right) = (normalize(self.forward), normalize(self.right));
        let wish = aim(self.along_view() + Vec3::Z * self.wish.speeds.z, movevars.spectator_speed);
        if self.body.mode == Mode::NoClip || wish.1 > self.body.velocity.dot(wish.0) {
            let gain = movevars.accelerate * self.seconds * wish.1;
            self.body.velocity = accelerated(self.body.velocity, wish.0, wish.1, gain);
            self.body.origin += self.body.velocity * self.seconds;
        }
    }
}
