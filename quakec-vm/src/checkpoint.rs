//! [`Checkpoint`]: a machine put aside, to go back to.

use std::io::{Read, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;

use crate::kept::Dialect;
use crate::memory::Watches;
use crate::{Builtins, Config, Error, Host, Machine, Progs, Result, Vm, Watch};

/// A machine as it was, packed small. Unlike a [snapshot](Machine::snapshot) it holds the watches and
/// the settings too, so its host need not know that it was ever away. It has no hooks.
pub struct Checkpoint<H> {
    packed: Vec<u8>,
    rest: Rest,
    builtins: Arc<Builtins<H>>,
}

/// What a snapshot lacks.
struct Rest {
    programs: Vec<Arc<Progs>>,
    config: Config,
    dialect: Dialect,
    watches: Watches,
    watch_of_hooks: Option<Watch>,
    free: fixedbitset::FixedBitSet,
}

impl Rest {
    fn of(machine: &Machine) -> Self {
        Self {
            programs: machine.programs().map(|(_, progs)| Arc::clone(progs)).collect(),
            config: machine.config.clone(),
            dialect: machine.kept.dialect,
            watches: machine.core.memory.watches(),
            watch_of_hooks: machine.hooks.watch,
            free: machine.free.clone(),
        }
    }

    fn restore<H: Host>(&self, snapshot: &[u8], builtins: Arc<Builtins<H>>) -> Result<Vm<H>> {
        let mut vm = Vm::restore(snapshot, &self.programs, builtins, &self.config)?;
        (vm.kept.dialect, vm.free) = (self.dialect, self.free.clone());
        vm.core.memory.set_watches(&self.watches);
        vm.hooks.watch = self.watch_of_hooks;
        self.watch_of_hooks.into_iter().for_each(|it| vm.core.memory.entities.empty_watch(it));
        Ok(vm)
    }
}

/// With the `snapshots` feature.
impl<H: Host> Vm<H> {
    /// Puts a copy aside.
    ///
    /// # Errors
    ///
    /// If QuakeC is running.
    pub fn checkpoint(&self) -> Result<Checkpoint<H>> {
        let mut packer = DeflateEncoder::new(Vec::new(), Compression::fast());
        packer.write_all(&self.snapshot()?).map_err(Error::refused)?;
        let mut packed = packer.finish().map_err(Error::refused)?;
        packed.shrink_to_fit();
        Ok(Checkpoint { packed, rest: Rest::of(self), builtins: Arc::clone(&self.builtins) })
    }
}

/// With the `snapshots` feature.
impl Machine {
    /// A copy to look at, which can be made within a call. It has no builtins, and no call is in
    /// progress in it.
    ///
    /// # Errors
    ///
    /// If the system has no room for it.
    pub fn copy(&self) -> Result<Vm<()>> {
        let mut rest = Rest::of(self);
        rest.config.jit = crate::Jit::Off;
        rest.restore(&self.image()?, Arc::default())
    }
}

impl<H: Host> Checkpoint<H> {
    /// The machine as it was.
    ///
    /// # Errors
    ///
    /// If the system has no room for it.
    pub fn restore(&self) -> Result<Vm<H>> {
        let mut snapshot = Vec::new();
        DeflateDecoder::new(&self.packed[..]).read_to_end(&mut snapshot).map_err(Error::refused)?;
        self.rest.restore(&snapshot, Arc::clone(&self.builtins))
    }
}

impl<H> std::fmt::Debug for Checkpoint<H> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Checkpoint").field("bytes", &self.packed.len()).finish_non_exhaustive()
    }
}
