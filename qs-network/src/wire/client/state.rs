//! [`ClientState`]: what a client knows of a level.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use glam::Vec3;

use super::ClientError;
use crate::protocol::{
    AnimationState, ClientData, EntityState, EntityUpdate, List, MoveVars, Precache, ServerData,
    Svc, stat,
};
use crate::{EntityId, ViewerId};

/// All the names, info keys, light styles and text stats that it keeps at one time.
const MAX_TEXT: usize = 32 << 20;
/// About what a map takes for an entry, beside its text.
const ENTRY: usize = 64;
const MAX_STATICS: usize = 1 << 16;

type Info = BTreeMap<Vec<u8>, Vec<u8>>;

/// What a client knows of a level. Text that is empty, and a stat that is 0, have no entry.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias = "client_state_t")]
pub struct ClientState {
    /// The level's number.
    pub level: u32,
    /// The game's folder.
    pub game: Vec<u8>,
    /// The level's title.
    pub title: Vec<u8>,
    /// The client's own player.
    pub player: Option<ViewerId>,
    /// How many client slots there are.
    pub slots: u8,
    /// What a player is predicted by.
    pub movevars: MoveVars,
    /// The player's own share of gravity.
    pub entity_gravity: f32,
    /// The server's info keys.
    pub serverinfo: Info,
    /// The music's track.
    pub track: u8,
    /// Whether the game is paused.
    pub paused: bool,
    /// The level's time in the last packet.
    pub time: f32,
    /// The sequence of the last command that the server has run.
    pub acknowledged: u32,
    /// The entity that the player was last told to look from.
    pub view_entity: Option<EntityId>,
    /// How the player moves, in NetQuake's family.
    pub client_data: ClientData,

    /// The models, from number 1, which is the map.
    pub models: BTreeMap<u16, Vec<u8>>,
    /// The sounds, from number 1.
    pub sounds: BTreeMap<u16, Vec<u8>>,
    /// The particle effects, from number 1.
    pub particles: BTreeMap<u16, Vec<u8>>,
    /// Each light style's pattern.
    pub lightstyles: BTreeMap<u16, Vec<u8>>,
    /// The colours of the light styles that are not white.
    pub lightstyle_colours: BTreeMap<u16, Vec3>,

    /// The slots that the server has told of, taken or not.
    pub players: BTreeMap<ViewerId, PlayerInfo>,
    /// The [stats](crate::protocol::stat) that are numbers. A double holds any integer and any float.
    pub stats: BTreeMap<u8, f64>,
    /// The stats that are text.
    pub text_stats: BTreeMap<u8, Vec<u8>>,

    /// The entities that stand for ever.
    pub static_entities: Vec<EntityState>,
    /// The ordinary entities.
    pub entities: BTreeMap<EntityId, EntityState>,
    /// The entities that the [handler](super::Handler::update_entity) holds.
    pub csqc_entities: BTreeSet<EntityId>,
    /// How those are animated. After a loss, a state may come before its entity.
    pub animation: BTreeMap<EntityId, AnimationState>,

    baselines: BTreeMap<EntityId, EntityState>,
    pub(super) has_lists: bool,
    text: TextBudget,
}

/// It is copied only if a handler has kept it.
#[derive(Clone, Default)]
pub(super) struct State(pub Arc<ClientState>);

impl Deref for State {
    type Target = ClientState;

    fn deref(&self) -> &ClientState {
        &self.0
    }
}

impl DerefMut for State {
    fn deref_mut(&mut self) -> &mut ClientState {
        Arc::make_mut(&mut self.0)
    }
}

/// What a client knows of a client slot.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias = "player_info_t")]
pub struct PlayerInfo {
    /// The number that the server's console knows it by, or 0 if the slot is free.
    pub user_id: u32,
    /// Its public info keys.
    pub userinfo: Info,
    /// Its score.
    pub frags: i16,
    /// Its round trip in milliseconds.
    pub ping: u16,
    /// The percentage of packets that it loses.
    pub loss: u8,
    /// How many seconds it had been connected when the client was last told.
    pub connected: f32,
}

