//! What is at a point, and which contents stop an entity.

use glam::Vec3;
use qs_collision::{Bounds, Contents, Placement};
use quakec_vm::{Entity, Machine, to_int};

use crate::world::{BRUSHES, Flags, Solid, World, cost};

/// The contents that each bit stands for in DarkPlaces, lowest first.
const DARKPLACES_BITS: [Contents; 12] = [
    Contents::SOLID,
    Contents::WATER,
    Contents::SLIME,
    Contents::LAVA,
    Contents::SKY,
    Contents::BODY,
    Contents::CORPSE,
    Contents::SKY, // Quake 3's "no drop" has the sky's bit.
    Contents::PLAYER_CLIP,
    Contents::MONSTER_CLIP,
    Contents::from_bits_retain(1 << 21), // "Do not enter".
    Contents::from_bits_retain(1 << 22), // Stops bots.
];

#[inline]
fn from_darkplaces(bits: i32) -> Contents {
    let each = DARKPLACES_BITS.iter().enumerate();
    Contents::from_bits_retain(
        each.fold(0, |all, (bit, contents)| all | (contents.bits() * (bits as u32 >> bit & 1))),
    )
}

#[inline]
pub(super) fn to_darkplaces(contents: Contents) -> u32 {
    let bits = DARKPLACES_BITS.iter().enumerate();
    bits.map(|(bit, &each)| u32::from(contents.intersects(each)) << bit).sum()
}

/// Quake's number for the first of `wanted` that is among `contents`, or else for empty space.
pub(crate) fn quake_contents(contents: Contents, wanted: Contents) -> f32 {
    const NUMBERS: [(Contents, f32); 6] = [
        (Contents::SOLID, -2.0),
        (Contents::SKY, -6.0),
        (Contents::LAVA, -5.0),
        (Contents::SLIME, -4.0),
        (Contents::WATER, -3.0),
        (Contents::LADDER, -16.0),
    ];
    let found = NUMBERS.iter().find(|(each, _)| each.intersects(contents & wanted));
    found.map_or(-1.0, |&(_, number)| number)
}

impl World {
    /// What the map itself has at a point.
    #[inline]
    pub(crate) fn map_contents(&self, point: Vec3) -> Contents {
        self.map.world().contents(point, &Placement::IDENTITY)
    }

    /// What the map and its solid brush entities have at a point.
    pub(crate) fn contents(&mut self, machine: &Machine, point: Vec3) -> Contents {
        machine.spend(cost::LOOKUP);
        let mut all = self.map_contents(point);
        let is_brush = |world: &World, entity| world.solid(machine, entity) == Solid::Bsp;
        let near = self.find_near(machine, BRUSHES..=BRUSHES, Bounds::new(point, point), is_brush);
        for entity in near.iter().map(|id| Entity::new(id.0)) {
            let placement = self.placement(machine, entity);
            let model = self.brush_model(machine.get(entity, self.fields.modelindex));
            let own = model.map(|model| model.contents(point, &placement)).unwrap_or_default();
            if !own.is_empty() {
                all |= self.skin_contents(machine, entity).unwrap_or(own);
            }
        }
        self.space.recycle(near);
        all
    }

    /// A negative `skin` is a contents number, which fills the whole entity.
    #[inline]
    pub(crate) fn skin_contents(&self, machine: &Machine, entity: Entity) -> Option<Contents> {
        let skin = machine.get(entity, self.fields.skin);
        (skin < 0.0).then(|| Contents::from_quake(to_int(skin)).unwrap_or_default())
    }

    /// What stops a box of this size that moves on behalf of `mover`.
    #[inline(always)]
    pub(crate) fn stopping_contents(
        &self,
        machine: &Machine,
        mover: Entity,
        size: Bounds,
    ) -> Contents {
        let own = machine.get(mover, self.fields.hitcontentsmaski);
        let darkplaces = machine.get(mover, self.fields.dphitcontentsmask);
        if own != 0 {
            return Contents::from_bits_retain(own as u32);
        } else if darkplaces != 0.0 {
            return from_darkplaces(darkplaces as i64 as i32);
        }
        Contents::STOPS_POINT
            | match self.solid(machine, mover) {
                Solid::SlideBox if self.flags(machine, mover).contains(Flags::MONSTER) => {
                    Contents::MONSTER_CLIP
                }
                Solid::SlideBox if size.size().x > 0.0 => Contents::PLAYER_CLIP,
                Solid::SlideBox | Solid::Corpse | Solid::Trigger | Solid::BspTrigger => {
                    Contents::empty()
                }
                _ => Contents::CORPSE,
            }
    }
}
