//! [`Encoded`]: messages that wait as bytes, and their way into another dialect.

use super::svc_layouts::MAX_SIZED;
use super::{DecodeError, Dialect, Pext, Protocol, Reader, Sound, Svc, TempEntity, short_to_angle};

/// Whole messages, with the dialect that they were written in. Plain bytes convert to this as
/// [`Dialect::FTE`].
///
/// ```
/// use qs_network::protocol::{Dialect, Encoded};
///
/// // NetQuake's `svc_cdtrack` has a second track, and QuakeWorld's has not.
/// let (written, mut sent) = (Encoded::new(Dialect::NETQUAKE, &[32, 3, 4]), Vec::new());
/// written.translate(Dialect::FTE, &mut sent);
/// assert_eq!(sent, [32, 3]);
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Encoded<'a> {
    /// What they are in.
    pub dialect: Dialect,
    /// The messages, end to end.
    pub bytes: &'a [u8],
    /// Whether the game has marked their end, as `multicast` does. If not, a NetQuake game's own
    /// message is taken to be all the rest, and gets a length for CSQC that reads too little or too much.
    pub is_delimited: bool,
}

impl<'a> Encoded<'a> {
    /// These messages, whose end is not marked.
    #[inline]
    pub fn new(dialect: Dialect, bytes: &'a [u8]) -> Self {
        Self { dialect, bytes, is_delimited: false }
    }

    /// Other bytes that were written in the same way.
    #[inline]
    pub fn with_bytes<'b>(self, bytes: &'b [u8]) -> Encoded<'b> {
        Encoded { dialect: self.dialect, bytes, is_delimited: self.is_delimited }
    }

    /// Each message, with its bytes. An error is the last, and has all the rest.
    pub fn parse(self) -> impl Iterator<Item = (Result<Svc<'a>, DecodeError>, &'a [u8])> {
        let mut rest = self.bytes;
        std::iter::from_fn(move || {
            let mut input = Reader::new(self.dialect, Some(rest).filter(|it| !it.is_empty())?);
            let message = Svc::decode(&mut input);
            let unread = if message.is_ok() { input.unread().len() } else { 0 };
            let bytes = rest.split_off(..rest.len() - unread)?;
            Some((self.with_own(message, bytes), bytes))
        })
    }

    /// Each message. What cannot be parsed is the last, as [`Svc::Opaque`].
    pub fn values(self) -> impl Iterator<Item = Svc<'a>> {
        self.parse().map(|(message, bytes)| message.unwrap_or(Svc::Opaque { bytes }))
    }

    /// Whether a reader of `dialect` can take the bytes as they are.
    #[inline]
    pub fn suits(self, dialect: Dialect) -> bool {
        let layout = |it: Dialect| (it.protocol, it.pext.contains(Pext::FLOATCOORDS));
        match [self.dialect, dialect].map(layout) {
            // DarkPlaces' own server passes on whatever a NetQuake game writes.
            [(Protocol::NetQuake, true), (Protocol::DarkPlaces, _)] => true,
            // The same numbers stand for other messages, or for none.
            [_, (Protocol::QuakeWorld, _)] if self.dialect.is_classic() != dialect.is_classic() => {
                false
            }
            [from, to] => from == to,
        }
    }

    /// Appends the messages in the dialect `to`, without those that it has nothing like.
    #[doc(alias = "NPP_NQFlush")]
    pub fn translate(self, to: Dialect, out: &mut Vec<u8>) {
        if self.suits(to) {
            return out.extend_from_slice(self.bytes);
        }
        self.values_for(to).flatten().for_each(|message| _ = message.encode(to, out));
    }

    /// Whether [`translate`](Self::translate) leaves none of them out.
    pub fn reaches(self, to: Dialect) -> bool {
        self.suits(to) || self.values_for(to).all(|it| it.is_some_and(|it| it.is_in(to)))
    }

    /// Each message as near as `to` has it, or `None` for one that it must not get.
    pub(crate) fn values_for(self, to: Dialect) -> impl Iterator<Item = Option<Svc<'a>>> {
        let is_foreign = self.dialect.protocol != to.protocol;
        let first = move |(message, bytes)| match message {
            // QuakeWorld has these, but FTE does not pass a NetQuake game's on.
            Ok(Svc::Sound { .. } | Svc::Print { .. } | Svc::UpdateStatByte { .. })
                if (self.dialect.protocol, to.protocol)
                    == (Protocol::NetQuake, Protocol::QuakeWorld) =>
            {
                None
            }
            Ok(message @ Svc::ClassicStatic { .. }) if !to.is_classic() => {
                let message = Svc::spawn_static(&message.static_entity()?);
                Some(if to.protocol == Protocol::DarkPlaces {
                    for_darkplaces(message)
                } else {
                    message
                })
            }
            Ok(message) if is_foreign && to.protocol == Protocol::QuakeWorld => {
                Some(for_quakeworld(message))
            }
            Ok(message) if to.protocol == Protocol::DarkPlaces => Some(for_darkplaces(message)),
            Ok(message) if to.protocol != Protocol::QuakeWorld => Some(for_netquake(message)),
            Err(_) if !is_foreign => Some(Svc::Opaque { bytes }),
            message => message.ok(),
        };
        self.parse().flat_map(move |parsed| {
            let second = match parsed.0 {
                Ok(Svc::UpdateColors { slot, colours })
                    if is_foreign && to.protocol == Protocol::QuakeWorld =>
                {
                    Some(Some(colour(slot, b"bottomcolor", colours)))
                }
                _ => None,
            };
            std::iter::once(first(parsed)).chain(second)
        })
    }

    /// Reads the messages whose layout only a NetQuake game and its CSQC know.
    fn with_own(
        self,
        decoded: Result<Svc<'a>, DecodeError>,
        bytes: &'a [u8],
    ) -> Result<Svc<'a>, DecodeError> {
        let is_own =
            matches!(decoded, Ok(Svc::CgamePacket { .. }) | Err(DecodeError::UnknownTempEntity(_)));
        if !is_own || self.dialect.protocol == Protocol::QuakeWorld {
            return decoded;
        }
        match (decoded, &bytes[1..]) {
            (decoded, _) if self.is_delimited => decoded.or(Ok(Svc::Opaque { bytes })),
            (_, data) if data.len() > MAX_SIZED => {
                Err(DecodeError::Unsupported("more than 32,767 bytes of the game's own"))
            }
            (Ok(_), data) => Ok(Svc::CgamePacketSized { data }),
            (Err(_), data) => Ok(Svc::TempEntitySized { netquake: true, data }),
        }
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Encoded<'a> {
    #[inline]
    fn from(bytes: &'a T) -> Self {
        Self::new(Dialect::FTE, bytes.as_ref())
    }
}

