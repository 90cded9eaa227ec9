//! [`Svc`]: what a server tells a client.

use glam::Vec3;

use super::show::Show;
use super::table::messages;
use super::{
    AnimationState, BarStats, ClassicDelta, ClassicState, ClientData, Download, EntityDelta,
    EntityState, EntityUpdate, FrameEntry, List, MvdPlayer, PacketEntry, PlayerState, ServerData,
    Sound, TempEntity, angle_to_short,
};
use crate::EntityId;

messages! {
    /// A message from the server. Client slots count from 0, and precached names from 1.
    pub enum Svc<'a> {
        /// Nothing.
        "svc_nop" Nop,
        /// The connection is over.
        "svc_disconnect" Disconnect,
        /// A new level. The client forgets all that it held.
        "svc_serverdata" ServerData { data: ServerData<'a> },
        /// The same in NetQuake's family, with the models and the sounds from number 1.
        "svcnq_serverinfo" LevelInfo {
            slots: u8, is_deathmatch: bool, title: &'a [u8],
            models: List<'a, &'a [u8]>, sounds: List<'a, &'a [u8]>
        },
        /// The end of a stage of NetQuake's signon, from 1 to 3.
        "svc_signonnum" SignonNum { stage: u8 },
        /// The models after the first `skip`. `next` is 0 only in the last part of the list.
        "svc_modellist" ModelList { skip: u8, names: List<'a, &'a [u8]>, next: u8 },
        /// The same, for a list of any length.
        "svcfte_modellistshort" ModelListShort { skip: u16, names: List<'a, &'a [u8]>, next: u8 },
        /// As [`ModelList`](Self::ModelList), for sounds.
        "svc_soundlist" SoundList { skip: u8, names: List<'a, &'a [u8]>, next: u8 },
        /// The same, for a list of any length.
        "svcfte_soundlistshort" SoundListShort { skip: u16, names: List<'a, &'a [u8]>, next: u8 },
        /// One more name in a list.
        "svcfte_precache" Precache { kind: Precache, index: u16, name: &'a [u8] },
        /// A step in sending a file.
        "svc_download" Download { step: Download<'a> },
        /// A part of the file that a DarkPlaces client is downloading.
        "svc_downloaddata" DownloadData { offset: u32, data: &'a [u8] },
        /// How many packets the client's rate held back just before this one.
        "svc_chokecount" ChokeCount { count: u8 },
        /// One of the server's info keys. An empty value removes it.
        "svc_serverinfo" ServerInfo { key: &'a [u8], value: &'a [u8] },
        /// The game stops, or goes on.
        "svc_setpause" SetPause { paused: bool },

        /// Text for the notify area, at a [`PrintLevel`].
        "svc_print" Print { level: u8, text: &'a [u8] },
        /// Text for the middle of the screen.
        "svc_centerprint" CenterPrint { text: &'a [u8] },
        /// Text for the client's console to run.
        "svc_stufftext" StuffText { text: &'a [u8] },
        /// The scores, seen from this place. NetQuake gives none.
        "svc_intermission" Intermission { origin: Vec3, angles: Vec3 },
        /// The text that ends an episode.
        "svc_finale" Finale { text: &'a [u8] },
        /// NetQuake's finale without the picture.
        "svc_cutscene" Cutscene { text: &'a [u8] },
        /// The shareware game's last screen.
        "svc_sellscreen" SellScreen,
        /// The music. Only NetQuake has another track to loop.
        "svc_cdtrack" CdTrack { track: u8, loop_track: u8 },

        /// A slot's `\key\value…`. An empty slot has user 0 and no keys.
        "svc_updateuserinfo" UpdateUserInfo { slot: u8, user_id: u32, info: &'a [u8] },
        /// One of a slot's info keys.
        "svc_setinfo" SetInfo { slot: u8, key: &'a [u8], value: &'a [u8] },
        /// A piece of one info key of a player's entity, or with 0 of the server. See [`Svc::info_blob`].
        "svcfte_setinfoblob" SetInfoBlob {
            owner: u8, key: &'a [u8], offset: u32, is_last: bool, data: &'a [u8]
        },
        /// A piece of a slot's speech, as its client sent it.
        "svcfte_voicechat" VoiceChat { slot: u8, generation: u8, sequence: u8, data: &'a [u8] },
        /// NetQuake's name of a slot.
        "svc_updatename" UpdateName { slot: u8, name: &'a [u8] },
        /// NetQuake's shirt × 16 + trousers.
        "svc_updatecolors" UpdateColors { slot: u8, colours: u8 },
        /// A slot's score.
        "svc_updatefrags" UpdateFrags { slot: u8, frags: i16 },
        /// A slot's round trip.
        "svc_updateping" UpdatePing { slot: u8, milliseconds: u16 },
        /// The share of its packets that a slot loses.
        "svc_updatepl" UpdatePacketLoss { slot: u8, percent: u8 },
        /// How long a slot has been connected.
        "svc_updateentertime" UpdateEnterTime { slot: u8, seconds: f32 },

        /// A [stat](super::stat) that fits in a byte.
        "svc_updatestat" UpdateStatByte { index: u8, value: u8 },
        /// A stat that is any integer.
        "svc_updatestatlong" UpdateStatLong { index: u8, value: i32 },
        /// A stat that is a float.
        "svcfte_updatestatfloat" UpdateStatFloat { index: u8, value: f32 },
        /// A stat that is text. These have indices of their own.
        "svcfte_updatestatstring" UpdateStatString { index: u8, value: &'a [u8] },
        /// Adds one to the stat of monsters killed.
        "svc_killedmonster" KilledMonster,
        /// Adds one to the stat of secrets found.
        "svc_foundsecret" FoundSecret,
        /// The player's own top speed.
        "svc_maxspeed" MaxSpeed { speed: f32 },
        /// The player's own share of gravity.
        "svc_entgravity" EntGravity { scale: f32 },

        /// The player looks from this entity.
        "svc_setview" SetView { entity: u32 },
        /// The player looks along these angles.
        "svc_setangle" SetAngle { angles: Vec3 },
        /// The player's view turns by these angles.
        "svcfte_setangledelta" SetAngleDelta { angles: Vec3 },
        /// The player is hurt from this point.
        "svc_damage" Damage { armour: u8, blood: u8, from: Vec3 },
        /// A weapon's light recoil.
        "svc_smallkick" SmallKick,
        /// A weapon's heavy recoil.
        "svc_bigkick" BigKick,

        /// The ordinary entities that have changed, in rising order, at the level's `time`.
        "svcfte_updateentities" UpdateEntities { time: f32, updates: List<'a, EntityUpdate<'a>> },
        /// The level's time, which starts a packet in NetQuake's family.
        "svc_time" Time { time: f32 },
        /// How the player moves.
        "svc_clientdata" ClientData { data: ClientData },
        /// The ordinary entities that have changed, in any order. The client acknowledges `frame`.
        /// `sequence` is that of its last move that has run, or 0 if it must not predict.
        "svc_entities" Entities { frame: u32, sequence: u32, entries: List<'a, FrameEntry> },
        /// How the player moves, and its status bar.
        "svcnq_clientdata" NetQuakeData { data: ClientData, stats: BarStats },
        /// How one entity differs from its baseline. One with no update in a packet is not drawn.
        "fast update" FastUpdate { delta: ClassicDelta },
        /// What an entity is taken to be until a classic client is told otherwise.
        "svc_spawnbaseline" SpawnBaseline { entity: u16, state: ClassicState },
        /// Every entity in sight but the players, in rising order, as it differs from its baseline.
        "svc_packetentities" PacketEntities { entries: List<'a, PacketEntry> },
        /// Those that differ from the packet whose sequence ends in the byte `from`.
        "svc_deltapacketentities" DeltaPacketEntities { from: u8, entries: List<'a, PacketEntry> },
        /// A player who is in sight.
        "svc_playerinfo" PlayerInfo { player: PlayerState },
        /// A player in a multi-view demo.
        "svcmvd_playerinfo" MvdPlayerInfo { player: MvdPlayer },
        /// There, a player's view has been set, and is not to be smoothed.
        "svcmvd_setangle" MvdSetAngle { slot: u8, angles: Vec3 },
        /// [Entries](super::Entry), each update followed by what `SendEntity` wrote. Only CSQC knows
        /// how long that is, so `rest` runs to the end of the packet.
        "svcfte_csqcentities" CsqcEntities { rest: &'a [u8] },
        /// The same with each update's length, as FTE sends them under `sv_csqcdebug`.
        "svcfte_csqcentities_sized" CsqcEntitiesSized { rest: &'a [u8] },
        /// How entities that CSQC holds are animated. It needs [an extension](super::PextQs).
        "svcqs_animation" Animation { states: List<'a, (EntityId, AnimationState)> },
        /// Bytes for `CSQC_Parse_Event`, and whatever follows them in the packet.
        "svcfte_cgamepacket" CgamePacket { rest: &'a [u8] },
        /// Up to 32,767 bytes for `CSQC_Parse_Event`.
        "svcfte_cgamepacket_sized" CgamePacketSized { data: &'a [u8] },

        /// An entity that stands for ever, as the packet log of a run has it: with a model of two
        /// bytes, which no client reads.
        "svc_spawnstatic" SpawnStatic {
            model: u16, frame: u8, colormap: u8, skin: u8, origin: Vec3, angles: Vec3
        },
        /// An entity that stands for ever, for a classic client.
        "svcclassic_spawnstatic" ClassicStatic { state: ClassicState },
        /// An entity that stands for ever. See [`Svc::spawn_static`].
        "svcfte_spawnstatic2" SpawnStatic2 { delta: EntityDelta<'a> },
        /// What an entity's updates start from, as FTE's server tells it. qs starts from the default.
        "svcfte_spawnbaseline2" SpawnBaseline2 { entity: u32, delta: EntityDelta<'a> },
        /// A sound that loops for ever, with its volume × 255 and its attenuation × 64.
        "svc_spawnstaticsound" SpawnStaticSound {
            origin: Vec3, sample: u16, volume: u8, attenuation: u8
        },
        /// A letter of brightness for each tenth of a second.
        "svc_lightstyle" LightStyle { style: u8, pattern: &'a [u8] },
        /// The same, with a colour × 1024.
        "svcfte_lightstylecol" LightStyleColour { style: u16, colour: [i16; 3], pattern: &'a [u8] },
        /// The area portal between two areas opens or closes.
        "svc_setportalstate" SetPortalState { portal: u16, areas: [u16; 2], open: bool },

        /// A sound starts.
        "svc_sound" Sound { sound: Sound },
        /// The sound on one of the first 8 channels of an entity below 8,192 stops.
        "svc_stopsound" StopSound { entity: u32, channel: u8 },
        /// An effect that the client draws by itself.
        "svc_temp_entity" TempEntity { effect: TempEntity },
        /// Up to 32,767 bytes of such an effect, from its number on, which is NetQuake's or
        /// QuakeWorld's or the game's own.
        "svcfte_temp_entity_sized" TempEntitySized { netquake: bool, data: &'a [u8] },
        /// A weapon's flash.
        "svc_muzzleflash" MuzzleFlash { entity: u32 },
        /// Particles of a colour in the palette, with their direction × 16.
        "svc_particle" Particle { origin: Vec3, direction: [i8; 3], count: u8, colour: u8 },
        /// A sprite that plays once, at `rate` frames a second.
        "svcfte_effect" Effect { origin: Vec3, model: u16, first_frame: u16, frames: u8, rate: u8 },
        /// A precached particle effect along a line.
        "svcfte_trailparticles" TrailParticles { entity: u32, effect: u16, start: Vec3, end: Vec3 },
        /// A precached particle effect at a point.
        "svcfte_pointparticles" PointParticles {
            effect: u16, origin: Vec3, velocity: Vec3, count: u16
        },

        /// A picture on the screen, at a place that counts from the corner or edge `zone`.
        "svcfte_showpic" ShowPic { zone: u8, label: &'a [u8], picture: &'a [u8], x: i16, y: i16 },
        /// Takes that picture away.
        "svcfte_hidepic" HidePic { label: &'a [u8] },
        /// Moves it.
        "svcfte_movepic" MovePic { label: &'a [u8], zone: u8, x: i16, y: i16 },
        /// Puts another in its place.
        "svcfte_updatepic" UpdatePic { label: &'a [u8], picture: &'a [u8] },
        /// Nehahra's picture on the screen.
        "svc_showlmp" ShowLmp { label: &'a [u8], picture: &'a [u8], x: u8, y: u8 },
        /// Takes that picture away.
        "svc_hidelmp" HideLmp { label: &'a [u8] },
        /// FitzQuake's sky.
        "svcfitz_skybox" Skybox { name: &'a [u8] },
        /// The re-release's achievement.
        "svcqex_achievement" Achievement { name: &'a [u8] },

        /// Bytes that could not be parsed, such as a program's own. They go as they are.
        "opaque" Opaque { bytes: &'a [u8] },
    }
}

impl<'a> Svc<'a> {
    /// Whether an info key is short, and is text that any client can keep.
    pub fn is_plain_info(key: &[u8], value: &[u8]) -> bool {
        [key, value].iter().all(|text| text.len() < 64 && Self::is_plain_text(text))
    }

    /// Whether text can stand in a quoted info string, which a client's console will read.
    pub fn is_plain_text(text: &[u8]) -> bool {
        !text.iter().any(|byte| b"\\\"\n\r\0$;\xff".contains(byte))
    }

    /// The messages that give any other key to a client with [`INFOBLOBS`](super::Pext2::INFOBLOBS).
    pub fn info_blob(owner: u8, key: &'a [u8], value: &'a [u8]) -> impl Iterator<Item = Self> {
        const PIECE: usize = 1000;
        (0..value.len().max(1)).step_by(PIECE).map(move |start| {
            let (offset, end) = (start as u32, value.len().min(start + PIECE));
            Self::SetInfoBlob {
                owner,
                key,
                offset,
                is_last: end == value.len(),
                data: &value[start..end],
            }
        })
    }

    /// The signon message that makes this an entity that stands for ever.
    #[doc(alias = "makestatic")]
    pub fn spawn_static(state: &EntityState) -> Self {
        Self::SpawnStatic2 { delta: EntityDelta::of_static(state) }
    }

    /// The entity that stands for ever, if this is a message for one.
    pub fn static_entity(&self) -> Option<EntityState> {
        let mut state = EntityState::default();
        match *self {
            Self::SpawnStatic2 { delta } => delta.apply(&mut state),
            Self::ClassicStatic { state: classic } => state = classic.into(),
            Self::SpawnStatic { model, frame, colormap, skin, origin, angles } => {
                (state.model, state.frame, state.skin) = (model, frame.into(), skin.into());
                (state.colormap, state.origin) = (colormap, origin);
                state.angles = angles.to_array().map(angle_to_short);
            }
            _ => return None,
        }
        Some(state)
    }
}

/// A list of precached names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precache {
    /// The models.
    Model,
    /// The particle effects.
    Particle,
    /// The sounds.
    Sound,
}

impl Precache {
    /// The highest index, which shares its 16 bits with the list's kind.
    pub const MAX_INDEX: u16 = 0x3fff;
}

impl Show for Precache {
    fn show(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self:?}")
    }
}

/// How much a print matters. A player may ask not to be sent the lower levels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PrintLevel(pub u8);

impl PrintLevel {
    /// What every player should read.
    #[doc(alias = "PRINT_HIGH")]
    pub const HIGH: Self = Self(2);
    /// What a player has said.
    #[doc(alias = "PRINT_CHAT")]
    pub const CHAT: Self = Self(3);
}
