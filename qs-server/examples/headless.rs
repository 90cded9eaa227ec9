//! Plays the demo with one player, and prints each entity that it is sent or loses in a second.

use qs_network::Update;
use qs_runner::Message;
use qs_server::headless::Run;
use qs_server::{Game, demo};

fn main() -> qs_server::Result<()> {
    let mut game = Game::new(demo::files()).with_seed(7);
    game.queue(format!("map {}", demo::MAP));
    let Some(mut run) = Run::new(game, 1)? else { return Ok(()) };
    while run.elapsed().as_secs() < 1 && run.step() {
        for (_, message) in run.messages() {
            let Message::Snapshot(snapshot) = message else { continue };
            for update in snapshot.packets.iter().flat_map(|packet| packet.entities.iter()) {
                match update {
                    Update::Send { entity, data } => {
                        println!("{:.3}: entity {} is {data:02x?}", snapshot.time, entity.get());
                    }
                    Update::Remove { entity } => {
                        println!("{:.3}: entity {} is gone", snapshot.time, entity.get());
                    }
                }
            }
        }
    }
    run.finish()
}
