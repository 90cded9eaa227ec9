//! One client's connection.

mod classic;
mod download;
mod incoming;
mod moves;
mod netquake;
mod outgoing;

use std::collections::VecDeque;
use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use classic::Classic;
use download::Upload;
use glam::Vec3;
use moves::Moves;
use netquake::{Blocks, NetQuake};
pub use outgoing::{Frame, Rates};

use super::allowance::Allowance;
use super::connectionless::ConnectRequest;
use super::event::{DisconnectReason, Speech};
use super::limits;
use super::netchan::{Netchan, Queue};
use super::signon::{self, Signon};
use super::state::{Animations, Entities, Stats};
use super::translate::Translator;
use crate::protocol::{
    AnimationState, Dialect, Encoded, Pext2, PextQs, PrintLevel, Protocol, Refusal, Stat, Svc,
    angle_to_short, short_to_angle,
};
use crate::{EntityId, ViewerId};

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
    Prespawned,
    /// It has been given what was held back for it.
    Spawned,
    Playing,
}

/// A client with a slot. Its [`Endpoint`](super::Endpoint) feeds it, and sends its packets.
#[doc(alias = "client_t")]
#[derive(Clone)]
pub struct Connection {
    player: ViewerId,
    pub(super) address: SocketAddr,
    pub(super) qport: u16,
    /// What it has asked for, and what it gets of that on this level.
    wanted: Dialect,
    dialect: Dialect,
    /// In NetQuake's family it only holds the queue.
    netchan: Netchan,
    netquake: Option<Box<NetQuake>>,
    /// For any client but FTE's.
    translator: Option<Box<Translator>>,
    classic: Option<Box<Classic>>,
    pub(super) lag: Duration,
    fragments: Vec<u8>,
    connected_at: Duration,
    pub(super) heard_at: Option<Duration>,
    /// Why it must end.
    pub(super) ending: Option<DisconnectReason>,
    /// Whether it is to be told everybody's ping, and also how long they have been here.
    pub(super) wants_pings: bool,
    wants_times: bool,

    stage: Stage,
    signon: Option<Signon>,
    /// Reliable messages for when it has loaded the level. They are kept until it plays, in case
    /// it loads the level again.
    held: Queue,
    runs_csqc: bool,
    download: Upload,
    moves: Moves,
    entities: Entities,
    stats: Stats,
    animations: Animations,
    /// Messages of speech for its next frame.
    voices: Vec<u8>,

    packets: Allowance,
    lines: Allowance,
    told: Allowance,
    speech: Allowance,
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

