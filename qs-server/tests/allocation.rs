//! Counts a running server's allocations, which takes a global allocator and so a program of its own.

use qs_network::Update;
use qs_runner::{Message, PlayerId};
use qs_server::headless::Run;
use qs_server::{Game, Jit, demo};

const PLAYERS: u8 = 4;
/// Frames in which the buffers grow to the most that the level needs.
const WARM_UP: usize = 400;
/// Nearly the rest of the first level.
const FRAMES: usize = 340;

/// What the players were sent.
#[derive(Debug, Default)]
struct Tally {
    frames: usize,
    updates: usize,
    removals: usize,
    animations: usize,
}

/// A frame is steady unless it prints, plays a sound or changes a light: text is copied for those.
fn is_steady(run: &mut Run) -> bool {
    let players = (1..=PLAYERS.into()).filter_map(PlayerId::new);
    let events: usize = players.map(|player| run.runner_mut().take(player).events.len()).sum();
    let is_plain =
        |message: &_| matches!(message, Message::Snapshot(it) if it.lightstyles.is_empty());
    events == 0 && run.messages().all(|(_, message)| is_plain(message))
}

#[test]
fn a_steady_frame_of_the_demo_allocates_nothing() {
    // Compiling allocates, so every function is compiled at its first call, or none is.
    [Jit::Off, Jit::Always].into_iter().for_each(check_steady_frames);
}

fn check_steady_frames(jit: Jit) {
    let mut game = Game::new(demo::files()).with_jit(jit);
    game.queue(format!("map {}", demo::MAP));
    let mut run = Run::new(game, PLAYERS).unwrap().unwrap();
    let mut steady = Tally::default();
    for frame in 0..WARM_UP + FRAMES {
        let allocations = allocation_counter::measure(|| assert!(run.step())).count_total;
        if !is_steady(&mut run) || frame < WARM_UP {
            continue;
        }
        assert_eq!(allocations, 0, "frame {frame}");
        steady.frames += 1;
        for (_, message) in run.messages() {
            let Message::Snapshot(snapshot) = message else { continue };
            for packet in &snapshot.packets {
                let is_removal = |update: &_| matches!(update, Update::Remove { .. });
                steady.removals += packet.entities.iter().filter(is_removal).count();
                steady.updates += packet.entities.len();
                steady.animations += packet.animation.len();
            }
        }
    }
    assert!(steady.frames > FRAMES * 9 / 10, "{steady:?}");
    assert!(steady.updates > FRAMES && steady.removals > 0 && steady.animations > 0, "{steady:?}");
}
