//! What paks and pk3s share: files by number, and a limit on their overlap.

use std::fs::File;

use crate::Cause;
use crate::limits::disk::MAX_OVERLAP;

pub(super) type Problem = Box<dyn std::error::Error>;

/// Where each of an archive's files lies in it.
pub(super) trait Members: Send {
    fn size(&self, number: usize) -> Option<u64>;

    fn is_link(&self, _number: usize) -> bool {
        false
    }

    fn read(&mut self, archive: &mut File, number: usize, limit: u64) -> Result<Vec<u8>, Problem>;
}

/// Refuses an archive of `length` bytes whose files name the same bytes over and over, since it
/// could unpack to any size. One wrong size is left as the fault of its own file.
pub(super) fn check_overlap(length: u64, stored: impl Iterator<Item = u64>) -> Result<(), Cause> {
    let total = stored.map(|size| size.min(length)).fold(0, u64::saturating_add);
    if total > length.saturating_mul(MAX_OVERLAP) {
        let problem = format!("its files overlap, to more than {MAX_OVERLAP} times its length");
        return Err(Cause::damaged("directory", problem));
    }
    Ok(())
}
