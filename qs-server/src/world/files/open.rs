//! A program's open files, and reading them.

use std::ops::Range;
use std::sync::Arc;

use bstr::BString;
use quakec_vm::{Error, Machine, Pointer, Result};

use super::disk::Source;
use super::store::Piece;
use super::{EntityTable, Scanner, Unreadable, Written};
use crate::world::{World, cost};

const MAX_OPEN_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    /// For reading, but not loaded yet: games open large files only to see that they exist.
    Unread,
    #[default]
    Read,
    /// For an `fgets` that gives the whole file.
    Whole,
    /// It replaces the file as it is closed.
    Write,
    /// Its bytes go to the end of the file, as each frame ends.
    Append,
    /// Its bytes are a block of the machine's heap.
    Mapped { block: Pointer, size: usize, writable: bool },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct OpenFile {
    pub name: BString,
    pub mode: Mode,
    /// The file from `start` on.
    pub bytes: Arc<Vec<u8>>,
    pub start: usize,
    /// Of one that is appended to: how much of it has gone to the store.
    pub stored: usize,
    /// Whether it came from a saved game, and has not been written since.
    pub is_as_loaded: bool,
    /// Of a file that is read piece by piece: its size, and where the pieces come from.
    pub pieces: Option<(usize, Source)>,
    pub offset: usize,
    pub table: EntityTable,
    pub scanner: Scanner,
}

impl OpenFile {
    pub(crate) fn size(&self) -> usize {
        match (self.mode, &self.pieces) {
            (Mode::Mapped { size, .. }, _) | (_, &Some((size, _))) => size,
            _ => self.start + self.bytes.len(),
        }
    }

    fn memory(&self) -> usize {
        self.bytes.len() + self.table.bytes()
    }

    /// What is loaded and has not been read.
    pub(crate) fn rest(&self) -> &[u8] {
        let rest = self.bytes.get(self.offset.wrapping_sub(self.start)..).unwrap_or_default();
        &rest[..rest.len().min(self.size().saturating_sub(self.offset))]
    }

    fn lacks(&self, count: usize) -> bool {
        let wanted = count.min(self.size().saturating_sub(self.offset));
        self.mode == Mode::Unread || self.pieces.is_some() && self.rest().len() < wanted
    }
}

impl World {
    /// A whole file. `None` if there is none, or if it is barred, which is told of as a loss.
    pub(crate) fn file_contents(
        &mut self,
        machine: &Machine,
        name: &[u8],
    ) -> Result<Option<Written>> {
        let file = self.unless_barred(self.shared.files.contents(name))?;
        let bytes = file.as_ref().map_or(0, |file| file.bytes.len() + file.table.bytes());
        machine.spend(self.shared.files.cost_of_reading(name, bytes));
        Ok(file)
    }

    fn unless_barred<T>(&mut self, read: Result<Option<T>, Unreadable>) -> Result<Option<T>> {
        read.or_else(|problem| match problem {
            Unreadable::Damaged(cause) => Err(Error::refused(cause)),
            Unreadable::Barred(cause) => {
                self.shared.log.warn_of_loss(cause);
                Ok(None)
            }
        })
    }

    pub(super) fn make_room(&self, bytes: usize) -> Result<()> {
        let held: usize = self.files.open.0.iter().flatten().map(OpenFile::memory).sum();
        if held.saturating_add(bytes) > MAX_OPEN_BYTES {
            return Err(Error::limit("bytes in open files", MAX_OPEN_BYTES));
        }
        Ok(())
    }

    pub(crate) fn add_file(&mut self, file: OpenFile) -> Result<usize> {
        self.make_room(file.memory())?;
        self.files.open.add("open files", file)
    }

    /// Opens a file that exists, in `Read` or `Whole` mode. `None` if it cannot be read after all.
    pub(crate) fn open_to_read(
        &mut self,
        machine: &mut Machine,
        name: BString,
        mode: Mode,
    ) -> Result<Option<usize>> {
        let store = &self.shared.files;
        if mode == Mode::Read && !store.has_table(&name) {
            let is_fixed = store.is_fixed(&name);
            let index =
                self.add_file(OpenFile { name, mode: Mode::Unread, ..OpenFile::default() })?;
            // What is read is the file as it was opened, whatever takes its name.
            if is_fixed || self.load_piece(machine, index, 0)? {
                return Ok(Some(index));
            }
            self.files.open.remove(index);
            return Ok(None);
        }
        let Some(Written { name, bytes, table }) = self.file_contents(machine, &name)? else {
            return Ok(None);
        };
        let index = self.add_file(OpenFile { name, mode, bytes, ..OpenFile::default() })?;
        self.begin_carried(machine, index, table);
        Ok(Some(index))
    }

    /// An open file, with the next `count` bytes loaded.
    pub(crate) fn loaded_file(
        &mut self,
        machine: &Machine,
        index: usize,
        count: usize,
    ) -> Result<&mut OpenFile> {
        match self.files.open.get(index) {
            Some(file) if file.lacks(count) => _ = self.load_piece(machine, index, count)?,
            Some(file) if file.mode == Mode::Append && file.offset < file.start && count > 0 => {
                self.load_stored_part(machine, index)?;
            }
            _ => {}
        }
        self.files.open.get_mut(index).ok_or_else(|| Error::refused("no such file"))
    }

    /// Gives whether the file was there. If it was not, it is at its end.
    fn load_piece(&mut self, machine: &Machine, index: usize, count: usize) -> Result<bool> {
        let Some(file) = self.files.open.get_mut(index) else { return Ok(false) };
        let (known_size, mut source) = file.pieces.take().unzip();
        let known_size = known_size.unwrap_or(usize::MAX);
        let piece = self.shared.files.piece(&file.name, (file.offset, count), &mut source);
        let piece = self.unless_barred(piece)?;
        let is_there = piece.is_some();
        let Piece { start, bytes, size } = piece.unwrap_or_default();
        self.make_room(bytes.len())?;
        let Some(file) = self.files.open.get_mut(index) else { return Ok(false) };
        machine.spend(self.shared.files.cost_of_reading(&file.name, bytes.len()));
        file.pieces = (start > 0 || bytes.len() != size || known_size < size)
            .then(|| (size.min(known_size), source.flatten()));
        (file.mode, file.start, file.bytes) = (Mode::Read, start, bytes);
        Ok(is_there)
    }

    /// Moves a file's offset past bytes that the program has read.
    pub(crate) fn consume(&mut self, machine: &mut Machine, index: usize, count: usize) {
        machine.spend(1 + cost::copying(count));
        let Some(file) = self.files.open.get_mut(index) else { return };
        let bytes: Range<usize> = file.offset..file.offset + count;
        file.offset = bytes.end;
        self.follow_read(machine, index, bytes);
    }
}
