//! Plays the demo over a poor link, and shows what is on the first player's screen each second.

use std::time::Duration;

use qs_client::qs_network::wire::Link;
use qs_client::qs_server::serve::Server;
use qs_client::qs_server::{Game, demo};
use qs_client::{Options, Party};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut game = Game::new(demo::files());
    game.queue("map atrium");
    let mut server = Server::new(game, 0)?.ok_or("the demo quit")?;
    let games = [(); 2].map(|()| Game::new(demo::files()));
    let mut party =
        Party::new(&mut server, games, Options::default(), 0)?.with_link(Link::faulty(10));
    for second in 1..=3 {
        party.run_until(&mut server, Duration::from_secs(second));
        println!("After {second} s:\n{}", party.clients()[0].screen());
    }
    Ok(server.finish()?)
}
