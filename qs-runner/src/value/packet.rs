//! A packet and its lists, each held in one buffer that the next packet reuses.

use std::fmt;

use qs_animation::State;
use qs_network::{EntityId, Terms, Update};

/// What a player gets for its commands of one server frame. A client reads the fields in order.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Packet {
    /// The number of the player's last command, or 0 if the program does not run commands itself
    /// and so cannot be predicted.
    pub sequence: u32,
    /// The precaches that the player lacked, the messages queued for it, and the last centerprint.
    pub reliable: Messages,
    /// The entities sent and removed.
    pub entities: Updates,
    /// The animation states that the player lacked, in entity order.
    pub animation: Vec<(EntityId, State)>,
    /// The messages that may be lost.
    pub datagram: Messages,
    /// The terms that it was made on, if it is a [reply](crate::Input::Reply). It then has
    /// animation states only if the link [carries them](Terms::carries_animation).
    pub terms: Option<Terms>,
}

impl Packet {
    pub(crate) fn clear(&mut self) {
        self.reliable.clear();
        self.entities.kinds.clear();
        self.entities.data.clear();
        self.animation.clear();
        self.datagram.clear();
        self.terms = None;
    }

    /// About how much memory its lists take.
    pub(crate) fn bytes(&self) -> usize {
        let lists = [&self.reliable, &self.entities.data, &self.datagram];
        lists.map(Messages::bytes).iter().sum::<usize>()
            + size_of_val(&*self.entities.kinds)
            + size_of_val(&*self.animation)
    }
}

/// A list of protocol messages, each a run of bytes.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Messages {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Messages {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a message.
    pub fn push(&mut self, message: &[u8]) {
        self.push_with(|bytes| bytes.extend_from_slice(message));
    }

    /// Adds every message of `other`.
    pub fn extend_from(&mut self, other: &Self) {
        let base = self.bytes.len();
        self.bytes.extend_from_slice(&other.bytes);
        self.ends.extend(other.ends.iter().map(|end| base + end));
    }

    /// The messages, oldest first.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.ends.iter().enumerate().map(|(index, &end)| {
            let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
            &self.bytes[start..end]
        })
    }

    /// All the messages, end to end.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// How many messages there are.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Removes every message, and keeps the memory.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    /// About how much memory it takes.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes.len() + size_of_val(&*self.ends)
    }

    /// Adds a message made of what `write` appends.
    pub(crate) fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.bytes);
        self.ends.push(self.bytes.len());
    }
}

impl fmt::Debug for Messages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(bstr::BStr::new)).finish()
    }
}

/// A packet's entity updates.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Updates {
    /// Each entity, and whether it is sent rather than removed.
    kinds: Vec<(EntityId, bool)>,
    data: Messages,
}

impl Updates {
    /// The updates, in the order of [`Network::updates`](qs_network::Network::updates).
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Update<'_>> {
        self.kinds.iter().zip(self.data.iter()).map(|(&(entity, sent), data)| {
            if sent { Update::Send { entity, data } } else { Update::Remove { entity } }
        })
    }

    /// How many updates there are.
    pub fn len(&self) -> usize {
        self.kinds.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.kinds.is_empty()
    }

    #[inline]
    pub(crate) fn push(&mut self, update: Update<'_>) {
        let (kind, data) = match update {
            Update::Send { entity, data } => ((entity, true), data),
            Update::Remove { entity } => ((entity, false), &[][..]),
        };
        self.kinds.push(kind);
        self.data.push(data);
    }
}

impl fmt::Debug for Updates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
