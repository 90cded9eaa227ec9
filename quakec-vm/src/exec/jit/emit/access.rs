//! Fields, pointers and strings. Every address is checked here before it becomes a
//! [`Held::Address`], and no other is followed.

use std::ops::Range;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, Value};
use cranelift_codegen::isa::CallConv;

use super::cache::Row;
use super::{Emitter, Held, MEMORY};
use crate::exec::jit::abi::offsets;
use crate::exec::jit::runtime;
use crate::exec::jit::unit::{Expr, FieldMask, Pointee, Reason, Slot};
use crate::memory::{Entities, Marks};

impl Emitter<'_, '_> {
    /// Guards that `value` is less than a limit.
    fn guard_below(&mut self, value: Value, limit: u32) {
        let flag = self.ins().icmp_imm_u(IntCC::UnsignedLessThan, value, i64::from(limit));
        self.guard(flag, Reason::Guard);
    }

    /// A native address: `base`, and `index` times `size`.
    fn index(&mut self, base: Value, index: Value, size: u32) -> Value {
        let index = self.ins().uextend(I64, index);
        // A shift becomes part of the address, and a product does not.
        let offset = match size {
            1 => index,
            _ if size.is_power_of_two() => self.ins().ishl_imm_u(index, i64::from(size.ilog2())),
            _ => self.ins().imul_imm_u(index, i64::from(size)),
        };
        self.ins().iadd(base, offset)
    }

    /// An entity's place among the cache's rows.
    fn row(&mut self, entity: &Expr) -> usize {
        let held = self.evaluate(entity, I32);
        let number = self.convert(held, I32);
        self.cache.rows.iter().position(|row| row.number == number).unwrap_or_else(|| {
            let mut base = self.memory;
            if !matches!(held, Held::Const(0)) {
                let count = self.load_core(I32, offsets::ENTITY_COUNT);
                let exists = self.ins().icmp(IntCC::UnsignedLessThan, number, count);
                self.guard(exists, Reason::Guard);
                base = self.index(base, number, self.unit.layout.entity_words * 4);
            }
            self.cache.rows.push(Row { number, base, noted: 0 });
            self.cache.rows.len() - 1
        })
    }

    /// Where a field's item lies in a table with one of `size` for each word of an entity.
    fn column(&mut self, table: Value, size: u32, field: &Expr, words: u32) -> (Value, i32) {
        let limit = self.unit.layout.entity_words - words + 1;
        match self.evaluate(field, I32) {
            Held::Const(field) if field < limit => (table, (field * size) as i32),
            held => {
                let field = self.convert(held, I32);
                self.guard_below(field, limit);
                (self.index(table, field, size), 0)
            }
        }
    }

    pub(super) fn locate(&mut self, to: Slot, entity: &Expr, field: &Expr, words: u32) {
        let row = self.row(entity);
        let (base, offset) = self.column(self.cache.rows[row].base, 4, field, words);
        let offset = offset + self.unit.layout.entities[0] as i32 * 4;
        self.cache.set(to, Held::Address { base, offset });
    }

    pub(super) fn note_store(&mut self, entity: &Expr, field_mask: &FieldMask) {
        let row = self.row(entity);
        let Row { number, noted, .. } = self.cache.rows[row];
        let field_mask = match *field_mask {
            FieldMask::Known(field_mask) if field_mask & !noted == 0 => return,
            FieldMask::Known(field_mask) => {
                self.cache.rows[row].noted |= field_mask;
                self.int(field_mask.into())
            }
            FieldMask::Of { ref field, words } => {
                let field_masks = self.address(self.unit.layout.field_masks);
                let (base, offset) = self.column(field_masks, 2, field, words);
                (0..words as i32).fold(self.int(0), |all, word| {
                    let field_mask = self.ins().uload16(I32, MEMORY, base, offset + word * 2);
                    self.ins().bor(all, field_mask)
                })
            }
        };
        let entity_masks = self.address(self.unit.layout.entity_masks);
        let entity_mask = self.index(entity_masks, number, 2);
        let entity_mask = self.ins().uload16(I32, MEMORY, entity_mask, 0);
        let hits = self.ins().band(entity_mask, field_mask);

        let (attention, unwatched) = (self.cold_block(), self.b.create_block());
        self.ins().brif(hits, attention, &[], unwatched, &[]);
        self.b.switch_to_block(attention);
        self.aside(|this| {
            // Worked out again, so that the usual path only tests it.
            let hits = this.ins().band(entity_mask, field_mask);
            this.guard_below(hits, Entities::PROTECTED.into());
            this.detour(runtime::record_store as *const () as usize, [number, hits]);
        });
        self.ins().jump(unwatched, &[]);
        self.b.switch_to_block(unwatched);
    }

    /// Emits a rare path that will join this one again, and so must leave no trace in the cache.
    fn aside(&mut self, emit: impl FnOnce(&mut Self)) {
        let (cache, guard_exit) = (self.cache.clone(), self.guard_exit);
        self.is_aside = true;
        emit(self);
        (self.cache, self.guard_exit, self.is_aside) = (cache, guard_exit, false);
    }

    /// Calls a function of the core, and keeps every register.
    fn detour(&mut self, function: usize, arguments: [Value; 2]) {
        self.store_core(offsets::DETOUR, arguments[0]);
        self.store_core(offsets::DETOUR + 4, arguments[1]);
        let [detour, function] = [self.detour, function].map(|at| self.address(at));
        self.call_by(CallConv::PreserveAll, detour, &[self.core, function], None);
    }

