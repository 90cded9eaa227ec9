//! The two layouts of a sound: QuakeWorld's short one, and NetQuake's, which FTE extends.

use bitflags::bitflags;
use glam::Vec3;

use super::Protocol;
use super::forms::{Reader, Result, Writer};
use super::show::show_fields;

/// A sound that starts, in the protocol's own units. Start from the default.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Sound {
    /// The entity that makes it.
    pub entity: u32,
    /// That entity's channel.
    pub channel: u8,
    /// Its number in the precache list. 0 silences the channel.
    pub sample: u16,
    /// Where it is.
    pub origin: Vec3,
    /// Volume × 255, if it is not 1.
    pub volume: Option<u8>,
    /// Attenuation × 64, if it is not 1.
    pub attenuation: Option<u8>,
    /// Speed × 100, if it is not 1.
    pub pitch: Option<u8>,
    /// How many milliseconds into the sample it starts.
    pub offset: Option<i16>,
    /// Velocity × 8.
    pub velocity: Option<[i16; 3]>,
    /// The `SOUNDFLAG_*` bits that a client acts on. The lowest is not sent.
    pub flags: u8,
}

show_fields!(
    Sound: entity, channel, sample, origin, volume, attenuation, pitch, offset, velocity, flags
);

bitflags! {
    /// What the long layout holds. The rest of the second byte is the sound's flags.
    #[derive(Clone, Copy)]
    struct Parts: u16 {
        const VOLUME = 1;
        const ATTENUATION = 2;
        const SECOND_BYTE = 4;
        const WIDE_ENTITY = 8;
        const WIDE_SAMPLE = 16;
        const WIDE_PITCH = 32;
        const OFFSET = 64;
        const PITCH = 128;
        const VELOCITY = 256;
    }
}

const SHORT_PARTS: Parts = Parts::VOLUME.union(Parts::ATTENUATION);
const NETQUAKE_PARTS: Parts = SHORT_PARTS.union(Parts::WIDE_ENTITY).union(Parts::WIDE_SAMPLE);
/// DarkPlaces' speed is × 4,000.
const WIDE_PITCH_SCALE: u16 = 40;
/// The short layout has its two flags above the entity.
const SHORT_VOLUME: u16 = 0x8000;
const SHORT_ATTENUATION: u16 = 0x4000;

impl Sound {
    fn parts(&self) -> Parts {
        let mut parts = Parts::from_bits_retain(u16::from(self.flags) << 8);
        parts.set(Parts::VOLUME, self.volume.is_some());
        parts.set(Parts::ATTENUATION, self.attenuation.is_some());
        parts.set(Parts::WIDE_ENTITY, self.entity >= 8192 || self.channel >= 8);
        parts.set(Parts::WIDE_SAMPLE, self.sample > 255);
        parts.set(Parts::OFFSET, self.offset.is_some());
        parts.set(Parts::PITCH, self.pitch.is_some());
        parts.set(Parts::VELOCITY, self.velocity.is_some());
        parts.set(Parts::SECOND_BYTE, parts.bits() > 255);
        parts
    }

    pub(super) fn is_short(&self) -> bool {
        SHORT_PARTS.contains(self.parts()) && self.entity < 2048
    }

    pub(super) fn is_netquake(&self) -> bool {
        NETQUAKE_PARTS.contains(self.parts())
    }

    pub(super) fn is_darkplaces(&self) -> bool {
        NETQUAKE_PARTS.union(Parts::PITCH).contains(self.parts())
    }
}

