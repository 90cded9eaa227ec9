//! Written and open files, in a saved game.

use std::collections::BTreeMap;

use quakec_vm::{Entity, Pointer};

use super::{
    Carried, EntityTable, Handles, Mode, OpenFile, OpenFiles, Saved, Scanner, Search, Store,
    Written,
};
use crate::saved_form as format;
use crate::stored::Bytes;

pub(crate) type WrittenImage = Vec<(Bytes, format::File)>;

impl Store {
    pub(crate) fn image(&self) -> crate::Result<WrittenImage> {
        let image = |file: Written, kind: fn(_, _) -> _| {
            (Bytes(file.name.into()), kind(Bytes::of(&file.bytes[..]), table_image(&file.table)))
        };
        let files = self.for_saving()?.into_iter().map(|saved| match saved {
            Saved::Removed(name) => (Bytes(name.into()), format::File::Removed),
            Saved::InMemory(file) => image(file, format::File::InMemory),
            Saved::OnDisk(file) => image(file, format::File::OnDisk),
        });
        Ok(files.collect())
    }

    pub(crate) fn restore_image(&mut self, image: WrittenImage) -> quakec_vm::Result<()> {
        image.into_iter().try_for_each(|(name, file)| {
            let written = |bytes: Bytes, image| Written {
                name: name[..].into(),
                bytes: bytes.0.into(),
                table: table(image),
            };
            self.restore(match file {
                format::File::Removed => Saved::Removed(name[..].into()),
                format::File::InMemory(bytes, table) => Saved::InMemory(written(bytes, table)),
                format::File::OnDisk(bytes, table) => Saved::OnDisk(written(bytes, table)),
            })
        })
    }
}

fn table_image(EntityTable { level, blocks }: &EntityTable) -> format::EntityTable {
    let blocks = blocks.iter().map(|(entity, block)| (entity.number(), block.clone()));
    format::EntityTable { level: *level, blocks: blocks.collect() }
}

fn table(format::EntityTable { level, blocks }: format::EntityTable) -> EntityTable {
    let blocks = blocks.into_iter().map(|(entity, block)| (Entity::new(entity), block));
    EntityTable { level, blocks: blocks.collect() }
}

impl OpenFiles {
    pub(crate) fn image(&self) -> format::OpenFiles {
        let Self { level, open, searches, carried } = self;
        let search = |Search { names, full_packages }: &Search| {
            (names.iter().map(Bytes::of).collect(), *full_packages)
        };
        format::OpenFiles {
            level: *level,
            open: open.0.iter().map(|file| file.as_ref().map(file_image)).collect(),
            searches: searches.0.iter().map(|found| found.as_ref().map(search)).collect(),
            carried: carried.as_ref().map(carried_image),
        }
    }

    pub(crate) fn restore(image: format::OpenFiles) -> Self {
        let format::OpenFiles { level, open, searches, carried } = image;
        let search = |(names, full_packages): (Vec<Bytes>, bool)| Search {
            names: names.into_iter().map(|name| name.0.into()).collect(),
            full_packages,
        };
        Self {
            level,
            open: Handles(open.into_iter().map(|image| image.map(file)).collect()),
            searches: Handles(searches.into_iter().map(|image| image.map(search)).collect()),
            carried: carried.map(restore_carried),
        }
    }
}

fn file_image(file: &OpenFile) -> format::OpenFile {
    let OpenFile {
        name,
        mode,
        bytes,
        start: _,
        stored: _,
        is_as_loaded: _,
        pieces,
        offset,
        table,
        scanner,
    } = file;
    // The disk has a large file's bytes, and the running game stores what it has appended.
    let bytes = if pieces.is_some() || *mode == Mode::Append { &[] } else { &bytes[..] };
    let &Scanner { seen, depth, quoted, escaped, start, writer } = scanner;
    format::OpenFile {
        name: Bytes::of(name),
        mode: match *mode {
            Mode::Unread => format::Mode::Unread,
            Mode::Read if pieces.is_some() => format::Mode::Unread,
            Mode::Append => format::Mode::Append,
            Mode::Read => format::Mode::Read,
            Mode::Whole => format::Mode::Whole,
            Mode::Write => format::Mode::Write,
            Mode::Mapped { block, size, writable } => {
                format::Mode::Mapped { block: block.to_bits(), size: size as u32, writable }
            }
        },
        bytes: Bytes::of(bytes),
        offset: *offset,
        table: table_image(table),
        scanner: format::Scanner { seen, depth, quoted, escaped, start, writer: writer.number() },
    }
}

fn file(image: format::OpenFile) -> OpenFile {
    let format::Scanner { seen, depth, quoted, escaped, start, writer } = image.scanner;
    OpenFile {
        name: image.name.0.into(),
        start: if matches!(image.mode, format::Mode::Append) { image.offset } else { 0 },
        stored: image.offset,
        is_as_loaded: true,
        pieces: None,
        mode: match image.mode {
            format::Mode::Unread => Mode::Unread,
            format::Mode::Read => Mode::Read,
            format::Mode::Whole => Mode::Whole,
            format::Mode::Write => Mode::Write,
            format::Mode::Append => Mode::Append,
            format::Mode::Mapped { block, size, writable } => {
                Mode::Mapped { block: Pointer::from_bits(block), size: size as usize, writable }
            }
        },
        bytes: image.bytes.0.into(),
        offset: image.offset,
        table: table(image.table),
        scanner: Scanner { seen, depth, quoted, escaped, start, writer: Entity::new(writer) },
    }
}

fn carried_image(carried: &Carried) -> format::Carried {
    let Carried { handle, table, reader, offset, awaited, restored, placeholders } = carried;
    let held = |entities: &BTreeMap<Entity, (Entity, u32)>| {
        entities.iter().map(|(old, (new, age))| (old.number(), (new.number(), *age))).collect()
    };
    format::Carried {
        handle: *handle,
        table: table_image(table),
        reader: reader.number(),
        offset: *offset,
        awaited: awaited.map(Entity::number),
        restored: held(restored),
        placeholders: held(placeholders),
    }
}

fn restore_carried(image: format::Carried) -> Carried {
    let held = |entities: Vec<(u32, format::Held)>| {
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
