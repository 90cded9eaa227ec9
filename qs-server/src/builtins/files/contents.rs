//! Opening, reading, writing and moving files.

use bstr::ByteSlice;
use quakec_vm::library::StringBuffer;
use quakec_vm::{Entity, Error, Pointer, Rest, Result, Str, to_int};

use crate::builtins::Builtins;
use crate::builtins::engine::describe;
use crate::world::files::{Mode, OpenFile, OpenFiles, Sandboxed, Store};
use crate::world::{Vm, World, cost};

const REFUSED: f32 = -1.0;
const NO_SUCH_FILE: f32 = -5.0;
/// The longest lines that `fgets` and `buf_loadfile` give.
const LINE: usize = 4095;
/// Carriage returns take no room in a line.
const LINE_WITH_RETURNS: usize = 16 * LINE;
const BUFFER_LINE: usize = 8191;

pub(super) fn register(table: &mut Builtins) {
    table.add(110, "fopen", fopen);
    table.add(111, "fclose", |vm: &mut Vm, world: &mut World, handle: f32| {
        find(vm, world, handle).map_or(Ok(()), |file| world.close_file(vm, file))
    });
    table.add(112, "fgets", fgets);
    table.add(113, "fputs", |vm: &mut Vm, world: &mut World, handle: f32, text: Rest| {
        let text = text.text(vm)?;
        write(vm, world, handle, &text).map(drop)
    });
    table.add(535, "buf_loadfile", buf_loadfile);
    table.add(536, "buf_writefile", buf_writefile);
    table.add(606, "writetofile", |vm: &mut Vm, world: &mut World, handle: f32, entity: Entity| {
        let text = describe(vm, entity)?;
        write(vm, world, handle, &text).map(drop)
    });
    table.add(650, "fcopy", fcopy);
    table.add(651, "frename", frename);
    table.add(652, "fremove", fremove);
    table.add(653, "fexists", |vm: &mut Vm, world: &mut World, name: Str| {
        vm.spend(cost::FILE_LOOKUP);
        let store = &world.shared.files;
        let name = Sandboxed::new(vm.text(name)).and_then(|name| name.existing(store));
        name.is_some_and(|name| store.is_loose(&name))
    });
    table.add(0, "fread", fread);
    table.add(0, "fwrite", fwrite);
    table.add(0, "fseek", |vm: &mut Vm, world: &mut World, handle: f32, to: Option<i32>| {
        fseek(vm, world, handle, to.map(i64::from)).map(|offset| offset as i32)
    });
    table.add(0, "fseek64", fseek);
    table.add(0, "fsize", |vm: &mut Vm, world: &mut World, handle: f32, to: Option<i32>| {
        fsize(vm, world, handle, to.map(i64::from)).map(|size| size as i32)
    });
    table.add(0, "fsize64", fsize);
}

/// The open file that a handle names. If there is none, it warns.
fn find(vm: &mut Vm, world: &World, handle: f32) -> Option<usize> {
    let file = world.files.index(handle);
    if file.is_none() {
        vm.warn(format_args!("file {handle} is not open"));
    }
    file
}

/// A name that the program may use. If it may not, it warns.
fn sandboxed(vm: &mut Vm, name: Str) -> Option<Sandboxed> {
    vm.spend(cost::FILE_LOOKUP + cost::scanning(vm.text(name).len()));
    let sandboxed = Sandboxed::new(vm.text(name));
    if sandboxed.is_none() {
        let warning = format!("a program may not use the file \"{}\"", vm.text(name));
        vm.warn(warning);
    }
    sandboxed
}

