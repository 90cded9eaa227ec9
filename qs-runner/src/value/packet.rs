//! A packet and its lists, each held in one buffer that the next packet reuses.

use std::fmt;

use glam::Vec3;
use qs_animation::State;
use qs_network::protocol::{EntityState, Svc};
use qs_network::{EntityId, Terms, Update};

use super::pieces::Pieces;
use super::{Messages, SetAngle, Stats};

/// All that a player gets for its commands of one server frame, wherever the player is. A client
/// reads the fields in order.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Packet {
    /// The number of the player's last command, or 0 if the program does not run commands itself
    /// and so cannot be predicted.
    pub sequence: u32,
    /// How the server has set or turned the view since the last packet.
    pub setangle: Option<SetAngle>,
    /// The precaches that the player lacked, the messages queued for it, and the last centerprint.
    pub reliable: Messages,
    /// In the player's first packet of a level, the four stats from
    /// [`TOTAL_SECRETS`](qs_network::protocol::stat::TOTAL_SECRETS) on. A client counts on from
    /// them by itself.
    pub tallies: Option<[i32; 4]>,
    /// The player's other stats.
    pub stats: Stats,
    /// Every ordinary entity that the player sees, in order.
    pub entity_states: Vec<(EntityId, EntityState)>,
    /// The entities of CSQC that are sent and removed.
    pub entities: Updates,
    /// The animation states that the player lacked, in entity order.
    pub animation: Vec<(EntityId, State)>,
    /// What has hurt the player since the last packet.
    pub damage: Option<Damage>,
    /// The messages that may be lost.
    pub datagram: Messages,
    /// Whether it ends the player's time on a level. It then has only reliable messages.
    pub is_last: bool,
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
        self.stats.clear();
        self.entity_states.clear();
        (self.setangle, self.tallies, self.damage) = (None, None, None);
        (self.is_last, self.terms) = (false, None);
    }

    /// About how much memory its lists take.
    pub(crate) fn bytes(&self) -> usize {
        self.reliable.bytes()
            + self.datagram.bytes()
            + self.stats.bytes()
            + self.entities.data.bytes()
            + size_of_val(&*self.entity_states)
            + size_of_val(&*self.entities.kinds)
            + size_of_val(&*self.animation)
    }
}

/// The wounds that tint a player's screen and kick its view.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(alias = "svc_damage")]
pub struct Damage {
    /// What its armour took: `dmg_save`.
    pub armour: u8,
    /// What its health took: `dmg_take`.
    pub blood: u8,
    /// The middle of `dmg_inflictor`.
    pub from: Vec3,
}

impl From<Damage> for Svc<'_> {
    fn from(Damage { armour, blood, from }: Damage) -> Self {
        Self::Damage { armour, blood, from }
    }
}

/// A packet's entity updates.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Updates {
    /// Each entity, and whether it is sent rather than removed.
    kinds: Vec<(EntityId, bool)>,
    data: Pieces,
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
