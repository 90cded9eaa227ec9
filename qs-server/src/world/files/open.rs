//! Opening, reading, writing and closing. A file is held whole, and stored when it is closed.

use std::ops::Range;
use std::sync::Arc;

use bstr::BString;
use quakec_vm::{Entity, Error, Machine, Pointer, Result};

use super::{EntityTable, Scanner, Store, Written};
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
    Write,
    /// Its bytes are a block of the machine's heap.
    Mapped {
        block: Pointer,
        size: usize,
        writable: bool,
    },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct OpenFile {
    pub name: BString,
    pub mode: Mode,
    pub bytes: Arc<Vec<u8>>,
    pub offset: usize,
    pub table: EntityTable,
    pub scanner: Scanner,
}

impl OpenFile {
    pub(crate) fn size(&self) -> usize {
        match self.mode {
            Mode::Mapped { size, .. } => size,
            _ => self.bytes.len(),
        }
    }

    fn memory(&self) -> usize {
        self.bytes.len() + self.table.bytes()
    }

    /// What has not been read.
    pub(crate) fn rest(&self) -> &[u8] {
        self.bytes.get(self.offset..).unwrap_or_default()
    }
}

impl World {
    /// A whole file, which is empty if there is none. A damaged one is an error.
    pub(crate) fn file_contents(&self, machine: &Machine, name: &[u8]) -> Result<Written> {
        let store = &self.shared.files;
        if let Some(file) = store.written(name) {
            machine.spend(cost::copying(file.bytes.len() + file.table.bytes()));
            return Ok(file.clone());
        }
        let bytes = store.read_if_present(name).map_err(Error::refused)?.unwrap_or_default();
        machine.spend(cost::FILE_LOOKUP + cost::scanning(bytes.len()));
        Ok(Written { name: name.into(), bytes: bytes.into(), table: EntityTable::default() })
    }

