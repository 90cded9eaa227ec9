//! What every player is sent once, as it enters a level.

use glam::Vec3;
use qs_runner::Messages;
use quakec_vm::{Entity, Error, Machine, Result, to_int};

use crate::world::{Svc, World};

const MAX_STATICS: usize = 1 << 16;

#[derive(Default)]
pub(crate) struct Signon {
    /// What the program wrote to `MSG_INIT`.
    pub written: Vec<u8>,
    /// Whether that has yet to be translated, should a client on a network need it.
    pub is_untranslated: bool,
    pub entities: Messages,
    pub sounds: Messages,
}

impl Signon {
    /// Adds a message of the program's after the map has spawned.
    pub(crate) fn append(&mut self, message: &[u8]) -> Result<()> {
        const MAX_WRITTEN: usize = 1 << 20;
        if self.written.len() + message.len() > MAX_WRITTEN {
            return Err(Error::limit("bytes in the signon", MAX_WRITTEN));
        }
        self.written.extend_from_slice(message);
        Ok(())
    }
}

fn has_room(list: &Messages, what: &'static str) -> Result<()> {
    if list.len() < MAX_STATICS { Ok(()) } else { Err(Error::limit(what, MAX_STATICS)) }
}

impl World {
    /// Adds an entity as it stands, for clients to draw for ever.
    pub(crate) fn add_static_entity(&mut self, machine: &Machine, entity: Entity) -> Result<()> {
        has_room(&self.signon.entities, "static entities")?;
        // A QuakeWorld client reads the message below with a model index of one byte.
        if self.shared.is_online {
            let message = Svc::spawn_static(&super::entity_state::of_static(machine, self, entity));
            self.signon.entities.push(&message.to_bytes(self.messages.dialect()));
            return Ok(());
        }
        let f = &self.fields;
        let [model, frame, skin] =
            [f.modelindex, f.frame, f.skin].map(|f| to_int(machine.get(entity, f)));
        let [origin, angles] = [f.origin, f.angles].map(|field| machine.get(entity, field));
        let (model, frame, skin) = (model as u16, frame as u8, skin as u8);
        let message = Svc::SpawnStatic { model, frame, colormap: 0, skin, origin, angles };
        self.with_message(message, |world, message| world.signon.entities.push(message));
        Ok(())
    }

    /// Adds a sound that loops for ever.
    pub(crate) fn add_static_sound(
        &mut self,
        origin: Vec3,
        sound: u16,
        volume: f32,
        attenuation: f32,
    ) -> Result<()> {
        has_room(&self.signon.sounds, "static sounds")?;
        let (volume, attenuation) = ((volume * 255.0) as u8, (attenuation * 64.0) as u8);
        let message = Svc::SpawnStaticSound { origin, sample: sound, volume, attenuation };
        self.with_message(message, |world, message| world.signon.sounds.push(message));
        Ok(())
    }

    pub(crate) fn signon_messages(&self) -> Messages {
        let mut messages = Messages::new();
        if !self.signon.written.is_empty() {
            messages.push(&self.signon.written);
        }
        messages.extend_from(&self.signon.entities);
        messages.extend_from(&self.signon.sounds);
        for slot in 1..=self.entities.player_slots {
            messages.push(&self.user_info_message(Entity::new(slot)));
        }
        messages
    }
}
