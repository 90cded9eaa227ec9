//! Why a client stopped.

use bstr::BString;
use qs_network::wire::ClientError;

/// The result of something that can stop a client.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a client stopped, or could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// CSQC failed, or a file that it needs cannot be used. The former has the QuakeC stack.
    #[error(transparent)]
    Game(#[from] qs_server::Error),
    /// CSQC's calls of one frame took more than this many runaway counts together.
    #[error("runaway CSQC: more than {0} loops and calls in one frame")]
    Runaway(u64),
    /// The connection ended.
    #[error("{problem}{}", after.as_ref().map(|it| format!(", after {it}")).unwrap_or_default())]
    #[non_exhaustive]
    Connection {
        /// Why.
        problem: ClientError,
        /// What CSQC had just read, if that may be why the rest is illegible.
        after: Option<String>,
    },
    /// It has no copy of the server's CSQC.
    #[error("{file}: {problem}")]
    #[non_exhaustive]
    Program {
        /// The program's file.
        file: BString,
        /// Why not.
        problem: &'static str,
    },
    /// The server sent something for a function that the CSQC lacks.
    #[error("the server sent {what}, and the CSQC has no `{function}`")]
    #[non_exhaustive]
    NoFunction {
        /// What came.
        what: &'static str,
        /// Which function reads it.
        function: &'static str,
    },
    /// No protocol has this name.
    #[error("there is no protocol `{0}`")]
    Protocol(String),
    /// There are more clients than a game can have.
    #[error("a game can have 255 players")]
    TooMany,
    /// A client's recording cannot be played.
    #[error("{0}")]
    Recording(String),
    /// A socket failed.
    #[error(transparent)]
    Socket(#[from] std::io::Error),
}

impl From<quakec_vm::Error> for Error {
    fn from(error: quakec_vm::Error) -> Self {
        Self::Game(error.into())
    }
}
