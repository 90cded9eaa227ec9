//! Shows a game's text, and how far a run has come.

use std::io::{self, ErrorKind, Write, stderr, stdout};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use qs_server::Output;

/// Text that cannot steer a terminal.
pub fn tame(text: impl AsRef<[u8]>) -> Vec<u8> {
    let tame = |&byte: &u8| if byte < b' ' && !b"\n\t".contains(&byte) { b'?' } else { byte };
    text.as_ref().iter().map(tame).collect()
}

/// Shows a game's warnings, and none of its text.
pub struct Warnings;

impl Output for Warnings {
    fn print(&mut self, _: &[u8]) {}

    fn warn(&mut self, warning: &str) {
        _ = stderr().write_all(&tame(format!("warning: {warning}\n")));
    }
}

/// Console text goes to stdout unless that carries data. Warnings go to stderr, and so does
/// progress if that is a terminal.
#[derive(Clone)]
pub struct Terminal {
    /// Whether console text is [tamed](tame) too.
    pub tames: bool,
    stdout_is_taken: bool,
    progress: ProgressBar,
    failure: Arc<OnceLock<io::Error>>,
    /// The progress line would wipe out the start of a line, so that waits for its end.
    unfinished_line: Vec<u8>,
}

impl Terminal {
    /// A run that is over sooner shows no progress.
    const PATIENCE: Duration = Duration::from_secs(1);
    const MAX_LINE: usize = 4096;

    /// A terminal for a run of `length` in game time, if that is known.
    pub fn new(stdout_is_taken: bool, length: Option<Duration>) -> Self {
        let (progress, template) = match length {
            Some(length) => (
                ProgressBar::new(length.as_secs()),
                "{bar:30} {pos} of {len} game seconds, {eta} left",
            ),
            None => (ProgressBar::no_length(), "{spinner} {pos} game seconds"),
        };
        progress
            .set_style(ProgressStyle::with_template(template).expect("both templates are valid"));
        Self {
            tames: false,
            stdout_is_taken,
            progress,
            failure: Arc::default(),
            unfinished_line: Vec::new(),
        }
    }

    pub fn show_progress(&self, game_time: Duration) {
        if game_time.as_secs() != self.progress.position()
            && self.progress.elapsed() > Self::PATIENCE
        {
            self.progress.set_position(game_time.as_secs());
        }
    }

    pub fn clear_progress(&self) {
        self.progress.finish_and_clear();
    }

    /// Writes a line on stderr.
    pub fn remark(&self, line: &str) {
        self.above_progress(|| _ = stderr().write_all(&tame(format!("{line}\n"))));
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

    fn write(&self, text: &[u8]) {
        self.above_progress(|| {
            self.note(if self.stdout_is_taken {
                stderr().write_all(text)
            } else {
                stdout().write_all(text)
            });
        });
    }

    fn above_progress(&self, write: impl FnOnce()) {
        if self.progress.position() == 0 { write() } else { self.progress.suspend(write) }
    }
}

/// The game goes on whatever becomes of its text.
impl Output for Terminal {
    fn print(&mut self, text: &[u8]) {
        match self.tames {
            true => self.unfinished_line.extend(tame(text)),
            false => self.unfinished_line.extend_from_slice(text),
        }
        if text.ends_with(b"\n") || self.unfinished_line.len() > Self::MAX_LINE {
            self.write(&self.unfinished_line);
            self.unfinished_line.clear();
        }
    }

    fn warn(&mut self, warning: &str) {
        self.remark(&format!("warning: {warning}"));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.write(&self.unfinished_line);
    }
}
