//! Ordinary entities in the classic protocols: QuakeWorld's without FTE's deltas, and NetQuake's.

use std::fmt;

use glam::Vec3;

use super::forms::{DecodeError, Reader, Result, Writer, round};
use super::show::{Show, show_fields};
use super::{Dialect, EntityState, Item, Pext, PextMvd, Protocol, RenderFlags};

/// As much of an [`EntityState`] as a classic protocol has. Start from the default.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is as in an `EntityState`")]
pub struct ClassicState {
    pub origin: Vec3,
    pub angles: [u16; 3],
    pub model: u16,
    pub frame: u16,
    pub colormap: u8,
    pub skin: u8,
    pub effects: u8,
    pub alpha: u8,
    pub scale: u8,
    /// [`RenderFlags::STEP`].
    pub steps: bool,
}

show_fields!(ClassicState: model, frame, colormap, skin, origin, angles, alpha, scale);

const OWN_ALPHA: u8 = 255;
const OWN_SCALE: u8 = 16;

impl Default for ClassicState {
    fn default() -> Self {
        Self::of(&EntityState::default(), Dialect::NETQUAKE)
    }
}

impl ClassicState {
    /// What a client of `dialect` holds once it has been sent this state.
    pub fn of(state: &EntityState, dialect: Dialect) -> Self {
        let (has_floats, is_fitz) =
            (dialect.pext.contains(Pext::FLOATCOORDS), dialect.protocol == Protocol::FitzQuake);
        let eighths = |it: f32| f32::from(round(it * 8.0) as i16) / 8.0;
        let is_exact = has_floats || dialect.pext_mvd.contains(PextMvd::FLOATCOORDS);
        let has_alpha = is_fitz || dialect.pext.contains(Pext::TRANS);
        Self {
            origin: if is_exact { state.origin } else { state.origin.map(eighths) },
            angles: state
                .angles
                .map(|it| if has_floats { it } else { it.wrapping_add(128) & !255 }),
            model: state.model,
            frame: if is_fitz { state.frame } else { state.frame & 255 },
            colormap: state.colormap,
            skin: state.skin.max(0) as u8,
            effects: state.effects as u8,
            alpha: if has_alpha { state.alpha } else { OWN_ALPHA },
            scale: if is_fitz && has_floats { state.scale } else { OWN_SCALE },
            steps: dialect.protocol != Protocol::QuakeWorld
                && state.flags.contains(RenderFlags::STEP),
        }
    }

    /// Whether the first layout of a baseline holds it.
    pub(super) fn is_short(&self) -> bool {
        self.model < 256 && self.frame < 256 && (self.alpha, self.scale) == (OWN_ALPHA, OWN_SCALE)
    }
}

impl From<ClassicState> for EntityState {
    fn from(it: ClassicState) -> Self {
        let ClassicState { origin, angles, model, frame, colormap, alpha, scale, .. } = it;
        let (skin, effects) = (it.skin.into(), it.effects.into());
        let flags = if it.steps { RenderFlags::STEP } else { RenderFlags::empty() };
        let state = Self { origin, angles, model, frame, colormap, ..Self::default() };
        Self { skin, effects, alpha, scale, flags, ..state }
    }
}

/// The fields in which an entity differs from what a client has: an earlier frame, or its baseline.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is as in a `ClassicState`")]
pub struct ClassicDelta {
    pub entity: u16,
    pub origin: [Option<f32>; 3],
    pub angles: [Option<u16>; 3],
    pub model: Option<u16>,
    pub frame: Option<u16>,
    pub colormap: Option<u8>,
    pub skin: Option<u8>,
    pub effects: Option<u8>,
    pub alpha: Option<u8>,
    pub scale: Option<u8>,
    pub steps: bool,
}

