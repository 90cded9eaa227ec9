//! A pk3, pk4 or kpf, each of which is a zip file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use bstr::ByteSlice;
use zip::ZipArchive;
use zip::read::{ZipArchiveMetadata, ZipReadOptions};

use super::members::{Members, Problem, check_overlap};
use crate::Cause;
use crate::error::check_size;
use crate::files::index::Index;
use crate::limits::disk::MAX_DIRECTORY_SIZE;

/// Games read small files again and again, so this many of up to this size are kept inflated.
const SMALL_FILE_SIZE: usize = 8 << 10;
const MOST_SMALL_FILES: usize = 256;
/// Room is made at once for a file of up to this stated size.
const TRUSTED_SIZE: u64 = 32 << 20;
/// The records that end an archive lie within this many bytes of its end, with its comment.
const TAIL_SIZE: u64 = 128 << 10;
const LEAST_ENTRY_SIZE: u64 = 46;
const TOO_LARGE: Cause = Cause::TooLarge { limit: MAX_DIRECTORY_SIZE };

struct Pk3 {
    directory: Arc<ZipArchiveMetadata>,
    small: BTreeMap<usize, Vec<u8>>,
}

pub(super) fn directory(file: &mut File) -> Result<(Index, Box<dyn Members>), Cause> {
    let length = file.metadata()?.len();
    if length > MAX_DIRECTORY_SIZE {
        check_zip64_count(file, length)?;
    }
    let mut metered = Metered { file: BufReader::new(file), left: MAX_DIRECTORY_SIZE + TAIL_SIZE };
    let read =
        ZipArchive::new(&mut metered).map(|zip| (Index::new(zip.file_names_raw()), zip.metadata()));
    let (index, directory) = read.map_err(|error| match metered.left {
        // The search for the directory of a large file that is cut short ends here too.
        0 => Cause::damaged("directory", format!("it is missing, or {TOO_LARGE}")),
        _ => Cause::damaged("directory", format!("not a pak file, and {error}")),
    })?;
    let entries = (0..directory.len()).filter_map(|number| directory.entry(number).ok());
    check_overlap(length, entries.map(|entry| entry.compressed_size()))?;
    Ok((index, Box::new(Pk3 { directory, small: BTreeMap::new() })))
}

/// `zip` makes room for as many files as a ZIP64 record claims, if the whole archive could hold
/// that many. A locator in the tail gives the first place where it looks for the record.
fn check_zip64_count(file: &mut File, length: u64) -> Result<(), Cause> {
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
    match records.filter_map(|at| number(at + 32)).max()
        > Some(MAX_DIRECTORY_SIZE / LEAST_ENTRY_SIZE)
    {
        true => Err(Cause::damaged("directory", TOO_LARGE)),
        false => Ok(()),
    }
}

impl Pk3 {
    fn inflate(&self, archive: &mut File, number: usize, limit: u64) -> Result<Vec<u8>, Problem> {
        let file = self.directory.entry(number)?.with_reader(archive, ZipReadOptions::new())?;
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

impl Members for Pk3 {
    fn size(&self, number: usize) -> Option<u64> {
        Some(self.directory.entry(number).ok()?.size())
    }

    fn is_link(&self, number: usize) -> bool {
        const KIND: u32 = 0o170_000;
        const LINK: u32 = 0o120_000;
        let mode = self.directory.entry(number).ok().and_then(|entry| entry.unix_mode());
        mode.is_some_and(|mode| mode & KIND == LINK)
    }

    fn read(&mut self, archive: &mut File, number: usize, limit: u64) -> Result<Vec<u8>, Problem> {
        if let Some(bytes) = self.small.get(&number) {
            return Ok(bytes.clone());
        }
        let bytes = self.inflate(archive, number, limit)?;
        if bytes.len() <= SMALL_FILE_SIZE {
            if self.small.len() == MOST_SMALL_FILES {
                self.small.clear();
            }
            self.small.insert(number, bytes.clone());
        }
        Ok(bytes)
    }
}

/// A file that gives only so many bytes, since `zip` takes no limit on a directory.
struct Metered<'a> {
    file: BufReader<&'a mut File>,
    left: u64,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.by_ref().take(self.left).read(buffer)?;
        self.left -= read as u64;
        Ok(read)
    }
}

impl Seek for Metered<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.file.stream_position()
    }
}
