//! [`Client`]: the player's end of a connection.

mod classic;
mod download;
mod handler;
mod incoming;
mod netquake;
mod state;

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use classic::Classic;
use download::Downloads;
pub use handler::Handler;
use netquake::NetQuake;
use state::State;
pub use state::{ClientState, PlayerInfo};

use super::connectionless::{Connectionless, Extensions};
use super::datagrams::{CONNECTIONLESS, Datagrams};
use super::limits::{MAX_BACKLOG, USUAL_TIMEOUT};
use super::netchan::Netchan;
use crate::protocol::{Clc, Cursor, DecodeError, Dialect, Protocol, UserCommand};

/// How long it waits for an answer in the handshake before it asks again.
const RETRY: Duration = Duration::from_millis(500);
/// A server remembers what its last 64 packets carried, so older entities are of no use.
const MAX_DELTA_AGE: u32 = 62;
/// The longest message that it sends. A server joins no packet past 16 KiB.
const MAX_MESSAGE: usize = 8000;

/// Who a client is, and what it asks for.
#[derive(Clone)]
#[non_exhaustive]
pub struct ClientOptions {
    /// The number by which a server knows it if its port changes. A real client picks it at random.
    pub qport: u16,
    /// Its `\key\value…`. Quotes, line ends and NULs are left out.
    pub userinfo: Vec<u8>,
    /// What it asks for: at first [FTE's protocol with every extension](Dialect::QS). In NetQuake's
    /// family the name, the colours, `rate`, `model` and `skin` go as commands, and `password` is a number.
    pub dialect: Dialect,
    /// Whether it takes long packets in fragments: at first it does.
    pub fragments: bool,
    /// How long the server may be silent: at first 65 seconds.
    pub timeout: Duration,
    /// The longest file that it downloads: at first 1 GiB.
    pub max_download: usize,
}

impl ClientOptions {
    /// The usual options.
    pub fn new(qport: u16, userinfo: impl Into<Vec<u8>>) -> Self {
        Self {
            qport,
            userinfo: userinfo.into(),
            dialect: Dialect::QS,
            fragments: true,
            timeout: USUAL_TIMEOUT,
            max_download: 1 << 30,
        }
    }

    fn plain_userinfo(&self) -> Vec<u8> {
        self.userinfo.iter().copied().filter(|byte| !b"\"\n\r\0".contains(byte)).collect()
    }
}

/// The info is left out, since it may hold a password.
impl fmt::Debug for ClientOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("ClientOptions").field("qport", &self.qport))
            .field("dialect", &self.dialect)
            .finish_non_exhaustive()
    }
}

/// How far a client has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[doc(alias = "cactive_t")]
pub enum Phase {
    /// It asks for a challenge.
    Challenging,
    /// It asks for a slot.
    Connecting,
    /// It has a slot, and waits for a level.
    Connected,
    /// It takes a level's lists, and downloads what it lacks.
    Loading,
    /// It takes the rest of the signon.
    Spawning,
    /// It has begun, and sends commands.
    Active,
    /// The connection is over. [`Client::error`] says why, unless the client itself left.
    Disconnected,
}

/// Why a client's connection ended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientError {
    /// The server gave it no slot, and said this.
    Refused(Vec<u8>),
    /// The server ended the connection. Any reason came as a print.
    Dropped,
    /// Nothing came from the server for too long.
    TimedOut,
    /// The server sent a message that cannot be read.
    Illegible(DecodeError),
    /// There was more than this many of these.
    Limit(usize, &'static str),
}

impl From<DecodeError> for ClientError {
    fn from(error: DecodeError) -> Self {
        Self::Illegible(error)
    }
}

impl fmt::Display for ClientError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(text) => write!(f, "the server refused: {}", text.escape_ascii()),
            Self::Dropped => f.write_str("the server ended the connection"),
            Self::TimedOut => f.write_str("the server timed out"),
            Self::Illegible(error) => write!(f, "illegible server message: {error}"),
            Self::Limit(most, what) => write!(f, "there are more than {most} {what}"),
        }
    }
}

impl std::error::Error for ClientError {}

