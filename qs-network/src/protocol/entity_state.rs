//! [`EntityState`]: an ordinary entity as a client draws it.

use bitflags::bitflags;
use glam::Vec3;

/// What a client knows of an ordinary entity, in the protocol's own units. Start from the default.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[doc(alias = "entity_state_t")]
pub struct EntityState {
    /// Where it is.
    pub origin: Vec3,
    /// Pitch, yaw and roll, at 65,536 to the turn.
    pub angles: [u16; 3],
    /// Its model's number.
    pub model: u16,
    /// The model of the weapon that it holds.
    pub second_model: u16,
    /// Its frame.
    pub frame: u16,
    /// The bone before which `base_frame` applies instead.
    pub base_bone: u8,
    /// The frame of those bones.
    pub base_frame: u16,
    /// The [digest](super::Pose::digest) of the bones that its game has posed, or 0 for none.
    pub pose: u32,
    /// Its skin, or if negative its contents.
    pub skin: i16,
    /// The player whose colours it wears, unless it has [`RenderFlags::TWO_COLOURS`].
    pub colormap: u8,
    /// Its `effects`.
    pub effects: u32,
    /// How it is drawn.
    pub flags: RenderFlags,
    /// What a predicted player collides with.
    pub solid: Solid,
    /// Opacity × 254, or 255 for the model's own.
    pub alpha: u8,
    /// Size × 16.
    pub scale: u8,
    /// How far its surface is pushed out.
    pub fatness: i8,
    /// Tint × 32.
    pub colormod: [u8; 3],
    /// The radius / 4 of its glow.
    pub glow_size: u8,
    /// That glow's index in the palette.
    pub glow_colour: u8,
    /// The tint × 32 of its bright parts.
    pub glowmod: [u8; 3],
    /// The entity that it is attached to, or 0.
    pub tag_entity: u16,
    /// The tag of that entity.
    pub tag_index: u8,
    /// The colour × 1024 of its light.
    pub light_colour: [u16; 3],
    /// That light's radius.
    pub light_radius: u16,
    /// That light's style.
    pub light_style: u8,
    /// That light's `pflags`.
    pub light_flags: u8,
    /// The particle effect of its trail.
    pub trail_effect: u16,
    /// The particle effect that it gives off.
    pub emit_effect: u16,
    /// Hexen 2's flags for its light, its scale and its translucency. By default it is scaled about
    /// its origin.
    pub draw_flags: u8,
    /// Its light × 255, if the low three bits of `draw_flags` are 6 or 7.
    pub abs_light: u8,
    /// The pitch and yaw of its gravity, at 256 to the turn. Zeros stand for straight down.
    pub gravity_dir: [u8; 2],
    /// What a client predicts a player from.
    pub pred_info: PredInfo,
}

impl Default for EntityState {
    fn default() -> Self {
        Self {
            origin: Vec3::ZERO,
            angles: [0; 3],
            model: 0,
            second_model: 0,
            frame: 0,
            base_bone: 0,
            base_frame: 0,
            pose: 0,
            skin: 0,
            colormap: 0,
            effects: 0,
            flags: RenderFlags::empty(),
            solid: Solid::NOT,
            alpha: 255,
            scale: 16,
            fatness: 0,
            colormod: [32; 3],
            glow_size: 0,
            glow_colour: 0,
            glowmod: [32; 3],
            tag_entity: 0,
            tag_index: 0,
            light_colour: [0; 3],
            light_radius: 0,
            light_style: 0,
            light_flags: 0,
            trail_effect: 0,
            emit_effect: 0,
            draw_flags: 96,
            abs_light: 0,
            gravity_dir: [0; 2],
            pred_info: PredInfo::default(),
        }
    }
}

/// A field of an [`EntityState`], for a log.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FieldValue {
    /// A number, flags, or 0 or 1 for a truth.
    Integer(i64),
    /// A place, angles in degrees, speeds or a colour.
    Vector(Vec3),
}

impl EntityState {
    /// Whether its [`draw_flags`](Self::draw_flags) give it a [light of its own](Self::abs_light).
    pub fn has_abs_light(&self) -> bool {
        self.draw_flags & 7 >= 6
    }

