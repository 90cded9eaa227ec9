//! Turns the messages that a NetQuake program writes into QuakeWorld's, for clients on a network.

use bstr::ByteSlice;
use glam::Vec3;
use qs_runner::PlayerId;
use quakec_vm::{Entity, Machine, to_int};

use crate::world::{Audience, Destination, World, svc};

const POINT: usize = 12;
const FINALE: u8 = 31;
/// These two carry their length, for a client program that reads too little or too much.
const SIZED_EVENT: u8 = 90;
const SIZED_TEMP_ENTITY: u8 = 91;
/// How many effects may wait for the next packet.
const MAX_PLACED: usize = 1024;

#[derive(Default)]
pub(crate) struct Translation {
    /// Effects for those who are near, which wait until the players' eyes can be read.
    placed: Vec<(Audience, Vec<u8>)>,
    /// By player: the entity that it looks from, or the world.
    cameras: Vec<Entity>,
}

/// What became of the first message of some bytes.
#[derive(Debug, PartialEq)]
enum Outcome {
    /// It was this long, and is for these players if it was broadcast.
    Read(usize, Audience),
    /// The rest of it has yet to be written.
    Unfinished,
    /// Its layout is unknown, and so is where the next one starts.
    Unknown(u8),
}

impl World {
    #[inline]
    pub(crate) fn translates(&self) -> bool {
        self.shared.is_online && self.compat.writes_netquake
    }

    /// Sends the whole messages in `written`, and leaves an unfinished one there.
    pub(super) fn send_translated(&mut self, written: &mut Vec<u8>, to: Destination) {
        self.for_each_translated(written, false, |world, message, audience| {
            if let (Destination::One(player), &[svc::SET_VIEW, low, high]) = (to, message) {
                world.set_camera(player, Entity::new(u16::from_le_bytes([low, high]).into()));
            }
            if to == Destination::Broadcast && audience != Audience::All {
                let placed = &mut world.translation.placed;
                if placed.len() < MAX_PLACED && world.shared.clients.any_listener() {
                    placed.push((audience, message.into()));
                }
                return;
            }
            for (entity, _) in world.shared.clients.iter() {
                let Some(player) = PlayerId::new(entity.number()) else { continue };
                match to {
                    Destination::Broadcast if message[0] != FINALE => {
                        world.outbox.datagram(player, message)
                    }
                    Destination::One(other) if other != entity => {}
                    _ => world.outbox.reliable(player, message),
                }
            }
        });
    }

    /// Translates, in place, bytes that go out together: a multicast, or the signon.
    pub(crate) fn translate_whole(&mut self, written: &mut Vec<u8>) {
        if self.translates() {
            let mut all = Vec::with_capacity(written.len());
            self.for_each_translated(written, true, |_, message, _| all.extend_from_slice(message));
            self.report_unfinished(written.first().copied());
            *written = all;
        }
    }

    pub(super) fn report_unfinished(&mut self, first_byte: Option<u8>) {
        if let Some(kind) = first_byte {
            self.shared.log.warn(format_args!(
                "the program left message {kind} unfinished, so it is not sent"
            ));
        }
    }

    /// Translates what the program wrote to `MSG_INIT`, once the map has spawned.
    pub(crate) fn translate_signon(&mut self) {
        let mut written = std::mem::take(&mut self.signon.written);
        self.translate_whole(&mut written);
        self.signon.written = written;
        self.signon.is_untranslated = self.compat.writes_netquake && !self.translates();
    }

    /// Sends the effects that were broadcast to those who are near them.
    #[inline]
    pub(crate) fn send_placed_effects(&mut self, machine: &Machine) {
        if !self.translates() {
            return;
        }
        self.flush_writes();
        let dimensions = to_int(machine.load(self.globals.dimension_send));
        for (audience, message) in std::mem::take(&mut self.translation.placed) {
            self.multicast(machine, (audience, dimensions), false, &message, None);
        }
    }

    /// The entity that a player looks from instead of its own, or the world.
    #[inline]
    pub(crate) fn camera(&self, player: Entity) -> Entity {
        self.translation.cameras.get(player.index()).copied().unwrap_or(Entity::WORLD)
    }

