//! The kinds of game that are recognised by their folders when there is no manifest.

use super::folder::Folder;
use super::manifest::{self, Parsed};
use crate::files::Engine;
use crate::files::source::Contents;

/// A folder, what it holds in a game of that kind, and the manifest and engine of such a game.
const KINDS: [(&str, &[&str], &str, Engine); 3] = [
    ("id1", &["*"], "game quake", Engine::Fte),
    ("lq1", &["*"], "game librequake\nbasegame lq1", Engine::Fte),
    ("data", &["*.pk3", "*.pk3dir", "default.cfg"], "basegame data", Engine::DarkPlaces),
];

/// The manifest of the first kind that fits. `open` gives a folder of the base folder, if it exists.
pub(super) fn manifest(open: impl Fn(&str) -> Option<Folder>) -> Parsed {
    let holds = |folder: &Folder, sign: &str| !folder.list(sign.as_bytes()).is_empty();
    let kind = KINDS.iter().find(|(folder, signs, ..)| {
        open(folder).is_some_and(|folder| signs.iter().any(|sign| holds(&folder, sign)))
    });
    let Some(&(.., text, engine)) = kind else { return Parsed::default() };
    let mut parsed = manifest::parse(text.as_bytes());
    parsed.manifest.engine = engine;
    parsed
}
