//! Players who join a server on loopback, stand still, and send their commands in bursts.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use mio::net::UdpSocket;
use mio::{Events, Interest, Poll, Token};
use qs_server::qs_network::protocol::{Clc, Dialect, UserCommand};

use super::netchan::{Channel, Received, extensions};

/// So many bytes a second that no answer is held back.
pub const RATE: &str = "100000000";
const ROUND_MSEC: u8 = 14;
/// How long a player waits for an answer before it sends again. Until then no packet counts as lost.
const PATIENCE: Duration = Duration::from_secs(1);
const KNOCK_EVERY: Duration = Duration::from_millis(50);
const JOIN_LIMIT: Duration = Duration::from_secs(20);

pub struct Crowd {
    server: SocketAddr,
    players: Vec<Player>,
    poll: Poll,
    last_joined: Instant,
}

impl Crowd {
    /// Players for a server that is yet to start on this port.
    pub fn new(count: u8, port: u16) -> Result<Self> {
        let (server, any) = ((Ipv4Addr::LOCALHOST, port).into(), (Ipv4Addr::LOCALHOST, 0).into());
        // Held so that no player gets the server's port.
        let (_held, poll, now) = (UdpSocket::bind(server)?, Poll::new()?, Instant::now());
        let mut players = Vec::new();
        for number in 1..=count {
            let mut socket = UdpSocket::bind(any)?;
            poll.registry().register(&mut socket, Token(players.len()), Interest::READABLE)?;
            let mut channel = Channel::new(number.into());
            channel.info += &format!("\\rate\\{RATE}");
            players.push(Player {
                socket,
                channel,
                stage: Stage::New,
                level: 0,
                due: now,
                patience: PATIENCE,
                heard: None,
                gap: Duration::ZERO,
            });
        }
        Ok(Self { server, players, poll, last_joined: now })
    }

    /// Has each send in every round, as a real client does.
    pub fn impatient(mut self) -> Self {
        self.players.iter_mut().for_each(|it| it.patience = Duration::from_millis(10));
        self
    }

    /// The longest that any has waited for a packet, since it first entered the game.
    pub fn gap(&self) -> Duration {
        self.players.iter().map(|player| player.gap).max().unwrap_or_default()
    }

    /// Sends a command for each player whose last was answered, and reads until the next are due.
    /// Players come in one at a time, so that each gets the same slot in every run.
    pub fn play_a_round(&mut self) -> Result<()> {
        let end = Instant::now() + Duration::from_millis(ROUND_MSEC.into());
        let playing = self.players.iter().take_while(|it| it.stage == Stage::Playing).count();
        self.players[..playing].iter_mut().try_for_each(|player| player.send(self.server))?;
        let (mut events, mut buffer) = (Events::with_capacity(256), [0; 16_384]);
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            if let Some(joining) = self.players.iter_mut().find(|it| it.stage != Stage::Playing) {
                let number = joining.channel.qport;
                ensure!(self.last_joined.elapsed() < JOIN_LIMIT, "player {number} cannot join");
                joining.send(self.server)?;
            }
            match self.poll.poll(&mut events, Some(left)) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                polled => polled?,
            }
            for event in &events {
                let player = &mut self.players[event.token().0];
                while let Ok(length) = player.socket.recv(&mut buffer) {
                    player.receive(&buffer[..length]);
                }
            }
        }
        if self.players.get(playing).is_none_or(|it| it.stage == Stage::Playing) {
            self.last_joined = end;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    New,
    Lists,
    Spawning,
    Begun,
    Playing,
}

/// It finds its cues by their bytes and decodes nothing, so it suits any server's messages.
struct Player {
    socket: UdpSocket,
    channel: Channel,
    stage: Stage,
    level: u32,
    due: Instant,
    patience: Duration,
    heard: Option<Instant>,
    gap: Duration,
}

impl Player {
    fn send(&mut self, server: SocketAddr) -> Result<()> {
        let (now, channel) = (Instant::now(), &mut self.channel);
        if now < self.due {
            return Ok(());
        }
        self.due = now + if channel.is_accepted { self.patience } else { KNOCK_EVERY };
        // A move's checksum is salted from a table, whose second half is zeros. To the server, the
        // sequences of the first half are commands that never came.
        let last = channel.sent.max(channel.received);
        channel.sent = last + 512u32.saturating_sub((last + 1) % 1020);
        let command = if self.stage == Stage::Playing { still(channel.sent + 1) } else { vec![] };
        self.socket.send_to(&channel.packet(&command), server)?;
        Ok(())
    }

    fn receive(&mut self, datagram: &[u8]) {
        let Some(received) = self.channel.receive(datagram) else { return };
        let Received::Payload(payload, has_reliable) = received else {
            self.due = Instant::now();
            return;
        };
        if self.channel.received >= self.channel.sent {
            self.due = Instant::now();
        }
        if self.stage == Stage::Playing || self.heard.is_some() {
            let last = self.heard.replace(Instant::now());
            self.gap = self.gap.max(last.map_or(Duration::ZERO, |last| last.elapsed()));
        }
        match self.stage {
            Stage::Playing if has_reliable && payload.contains_str("\tchanging") => {
                self.stage = Stage::New;
                self.sign_on(&payload);
            }
            Stage::Playing => {}
            Stage::Begun if self.channel.is_settled() => self.stage = Stage::Playing,
            _ => self.sign_on(if has_reliable { &payload } else { &[] }),
        }
    }

    fn sign_on(&mut self, reliable: &[u8]) {
        let (channel, level) = (&mut self.channel, self.level);
        let is_told = |command| reliable.contains_str(format!("\t{command}"));
        let described = reliable.split_once_str("\x0bFTEX").and_then(|it| it.1.get(16..20));
        match (self.stage, described) {
            (_, Some(&[a, b, c, d])) => {
                (self.stage, self.level) = (Stage::Lists, u32::from_le_bytes([a, b, c, d]));
            }
            (Stage::New, _) if is_told("cmd pext\n") => {
                channel.say(&format!("pext {}", extensions().replace('\n', " ")));
            }
            (Stage::New, _) if is_told("reconnect") => channel.say("new"),
            (Stage::Lists, _) if reliable.is_empty() => {
                channel.say(&format!("prespawn {level} 0 0"));
                self.stage = Stage::Spawning;
            }
            (Stage::Spawning, _) if is_told("cmd spawn ") => {
                channel.say(&format!("spawn {level} 0"));
            }
            (Stage::Spawning, _) if is_told("skins\n") => {
                channel.say("enablecsqc");
                channel.say(&format!("begin {level}"));
                self.stage = Stage::Begun;
            }
            _ => {}
        }
    }
}

/// A move with no loss, and three commands that have only their length.
fn still(sequence: u32) -> Vec<u8> {
    let mut command = UserCommand::default();
    command.msec = ROUND_MSEC;
    let encoded = |checksum| {
        let mut bytes = Vec::new();
        Clc::Move { checksum, loss: 0, commands: [command; 3] }.encode(Dialect::FTE, &mut bytes);
        bytes
    };
    // It covers what follows it.
    let salted = [&encoded(0)[2..], &[sequence as u8, 0, (sequence >> 8) as u8, 0]].concat();
    encoded(crc::Crc::<u16>::new(&crc::CRC_16_IBM_3740).checksum(&salted) as u8)
}
