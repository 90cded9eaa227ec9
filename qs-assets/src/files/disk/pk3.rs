//! A pk3, which is a zip file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bstr::ByteSlice;
use parking_lot::Mutex;
use zip::ZipArchive;

use super::archive::{check_overlap, directory_too_large};
use crate::error::check_size;
use crate::files::index::{Index, Store};
use crate::files::source::Contents;
use crate::{Cause, Result};

/// Games read small files again and again, so this many of up to this size are kept inflated.
const SMALL_FILE_SIZE: usize = 8 << 10;
const MOST_SMALL_FILES: usize = 256;
/// Room is made at once for a file of up to this stated size.
const TRUSTED_SIZE: u64 = 32 << 20;
/// The records that end an archive lie within this many bytes of its end, with its comment.
const TAIL_SIZE: u64 = 128 << 10;
const LEAST_ENTRY_SIZE: u64 = 46;

struct Pk3 {
    path: PathBuf,
    zip: Mutex<ZipArchive<Metered>>,
    small: Mutex<BTreeMap<usize, Vec<u8>>>,
    directory_size: u64,
}

pub(super) fn open(
    path: &Path,
    mut file: File,
    directory_room: u64,
) -> Result<Box<dyn Contents>, Cause> {
    let length = file.metadata()?.len();
    if length > directory_room {
        check_zip64_count(&mut file, length, directory_room)?;
    }
    let allowed = directory_room + TAIL_SIZE;
    let left = Arc::new(AtomicU64::new(allowed));
    let zip = ZipArchive::new(Metered { file: BufReader::new(file), left: left.clone() });
    let read = allowed - left.swap(u64::MAX, Relaxed);
    if read == allowed {
        return Err(directory_too_large());
    }
    let zip =
        zip.map_err(|error| Cause::damaged("directory", format!("not a pak file, and {error}")))?;
    let directory_size = read.min(length.saturating_sub(zip.central_directory_start()));
    if directory_size > directory_room {
        return Err(directory_too_large());
    }
    let entries = (0..zip.len()).filter_map(|number| zip.by_index_data(number).ok());
    check_overlap(length, entries.map(|entry| entry.compressed_size()))?;
    let (index, small) = (Index::new(zip.file_names_raw()), Mutex::default());
    Ok(index.over(Pk3 { path: path.into(), zip: Mutex::new(zip), small, directory_size }))
}

/// `zip` makes room for as many files as a ZIP64 record claims, if the whole archive could hold
/// that many. A locator in the tail gives the first place where it looks for the record.
fn check_zip64_count(file: &mut File, length: u64, directory_room: u64) -> Result<(), Cause> {
    let (start, mut tail) = (length.saturating_sub(TAIL_SIZE), Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.take(TAIL_SIZE).read_to_end(&mut tail)?;
    let number = |at: usize| Some(u64::from_le_bytes(*tail.get(at..)?.first_chunk()?));
    let ends_follow = |at: &usize| tail.get(at + 20..at + 24) == Some(b"PK\x05\x06");
    let locators = tail.find_iter(b"PK\x06\x07").filter(ends_follow);
    let Some(first) = locators.filter_map(|at| number(at + 8)).min() else { return Ok(()) };
    let Some(first) = first.checked_sub(start) else {
        return Err(Cause::damaged("directory", "its ZIP64 record is not at its end"));
    };
    let records = tail.find_iter(b"PK\x06\x06").filter(|&at| at as u64 >= first);
    match records.filter_map(|at| number(at + 32)).max() > Some(directory_room / LEAST_ENTRY_SIZE) {
        true => Err(directory_too_large()),
        false => Ok(()),
    }
}

impl Pk3 {
    fn inflate(&self, number: usize, limit: u64) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut zip = self.zip.lock();
        let file = zip.by_index(number)?;
        let size = file.size();
        check_size(size, limit)?;
        // The stated size is a claim: it bounds the reading, but makes only so much room.
        let mut bytes = Vec::with_capacity(size.min(TRUSTED_SIZE) as usize + 1);
        file.take(size + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 != size {
            return Err(format!("does not inflate to its stated {size} bytes").into());
        }
        Ok(bytes)
    }
}

impl Store for Pk3 {
    fn size(&self, number: usize) -> Option<u64> {
        Some(self.zip.lock().by_index_data(number).ok()?.size())
    }

    fn read(&self, number: usize, name: &[u8], limit: u64) -> Result<Vec<u8>> {
        let mut small = self.small.lock();
        if let Some(bytes) = small.get(&number) {
            return Ok(bytes.clone());
        }
        let bytes = (self.inflate(number, limit))
            .map_err(|error| Cause::damaged(name.as_bstr(), error).at_path(&self.path))?;
        if bytes.len() <= SMALL_FILE_SIZE {
            if small.len() == MOST_SMALL_FILES {
                small.clear();
            }
            small.insert(number, bytes.clone());
        }
        Ok(bytes)
    }

    fn directory_size(&self) -> u64 {
        self.directory_size
    }
}

/// A file that gives only so many bytes, since `zip` takes no limit on a directory.
struct Metered {
    file: BufReader<File>,
    left: Arc<AtomicU64>,
}

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.left.load(Relaxed);
        let read = self.file.by_ref().take(left).read(buffer)?;
        self.left.store(left - read as u64, Relaxed);
        Ok(read)
    }
}

impl Seek for Metered {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.file.stream_position()
    }
}
