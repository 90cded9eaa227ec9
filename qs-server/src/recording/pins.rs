//! Whether a game's fixed files are those that it was recorded with.
//!
//! An operator may add, remove or replace one while the game runs. A replay then goes without it
//! for as long as the game did, and stops where it would need another copy.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use qs_assets::Files;

use super::format::{Entry, Lookup};
use super::witness::{Answer, witness};
use super::{Problem, Recording};
use crate::{Result, demo};

#[derive(Clone)]
pub(crate) struct Pins {
    recording: String,
    files: Files,
    latest: Arc<Mutex<Answer>>,
    /// The files that were there at some time, by lower-case name.
    present: HashSet<Vec<u8>>,
    checked: HashMap<(Lookup, Vec<u8>), Answer>,
    /// Those of them that the game lacks by now.
    absent: Arc<Mutex<HashSet<Vec<u8>>>>,
}

impl Recording {
    /// Checks that `files` answer all that the recorded game asked of its own as those did.
    ///
    /// # Errors
    /// With [`Problem::OtherFile`] for the first that differs, or if one cannot be read.
    pub fn check_files(&self, files: &Files) -> Result<()> {
        Pins::new(self, files).map(drop)
    }
}

impl Pins {
    /// Checks the first copy of each file.
    pub(crate) fn new(recording: &Recording, files: &Files) -> Result<Self> {
        recording.check_game(files)?;
        let files_before = files;
        let (mut files, latest) = (files.clone(), Arc::new(Mutex::new(None)));
        let report = Arc::clone(&latest);
        witness(&mut files, move |_, _, answer| *report.lock() = answer);
        let (present, checked, absent) = Default::default();
        let mut pins =
            Self { recording: recording.name().into(), files, latest, present, checked, absent };
        let mut missing = HashSet::new();
        for entry in recording.entries() {
            let Entry::File { lookup, name, answer } = entry else { continue };
            if answer.is_none() {
                missing.insert((name, lookup));
            } else if !pins.checked.contains_key(&(lookup, name.clone())) {
                pins.present.insert(name.to_ascii_lowercase());
                pins.check(lookup, name, answer)?;
            }
        }
        let mut missing = Vec::from_iter(missing);
        missing.sort_by(|one, other| one.0.cmp(&other.0));
        missing.retain(|(name, _)| !pins.present.contains(&name.to_ascii_lowercase()));
        // The demo of an earlier release had no CSQC.
        let is_demos = |name: &[u8]| {
            name == b"csprogs.dat" && files_before.read(name).is_ok_and(|it| it == demo::CSPROGS)
        };
        let added = missing.extract_if(.., |(name, _)| is_demos(name));
        pins.absent.lock().extend(added.map(|(name, _)| name));
        missing.into_iter().try_for_each(|(name, lookup)| pins.check(lookup, name, None))?;
        Ok(pins)
    }

    pub(crate) fn undo(&self) -> crate::checkpoint::Undo {
        crate::checkpoint::undo(&self.absent)
    }

    /// Has a replay's files lack what the recorded game lacked.
    pub(crate) fn govern(&self, files: &mut Files) {
        let absent = Arc::clone(&self.absent);
        // Older releases never looked for a `.vis` patch, so only one that was found counts.
        let is_patch = |name: &[u8]| name.ends_with(b".vis");
        let patches: HashSet<_> = self.present.iter().filter(|it| is_patch(it)).cloned().collect();
        files.set_hidden(move |name| {
            let name = name.to_ascii_lowercase();
            absent.lock().contains(&name) || is_patch(&name) && !patches.contains(&name)
        });
    }

    /// Follows an entry, as a replay comes to it.
    pub(crate) fn follow(&mut self, lookup: Lookup, name: Vec<u8>, answer: Answer) -> Result<()> {
        let lower = name.to_ascii_lowercase();
        if answer.is_none() {
            self.absent.lock().extend(self.present.get(&lower).cloned());
            return Ok(());
        }
        self.absent.lock().remove(&lower);
        match self.checked.get(&(lookup, name.clone())) == Some(&answer) {
            true => Ok(()),
            false => Err(self.other(name, "was replaced at this point")),
        }
    }

    fn check(&mut self, lookup: Lookup, name: Vec<u8>, answer: Answer) -> Result<()> {
        match lookup {
            Lookup::Read => _ = self.files.read_if_present(&name)?,
            Lookup::Size => _ = self.files.size(&name),
            Lookup::Presence => _ = self.files.contains(&name),
            Lookup::List => _ = self.files.list(&name),
        }
        let now = self.latest.lock().take();
        let how = match (answer, now) {
            (then, now) if then == now => {
                self.checked.insert((lookup, name), answer);
                return Ok(());
            }
            _ if lookup == Lookup::List => "finds other files",
            (None, _) => "was not there",
            (_, None) => "is missing",
            _ => "has changed",
        };
        Err(self.other(name, how))
    }

    fn other(&self, file: Vec<u8>, how: &'static str) -> crate::Error {
        Problem::OtherFile { file: file.into(), how }.of(&self.recording)
    }
}
