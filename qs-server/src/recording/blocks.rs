//! The file around a recording's entries. Numbers are little-endian.
//!
//! ```text
//! file:  | "QSRECORD" | version: u32 | block | block | …
//! block: | length: u32 | its complement: u32 | whole entries in postcard, in zlib
//! ```
//!
//! Each block stands alone, so a kill costs only the one that was being filled. The blocks up to
//! any point unpack to at most [`most_unpacked`], so a small file is quick to read.

use std::io::{self, Read, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::bufread::ZlibDecoder;
use flate2::write::ZlibEncoder;

use super::Problem;
use super::format::{Entry, VERSION};

pub(crate) const MAGIC: &[u8; 8] = b"QSRECORD";
const PREAMBLE: usize = MAGIC.len() + 4;
pub(crate) const MAX_FILE: usize = 1 << 30;
/// What can come between two frames, before compression. It bounds a replay's memory.
const MAX_FRAME_BYTES: usize = 384 << 20;
const MAX_FRAME_ENTRIES: usize = 1 << 20;
const MAX_ENTRY: usize = 128 << 20;
const FULL_BLOCK: usize = 1 << 20;
const MAX_RATIO: u64 = 32;

/// What the first `bytes` of a file may unpack to.
fn most_unpacked(bytes: usize) -> u64 {
    FULL_BLOCK as u64 + MAX_RATIO * bytes as u64
}

pub(crate) fn check_size(bytes: usize) -> Result<(), Problem> {
    if bytes > MAX_FILE { Err(Problem::Limit { what: "bytes", limit: MAX_FILE }) } else { Ok(()) }
}

/// Counts the entries since the last frame, and their bytes.
#[derive(Clone, Default)]
struct Backlog(usize, usize);

impl Backlog {
    fn add(&mut self, entry: &Entry, bytes: usize) -> Result<(), Problem> {
        *self = match entry {
            Entry::Frame { .. } => Self::default(),
            _ => Self(self.0 + 1, self.1 + bytes),
        };
        if bytes > MAX_ENTRY {
            return Err(Problem::Limit { what: "bytes in an entry", limit: MAX_ENTRY });
        } else if self.0 > MAX_FRAME_ENTRIES {
            return Err(Problem::Limit { what: "entries in a frame", limit: MAX_FRAME_ENTRIES });
        } else if self.1 > MAX_FRAME_BYTES {
            return Err(Problem::Limit { what: "bytes in a frame", limit: MAX_FRAME_BYTES });
        }
        Ok(())
    }
}

fn store(contents: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(contents)?;
    encoder.finish()
}

fn framed(packed: &[u8]) -> Vec<u8> {
    let length = packed.len() as u32;
    [&length.to_le_bytes()[..], &(!length).to_le_bytes(), packed].concat()
}

/// A block whose length follows from that of its entries, whatever they hold.
pub(crate) fn stored_block(entries: &[Entry]) -> io::Result<Vec<u8>> {
    let contents =
        entries.iter().try_fold(Vec::new(), |out, entry| postcard::to_extend(entry, out));
    Ok(framed(&store(&contents.map_err(io::Error::other)?)?))
}

pub(crate) struct Writer {
    out: Box<dyn Write + Send>,
    written: usize,
    unpacked: u64,
    block: Vec<u8>,
    encoder: ZlibEncoder<Vec<u8>>,
    backlog: Backlog,
}

impl Writer {
    pub(crate) fn new(out: Box<dyn Write + Send>) -> Self {
        let encoder = ZlibEncoder::new(Vec::new(), Compression::default());
        Self {
            out,
            written: 0,
            unpacked: 0,
            block: Vec::new(),
            encoder,
            backlog: Backlog::default(),
        }
    }

    pub(crate) fn add(&mut self, entry: &Entry) -> Result<(), Problem> {
        let before = self.block.len();
        postcard::to_io(entry, &mut self.block).map_err(io::Error::other)?;
        if let Err(problem) = self.backlog.add(entry, self.block.len() - before) {
            self.block.truncate(before);
            return self.flush().and(Err(problem));
        }
        if self.block.len() >= FULL_BLOCK { self.flush() } else { Ok(()) }
    }

    pub(crate) fn flush(&mut self) -> Result<(), Problem> {
        if self.block.is_empty() {
            return Ok(());
        }
        self.encoder.write_all(&self.block)?;
        let mut packed = self.encoder.reset(Vec::new())?;
        self.unpacked += self.block.len() as u64;
        if self.unpacked > most_unpacked(self.written + packed.len()) {
            packed = store(&self.block)?;
        }
        self.block.clear();
        self.put(&framed(&packed))
    }

    /// Writes entries as a [`stored_block`], and gives its offset and length.
    pub(crate) fn add_stored(&mut self, entries: &[Entry]) -> Result<(u64, usize), Problem> {
        self.flush()?;
        let block = stored_block(entries)?;
        let share = block.len() / entries.len().max(1);
        entries.iter().try_for_each(|entry| self.backlog.add(entry, share + 1))?;
        self.unpacked += block.len() as u64;
        self.put(&block).map(|()| ((self.written - block.len()) as u64, block.len()))
    }

    fn put(&mut self, block: &[u8]) -> Result<(), Problem> {
        let preamble = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
        let bytes = [if self.written == 0 { &preamble[..] } else { &[] }, block].concat();
        self.written += bytes.len();
        check_size(self.written)?;
        self.out.write_all(&bytes)?;
        Ok(self.out.flush()?)
    }
}

/// A file's entries, up to its end or to a block that is cut short.
#[derive(Clone)]
pub(crate) struct Entries {
    file: Arc<Vec<u8>>,
    pub version: u32,
    /// Where the current block and the next start in `file`.
    start: usize,
    next: usize,
    block: Arc<Vec<u8>>,
    taken: usize,
    unpacked: u64,
    backlog: Backlog,
}

impl Entries {
    pub(crate) fn new(file: Arc<Vec<u8>>) -> Result<Self, Problem> {
        check_size(file.len())?;
        if !MAGIC.iter().zip(file.iter()).all(|(wanted, byte)| wanted == byte) {
            return Err(Problem::NotARecording);
        }
        let version = file.get(MAGIC.len()..).and_then(<[u8]>::first_chunk);
        let version = u32::from_le_bytes(*version.ok_or(Problem::NoStart)?);
        if !(1..=VERSION).contains(&version) {
            return Err(Problem::Version { found: version, known: VERSION });
        }
        let (block, backlog) = Default::default();
        Ok(Self {
            file,
            version,
            start: PREAMBLE,
            next: PREAMBLE,
            block,
            taken: 0,
            unpacked: 0,
            backlog,
        })
    }

    pub(crate) fn damaged(&self) -> Problem {
        Problem::Damaged(self.start)
    }

    pub(crate) fn try_next(&mut self) -> Result<Option<Entry>, Problem> {
        while self.taken == self.block.len() {
            if !self.open_block()? {
                return Ok(None);
            }
        }
        let bytes = &self.block[self.taken..];
        let (entry, rest) = postcard::take_from_bytes(bytes).map_err(|_| self.damaged())?;
        self.taken += bytes.len() - rest.len();
        self.backlog.add(&entry, bytes.len() - rest.len())?;
        Ok(Some(entry))
    }

    fn open_block(&mut self) -> Result<bool, Problem> {
        self.start = self.next;
        let rest = &self.file[self.start..];
        // A power cut can leave zeros in place of a file's end.
        let (&[length, complement, ..], false) =
            (rest.as_chunks().0, rest.iter().all(|&byte| byte == 0))
        else {
            return Ok(false);
        };
        let length = u32::from_le_bytes(length);
        if length != !u32::from_le_bytes(complement) {
            return Err(self.damaged());
        }
        let Some(packed) = rest[8..].get(..length as usize) else { return Ok(false) };
        (self.block, self.taken) = Default::default();
        self.next += 8 + packed.len();
        let allowed = most_unpacked(self.next) - self.unpacked;
        let most = allowed.min((MAX_ENTRY + FULL_BLOCK) as u64);
        let unpacked =
            ZlibDecoder::new(packed).take(most + 1).read_to_end(Arc::make_mut(&mut self.block));
        let unpacked = unpacked.map_err(|_| self.damaged())? as u64;
        if unpacked > allowed {
            let what = "bytes of entries for each of its own";
            return Err(Problem::Limit { what, limit: MAX_RATIO as usize });
        } else if unpacked > most {
            return Err(Problem::Limit { what: "bytes in an entry", limit: MAX_ENTRY });
        }
        self.unpacked += unpacked;
        Ok(true)
    }
}

/// For a file that has been read through once without a problem.
impl Iterator for Entries {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        self.try_next().ok().flatten()
    }
}

#[test]
fn what_comes_between_two_frames_is_limited() {
    let refusal = |count, bytes| {
        let mut backlog = Backlog::default();
        (0..count).try_for_each(|_| backlog.add(&Entry::Close, bytes)).unwrap_err().to_string()
    };
    assert_eq!(refusal(1, MAX_ENTRY + 1), "a recording can have 134217728 bytes in an entry");
    assert_eq!(refusal(4, MAX_ENTRY), "a recording can have 402653184 bytes in a frame");
    assert_eq!(refusal(1 << 21, 1), "a recording can have 1048576 entries in a frame");
}
