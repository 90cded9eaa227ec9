//! One level in a saved game.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use quakec_vm::Progs;

use super::envelope::checksum;
use super::{Problem, Result, format};
use crate::builtins;
use crate::level::{Level, load_map};
use crate::stored::Bytes;
use crate::world::{Compat, Course, Loan, Shared, Vm, World};

pub(crate) fn image(
    Level { vm, world, title, sources: _, filming: _, probes: _, failure: _ }: &Level,
    shared: &Shared,
) -> Result<format::Level> {
    let map_checksum = checksum(&shared.files.read(world.map.file())?);
    Ok(world.image(Bytes::of(title), Bytes(vm.snapshot()?), map_checksum))
}

/// The programs that a save's levels have asked for so far, by their names in lower case.
pub(super) type Programs = BTreeMap<Vec<u8>, Arc<Progs>>;

pub(crate) fn restore(
    image: format::Level,
    shared: &mut Loan,
    known: &mut Programs,
) -> Result<Level> {
    let map = load_map(shared, &image.map)?;
    if checksum(&shared.files.read(map.file())?) != image.map_checksum {
        return Err(Problem::OtherMap(map.file().into()));
    }
    let mut vm = machine(&image, shared, known)?;
    let programs = image.program_files.iter().map(|file| file[..].into()).collect();
    let compat = Compat::of(vm.progs(), &shared.defaults);
    let mut world = World::new(&mut vm, Course::new(image.map[..].into(), programs), map, compat)?;
    let title = image.title[..].into();
    world.shared = shared.lend();
    let filled = world.restore(image, &mut vm);
    *shared = world.shared.lend();
    filled?;
    Ok(Level { vm, world, title, sources: None, filming: None, probes: Vec::new(), failure: None })
}

fn machine(image: &format::Level, shared: &mut Shared, known: &mut Programs) -> Result<Vm> {
    let programs = image.program_files.iter().map(|file| {
        Ok(Arc::clone(match known.entry(file.to_ascii_lowercase()) {
            Entry::Occupied(progs) => progs.into_mut(),
            Entry::Vacant(place) => place.insert(shared.read_program(file)?),
        }))
    });
    let programs = programs.collect::<crate::Result<Vec<_>>>()?;
    let table = builtins::table_of_game(Compat::of(&programs[0], &shared.defaults), shared);
    Vm::restore(&image.machine, &programs, table, &shared.machine).map_err(|error| {
        Problem::Machine { files: bstr::join(", ", &image.program_files).into(), error }
    })
}
