//! Why the console refused something.

use bstr::BString;

/// A refusal. The console is as it was before.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Only the engine sets this variable.
    #[error("variable `{0}` is read-only")]
    ReadOnly(BString),
    /// The name is empty or too long, or holds a byte that means something in a command.
    #[error("`{0}` is not a valid name of 1 to 255 bytes")]
    BadName(BString),
    /// Something would have grown past its limit.
    #[error("no room for `{text}`: {holder} can hold {limit} bytes")]
    #[non_exhaustive]
    Full {
        /// The start of what did not fit.
        text: BString,
        /// What it did not fit in.
        holder: &'static str,
        /// The most that this holds.
        limit: usize,
    },
    /// A command was used wrongly, or could not do its work.
    #[error("{command}: {cause}")]
    #[non_exhaustive]
    Command {
        /// The command's name.
        command: BString,
        /// What went wrong.
        cause: String,
    },
    /// The server's start-up text names a config that cannot be read.
    #[error("cannot start without {file}: {problem}")]
    #[non_exhaustive]
    Config {
        /// Its name in the game.
        file: BString,
        /// Why it cannot be read.
        problem: String,
    },
    /// An alias or file went on running itself.
    #[error("`{0}` runs itself without end and was stopped")]
    Runaway(BString),
    /// A frame has run all the text that it may.
    #[error("the console goes through {limit} bytes in a frame, and the rest has to wait")]
    #[non_exhaustive]
    Spent {
        /// How much that is.
        limit: usize,
    },
}

impl Error {
    pub(super) fn full(text: &[u8], holder: &'static str, limit: usize) -> Self {
        Self::Full { text: excerpt(text), holder, limit }
    }
}

/// Enough of a text to know it by.
pub(super) fn excerpt(text: &[u8]) -> BString {
    text.trim_ascii().iter().copied().take_while(|&byte| byte != b'\n').take(48).collect()
}
