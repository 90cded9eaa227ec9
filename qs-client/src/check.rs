//! Has a game's check cover its CSQC.

use qs_server::Files;
use qs_server::tools::Check;

use crate::builtins;
use crate::session::ENTRY_POINTS;

/// A [`Check`] that also reads `csprogs.dat`, for builtins that no client has and files that are missing.
///
/// ```
/// let report = qs_client::check(qs_server::demo::files()).run();
/// assert_eq!(report.programs, ["progs.dat", "csprogs.dat"]);
/// ```
pub fn check(files: Files) -> Check {
    Check::new(files).with_csqc(builtins::table, ENTRY_POINTS)
}
