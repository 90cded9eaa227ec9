//! The entities that players look from.

use bstr::ByteSlice;
use qs_network::protocol::Protocol;
use qs_runner::{Buttons, Command};
use quakec_vm::Entity;
use quakec_vm::library::parse_int;

use crate::world::{Client, Svc, World};

#[derive(Clone, Copy, Default)]
struct Camera {
    /// The world if the player looks from its own entity.
    entity: Entity,
    /// The player whose stats a spectator gets, or the world.
    tracked: Entity,
}

/// By player.
#[derive(Clone, Default)]
pub(crate) struct Cameras(Vec<Camera>);

impl Cameras {
    /// The entity that a player looks from instead of its own, or the world.
    #[inline]
    pub(crate) fn of(&self, player: Entity) -> Entity {
        self.0.get(player.index()).map_or(Entity::WORLD, |camera| camera.entity)
    }

    /// Whose stats a player is sent.
    #[inline]
    pub(crate) fn subject(&self, player: Entity) -> Entity {
        let tracked = self.0.get(player.index()).map(|camera| camera.tracked);
        tracked.filter(|it| !it.is_world()).unwrap_or(player)
    }

    /// Gives whether that is a change.
    pub(crate) fn set(&mut self, player: Entity, camera: Entity) -> bool {
        std::mem::replace(&mut self.slot(player).entity, camera) != camera
    }

    /// Has a spectator watch a player, or with the world nobody.
    pub(crate) fn track(&mut self, spectator: Entity, player: Entity) {
        *self.slot(spectator) = Camera { entity: player, tracked: player };
    }

    fn slot(&mut self, player: Entity) -> &mut Camera {
        self.0.resize(self.0.len().max(player.index() + 1), Camera::default());
        &mut self.0[player.index()]
    }
}

impl World {
    /// A NetQuake client has no camera of its own. Its attack starts and ends a chase, and its jump
    /// goes on to the next player.
    pub(crate) fn steer_camera(&mut self, spectator: Entity, command: &Command) {
        let clients = &self.shared.clients;
        let has_no_camera = |it: &&Client| {
            it.is_spectator && it.dialect.is_some_and(|it| it.protocol != Protocol::QuakeWorld)
        };
        let Some(client) = clients.get(spectator).filter(has_no_camera) else { return };
        let (pressed, old) =
            (command.buttons - client.command.buttons, self.cameras.subject(spectator));
        let players =
            || clients.iter().filter(|(_, it)| it.in_game() && !it.is_spectator).map(|it| it.0);
        let next = || {
            players().find(|it| old != spectator && it.number() > old.number()).or(players().next())
        };
        let new = match old != spectator {
            true if pressed.contains(Buttons::BUTTON0) => None,
            true if pressed.contains(Buttons::BUTTON2) || players().all(|it| it != old) => next(),
            true => Some(old),
            false => next().filter(|_| pressed.contains(Buttons::BUTTON0)),
        };
        let view = new.and_then(|it| clients.get(it)).map(|it| it.command.angles);
        if new.unwrap_or(spectator) != old {
            self.cameras.track(spectator, new.unwrap_or_default());
            self.tell(spectator, Svc::SetView { entity: new.unwrap_or(spectator).number() });
        }
        if let Some((angles, id)) = view.zip(self.player_id(spectator)) {
            self.with_message(Svc::SetAngle { angles }, |world, message| {
                world.outbox.datagram(id, message)
            });
        }
    }

    /// Obeys a spectator's `ptrack SLOT`, and gives whether the line was that.
    pub(crate) fn obey_ptrack(&mut self, spectator: Entity, line: &[u8]) -> bool {
        let mut words = line.fields_with(char::is_whitespace);
        if words.next() != Some(b"ptrack") || !self.shared.clients.is_spectator(spectator) {
            return false;
        }
        let slot = words.next().and_then(|slot| u32::try_from(parse_int(slot)).ok());
        let player = slot.map(|slot| Entity::new(slot + 1));
        let player = player.filter(|&it| {
            self.entities.is_player_slot(it) && !self.shared.clients.is_spectator(it)
        });
        self.cameras.track(spectator, player.unwrap_or_default());
        true
    }
}
