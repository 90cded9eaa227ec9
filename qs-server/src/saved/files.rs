//! Written and open files, in a saved game.

use std::collections::BTreeMap;

use quakec_vm::{Entity, Pointer};

use super::{Result, v1};
use crate::stored::Bytes;
use crate::world::files::{
    Carried, EntityTable, Handles, Mode, OpenFile, OpenFiles, Scanner, Search, Store, Written,
};

pub(super) type WrittenImage = Vec<(Bytes, Option<(Bytes, v1::EntityTable)>)>;

pub(super) fn written_image(store: &Store) -> Result<WrittenImage> {
    let image = |file: Written| (Bytes::of(&file.bytes[..]), table_image(&file.table));
    let files = store.for_saving()?.into_iter();
    Ok(files.map(|(name, file)| (Bytes(name.into()), file.map(image))).collect())
}

pub(super) fn restore_written(image: WrittenImage, store: &mut Store) -> quakec_vm::Result<()> {
    image.into_iter().try_for_each(|(name, file)| {
        let written = |(bytes, image): (Bytes, _)| Written {
            name: name[..].into(),
            bytes: bytes.0.into(),
            table: table(image),
        };
        store.restore(&name, file.map(written))
    })
}

fn table_image(EntityTable { level, blocks }: &EntityTable) -> v1::EntityTable {
    let blocks = blocks.iter().map(|(entity, block)| (entity.number(), block.clone()));
    v1::EntityTable { level: *level, blocks: blocks.collect() }
}

fn table(v1::EntityTable { level, blocks }: v1::EntityTable) -> EntityTable {
    let blocks = blocks.into_iter().map(|(entity, block)| (Entity::new(entity), block));
    EntityTable { level, blocks: blocks.collect() }
}

pub(crate) fn open_image(
    OpenFiles { level, open, searches, carried }: &OpenFiles,
) -> v1::OpenFiles {
    let search = |Search { names, full_packages }: &Search| {
        (names.iter().map(Bytes::of).collect(), *full_packages)
    };
    v1::OpenFiles {
        level: *level,
        open: open.0.iter().map(|file| file.as_ref().map(file_image)).collect(),
        searches: searches.0.iter().map(|found| found.as_ref().map(search)).collect(),
        carried: carried.as_ref().map(carried_image),
    }
}

pub(crate) fn restore_open(
    v1::OpenFiles { level, open, searches, carried }: v1::OpenFiles,
) -> OpenFiles {
    let search = |(names, full_packages): (Vec<Bytes>, bool)| Search {
        names: names.into_iter().map(|name| name.0.into()).collect(),
        full_packages,
    };
    OpenFiles {
        level,
        open: Handles(open.into_iter().map(|image| image.map(file)).collect()),
        searches: Handles(searches.into_iter().map(|image| image.map(search)).collect()),
        carried: carried.map(restore_carried),
    }
}

fn file_image(file: &OpenFile) -> v1::OpenFile {
    let OpenFile { name, mode, bytes, start: _, pieces, offset, table, scanner } = file;
    // The disk has a large file's bytes, and the running game stores what it has appended.
    let bytes = if pieces.is_some() || *mode == Mode::Append { &[] } else { &bytes[..] };
    let &Scanner { seen, depth, quoted, escaped, start, writer } = scanner;
    v1::OpenFile {
        name: Bytes::of(name),
        mode: match *mode {
            Mode::Unread => v1::Mode::Unread,
            Mode::Read if pieces.is_some() => v1::Mode::Unread,
            Mode::Append => v1::Mode::Append,
            Mode::Read => v1::Mode::Read,
            Mode::Whole => v1::Mode::Whole,
            Mode::Write => v1::Mode::Write,
            Mode::Mapped { block, size, writable } => {
                v1::Mode::Mapped { block: block.to_bits(), size: size as u32, writable }
            }
        },
        bytes: Bytes::of(bytes),
        offset: *offset,
        table: table_image(table),
        scanner: v1::Scanner { seen, depth, quoted, escaped, start, writer: writer.number() },
    }
}

fn file(image: v1::OpenFile) -> OpenFile {
    let v1::Scanner { seen, depth, quoted, escaped, start, writer } = image.scanner;
    OpenFile {
        name: image.name.0.into(),
        start: if matches!(image.mode, v1::Mode::Append) { image.offset } else { 0 },
        pieces: None,
        mode: match image.mode {
            v1::Mode::Unread => Mode::Unread,
            v1::Mode::Read => Mode::Read,
            v1::Mode::Whole => Mode::Whole,
            v1::Mode::Write => Mode::Write,
            v1::Mode::Append => Mode::Append,
            v1::Mode::Mapped { block, size, writable } => {
                Mode::Mapped { block: Pointer::from_bits(block), size: size as usize, writable }
            }
        },
        bytes: image.bytes.0.into(),
        offset: image.offset,
        table: table(image.table),
        scanner: Scanner { seen, depth, quoted, escaped, start, writer: Entity::new(writer) },
    }
}

fn carried_image(carried: &Carried) -> v1::Carried {
    let Carried { handle, table, reader, offset, awaited, restored, placeholders } = carried;
    let held = |entities: &BTreeMap<Entity, (Entity, u32)>| {
        entities.iter().map(|(old, (new, age))| (old.number(), (new.number(), *age))).collect()
    };
    v1::Carried {
        handle: *handle,
        table: table_image(table),
        reader: reader.number(),
        offset: *offset,
        awaited: awaited.map(Entity::number),
        restored: held(restored),
        placeholders: held(placeholders),
    }
}

fn restore_carried(image: v1::Carried) -> Carried {
    let held = |entities: Vec<(u32, v1::Held)>| {
        let entities = entities.into_iter();
        entities.map(|(old, (new, age))| (Entity::new(old), (Entity::new(new), age))).collect()
    };
    Carried {
        handle: image.handle,
        table: table(image.table),
        reader: Entity::new(image.reader),
        offset: image.offset,
        awaited: image.awaited.map(Entity::new),
        restored: held(image.restored),
        placeholders: held(image.placeholders),
    }
}
