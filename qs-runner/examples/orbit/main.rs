//! Puts a game in plain Rust on UDP. Run it with the name of a map that your client has:
//!
//! ```sh
//! cargo run -p qs-runner --features udp --example orbit -- start
//! fteqw +connect localhost
//! ```

mod game;

use std::error::Error;
use std::sync::atomic::AtomicBool;

use qs_runner::serve::{Server, Sockets, random_secret};
use qs_runner::{Options, Runner};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let map = arguments.next().ok_or("usage: orbit MAP [ADDRESS:PORT]")?;
    let address = arguments.next().unwrap_or("127.0.0.1:27500".into());

    let runner = Runner::new(game::Game, Options::new(&*map));
    let mut server = Server::new(runner, (), random_secret());
    let mut sockets = Sockets::new()?;
    println!("listening on {}", sockets.listen(address.parse()?)?);
    Ok(sockets.serve(&mut server, &AtomicBool::new(false))?)
}