/// A player's end of any [dialect](Dialect), with no socket and no clock. It connects, signs on to each level,
/// and keeps a [`ClientState`]. Its [`Handler`] stands for CSQC. Time is a [`Duration`] from any fixed
/// moment.
///
/// 1. [`handle`](Self::handle) each datagram that has arrived.
/// 2. Once a frame, set its [command](Self::command_mut) and [`send_packet`](Self::send_packet).
///    In QuakeWorld's protocol a server speaks only in reply.
/// 3. Send every [`poll_transmit`](Self::poll_transmit).
pub struct Client<H = ()> {
    server: SocketAddr,
    options: ClientOptions,
    handler: H,
    state: State,
    phase: Phase,
    error: Option<ClientError>,
    /// When the server last spoke, or the client first did.
    heard_at: Option<Duration>,
    /// When it last asked for what it now waits for in the handshake.
    asked_at: Option<Duration>,
    challenge: u32,
    extensions: Extensions,
    /// In NetQuake's family it only holds the queue.
    netchan: Netchan,
    netquake: NetQuake,
    classic: Classic,
    fragments: Vec<u8>,
    /// A bit for each of the last packets, which is set if it was lost.
    losses: u64,
    /// The last packet whose ordinary entities it took, while those are in step with the server's.
    delta_sequence: Option<u32>,
    /// Oldest first. The last is the next to go.
    commands: [UserCommand; 3],
    /// Stuffed text whose line has yet to end.
    stuffed: Vec<u8>,
    downloads: Downloads,
    unreliable: Vec<u8>,
    out: Datagrams,
}

impl<H> Client<H> {
    /// A client in the same state, for a copy of its handler.
    pub fn with_handler(&self, handler: H) -> Self {
        Self {
            options: self.options.clone(),
            handler,
            state: self.state.clone(),
            error: self.error.clone(),
            netchan: self.netchan.clone(),
            netquake: self.netquake.clone(),
            classic: self.classic.clone(),
            fragments: self.fragments.clone(),
            stuffed: self.stuffed.clone(),
            downloads: self.downloads.clone(),
            unreliable: self.unreliable.clone(),
            out: self.out.clone(),
            ..*self
        }
    }
}

impl<H: Handler> Client<H> {
    /// A client that starts to connect with its first packet.
    pub fn new(server: SocketAddr, options: ClientOptions, handler: H) -> Self {
        Self {
            server,
            downloads: Downloads::new(options.max_download),
            extensions: Extensions { dialect: options.dialect, fragment: None },
            options,
            handler,
            state: State::default(),
            phase: Phase::Challenging,
            error: None,
            heard_at: None,
            asked_at: None,
            challenge: 0,
            netchan: Netchan::default(),
            netquake: NetQuake::default(),
            classic: Classic::default(),
            fragments: Vec::new(),
            losses: 0,
            delta_sequence: None,
            commands: Default::default(),
            stuffed: Vec::new(),
            unreliable: Vec::new(),
            out: Datagrams::default(),
        }
    }

    /// How far it has come.
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// Why its connection ended.
    pub fn error(&self) -> Option<&ClientError> {
        self.error.as_ref()
    }

    /// What it knows of the current level.
    pub fn state(&self) -> &ClientState {
        &self.state
    }

    /// Its handler, with the state as that gets it.
    pub fn handler_and_state(&mut self) -> (&mut H, &Arc<ClientState>) {
        (&mut self.handler, &self.state.0)
    }

    /// Asks for another dialect, if the server has yet to answer.
    pub fn try_dialect(&mut self, dialect: Dialect) {
        if self.phase == Phase::Challenging {
            (self.options.dialect, self.extensions.dialect, self.asked_at) =
                (dialect, dialect, None);
        }
    }

    /// What its messages are in: what it asks for, until the server has said what it gets.
    pub fn dialect(&self) -> Dialect {
        self.extensions.dialect
    }

    /// Its handler.
    pub fn handler(&self) -> &H {
        &self.handler
    }

    /// Its handler, to change.
    pub fn handler_mut(&mut self) -> &mut H {
        &mut self.handler
    }

