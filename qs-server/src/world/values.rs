//! What the numbers in a few fields mean.

use bitflags::bitflags;
use quakec_vm::{Entity, Machine, to_int};

use super::World;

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
        Push = 7,
        NoClip = 8,
    }
}

numbered! {
    /// `solid`.
    Solid {
        Not = 0,
        Bsp = 4,
        BspTrigger = 22,
    }
}

bitflags! {
    /// `flags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Flags: i32 {
        const ITEM = 256;
        const ON_GROUND = 512;
        const _ = !0;
    }
}

impl World {
    #[inline]
    pub fn movetype(&self, machine: &Machine, entity: Entity) -> MoveType {
        machine.get(entity, self.fields.movetype).into()
    }

    #[inline]
    pub fn solid(&self, machine: &Machine, entity: Entity) -> Solid {
        machine.get(entity, self.fields.solid).into()
    }

    #[inline]
    pub fn flags(&self, machine: &Machine, entity: Entity) -> Flags {
        Flags::from_bits_retain(to_int(machine.get(entity, self.fields.flags)))
    }
}