/// The palette's row in the low four bits, as an info key.
fn colour(slot: u8, key: &'static [u8], row: u8) -> Svc<'static> {
    const ROWS: [&str; 16] =
        ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15"];
    Svc::SetInfo { slot, key, value: ROWS[usize::from(row & 15)].as_bytes() }
}

/// What a QuakeWorld client gets for one of NetQuake's messages.
fn for_quakeworld(message: Svc<'_>) -> Svc<'_> {
    match message {
        Svc::Intermission { .. } => Svc::Finale { text: b"/FI" },
        Svc::Cutscene { .. } => Svc::Finale { text: b"/." },
        // By these a game lists the bots that live in its empty slots.
        Svc::UpdateName { slot, name } => Svc::SetInfo { slot, key: b"name", value: name },
        Svc::UpdateColors { slot, colours } => colour(slot, b"topcolor", colours >> 4),
        Svc::TempEntity { effect: TempEntity::Gunshot { origin } } => {
            Svc::TempEntity { effect: TempEntity::QwGunshot { count: 1, origin } }
        }
        _ => message,
    }
}

/// What a client of NetQuake's family gets for one of QuakeWorld's effects.
fn for_netquake(message: Svc<'_>) -> Svc<'_> {
    let drops = |origin, colour, count| Svc::Particle { origin, direction: [0; 3], count, colour };
    match message {
        Svc::TempEntity { effect } => match effect {
            TempEntity::QwGunshot { origin, .. } => {
                Svc::TempEntity { effect: TempEntity::Gunshot { origin } }
            }
            TempEntity::QwExplosion { origin } => {
                Svc::TempEntity { effect: TempEntity::Explosion { origin } }
            }
            // 255 drops would be an explosion.
            TempEntity::Blood { count, origin } => drops(origin, 73, count.min(12) * 20),
            TempEntity::LightningBlood { origin } => drops(origin, 225, 50),
            _ => message,
        },
        _ => message,
    }
}

/// What a DarkPlaces client gets for one of FTE's messages.
fn for_darkplaces(message: Svc<'_>) -> Svc<'_> {
    match for_netquake(message) {
        Svc::Sound { sound } => {
            Svc::Sound { sound: Sound { offset: None, velocity: None, flags: 0, ..sound } }
        }
        Svc::LightStyleColour { style: style @ 0..256, pattern, .. } => {
            Svc::LightStyle { style: style as u8, pattern }
        }
        Svc::SpawnStatic2 { .. } => {
            message.static_entity().map_or(message, |state| Svc::SpawnStatic {
                model: state.model,
                frame: state.frame as u8,
                colormap: state.colormap,
                skin: state.skin as u8,
                origin: state.origin,
                angles: state.angles.map(short_to_angle).into(),
            })
        }
        message => message,
    }
}

#[test]
fn a_netquake_games_names_and_colours_become_info_keys() {
    let mut sent = Vec::new();
    Encoded::new(Dialect::NETQUAKE, b"\x0d\x07Frog\0\x11\x07\xd4")
        .translate(Dialect::FTE, &mut sent);
    let keys = [("name", "Frog"), ("topcolor", "13"), ("bottomcolor", "4")];
    let keys = keys.map(|(key, value)| Svc::SetInfo {
        slot: 7,
        key: key.as_bytes(),
        value: value.as_bytes(),
    });
    assert_eq!(Encoded::from(&sent).values().collect::<Vec<_>>(), keys);
}
