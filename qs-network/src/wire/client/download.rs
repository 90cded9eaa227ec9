//! Fetches files one at a time: by asking for each chunk, or else part after part.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::ClientError;
use crate::protocol::{Download, Refusal};

const CHUNK: usize = Download::CHUNK;
/// How far past the first missing chunk it asks.
const WINDOW: usize = 512;
/// How many chunks one packet asks for.
const PER_PACKET: usize = 16;
/// How long it waits for a chunk before it asks again.
const PATIENCE: Duration = Duration::from_millis(250);

/// A name, and what came of it.
type Outcome = (Vec<u8>, Result<Vec<u8>, Refusal>);

#[derive(Clone, Default)]
pub(super) struct Downloads {
    most: usize,
    /// Each name, with whether only the current level needs it.
    wanted: VecDeque<(Vec<u8>, bool)>,
    current: Option<Transfer>,
    /// Counts the files, so that a late chunk of one is not taken for the next.
    number: u32,
    /// What the server is to be told before anything else.
    line: Option<Vec<u8>>,
}

#[derive(Clone, Default)]
struct Transfer {
    name: Vec<u8>,
    /// Known once a chunked transfer has started.
    size: Option<usize>,
    /// The file, as far as nothing is missing.
    bytes: Vec<u8>,
    /// The chunks after that which have been asked for, by index.
    window: BTreeMap<usize, Chunk>,
}

#[derive(Clone)]
enum Chunk {
    AskedAt(Duration),
    Here(Vec<u8>),
}

impl Downloads {
    pub(super) fn new(most: usize) -> Self {
        Self { most, ..Self::default() }
    }

    pub(super) fn want(&mut self, name: Vec<u8>) {
        self.wanted.push_back((name, false));
    }

    pub(super) fn want_for_level(&mut self, names: Vec<Vec<u8>>) {
        self.wanted.extend(names.into_iter().map(|name| (name, true)));
    }

    pub(super) fn forget_level(&mut self) {
        self.wanted.retain(|(_, is_for_level)| !is_for_level);
    }

    pub(super) fn give_up(&mut self) -> impl Iterator<Item = Vec<u8>> {
        self.wanted.drain(..).map(|(name, _)| name)
    }

    pub(super) fn is_idle(&self) -> bool {
        self.current.is_none() && self.wanted.is_empty()
    }

    pub(super) fn is_current(&self, number: u32) -> bool {
        self.current.is_some() && number == self.number
    }

    /// The next reliable command for the server.
    pub(super) fn next_line(&mut self) -> Option<Vec<u8>> {
        if self.line.is_some() || self.current.is_some() {
            return self.line.take();
        }
        let (name, _) = self.wanted.pop_front()?;
        let line = [b"download \"", &name[..], b"\""].concat();
        // A server takes the number 0 to forbid connectionless chunks.
        self.number = self.number.wrapping_add(1).max(1);
        self.current = Some(Transfer { name, ..Transfer::default() });
        Some(line)
    }

    /// Gives `ask` the unreliable commands for one packet.
    pub(super) fn ask_for_chunks(&mut self, now: Duration, mut ask: impl FnMut(&[u8])) {
        let Some(Transfer { size: Some(size), bytes, window, .. }) = &mut self.current else {
            return;
        };
        let percent = bytes.len() as u64 * 100 / (*size).max(1) as u64;
        let mut left = PER_PACKET;
        for index in (bytes.len() / CHUNK..size.div_ceil(CHUNK)).take(WINDOW) {
            match window.get(&index) {
                _ if left == 0 => break,
                Some(Chunk::Here(_)) => {}
                Some(&Chunk::AskedAt(then)) if now.saturating_sub(then) < PATIENCE => {}
                _ => {
                    window.insert(index, Chunk::AskedAt(now));
                    ask(format!("nextdl {index} {percent} {}", self.number).as_bytes());
                    left -= 1;
                }
            }
        }
    }

    /// Gives the file that this step ends, if any.
    pub(super) fn receive(
        &mut self,
        step: Download<'_>,
        is_chunked: bool,
    ) -> Result<Option<Outcome>, ClientError> {
        let Some(transfer) = &mut self.current else { return Ok(None) };
        let mut is_whole = false;
        match step {
            Download::Refused { why, .. } => {
                return Ok(self.current.take().map(|it| (it.name, Err(why))));
            }
            Download::Redirect { name } => {
                self.current = None;
                self.wanted.push_front((name.into(), true));
                return Ok(None);
            }
            Download::Start { size, .. } => _ = transfer.size.get_or_insert(size as usize),
            Download::Chunk { index, data } => transfer.add_chunk(index as usize, data),
            Download::Part { percent, data } => {
                transfer.bytes.extend_from_slice(data);
                is_whole = percent == 100;
            }
        }
        if transfer.size.unwrap_or(transfer.bytes.len()) > self.most {
            return Err(ClientError::Limit(self.most, "bytes in a download"));
        }
        if let Some(size) = transfer.size.filter(|&size| transfer.bytes.len() >= size) {
            transfer.bytes.truncate(size);
            (self.line, is_whole) = (Some(format!("nextdl -1 100 {}", self.number).into()), true);
        } else if !is_chunked && !is_whole {
            self.line = Some(b"nextdl".into());
        }
        Ok(self.current.take_if(|_| is_whole).map(|it| (it.name, Ok(it.bytes))))
    }
}

impl Transfer {
    /// Only a chunk that was asked for is kept.
    fn add_chunk(&mut self, index: usize, data: &[u8]) {
        self.window.entry(index).and_modify(|chunk| *chunk = Chunk::Here(data.into()));
        while let Some(first) = self.window.first_entry()
            && let Chunk::Here(data) = first.get()
        {
            self.bytes.extend_from_slice(data);
            first.remove();
        }
    }
}
