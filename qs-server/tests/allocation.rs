//! Counts a running server's allocations, which takes a global allocator and so a program of its own.

use qs_server::headless::Run;
use qs_server::{Game, demo};

#[test]
fn nearly_every_frame_of_the_demo_allocates_nothing() {
    let mut game = Game::new(demo::files());
    game.queue(format!("map {}", demo::MAP));
    let mut run = Run::new(game, 2).unwrap().unwrap();
    (0..400).for_each(|_| assert!(run.step()));
    // A few frames raise an event, change a light style or grow a buffer.
    let mut allocates = || allocation_counter::measure(|| _ = run.step()).count_total > 0;
    let allocating = (0..200).filter(|_| allocates()).count();
    assert!(allocating <= 10, "{allocating} of 200 frames allocate");
}
