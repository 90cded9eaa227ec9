//! [`ClientData`]: how a player moves, as NetQuake's family of protocols tells it.

use glam::Vec3;

use super::forms::{DecodeError, Reader, Result, Writer};
use super::show::show_fields;

/// What follows `svc_clientdata`. Start from the default.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct ClientData {
    /// The player's velocity, which a client predicts from.
    pub velocity: Vec3,
    /// How far a kick has turned its view.
    pub punch_angle: Vec3,
    /// How far a kick has moved its view.
    pub punch_vector: Vec3,
    /// The pitch that suits the slope ahead.
    pub ideal_pitch: i8,
    /// Whether it stands on the ground.
    pub on_ground: bool,
    /// Whether it is in water up to the waist.
    pub in_water: bool,
}

show_fields!(ClientData: velocity, punch_angle, punch_vector, ideal_pitch, on_ground, in_water);

/// `SU_*`. A vector has a bit for each axis, from the one given.
pub(super) const IDEAL_PITCH: u32 = 1 << 1;
pub(super) const PUNCH_ANGLE: u32 = 1 << 2;
pub(super) const VELOCITY: u32 = 1 << 5;
pub(super) const ON_GROUND: u32 = 1 << 10;
pub(super) const IN_WATER: u32 = 1 << 11;
pub(super) const THIRD_BYTE: u32 = 1 << 15;
const PUNCH_VECTOR: u32 = 1 << 16;
const KNOWN: u32 =
    IDEAL_PITCH | ON_GROUND | IN_WATER | THIRD_BYTE | ((PUNCH_ANGLE | VELOCITY | PUNCH_VECTOR) * 7);

impl Writer<'_> {
    pub(super) fn client_data(&mut self, data: ClientData) -> &mut Self {
        let axes = |vector: Vec3| vector.cmpne(Vec3::ZERO).bitmask();
        let bits = IDEAL_PITCH * u32::from(data.ideal_pitch != 0)
            + ON_GROUND * u32::from(data.on_ground)
            + IN_WATER * u32::from(data.in_water)
            + PUNCH_ANGLE * axes(data.punch_angle)
            + VELOCITY * axes(data.velocity)
            + (PUNCH_VECTOR * axes(data.punch_vector));
        match bits >> 16 {
            0 => self.short(bits as u16),
            third => self.short((bits | THIRD_BYTE) as u16).byte(third as u8),
        };
        if bits & IDEAL_PITCH != 0 {
            self.byte(data.ideal_pitch as u8);
        }
        for axis in 0..3 {
            if bits & PUNCH_ANGLE << axis != 0 {
                self.angle(data.punch_angle[axis]);
            }
            for (bit, vector) in [(PUNCH_VECTOR, data.punch_vector), (VELOCITY, data.velocity)] {
                if bits & bit << axis != 0 {
                    self.float(vector[axis]);
                }
            }
        }
        self
    }
}

impl Reader<'_> {
    pub(super) fn client_data(&mut self) -> Result<ClientData> {
        let mut bits = u32::from(self.short()?);
        bits |= u32::from(self.optional(bits & THIRD_BYTE != 0, Self::byte)?.unwrap_or(0)) << 16;
        if bits & !KNOWN != 0 {
            return Err(DecodeError::Unsupported("stats among the client's data"));
        }
        let mut data = ClientData {
            ideal_pitch: self.optional(bits & IDEAL_PITCH != 0, Self::byte)?.unwrap_or(0) as i8,
            on_ground: bits & ON_GROUND != 0,
            in_water: bits & IN_WATER != 0,
            ..ClientData::default()
        };
        for axis in 0..3 {
            let mut part = |bit: u32, form: fn(&mut Self) -> Result<f32>| {
                Ok(self.optional(bits & bit << axis != 0, form)?.unwrap_or(0.0))
            };
            data.punch_angle[axis] = part(PUNCH_ANGLE, Self::angle)?;
            data.punch_vector[axis] = part(PUNCH_VECTOR, Self::float)?;
            data.velocity[axis] = part(VELOCITY, Self::float)?;
        }
        Ok(data)
    }
}
