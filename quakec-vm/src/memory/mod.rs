//! The one block that pointers address, and the strings kept beside it.
//!
//! ```text
//! | string table | globals | `PUSH` memory | entities | heap | stack of saved locals
//! ```
//!
//! The block is reserved whole and never moves. Added programs have their strings and globals in
//! the heap. What a call saves depends on how it is run, so the stack lies past any pointer's reach.
//! A `PUSH` takes room on it, and gives the same place in a region of its own.

mod block;
mod budget;
mod entities;
mod heap;
#[cfg(feature = "snapshots")]
mod image;
mod marks;
mod strings;
mod text;

use std::cell::Cell;
use std::ops::Range;

use block::Block;
#[cfg(feature = "jit")]
pub(crate) use budget::BYTES_PER_COUNT;
use budget::RunawayCounter;
pub(crate) use entities::Entities;
pub use entities::Watch;
use heap::Heap;
#[cfg(feature = "snapshots")]
pub(crate) use image::Watches;
pub(crate) use marks::Marks;
use strings::Arena;
pub(crate) use strings::{Generation, SHORT};

use crate::progs::{PADDING, Progs};
use crate::value::sealed::Moment;
use crate::{Cause, Config, Entity, Error, Pointer, Result, Value};

pub(crate) const STACK_WORDS: u32 = 1 << 20;
/// A snapshot places the entities, and the stack takes up the difference that another plan of the
/// locals makes.
const RESTORED_STACK_WORDS: Range<u64> = STACK_WORDS as u64 / 2..STACK_WORDS as u64 * 16;
/// Twice what a file may have, so that as many can be spare.
const MAX_ENTITY_WORDS: u64 = 1 << 17;
/// A pointer's top bit marks a string.
const MAX_BYTES: u64 = 1 << 31;
/// So many words of entities stay in small pages, which spares a small level a large one's memory.
const SMALL_LEVEL_WORDS: u64 = 1 << 19;

/// The top two bits of a string or pointer say what it names.
const KIND: u32 = 0b11 << 30;
const TEMPORARY: u32 = 0b10 << 30;
const PERMANENT: u32 = 0b11 << 30;
/// What `ADDRESS` gives for a field that may not be written. A store through it does nothing.
pub(crate) const NOWHERE: u32 = u32::MAX;

/// A mistake that is made where nothing can be reported, and is kept until it can be.
#[derive(Clone, Copy)]
pub(crate) enum DeferredFault {
    /// This string named nothing.
    NoString(u32),
    /// This address led to a hidden local.
    Hidden(u32),
    /// The host used a string that had been collected.
    Collected,
    /// A builtin read its arguments after a call had overwritten them.
    Overwritten,
}

pub(crate) struct Memory {
    words: Block,
    pub budget: RunawayCounter,
    /// The words of the main program's globals.
    pub globals: Range<u32>,
    /// The bytes of the stack.
    pub stack: Range<u32>,
    /// The first byte of `PUSH` memory.
    first_pushed: u32,
    pub entities: Entities,
    pub marks: Marks,
    /// The words of private locals, which hold whatever the interpreter or compiled code left there.
    pub leftovers: Vec<u32>,
    heap: Heap,
    temporary: Arena,
    permanent: Arena,
    pub deferred: Cell<Option<DeferredFault>>,
    /// Whether a pointer has written to the string table.
    pub table_changed: bool,
}

/// A word of NULs ends an unterminated table, and keeps the globals off the null pointer.
fn string_words(progs: &Progs) -> u64 {
    (progs.strings.len() as u64 / 4 + 1).next_multiple_of(16)
}

impl Memory {
    /// Where compiled code finds [`top`](Self::top).
    #[cfg(feature = "jit")]
    pub(crate) const TOP_OFFSET: usize = std::mem::offset_of!(Self, heap) + Heap::TOP_OFFSET;

