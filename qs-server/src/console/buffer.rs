//! Text that waits to run: what was appended, what was put in front of it, and what is timed.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};

use super::error::{Error, excerpt};
use super::words::{Dialect, skip_blanks, statement_length};

pub(super) const MAX_STATEMENT: usize = 1 << 16;
pub(super) const MAX_BYTES: usize = 8 << 20;
/// How often one alias or file may start while time stands still.
const MAX_STARTS: u32 = 10_000;
/// How many bytes of text may be run, read or listed while time stands still. The rest waits.
pub(super) const MAX_WORK: usize = 16 << 20;
/// What a statement or a timer counts for, beside its text.
const OVERHEAD: usize = 64;

#[derive(Clone, Debug, Default)]
struct Text {
    /// The alias, file or command that put it in front.
    origin: BString,
    bytes: Vec<u8>,
    read: usize,
}

impl Text {
    fn unread(&self) -> &[u8] {
        &self.bytes[self.read..]
    }
}

/// A buffer's text while other text runs.
pub(crate) struct Aside(Text, Vec<Text>);

#[derive(Clone, Debug, Default)]
pub(super) struct Buffer {
    appended: Text,
    /// The last of these runs first.
    inserted: Vec<Text>,
    /// With the time at which each is due, soonest first.
    timers: Vec<(f64, Vec<u8>)>,
    /// The size of all of the above.
    bytes: usize,
    starts: BTreeMap<BString, u32>,
    work: usize,
    waiting: bool,
}

impl Buffer {
    #[cfg(test)]
    pub(crate) fn is_empty(&self) -> bool {
        self.inserted.is_empty() && self.appended.unread().is_empty() && self.timers.is_empty()
    }

    pub(crate) fn is_held(&self) -> bool {
        self.waiting || self.is_spent()
    }

    pub(crate) fn work(&self) -> usize {
        self.work
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.work > MAX_WORK
    }

    pub(crate) fn charge(&mut self, bytes: usize) {
        self.work = self.work.saturating_add(bytes);
    }

    /// Lets as much text run again.
    pub(crate) fn refresh(&mut self) {
        self.work = 0;
    }

    pub(crate) fn wait(&mut self) {
        self.waiting = true;
    }

    /// A frame begins: ends a wait and queues the timers that are due.
    pub(crate) fn advance(&mut self, clock: f64) {
        self.waiting = false;
        self.starts.clear();
        let due = self.timers.partition_point(|(time, _)| *time < clock);
        for (_, text) in self.timers.drain(..due) {
            // The line break keeps it apart from a line that is still unfinished.
            self.appended.bytes.extend([b"\n", &text[..], b"\n"].concat());
            self.bytes -= OVERHEAD - 2;
        }
    }

    pub(crate) fn append(&mut self, text: &[u8]) -> Result<(), Error> {
        self.reserve(text, 0)?;
        self.appended.bytes.extend_from_slice(text);
        Ok(())
    }

    pub(crate) fn set_aside(&mut self) -> Aside {
        Aside(std::mem::take(&mut self.appended), std::mem::take(&mut self.inserted))
    }

    /// Gives the lines that were queued meanwhile and have not run.
    pub(crate) fn bring_back(&mut self, earlier: Aside) -> Vec<u8> {
        let Aside(appended, inserted) = self.set_aside();
        Aside(self.appended, self.inserted) = earlier;
        let mut rest = Vec::new();
        for text in inserted.iter().rev().chain([&appended]).filter(|it| !it.bytes.is_empty()) {
            self.bytes -= text.bytes.len();
            rest.extend([text.unread(), b"\n"].concat());
        }
        rest
    }

    pub(crate) fn defer(&mut self, due: f64, text: &[u8]) -> Result<(), Error> {
        self.reserve(text, OVERHEAD)?;
        // Of two that are due together FTE runs the newer first.
        let place = self.timers.partition_point(|(time, _)| *time < due);
        self.charge(self.timers.len() - place);
        self.timers.insert(place, (due, text.to_vec()));
        Ok(())
    }

    pub(crate) fn clear_timers(&mut self) {
        self.bytes -= self.timers.drain(..).map(|(_, text)| text.len() + OVERHEAD).sum::<usize>();
    }

