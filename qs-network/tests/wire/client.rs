//! A client that behaves as FTE's does, and panics at any byte that it cannot read.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use crate::channel::{Channel, OUTSIDE, Received};

pub const EXTENSIONS: &str = "0x58455446 0x60008405\n0x32455446 0x7c\n0x47415246 1440\n";

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> &'a [u8] {
        self.0.split_off(..count).expect("a message is cut short")
    }

    fn number(&mut self, bytes: usize) -> u32 {
        self.take(bytes).iter().rev().fold(0, |sum, &byte| sum << 8 | u32::from(byte))
    }

    fn text(&mut self) -> String {
        let length = self.0.iter().position(|&byte| byte == 0).expect("a string has no end");
        String::from_utf8_lossy(&self.take(length + 1)[..length]).into()
    }

    /// An entity and whether it is removed, or `None` at the end of the list.
    fn entry(&mut self) -> Option<(u32, bool)> {
        let first = self.number(2);
        let high = self.number(usize::from(first & 0x4000 != 0));
        (first != 0).then_some((first & 0x3fff | high << 14, first & 0x8000 != 0))
    }
}

/// The fields of an ordinary entity that the test game uses.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Ordinary {
    pub x: f32,
    pub frame: u32,
    pub effects: u32,
    pub model: u32,
}

#[derive(Default)]
pub struct Client {
    pub channel: Channel,
    pub is_dismissed: bool,
    /// It reads nothing, and so acknowledges nothing new.
    pub is_deaf: bool,
    pub level: u32,
    /// It sends no command while it loads.
    pub has_begun: bool,
    /// The length and forward speed of its commands.
    pub msec: u8,
    pub forward: i16,

    /// The last packet whose entities it took, or 0.
    valid: u32,
    /// Its last three commands' speeds.
    speeds: [i16; 3],

    pub prints: Vec<String>,
    pub stuffed: Vec<String>,
    pub info: BTreeMap<String, String>,
    pub models: Vec<String>,
    pub stats: BTreeMap<u32, String>,
    pub ordinary: BTreeMap<u32, Ordinary>,
    /// Each sent entity's identity and two values.
    pub sent_entities: BTreeMap<u32, [u32; 3]>,
    pub choked: u32,
    pub download_size: Option<i32>,
    pub chunks: BTreeMap<u32, Vec<u8>>,
    pub plain_download: Vec<u8>,
}

pub fn address(number: u16) -> SocketAddr {
    SocketAddr::from(([192, 0, 2, number as u8], 27000 + number))
}

impl Client {
    pub fn new(qport: u16) -> Self {
        Self { channel: Channel::new(qport, EXTENSIONS), msec: 13, ..Self::default() }
    }

    pub fn say(&mut self, line: &str) {
        self.channel.say(line);
    }

    /// Its next datagram, with `extra` among the unreliable messages.
    pub fn packet(&mut self, extra: &[u8]) -> Vec<u8> {
        let mut out = extra.to_vec();
        self.speeds = [self.speeds[1], self.speeds[2], self.forward];
        if self.has_begun {
            out.extend([3, 0, 0]);
            for [low, high] in self.speeds.map(i16::to_le_bytes) {
                out.extend([4, low, high, self.msec]);
            }
        }
        if self.channel.sent + 1 - self.valid >= 63 {
            self.valid = 0;
        }
        out.extend(&[5, self.valid as u8][..2 * usize::from(self.valid != 0)]);
        self.channel.packet(&out)
    }

    pub fn receive(&mut self, datagram: &[u8]) {
        if self.is_deaf {
            return;
        }
        match self.channel.receive(datagram) {
            Some(Received::Outside) => self.receive_outside(&datagram[OUTSIDE.len()..]),
            Some(Received::Payload(payload, has_reliable)) => {
                assert!(!has_reliable || !payload.is_empty(), "a reliable block is empty");
                let mut reader = Reader(&payload);
                while !reader.0.is_empty() {
                    self.read_message(&mut reader);
                }
            }
            None => {}
        }
    }

    fn receive_outside(&mut self, text: &[u8]) {
        if let Some(chunk) = text.strip_prefix(b"n\\chunk") {
            self.read_message(&mut Reader(&chunk[4..]));
        } else if let Some(print) = text.strip_prefix(b"n") {
            self.prints.push(String::from_utf8_lossy(print).into());
        }
    }

