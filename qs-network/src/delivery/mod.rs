//! [`Network`]: who watches, what each holds, and the frame that brings them up to date.

mod flags;
mod link;
mod look;
mod outbox;
mod owed;
mod packet;
mod polling;
mod remote;
mod set;
mod sync;
mod table;
mod viewer;

use std::fmt;

use flags::Flags;
pub use link::Terms;
use outbox::Outbox;
pub use outbox::Update;
use set::{EntitySet, Walk};
use table::Table;
use viewer::Viewer;

use crate::game::{Changes, EntityId, Program, SendFlags, Sight, ViewerId};
use crate::view::View;

/// The delivery of one level's entities. Each level takes a new one.
///
/// [`watch`](Self::watch) a player once it is in the game. Then end every server frame with
/// [`frame`](Self::frame), and read [`updates`](Self::updates) for each player that was due a packet.
#[derive(Clone)]
pub struct Network {
    /// In order of number.
    viewers: Vec<Viewer>,
    /// Their numbers, which a search of `viewers` would take a cache miss for each of.
    watching: Vec<ViewerId>,
    table: Box<Table>,
    flags: Box<Flags>,
    /// The entities spawned since the current packet began.
    newborn: Box<EntitySet>,
    any_newborn: bool,
    /// The entities that take no part in the current packet, whatever their verdicts.
    absent: Box<EntitySet>,
    outbox: Outbox,
    /// What the table has yet to be brought up to date with.
    changes: Changes,
    /// Whether the game reports no changes.
    polls: bool,
    frames: u8,
    // Scratch space, kept so that a frame allocates nothing.
    spare_view: View,
    message: Vec<u8>,
}

impl Network {
    /// A network that nobody watches. Its first frame reads every slot of the game.
    pub fn new() -> Self {
        let mut changes = Changes::new();
        changes.everything();
        Self {
            viewers: Vec::new(),
            watching: Vec::new(),
            table: Box::default(),
            flags: Box::default(),
            newborn: Box::default(),
            any_newborn: false,
            absent: Box::default(),
            outbox: Outbox::default(),
            changes,
            polls: false,
            frames: 0,
            spare_view: View::blind(ViewerId::MAX),
            message: Vec::new(),
        }
    }

    /// Starts keeping bits for `viewer`, who holds nothing yet. One that already watches is left
    /// as it is.
    pub fn watch(&mut self, viewer: ViewerId) {
        if let Err(index) = self.find(viewer) {
            self.viewers.insert(index, Viewer::new(viewer, &self.table.judged));
            self.watching.insert(index, viewer);
        }
    }

    /// From now on, tells [`Program::show`] of the ordinary entities that a watching viewer sees.
    pub fn show_ordinary_entities(&mut self, viewer: ViewerId) {
        self.find(viewer).into_iter().for_each(|index| self.start_showing(index));
    }

    fn start_showing(&mut self, index: usize) {
        let viewer = &mut self.viewers[index];
        if !std::mem::replace(&mut viewer.is_shown_any, true) {
            self.table.judge_every_entity();
            viewer.stale.add_all(&self.table.judged, self.table.slots());
        }
    }

    /// Forgets `viewer` and all that it holds.
    pub fn unwatch(&mut self, viewer: ViewerId) {
        if let Ok(index) = self.find(viewer) {
            self.viewers.remove(index);
            self.watching.remove(index);
        }
    }

    /// Whether bits are kept for `viewer`.
    pub fn is_watching(&self, viewer: ViewerId) -> bool {
        self.find(viewer).is_ok()
    }

    /// Has `entity` sent again to every viewer that holds it, with these bits among its `changed`.
    ///
    /// It serves a game that keeps no [`SendFlags`](Program::send_flags) of its own. From inside a
    /// callback, or for one viewer alone, use [`Changes::send_needed`].
    pub fn flag(&mut self, entity: EntityId, changed: SendFlags) {
        self.changes.send_needed(entity, changed, None);
    }

