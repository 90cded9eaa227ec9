//! The console commands that are the server's own.

use bstr::ByteSlice;
use qs_assets::MapLoader;
use qs_runner::{Change, Order};

use crate::console::{self, Command, Shell, Source};
use crate::output::Log;
use crate::world::files::Store;
use crate::world::{Shared, Vm, World};
use crate::{Error, Result};

struct Surroundings<'a> {
    files: &'a Store,
    log: &'a mut Log,
}

impl Shell for Surroundings<'_> {
    fn read(&mut self, name: &[u8]) -> std::io::Result<Option<Vec<u8>>> {
        self.files.read_if_present(name).map_err(std::io::Error::other)
    }

    fn print(&mut self, text: &[u8]) {
        self.log.print(text);
    }

    fn warn(&mut self, error: &console::Error) {
        self.log.warn(error);
    }
}

/// Runs queued text up to the next command that the console does not know.
fn next_command(shared: &mut Shared, now: f64) -> Option<Command> {
    shared.console.next(now, &mut Surroundings { files: &shared.files, log: &mut shared.log })
}

/// Runs a command that needs no level. An error means that its map cannot be found.
fn run(shared: &mut Shared, command: &Command) -> Result<Option<Order>> {
    let (map, landmark) = (command.word(1).as_bytes(), command.word(2).as_bytes());
    let change = match command.name() {
        b"quit" => return Ok(Some(Order::Quit)),
        b"restart" | b"map_restart" => return Ok(Some(Order::Restart)),
        b"map" | b"devmap" => Change::new_game(map),
        b"changelevel" | b"gamemap" => Change::next_level(map),
        _ => {
            let mut shell = Surroundings { files: &shared.files, log: &mut shared.log };
            shared.console.report_unknown(command, &mut shell);
            return Ok(None);
        }
    };
    MapLoader::new(&shared.files).find(map)?;
    Ok(Some(Order::Change(if landmark.is_empty() { change } else { change.through(landmark) })))
}

/// Runs queued text until it starts the first level or quits. With no clock yet, no text waits.
pub(crate) fn run_before_any_level(shared: &mut Shared) -> Result<Option<Order>> {
    const MAX_WAITS: u32 = 1000;
    let mut missing_map: Option<Error> = None;
    for frame in 0..MAX_WAITS {
        // Each step back is a new frame in which no time passes, so that nothing deferred runs.
        while let Some(command) = next_command(shared, -f64::from(frame)) {
            match run(shared, &command) {
                Ok(None | Some(Order::Restart)) => {}
                Ok(order) => return Ok(order),
                Err(error) => missing_map = Some(error),
            }
        }
    }
    missing_map.map_or(Ok(None), Err)
}

/// Queues the operator's `text`, and runs the queue up to the first order for the runner.
pub(super) fn run_in_level(_vm: &mut Vm, world: &mut World, text: &[u8]) -> Result<Option<Order>> {
    if let Err(error) = world.shared.console.append(Source::Operator, text) {
        world.shared.log.warn(error);
    }
    while let Some(command) = next_command(&mut world.shared, world.clock.host) {
        match run(&mut world.shared, &command) {
            Ok(None) => {}
            Ok(order) => return Ok(order),
            Err(error) => {
                world.shared.log.warn(error);
                world.leaving = false;
            }
        }
    }
    Ok(None)
}
