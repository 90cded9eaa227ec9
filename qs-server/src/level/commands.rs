//! The console commands that are the server's own, and those that it hands to the program.

use bstr::{BStr, ByteSlice};
use qs_runner::{Change, Order};

use super::admin::{self, offer};
use super::open::{load_map, short_name};
use super::{hosting, search_path};
use crate::console::{Command, DARKPLACES, ENGINE, Source};
use crate::surface::{HostCommand, Kind, ServerCommand, Status, is_slow_command};
use crate::world::{PrintLevel, Shared, Vm, World};
use crate::{ENGINE_NAME, Result};

/// How many slow commands a frame runs.
const MAX_SLOW: usize = 64;

/// Runs queued text up to the next command that the console does not know.
pub(crate) fn next_command(shared: &mut Shared, now: f64) -> Option<Command> {
    let (console, mut shell) = shared.console_and_shell();
    let command = console.next(now, &mut shell);
    console.vars.take_unsupported().for_each(|it| _ = shell.log.warn_of_unsupported(it));
    let deletes = console.vars.is_darkplaces()
        && console.vars[DARKPLACES.fs_empty_files_in_pack_mark_deletions].is_on();
    shared.files.set_empty_files_delete(deletes);
    command
}

pub(crate) fn take_hosts_changes(shared: &mut Shared) {
    let (console, mut shell) = shared.console_and_shell();
    console.take_hosts_changes(&mut shell);
}

/// Reports a statement that nobody took: a command, or a variable that does not exist.
fn report_unknown(Shared { console, log, hosting, .. }: &mut Shared, command: &Command) {
    let is_wanted = console.note_unknown(command);
    let known = Kind::Command.find(command.name()).or_else(|| Kind::Variable.find(command.name()));
    let known = known.filter(|it| it.row.status != Status::Implemented);
    if let Some(it) = known.filter(|it| it.row.status == Status::Unsupported) {
        let sets = it.kind == Kind::Variable && command.count() > 1;
        if console.is_starting() && command.count() > 1 && command.source() == Source::Operator {
            hosting.unguarded.retain(|(name, _)| name != it.name.as_bytes());
            hosting
                .unguarded
                .extend(it.restricts(command.word(1)).then(|| (it.name.into(), it.to_string())));
        }
        if sets && it.row.is_harmless(command.word(1)) || log.warn_of_unsupported(it) {
            return;
        }
    }
    match known {
        _ if !is_wanted => {}
        Some(known) => log.print(format!("{known}\n")),
        None => log.print([b"Unknown command \"", command.word(0).as_bytes(), b"\"\n"].concat()),
    }
}

/// What came of a command that needs no level.
pub(super) enum Outcome {
    Done,
    Order(Order),
    NotOneOfThese,
}

/// `current` is the running map. An error means that the next one cannot be loaded.
pub(super) fn run_general(
    shared: &mut Shared,
    command: &Command,
    current: Option<&BStr>,
) -> Result<Outcome> {
    use ServerCommand::*;
    let Some(which) = ServerCommand::named(command.name()) else {
        return Ok(if hosting::run(shared, command) {
            Outcome::Done
        } else {
            Outcome::NotOneOfThese
        });
    };
    let (map, landmark) = (command.word(1), command.word(2));
    let map = current.filter(|_| map == ".").unwrap_or(map).as_bytes();
    let change = match (which, current) {
        (Quit, _) => return Ok(Outcome::Order(Order::Quit)),
        (Drain, _) => {
            tracing::info!("draining: nobody may join, and the server stops when all have left");
            shared.hosting.is_draining = true;
            return Ok(Outcome::Done);
        }
        (Save, Some(_)) => {
            return Ok(Outcome::Order(Order::Save(save_name(command))));
        }
        (Load, _) => return Ok(Outcome::Order(Order::Load(save_name(command)))),
        (MapRestart, Some(current)) => {
            prepare_map(shared, current)?;
            return Ok(Outcome::Order(Order::Restart));
        }
        (Map | ChangeLevel, _) if map.is_empty() => {
            let current = current.map_or(String::new(), |map| format!("The map is {map}. "));
            shared.log.print(format!("{current}`{} NAME` starts another.\n", command.word(0)));
            return Ok(Outcome::Done);
        }
        (Map, _) => Change::new_game(short_name(&shared.files, map)),
        (ChangeLevel, _) => Change::next_level(short_name(&shared.files, map)),
        (Maps | Dir | FsRestart | Path | Version | Which, _) => {
            match which {
                Dir => search_path::dir(shared, command.word(1)),
                FsRestart => search_path::restart(shared),
                Path => search_path::path(shared),
                Version => shared.log.print(format!("{ENGINE_NAME}\n")),
                Which => search_path::which(shared, command.word(1)),
                _ => list_maps(shared, command.word(1)),
            }
            return Ok(Outcome::Done);
        }
        // The command line is queued from the start, where this would put it.
        (StuffCmds, _) => return Ok(Outcome::Done),
        (Save | MapRestart, None) => return Ok(Outcome::NotOneOfThese),
    };
    prepare_map(shared, &change.map)?;
    if command.name() == b"devmap" {
        shared.console.vars.force(ENGINE.sv_cheats, "1")?;
    }
    let change = if landmark.is_empty() { change } else { change.through(landmark.as_bytes()) };
    Ok(Outcome::Order(Order::Change(change)))
}

