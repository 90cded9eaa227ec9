//! The boundary: what a game implements, and the values that cross it.

mod changes;
mod facts;
mod ids;
mod send_flags;

use glam::Vec3;

pub(crate) use changes::Aspects;
pub use changes::Changes;
pub use facts::{Effects, Facts, Leaves, PvsFlags, Viewpoint};
pub use ids::{EntityId, IdError, ViewerId};
pub use send_flags::SendFlags;

/// The game whose entities are delivered.
///
/// It needs only [`last_entity`](Self::last_entity), [`facts`](Self::facts) and [`send`](Self::send).
/// Every method may be asked about any slot up to [`last_entity`](Self::last_entity), free or not.
pub trait Program {
    /// Why a callback failed. It ends the frame.
    type Error;

    /// The highest slot that has ever held an entity, or `None` while there is only the world.
    fn last_entity(&self) -> Option<EntityId>;

    /// Reports what has changed since the last call, above all each entity that was
    /// [spawned](Changes::spawned). Keep a [`Changes`], write to it as the game goes, and
    /// [`append`](Changes::append) it here.
    ///
    /// It is called as a frame starts, though seldom if nobody watches, and after every callback. So it
    /// should cost next to nothing when there is nothing to report. Reporting too much only costs time.
    ///
    /// By default nothing is reported, and every slot is read for each packet. Such a game must
    /// [flag](crate::Network::flag) a new entity with every bit if it takes a slot that has not
    /// been free for a packet.
    fn drain_changes(&mut self, changes: &mut Changes) {
        changes.stay_silent();
    }

    /// What the rules of sight need to know of a slot.
    fn facts(&self, entity: EntityId) -> Facts;

    /// The slot's `SendFlags`, or `None` if that field is zero. See [`SendFlags::from_field`].
    ///
    /// A game with no such field calls [`Network::flag`](crate::Network::flag) instead.
    fn send_flags(&self, _entity: EntityId) -> Option<SendFlags> {
        None
    }

    /// Sets the slot's `SendFlags` to zero. A game that has [them](Self::send_flags) must have this.
    fn clear_send_flags(&mut self, _entity: EntityId) {}

    /// Whether the slot's `Version` differs from the count kept for it.
    ///
    /// The game owns that count, because it spawns and frees entities outside any frame. The count
    /// starts at 1, goes up when the slot is freed, and is the `Version` of the next entity there.
    fn version_changed(&self, _entity: EntityId) -> bool {
        false
    }

    /// Gives the slot's count the value of its `Version`, and sets its `SendFlags` to -1.
    fn adopt_version(&mut self, _entity: EntityId) {}

    /// Runs before anything else of a viewer's packet: the moment to give that viewer the sounds
    /// and particle effects that it lacks.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the frame.
    fn begin_packet(&mut self, _viewer: ViewerId) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Runs after the last callback of a viewer's packet, and must change nothing.
    fn end_packet(&mut self, _viewer: ViewerId) {}

    /// A hint that one of the entity's callbacks is likely to run soon: the moment to prefetch what
    /// it reads. A frame otherwise spends much of its time on one cache miss after another.
    fn prefetch(&self, _entity: EntityId) {}

    /// Runs `customizeentityforclient` for an entity whose facts say that it
    /// [has one](Facts::customizes). It may change any entity. False hides this one. A QuakeC
    /// result is true when it is not 0 as a float.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the frame.
    fn customize(&mut self, _entity: EntityId, _viewer: ViewerId) -> Result<bool, Self::Error> {
        Ok(true)
    }

    /// Tells of an ordinary entity that a viewer sees, if that is [shown
    /// any](crate::Network::show_ordinary_entities): one with no `SendEntity`, or any if its client
    /// runs no CSQC. The calls come in entity order, each straight after the entity's
    /// `customizeentityforclient`, which is the moment to read its state.
    fn show(&mut self, _entity: EntityId, _viewer: ViewerId) {}

    /// Runs `SendEntity`, which may change any entity. `out` starts empty, and what is left in it
    /// is the update if the result is true. A QuakeC result is true when any of its bits is set.
    ///
    /// # Errors
    ///
    /// The game's own, which ends the frame.
    fn send(
        &mut self,
        entity: EntityId,
        viewer: ViewerId,
        changed: SendFlags,
        out: &mut Vec<u8>,
    ) -> Result<bool, Self::Error>;
}

/// Where a game's entities are, and what its map lets be seen and heard from there.
///
/// A leaf is named by its bit in a PVS row: leaf `n` is bit `n % 64` of word `n / 64`.
pub trait Sight {
    /// The slot's `origin`. It is read afresh at each use, so changes need no report.
    fn origin(&self, entity: EntityId) -> Vec3;

    /// Where a viewer looks from. It is read afresh for each packet, so changes need no report.
    fn viewpoint(&self, _viewer: ViewerId) -> Viewpoint {
        Viewpoint::default()
    }

    /// The leaves that the slot's box reached when it was last linked.
    fn leaves(&self, entity: EntityId) -> Leaves<'_>;

    /// The leaves that may be seen from near `eye`. Leaves past the end of the row are not seen.
    fn fat_pvs(&mut self, eye: Vec3) -> &[u64];

    /// Whether no wall hides an entity that [is traced](Facts::is_traced), and is in the viewer's PVS.
    /// Asking again at the same time must give the same answer.
    fn has_line_of_sight(&mut self, _viewer: ViewerId, _entity: EntityId) -> bool {
        true
    }

    /// Whether `source` is in the PHS of `listener`. It must be true when there is no PHS, when
    /// the map is not a Quake map, and when either point is in leaf 0.
    fn can_hear(&mut self, _listener: Vec3, _source: Vec3) -> bool {
        true
    }
}
