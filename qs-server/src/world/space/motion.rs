//! What physics and monsters' senses remember between frames.

use glam::Vec3;
use quakec_vm::Entity;

use super::{MoveVars, Surroundings};
use crate::console::Vars;
use crate::saved_form::{self as format, Damaged};
use crate::world::Entities;

/// Where an entity was, in case a push must be undone.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub entity: Entity,
    pub origin: Vec3,
    pub angles: Vec3,
}

/// The player whom `checkclient` offers to every monster for a tenth of a second: id's `lastcheck`.
#[derive(Clone, Copy, Default)]
pub(crate) struct CheckClient {
    pub player: Entity,
    pub eye: Vec3,
    pub since: f64,
}

#[derive(Clone, Default)]
pub(crate) struct Motion {
    /// How many physics frames have begun.
    frame: u64,
    /// For each entity, the last of them in which it ran.
    ran_in: Vec<u64>,
    /// The length of the physics frame that is running, or of the last.
    frametime: f64,
    /// `sv_gravity` as that frame began.
    gravity: f32,
    movevars: MoveVars,
    check_client: CheckClient,
}

/// Lists that a move borrows, so that it allocates nothing. They mean nothing between moves.
#[derive(Clone, Default)]
pub(crate) struct Scratch {
    /// What a pusher has moved.
    pub pushed: Vec<Place>,
    /// A QuakeWorld move's obstacles, and those of them that a command has touched.
    pub surroundings: Surroundings,
    pub touched: Vec<Entity>,
    pub bones: Vec<glam::Affine3>,
}

impl Motion {
    pub(crate) fn start_level(&mut self, vars: &Vars) {
        self.movevars = MoveVars::read(vars);
    }

    /// A client has the quirks of its server's info keys in every move.
    pub(crate) fn follow_info_keys(&mut self, vars: &Vars) {
        self.movevars = self.movevars.with_info_keys(vars);
    }

    pub(crate) fn start_frame(&mut self, length: f64, gravity: f32) {
        (self.frametime, self.gravity) = (length, gravity);
    }

    /// Gives every entity another turn.
    pub(crate) fn start_round(&mut self) {
        self.frame = self.frame.wrapping_add(1);
    }

    /// Gives whether the entity had yet to take its turn in this round.
    #[inline]
    pub(crate) fn take_turn(&mut self, entity: Entity) -> bool {
        if self.ran_in.len() <= entity.index() {
            self.ran_in.resize(entity.index() + 1, 0);
        }
        std::mem::replace(&mut self.ran_in[entity.index()], self.frame) != self.frame
    }

    pub(crate) fn set_turn_taken(&mut self, entity: Entity, is_taken: bool) {
        self.take_turn(entity);
        self.ran_in[entity.index()] = self.frame.wrapping_sub((!is_taken).into());
    }

    #[inline]
    pub(crate) fn frametime(&self) -> f64 {
        self.frametime
    }

    /// A player's command and a new missile have lengths of their own.
    #[inline]
    pub(crate) fn set_frametime(&mut self, length: f64) {
        self.frametime = length;
    }

    #[inline]
    pub(crate) fn gravity(&self) -> f32 {
        self.gravity
    }

    pub(crate) fn movevars(&self) -> MoveVars {
        self.movevars
    }

    pub(crate) fn check_client(&self) -> CheckClient {
        self.check_client
    }

    pub(crate) fn offer(&mut self, check_client: CheckClient) {
        self.check_client = check_client;
    }

    pub(crate) fn image(&self) -> (f64, f32, format::Motion, format::Tuning) {
        let Self { frame, ref ran_in, frametime, gravity, movevars, check_client } = *self;
        let CheckClient { player, eye, since } = check_client;
        let quarry = (player.number(), eye.into(), since);
        (
            frametime,
            gravity,
            format::Motion { frame, ran_in: ran_in.clone(), quarry },
            movevars.image(),
        )
    }

    pub(crate) fn restore(
        (frametime, gravity, motion, movevars): (f64, f32, format::Motion, format::Tuning),
        entities: &Entities,
    ) -> Result<Self, Damaged> {
        let format::Motion { frame, ran_in, quarry: (player, eye, since) } = motion;
        let check_client = CheckClient { player: entities.saved(player)?, eye: eye.into(), since };
        let movevars = MoveVars::restore(movevars);
        Ok(Self { frame, ran_in, frametime, gravity, movevars, check_client })
    }
}