    /// The sequence of its last packet.
    #[doc(alias = "clientcommandframe")]
    pub fn sent(&self) -> u32 {
        if self.is_netquake() {
            self.netquake.netchan.sent.saturating_sub(1)
        } else {
            self.netchan.sent
        }
    }

    /// The sequence of the last packet that it has read, which answers its own of that number. In
    /// DarkPlaces' protocol that of its last move that has run, or 0 if it must not predict.
    #[doc(alias = "servercommandframe")]
    pub fn received(&self) -> u32 {
        if self.is_netquake() { self.state.acknowledged } else { self.netchan.received }
    }

    /// The command for its next packet. Each packet clears the impulse, and leaves the rest. The
    /// server may set or turn the angles.
    pub fn command_mut(&mut self) -> &mut UserCommand {
        &mut self.commands[2]
    }

    /// The command of its last packet, with its sequence and any time. id's NetQuake has neither.
    pub fn last_command(&self) -> &UserCommand {
        &self.commands[1]
    }

    /// Queues a message that must arrive. One past 8,000 bytes, or 4 MiB that wait, end the connection.
    pub fn send(&mut self, message: Clc<'_>) {
        let mut bytes = Vec::new();
        message.encode(self.dialect(), &mut bytes);
        if bytes.len() > MAX_MESSAGE {
            self.fail(ClientError::Limit(MAX_MESSAGE, "bytes in a message for the server"));
        } else if self.netchan.queue.bytes() > MAX_BACKLOG {
            self.fail(ClientError::Limit(MAX_BACKLOG, "bytes of messages for the server"));
        } else if !bytes.is_empty() {
            self.netchan.queue.push(&bytes);
        }
    }

