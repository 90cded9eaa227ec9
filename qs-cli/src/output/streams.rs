//! Standard output and standard error, and whether anything was lost on the way out.
//!
//! A game goes on whatever becomes of its text and its saves. The command fails at its end.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write, stderr, stdout};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Result, bail};
use qs_server::printable;

use super::spool::Spool;

/// How long a server that has stopped waits for a reader that takes nothing.
const PATIENCE: Duration = Duration::from_secs(1);

/// The streams belong to the process, and so does what is known of them.
static FIRST_LOSS: OnceLock<String> = OnceLock::new();
static IS_UNREAD: AtomicBool = AtomicBool::new(false);
/// By [`Stream`], once [`never_wait`] has been called.
static SPOOLS: OnceLock<[Arc<Spool>; 2]> = OnceLock::new();

#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Out,
    Err,
}

impl Stream {
    pub(crate) fn shows_colour(self) -> bool {
        let is_terminal = match self {
            Self::Out => stdout().is_terminal(),
            Self::Err => stderr().is_terminal(),
        };
        is_terminal && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty())
    }

    /// Writes console text.
    pub(crate) fn print(mut self, text: &str) {
        note(self.write_all(text.as_bytes()));
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match (SPOOLS.get(), *self) {
            (Some(spools), _) => spools[*self as usize].push(bytes),
            (None, Self::Out) => stdout().write_all(bytes)?,
            (None, Self::Err) => stderr().write_all(bytes)?,
        }
        Ok(bytes.len())
    }

    /// [`finish`] and [`close`] do that.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// From now on no write waits for its reader, as a server's must not. The log says what is dropped.
pub(crate) fn never_wait() {
    let out = |text: &[u8]| note(stdout().write_all(text).and_then(|()| stdout().flush()));
    let log_dropped = |bytes| tracing::warn!(bytes, "part of the log was dropped: nobody read it");
    SPOOLS.get_or_init(|| {
        [
            Spool::start(out, console_dropped),
            Spool::start(|it| _ = stderr().write_all(it), log_dropped),
        ]
    });
}

fn console_dropped(bytes: usize) {
    tracing::warn!(bytes, "console text was dropped: nobody read it");
}

/// [`printable`], but for line breaks and tabs.
fn printable_lines(text: &[u8]) -> String {
    let pieces = text.split_inclusive(|byte| b"\n\t".contains(byte)).map(|piece| match piece {
        [start @ .., b'\n'] => printable(start) + "\n",
        [start @ .., b'\t'] => printable(start) + "\t",
        _ => printable(piece),
    });
    pieces.collect()
}

/// Writes a line on stderr. If that fails, there is nobody left to tell.
pub(crate) fn remark(line: impl Display) {
    _ = Stream::Err.write_all(printable_lines(format!("{line}\n").as_bytes()).as_bytes());
}

/// Whether the reader of the console's text has gone, as `head` does.
pub(crate) fn is_unread() -> bool {
    IS_UNREAD.load(Ordering::Relaxed)
}

pub(crate) fn note_loss(what: impl Display) {
    FIRST_LOSS.get_or_init(|| what.to_string());
}

/// Writes out what waits for stdout, and fails with the first loss.
pub(crate) fn finish() -> Result<()> {
    match SPOOLS.get().map(|[out, _]| out.finish(PATIENCE)) {
        None => note(stdout().flush()),
        Some(0) => {}
        Some(bytes) => console_dropped(bytes),
    }
    FIRST_LOSS.get().map_or(Ok(()), |loss| bail!("{loss}"))
}

/// Writes out what waits for stderr, as the last thing that the process does.
pub(crate) fn close() {
    SPOOLS.get().inspect(|[_, err]| _ = err.finish(PATIENCE));
}

fn note(written: io::Result<()>) {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            IS_UNREAD.store(true, Ordering::Relaxed);
        }
        Err(error) => note_loss(format_args!("cannot write the console's text: {error}")),
        Ok(()) => {}
    }
}
