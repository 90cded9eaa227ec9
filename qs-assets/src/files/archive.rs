//! Files that come as a set with an index: a pak, a pk3, or memory.
//!
//! A pak is `PACK`, then the offset and length of its directory. Each entry there is a name of
//! 56 bytes, an offset and a length. A pk3 is a zip file.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use bstr::ByteSlice;
use nom::bytes::complete::{tag, take};
use nom::number::complete::le_u32;
use parking_lot::Mutex;
use zip::ZipArchive;

use super::{Files, name};
use crate::Cause;
use crate::binary::{next, records, until_nul};

const PAK_HEADER_SIZE: u64 = 12;
const PAK_ENTRY_SIZE: usize = 64;
const MOST_PAK_ENTRIES: u32 = 1 << 20;
/// Games read small files again and again, so a zip file keeps so many of up to this size inflated.
const SMALL_FILE_SIZE: usize = 8 << 10;
const MOST_SMALL_FILES: usize = 256;
/// Room is made at once for a file of up to this stated size.
const TRUSTED_SIZE: u64 = 32 << 20;

#[derive(Debug)]
pub(super) struct Archive {
    /// By name in lower case: the name as it is spelt, and the file's number in the store.
    index: BTreeMap<Vec<u8>, (Vec<u8>, usize)>,
    store: Store,
}

#[derive(Debug)]
enum Store {
    Pak { file: Mutex<File>, spans: Vec<(u32, u32)> },
    Zip { zip: Mutex<ZipArchive<BufReader<File>>>, small: Mutex<BTreeMap<usize, Vec<u8>>> },
    Memory(Vec<Cow<'static, [u8]>>),
}

impl Archive {
    /// Opens a pak or a zip file, whichever its first bytes say. Links are followed.
    pub(super) fn open(path: &Path) -> Result<Self, Cause> {
        let mut file = File::open(path)?;
        let mut header = Vec::new();
        file.by_ref().take(PAK_HEADER_SIZE).read_to_end(&mut header)?;
        if header.starts_with(b"PACK") {
            return Self::open_pak(file, &header);
        }
        let zip = ZipArchive::new(BufReader::new(file))
            .map_err(|error| Cause::damaged("directory", format!("not a pak file, and {error}")))?;
        let index = index(zip.file_names_raw());
        Ok(Self { index, store: Store::Zip { zip: Mutex::new(zip), small: Mutex::default() } })
    }

    fn open_pak(mut file: File, mut header: &[u8]) -> Result<Self, Cause> {
        let (_, offset, length) = next(&mut header, "header", (tag("PACK"), le_u32, le_u32))?;
        if length / PAK_ENTRY_SIZE as u32 > MOST_PAK_ENTRIES {
            return Err(Cause::damaged("directory", format!("more than {MOST_PAK_ENTRIES} files")));
        }
        let directory = read_span(&mut file, b"directory", (offset, length))?;
        let entry = (take(56_usize), (le_u32, le_u32));
        let (names, spans): (Vec<_>, _) =
            records(&directory, "directory", PAK_ENTRY_SIZE, entry)?.into_iter().unzip();
        let index = index(names.into_iter().map(until_nul));
        Ok(Self { index, store: Store::Pak { file: Mutex::new(file), spans } })
    }

    pub(super) fn in_memory(names: &[impl AsRef<[u8]>], files: Vec<Cow<'static, [u8]>>) -> Self {
        Self { index: index(names.iter().map(AsRef::as_ref)), store: Store::Memory(files) }
    }

    pub(super) fn find(&self, name: &[u8]) -> Option<usize> {
        self.index.get(&name.to_ascii_lowercase()).map(|&(_, number)| number)
    }

    pub(super) fn list(&self, pattern: &[u8]) -> Vec<Vec<u8>> {
        let fixed =
            pattern[..pattern.find_byteset("*?").unwrap_or(pattern.len())].to_ascii_lowercase();
        self.index
            .range(fixed.clone()..)
            .take_while(|(key, _)| key.starts_with(&fixed))
            .filter(|(key, _)| name::matches(pattern, key))
            .map(|(_, (name, _))| name.clone())
            .collect()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.index.values().map(|(name, _)| &name[..])
    }

    pub(super) fn size(&self, number: usize) -> Option<u64> {
        match &self.store {
            Store::Pak { spans, .. } => Some(spans[number].1.into()),
            Store::Zip { zip, .. } => Some(zip.lock().by_index_data(number).ok()?.size()),
            Store::Memory(files) => Some(files[number].len() as u64),
        }
    }

    pub(super) fn read(&self, name: &[u8], number: usize) -> Result<Vec<u8>, Cause> {
        match &self.store {
            Store::Pak { file, spans } => read_span(&mut file.lock(), name, spans[number]),
            Store::Zip { zip, small } => {
                let mut small = small.lock();
                if let Some(bytes) = small.get(&number) {
                    return Ok(bytes.clone());
                }
                let bytes = inflate(&mut zip.lock(), name, number)?;
                if bytes.len() <= SMALL_FILE_SIZE {
                    if small.len() == MOST_SMALL_FILES {
                        small.clear();
                    }
                    small.insert(number, bytes.clone());
                }
                Ok(bytes)
            }
            Store::Memory(files) => Ok(files[number].to_vec()),
        }
    }
}

/// Leaves out folders and names that could not be asked for. Of two alike, the first stays.
fn index<'a>(names: impl Iterator<Item = &'a [u8]>) -> BTreeMap<Vec<u8>, (Vec<u8>, usize)> {
    let mut index = BTreeMap::new();
    for (number, name) in names.enumerate().filter(|(_, name)| !name.ends_with(b"/")) {
        if let Ok(name) = name::clean(name) {
            index.entry(name.to_ascii_lowercase()).or_insert((name, number));
        }
    }
    index
}

fn read_span(file: &mut File, part: &[u8], (offset, length): (u32, u32)) -> Result<Vec<u8>, Cause> {
    if u64::from(offset) + u64::from(length) > file.metadata()?.len() {
        return Err(Cause::damaged(part.as_bstr(), "runs past the end of the file"));
    }
    if u64::from(length) > Files::MAX_FILE_SIZE {
        return Err(Cause::damaged(part.as_bstr(), Cause::TooLarge));
    }
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(offset.into()))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn inflate(
    zip: &mut ZipArchive<BufReader<File>>,
    name: &[u8],
    number: usize,
) -> Result<Vec<u8>, Cause> {
    let name = name.as_bstr();
    let file = zip.by_index(number).map_err(|error| Cause::damaged(name, error))?;
    let size = file.size();
    if size > Files::MAX_FILE_SIZE {
        return Err(Cause::damaged(name, Cause::TooLarge));
    }
    // The stated size is a claim: it bounds the reading, but makes only so much room.
    let mut bytes = Vec::with_capacity(size.min(TRUSTED_SIZE) as usize + 1);
    file.take(size + 1).read_to_end(&mut bytes).map_err(|error| Cause::damaged(name, error))?;
    if bytes.len() as u64 != size {
        return Err(Cause::damaged(name, format!("does not inflate to its stated {size} bytes")));
    }
    Ok(bytes)
}