    /// Gives whether that is a change.
    pub(crate) fn set_camera(&mut self, player: Entity, camera: Entity) -> bool {
        let cameras = &mut self.translation.cameras;
        cameras.resize(cameras.len().max(player.index() + 1), Entity::WORLD);
        std::mem::replace(&mut cameras[player.index()], camera) != camera
    }

    fn for_each_translated(
        &mut self,
        written: &mut Vec<u8>,
        is_whole: bool,
        mut send: impl FnMut(&mut Self, &[u8], Audience),
    ) {
        let (mut read, mut message) = (0, Vec::new());
        while read < written.len() {
            message.clear();
            match translate(&written[read..], is_whole, &mut message) {
                Outcome::Read(length, _) if message.is_empty() => read += length,
                Outcome::Read(length, audience) => {
                    send(self, &message, audience);
                    read += length;
                }
                Outcome::Unfinished => break,
                Outcome::Unknown(kind) => {
                    self.shared.log.warn(format_args!(
                        "the program wrote message {kind}, which has no translation for clients"
                    ));
                    read = written.len();
                }
            }
        }
        written.drain(..read);
    }
}

/// Appends the translation of the first message in `input`, which may be nothing. `is_whole` says
/// that the program has marked the end of `input`, so a message of its own needs no length.
fn translate(input: &[u8], is_whole: bool, out: &mut Vec<u8>) -> Outcome {
    let text_from = |at: usize| Some(at + input.get(at..)?.find_byte(0)? + 1);
    let second = input.get(1).copied();
    let length = match input[0] {
        1 | 2 | 27 | 28 | 30 | 33 => Some(1),
        24 => Some(2),
        5 | 16 | 17 | 32 | 51 => Some(3),
        14 => Some(4),
        3 => Some(6),
        10 => Some(7),
        19 => Some(3 + POINT),
        29 => Some(4 + POINT),
        18 => Some(6 + POINT),
        // A sound's flags each add a byte: volume, attenuation, a high entity and a high index.
        6 => second.map(|flags| 5 + POINT + (flags & 0x1b).count_ones() as usize),
        8 | 9 | 26 | 31 | 34 | 36 | 37 | 52 => text_from(1),
        12 | 13 => text_from(2),
        35 => text_from(1).and_then(text_from).map(|end| end + 2),
        svc::TEMP_ENTITY => return translate_effect(input, is_whole, out),
        83 if is_whole => Some(input.len()),
        83 => return sized(SIZED_EVENT, 0, input, out),
        flags @ 128.. => entity_update_length(flags, second),
        other => return Outcome::Unknown(other),
    };
    let Some(message) = length.and_then(|length| input.get(..length)) else {
        return Outcome::Unfinished;
    };
    match message[0] {
        3 => out.extend([svc::STAT].iter().chain(&message[1..])),
        30 => out.extend([FINALE].iter().chain(b"/FI\0")),
        34 => out.extend([FINALE].iter().chain(b"/.\0")),
        32 => out.extend(&message[..2]),
        // QuakeWorld has nothing like these, and FTE sends none of them.
        6 | 8 | 13 | 17 | 35..=37 | 51 | 52 | 128.. => {}
        _ => out.extend(message),
    }
    Outcome::Read(message.len(), Audience::All)
}

fn entity_update_length(flags: u8, second: Option<u8>) -> Option<usize> {
    let more = if flags & 1 != 0 { second? } else { 0 };
    let count = |bits: u8| bits.count_ones() as usize;
    let (coordinates, angles) = (count(flags & 0x0e), count(flags & 0x10) + count(more & 0x03));
    Some(2 + count(flags & 0x41) + count(more & 0x7c) + 4 * coordinates + 2 * angles)
}

