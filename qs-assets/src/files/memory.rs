//! Files in memory.

use std::borrow::Cow;
use std::fmt::{self, Debug};

use super::index::Index;
use super::source::Contents;
use crate::error::check_size;
use crate::{Cause, Result};

pub(super) struct Memory {
    pub index: Index,
    pub files: Vec<Cow<'static, [u8]>>,
}

impl Contents for Memory {
    fn size(&self, name: &[u8]) -> Option<u64> {
        Some(self.files[self.index.find(name)?].len() as u64)
    }

    fn read(&self, name: &[u8], limit: u64) -> Result<Vec<u8>> {
        let read = || {
            let file = &self.files[self.index.find(name).ok_or(Cause::NotFound)?];
            check_size(file.len() as u64, limit).map(|()| file.to_vec())
        };
        read().map_err(|cause| cause.in_file(name))
    }
}

impl Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").finish_non_exhaustive()
    }
}
