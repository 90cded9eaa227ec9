//! Routes messages to the players who should get them.

use glam::Vec3;
use qs_network::protocol::{Dialect, Encoded, Precache, Writer};
use qs_network::wire::mvd;
use qs_runner::{Event, PlayerId};
use quakec_vm::{Entity, Error, Machine, Result, to_int};

use crate::console::ENGINE;
use crate::world::{Penalties, Svc, World, cost};

/// Whoever is this near hears a thing, whatever the PHS says.
const EARSHOT: f32 = 1024.0;

/// Where a program's `Write` builtins put their bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Destination {
    /// `MSG_BROADCAST`: every player's datagram.
    #[default]
    Broadcast,
    /// `MSG_ONE`: one player, reliably.
    One(Entity),
    /// `MSG_ALL`: every player, reliably.
    All,
    /// `MSG_INIT`: the signon.
    Init,
    /// `MSG_MULTICAST`: whoever the next `multicast` names.
    Multicast,
    /// `MSG_ENTITY`: the update that `SendEntity` is writing.
    Entity,
}

/// Who a multicast reaches, among those who see one of its dimensions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Audience {
    All,
    /// Whoever may hear this point.
    Phs(Vec3),
    /// The same for a sound, which ignores `sv_nopvs` and measures to the body, not the eye.
    Earshot(Vec3),
    /// Whoever may see this point.
    Pvs(Vec3),
    /// This player, whatever its dimensions.
    One(Entity),
}

/// `self` and the QuakeC stack at each write to `MSG_ENTITY`.
type Writes = Vec<(Entity, Vec<quakec_vm::Location>)>;

/// Messages that are still being written.
#[derive(Clone, Default)]
pub(crate) struct Pending {
    /// `sv_bigcoords`: floats and 16-bit turns, rather than 16-bit eighths and 8-bit turns.
    pub(super) big_coords: bool,
    /// Whether `SendEntity` is running, and what it has written.
    pub(super) is_updating: bool,
    pub(super) update: Vec<u8>,
    /// While a tool asks for them.
    pub(super) writes: Option<Writes>,
    pub(super) multicast: Vec<u8>,
    /// A program writes byte by byte, so a run of writes to one destination counts as a message.
    run: Vec<u8>,
    run_to: Destination,
    scratch: Vec<u8>,
    /// The player whose `ClientConnect` is running.
    pub(super) arriving: Option<Entity>,
    /// How many models clients know of. `None` until the first of them is sent the level.
    pub(super) models_told: Option<usize>,
    /// A NetQuake program's effects for those who are near, until the next packet.
    pub(super) placed: Vec<(Audience, Vec<u8>)>,
}

/// A player's client slot, which clients count from 0.
pub(crate) fn slot_of(player: Entity) -> u8 {
    (player.number() - 1) as u8
}

impl Pending {
    /// Coordinates keep their size for a whole level.
    pub(crate) fn new(big_coords: bool) -> Self {
        Self { big_coords, ..Self::default() }
    }

    #[inline]
    pub(crate) fn has_big_coords(&self) -> bool {
        self.big_coords
    }

    /// Starts or ends a `SendEntity`, whose `MSG_ENTITY` goes to `out` in between.
    #[inline]
    pub(crate) fn set_updating(&mut self, is_updating: bool, out: &mut Vec<u8>) {
        std::mem::swap(&mut self.update, out);
        self.is_updating = is_updating;
    }

    /// Has each write to `MSG_ENTITY` noted, until they are [taken](Self::take_writes).
    pub(crate) fn note_writes(&mut self) {
        self.writes = Some(Vec::new());
    }

    #[inline]
    pub(crate) fn noted_writes(&mut self) -> Option<&mut Writes> {
        self.writes.as_mut()
    }

    pub(crate) fn take_writes(&mut self) -> Option<Writes> {
        self.writes.take()
    }

    /// Keeps broadcast prints from the player whose `ClientConnect` runs.
    pub(crate) fn set_arriving(&mut self, player: Option<Entity>) {
        self.arriving = player;
    }

    /// What the engine's messages are in.
    #[inline]
    pub(crate) fn dialect(&self) -> Dialect {
        Dialect::FTE.with_float_coords(self.big_coords)
    }
}