impl ClientState {
    pub(super) fn new(data: &ServerData<'_>) -> Self {
        Self {
            level: data.level,
            game: data.game.into(),
            title: data.title.into(),
            player: in_slot(data.slot),
            slots: data.slots,
            movevars: data.movevars,
            entity_gravity: data.entity_gravity,
            ..Self::default()
        }
    }

    /// A stat that is a number.
    #[doc(alias = "getstatf")]
    pub fn stat(&self, index: u8) -> f64 {
        self.stats.get(&index).copied().unwrap_or(0.0)
    }

    pub(super) fn set_server_info(&mut self, info: &[u8]) -> Result<(), ClientError> {
        self.text.replace_info(&mut self.serverinfo, info)
    }

    pub(super) fn update_entity(&mut self, update: EntityUpdate<'_>) {
        match update {
            EntityUpdate::Delta(entity, delta) => delta
                .apply_over(self.baselines.get(&entity), self.entities.entry(entity).or_default()),
            EntityUpdate::Remove(entity) => _ = self.entities.remove(&entity),
            EntityUpdate::Clear => self.entities.clear(),
        }
    }

    /// Keeps what lasts of a message.
    pub(super) fn apply(&mut self, message: Svc<'_>) -> Result<(), ClientError> {
        let text = &mut self.text;
        match message {
            Svc::ModelList { skip, names, .. } => {
                text.list(&mut self.models, skip.into(), names)?
            }
            Svc::ModelListShort { skip, names, .. } => text.list(&mut self.models, skip, names)?,
            Svc::SoundList { skip, names, .. } => {
                text.list(&mut self.sounds, skip.into(), names)?
            }
            Svc::SoundListShort { skip, names, .. } => text.list(&mut self.sounds, skip, names)?,
            Svc::Precache { kind, index, name } => {
                let list = match kind {
                    Precache::Model => &mut self.models,
                    Precache::Particle => &mut self.particles,
                    Precache::Sound => &mut self.sounds,
                };
                text.set(list, index, 0, name)?;
            }
            Svc::ServerInfo { key, value } => text.set_key(&mut self.serverinfo, key, value)?,
            Svc::LightStyle { style, pattern } => {
                self.set_style(style.into(), [1024; 3], pattern)?
            }
            Svc::LightStyleColour { style, colour, pattern } => {
                self.set_style(style, colour, pattern)?;
            }
            Svc::SetPause { paused } => self.paused = paused,
            Svc::CdTrack { track, .. } => self.track = track,
            Svc::SetView { entity } => self.view_entity = EntityId::new(entity),
            Svc::MaxSpeed { speed } => self.movevars.max_speed = speed,
            Svc::EntGravity { scale } => self.entity_gravity = scale,

            Svc::UpdateStatByte { index, value } => self.set_stat(index, value.into()),
            Svc::UpdateStatLong { index, value } => self.set_stat(index, value.into()),
            Svc::UpdateStatFloat { index, value } => self.set_stat(index, value.into()),
            Svc::UpdateStatString { index, value } => {
                text.set(&mut self.text_stats, index, 0, value)?
            }
            Svc::KilledMonster => self.set_stat(stat::MONSTERS, self.stat(stat::MONSTERS) + 1.0),
            Svc::FoundSecret => self.set_stat(stat::SECRETS, self.stat(stat::SECRETS) + 1.0),

            Svc::UpdateUserInfo { slot, user_id, info } => {
                let player = player(&mut self.players, slot)?;
                player.user_id = user_id;
                text.replace_info(&mut player.userinfo, info)?;
            }
            Svc::SetInfo { slot, key, value } => {
                text.set_key(&mut player(&mut self.players, slot)?.userinfo, key, value)?;
            }
            Svc::UpdateName { slot, name } => {
                text.set_key(&mut player(&mut self.players, slot)?.userinfo, b"name", name)?;
            }
            Svc::UpdateColors { slot, colours } => {
                let info = &mut player(&mut self.players, slot)?.userinfo;
                for (key, row) in [("topcolor", colours >> 4), ("bottomcolor", colours & 15)] {
                    text.set_key(info, key.as_bytes(), row.to_string().as_bytes())?;
                }
            }
            Svc::ClientData { data } => self.client_data = data,
            Svc::UpdateFrags { slot, frags } => player(&mut self.players, slot)?.frags = frags,
            Svc::UpdatePing { slot, milliseconds } => {
                player(&mut self.players, slot)?.ping = milliseconds;
            }
            Svc::UpdatePacketLoss { slot, percent } => {
                player(&mut self.players, slot)?.loss = percent
            }
            Svc::UpdateEnterTime { slot, seconds } => {
                player(&mut self.players, slot)?.connected = seconds;
            }

            Svc::SpawnStatic { .. } | Svc::SpawnStatic2 { .. } | Svc::ClassicStatic { .. } => {
                if self.static_entities.len() == MAX_STATICS {
                    return Err(ClientError::Limit(MAX_STATICS, "static entities"));
                }
                self.static_entities.extend(message.static_entity());
            }
            Svc::SpawnBaseline2 { entity, delta } => {
                let mut baseline = EntityState::default();
                delta.apply(&mut baseline);
                self.baselines.extend(EntityId::new(entity).map(|entity| (entity, baseline)));
            }
            Svc::Animation { states } => self.animation.extend(states.iter()),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn set_stat(&mut self, index: u8, value: f64) {
        if value == 0.0 {
            self.stats.remove(&index)
        } else {
            self.stats.insert(index, value)
        };
    }

    fn set_style(
        &mut self,
        style: u16,
        colour: [i16; 3],
        pattern: &[u8],
    ) -> Result<(), ClientError> {
        match Vec3::from(colour.map(f32::from)) / 1024.0 {
            Vec3::ONE => self.lightstyle_colours.remove(&style),
            colour => self.lightstyle_colours.insert(style, colour),
        };
        self.text.set(&mut self.lightstyles, style, 0, pattern)
    }
}

fn in_slot(slot: u8) -> Option<ViewerId> {
    ViewerId::new(u32::from(slot) + 1)
}

fn player(
    players: &mut BTreeMap<ViewerId, PlayerInfo>,
    slot: u8,
) -> Result<&mut PlayerInfo, ClientError> {
    let player = in_slot(slot).ok_or(ClientError::Limit(ViewerId::MAX.index(), "client slots"))?;
    Ok(players.entry(player).or_default())
}

/// The bytes of text that are kept. Every change to such text goes through it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct TextBudget(usize);

impl TextBudget {
    fn set<K: Ord>(
        &mut self,
        map: &mut BTreeMap<K, Vec<u8>>,
        key: K,
        key_bytes: usize,
        text: &[u8],
    ) -> Result<(), ClientError> {
        let cost = |text: &[u8]| ENTRY + key_bytes + text.len();
        self.0 -= map.remove(&key).map_or(0, |old| cost(&old));
        if self.0 + cost(text) > MAX_TEXT {
            return Err(ClientError::Limit(MAX_TEXT, "bytes of names, info keys and styles"));
        } else if !text.is_empty() {
            self.0 += cost(text);
            map.insert(key, text.into());
        }
        Ok(())
    }

    fn set_key(&mut self, info: &mut Info, key: &[u8], value: &[u8]) -> Result<(), ClientError> {
        self.set(info, key.into(), key.len(), value)
    }

    /// `text` is `\key\value…`.
    fn replace_info(&mut self, info: &mut Info, text: &[u8]) -> Result<(), ClientError> {
        let old = std::mem::take(info);
        self.0 -= old.iter().map(|(key, value)| ENTRY + key.len() + value.len()).sum::<usize>();
        let mut parts = text.strip_prefix(b"\\").unwrap_or(text).split(|&byte| byte == b'\\');
        while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
            self.set_key(info, key, value)?;
        }
        Ok(())
    }

    fn list<'a>(
        &mut self,
        list: &mut BTreeMap<u16, Vec<u8>>,
        skip: u16,
        names: List<'a, &'a [u8]>,
    ) -> Result<(), ClientError> {
        let too_many = |_| ClientError::Limit(u16::MAX.into(), "names in a list");
        (names.iter().zip(u32::from(skip) + 1..))
            .try_for_each(|(name, at)| self.set(list, at.try_into().map_err(too_many)?, 0, name))
    }
}
