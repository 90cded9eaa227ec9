//! Reading, comparing and making strings, wherever their bytes lie.

use std::ops::Range;

use super::strings::{Draft, Generation};
use super::{DeferredFault, KIND, Memory, PERMANENT, SHORT, TEMPORARY};
use crate::bytes::{starts_with, until_nul};
use crate::progs::PARAMETERS;
use crate::{Result, Str};

/// Whether a string's bytes are in the block, where only a NUL tells its length.
#[inline(always)]
fn is_in_block(string: Str) -> bool {
    string.0 < TEMPORARY
}

/// Any other string gives an index that no arena has.
#[inline(always)]
fn temporary_index(string: Str) -> u32 {
    string.0.wrapping_sub(TEMPORARY)
}

impl Memory {
    /// The bytes from a string's start on. In the block, they go past its NUL.
    #[inline(always)]
    fn tail(&self, string: Str) -> &[u8] {
        let tail = match string.0 {
            0 => return &[],
            1..TEMPORARY => self.visible_from(string.0),
            TEMPORARY..PERMANENT => self.temporary.text(string.0 - TEMPORARY),
            _ => self.permanent.text(string.0 - PERMANENT),
        };
        tail.unwrap_or_else(|| {
            std::hint::cold_path();
            self.note(DeferredFault::NoString(string.0));
            &[]
        })
    }

    /// Whoever asks may read it all, so this charges for every opcode and builtin that does.
    #[inline(always)]
    pub(crate) fn text(&self, string: Str) -> &[u8] {
        let text = self.temporary.text(temporary_index(string));
        let text = text.unwrap_or_else(|| self.other_text(string));
        self.budget.sweep(text.len());
        text
    }

    /// As [`text`](Self::text), for one who pays for what it reads. A temporary string's length is
    /// known, so finding that is free.
    #[inline(always)]
    pub(crate) fn unread_text(&self, string: Str) -> &[u8] {
        self.temporary.text(temporary_index(string)).unwrap_or_else(|| self.text(string))
    }

    /// Whether the string has been freed since the host got this value.
    #[inline(always)]
    pub(crate) fn is_collected(&self, string: Str) -> bool {
        self.temporary.is_freed_since(temporary_index(string), string.1)
    }

    #[inline(never)]
    fn other_text(&self, string: Str) -> &[u8] {
        if is_in_block(string) { until_nul(self.tail(string)) } else { self.tail(string) }
    }

    /// Zero for an empty string.
    #[inline]
    pub(crate) fn first_byte(&self, string: Str) -> u8 {
        self.tail(string).first().copied().unwrap_or(0)
    }

    /// Most strings that are compared differ in a length that is known, or else at once.
    #[inline(never)]
    pub(crate) fn same_text(&self, a: Str, b: Str) -> bool {
        // If either knows its length, the higher does.
        let (known, other) = (Str::from_bits(a.0.max(b.0)), Str::from_bits(a.0.min(b.0)));
        let may_match = match self.temporary.length(temporary_index(known)) {
            Some(length) if is_in_block(other) && !other.is_null() => {
                self.tail(other).get(length).is_none_or(|&byte| byte == 0)
            }
            Some(length) => {
                self.temporary.length(temporary_index(other)).is_none_or(|other| other == length)
            }
            None => true,
        };
        may_match && self.same_bytes(known, other)
    }

    #[inline(never)]
    fn same_bytes(&self, known: Str, other: Str) -> bool {
        let (known_tail, other_tail) = (self.tail(known), self.tail(other));
        if known_tail.first().unwrap_or(&0) != other_tail.first().unwrap_or(&0) {
            return false;
        }
        let text = if is_in_block(known) { until_nul(known_tail) } else { known_tail };
        self.budget.sweep(text.len());
        other_tail.get(text.len()).is_none_or(|&byte| byte == 0) && starts_with(other_tail, text)
    }

    #[inline]
    pub(crate) fn is_constant(&self, string: Str) -> bool {
        string.0 / 4 < self.globals.start && !self.table_changed
    }

    /// Whether a string exists, and a change in its text would change the epoch.
    #[inline]
    pub(crate) fn rely_on(&mut self, string: Str) -> bool {
        match string.0 & KIND {
            TEMPORARY => self.temporary.rely_on(string.0 & !KIND),
            PERMANENT => self.permanent.text(string.0 & !KIND).is_some(),
            _ => string.is_null() || self.is_constant(string),
        }
    }

    #[inline]
    pub(crate) fn text_epoch(&self) -> u64 {
        self.temporary.broken_promises + u64::from(self.table_changed)
    }

    #[inline]
    pub(crate) fn add_temporary(&mut self, bytes: &[u8]) -> Result<Str> {
        self.temporary.add(bytes).map(|index| Str::from_bits(index | TEMPORARY))
    }

    pub(crate) fn add_permanent(&mut self, bytes: &[u8]) -> Result<Str> {
        self.permanent.add(bytes).map(|index| Str::from_bits(index | PERMANENT))
    }

