//! [`Recording`]: a recording that has been read and found whole, or cut short.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use qs_assets::Files;
use qs_assets::Switches;

use super::audit::manifest_sum;
use super::blocks::{self, Entries};
use super::format::{Entry, Mode, Start, VEILED};
use super::{Folders, Problem};
use crate::Result;
use crate::console::journal::Texts;

/// The most that the variables and aliases which a game read late can take.
const MAX_REVEALED: usize = 256 << 20;

/// A recording in memory, still compressed.
#[derive(Clone)]
pub struct Recording {
    name: String,
    file: Arc<Vec<u8>>,
    pub(crate) version: u32,
    pub(crate) start: Start,
    /// By ticket. A replay needs them before it comes to their entries.
    pub(crate) revealed: Arc<HashMap<u32, Texts>>,
    frames: u64,
    veiled: u64,
    pub(crate) has_stand_ins: bool,
    switches: Switches,
    length: Duration,
    /// Unless it is cut short: the error that ended the game, if any.
    end: Option<Option<String>>,
}

impl Recording {
    /// Whether a file that starts with these bytes is meant to be a recording.
    pub(crate) fn has_signature(start: &[u8]) -> bool {
        start.starts_with(blocks::MAGIC)
    }

    /// Reads a file.
    ///
    /// # Errors
    /// If it cannot be read, and as [`parse`](Self::parse).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let read = || {
            let (file, mut bytes) = (File::open(&path)?, Vec::new());
            blocks::check_size(file.metadata()?.len() as usize)?;
            file.take(blocks::MAX_FILE as u64 + 1).read_to_end(&mut bytes)?;
            Ok::<_, Problem>(bytes)
        };
        Self::parse(&name, read().map_err(|problem| problem.of(&name))?)
    }

    /// Reads a file's bytes, which `name` stands for in errors. One that is cut short is no error.
    ///
    /// # Errors
    /// If it is no recording, is of a later version, is damaged or is past a limit.
    pub fn parse(name: impl ToString, bytes: Vec<u8>) -> Result<Self> {
        let name = name.to_string();
        Self::scan(name.clone(), Arc::new(bytes)).map_err(|problem| problem.of(&name))
    }

    pub(crate) fn scan(name: String, file: Arc<Vec<u8>>) -> Result<Self, Problem> {
        let mut entries = Entries::new(Arc::clone(&file))?;
        let Entry::Start(start) = entries.try_next()?.ok_or(Problem::NoStart)? else {
            return Err(entries.damaged());
        };
        let (mut frames, mut now, mut length, mut end) = (0, 0_u64, 0, None);
        let (mut revealed, mut bytes, mut veiled) = (HashMap::new(), 0, 0);
        let (mut has_stand_ins, mut switches) = (false, Switches::default());
        while let Some(entry) = entries.try_next()? {
            now = now.wrapping_add_signed(entry.interval());
            match entry {
                _ if end.is_some() => return Err(entries.damaged()),
                Entry::Start(_) => return Err(entries.damaged()),
                Entry::Frame { entities, messages, .. } => {
                    (frames, length) = (frames + 1, now);
                    veiled += u64::from(entities == VEILED || messages == VEILED);
                }
                Entry::HasStandIns => has_stand_ins = true,
                Entry::Home(path) => switches.home = Some(path.to_path_lossy().into_owned()),
                Entry::Manifest(path) => {
                    switches.manifest = Some(path.to_path_lossy().into_owned())
                }
                Entry::BaseGame(name) => {
                    bytes += size_of::<Texts>() + name.len();
                    switches.base_games.push(name);
                }
                Entry::End(error) => end = Some(error),
                Entry::Revealed(ticket, texts) => {
                    bytes += size_of::<Texts>() + texts.iter().map(Vec::len).sum::<usize>();
                    revealed.insert(ticket, texts);
                }
                _ => {}
            }
            if bytes > MAX_REVEALED {
                return Err(Problem::Limit { what: "bytes of settings", limit: MAX_REVEALED });
            }
        }
        let (version, length) = (entries.version, Duration::from_nanos(length));
        Ok(Self {
            name,
            file,
            version,
            start: *start,
            revealed: revealed.into(),
            frames,
            veiled,
            has_stand_ins,
            switches,
            length,
            end,
        })
    }

    /// What stands for it in errors.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name and version of the server that made it, such as `qs 0.1.0`.
    pub fn server(&self) -> &str {
        &self.start.engine
    }

    /// How many scripted players its run had. `None` if it is of a game on a network.
    pub fn players(&self) -> Option<u8> {
        match self.start.mode {
            Mode::Run { players } => Some(players),
            Mode::Serve => None,
        }
    }

    /// Where its game's files were.
    pub fn folders(&self) -> Folders {
        let Start { base, games, demo, .. } = &self.start;
        let base = base.as_ref().map(|base| base.to_path_lossy().into_owned());
        Folders { base, switches: self.switches.clone(), games: games.clone(), demo: *demo }
    }

    /// How many frames it holds.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// How many of those showed a password, and so can be compared only in part.
    pub fn veiled_frames(&self) -> u64 {
        self.veiled
    }

    /// The time at the end of its last frame.
    pub fn length(&self) -> Duration {
        self.length
    }

    /// Whether it ends before its game did, as after a kill.
    pub fn is_cut_short(&self) -> bool {
        self.end.is_none()
    }

    /// The error that ended its game.
    pub fn error(&self) -> Option<&str> {
        self.end.as_ref()?.as_deref()
    }

    /// Checks what its start says of the game's folders.
    pub(super) fn check_game(&self, files: &Files) -> Result<()> {
        let (file, how) = if files.game() != self.start.game {
            (&self.start.game[..], "was the game folder")
        } else if manifest_sum(files, self.version) != self.start.manifest {
            (&b"default.fmf"[..], "has changed")
        } else {
            return Ok(());
        };
        Err(Problem::OtherFile { file: file.into(), how }.of(&self.name))
    }

    /// The entries after the first.
    pub(crate) fn entries(&self) -> Entries {
        let mut entries = Entries::new(Arc::clone(&self.file)).expect("it has been read once");
        entries.next();
        entries
    }
}

impl std::fmt::Debug for Recording {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Recording")
            .field("name", &self.name)
            .field("frames", &self.frames)
            .finish_non_exhaustive()
    }
}

impl Entry {
    /// How far it moves the time on, in nanoseconds.
    pub(crate) fn interval(&self) -> i64 {
        match self {
            Self::Connect { after, .. }
            | Self::Datagram { after, .. }
            | Self::HungUp { after, .. }
            | Self::Frame { after, .. } => *after,
            _ => 0,
        }
    }
}
