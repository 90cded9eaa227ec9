//! [`Service`]: a server on UDP sockets, in real time.

use std::fmt;
use std::net::SocketAddr;
use std::sync::atomic::AtomicBool;

use crossbeam_channel::{Receiver, Sender};
use qs_runner::serve::Sockets;
use tracing::info;

use super::metrics::Monitor;
use crate::serve::server::Server;
use crate::{Cause, Result};

/// How many lines may wait for the console before a sender has to wait too.
const MAX_LINES: usize = 64;

/// A [`Server`] with sockets and a clock. It sends only to those who have sent to it.
///
/// It needs the `udp` feature. Once it has [run](Self::run) or is dropped, no thread or socket of it
/// is left.
pub struct Service {
    server: Server,
    sockets: Sockets,
    console: (Sender<Vec<u8>>, Receiver<Vec<u8>>),
    monitor: Monitor,
}

/// Lets any thread type at a [`Service`]'s console.
#[derive(Clone, Debug)]
pub struct ConsoleSender(Sender<Vec<u8>>);

impl ConsoleSender {
    /// Queues a line, and gives whether the service is still there. This waits only while 64 others
    /// are queued.
    pub fn send(&self, line: impl Into<Vec<u8>>) -> bool {
        self.0.send(line.into()).is_ok()
    }
}

impl Service {
    /// A service that listens nowhere yet.
    ///
    /// # Errors
    ///
    /// The system cannot wait on sockets.
    pub fn new(server: Server) -> Result<Self> {
        Ok(Self {
            server,
            sockets: Sockets::new().map_err(Cause::Network)?,
            console: crossbeam_channel::bounded(MAX_LINES),
            monitor: Monitor::default(),
        })
    }

    /// Takes players at `address`. Gives that with the port filled in, if it was 0.
    ///
    /// # Errors
    ///
    /// The address is in use, or cannot be bound.
    pub fn listen(&mut self, address: SocketAddr) -> Result<SocketAddr> {
        Ok(self.sockets.listen(address).map_err(|problem| Cause::Listen { address, problem })?)
    }

    /// Answers HTTP at `address`, with Prometheus metrics at `/metrics` and a check at `/health`.
    /// Gives the address with the port filled in.
    ///
    /// # Errors
    ///
    /// The address cannot be bound, or the system cannot make a thread.
    pub fn monitor(&mut self, address: SocketAddr) -> Result<SocketAddr> {
        let bound =
            self.monitor.listen(address).map_err(|problem| Cause::Listen { address, problem })?;
        info!(address = %bound, "serving metrics");
        Ok(bound)
    }

    /// Where any thread can send lines for the console.
    pub fn console(&self) -> ConsoleSender {
        ConsoleSender(self.console.0.clone())
    }

    /// Runs until the game ends or `stop` is set, and tells the players.
    ///
    /// # Errors
    ///
    /// The one that ended the game, or a failure of its recording or of the system.
    pub fn run(self, stop: &AtomicBool) -> Result<()> {
        self.run_into_game(stop).1
    }

    /// As [`run`](Self::run), and gives the game back with its saves and its console.
    pub fn run_into_game(self, stop: &AtomicBool) -> (crate::Game, Result<()>) {
        let Self { mut server, sockets, console: (_sender, lines), monitor } = self;
        let outcome = sockets.serve_with(&mut server.0, stop, |server, took| {
            took.into_iter().for_each(|took| monitor.record(server, took));
            lines.try_iter().take(MAX_LINES).for_each(|line| server.console(line));
        });
        let (game, ending) = server.into_game();
        (game, ending.and(outcome.map_err(|problem| Cause::Network(problem).into())))
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").field("server", &self.server).finish_non_exhaustive()
    }
}