impl ClassicDelta {
    /// What brings an entity from one state to another.
    pub fn between(entity: u16, from: &ClassicState, to: &ClassicState) -> Self {
        fn changed<T: PartialEq>(from: T, to: T) -> Option<T> {
            if from == to { None } else { Some(to) }
        }
        let coord = |axis: usize| changed(from.origin[axis].to_bits(), to.origin[axis].to_bits());
        Self {
            entity,
            origin: [0, 1, 2].map(|axis| coord(axis).map(f32::from_bits)),
            angles: [0, 1, 2].map(|axis| changed(from.angles[axis], to.angles[axis])),
            model: changed(from.model, to.model),
            frame: changed(from.frame, to.frame),
            colormap: changed(from.colormap, to.colormap),
            skin: changed(from.skin, to.skin),
            effects: changed(from.effects, to.effects),
            alpha: changed(from.alpha, to.alpha),
            scale: changed(from.scale, to.scale),
            steps: to.steps,
        }
    }

    /// The state that it brings `from` to.
    pub fn applied_to(&self, from: &ClassicState) -> ClassicState {
        ClassicState {
            origin: [0, 1, 2].map(|axis| self.origin[axis].unwrap_or(from.origin[axis])).into(),
            angles: [0, 1, 2].map(|axis| self.angles[axis].unwrap_or(from.angles[axis])),
            model: self.model.unwrap_or(from.model),
            frame: self.frame.unwrap_or(from.frame),
            colormap: self.colormap.unwrap_or(from.colormap),
            skin: self.skin.unwrap_or(from.skin),
            effects: self.effects.unwrap_or(from.effects),
            alpha: self.alpha.unwrap_or(from.alpha),
            scale: self.scale.unwrap_or(from.scale),
            steps: self.steps,
        }
    }

    /// A bit for each field that it has, of those in [`Bits`].
    fn flags(&self, bits: &Bits) -> u32 {
        let [x, y, z] = self.origin.map(|it| it.is_some());
        let [pitch, yaw, roll] = self.angles.map(|it| it.is_some());
        let [model, frame] = [self.model, self.frame].map(|it| it.is_some());
        let [colormap, skin, effects, alpha] =
            [self.colormap, self.skin, self.effects, self.alpha].map(|it| it.is_some());
        let present = [model, frame, colormap, skin, effects, x, pitch, y, yaw, z, roll, alpha];
        present.into_iter().zip(bits).map(|(has, bit)| u32::from(has) << bit).sum()
    }
}

impl Show for ClassicDelta {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.entity)?;
        ["x", "y", "z"].iter().zip(self.origin).try_for_each(|(name, it)| it.field(name, f))?;
        let mut angles = ["pitch", "yaw", "roll"].iter().zip(self.angles);
        angles.try_for_each(|(name, it)| it.map(super::short_to_angle).field(name, f))?;
        self.model.field("model", f)?;
        self.frame.field("frame", f)?;
        let bytes = [self.colormap, self.skin, self.effects, self.alpha, self.scale];
        let mut named = ["colormap", "skin", "effects", "alpha", "scale"].iter().zip(bytes);
        named.try_for_each(|(name, it)| it.field(name, f))
    }
}

/// An entry of `svc_packetentities`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PacketEntry {
    /// The entity is new, or has changed.
    Delta(ClassicDelta),
    /// The client forgets the entity.
    Remove(u16),
}

impl<'a> Item<'a> for PacketEntry {
    const END: &'static [u8] = &[0, 0];

    fn write(&self, out: &mut Writer<'_>) {
        match *self {
            Self::Delta(delta) => out.quakeworld_delta(delta, 0),
            Self::Remove(entity) => {
                out.quakeworld_delta(ClassicDelta { entity, ..Default::default() }, qw::REMOVE)
            }
        };
    }

    fn read(input: &mut Reader<'a>) -> Result<Self> {
        match input.packet_entry()? {
            Self::Delta(ClassicDelta { entity: 0, .. }) | Self::Remove(0) => {
                Err(DecodeError::Unsupported("an update of the world"))
            }
            entry => Ok(entry),
        }
    }
}

impl Show for PacketEntry {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Delta(delta) => delta.show(f),
            Self::Remove(entity) => write!(f, "{entity} remove"),
        }
    }
}

/// Which bit stands for each field, in the order of the wire: model, frame, colormap, skin, effects,
/// each coordinate with its angle, and alpha.
type Bits = [u32; 12];