    /// Every field with its name, with those of [`pred_info`](Self::pred_info) one by one.
    pub fn fields(&self) -> impl Iterator<Item = (&'static str, FieldValue)> + use<> {
        macro_rules! fields {
            ($($integer:ident),+; $($three:ident),+; $($other:ident = $value:expr),+) => {
                [
                    $((stringify!($other), $value),)+
                    $((stringify!($integer), FieldValue::Integer($integer.into())),)+
                    $((stringify!($three), FieldValue::Vector($three.map(f32::from).into())),)+
                ]
            };
        }
        #[rustfmt::skip]
        let Self {
            origin, angles, model, second_model, frame, base_bone, base_frame, skin, colormap,
            effects, flags, solid: Solid(solid), alpha, scale, fatness, colormod, glow_size,
            glow_colour, glowmod, tag_entity, tag_index, light_colour, light_radius, light_style,
            light_flags, trail_effect, emit_effect, draw_flags, abs_light, pose,
            gravity_dir: [gravity_pitch, gravity_yaw],
            pred_info: PredInfo { movetype, on_ground, jump_held, movement, velocity, msec },
        } = *self;
        let flags = flags.bits();
        fields!(
            model, second_model, frame, base_bone, base_frame, skin, colormap, effects, flags, solid,
            alpha, scale, fatness, glow_size, glow_colour, tag_entity, tag_index, light_radius,
            light_style, light_flags, trail_effect, emit_effect, movetype, on_ground, jump_held, msec,
            draw_flags, abs_light, gravity_pitch, gravity_yaw, pose;
            colormod, glowmod, light_colour, movement;
            origin = FieldValue::Vector(origin),
            angles = FieldValue::Vector(angles.map(super::short_to_angle).into()),
            velocity = FieldValue::Vector(Vec3::from(velocity.map(f32::from)) / 8.0)
        )
        .into_iter()
    }
}

bitflags! {
    /// How an ordinary entity is drawn.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct RenderFlags: u8 {
        /// It moves in steps, which the client smooths.
        const STEP = 1;
        /// It leaves a glowing trail.
        const GLOW_TRAIL = 2;
        /// It is placed relative to the view.
        const VIEW_MODEL = 4;
        /// It is not drawn in the first person.
        const EXTERIOR_MODEL = 8;
        /// Its `colormap` is a shirt colour and a trouser colour.
        const TWO_COLOURS = 32;
    }
}

/// How a player is moving. Start from the default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PredInfo {
    /// Its `movetype`, up to 63. 0 turns prediction off.
    pub movetype: u8,
    /// Whether it stands on the ground.
    pub on_ground: bool,
    /// Whether it has held jump since it last jumped.
    pub jump_held: bool,
    /// Its wanted speeds.
    pub movement: [i16; 3],
    /// Velocity × 8.
    pub velocity: [i16; 3],
    /// How many milliseconds ago it last moved.
    pub msec: u8,
}

/// An entity's shape, as far as a client can know it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Solid(pub(super) u32);

impl Solid {
    /// Nothing collides with it.
    pub const NOT: Self = Self(0);
    /// The shape of its model.
    pub const MODEL: Self = Self(31);

    /// A box, which a client takes to be square and centred. A point is not solid.
    pub fn of_box(mins: Vec3, maxs: Vec3) -> Self {
        let [radius, down] = [mins.x, mins.z].map(|side| u32::from(-side as u8));
        match radius | down << 8 | u32::from((maxs.z + 32768.0) as u16) << 16 {
            0x8000_0000 => Self::NOT,
            packed => Self(packed),
        }
    }

    /// The corners of its box, if it is one.
    #[doc(alias = "COM_DecodeSize")]
    pub fn to_box(self) -> Option<[Vec3; 2]> {
        let [radius, down] = [self.0 as u8, (self.0 >> 8) as u8].map(f32::from);
        let up = (self.0 >> 16) as f32 - 32768.0;
        (self != Self::NOT && self != Self::MODEL)
            .then(|| [-Vec3::new(radius, radius, down), Vec3::new(radius, radius, up)])
    }
}