    /// For a program that takes so many words, of which some are hidden.
    pub(crate) fn new(
        progs: &Progs,
        words: u32,
        hidden: impl Iterator<Item = usize>,
        config: &Config,
    ) -> Result<Self> {
        let globals = string_words(progs);
        let pushed = (globals + u64::from(words)).next_multiple_of(16);
        let entities = (config.first_entity_word.map(u64::from))
            .filter(|&word| RESTORED_STACK_WORDS.contains(&word.saturating_sub(pushed)))
            .unwrap_or(pushed + u64::from(STACK_WORDS));
        let stride =
            Entities::stride(u64::from(progs.entity_words) + u64::from(config.spare_field_words));
        if stride > Entities::stride(MAX_ENTITY_WORDS) {
            return Err(Error::limit("words in an entity", MAX_ENTITY_WORDS as usize));
        }
        let heap = entities.saturating_add(stride.saturating_mul(u64::from(config.entities)));
        let end = heap.saturating_add(u64::from(config.heap_bytes) / 4);
        if end >= MAX_BYTES / 4 {
            return Err(Error::limit("bytes of entities, globals and heap", MAX_BYTES as usize));
        }
        let stack = end.next_multiple_of(16);
        let size = stack + (entities - pushed);
        let words = Block::new(size as usize).map_err(|why| {
            Error::refused(format_args!("cannot reserve {} bytes: {why}", size * 4))
        })?;
        // A walk over many entities would otherwise miss the TLB at each.
        words.prefer_large_pages((entities + SMALL_LEVEL_WORDS).min(heap) as usize..heap as usize);

        let [globals, pushed, entities, heap, end, stack, size] =
            [globals, pushed, entities, heap, end, stack, size].map(|word| word as u32);
        let mut memory = Self {
            words,
            budget: RunawayCounter::default(),
            globals: globals..globals + progs.globals.len() as u32,
            stack: stack * 4..size * 4,
            first_pushed: pushed * 4,
            entities: Entities::new(entities, stride as u32, config),
            marks: Marks::new(entities, hidden.map(|word| globals + word as u32)),
            leftovers: Vec::new(),
            heap: Heap::new(heap * 4..end * 4),
            temporary: Arena::new(config.string_bytes),
            permanent: Arena::new(config.string_bytes),
            deferred: Cell::new(None),
            table_changed: false,
        };
        memory.copy_program(progs, 0);
        for (global, offset) in progs.pointer_constants() {
            memory.set(globals + global, offset.wrapping_add(globals * 4));
        }
        Ok(memory)
    }

    /// Takes the tables that compiled code reads from earlier memory of the same layout. A word
    /// that stopped being a constant there is none here, and the others have their first values.
    pub(crate) fn inherit(&mut self, earlier: Self) {
        (self.marks, self.leftovers) = (earlier.marks, earlier.leftovers);
        self.entities.inherit(earlier.entities);
    }

    /// Copies another program into the heap. Gives the address of its strings and the words of its
    /// globals.
    pub(crate) fn add_program(&mut self, progs: &Progs) -> Result<(u32, Range<u32>)> {
        let words = string_words(progs) as u32 + progs.globals.len() as u32 + PADDING;
        let start = self.reserve(words)?.start;
        Ok((start * 4, self.copy_program(progs, start)))
    }

    fn copy_program(&mut self, progs: &Progs, start: u32) -> Range<u32> {
        let globals = start + string_words(progs) as u32;
        let bytes = bytemuck::cast_slice_mut(&mut self.words[start as usize..]);
        bytes[..progs.strings.len()].copy_from_slice(&progs.strings);
        self.words[globals as usize..][..progs.globals.len()].copy_from_slice(&progs.globals);
        globals..globals + progs.globals.len() as u32
    }

    /// The block's first byte, for the interpreter.
    #[inline]
    pub(crate) fn base(&mut self) -> *mut u8 {
        self.words.base()
    }

    /// Where the block lies in the host's memory.
    pub(crate) fn addresses(&self) -> Range<usize> {
        self.words.addresses()
    }

    /// The first byte that no pointer may reach. It never passes the end of the block.
    #[inline]
    pub(crate) fn top(&self) -> u32 {
        self.heap.top()
    }

    #[inline]
    pub(crate) fn prefetch(&self, word: u32) {
        self.words.prefetch(word);
    }