fn translate_effect(input: &[u8], is_whole: bool, out: &mut Vec<u8>) -> Outcome {
    let Some(&kind) = input.get(1) else { return Outcome::Unfinished };
    let (heard, seen): (fn(_) -> _, fn(_) -> _) = (Audience::Phs, Audience::Pvs);
    // Its new number, the bytes before and after its first point, and who gets it.
    let (number, before, after, audience): (&[u8], _, _, _) = match kind {
        0 | 1 => (&[kind], 0, 0, heard),
        2 => (&[2, 1], 0, 0, seen),
        3 => (&[20], 0, 0, heard),
        4 | 7 | 8 | 11 => (&[kind], 0, 0, seen),
        5 | 6 | 9 => (&[kind], 2, POINT, heard),
        10 => (&[kind], 0, 0, |_| Audience::All),
        12 => (&[19], 0, 2, heard),
        13 => (&[18], 2, POINT, heard),
        _ if is_whole => {
            out.extend(input);
            return Outcome::Read(input.len(), Audience::All);
        }
        // The top bit tells the client to read it by NetQuake's numbers.
        _ => return sized(SIZED_TEMP_ENTITY, 0x8000, input, out),
    };
    let Some(body) = input.get(2..2 + before + POINT + after) else { return Outcome::Unfinished };
    out.extend([svc::TEMP_ENTITY].iter().chain(number).chain(body));
    let coordinates = body[before..].as_chunks().0;
    let point = Vec3::from([0, 1, 2].map(|axis| f32::from_le_bytes(coordinates[axis])));
    Outcome::Read(2 + body.len(), audience(point))
}

/// A message of the program's own, which is taken to be all that was written.
fn sized(kind: u8, flag: u16, input: &[u8], out: &mut Vec<u8>) -> Outcome {
    let Ok(length) = i16::try_from(input.len() - 1) else { return Outcome::Unknown(input[0]) };
    out.extend([kind].iter().chain(&(length as u16 | flag).to_le_bytes()).chain(&input[1..]));
    Outcome::Read(input.len(), Audience::All)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn translated(input: &[u8], is_whole: bool) -> (Outcome, Vec<u8>) {
        let mut out = Vec::new();
        (translate(input, is_whole, &mut out), out)
    }

    #[test]
    fn each_message_takes_its_quakeworld_form_and_waits_until_it_is_whole() {
        let at = Vec3::new(1.0, 2.0, 3.0);
        let point = at.to_array().map(f32::to_le_bytes).concat();
        let with = |head: &[u8], tail: &[u8]| [head, &point, tail].concat();
        let cases: [(Vec<u8>, Vec<u8>, Audience); 12] = [
            (with(&[23, 2], &[]), with(&[23, 2, 1], &[]), Audience::Pvs(at)),
            (with(&[23, 3], &[]), with(&[23, 20], &[]), Audience::Phs(at)),
            (with(&[23, 10], &[]), with(&[23, 10], &[]), Audience::All),
            (with(&[23, 12], &[7, 8]), with(&[23, 19], &[7, 8]), Audience::Phs(at)),
            (with(&[23, 13, 1, 0], &[0; 12]), with(&[23, 18, 1, 0], &[0; 12]), Audience::Phs(at)),
            (vec![32, 3, 4], vec![32, 3], Audience::All),
            (vec![30], b"\x1f/FI\0".into(), Audience::All),
            (b"\x22text\0".into(), b"\x1f/.\0".into(), Audience::All),
            (vec![3, 9, 1, 2, 3, 4], vec![38, 9, 1, 2, 3, 4], Audience::All),
            (b"\x08text\0".into(), vec![], Audience::All),
            (with(&[6, 3, 255, 64, 9, 0, 1], &[]), vec![], Audience::All),
            (with(&[0x8f, 0x40, 5, 0], &[]), vec![], Audience::All),
        ];
        for (written, sent, audience) in cases {
            let followed = [&written[..], &[27]].concat();
            assert_eq!(
                translated(&followed, false),
                (Outcome::Read(written.len(), audience), sent)
            );
            for cut in 1..written.len() {
                assert_eq!(translated(&written[..cut], false), (Outcome::Unfinished, vec![]));
            }
        }
    }

    #[test]
    fn a_programs_own_message_gets_a_length_unless_a_multicast_ends_it() {
        assert_eq!(translated(&[23, 99, 7], false).1, [91, 2, 0x80, 99, 7]);
        assert_eq!(translated(&[23, 99, 7], true).1, [23, 99, 7]);
        assert_eq!(translated(&[83, 7], false).1, [90, 1, 0, 7]);
        assert_eq!(translated(&[83, 7], true).1, [83, 7]);
        assert_eq!(translated(&[99, 7], true), (Outcome::Unknown(99), vec![]));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1996),
            failure_persistence: None,
            cases: 4096,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_bytes_are_read_within_their_length(input in prop::collection::vec(any::<u8>(), 1..40)) {
            if let (Outcome::Read(length, _), _) = translated(&input, false) {
                prop_assert!((1..=input.len()).contains(&length));
            }
        }
    }
}
