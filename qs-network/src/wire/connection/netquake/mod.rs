//! What is different about the connection of a client of NetQuake's family, which DarkPlaces is of.
//!
//! It is not answered packet by packet: it gets a frame for each of the server's
//! [ticks](crate::wire::Endpoint::tick). DarkPlaces acknowledges those by number, and the others by time.

mod download;
mod incoming;
mod outgoing;

use std::time::Duration;

pub(super) use download::Blocks;
use glam::Vec3;

use crate::protocol::{Stat, stat};
use crate::wire::connectionless::ConnectRequest;
use crate::wire::nq_netchan::NqNetchan;

#[derive(Clone, Debug, Default)]
pub(super) struct NetQuake {
    pub netchan: NqNetchan,
    pub download: Option<Blocks>,
    /// The numbers of the last frame that was sent, and of the last that was acknowledged.
    pub frame: u32,
    acknowledged: u32,
    /// Where the level's description ends among the reliable bytes.
    described_until: u64,
    /// The angles that its view is set to, with the frame that has carried them.
    pub view: Option<(Vec3, Option<u32>)>,
    spoke_at: Duration,
}

impl NetQuake {
    pub(super) fn new(request: &ConnectRequest) -> Self {
        let is_classic = request.dialect().is_classic();
        let netchan =
            if is_classic { NqNetchan::after(request.part) } else { NqNetchan::default() };
        Self { netchan, ..Self::default() }
    }
}

/// A stat as DarkPlaces has it, where each is one integer. Text takes four, and a variable of
/// movement is the bits of a float.
pub(super) fn as_integers(index: u8, value: Stat<'_>) -> impl Iterator<Item = (u8, i32)> {
    let (mut words, mut count) = ([0; 4], 1);
    match value {
        Stat::Integer(integer) => words[0] = integer,
        Stat::Float(float) if index >= stat::STRETCH_FACTOR => words[0] = float.to_bits() as i32,
        Stat::Float(float) => words[0] = float as i32,
        Stat::Text(text) => {
            for (at, &byte) in text.iter().take(15).enumerate() {
                words[at / 4] |= i32::from(byte) << (at % 4 * 8);
            }
            count = 4;
        }
    }
    (index..=u8::MAX).zip(words).take(count)
}
