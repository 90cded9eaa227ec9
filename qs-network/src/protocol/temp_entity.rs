//! [`TempEntity`]: the effects that a client draws by itself.

use std::fmt;

use glam::Vec3;

use super::forms::{DecodeError, Reader, Result, Writer};
use super::show::Show;
use super::table::{Common, DarkPlaces, Layouts, NetQuakeFamily, QuakeWorld, layouts, messages};
use super::{Dialect, Protocol};

messages! {
    /// What follows `svc_temp_entity`. A `colour` of one byte is an index in the palette.
    pub enum TempEntity {
        /// A nail hits a wall.
        "TE_SPIKE" Spike { origin: Vec3 },
        /// A large nail does.
        "TE_SUPERSPIKE" SuperSpike { origin: Vec3 },
        /// NetQuake's puff of one pellet.
        "TE_GUNSHOT" Gunshot { origin: Vec3 },
        /// QuakeWorld's puff of several.
        "TE_QWGUNSHOT" QwGunshot { count: u8, origin: Vec3 },
        /// NetQuake's explosion, of particles alone.
        "TE_EXPLOSION" Explosion { origin: Vec3 },
        /// QuakeWorld's, with a sprite.
        "TE_QWEXPLOSION" QwExplosion { origin: Vec3 },
        /// An explosion in a run of the palette's colours.
        "TE_EXPLOSION2" Explosion2 { origin: Vec3, colour: u8, colours: u8 },
        /// A spawn bursts.
        "TE_TAREXPLOSION" TarExplosion { origin: Vec3 },
        /// A shambler's bolt.
        "TE_LIGHTNING1" Lightning1 { entity: u32, start: Vec3, end: Vec3 },
        /// The thunderbolt's.
        "TE_LIGHTNING2" Lightning2 { entity: u32, start: Vec3, end: Vec3 },
        /// Chthon's.
        "TE_LIGHTNING3" Lightning3 { entity: u32, start: Vec3, end: Vec3 },
        /// A grappling hook's line.
        "TE_BEAM" Beam { entity: u32, start: Vec3, end: Vec3 },
        /// A scrag's spit hits a wall.
        "TE_WIZSPIKE" WizSpike { origin: Vec3 },
        /// A death knight's flame does.
        "TE_KNIGHTSPIKE" KnightSpike { origin: Vec3 },
        /// Chthon rises.
        "TE_LAVASPLASH" LavaSplash { origin: Vec3 },
        /// Somebody arrives.
        "TE_TELEPORT" Teleport { origin: Vec3 },
        /// Blood, in twenties of drops.
        "TE_BLOOD" Blood { count: u8, origin: Vec3 },
        /// The blood of a bolt.
        "TE_LIGHTNINGBLOOD" LightningBlood { origin: Vec3 },
        /// Sparks.
        "TE_SPARK" Spark { origin: Vec3, velocity: [i8; 3], count: u8 },
        /// Blood that flies out of a box.
        "TE_BLOODSHOWER" BloodShower { mins: Vec3, maxs: Vec3, speed: f32, count: u16 },
        /// An explosion with a coloured light.
        "TE_EXPLOSIONRGB" ExplosionRgb { origin: Vec3, colour: [u8; 3] },
        /// A box of particles, whose velocities vary by `jitter`.
        "TE_PARTICLECUBE" ParticleCube {
            mins: Vec3, maxs: Vec3, velocity: Vec3, count: u16, colour: u8, falls: bool, jitter: f32
        },
        /// Rain in a box.
        "TE_PARTICLERAIN" Rain { mins: Vec3, maxs: Vec3, velocity: Vec3, count: u16, colour: u8 },
        /// Snow in a box.
        "TE_PARTICLESNOW" Snow { mins: Vec3, maxs: Vec3, velocity: Vec3, count: u16, colour: u8 },
        /// A pellet, with quad damage.
        "TE_GUNSHOTQUAD" GunshotQuad { origin: Vec3 },
        /// A nail, with quad damage.
        "TE_SPIKEQUAD" SpikeQuad { origin: Vec3 },
        /// A large nail, with quad damage.
        "TE_SUPERSPIKEQUAD" SuperSpikeQuad { origin: Vec3 },
        /// An explosion, with quad damage.
        "TE_EXPLOSIONQUAD" ExplosionQuad { origin: Vec3 },
        /// A small light.
        "TE_SMALLFLASH" SmallFlash { origin: Vec3 },
        /// A light, with its radius / 8 - 1 and its seconds × 256 - 1.
        "TE_CUSTOMFLASH" CustomFlash { origin: Vec3, radius: u8, life: u8, colour: [u8; 3] },
        /// Flames.
        "TE_FLAMEJET" FlameJet { origin: Vec3, velocity: Vec3, count: u8 },
        /// A scorch.
        "TE_PLASMABURN" PlasmaBurn { origin: Vec3 },
        /// DarkPlaces' blood, which flies.
        "TEDP_BLOOD" FlyingBlood { origin: Vec3, velocity: [i8; 3], count: u8 },
        /// A railgun's trail.
        "TE_TEI_G3" Rail { start: Vec3, end: Vec3, angles: Vec3 },
        /// Smoke.
        "TE_TEI_SMOKE" Smoke { origin: Vec3, velocity: Vec3, count: u8 },
        /// A large explosion.
        "TE_TEI_BIGEXPLOSION" BigExplosion { origin: Vec3 },
        /// Plasma hits a wall.
        "TE_TEI_PLASMAHIT" PlasmaHit { origin: Vec3, velocity: Vec3, count: u8 },
    }
}

