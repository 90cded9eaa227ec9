//! What a client is told of a level before it comes in.

use std::sync::Arc;

use crate::ViewerId;
use crate::protocol::{CsqcFile, Dialect, Item, List, MoveVars, Pext2, ServerData, Svc, Writer};
use crate::wire::connectionless::Pairs;
use crate::wire::netchan::Queue;

/// The length at which a list goes on in another message.
const PART: usize = 800;
/// The longest info key and value that a client reads.
const MAX_KEY: usize = 255;
const MAX_VALUE: usize = 2047;

/// A level, for a client to load. Start from the default.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Signon {
    /// A number that no earlier level had.
    pub level: u32,
    /// The game's folder.
    pub game: Vec<u8>,
    /// How many player slots there are.
    pub slots: u8,
    /// The level's title.
    pub title: Vec<u8>,
    /// What the client predicts its player by.
    pub movevars: MoveVars,
    /// The server's info keys.
    pub info: Pairs,
    /// The music's track.
    pub track: u8,
    /// The sounds, from number 1.
    pub sounds: Vec<Vec<u8>>,
    /// The models, from number 1, which is the map.
    pub models: Vec<Vec<u8>>,
    /// Whether its coordinates are 16-bit eighths, as with `sv_bigcoords 0`, and not floats.
    pub has_small_coords: bool,
    /// The messages to send once the client has those, such as static entities. They are in
    /// [`Dialect::FTE`], with the level's coordinates.
    pub messages: Vec<Arc<[u8]>>,
    /// For a DarkPlaces client alone: messages in its own dialect, which go before those.
    pub written: Vec<Arc<[u8]>>,
    /// For that client alone: lines for its console, to run before it loads anything.
    pub stuffed: Vec<u8>,
    /// For that client alone: the CSQC that it must run. Any other reads of that in `info`.
    pub csqc: Option<CsqcFile>,
    /// Whether particle effects are numbered by `effectinfo.txt`. If not, that client gets none.
    pub has_effect_info: bool,
}

impl Signon {
    /// The answer to `new`, as in `SV_New_f`.
    pub(super) fn describe(&self, player: ViewerId, dialect: Dialect, queue: &mut Queue) {
        let data = ServerData {
            dialect,
            level: self.level,
            game: &self.game,
            slots: self.slots,
            slot: player.slot(),
            title: &self.title[..self.title.len().min(PART)],
            movevars: self.movevars,
            entity_gravity: 1.0,
        };
        queue.push(&Svc::ServerData { data }.to_bytes(dialect));

        // The client's console reads this one, so only harmless text goes in it.
        let (mut command, mut others) = (b"fullserverinfo \"".to_vec(), Queue::default());
        for (key, value) in &self.info {
            let is_plain = Svc::is_plain_text(key) && Svc::is_plain_text(value);
            if is_plain && command.len() + key.len() + value.len() < PART {
                command.extend([b"\\", &key[..], b"\\", value].concat());
            } else {
                info_messages(dialect, key, value)
                    .for_each(|it| others.push(&it.to_bytes(dialect)));
            }
        }
        command.push(b'"');
        queue.push(&stuffed(dialect, &command));
        queue.append(&mut others);
        let music = Svc::CdTrack { track: self.track, loop_track: self.track };
        queue.push(
            &[music, Svc::SetPause { paused: false }].map(|it| it.to_bytes(dialect)).concat(),
        );
        list(dialect, &self.sounds, queue, |skip, names, next| match u8::try_from(skip) {
            Ok(skip) => Svc::SoundList { skip, names, next },
            Err(_) => Svc::SoundListShort { skip: skip as u16, names, next },
        });
        list(dialect, &self.models, queue, |skip, names, next| match u8::try_from(skip) {
            Ok(skip) => Svc::ModelList { skip, names, next },
            Err(_) => Svc::ModelListShort { skip: skip as u16, names, next },
        });
    }
}

/// A line for the client's console.
pub(super) fn stuffed(dialect: Dialect, line: &[u8]) -> Vec<u8> {
    Svc::StuffText { text: &[line, b"\n"].concat() }.to_bytes(dialect)
}

/// One of the server's info keys, unless it is longer than a client reads.
pub(super) fn info_messages<'a>(
    dialect: Dialect,
    key: &'a [u8],
    value: &'a [u8],
) -> impl Iterator<Item = Svc<'a>> {
    let is_blob = dialect.pext2.contains(Pext2::INFOBLOBS)
        && Svc::is_plain_text(key)
        && !Svc::is_plain_info(key, value);
    let whole = (!is_blob && value.len() <= MAX_VALUE).then_some(Svc::ServerInfo { key, value });
    let pieces = Svc::info_blob(0, key, value).take_while(move |_| is_blob);
    whole.into_iter().chain(pieces).filter(|_| key.len() <= MAX_KEY)
}

fn list(
    dialect: Dialect,
    names: &[Vec<u8>],
    queue: &mut Queue,
    message: impl for<'a> Fn(usize, List<'a, &'a [u8]>, u8) -> Svc<'a>,
) {
    let mut sent = 0;
    loop {
        let (skip, mut part) = (sent, Vec::new());
        let header = if skip < 256 { 2 } else { 3 };
        while let Some(name) = names.get(sent).filter(|_| header + part.len() < PART) {
            name.as_slice().write(&mut Writer::new(dialect, &mut part));
            sent += 1;
        }
        let next = if sent < names.len() { (sent as u8).max(1) } else { 0 };
        queue.push(&message(skip, List::of_written(dialect, &part), next).to_bytes(dialect));
        if next == 0 {
            return;
        }
    }
}
