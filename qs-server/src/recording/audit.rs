//! The checksums that tell whether a replay does what the recorded game did.
//!
//! They cover only what does not depend on how the machine runs a program: the fields of the main
//! program's entities, and what players are sent.

use bytemuck::{cast_slice, cast_slice_mut};
use fixedbitset::FixedBitSet;
use qs_assets::Files;
use qs_network::Update;
use qs_network::wire::CONNECTIONLESS;
use qs_runner::{Info, LevelId, Message, Messages, Packet, PlayerId, Runner, Status, Text};
use quakec_vm::{Entity, Field, Machine, Pointer, Str, Type, Variant};

use super::format::{Sum, VEILED};
use crate::{Game, Level};

/// A temporary string's number depends on when strings were collected. As a float it is this, or a
/// hair less.
const TEMPORARY: u32 = (-0.0_f32).to_bits();

pub(crate) fn sum(bytes: &[u8]) -> Sum {
    let mut crc = Crc::default();
    crc.0.update(bytes);
    crc.0.sum().to_le_bytes()
}

/// Since version 2 a recording holds what the manifest's settings did, as it does for any config.
pub(crate) fn manifest_sum(files: &Files, version: u32) -> Sum {
    let (manifest, defaults) =
        (files.manifest(), crate::world::Defaults::of_version_1(files.manifest()));
    let parts = [manifest.name().to_vec(), defaults.before(manifest), defaults.after(manifest)];
    sum(&bstr::join("\0", &parts[..if version == 1 { 3 } else { 1 }]))
}

/// The sum so far, unless it is to be veiled.
fn veil(crc: &mut Crc, is_secret: bool) -> Sum {
    let sum = if is_secret { VEILED } else { crc.0.sum().to_le_bytes() };
    if sum == VEILED {
        crc.0.reset();
    }
    sum
}

/// Says whether some bytes show a password. `None` if none can.
pub(crate) type Shows<'a> = Option<&'a dyn Fn(&[u8]) -> bool>;

/// Sums a game frame by frame. Only the entities that were written are read again.
#[derive(Clone, Default)]
pub(crate) struct Auditor {
    level: Option<LevelId>,
    /// For each of the program's words of an entity, whether it is a string.
    is_string: Vec<bool>,
    /// Each entity's sum, and the total of those.
    sums: Vec<u32>,
    total: u32,
    /// The entities that have a password in a string.
    secretive: FixedBitSet,
    messages: Crc,
    /// The frame's messages, as they are summed.
    pending: Vec<u8>,
}

impl Auditor {
    pub(crate) fn add_messages<'a>(
        &mut self,
        messages: impl Iterator<Item = (PlayerId, &'a Message)>,
    ) {
        for (player, message) in messages {
            self.pending.push(player.get() as u8);
            Flat(&mut self.pending).message(message);
        }
    }

    /// The sums of the entities as they stand, and of all the messages so far.
    pub(crate) fn end_frame(&mut self, runner: &mut Runner<Game>, shows: Shows<'_>) -> (Sum, Sum) {
        self.pending
            .extend([Status::Quit, Status::Failed].map(|it| u8::from(runner.status() == it)));
        self.messages.0.update(&self.pending);
        let messages = veil(&mut self.messages, shows.is_some_and(|shows| shows(&self.pending)));
        self.pending.clear();
        let is_new = std::mem::replace(&mut self.level, runner.level_id()) != self.level;
        let entities =
            runner.level_mut().map_or(0, |level| self.sum_entities(level, is_new, shows));
        (if self.secretive.is_clear() { entities.to_le_bytes() } else { VEILED }, messages)
    }

    /// Follows a recording whose sum of the messages is veiled.
    pub(crate) fn restart_messages(&mut self) {
        self.messages.0.reset();
    }

    fn sum_entities(&mut self, level: &mut Level, is_new: bool, shows: Shows<'_>) -> u32 {
        if is_new {
            self.adopt(level, shows);
        }
        while let Some(entity) = level.vm.take_written(level.world.watches.audit) {
            self.update(&level.vm, entity, shows);
        }
        self.total
    }

