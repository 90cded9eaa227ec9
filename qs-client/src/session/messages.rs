//! Gives CSQC what the server sends.

use std::sync::Arc;

use glam::Vec3;
use qs_network::EntityId;
use qs_network::protocol::{DecodeError, Precache, Reader, Refusal, Sound, Svc};
use qs_network::wire::{ClientState, Handler};
use qs_server::client::Subject;
use quakec_vm::{Arguments, Entity, Function};

use super::{Session, is_taken};
use crate::Error;
use crate::builtins::note_sound;
use crate::host::{set, store};
use crate::incoming::{Incoming, Outcome};

/// The protocol's end stops with this, and the client gives the real cause.
const STOPPED: DecodeError = DecodeError::Unsupported("something that CSQC failed on");
const MAX_LINE: usize = 8192;

impl Handler for Session {
    fn message(&mut self, state: &Arc<ClientState>, message: &Svc<'_>) {
        let entry = self.level.entry;
        self.is_sized =
            matches!(message, Svc::CsqcEntitiesSized { .. } | Svc::CgamePacketSized { .. });
        self.is_sized_effect = matches!(message, Svc::TempEntitySized { .. });
        match *message {
            Svc::ServerData { .. } | Svc::LevelInfo { .. } => self.end_level(state),
            Svc::Time { time } | Svc::UpdateEntities { time, .. } => self.note_time(time),
            Svc::Print { level, text } => self.print(state, level, text),
            Svc::CenterPrint { text } => self.centerprint(state, text),
            Svc::Finale { text } | Svc::Cutscene { text } => {
                self.level.intermission = Some((2.0, self.host().time));
                self.centerprint(state, text);
            }
            Svc::Intermission { .. } => self.level.intermission = Some((1.0, self.host().time)),
            Svc::SetAngle { angles } => self.set_angles(state, angles, false),
            Svc::SetAngleDelta { angles } => self.set_angles(state, angles, true),
            Svc::Damage { armour, blood, from } => {
                let (globals, [save, take]) =
                    (self.host().level.globals, [armour, blood].map(f32::from));
                if let Some(machine) = self.machine() {
                    store(machine, globals.dmg_save, save);
                    store(machine, globals.dmg_take, take);
                    store(machine, globals.dmg_origin, from);
                }
                self.call(state, entry.damage, (save, take, from));
            }
            Svc::Sound { sound } => self.sound(state, sound),
            Svc::Precache { kind: Precache::Model, index, name } => {
                let listed = self.engine.level_mut().map(|level| level.set_model(index, name));
                listed.into_iter().for_each(|it| _ = self.or_fail(it));
            }
            Svc::LightStyle { style, pattern } => self.set_lightstyle(style.into(), pattern, None),
            Svc::LightStyleColour { style, colour, pattern } => {
                self.set_lightstyle(
                    style,
                    pattern,
                    Some(Vec3::from(colour.map(f32::from)) / 1024.0),
                );
            }
            Svc::UpdateUserInfo { slot, .. }
            | Svc::SetInfo { slot, .. }
            | Svc::UpdateName { slot, .. } => {
                self.level.changed_players.insert(slot);
            }
            Svc::ServerInfo { .. } => self.level.has_new_serverinfo = true,
            _ => {}
        }
    }

    fn has_console(&self) -> bool {
        true
    }

    fn stuffed(&mut self, state: &Arc<ClientState>, line: &[u8]) {
        let text = [line, b"\n"].concat();
        if !self.downloads.note_line(line)
            && self.call_with_text(state, self.level.entry.stuff_cmd, &text).is_none()
        {
            self.engine.stuff(&text);
        }
    }

    fn missing_files(&mut self, state: &Arc<ClientState>) -> Vec<Vec<u8>> {
        self.files_to_download(state)
    }

    fn downloaded(&mut self, name: &[u8], file: Result<Vec<u8>, Refusal>) {
        self.keep_download(name, file);
    }

    fn map_checksum(&mut self, state: &Arc<ClientState>) -> u32 {
        state.models.get(&1).map_or(0, |map| self.engine.map_checksum(map))
    }

    fn start_csqc(&mut self, state: &Arc<ClientState>) -> bool {
        self.start_program(state)
    }

