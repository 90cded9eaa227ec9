//! Values of options, and mistakes in them.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use anyhow::{Context, Result};
use qs_server::qs_network::ViewerId;

/// A mistake in the command line that clap cannot see. It is reported as clap's are.
#[derive(Debug)]
pub(crate) struct Usage(String);

impl Usage {
    pub(crate) fn new(mistake: impl Into<String>) -> Self {
        Self(mistake.into())
    }
}

impl Display for Usage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Usage {}

pub(crate) fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

pub(crate) fn player(text: &str) -> Result<ViewerId> {
    ViewerId::new(text.parse()?).context("players are 1 to 255")
}
