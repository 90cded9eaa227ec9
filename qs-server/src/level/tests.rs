//! The bounds on a program's work, each brought near so that it is reached quickly.

use quakec_vm::Config;

use super::Level;
use crate::physics;
use crate::world::files::Store;
use crate::world::{Shared, Steps};

const BUDGET: u32 = 200_000;

/// `tests/programs/costly.qc` on a small map, with a small runaway budget.
fn level() -> Level {
    let read = |path| std::fs::read(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut files = qs_assets::Files::new();
    files.add_memory([
        ("progs.dat", read("tests/programs/costly.dat")),
        ("maps/rooms.bsp", read("../conformance/maps/rooms.bsp")),
        ("big.txt", b"line\n".repeat(20_000)),
        ("data/rooms.way", format!("200\n{}", "128 -8 24 0 0\n".repeat(200)).into()),
    ]);
    let machine = Config::default().runaway_budget(BUDGET);
    let mut shared = Shared { files: Store::new(files), machine, ..Shared::default() };
    let mut level = Level::open(&mut shared, b"rooms", None).unwrap();
    level.world.shared = shared.into();
    level.start(b"").unwrap();
    level
}

fn call(level: &mut Level, name: &str) -> quakec_vm::Result<()> {
    let function = level.vm.function(name).unwrap();
    level.vm.call(&mut level.world, function, ())
}

#[test]
fn an_endless_loop_round_a_costly_builtin_ends_in_proportion_to_its_cost() {
    // With the least that one round must take from the budget. An empty round takes 1.
    for (function, least) in [
        ("loop_traceline", 10),
        ("loop_crowded_trace", 200),
        ("loop_tracetoss", 1000),
        ("loop_movetogoal", 30),
        ("loop_player_physics", 100),
        ("loop_pushmove", 80),
        ("loop_findradius", 50),
        ("loop_route", 2000),
        ("loop_loadfromdata", 30),
        ("loop_print", 64),
        ("loop_coredump", 20_000),
        ("loop_checkextension", 16),
        ("loop_cvarlist", 50),
        ("loop_search", 256),
        ("loop_read", 3000),
        ("loop_write", 20_000),
        ("loop_addprogs", BUDGET),
    ] {
        let mut level = level();
        let error = call(&mut level, function).unwrap_err().to_string();
        assert!(error.starts_with("runaway loop"), "{function}: {error}");
        let rounds: f32 = level.vm.load(level.vm.global("rounds").unwrap());
        assert!((1..=1 + BUDGET / least).contains(&(rounds as u32)), "{function}: {rounds}");
    }
}

#[test]
fn a_frame_of_too_much_work_is_stopped() {
    for set_up in ["fallers", "triggers", "pushers", "thinkers", "brooders"] {
        let mut level = level();
        call(&mut level, set_up).unwrap();
        physics::run_frame(&mut level.vm, &mut level.world, 0.1).unwrap();
        let steps = level.world.steps.taken();
        assert!(steps > 2000, "{set_up}: {steps}");

        level.world.clock.time += 0.1;
        level.world.steps.reset();
        level.world.steps.add(Steps::MAX as usize - 1000);
        let error = physics::run_entities(&mut level.vm, &mut level.world).unwrap_err().to_string();
        assert!(error.starts_with("too many steps of physics in one frame"), "{set_up}: {error}");
    }
}
