//! Printing, console variables and console commands.

use bstr::{BStr, ByteSlice};
use qs_assets::MapFormat;
use quakec_vm::library::StringBuffer;
use quakec_vm::{Entity, Error, Rest, Result, Str, to_int};

use crate::builtins::Builtins;
use crate::console::{ENGINE, Source, Var, VarFlags, VarId, Vars, quote};
use crate::world::{Hooks, Vm, World, cost};

pub(super) fn register(table: &mut Builtins) {
    table.add(25, "dprint", dprint);
    table.add(45, "cvar", cvar).use_answers("cvar");
    table.add(46, "localcmd", localcmd);
    table.add(70, "changelevel", changelevel);
    table.add(72, "cvar_set", cvar_set);
    table.add(339, "print", print);
    table.add(93, "registercvar", registercvar);
    table.add(101, "redirectcmd", redirectcmd);
    table.add(0, "readcmd", readcmd);
    table.add(0, "executecommand", |vm: &mut Vm, world: &mut World| flush(vm, world));
    table.add(176, "cvar_setf", |vm: &mut Vm, world: &mut World, name: Str, value: f32| {
        change(vm, world, name, |_, vars, id| vars.set_value(id, value))
    });
    table.add(294, "checkcommand", |vm: &mut Vm, world: &mut World, name: Str| {
        world.shared.console.meaning(vm.text(name)).map(|meaning| f32::from(meaning as u8))
    });
    table.add(352, "registercommand", registercommand);
    table.add(448, "cvar_string", |vm: &mut Vm, world: &mut World, name: Str| {
        text_of(vm, world, name, |var| Some(var.text()))
    });
    table.add(482, "cvar_defstring", |vm: &mut Vm, world: &mut World, name: Str| {
        text_of(vm, world, name, |var| Some(var.default_text()))
    });
    table.add(495, "cvar_type", |vm: &mut Vm, world: &mut World, name: Str| {
        let vars = &world.shared.console.vars;
        vars.find(vm.text(name)).map(|id| f32::from(vars[id].type_bits()))
    });
    table.add(517, "buf_cvarlist", buf_cvarlist);
    table.add(518, "cvar_description", |vm: &mut Vm, world: &mut World, name: Str| {
        text_of(vm, world, name, |var| Some(var.description()).filter(|text| !text.is_empty()))
    });
}

fn redirectcmd(vm: &mut Vm, world: &mut World, player: Entity, statement: Str) -> Result<()> {
    const MAX_WAITING: usize = 256;
    const MAX_BYTES: usize = 8192;
    let statement = vm.text(statement);
    if !world.entities.is_player_slot(player) {
        return Err(Error::refused("the entity is not a player"));
    } else if world.redirected.len() == MAX_WAITING {
        return Err(Error::limit("redirected commands in a frame", MAX_WAITING));
    } else if statement.len() > MAX_BYTES {
        return Err(Error::limit("bytes in a redirected command", MAX_BYTES));
    }
    world.redirected.push((player, statement.to_owned()));
    Ok(())
}

fn flush(vm: &mut Vm, world: &mut World) -> Result<()> {
    world.watch_localinfo();
    let (console, mut shell) = world.shared.console_and_shell();
    vm.spend(cost::CHORE + cost::scanning(console.flush(&mut shell)));
    world.follow_variables(vm)
}

/// Runs console text after what is queued, and gives what it printed. A command that needs the
/// server, such as `map`, waits for the frame to end, with all that follows it.
fn readcmd(vm: &mut Vm, world: &mut World, text: Str) -> Result<Str> {
    let text = [vm.text(text).as_bytes(), b"\n"].concat();
    flush(vm, world)?;
    let outer = world.shared.log.start_capture();
    let (console, mut shell) = world.shared.console_and_shell();
    let work = console.flush_text(&text, &mut shell);
    let printed = world.shared.log.end_capture(outer);
    vm.spend(cost::CHORE + cost::scanning(work.map_err(Error::refused)?));
    world.follow_variables(vm)?;
    vm.new_string(printed)
}

fn print(vm: &mut Vm, world: &mut World, text: Rest) -> Result<()> {
    let text = text.text(vm)?;
    vm.spend(cost::printing(text.len()));
    world.shared.log.print(text);
    Ok(())
}

fn dprint(vm: &mut Vm, world: &mut World, text: Rest) -> Result<()> {
    if world.var(ENGINE.developer).is_on() || world.compat.dprint_always_prints {
        print(vm, world, text)?;
    }
    Ok(())
}

/// An unknown variable is created, unless `pr_autocreatecvars` is off.
fn find_or_create(vm: &mut Vm, world: &mut World, name: Str) -> Option<VarId> {
    world.find_var(vm, name).or_else(|| {
        let vars = &mut world.shared.console.vars;
        vars[ENGINE.pr_autocreatecvars].is_on().then(|| vars.find_or_create(vm.text(name)).ok())?
    })
}

