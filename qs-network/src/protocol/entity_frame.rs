//! How DarkPlaces sends an ordinary entity's state: `EntityFrame5`.
//!
//! As in FTE's deltas, one to four bytes of flags lead the fields that have changed.

use std::fmt;

use super::forms::{DecodeError, Reader, Result, Writer};
use super::show::Show;
use super::{EntityDelta, EntityState, EntityUpdate, Fields, Item, RenderFlags};
use crate::EntityId;

/// An entry of `svc_entities`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[doc(alias = "EntityState5_WriteUpdate", alias = "EntityState5_ReadUpdate")]
pub enum FrameEntry {
    /// The entity is new, or has changed.
    Delta(EntityId, EntityDelta<'static>),
    /// The client forgets the entity.
    Remove(EntityId),
}

impl FrameEntry {
    /// The last entity that the protocol can name.
    pub const LAST: EntityId = EntityId::new(0x7fff).unwrap();
}

impl From<FrameEntry> for EntityUpdate<'_> {
    fn from(entry: FrameEntry) -> Self {
        match entry {
            FrameEntry::Delta(entity, delta) => Self::Delta(entity, delta),
            FrameEntry::Remove(entity) => Self::Remove(entity),
        }
    }
}

const REMOVE: u16 = 0x8000;
const ORIGIN: Fields = Fields::ORIGIN_XY.union(Fields::ORIGIN_Z);
const ANGLES: Fields = Fields::PITCH_ROLL.union(Fields::YAW);

/// `E5_*`: each flag, with the fields that it stands for. [`Fields::GLOW`] takes two.
const FLAGS: [(u32, Fields); 17] = [
    (1, Fields::RESET),
    (1 << 1, ORIGIN),
    (1 << 2, ANGLES),
    (1 << 3, Fields::MODEL),
    (1 << 4, Fields::FRAME),
    (1 << 5, Fields::SKIN),
    (1 << 6, Fields::EFFECTS),
    (1 << 8, Fields::FLAGS),
    (1 << 9, Fields::ALPHA),
    (1 << 10, Fields::SCALE),
    (1 << 14, Fields::COLORMAP),
    (1 << 16, Fields::TAG),
    (1 << 17, Fields::LIGHT),
    (GLOW, Fields::GLOW),
    (1 << 22, Fields::COLORMOD),
    (GLOWMOD, Fields::GLOW),
    (1 << 26, Fields::PARTICLES),
];
const GLOW: u32 = 1 << 18;
const GLOWMOD: u32 = 1 << 24;
/// These choose a field's wider form.
const ORIGIN32: u32 = 1 << 11;
const ANGLES16: u32 = 1 << 12;
const MODEL16: u32 = 1 << 13;
const EFFECTS16: u32 = 1 << 19;
const EFFECTS32: u32 = 1 << 20;
const FRAME16: u32 = 1 << 21;
/// The top bit of each byte of flags announces another.
const MORE_FLAGS: u32 = 0x0080_8080;
/// `E5_COMPLEXANIMATION`, and the flags that have no meaning yet.
const UNREAD: u32 = 0xfa00_0000;

/// What DarkPlaces sends to bring a client these fields.
pub(super) fn carried(fields: Fields) -> Fields {
    FLAGS.iter().map(|it| it.1).filter(|it| it.intersects(fields)).collect()
}

impl<'a> Item<'a> for FrameEntry {
    const END: &'static [u8] = &REMOVE.to_le_bytes();

    fn write(&self, out: &mut Writer<'_>) {
        match self {
            Self::Delta(entity, delta) => write_delta(delta, out.short(entity.get() as u16)),
            Self::Remove(entity) => _ = out.short(entity.get() as u16 | REMOVE),
        }
    }

    fn read(input: &mut Reader<'a>) -> Result<Self> {
        let number = input.short()?;
        let entity = EntityId::new((number & !REMOVE).into())
            .ok_or(DecodeError::Unsupported("an update of the world"))?;
        Ok(if number < REMOVE {
            Self::Delta(entity, read_delta(input)?)
        } else {
            Self::Remove(entity)
        })
    }
}

