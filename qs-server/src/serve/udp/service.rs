//! [`Service`]: a server on UDP sockets, in real time.

use std::fmt;
use std::net::SocketAddr;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use bstr::BString;
use crossbeam_channel::{Receiver, Sender};
use qs_runner::serve::Sockets;
use tracing::info;

use super::heartbeats::Heartbeats;
use super::metrics::Monitor;
use super::qtv::Qtv;
use crate::console::{ENGINE, VarId};
use crate::serve::server::Server;
use crate::world::Shared;
use crate::{Cause, Result};

/// How many lines may wait for the console before a sender has to wait too.
const MAX_LINES: usize = 64;
/// The variables that say where to listen.
const PLACES: [VarId; 6] = [
    ENGINE.sv_port,
    ENGINE.sv_port_tcp,
    ENGINE.net_enable_websockets,
    ENGINE.qtv_streamport,
    ENGINE.net_address,
    ENGINE.net_address_ipv6,
];

/// A [`Server`] with sockets and a clock. It sends only to those who have sent to it, and with
/// `sv_public 1` to the masters that the operator names.
///
/// It needs the `udp` feature. Once it has [run](Self::run) or is dropped, no thread or socket of it
/// is left, but for a look-up of a master's name that has yet to end.
pub struct Service {
    server: Server,
    sockets: Sockets,
    console: (Sender<Vec<u8>>, Receiver<Vec<u8>>),
    monitor: Monitor,
    qtv: Qtv,
    #[cfg(feature = "http")]
    agones: Option<super::agones::Agones>,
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
            qtv: Qtv::default(),
            #[cfg(feature = "http")]
            agones: None,
        })
    }

    /// Takes players at `address`. Gives that with the port filled in, if it was 0.
    ///
    /// # Errors
    ///
    /// The address is in use, or cannot be bound.
    pub fn listen(&mut self, address: SocketAddr) -> Result<SocketAddr> {
        let bound =
            self.sockets.listen(address).map_err(|problem| Cause::Listen { address, problem })?;
        self.server.0.policy_mut().port.get_or_insert(bound.port());
        Ok(bound)
    }

    /// As [`listen`](Self::listen), for players who come by WebSocket, as FTE's in a browser do.
    ///
    /// # Errors
    ///
    /// The address is in use, or cannot be bound.
    pub fn listen_for_websockets(&mut self, address: SocketAddr) -> Result<SocketAddr> {
        Ok(self
            .sockets
            .listen_for_websockets(address)
            .map_err(|problem| Cause::Listen { address, problem })?)
    }

    /// As [`listen`](Self::listen), for QTV's proxies and viewers.
    ///
    /// # Errors
    ///
    /// The address is in use, or cannot be bound.
    pub fn listen_for_qtv(&mut self, address: SocketAddr) -> Result<SocketAddr> {
        let bound =
            self.qtv.listen(address).map_err(|problem| Cause::Listen { address, problem })?;
        info!(address = %bound, "listening for QTV");
        Ok(bound)
    }

    /// Reports readiness, health, players and the shutdown to Agones' sidecar, whose REST interface is
    /// at this port of this machine. It needs the `http` feature.
    ///
    /// # Errors
    ///
    /// The system cannot make a thread.
    #[cfg(feature = "http")]
    pub fn report_to_agones(&mut self, port: u16) -> Result<()> {
        self.agones = Some(super::agones::Agones::start(port).map_err(Cause::Network)?);
        Ok(())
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
        let Self {
            mut server,
            sockets,
            console: (_sender, lines),
            monitor,
            mut qtv,
            #[cfg(feature = "http")]
            mut agones,
        } = self;
        let (start, mut heartbeats) = (Instant::now(), Heartbeats::default());
        let vars = &crate::Game::shared_of(server.runner_mut()).console.vars;
        let mut places = PLACES.map(|id| vars[id].text().to_owned());
        let outcome = sockets.serve_with(&mut server.0, stop, |server, took| {
            lines.try_iter().take(MAX_LINES).for_each(|line| server.console(line));
            let Some(took) = took else { return };
            let now = start.elapsed();
            monitor.record(server, took);
            heartbeats.attend(now, server);
            warn_of_moves(&mut places, crate::Game::shared_of(server.runner_mut()));
            qtv.attend(crate::Game::shared_of(server.runner_mut()));
            #[cfg(feature = "http")]
            if let (Some(agones), Some(level)) = (&mut agones, server.runner().level()) {
                agones.report(now, &level.world);
            }
        });
        let (game, ending) = server.into_game();
        (game, ending.and(outcome.map_err(|problem| Cause::Network(problem).into())))
    }
}

fn warn_of_moves(places: &mut [BString], shared: &mut Shared) {
    for (old, var) in places.iter_mut().zip(PLACES.map(|id| &shared.console.vars[id])) {
        if var.text() != old {
            *old = var.text().into();
            shared.log.warn(format_args!(
                "`{}` counts only if it is set before the first map",
                var.name()
            ));
        }
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Service").field("server", &self.server).finish_non_exhaustive()
    }
}
