//! Writing to open files, closing them, and moving files.

use std::sync::Arc;

use bstr::BString;
use quakec_vm::{Entity, Error, Machine, Result};

use super::{EntityTable, Mode, OpenFile, Scanner, Store, Written};
use crate::world::{World, cost};

fn check_size(bytes: usize) -> Result<()> {
    if bytes > Store::MAX_FILE_BYTES {
        return Err(Error::limit("bytes in a written file", Store::MAX_FILE_BYTES));
    }
    Ok(())
}

impl World {
    /// Opens a file that will replace the one of its name, and starts with `bytes`.
    pub(crate) fn open_to_write(&mut self, name: BString, bytes: Vec<u8>) -> Result<usize> {
        let mut table = EntityTable { level: self.files.level, ..EntityTable::default() };
        let (mut scanner, offset) = (Scanner::default(), bytes.len());
        scanner.scan((0, &bytes), Entity::WORLD, &mut table);
        let (mode, bytes) = (Mode::Write, bytes.into());
        self.add_file(OpenFile { name, mode, offset, bytes, table, scanner, ..OpenFile::default() })
    }

    pub(crate) fn open_to_append(&mut self, machine: &Machine, name: BString) -> Result<usize> {
        let (start, mut table, mut scanner) = self.shared.files.end_of(&name);
        machine.spend(cost::copying(table.bytes()));
        if table.level != self.files.level {
            table = EntityTable { level: self.files.level, ..EntityTable::default() };
            scanner.writer = Entity::WORLD;
        }
        let (mode, offset) = (Mode::Append, start);
        self.add_file(OpenFile {
            name,
            mode,
            start,
            stored: start,
            offset,
            table,
            scanner,
            ..OpenFile::default()
        })
    }

    /// Lets a program read back in a file that it appends to. It does not see others' newer lines.
    pub(super) fn load_stored_part(&mut self, machine: &Machine, index: usize) -> Result<()> {
        let Some(name) = self.files.open.get(index).map(|it| it.name.clone()) else {
            return Ok(());
        };
        let old = self.file_contents(machine, &name)?.unwrap_or_default().bytes;
        self.make_room(old.len())?;
        if let Some(file) = self.files.open.get_mut(index).filter(|it| it.start <= old.len()) {
            file.bytes = [&old[..std::mem::take(&mut file.start)], &file.bytes].concat().into();
        }
        Ok(())
    }

    /// A program that changes what it has not just appended is rewriting the file.
    fn append_to_write(&mut self, machine: &Machine, index: usize) -> Result<()> {
        self.flush_file(index)?;
        let Some(name) = self.files.open.get(index).map(|it| it.name.clone()) else {
            return Ok(());
        };
        let bytes = self.file_contents(machine, &name)?.unwrap_or_default().bytes;
        self.make_room(bytes.len())?;
        if let Some(file) = self.files.open.get_mut(index) {
            (file.mode, file.start, file.scanner.seen) = (Mode::Write, 0, bytes.len());
            file.bytes = bytes;
        }
        Ok(())
    }

