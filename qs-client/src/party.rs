//! [`Party`]: clients that play a server in their own process, on a virtual clock.

use std::time::Duration;

use qs_network::wire::{Flight, Link, Links};
use qs_server::Game;
use qs_server::client::Writes;
use qs_server::console::quote;
use qs_server::headless::Script;
use qs_server::serve::Server;

use crate::players::Players;
use crate::{Client, Error, Options, Result};

const TICK: Duration = Duration::from_millis(13);
/// How long its clients may take to enter the game.
const PATIENCE: Duration = Duration::from_secs(600);

/// Clients joined to a [`Server`] in memory, by links with a chosen delay and loss. Each compares what
/// it reads with what the server wrote. The same files, seeds and script give the same game.
#[derive(Debug)]
pub struct Party {
    players: Players,
    links: Links,
    link: Link,
    now: Duration,
    #[cfg_attr(not(feature = "tools"), expect(dead_code))]
    writes: Writes,
}

impl Party {
    /// Makes room in `server` for a client of each of `games`. They are named `player1` and so on, unless
    /// their lines say otherwise. `options` is for each, and `seed` for the links.
    ///
    /// # Errors
    /// As [`Client::new`].
    pub fn new(
        server: &mut Server,
        games: impl IntoIterator<Item = Game>,
        mut options: Options,
        seed: u64,
    ) -> Result<Self> {
        let writes = Writes::of(server.runner_mut());
        options.writes = Some(writes.clone());
        let console = server.runner().level().map(|level| level.console());
        let text =
            |name| Some(console?.variable(name)?.text().to_owned()).filter(|it| !it.is_empty());
        let password = text("password").map(|it| [b"password ", &quote(it)[..]].concat());
        let slots = console.and_then(|it| it.variable("maxclients")).map_or(0, |it| it.integer());
        let join = |(mut game, number): (Game, u16)| {
            game.queue_first(format!("name player{number}"));
            password.iter().for_each(|line| game.queue_first(line));
            let own = if game.is_darkplaces() { "darkplaces" } else { "fte" };
            let protocol = options.protocol.or(Some(own));
            Client::new(game, Options { qport: number, protocol, ..options.clone() })
        };
        let clients = games.into_iter().zip(1..).map(join).collect::<Result<Vec<_>>>()?;
        if clients.len() > usize::from(u8::MAX) {
            return Err(Error::TooMany);
        } else if slots < clients.len() as i32 {
            server.console(format!("maxclients {}", clients.len()));
        }
        let players = Players::new(clients);
        Ok(Self {
            players,
            links: Links::new(seed),
            link: Link::default(),
            now: Duration::ZERO,
            writes,
        })
    }

    /// Plays `script`, whose times count from when all have entered the game.
    #[must_use]
    pub fn with_script(mut self, script: Script) -> Self {
        self.players.set_script(script);
        self
    }

    /// Sets what becomes of every datagram, either way. At first none is lost or late.
    #[must_use]
    pub fn with_link(self, link: Link) -> Self {
        Self { link, ..self }
    }

    /// The clients, in order.
    pub fn clients(&self) -> &[Client] {
        &self.players.clients
    }

    /// The same, to [act](Client::act).
    pub fn clients_mut(&mut self) -> &mut [Client] {
        &mut self.players.clients
    }

    /// The time since all entered the game.
    pub fn elapsed(&self) -> Duration {
        self.players.elapsed(self.now)
    }

    /// Runs a frame of each client and one of the server, 13 milliseconds on. Gives whether the game goes
    /// on: the server runs, no client has an [error](Client::error), and none is taking for ever to enter.
    pub fn tick(&mut self, server: &mut Server) -> bool {
        self.now += TICK;
        self.players.follow_script(self.now, Some(server));
        for index in 0..self.players.clients.len() {
            self.players.present(index).into_iter().for_each(|client| client.frame(self.now));
        }
        self.exchange(server);
        let is_running = server.step(self.now);
        self.exchange(server);
        is_running
            && self.clients().iter().all(|client| client.error().is_none())
            && (self.players.has_begun() || self.now < PATIENCE)
    }

    /// Ticks until `length` has [elapsed](Self::elapsed). Gives whether the game goes on.
    pub fn run_until(&mut self, server: &mut Server, length: Duration) -> bool {
        while !self.players.has_begun() || self.elapsed() < length {
            if !self.tick(server) {
                return false;
            }
        }
        true
    }

    fn exchange(&mut self, server: &mut Server) {
        let Self { players, links, link, now, .. } = self;
        let mut launch = |from, to, bytes: &[u8]| {
            links.launch(*link, (*now, TICK), Flight { from, to, bytes: bytes.into() });
        };
        for (client, number) in players.clients.iter_mut().zip(1..) {
            while let Some(bytes) = client.poll_transmit() {
                launch(Links::client(number), Links::SERVER, bytes);
            }
        }
        while let Some((to, bytes)) = server.poll_transmit() {
            launch(Links::SERVER, to, bytes);
        }
        while let Some(Flight { from, to, bytes }) = links.land(*now) {
            let mut all = players.clients.iter_mut().zip(1..);
            match all.find(|(_, number)| Links::client(*number) == to) {
                Some((client, _)) => client.handle(*now, &bytes),
                None if to == Links::SERVER => server.handle(*now, from, &bytes),
                None => {}
            }
        }
    }
}

#[cfg(feature = "tools")]
impl qs_server::tools::Clients for Party {
    fn tick(&mut self, server: &mut Server) -> (Duration, bool) {
        let goes_on = self.tick(server);
        (self.elapsed(), !goes_on)
    }

    fn checkpoint(&self) -> qs_server::Result<qs_server::tools::Rewind> {
        let (players, links, now) = (self.players.flip()?, self.links.clone(), self.now);
        let rewind_writes = self.writes.checkpoint();
        Ok(Box::new(move |party| {
            if let Some(party) = party.downcast_mut::<Self>() {
                (party.players, party.links, party.now) = (players.flip()?, links.clone(), now);
                rewind_writes();
            }
            Ok(())
        }))
    }
}
