//! Small games, and a few steps of one.

use std::fmt::{Debug, Display};

use qs_server::headless::{Run, Script};
use qs_server::{Files, Game, Jit};

/// A program, with two maps and two models. Later files win.
pub(crate) fn files(program: Vec<u8>) -> Files {
    let mut files = Files::new();
    files.add_memory([
        ("maps/rooms.bsp", &include_bytes!("../../conformance/maps/rooms.bsp")[..]),
        ("maps/annex.bsp", include_bytes!("../../conformance/maps/annex.bsp")),
        ("progs/probe.mdl", include_bytes!("../../conformance/physics/data/progs/probe.mdl")),
        ("progs/probe.spr", include_bytes!("../../conformance/physics/data/progs/probe.spr")),
    ]);
    files.add_memory([("progs.dat", program)]);
    files
}

/// A game that will run `console`. Compiling would only slow so short a run, and with coverage
/// counted the usual budget would take too long to tell an endless loop from a hang.
pub(crate) fn game(files: Files, console: &str) -> Game {
    let mut game = Game::new(files).with_jit(Jit::Off).with_runaway_budget(1_000_000);
    game.queue(console);
    game
}

/// Gives the number of steps that ran.
pub(crate) fn steps(game: Game, script: Script, most: usize) -> qs_server::Result<usize> {
    let Some(run) = Run::new(game, 2)? else { return Ok(0) };
    let mut run = run.with_script(script);
    let steps = (0..most).take_while(|_| run.step()).count();
    run.finish().map(|()| steps)
}

/// Any error must be one that can be shown.
pub(crate) fn shown<T>(outcome: Result<T, impl Display + Debug>) -> Option<T> {
    outcome.map_err(|error| assert!(!error.to_string().is_empty(), "{error:?}")).ok()
}