impl World {
    /// As [`writer`](Self::writer) for [`Destination::Entity`], where nearly all of a program's
    /// bytes go. `None` in place of an error.
    #[inline]
    pub(crate) fn update_writer(&mut self) -> Option<Writer<'_>> {
        if !self.messages.is_updating {
            return None;
        }
        Some(Writer::new(self.messages.dialect(), &mut self.messages.update))
    }

    /// Where to append what the program writes to `to`.
    pub(crate) fn writer(&mut self, machine: &Machine, to: Destination) -> Result<Writer<'_>> {
        if !matches!(to, Destination::Entity | Destination::Multicast) && to != self.messages.run_to
        {
            let players = match self.messages.run_to {
                Destination::One(_) => 1 + self.shared.clients.span() / 16,
                _ => self.shared.clients.span(),
            };
            machine.spend(cost::sending(players, self.messages.run.len()));
            self.send_run(true);
            self.messages.run_to = to;
        }
        let dialect = self.messages.dialect();
        let out = match to {
            Destination::Entity if !self.messages.is_updating => {
                return Err(Error::refused("MSG_ENTITY can be written only by SendEntity"));
            }
            Destination::Entity => &mut self.messages.update,
            Destination::Init if !self.course.is_loading() => {
                return Err(Error::refused("MSG_INIT can be written only while the map spawns"));
            }
            Destination::Init => self.signon.written_mut(),
            Destination::Multicast => &mut self.messages.multicast,
            _ => &mut self.messages.run,
        };
        Ok(Writer::new(dialect, out))
    }

    /// Bytes that the program has written, in the dialect that it writes.
    #[inline]
    pub(crate) fn written<'a>(&self, bytes: &'a [u8]) -> Encoded<'a> {
        let dialect = match self.compat.writes_netquake {
            true if self.compat.writes_darkplaces => Dialect::DARKPLACES,
            true => Dialect::NETQUAKE,
            false => Dialect::FTE,
        };
        Encoded::new(dialect.with_float_coords(self.messages.big_coords), bytes)
    }

    /// Sends the program's run of writes, so that no other message overtakes it.
    #[inline]
    pub(crate) fn flush_writes(&mut self) {
        if !self.messages.run.is_empty() {
            self.send_run(false);
        }
    }

    /// Sends the run as a packet starts. A datagram ends there, as in NetQuake.
    #[inline]
    pub(super) fn end_datagram(&mut self) {
        if !self.messages.run.is_empty() {
            self.send_run(self.messages.run_to == Destination::Broadcast);
        }
    }

    /// `is_over` says that the rest of a message can no longer follow.
    fn send_run(&mut self, is_over: bool) {
        let (mut run, to) = (std::mem::take(&mut self.messages.run), self.messages.run_to);
        if self.compat.writes_netquake {
            let sent = self.route_netquake(&run, to, is_over);
            run.drain(..sent);
        } else {
            self.send_written(self.written(&run), to);
            run.clear();
        }
        self.messages.run = run;
    }

    pub(super) fn send_written(&mut self, messages: Encoded<'_>, to: Destination) {
        let audience =
            if let Destination::One(player) = to { Audience::One(player) } else { Audience::All };
        self.film_written(audience, messages);
        for (entity, _) in self.shared.clients.iter() {
            let Some(player) = PlayerId::new(entity.number()) else { continue };
            match to {
                Destination::Broadcast => self.outbox.datagram(player, messages),
                Destination::One(other) if other != entity => {}
                _ => self.outbox.reliable(player, messages),
            }
        }
    }

    /// Encodes one of the engine's messages, and hands it to `send`.
    pub(crate) fn with_message(
        &mut self,
        message: Svc<'_>,
        send: impl FnOnce(&mut Self, Encoded<'_>),
    ) {
        self.flush_writes();
        let mut bytes = std::mem::take(&mut self.messages.scratch);
        bytes.clear();
        message.encode(self.messages.dialect(), &mut bytes);
        send(self, Encoded::new(self.messages.dialect(), &bytes));
        self.messages.scratch = bytes;
    }

    /// Sends one player a reliable message that is already built.
    pub(crate) fn send(&mut self, player: Entity, message: Encoded<'_>) {
        if let Some(player) = self.player_id(player) {
            self.outbox.reliable(player, message);
        }
    }

    /// Sends one player a reliable message.
    pub(crate) fn tell(&mut self, player: Entity, message: Svc<'_>) {
        self.with_message(message, |world, message| world.send(player, message));
    }

    /// Sends a reliable message to every player, in the game or not.
    pub(crate) fn tell_all(&mut self, message: Svc<'_>) {
        self.with_message(message, |world, message| {
            world.film_written(Audience::All, message);
            world.shared.clients.slots().for_each(|player| world.send(player, message));
        });
    }

    /// What a message of this length to every player takes from the runaway budget.
    pub(crate) fn cost_of_telling_all(&self, bytes: usize) -> usize {
        cost::sending(self.shared.clients.span(), bytes)
    }

    /// Tells every player of the models precached since the level started.
    #[inline]
    pub(crate) fn announce_models(&mut self) {
        let count = self.models.names().iter().len();
        if self.messages.models_told != Some(count) {
            self.announce_models_up_to(count);
        }
    }

    #[cold]
    fn announce_models_up_to(&mut self, count: usize) {
        for number in self.messages.models_told.replace(count).map_or(count, |told| told.min(count))
            + 1..=count
        {
            let name = self.models.names().name(number).unwrap_or_default().to_owned();
            self.tell_all(Svc::Precache {
                kind: Precache::Model,
                index: number as u16,
                name: &name,
            });
        }
    }

    /// Sends what the program has written to `MSG_MULTICAST`. If `is_kept`, later players get it too.
    pub(crate) fn multicast_written(
        &mut self,
        machine: &Machine,
        audience: Audience,
        reliable: bool,
        is_kept: bool,
    ) -> Result<()> {
        let mut bytes = std::mem::take(&mut self.messages.multicast);
        machine.spend(cost::scanning(bytes.len()));
        let mut written = self.written(&bytes);
        written.is_delimited = true;
        self.check_written(written);
        if is_kept {
            self.add_to_signon(written)?;
        }
        let dimensions = to_int(machine.load(self.globals.dimension_send));
        self.multicast(machine, (audience, dimensions), reliable, written, None);
        bytes.clear();
        self.messages.multicast = bytes;
        Ok(())
    }

    /// Sends `message` to the players in the game that `audience` and `dimensions` select, and
    /// hands each of them `event`.
    #[doc(alias = "SV_Multicast")]
    pub(crate) fn multicast(
        &mut self,
        machine: &Machine,
        (audience, dimensions): (Audience, i32),
        reliable: bool,
        message: Encoded<'_>,
        event: Option<&Event>,
    ) {
        self.flush_writes();
        self.film_written(audience, message);
        self.multicast_to_players(machine, (audience, dimensions), reliable, message, event);
    }

    /// As [`multicast`](Self::multicast), for what the demos have already.
    pub(super) fn multicast_to_players(
        &mut self,
        machine: &Machine,
        (audience, dimensions): (Audience, i32),
        reliable: bool,
        message: Encoded<'_>,
        event: Option<&Event>,
    ) {
        machine.spend(match audience {
            Audience::One(_) => cost::sending(1, message.bytes.len()),
            _ => self.cost_of_telling_all(message.bytes.len()),
        });
        let slots = match audience {
            Audience::One(player) => player.number()..=player.number(),
            _ => 1..=self.entities.player_slots(),
        };
        for entity in slots.map(Entity::new) {
            let plays = self.shared.clients.get(entity).is_some_and(|client| client.in_game());
            let Some(player) = self.player_id(entity).filter(|_| plays) else { continue };
            if !self.reaches(machine, audience, dimensions, entity) {
                continue;
            } else if reliable {
                self.outbox.reliable(player, message);
            } else {
                self.outbox.datagram(player, message);
            }
            event.into_iter().for_each(|event| self.outbox.event(player, event.clone()));
        }
    }

    /// Gives the demos a message, and nobody else.
    #[inline]
    pub(crate) fn film(&mut self, audience: Audience, message: Svc<'_>) {
        self.watcher_of(audience)
            .into_iter()
            .for_each(|to| self.shared.demos.send_svc(to, message));
    }

    #[inline]
    pub(super) fn film_written(&mut self, audience: Audience, messages: Encoded<'_>) {
        self.watcher_of(audience).into_iter().for_each(|to| self.shared.demos.send(to, messages));
    }

    #[inline]
    fn watcher_of(&self, audience: Audience) -> Option<mvd::Audience> {
        match audience {
            _ if !self.shared.demos.are_on() => None,
            Audience::One(player) => {
                let plays = self.shared.clients.get(player).is_some_and(|it| !it.is_spectator);
                plays.then(|| mvd::Audience::One(slot_of(player)))
            }
            _ => Some(mvd::Audience::All),
        }
    }

    fn reaches(
        &mut self,
        machine: &Machine,
        audience: Audience,
        dimensions: i32,
        player: Entity,
    ) -> bool {
        let eye = self.eye(machine, player);
        let (source, ear) = match audience {
            Audience::One(_) => return true,
            _ if self.dimension_see(machine, player) & dimensions == 0 => return false,
            Audience::All => return true,
            Audience::Earshot(source) => (source, Some(machine.get(player, self.fields.origin))),
            _ if self.var(ENGINE.sv_nopvs).is_on() => return true,
            Audience::Phs(source) => (source, Some(eye)),
            Audience::Pvs(source) => (source, None),
        };
        if ear.is_some_and(|ear| source.distance_squared(ear) <= EARSHOT * EARSHOT) {
            return true;
        }
        let visibility = self.map.visibility_mut();
        let Some(listener) = visibility.cluster_of(visibility.leaf_at(eye)) else { return true };
        let leaf = visibility.leaf_at(source);
        if ear.is_some() { visibility.phs(leaf) } else { visibility.pvs(leaf) }.contains(listener)
    }

    pub(crate) fn dimension_see(&self, machine: &Machine, entity: Entity) -> i32 {
        match self.fields.has_dimension_see {
            _ if self.has_penalty(entity, Penalties::BLIND) => 0,
            true => to_int(machine.get(entity, self.fields.dimension_see)),
            false => 255,
        }
    }
}