    fn update_entity(
        &mut self,
        state: &Arc<ClientState>,
        id: EntityId,
        is_new: bool,
        input: &mut Reader<'_>,
    ) -> Result<(), DecodeError> {
        let update = self.required(self.level.entry.ent_update, "an entity", "CSQC_Ent_Update")?;
        let known = self.level.entities.get(&id.get()).copied().filter(|_| !is_new);
        let entity = known.or_else(|| self.spawn(state, id)).ok_or(STOPPED)?;
        let viewer = state.player.ok_or(STOPPED)?;
        let is_own = viewer.entity() == id;
        if is_own {
            self.with_follower(|follower, machine| follower.begin_update(machine, entity));
        }
        let subject = Subject::Entity(viewer, id);
        let (_, outcome) =
            self.read(state, input, subject, (entity, update), (f32::from(known.is_none()),))?;
        // A game that makes its own entities may put another in this one's place.
        let level = &self.host().level;
        let this = level.globals.this.filter(|_| !level.is_darkplaces);
        if let Some(this) = this.filter(|_| !self.level.entry.ent_spawn.is_null()) {
            let entity = self.machine().ok_or(STOPPED)?.load(this);
            self.level.entities.insert(id.get(), entity);
        }
        if is_own {
            // DarkPlaces tells which command has run after it has sent the entities.
            let base = (!self.host().level.is_darkplaces).then_some(state.acknowledged);
            self.with_follower(|follower, machine| follower.end_update(machine, base));
        }
        self.settle(input, outcome)
    }

    fn remove_entity(&mut self, state: &Arc<ClientState>, id: EntityId) {
        if let Some(entity) = self.level.entities.remove(&id.get()) {
            self.remove(state, entity);
        }
    }

    fn event(
        &mut self,
        state: &Arc<ClientState>,
        input: &mut Reader<'_>,
    ) -> Result<(), DecodeError> {
        let entry = self.level.entry;
        let function = if entry.event.is_null() { entry.temp_entity } else { entry.event };
        if function.is_null() && self.is_sized {
            return Ok(());
        }
        let function = self.required(function, "an event", "CSQC_Parse_Event")?;
        let (_, outcome) =
            self.read(state, input, Subject::Event, (Entity::WORLD, function), ())?;
        self.settle(input, outcome)
    }

    fn temp_entity(&mut self, state: &Arc<ClientState>, input: &mut Reader<'_>) -> bool {
        // Only one that came with its length has been through `message`.
        let call = (Entity::WORLD, self.level.entry.temp_entity);
        self.is_sized = std::mem::take(&mut self.is_sized_effect);

        if call.1.is_null() {
            return false;
        }
        let read = self.read(state, input, Subject::TempEntity, call, ());
        read.is_ok_and(|(answer, outcome)| answer != 0.0 && self.settle(input, outcome).is_ok())
    }
}

impl Session {
    fn required(
        &mut self,
        found: Function,
        what: &'static str,
        function: &'static str,
    ) -> Result<Function, DecodeError> {
        if found.is_null() {
            self.fail(Error::NoFunction { what, function });
            return Err(STOPPED);
        }
        Ok(found)
    }

    /// Has a function read a message. Gives what it returned, and how it read.
    fn read(
        &mut self,
        state: &Arc<ClientState>,
        input: &Reader<'_>,
        subject: Subject,
        call: (Entity, Function),
        arguments: impl Arguments,
    ) -> Result<(f32, Outcome), DecodeError> {
        let written = self.writes.iter().flat_map(|it| it.find(subject, input.unread())).collect();
        self.host().level.incoming = Some(Incoming::new(input, self.is_sized, written));
        // That has copied the rest of the packet.
        self.spend(input.unread().len() as u64 / 64);
        let answer = self.call_as(state, call, arguments);
        let entity = if let Subject::Entity(_, id) = subject { Some(id.get()) } else { None };
        self.last_read = Some((entity, call.1));
        let (incoming, time) =
            (self.host().level.incoming.take().ok_or(STOPPED)?, self.host().time);
        let machine = self.machine().ok_or(STOPPED)?;
        let reader = machine.function_info(call.1).map(|it| &it.name[..]).unwrap_or_default();
        let outcome = incoming.finish(subject, reader, time);
        if answer.is_none() {
            // A wrong read may be what has stopped it.
            let wrong = outcome.mismatch.filter(|it| it.read.is_some());
            wrong.into_iter().for_each(|it| self.host().findings.add_mismatch(it));
            return Err(STOPPED);
        }
        Ok((answer.unwrap_or(0.0), outcome))
    }

    fn settle(&mut self, input: &mut Reader<'_>, outcome: Outcome) -> Result<(), DecodeError> {
        self.messages += 1;
        let mended = outcome.length.filter(|_| outcome.mismatch.is_some());
        self.mended.extend(mended.map(|length| (self.messages, length)));
        let length = self.lengths.remove(&self.messages).or(outcome.length);
        let findings = &mut self.host().findings;
        findings.compared += u64::from(outcome.was_compared);
        outcome.mismatch.into_iter().for_each(|it| findings.add_mismatch(it));
        input.bytes(length.ok_or(DecodeError::Truncated)?).map(drop)
    }

    pub(crate) fn describe_last_read(&self) -> Option<String> {
        let (entity, function) = self.last_read?;
        let name = &self.engine.level()?.machine().function_info(function)?.name;
        Some(entity.map_or(format!("`{name}` had read a message"), |number| {
            format!("`{name}` had read entity {number}")
        }))
    }

