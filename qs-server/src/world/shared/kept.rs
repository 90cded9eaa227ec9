//! What a level has made of the game's files, which the next is likely to need.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Weak};

use qs_assets::{Cache, ModelFile};
use qs_collision::Bounds;
use quakec_vm::Progs;

#[derive(Clone, Default)]
pub(crate) struct Kept {
    pub programs: Cache<Arc<Progs>>,
    pub parsed: Parsed,
    /// The size, the CRC and the block checksum of a `csprogs.dat`, if it exists.
    pub csprogs: Cache<Option<(usize, u16, u32)>>,
    pub models: Cache<ModelFile>,
    pub model_bounds: Cache<Bounds>,
}

impl Kept {
    pub(crate) fn forget_unused(&mut self) {
        self.programs.forget_unused();
        self.csprogs.forget_unused();
        self.models.forget_unused();
        self.model_bounds.forget_unused();
    }
}

/// The programs that some machine has, by the hash of their files. Compiled code is kept only for
/// the same `Arc`, which a [`Cache`] does not give for a loose file.
#[derive(Clone, Default)]
pub(crate) struct Parsed(pub BTreeMap<u64, Weak<Progs>>);

impl Parsed {
    pub(super) fn get<E>(
        &mut self,
        files: [&[u8]; 2],
        parse: impl FnOnce() -> Result<Progs, E>,
    ) -> Result<Arc<Progs>, E> {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(files);
        self.0.retain(|_, progs| progs.strong_count() > 0);
        let known = self.0.get(&hash).and_then(Weak::upgrade);
        let progs = known.map_or_else(|| parse().map(Arc::new), Ok)?;
        self.0.insert(hash, Arc::downgrade(&progs));
        Ok(progs)
    }
}
