//! The messages that a DarkPlaces client can be given only by knowing what it was told before.

use crate::protocol::{Dialect, Encoded, PrintLevel, Protocol, Svc};

const DIALECT: Dialect = Dialect::DARKPLACES;
/// How many flashes may wait for a frame.
const MAX_FLASHES: usize = 256;

#[derive(Debug)]
pub(in crate::wire::connection) struct Translator {
    /// By slot: shirt × 16 + trousers, which FTE tells one at a time.
    colours: [u8; 256],
    /// The entities whose weapons flash in the next frame, where that is an effect.
    pub flashes: Vec<u32>,
    /// Whether the level numbers its particle effects as the client does.
    pub has_effect_info: bool,
}

impl Default for Translator {
    fn default() -> Self {
        Self { colours: [0; 256], flashes: Vec::new(), has_effect_info: false }
    }
}

impl Translator {
    /// Appends the messages, without those that the client has nothing like.
    pub(crate) fn translate(&mut self, messages: Encoded<'_>, out: &mut Vec<u8>) {
        if messages.dialect.protocol != Protocol::QuakeWorld {
            return messages.translate(DIALECT, out);
        }
        for (message, bytes) in messages.parse() {
            match message {
                Ok(Svc::UpdateUserInfo { slot, info, .. }) => {
                    let mut parts = info.split(|&byte| byte == b'\\').skip(1);
                    let mut name = &b""[..];
                    self.colours[usize::from(slot)] = 0;
                    while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
                        name = if key == b"name" { value } else { name };
                        self.take_colour(slot, key, value);
                    }
                    Svc::UpdateName { slot, name }.encode(DIALECT, out);
                    self.write_colours(slot, out);
                }
                Ok(Svc::SetInfo { slot, key: b"name", value: name }) => {
                    Svc::UpdateName { slot, name }.encode(DIALECT, out);
                }
                Ok(Svc::SetInfo { slot, key, value }) => {
                    if self.take_colour(slot, key, value) {
                        self.write_colours(slot, out);
                    }
                }
                Ok(Svc::Print { level, text }) if level == PrintLevel::CHAT.0 => {
                    Svc::Print { level, text: &[b"\x01", text].concat() }.encode(DIALECT, out);
                }
                Ok(Svc::MuzzleFlash { entity }) if self.flashes.len() < MAX_FLASHES => {
                    self.flashes.push(entity);
                }
                Ok(Svc::PointParticles { .. } | Svc::TrailParticles { .. })
                    if !self.has_effect_info => {}
                _ => messages.with_bytes(bytes).translate(DIALECT, out),
            }
        }
    }

    /// Gives whether the key is a colour's.
    fn take_colour(&mut self, slot: u8, key: &[u8], value: &[u8]) -> bool {
        let row = str::from_utf8(value).ok().and_then(|it| it.parse::<u8>().ok()).unwrap_or(0) & 15;
        let both = &mut self.colours[usize::from(slot)];
        match key {
            b"topcolor" => *both = row << 4 | *both & 15,
            b"bottomcolor" => *both = *both & !15 | row,
            _ => return false,
        }
        true
    }

    fn write_colours(&self, slot: u8, out: &mut Vec<u8>) {
        Svc::UpdateColors { slot, colours: self.colours[usize::from(slot)] }.encode(DIALECT, out);
    }
}
