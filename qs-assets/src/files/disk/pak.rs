//! A pak: `PACK`, then the offset and length of its directory. Each entry there is a name of
//! 56 bytes, an offset and a length.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use nom::bytes::complete::{tag, take};
use nom::number::complete::le_u32;

use super::members::{Members, Problem, check_overlap};
use crate::Cause;
use crate::binary::{next, records, until_nul};
use crate::error::check_size;
use crate::files::index::Index;
use crate::limits::disk::MAX_DIRECTORY_SIZE;

pub(super) const MAGIC: &[u8] = b"PACK";
pub(super) const HEADER_SIZE: u64 = 12;
const ENTRY_SIZE: usize = 64;

/// An offset and a length.
type Span = (u32, u32);

pub(super) fn directory(
    file: &mut File,
    mut header: &[u8],
) -> Result<(Index, Box<dyn Members>), Cause> {
    let (_, offset, length) = next(&mut header, "header", (tag(MAGIC), le_u32, le_u32))?;
    let directory = read_span(file, (offset, length), MAX_DIRECTORY_SIZE)
        .map_err(|problem| Cause::damaged("directory", problem))?;
    let entry = (take(56_usize), (le_u32, le_u32));
    let (names, spans): (Vec<_>, Vec<Span>) =
        records(&directory, "directory", ENTRY_SIZE, entry)?.into_iter().unzip();
    check_overlap(file.metadata()?.len(), spans.iter().map(|&(_, length)| length.into()))?;
    Ok((Index::new(names.into_iter().map(until_nul)), Box::new(spans)))
}

impl Members for Vec<Span> {
    fn size(&self, number: usize) -> Option<u64> {
        Some(self[number].1.into())
    }

    fn read(&mut self, archive: &mut File, number: usize, limit: u64) -> Result<Vec<u8>, Problem> {
        read_span(archive, self[number], limit)
    }
}

fn read_span(file: &mut File, span: Span, limit: u64) -> Result<Vec<u8>, Problem> {
    let (offset, length) = (u64::from(span.0), u64::from(span.1));
    if offset + length > file.metadata()?.len() {
        return Err("runs past the end of the file".into());
    }
    check_size(length, limit)?;
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}
