//! The fields in which an ordinary entity's looks are sent.

use bitflags::bitflags;

use super::looks::{Looks, Motion, Solid};
use crate::wire::write::{Put, svc};

bitflags! {
    /// The fields of an update.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub(super) struct Fields: u32 {
        const FRAME = 1;
        const ORIGIN_XY = 1 << 1;
        const ORIGIN_Z = 1 << 2;
        const PITCH_ROLL = 1 << 3;
        const YAW = 1 << 4;
        const EFFECTS = 1 << 5;
        const MOTION = 1 << 6;
        /// The client starts from the default.
        const RESET = 1 << 8;
        /// Frame, models and skin take two bytes.
        const WIDE = 1 << 9;
        const MODEL = 1 << 10;
        const SKIN = 1 << 11;
        const COLORMAP = 1 << 12;
        const SOLID = 1 << 13;
        const FLAGS = 1 << 14;
        const ALPHA = 1 << 16;
        const SCALE = 1 << 17;
        const BONES = 1 << 18;
        const TAG = 1 << 20;
        const LIGHT = 1 << 21;
        const PARTICLES = 1 << 22;
        const COLORMOD = 1 << 24;
        const GLOW = 1 << 25;
        const FATNESS = 1 << 26;
        const SECOND_MODEL = 1 << 27;
        /// Two bytes of effects, or with `EFFECTS` four.
        const MORE_EFFECTS = 1 << 29;
    }
}

impl Looks {
    /// The signon message that makes this an entity that stands for ever.
    pub fn static_message(&self) -> Vec<u8> {
        let (mut out, looks) = (vec![svc::STATIC_ENTITY], Self { solid: Solid::NOT, ..*self });
        looks.write(Fields::RESET, false, &mut out);
        out
    }

    /// The fields in which this differs from `old`.
    pub(super) fn changes(&self, old: &Self) -> Fields {
        let [here, there] = [self, old].map(|it| it.origin.to_array().map(f32::to_bits));
        let mut fields = Fields::empty();
        fields.set(Fields::ORIGIN_XY, here[..2] != there[..2]);
        fields.set(Fields::ORIGIN_Z, here[2] != there[2]);
        macro_rules! compare {
            ($($flag:ident: $($field:ident $([$at:literal])?),+;)+) => {
                $(fields.set(Fields::$flag, $(self.$field$([$at])? != old.$field$([$at])?)||+);)+
            };
        }
        compare! {
            FRAME: frame; PITCH_ROLL: angles[0], angles[2]; YAW: angles[1]; EFFECTS: effects;
            MOTION: motion; MODEL: model; SKIN: skin; COLORMAP: colormap; SOLID: solid; FLAGS: flags;
            ALPHA: alpha; SCALE: scale; BONES: base_bone, base_frame; TAG: tag_entity, tag_index;
            LIGHT: light_colour, light_radius, light_style, light_flags; COLORMOD: colormod;
            PARTICLES: trail_effect, emit_effect; GLOW: glow_size, glow_colour, glowmod;
            FATNESS: fatness; SECOND_MODEL: second_model;
        }
        fields
    }