fn save_name(command: &Command) -> qs_runner::Text {
    if command.word(1).is_empty() { "quick".into() } else { command.word(1).as_bytes().into() }
}

/// Reads the next map while the running level can still go on without it.
fn prepare_map(shared: &mut Shared, name: &[u8]) -> Result<()> {
    shared.next_map = Some((name.into(), load_map(shared, name)?));
    Ok(())
}

fn list_maps(shared: &mut Shared, start: &[u8]) {
    for file in shared.files.list([b"maps/", start, b"*.bsp"].concat()) {
        let name = file.get("maps/".len()..file.len().saturating_sub(".bsp".len()));
        shared.log.print([name.unwrap_or(&file), b"\n"].concat());
    }
}

pub(super) fn run_without_level(shared: &mut Shared, command: &Command) -> Result<Option<Order>> {
    match run_general(shared, command, None)? {
        Outcome::Order(order) => return Ok(Some(order)),
        Outcome::Done => {}
        Outcome::NotOneOfThese
            if shared.console.meaning(command.name()).is_some()
                || HostCommand::named(command.name()).is_some() =>
        {
            shared.log.warn(format_args!("`{}` needs a running level", command.word(0)));
        }
        Outcome::NotOneOfThese => report_unknown(shared, command),
    }
    Ok(None)
}

/// Queues the operator's `text`, and runs the queue up to the first order for the runner.
pub(super) fn run_in_level(vm: &mut Vm, world: &mut World, text: &[u8]) -> Result<Option<Order>> {
    world.end_frame_of_files()?;
    if let Err(error) = world.shared.console.append(Source::Operator, text) {
        world.shared.log.warn(error);
    }
    if let Some(order) = run_redirected(vm, world)? {
        return Ok(Some(order));
    }
    let mut slow = 0;
    while slow < MAX_SLOW {
        world.watch_localinfo();
        let command = next_command(&mut world.shared, world.clock.host + world.pause.total());
        world.follow_variables(vm)?;
        world.tell_of_localinfo(vm)?;
        let Some(command) = command else {
            if world.shared.console.is_starting() {
                hosting::check_guards(&world.shared)?;
                world.shared.console.end_start_up()?;
            }
            break;
        };
        if let Some(order) = run_one(vm, world, &command)? {
            return Ok(Some(order));
        }
        slow += usize::from(is_slow_command(command.name()));
    }
    Ok(None)
}

fn run_one(vm: &mut Vm, world: &mut World, command: &Command) -> Result<Option<Order>> {
    match run_general(&mut world.shared, command, Some(world.course.opened_as())) {
        Ok(Outcome::Done) => {}
        Ok(Outcome::Order(Order::Restart)) if command.word(1) != "initial" => {
            return Ok(Some(world.course.saved_as().map_or(Order::Restart, Order::Reload)));
        }
        Ok(Outcome::Order(order)) => return Ok(Some(order)),
        Ok(Outcome::NotOneOfThese)
            if admin::run(vm, world, command)? || hosting::run_in_level(world, command) => {}
        Ok(Outcome::NotOneOfThese) => run_in_program(vm, world, command)?,
        Err(error) => {
            world.shared.log.warn(error);
            world.course.set_leaving(false);
        }
    }
    Ok(None)
}

/// Runs the statements of `redirectcmd`, and sends each one's text to its player.
fn run_redirected(vm: &mut Vm, world: &mut World) -> Result<Option<Order>> {
    for _ in 0..world.redirected.len() {
        let (player, statement) = world.redirected.remove(0);
        if world.shared.clients.get(player).is_none() {
            continue;
        }
        let (console, mut shell) = world.shared.console_and_shell();
        let outer = shell.log.start_capture();
        let command = console.run_now(&statement, &mut shell);
        let order = command.map_or(Ok(None), |command| run_one(vm, world, &command));
        let text = world.shared.log.end_capture(outer);
        text.lines_with_terminator()
            .for_each(|line| world.print_to(player, PrintLevel::HIGH, line));
        if !matches!(order, Ok(None)) {
            return order;
        }
    }
    Ok(None)
}

fn run_in_program(vm: &mut Vm, world: &mut World, command: &Command) -> Result<()> {
    let hook = world.hooks.console_command;
    if world.shared.console.meaning(command.name()).is_some() {
        offer(vm, world, hook, &[command.word(0).as_bytes(), b" ", command.rest(1)].concat())?;
    } else if !offer(vm, world, hook, command.line())? {
        report_unknown(&mut world.shared, command);
    }
    Ok(())
}
