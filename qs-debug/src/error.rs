//! Why a tool cannot do as it is asked.

/// The result of a tool's work.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a tool cannot do as it is asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A test, an expression or a command is wrong.
    #[error("{0}")]
    Mistake(String),
    /// The game cannot start, or has failed.
    #[error("{0}")]
    Game(Box<dyn std::error::Error + Send + Sync>),
}

impl From<qs_server::Error> for Error {
    fn from(error: qs_server::Error) -> Self {
        Self::Game(error.into())
    }
}

impl From<qs_client::Error> for Error {
    fn from(error: qs_client::Error) -> Self {
        Self::Game(error.into())
    }
}

impl From<qs_server::headless::ScriptError> for Error {
    fn from(error: qs_server::headless::ScriptError) -> Self {
        Self::Mistake(error.to_string())
    }
}

/// Says that `name` is not known, and which of the `known` is nearest.
pub(crate) fn unknown<T: AsRef<str>>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = T>,
) -> String {
    let start = name.chars().take(64).collect::<String>().to_lowercase();
    // A class's member has a long name, such as `Player::__marmor`.
    let distance = |it: &T| match it.as_ref().to_lowercase() {
        member if member.contains("::") && member.ends_with(&start) => 1,
        other => strsim::osa_distance(&start, &other),
    };
    match known.into_iter().filter(|it| it.as_ref().len() <= 256).min_by_key(distance) {
        Some(nearest) => {
            format!("there is no {what} `{name}`; the nearest is `{}`", nearest.as_ref())
        }
        None => format!("there is no {what} `{name}`"),
    }
}