    /// Cuts an open file, or pads one that is being written with zeros.
    pub(crate) fn resize_file(
        &mut self,
        machine: &Machine,
        index: usize,
        size: usize,
    ) -> Result<()> {
        if self.files.open.get(index).is_some_and(|it| it.mode == Mode::Append && size < it.stored)
        {
            self.append_to_write(machine, index)?;
        }
        let file = self.loaded_file(machine, index, 0)?;
        if let Some((known, _)) = &mut file.pieces {
            *known = size.min(*known);
            return Ok(());
        }
        file.is_as_loaded = false;
        let (length, growth) = (size.saturating_sub(file.start), size.saturating_sub(file.size()));
        if growth > 0 {
            check_size(length)?;
            self.make_room(growth)?;
        }
        machine.spend(self.files.open.0.len() / 32 + cost::scanning(growth));
        let file = self.loaded_file(machine, index, 0)?;
        if size < file.size() {
            machine.spend(file.table.blocks.len() / 8);
            file.table.blocks.retain(|_, block| block.end <= size);
            file.scanner = Scanner { seen: size, ..Scanner::default() };
        }
        Arc::make_mut(&mut file.bytes).resize(length, 0);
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
            Mode::Write | Mode::Append => {
                file.is_as_loaded = false;
                if file.mode == Mode::Append && start < file.stored {
                    self.append_to_write(machine, index)?;
                }
                if end > self.loaded_file(machine, index, 0)?.size() {
                    self.resize_file(machine, index, end)?;
                }
                let writer = machine.load(self.globals.this);
                let file = self.loaded_file(machine, index, 0)?;
                let place = start - file.start..end - file.start;
                Arc::make_mut(&mut file.bytes)[place].copy_from_slice(bytes);
                file.offset = end;
                file.scanner.scan((file.start, &file.bytes), writer, &mut file.table);
                Ok(bytes.len())
            }
            _ => Ok(0),
        }
    }

    /// Stores what has been appended, so that a log which is never closed loses nothing to a kill.
    pub(crate) fn end_frame_of_files(&mut self) -> Result<()> {
        for index in 0..self.files.open.0.len() {
            let file = self.files.open.get(index);
            if file.is_some_and(|file| file.mode == Mode::Append && file.size() > file.stored) {
                self.flush_file(index)?;
            }
        }
        let uptime = self.shared.console.uptime();
        self.shared.files.next_frame(uptime);
        Ok(())
    }

    fn flush_file(&mut self, index: usize) -> Result<()> {
        let Some(file) = self.files.open.get_mut(index) else { return Ok(()) };
        let (new, marks) = (&file.bytes[file.stored - file.start..], (&file.table, &file.scanner));
        let stored = self.shared.files.append(&file.name, (file.stored, new), marks);
        (file.start, file.stored) = (file.size(), file.size());
        Arc::make_mut(&mut file.bytes).clear();
        self.shared.report_file_failures();
        stored
    }

    /// Closes a file, and stores it if it was open for writing.
    pub(crate) fn close_file(&mut self, machine: &mut Machine, index: usize) -> Result<()> {
        if self.files.is_carried(index) {
            self.end_carried(machine);
        }
        if let Some(file) = self.files.open.get(index).filter(|file| file.mode == Mode::Append) {
            machine.spend(cost::FILE_APPEND + cost::copying(file.bytes.len() + file.table.bytes()));
            self.flush_file(index)?;
        }
        let Some(OpenFile { name, mode, mut bytes, table, scanner, is_as_loaded, .. }) =
            self.files.open.remove(index)
        else {
            return Ok(());
        };
        match mode {
            // The game that was saved went on, and stored more.
            Mode::Write
                if is_as_loaded
                    && self
                        .file_contents(machine, &name)?
                        .is_some_and(|newer| newer.bytes.starts_with(&bytes)) =>
            {
                return Ok(());
            }
            Mode::Write => {}
            Mode::Mapped { block, size, writable } => {
                let mut copy = vec![0; if writable { size } else { 0 }];
                machine.read_bytes(block, 0, &mut copy)?;
                machine.free(block);
                if !writable {
                    return Ok(());
                }
                check_size(size)?;
                bytes = copy.into();
            }
            _ => return Ok(()),
        }
        machine.spend(cost::FILE_WRITE + cost::copying(bytes.len()));
        let stored = self.shared.files.write(Written { name, bytes, table }, &scanner);
        self.shared.report_file_failures();
        stored
    }

    /// Closes what the program left open, as its level stops.
    pub(crate) fn close_files(&mut self, machine: &mut Machine) {
        // The level may be ending at one of the frame's limits.
        let uptime = self.shared.console.uptime();
        self.shared.files.next_frame(uptime);
        for index in 0..self.files.open.0.len() {
            if let Err(error) = self.close_file(machine, index) {
                let loss = format_args!("a file that was left open is lost: {error}");
                self.shared.log.warn_of_loss(loss);
            }
        }
        self.files.searches.0.clear();
    }

    /// Copies or renames a file, and gives whether it could be read.
    pub(crate) fn transfer_file(
        &mut self,
        machine: &mut Machine,
        from: &[u8],
        name: BString,
        moves: bool,
    ) -> Result<bool> {
        machine.spend(cost::FILE_WRITE);
        if !self.shared.files.transfer_on_disk(from, &name, moves)? {
            let Some(file) = self.file_contents(machine, from)? else { return Ok(false) };
            match (moves, Written { name, ..file }) {
                (true, file) => self.shared.files.rename(from, file)?,
                (false, file) => self.shared.files.write(file, &Scanner::default())?,
            }
        }
        self.shared.report_file_failures();
        if moves {
            self.after_removal(machine, from);
        }
        Ok(true)
    }

    pub(crate) fn remove_file(&mut self, machine: &mut Machine, name: &[u8]) -> Result<()> {
        self.shared.files.remove(name)?;
        self.shared.report_file_failures();
        self.after_removal(machine, name);
        Ok(())
    }

    /// If the file was a carried one that is being read, the reading ends.
    fn after_removal(&mut self, machine: &mut Machine, name: &[u8]) {
        let carried = self.files.carried.as_ref().and_then(|it| self.files.open.get(it.handle));
        if carried.is_some_and(|file| Store::same(&file.name, name)) {
            self.end_carried(machine);
        }
    }
}
