//! [`Limits`]: how much of a level a classic client can be told. One step past them ends its game.

use crate::protocol::{
    ClassicState, Dialect, EntityState, Pext, Protocol, RenderFlags, ServerData, Sound, Svc,
    TempEntity,
};

const LIGHT_STYLES: u8 = 64;
const MAX_PATTERN: usize = 63;
const STATS: u8 = 32;
/// With its framing, text of this length leaves a packet room for the player.
const MAX_TEXT: usize = 1000;
const MAX_INFO_VALUE: usize = 255;

const DIM_LIGHT: u8 = 8;
const COLOURED_LIGHT: u8 = 64 | 128;
const NETQUAKE_EFFECTS: u8 = 15;

/// The highest number of each kind that may be sent, and how many there may be.
#[derive(Debug, Clone, Copy)]
pub(in crate::wire) struct Limits {
    pub dialect: Dialect,
    pub slots: u8,
    pub models: u16,
    pub sounds: u16,
    pub entities: u16,
    /// In one packet, besides the players.
    pub visible: usize,
    pub statics: usize,
    /// The number of `progs/player.mdl`, which QuakeWorld takes a player to have.
    pub player_model: Option<u16>,
}

impl Limits {
    /// Those of the protocol, whatever the level.
    pub(crate) fn of(dialect: Dialect) -> Self {
        let has = |pext| dialect.pext.contains(pext);
        let either = |pext, more, fewer| if has(pext) { more } else { fewer };
        let [slots, models, sounds, entities, visible, statics] = match dialect.protocol {
            Protocol::QuakeWorld => [
                ServerData::PLAIN_SLOTS.into(),
                either(Pext::MODELDBL, 511, 255),
                255,
                either(Pext::ENTITYDBL, either(Pext::ENTITYDBL2, 2047, 1023), 511),
                either(Pext::PACKETENTITIES256, 256, 64),
                either(Pext::SPAWNSTATIC2, 511, 127),
            ],
            Protocol::NetQuake => [16, 255, 255, 599, 240, 127],
            _ => [16, 2047, 2047, 8191, 1024, 2047],
        };
        let (slots, visible, statics) = (slots as u8, visible.into(), statics.into());
        Self { dialect, slots, models, sounds, entities, visible, statics, player_model: None }
    }

    pub(crate) fn is_quakeworld(&self) -> bool {
        self.dialect.protocol == Protocol::QuakeWorld
    }

    /// Whether an entity can be drawn where it belongs.
    pub(crate) fn can_draw(&self, state: &EntityState) -> bool {
        (1..=self.models).contains(&state.model)
            && state.tag_entity == 0
            && !state.flags.intersects(RenderFlags::VIEW_MODEL | RenderFlags::EXTERIOR_MODEL)
    }

    pub(crate) fn reduce(&self, state: &EntityState) -> ClassicState {
        let mut it = ClassicState::of(state, self.dialect);
        if !self.can_draw(state) {
            it.model = 0;
        }
        if it.colormap > self.slots || state.flags.contains(RenderFlags::TWO_COLOURS) {
            it.colormap = 0;
        }
        if !self.is_quakeworld() {
            let light = if it.effects & COLOURED_LIGHT != 0 { DIM_LIGHT } else { 0 };
            it.effects = it.effects & NETQUAKE_EFFECTS | light;
        }
        it
    }

    /// As [`reduce`](Self::reduce), for a baseline or a static entity.
    pub(crate) fn reduce_base(&self, state: &EntityState) -> ClassicState {
        let dialect = Dialect { pext_mvd: Default::default(), ..self.dialect };
        let mut it = Self { dialect, ..*self }.reduce(state);
        (it.effects, it.steps) = (0, false);
        it
    }

