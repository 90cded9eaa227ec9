//! Zeroed words that cost nothing until they are used, whatever the global allocator does.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut, Range};
use std::{hint, io, slice};

use memmap2::{MmapMut, MmapRaw};

/// An anonymous mapping. A checked cast of its bytes would tax every access to a field.
pub(super) struct Block {
    map: MmapRaw,
    words: usize,
}

impl Block {
    pub(super) fn new(words: usize) -> io::Result<Self> {
        MmapMut::map_anon(words * 4).map(|map| Self { map: map.into(), words })
    }

    #[inline(always)]
    fn start(&self) -> *mut u32 {
        let start = self.map.as_mut_ptr();
        assert!(!cfg!(feature = "checked") || !start.is_null());
        // SAFETY: no mapping lies at address 0. Saying so spares each access a test.
        unsafe { hint::assert_unchecked(!start.is_null()) };
        start.cast()
    }

    /// Asks for these words to be kept in large pages, where the system has them.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub(super) fn prefer_large_pages(&self, words: Range<usize>) {
        // It is only advice, and a refusal costs only time.
        #[cfg(target_os = "linux")]
        let _ = self.map.advise_range(memmap2::Advice::HugePage, words.start * 4, words.len() * 4);
    }

    /// Starts to bring a word into the cache, on processors that Rust can ask to.
    #[inline]
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub(super) fn prefetch(&self, word: u32) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 has the instruction, and it faults on no address.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(self.map.as_ptr().wrapping_add(word as usize * 4).cast());
        }
    }

    pub(super) fn addresses(&self) -> Range<usize> {
        self.start().addr()..self.start().addr() + self.words * 4
    }

    /// The first byte. Making references to the block does not invalidate it.
    #[inline]
    pub(super) fn base(&mut self) -> *mut u8 {
        self.map.as_mut_ptr()
    }
}

impl Deref for Block {
    type Target = [u32];

    #[inline(always)]
    fn deref(&self) -> &[u32] {
        // SAFETY: the mapping is private, readable, initialised and aligned to a page, and lives
        // as long as `self`. Whoever writes through `base` holds no reference meanwhile.
        unsafe { slice::from_raw_parts(self.start(), self.words) }
    }
}

impl DerefMut for Block {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32] {
        // SAFETY: as for `deref`. The mapping is writable, and `self` is borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.start(), self.words) }
    }
}