fn write_delta(delta: &EntityDelta<'_>, out: &mut Writer<'_>) {
    let (fields, state) = (delta.fields(), delta.state());
    let has = |field| fields.intersects(field);
    let wide = [
        (ORIGIN32, has(ORIGIN)),
        (ANGLES16, has(ANGLES)),
        (MODEL16, has(Fields::MODEL) && state.model > 255),
        (FRAME16, has(Fields::FRAME) && state.frame > 255),
        (EFFECTS16, has(Fields::EFFECTS) && (0x100..0x1_0000).contains(&state.effects)),
        (EFFECTS32, has(Fields::EFFECTS) && state.effects > 0xffff),
    ];
    let flags = FLAGS.map(|(flag, field)| (flag, has(field))).into_iter().chain(wide);
    let flags: u32 = flags.filter(|it| it.1).map(|it| it.0).sum();
    let more = flags.checked_ilog2().unwrap_or(0) as usize / 8;
    out.bytes(&(flags | MORE_FLAGS & !(!0 << (8 * more))).to_le_bytes()[..=more]);

    let width = |flag| if flags & flag != 0 { 2 } else { 1 };
    let [red, green, blue] = state.light_colour.map(|part| part / 4);
    macro_rules! write {
        ($($field:expr => $write:expr;)+) => { $(if has($field) { $write; })+ };
    }
    write! {
        Fields::FLAGS => out.byte(state.flags.bits());
        ORIGIN => out.vector(state.origin);
        ANGLES => out.shorts(state.angles.map(u16::cast_signed));
        Fields::MODEL => out.bytes(&state.model.to_le_bytes()[..width(MODEL16)]);
        Fields::FRAME => out.bytes(&state.frame.to_le_bytes()[..width(FRAME16)]);
        Fields::SKIN => out.byte(state.skin as u8);
        Fields::EFFECTS => out.bytes(&state.effects.to_le_bytes()[..effects_length(flags)]);
        Fields::ALPHA => out.byte(state.alpha);
        Fields::SCALE => out.byte(state.scale);
        Fields::COLORMAP => out.byte(state.colormap);
        Fields::TAG => out.short(state.tag_entity).byte(state.tag_index);
        Fields::LIGHT => out.short(red).short(green).short(blue).short(state.light_radius);
        Fields::LIGHT => out.byte(state.light_style).byte(state.light_flags);
        Fields::GLOW => out.byte(state.glow_size).byte(state.glow_colour);
        Fields::COLORMOD => out.colour(state.colormod);
        Fields::GLOW => out.colour(state.glowmod);
        Fields::PARTICLES => out.short(state.trail_effect);
    }
}

fn read_delta(input: &mut Reader<'_>) -> Result<EntityDelta<'static>> {
    let flags = input.flags()?;
    if flags & UNREAD != 0 {
        return Err(DecodeError::Unsupported("an entity's blended frames, or an unknown field"));
    }
    let fields: Fields = FLAGS.iter().filter(|it| flags & it.0 != 0).map(|it| it.1).collect();
    let has = |field| fields.intersects(field);
    let width = |flag| if flags & flag != 0 { Reader::short } else { Reader::low_byte };
    let mut state = EntityState::default();
    macro_rules! read {
        ($($is_there:expr => $place:expr, $value:expr;)+) => { $(if $is_there { $place = $value; })+ };
    }
    read! {
        has(Fields::FLAGS) => state.flags, RenderFlags::from_bits_retain(input.byte()?);
        has(ORIGIN) => state.origin, match flags & ORIGIN32 {
            0 => input.shorts()?.map(|eighths| f32::from(eighths) / 8.0).into(),
            _ => input.vector()?,
        };
        has(ANGLES) => state.angles, match flags & ANGLES16 {
            0 => input.colour()?.map(|steps| u16::from(steps) << 8),
            _ => input.three(Reader::short)?,
        };
        has(Fields::MODEL) => state.model, width(MODEL16)(input)?;
        has(Fields::FRAME) => state.frame, width(FRAME16)(input)?;
        has(Fields::SKIN) => state.skin, input.byte()?.into();
        has(Fields::EFFECTS) => state.effects, input.little_endian(effects_length(flags))?;
        has(Fields::ALPHA) => state.alpha, input.byte()?;
        has(Fields::SCALE) => state.scale, input.byte()?;
        has(Fields::COLORMAP) => state.colormap, input.byte()?;
        has(Fields::TAG) => state.tag_entity, input.short()?;
        has(Fields::TAG) => state.tag_index, input.byte()?;
        has(Fields::LIGHT) => state.light_colour,
            input.three(Reader::short)?.map(|part| part.min(0x3fff) * 4);
        has(Fields::LIGHT) => state.light_radius, input.short()?;
        has(Fields::LIGHT) => state.light_style, input.byte()?;
        has(Fields::LIGHT) => state.light_flags, input.byte()?;
        flags & GLOW != 0 => state.glow_size, input.byte()?;
        flags & GLOW != 0 => state.glow_colour, input.byte()?;
        has(Fields::COLORMOD) => state.colormod, input.colour()?;
        flags & GLOWMOD != 0 => state.glowmod, input.colour()?;
        has(Fields::PARTICLES) => state.trail_effect, input.short()?;
    }
    Ok(EntityDelta::of_read(fields, state))
}

fn effects_length(flags: u32) -> usize {
    if flags & EFFECTS32 != 0 { 4 } else { 1 + usize::from(flags & EFFECTS16 != 0) }
}

impl Show for FrameEntry {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        EntityUpdate::from(*self).show(f)
    }
}