    /// Makes a temporary string of the first `length` bytes of `source`, none of which is NUL.
    /// If it can, it copies `MOVE` bytes at once.
    #[inline(always)]
    pub(crate) fn add_text<const MOVE: usize>(
        &mut self,
        source: &[u8],
        length: usize,
    ) -> Result<Str> {
        let mut draft = self.temporary.draft();
        self.temporary.append::<MOVE>(&mut draft, source, length);
        self.finish(draft)
    }

    /// Makes a temporary string of the part of a string's text that `choose` picks by its length.
    #[inline(always)]
    pub(crate) fn cut(
        &mut self,
        string: Str,
        choose: impl FnOnce(usize) -> Result<Range<usize>>,
    ) -> Result<Str> {
        let Some(length) = self.temporary.length(temporary_index(string)) else {
            return self.cut_other(string, choose);
        };
        Ok(Str::from_bits(
            self.temporary.cut(temporary_index(string), choose(length)?)? | TEMPORARY,
        ))
    }

    #[inline(never)]
    fn cut_other(
        &mut self,
        string: Str,
        choose: impl FnOnce(usize) -> Result<Range<usize>>,
    ) -> Result<Str> {
        let (part, mut draft) = (choose(self.text(string).len())?, self.temporary.draft());
        self.append_other(&mut draft, string, part);
        self.finish(draft)
    }

    /// Makes a temporary string of the strings that are the first `count` parameters. `check` may
    /// refuse a long one.
    #[inline(always)]
    pub(crate) fn join_parameters(
        &mut self,
        count: usize,
        check: fn(usize) -> Result<usize>,
    ) -> Result<Str> {
        let words = &self.words[(self.globals.start + PARAMETERS) as usize..][..count * 3];
        let parts = words.as_chunks::<3>().0.iter().map(|parameter| parameter[0]);
        let visible = self.top().min(self.marks.hidden_bytes.start);
        let block = &bytemuck::cast_slice(&self.words[..])[..visible as usize];
        match self.temporary.join_short(block, parts) {
            Some(draft) => self.finish(draft),
            None => self.join_any(count, check),
        }
    }

    #[inline(never)]
    fn join_any(&mut self, count: usize, check: fn(usize) -> Result<usize>) -> Result<Str> {
        let mut draft = self.temporary.draft();
        for parameter in 0..count as u32 {
            let string = self.get(self.globals.start + PARAMETERS + parameter * 3);
            let (length, index) = (self.text(string).len(), temporary_index(string));
            check(draft.length() + length)?;
            match self.temporary.length(index) {
                Some(_) => self.temporary.append_own(&mut draft, index, 0..length),
                None => self.append_other(&mut draft, string, 0..length),
            }
        }
        self.finish(draft)
    }

    /// Appends a part of the text of a string that is not temporary.
    #[inline(always)]
    fn append_other(&mut self, draft: &mut Draft, string: Str, part: Range<usize>) {
        let tail = match is_in_block(string) {
            true => bytemuck::cast_slice(&self.words[..]).get(string.0 as usize..),
            false => self.permanent.text(string.0.wrapping_sub(PERMANENT)),
        };
        self.temporary.append::<SHORT>(draft, &tail.unwrap_or_default()[part.start..], part.len());
    }

    #[inline(always)]
    fn finish(&mut self, draft: Draft) -> Result<Str> {
        self.temporary.finish(draft).map(|index| Str::from_bits(index | TEMPORARY))
    }

    pub(crate) fn temporary_count(&self) -> usize {
        self.temporary.count()
    }

    /// Collects if enough strings were made to pay for the scan.
    #[inline]
    pub(crate) fn collect_when_due(&mut self) {
        if self.temporary.is_due() {
            self.collect(&[], None);
        }
    }

    /// Whether so many strings were made that collecting cannot wait for the end of the call.
    #[inline(always)]
    pub(crate) fn is_collection_urgent(&self) -> bool {
        self.temporary.is_urgent()
    }

    #[inline]
    pub(crate) fn generation(&self) -> Generation {
        self.temporary.generation()
    }

    /// Frees each temporary string that is named by no word of memory nor of `held`, and is not to
    /// be `spared`. No private local may be live. Gives how many bytes it went through.
    #[inline(never)]
    pub(crate) fn collect(&mut self, held: &[u32], spared: Option<Generation>) -> usize {
        self.leftovers.iter().for_each(|&word| self.words[word as usize] = 0);
        let heap = self.heap.used();
        let roots = [
            held,
            &self.words[..self.first_pushed as usize / 4],
            &self.words[self.entities.used()],
            &self.words[heap.start as usize / 4..heap.end as usize / 4],
        ];
        // Temporary strings are the lowest of signed numbers. Few words are, so a run with none
        // is passed over with vector instructions.
        let limit = (TEMPORARY + self.temporary.index_limit()).cast_signed();
        let is_temporary = |word: &u32| word.cast_signed() < limit;
        let named = roots.iter().flat_map(|words| {
            let (runs, rest) = words.as_chunks::<32>();
            (runs.iter())
                .filter(|run| run.iter().fold(false, |any, word| any | is_temporary(word)))
                .flatten()
                .chain(rest)
        });
        let named = named.copied().filter(is_temporary).map(|word| word & !KIND);
        let scanned = roots.iter().map(|words| words.len()).sum();
        scanned * 4 + self.temporary.retain(named, spared, scanned)
    }
}
