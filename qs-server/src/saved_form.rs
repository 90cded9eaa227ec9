//! A saved game's contents. Saves on disk depend on every type here, down to the order of its
//! fields. A new version may add variants at an enum's end; any other change needs new types.

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub(crate) use crate::stored::Bytes;
use crate::stored::at_most;

pub(crate) const VERSION: u32 = 2;

/// The part of a save that no game can have written.
#[derive(Debug)]
pub(crate) struct Damaged(pub &'static str);

pub(crate) fn bounds_image(bounds: qs_collision::Bounds) -> Bounds {
    [bounds.mins.into(), bounds.maxs.into()]
}

pub(crate) fn bounds([mins, maxs]: Bounds) -> qs_collision::Bounds {
    qs_collision::Bounds::new(mins.into(), maxs.into())
}

pub(crate) type Vector = [f32; 3];
/// The lowest corner and the highest.
pub(crate) type Bounds = [Vector; 2];
pub(crate) type Info = Vec<(Bytes, Bytes)>;
/// An entity's number, and its slot's generation.
pub(crate) type Held = (u32, u32);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Game {
    pub level: Level,
    pub landmark: Option<Bytes>,
    pub kept: Vec<Level>,
    /// By map.
    pub saves: Vec<(Bytes, LevelSave)>,
    pub shared: Shared,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct LevelSave {
    pub variables: [Bytes; 4],
    pub time: f64,
    pub text: Bytes,
    pub start: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Shared {
    /// Each name, text and number. A latched variable's number can lag behind its text.
    pub variables: Vec<(Bytes, Bytes, f32)>,
    pub serverinfo: Info,
    pub localinfo: Info,
    /// Each alias with its body, and each registered command with none.
    pub commands: Vec<(Bytes, Option<Bytes>)>,
    /// By name.
    pub files: Vec<(Bytes, File)>,
    #[serde(deserialize_with = "at_most::<256, _, _>")]
    pub clients: Vec<Option<Client>>,
    pub last_user_id: u32,
    pub serverflags: f32,
    pub levels_started: u64,
    pub seed: u64,
}

/// Version 1 has the first two, as an `Option`.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum File {
    Removed,
    InMemory(Bytes, EntityTable),
    OnDisk(Bytes, EntityTable),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Client {
    pub user_id: u32,
    pub info: Info,
    pub presence: Presence,
    /// The numbers, and `parm_string`.
    pub parms: Option<(Vec<f32>, Option<Bytes>)>,
    pub command: Command,
    pub is_bot: bool,
    pub is_dropped: bool,
    pub name: Bytes,
    pub is_spectator: bool,
    pub colours: u8,
    pub print_level: i32,
    pub frags: i32,
    /// Its count of messages, when it last spoke, and when it may again.
    pub flood: [f64; 3],
    pub gravity: f32,
    pub max_speed: f32,
    pub jump_held: bool,
    pub moved_until: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Presence {
    Connected,
    InGame,
    SelfMoving,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Command {
    pub angles: Vector,
    pub movement: Vector,
    pub buttons: u32,
    pub impulse: u32,
    pub msec: Option<u32>,
    pub timelength: f32,
    pub sequence: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Level {
    pub map: Bytes,
    pub map_checksum: u64,
    pub title: Bytes,
    pub program_files: Vec<Bytes>,
    /// A snapshot, which has a version of its own.
    pub machine: Bytes,
    pub time: f64,
    pub host_time: f64,
    pub frametime: f64,
    pub gravity: f32,
    pub entities: Entities,
    pub motion: Motion,
    pub tuning: Tuning,
    pub resources: Resources,
    pub messages: Messages,
    pub files: OpenFiles,
    pub threads: Vec<Sleeper>,
    pub stats: Vec<Stat>,
    #[serde(deserialize_with = "at_most::<1024, _, _>")]
    pub skeletons: Vec<Option<Skeleton>>,
    /// The text of the waypoint file, if it has been read.
    pub waypoints: Option<Bytes>,
    pub routes: Vec<Route>,
    /// How long the level has been paused, if it is.
    pub paused_for: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Route {
    pub entity: u32,
    pub goal: Vector,
    pub callback: u32,
    pub nodes: Bytes,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Entities {
    pub slots: Vec<Slot>,
    pub player_slots: u32,
    pub reusable: Vec<u32>,
    /// Each with the time at which it was freed.
    pub resting: Vec<(f32, u32)>,
    /// What moves can meet, the one linked longest ago first.
    pub boxes: Vec<(u32, Bounds)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Slot {
    pub live: bool,
    pub version: i32,
    pub generation: u32,
    /// Where it was last linked, which gives its leaves.
    pub foothold: Option<Bounds>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Motion {
    pub frame: u64,
    pub ran_in: Vec<u64>,
    /// The player whom `checkclient` offers, its eye, and since when.
    pub quarry: (u32, Vector, f64),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Tuning {
    pub stop_speed: f32,
    pub spectator_speed: f32,
    pub accelerate: f32,
    pub water_accelerate: f32,
    pub friction: f32,
    pub water_friction: f32,
    pub fly_friction: f32,
    pub edge_friction: Option<f32>,
    pub sink_speed: f32,
    pub step_height: f32,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Resources {
    /// Each with whether its file has been read.
    pub models: Vec<(Bytes, bool)>,
    pub sounds: Vec<Bytes>,
    pub effects: Vec<Bytes>,
    pub held_weapons: Vec<Bytes>,
    pub lightstyles: Vec<(u16, Bytes, Option<Vector>)>,
}

/// How a level's messages are written. Version 1 has the first two, as a `bool`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Form {
    SmallCoords,
    /// Big coordinates, and the signon in QuakeWorld's dialect.
    BigCoords,
    /// Big coordinates, and the signon as the program wrote it.
    Untranslated,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Messages {
    pub signon: Bytes,
    pub static_entities: Vec<Bytes>,
    pub static_sounds: Vec<Bytes>,
    pub form: Form,
    pub multicast: Bytes,
    pub models_told: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Sleeper {
    pub thread: u64,
    pub wakes_at: f32,
    /// `self` and `other`, each with its `uniquespawnid` unless it was free.
    pub entities: [(u32, Option<f32>); 2],
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Stat {
    pub number: u8,
    pub kind: u32,
    pub is_field: bool,
    /// A field's offset, or a pointer.
    pub source: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Skeleton {
    pub modelindex: f32,
    pub is_absolute: bool,
    pub bones: Vec<[f32; 12]>,
    pub mapped: Option<u32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct OpenFiles {
    pub level: u64,
    #[serde(deserialize_with = "at_most::<1024, _, _>")]
    pub open: Vec<Option<OpenFile>>,
    /// The names, and whether packages are named in full.
    #[serde(deserialize_with = "at_most::<1024, _, _>")]
    pub searches: Vec<Option<(Vec<Bytes>, bool)>>,
    pub carried: Option<Carried>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct OpenFile {
    pub name: Bytes,
    pub mode: Mode,
    pub bytes: Bytes,
    pub offset: usize,
    pub table: EntityTable,
    pub scanner: Scanner,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Mode {
    Unread,
    Read,
    Whole,
    Write,
    Mapped {
        block: u32,
        size: u32,
        writable: bool,
    },
    /// Since version 2.
    Append,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct EntityTable {
    pub level: u64,
    pub blocks: Vec<(u32, Range<usize>)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Scanner {
    pub seen: usize,
    pub depth: u32,
    pub quoted: bool,
    pub escaped: bool,
    pub start: usize,
    pub writer: u32,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Carried {
    pub handle: usize,
    pub table: EntityTable,
    pub reader: u32,
    pub offset: usize,
    pub awaited: Option<u32>,
    pub restored: Vec<(u32, Held)>,
    pub placeholders: Vec<(u32, Held)>,
}

/// The snapshot is the format. It must never change.
#[test]
fn layout() {
    use crate::stored::layout;
    let layouts = [layout::<Game>(1..2), layout::<Presence>(0..3), layout::<Mode>(0..5)];
    let text = layouts.concat().replace("Bytes([1])", "bytes").replace(" }, ", " },\n");
    insta::assert_snapshot!(text);
}
