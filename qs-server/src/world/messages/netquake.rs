//! Who gets the messages that a NetQuake program writes. It sends them to everybody, where a
//! QuakeWorld program would choose with `multicast`.

use qs_network::protocol::{DecodeError, Dialect, Encoded, TempEntity};
use quakec_vm::{Entity, Machine, to_int};

use crate::world::{Audience, Destination, Svc, World};

/// How many effects may wait for the next packet.
const MAX_PLACED: usize = 1024;

impl World {
    /// Sends the messages in `run`, as `NPP_NQFlush` does, and gives how many bytes they have. An
    /// unfinished one waits for its rest, unless `is_over`.
    pub(super) fn route_netquake(&mut self, run: &[u8], to: Destination, is_over: bool) -> usize {
        let written = self.written(run);
        let (mut sent, mut end) = (0, 0);
        for (message, bytes) in written.parse() {
            if message == Err(DecodeError::Truncated) && !is_over {
                break;
            }
            self.check_message(message, written.with_bytes(bytes));
            let own = match (message, to) {
                (Ok(Svc::SetView { entity }), Destination::One(player)) => {
                    self.cameras.set(player, Entity::new(entity));
                    None
                }
                (Ok(message), Destination::Broadcast) if !self.compat.writes_darkplaces => {
                    audience(message)
                }
                _ => None,
            };
            if let Some(audience) = own {
                self.send_written(written.with_bytes(&run[sent..end]), to);
                sent = end + bytes.len();
                if audience == Audience::All {
                    self.send_written(written.with_bytes(bytes), Destination::All);
                } else {
                    self.film_written(audience, written.with_bytes(bytes));
                    let is_wanted = self.messages.placed.len() < MAX_PLACED
                        && self.shared.clients.any_listener();
                    self.messages.placed.extend(is_wanted.then(|| (audience, bytes.into())));
                }
            }
            end += bytes.len();
        }
        self.send_written(written.with_bytes(&run[sent..end]), to);
        end
    }

    /// Warns if no client could be sent some of what goes out together: a multicast, or the signon.
    pub(crate) fn check_written(&mut self, messages: Encoded<'_>) {
        if self.compat.writes_netquake {
            for (message, bytes) in messages.parse() {
                self.check_message(message, messages.with_bytes(bytes));
            }
        }
    }

    fn check_message(&mut self, message: Result<Svc<'_>, DecodeError>, written: Encoded<'_>) {
        let (kind, log) = (written.bytes[0], &mut self.shared.log);
        let start = format_args!("the program wrote message {kind}, which no client gets");
        match message {
            Err(problem) => log.warn(format_args!("{start}: {problem}")),
            Ok(message) if !self.compat.writes_darkplaces && !written.reaches(Dialect::FTE) => {
                log.warn(format_args!("{start}: as on FTE, {} is not passed on", message.name()));
            }
            Ok(_) => {}
        }
    }

    /// Sends the effects that were broadcast to those who are near them, whose eyes can now be read.
    #[inline]
    pub(crate) fn send_placed_effects(&mut self, machine: &Machine) {
        self.end_datagram();
        if self.messages.placed.is_empty() {
            return;
        }
        let dimensions = to_int(machine.load(self.globals.dimension_send));
        for (audience, bytes) in std::mem::take(&mut self.messages.placed) {
            self.multicast_to_players(
                machine,
                (audience, dimensions),
                false,
                self.written(&bytes),
                None,
            );
        }
    }
}

/// Who gets a message that was broadcast, if it does not simply go in every datagram. One for all
/// goes reliably.
fn audience(message: Svc<'_>) -> Option<Audience> {
    use TempEntity::*;
    let effect = match message {
        Svc::TempEntity { effect } => effect,
        Svc::Finale { .. } | Svc::Intermission { .. } | Svc::Cutscene { .. } => {
            return Some(Audience::All);
        }
        _ => return None,
    };
    Some(match effect {
        Spike { origin }
        | SuperSpike { origin }
        | Explosion { origin }
        | Explosion2 { origin, .. } => Audience::Phs(origin),
        Lightning1 { start, .. }
        | Lightning2 { start, .. }
        | Lightning3 { start, .. }
        | Beam { start, .. } => Audience::Phs(start),
        Gunshot { origin }
        | TarExplosion { origin }
        | WizSpike { origin }
        | KnightSpike { origin }
        | Teleport { origin } => Audience::Pvs(origin),
        _ => return None,
    })
}
