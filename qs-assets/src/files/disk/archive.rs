//! The limits that paks and pk3s share.

use crate::Cause;
use crate::limits::disk::{MAX_DIRECTORY_SIZE, MAX_OVERLAP};

/// The error for a directory that the search path has no room for.
pub(super) fn directory_too_large() -> Cause {
    let limit = MAX_DIRECTORY_SIZE as usize;
    Cause::TooMany { part: "bytes in the directories of all archives".into(), limit }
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
