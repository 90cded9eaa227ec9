//! The globals that compiled code may take for constants, until something writes them.

use std::ops::Range;

/// No statement names a constant as its result, but a pointer or the host can still write one.
#[derive(Default)]
pub(crate) struct Constants {
    /// For each word before the entities, 1 if it has never been written. Empty without the JIT.
    frozen: Vec<u8>,
    /// The words that have stopped being constants since the JIT last looked.
    pub thawed: Vec<u32>,
}

impl Constants {
    /// Whether any of up to four words is a constant.
    #[inline(always)]
    pub(crate) fn any(&self, first: u32, words: u32) -> bool {
        let frozen = self.frozen.get(first as usize..first as usize + words as usize);
        frozen.is_some_and(|frozen| frozen.iter().fold(0, |any, frozen| any | frozen) != 0)
    }

    /// Records a write.
    #[inline(never)]
    pub(crate) fn thaw(&mut self, words: Range<u32>) {
        for word in words.start..words.end.min(self.frozen.len() as u32) {
            if std::mem::take(&mut self.frozen[word as usize]) != 0 {
                self.thawed.push(word);
            }
        }
    }
}

#[cfg(feature = "jit")]
impl Constants {
    /// Makes a table of `words`, in which compiled code may read four bytes from any.
    pub(crate) fn new(words: u32) -> Self {
        Self { frozen: vec![0; words as usize + 3], thawed: Vec::new() }
    }

    pub(crate) fn mark(&mut self, words: Range<u32>) {
        self.frozen[words.start as usize..words.end as usize].fill(1);
    }

    /// The table, which never moves.
    pub(crate) fn table(&self) -> *const u8 {
        self.frozen.as_ptr()
    }
}
