//! The one error type: a file, and what is wrong with it.

use std::fmt::{self, Display};

use bstr::ByteSlice;

/// The result of reading a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A file that could not be used. Its message is the file's name and the [`Cause`].
#[derive(Debug)]
pub struct Error {
    file: String,
    cause: Cause,
}

impl Error {
    /// The file, by its name in the game or its path on disk.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// What is wrong with it.
    pub fn cause(&self) -> &Cause {
        &self.cause
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file, self.cause)
    }
}

impl std::error::Error for Error {
    // The cause is part of the message, so a chain of sources goes on from below it.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.source()
    }
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// No folder or archive has it.
    #[error("not found")]
    NotFound,
    /// No map has the name.
    #[error("no such map{}", nearest.as_ref().map(|name| format!("; did you mean {name}?")).unwrap_or_default())]
    #[non_exhaustive]
    NoSuchMap {
        /// The most alike name of a map that exists.
        nearest: Option<String>,
    },
    /// The name could reach outside the game's folders, or is no name at all.
    #[error("{0}")]
    BadName(&'static str),
    /// It is larger than a file of its kind may be.
    #[error("larger than the limit of {} MiB", limit >> 20)]
    TooLarge {
        /// The most bytes that it may have.
        limit: u64,
    },
    /// It has more of something than a file may have.
    #[error("{part}: more than the limit of {limit}")]
    #[non_exhaustive]
    TooMany {
        /// What was counted.
        part: String,
        /// How many there may be.
        limit: usize,
    },
    /// The system refused to read it.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// It is a link to something that does not exist.
    #[error("a link to {}, which does not exist", target.display())]
    #[non_exhaustive]
    DanglingLink {
        /// What the link says.
        target: std::path::PathBuf,
    },
    /// It is of a format or version that is not read.
    #[error("{0}")]
    Unsupported(String),
    /// A part of it is cut short or makes no sense.
    #[error("{part}: {problem}")]
    #[non_exhaustive]
    Damaged {
        /// The lump, or other part of the file.
        part: String,
        /// What was found there.
        problem: String,
    },
    /// A text file breaks its grammar.
    #[error("line {line}: {problem}")]
    #[non_exhaustive]
    Syntax {
        /// The line, counted from 1.
        line: usize,
        /// What was found there.
        problem: String,
    },
    /// Entity text ends inside an entity. All that is there has been read, so a game can go on.
    #[error("line {line}: the text ends before this entity's closing `}}`")]
    #[non_exhaustive]
    CutShort {
        /// The line of its opening brace, counted from 1.
        line: usize,
    },
}

impl Cause {
    pub(crate) fn damaged(part: impl Display, problem: impl Display) -> Self {
        Self::Damaged { part: part.to_string(), problem: problem.to_string() }
    }

    pub(crate) fn in_file(self, name: impl AsRef<[u8]>) -> Error {
        Error { file: name.as_ref().to_str_lossy().into_owned(), cause: self }
    }

    #[cfg(feature = "disk")]
    pub(crate) fn at_path(self, path: &std::path::Path) -> Error {
        Error { file: path.display().to_string(), cause: self }
    }
}

/// Refuses a count that is past its limit.
pub(crate) fn at_most(part: &str, count: impl TryInto<usize>, limit: usize) -> Result<(), Cause> {
    match count.try_into() {
        Ok(count) if count <= limit => Ok(()),
        _ => Err(Cause::TooMany { part: part.into(), limit }),
    }
}

/// Refuses a number of bytes that is past its limit.
pub(crate) fn check_size(size: u64, limit: u64) -> Result<(), Cause> {
    if size > limit { Err(Cause::TooLarge { limit }) } else { Ok(()) }
}
