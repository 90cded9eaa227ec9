//! Where compiled code lies within its pages.

use std::io;

use cranelift_jit::{BranchProtection, JITMemoryKind, JITMemoryProvider, SystemMemoryProvider};
use cranelift_module::ModuleResult;

const PAGE_BYTES: usize = 4096;
const LINE_BYTES: usize = 64;

/// Pages are sealed after each batch of units. If every batch began at the start of a page, all
/// small functions would compete for the same few lines of the processor's caches. So each begins
/// about where the last one ended.
pub(super) struct Staggered {
    pages: SystemMemoryProvider,
    bytes: usize,
    is_new_batch: bool,
}

impl Default for Staggered {
    fn default() -> Self {
        Self { pages: SystemMemoryProvider::new(), bytes: 0, is_new_batch: true }
    }
}

impl JITMemoryProvider for Staggered {
    fn allocate(&mut self, size: usize, align: u64, kind: JITMemoryKind) -> io::Result<*mut u8> {
        let gap = match std::mem::take(&mut self.is_new_batch) {
            true => (self.bytes % PAGE_BYTES).next_multiple_of(LINE_BYTES.max(align as usize)),
            false => 0,
        };
        self.bytes += size;
        Ok(self.pages.allocate(gap + size, align, kind)?.wrapping_add(gap))
    }

    unsafe fn free_memory(&mut self) {
        // SAFETY: the caller's promise is the same.
        unsafe { self.pages.free_memory() }
    }

    fn finalize(&mut self, branch_protection: BranchProtection) -> ModuleResult<()> {
        self.is_new_batch = true;
        self.pages.finalize(branch_protection)
    }
}
