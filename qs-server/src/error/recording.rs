//! Why a recording cannot be made or played.

/// What is wrong with a recording, or with making one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The file cannot be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The file is something else.
    #[error("it is not a recording")]
    NotARecording,
    /// It is in a later format.
    #[error("it has version {found}, and this server reads up to version {known}")]
    #[non_exhaustive]
    Version {
        /// The file's version.
        found: u32,
        /// The latest that this server reads.
        known: u32,
    },
    /// The file ends before it has said what game it is of.
    #[error("it is cut short before its first frame")]
    NoStart,
    /// The block that starts at this byte is not as it was written.
    #[error("it is damaged at byte {0}")]
    Damaged(usize),
    /// It has passed one of its limits.
    #[error("a recording can have {limit} {what}")]
    #[non_exhaustive]
    Limit {
        /// What there is too much of.
        what: &'static str,
        /// The most that there can be.
        limit: usize,
    },
    /// A file of the game is not the one that was recorded.
    #[error("it was made with other game files: {file} {how}")]
    #[non_exhaustive]
    OtherFile {
        /// The file's name in the game, or a pattern that finds other files.
        file: bstr::BString,
        /// How it differs.
        how: &'static str,
    },
    /// The replay did not do what the recorded game did.
    #[error("the replay differs at frame {frame} ({:.3} s): {what}", elapsed.as_secs_f64())]
    #[non_exhaustive]
    Differs {
        /// The first frame that differs, from 1.
        frame: u64,
        /// The recorded time at its end.
        elapsed: std::time::Duration,
        /// What differs.
        what: String,
    },
}

impl Problem {
    pub(crate) fn of(self, name: &str) -> super::Error {
        super::Cause::Recording { name: name.into(), problem: self }.into()
    }
}
