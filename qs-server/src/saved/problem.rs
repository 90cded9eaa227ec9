//! Why a game cannot be saved or loaded.

use bstr::BString;

use super::format;
use crate::Cause;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error("a name has 1 to 64 letters, digits, hyphens and underscores")]
    BadName,
    #[error("the level is about to change")]
    Leaving,
    #[error("the saves are with a level that is running")]
    Running,
    #[error("there is no such save")]
    Missing,
    #[error("it is not a saved game of qs")]
    NotASave,
    #[error("it has version {0}, and this qs reads up to version {ours}", ours = format::VERSION)]
    Version(u32),
    #[error("it is a text save of version {0}, and qs reads versions 5 and 6")]
    TextVersion(u32),
    #[error("it is cut short")]
    CutShort,
    #[error("it is damaged (bad {0})")]
    Damaged(&'static str),
    #[error("a save can have {limit} {what}")]
    Limit { what: &'static str, limit: usize },
    #[error("it was saved with another {0}")]
    OtherMap(BString),
    #[error("{files}: {error}")]
    Machine { files: BString, error: quakec_vm::Error },
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Server(crate::Error),
}

impl Problem {
    pub(super) fn saving(self, name: &[u8]) -> crate::Error {
        Cause::CannotSave { name: name.into(), problem: self.to_string() }.into()
    }

    pub(super) fn loading(self, name: &[u8]) -> crate::Error {
        Cause::CannotLoad { name: name.into(), problem: self.to_string() }.into()
    }
}

impl From<format::Damaged> for Problem {
    fn from(format::Damaged(what): format::Damaged) -> Self {
        Self::Damaged(what)
    }
}

macro_rules! from_server {
    ($($error:ty),+) => {$(
        impl From<$error> for Problem {
            fn from(error: $error) -> Self {
                Self::Server(error.into())
            }
        }
    )+};
}

from_server!(crate::Error, quakec_vm::Error, qs_assets::Error, crate::console::Error);

pub(super) type Result<T, E = Problem> = std::result::Result<T, E>;

pub(super) fn ensure(possible: bool, what: &'static str) -> Result<()> {
    if possible { Ok(()) } else { Err(Problem::Damaged(what)) }
}
