//! Further programs in a level's machine, and threads.

use quakec_vm::{Cause, Progs, Result, Str};

use crate::builtins::Builtins;
use crate::world::{Vm, World};

const ADDPROGS: u32 = 202;

pub(super) fn register(table: &mut Builtins) {
    table.add(ADDPROGS, "addprogs", addprogs);
    table.add(210, "fork", |vm: &mut Vm, world: &mut World, seconds: Option<f32>| {
        world.start_thread(vm, seconds.unwrap_or(0.0)).map(|()| 0.0_f32)
    });
    table.add(212, "sleep", |vm: &mut Vm, world: &mut World, seconds: f32| -> Result<()> {
        world.start_thread(vm, seconds)?;
        Err(Cause::Abandoned.into())
    });
}

/// The words that each entity keeps for the fields of programs that may be added to `progs`.
pub(crate) fn spare_field_words(progs: &Progs, has_addons: bool) -> u32 {
    const SPARE: u32 = 256;
    let adds = progs.functions().iter().any(|function| match function.builtin() {
        Some(0) => function.name == "addprogs",
        number => number == Some(ADDPROGS),
    });
    if adds || has_addons { SPARE } else { 0 }
}

/// Gives the program's number, or -1 if it cannot be loaded. A file is loaded once.
fn addprogs(vm: &mut Vm, world: &mut World, name: Str) -> Result<f32> {
    let name = vm.text(name).to_owned();
    if let Some(number) = world.course.program_files().iter().position(|file| *file == name) {
        return Ok(number as f32);
    }
    let program = if name.is_empty() { None } else { world.add_program(vm, name)? };
    Ok(program.map_or(-1.0, |program| program.number().into()))
}