    /// The value that starts at a word; zero if there is no such word.
    #[inline]
    pub(crate) fn get<T: Value>(&self, word: u32) -> T {
        let words = self.words.get(word as usize..word as usize + T::TYPE.words() as usize);
        words.map_or_else(T::default, |words| T::decode(words, self.moment()))
    }

    #[inline]
    pub(crate) fn moment(&self) -> Moment {
        Moment { entities: self.entities.count(), collections: self.temporary.collections }
    }

    /// The address of the `PUSH` memory that stands for a byte of the stack.
    #[inline]
    pub(crate) fn pushed(&self, stack: u32) -> u32 {
        stack - self.stack.start + self.first_pushed
    }

    #[cold]
    pub(crate) fn note(&self, deferred: DeferredFault) {
        if self.deferred.get().is_none()
            || matches!(deferred, DeferredFault::Collected | DeferredFault::Overwritten)
        {
            self.deferred.set(Some(deferred));
        }
    }

    /// Sets the value that starts at a word, unseen by any watch.
    #[inline]
    pub(crate) fn set<T: Value>(&mut self, word: u32, value: T) {
        let words = word as usize..word as usize + T::TYPE.words() as usize;
        if let Some(words) = self.words.get_mut(words) {
            value.encode(words);
        }
    }

    /// As [`set`](Self::set), for a word that may have been a constant until now.
    #[inline]
    pub(crate) fn set_global<T: Value>(&mut self, word: u32, value: T) {
        if self.marks.any_constant(word, T::TYPE.words()) {
            std::hint::cold_path();
            self.marks.thaw(word..word + T::TYPE.words());
        }
        self.set(word, value);
    }

    /// Adds some words of every entity to a watch.
    pub(crate) fn watch_field(&mut self, watch: Watch, field: u32, words: u32) {
        if !self.entities.watch_field(watch, field, words) {
            return;
        }
        // Compiled code takes a field's watches for a constant, under the world's word.
        let first = self.entities.locate(0, field, 1);
        self.marks.thawed.extend(first.into_iter().flat_map(|first| first..first + words));
    }

    /// Reads with no effect on the budget, and with no warning of a bad string.
    pub(crate) fn unnoticed<T>(&self, read: impl FnOnce() -> T) -> T {
        let (left, deferred) = (self.budget.remaining(), self.deferred.get());
        let value = read();
        self.budget.set(left);
        self.deferred.set(deferred);
        value
    }

    /// It costs nothing of the budget.
    pub(crate) fn copy_words(&mut self, from: Range<u32>, to: u32) {
        self.words.copy_within(from.start as usize..from.end as usize, to as usize);
    }

    #[inline]
    pub(crate) fn entity_words(&self, entity: Entity) -> &[u32] {
        self.entities.span(entity).map_or(&[], |span| &self.words[span])
    }

