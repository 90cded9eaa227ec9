//! Lists who changes a player's embers in the demo.

use qs_debug::{Need, Play, Watch};
use qs_server::{Game, demo};

fn main() -> qs_debug::Result<()> {
    let launch = |need: Need| {
        let mut game = Game::new(demo::files());
        game.queue("map atrium");
        Ok(Play::run(game, need.players))
    };
    let mut watch = Watch::new(&launch, &["player(1).embers"])?;
    while let Some(writes) = watch.next_frame()? {
        writes.iter().for_each(|write| println!("{write}"));
    }
    watch.finish()
}
