//! Starts and stops sounds.

use std::num::NonZeroU16;

use bitflags::bitflags;
use glam::Vec3;
use qs_network::protocol;
use qs_runner::{Event, Text};
use quakec_vm::{Entity, Machine, to_int};

use crate::console::{ENGINE, VarId};
use crate::world::{Audience, Solid, Svc, World, cost, network_id};

bitflags! {
    /// The flags of `sound`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct SoundFlags: u32 {
        /// Everybody gets it, wherever they are.
        const RELIABLE = 1;
        /// What the client acts on: loop, no direction, no reverb, follow, do not replace.
        const PLAYBACK = 2 | 4 | 32 | 64 | 128;
        /// Only `msg_entity` gets it.
        /// Of those: it has no place and no echo.
        const UNPLACED = 4 | 32;
        const UNICAST = 256;
        const SEND_VELOCITY = 512;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sound {
    /// Its number in the precache list. With none, it silences the channel.
    pub sample: Option<NonZeroU16>,
    pub entity: Entity,
    pub channel: u8,
    pub origin: Vec3,
    pub velocity: Vec3,
    pub volume: u8,
    pub attenuation: f32,
    /// Its speed, where 1 is normal, and so is 0.
    pub pitch: f32,
    /// How many seconds into the sample it starts.
    pub offset: f32,
    pub flags: SoundFlags,
}

impl Sound {
    fn message(&self) -> Svc<'static> {
        let mut sound = protocol::Sound::default();
        (sound.entity, sound.channel) = (self.entity.number(), self.channel);
        (sound.sample, sound.origin) = (self.sample.map_or(0, NonZeroU16::get), self.origin);
        sound.flags = (self.flags & SoundFlags::PLAYBACK).bits() as u8;
        sound.volume = Some(self.volume).filter(|&volume| volume != 255);
        sound.offset = Some((self.offset * 1000.0) as i16).filter(|&offset| offset != 0);
        if self.attenuation != 1.0 {
            sound.attenuation = Some((self.attenuation * 64.0) as u8);
        }
        if self.pitch != 0.0 && self.pitch != 1.0 {
            sound.pitch = Some(((self.pitch * 100.0) as u8).max(1));
        }
        if self.velocity != Vec3::ZERO {
            let eighths = |speed: f32| ((speed * 8.0) as i16).max(-i16::MAX);
            sound.velocity = Some(self.velocity.to_array().map(eighths));
        }
        Svc::Sound { sound }
    }
}

impl World {
    /// Plays a sound at full volume on an entity's first channel, as the engine does for a splash.
    pub(crate) fn play_sound(&mut self, machine: &Machine, entity: Entity, name: &[u8]) {
        let sound = Sound { entity, volume: 255, attenuation: 1.0, ..Sound::default() };
        self.start_sound(machine, name, self.placed(machine, sound));
    }

    /// Plays the sound that a console variable names, if any.
    pub(crate) fn play_sound_named_by(&mut self, machine: &Machine, entity: Entity, var: VarId) {
        let name = self.var(var).text().to_owned();
        self.play_sound(machine, entity, &name);
    }

    /// Puts a sound where its entity is.
    pub(crate) fn placed(&self, machine: &Machine, mut sound: Sound) -> Sound {
        let is_brush = matches!(self.solid(machine, sound.entity), Solid::Bsp | Solid::BspTrigger);
        sound.origin = machine.get(sound.entity, self.fields.origin);
        if is_brush || self.compat.centres_sounds {
            let size = self.size(machine, sound.entity);
            sound.origin += (size.mins + size.maxs) * 0.5;
        }
        if is_brush {
            // A door's sound loops, so whoever hears it start must hear it end.
            sound.flags |= SoundFlags::RELIABLE;
        }
        if sound.flags.contains(SoundFlags::SEND_VELOCITY) {
            sound.velocity = machine.get(sound.entity, self.fields.velocity);
        }
        sound
    }

    /// Plays the sample `name`, and precaches it if the program did not.
    #[doc(alias = "SV_StartSound")]
    pub(crate) fn start_sound(&mut self, machine: &Machine, name: &[u8], mut sound: Sound) {
        if name.is_empty() {
            return;
        }
        machine.spend(cost::LOOKUP);
        sound.sample = self.sounds.find(name).or_else(|| {
            machine.spend(cost::CHORE + cost::scanning(name.len()));
            let shown = bstr::BStr::new(name);
            self.shared.log.warn(format_args!("sound {shown} was not precached"));
            // It must not overtake its precache.
            sound.flags |= SoundFlags::RELIABLE;
            self.sounds.add(name).map_err(|error| self.shared.log.warn(error)).ok()
        });
        if sound.sample.is_some() {
            self.send_sound(machine, &sound);
        }
    }

    pub(crate) fn send_sound(&mut self, machine: &Machine, sound: &Sound) {
        let reliable = sound.flags.contains(SoundFlags::RELIABLE);
        let audience = if sound.flags.contains(SoundFlags::UNICAST) {
            Audience::One(machine.load(self.globals.msg_entity))
        } else if reliable || sound.attenuation == 0.0 || !self.var(ENGINE.sv_phs).is_on() {
            Audience::All
        } else {
            Audience::Earshot(sound.origin)
        };
        if !self.shared.clients.any_listener() {
            return self.film(audience, sound.message());
        }
        let dimensions = match self.fields.has_dimension_seen {
            true => to_int(machine.get(sound.entity, self.fields.dimension_seen)),
            false => 255,
        };
        let reliable = reliable || self.var(ENGINE.sv_reliable_sound).is_on();
        let (entity, channel) = (network_id(sound.entity), sound.channel.into());
        let event = match sound.sample.and_then(|number| self.sounds.name(number.get().into())) {
            None => Event::stop_sound(entity, channel),
            Some(name) => Event::sound(
                Text::new(name),
                entity,
                channel,
                sound.origin,
                f32::from(sound.volume) / 255.0,
                sound.attenuation,
                if sound.pitch == 0.0 { 1.0 } else { sound.pitch },
            ),
        };
        self.with_message(sound.message(), |world, message| {
            world.multicast(machine, (audience, dimensions), reliable, message, Some(&event));
        });
    }
}