    fn adopt(&mut self, Level { vm, world, .. }: &mut Level, shows: Shows<'_>) {
        let (fields, room) = (vm.progs().fields(), vm.entity_words(Entity::WORLD).len());
        let ends = fields.iter().map(|field| field.offset as usize + field.kind.words() as usize);
        let words = ends.max().unwrap_or(0).min(room);
        // A word that a union shares with another type need not be a string.
        let mut is_string = vec![None; words];
        for field in fields.iter().filter(|field| field.kind != Type::Void) {
            if let Some(known) = is_string.get_mut(field.offset as usize) {
                *known = Some(known.unwrap_or(true) && field.kind == Type::String);
            }
        }
        self.is_string = is_string.into_iter().map(|known| known == Some(true)).collect();
        for word in 0..words as u32 {
            let field: Field<f32> = vm.interpret(Variant::of(word));
            vm.watch_field(world.watches.audit, field);
        }
        (self.sums, self.total, self.secretive) = Default::default();
        (0..vm.entity_count()).for_each(|number| self.update(vm, Entity::new(number), shows));
    }

    fn update(&mut self, machine: &Machine, entity: Entity, shows: Shows<'_>) {
        const RUN: usize = 8;
        let mut is_secretive = false;
        let (words, mut sum) = (&machine.entity_words(entity)[..self.is_string.len()], 0_u32);
        // Most words are zero, and add nothing.
        let runs = words.chunks(RUN).zip((0..).step_by(RUN));
        for (run, start) in runs.filter(|(run, _)| run.iter().fold(0, |any, word| any | word) != 0)
        {
            for (&word, at) in run.iter().zip(start..) {
                let word = match word >> 23 == TEMPORARY >> 23 {
                    true if self.is_string[at] => {
                        is_secretive |=
                            shows.is_some_and(|shows| shows(machine.text(Str::from_bits(word))));
                        text_sum(machine, word)
                    }
                    true => TEMPORARY,
                    // The stored checksums count every NaN as one.
                    false if f32::from_bits(word).is_nan() => u32::MAX,
                    false => word,
                };
                sum = sum.wrapping_add(mix(word, at));
            }
        }
        self.sums.resize(self.sums.len().max(entity.index() + 1), 0);
        self.secretive.grow(self.sums.len());
        self.secretive.set(entity.index(), is_secretive);
        let new = mix(sum, entity.index());
        let old = std::mem::replace(&mut self.sums[entity.index()], new);
        self.total = self.total.wrapping_sub(old).wrapping_add(new);
    }
}

/// Scrambles a word by its place. Different words stay different, and zero stays zero.
fn mix(word: u32, place: usize) -> u32 {
    let factor = (2 * place as u32 + 1).wrapping_mul(0x9e37_79b1);
    let mixed = (word ^ word >> 16).wrapping_mul(factor);
    mixed ^ mixed >> 15
}

fn text_sum(machine: &Machine, temporary: u32) -> u32 {
    let mut start = [0_u32; 16];
    // Unlike reading it as a string, this never warns.
    _ = machine.read_bytes(Pointer::from_bits(temporary), 0, cast_slice_mut(&mut start));
    start.into_iter().enumerate().fold(TEMPORARY, |sum, (at, word)| sum.wrapping_add(mix(word, at)))
}

/// Sums the datagrams that go to connections. The others answer what a recording leaves out.
#[derive(Clone, Default)]
pub(crate) struct Datagrams(Crc);

impl Datagrams {
    /// Gives whether the datagram counts.
    pub(crate) fn add(&mut self, datagram: &[u8]) -> bool {
        // A connection's starts with its sequence. The answer to a ping is too short to have one.
        let counts =
            datagram.len() >= CONNECTIONLESS.len() && !datagram.starts_with(CONNECTIONLESS);
        self.0.0.update(if counts { datagram } else { &[] });
        counts
    }

