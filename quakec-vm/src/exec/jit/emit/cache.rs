//! Which slots are in registers on one path, and which of those memory has yet to be told of.

use std::collections::BTreeMap;

use cranelift_codegen::ir::types::{F32, I32};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use fixedbitset::FixedBitSet;

use super::{Emitter, Held, MEMORY};
use crate::exec::jit::abi::offsets;
use crate::exec::jit::unit::{Slot, Storage};

/// A value that has been stored by this many exits is stored on the path itself.
const MAX_DEFERRALS: u8 = 2;
/// More would only be spilled. These also keep compiling linear, and native frames small.
const MAX_ENTRIES: usize = 48;
const MAX_ROWS: usize = 8;
/// Enough for a vector.
const MAX_STORED: usize = 3;

#[derive(Clone, Copy)]
struct Entry {
    held: Held,
    /// How many guards it has passed, if memory has an older value.
    dirty: Option<u8>,
}

/// An entity that is known to exist.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub number: Value,
    /// The native address from which its fields lie as the world's do from memory's.
    pub base: Value,
    /// The watches that are known to have recorded it already.
    pub noted: u16,
}

#[derive(Clone, Default)]
pub(super) struct Cache {
    entries: BTreeMap<Slot, Entry>,
    pub rows: Vec<Row>,
    /// The last words stored to fields, each with its base and offset. Programs often test a field
    /// that they have just set, and a load would wait for the store.
    stored: Vec<(Value, i32, Held)>,
    /// What is yet to be taken from the budget.
    pub counts: u32,
    /// The budget before those, if memory has an older value.
    pub budget: Option<Value>,
    /// The top of memory, which only a call can raise.
    pub top: Option<Value>,
}

impl Cache {
    pub(super) fn get(&self, slot: Slot) -> Option<Held> {
        self.entries.get(&slot).map(|entry| entry.held)
    }

    pub(super) fn is_dirty(&self, slot: Slot) -> bool {
        self.entries.get(&slot).is_some_and(|entry| entry.dirty.is_some())
    }

    pub(super) fn set(&mut self, slot: Slot, held: Held) {
        self.entries.insert(slot, Entry { held, dirty: Some(0) });
    }

    /// Notes the value that a slot has in memory.
    pub(super) fn remember(&mut self, slot: Slot, held: Held) {
        self.entries.insert(slot, Entry { held, dirty: None });
    }

    pub(super) fn keep(&mut self, slots: &FixedBitSet) {
        self.entries.retain(|&slot, _| slots[slot]);
    }

    pub(super) fn forget(&mut self, slots: &FixedBitSet) {
        self.entries.retain(|&slot, _| !slots[slot]);
    }

    pub(super) fn stored_at(&self, base: Value, offset: i32) -> Option<Held> {
        self.stored.iter().find(|it| (it.0, it.1) == (base, offset)).map(|it| it.2)
    }

    /// Notes a store, and with `held` that it was to a field. Another base may be the same place.
    pub(super) fn note_stored(&mut self, base: Value, offset: i32, held: Option<Held>) {
        self.stored.retain(|it| it.0 == base && it.1 != offset);
        self.stored.drain(..self.stored.len().saturating_sub(MAX_STORED - 1));
        let held = held.filter(|it| !matches!(it, Held::Address { .. }));
        self.stored.extend(held.map(|held| (base, offset, held)));
    }

    /// Before a native call: to load a value again costs less than to spill it.
    pub(super) fn forget_clean(&mut self) {
        self.entries.retain(|_, entry| entry.dirty.is_some());
        self.rows.clear();
        self.stored.clear();
        self.top = None;
    }

    /// After a branch on `flag`, what was made of it is a constant.
    pub(super) fn learn(&mut self, flag: Value, is_set: bool) {
        for Entry { held, .. } in self.entries.values_mut() {
            match *held {
                Held::Test { flag: own, is_negated, bits } if own == flag => {
                    *held = Held::Const(if is_set != is_negated { bits } else { 0 });
                }
                Held::Int { value, .. } | Held::Whole { value, .. } if value == flag && !is_set => {
                    *held = Held::Const(0);
                }
                _ => {}
            }
        }
    }
}

impl Emitter<'_, '_> {
    fn place(&self, slot: Slot) -> (Value, i32) {
        match self.unit.slots[slot] {
            Storage::Shared { word, .. } | Storage::Private(word) => (self.memory, word as i32 * 4),
            Storage::Spill(word) => (self.core, (offsets::SPILL + word as usize * 4) as i32),
        }
    }

    /// A slot's value. If that has to be loaded, it is as a `kind`.
    pub(super) fn held(&mut self, slot: Slot, kind: Type) -> Held {
        self.cache.get(slot).unwrap_or_else(|| {
            let (base, offset) = self.place(slot);
            let held = Held::of(self.ins().load(kind, MEMORY, base, offset), kind);
            self.cache.remember(slot, held);
            held
        })
    }

    pub(super) fn store(&mut self, held: Held, base: Value, offset: i32) {
        let is_float = matches!(held, Held::Float(_) | Held::Whole { .. });
        let value = self.convert(held, if is_float { F32 } else { I32 });
        self.ins().store(MEMORY, value, base, offset);
    }

    /// Stores the chosen slots, where memory has an older value.
    pub(super) fn flush(&mut self, mut is_chosen: impl FnMut(Slot) -> bool) {
        let mut entries = std::mem::take(&mut self.cache.entries);
        for (&slot, entry) in &mut entries {
            if entry.dirty.is_some() && is_chosen(slot) {
                let (base, offset) = self.place(slot);
                self.store(entry.held, base, offset);
                entry.dirty = None;
            }
        }
        self.cache.entries = entries;
    }

    pub(super) fn flush_shared(&mut self) {
        let shared = &self.flow.shared;
        self.flush(|slot| shared[slot]);
    }

    pub(super) fn flush_exposed(&mut self) {
        let exposed = &self.flow.exposed;
        self.flush(|slot| exposed[slot]);
    }

    /// As a step starts, lets go of what is dead, and of all but addresses if too much is left.
    pub(super) fn tidy(&mut self) {
        self.cache.keep(&self.flow.live[self.step]);
        if self.cache.entries.len() > MAX_ENTRIES {
            self.flush(|_| true);
            self.cache.entries.retain(|_, entry| matches!(entry.held, Held::Address { .. }));
        }
        self.cache.rows.drain(..self.cache.rows.len().saturating_sub(MAX_ROWS));
    }

    /// Before an exit: keeps exits short, and values from being held for their sake alone.
    pub(super) fn flush_old(&mut self) {
        let mut old = Vec::new();
        for (&slot, entry) in &mut self.cache.entries {
            entry.dirty = entry.dirty.map(|age| age + 1);
            old.extend(entry.dirty.filter(|&age| age > MAX_DEFERRALS).map(|_| slot));
        }
        self.flush(|slot| old.contains(&slot));
    }

    pub(super) fn flush_for_return(&mut self) {
        let unit = self.unit;
        let saved = unit.framing.map_or(0..0, |framing| framing.always_saved.range());
        self.flush(|slot| matches!(unit.slots[slot], Storage::Shared { word, .. } if !saved.contains(&word)));
    }
}
