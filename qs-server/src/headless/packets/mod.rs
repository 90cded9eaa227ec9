//! The packet log: what players are sent, as changes.

mod changes;
mod json;
mod text;

use std::collections::BTreeMap;
use std::io::{self, Write};

use changes::Known;
use qs_runner::{Message, PlayerId};

/// Writes what players are sent. Model names, info keys, stats and ordinary entities appear only
/// where they differ from the player's last.
#[derive(Debug)]
pub struct PacketLog<W> {
    out: W,
    is_readable: bool,
    known: BTreeMap<PlayerId, Known>,
}

impl<W: Write> PacketLog<W> {
    /// A log with one JSON object on a line for each message. `out` should be buffered.
    pub fn new(out: W) -> Self {
        Self { out, is_readable: false, known: BTreeMap::new() }
    }

    /// A log for people and for `diff`, with a line for each decoded protocol message or change.
    pub fn readable(out: W) -> Self {
        Self { is_readable: true, ..Self::new(out) }
    }

    /// Writes one message. The end of a subscription by `quit` or by leaving gives nothing.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn write(&mut self, player: PlayerId, message: &Message) -> io::Result<()> {
        let Some(news) = self.known.entry(player).or_default().follow(message) else {
            return Ok(());
        };
        let write = if self.is_readable { text::write } else { json::write };
        write(&mut self.out, player, &news)
    }

    /// Flushes the writer, and gives it back.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn finish(mut self) -> io::Result<W> {
        self.out.flush().map(|()| self.out)
    }
}
