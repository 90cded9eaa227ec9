//! The repository's own files.

use std::path::{Path, PathBuf};

/// A path from the top of the repository.
pub(crate) fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name)
}

pub(crate) fn read(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).expect(name)
}

/// Every file below some folders that has this extension, in the order of their names.
pub(crate) fn all(folders: &[&str], extension: &str) -> Vec<Vec<u8>> {
    let walk = |folder: &&str| walkdir::WalkDir::new(path(folder)).sort_by_file_name();
    let paths = folders.iter().flat_map(walk).map(|entry| entry.unwrap().into_path());
    let wanted = paths.filter(|path| path.extension().is_some_and(|it| it == extension));
    let files: Vec<_> = wanted.map(|path| std::fs::read(path).unwrap()).collect();
    assert!(!files.is_empty(), "no {extension} file in {folders:?}");
    files
}

/// An input that stands for several files has this between them.
pub(crate) const DIVIDER: &[u8] = b"\n%%%%\n";

/// The files of an input. Those that it lacks are empty.
pub(crate) fn parts<const N: usize>(input: &[u8]) -> [&[u8]; N] {
    let mut parts = bstr::ByteSlice::splitn_str(input, N, DIVIDER);
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}