/// The modes are 0 to read, 1 to append, 2 to write, 3 for a handle to nothing, 4 to read whole,
/// and 5 and 6 to map into memory for reading and for writing, with at least `least` bytes.
fn fopen(vm: &mut Vm, world: &mut World, name: Str, mode: f32, least: Option<f32>) -> Result<f32> {
    let (given, only_reads) = (name, matches!(to_int(mode), 0 | 4 | 5 | 7));
    if only_reads && world.shared.files.is_known_missing(vm.text(given)) {
        return Ok(REFUSED);
    }
    let Some(name) = sandboxed(vm, name).filter(|_| vm.argument_count() > 1) else {
        return Ok(REFUSED);
    };
    let least = usize::try_from(least.map_or(0, to_int)).unwrap_or(0);
    let file = match (to_int(mode), name.existing(&world.shared.files)) {
        (0 | 7, Some(found)) => world.open_to_read(vm, found, Mode::Read)?,
        (1, _) => Some(world.open_to_append(vm, name.own)?),
        (2, _) => Some(world.open_to_write(name.own, Vec::new())?),
        (3, _) => Some(world.add_file(OpenFile::default())?),
        (4, Some(found)) => world.open_to_read(vm, found, Mode::Whole)?,
        (mode @ 5, found @ Some(_)) | (mode @ 6, found) => {
            let file = found.map(|found| world.file_contents(vm, &found)).transpose()?;
            let Some(file) = file.unwrap_or(Some(Default::default())) else { return Ok(REFUSED) };
            let size = file.bytes.len().max(least);
            // The last byte ends the block when it is read as a string.
            vm.spend(cost::copying(size));
            let block = vm.allocate(size + 1)?;
            vm.write_bytes(block, 0, &file.bytes)?;
            let mode = Mode::Mapped { block, size, writable: mode == 6 };
            Some(world.add_file(OpenFile { name: name.own, mode, ..OpenFile::default() })?)
        }
        (_, None) => None,
        _ => return Ok(REFUSED),
    };
    if file.is_none() {
        world.shared.files.note_missing(vm.text(given));
    }
    Ok(file.map_or(REFUSED, OpenFiles::handle))
}

/// Appends the first line of `text`, and gives how many bytes that took. Carriage returns are
/// dropped, and a NUL becomes two other bytes. As in FTE, the byte that does not fit is lost.
fn take_line(text: &[u8], line: &mut Vec<u8>) -> usize {
    let is_plain = |byte: &&u8| !matches!(byte, b'\n' | b'\r' | 0);
    let (plain, rest) = text.split_at(text.iter().take(LINE).take_while(is_plain).count());
    line.extend_from_slice(plain);
    let end = rest.iter().position(|byte| {
        let piece: &[u8] = match byte {
            b'\n' => return true,
            b'\r' => b"",
            0 => b"\xc0\x80",
            _ => std::slice::from_ref(byte),
        };
        let fits = line.len() + piece.len() <= LINE;
        line.extend_from_slice(if fits { piece } else { b"" });
        !fits
    });
    end.map_or(text.len(), |end| plain.len() + end + 1)
}

/// Null at the end of the file.
fn fgets(vm: &mut Vm, world: &mut World, handle: f32) -> Result<Str> {
    let Some(index) = find(vm, world, handle) else { return Ok(Str::NULL) };
    let (file, mut taken) = (world.loaded_file(vm, index, LINE_WITH_RETURNS)?, 0);
    let line = match file.mode {
        Mode::Mapped { block, .. } => return Ok(Str::from_bits(block.to_bits())),
        _ if file.rest().is_empty() => Str::NULL,
        Mode::Whole => {
            vm.spend(cost::copying(file.bytes.len()));
            return vm.new_string(&*file.bytes);
        }
        _ => vm.build_string(|_, line| taken = take_line(file.rest(), line))?,
    };
    vm.spend(cost::scanning(taken));
    world.consume(vm, index, taken);
    Ok(line)
}

fn write(vm: &mut Vm, world: &mut World, handle: f32, bytes: &[u8]) -> Result<usize> {
    find(vm, world, handle).map_or(Ok(0), |file| world.write_file(vm, file, bytes))
}

fn byte_count(size: i32) -> Result<usize> {
    usize::try_from(size).map_err(|_| Error::refused(format_args!("{size} is not a size")))
}

fn fwrite(
    vm: &mut Vm,
    world: &mut World,
    handle: f32,
    from: Pointer,
    size: i32,
    offset: Option<i32>,
) -> Result<i32> {
    if byte_count(size)? > Store::MAX_FILE_BYTES {
        return Err(Error::limit("bytes in a written file", Store::MAX_FILE_BYTES));
    }
    vm.spend(cost::copying(size as usize));
    let mut bytes = vec![0; size as usize];
    vm.read_bytes(from, offset.unwrap_or(0), &mut bytes)?;
    Ok(write(vm, world, handle, &bytes)? as i32)
}

fn fread(
    vm: &mut Vm,
    world: &mut World,
    handle: f32,
    to: Pointer,
    size: i32,
    offset: Option<i32>,
) -> Result<i32> {
    let size = byte_count(size)?;
    let Some(index) = find(vm, world, handle).filter(|_| size > 0) else { return Ok(0) };
    let file = world.loaded_file(vm, index, size)?;
    if file.mode != Mode::Read {
        vm.warn("fread: the file is not open for reading");
        return Ok(0);
    }
    let count = size.min(file.rest().len());
    vm.write_bytes(to, offset.unwrap_or(0), &file.rest()[..count])?;
    world.consume(vm, index, count);
    Ok(count as i32)
}