fn readable(world: &World, id: VarId) -> Option<&Var> {
    Some(world.var(id)).filter(|var| !var.flags().contains(VarFlags::PRIVATE))
}

/// Games call this thousands of times a frame, nearly always with a constant.
#[inline]
fn cvar(vm: &mut Vm, world: &mut World, name: Str) -> f32 {
    let known = world.known_var(vm, name).and_then(|id| world.shared.console.vars.public_value(id));
    known.unwrap_or_else(|| value_by_name(vm, world, name))
}

/// A few names are no variables, but how a program asks about the engine.
#[inline(never)]
fn value_by_name(vm: &mut Vm, world: &mut World, name: Str) -> f32 {
    vm.spend(cost::LOOKUP);
    if let Some(id) = world.find_var(vm, name) {
        return readable(world, id).map_or(0.0, Var::value);
    }
    match vm.text(name).as_bytes() {
        b"pr_checkextension" => 99.0,
        b"pr_builtin_find" => 100.0,
        b"halflifebsp" => f32::from(world.map.format() == MapFormat::Bsp30),
        // These games ask in every frame for some that nothing sets.
        text if world.compat.darkplaces_builtins
            && vm.is_constant(name)
            && !world.var(ENGINE.pr_autocreatecvars).is_on() =>
        {
            let id = world.shared.console.vars.reserve(text);
            id.into_iter().for_each(|id| world.remember_var(vm, name, id));
            0.0
        }
        _ => find_or_create(vm, world, name).map_or(0.0, |id| world.var(id).value()),
    }
}

fn text_of(
    vm: &mut Vm,
    world: &mut World,
    name: Str,
    part: impl FnOnce(&Var) -> Option<&BStr>,
) -> Result<Str> {
    let id = find_or_create(vm, world, name);
    let text = id.and_then(|id| readable(world, id)).and_then(part);
    text.map_or(Ok(Str::NULL), |text| vm.new_string(text))
}

fn cvar_set(vm: &mut Vm, world: &mut World, name: Str, value: Str) -> Result<()> {
    vm.spend(cost::scanning(vm.text(value).len()));
    change(vm, world, name, |vm, vars, id| vars.set(id, vm.text(value)))
}

fn change(
    vm: &mut Vm,
    world: &mut World,
    name: Str,
    set: impl FnOnce(&Vm, &mut Vars, VarId) -> Result<(), crate::console::Error>,
) -> Result<()> {
    vm.spend(cost::LOOKUP);
    world.shared.console.vars.is_games_turn = true;
    let outcome =
        find_or_create(vm, world, name).map(|id| set(vm, &mut world.shared.console.vars, id));
    world.shared.console.vars.is_games_turn = false;
    match outcome {
        Some(Ok(())) => {}
        Some(Err(error)) => vm.warn(error),
        None => {
            let warning = format!("there is no variable `{}`", vm.text(name));
            vm.warn(warning);
        }
    }
    world.follow_variables(vm)
}

/// Whether the variable is new. The flags are DarkPlaces'.
fn registercvar(vm: &mut Vm, world: &mut World, name: Str, value: Str, bits: Option<f32>) -> bool {
    let known = [(32, VarFlags::ARCHIVE), (256, VarFlags::SERVERINFO), (2048, VarFlags::PRIVATE)];
    let flags = known.into_iter().filter(|(bit, _)| bits.map_or(0, to_int) & bit != 0);
    let (flags, vars) = (flags.map(|(_, flag)| flag).collect(), &mut world.shared.console.vars);
    vars.find(vm.text(name)).is_none()
        && vars.define(vm.text(name), vm.text(value), flags, "").is_ok()
}

fn registercommand(vm: &mut Vm, world: &mut World, name: Str, _description: Option<Str>) {
    vm.spend(cost::CHORE);
    if let Err(error) = world.shared.console.register(vm.text(name)) {
        vm.warn(error);
    }
    // It may be an added program's.
    world.hooks.console_command = Hooks::find(vm).console_command;
}

fn buf_cvarlist(
    vm: &mut Vm,
    world: &mut World,
    buffer: f32,
    pattern: Str,
    except: Option<Str>,
) -> Result<()> {
    let Some(buffer) = StringBuffer::find(vm, buffer) else { return Ok(()) };
    let vars = &world.shared.console.vars;
    let ids = vars.list(vm.text(pattern), vm.text(except.unwrap_or_default()));
    // The search has gone through every variable, however few it found.
    vm.spend(cost::LOOKUP * vars.list(b"", b"").len());
    buffer.clear(vm);
    ids.into_iter().try_for_each(|id| buffer.push(vm, vars[id].name()))
}

fn localcmd(vm: &mut Vm, world: &mut World, text: Rest) -> Result<()> {
    world.shared.console.append(Source::Game, text.text(vm)?).map_err(Error::refused)
}

/// Queues the change, which happens between frames. Only a level's first counts.
fn changelevel(vm: &mut Vm, world: &mut World, map: Str, landmark: Option<Str>) -> Result<()> {
    if world.course.set_leaving(true) {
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