    fn make_room(&self, bytes: usize) -> Result<()> {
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

    /// Opens a file that exists, in `Read` or `Whole` mode.
    pub(crate) fn open_to_read(
        &mut self,
        machine: &mut Machine,
        name: BString,
        mode: Mode,
    ) -> Result<usize> {
        if mode == Mode::Read && self.shared.files.written(&name).is_none() {
            return self.add_file(OpenFile { name, mode: Mode::Unread, ..OpenFile::default() });
        }
        let Written { name, bytes, table } = self.file_contents(machine, &name)?;
        let index = self.add_file(OpenFile { name, mode, bytes, ..OpenFile::default() })?;
        self.begin_carried(machine, index, table);
        Ok(index)
    }

    /// Opens a file to write after what `start` holds.
    pub(crate) fn open_to_write(&mut self, machine: &Machine, start: Written) -> Result<usize> {
        let Written { name, bytes, mut table } = start;
        machine.spend(cost::scanning(bytes.len()));
        if table.level != self.files.level {
            table = EntityTable { level: self.files.level, ..EntityTable::default() };
        }
        let mut scanner = Scanner::default();
        scanner.scan(&bytes, Entity::WORLD, &mut table);
        self.add_file(OpenFile {
            name,
            mode: Mode::Write,
            offset: bytes.len(),
            bytes,
            table,
            scanner,
        })
    }

    /// An open file, with its bytes loaded.
    pub(crate) fn loaded_file(&mut self, machine: &Machine, index: usize) -> Result<&mut OpenFile> {
        let unread = self.files.open.get(index).filter(|file| file.mode == Mode::Unread);
        let bytes = unread
            .map(|file| self.file_contents(machine, &file.name))
            .transpose()?
            .map(|f| f.bytes);
        bytes.iter().try_for_each(|bytes| self.make_room(bytes.len()))?;
        let file = self.files.open.get_mut(index).ok_or_else(|| Error::refused("no such file"))?;
        if let Some(bytes) = bytes {
            (file.mode, file.bytes) = (Mode::Read, bytes);
        }
        Ok(file)
    }

    /// Moves a file's offset past bytes that the program has read.
    pub(crate) fn consume(&mut self, machine: &mut Machine, index: usize, count: usize) {
        machine.spend(1 + cost::copying(count));
        let Some(file) = self.files.open.get_mut(index) else { return };
        let bytes: Range<usize> = file.offset..file.offset + count;
        file.offset = bytes.end;
        self.follow_read(machine, index, bytes);
    }

    /// Cuts a file that is being written, or pads it with zeros.
    pub(crate) fn resize_file(
        &mut self,
        machine: &Machine,
        index: usize,
        size: usize,
    ) -> Result<()> {
        if size > Store::MAX_FILE_BYTES {
            return Err(Error::limit("bytes in a written file", Store::MAX_FILE_BYTES));
        }
        let growth = size.saturating_sub(self.files.open.get(index).map_or(0, OpenFile::size));
        machine.spend(self.files.open.0.len() / 32 + cost::scanning(growth));
        self.make_room(growth)?;
        let file = self.loaded_file(machine, index)?;
        if size < file.size() {
            machine.spend(file.table.blocks.len() / 8);
            file.table.blocks.retain(|_, block| block.end <= size);
            file.scanner = Scanner { seen: size, ..Scanner::default() };
        }
        Arc::make_mut(&mut file.bytes).resize(size, 0);
        Ok(())
    }

    /// Writes at a file's offset, and gives how many bytes it took.
    pub(crate) fn write_file(
        &mut self,
        machine: &mut Machine,
        index: usize,
        bytes: &[u8],
    ) -> Result<usize> {
        let Some(file) = self.files.open.get_mut(index) else { return Ok(0) };
        machine.spend(1 + cost::copying(bytes.len()));
        let (start, end) = (file.offset, file.offset.saturating_add(bytes.len()));
        match file.mode {
            Mode::Mapped { block, size, writable: true } if start < size => {
                file.offset = end.min(size);
                machine.write_bytes(block, start as i32, &bytes[..file.offset - start])?;
                Ok(file.offset - start)
            }
            Mode::Write => {
                if end > file.size() {
                    self.resize_file(machine, index, end)?;
                }
                let writer = machine.load(self.globals.this);
                let file = self.loaded_file(machine, index)?;
                Arc::make_mut(&mut file.bytes)[start..end].copy_from_slice(bytes);
                file.offset = end;
                file.scanner.scan(&file.bytes, writer, &mut file.table);
                Ok(bytes.len())
            }
            _ => Ok(0),
        }
    }

    /// Closes a file, and stores it if it was open for writing.
    pub(crate) fn close_file(&mut self, machine: &mut Machine, index: usize) -> Result<()> {
        if self.files.is_carried(index) {
            self.end_carried(machine);
        }
        let Some(OpenFile { name, mode, mut bytes, table, .. }) = self.files.open.remove(index)
        else {
            return Ok(());
        };
        match mode {
            Mode::Write => {}
            Mode::Mapped { block, size, writable } => {
                let mut copy = vec![0; if writable { size } else { 0 }];
                machine.read_bytes(block, 0, &mut copy)?;
                machine.free(block);
                if !writable {
                    return Ok(());
                }
                bytes = copy.into();
            }
            _ => return Ok(()),
        }
        self.store_file(machine, Written { name, bytes, table })
    }

    /// Closes what the program left open, as its level stops.
    pub(crate) fn close_files(&mut self, machine: &mut Machine) {
        for index in 0..self.files.open.0.len() {
            if let Err(error) = self.close_file(machine, index) {
                self.shared.log.warn(format_args!("a file that was left open is lost: {error}"));
            }
        }
        self.files.searches.0.clear();
    }

    pub(crate) fn store_file(&mut self, machine: &Machine, file: Written) -> Result<()> {
        pay_to_store(machine, &file)?;
        self.shared.files.write(file)?;
        self.shared.report_file_failures();
        Ok(())
    }

    pub(crate) fn rename_file(
        &mut self,
        machine: &mut Machine,
        from: &[u8],
        name: BString,
    ) -> Result<()> {
        let file = Written { name, ..self.file_contents(machine, from)? };
        pay_to_store(machine, &file)?;
        self.shared.files.rename(from, file)?;
        self.after_removal(machine, from);
        Ok(())
    }

    pub(crate) fn remove_file(&mut self, machine: &mut Machine, name: &[u8]) {
        self.shared.files.remove(name);
        self.after_removal(machine, name);
    }

    /// If the file was a carried one that is being read, the reading ends.
    fn after_removal(&mut self, machine: &mut Machine, name: &[u8]) {
        self.shared.report_file_failures();
        let carried = self.files.carried.as_ref().and_then(|it| self.files.open.get(it.handle));
        if carried.is_some_and(|file| Store::same(&file.name, name)) {
            self.end_carried(machine);
        }
    }
}

fn pay_to_store(machine: &Machine, file: &Written) -> Result<()> {
    machine.spend(cost::FILE_WRITE + cost::scanning(file.bytes.len()));
    if file.bytes.len() > Store::MAX_FILE_BYTES {
        return Err(Error::limit("bytes in a written file", Store::MAX_FILE_BYTES));
    }
    Ok(())
}
