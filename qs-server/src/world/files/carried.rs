//! Reading a file that another level wrote: its entity numbers become this level's.

use std::collections::BTreeMap;
use std::ops::Range;

use quakec_vm::{Entity, Field, Function, Global, Hook, Machine, Result, Trace, Type};

use super::EntityTable;
use crate::world::World;

/// An entity, for as long as it is not freed: its slot, and that slot's generation.
pub(crate) type Held = (Entity, u32);

/// The carried file that is being read.
#[derive(Clone, Debug)]
pub(super) struct Carried {
    pub(super) handle: usize,
    pub(super) table: EntityTable,
    /// `self` when the file was opened.
    pub(super) reader: Entity,
    /// Where the last read ended.
    pub(super) offset: usize,
    /// The old entity whose block the last read reached, until that is restored.
    pub(super) awaited: Option<Entity>,
    /// Both by old entity.
    pub(super) restored: BTreeMap<Entity, Held>,
    pub(super) placeholders: BTreeMap<Entity, Held>,
}

/// Waits for `self` to be neither the world nor the reader at a call or a return.
struct Restoring {
    this: Global<Entity>,
    reader: Entity,
    found: Option<Entity>,
}

impl Restoring {
    fn look(&mut self, machine: &Machine) {
        self.found =
            Some(machine.load(self.this)).filter(|it| !it.is_world() && *it != self.reader);
    }
}

impl Hook for Restoring {
    fn trace(&self) -> Trace {
        if self.found.is_none() { Trace::Calls } else { Trace::Off }
    }

    fn enter(&mut self, machine: &mut Machine, _: Function) {
        self.look(machine);
    }

    fn leave(&mut self, machine: &mut Machine, _: Function) {
        self.look(machine);
    }
}

impl World {
    /// Starts translating entity numbers, if another level's entities wrote the file.
    pub(super) fn begin_carried(
        &mut self,
        machine: &mut Machine,
        handle: usize,
        table: EntityTable,
    ) {
        if table.level != self.files.level && !table.blocks.is_empty() {
            self.end_carried(machine);
            let (restored, placeholders) = Default::default();
            let reader = machine.load(self.globals.this);
            self.files.carried = Some(Carried {
                handle,
                table,
                reader,
                offset: 0,
                awaited: None,
                restored,
                placeholders,
            });
        }
    }

    /// Follows a read of `bytes`. One that finds nothing left ends the reading.
    pub(super) fn follow_read(
        &mut self,
        machine: &mut Machine,
        handle: usize,
        bytes: Range<usize>,
    ) {
        if !self.files.is_carried(handle) {
            return;
        } else if bytes.is_empty() {
            return self.end_carried(machine);
        }
        self.note_restored(machine);
        let Some(carried) = &mut self.files.carried else { return };
        let blocks = &carried.table.blocks;
        let begun = blocks.partition_point(|_, block| block.start < bytes.end);
        let last = blocks.get_index(begun.wrapping_sub(1));
        carried.offset = bytes.end;
        carried.awaited = last
            .filter(|(old, block)| block.end > bytes.start && !carried.restored.contains_key(old))
            .map(|(&old, _)| old);
        self.await_block(machine);
    }

    /// Has the machine watch `self`, if a block waits to be restored.
    pub(crate) fn await_block(&self, machine: &mut Machine) {
        match self.files.carried.as_ref().filter(|carried| carried.awaited.is_some()) {
            Some(&Carried { reader, .. }) => {
                let mut hook = Restoring { this: self.globals.this, reader, found: None };
                if machine.is_running() {
                    hook.look(machine);
                }
                machine.set_hook(hook);
            }
            None => _ = machine.remove_hook::<Restoring>(),
        }
    }

    /// Gives the awaited block to the entity that the program has run as, if it has. Call it before
    /// freeing an entity, which may be that one.
    #[inline]
    pub(crate) fn note_restored(&mut self, machine: &Machine) {
        if let Some(carried) = &mut self.files.carried
            && let Some(entity) = machine.hook::<Restoring>().and_then(|hook| hook.found)
            && let Some(old) = carried.awaited.take()
        {
            let entity = if self.entities.is_live(entity) { entity } else { Entity::WORLD };
            carried.restored.insert(old, (entity, self.entities.generation(entity)));
        }
    }

    fn still(&self, held: Option<&Held>) -> Option<Entity> {
        let &(entity, generation) = held?;
        (self.entities.occupant(entity) == Some(generation)).then_some(entity)
    }

    /// What `edict_num` gives for an entity of the level that wrote the file that is being read.
    /// `None` if no carried file is.
    pub(crate) fn translate(
        &mut self,
        machine: &mut Machine,
        old: Entity,
    ) -> Result<Option<Entity>> {
        self.note_restored(machine);
        let Some(carried) = &self.files.carried else { return Ok(None) };
        let unread = |block: &Range<usize>| block.start >= carried.offset;
        if old.is_world() || self.entities.is_player_slot(old) {
            return Ok(Some(old));
        } else if let held @ Some(_) = carried.restored.get(&old) {
            return Ok(Some(self.still(held).unwrap_or_default()));
        } else if carried.awaited != Some(old)
            && !carried.table.blocks.get(&old).is_some_and(unread)
        {
            return Ok(Some(Entity::WORLD));
        } else if let placeholder @ Some(_) = self.still(carried.placeholders.get(&old)) {
            return Ok(placeholder);
        }
        let placeholder = self.spawn(machine)?;
        let held = (placeholder, self.entities.generation(placeholder));
        self.files
            .carried
            .iter_mut()
            .for_each(|carried| _ = carried.placeholders.insert(old, held));
        Ok(Some(placeholder))
    }

    /// Points the fields that hold a placeholder at what it stood for, and frees it.
    pub(super) fn end_carried(&mut self, machine: &mut Machine) {
        self.note_restored(machine);
        machine.remove_hook::<Restoring>();
        let Some(Carried { restored, placeholders, .. }) = self.files.carried.take() else {
            return;
        };
        let targets: BTreeMap<Entity, Entity> = (placeholders.iter())
            .filter_map(|(old, held)| {
                Some((self.still(Some(held))?, self.still(restored.get(old)).unwrap_or_default()))
            })
            // A program may restore a block into the very placeholder that it was given for it.
            .filter(|(placeholder, target)| placeholder != target)
            .collect();
        if targets.is_empty() {
            return;
        }
        let fields = machine.fields().iter().filter(|field| field.kind == Type::Entity);
        let fields: Vec<Field<Entity>> =
            fields.filter_map(|field| machine.field(&field.name)).collect();
        machine
            .spend(machine.entity_count() as usize * fields.len() / 8 + machine.fields().len() / 8);
        for entity in (0..machine.entity_count()).map(Entity::new) {
            for &field in &fields {
                if let Some(&target) = targets.get(&machine.get(entity, field)) {
                    machine.set(entity, field, target);
                }
            }
        }
        targets.into_keys().for_each(|placeholder| self.free(machine, placeholder));
    }
}