/// `U_*`. The short that holds the entity's number is bits 0 to 15, and each further byte has 8 more.
mod qw {
    pub(super) const BITS: super::Bits = [18, 13, 19, 20, 21, 9, 16, 10, 12, 11, 17, 25];
    pub(super) const NUMBER: u32 = 511;
    pub(super) const REMOVE: u32 = 1 << 14;
    pub(super) const MODEL: u32 = 1 << 18;
    pub(super) const WIDE_MODEL: u32 = 1 << 27;
    /// Where the number's two high bits are.
    pub(super) const HIGH_NUMBER: u32 = 29;
    pub(super) const UNREAD: u32 = 0x9500_0000;
}

/// `U_*`.
mod nq {
    pub(super) const BITS: super::Bits = [10, 6, 11, 12, 13, 1, 8, 2, 4, 3, 9, 16];
    pub(super) const SECOND_BYTE: u32 = 1;
    pub(super) const STEP: u32 = 1 << 5;
    pub(super) const SIGNAL: u32 = 1 << 7;
    pub(super) const WIDE_NUMBER: u32 = 1 << 14;
    pub(super) const THIRD_BYTE: u32 = 1 << 15;
    pub(super) const WIDE_FRAME: u32 = 1 << 17;
    pub(super) const WIDE_MODEL: u32 = 1 << 18;
    pub(super) const LERP_FINISH: u32 = 1 << 19;
    pub(super) const SCALE: u32 = 1 << 20;
}

/// `B_*`, of FitzQuake's baselines.
const WIDE_MODEL: u8 = 1;
const WIDE_FRAME: u8 = 2;
const HAS_ALPHA: u8 = 4;
const HAS_SCALE: u8 = 8;

fn high_byte(number: Option<u16>) -> Option<u8> {
    number.map(|it| (it >> 8) as u8).filter(|&it| it != 0)
}

