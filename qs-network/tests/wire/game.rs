//! A game of rooms in a row, each of which sees only itself. Even entities send themselves.

use std::collections::BTreeMap;

use glam::Vec3;
use qs_network::protocol::EntityState;
use qs_network::{Changes, EntityId, Facts, Leaves, Program, SendFlags, Sight, ViewerId};

#[derive(Debug, Clone, Copy, Default)]
pub struct Thing {
    pub live: bool,
    pub room: u32,
    /// Which entity it is, of all that have had its slot, and two values that change.
    pub values: [u32; 3],
    pub padding: u16,
    flags: u128,
}

#[derive(Default)]
pub struct Game {
    things: Vec<Thing>,
    changes: Changes,
    row: [u64; 1],
    pub ordinary: BTreeMap<ViewerId, Vec<(EntityId, EntityState)>>,
}

fn sends(entity: EntityId) -> bool {
    entity.get().is_multiple_of(2)
}

impl Thing {
    fn state(&self) -> EntityState {
        let ([identity, first, second], mut state) = (self.values, EntityState::default());
        (state.origin.x, state.effects) = (self.room as f32, second);
        (state.frame, state.model) = ((first % 400) as u16, (identity % 300) as u16);
        state
    }
}

impl Game {
    /// Changes a slot, and flags the values that differ.
    pub fn edit(&mut self, number: u32, edit: impl FnOnce(&mut Thing)) {
        self.things.resize(self.things.len().max(number as usize + 1), Thing::default());
        let thing = &mut self.things[number as usize];
        let old = thing.values;
        edit(thing);
        thing.flags |= (0..3).map(|at| u128::from(old[at] != thing.values[at]) << at).sum::<u128>();
        self.changes.entity(EntityId::new(number).unwrap());
    }

    pub fn spawn(&mut self, number: u32, room: u32, identity: u32) {
        self.edit(number, |thing| {
            *thing = Thing { live: true, room, values: [identity, 0, 0], ..*thing }
        });
    }

    pub fn state_of(&self, number: u32) -> EntityState {
        self.things[number as usize].state()
    }

    /// What a client should end up holding.
    pub fn seen_by(
        &self,
        viewer: ViewerId,
    ) -> (BTreeMap<u32, [u32; 3]>, BTreeMap<EntityId, EntityState>) {
        let room = self.things[viewer.index()].room;
        let seen = (0..).zip(&self.things).filter(|(_, thing)| thing.live && thing.room == room);
        let (sent, ordinary): (Vec<_>, Vec<_>) =
            seen.partition(|it| sends(EntityId::new(it.0).unwrap()));
        (
            sent.into_iter().map(|(number, thing)| (number, thing.values)).collect(),
            ordinary
                .into_iter()
                .map(|(number, thing)| (EntityId::new(number).unwrap(), thing.state()))
                .collect(),
        )
    }
}

impl Program for Game {
    type Error = std::convert::Infallible;

    fn last_entity(&self) -> Option<EntityId> {
        EntityId::new(self.things.len().saturating_sub(1) as u32)
    }

    fn drain_changes(&mut self, changes: &mut Changes) {
        changes.append(&mut self.changes);
    }

    fn facts(&self, entity: EntityId) -> Facts {
        let mut facts = Facts::LIVE;
        (facts.live, facts.sends) = (self.things[entity.index()].live, sends(entity));
        facts
    }

    fn send_flags(&self, entity: EntityId) -> Option<SendFlags> {
        Some(SendFlags::from_bits(self.things[entity.index()].flags)).filter(|it| !it.is_empty())
    }

    fn clear_send_flags(&mut self, entity: EntityId) {
        self.things[entity.index()].flags = 0;
    }

    fn begin_packet(&mut self, viewer: ViewerId) -> Result<(), Self::Error> {
        self.ordinary.entry(viewer).or_default().clear();
        Ok(())
    }

    fn show(&mut self, entity: EntityId, viewer: ViewerId) {
        let state = self.things[entity.index()].state();
        self.ordinary.entry(viewer).or_default().push((entity, state));
    }

    fn send(
        &mut self,
        entity: EntityId,
        _: ViewerId,
        changed: SendFlags,
        out: &mut Vec<u8>,
    ) -> Result<bool, Self::Error> {
        let (thing, bits) = (self.things[entity.index()], changed.bits() as u8 & 7);
        out.push(bits);
        out.extend(
            (0..3).filter(|at| bits >> at & 1 != 0).flat_map(|at| thing.values[at].to_le_bytes()),
        );
        out.extend(thing.padding.to_le_bytes());
        out.resize(out.len() + usize::from(thing.padding), 0);
        Ok(true)
    }
}

impl Sight for Game {
    fn origin(&self, entity: EntityId) -> Vec3 {
        Vec3::X * self.things[entity.index()].room as f32
    }

    fn leaves(&self, entity: EntityId) -> Leaves<'_> {
        Leaves::Touching(std::slice::from_ref(&self.things[entity.index()].room))
    }

    fn fat_pvs(&mut self, eye: Vec3) -> &[u64] {
        self.row = [1 << eye.x as u32];
        &self.row
    }
}
