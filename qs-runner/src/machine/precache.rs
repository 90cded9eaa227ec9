//! The messages that give a player the sounds and particle effects it lacks.

use qs_network::protocol::{self, Dialect, List, Svc};

use crate::game::{Level, Precache};
use crate::value::Messages;

/// How much of each list one player has been given.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Given {
    /// `None` until the whole list has gone out.
    sounds: Option<usize>,
    effects: usize,
}

impl Given {
    pub(super) fn is_nothing(self) -> bool {
        self.sounds.is_none()
    }

    pub(super) fn catch_up(&mut self, level: &impl Level, out: &mut Messages) {
        let sounds = level.precached(Precache::Sounds);
        match self.sounds.replace(sounds.len()) {
            Some(given) => write_added(sounds, given, protocol::Precache::Sound, out),
            None => {
                let mut buffer = Vec::new();
                let names = List::pack(Dialect::FTE, sounds, &mut buffer);
                out.push_svc(Svc::SoundListShort { skip: 0, names, next: 0 });
            }
        }
        let effects = level.precached(Precache::Effects);
        let given = std::mem::replace(&mut self.effects, effects.len());
        write_added(effects, given, protocol::Precache::Particle, out);
    }
}

fn write_added<'a>(
    names: impl ExactSizeIterator<Item = &'a [u8]>,
    given: usize,
    kind: protocol::Precache,
    out: &mut Messages,
) {
    if names.len() == given {
        return;
    }
    for (index, name) in (1..=protocol::Precache::MAX_INDEX).zip(names).skip(given) {
        out.push_svc(Svc::Precache { kind, index, name });
    }
}
