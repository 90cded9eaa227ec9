//! Which masters hear of the server, and what they are told. qs knows none of its own.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use qs_network::wire::Endpoint;

use crate::console::{ENGINE, VarId};
use crate::world::Shared;

const QUAKEWORLD_MASTERS: [VarId; 13] = [
    ENGINE.net_qwmaster1,
    ENGINE.net_qwmaster2,
    ENGINE.net_qwmaster3,
    ENGINE.net_qwmaster4,
    ENGINE.net_qwmaster5,
    ENGINE.net_qwmaster6,
    ENGINE.net_qwmaster7,
    ENGINE.net_qwmaster8,
    ENGINE.net_qwmasterextra1,
    ENGINE.net_qwmasterextra2,
    ENGINE.net_qwmasterextra3,
    ENGINE.net_qwmasterextra4,
    ENGINE.net_qwmasterextra5,
];
const DPMASTERS: [VarId; 16] = [
    ENGINE.net_master1,
    ENGINE.net_master2,
    ENGINE.net_master3,
    ENGINE.net_master4,
    ENGINE.net_master5,
    ENGINE.net_master6,
    ENGINE.net_master7,
    ENGINE.net_master8,
    ENGINE.net_masterextra1,
    ENGINE.net_masterextra2,
    ENGINE.net_masterextra3,
    ENGINE.net_masterextra4,
    ENGINE.net_masterextra5,
    ENGINE.net_masterextra6,
    ENGINE.net_masterextra7,
    ENGINE.net_masterextra8,
];
const MAX_MASTERS: usize = 64;
/// The least time between two rounds of heartbeats.
const SOONEST: Duration = Duration::from_secs(1);
/// A master forgets a server after five minutes or so.
const INTERVALS: [f32; 2] = [30.0, 270.0];
const DPMASTER_HEARTBEAT: &[u8] = b"\xff\xff\xff\xffheartbeat DarkPlaces\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    QuakeWorld,
    Dpmaster,
}

impl Kind {
    pub(super) fn usual_port(self) -> u16 {
        if self == Self::QuakeWorld { 27000 } else { 27950 }
    }
}

/// The time of a round of heartbeats, whom it was for, and how full the server was.
type Round = (Duration, Vec<(Kind, String)>, [bool; 2]);

#[derive(Clone, Default)]
pub(super) struct Masters {
    round: Option<Round>,
    checked_at: Option<Duration>,
    /// Those that have had a heartbeat, and no last word.
    told: Vec<(Kind, SocketAddr)>,
    sequence: u32,
}

impl Masters {
    /// The masters that are due a heartbeat, to look up.
    pub(super) fn due(
        &mut self,
        now: Duration,
        shared: &mut Shared,
        endpoint: &mut Endpoint,
    ) -> Vec<(Kind, String)> {
        if !is_public(shared) {
            if std::mem::take(&mut shared.hosting.wants_heartbeat)
                && !shared.hosting.is_draining
                && !names(shared).is_empty()
            {
                shared.log.warn("no master is told of this server without `sv_public 1`");
            }
            self.part(endpoint);
            return Vec::new();
        } else if self.checked_at.is_some_and(|then| now - then < SOONEST) {
            return Vec::new();
        }
        self.checked_at = Some(now);
        let (names, vars, count) = (names(shared), &shared.console.vars, players(shared));
        // A dpmaster lists empty and full servers apart.
        let fullness = [count == 0, count as i32 >= vars[ENGINE.maxclients].integer()];
        let asked = vars[ENGINE.sv_heartbeat_interval].value();
        let interval = if asked >= INTERVALS[0] { asked.min(INTERVALS[1]) } else { INTERVALS[0] };
        let is_fresh = self.round.as_ref().is_some_and(|last| {
            (now - last.0).as_secs_f32() < interval && (&last.1, last.2) == (&names, fullness)
        });
        if !std::mem::take(&mut shared.hosting.wants_heartbeat) && is_fresh {
            return Vec::new();
        }
        if names.is_empty() && self.round.is_none() {
            shared
                .log
                .warn("sv_public is on, and no master is named: see `setmaster` and `sv_master1`");
        }
        self.sequence += 1;
        self.round.insert((now, names, fullness)).1.clone()
    }

    #[doc(alias = "Master_Heartbeat")]
    pub(super) fn beat(
        &mut self,
        master: (Kind, SocketAddr),
        shared: &Shared,
        endpoint: &mut Endpoint,
    ) {
        if !is_public(shared) {
            return;
        }
        let quakeworld = format!("a\n{}\n{}\n", self.sequence, players(shared));
        endpoint.send_connectionless(
            master.1,
            if master.0 == Kind::Dpmaster { DPMASTER_HEARTBEAT } else { quakeworld.as_bytes() },
        );
        self.told.retain(|it| *it != master);
        self.told.drain(..self.told.len().saturating_sub(4 * MAX_MASTERS));
        self.told.push(master);
    }

    /// The last word. A dpmaster has none: it asks after a heartbeat, and gets no answer.
    #[doc(alias = "Master_Shutdown")]
    pub(super) fn part(&mut self, endpoint: &mut Endpoint) {
        self.round = None;
        for (kind, address) in self.told.drain(..) {
            endpoint.send_connectionless(
                address,
                if kind == Kind::Dpmaster { DPMASTER_HEARTBEAT } else { b"C\n" },
            );
        }
    }

    pub(super) fn is_dpmaster(&self, address: SocketAddr) -> bool {
        let is_same = |one: IpAddr| one.to_canonical() == address.ip().to_canonical();
        self.told
            .iter()
            .any(|it| it.0 == Kind::Dpmaster && is_same(it.1.ip()) && it.1.port() == address.port())
    }
}

fn is_public(shared: &Shared) -> bool {
    shared.console.vars[ENGINE.sv_public].integer() > 0 && !shared.hosting.is_draining
}

fn players(shared: &Shared) -> usize {
    shared.clients.iter().filter(|(_, it)| !it.is_bot).count()
}

fn names(shared: &Shared) -> Vec<(Kind, String)> {
    let of = |kind, ids: &[VarId]| {
        let texts = ids.iter().map(|&id| shared.console.vars[id].text().to_string());
        texts
            .flat_map(|text| {
                text.split_whitespace().map(|name| (kind, name.into())).collect::<Vec<_>>()
            })
            .collect::<Vec<_>>()
    };
    let set = shared.hosting.masters.iter().map(|name| (Kind::QuakeWorld, name.clone()));
    set.chain(of(Kind::QuakeWorld, &QUAKEWORLD_MASTERS))
        .chain(of(Kind::Dpmaster, &DPMASTERS))
        .take(MAX_MASTERS)
        .collect()
}
