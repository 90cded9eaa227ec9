//! Standard output and standard error, and whether anything was lost on the way out.
//!
//! A game goes on whatever becomes of its text and its saves. The command fails at its end.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write, stderr, stdout};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail};
use qs_server::printable;

/// The streams belong to the process, and so does what is known of them.
static FIRST_LOSS: OnceLock<String> = OnceLock::new();
static IS_UNREAD: AtomicBool = AtomicBool::new(false);

/// [`printable`], but for line breaks and tabs.
pub(crate) fn printable_lines(text: &[u8]) -> String {
    let pieces = text.split_inclusive(|byte| b"\n\t".contains(byte)).map(|piece| match piece {
        [start @ .., b'\n'] => printable(start) + "\n",
        [start @ .., b'\t'] => printable(start) + "\t",
        _ => printable(piece),
    });
    pieces.collect()
}

/// Writes a line on stderr. If that fails, there is nobody left to tell.
pub(crate) fn remark(line: impl Display) {
    _ = stderr().write_all(printable_lines(format!("{line}\n").as_bytes()).as_bytes());
}

pub(crate) fn write_console(mut out: impl Write, text: &[u8]) {
    note(out.write_all(text));
}

/// Whether the reader of the console's text has gone, as `head` does.
pub(crate) fn is_unread() -> bool {
    IS_UNREAD.load(Ordering::Relaxed)
}

pub(crate) fn note_loss(what: impl Display) {
    FIRST_LOSS.get_or_init(|| what.to_string());
}

/// Fails with the first loss.
pub(crate) fn finish() -> Result<()> {
    note(stdout().flush());
    FIRST_LOSS.get().map_or(Ok(()), |loss| bail!("{loss}"))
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
