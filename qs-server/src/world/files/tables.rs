//! The entity tables of the files that were last written. The bytes are elsewhere, and may change.

use std::ops::Range;

use bstr::BString;
use indexmap::IndexMap;

use super::{EntityTable, Scanner};

/// The oldest tables go first. A game reads a carried file within a level or two.
const MAX_TABLES: usize = 1024;
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone)]
struct Record {
    name: BString,
    table: EntityTable,
    scanner: Scanner,
    /// The part of the file that the table is of, and its checksum.
    span: Range<usize>,
    sum: u64,
}

/// By lower-case name, oldest first.
#[derive(Clone, Default)]
pub(super) struct Tables(IndexMap<Vec<u8>, Record>);

/// FNV-1a, which can go on from where it stopped.
fn sum(before: Option<u64>, bytes: &[u8]) -> u64 {
    let step = |sum: u64, &byte: &u8| (sum ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    bytes.iter().fold(before.unwrap_or(0xcbf2_9ce4_8422_2325), step)
}

impl Tables {
    /// Notes that `bytes` were written from `start` to the end of a file.
    pub(super) fn note(
        &mut self,
        name: &[u8],
        (start, bytes): (usize, &[u8]),
        table: &EntityTable,
        scanner: &Scanner,
    ) {
        let old = self.remove_record(name).filter(|old| old.span.end == start);
        if !table.blocks.is_empty() || scanner.depth > 0 {
            let span = old.as_ref().map_or(start, |old| old.span.start)..start + bytes.len();
            let (sum, table) = (sum(old.map(|old| old.sum), bytes), table.clone());
            self.add(Record { name: name.into(), table, scanner: scanner.clone(), span, sum });
        }
    }

    fn add(&mut self, record: Record) {
        self.0.insert(record.name.to_ascii_lowercase(), record);
        while self.0.len() > MAX_TABLES
            || self.0.values().map(|record| record.table.bytes()).sum::<usize>() > MAX_BYTES
        {
            self.0.shift_remove_index(0);
        }
    }

    fn get(&self, name: &[u8]) -> Option<&Record> {
        self.0.get(&name.to_ascii_lowercase())
    }

    fn remove_record(&mut self, name: &[u8]) -> Option<Record> {
        self.0.shift_remove(&name.to_ascii_lowercase())
    }

    /// Where a file ended when its table was noted.
    pub(super) fn end(&self, name: &[u8]) -> Option<usize> {
        self.get(name).map(|record| record.span.end)
    }

    /// The table of a file with these bytes. It is empty if they are not the ones that were written.
    pub(super) fn of(&self, name: &[u8], bytes: &[u8]) -> EntityTable {
        let fits =
            |it: &&Record| bytes.get(it.span.clone()).is_some_and(|b| sum(None, b) == it.sum);
        self.get(name).filter(fits).map(|record| record.table.clone()).unwrap_or_default()
    }

    /// The table and the scanner with which to go on at the end of a file of `size` bytes.
    pub(super) fn resume(&self, name: &[u8], size: usize) -> (EntityTable, Scanner) {
        let record = self.get(name).filter(|record| record.span.end == size);
        let (table, scanner) =
            record.map(|it| (it.table.clone(), it.scanner.clone())).unwrap_or_default();
        (table, Scanner { seen: size, ..scanner })
    }

    pub(super) fn copy(&mut self, from: &[u8], to: &[u8]) {
        let record = self.get(from).cloned();
        self.remove(to);
        record.into_iter().for_each(|record| self.add(Record { name: to.into(), ..record }));
    }

    pub(super) fn remove(&mut self, name: &[u8]) {
        self.remove_record(name);
    }

    /// Newest first.
    pub(super) fn names(&self) -> impl Iterator<Item = &BString> {
        self.0.values().rev().map(|record| &record.name)
    }
}
