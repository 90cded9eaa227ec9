//! Shows a game's text, and how far a run has come.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use qs_server::{ConsoleText, Output, printable};

use super::file::cannot_write;
use super::streams::{Stream, remark};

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
    stream: Stream,
    text: ConsoleText,
    progress: ProgressBar,
    /// What begins each line, and each warning.
    labels: [String; 2],
}

impl Terminal {
    /// A run that is over sooner shows no progress.
    const PATIENCE: Duration = Duration::from_secs(1);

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
        let stream = if stdout_is_taken { Stream::Err } else { Stream::Out };
        Self {
            stream,
            text: ConsoleText::new(stream.shows_colour()),
            progress,
            labels: Default::default(),
        }
    }

    /// The same terminal, for a client's console.
    pub(crate) fn of_player(&self, number: u8, is_labelled: bool) -> Self {
        let (text, mut own) = (ConsoleText::new(self.stream.shows_colour()), self.clone());
        own.text = text;
        if is_labelled {
            own.labels = [format!("[{number}] "), format!("player {number}: ")];
        }
        own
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

    fn write(&self, text: &str) {
        if !text.is_empty() {
            let lines = text.split_inclusive('\n').flat_map(|line| [&self.labels[0], line]);
            self.above_progress(|| self.stream.print(&String::from_iter(lines)));
        }
    }

    fn above_progress(&self, write: impl FnOnce()) {
        if self.progress.position() == 0 { write() } else { self.progress.suspend(write) }
    }
}

impl Output for Terminal {
    fn print(&mut self, text: &[u8]) {
        let lines = self.text.push(text);
        self.write(&lines);
    }

    fn warn(&mut self, warning: &str) {
        self.remark(&format!("warning: {}{warning}", self.labels[1]));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let rest = self.text.finish();
        self.write(&rest);
    }
}

/// A server's console text goes to stdout and perhaps to a file, and its warnings to the log.
pub(crate) struct Logged(ConsoleText, Option<(ConsoleText, File)>);

impl Logged {
    pub(crate) fn new(copy: Option<&Path>) -> Result<Self> {
        let open =
            |path| File::options().append(true).create(true).open(path).context(cannot_write(path));
        let copy = copy.map(open).transpose()?.map(|file| (ConsoleText::new(false), file));
        Ok(Self(ConsoleText::new(Stream::Out.shows_colour()), copy))
    }
}

impl Output for Logged {
    fn print(&mut self, text: &[u8]) {
        Stream::Out.print(&self.0.push(text));
        if let Some(Err(error)) =
            self.1.as_mut().map(|(lines, file)| file.write_all(lines.push(text).as_bytes()))
        {
            tracing::warn!(%error, "qconsole.log ends here");
            self.1 = None;
        }
    }

    fn warn(&mut self, warning: &str) {
        tracing::warn!("{}", printable(warning));
    }
}

impl Drop for Logged {
    fn drop(&mut self) {
        Stream::Out.print(&self.0.finish());
    }
}
