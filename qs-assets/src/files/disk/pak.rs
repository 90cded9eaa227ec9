//! A pak: `PACK`, then the offset and length of its directory. Each entry there is a name of
//! 56 bytes, an offset and a length.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use nom::bytes::complete::{tag, take};
use nom::number::complete::le_u32;
use parking_lot::Mutex;

use super::archive::{check_overlap, directory_too_large};
use crate::binary::{next, records, until_nul};
use crate::error::check_size;
use crate::files::index::{Index, Store};
use crate::files::source::Contents;
use crate::{Cause, Result};

pub(super) const MAGIC: &[u8] = b"PACK";
pub(super) const HEADER_SIZE: u64 = 12;
const ENTRY_SIZE: usize = 64;

/// An offset and a length.
type Span = (u32, u32);

struct Pak {
    path: PathBuf,
    file: Mutex<File>,
    spans: Vec<Span>,
}

pub(super) fn open(
    path: &Path,
    mut file: File,
    mut header: &[u8],
    directory_room: u64,
) -> Result<Box<dyn Contents>, Cause> {
    let (_, offset, length) = next(&mut header, "header", (tag(MAGIC), le_u32, le_u32))?;
    if u64::from(length) > directory_room {
        return Err(directory_too_large());
    }
    let directory = read_span(&mut file, b"directory", (offset, length), directory_room)?;
    let entry = (take(56_usize), (le_u32, le_u32));
    let (names, spans): (Vec<_>, Vec<Span>) =
        records(&directory, "directory", ENTRY_SIZE, entry)?.into_iter().unzip();
    check_overlap(file.metadata()?.len(), spans.iter().map(|&(_, length)| length.into()))?;
    let pak = Pak { path: path.into(), file: Mutex::new(file), spans };
    Ok(Index::new(names.into_iter().map(until_nul)).over(pak))
}

impl Store for Pak {
    fn size(&self, number: usize) -> Option<u64> {
        Some(self.spans[number].1.into())
    }

    fn read(&self, number: usize, name: &[u8], limit: u64) -> Result<Vec<u8>> {
        read_span(&mut self.file.lock(), name, self.spans[number], limit)
            .map_err(|cause| cause.at_path(&self.path))
    }

    fn directory_size(&self) -> u64 {
        (self.spans.len() * ENTRY_SIZE) as u64
    }
}

fn read_span(file: &mut File, part: &[u8], span: Span, limit: u64) -> Result<Vec<u8>, Cause> {
    let (offset, length) = (u64::from(span.0), u64::from(span.1));
    if offset + length > file.metadata()?.len() {
        return Err(Cause::damaged(part.as_bstr(), "runs past the end of the file"));
    }
    check_size(length, limit).map_err(|cause| Cause::damaged(part.as_bstr(), cause))?;
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}