layouts! {
    Common for TempEntity in dialect;
    0 Spike { origin: point };
    1 SuperSpike { origin: point };
    4 TarExplosion { origin: point };
    5 Lightning1 { entity: entity, start: point, end: point };
    6 Lightning2 { entity: entity, start: point, end: point };
    7 WizSpike { origin: point };
    8 KnightSpike { origin: point };
    9 Lightning3 { entity: entity, start: point, end: point };
    10 LavaSplash { origin: point };
    11 Teleport { origin: point };
}

layouts! {
    QuakeWorld for TempEntity in dialect;
    2 QwGunshot { count: byte, origin: point };
    3 QwExplosion { origin: point };
    12 Blood { count: byte, origin: point };
    13 LightningBlood { origin: point };
    18 Beam { entity: entity, start: point, end: point } if !dialect.is_classic();
    19 Explosion2 { origin: point, colour: byte, colours: byte } if !dialect.is_classic();
    20 Explosion { origin: point } if !dialect.is_classic();
    21 Gunshot { origin: point } if !dialect.is_classic();
}

// FTE has taken these over.
layouts! {
    DarkPlaces for TempEntity in dialect;
    50 FlyingBlood { origin: point, velocity: direction, count: byte };
    51 Spark { origin: point, velocity: direction, count: byte };
    52 BloodShower { mins: point, maxs: point, speed: coord, count: short };
    53 ExplosionRgb { origin: point, colour: colour };
    54 ParticleCube {
        mins: point, maxs: point, velocity: point, count: short, colour: byte, falls: flag,
        jitter: coord
    };
    55 Rain { mins: point, maxs: point, velocity: point, count: short, colour: byte };
    56 Snow { mins: point, maxs: point, velocity: point, count: short, colour: byte };
    57 GunshotQuad { origin: point };
    58 SpikeQuad { origin: point };
    59 SuperSpikeQuad { origin: point };
    70 ExplosionQuad { origin: point };
    72 SmallFlash { origin: point };
    73 CustomFlash { origin: point, radius: byte, life: byte, colour: colour };
    74 FlameJet { origin: point, velocity: point, count: byte };
    75 PlasmaBurn { origin: point };
    76 Rail { start: point, end: point, angles: point };
    77 Smoke { origin: point, velocity: point, count: byte };
    78 BigExplosion { origin: point };
    79 PlasmaHit { origin: point, velocity: point, count: byte };
}

layouts! {
    NetQuakeFamily for TempEntity in dialect;
    2 Gunshot { origin: point };
    3 Explosion { origin: point };
    12 Explosion2 { origin: point, colour: byte, colours: byte };
    13 Beam { entity: entity, start: point, end: point };
}

impl TempEntity {
    pub(super) fn is_in(&self, dialect: Dialect) -> bool {
        Common::has(self, dialect)
            || !dialect.is_classic() && DarkPlaces::has(self, dialect)
            || match dialect.protocol {
                Protocol::QuakeWorld => QuakeWorld::has(self, dialect),
                _ => NetQuakeFamily::has(self, dialect),
            }
    }
}

impl Writer<'_> {
    pub(super) fn temp_entity(&mut self, effect: TempEntity) -> &mut Self {
        if !Common::write(&effect, self) && !DarkPlaces::write(&effect, self) {
            match self.dialect().protocol {
                Protocol::QuakeWorld => QuakeWorld::write(&effect, self),
                _ => NetQuakeFamily::write(&effect, self),
            };
        }
        self
    }
}

impl Reader<'_> {
    pub(super) fn temp_entity(&mut self) -> Result<TempEntity> {
        let (number, protocol) = (self.byte()?, self.dialect.protocol);
        let mut effect = match (Common::read(number, self)?, protocol) {
            (Some(effect), _) => Some(effect),
            (None, Protocol::QuakeWorld) => QuakeWorld::read(number, self)?,
            (None, _) => NetQuakeFamily::read(number, self)?,
        };
        if effect.is_none() && !self.dialect.is_classic() {
            effect = DarkPlaces::read(number, self)?;
        }
        effect.ok_or(DecodeError::UnknownTempEntity(number))
    }
}

impl Show for TempEntity {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }

    fn field(&self, _: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, " {self}")
    }
}
