//! One client's connection.

mod channel;
mod download;
mod incoming;
mod moves;
mod outgoing;
mod read;
mod signon;

use std::collections::VecDeque;
use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

pub(super) use channel::qport;
use channel::{Channel, Queue};
use download::Download;
pub use download::Refusal;
use glam::Vec3;
use moves::Moves;
pub use outgoing::{Frame, Rates};
pub use signon::{Movement, Signon};

use super::allowance::Allowance;
use super::event::Parting;
use super::limits;
use super::outside::{Applicant, Extensions};
use super::state::{Entities, Stat, Stats};
use super::write::{Put, svc};
use crate::ViewerId;

/// How far a client has come into the current level.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// It has yet to ask for any level.
    Connected,
    /// It has asked, and there is none to give it yet.
    Waiting,
    /// It has been given the lists of models and sounds.
    Loading,
    /// It has been given the signon's messages.
    Furnished,
    /// It has been given what was held back for it.
    Ready,
    Playing,
}

/// A client with a slot. Its [`Endpoint`](super::Endpoint) feeds it, and sends its packets.
pub struct Connection {
    player: ViewerId,
    pub(super) address: SocketAddr,
    pub(super) qport: u16,
    extensions: Extensions,
    channel: Channel,
    fragments: Vec<u8>,
    connected_at: Duration,
    pub(super) heard_at: Option<Duration>,
    /// Why it must end.
    pub(super) parting: Option<Parting>,
    /// Whether it is to be told everybody's ping, and also how long they have been here.
    pub(super) wants_pings: bool,
    pub(super) wants_times: bool,

    stage: Stage,
    signon: Option<Signon>,
    /// Reliable messages for when it has loaded the level. They are kept until it plays, in case
    /// it loads the level again.
    held: Queue,
    runs_program: bool,
    download: Download,
    moves: Moves,
    entities: Entities,
    stats: Stats,

    packets: Allowance,
    lines: Allowance,
    told: Allowance,
    rates: Rates,
    bytes: Allowance,
    /// Whether its latest packet has yet to be answered.
    is_due: bool,
    /// How many answers in a row the rate has held back.
    choked: u8,
    /// When each unacknowledged packet left.
    departures: VecDeque<(u32, Duration)>,
    ping: Option<Duration>,
    loss: u8,
}

impl Connection {
    /// The longest reliable message. A longer one ends the connection.
    pub const MAX_MESSAGE: usize = limits::MAX_MESSAGE;
    /// The bytes of reliable messages that may wait. More end the connection.
    pub const MAX_BACKLOG: usize = limits::MAX_BACKLOG;

    pub(super) fn new(now: Duration, player: ViewerId, applicant: &Applicant) -> Self {
        Self {
            player,
            address: applicant.address,
            qport: applicant.qport,
            extensions: applicant.extensions,
            channel: Channel::new(applicant.extensions),
            fragments: Vec::new(),
            connected_at: now,
            heard_at: None,
            parting: None,
            wants_pings: false,
            wants_times: false,
            stage: Stage::Connected,
            signon: None,
            held: Queue::default(),
            runs_program: false,
            download: Download::new(applicant.extensions.chunked_downloads()),
            moves: Moves::new(now),
            entities: Entities::default(),
            stats: Stats::default(),
            packets: Allowance::default(),
            lines: Allowance::default(),
            told: Allowance::default(),
            rates: Rates::default(),
            bytes: Allowance::default(),
            is_due: false,
            choked: 0,
            departures: VecDeque::new(),
            ping: None,
            loss: 0,
        }
    }

    /// Its slot.
    pub fn player(&self) -> ViewerId {
        self.player
    }

    /// Where its latest packet came from.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// When it was accepted.
    pub fn connected_at(&self) -> Duration {
        self.connected_at
    }

    /// Its round trip, smoothed over the last few packets.
    pub fn ping(&self) -> Duration {
        self.ping.unwrap_or_default()
    }

    /// The percentage of packets that it says it loses.
    pub fn loss(&self) -> u8 {
        self.loss
    }

    /// Whether it has begun on the current level.
    pub fn is_playing(&self) -> bool {
        self.stage == Stage::Playing
    }

    /// Sets how many bytes a second it may be sent.
    pub fn set_rates(&mut self, rates: Rates) {
        self.rates = rates;
    }

