//! Version 1 of a snapshot. Stored snapshots depend on every type here, down to the order of its
//! fields: a change needs a new version beside this one.

use std::ops::Range;

use serde::{Deserialize, Serialize};

pub(crate) const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Machine {
    /// One for each program.
    pub checksums: Vec<u64>,
    pub layout: Layout,
    pub core: Core,
    pub fields: Fields,
    /// The host's own globals, each with its size and first word.
    pub declared: Vec<(Vec<u8>, u32, u32)>,
    pub interned: Vec<(Vec<u8>, u32)>,
    pub library: Library,
}

/// Where things lie, in words. A program's pointers depend on it.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub globals: u32,
    pub entities: u32,
    pub entity_words: u32,
    pub heap: Range<u32>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Core {
    pub memory: Memory,
    pub added: Vec<Program>,
    pub threads: Vec<Thread>,
    pub threads_made: u64,
    /// The generator's state and stream.
    pub random: [u64; 2],
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Memory {
    /// The main program's strings and globals.
    pub program: Vec<u32>,
    pub entities: Vec<u32>,
    pub protected: Vec<bool>,
    pub heap: Vec<u32>,
    /// In bytes.
    pub blocks: Vec<Range<u32>>,
    pub gaps: Vec<Range<u32>>,
    pub temporary: Strings,
    pub permanent: Strings,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Strings {
    pub slots: Vec<Option<Vec<u8>>>,
    pub load: u64,
    pub collect_at: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Program {
    /// The words set aside for its globals and moved locals.
    pub words: Range<u32>,
    /// Its globals that stand for another program's word.
    pub links: Vec<(u32, u32)>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Thread {
    pub number: u64,
    pub words: Range<u32>,
    /// Outermost first.
    pub calls: Vec<Call>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Call {
    pub function: u32,
    /// The program and statement that made the next call. `None` where the host did.
    pub at: Option<(u8, u32)>,
    pub words: u32,
}

/// The fields beyond the main program's.
#[derive(Serialize, Deserialize)]
pub(crate) struct Fields {
    /// Each name, with its type's number and its first word.
    pub added: Vec<(Vec<u8>, u32, u32)>,
    pub used_words: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Library {
    pub darkplaces_quotes: bool,
    pub utf8: bool,
    /// Each token's text, and its place in the line.
    pub tokens: Vec<(Vec<u8>, Range<u32>)>,
    pub buffers: Vec<Option<Buffer>>,
    pub tables: Vec<Option<Table>>,
    pub game_state: Table,
}

pub(crate) type Buffer = Vec<Option<Vec<u8>>>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Table {
    pub buckets: u32,
    pub default_kind: i32,
    /// Oldest first.
    pub entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub key: Vec<u8>,
    pub kind: i32,
    pub words: [u32; 3],
    pub text: Option<Vec<u8>>,
}
