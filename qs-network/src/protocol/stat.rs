//! The numbered values that a client shows of its player, and the engine's indices: id's `STAT_*`.

/// A stat's value. Text has indices of its own, apart from the other two.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stat<'a> {
    /// An integer.
    Integer(i32),
    /// A float.
    Float(f32),
    /// Text, of which the first 1,023 bytes are sent.
    Text(&'a [u8]),
}

macro_rules! stats {
    ($($(#[$doc:meta])+ $name:ident = $index:literal;)+) => {
        $($(#[$doc])+ pub const $name: u8 = $index;)+

        /// The name of this module's constant for an index.
        pub fn name(index: u8) -> Option<&'static str> {
            match index {
                $($index => Some(stringify!($name)),)+
                _ => None,
            }
        }
    };
}

stats! {
    /// `health`.
    HEALTH = 0;
    /// The number of `weaponmodel`.
    WEAPON_MODEL = 2;
    /// `currentammo`.
    AMMO = 3;
    /// `armorvalue`.
    ARMOR = 4;
    /// `weaponframe`.
    WEAPON_FRAME = 5;
    /// `ammo_shells`.
    SHELLS = 6;
    /// `ammo_nails`.
    NAILS = 7;
    /// `ammo_rockets`.
    ROCKETS = 8;
    /// `ammo_cells`.
    CELLS = 9;
    /// `weapon`.
    ACTIVE_WEAPON = 10;
    /// `total_secrets`.
    TOTAL_SECRETS = 11;
    /// `total_monsters`.
    TOTAL_MONSTERS = 12;
    /// `found_secrets`.
    SECRETS = 13;
    /// `killed_monsters`.
    MONSTERS = 14;
    /// `items`, with `serverflags << 28` or `items2 << 23`.
    ITEMS = 15;
    /// `view_ofs_z`.
    VIEW_HEIGHT = 16;
    /// The level's time in milliseconds, for a classic QuakeWorld client.
    TIME = 17;
    /// `view2`.
    VIEW2 = 20;
    /// `viewzoom` × 255.
    VIEW_ZOOM = 21;
    /// `idealpitch`.
    IDEAL_PITCH = 25;
    /// The first of three for `punchangle`.
    PUNCH_ANGLE = 26;
    /// `sv_airaccel_qw_stretchfactor`, the first of DarkPlaces' variables of movement.
    STRETCH_FACTOR = 220;
    /// Which rules of movement hold.
    MOVE_FLAGS = 225;
    /// `sv_friction`.
    FRICTION = 238;
    /// `sv_waterfriction`.
    WATER_FRICTION = 239;
    /// `sv_mintic`.
    TIC_RATE = 240;
    /// `sv_gamespeed`.
    TIME_SCALE = 241;
    /// `sv_gravity`.
    GRAVITY = 242;
    /// `sv_stopspeed`.
    STOP_SPEED = 243;
    /// The player's own top speed.
    MAX_SPEED = 244;
    /// `sv_spectatormaxspeed`.
    SPECTATOR_MAX_SPEED = 245;
    /// `sv_accelerate`.
    ACCELERATE = 246;
    /// `sv_airaccelerate`.
    AIR_ACCELERATE = 247;
    /// `sv_wateraccelerate`.
    WATER_ACCELERATE = 248;
    /// The player's own share of gravity.
    ENTITY_GRAVITY = 249;
    /// The speed of a jump.
    JUMP_VELOCITY = 250;
    /// `pm_edgefriction`.
    EDGE_FRICTION = 251;
    /// The top speed in the air.
    MAX_AIR_SPEED = 252;
    /// `pm_stepheight`.
    STEP_HEIGHT = 253;
    /// How much of QuakeWorld's kind of acceleration there is in the air.
    AIR_ACCEL_QW = 254;
}