    /// Gives `put` what the client can take of a message: the same, the nearest thing, or nothing.
    pub(crate) fn fit(&self, message: Svc<'_>, put: &mut impl FnMut(Svc<'_>)) {
        let cut = |text: &'_ [u8], most: usize| text.len().min(most);
        let is_short = |key: &[u8], value: &[u8]| key.len().max(value.len()) <= MAX_INFO_VALUE;
        match message {
            Svc::Print { level, text } => {
                text.chunks(MAX_TEXT).for_each(|text| put(Svc::Print { level, text }));
            }
            Svc::StuffText { text } => {
                text.chunks(MAX_TEXT).for_each(|text| put(Svc::StuffText { text }))
            }
            Svc::CenterPrint { text } => {
                put(Svc::CenterPrint { text: &text[..cut(text, MAX_TEXT)] })
            }
            Svc::Finale { text } => put(Svc::Finale { text: &text[..cut(text, MAX_TEXT)] }),
            Svc::Cutscene { text } => put(Svc::Cutscene { text: &text[..cut(text, MAX_TEXT)] }),
            Svc::LightStyle { style: style @ ..LIGHT_STYLES, pattern } => {
                put(Svc::LightStyle { style, pattern: &pattern[..cut(pattern, MAX_PATTERN)] });
            }
            Svc::LightStyleColour { style: style @ ..256, pattern, .. } => {
                self.fit(Svc::LightStyle { style: style as u8, pattern }, put);
            }
            Svc::UpdateUserInfo { slot, user_id, info } if slot < self.slots => {
                put(Svc::UpdateUserInfo { slot, user_id, info: &short_info(info) });
            }
            Svc::SetInfo { slot, key, value } if slot < self.slots && is_short(key, value) => {
                put(message)
            }
            Svc::ServerInfo { key, value } if is_short(key, value) => put(message),
            Svc::UpdateName { slot, name } if slot < self.slots => {
                put(Svc::UpdateName { slot, name: &name[..cut(name, 31)] });
            }
            Svc::UpdateColors { slot, .. }
            | Svc::UpdateFrags { slot, .. }
            | Svc::UpdatePing { slot, .. }
            | Svc::UpdatePacketLoss { slot, .. }
            | Svc::UpdateEnterTime { slot, .. }
            | Svc::MvdSetAngle { slot, .. }
                if slot < self.slots =>
            {
                put(message)
            }
            Svc::UpdateStatByte { index: index @ ..STATS, value } if !self.is_quakeworld() => {
                put(Svc::UpdateStatLong { index, value: value.into() });
            }
            Svc::UpdateStatByte { index: ..STATS, .. }
            | Svc::UpdateStatLong { index: ..STATS, .. } => put(message),
            Svc::SetView { entity }
            | Svc::MuzzleFlash { entity }
            | Svc::StopSound { entity, .. }
                if entity <= self.entities.into() =>
            {
                put(message)
            }
            Svc::Sound { sound } => self.sound(sound).into_iter().for_each(put),
            Svc::SpawnStaticSound { sample, .. } if (1..=self.sounds).contains(&sample) => {
                put(message)
            }
            Svc::TempEntity { effect } => put(Svc::TempEntity { effect: self.effect(effect) }),
            Svc::Particle { origin, count, colour, .. } if self.is_quakeworld() => {
                let effect = match (colour, count) {
                    (_, 255) => TempEntity::QwExplosion { origin },
                    (73, _) => TempEntity::Blood { count: count.div_ceil(20), origin },
                    (225, _) => TempEntity::LightningBlood { origin },
                    _ => TempEntity::QwGunshot { count: count.div_ceil(20), origin },
                };
                put(Svc::TempEntity { effect });
            }
            Svc::Skybox { name }
                if self.dialect.protocol == Protocol::FitzQuake && name.len() <= MAX_TEXT =>
            {
                put(message)
            }
            Svc::Nop
            | Svc::Disconnect
            | Svc::SetPause { .. }
            | Svc::Intermission { .. }
            | Svc::SellScreen
            | Svc::CdTrack { .. }
            | Svc::KilledMonster
            | Svc::FoundSecret
            | Svc::MaxSpeed { .. }
            | Svc::EntGravity { .. }
            | Svc::SetAngle { .. }
            | Svc::Damage { .. }
            | Svc::SmallKick
            | Svc::BigKick
            | Svc::Particle { .. } => put(message),
            _ => {}
        }
    }

    fn sound(&self, sound: Sound) -> Option<Svc<'static>> {
        // QuakeWorld has ten bits for the entity.
        let last = if self.is_quakeworld() { self.entities.min(1023) } else { self.entities };
        let (entity, channel) = match sound {
            Sound { entity, channel: channel @ ..8, .. } if entity <= last.into() => {
                (entity, channel)
            }
            Sound { entity, .. } => (if entity <= last.into() { entity } else { 0 }, 0),
        };
        let sound =
            Sound { entity, channel, pitch: None, offset: None, velocity: None, flags: 0, ..sound };
        match sound.sample {
            0 if channel != 0 => Some(Svc::StopSound { entity, channel }),
            sample if (1..=self.sounds).contains(&sample) => Some(Svc::Sound { sound }),
            _ => None,
        }
    }

    /// The nearest of id's effects. One that has none stays, and cannot be encoded.
    fn effect(&self, effect: TempEntity) -> TempEntity {
        use TempEntity::*;
        let plain = match effect {
            SpikeQuad { origin } => Spike { origin },
            SuperSpikeQuad { origin } => SuperSpike { origin },
            GunshotQuad { origin } => Gunshot { origin },
            ExplosionQuad { origin } | ExplosionRgb { origin, .. } | BigExplosion { origin } => {
                Explosion { origin }
            }
            _ => effect,
        };
        match plain {
            _ if !self.is_quakeworld() => plain,
            Gunshot { origin } => QwGunshot { count: 1, origin },
            Explosion { origin } | Explosion2 { origin, .. } => QwExplosion { origin },
            FlyingBlood { origin, count, .. } => Blood { count: count.div_ceil(20), origin },
            Beam { entity, start, end } => Lightning2 { entity, start, end },
            _ => plain,
        }
    }
}

/// As many keys as fit, the shortest first, since those are the ones that a client acts on.
fn short_info(info: &[u8]) -> Vec<u8> {
    let parts: Vec<_> = info.split(|&byte| byte == b'\\').skip(1).collect();
    let mut pairs = parts.as_chunks::<2>().0.to_vec();
    pairs.sort_by_key(|[key, value]| (*key != b"name", key.len() + value.len()));
    let mut out = Vec::new();
    for [key, value] in pairs {
        if out.len() + key.len() + value.len() + 2 <= MAX_TEXT {
            out.extend([b"\\", key, b"\\", value].concat());
        }
    }
    out
}

/// How many sounds, models and entities a [classic](Dialect::is_classic) client can be told of, and
/// how many entities in one frame. `None` for any other.
pub fn classic_limits(dialect: Dialect) -> Option<[usize; 4]> {
    let Limits { sounds, models, entities, visible, .. } = Limits::of(dialect);
    dialect.is_classic().then_some([sounds.into(), models.into(), entities.into(), visible])
}
