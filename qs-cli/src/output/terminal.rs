//! Shows a game's text, and how far a run has come.

use std::io::{stderr, stdout};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use qs_server::Output;

use super::streams::{printable_lines, remark, write_console};

/// Shows a game's warnings, and none of its text.
pub(crate) struct Warnings;

impl Output for Warnings {
    fn print(&mut self, _: &[u8]) {}

    fn warn(&mut self, warning: &str) {
        remark(format_args!("warning: {warning}"));
    }
}

/// Console text goes to stdout unless that carries data. Warnings go to stderr, and so does
/// progress if that is a terminal.
#[derive(Clone)]
pub(crate) struct Terminal {
    /// Whether control characters are escaped in console text too.
    pub escapes: bool,
    stdout_is_taken: bool,
    progress: ProgressBar,
    /// The progress line would wipe out the start of a line, so that waits for its end.
    unfinished_line: Vec<u8>,
}

impl Terminal {
    /// A run that is over sooner shows no progress.
    const PATIENCE: Duration = Duration::from_secs(1);
    const MAX_LINE: usize = 4096;

    /// A terminal for a run of `length` in game time, if that is known.
    pub(crate) fn new(stdout_is_taken: bool, length: Option<Duration>) -> Self {
        let (progress, template) = match length {
            Some(length) => (
                ProgressBar::new(length.as_secs()),
                "{bar:30} {pos} of {len} game seconds, {eta} left",
            ),
            None => (ProgressBar::no_length(), "{spinner} {pos} game seconds"),
        };
        progress
            .set_style(ProgressStyle::with_template(template).expect("both templates are valid"));
        Self { escapes: false, stdout_is_taken, progress, unfinished_line: Vec::new() }
    }

    pub(crate) fn show_progress(&self, game_time: Duration) {
        if game_time.as_secs() != self.progress.position()
            && self.progress.elapsed() > Self::PATIENCE
        {
            self.progress.set_position(game_time.as_secs());
        }
    }

    pub(crate) fn clear_progress(&self) {
        self.progress.finish_and_clear();
    }

    /// Writes a line on stderr.
    pub(crate) fn remark(&self, line: &str) {
        self.above_progress(|| remark(line));
    }

    fn write(&self, text: &[u8]) {
        let escaped = self.escapes.then(|| printable_lines(text));
        let text = escaped.as_ref().map_or(text, String::as_bytes);
        self.above_progress(|| match self.stdout_is_taken {
            true => write_console(stderr(), text),
            false => write_console(stdout(), text),
        });
    }

    fn above_progress(&self, write: impl FnOnce()) {
        if self.progress.position() == 0 { write() } else { self.progress.suspend(write) }
    }
}

impl Output for Terminal {
    fn print(&mut self, text: &[u8]) {
        self.unfinished_line.extend_from_slice(text);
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