    /// Gives it a level to load: at once, or as soon as it asks for its first.
    pub fn start_level(&mut self, signon: Signon) {
        self.signon = Some(signon);
        self.held = Queue::default();
        if self.stage != Stage::Connected {
            self.describe_level();
        }
        if self.channel.queue.bytes() > Self::MAX_BACKLOG {
            self.parting.get_or_insert(Parting::Overflowed);
        }
    }

    /// Tells it that the level is over, and which map comes next.
    pub fn end_level(&mut self, next_map: &[u8]) {
        self.signon = None;
        if self.stage != Stage::Connected {
            self.stage = Stage::Waiting;
            let name = if super::write::is_plain(next_map) { next_map } else { b"" };
            self.channel.queue.push(&signon::stuffed(&[b"changing \"", name, b"\""].concat()));
        }
    }

    /// Queues a whole message that must arrive. It waits until the client has loaded the level.
    pub fn send(&mut self, message: &[u8]) {
        let is_full = self.channel.queue.bytes() + self.held.bytes() > Self::MAX_BACKLOG;
        if is_full || message.len() > Self::MAX_MESSAGE {
            self.parting.get_or_insert(Parting::Overflowed);
        } else if !message.is_empty() {
            if self.stage >= Stage::Ready {
                self.channel.queue.push(message);
            }
            if self.stage <= Stage::Ready {
                self.held.push(message);
            }
        }
    }

    /// Changes one of the server's info keys. An empty value removes it.
    pub fn set_server_info(&mut self, key: &[u8], value: &[u8]) {
        signon::info_message(key, value).inspect(|message| self.send(message));
    }

    /// Sets a light style's pattern and colour.
    pub fn set_light_style(&mut self, style: u16, pattern: &[u8], colour: Option<Vec3>) {
        let (mut out, [low, high]) = (Vec::new(), style.to_le_bytes());
        match colour.filter(|&colour| colour != Vec3::ONE) {
            None if high == 0 => _ = out.bytes(&[svc::LIGHT_STYLE, low]),
            colour => {
                // The flags: three colours follow, as shorts, after the style's high byte.
                out.bytes(&[svc::COLOURED_LIGHT_STYLE, low, 0xc7, high]);
                let parts = colour.unwrap_or(Vec3::ONE).to_array();
                out.extend(parts.into_iter().flat_map(|it| ((it * 1024.0) as i16).to_le_bytes()));
            }
        }
        self.send(out.string(pattern));
    }

    /// The angles of its last command.
    pub fn view(&self) -> Vec3 {
        self.moves.last.angles
    }

    /// Makes it look along these angles.
    pub fn set_view(&mut self, angles: Vec3) {
        self.moves.told = Some(angles);
        self.send_angles(svc::SET_VIEW_ANGLES, angles);
    }

    /// Turns its view to these angles, keeping whatever it has turned since its last command.
    pub fn turn_view(&mut self, angles: Vec3) {
        if !self.extensions.turns() {
            return self.set_view(angles);
        }
        let from = self.moves.told.replace(angles).unwrap_or(self.view());
        self.send_angles(svc::TURN_VIEW, angles - from);
    }

    /// Sets a stat, which goes with its next [`Frame`] if it has changed. All start as 0 or empty.
    pub fn set_stat(&mut self, index: u8, stat: Stat<'_>) {
        self.stats.set(index, stat);
    }

    /// Starts to send the file that it asked for by this name.
    pub fn offer(&mut self, now: Duration, name: &[u8], file: Arc<[u8]>) {
        self.download.offer(now, name, file, &mut self.channel.queue);
    }

    /// Tells it why it does not get the file that it asked for.
    pub fn refuse_download(&mut self, name: &[u8], why: Refusal) {
        self.download.refuse(name, why, &mut self.channel.queue);
    }

    fn send_angles(&mut self, kind: u8, angles: Vec3) {
        let turns =
            angles.to_array().map(|degrees| (degrees * (65536.0 / 360.0)).round() as i32 as u16);
        self.send(vec![kind].short(turns[0]).short(turns[1]).short(turns[2]));
    }

    /// Sends the level from the start. The client forgets all that it held.
    fn describe_level(&mut self) {
        self.stage = Stage::Waiting;
        let Some(signon) = &self.signon else { return };
        signon.describe(self.player, self.extensions, &mut self.channel.queue);
        (self.stage, self.runs_program) = (Stage::Loading, false);
        (self.entities, self.stats) = Default::default();
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection")
            .field("player", &self.player)
            .field("address", &self.address)
            .field("stage", &self.stage)
            .finish_non_exhaustive()
    }
}
