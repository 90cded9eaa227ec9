//! The indices of the engine's stats: id's `STAT_*`.

/// `health`.
pub const HEALTH: u8 = 0;
/// The number of `weaponmodel`.
pub const WEAPON_MODEL: u8 = 2;
/// `currentammo`.
pub const AMMO: u8 = 3;
/// `armorvalue`.
pub const ARMOR: u8 = 4;
/// `weaponframe`.
pub const WEAPON_FRAME: u8 = 5;
/// `ammo_shells`.
pub const SHELLS: u8 = 6;
/// `ammo_nails`.
pub const NAILS: u8 = 7;
/// `ammo_rockets`.
pub const ROCKETS: u8 = 8;
/// `ammo_cells`.
pub const CELLS: u8 = 9;
/// `weapon`.
pub const ACTIVE_WEAPON: u8 = 10;
/// `total_secrets`.
pub const TOTAL_SECRETS: u8 = 11;
/// `total_monsters`.
pub const TOTAL_MONSTERS: u8 = 12;
/// `found_secrets`.
pub const SECRETS: u8 = 13;
/// `killed_monsters`.
pub const MONSTERS: u8 = 14;
/// `items`, with `serverflags << 28` or `items2 << 23`.
pub const ITEMS: u8 = 15;
/// `view_ofs_z`.
pub const VIEW_HEIGHT: u8 = 16;
/// `view2`.
pub const VIEW2: u8 = 20;
/// `viewzoom` × 255.
pub const VIEW_ZOOM: u8 = 21;
/// `idealpitch`.
pub const IDEAL_PITCH: u8 = 25;
/// The first of three for `punchangle`.
pub const PUNCH_ANGLE: u8 = 26;
/// Which rules of movement hold.
pub const MOVE_FLAGS: u8 = 225;
/// `sv_friction`.
pub const FRICTION: u8 = 238;
/// `sv_waterfriction`.
pub const WATER_FRICTION: u8 = 239;
/// `sv_mintic`.
pub const TIC_RATE: u8 = 240;
/// `sv_gamespeed`.
pub const TIME_SCALE: u8 = 241;
/// `sv_gravity`.
pub const GRAVITY: u8 = 242;
/// `sv_stopspeed`.
pub const STOP_SPEED: u8 = 243;
/// The player's own top speed.
pub const MAX_SPEED: u8 = 244;
/// `sv_spectatormaxspeed`.
pub const SPECTATOR_MAX_SPEED: u8 = 245;
/// `sv_accelerate`.
pub const ACCELERATE: u8 = 246;
/// `sv_airaccelerate`.
pub const AIR_ACCELERATE: u8 = 247;
/// `sv_wateraccelerate`.
pub const WATER_ACCELERATE: u8 = 248;
/// The player's own share of gravity.
pub const ENTITY_GRAVITY: u8 = 249;
/// The speed of a jump.
pub const JUMP_VELOCITY: u8 = 250;
/// `pm_edgefriction`.
pub const EDGE_FRICTION: u8 = 251;
/// The top speed in the air.
pub const MAX_AIR_SPEED: u8 = 252;
/// `pm_stepheight`.
pub const STEP_HEIGHT: u8 = 253;
/// How much of QuakeWorld's kind of acceleration there is in the air.
pub const AIR_ACCEL_QW: u8 = 254;
