//! Where a game's text goes.

use std::fmt::Display;

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;

use crate::surface::{Entry, Kind};

/// The receiver of a game's text.
pub trait Output: Send {
    /// Shows console text, in whatever pieces the game prints it. It need not be UTF-8, and
    /// [`ConsoleText`](crate::ConsoleText) makes it fit for a terminal.
    fn print(&mut self, text: &[u8]);

    /// Shows one warning, which has no last newline. A repeated one comes once, and again with its
    /// count when the server stops.
    fn warn(&mut self, warning: &str);

    /// Shows a warning that a save or a written file could not be stored, as on a full disk. The
    /// game goes on. By default it is shown as any other.
    fn warn_of_loss(&mut self, warning: &str) {
        self.warn(warning);
    }
}

/// Discards everything.
impl Output for () {
    fn print(&mut self, _: &[u8]) {}

    fn warn(&mut self, _: &str) {}
}

/// Doubles each caret that starts none of DarkPlaces' codes. One at the end may start one in the next print.
fn with_plain_carets(mut text: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    while let Some(&byte) = text.split_off_first() {
        out.push(byte);
        match (byte, text) {
            (b'^', [b'^', ..]) => out.extend(text.split_off_first()),
            (b'^', [] | [b'0'..=b'9' | b'x', ..]) => {}
            (b'^', _) => out.push(byte),
            _ => {}
        }
    }
    out
}

/// An [`Output`] that is told of each warning once.
#[derive(Clone)]
pub(crate) struct Log {
    output: Arc<Mutex<dyn Output>>,
    counts: IndexMap<String, u64>,
    /// How many came after `counts` was full.
    unlisted: u64,
    last_loss: Option<String>,
    /// What has been asked for, and is unsupported.
    pub unsupported: IndexSet<Entry>,
    /// The QuakeC stack that first dropped a player.
    pub first_drop: Vec<quakec_vm::Location>,
    /// Takes console text in place of `output`, while there is one.
    capture: Option<Vec<u8>>,
    /// Text and warnings since `start_copy`, for the remote console. `output` still gets them.
    copy: Option<Vec<u8>>,
    /// Whether the game has only DarkPlaces' colour codes, so that any other caret is itself.
    pub has_plain_carets: bool,
}

impl Default for Log {
    fn default() -> Self {
        Self::new(())
    }
}

impl Log {
    const MAX_KINDS: usize = 4096;
    const MAX_BYTES: usize = 1024;
    const MAX_CAPTURED: usize = 1 << 16;

    pub(crate) fn new(output: impl Output + 'static) -> Self {
        Self {
            output: Arc::new(Mutex::new(output)),
            counts: IndexMap::new(),
            unlisted: 0,
            last_loss: None,
            first_drop: Vec::new(),
            unsupported: IndexSet::new(),
            capture: None,
            copy: None,
            has_plain_carets: false,
        }
    }

    pub(crate) fn print(&mut self, text: impl AsRef<[u8]>) {
        self.add_to_copy(text.as_ref());
        match &mut self.capture {
            Some(kept) => kept.extend(text.as_ref().iter().take(Self::MAX_CAPTURED - kept.len())),
            None if self.has_plain_carets && text.as_ref().contains(&b'^') => {
                self.output.lock().print(&with_plain_carets(text.as_ref()));
            }
            None => self.output.lock().print(text.as_ref()),
        }
    }

    /// Gives the capture that was under way, for [`end_capture`](Self::end_capture) to go on with.
    pub(crate) fn start_capture(&mut self) -> Option<Vec<u8>> {
        self.capture.replace(Vec::new())
    }

    pub(crate) fn end_capture(&mut self, outer: Option<Vec<u8>>) -> Vec<u8> {
        std::mem::replace(&mut self.capture, outer).unwrap_or_default()
    }

    pub(crate) fn start_copy(&mut self) {
        self.copy = Some(Vec::new());
    }

    pub(crate) fn take_copy(&mut self) -> Vec<u8> {
        self.copy.take().unwrap_or_default()
    }

    fn add_to_copy(&mut self, text: &[u8]) {
        if let Some(copy) = &mut self.copy {
            copy.extend(text.iter().take(Self::MAX_CAPTURED - copy.len()));
        }
    }

    /// It is shown however many warnings came before, unless it repeats the last loss.
    pub(crate) fn warn_of_loss(&mut self, warning: impl Display) {
        let warning = self.copied(warning);
        if self.last_loss.as_ref() != Some(&warning) {
            self.output.lock().warn_of_loss(self.last_loss.insert(warning));
        }
    }

    fn copied(&mut self, warning: impl Display) -> String {
        let mut warning = warning.to_string();
        warning.truncate(warning.floor_char_boundary(Self::MAX_BYTES));
        self.add_to_copy(warning.as_bytes());
        self.add_to_copy(b"\n");
        warning
    }

    pub(crate) fn warn(&mut self, warning: impl Display) {
        let warning = self.copied(warning);
        if let Some(count) = self.counts.get_mut(&warning) {
            *count += 1;
        } else if self.counts.len() < Self::MAX_KINDS {
            self.output.lock().warn(&warning);
            self.counts.insert(warning, 1);
        } else {
            self.unlisted += 1;
        }
    }

    /// Warns once in a server's life, with no count. Gives whether this was that once.
    pub(crate) fn warn_of_unsupported(&mut self, entry: Entry) -> bool {
        let is_first = self.unsupported.insert(entry);
        if is_first {
            let warning = self.copied(entry);
            self.output.lock().warn(&warning);
        }
        is_first
    }

    pub(crate) fn warn_if_unsupported(&mut self, kind: Kind, name: &[u8]) {
        if let Some(entry) = kind.unsupported(name) {
            self.warn_of_unsupported(entry);
        }
    }

    /// Reports how often each repeated warning came, and starts counting afresh.
    pub(crate) fn report_repeats(&mut self) {
        self.last_loss = None;
        for (warning, count) in self.counts.drain(..).filter(|(_, count)| *count > 1) {
            self.output.lock().warn(&format!("{warning} ({count} times)"));
        }
        match std::mem::take(&mut self.unlisted) {
            0 => {}
            count => self.output.lock().warn(&format!("{count} more warnings were not shown")),
        }
    }
}
