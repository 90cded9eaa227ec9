//! NetQuake's `svc_clientdata`, which holds the stats of the status bar too.

use super::client_data::{IDEAL_PITCH, IN_WATER, ON_GROUND, PUNCH_ANGLE, THIRD_BYTE, VELOCITY};
use super::forms::{DecodeError, Reader, Result, Writer};
use super::{ClientData, Protocol, stat};

/// The stats up to [`VIEW_HEIGHT`](stat::VIEW_HEIGHT), by index.
pub type BarStats = [i32; 17];

/// `SU_*`.
const VIEW_HEIGHT: u32 = 1;
const ITEMS: u32 = 1 << 9;
const FOURTH_BYTE: u32 = 1 << 23;
const WEAPON_ALPHA: u32 = 1 << 25;
const USUAL_VIEW_HEIGHT: i8 = 22;
/// Velocity goes in steps of this.
const SPEED_STEP: f32 = 16.0;

/// The stats that go only if they are not 0, with their bits.
const OPTIONAL: [(u8, u32); 3] =
    [(stat::WEAPON_FRAME, 12), (stat::ARMOR, 13), (stat::WEAPON_MODEL, 14)];
const ALWAYS: [u8; 6] =
    [stat::AMMO, stat::SHELLS, stat::NAILS, stat::ROCKETS, stat::CELLS, stat::ACTIVE_WEAPON];
/// Those that FitzQuake gives a high byte, with their bits.
const WIDE: [(u8, u32); 8] = [
    (stat::WEAPON_MODEL, 16),
    (stat::ARMOR, 17),
    (stat::AMMO, 18),
    (stat::SHELLS, 19),
    (stat::NAILS, 20),
    (stat::ROCKETS, 21),
    (stat::CELLS, 22),
    (stat::WEAPON_FRAME, 24),
];

impl Writer<'_> {
    pub(super) fn netquake_data(&mut self, data: ClientData, stats: BarStats) -> &mut Self {
        let most = if self.dialect().protocol == Protocol::FitzQuake { 0xffff } else { 0xff };
        let whole = |index: u8| stats[usize::from(index)];
        let count = |index: u8| match index {
            stat::ACTIVE_WEAPON => whole(index) as u16,
            _ => whole(index).clamp(0, most) as u16,
        };
        let punch = data.punch_angle.to_array().map(|it| it as i8);
        let speed = (data.velocity / SPEED_STEP).to_array().map(|it| it as i8);
        let height = whole(stat::VIEW_HEIGHT).clamp(-128, 127) as i8;

        let mut bits = ITEMS
            + VIEW_HEIGHT * u32::from(height != USUAL_VIEW_HEIGHT)
            + IDEAL_PITCH * u32::from(data.ideal_pitch != 0)
            + ON_GROUND * u32::from(data.on_ground)
            + IN_WATER * u32::from(data.in_water);
        for axis in 0..3 {
            bits |= (PUNCH_ANGLE * u32::from(punch[axis] != 0)) << axis;
            bits |= (VELOCITY * u32::from(speed[axis] != 0)) << axis;
        }
        bits |=
            OPTIONAL.map(|(index, bit)| u32::from(count(index) != 0) << bit).iter().sum::<u32>();
        bits |= WIDE.map(|(index, bit)| u32::from(count(index) > 255) << bit).iter().sum::<u32>();
        bits |= if bits >> 24 != 0 { FOURTH_BYTE } else { 0 };
        bits |= if bits >> 16 != 0 { THIRD_BYTE } else { 0 };
        self.bytes(&bits.to_le_bytes()[..=bits.ilog2() as usize / 8]);

        if bits & VIEW_HEIGHT != 0 {
            self.byte(height as u8);
        }
        let small = (0..3).flat_map(|axis| [punch[axis], speed[axis]]);
        [data.ideal_pitch]
            .into_iter()
            .chain(small)
            .filter(|&it| it != 0)
            .for_each(|it| _ = self.byte(it as u8));
        self.signed_long(whole(stat::ITEMS));
        OPTIONAL
            .map(|it| count(it.0))
            .into_iter()
            .filter(|&it| it != 0)
            .fold(&mut *self, Self::low_byte);
        self.signed_short(whole(stat::HEALTH).clamp(-0x8000, 0x7fff) as i16);
        ALWAYS.map(count).into_iter().fold(&mut *self, Self::low_byte);
        WIDE.map(|it| count(it.0) >> 8).into_iter().filter(|&it| it != 0).fold(self, Self::low_byte)
    }
}

impl Reader<'_> {
    pub(super) fn netquake_data(&mut self) -> Result<(ClientData, BarStats)> {
        let mut bits = u32::from(self.short()?);
        for (flag, shift) in [(THIRD_BYTE, 16), (FOURTH_BYTE, 24)] {
            bits |= u32::from(self.optional(bits & flag != 0, Self::byte)?.unwrap_or(0)) << shift;
        }
        if bits >> if self.dialect.protocol == Protocol::FitzQuake { 26 } else { 15 } != 0 {
            return Err(DecodeError::Unsupported("an unknown field of the client's data"));
        }
        let mut small = |flag: u32, usual: i8| {
            Ok(self.optional(bits & flag != 0, Self::byte)?.map_or(usual, u8::cast_signed))
        };
        let (mut data, mut stats) = (ClientData::default(), BarStats::default());
        stats[usize::from(stat::VIEW_HEIGHT)] = small(VIEW_HEIGHT, USUAL_VIEW_HEIGHT)?.into();
        data.ideal_pitch = small(IDEAL_PITCH, 0)?;
        for axis in 0..3 {
            data.punch_angle[axis] = small(PUNCH_ANGLE << axis, 0)?.into();
            data.velocity[axis] = f32::from(small(VELOCITY << axis, 0)?) * SPEED_STEP;
        }
        (data.on_ground, data.in_water) = (bits & ON_GROUND != 0, bits & IN_WATER != 0);
        stats[usize::from(stat::ITEMS)] = self.signed_long()?;
        let is_there = |&(_, bit): &(u8, u32)| bits >> bit & 1 != 0;
        for (index, _) in OPTIONAL.into_iter().filter(is_there) {
            stats[usize::from(index)] = self.byte()?.into();
        }
        stats[usize::from(stat::HEALTH)] = self.signed_short()?.into();
        for index in ALWAYS {
            stats[usize::from(index)] = self.byte()?.into();
        }
        for (index, _) in WIDE.into_iter().filter(is_there) {
            stats[usize::from(index)] |= i32::from(self.byte()?) << 8;
        }
        self.optional(bits & WEAPON_ALPHA != 0, Self::byte)?;
        Ok((data, stats))
    }
}
