//! What every player is sent once, as it enters a level.

use glam::Vec3;
use qs_network::protocol::{Dialect, Encoded, EntityState, short_to_angle};
use qs_runner::{Messages, ServerData, Text};
use quakec_vm::{Entity, Error, Machine, Result, to_int};

use crate::console::ENGINE;
use crate::saved_form::{self as format, Damaged};
use crate::stored::Bytes;
use crate::world::{Svc, World};

const MAX_STATICS: usize = 1 << 16;

#[derive(Clone, Default)]
pub(crate) struct Signon {
    /// What the program wrote to `MSG_INIT`.
    written: Vec<u8>,
    /// Whether that is in the engine's dialect, though the program writes another. Only a game that
    /// was saved in version 1 has it so.
    is_translated: bool,
    entities: Vec<EntityState>,
    sounds: Messages,
}

impl Signon {
    /// Where `MSG_INIT` goes.
    pub(super) fn written_mut(&mut self) -> &mut Vec<u8> {
        &mut self.written
    }
}

fn has_room(count: usize, what: &'static str) -> Result<()> {
    if count < MAX_STATICS { Ok(()) } else { Err(Error::limit(what, MAX_STATICS)) }
}

impl World {
    /// The rest of the level's messages hold something only during a call.
    pub(crate) fn messages_image(&self) -> format::Messages {
        let Signon { written, is_translated, entities, sounds } = &self.signon;
        let message = |state| Bytes(Svc::spawn_static(state).to_bytes(Dialect::FTE));
        format::Messages {
            signon: Bytes::of(written),
            static_entities: entities.iter().map(message).collect(),
            static_sounds: sounds.iter().map(Bytes::of).collect(),
            form: match (self.messages.big_coords, is_translated) {
                (false, _) => format::Form::SmallCoords,
                (true, true) => format::Form::BigCoords,
                (true, false) => format::Form::Untranslated,
            },
            multicast: Bytes::of(&self.messages.multicast),
            models_told: self.messages.models_told,
        }
    }

    pub(crate) fn restore_messages(&mut self, image: format::Messages) -> Result<(), Damaged> {
        let Self { signon, messages, .. } = self;
        (messages.multicast, messages.models_told) = (image.multicast.0, image.models_told);
        messages.big_coords = image.form != format::Form::SmallCoords;
        signon.written = image.signon.0;
        signon.is_translated = image.form == format::Form::BigCoords;
        for bytes in &image.static_entities {
            // Version 1 has `svc_spawnstatic`, with the level's coordinates.
            let own = Svc::decode_all(messages.dialect(), bytes).next();
            let short = own.filter(|it| matches!(it, Svc::SpawnStatic { .. }));
            let message = short.or_else(|| Svc::decode_all(Dialect::FTE, bytes).next());
            let state = message.and_then(|it| it.static_entity());
            signon.entities.push(state.ok_or(Damaged("static entities"))?);
        }
        for bytes in &image.static_sounds {
            signon.sounds.push(Encoded::new(messages.dialect(), &bytes[..]));
        }
        Ok(())
    }

    /// Adds what the program has multicast.
    pub(super) fn add_to_signon(&mut self, messages: Encoded<'_>) -> Result<()> {
        const MAX_WRITTEN: usize = 1 << 20;
        if self.signon.written.len() + messages.bytes.len() > MAX_WRITTEN {
            return Err(Error::limit("bytes in the signon", MAX_WRITTEN));
        }
        messages.translate(self.written_signon().dialect, &mut self.signon.written);
        Ok(())
    }

    fn written_signon(&self) -> Encoded<'_> {
        let mut written = self.written(&self.signon.written);
        if self.signon.is_translated {
            written.dialect = self.messages.dialect();
        }
        written.is_delimited = true;
        written
    }

    /// Warns of what no client can be sent of it, once the map has spawned.
    pub(crate) fn check_signon(&mut self) {
        let (form, bytes) = (self.written_signon().with_bytes(&[]), self.signon.written.clone());
        self.check_written(form.with_bytes(&bytes));
    }

    /// Adds an entity as it stands, for clients to draw for ever.
    pub(crate) fn add_static_entity(&mut self, machine: &Machine, entity: Entity) -> Result<()> {
        has_room(self.signon.entities.len(), "static entities")?;
        let mut state = super::entity_state::of_static(machine, self, entity);
        if !self.messages.big_coords {
            // Rounding to 16 bits first could change the 8 that are sent.
            let turns = (machine.get(entity, self.fields.angles) * (256.0 / 360.0)).round();
            state.angles = turns.to_array().map(|turn| (to_int(turn) as u16) << 8);
        }
        // As a saved game holds it.
        self.signon.entities.extend(Svc::spawn_static(&state).static_entity());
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
        has_room(self.signon.sounds.len(), "static sounds")?;
        let (volume, attenuation) = ((volume * 255.0) as u8, (attenuation * 64.0) as u8);
        let message = Svc::SpawnStaticSound { origin, sample: sound, volume, attenuation };
        self.with_message(message, |world, message| world.signon.sounds.push(message));
        Ok(())
    }

    pub(crate) fn write_server_data(&self, machine: &Machine, data: &mut ServerData) {
        data.static_entities.clone_from(&self.signon.entities);
        data.game = Text::new(self.shared.files.game());
        data.has_small_coords = !self.messages.big_coords;
        if self.compat.darkplaces_networking {
            let own = machine
                .global("SV_InitCmd")
                .map(|it| machine.text(machine.load::<quakec_vm::Str>(it)));
            data.stuffed =
                Text::new([own.unwrap_or_default(), &b"\n"[..], &self.curl_commands()].concat());
            (data.csqc, data.has_effect_info) = (self.csqc.clone(), true);
        }
        let track = machine.field("sounds").map(|field| machine.get(Entity::WORLD, field));
        data.cd_track = track.map_or(0, |track| to_int(track) as u8);
        let (movevars, value) = (&mut data.movevars, |id| self.var(id).value());
        movevars.gravity = value(ENGINE.sv_gravity);
        movevars.stop_speed = value(ENGINE.sv_stopspeed);
        movevars.max_speed = value(ENGINE.sv_maxspeed);
        movevars.spectator_max_speed = value(ENGINE.sv_spectatormaxspeed);
        movevars.accelerate = value(ENGINE.sv_accelerate);
        movevars.air_accelerate = value(ENGINE.sv_airaccelerate);
        movevars.water_accelerate = value(ENGINE.sv_wateraccelerate);
        movevars.friction = value(ENGINE.sv_friction);
        movevars.water_friction = value(ENGINE.sv_waterfriction);
    }

    pub(crate) fn signon_messages(&self) -> Messages {
        let mut messages = Messages::new();
        if !self.signon.written.is_empty() {
            messages.push(self.written_signon());
        }
        let dialect = self.messages.dialect();
        for state in &self.signon.entities {
            let (model, frame, skin) = (state.model, state.frame as u8, state.skin as u8);
            let (origin, angles) = (state.origin, state.angles.map(short_to_angle).into());
            let message = Svc::SpawnStatic { model, frame, colormap: 0, skin, origin, angles };
            messages.push(Encoded::new(dialect, &message.to_bytes(dialect)));
        }
        messages.extend_from(&self.signon.sounds);
        for slot in 1..=self.entities.player_slots() {
            messages.push(Encoded::new(dialect, &self.user_info_message(Entity::new(slot))));
        }
        messages
    }
}