    pub(super) fn new(now: Duration, player: ViewerId, request: &ConnectRequest) -> Self {
        let dialect = request.dialect();
        let is_netquake = dialect.protocol != Protocol::QuakeWorld;
        Self {
            player,
            netquake: is_netquake.then(|| Box::new(NetQuake::new(request))),
            translator: translator(dialect, &Signon::default()),
            classic: dialect.is_classic().then(Box::default),
            lag: Duration::ZERO,
            wanted: dialect,
            address: request.address,
            qport: request.qport,
            dialect,
            netchan: Netchan::new(request.extensions, None),
            fragments: Vec::new(),
            connected_at: now,
            heard_at: None,
            ending: None,
            wants_pings: false,
            wants_times: false,
            // A client of NetQuake's family does not ask.
            stage: if is_netquake { Stage::Waiting } else { Stage::Connected },
            signon: None,
            held: Queue::default(),
            runs_csqc: false,
            download: Upload::new(request.extensions.dialect),
            moves: Moves::new(now),
            entities: Entities::default(),
            stats: Stats::default(),
            animations: Animations::default(),
            voices: Vec::new(),
            packets: Allowance::default(),
            lines: Allowance::default(),
            told: Allowance::default(),
            speech: Allowance::default(),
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

    /// What its messages are in.
    pub fn dialect(&self) -> Dialect {
        self.dialect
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

    /// The percentage of packets that are lost: to it by its own word, or from one of NetQuake's family.
    pub fn loss(&self) -> u8 {
        self.loss
    }

    /// Whether the client has said that it runs CSQC.
    pub fn runs_csqc(&self) -> bool {
        self.runs_csqc
    }

    /// Whether it has begun on the current level.
    pub fn is_playing(&self) -> bool {
        self.stage == Stage::Playing
    }

    /// Sets how many bytes a second it may be sent.
    pub fn set_rates(&mut self, rates: Rates) {
        self.rates = rates;
    }

    /// Holds back all that it is sent for this long, as a penalty.
    pub fn set_lag(&mut self, lag: Duration) {
        self.lag = lag;
    }

    /// Gives it a level to load: at once, or as soon as it asks for its first.
    pub fn start_level(&mut self, signon: Signon) {
        self.dialect = signon.dialect_for(self.wanted);
        self.translator = translator(self.dialect, &signon);
        self.signon = Some(signon);
        self.held = Queue::default();
        if self.stage != Stage::Connected {
            self.describe_level();
        }
        if self.netchan.queue.bytes() > Self::MAX_BACKLOG {
            self.ending.get_or_insert(DisconnectReason::Overflowed);
        }
    }

    /// Tells it that the level is over, and which map comes next.
    pub fn end_level(&mut self, next_map: &[u8]) {
        self.signon = None;
        if self.dialect.protocol == Protocol::DarkPlaces {
            self.stage = Stage::Waiting;
        } else if self.classic.is_some() && self.stage > Stage::Waiting {
            // It must have run these before it reads of the level, and shows that by asking for it.
            let lines: &[u8] = if self.netquake.is_some() {
                b"reconnect\ncmd new"
            } else {
                b"changing\nreconnect"
            };
            self.netchan.queue.push(&signon::stuffed(self.dialect, lines));
            self.stage = Stage::Connected;
        } else if self.classic.is_none() && self.stage != Stage::Connected {
            self.stage = Stage::Waiting;
            let name = if Svc::is_plain_text(next_map) { next_map } else { b"" };
            self.netchan
                .queue
                .push(&signon::stuffed(self.dialect, &[b"changing \"", name, b"\""].concat()));
        }
    }

    /// Queues messages that must arrive. They wait until the client has loaded the level.
    pub fn send<'a>(&mut self, messages: impl Into<Encoded<'a>>) {
        let messages = messages.into();
        if let Some(mut translator) = self.translator.take() {
            translator.translate(messages, &mut |bytes| self.enqueue(bytes));
            self.translator = Some(translator);
            return;
        } else if messages.suits(self.dialect) {
            return self.enqueue(messages.bytes);
        }
        // One by one, since a run of them may be longer than any message can be.
        let mut translated = Vec::new();
        for (_, bytes) in messages.parse() {
            translated.clear();
            messages.with_bytes(bytes).translate(self.dialect, &mut translated);
            self.enqueue(&translated);
        }
    }

    fn enqueue(&mut self, message: &[u8]) {
        let is_full = self.netchan.queue.bytes() + self.held.bytes() > Self::MAX_BACKLOG;
        if is_full || message.len() > Self::MAX_MESSAGE {
            self.ending.get_or_insert(DisconnectReason::Overflowed);
        } else if !message.is_empty() {
            if self.stage >= Stage::Spawned {
                self.netchan.queue.push(message);
            }
            if self.stage <= Stage::Spawned {
                self.held.push(message);
            }
        }
    }

    /// As [`send`](Self::send), for a message that is yet to be put in its dialect.
    pub fn send_svc(&mut self, message: Svc<'_>) {
        self.send_together(&[message]);
    }

    fn send_together(&mut self, messages: &[Svc<'_>]) {
        let mut bytes = Vec::new();
        if let Some(mut translator) = self.translator.take() {
            messages.iter().for_each(|&it| translator.put(it, &mut |bytes| self.enqueue(bytes)));
            self.translator = Some(translator);
            return;
        }
        messages.iter().for_each(|message| _ = message.encode(self.dialect, &mut bytes));
        self.enqueue(&bytes);
    }

    /// Changes one of the server's info keys. An empty value removes it.
    pub fn set_server_info(&mut self, key: &[u8], value: &[u8]) {
        signon::info_messages(self.dialect, key, value).for_each(|message| self.send_svc(message));
    }

    /// Passes a piece of speech on with its next [`Frame`], unless too much waits already.
    pub fn send_voice(
        &mut self,
        speaker: ViewerId,
        Speech { generation, sequence, data }: &Speech,
    ) {
        let is_able = self.dialect.pext2.contains(Pext2::VOICECHAT) && self.is_playing();
        let is_known =
            self.classic.is_none() || speaker.slot() < crate::protocol::ServerData::PLAIN_SLOTS;
        if is_able && is_known && self.voices.len() + data.len() <= limits::MAX_SPEECH {
            let (slot, generation, sequence) = (speaker.slot(), *generation, *sequence);
            Svc::VoiceChat { slot, generation, sequence, data }
                .encode(self.dialect, &mut self.voices);
        }
    }

    /// Sets a light style's pattern and colour.
    pub fn set_light_style(&mut self, style: u16, pattern: &[u8], colour: Option<Vec3>) {
        self.send_svc(match (u8::try_from(style), colour.unwrap_or(Vec3::ONE)) {
            (Ok(style), Vec3::ONE) => Svc::LightStyle { style, pattern },
            (Ok(style), _) if self.netquake.is_some() => Svc::LightStyle { style, pattern },
            (_, colour) => {
                let colour = colour.to_array().map(|part| (part * 1024.0) as i16);
                Svc::LightStyleColour { style, colour, pattern }
            }
        });
    }

    /// Makes it look along these angles.
    pub fn set_view(&mut self, angles: Vec3) {
        match &mut self.netquake {
            // Its reliable messages may be several round trips behind its frames.
            Some(own) if self.classic.is_none() => own.view = Some((rounded(angles), None)),
            _ => self.send_svc(Svc::SetAngle { angles: rounded(angles) }),
        }
    }

    /// Turns its view by these angles, keeping whatever it has turned since its last command.
    pub fn turn_view_by(&mut self, angles: Vec3) {
        if self.dialect.pext2.contains(Pext2::SETANGLEDELTA) {
            self.send_svc(Svc::SetAngleDelta { angles: rounded(angles) });
        } else {
            self.set_view(self.moves.last.angles + angles);
        }
    }

    /// Sets a stat, which goes with its next [`Frame`] if it has changed. All start as 0 or empty.
    #[inline]
    pub fn set_stat(&mut self, index: u8, stat: Stat<'_>) {
        if self.translator.is_none() {
            return self.stats.set(index, stat);
        } else if self.classic.is_some() {
            return self.set_classic_stat(index, stat);
        }
        netquake::as_integers(index, stat)
            .for_each(|(at, it)| self.stats.set(at, Stat::Integer(it)));
    }

    /// Sets an entity's animation, if it [carries](Self::carries_animation) any. The state goes
    /// with the next [`Frame`] that has room, and again if that is lost or the entity is sent anew.
    pub fn set_animation(&mut self, entity: EntityId, state: AnimationState) {
        if self.carries_animation() {
            self.animations.set(entity, state);
        }
    }

    /// Starts to send the file that it asked for by this name.
    pub fn offer(&mut self, now: Duration, name: &[u8], file: Arc<[u8]>) {
        self.download.pay_for(now, &file);
        match &mut self.netquake {
            None => self.download.offer(name, file, &mut self.netchan.queue),
            // The name goes back as part of a command.
            Some(own) if Svc::is_plain_text(name) && file.len() <= 1 << 30 => {
                let line = own.download.insert(Blocks::new(name, file)).first_line();
                self.netchan.queue.push(&signon::stuffed(self.dialect, &line));
            }
            Some(_) => self.refuse_download(name, Refusal::Forbidden),
        }
    }

    /// Has it ask for `other` in place of the file that it asked for, or refuses if it cannot.
    pub fn redirect_download(&mut self, name: &[u8], other: &[u8]) {
        if self.translator.is_some() || !self.download.redirect(other, &mut self.netchan.queue) {
            self.refuse_download(name, Refusal::Forbidden);
        }
    }

    /// Tells it why it does not get the file that it asked for.
    pub fn refuse_download(&mut self, name: &[u8], why: Refusal) {
        if self.netquake.is_none() {
            return self.download.refuse(name, why, &mut self.netchan.queue);
        }
        let why: &[u8] =
            if why == Refusal::Missing { b" is not here\n" } else { b" may not be downloaded\n" };
        let print = Svc::Print { level: PrintLevel::HIGH.0, text: &[name, why].concat() };
        self.netchan.queue.push(&print.to_bytes(self.dialect));
        self.netchan.queue.push(&signon::stuffed(self.dialect, b"\nstopdownload"));
    }

    /// Tells it the size of a file that it asked about. A refusal spares it a round trip for that file.
    pub fn tell_size(&mut self, name: &[u8], size: Result<u64, Refusal>) {
        let answer = match size {
            Ok(size) => size.to_string(),
            Err(Refusal::Missing) => "e".into(),
            Err(_) => "p".into(),
        };
        // The answer is a command for its console.
        if name.iter().all(|byte| *byte >= b' ' && !b"\"$;\\".contains(byte)) {
            let text = [b"dlsize \"", name, b"\" ", answer.as_bytes(), b"\n"].concat();
            self.send_svc(Svc::StuffText { text: &text });
        }
    }

    /// Whether it has asked for [animation states](Self::set_animation).
    pub fn carries_animation(&self) -> bool {
        self.dialect.pext_qs.contains(PextQs::ANIMATION)
    }

    /// Tells it each slot's ping and loss, as its scoreboard asks.
    pub(super) fn report_pings(&mut self, reports: &[(ViewerId, u16, u8, f32)]) {
        if self.dialect.protocol == Protocol::DarkPlaces {
            let slots = self.signon.as_ref().map_or(0, |signon| signon.slots);
            let of = |slot| {
                reports.iter().find(|it| it.0.slot() == slot).map_or((0, 0), |it| (it.1, it.2))
            };
            let pairs: String =
                (0..slots).map(of).map(|(ping, loss)| format!(" {ping} {loss}")).collect();
            self.send_svc(Svc::StuffText { text: format!("pingplreport{pairs}\n").as_bytes() });
        }
        for &(player, milliseconds, percent, seconds) in reports {
            let slot = player.slot();
            self.send_together(&[
                Svc::UpdatePing { slot, milliseconds },
                Svc::UpdatePacketLoss { slot, percent },
            ]);
            if self.wants_times {
                self.send_svc(Svc::UpdateEnterTime { slot, seconds });
            }
        }
        (self.wants_pings, self.wants_times) = (false, false);
    }

    /// Whether a datagram from this address, with this qport if it has one, can be its client's.
    pub(super) fn is_from(&self, from: SocketAddr, qport: Option<u16>) -> bool {
        match self.netquake {
            Some(_) => self.address == from,
            None => qport == Some(self.qport) && self.address.ip() == from.ip(),
        }
    }

    /// Sends the level from the start. The client forgets all that it held.
    fn describe_level(&mut self) {
        self.stage = Stage::Waiting;
        let Some(signon) = &self.signon else { return };
        let queue = &mut self.netchan.queue;
        match &mut self.netquake {
            Some(own) => own.describe(signon, self.dialect, self.player, queue),
            None => signon.describe_to(self.dialect, (self.player.slot(), 0.0), queue),
        }
        // A classic client asks for each list when it is ready for it.
        if self.translator.is_none() {
            signon.list_sounds(self.dialect, queue);
            signon.list_models(self.dialect, queue);
        }
        self.classic.iter_mut().for_each(|it| **it = Classic::default());
        // DarkPlaces' client runs what it is told of, or leaves.
        (self.stage, self.runs_csqc) = (
            Stage::Loading,
            self.dialect.protocol == Protocol::DarkPlaces && signon.csqc.is_some(),
        );
        if queue.longest() > Self::MAX_MESSAGE {
            self.ending.get_or_insert(DisconnectReason::Overflowed);
        }
        (self.entities, self.stats, self.animations) = Default::default();
    }
}

fn translator(dialect: Dialect, signon: &Signon) -> Option<Box<Translator>> {
    let is_needed = dialect.is_classic() || dialect.protocol == Protocol::DarkPlaces;
    is_needed.then(|| Box::new(Translator::new(dialect, signon)))
}

/// Within half a turn, so that a large angle loses nothing more as it is encoded.
fn rounded(angles: Vec3) -> Vec3 {
    angles.map(|degrees| short_to_angle(angle_to_short(degrees)))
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