    /// Zeroes all of an entity's words, which every watch then counts as written.
    pub(crate) fn clear_entity(&mut self, entity: Entity) {
        if let Some(span) = self.entities.span(entity) {
            self.entities.note_all(entity);
            self.zero(span.start as u32..span.end as u32);
        }
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words[..])[..self.top() as usize]
    }

    /// The bytes from an address up to the next that is hidden. `None` past the top.
    #[inline(always)]
    fn visible_from(&self, address: u32) -> Option<&[u8]> {
        let Range { start, end } = self.marks.hidden_bytes;
        let end = match address {
            _ if address >= end => self.top(),
            _ if address < start => start,
            _ => self.end_of_visible(address),
        };
        self.bytes().get(address as usize..end as usize)
    }

    #[cold]
    fn end_of_visible(&self, address: u32) -> u32 {
        let run = self.marks.visible_run(address / 4);
        if run.is_empty() {
            self.note(DeferredFault::Hidden(address));
        }
        (run.end * 4).max(address)
    }

    /// Fills `out` from `offset` bytes past `pointer`. Past a temporary string's end it is zeros.
    pub(crate) fn read(&self, pointer: Pointer, offset: i32, out: &mut [u8]) -> Result<()> {
        let address = pointer.0.wrapping_add_signed(offset);
        let string = self.arena(pointer.0).and_then(|(arena, index)| arena.bytes(index));
        let bytes = match string {
            Some(bytes) => bytes.get(offset as u32 as usize..).unwrap_or_default(),
            None if address == NOWHERE => &[],
            None => (self.bytes().get(address as usize..))
                .filter(|bytes| bytes.len() >= out.len())
                .ok_or(Cause::BadRead(address))?,
        };
        let (known, past) = out.split_at_mut(bytes.len().min(out.len()));
        known.copy_from_slice(&bytes[..known.len()]);
        past.fill(0);
        // For a value, the table of marks spares a search of the runs.
        let may_be_hidden = match out.len() {
            length @ 1..=16 => self.marks.any_hidden_at(address, length.div_ceil(4) as u32),
            _ => address < self.marks.hidden_bytes.end,
        };
        if string.is_none() && may_be_hidden {
            for hidden in self.marks.hidden_in(address as usize..address as usize + out.len()) {
                self.note(DeferredFault::Hidden(address));
                out[hidden].fill(0);
            }
        }
        Ok(())
    }

    /// Puts `data` at `offset` bytes past `pointer`. A temporary string grows to take it.
    pub(crate) fn write(&mut self, pointer: Pointer, offset: i32, data: &[u8]) -> Result<()> {
        let address = pointer.0.wrapping_add_signed(offset);
        if pointer.0 & KIND == TEMPORARY
            && self.temporary.write(
                pointer.0 & !KIND,
                offset as u32 as usize,
                data,
                &self.budget,
            )?
            || address == NOWHERE
        {
            return Ok(());
        }
        let bytes = address as usize..address as usize + data.len();
        if address == 0 || bytes.end > self.top() as usize {
            return Err(Cause::BadWrite { address }.into());
        }
        self.table_changed |= address / 4 < self.globals.start;
        let words = address / 4..(bytes.end as u32).div_ceil(4);
        self.marks.thaw(words.start.max(self.globals.start)..words.end);
        self.entities.note_words(words);
        let target = &mut bytemuck::cast_slice_mut(&mut self.words[..])[bytes.clone()];
        let mut done = 0;
        if address < self.marks.hidden_bytes.end {
            for hidden in self.marks.hidden_in(bytes) {
                target[done..hidden.start].copy_from_slice(&data[done..hidden.start]);
                done = hidden.end;
            }
        }
        target[done..].copy_from_slice(&data[done..]);
        if done > 0 {
            self.note(DeferredFault::Hidden(address));
        }
        Ok(())
    }

    pub(crate) fn allocate(&mut self, bytes: usize) -> Result<Pointer> {
        let top = self.top();
        let block = self.heap.allocate(bytes)?;
        // A program can write to a freed block, but never past the top.
        self.zero(block.start / 4..block.end.min(top) / 4);
        Ok(Pointer(block.start))
    }

    /// Takes zeroed words from the heap for the machine's own use.
    pub(crate) fn reserve(&mut self, words: u32) -> Result<Range<u32>> {
        let start = self.heap.reserve(words as usize * 4)?.start / 4;
        self.zero(start..start + words);
        Ok(start..start + words)
    }

    pub(crate) fn release(&mut self, words: Range<u32>) {
        self.heap.release(words.start * 4..words.end * 4);
        self.zero(words);
    }

    pub(crate) fn zero(&mut self, words: Range<u32>) {
        self.budget.sweep(words.len() * 4);
        self.words[words.start as usize..words.end as usize].fill(0);
    }

    pub(crate) fn block_size(&self, pointer: Pointer) -> Option<usize> {
        self.heap.size(pointer.0).map(|size| size as usize)
    }

    /// Frees a block, and zeroes it so that it keeps no string alive.
    pub(crate) fn free(&mut self, pointer: Pointer) -> bool {
        self.heap.free(pointer.0).map(|block| self.zero(block.start / 4..block.end / 4)).is_some()
    }

    #[inline]
    fn arena(&self, bits: u32) -> Option<(&Arena, u32)> {
        match bits & KIND {
            TEMPORARY => Some((&self.temporary, bits & !KIND)),
            PERMANENT => Some((&self.permanent, bits & !KIND)),
            _ => None,
        }
    }
}