    fn read_message(&mut self, reader: &mut Reader<'_>) {
        match reader.number(1) {
            2 => self.is_dismissed = true,
            8 => self.prints.push((reader.take(1), reader.text()).1),
            9 => self.obey(reader.text()),
            11 => {
                reader.take(20);
                self.level = reader.number(4);
                _ = (reader.text(), reader.take(3), reader.text(), reader.take(40));
                (self.has_begun, self.valid) = (false, 0);
                (self.models, self.stats, self.sent_entities, self.ordinary) = Default::default();
            }
            24 | 32 => _ = reader.take(1),
            53 => _ = reader.take(2),
            36 => _ = reader.take(3),
            37 => _ = reader.take(5),
            44 => self.choked += reader.number(1),
            52 => _ = self.info.insert(reader.text(), reader.text()),
            kind @ (3 | 38 | 78 | 79) => {
                let index = reader.number(1) + 256 * u32::from(kind == 78);
                self.stats.insert(
                    index,
                    match kind {
                        3 => reader.number(1).to_string(),
                        38 => (reader.number(4) as i32).to_string(),
                        78 => reader.text(),
                        _ => f32::from_bits(reader.number(4)).to_string(),
                    },
                );
            }
            kind @ (45 | 46 | 56 | 60) => {
                let (is_models, before) =
                    (matches!(kind, 45 | 60), reader.number(1 + usize::from(kind > 50)));
                let names: Vec<_> = std::iter::repeat_with(|| reader.text())
                    .take_while(|it| !it.is_empty())
                    .collect();
                let is_last = reader.number(1) == 0;
                if is_models {
                    assert_eq!(before as usize, self.models.len());
                    self.models.extend(names);
                }
                if is_models && is_last {
                    self.say("enablecsqc");
                    self.say(&format!("prespawn {} 0 0", self.level));
                }
            }
            41 => self.read_download(reader),
            76 => self.read_sent_entities(reader),
            86 => self.read_ordinary_entities(reader),
            other => panic!("message {other} cannot be read"),
        }
    }

    fn obey(&mut self, text: String) {
        match text.trim_end().strip_prefix("cmd ") {
            Some(command) => self.say(command),
            None if text == "skins\n" => {
                self.say(&format!("begin {}", self.level));
                self.has_begun = true;
            }
            None => self.stuffed.push(text),
        }
    }

    fn read_download(&mut self, reader: &mut Reader<'_>) {
        if !self.channel.extensions.contains("0x60008405") {
            let (size, percent) = (reader.number(2) as i16, reader.number(1));
            self.plain_download.extend(reader.take(size.max(0) as usize));
            match (size, percent) {
                (-1, _) => self.download_size = Some(-1),
                (_, 100) => self.download_size = Some(self.plain_download.len() as i32),
                _ => self.say("nextdl"),
            }
            return;
        }
        match reader.number(4) {
            u32::MAX => self.download_size = Some((reader.number(4) as i32, reader.text()).0),
            chunk => _ = self.chunks.insert(chunk, reader.take(1024).into()),
        }
    }

    fn read_sent_entities(&mut self, reader: &mut Reader<'_>) {
        while let Some((entity, is_removal)) = reader.entry() {
            if is_removal {
                self.sent_entities.remove(&entity);
                continue;
            }
            let (bits, values) = (reader.number(1), self.sent_entities.entry(entity).or_default());
            for index in (0..3).filter(|index| bits >> index & 1 != 0) {
                values[index] = reader.number(4);
            }
            let padding = reader.number(2);
            reader.take(padding as usize);
        }
    }

    fn read_ordinary_entities(&mut self, reader: &mut Reader<'_>) {
        reader.take(4);
        let (mut is_valid, mut last) = (self.valid != 0, 0);
        while let Some((entity, is_removal)) = reader.entry() {
            assert!(std::mem::replace(&mut last, entity) < entity.max(1), "entries must rise");
            if entity == 0 {
                (self.ordinary, is_valid) = (BTreeMap::new(), true);
                continue;
            } else if is_removal {
                self.ordinary.remove(&entity);
                continue;
            }
            let mut flags = 0;
            for shift in [0, 8, 16, 24] {
                flags |= reader.number(usize::from(shift == 0 || flags >> (shift - 1) & 1 != 0))
                    << shift;
            }
            assert_eq!(flags & !0x2080_87a3, 0, "a field that the game never set was sent");
            let (has, state) =
                (|bit: u32| flags >> bit & 1 != 0, self.ordinary.entry(entity).or_default());
            let width = 1 + usize::from(has(9));
            if has(8) {
                *state = Ordinary::default();
            }
            if has(0) {
                state.frame = reader.number(width);
            }
            if has(1) {
                state.x = f32::from_bits((reader.number(4), reader.take(4)).0);
            }
            if has(5) || has(29) {
                state.effects =
                    reader.number(if has(29) { 2 + 2 * usize::from(has(5)) } else { 1 });
            }
            if has(10) {
                state.model = reader.number(width);
            }
        }
        self.valid = if is_valid { self.channel.received } else { 0 };
        if !is_valid {
            self.ordinary.clear();
        }
    }
}
