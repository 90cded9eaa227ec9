//! Why a server cannot start or go on.

pub(crate) mod recording;

use bstr::BString;

/// The result of starting or running a game.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a server cannot start or go on. Its message is whole: it has the cause's own, and a
/// program's QuakeC stack.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Cause>);

/// What an [`Error`] is about.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The program stopped with a fault.
    #[error(transparent)]
    Program(#[from] quakec_vm::Error),
    /// A file or folder is missing or damaged.
    #[error(transparent)]
    File(#[from] qs_assets::Error),
    /// The program's file is damaged, or of another kind.
    #[error("{file}: {problem}")]
    #[non_exhaustive]
    BadProgram {
        /// The file's name in the game.
        file: BString,
        /// What is wrong with it.
        problem: quakec_vm::LoadError,
    },
    /// The folder for written files cannot be used.
    #[error("data folder {}: {problem}", path.display())]
    #[non_exhaustive]
    DataFolder {
        /// The folder.
        path: std::path::PathBuf,
        /// What is wrong with it.
        problem: std::io::Error,
    },
    /// A map, or the file that replaces its entities, does not even have a world.
    #[error("{0}: there are no entities")]
    NoEntities(BString),
    /// `save` failed. Any earlier save of that name is intact.
    #[error("cannot save {name:?}: {problem}")]
    #[non_exhaustive]
    CannotSave {
        /// The save's name.
        name: BString,
        /// Why not.
        problem: String,
    },
    /// `load` refused a save.
    #[error("cannot load {name:?}: {problem}")]
    #[non_exhaustive]
    CannotLoad {
        /// The save's name.
        name: BString,
        /// Why not.
        problem: String,
    },
    /// A recording cannot be written, read or played as it was recorded.
    #[error("{name}: {problem}")]
    #[non_exhaustive]
    Recording {
        /// Its file.
        name: String,
        /// What is wrong.
        problem: recording::Problem,
    },
    /// An address cannot be listened on.
    #[error("cannot listen on {address}: {problem}")]
    #[non_exhaustive]
    Listen {
        /// The address.
        address: std::net::SocketAddr,
        /// What the system said.
        problem: std::io::Error,
    },
    /// The system cannot wait for datagrams.
    #[error("cannot wait for the network: {0}")]
    Network(std::io::Error),
    /// A served game is told to keep somebody out in a way that qs cannot follow.
    #[error("cannot start without a guard that is asked for: {0}")]
    Unguarded(String),
    /// The console refused something that the server needs.
    #[error(transparent)]
    Console(#[from] crate::console::Error),
    /// The console's text ended without starting a level.
    #[error("no level was started: name one with `+map NAME`")]
    NoMap,
    /// There are more players than `sv_playerslots` allows.
    #[error("{players} players do not fit in {slots} player slots (sv_playerslots)")]
    #[non_exhaustive]
    TooManyPlayers {
        /// How many were asked for.
        players: u32,
        /// How many fit.
        slots: u32,
    },
}

impl Error {
    /// What went wrong.
    pub fn cause(&self) -> &Cause {
        &self.0
    }
}

impl<T: Into<Cause>> From<T> for Error {
    #[cold]
    fn from(cause: T) -> Self {
        Self(Box::new(cause.into()))
    }
}