    /// Writes an update of at least these fields. `exact` is whether the client has the extension
    /// that brought both exact boxes and bones.
    pub(super) fn write(&self, wanted: Fields, exact: bool, out: &mut Vec<u8>) {
        let fields = self.fields_to_send(wanted, exact);
        let has = |field| fields.contains(field);
        let index = |out: &mut Vec<u8>, field, value: u16| match has(field) {
            true if has(Fields::WIDE) => _ = out.short(value),
            true => out.push(value as u8),
            false => {}
        };
        let bytes = |out: &mut Vec<u8>, field, value: &[u8]| {
            if has(field) {
                out.bytes(value);
            }
        };
        // The top bit of each byte of flags announces another.
        let more = fields.bits().checked_ilog2().unwrap_or(0) as usize / 8;
        let flags = fields.bits() | 0x0080_8080 & !(!0 << (8 * more));
        out.bytes(&flags.to_le_bytes()[..=more]);

        index(out, Fields::FRAME, self.frame);
        if has(Fields::ORIGIN_XY) {
            out.float(self.origin.x).float(self.origin.y);
        }
        bytes(out, Fields::ORIGIN_Z, &self.origin.z.to_le_bytes());
        if has(Fields::PITCH_ROLL) {
            out.short(self.angles[0]).short(self.angles[2]);
        }
        bytes(out, Fields::YAW, &self.angles[1].to_le_bytes());
        match (has(Fields::EFFECTS), has(Fields::MORE_EFFECTS)) {
            (true, true) => _ = out.long(self.effects),
            (false, true) => _ = out.short(self.effects as u16),
            (true, false) => out.push(self.effects as u8),
            (false, false) => {}
        }
        if has(Fields::MOTION) {
            self.motion.write(out);
        }
        index(out, Fields::MODEL, self.model);
        index(out, Fields::SKIN, self.skin as u16);
        bytes(out, Fields::COLORMAP, &[self.colormap]);
        if has(Fields::SOLID) {
            self.solid.write(exact, out);
        }
        bytes(out, Fields::FLAGS, &[self.flags.bits()]);
        bytes(out, Fields::ALPHA, &[self.alpha]);
        bytes(out, Fields::SCALE, &[self.scale]);
        if has(Fields::BONES) {
            out.bytes(&[0x40, self.base_bone]).short(self.base_frame);
        }
        if has(Fields::TAG) {
            out.short(self.tag_entity & 0x7fff).byte(self.tag_index);
        }
        if has(Fields::LIGHT) {
            self.light_colour.into_iter().fold(&mut *out, Put::short).short(self.light_radius);
            out.bytes(&[self.light_style, self.light_flags]);
        }
        if has(Fields::PARTICLES) {
            out.short(self.trail_effect & 0x3fff | 0x8000).short(self.emit_effect & 0x3fff);
        }
        bytes(out, Fields::COLORMOD, &self.colormod);
        bytes(out, Fields::GLOW, &[self.glow_size, self.glow_colour]);
        bytes(out, Fields::GLOW, &self.glowmod);
        bytes(out, Fields::FATNESS, &[self.fatness as u8]);
        index(out, Fields::SECOND_MODEL, self.second_model);
    }

    fn fields_to_send(&self, mut fields: Fields, exact: bool) -> Fields {
        if fields.contains(Fields::RESET) {
            fields = Fields::RESET | self.changes(&Self::default());
        }
        if self.motion != Motion::default() {
            // A client forgets the motion at each update, and moves a predicted player's origin on.
            fields |= Fields::MOTION;
            if self.motion.movetype != 0 {
                fields |= Fields::ORIGIN_XY | Fields::ORIGIN_Z;
            }
        }
        let indices = [
            (Fields::FRAME, self.frame),
            (Fields::MODEL, self.model),
            (Fields::SKIN, self.skin as u16),
            (Fields::SECOND_MODEL, self.second_model),
        ];
        let is_wide = indices.iter().any(|&(field, value)| fields.contains(field) && value > 255);
        fields.set(Fields::WIDE, is_wide);
        if fields.contains(Fields::EFFECTS) && self.effects > 0xff {
            fields.insert(Fields::MORE_EFFECTS);
            fields.set(Fields::EFFECTS, self.effects > 0xffff);
        }
        if exact { fields } else { fields - Fields::BONES }
    }
}

impl Motion {
    fn write(&self, out: &mut Vec<u8>) {
        let [forward, side, up] = self.movement.map(|speed| speed != 0);
        let (flat, vertical) = (self.velocity[..2] != [0; 2], self.velocity[2] != 0);
        let present = [forward, side, up, true, flat, vertical, self.msec != 0];
        out.push(present.into_iter().rev().fold(0, |bits, bit| bits << 1 | u8::from(bit)));
        for speed in self.movement.into_iter().filter(|&speed| speed != 0) {
            out.short(speed as u16);
        }
        out.push(
            self.movetype & 63 | u8::from(self.jump_held) << 6 | u8::from(self.on_ground) << 7,
        );
        for (speed, _) in self.velocity.into_iter().zip([flat, flat, vertical]).filter(|it| it.1) {
            out.short(speed as u16);
        }
        out.extend(Some(self.msec).filter(|&msec| msec != 0));
    }
}

impl Solid {
    fn write(self, exact: bool, out: &mut Vec<u8>) {
        let eighths = |units: u32, most| (units / 8).min(most) as u16;
        match self {
            Self::NOT if exact => out.byte(0),
            Self::MODEL if exact => out.byte(1),
            Self(packed) if exact => out.byte(32).long(packed),
            Self::NOT | Self::MODEL => out.short(self.0 as u16),
            Self(packed) => out.short(
                eighths(packed & 255, 31)
                    | eighths(packed >> 8 & 255, 31) << 5
                    | eighths((packed >> 16).saturating_sub(32768 - 32), 63) << 10,
            ),
        };
    }
}
