//! Shows a game's text.

use std::io::{self, ErrorKind, Write, stderr, stdout};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};
use qs_server::Output;

/// Console text goes to stdout unless that carries data, and warnings to stderr.
#[derive(Clone)]
pub struct Terminal {
    stdout_is_taken: bool,
    failure: Arc<OnceLock<io::Error>>,
}

impl Terminal {
    pub fn new(stdout_is_taken: bool) -> Self {
        Self { stdout_is_taken, failure: Arc::default() }
    }

    /// Fails if console text was lost, unless its reader had stopped reading.
    pub fn finish(self) -> Result<()> {
        self.note(stdout().flush());
        match self.failure.get() {
            Some(error) => bail!("cannot write the console's text: {error}"),
            None => Ok(()),
        }
    }

    fn note(&self, written: io::Result<()>) {
        if let Some(error) = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
            _ = self.failure.set(error);
        }
    }
}

/// The game goes on whatever becomes of its text.
impl Output for Terminal {
    fn print(&mut self, text: &[u8]) {
        self.note(if self.stdout_is_taken {
            stderr().write_all(text)
        } else {
            stdout().write_all(text)
        });
    }

    fn warn(&mut self, warning: &str) {
        _ = writeln!(stderr(), "warning: {warning}");
    }
}
