//! Players in QuakeWorld's classic protocol and in its demos: `svc_playerinfo`.

use bitflags::bitflags;
use glam::Vec3;

use super::forms::{DecodeError, Reader, Result, Writer};
use super::show::{Show, show_fields};
use super::{ClassicDelta, Pext, UserCommand};

/// A player, whole. Start from the default.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias = "player_state_t")]
pub struct PlayerState {
    /// Its client slot.
    pub slot: u8,
    /// Where it is.
    pub origin: Vec3,
    /// Its frame.
    pub frame: u8,
    /// How many milliseconds ago it last moved.
    pub msec: Option<u8>,
    /// Its view and its wanted speeds. The impulse is the number of the weapon that it holds.
    pub command: Option<UserCommand>,
    /// Its velocity.
    pub velocity: [i16; 3],
    /// Its model's low byte, unless that is `progs/player.mdl`.
    pub model: Option<u8>,
    /// Its skin. With a `model`, the top bit adds 256 to that.
    pub skin: u8,
    /// Its `effects`.
    pub effects: u8,
    /// The frame of the weapon in its view.
    pub weapon_frame: u8,
    /// How it moves, from 0 to 7: ZQuake's `PMC_*`.
    pub move_code: u8,
    /// What else is true of it.
    pub flags: PlayerFlags,
    /// Opacity × 254. It needs [`Pext::TRANS`].
    pub alpha: Option<u8>,
}

show_fields!(
    PlayerState: slot, origin, frame, msec, command, velocity, model, skin, effects, weapon_frame,
    move_code, flags, alpha
);

bitflags! {
    /// `PF_*`.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct PlayerFlags: u32 {
        /// It is dead.
        const DEAD = 1 << 9;
        /// It is only a head.
        const GIB = 1 << 10;
        /// It stands on the ground.
        const ON_GROUND = 1 << 22;
        /// Others collide with it.
        const SOLID = 1 << 23;
    }
}

impl Show for PlayerFlags {
    fn show(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#x}", self.bits())
    }
}

/// A player in a multi-view demo, as it differs from the last frame. Start from the default.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct MvdPlayer {
    /// Its origin, view angles, model, skin and effects, and always its frame. The entity's number is
    /// its client slot.
    pub delta: ClassicDelta,
    /// The frame of the weapon in its view.
    pub weapon_frame: Option<u8>,
    /// Whether it is dead, and only a head.
    pub flags: PlayerFlags,
}

show_fields!(MvdPlayer: delta, weapon_frame, flags);

const MOVE_CODE: u32 = 11;
/// With [`Pext::TRANS`] a third byte may follow. Without it, that byte's last two flags are here.
const THIRD_BYTE: u32 = 1 << 15;
const ALPHA: u32 = 1 << 17;
const UNREAD: u32 = 0x3d_0000;
const IN_DEMOS: PlayerFlags = PlayerFlags::DEAD.union(PlayerFlags::GIB);

/// A bit for each, from the lowest.
fn mask<const N: usize>(present: [bool; N]) -> u32 {
    (0..).zip(present).map(|(bit, has)| u32::from(has) << bit).sum()
}

