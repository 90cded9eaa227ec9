//! A packet and its lists, each held in one buffer that the next packet reuses.

use std::fmt;

use glam::Vec3;
use qs_animation::State;
use qs_network::protocol::{ClientData, EntityState, Pose, Svc};
use qs_network::{EntityId, Network, Terms, Update, ViewerId};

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
    /// How the player moves, if the link [carries that](Terms::carries_client_data).
    pub client_data: Option<ClientData>,
    /// Every ordinary entity that the player sees, in order.
    pub entity_states: Vec<(EntityId, EntityState)>,
    /// The bones of those that have a [pose](EntityState::pose), in order.
    pub poses: Vec<(EntityId, Pose)>,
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
        self.entities.entries.clear();
        self.entities.bytes.clear();
        self.animation.clear();
        self.datagram.clear();
        self.stats.clear();
        self.entity_states.clear();
        self.poses.clear();
        (self.setangle, self.tallies, self.damage) = (None, None, None);
        (self.is_last, self.terms, self.client_data) = (false, None, None);
    }

    /// About how much memory its lists take.
    pub(crate) fn bytes(&self) -> usize {
        self.reliable.bytes()
            + self.datagram.bytes()
            + self.stats.bytes()
            + self.entities.bytes.len()
            + size_of_val(&*self.entity_states)
            + size_of_val(&*self.entities.entries)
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
    /// Each entity with its part of `bytes`, or with none for a removal.
    entries: Vec<(EntityId, Option<(u32, u32)>)>,
    bytes: Vec<u8>,
}

impl Updates {
    /// The updates, in the order of [`Network::updates`](qs_network::Network::updates).
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Update<'_>> {
        self.entries.iter().map(|&(entity, part)| match part {
            Some((start, end)) => {
                Update::Send { entity, data: &self.bytes[start as usize..end as usize] }
            }
            None => Update::Remove { entity },
        })
    }

    /// How many updates there are.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Fills an empty list with those of a viewer's last packet.
    pub(crate) fn copy_from(&mut self, network: &Network, viewer: ViewerId) {
        let (updates, mut end) = (network.updates(viewer), 0);
        if updates.len() == 0 {
            return;
        }
        self.entries.extend(updates.map(|update| match update {
            Update::Send { entity, data } => {
                let start = end;
                end += data.len() as u32;
                (entity, Some((start, end)))
            }
            Update::Remove { entity } => (entity, None),
        }));
        network.update_bytes(viewer).clone_into(&mut self.bytes);
    }
}

impl fmt::Debug for Updates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