    fn with_follower(
        &mut self,
        act: impl FnOnce(&mut crate::prediction::Follower, &quakec_vm::Machine),
    ) {
        if let Some((vm, world)) = self.engine.level_mut().map(|it| it.parts()) {
            act(&mut crate::host::host(world).level.follower, vm);
        }
    }

    fn spawn(&mut self, state: &Arc<ClientState>, id: EntityId) -> Option<Entity> {
        let (spawner, number) = (self.level.entry.ent_spawn, id.get() as f32);
        let level = &self.host().level;
        let (entnum, this, is_darkplaces) =
            (level.fields.entnum, level.globals.this, level.is_darkplaces);
        let entity = if spawner.is_null() {
            let (vm, world) = self.engine.level_mut()?.parts();
            let spawned = world.spawn(vm).inspect(|&entity| set(vm, entity, entnum, number));
            self.or_fail(spawned)?
        } else {
            self.call_as(state, (Entity::WORLD, spawner), (number,))?;
            let machine = self.machine()?;
            this.filter(|_| !is_darkplaces).map_or(machine.returned(), |it| machine.load(it))
        };
        self.level.entities.insert(id.get(), entity);
        Some(entity)
    }

    /// The game frees the entity itself, unless it has no function for that.
    pub(super) fn remove(&mut self, state: &Arc<ClientState>, entity: Entity) {
        let follower = &mut self.host().level.follower;
        if follower.player == entity {
            *follower = Default::default();
        }
        if self.call_as(state, (entity, self.level.entry.ent_remove), ()).is_none()
            && let Some((vm, world)) = self.engine.level_mut().map(|it| it.parts())
        {
            world.remove(vm, entity);
        }
    }

    fn set_lightstyle(&mut self, style: u16, pattern: &[u8], colour: Option<Vec3>) {
        const MAX_PATTERN: usize = 1024;
        if let Some((_, world)) = self.engine.level_mut().map(|it| it.parts()) {
            world.set_lightstyle(style, &pattern[..pattern.len().min(MAX_PATTERN)], colour);
        }
    }

    /// CSQC gets whole lines.
    fn print(&mut self, state: &Arc<ClientState>, level: u8, text: &[u8]) {
        let function = self.level.entry.print;
        if function.is_null() {
            return self.engine.print(text);
        }
        for part in text.split_inclusive(|&byte| byte == b'\n') {
            self.level.line.extend_from_slice(part);
            if part.ends_with(b"\n") || self.level.line.len() >= MAX_LINE {
                let line = std::mem::take(&mut self.level.line);
                let line = self.string(&line);
                self.call(state, function, (line, f32::from(level)));
            }
        }
    }

    fn centerprint(&mut self, state: &Arc<ClientState>, text: &[u8]) {
        let answer = self.call_with_text(state, self.level.entry.center_print, text);
        if !(is_taken(answer) || answer.is_some() && self.host().level.is_darkplaces) {
            self.host().centerprint(text);
        }
    }

    fn set_angles(&mut self, state: &Arc<ClientState>, angles: Vec3, is_delta: bool) {
        if !is_taken(self.call(state, self.level.entry.set_angles, (angles, f32::from(is_delta)))) {
            let turned = if is_delta { self.input.view + angles } else { angles };
            self.input.view = turned.map(|it| (it + 180.0).rem_euclid(360.0) - 180.0);
        }
    }

    fn sound(&mut self, state: &Arc<ClientState>, sound: Sound) {
        let name = state.sounds.get(&sound.sample).map_or(&[][..], Vec::as_slice);
        let volume = sound.volume.map_or(1.0, |it| f32::from(it) / 255.0);
        let attenuation = sound.attenuation.map_or(1.0, |it| f32::from(it) / 64.0);
        let (channel, flags) = (f32::from(sound.channel), f32::from(sound.flags));
        let (entry, this) = (self.level.entry, self.level.entities.get(&sound.entity).copied());
        let answer = if !entry.sound.is_null() {
            let (entity, pitch) = (sound.entity as f32, sound.pitch.map_or(100.0, f32::from));
            let name = self.string(name);
            let arguments =
                (entity, channel, name, volume, attenuation, sound.origin, pitch, flags);
            self.call_as(state, (this.unwrap_or_default(), entry.sound), arguments)
        } else if let Some(this) = this.filter(|_| !entry.server_sound.is_null()) {
            let arguments =
                (channel, self.string(name), sound.origin, volume, attenuation, flags, 0.0_f32);
            self.call_as(state, (this, entry.server_sound), arguments)
        } else {
            None
        };
        if !is_taken(answer) {
            note_sound(self.host(), name, volume);
        }
    }
}
