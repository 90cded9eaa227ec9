//! What a client is told of a level before it comes in.

use std::sync::Arc;

use super::channel::Queue;
use crate::ViewerId;
use crate::wire::outside::{Extensions, PROTOCOL, Pairs};
use crate::wire::write::{Put, is_plain, svc};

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
    pub movement: Movement,
    /// The server's info keys.
    pub info: Pairs,
    /// The music's track.
    pub track: u8,
    /// The sounds, from number 1.
    pub sounds: Vec<Vec<u8>>,
    /// The models, from number 1, which is the map.
    pub models: Vec<Vec<u8>>,
    /// The messages to send once the client has those, such as static entities.
    pub messages: Vec<Arc<[u8]>>,
}

/// The variables that players move by. Start from the default, in which all are 0.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Movement {
    /// `sv_gravity`.
    pub gravity: f32,
    /// `sv_stopspeed`.
    pub stop_speed: f32,
    /// `sv_maxspeed`.
    pub max_speed: f32,
    /// `sv_spectatormaxspeed`.
    pub spectator_max_speed: f32,
    /// `sv_accelerate`.
    pub accelerate: f32,
    /// `sv_airaccelerate`.
    pub air_accelerate: f32,
    /// `sv_wateraccelerate`.
    pub water_accelerate: f32,
    /// `sv_friction`.
    pub friction: f32,
    /// `sv_waterfriction`.
    pub water_friction: f32,
}

impl Movement {
    fn in_order(self) -> [f32; 9] {
        [
            self.gravity,
            self.stop_speed,
            self.max_speed,
            self.spectator_max_speed,
            self.accelerate,
            self.air_accelerate,
            self.water_accelerate,
            self.friction,
            self.water_friction,
        ]
    }
}

impl Signon {
    /// The answer to `new`.
    pub(super) fn describe(&self, player: ViewerId, extensions: Extensions, queue: &mut Queue) {
        let (mut out, slot) = (vec![svc::SERVER_DATA], player.get() as u8 - 1);
        extensions.write(&mut out);
        out.long(PROTOCOL).long(self.level).string(&self.game);
        if extensions.many_players() {
            out.bytes(&[self.slots, 1]);
        }
        out.byte(slot).string(&self.title[..self.title.len().min(PART)]);
        self.movement.in_order().into_iter().fold(&mut out, Put::float).float(1.0);
        queue.push(&out);

        // The client's console reads this one, so only harmless text goes in it.
        let (mut command, mut others) = (b"fullserverinfo \"".to_vec(), Queue::default());
        for (key, value) in &self.info {
            if is_plain(key) && is_plain(value) && command.len() + key.len() + value.len() < PART {
                command.byte(b'\\').bytes(key).byte(b'\\').bytes(value);
            } else if let Some(message) = info_message(key, value) {
                others.push(&message);
            }
        }
        queue.push(&stuffed(command.byte(b'"')));
        queue.append(&mut others);
        queue.push(&[svc::CD_TRACK, self.track, svc::PAUSE, 0]);
        list([svc::SOUNDS, svc::MANY_SOUNDS], &self.sounds, queue);
        list([svc::MODELS, svc::MANY_MODELS], &self.models, queue);
    }
}

/// A line for the client's console.
pub(super) fn stuffed(line: &[u8]) -> Vec<u8> {
    [&[svc::STUFF_TEXT], line, b"\n\0"].concat()
}

/// One of the server's info keys, unless it is longer than a client reads.
pub(super) fn info_message(key: &[u8], value: &[u8]) -> Option<Vec<u8>> {
    let mut out = vec![svc::SERVER_INFO];
    (key.len() <= MAX_KEY && value.len() <= MAX_VALUE)
        .then(|| out.string(key).string(value).clone())
}

fn list([few, many]: [u8; 2], names: &[Vec<u8>], queue: &mut Queue) {
    let mut sent = 0;
    loop {
        let mut out = Vec::new();
        match u8::try_from(sent) {
            Ok(sent) => out.byte(few).byte(sent),
            Err(_) => out.byte(many).short(sent as u16),
        };
        while let Some(name) = names.get(sent).filter(|_| out.len() < PART) {
            // An empty name would end the list.
            out.string(if name.first().is_some_and(|&byte| byte != 0) { name } else { b"?" });
            sent += 1;
        }
        let more = sent < names.len();
        queue.push(out.byte(0).byte(if more { (sent as u8).max(1) } else { 0 }));
        if !more {
            return;
        }
    }
}
