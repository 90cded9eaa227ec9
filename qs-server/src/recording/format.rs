//! A recording's entries. Postcard stores no names, so a new version may only add variants at an
//! enum's end. A change to the sums of `audit.rs` needs a new version too.

use serde::{Deserialize, Serialize};

use crate::console::journal::{Effect, Texts};
use crate::outside::FileAnswer;
use crate::stored::at_most;

pub(crate) const VERSION: u32 = 2;

pub(crate) type Bytes = Vec<u8>;
/// Nanoseconds since the last entry that has a time.
pub(crate) type Interval = i64;
/// A checksum, little-endian.
pub(crate) type Sum = [u8; 4];
/// Stands for a sum of what showed a password. It is not compared, and the sum starts afresh.
pub(crate) const VEILED: Sum = *b"veil";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Entry {
    /// The first entry.
    Start(Box<Start>),
    /// A written file that was in memory at the start. Version 1 held the whole data folder so.
    Written {
        name: Bytes,
        bytes: Bytes,
    },
    /// What the game learnt of its files: the length and the sum of the answer, if there was one.
    File {
        lookup: Lookup,
        name: Bytes,
        answer: Option<(u64, Sum)>,
    },
    /// What a later entry gets from `Outside::ask`, in postcard, or else the error's text.
    Answer(Result<Bytes, String>),
    /// The operator gave text. Only version 1 holds it.
    Console(Bytes),
    /// What a scripted player's commands hold from now on.
    Command(u8, Command),
    Request {
        player: u8,
        name: Bytes,
        #[serde(deserialize_with = "at_most::<8, _, _>")]
        values: Vec<Value>,
    },
    ClientCommand(u8, Bytes),
    /// A `connect` that was believed, and a datagram of a connection.
    Connect {
        after: Interval,
        from: String,
        bytes: Bytes,
    },
    Datagram {
        after: Interval,
        from: String,
        bytes: Bytes,
    },
    /// A step, with the sums of the entities after it and of all the messages so far.
    Frame {
        after: Interval,
        entities: Sum,
        messages: Sum,
    },
    /// How many more datagrams went to connections, and the sum of all so far.
    Sent {
        count: u64,
        sum: Sum,
    },
    /// The server told its clients that it stops.
    Close,
    /// The last entry, with the error that ended the game.
    End(Option<String>),

    // These came with version 2.
    /// What the operator's text did. With a ticket, its texts come later, if the game reads them.
    Operator {
        turn: u32,
        effect: Effect,
        ticket: Option<u32>,
    },
    Revealed(u32, Texts),
    /// What the game learnt of a file that can change.
    Disk(FileAnswer),
    RunawayBudget(u32),
    /// From about here on, a password has a stand-in.
    HasStandIns,
    /// The home whose game folders lay over those of `Start`.
    Home(Bytes),
    /// The dialect that the operator chose.
    Engine {
        is_darkplaces: bool,
    },
    /// `-manifest`, and one `-basegame`.
    Manifest(Bytes),
    BaseGame(Bytes),
    /// The WebSocket at this address closed.
    HungUp {
        after: Interval,
        from: String,
    },
    /// A run's player is not there at the start, comes in, or leaves.
    Late(u8),
    Join(u8),
    Leave(u8),
    /// A test set a global, set an entity's field, or called a function as an entity.
    SetGlobal(Bytes, Value),
    SetField(u32, Bytes, Value),
    Call(u32, Bytes, #[serde(deserialize_with = "at_most::<8, _, _>")] Vec<Value>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Start {
    /// The server's name and version, which a served game tells its clients.
    pub engine: String,
    pub mode: Mode,
    pub base: Option<Bytes>,
    #[serde(deserialize_with = "at_most::<1024, _, _>")]
    pub games: Vec<Bytes>,
    pub demo: bool,
    /// The game folder that clients are told of, and a sum of the manifest.
    pub game: Bytes,
    pub manifest: Sum,
    pub seed: u64,
    /// Seconds and nanoseconds from 1970.
    pub date: (u64, u32),
    pub may_reach_network: bool,
    /// Only version 1 holds it.
    #[serde(deserialize_with = "at_most::<{ 1 << 20 }, _, _>")]
    pub command_line: Vec<Bytes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Mode {
    Run { players: u8 },
    Serve,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Lookup {
    Read,
    Size,
    Presence,
    List,
}

/// Floats are kept as their bits, so that equal commands are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Command {
    pub angles: [u32; 3],
    pub movement: [u32; 3],
    pub buttons: u32,
    pub impulse: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Value {
    Float(f32),
    Vector([f32; 3]),
    Integer(i32),
    String(Bytes),
    Entity(u32),
}

/// The snapshot is the format. It must never change.
#[test]
fn layout() {
    use crate::stored::layout;
    let enums = [layout::<Mode>(0..2), layout::<Lookup>(0..4), layout::<Value>(0..5)];
    insta::assert_snapshot!(layout::<Entry>(0..14) + &enums.concat());
}

#[test]
fn layout_of_version_2() {
    use crate::console::journal::Subject;
    use crate::outside::Question;
    use crate::stored::layout;
    let enums = [layout::<Subject>(0..7), layout::<Question>(0..12)];
    insta::assert_snapshot!(layout::<Entry>(14..30) + &enums.concat());
}
