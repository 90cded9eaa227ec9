//! Strings and the heap.

use bstr::{BStr, ByteSlice};

use super::Machine;
use crate::{Answer, Cause, Pointer, Result, Str, Variant};

/// Strings and the heap.
impl Machine {
    /// A string's bytes, up to its first NUL. Null is empty; so, with a warning, is a bad value.
    ///
    /// So is a string that has been collected, and then the call in progress or the next one fails.
    #[inline]
    #[doc(alias = "PR_GetString")]
    pub fn text(&self, string: Str) -> &BStr {
        self.core.memory.text(self.live_or_null(string)).as_bstr()
    }

    /// As [`text`](Self::text), for a string that the host has kept since before a call.
    ///
    /// # Errors
    ///
    /// If it has been collected. No call fails for that.
    #[inline]
    pub fn try_text(&self, string: Str) -> Result<&BStr> {
        if self.core.memory.is_collected(string) {
            return Err(Cause::CollectedString.into());
        }
        Ok(self.text(string))
    }

    /// Whether a string is one of the main program's own, and no pointer has written to those. So
    /// long as it is, whatever the host has worked out from its text holds.
    #[inline]
    pub fn is_constant(&self, string: Str) -> bool {
        self.core.memory.is_constant(string)
    }

    /// Keeps an answer for a [constant](Self::is_constant) string that has none yet. See
    /// [`Builtins::use_answers`](crate::Builtins::use_answers).
    pub fn keep_answer(&mut self, string: Str, answer: Answer) {
        if self.is_constant(string) {
            self.core.answers.entry(string.to_bits()).or_insert(answer);
        }
    }

    /// Whether two strings have the same text. Null is empty.
    #[inline]
    pub fn same_text(&self, a: Str, b: Str) -> bool {
        let [a, b] = [a, b].map(|string| self.live_or_null(string));
        a == b || self.core.memory.same_text(a, b)
    }

    /// Whether a string's text will stay as it is until the [epoch](Self::text_epoch) changes or
    /// the string is collected. That is never so for a bad value, or for bytes that a program
    /// uses as a buffer.
    ///
    /// It is for a host that keeps an index of strings, as for `find`: a program can change a
    /// string's text through a pointer without writing to the field that holds it.
    #[inline]
    pub fn rely_on_text(&mut self, string: Str) -> bool {
        self.core.memory.rely_on(self.live_or_null(string))
    }

    /// A number that changes when a pointer writes to text that the host
    /// [relies on](Self::rely_on_text).
    #[inline]
    pub fn text_epoch(&self) -> u64 {
        self.core.memory.text_epoch()
    }

    /// Makes a temporary string. Bytes after a NUL can be reached through it as a pointer.
    ///
    /// # Errors
    ///
    /// At [`max_string_bytes`](crate::Config::max_string_bytes).
    #[inline]
    #[doc(alias = "PR_TempString")]
    pub fn new_string(&mut self, text: impl AsRef<[u8]>) -> Result<Str> {
        let string = self.core.memory.add_temporary(text.as_ref())?;
        Ok(self.interpret(Variant::of(string)))
    }

    /// Makes a temporary string of what `write` appends, without allocating.
    ///
    /// # Errors
    ///
    /// At [`max_string_bytes`](crate::Config::max_string_bytes).
    #[inline]
    pub fn build_string(&mut self, write: impl FnOnce(&Self, &mut Vec<u8>)) -> Result<Str> {
        let mut text = std::mem::take(&mut self.scratch);
        text.clear();
        write(self, &mut text);
        let string = self.new_string(&text);
        self.scratch = text;
        string
    }

    /// A read-only string that lasts as long as the machine. The same text gives the same value.
    ///
    /// # Errors
    ///
    /// At [`max_string_bytes`](crate::Config::max_string_bytes).
    #[doc(alias = "ED_NewString")]
    pub fn intern(&mut self, text: impl AsRef<[u8]>) -> Result<Str> {
        let text = text.as_ref().as_bstr();
        if let Some(&string) = self.interned.get(text) {
            return Ok(string);
        }
        let string = self.core.memory.add_permanent(text)?;
        self.interned.insert(text.into(), string);
        Ok(string)
    }

    /// Frees the temporary strings that no word of memory names, unless QuakeC is running, and
    /// gives how many are left. The machine does this by itself, at the start of a call and
    /// within one that makes very many.
    pub fn collect_strings(&mut self) -> usize {
        if !self.is_running() {
            self.core.memory.collect(&[], None);
        }
        self.core.memory.temporary_count()
    }

    /// Takes a zeroed block from the heap.
    ///
    /// # Errors
    ///
    /// If the heap has no gap so large. See [`max_heap_bytes`](crate::Config::max_heap_bytes).
    pub fn allocate(&mut self, bytes: usize) -> Result<Pointer> {
        self.core.memory.allocate(bytes)
    }

    /// The size of the heap block that starts here, which may be more than was asked for.
    pub fn block_size(&self, block: Pointer) -> Option<usize> {
        self.core.memory.block_size(block)
    }

    /// Gives a block back to the heap. False if no block starts here.
    pub fn free(&mut self, block: Pointer) -> bool {
        self.core.memory.free(block)
    }

    /// Fills `out` from `offset` bytes past a pointer. A temporary string is followed by zeros.
    ///
    /// # Errors
    ///
    /// If the bytes are not all in the machine's memory.
    pub fn read_bytes(&self, pointer: Pointer, offset: i32, out: &mut [u8]) -> Result<()> {
        self.core.memory.budget.sweep(out.len());
        self.core.memory.read(pointer, offset, out)
    }

    /// Writes `offset` bytes past a pointer. A temporary string grows for it, up to 1 MiB.
    ///
    /// # Errors
    ///
    /// If the pointer is null or names an interned string, or the bytes are not all in the
    /// machine's memory, or a string cannot grow so far.
    pub fn write_bytes(&mut self, pointer: Pointer, offset: i32, bytes: &[u8]) -> Result<()> {
        self.core.memory.budget.sweep(bytes.len());
        self.core.memory.write(pointer, offset, bytes).map(|()| self.check_watchpoints())
    }
}