impl Writer<'_> {
    /// A coordinate of an entity or of a player.
    pub(super) fn entity_coord(&mut self, x: f32) -> &mut Self {
        if self.dialect().pext_mvd.contains(PextMvd::FLOATCOORDS) {
            self.float(x)
        } else {
            self.coord(x)
        }
    }

    /// From the frame to the last angle.
    fn delta_fields(&mut self, delta: &ClassicDelta) -> &mut Self {
        let bytes = [delta.frame.map(|it| it as u8), delta.colormap, delta.skin, delta.effects];
        bytes.into_iter().flatten().fold(&mut *self, Self::byte);
        for (coord, angle) in delta.origin.into_iter().zip(delta.angles) {
            coord.into_iter().fold(&mut *self, Self::entity_coord);
            angle.into_iter().fold(&mut *self, Self::short_angle);
        }
        self
    }

    #[doc(alias = "SV_WriteDelta")]
    fn quakeworld_delta(&mut self, delta: ClassicDelta, mut flags: u32) -> &mut Self {
        let (number, model) = (u32::from(delta.entity), delta.model.unwrap_or(0));
        flags |=
            delta.flags(&qw::BITS) | number & qw::NUMBER | (number >> 9 & 3) << qw::HIGH_NUMBER;
        flags |= if model > 255 { qw::WIDE_MODEL } else { 0 };
        // Without the usual flag, the wide one stands for a whole short.
        flags &= if model > 511 { !qw::MODEL } else { !0 };
        flags |= u32::from(flags >> 24 != 0) << 23;
        flags |= u32::from(flags >> 16 != 0) << 15;
        let more = (flags >> 15 & 1) + (flags >> 23 & 1);
        self.bytes(&flags.to_le_bytes()[..2 + more as usize]);
        delta
            .model
            .into_iter()
            .fold(&mut *self, if model > 511 { Self::short } else { Self::low_byte });
        self.delta_fields(&delta).bytes(delta.alpha.as_slice())
    }

    pub(super) fn fast_update(&mut self, delta: ClassicDelta) -> &mut Self {
        let [frame, model] = [delta.frame, delta.model].map(high_byte);
        let others = [
            (nq::STEP, delta.steps),
            (nq::WIDE_NUMBER, delta.entity > 255),
            (nq::WIDE_FRAME, frame.is_some()),
            (nq::WIDE_MODEL, model.is_some()),
            (nq::SCALE, delta.scale.is_some()),
        ];
        let mut flags = delta.flags(&nq::BITS) | nq::SIGNAL;
        flags |= others.into_iter().filter(|it| it.1).map(|it| it.0).sum::<u32>();
        flags |= if flags >> 16 != 0 { nq::THIRD_BYTE } else { 0 };
        flags |= if flags >> 8 != 0 { nq::SECOND_BYTE } else { 0 };
        self.bytes(&flags.to_le_bytes()[..=flags.ilog2() as usize / 8]);
        self.bytes(&delta.entity.to_le_bytes()[..=usize::from(delta.entity > 255)]);
        delta.model.into_iter().fold(&mut *self, Self::low_byte).delta_fields(&delta);
        let last = [delta.alpha.map(|it| it.wrapping_add(1)), delta.scale, frame, model];
        last.into_iter().flatten().fold(self, Self::byte)
    }

    fn baseline_with(&mut self, flags: u8, state: ClassicState) -> &mut Self {
        let width = |flag| if flags & flag != 0 { 2 } else { 1 };
        self.bytes(&state.model.to_le_bytes()[..width(WIDE_MODEL)]);
        self.bytes(&state.frame.to_le_bytes()[..width(WIDE_FRAME)]);
        self.byte(state.colormap).byte(state.skin);
        (0..3).fold(self, |out, axis| out.coord(state.origin[axis]).short_angle(state.angles[axis]))
    }

    pub(super) fn baseline(&mut self, state: ClassicState) -> &mut Self {
        self.baseline_with(0, state)
    }

    pub(super) fn fitz_baseline(&mut self, state: ClassicState) -> &mut Self {
        let alpha = Some(state.alpha.wrapping_add(1)).filter(|&it| it != 0);
        let scale = Some(state.scale).filter(|&it| it != OWN_SCALE);
        let flags = WIDE_MODEL * u8::from(state.model > 255)
            + WIDE_FRAME * u8::from(state.frame > 255)
            + alpha.map_or(0, |_| HAS_ALPHA)
            + scale.map_or(0, |_| HAS_SCALE);
        self.byte(flags).baseline_with(flags, state).bytes(alpha.as_slice()).bytes(scale.as_slice())
    }

    /// A baseline as a delta from nothing.
    pub(super) fn delta_baseline(&mut self, entity: u16, state: ClassicState) -> &mut Self {
        self.quakeworld_delta(ClassicDelta::between(entity, &ClassicState::default(), &state), 0)
    }

    pub(super) fn delta_static(&mut self, state: ClassicState) -> &mut Self {
        self.delta_baseline(1, state)
    }
}

