//! How an ordinary entity's state is sent: FTE's replacement deltas.
//!
//! A delta is one to four bytes of flags, then the flagged fields. Each holds its new value, not a
//! difference.

use std::fmt;

use bitflags::bitflags;

use super::entity_frame::carried;
use super::entity_parts::has_exact_boxes;
use super::forms::{DecodeError, Reader, Result, Writer};
use super::pose::{BONE_BYTES, Pose, digest};
use super::show::Show;
use super::{Dialect, EntityState, PredInfo, Protocol, RenderFlags, Solid};

/// Declares each flag with the fields of [`EntityState`] that it stands for.
macro_rules! fields {
    ($($flag:ident = $bit:literal: $($field:ident $([$at:literal])?),+;)+) => {
        bitflags! {
            /// The fields of a delta: FTE's `UF_*`.
            #[derive(Debug, Clone, Copy, PartialEq, Eq)]
            pub struct Fields: u32 {
                /// The client starts from the default.
                const RESET = 1 << 8;
                $(#[doc = concat!($("`", stringify!($field), $("[", $at, "]",)? "` "),+)]
                const $flag = 1 << $bit;)+
            }
        }

        impl EntityState {
            /// The fields in which this differs from `old`.
            #[inline]
            pub fn changes(&self, old: &Self) -> Fields {
                let mut fields = Fields::empty();
                $(fields.set(Fields::$flag, $(self.$field$([$at])? != old.$field$([$at])?)||+);)+
                // By its bits, so that NaN is not sent for ever.
                let [here, there] = [self, old].map(|it| it.origin.to_array().map(f32::to_bits));
                fields.set(Fields::ORIGIN_XY, here[..2] != there[..2]);
                fields.set(Fields::ORIGIN_Z, here[2] != there[2]);
                fields
            }

            fn copy(&mut self, fields: Fields, from: &Self) {
                $(if fields.contains(Fields::$flag) {
                    $(self.$field$([$at])? = from.$field$([$at])?;)+
                })+
            }

            fn show_some(&self, fields: Fields, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                $(if fields.contains(Fields::$flag) {
                    $(self.$field$([$at])?.field(concat!(stringify!($field), $("[", $at, "]")?), f)?;)+
                })+
                Ok(())
            }
        }
    };
}

fields! {
    FRAME = 0: frame;
    ORIGIN_XY = 1: origin[0], origin[1];
    ORIGIN_Z = 2: origin[2];
    PITCH_ROLL = 3: angles[0], angles[2];
    YAW = 4: angles[1];
    EFFECTS = 5: effects;
    PRED_INFO = 6: pred_info;
    MODEL = 10: model;
    SKIN = 11: skin;
    COLORMAP = 12: colormap;
    SOLID = 13: solid;
    FLAGS = 14: flags;
    ALPHA = 16: alpha;
    SCALE = 17: scale;
    BONES = 18: base_bone, base_frame, pose;
    DRAW_FLAGS = 19: draw_flags, abs_light;
    TAG = 20: tag_entity, tag_index;
    LIGHT = 21: light_colour, light_radius, light_style, light_flags;
    PARTICLES = 22: trail_effect, emit_effect;
    COLORMOD = 24: colormod;
    GLOW = 25: glow_size, glow_colour, glowmod;
    FATNESS = 26: fatness;
    SECOND_MODEL = 27: second_model;
    GRAVITY_DIR = 28: gravity_dir[0], gravity_dir[1];
}

/// The top bit of each byte of flags announces another.
const MORE_FLAGS: u32 = 0x0080_8080;
/// Frame, models and skin take two bytes.
const WIDE: u32 = 1 << 9;
/// Two bytes of effects, or with [`Fields::EFFECTS`] four.
const MORE_EFFECTS: u32 = 1 << 29;
/// The flags of bones: a pose follows, and then a base bone and its frame.
const POSE: u8 = 0x80;
const BASE_FRAME: u8 = 0x40;
/// Above the effect of a trail: that of an emitter follows.
const EMITTER: u16 = 0x8000;
const MAX_EFFECT: u16 = 0x3fff;

