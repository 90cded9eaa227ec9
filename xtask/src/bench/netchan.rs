//! A client's side of the handshake, the sequences, the reliable block and fragments, as FTE's
//! client has them. Unlike `wire::Client` it decodes no message, so it costs a benchmark little, and
//! suits any server.

use std::collections::VecDeque;

use qs_server::qs_network::protocol::{Clc, Dialect, FRAG, Pext, Pext2, Protocol};
use qs_server::qs_network::wire::CONNECTIONLESS;

const RELIABLE: u32 = 1 << 31;

/// What the client asks for, as the lines of a `connect`.
pub fn extensions() -> String {
    let mut dialect = Dialect::QUAKEWORLD;
    dialect.pext = Pext::CSQC | Pext::FLOATCOORDS;
    dialect.pext2 = Pext2::REPLACEMENTDELTAS | Pext2::MAXPLAYERS | Pext2::PREDINFO;
    let tags = dialect.tags().chain([(FRAG, 1440)]);
    tags.map(|(tag, bits)| format!("{tag:#x} {bits:#x}\n")).collect()
}

pub enum Received {
    Connectionless,
    /// A new packet's messages, and whether reliable ones lead them.
    Payload(Vec<u8>, bool),
}

#[derive(Default)]
pub struct Channel {
    pub qport: u16,
    pub info: String,
    challenge: Option<String>,
    pub is_accepted: bool,
    pub sent: u32,
    pub received: u32,
    received_bit: u32,
    lines: VecDeque<Vec<u8>>,
    block: Vec<u8>,
    block_bit: u32,
    block_sent_in: u32,
    resend: bool,
    fragments: (u32, Vec<u8>),
}

impl Channel {
    pub fn new(qport: u16) -> Self {
        Self { qport, info: format!("\\name\\p{qport}"), ..Self::default() }
    }

    pub fn say(&mut self, line: &str) {
        let bytes = self.lines.push_back_mut(Vec::new());
        Clc::StringCmd { text: line.as_bytes() }.encode(Dialect::FTE, bytes);
    }

    /// Whether all that it has said has arrived.
    pub fn is_settled(&self) -> bool {
        self.block.is_empty() && self.lines.is_empty()
    }

    fn connect_request(&self) -> Option<Vec<u8>> {
        let (Self { qport, info, .. }, challenge) = (self, self.challenge.as_ref()?);
        let (version, extensions) = (Protocol::QUAKEWORLD_VERSION, extensions());
        let text = format!("connect {version} {qport} {challenge} \"{info}\"\n{extensions}");
        Some([CONNECTIONLESS, text.as_bytes()].concat())
    }

    /// Its next datagram, which carries `unreliable` once it has been accepted.
    pub fn packet(&mut self, unreliable: &[u8]) -> Vec<u8> {
        if !self.is_accepted {
            return self.connect_request().unwrap_or([CONNECTIONLESS, b"getchallenge\n"].concat());
        }
        self.sent += 1;
        if self.block.is_empty() && !self.is_settled() {
            self.block = self.lines.drain(..).flatten().collect();
            (self.block_bit, self.resend) = (self.block_bit ^ RELIABLE, true);
        }
        let has_block = std::mem::take(&mut self.resend);
        let mut out = (self.sent | u32::from(has_block) << 31).to_le_bytes().to_vec();
        out.extend((self.received | self.received_bit).to_le_bytes());
        out.extend(self.qport.to_le_bytes());
        // It is no fragment.
        out.extend([0; 2]);
        if has_block {
            out.extend(&self.block);
            self.block_sent_in = self.sent;
        }
        out.extend(unreliable);
        out
    }

    /// `None` for an old packet, and for a fragment that does not complete one.
    pub fn receive(&mut self, datagram: &[u8]) -> Option<Received> {
        if let Some(text) = datagram.strip_prefix(CONNECTIONLESS) {
            self.shake_hands(text);
            return Some(Received::Connectionless);
        }
        let (header, payload) = datagram.split_at(10);
        let number = |bytes: &[u8]| bytes.iter().rfold(0, |sum, &byte| sum << 8 | u32::from(byte));
        let [first, second, fragment] = [&header[..4], &header[4..8], &header[8..]].map(number);
        let (sequence, offset) = (first & !RELIABLE, (fragment as usize & !1) * 4);
        if sequence <= self.received || !self.is_accepted {
            return None;
        } else if offset == 0 {
            self.fragments = (sequence, Vec::new());
        } else if (sequence, offset) != (self.fragments.0, self.fragments.1.len()) {
            return None;
        }
        self.fragments.1.extend(payload);
        if fragment & 1 != 0 {
            return None;
        }
        (self.received, self.received_bit) = (sequence, self.received_bit ^ first & RELIABLE);
        if second & RELIABLE == self.block_bit {
            self.block.clear();
        }
        self.resend = !self.block.is_empty() && second & !RELIABLE > self.block_sent_in;
        Some(Received::Payload(std::mem::take(&mut self.fragments.1), first & RELIABLE != 0))
    }

    fn shake_hands(&mut self, text: &[u8]) {
        match text {
            [b'c', offer @ ..] => {
                let challenge = offer.split(|&byte| byte == 0).next();
                self.challenge = challenge.map(|it| String::from_utf8_lossy(it).into());
            }
            [b'j', ..] if !self.is_accepted => {
                self.is_accepted = true;
                self.say("new");
            }
            _ => {}
        }
    }
}
