//! Printing, console variables and console commands.

use quakec_vm::{Error, Rest, Result, Str};

use super::Builtins;
use crate::console::{ENGINE, Source, Var, VarFlags, quote};
use crate::world::{Vm, World};

pub(super) fn register(table: &mut Builtins) {
    table.add(25, "dprint", dprint);
    table.add(45, "cvar", cvar);
    table.add(46, "localcmd", localcmd);
    table.add(70, "changelevel", changelevel);
    table.add(72, "cvar_set", cvar_set);
    table.add(339, "print", |vm: &mut Vm, world: &mut World, text: Rest| {
        world.shared.log.print(text.text(vm))
    });
    table.add(448, "cvar_string", cvar_string);
}

fn dprint(vm: &mut Vm, world: &mut World, text: Rest) {
    if world.var(ENGINE.developer).is_on() {
        world.shared.log.print(text.text(vm));
    }
}

/// A variable that the program may read. An unknown one is created.
fn readable<'a>(world: &'a mut World, name: &[u8]) -> Option<&'a Var> {
    let id = world.shared.console.vars.find_or_create(name).ok()?;
    Some(world.var(id)).filter(|var| !var.flags().contains(VarFlags::PRIVATE))
}

fn cvar(vm: &mut Vm, world: &mut World, name: Str) -> f32 {
    match vm.text(name) {
        // No variable, but how a program asks whether there are builtins beyond id's.
        name if name == "pr_checkextension" => 1.0,
        name => readable(world, name).map_or(0.0, Var::value),
    }
}

fn cvar_string(vm: &mut Vm, world: &mut World, name: Str) -> Result<Str> {
    let text = readable(world, vm.text(name)).map(Var::text);
    vm.new_string(text.unwrap_or_default())
}

fn cvar_set(vm: &mut Vm, world: &mut World, name: Str, value: Str) {
    let vars = &mut world.shared.console.vars;
    if let Err(error) =
        vars.find_or_create(vm.text(name)).and_then(|id| vars.set(id, vm.text(value)))
    {
        vm.warn(error);
    }
}

fn localcmd(vm: &mut Vm, world: &mut World, text: Rest) -> Result<()> {
    world.shared.console.append(Source::Game, text.text(vm)).map_err(Error::refused)
}

/// Queues the change, which happens between frames. Only a level's first counts.
fn changelevel(vm: &mut Vm, world: &mut World, map: Str, landmark: Option<Str>) -> Result<()> {
    if std::mem::replace(&mut world.leaving, true) {
        return Ok(());
    }
    let mut line = b"\nchangelevel".to_vec();
    for word in [Some(map), landmark].into_iter().flatten() {
        line.push(b' ');
        line.extend_from_slice(&quote(vm.text(word)));
    }
    line.push(b'\n');
    world.shared.console.append(Source::Game, line).map_err(Error::refused)
}