/// Some of the fields of an entity's state.
#[derive(Debug, Clone, Copy)]
#[doc(alias = "SVFTE_WriteUpdate", alias = "CLFTE_ReadDelta")]
pub struct EntityDelta<'a> {
    fields: Fields,
    /// Its other fields mean nothing.
    state: EntityState,
    bones: &'a [u8],
}

impl<'a> EntityDelta<'a> {
    /// The delta that gives a client at least these fields, as far as its dialect has them. With
    /// [`Fields::RESET`] those are all that differ from the default.
    #[inline]
    pub fn new(dialect: Dialect, state: &EntityState, mut fields: Fields) -> Self {
        if fields.contains(Fields::RESET) {
            fields = Fields::RESET | state.changes(&EntityState::default());
        }
        if dialect.protocol == Protocol::DarkPlaces {
            fields = carried(fields);
        } else if state.pred_info != PredInfo::default() {
            // A client forgets the speeds at each update, and moves a predicted player's origin on.
            fields |= Fields::PRED_INFO;
            if state.pred_info.movetype != 0 {
                fields |= Fields::ORIGIN_XY | Fields::ORIGIN_Z;
            }
        }
        if !has_exact_boxes(dialect) {
            fields -= Fields::BONES;
        }
        Self { fields, state: EntityState { pose: 0, ..*state }, bones: &[] }
    }

    /// The same with the bones that the state's [`pose`](EntityState::pose) stands for.
    #[must_use]
    pub fn with_pose(self, pose: &'a Pose) -> Self {
        Self {
            state: EntityState { pose: pose.digest(), ..self.state },
            bones: pose.bytes(),
            ..self
        }
    }

    /// Every client gets the same signon, so it has nothing whose layout an extension changes.
    pub(super) fn of_static(state: &EntityState) -> Self {
        Self::new(Dialect::QUAKEWORLD, &EntityState { solid: Solid::NOT, ..*state }, Fields::RESET)
    }

    pub(super) fn of_read(fields: Fields, state: EntityState) -> Self {
        Self { fields, state, bones: &[] }
    }

    pub(super) fn state(&self) -> &EntityState {
        &self.state
    }

    /// The fields that it has.
    pub fn fields(&self) -> Fields {
        self.fields
    }

    /// Brings a client's state of the entity up to date.
    pub fn apply(&self, state: &mut EntityState) {
        self.apply_over(None, state);
    }

    /// As [`apply`](Self::apply), for an entity that may have a baseline to start from.
    pub fn apply_over(&self, baseline: Option<&EntityState>, state: &mut EntityState) {
        if self.fields.contains(Fields::RESET) {
            *state = baseline.copied().unwrap_or_default();
        }
        let info = &mut state.pred_info;
        (info.movement, info.velocity, info.msec) = Default::default();
        state.copy(self.fields, &self.state);
    }

    #[inline]
    fn flags(&self) -> u32 {
        let Self { fields, state, .. } = self;
        let indices = [
            (Fields::FRAME, state.frame),
            (Fields::MODEL, state.model),
            (Fields::SKIN, state.skin as u16),
            (Fields::SECOND_MODEL, state.second_model),
        ];
        let is_wide = indices.iter().any(|&(field, value)| fields.contains(field) && value > 255);
        let flags = fields.bits() | if is_wide { WIDE } else { 0 };
        match state.effects {
            0x100..0x1_0000 if fields.contains(Fields::EFFECTS) => {
                flags & !Fields::EFFECTS.bits() | MORE_EFFECTS
            }
            0x1_0000.. if fields.contains(Fields::EFFECTS) => flags | MORE_EFFECTS,
            _ => flags,
        }
    }

