//! The globals that a pointer cannot use with no more ado: constants, and hidden locals.

use std::ops::Range;

/// A mark for each word before the entities.
pub(crate) struct Marks {
    /// Compiled code may read four bytes from any word's.
    table: Vec<u8>,
    /// The runs of hidden words, in order.
    hidden: Vec<Range<u32>>,
    /// From the first hidden byte to the last. If there is none, it is `u32::MAX..0`.
    pub hidden_bytes: Range<u32>,
    /// The words that have stopped being constants since the JIT last looked.
    pub thawed: Vec<u32>,
}

impl Marks {
    /// Compiled code may take it for a constant. No statement names it as its result, but a
    /// pointer or the host can still write it.
    const CONSTANT: u8 = 1;
    /// A local that [no pointer reaches](crate::link).
    pub(crate) const HIDDEN: u8 = 2;

    /// Makes a table of `words`. The `hidden` ones come in order.
    pub(super) fn new(words: u32, hidden: impl Iterator<Item = u32>) -> Self {
        let (mut table, mut runs) = (vec![0; words as usize + 3], Vec::<Range<u32>>::new());
        for word in hidden {
            table[word as usize] = Self::HIDDEN;
            match runs.last_mut() {
                Some(run) if run.end == word => run.end += 1,
                _ => runs.push(word..word + 1),
            }
        }
        let first = runs.first().map_or(u32::MAX, |run| run.start * 4);
        let hidden_bytes = first..runs.last().map_or(0, |run| run.end * 4);
        Self { table, hidden: runs, hidden_bytes, thawed: Vec::new() }
    }

    #[inline(always)]
    fn of(&self, first: u32, words: u32) -> u8 {
        let marks = self.table.get(first as usize..first as usize + words as usize);
        marks.map_or(0, |marks| marks.iter().fold(0, |all, mark| all | mark))
    }

    /// Whether any of up to four words is a constant or is hidden.
    #[inline(always)]
    pub(crate) fn any(&self, first: u32, words: u32) -> bool {
        self.of(first, words) != 0
    }

    /// Whether any of up to four words is a constant.
    #[inline(always)]
    pub(crate) fn any_constant(&self, first: u32, words: u32) -> bool {
        self.of(first, words) & Self::CONSTANT != 0
    }

    /// Whether any of up to four words is hidden.
    #[inline(always)]
    pub(crate) fn any_hidden(&self, first: u32, words: u32) -> bool {
        self.of(first, words) & Self::HIDDEN != 0
    }

    /// As [`any_hidden`](Self::any_hidden), from an address that need not be aligned.
    #[inline(always)]
    pub(crate) fn any_hidden_at(&self, address: u32, words: u32) -> bool {
        address < self.hidden_bytes.end
            && (self.any_hidden(address / 4, words) || self.any_hidden(address.div_ceil(4), words))
    }

    /// The words round this one that are not hidden. It is empty if this one is.
    pub(crate) fn visible_run(&self, word: u32) -> Range<u32> {
        let (before, after) =
            self.hidden.split_at(self.hidden.partition_point(|it| it.end <= word));
        match after.first().map_or(u32::MAX, |run| run.start) {
            end if end <= word => word..word,
            end => before.last().map_or(0, |run| run.end)..end,
        }
    }

    /// The hidden parts of some bytes of memory, counted from the first of those.
    pub(super) fn hidden_in(&self, bytes: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let first = self.hidden.partition_point(|run| run.end as usize * 4 <= bytes.start);
        let parts = self.hidden[first..].iter().map(move |run| {
            let (start, end) = (run.start as usize * 4, run.end as usize * 4);
            start.saturating_sub(bytes.start)..end.min(bytes.end) - bytes.start
        });
        parts.take_while(|part| !part.is_empty())
    }

    /// Records a write.
    #[inline(never)]
    pub(crate) fn thaw(&mut self, words: Range<u32>) {
        for word in words.start..words.end.min(self.table.len() as u32) {
            if self.table[word as usize] & Self::CONSTANT != 0 {
                self.table[word as usize] &= !Self::CONSTANT;
                self.thawed.push(word);
            }
        }
    }
}

#[cfg(feature = "jit")]
impl Marks {
    pub(crate) fn freeze(&mut self, words: Range<u32>) {
        words.for_each(|word| self.table[word as usize] |= Self::CONSTANT);
    }

    /// The table, which never moves.
    pub(crate) fn table(&self) -> &[u8] {
        &self.table
    }
}