    /// Runs one server frame's delivery: keeps `SendFlags` for every watching viewer, builds a
    /// packet for each of those in `sending`, in the order given, and clears `SendFlags`.
    ///
    /// A viewer gets at most one packet in a frame, and none unless it watches. Once the frame has
    /// 128 MiB of updates, further ones wait for a later frame.
    ///
    /// # Errors
    ///
    /// The first error of a callback ends the frame at once. What viewers hold is then unsettled:
    /// end the level, or go on with a new `Network`.
    pub fn frame<G: Program + Sight>(
        &mut self,
        game: &mut G,
        sending: impl IntoIterator<Item = ViewerId>,
    ) -> Result<(), G::Error> {
        self.outbox.clear();
        self.viewers.iter_mut().for_each(|viewer| viewer.packet = None);
        // With nobody to tell, changes are taken only so that the game's record stays short.
        self.frames = self.frames.wrapping_add(1);
        if !self.viewers.is_empty() || self.frames % 64 == 1 {
            self.sync(game);
        }
        if self.viewers.is_empty() {
            return Ok(());
        }
        self.flags.read(game, &self.table);
        let mut sending = sending.into_iter().peekable();
        if sending.peek().is_some() {
            self.table.customizing.iter(self.table.slots()).for_each(|it| game.prefetch(it));
        }
        for viewer in sending {
            if let Ok(index) = self.find(viewer)
                && self.viewers[index].packet.is_none()
            {
                self.build_packet(game, index)?;
            }
        }
        self.keep_unsent_flags();
        self.flags.clear(game);
        Ok(())
    }

    /// What the last frame's packet for `viewer` holds, in entity order. Nothing if it had none.
    ///
    /// A [remote](Self::set_terms) viewer's may start elsewhere, and may remove an entity and then
    /// send it.
    pub fn updates(&self, viewer: ViewerId) -> impl ExactSizeIterator<Item = Update<'_>> {
        let entries = self.viewer(viewer).and_then(|viewer| viewer.packet.clone());
        self.outbox.updates(entries.unwrap_or_default())
    }

    /// The data of all those [updates](Self::updates), end to end.
    pub fn update_bytes(&self, viewer: ViewerId) -> &[u8] {
        let entries = self.viewer(viewer).and_then(|viewer| viewer.packet.clone());
        self.outbox.bytes(entries.unwrap_or_default())
    }

    /// The entities that `viewer` has been sent and still has, in order.
    pub fn held(&self, viewer: ViewerId) -> impl Iterator<Item = EntityId> {
        self.viewer(viewer).into_iter().flat_map(|viewer| viewer.held.iter(self.table.slots()))
    }

    /// Whether `entity` is among those that `viewer` [holds](Self::held).
    pub fn holds(&self, viewer: ViewerId, entity: EntityId) -> bool {
        self.viewer(viewer).is_some_and(|viewer| viewer.held.contains(entity))
    }

    /// Whether `viewer` is owed bits of an entity that it holds, or the removal of one that it does
    /// not, from before the next frame.
    pub fn owes(&self, viewer: ViewerId, entity: EntityId) -> bool {
        self.viewer(viewer).is_some_and(|viewer| {
            viewer.owed.contains(entity) || viewer.owed_removal.contains(entity)
        })
    }

    /// Viewers that had no packet take their own copy of this frame's bits.
    fn keep_unsent_flags(&mut self) {
        if !self.flags.any() {
            return;
        }
        for viewer in self.viewers.iter_mut().filter(|viewer| viewer.packet.is_none()) {
            let mut walk = Walk::new(self.table.slots());
            let flagged = &self.flags.flagged;
            while let Some(entity) = walk.next(|at| viewer.held.block(at) & flagged.block(at)) {
                viewer.owe(entity, self.flags.of(entity));
            }
        }
    }

    fn find(&self, viewer: ViewerId) -> Result<usize, usize> {
        // Players mostly have the first slots.
        match viewer.index() - 1 {
            guess if self.watching.get(guess) == Some(&viewer) => Ok(guess),
            _ => self.watching.binary_search(&viewer),
        }
    }

    fn viewer(&self, viewer: ViewerId) -> Option<&Viewer> {
        self.find(viewer).ok().map(|index| &self.viewers[index])
    }
}

impl Default for Network {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Network")
            .field("viewers", &self.viewers.len())
            .field("slots", &self.table.slots())
            .finish_non_exhaustive()
    }
}
