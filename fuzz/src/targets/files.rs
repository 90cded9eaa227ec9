//! A game's folder: a pak or pk3, the list that orders archives, and the manifest.

use std::io::{Cursor, Write};

use qs_assets::Files;
use zip::write::SimpleFileOptions;

use crate::Target;
use crate::fixtures::{DIVIDER, parts};
use crate::play::shown;

/// The input is an archive, `pak.lst`, `default.fmf`, and a pattern to list.
pub const TARGET: Target = Target { run, seeds };

fn run(input: &[u8]) {
    let [archive, order, manifest, pattern] = parts(input);
    let base = tempfile::tempdir().unwrap();
    std::fs::create_dir(base.path().join("id1")).unwrap();
    let named = [("id1/pak0.pak", archive), ("id1/pak.lst", order), ("default.fmf", manifest)];
    for (name, bytes) in named.into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
        std::fs::write(base.path().join(name), bytes).unwrap();
    }
    let Some(files) = shown(Files::open(base.path(), &[""; 0])) else { return };
    shown(files.read(pattern));
    let names = files.archived().map(|name| name.to_owned()).chain(files.list(pattern));
    for name in names.take(16) {
        if let Some(bytes) = shown(files.read(&name)) {
            assert_eq!(files.size(&name), Some(bytes.len() as u64), "the size of {name}");
        }
    }
}

const FILES: [(&str, &[u8]); 2] =
    [("maps/a.ent", b"{ classname worldspawn }"), ("A.cfg", b"echo echo echo echo echo echo")];
const MANIFEST: &[u8] = b"game \"x\" // c\nname X\nbasegame *id1\ngamedir qw\n-set a 1\n+exec b\nalias c d";

fn seeds() -> Vec<Vec<u8>> {
    let span = |start: usize, length: usize| [start, length].map(|it| (it as u32).to_le_bytes()).concat();
    let (mut data, mut directory) = (Vec::new(), Vec::new());
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (is_large, (name, bytes)) in [false, true].into_iter().zip(FILES) {
        directory.extend(format!("{name:\0<56}").bytes().chain(span(12 + data.len(), bytes.len())));
        data.extend(bytes);
        zip.start_file(name, SimpleFileOptions::default().large_file(is_large)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    let pak = [b"PACK".into(), span(12 + data.len(), directory.len()), data, directory].concat();
    let archives = [pak, zip.finish().unwrap().into_inner()];
    archives.map(|archive| [&archive[..], b"pak0.pak \"b.pk3\"", MANIFEST, b"*/?.e*"].join(DIVIDER)).into()
}
