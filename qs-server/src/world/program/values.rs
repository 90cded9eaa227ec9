//! What the numbers in a few fields mean.

use bitflags::bitflags;
use quakec_vm::{Entity, Machine, to_int};

use crate::world::World;

macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $number:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name {
            $($variant = $number,)+
            Unknown = -1,
        }

        impl From<f32> for $name {
            #[inline]
            fn from(value: f32) -> Self {
                match to_int(value) {
                    $($number => Self::$variant,)+
                    _ => Self::Unknown,
                }
            }
        }

        impl From<$name> for f32 {
            #[inline]
            fn from(value: $name) -> Self {
                value as i32 as f32
            }
        }
    };
}

numbered! {
    /// `movetype`.
    MoveType {
        None = 0,
        AngleNoClip = 1,
        Walk = 3,
        Step = 4,
        Fly = 5,
        Toss = 6,
        Push = 7,
        NoClip = 8,
        FlyMissile = 9,
        Bounce = 10,
        BounceMissile = 11,
        Follow = 12,
        PushPull = 13,
        Swim = 14,
        SixDegrees = 30,
        WallWalk = 31,
        RigidBody = 32,
        FlyWorldOnly = 33,
    }
}

numbered! {
    /// `solid`.
    Solid {
        Not = 0,
        Trigger = 1,
        Box = 2,
        SlideBox = 3,
        Bsp = 4,
        Corpse = 5,
        Ladder = 20,
        Portal = 21,
        BspTrigger = 22,
    }
}

impl Solid {
    #[inline]
    pub(crate) fn is_trigger(self) -> bool {
        matches!(self, Self::Trigger | Self::BspTrigger)
    }
}

bitflags! {
    /// `flags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Flags: i32 {
        const FLY = 1;
        const SWIM = 2;
        const CLIENT = 8;
        const MONSTER = 32;
        const GOD_MODE = 64;
        const NO_TARGET = 128;
        const ITEM = 256;
        const ON_GROUND = 512;
        const PARTIAL_GROUND = 1024;
        const WATER_JUMP = 2048;
        const JUMP_RELEASED = 4096;
        const FINDABLE_NONSOLID = 1 << 14;
        /// In a `movechain`, it turns with the leader.
        const MOVECHAIN_ANGLE = 1 << 15;
        /// Its moves meet players where its owner saw them.
        const LAGGED_MOVE = 1 << 16;
        const _ = !0;
    }
}

impl World {
    #[inline]
    pub(crate) fn movetype(&self, machine: &Machine, entity: Entity) -> MoveType {
        match machine.get(entity, self.fields.movetype).into() {
            MoveType::BounceMissile if self.compat.has_gibs => MoveType::Bounce,
            movetype => movetype,
        }
    }

    #[inline]
    pub(crate) fn solid(&self, machine: &Machine, entity: Entity) -> Solid {
        machine.get(entity, self.fields.solid).into()
    }

    #[inline]
    pub(crate) fn flags(&self, machine: &Machine, entity: Entity) -> Flags {
        Flags::from_bits_retain(to_int(machine.get(entity, self.fields.flags)))
    }

    /// Sets or clears some of an entity's flags.
    #[inline]
    pub(crate) fn set_flags(&self, machine: &mut Machine, entity: Entity, which: Flags, on: bool) {
        let mut flags = self.flags(machine, entity);
        flags.set(which, on);
        machine.set(entity, self.fields.flags, flags.bits() as f32);
    }

    /// Puts an entity on the ground.
    #[inline]
    pub(crate) fn land(&self, machine: &mut Machine, entity: Entity, ground: Entity) {
        self.set_flags(machine, entity, Flags::ON_GROUND, true);
        machine.set(entity, self.fields.groundentity, ground);
    }
}