    pub(super) fn write(&self, out: &mut Writer<'_>) {
        let (flags, state) = (self.flags(), &self.state);
        let has = |field: Fields| flags & field.bits() != 0;
        let index = |out: &mut Writer<'_>, field, value: u16| match has(field) {
            true if flags & WIDE != 0 => _ = out.short(value),
            true => _ = out.low_byte(value),
            false => {}
        };
        let bytes = |out: &mut Writer<'_>, field, value: &[u8]| {
            if has(field) {
                out.bytes(value);
            }
        };
        let more = flags.checked_ilog2().unwrap_or(0) as usize / 8;
        out.bytes(&(flags | MORE_FLAGS & !(!0 << (8 * more))).to_le_bytes()[..=more]);

        index(out, Fields::FRAME, state.frame);
        if has(Fields::ORIGIN_XY) {
            out.coord(state.origin.x).coord(state.origin.y);
        }
        if has(Fields::ORIGIN_Z) {
            out.coord(state.origin.z);
        }
        if has(Fields::PITCH_ROLL) {
            out.short_angle(state.angles[0]).short_angle(state.angles[2]);
        }
        if has(Fields::YAW) {
            out.short_angle(state.angles[1]);
        }
        if effects_length(flags) > 0 {
            out.bytes(&state.effects.to_le_bytes()[..effects_length(flags)]);
        }
        if has(Fields::PRED_INFO) {
            state.pred_info.write(out);
        }
        index(out, Fields::MODEL, state.model);
        index(out, Fields::SKIN, state.skin as u16);
        bytes(out, Fields::COLORMAP, &[state.colormap]);
        if has(Fields::SOLID) {
            state.solid.write(out);
        }
        bytes(out, Fields::FLAGS, &[state.flags.bits()]);
        bytes(out, Fields::ALPHA, &[state.alpha]);
        bytes(out, Fields::SCALE, &[state.scale]);
        if has(Fields::BONES) {
            match self.bones.len() / BONE_BYTES {
                0 => out.byte(BASE_FRAME),
                count => out.bytes(&[POSE | BASE_FRAME, count as u8]).bytes(self.bones),
            };
            out.byte(state.base_bone).short(state.base_frame);
        }
        bytes(
            out,
            Fields::DRAW_FLAGS,
            &[state.draw_flags, state.abs_light][..=state.has_abs_light().into()],
        );
        if has(Fields::TAG) {
            out.entity((state.tag_entity & 0x7fff).into()).byte(state.tag_index);
        }
        if has(Fields::LIGHT) {
            state.light_colour.into_iter().fold(&mut *out, Writer::short).short(state.light_radius);
            out.bytes(&[state.light_style, state.light_flags]);
        }
        if has(Fields::PARTICLES) {
            out.short(state.trail_effect & MAX_EFFECT | EMITTER)
                .short(state.emit_effect & MAX_EFFECT);
        }
        bytes(out, Fields::COLORMOD, &state.colormod);
        bytes(out, Fields::GLOW, &[state.glow_size, state.glow_colour]);
        bytes(out, Fields::GLOW, &state.glowmod);
        bytes(out, Fields::FATNESS, &[state.fatness as u8]);
        index(out, Fields::SECOND_MODEL, state.second_model);
        bytes(out, Fields::GRAVITY_DIR, &state.gravity_dir);
    }

    fn read(input: &mut Reader<'a>) -> Result<Self> {
        let flags = input.flags()?;
        let mut fields = Fields::from_bits(flags & !(MORE_FLAGS | WIDE | MORE_EFFECTS))
            .ok_or(DecodeError::Unsupported("an unknown field of an entity"))?;
        fields.set(Fields::EFFECTS, effects_length(flags) > 0);
        let index = if flags & WIDE != 0 { Reader::short } else { Reader::low_byte };
        let mut state = EntityState::default();
        macro_rules! read {
            ($($flag:ident: $place:expr => $value:expr;)+) => {
                $(if fields.contains(Fields::$flag) {
                    $place = $value;
                })+
            };
        }
        read! {
            FRAME: state.frame => index(input)?;
            ORIGIN_XY: state.origin.x => input.coord()?;
            ORIGIN_XY: state.origin.y => input.coord()?;
            ORIGIN_Z: state.origin.z => input.coord()?;
            PITCH_ROLL: state.angles[0] => input.short_angle()?;
            PITCH_ROLL: state.angles[2] => input.short_angle()?;
            YAW: state.angles[1] => input.short_angle()?;
            EFFECTS: state.effects => input.little_endian(effects_length(flags))?;
            PRED_INFO: state.pred_info => PredInfo::read(input)?;
            MODEL: state.model => index(input)?;
            SKIN: state.skin => index(input)? as i16;
            COLORMAP: state.colormap => input.byte()?;
            SOLID: state.solid => Solid::read(input)?;
            FLAGS: state.flags => RenderFlags::from_bits_retain(input.byte()?);
            ALPHA: state.alpha => input.byte()?;
            SCALE: state.scale => input.byte()?;
        }
        let parts = input.optional(fields.contains(Fields::BONES), Reader::byte)?.unwrap_or(0);
        let count = input.optional(parts & POSE != 0, Reader::byte)?.unwrap_or(0);
        let bones = input.bytes(usize::from(count) * BONE_BYTES)?;
        state.pose = digest(bones);
        if parts & BASE_FRAME != 0 {
            (state.base_bone, state.base_frame) = (input.byte()?, input.short()?);
        }
        read! {
            DRAW_FLAGS: state.draw_flags => input.byte()?;
            DRAW_FLAGS: state.abs_light => input.optional(state.has_abs_light(), Reader::byte)?.unwrap_or(0);
            TAG: state.tag_entity => input.entity()? as u16 & 0x7fff;
            TAG: state.tag_index => input.byte()?;
            LIGHT: state.light_colour => input.three(Reader::short)?;
            LIGHT: state.light_radius => input.short()?;
            LIGHT: state.light_style => input.byte()?;
            LIGHT: state.light_flags => input.byte()?;
        }
        if let Some(trail) = input.optional(fields.contains(Fields::PARTICLES), Reader::short)? {
            let emitted = input.optional(trail & EMITTER != 0, Reader::short)?.unwrap_or(0);
            (state.trail_effect, state.emit_effect) = (trail & MAX_EFFECT, emitted & MAX_EFFECT);
        }
        read! {
            COLORMOD: state.colormod => input.colour()?;
            GLOW: state.glow_size => input.byte()?;
            GLOW: state.glow_colour => input.byte()?;
            GLOW: state.glowmod => input.colour()?;
            FATNESS: state.fatness => input.byte()? as i8;
            SECOND_MODEL: state.second_model => index(input)?;
            GRAVITY_DIR: state.gravity_dir => [input.byte()?, input.byte()?];
        }
        Ok(Self { fields, state, bones })
    }
}

impl PartialEq for EntityDelta<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.fields == other.fields && !self.state.changes(&other.state).intersects(self.fields)
    }
}

impl Show for EntityDelta<'_> {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.fields.contains(Fields::RESET) { " reset" } else { "" })?;
        self.state.show_some(self.fields, f)
    }

    fn field(&self, _: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.show(f)
    }
}

#[inline]
fn effects_length(flags: u32) -> usize {
    match (flags & Fields::EFFECTS.bits() != 0, flags & MORE_EFFECTS != 0) {
        (false, false) => 0,
        (true, false) => 1,
        (false, true) => 2,
        (true, true) => 4,
    }
}

impl Writer<'_> {
    pub(super) fn entity_delta(&mut self, delta: EntityDelta<'_>) -> &mut Self {
        delta.write(self);
        self
    }
}

impl<'a> Reader<'a> {
    pub(super) fn entity_delta(&mut self) -> Result<EntityDelta<'a>> {
        EntityDelta::read(self)
    }
}
