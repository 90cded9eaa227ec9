//! QuakeWorld's player movement. Clients run the same sums to predict their own players, so the
//! order and the width of each operation matter. No QuakeC runs during a move, but a portal's.

mod portal;
mod slide;
mod stance;
mod steer;

use glam::Vec3;
use qs_collision::{Bounds, Contents};
use quakec_vm::library::angle_vectors;
use quakec_vm::{Entity, Error, Result};

use crate::world::{Hit, MoveVars, Surroundings, Vm, World};

const JUMP_SPEED: f32 = 270.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    Walk,
    Dead,
    Fly,
    /// Flies, and rises along its own view.
    SixDegrees,
    /// Walks on whatever surface is nearest.
    WallWalk,
    NoClip,
    /// Passes through walls, but stands still unless it is gaining speed, as old clients predict.
    OldNoClip,
    Frozen,
}

/// How a position is rounded before a move, so that it is the one that the client was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rounding {
    None,
    ToEighths,
}

/// What a player asks for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wish {
    pub angles: Vec3,
    /// Forward, right and up.
    pub speeds: Vec3,
    pub jump: bool,
}

/// A player between moves.
#[derive(Clone, Copy, Debug)]
pub(super) struct Body {
    pub mode: Mode,
    pub size: Bounds,
    pub origin: Vec3,
    pub velocity: Vec3,
    /// The last place where it fitted, which only NetQuake programs keep.
    pub safe_origin: Vec3,
    pub has_safe_origin: bool,
    pub rounding: Rounding,
    pub down: Vec3,
    pub gravity: f32,
    pub max_speed: f32,
    pub on_ground: bool,
    pub ground: Entity,
    pub on_ladder: bool,
    /// 1 at the feet, 2 at the waist, 3 at the eyes.
    pub water_level: u8,
    pub fluid: Contents,
    pub jump_held: bool,
    /// The seconds left of a leap out of water, during which the player has no say.
    pub water_jump: f32,
    /// Where it looks, if it has come through a portal.
    pub view: Option<Vec3>,
}

/// What a move ran into, each with the player's velocity at that moment.
#[derive(Clone, Copy, Default)]
pub(super) struct Contacts {
    /// Two slides of four bumps each, and the ground before and after.
    list: [(Entity, Vec3); 10],
    count: usize,
}

impl Contacts {
    pub(crate) fn as_slice(&self) -> &[(Entity, Vec3)] {
        &self.list[..self.count]
    }

    fn add(&mut self, entity: Entity, velocity: Vec3) {
        let is_new = self.as_slice().last().is_none_or(|&(last, _)| last != entity);
        if let Some(slot) = self.list.get_mut(self.count).filter(|_| is_new) {
            *slot = (entity, velocity);
            self.count += 1;
        }
    }
}

/// One move in progress.
struct Move<'a> {
    body: &'a mut Body,
    wish: Wish,
    seconds: f32,
    movevars: &'a MoveVars,
    near: &'a Surroundings,
    vm: &'a mut Vm,
    world: &'a mut World,
    /// That of a portal's function.
    failure: Option<Error>,
    forward: Vec3,
    right: Vec3,
    up: Vec3,
    ground_normal: Vec3,
    contacts: Contacts,
}

impl Body {
    pub(crate) fn advance(
        &mut self,
        wish: Wish,
        seconds: f32,
        movevars: &MoveVars,
        near: &Surroundings,
        (vm, world): (&mut Vm, &mut World),
    ) -> Result<Contacts> {
        let (forward, right, up) = angle_vectors(wish.angles);
        let mut step = Move {
            body: self,
            wish,
            seconds,
            movevars,
            near,
            vm,
            world,
            failure: None,
            forward,
            right,
            up,
            ground_normal: Vec3::ZERO,
            contacts: Contacts::default(),
        };
        match step.body.mode {
            Mode::Frozen => step.take_stance(),
            Mode::NoClip | Mode::OldNoClip => step.noclip(),
            _ => step.run(),
        }
        step.failure.map_or(Ok(step.contacts), Err)
    }

    fn flies(&self) -> bool {
        matches!(self.mode, Mode::Fly | Mode::SixDegrees)
    }

    /// How far a vector points against gravity.
    fn height(&self, vector: Vec3) -> f32 {
        -self.down.dot(vector)
    }

    /// A vector without its part along gravity.
    fn level(&self, vector: Vec3) -> Vec3 {
        vector + self.down * self.height(vector)
    }
}

impl Move<'_> {
    #[doc(alias = "PlayerMove")]
    fn run(&mut self) {
        let quirks = self.movevars.quirks;
        self.unstick();
        self.take_stance();
        self.body.jump_held &= self.body.on_ground || !quirks.auto_bunny;
        if self.body.water_level == 2 && self.body.mode != Mode::Fly {
            self.leap_from_water();
        }
        let falls = self.body.height(self.body.velocity) < 0.0;
        self.body.water_jump = match falls || self.body.mode == Mode::Dead {
            true => 0.0,
            false => (self.body.water_jump - self.seconds).max(0.0),
        };

        if !quirks.bunny_friction {
            self.jump();
        }
        self.apply_friction();
        match () {
            () if self.body.water_level >= 2 => self.swim(),
            () if self.body.flies() => self.fly(),
            () if self.body.on_ladder => self.climb(),
            () => self.walk_or_fall(),
        }
        if quirks.bunny_friction {
            self.jump();
        }

        self.take_stance();
        // A landing that the slide did not see must not look like a fall to the program.
        if self.body.on_ground && self.body.height(self.body.velocity) < -300.0 {
            self.stop_entering_ground();
        }
    }

    fn trace(&mut self, start: Vec3, end: Vec3) -> Hit {
        self.near.trace(self.world, start, end, self.body.size)
    }

    fn trace_line(&mut self, start: Vec3, end: Vec3) -> Hit {
        self.near.trace(self.world, start, end, Bounds::POINT)
    }

    /// Traces from the body's place, along gravity.
    fn trace_down(&mut self, distance: f32) -> Hit {
        self.trace(self.body.origin, self.body.origin + self.body.down * distance)
    }
}