    /// [Sends](Self::send) a console command, such as `say hello`.
    #[doc(alias = "Cmd_ForwardToServer")]
    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        self.send(Clc::StringCmd { text: line.as_ref() });
    }

    /// Adds a message to its next packet alone.
    pub fn send_unreliable(&mut self, message: Clc<'_>) {
        message.encode(self.dialect(), &mut self.unreliable);
    }

    /// Asks for a file, after those that it already wants. The [handler](Handler::downloaded) gets it.
    pub fn download(&mut self, name: impl Into<Vec<u8>>) {
        self.downloads.want(name.into());
    }

    /// Queues its next packet: a step of the handshake, or its messages and its command.
    #[doc(alias = "CL_SendCmd")]
    pub fn send_packet(&mut self, now: Duration) {
        if now.saturating_sub(*self.heard_at.get_or_insert(now)) >= self.options.timeout {
            self.fail(ClientError::TimedOut);
        }
        match self.phase {
            Phase::Challenging | Phase::Connecting => self.shake_hands(now),
            Phase::Disconnected => {}
            _ => self.transmit(now),
        }
        self.unreliable.clear();
    }

    /// The next datagram to send to the server.
    pub fn poll_transmit(&mut self) -> Option<&[u8]> {
        self.out.pop().map(|(_, datagram)| datagram)
    }

    /// Leaves, and tells the server.
    #[doc(alias = "CL_Disconnect")]
    pub fn disconnect(&mut self) {
        if (Phase::Connected..Phase::Disconnected).contains(&self.phase) {
            let (mut goodbye, is_netquake) = (Vec::new(), self.is_netquake());
            let message =
                if is_netquake { Clc::Disconnect } else { Clc::StringCmd { text: b"drop" } };
            message.encode(self.dialect(), &mut goodbye);
            // Nothing will be acknowledged, so it goes three times.
            for _ in 0..3 {
                match is_netquake {
                    true => {
                        self.netquake.netchan.send_unreliable(self.server, &goodbye, &mut self.out)
                    }
                    false => self.netchan.transmit(self.server, 0, &goodbye, &mut self.out),
                };
            }
        }
        self.phase = Phase::Disconnected;
    }

    fn is_netquake(&self) -> bool {
        self.options.dialect.protocol != Protocol::QuakeWorld
    }

    fn fail(&mut self, error: ClientError) {
        if self.phase == Phase::Disconnected {
            return;
        } else if error == ClientError::Dropped {
            self.phase = Phase::Disconnected;
        }
        self.error = Some(error);
        self.disconnect();
    }

    /// `CL_CheckForResend`.
    fn shake_hands(&mut self, now: Duration) {
        if self.asked_at.is_some_and(|then| now.saturating_sub(then) < RETRY) {
            return;
        }
        self.asked_at = Some(now);
        let mut text = b"getchallenge\n".to_vec();
        if self.is_netquake() && self.options.dialect.is_classic() {
            return self.knock();
        } else if self.is_netquake() {
            text.pop();
            if self.phase == Phase::Connecting {
                // A challenge that has grown old gets no answer.
                self.out.push(self.server, &[CONNECTIONLESS, &text]);
                text = Connectionless::darkplaces_request(
                    &self.options.plain_userinfo(),
                    &self.netquake.challenge,
                );
            }
        } else if self.phase == Phase::Connecting {
            let (version, qport) = (Protocol::QUAKEWORLD_VERSION, self.options.qport);
            text = format!("connect {version} {qport} {} \"", self.challenge as i32).into();
            text.extend(self.options.plain_userinfo());
            text.extend(b"\"\n");
            for (tag, value) in self.extensions.tags() {
                text.extend(format!("{tag:#x} {value:#x}\n").bytes());
            }
        }
        self.out.push(self.server, &[CONNECTIONLESS, &text]);
    }

    fn transmit(&mut self, now: Duration) {
        self.ask_for_files(now);
        if self.is_netquake() {
            return self.transmit_netquake(now);
        }
        let sequence = self.netchan.sent.wrapping_add(1);
        if self.phase == Phase::Active {
            self.commands[2].sequence = sequence;
            let [_, older, newest] = self.commands;
            let loss = (self.losses.count_ones() * 100 / u64::BITS) as u8;
            if self.commands.iter().any(|it| it.cursor != Cursor::default()) {
                self.send_unreliable(newest.cursor.into());
            }
            let start = self.unreliable.len();
            self.send_unreliable(Clc::Move { checksum: 0, loss, commands: self.commands });
            if let [_, checksum, body @ ..] = &mut self.unreliable[start..] {
                *checksum = crate::protocol::move_checksum(body, sequence);
            }
            self.commands = [older, newest, UserCommand { impulse: 0, ..newest }];
        }
        self.delta_sequence.take_if(|last| sequence.wrapping_sub(*last) > MAX_DELTA_AGE);
        if let Some(last) = self.delta_sequence {
            self.send_unreliable(Clc::Delta { sequence: last as u8 });
        }
        let room = self.netchan.capacity().saturating_sub(self.unreliable.len());
        let block = self.netchan.next_block(room);
        self.netchan.transmit(self.server, block, &self.unreliable, &mut self.out);
    }

    /// Goes on with the downloads, and with the signon once it has what the level needs.
    fn ask_for_files(&mut self, now: Duration) {
        if self.is_netquake() && self.dialect().is_classic() {
            // That protocol has no downloads.
            self.downloads.give_up().for_each(|name| {
                self.handler.downloaded(&name, Err(crate::protocol::Refusal::Forbidden))
            });
        }
        while let Some(line) = self.downloads.next_line() {
            self.send_line(line);
        }
        let dialect = self.dialect();
        self.downloads.ask_for_chunks(now, |text| {
            Clc::StringCmd { text }.encode(dialect, &mut self.unreliable);
        });
        if self.phase == Phase::Loading && self.state.has_lists && self.downloads.is_idle() {
            self.phase = Phase::Spawning;
            let runs_csqc = !dialect.is_classic() && self.handler.start_csqc(&self.state.0);
            if self.is_netquake() {
                return self.send_line("prespawn");
            } else if runs_csqc {
                self.send_line("enablecsqc");
            }
            let checksum = self.handler.map_checksum(&self.state.0) as i32;
            self.send_line(format!("prespawn {} 0 {checksum}", self.state.level));
        }
    }
}

impl<H> fmt::Debug for Client<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Client").field("server", &self.server))
            .field("phase", &self.phase)
            .field("error", &self.error)
            .finish_non_exhaustive()
    }
}