impl Writer<'_> {
    pub(super) fn source(&mut self, entity: u32, channel: u8) -> &mut Self {
        self.short((entity << 3) as u16 | u16::from(channel))
    }

    pub(super) fn short_sound(&mut self, sound: Sound) -> &mut Self {
        let flags = sound.volume.map_or(0, |_| SHORT_VOLUME)
            | sound.attenuation.map_or(0, |_| SHORT_ATTENUATION);
        self.source(sound.entity | u32::from(flags >> 3), sound.channel);
        self.bytes(sound.volume.as_slice()).bytes(sound.attenuation.as_slice());
        self.low_byte(sound.sample).point(sound.origin)
    }

    pub(super) fn long_sound(&mut self, sound: Sound) -> &mut Self {
        let mut parts = sound.parts();
        let is_wide = self.dialect().protocol == Protocol::DarkPlaces && sound.pitch.is_some();
        if is_wide {
            parts ^= Parts::PITCH | Parts::WIDE_PITCH;
        }
        self.low_byte(parts.bits());
        if parts.contains(Parts::SECOND_BYTE) {
            self.varint((parts.bits() >> 8).into());
        }
        self.bytes(sound.volume.as_slice()).bytes(sound.attenuation.as_slice());
        match sound.pitch {
            Some(pitch) if is_wide => self.short(u16::from(pitch) * WIDE_PITCH_SCALE),
            pitch => self.bytes(pitch.as_slice()),
        };
        sound.offset.into_iter().fold(&mut *self, Self::signed_short);
        sound.velocity.into_iter().fold(&mut *self, Self::shorts);
        if parts.contains(Parts::WIDE_ENTITY) {
            self.entity(sound.entity).byte(sound.channel);
        } else {
            self.source(sound.entity, sound.channel);
        }
        if parts.contains(Parts::WIDE_SAMPLE) {
            self.short(sound.sample);
        } else {
            self.low_byte(sound.sample);
        }
        self.point(sound.origin)
    }
}

impl Reader<'_> {
    pub(super) fn source(&mut self) -> Result<(u32, u8)> {
        self.short().map(|source| (u32::from(source >> 3), source as u8 & 7))
    }

    pub(super) fn short_sound(&mut self) -> Result<Sound> {
        let (entity, channel) = self.source()?;
        let has = |flag: u16| entity & u32::from(flag >> 3) != 0;
        Ok(Sound {
            entity: entity % 2048,
            channel,
            volume: self.optional(has(SHORT_VOLUME), Self::byte)?,
            attenuation: self.optional(has(SHORT_ATTENUATION), Self::byte)?,
            sample: self.low_byte()?,
            origin: self.point()?,
            ..Sound::default()
        })
    }

    pub(super) fn long_sound(&mut self) -> Result<Sound> {
        let mut parts = Parts::from_bits_retain(self.low_byte()?);
        if matches!(self.dialect.protocol, Protocol::NetQuake | Protocol::FitzQuake) {
            parts &= NETQUAKE_PARTS;
        } else if self.dialect.protocol == Protocol::DarkPlaces {
            parts &= NETQUAKE_PARTS | Parts::WIDE_PITCH;
        } else if parts.contains(Parts::SECOND_BYTE) {
            parts |= Parts::from_bits_retain((self.varint()? as u16) << 8);
        }
        let has = |part| parts.contains(part);
        let mut sound = Sound {
            flags: ((parts - Parts::VELOCITY).bits() >> 8) as u8,
            volume: self.optional(has(Parts::VOLUME), Self::byte)?,
            attenuation: self.optional(has(Parts::ATTENUATION), Self::byte)?,
            pitch: match self.optional(has(Parts::WIDE_PITCH), Self::short)? {
                Some(speed) => Some((speed / WIDE_PITCH_SCALE).min(255) as u8),
                None => self.optional(has(Parts::PITCH), Self::byte)?,
            },
            offset: self.optional(has(Parts::OFFSET), Self::signed_short)?,
            velocity: self.optional(has(Parts::VELOCITY), Self::shorts)?,
            ..Sound::default()
        };
        (sound.entity, sound.channel) =
            if has(Parts::WIDE_ENTITY) { (self.entity()?, self.byte()?) } else { self.source()? };
        sound.sample = if has(Parts::WIDE_SAMPLE) { self.short()? } else { self.low_byte()? };
        sound.origin = self.point()?;
        Ok(sound)
    }
}
