//! Turns the messages that a NetQuake program writes into QuakeWorld's, for clients on a network.

use qs_network::protocol::{DecodeError, Dialect, Reader, TempEntity};
use qs_runner::PlayerId;
use quakec_vm::{Entity, Machine, to_int};

use crate::world::{Audience, Destination, Svc, World};

/// A server with clients always has `sv_bigcoords`.
const WRITTEN: Dialect = Dialect::NETQUAKE.with_float_coords(true);
const SENT: Dialect = Dialect::FTE;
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
enum Outcome<'a> {
    /// It was this long, and goes as this, unless QuakeWorld has nothing like it.
    Read(usize, Option<Svc<'a>>),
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
        self.for_each_translated(written, false, |world, translated, message| {
            if let (Destination::One(player), Svc::SetView { entity }) = (to, translated) {
                world.set_camera(player, Entity::new(entity));
            }
            let audience = audience(translated);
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
                    Destination::Broadcast if !matches!(translated, Svc::Finale { .. }) => {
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
            self.for_each_translated(written, true, |_, _, message| all.extend_from_slice(message));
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

    fn report_untranslated(&mut self, kind: u8) {
        self.shared.log.warn(format_args!(
            "the program wrote message {kind}, which has no translation for clients"
        ));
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
        mut send: impl FnMut(&mut Self, Svc<'_>, &[u8]),
    ) {
        let (mut read, mut message) = (0, Vec::new());
        while read < written.len() {
            match translate(&written[read..], is_whole) {
                Outcome::Read(length, None) => read += length,
                Outcome::Read(length, Some(translated)) => {
                    message.clear();
                    if translated.encode(SENT, &mut message) {
                        send(self, translated, &message);
                    } else {
                        self.report_untranslated(written[read]);
                    }
                    read += length;
                }
                Outcome::Unfinished => break,
                Outcome::Unknown(kind) => {
                    self.report_untranslated(kind);
                    read = written.len();
                }
            }
        }
        written.drain(..read);
    }
}

/// Translates the first message in `input`, as `NPP_NQFlush` does. `is_whole` says that the program has
/// marked the end of `input`, so a message of its own needs no length. Otherwise it gets one, for CSQC
/// that reads too little or too much, and is taken to be all that was written.
fn translate(input: &[u8], is_whole: bool) -> Outcome<'_> {
    let mut reader = Reader::new(WRITTEN, input);
    let message = match Svc::decode(&mut reader) {
        Ok(message) => message,
        Err(DecodeError::Truncated) => return Outcome::Unfinished,
        Err(DecodeError::UnknownTempEntity(_)) => {
            let sized = Svc::TempEntitySized { netquake: true, data: &input[1..] };
            let own = if is_whole { Svc::Opaque { bytes: input } } else { sized };
            return Outcome::Read(input.len(), Some(own));
        }
        Err(_) => return Outcome::Unknown(input[0]),
    };
    let translated = match message {
        Svc::CgamePacket { rest } if !is_whole => Some(Svc::CgamePacketSized { data: rest }),
        Svc::Intermission { .. } => Some(Svc::Finale { text: b"/FI" }),
        Svc::Cutscene { .. } => Some(Svc::Finale { text: b"/." }),
        Svc::TempEntity { effect: TempEntity::Gunshot { origin } } => {
            Some(Svc::TempEntity { effect: TempEntity::QwGunshot { count: 1, origin } })
        }
        // FTE sends none of these.
        Svc::Sound { .. }
        | Svc::Print { .. }
        | Svc::UpdateName { .. }
        | Svc::UpdateColors { .. }
        | Svc::UpdateStatByte { .. }
        | Svc::ShowLmp { .. }
        | Svc::HideLmp { .. }
        | Svc::Skybox { .. }
        | Svc::Achievement { .. }
        | Svc::FastUpdate { .. } => None,
        _ => Some(message),
    };
    Outcome::Read(input.len() - reader.unread().len(), translated)
}

/// Who gets a message that was broadcast.
fn audience(message: Svc<'_>) -> Audience {
    use TempEntity::*;
    let Svc::TempEntity { effect } = message else { return Audience::All };
    match effect {
        Spike { origin }
        | SuperSpike { origin }
        | Explosion { origin }
        | Explosion2 { origin, .. } => Audience::Phs(origin),
        Lightning1 { start, .. }
        | Lightning2 { start, .. }
        | Lightning3 { start, .. }
        | Beam { start, .. } => Audience::Phs(start),
        QwGunshot { origin, .. }
        | TarExplosion { origin }
        | WizSpike { origin }
        | KnightSpike { origin }
        | Teleport { origin } => Audience::Pvs(origin),
        _ => Audience::All,
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use proptest::prelude::*;

    use super::*;

    /// The length that was read, the bytes that are sent, and who gets them.
    fn translated(input: &[u8], is_whole: bool) -> (usize, Vec<u8>, Audience) {
        let Outcome::Read(length, message) = translate(input, is_whole) else {
            panic!("{input:?}")
        };
        let message = message.unwrap_or(Svc::Opaque { bytes: &[] });
        (length, message.to_bytes(SENT), audience(message))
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
            assert_eq!(translated(&followed, false), (written.len(), sent, audience));
            for cut in 1..written.len() {
                assert_eq!(translate(&written[..cut], false), Outcome::Unfinished);
            }
        }
    }

    #[test]
    fn a_programs_own_message_gets_a_length_unless_a_multicast_ends_it() {
        assert_eq!(translated(&[23, 99, 7], false).1, [91, 2, 0x80, 99, 7]);
        assert_eq!(translated(&[23, 99, 7], true).1, [23, 99, 7]);
        assert_eq!(translated(&[83, 7], false).1, [90, 1, 0, 7]);
        assert_eq!(translated(&[83, 7], true).1, [83, 7]);
        assert_eq!(translate(&[99, 7], true), Outcome::Unknown(99));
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
            if let Outcome::Read(length, _) = translate(&input, false) {
                prop_assert!((1..=input.len()).contains(&length));
            }
        }
    }
}
