//! Finds the changes at watchpoints, by holding each against the value that it last had.
//!
//! Globals are compared after every statement. Fields are in a watch, and are compared only for the
//! entities that it has recorded.

use std::any::type_name;

use rustc_hash::FxHashMap;

use super::{Change, Hook, Watchpoint};
use crate::memory::Memory;
use crate::{Entity, Error, Machine, Result, Variant};

/// One hook's, each with its last value.
#[derive(Default)]
pub(super) struct Watchpoints {
    globals: Vec<(Watchpoint, Variant)>,
    /// No list is empty.
    fields: FxHashMap<Entity, Vec<(Watchpoint, Variant)>>,
    /// Those that an entity gets when it comes to exist.
    of_all: Vec<Watchpoint>,
}

impl Watchpoints {
    pub(super) fn has_globals(&self) -> bool {
        !self.globals.is_empty()
    }

    pub(super) fn has_fields(&self) -> bool {
        !self.fields.is_empty()
    }

    fn adopt(&mut self, entity: Entity) {
        for &pattern in &self.of_all {
            let own = Watchpoint { entity: Some(entity), ..pattern };
            let list = self.fields.entry(entity).or_default();
            if list.iter().all(|(known, _)| *known != own) {
                list.push((own, Variant::default()));
            }
        }
    }

    fn list(&mut self, entity: Option<Entity>) -> &mut Vec<(Watchpoint, Variant)> {
        match entity {
            Some(entity) => self.fields.entry(entity).or_default(),
            None => &mut self.globals,
        }
    }
}

fn read(memory: &Memory, Watchpoint { entity, offset, words }: Watchpoint) -> Variant {
    let word = |at: u32| match entity {
        Some(entity) => memory.entity_words(entity).get(at as usize).copied().unwrap_or(0),
        None if memory.marks.any_hidden(at, 1) => 0,
        None => memory.get(at),
    };
    Variant([0, 1, 2].map(|at| if at < words { word(offset.saturating_add(at)) } else { 0 }))
}

fn compare(
    memory: &Memory,
    list: &mut [(Watchpoint, Variant)],
    slot: usize,
    changes: &mut Vec<(usize, Change)>,
) {
    for (watchpoint, last) in list {
        let new = read(memory, *watchpoint);
        let old = std::mem::replace(last, new);
        if old != new {
            changes.push((slot, Change { watchpoint: *watchpoint, old, new }));
        }
    }
}

/// Watchpoints.
impl Machine {
    /// Tells the hook of type `T` of each [change](Hook::change) at a watchpoint, however it is made.
    /// Adding one twice does nothing.
    ///
    /// # Errors
    ///
    /// If there is no such hook. The first watchpoint on a field takes a [watch](Self::watch), and
    /// fails if that is one too many.
    pub fn add_watchpoint<T: Hook>(&mut self, watchpoint: Watchpoint) -> Result<()> {
        let slot = self.hooks.find::<T>().ok_or_else(|| {
            Error::refused(format_args!("no hook `{}` is set for the watchpoint", type_name::<T>()))
        })?;
        let memory = &mut self.core.memory;
        if watchpoint.entity.is_some() {
            let watch = match self.hooks.watch {
                Some(watch) => watch,
                None => *self.hooks.watch.insert(memory.entities.add_slow_watch()?),
            };
            // It has gone on recording cleared entities while nobody took them.
            if self.core.tracing.watch.is_none() {
                while memory.entities.take_written(watch).is_some() {}
            }
            memory.watch_field(watch, watchpoint.offset, watchpoint.words);
        }
        let list = self.hooks.slots[slot].watchpoints.list(watchpoint.entity);
        if list.iter().all(|(known, _)| *known != watchpoint) {
            list.push((watchpoint, read(memory, watchpoint)));
            self.update_tracing();
        }
        Ok(())
    }

    /// As [`add_watchpoint`](Self::add_watchpoint), but a field is watched in every entity, and in each
    /// that comes to exist.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn add_watchpoints<T: Hook>(&mut self, like: Watchpoint) -> Result<()> {
        if like.entity.is_none() {
            return self.add_watchpoint::<T>(like);
        }
        let of = |number| Watchpoint { entity: Some(Entity::new(number)), ..like };
        (0..self.entity_count()).try_for_each(|number| self.add_watchpoint::<T>(of(number)))?;
        let slot = self.hooks.find::<T>();
        slot.into_iter().for_each(|slot| self.hooks.slots[slot].watchpoints.of_all.push(like));
        Ok(())
    }

    /// Removes a watchpoint of the hook of type `T`, and gives whether it had that one.
    pub fn remove_watchpoint<T: Hook>(&mut self, watchpoint: Watchpoint) -> bool {
        let Some(slot) = self.hooks.find::<T>() else { return false };
        let watchpoints = &mut self.hooks.slots[slot].watchpoints;
        let list = watchpoints.list(watchpoint.entity);
        let had = list.extract_if(.., |(known, _)| *known == watchpoint).count() > 0;
        if let Some(entity) = watchpoint.entity.filter(|_| list.is_empty()) {
            watchpoints.fields.remove(&entity);
        }
        self.update_tracing();
        had
    }

    /// Follows the host's write to a field.
    #[inline]
    pub(crate) fn check_watchpoints(&mut self) {
        if self.core.tracing.watch.is_some() {
            std::hint::cold_path();
            self.tell_changes();
        }
    }

    #[inline(never)]
    pub(super) fn tell_changes(&mut self) {
        let (memory, mut changes) = (&mut self.core.memory, Vec::new());
        for (index, slot) in self.hooks.slots.iter_mut().enumerate() {
            compare(memory, &mut slot.watchpoints.globals, index, &mut changes);
        }
        while let Some(entity) =
            self.core.tracing.watch.and_then(|watch| memory.entities.take_written(watch))
        {
            for (index, slot) in self.hooks.slots.iter_mut().enumerate() {
                slot.watchpoints.adopt(entity);
                if let Some(list) = slot.watchpoints.fields.get_mut(&entity) {
                    compare(memory, list, index, &mut changes);
                }
            }
        }
        for (slot, change) in changes {
            self.tell(slot, |hook, machine| hook.change(machine, &change));
        }
    }
}