impl Reader<'_> {
    pub(super) fn entity_coord(&mut self) -> Result<f32> {
        if self.dialect.pext_mvd.contains(PextMvd::FLOATCOORDS) {
            self.float()
        } else {
            self.coord()
        }
    }

    /// Up to the last angle. `model` has been read.
    fn delta_fields(
        &mut self,
        flags: u32,
        bits: &Bits,
        model: Option<u16>,
    ) -> Result<ClassicDelta> {
        let has = |field: usize| flags >> bits[field] & 1 != 0;
        let mut delta = ClassicDelta {
            model,
            frame: self.optional(has(1), Self::low_byte)?,
            colormap: self.optional(has(2), Self::byte)?,
            skin: self.optional(has(3), Self::byte)?,
            effects: self.optional(has(4), Self::byte)?,
            ..ClassicDelta::default()
        };
        for axis in 0..3 {
            delta.origin[axis] = self.optional(has(5 + 2 * axis), Self::entity_coord)?;
            delta.angles[axis] = self.optional(has(6 + 2 * axis), Self::short_angle)?;
        }
        delta.alpha = self.optional(has(11), Self::byte)?;
        Ok(delta)
    }

    #[doc(alias = "CL_ParseDelta")]
    fn packet_entry(&mut self) -> Result<PacketEntry> {
        let mut flags = u32::from(self.short()?);
        for shift in [16, 24] {
            let more = self.optional(flags >> (shift - 1) & 1 != 0, Self::byte)?;
            flags |= u32::from(more.unwrap_or(0)) << shift;
        }
        let entity = (flags & qw::NUMBER | (flags >> qw::HIGH_NUMBER & 3) << 9) as u16;
        if flags & qw::UNREAD != 0 {
            return Err(DecodeError::Unsupported("an unknown field of an entity"));
        } else if flags & qw::REMOVE != 0 {
            return Ok(PacketEntry::Remove(entity));
        }
        let model = match [qw::MODEL, qw::WIDE_MODEL].map(|flag| flags & flag != 0) {
            [true, is_wide] => Some(self.low_byte()? | u16::from(is_wide) << 8),
            [false, is_wide] => self.optional(is_wide, Self::short)?,
        };
        Ok(PacketEntry::Delta(ClassicDelta {
            entity,
            ..self.delta_fields(flags, &qw::BITS, model)?
        }))
    }

    /// What follows a `first` byte of 128 or more.
    #[doc(alias = "CL_ParseUpdate")]
    pub(super) fn fast_update(&mut self, first: u8) -> Result<ClassicDelta> {
        let mut flags = u32::from(first);
        for (flag, shift) in [(nq::SECOND_BYTE, 8), (nq::THIRD_BYTE, 16)] {
            flags |= u32::from(self.optional(flags & flag != 0, Self::byte)?.unwrap_or(0)) << shift;
        }
        if flags >> if self.dialect.protocol == Protocol::FitzQuake { 21 } else { 15 } != 0 {
            return Err(DecodeError::Unsupported("an unknown field of an entity"));
        }
        let has = |flag| flags & flag != 0;
        let entity = if has(nq::WIDE_NUMBER) { self.short()? } else { self.low_byte()? };
        let model = self.optional(has(1 << nq::BITS[0]), Self::low_byte)?;
        let mut delta = self.delta_fields(flags, &nq::BITS, model)?;
        (delta.entity, delta.steps) = (entity, has(nq::STEP));
        delta.alpha = delta.alpha.map(|it| it.wrapping_sub(1));
        delta.scale = self.optional(has(nq::SCALE), Self::byte)?;
        for (flag, number) in
            [(nq::WIDE_FRAME, &mut delta.frame), (nq::WIDE_MODEL, &mut delta.model)]
        {
            let high = self.optional(has(flag), Self::low_byte)?.unwrap_or(0);
            *number = number.map(|low| low | high << 8);
        }
        self.optional(has(nq::LERP_FINISH), Self::byte)?;
        Ok(delta)
    }

    fn baseline_with(&mut self, flags: u8) -> Result<ClassicState> {
        let width = |flag| if flags & flag != 0 { Self::short } else { Self::low_byte };
        let (model, frame) = (width(WIDE_MODEL)(self)?, width(WIDE_FRAME)(self)?);
        let [colormap, skin] = self.array()?;
        let axes = self.three(|input| Ok((input.coord()?, input.short_angle()?)))?;
        let (origin, angles) = (axes.map(|it| it.0).into(), axes.map(|it| it.1));
        let alpha = self.optional(flags & HAS_ALPHA != 0, Self::byte)?.unwrap_or(0).wrapping_sub(1);
        let scale = self.optional(flags & HAS_SCALE != 0, Self::byte)?.unwrap_or(OWN_SCALE);
        let (effects, steps) = (0, false);
        Ok(ClassicState {
            origin,
            angles,
            model,
            frame,
            colormap,
            skin,
            effects,
            alpha,
            scale,
            steps,
        })
    }

    pub(super) fn baseline(&mut self) -> Result<ClassicState> {
        self.baseline_with(0)
    }

    pub(super) fn fitz_baseline(&mut self) -> Result<ClassicState> {
        self.byte().and_then(|flags| self.baseline_with(flags))
    }

    pub(super) fn delta_baseline(&mut self) -> Result<(u16, ClassicState)> {
        match self.packet_entry()? {
            PacketEntry::Delta(it) => Ok((it.entity, it.applied_to(&ClassicState::default()))),
            PacketEntry::Remove(_) => Err(DecodeError::Unsupported("a baseline that removes")),
        }
    }

    pub(super) fn delta_static(&mut self) -> Result<ClassicState> {
        Ok(self.delta_baseline()?.1)
    }
}
