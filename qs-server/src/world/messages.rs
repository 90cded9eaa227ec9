//! Routes messages to the players who should get them.

use glam::Vec3;
use qs_runner::{Event, PlayerId, Text};
use quakec_vm::{Entity, Error, Machine, Result, to_int};

use super::{World, Writer, svc};

/// The longest message that a program can write in one go.
const MAX_MESSAGE: usize = 1 << 18;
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
    /// Whoever may see this point.
    Pvs(Vec3),
    /// This player, whatever its dimensions.
    One(Entity),
}

/// Messages that are still being written.
#[derive(Default)]
pub(crate) struct Pending {
    pub big_coords: bool,
    /// `Some` while `SendEntity` runs.
    pub update: Option<Vec<u8>>,
    pub multicast: Vec<u8>,
    /// A program writes byte by byte, so a run of writes to one destination counts as a message.
    run: Vec<u8>,
    run_to: Destination,
    scratch: Vec<u8>,
    recipients: Vec<PlayerId>,
}

impl World {
    /// Where to append what the program writes to `to`.
    #[inline]
    pub fn writer(&mut self, to: Destination) -> Result<Writer<'_>> {
        if !matches!(to, Destination::Entity | Destination::Multicast) && to != self.messages.run_to
        {
            self.flush_writes();
            self.messages.run_to = to;
        }
        let out = match to {
            Destination::Entity => (self.messages.update.as_mut())
                .ok_or_else(|| Error::refused("MSG_ENTITY can be written only by SendEntity"))?,
            Destination::Init if !self.loading => {
                return Err(Error::refused("MSG_INIT can be written only while the map spawns"));
            }
            Destination::Init => &mut self.signon.written,
            Destination::Multicast => &mut self.messages.multicast,
            _ => &mut self.messages.run,
        };
        if out.len() >= MAX_MESSAGE {
            return Err(Error::limit("bytes in a message", MAX_MESSAGE));
        }
        Ok(Writer { out, big_coords: self.messages.big_coords })
    }

    /// Ends the program's run of writes, so that no other message overtakes it.
    #[inline]
    pub fn flush_writes(&mut self) {
        if self.messages.run.is_empty() {
            return;
        }
        let Pending { run, run_to, .. } = &mut self.messages;
        for (entity, _) in self.shared.clients.iter() {
            let Some(player) = PlayerId::new(entity.number()) else { continue };
            match *run_to {
                Destination::Broadcast => self.outbox.datagram(player, run),
                Destination::One(other) if other != entity => {}
                _ => self.outbox.reliable(player, run),
            }
        }
        run.clear();
    }

    /// Builds one of the engine's messages, and hands it to `send`.
    pub fn with_message(
        &mut self,
        write: impl FnOnce(&mut Writer<'_>),
        send: impl FnOnce(&mut Self, &[u8]),
    ) {
        self.flush_writes();
        let mut message = std::mem::take(&mut self.messages.scratch);
        message.clear();
        write(&mut Writer { out: &mut message, big_coords: self.messages.big_coords });
        send(self, &message);
        self.messages.scratch = message;
    }

    /// Sends one player a reliable message.
    pub fn tell(&mut self, player: Entity, write: impl FnOnce(&mut Writer<'_>)) {
        if let Some(player) = self.player_id(player) {
            self.with_message(write, |world, message| world.outbox.reliable(player, message));
        }
    }

    /// Sends `message` to the players in the game that `audience` and `dimensions` select, and
    /// hands each of them `event`.
    pub fn multicast(
        &mut self,
        machine: &Machine,
        (audience, dimensions): (Audience, i32),
        reliable: bool,
        message: &[u8],
        event: Option<&Event>,
    ) {
        self.flush_writes();
        let mut recipients = std::mem::take(&mut self.messages.recipients);
        let in_game = self.shared.clients.iter().filter(|(_, client)| client.in_game());
        recipients.extend(in_game.filter_map(|(entity, _)| PlayerId::new(entity.number())));
        for player in recipients.drain(..) {
            if !self.reaches(machine, audience, dimensions, Entity::new(player.get())) {
                continue;
            } else if reliable {
                self.outbox.reliable(player, message);
            } else {
                self.outbox.datagram(player, message);
            }
            event.into_iter().for_each(|event| self.outbox.event(player, event.clone()));
        }
        self.messages.recipients = recipients;
    }

    fn reaches(
        &mut self,
        machine: &Machine,
        audience: Audience,
        dimensions: i32,
        player: Entity,
    ) -> bool {
        let (eye, sees) = (self.eye(machine, player), self.dimension_see(machine, player));
        let visibility = self.map.visibility_mut();
        let cluster = |point| visibility.cluster_of(visibility.leaf_at(point));
        match audience {
            Audience::One(one) => one == player,
            _ if sees & dimensions == 0 => false,
            Audience::All => true,
            Audience::Phs(origin) if origin.distance_squared(eye) <= EARSHOT * EARSHOT => true,
            Audience::Phs(origin) | Audience::Pvs(origin) => {
                let Some(listener) = cluster(eye) else { return true };
                let source = visibility.leaf_at(origin);
                let heard = matches!(audience, Audience::Phs(_));
                if heard { visibility.phs(source) } else { visibility.pvs(source) }
                    .contains(listener)
            }
        }
    }

    pub fn dimension_see(&self, machine: &Machine, entity: Entity) -> i32 {
        let declared = self.fields.has_dimension_see;
        if declared { to_int(machine.get(entity, self.fields.dimension_see)) } else { 255 }
    }

    /// Prints in a player's notify area. Clients hide levels below the one that they ask for.
    pub fn print_to(&mut self, player: Entity, level: u8, text: &[u8]) {
        self.tell(player, |message| _ = message.byte(svc::PRINT).byte(level).string(text));
        if let Some(player) = self.player_id(player) {
            self.outbox.event(player, Event::Print(Text::new(text)));
        }
    }

    /// Prints on the console and for every player.
    pub fn print_to_all(&mut self, level: u8, text: &[u8]) {
        self.shared.log.print(text);
        for player in self.shared.clients.entities() {
            self.print_to(player, level, text);
        }
    }

    pub fn centerprint(&mut self, player: Entity, text: &[u8]) {
        let Some(player) = self.player_id(player) else { return };
        self.with_message(
            |message| _ = message.byte(svc::CENTERPRINT).string(text),
            |world, message| world.outbox.centerprint(player, message),
        );
        self.outbox.event(player, Event::CenterPrint(Text::new(text)));
    }
}