    pub(super) fn reach(&mut self, to: Slot, address: &Expr, words: u32, writing: bool) {
        let address = self.value(address, I32);
        // The top is never near 0.
        let top = self.cache.top.unwrap_or_else(|| self.load_core(I32, offsets::TOP));
        self.cache.top = Some(top);
        let last = self.ins().iadd_imm_s(top, -4 * i64::from(words));
        let is_inside = self.ins().icmp(IntCC::UnsignedLessThanOrEqual, address, last);
        self.guard(is_inside, Reason::Guard);
        if writing {
            self.clear_for_writing(address, words);
        } else if self.unit.layout.hidden_end > 0 {
            self.clear_for_reading(address, words);
        }
        let base = self.index(self.memory, address, 1);
        self.cache.set(to, Held::Address { base, offset: 0 });
    }

    /// The marks of four words, from the one at an address before the entities.
    fn marks_at(&mut self, address: Value) -> Value {
        let (table, word) =
            (self.address(self.unit.layout.marks), self.ins().ushr_imm_u(address, 2));
        let marks = self.index(table, word, 1);
        self.ins().load(I32, MEMORY, marks, 0)
    }

    /// Guards that no word is hidden.
    fn clear_for_reading(&mut self, address: Value, words: u32) {
        let (low, unwatched) = (self.cold_block(), self.b.create_block());
        let end = i64::from(self.unit.layout.hidden_end);
        let is_low = self.ins().icmp_imm_u(IntCC::UnsignedLessThan, address, end);
        self.ins().brif(is_low, low, &[], unwatched, &[]);
        self.b.switch_to_block(low);
        self.aside(|this| {
            // The address may not be aligned.
            let rounded_up = this.ins().iadd_imm_u(address, 3);
            let [first, second] = [address, rounded_up].map(|at| this.marks_at(at));
            let marks = this.ins().bor(first, second);
            let mask = u32::from_le_bytes([Marks::HIDDEN; 4]) >> (8 * (4 - words));
            let hidden = this.ins().band_imm_u(marks, i64::from(mask));
            this.guard_below(hidden, 1);
        });
        self.ins().jump(unwatched, &[]);
        self.b.switch_to_block(unwatched);
    }

    /// The heap needs no care, nor does a word before the entities that has no mark.
    fn clear_for_writing(&mut self, address: Value, words: u32) {
        let [first, end] = self.unit.layout.entities.map(|word| i64::from(word) * 4);
        let (unwatched, attention) = (self.b.create_block(), self.cold_block());
        let is_low = self.ins().icmp_imm_u(IntCC::UnsignedLessThan, address, end);
        self.unless(is_low, unwatched);
        let is_lower = self.ins().icmp_imm_u(IntCC::UnsignedLessThan, address, first - 12);
        self.unless(is_lower, attention);
        let marks = self.marks_at(address);
        // One more than `words`, since the address may not be aligned.
        let marks = self.ins().band_imm_u(marks, i64::from(u32::MAX >> (8 * (3 - words))));
        self.ins().brif(marks, attention, &[], unwatched, &[]);

        self.b.switch_to_block(attention);
        self.aside(|this| {
            let words = this.int(words);
            this.detour(runtime::record_write as *const () as usize, [address, words]);
            let may_write = this.load_core(I32, offsets::DETOUR);
            this.guard(may_write, Reason::Guard);
        });
        self.ins().jump(unwatched, &[]);
        self.b.switch_to_block(unwatched);
    }

    pub(super) fn element(&mut self, to: Slot, word: &Expr, words: u32, within: &Range<u32>) {
        let word = self.value(word, I32);
        let place = self.ins().iadd_imm_s(word, -i64::from(within.start));
        self.guard_below(place, (within.len() as u32 + 1).saturating_sub(words));
        let base = self.index(self.memory, word, 4);
        self.cache.set(to, Held::Address { base, offset: 0 });
    }

    fn pointee(&mut self, Pointee { address, word, aliases }: Pointee) -> (Value, i32) {
        if aliases {
            self.flush_exposed();
        }
        match self.cache.get(address) {
            Some(Held::Address { base, offset }) => (base, offset + word as i32 * 4),
            _ => unreachable!("an address is used before anything can displace it"),
        }
    }

    pub(super) fn fetch(&mut self, to: Slot, from: Pointee) {
        let ((base, offset), kind) = (self.pointee(from), self.wanted_type(to));
        let held = self.cache.stored_at(base, offset);
        let held =
            held.unwrap_or_else(|| Held::of(self.ins().load(kind, MEMORY, base, offset), kind));
        self.cache.set(to, held);
    }

    pub(super) fn put(&mut self, to: Pointee, value: &Expr) {
        let ((base, offset), held) = (self.pointee(to), self.evaluate(value, I32));
        self.store(held, base, offset);
        self.cache.note_stored(base, offset, Some(held).filter(|_| !to.aliases));
        if to.aliases {
            self.cache.forget(&self.flow.exposed);
        }
    }

    pub(super) fn same_text(&mut self, to: Slot, strings: &[Expr; 2]) {
        let [a, b] = strings.each_ref().map(|string| self.value(string, I32));
        self.flush_exposed();
        self.cache.forget_clean();
        let function = self.address(runtime::same_text as *const () as usize);
        let answer = self.call(function, &[self.core, a, b], Some(I32)).expect("it has a result");
        self.guard_below(answer, 2);
        self.cache.set(to, Held::test(answer));
    }
}
