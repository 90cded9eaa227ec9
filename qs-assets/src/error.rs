//! The one error type: a file, and what is wrong with it.

use std::fmt::Display;
use std::path::Path;

use bstr::ByteSlice;

/// The result of reading a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A file that could not be used.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {cause}")]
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

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// No folder or archive has it.
    #[error("not found")]
    NotFound,
    /// No map has the name.
    #[error("no such map{}", nearest.as_ref().map(|name| format!("; did you mean {name}?")).unwrap_or_default())]
    NoSuchMap {
        /// The most alike name of a map that exists.
        nearest: Option<String>,
    },
    /// The name could reach outside the game's folders, or is no name at all.
    #[error("{0}")]
    BadName(&'static str),
    /// It is past [`Files::MAX_FILE_SIZE`](crate::Files::MAX_FILE_SIZE).
    #[error("larger than the limit of {} MiB", crate::Files::MAX_FILE_SIZE >> 20)]
    TooLarge,
    /// The system refused to read it.
    #[error("{0}")]
    Io(std::io::Error),
    /// It is of a format or version that is not read.
    #[error("{0}")]
    Unsupported(String),
    /// A part of it is cut short or makes no sense.
    #[error("{part}: {problem}")]
    Damaged {
        /// The lump, or other part of the file.
        part: String,
        /// What was found there.
        problem: String,
    },
    /// A text file breaks its grammar.
    #[error("line {line}: {problem}")]
    Syntax {
        /// The line, counted from 1.
        line: usize,
        /// What was found there.
        problem: String,
    },
}

impl Cause {
    pub(crate) fn damaged(part: impl Display, problem: impl Display) -> Self {
        Self::Damaged { part: part.to_string(), problem: problem.to_string() }
    }

    pub(crate) fn in_file(self, name: impl AsRef<[u8]>) -> Error {
        Error { file: name.as_ref().to_str_lossy().into_owned(), cause: self }
    }

    pub(crate) fn at_path(self, path: &Path) -> Error {
        Error { file: path.display().to_string(), cause: self }
    }
}

impl From<std::io::Error> for Cause {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error)
    }
}
