//! [`Tape`]: all that a client was given, from which it can be played again.
//!
//! A file is [`MAGIC`], a version of two bytes, and then in postcard's encoding a [`Start`] and any
//! number of [`Entry`]s.

use std::io::Write;
use std::path::PathBuf;

use qs_server::console::{is_password, words};
use qs_server::recording::Folders;
use serde::{Deserialize, Serialize};

pub(crate) const MAGIC: &[u8] = b"qs client recording\n";
pub(crate) const VERSION: u16 = 1;

/// A client's recording so far. It holds what came from the server, and no line that names a password.
#[derive(Clone, Debug)]
pub struct Tape {
    start: Start,
    entries: Vec<u8>,
    most: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Start {
    pub place: Place,
    pub seed: u64,
    pub is_darkplaces: bool,
    pub runaway_budget: Option<u32>,
    pub lines: Vec<Vec<u8>>,
    pub qport: u16,
    /// The name of the protocol, unless the client was to find that out.
    pub protocol: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Place {
    base: Option<PathBuf>,
    games: Vec<Vec<u8>>,
    base_games: Vec<Vec<u8>>,
    home: Option<PathBuf>,
    manifest: Option<PathBuf>,
    demo: bool,
}

/// Times are in nanoseconds.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Entry<'a> {
    Datagram(u64, &'a [u8]),
    /// With the sum of all that the client had sent when the frame ended.
    Frame(u64, u32),
    Action(&'a [u8]),
    Leave,
    /// Where a misread message really ended, which the client learnt from a server in its process.
    Length {
        message: u64,
        length: usize,
    },
}

pub(crate) fn names_password(line: &[u8]) -> bool {
    words(line).iter().any(|word| is_password(word))
}

impl Place {
    pub(crate) fn folders(&self) -> Folders {
        let (Self { base, games, base_games, home, manifest, demo }, mut folders) =
            (self.clone(), Folders::default());
        (folders.base, folders.games, folders.demo) = (base, games, demo);
        let switches = &mut folders.switches;
        (switches.base_games, switches.home, switches.manifest) = (base_games, home, manifest);
        folders
    }
}

impl Tape {
    pub(crate) fn new(start: Start, most: usize) -> Self {
        Self { start, entries: Vec::new(), most }
    }

    pub(crate) fn add(&mut self, entry: &Entry<'_>) {
        if !self.is_cut_short() {
            _ = postcard::to_io(entry, &mut self.entries);
        }
    }

    /// Whether it has reached [its size](crate::Options::tape_bytes), and lacks what came later.
    pub fn is_cut_short(&self) -> bool {
        self.entries.len() >= self.most
    }

    /// Writes it as a file for a [`Replay`](crate::Replay). `folders` says where the game's files are.
    ///
    /// # Errors
    /// If `out` fails, or a folder's name is not Unicode.
    pub fn write(&self, folders: &Folders, mut out: impl Write) -> std::io::Result<()> {
        let absolute = |path: &Option<PathBuf>| path.as_ref().map(std::path::absolute).transpose();
        let place = Place {
            base: absolute(&folders.base)?,
            games: folders.games.clone(),
            base_games: folders.switches.base_games.clone(),
            home: absolute(&folders.switches.home)?,
            manifest: absolute(&folders.switches.manifest)?,
            demo: folders.demo,
        };
        let start = postcard::to_stdvec(&Start { place, ..self.start.clone() });
        for part in
            [MAGIC, &VERSION.to_le_bytes(), &start.map_err(std::io::Error::other)?, &self.entries]
        {
            out.write_all(part)?;
        }
        out.flush()
    }
}
