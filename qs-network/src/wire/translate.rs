//! The messages that a client can be given only by knowing its limits, or what it was told before.

use glam::Vec3;

use super::classic::Limits;
use super::signon::Signon;
use crate::protocol::{
    Dialect, Encoded, EntityState, Precache, PrintLevel, Protocol, Svc, short_to_angle,
};

/// How many flashes may wait for a frame.
const MAX_FLASHES: usize = 256;
const LATE_PRECACHE: &[u8] =
    b"The game has loaded a model or a sound that your client gets only if it connects again.\n";

/// One level's, for a DarkPlaces client or a classic one.
#[derive(Clone, Debug)]
pub(super) struct Translator {
    dialect: Dialect,
    /// For a classic client.
    pub limits: Option<Limits>,
    /// By slot: shirt × 16 + trousers, which FTE tells one at a time.
    colours: [u8; 256],
    /// Whether the level numbers its particle effects as the client does.
    has_effect_info: bool,
    pub statics: usize,
    has_missed_precache: bool,
    bytes: Vec<u8>,

    // What the client has no message for, and gets through its frames.
    /// The entities whose weapons flash in the next one.
    pub flashes: Vec<u32>,
    /// The entity to look from.
    pub camera: Option<u32>,
    /// The point to look from.
    pub viewpoint: Option<[Vec3; 2]>,
    /// The degrees of a weapon's recoil.
    pub kick: f32,
    wants_intermission: bool,
}

impl Translator {
    pub(super) fn new(dialect: Dialect, signon: &Signon) -> Self {
        Self {
            dialect,
            limits: dialect.is_classic().then(|| signon.limits(dialect)),
            colours: [0; 256],
            has_effect_info: signon.has_effect_info,
            statics: 0,
            has_missed_precache: false,
            bytes: Vec::new(),
            flashes: Vec::new(),
            camera: None,
            viewpoint: None,
            kick: 0.0,
            wants_intermission: false,
        }
    }

    /// Gives `emit` the messages, without those that the client has nothing like.
    pub(super) fn translate(&mut self, messages: Encoded<'_>, emit: &mut impl FnMut(&[u8])) {
        if self.limits.is_none() && messages.suits(self.dialect) {
            return emit(messages.bytes);
        }
        let [is_from_quakeworld, is_for_quakeworld] =
            [messages.dialect, self.dialect].map(|it| it.protocol == Protocol::QuakeWorld);
        for (message, bytes) in messages.parse() {
            let is_done = match message {
                Ok(message) if is_for_quakeworld => {
                    self.for_quakeworld(message, is_from_quakeworld, emit)
                }
                Ok(Svc::SetView { entity }) => {
                    self.camera = Some(entity);
                    false
                }
                Ok(message) if is_from_quakeworld => self.for_netquake(message, emit),
                _ => false,
            };
            if !is_done {
                let values = messages.with_bytes(bytes).values_for(self.dialect);
                values.flatten().for_each(|message| self.put(message, emit));
            }
        }
    }

    /// Gives `emit` a message that needs no translation, as far as it is within the limits.
    pub(super) fn put(&mut self, message: Svc<'_>, emit: &mut impl FnMut(&[u8])) {
        let Self { dialect, limits, bytes, statics, .. } = self;
        let mut encode = |message: Svc<'_>| {
            bytes.clear();
            if message.encode(*dialect, bytes) {
                emit(bytes);
            }
        };
        let Some(limits) = limits else { return encode(message) };
        if let Some(state) = message.static_entity() {
            if *statics < limits.statics && limits.can_draw(&state) {
                *statics += 1;
                encode(Svc::ClassicStatic { state: limits.reduce_base(&state) });
            }
        } else if let Svc::Precache { kind: Precache::Model | Precache::Sound, .. } = message {
            if !std::mem::replace(&mut self.has_missed_precache, true) && !dialect.is_mvd {
                encode(Svc::Print { level: PrintLevel::HIGH.0, text: LATE_PRECACHE });
            }
        } else {
            limits.fit(message, &mut encode);
        }
    }

    /// NetQuake's intermission is seen from where the game puts the player, which its next frame shows.
    pub(super) fn take_intermission(&mut self, player: &EntityState) -> Option<Svc<'static>> {
        let (origin, angles) = (player.origin, player.angles.map(short_to_angle).into());
        std::mem::take(&mut self.wants_intermission).then_some(Svc::Intermission { origin, angles })
    }

    /// These two give whether they have dealt with the message.
    fn for_quakeworld(
        &mut self,
        message: Svc<'_>,
        is_native: bool,
        emit: &mut impl FnMut(&[u8]),
    ) -> bool {
        match message {
            Svc::SetView { entity } => self.camera = Some(entity),
            Svc::Intermission { .. } if !is_native => self.wants_intermission = true,
            Svc::Cutscene { text } => self.put(Svc::Finale { text }, emit),
            _ => return false,
        }
        true
    }

    fn for_netquake(&mut self, message: Svc<'_>, emit: &mut impl FnMut(&[u8])) -> bool {
        match message {
            Svc::UpdateUserInfo { slot, info, .. } => {
                let mut parts = info.split(|&byte| byte == b'\\').skip(1);
                let mut name = &b""[..];
                self.colours[usize::from(slot)] = 0;
                while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
                    name = if key == b"name" { value } else { name };
                    self.take_colour(slot, key, value);
                }
                self.put(Svc::UpdateName { slot, name }, emit);
                self.put_colours(slot, emit);
            }
            Svc::SetInfo { slot, key: b"name", value: name } => {
                self.put(Svc::UpdateName { slot, name }, emit)
            }
            Svc::SetInfo { slot, key, value } => {
                if self.take_colour(slot, key, value) {
                    self.put_colours(slot, emit);
                }
            }
            Svc::Print { level, text } if level == PrintLevel::CHAT.0 => {
                self.put(Svc::Print { level, text: &[b"\x01", text].concat() }, emit);
            }
            Svc::MuzzleFlash { entity } if self.flashes.len() < MAX_FLASHES => {
                self.flashes.push(entity)
            }
            Svc::SmallKick => self.kick = -2.0,
            Svc::BigKick => self.kick = -4.0,
            Svc::Intermission { origin, angles } => {
                self.viewpoint = Some([origin, angles]);
                [message, Svc::SetAngle { angles }].into_iter().for_each(|it| self.put(it, emit));
            }
            Svc::PointParticles { .. } | Svc::TrailParticles { .. } if !self.has_effect_info => {}
            _ => return false,
        }
        true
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

    fn put_colours(&mut self, slot: u8, emit: &mut impl FnMut(&[u8])) {
        self.put(Svc::UpdateColors { slot, colours: self.colours[usize::from(slot)] }, emit);
    }
}
