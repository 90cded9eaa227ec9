//! Where a recorded game's files were.

use std::path::PathBuf;

use qs_assets::{Files, Switches};

use crate::{Result, demo};

/// How to find a game's files again. A recording holds only their checksums.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Folders {
    /// `-basedir`, unless no folder is used.
    pub base: Option<PathBuf>,
    /// What else made the search path: the game's home, its manifest and its base games.
    pub switches: Switches,
    /// Each `-game`.
    pub games: Vec<Vec<u8>>,
    /// Whether the demo's files lie over them.
    pub demo: bool,
}

impl Folders {
    /// The files that are there now.
    ///
    /// # Errors
    /// If a folder is missing, or it or the manifest cannot be read.
    pub fn open(&self) -> Result<Files> {
        let opened =
            self.base.as_ref().map(|base| Files::open_with(base, &self.games, &self.switches));
        let mut files = opened.transpose()?.unwrap_or_default();
        if self.demo {
            demo::add_to(&mut files);
        }
        Ok(files)
    }
}
