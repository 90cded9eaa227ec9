//! All of a machine's state as bytes, and a machine made from them.

pub(crate) mod v1;

use std::sync::Arc;

use crc::{CRC_64_XZ, Crc};

use crate::{Builtins, Config, Error, Host, Machine, Progs, Result, Str, Vm};

/// Fails unless something that a snapshot says is possible.
pub(crate) fn ensure(possible: bool, what: &str) -> Result<()> {
    if possible { Ok(()) } else { Err(damaged(what)) }
}

pub(crate) fn damaged(what: &str) -> Error {
    Error::refused(format_args!("the snapshot's {what} cannot be restored"))
}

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

impl Machine {
    /// The programs' globals, the entities, the heap, the strings, the sleeping threads, the random
    /// numbers and what the library keeps. The same state gives the same bytes, and later versions
    /// of this crate read them.
    ///
    /// It fails while QuakeC is running.
    pub fn snapshot(&self) -> Result<Vec<u8>> {
        if self.is_running() {
            return Err(Error::refused("a machine has no snapshot while QuakeC is running"));
        }
        let Self { core, library, fields, declared, interned, symbols: _, scratch: _ } = self;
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
            library: library.image(),
        };
        postcard::to_stdvec(&(v1::VERSION, image)).map_err(Error::refused)
    }
}

impl<H: Host> Vm<H> {
    /// Makes the machine that gave a [`snapshot`](Machine::snapshot), from the same programs in the
    /// same order. It fails for any others, and for bytes that describe no machine.
    ///
    /// The limits on entities and the heap are the snapshot's, and not those of `config`. The host
    /// then declares its fields and globals again, which finds the old ones, and adds its watches.
    pub fn restore(
        snapshot: &[u8],
        programs: &[Arc<Progs>],
        builtins: impl Into<Arc<Builtins<H>>>,
        config: &Config,
    ) -> Result<Self> {
        let (version, rest) =
            postcard::take_from_bytes::<u32>(snapshot).map_err(|_| damaged("version"))?;
        ensure(version == v1::VERSION, "version")?;
        let v1::Machine { checksums, layout, core, fields, declared, interned, library } =
            postcard::from_bytes(rest).map_err(|_| damaged("bytes"))?;
        let same = programs.iter().map(|progs| checksum(progs)).eq(checksums);
        let Some((main, added)) = programs.split_first().filter(|_| same) else {
            return Err(Error::refused("the snapshot is of another program"));
        };
        ensure(u8::try_from(added.len()).is_ok(), "programs")?;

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
        vm.interned = interned.into_iter().map(|(text, at)| (text.into(), Str(at))).collect();
        vm.library.restore(library)?;
        Ok(vm)
    }
}