    pub(crate) fn sum(&mut self, is_secret: bool) -> Sum {
        veil(&mut self.0, is_secret)
    }
}

/// Writes all that a message tells as bytes.
struct Flat<'a>(&'a mut Vec<u8>);

impl Flat<'_> {
    fn message(&mut self, message: &Message) {
        match message {
            Message::ServerData(data) => {
                self.texts([&data.map, &data.levelname]);
                self.texts(data.model_names.iter());
                self.texts(data.sound_names.iter());
                self.info(&data.serverinfo);
                self.messages(&data.signon);
            }
            Message::Snapshot(snapshot) => {
                self.numbers([snapshot.level.get(), snapshot.model_names.len() as u32]);
                self.floats([snapshot.time as f32]);
                self.info(&snapshot.serverinfo);
                for light in &snapshot.lightstyles {
                    self.numbers([light.style.into()]);
                    self.bytes(&light.pattern);
                    self.floats(light.colour.unwrap_or_default().to_array());
                }
                snapshot.packets.iter().for_each(|packet| self.packet(packet));
            }
            Message::Changing(map) => self.bytes(map),
            // An error's wording may change with the server's version.
            _ => self.0.push(0),
        }
    }

    fn packet(&mut self, packet: &Packet) {
        self.numbers([packet.sequence]);
        self.messages(&packet.reliable);
        self.messages(&packet.datagram);
        for update in packet.entities.iter() {
            match update {
                Update::Send { entity, data } => {
                    self.numbers([entity.get()]);
                    self.bytes(data);
                }
                Update::Remove { entity } => self.numbers([!entity.get()]),
            }
        }
        for (entity, state) in &packet.animation {
            self.numbers([entity.get()]);
            self.floats([
                state.sequence,
                state.time,
                state.framerate as f32,
                state.animtime as f32,
            ]);
        }
    }

    fn info(&mut self, info: &Info) {
        self.texts(info.iter().flat_map(|(key, value)| [key, value]));
    }

    fn messages(&mut self, messages: &Messages) {
        self.numbers([messages.len() as u32]);
        messages.iter().for_each(|message| self.bytes(message));
    }

    fn texts<'a>(&mut self, texts: impl IntoIterator<Item = &'a Text>) {
        texts.into_iter().for_each(|text| self.bytes(text));
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.numbers([bytes.len() as u32]);
        self.0.extend_from_slice(bytes);
    }

    fn floats<const N: usize>(&mut self, floats: [f32; N]) {
        self.numbers(floats.map(|float| if float.is_nan() { u32::MAX } else { float.to_bits() }));
    }

    fn numbers<const N: usize>(&mut self, numbers: [u32; N]) {
        self.0.extend_from_slice(cast_slice(&numbers));
    }
}

#[derive(Default)]
struct Crc(flate2::Crc);

impl Clone for Crc {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.0.combine(&self.0);
        copy
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::demo;
    use crate::headless::Run;

    /// The entities' sum after `wasted` strings are made, and then one for the world's `message`.
    fn sum_with_message(wasted: usize, text: &str) -> Sum {
        let mut game = Game::new(demo::files());
        game.queue("map atrium");
        let (mut run, mut auditor) = (Run::new(game, 0).unwrap().unwrap(), Auditor::default());
        run.step();
        auditor.end_frame(run.runner_mut(), None);
        let Level { vm, world, .. } = run.runner_mut().level_mut().unwrap();
        (0..wasted).for_each(|_| _ = vm.new_string("waste"));
        let string = vm.new_string(text).unwrap();
        vm.set(Entity::WORLD, world.fields.message, string);
        vm.set(Entity::WORLD, world.fields.health, f32::from_bits(string.to_bits()));
        auditor.end_frame(run.runner_mut(), None).0
    }

    #[test]
    fn a_temporary_string_counts_by_its_text_and_not_by_its_number() {
        assert_eq!(sum_with_message(0, "one"), sum_with_message(7, "one"));
        assert_ne!(sum_with_message(0, "one"), sum_with_message(0, "two"));
    }
}
