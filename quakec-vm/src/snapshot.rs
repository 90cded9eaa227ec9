//! All of a machine's state as bytes, and a machine made from them.

use std::sync::Arc;

use crc::{CRC_64_XZ, Crc};

use crate::image::{damaged, ensure, v1};
use crate::progs::check_total_size;
use crate::{Builtins, Config, Error, Host, Machine, Progs, Result, Str, Vm};

/// Covers all that a program's state can depend on.
fn checksum(progs: &Progs) -> u64 {
    static CRC: Crc<u64> = Crc::<u64>::new(&CRC_64_XZ);
    let mut digest = CRC.digest();
    digest.update(&progs.strings);
    let mut add = |words: &[u32]| digest.update(bytemuck::cast_slice(words));
    add(&progs.globals);
    add(&[progs.entity_words]);
    for statement in &progs.statements {
        add(&[statement.number]);
        add(&statement.operands);
    }
    for function in progs.functions() {
        add(&[function.first_statement as u32, function.locals.start, function.locals.end]);
    }
    digest.finalize()
}

/// With the `snapshots` feature.
impl Machine {
    /// The programs' globals, the entities, the heap, the strings, the sleeping threads, the random
    /// numbers and what the library keeps. The same state gives the same bytes, and later versions
    /// of this crate read them.
    ///
    /// # Errors
    ///
    /// If QuakeC is running.
    pub fn snapshot(&self) -> Result<Vec<u8>> {
        if self.is_running() {
            return Err(Error::refused("a machine has no snapshot while QuakeC is running"));
        }
        self.image()
    }

    /// It leaves out the calls in progress.
    pub(crate) fn image(&self) -> Result<Vec<u8>> {
        let Self {
            core,
            kept,
            fields,
            declared,
            interned,
            symbols: _,
            scratch: _,
            hooks: _,
            free: _,
            config: _,
        } = self;
        let mut interned: Vec<_> =
            interned.iter().map(|(text, at)| (text.to_vec(), at.0)).collect();
        interned.sort_unstable();
        let image = v1::Machine {
            checksums: self.programs().map(|(_, progs)| checksum(progs)).collect(),
            layout: core.memory.layout(),
            core: core.image(),
            fields: fields.image(self.progs()),
            declared: declared
                .iter()
                .map(|((name, size), at)| (name.to_vec(), *size, *at))
                .collect(),
            interned,
            library: kept.image(),
        };
        postcard::to_stdvec(&(v1::VERSION, image)).map_err(Error::refused)
    }
}

/// With the `snapshots` feature.
impl<H: Host> Vm<H> {
    /// Makes the machine that gave a [`snapshot`](Machine::snapshot), from the same programs in the
    /// same order.
    ///
    /// The number of entities and the size of the heap are limited as in the snapshot, and not by
    /// `config`. The host then declares its fields and globals again, which finds the old ones, and
    /// adds its watches.
    ///
    /// Reading a snapshot that was made to waste memory can take 32 times its size, so limit the
    /// size of one that you do not trust.
    ///
    /// # Errors
    ///
    /// If the programs are others, or the bytes are of a later version or describe no machine
    /// within the limits.
    pub fn restore(
        snapshot: &[u8],
        programs: &[Arc<Progs>],
        builtins: impl Into<Arc<Builtins<H>>>,
        config: &Config,
    ) -> Result<Self> {
        let (version, rest) =
            postcard::take_from_bytes::<u32>(snapshot).map_err(|_| damaged("version"))?;
        if version != v1::VERSION {
            let known = v1::VERSION;
            let reason =
                format_args!("the snapshot has version {version}, and only {known} is known");
            return Err(Error::refused(reason));
        }
        let v1::Machine { checksums, layout, core, fields, declared, interned, library } =
            postcard::from_bytes(rest).map_err(|_| damaged("bytes"))?;
        let same = programs.iter().map(|progs| checksum(progs)).eq(checksums);
        let Some((main, added)) = programs.split_first().filter(|_| same) else {
            return Err(Error::refused("the snapshot is of another program"));
        };
        ensure(u8::try_from(added.len()).is_ok(), "programs")?;
        check_total_size(programs.iter())?;

        let entities = layout.heap.start.saturating_sub(layout.entities);
        let config = Config {
            first_entity_word: Some(layout.entities),
            entities: entities.checked_div(layout.entity_words).unwrap_or(0).max(1),
            spare_field_words: layout.entity_words.saturating_sub(main.entity_words),
            heap_bytes: (layout.heap.len() as u32).saturating_mul(4),
            ..config.clone()
        };
        let mut vm = Self::new(Arc::clone(main), builtins, &config)?;
        ensure(vm.core.memory.layout() == layout, "memory layout")?;
        vm.core.restore(core, added)?;
        added.iter().for_each(|progs| vm.bind_restored(progs));
        vm.fields.restore(fields)?;
        vm.declared =
            declared.into_iter().map(|(name, size, at)| ((name.into(), size), at)).collect();
        vm.interned =
            interned.into_iter().map(|(text, at)| (text.into(), Str::from_bits(at))).collect();
        vm.kept.restore(library)?;
        Ok(vm)
    }
}
