//! What a program calls when something has gone wrong.

use bstr::BString;
use quakec_vm::library::entity_text;
use quakec_vm::{Cause, Entity, Pointer, Rest, Result, Str, Type, to_int};

use crate::builtins::Builtins;
use crate::console::ENGINE;
use crate::world::{Vm, Watchpoint, World, cost};

pub(super) fn register(table: &mut Builtins) {
    table.add(6, "breakpoint", |vm: &mut Vm, _: &mut World| vm.warn("break statement"));
    table.add(10, "error", error);
    table.add(11, "objerror", objerror);
    table.add(28, "coredump", coredump);
    // In FTE these hand control to a debugger, if one is attached. None can be here.
    table.add(29, "traceon", |vm: &mut Vm, _: &mut World| vm.warn("traceon: there is no debugger"));
    table.add(30, "traceoff", || ());
    table.add(31, "eprint", print_entity);
    table.add(0, "setwatchpoint", setwatchpoint);
}

/// A bad address is a warning, and leaves the last watchpoint in place.
fn setwatchpoint(vm: &mut Vm, world: &mut World, name: Str, kind: f32, address: Pointer) {
    let kind = Type::from_number(to_int(kind) as u32);
    match Watchpoint::new(vm, vm.text(name).to_owned(), kind, address) {
        Ok(watchpoint) => world.watchpoint = Some(watchpoint),
        Err(_) => vm.warn("setwatchpoint: the address is outside memory"),
    }
}

pub(crate) fn print_entity(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<()> {
    print_counted(vm, world, entity).map(drop)
}

/// Gives the length of the text.
fn print_counted(vm: &mut Vm, world: &mut World, entity: Entity) -> Result<usize> {
    world.shared.log.print(format!("Entity {}:\n", entity.number()));
    let text = describe(vm, entity)?;
    vm.spend(cost::printing(text.len()));
    world.shared.log.print(&text);
    Ok(text.len())
}

/// An entity's fields, as a map has them.
pub(in crate::builtins) fn describe(vm: &Vm, entity: Entity) -> Result<BString> {
    vm.spend(cost::CHORE + vm.fields().len() / 4);
    entity_text(vm, entity)
}

/// Prints every entity, as id's engines do.
pub(crate) fn coredump(vm: &mut Vm, world: &mut World) -> Result<()> {
    const MAX_BYTES: usize = 64 << 20;
    let (mut next, mut printed) = (Some(Entity::WORLD), 0);
    while let Some(entity) = next {
        if printed > MAX_BYTES {
            world
                .shared
                .log
                .warn(format_args!("the list of entities was cut at {MAX_BYTES} bytes"));
            break;
        }
        printed += print_counted(vm, world, entity)?;
        next = world.entities.after(entity).next();
    }
    Ok(())
}

/// Ends the server, unless `developer` is set.
fn error(vm: &mut Vm, world: &mut World, message: Rest) -> Result<()> {
    let message = message.text(vm)?;
    if world.var(ENGINE.developer).value() == 0.0 {
        return Err(Cause::Program(message).into());
    }
    vm.warn(format_args!("program error: {}", bstr::BStr::new(message.trim_ascii_end())));
    Ok(())
}

/// Frees `self` and abandons the call. The level goes on.
fn objerror(vm: &mut Vm, world: &mut World, message: Rest) -> Result<()> {
    let (entity, message) = (vm.load(world.globals.this), message.text(vm)?);
    print_entity(vm, world, entity)?;
    vm.warn(format_args!("object error: {}", bstr::BStr::new(message.trim_ascii_end())));
    world.free(vm, entity);
    Err(Cause::Abandoned.into())
}