impl Writer<'_> {
    pub(super) fn player_state(&mut self, it: PlayerState) -> &mut Self {
        let [x, y, z] = it.velocity.map(|speed| speed != 0);
        let [skin, effects, weapon_frame] =
            [it.skin, it.effects, it.weapon_frame].map(|byte| Some(byte).filter(|&byte| byte != 0));
        let last = [it.model, skin, effects, weapon_frame];
        let flags = mask([it.msec.is_some(), it.command.is_some(), x, y, z])
            | mask(last.map(|it| it.is_some())) << 5
            | u32::from(it.move_code & 7) << MOVE_CODE
            | it.flags.bits();
        let has_trans = self.dialect().pext.contains(Pext::TRANS);
        let alpha = it.alpha.filter(|_| has_trans);
        self.byte(it.slot);
        match (flags | alpha.map_or(0, |_| ALPHA)) >> 16 {
            third if !has_trans || third == 0 => self.short((flags | third << 8) as u16),
            third => self.short((flags | THIRD_BYTE) as u16).byte(third as u8),
        };
        it.origin.to_array().into_iter().fold(&mut *self, Self::entity_coord);
        self.byte(it.frame).bytes(it.msec.as_slice()).command_deltas(it.command.as_slice());
        it.velocity.into_iter().filter(|&speed| speed != 0).fold(&mut *self, Self::signed_short);
        last.into_iter().chain([alpha]).flatten().fold(self, Self::byte)
    }

    pub(super) fn mvd_player(&mut self, it: MvdPlayer) -> &mut Self {
        let ClassicDelta { entity, origin, angles, model, frame, skin, effects, .. } = it.delta;
        let flags = mask(origin.map(|it| it.is_some()))
            | mask(angles.map(|it| it.is_some())) << 3
            | mask([effects.is_some(), skin.is_some()]) << 6
            | (it.flags & IN_DEMOS).bits() >> 1
            | mask([it.weapon_frame.is_some(), model.is_some()]) << 10;
        self.low_byte(entity).short(flags as u16).low_byte(frame.unwrap_or(0));
        origin.into_iter().flatten().fold(&mut *self, Self::coord);
        angles.into_iter().flatten().fold(&mut *self, Self::short);
        let last = [model.map(|it| it as u8), skin, effects, it.weapon_frame];
        last.into_iter().flatten().fold(self, Self::byte)
    }
}

impl Reader<'_> {
    #[doc(alias = "CL_ParsePlayerinfo")]
    pub(super) fn player_state(&mut self) -> Result<PlayerState> {
        let (slot, mut flags) = (self.byte()?, u32::from(self.short()?));
        flags |= match self.dialect.pext.contains(Pext::TRANS) {
            true => {
                u32::from(self.optional(flags & THIRD_BYTE != 0, Self::byte)?.unwrap_or(0)) << 16
            }
            false => flags >> 14 << 22,
        };
        if flags & UNREAD != 0 {
            return Err(DecodeError::Unsupported("an unknown field of a player"));
        }
        let has = |bit: usize| flags >> bit & 1 != 0;
        let mut it = PlayerState {
            slot,
            origin: self.three(Self::entity_coord)?.into(),
            frame: self.byte()?,
            msec: self.optional(has(0), Self::byte)?,
            command: self.optional(has(1), Self::command_deltas::<1>)?.map(|[command]| command),
            move_code: (flags >> MOVE_CODE & 7) as u8,
            flags: PlayerFlags::from_bits_truncate(flags),
            ..PlayerState::default()
        };
        for axis in 0..3 {
            it.velocity[axis] = self.optional(has(2 + axis), Self::signed_short)?.unwrap_or(0);
        }
        it.model = self.optional(has(5), Self::byte)?;
        for (bit, byte) in (6..).zip([&mut it.skin, &mut it.effects, &mut it.weapon_frame]) {
            *byte = self.optional(has(bit), Self::byte)?.unwrap_or(0);
        }
        it.alpha = self.optional(flags & ALPHA != 0, Self::byte)?;
        Ok(it)
    }

    pub(super) fn mvd_player(&mut self) -> Result<MvdPlayer> {
        let (entity, flags, frame) = (self.low_byte()?, self.short()?, Some(self.low_byte()?));
        let (has, mut delta) = (|bit: usize| flags >> bit & 1 != 0, ClassicDelta::default());
        (delta.entity, delta.frame) = (entity, frame);
        for axis in 0..3 {
            delta.origin[axis] = self.optional(has(axis), Self::coord)?;
        }
        for axis in 0..3 {
            delta.angles[axis] = self.optional(has(3 + axis), Self::short)?;
        }
        delta.model = self.optional(has(11), Self::low_byte)?;
        delta.skin = self.optional(has(7), Self::byte)?;
        delta.effects = self.optional(has(6), Self::byte)?;
        Ok(MvdPlayer {
            delta,
            weapon_frame: self.optional(has(10), Self::byte)?,
            flags: PlayerFlags::from_bits_truncate(u32::from(flags) << 1) & IN_DEMOS,
        })
    }
}
