//! The console commands that are the server's own, and those that it hands to the program.

use std::path::PathBuf;

use bstr::{BStr, ByteSlice};
use qs_runner::{Change, Order};
use quakec_vm::{Entity, Function};

use super::admin;
use super::open::{load_map, short_name};
use crate::Result;
use crate::console::{self, Command, ENGINE, Shell, Source};
use crate::output::Log;
use crate::world::files::Store;
use crate::world::{PrintLevel, Shared, Vm, World};

/// FTE's commands, which no alias or variable can hide. The others here give way to a game's own.
pub(super) const RESERVED: &str = "changelevel clientkick devmap gamemap kick killserver listmaps \
    map map_restart maplist maps mod precaches quit say sayone spdevmap spmap status stuffcmd \
    stuffcmds sv tell user load loadgame save savegame";

/// The commands that go through a whole level, or read files. A frame runs only so many of them.
const SLOW: &str = "changelevel devmap edicts gamemap listmaps map map_restart maplist maps \
    precaches spdevmap spmap status";
const MAX_SLOW: usize = 64;

struct Surroundings<'a> {
    files: &'a Store,
    log: &'a mut Log,
}

impl Shell for Surroundings<'_> {
    fn read(&mut self, name: &[u8], source: Source) -> std::io::Result<Option<Vec<u8>>> {
        self.files.remember_listings();
        self.files.config(name, source == Source::Operator)
    }

    fn hides_password(&self, name: &[u8]) -> bool {
        let paths = self.files.game_paths().map(|game| game.join(name.to_path_lossy()));
        let is_config =
            |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.len() < 1 << 23);
        let mut texts = paths.filter(is_config).filter_map(|path| std::fs::read(path).ok());
        texts.any(|text| console::plain_text(&text).to_ascii_lowercase().contains_str("password"))
    }

    fn after_defaults(&self) -> &[u8] {
        self.files.manifest().after_configs()
    }

    fn print(&mut self, text: &[u8]) {
        self.log.print(text);
    }

    fn warn(&mut self, error: &console::Error) {
        self.log.warn(error);
    }
}

/// Runs queued text up to the next command that the console does not know.
pub(super) fn next_command(shared: &mut Shared, now: f64) -> Option<Command> {
    shared.console.next(now, &mut Surroundings { files: &shared.files, log: &mut shared.log })
}

pub(crate) fn take_hosts_changes(Shared { console, files, log, .. }: &mut Shared) {
    console.take_hosts_changes(&mut Surroundings { files, log });
}

fn report_unknown(shared: &mut Shared, command: &Command) {
    let mut shell = Surroundings { files: &shared.files, log: &mut shared.log };
    shared.console.report_unknown(command, &mut shell);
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
    let (map, landmark) = (command.word(1), command.word(2));
    let map = current.filter(|_| map == ".").unwrap_or(map).as_bytes();
    let change = match (command.name(), current) {
        (b"quit" | b"killserver", _) => return Ok(Outcome::Order(Order::Quit)),
        (b"save" | b"savegame", Some(_)) => {
            return Ok(Outcome::Order(Order::Save(save_name(command))));
        }
        (b"load" | b"loadgame", _) => return Ok(Outcome::Order(Order::Load(save_name(command)))),
        (b"map_restart", Some(current)) => {
            prepare_map(shared, current)?;
            return Ok(Outcome::Order(Order::Restart));
        }
        (b"map" | b"devmap" | b"spmap" | b"spdevmap" | b"changelevel" | b"gamemap", _)
            if map.is_empty() =>
        {
            let current = current.map_or(String::new(), |map| format!("The map is {map}. "));
            shared.log.print(format!("{current}`{} NAME` starts another.\n", command.word(0)));
            return Ok(Outcome::Done);
        }
        (b"map" | b"devmap" | b"spmap" | b"spdevmap", _) => {
            Change::new_game(short_name(&shared.files, map))
        }
        (b"changelevel" | b"gamemap", _) => Change::next_level(short_name(&shared.files, map)),
        (b"maps" | b"maplist" | b"listmaps", _) => {
            list_maps(shared, command.word(1));
            return Ok(Outcome::Done);
        }
        // The command line is queued from the start, where this would put it.
        (b"stuffcmds", _) => return Ok(Outcome::Done),
        _ => return Ok(Outcome::NotOneOfThese),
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
        Outcome::NotOneOfThese if shared.console.meaning(command.name()).is_some() => {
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
        let command = next_command(&mut world.shared, world.clock.host + world.pause.total);
        world.follow_variables(vm)?;
        let Some(command) = command else {
            world.shared.console.end_start_up()?;
            break;
        };
        if let Some(order) = run_one(vm, world, &command)? {
            return Ok(Some(order));
        }
        slow += usize::from(SLOW.split(' ').any(|name| name.as_bytes() == command.name()));
    }
    Ok(None)
}

fn run_one(vm: &mut Vm, world: &mut World, command: &Command) -> Result<Option<Order>> {
    match run_general(&mut world.shared, command, Some(world.opened_as.as_bstr())) {
        Ok(Outcome::Done) => {}
        Ok(Outcome::Order(Order::Restart)) if command.word(1) != "initial" => {
            return Ok(Some(world.saved_as.clone().map_or(Order::Restart, Order::Reload)));
        }
        Ok(Outcome::Order(order)) => return Ok(Some(order)),
        Ok(Outcome::NotOneOfThese) if admin::run(vm, world, command)? => {}
        Ok(Outcome::NotOneOfThese) => run_in_program(vm, world, command)?,
        Err(error) => {
            world.shared.log.warn(error);
            world.leaving = false;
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
        let Shared { console, files, log, .. } = &mut world.shared;
        log.start_capture();
        let command = console.run_now(&statement, &mut Surroundings { files, log });
        let order = command.map_or(Ok(None), |command| run_one(vm, world, &command));
        let text = world.shared.log.end_capture();
        text.lines_with_terminator()
            .for_each(|line| world.print_to(player, PrintLevel::HIGH, line));
        if !matches!(order, Ok(None)) {
            return order;
        }
    }
    Ok(None)
}

fn run_in_program(vm: &mut Vm, world: &mut World, command: &Command) -> Result<()> {
    let (console_command, game_command) = (world.hooks.console_command, world.hooks.game_command);
    match command.name() {
        b"sv" | b"mod" => {
            if !offer(vm, world, console_command, command.rest(1))? {
                world
                    .shared
                    .log
                    .print(format!("The game has no command \"{}\"\n", command.word(1)));
            }
        }
        b"sv_cmd" if !game_command.is_null() => {
            _ = offer(vm, world, game_command, command.rest(1))?
        }
        name if world.shared.console.meaning(name).is_some() => {
            let line = [command.word(0).as_bytes(), b" ", command.rest(1)].concat();
            offer(vm, world, console_command, &line)?;
        }
        _ if offer(vm, world, console_command, command.line())? => {}
        _ => report_unknown(&mut world.shared, command),
    }
    Ok(())
}

/// Calls a hook with a line of text, and gives whether the program took it.
fn offer(vm: &mut Vm, world: &mut World, hook: Function, line: &[u8]) -> Result<bool> {
    if hook.is_null() {
        return Ok(false);
    }
    let (line, this) = (vm.new_string(line)?, vm.load(world.globals.this));
    world.set_time(vm, world.clock.time);
    vm.store(world.globals.this, Entity::WORLD);
    vm.call(world, hook, (line,))?;
    vm.store(world.globals.this, this);
    Ok(quakec_vm::to_int(vm.returned()) != 0)
}