    /// Puts text in front of all the rest, unless `origin` is caught in a loop.
    pub(crate) fn insert(&mut self, origin: &[u8], text: Vec<u8>) -> Result<(), Error> {
        let origin = BString::from(origin.to_ascii_lowercase());
        let starts = self.starts.entry(origin.clone()).or_default();
        *starts += 1;
        if *starts > MAX_STARTS || (*starts > 2 && self.bytes + text.len() > MAX_BYTES) {
            self.drop_repeats();
            return Err(Error::Runaway(excerpt(&origin)));
        }
        self.reserve(&text, 0)?;
        self.charge(text.len());
        if !text.is_empty() {
            self.inserted.push(Text { origin, bytes: text, read: 0 });
        }
        Ok(())
    }

    /// The next statement that has any words, left in place.
    pub(crate) fn peek(&mut self, dialect: Dialect) -> Option<&[u8]> {
        loop {
            let unread = self.front().unread();
            if unread.is_empty() {
                return None;
            }
            let length = statement_length(unread, dialect);
            if !skip_blanks(&unread[..length]).is_empty() {
                return Some(self.front().unread()[..length].trim_ascii_start());
            }
            self.consume(length);
        }
    }

    /// Takes the next statement that has any words.
    pub(crate) fn pop(&mut self, dialect: Dialect) -> Option<Vec<u8>> {
        let statement = self.peek(dialect)?;
        let statement = statement.strip_suffix(b"\r").unwrap_or(statement).to_vec();
        let length = statement_length(self.front().unread(), dialect);
        self.consume(length);
        Some(statement)
    }

    /// Whether the next statement is `{`.
    pub(crate) fn at_block(&mut self, dialect: Dialect) -> bool {
        self.peek(dialect).is_some_and(|statement| is_lone(b'{', statement))
    }

    /// Takes the statements up to the `}` of an open block. `None` if its text ends first.
    pub(crate) fn pop_until_close(&mut self, dialect: Dialect) -> Option<Vec<u8>> {
        let nesting = self.inserted.len();
        let (mut block, mut depth) = (Vec::new(), 1);
        // An unclosed block must not swallow what comes after its file.
        while self.peek(dialect).is_some() && self.inserted.len() == nesting {
            let statement = self.pop(dialect)?;
            depth += i32::from(is_lone(b'{', &statement)) - i32::from(is_lone(b'}', &statement));
            if depth == 0 {
                return Some(block);
            }
            block.extend(statement);
            block.push(b'\n');
        }
        None
    }

    fn front(&self) -> &Text {
        self.inserted.last().unwrap_or(&self.appended)
    }

    /// Passes over a statement and the byte that ends it.
    fn consume(&mut self, length: usize) {
        let text = self.inserted.last_mut().unwrap_or(&mut self.appended);
        text.read = text.bytes.len().min(text.read + length + 1);
        self.work += length + OVERHEAD;
        if text.read > text.bytes.len() / 2 {
            self.bytes -= text.bytes.drain(..text.read).len();
            text.read = 0;
        }
        self.inserted.pop_if(|text| text.bytes.is_empty());
    }

    fn reserve(&mut self, text: &[u8], extra: usize) -> Result<(), Error> {
        if self.bytes + text.len() + extra > MAX_BYTES {
            return Err(Error::full(text, "the command buffer", MAX_BYTES));
        }
        self.bytes += text.len() + extra;
        Ok(())
    }

    /// Drops what a loop has queued. The file or alias that led into it goes on.
    fn drop_repeats(&mut self) {
        self.charge(self.inserted.len() * OVERHEAD);
        let starts = std::mem::take(&mut self.starts);
        let repeats = |text: &mut Text| starts.get(&text.origin).is_some_and(|&count| count > 2);
        self.bytes -= self.inserted.extract_if(.., repeats).map(|t| t.bytes.len()).sum::<usize>();
    }
}

fn is_lone(brace: u8, statement: &[u8]) -> bool {
    statement.strip_prefix(&[brace]).is_some_and(|rest| skip_blanks(rest).is_empty())
}

/// A file's text, whichever way an editor saved it.
pub(crate) fn plain_text(file: &[u8]) -> Vec<u8> {
    let text = qs_assets::decode_text(file);
    text.replace(if text.contains(&b'\n') { "\r\n" } else { "\r" }, "\n")
}