/// Gives the offset from before the move.
fn fseek(vm: &mut Vm, world: &mut World, handle: f32, to: Option<i64>) -> Result<i64> {
    let Some(index) = find(vm, world, handle) else { return Ok(-1) };
    let file = world.loaded_file(vm, index, 0)?;
    let to = to.and_then(|to| usize::try_from(to).ok()).unwrap_or(file.offset);
    Ok(std::mem::replace(&mut file.offset, to) as i64)
}

/// Gives the size from before the change. Only a file that is being written can grow.
fn fsize(vm: &mut Vm, world: &mut World, handle: f32, to: Option<i64>) -> Result<i64> {
    let Some(index) = find(vm, world, handle) else { return Ok(-1) };
    let file = world.loaded_file(vm, index, 0)?;
    let before = file.size();
    match (to.and_then(|to| usize::try_from(to).ok()), &mut file.mode) {
        (Some(to), Mode::Mapped { size, .. }) => *size = to.min(*size),
        (Some(to), mode) if to < before || matches!(mode, Mode::Write | Mode::Append) => {
            world.resize_file(vm, index, to)?
        }
        _ => {}
    }
    Ok(before as i64)
}

/// Adds a file's lines to a buffer, and gives whether both exist.
fn buf_loadfile(vm: &mut Vm, world: &mut World, name: Str, buffer: f32) -> Result<bool> {
    let Some(buffer) = StringBuffer::find(vm, buffer) else { return Ok(false) };
    let Some(name) = sandboxed(vm, name).and_then(|name| name.existing(&world.shared.files)) else {
        return Ok(false);
    };
    let Some(bytes) = world.file_contents(vm, &name)?.map(|file| file.bytes) else {
        return Ok(false);
    };
    vm.spend(cost::scanning(bytes.len()));
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        let piece = &rest[..rest.len().min(BUFFER_LINE)];
        let (line, taken) = match piece.find_byte(b'\n') {
            Some(end) => (&piece[..end], end + 1),
            None => (piece, piece.len()),
        };
        buffer.push(vm, line.strip_suffix(b"\r").unwrap_or(line))?;
        rest = &rest[taken..];
    }
    Ok(true)
}

/// Writes a line for each string. As in FTE, with no `count` it stops `start` short of the end.
fn buf_writefile(
    vm: &mut Vm,
    world: &mut World,
    handle: f32,
    buffer: f32,
    start: Option<f32>,
    count: Option<f32>,
) -> Result<bool> {
    let (Some(file), Some(buffer)) = (world.files.index(handle), StringBuffer::find(vm, buffer))
    else {
        return Ok(false);
    };
    let (slots, start) = (buffer.slots(vm), start.map_or(0, to_int));
    let end = match count {
        Some(count) => to_int(start as f32 + count),
        None => (slots.len() as i32).saturating_sub(start),
    };
    vm.spend(slots.len() / 8);
    let mut text = Vec::new();
    for line in slots.take(end.max(0) as usize).skip(start.max(0) as usize).flatten() {
        text.extend_from_slice(line);
        text.push(b'\n');
    }
    world.write_file(vm, file, &text).map(|_| true)
}

fn fcopy(vm: &mut Vm, world: &mut World, from: Str, to: Str) -> Result<f32> {
    let from = sandboxed(vm, from).and_then(|from| from.existing(&world.shared.files));
    let (Some(from), Some(to)) = (from, sandboxed(vm, to)) else { return Ok(REFUSED) };
    Ok(if world.transfer_file(vm, &from, to.own, false)? { 0.0 } else { REFUSED })
}

fn frename(vm: &mut Vm, world: &mut World, from: Str, to: Str) -> Result<f32> {
    let (Some(from), Some(to)) = (sandboxed(vm, from), sandboxed(vm, to)) else {
        return Ok(REFUSED);
    };
    if !world.shared.files.is_loose(&from.own) {
        return Ok(NO_SUCH_FILE);
    }
    let is_done =
        Store::same(&from.own, &to.own) || world.transfer_file(vm, &from.own, to.own, true)?;
    Ok(if is_done { 0.0 } else { REFUSED })
}

fn fremove(vm: &mut Vm, world: &mut World, name: Str) -> Result<f32> {
    let Some(name) = sandboxed(vm, name) else { return Ok(REFUSED) };
    if !world.shared.files.is_loose(&name.own) {
        return Ok(NO_SUCH_FILE);
    }
    world.remove_file(vm, &name.own).map(|()| 0.0)
}
