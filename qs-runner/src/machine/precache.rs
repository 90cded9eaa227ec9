//! The messages that give a player the sounds and particle effects it lacks.

use crate::game::{Level, Precache};
use crate::value::Messages;

const SOUND_LIST: u8 = 56;
const PRECACHE: u8 = 77;
const SOUND: u16 = 0x8000;
const EFFECT: u16 = 0x4000;
/// An index shares its 16 bits with those two flags.
const MAX_INDEX: u16 = EFFECT - 1;

/// How much of each list one player has been given.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Given {
    /// `None` until the whole list has gone out.
    sounds: Option<usize>,
    effects: usize,
}

impl Given {
    pub(super) fn catch_up(&mut self, level: &impl Level, out: &mut Messages) {
        let sounds = level.precached(Precache::Sounds);
        match self.sounds.replace(sounds.len()) {
            Some(given) => write_added(sounds, given, SOUND, out),
            None => out.push_with(|bytes| {
                bytes.extend([SOUND_LIST, 0, 0]);
                sounds.for_each(|name| write_name(name, bytes));
                bytes.extend([0, 0]);
            }),
        }
        let effects = level.precached(Precache::Effects);
        let given = std::mem::replace(&mut self.effects, effects.len());
        write_added(effects, given, EFFECT, out);
    }
}

fn write_added<'a>(
    names: impl ExactSizeIterator<Item = &'a [u8]>,
    given: usize,
    kind: u16,
    out: &mut Messages,
) {
    if names.len() == given {
        return;
    }
    for (index, name) in (1..=MAX_INDEX).zip(names).skip(given) {
        out.push_with(|bytes| {
            bytes.push(PRECACHE);
            bytes.extend((index | kind).to_le_bytes());
            write_name(name, bytes);
        });
    }
}

fn write_name(name: &[u8], bytes: &mut Vec<u8>) {
    bytes.extend_from_slice(name);
    bytes.push(0);
}
