//! A remote viewer's link: the terms of its next packet, and what the earlier ones carried.

use crate::game::{EntityId, SendFlags};
use crate::history::History;

/// What a remote viewer's next packet is called, and what it can hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Terms {
    /// The number by which the packet will be [acknowledged](crate::Network::acknowledge).
    pub sequence: u32,
    /// The bytes for updates and removals, each of which takes [`ENTRY`](Self::ENTRY) more than its
    /// data. The viewer's own entity and one other always go, so that none starves.
    pub room: usize,
    /// Whether the client runs CSQC. Without it every entity is an ordinary one.
    pub runs_csqc: bool,
    /// Whether the link carries animation states, and itself sends again those that are lost.
    pub carries_animation: bool,
    /// Whether the client predicts from `svc_clientdata`, and not from its entity's state.
    pub carries_client_data: bool,
}

impl Terms {
    /// The room that naming an entity takes.
    pub const ENTRY: usize = 3;
    /// The longest update that can be sent. See [`Network::oversized`](crate::Network::oversized).
    pub const MAX_UPDATE: usize = 16_384;

    /// A packet for a client that runs CSQC.
    pub const fn new(sequence: u32, room: usize) -> Self {
        Self {
            sequence,
            room,
            runs_csqc: true,
            carries_animation: false,
            carries_client_data: false,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Carried {
    Bits(SendFlags),
    Removal,
}

#[derive(Debug, Clone)]
pub(super) struct Link {
    pub terms: Terms,
    pub history: History<(EntityId, Carried)>,
    /// What is left of the current packet's room.
    pub left: usize,
    /// Whether the current packet has an entry for any entity but the viewer's own.
    pub has_other: bool,
    /// The first entity that did not fit, at which the next packet starts.
    pub put_off: Option<EntityId>,
    pub oversized: Vec<(EntityId, usize)>,
}

impl Link {
    pub(super) fn new(terms: Terms) -> Self {
        let (history, oversized) = Default::default();
        Self { terms, history, left: 0, has_other: false, put_off: None, oversized }
    }
}
