//! The number and the layout of each server message, in each dialect.

use glam::Vec3;

use super::forms::{DecodeError, Reader, Result, Writer};
use super::table::{
    Classic, Common, DarkPlaces, FitzQuake, Layouts, Mvd, NetQuake, NetQuakeFamily, QuakeWorld,
    layouts,
};
use super::{Dialect, Encoded, Pext, PextQs, Precache, PrintLevel, Protocol, Svc};

const TEMP_ENTITY: u8 = 23;
const CGAME_PACKET: u8 = 83;
/// The top bit of a length says whose numbers a temporary entity has.
pub(super) const MAX_SIZED: usize = 0x7fff;

layouts! {
    Common for Svc<'a> in dialect;
    1 Nop {};
    2 Disconnect {};
    5 SetView { entity: entity };
    9 StuffText { text: string };
    10 SetAngle { angles: angles } if !dialect.is_mvd;
    12 LightStyle { style: byte, pattern: string };
    14 UpdateFrags { slot: byte, frags: signed_short };
    16 StopSound { entity & channel: source };
    18 Particle { origin: point, direction: direction, count: byte, colour: byte };
    19 Damage { armour: byte, blood: byte, from: point };
    TEMP_ENTITY TempEntity { effect: temp_entity } if effect.is_in(dialect);
    24 SetPause { paused: flag };
    26 CenterPrint { text: string };
    27 KilledMonster {};
    28 FoundSecret {};
    29 SpawnStaticSound { origin: point, sample: low_byte, volume: byte, attenuation: byte }
        if sample < 256;
    31 Finale { text: string };
    33 SellScreen {};
    CGAME_PACKET CgamePacket { rest: rest } if dialect.protocol != Protocol::DarkPlaces;
}

layouts! {
    QuakeWorld for Svc<'a> in dialect;
    3 UpdateStatByte { index: byte, value: byte };
    6 Sound { sound: short_sound } if sound.is_short();
    8 Print { level: byte, text: string };
    11 ServerData { data: server_data };
    20 SpawnStatic { model: short, frame: byte, colormap: byte, skin: byte, origin & angles: place }
        if !dialect.is_classic();
    21 SpawnStatic2 { delta: entity_delta } if !dialect.is_classic();
    30 Intermission { origin: point, angles: angles };
    32 CdTrack { track: byte; loop_track = track };
    34 SmallKick {};
    35 BigKick {};
    36 UpdatePing { slot: byte, milliseconds: short };
    37 UpdateEnterTime { slot: byte, seconds: float };
    38 UpdateStatLong { index: byte, value: signed_long };
    39 MuzzleFlash { entity: entity };
    40 UpdateUserInfo { slot: byte, user_id: long, info: string };
    41 Download { step: download } if step.fits(dialect.pext.contains(Pext::CHUNKEDDOWNLOADS));
    44 ChokeCount { count: byte };
    45 ModelList { skip: byte, names: list, next: byte };
    46 SoundList { skip: byte, names: list, next: byte };
    49 MaxSpeed { speed: float };
    50 EntGravity { scale: float };
    51 SetInfo { slot: byte, key: string, value: string };
    52 ServerInfo { key: string, value: string };
    53 UpdatePacketLoss { slot: byte, percent: byte };
    55 Sound { sound: long_sound };
    56 SoundListShort { skip: short, names: list, next: byte };
    57 LightStyleColour { style & colour: coloured_style, pattern: string };
    60 ModelListShort { skip: short, names: list, next: byte };
    62 SetPortalState { portal & areas & open: portal };
    66 SpawnBaseline2 { entity: entity, delta: entity_delta } if !dialect.is_classic();
    69 ShowPic { zone: byte, label: string, picture: string, x: signed_short, y: signed_short };
    70 HidePic { label: string };
    71 MovePic { zone: byte, label: string, x: signed_short, y: signed_short };
    72 UpdatePic { label: string, picture: string };
    74 Effect { origin: point, model: low_byte, first_frame: low_byte, frames: byte, rate: byte }
        if model < 256 && first_frame < 256;
    75 Effect { origin: point, model: short, first_frame: short, frames: byte, rate: byte };
    76 CsqcEntities { rest: rest };
    77 Precache { kind & index: precache, name: string } if index <= Precache::MAX_INDEX;
    78 UpdateStatString { index: byte, value: string };
    79 UpdateStatFloat { index: byte, value: float };
    80 TrailParticles { entity: entity, effect: short, start: point, end: point };
    82 PointParticles { effect: short, origin: point; velocity = Vec3::ZERO, count = 1 }
        if velocity == Vec3::ZERO && count == 1;
    81 PointParticles { effect: short, origin: point, velocity: point, count: short };
    84 VoiceChat { slot: byte, generation: byte, sequence: byte, data: sized } if data.len() <= MAX_SIZED;
    85 SetAngleDelta { angles: turn };
    86 UpdateEntities { time: float, updates: list };
    89 SetInfoBlob { owner: byte, key: string, offset & is_last: blob_place, data: sized }
        if data.len() <= MAX_SIZED;
    92 CsqcEntitiesSized { rest: rest };
    90 CgamePacketSized { data: sized } if data.len() <= MAX_SIZED;
    91 TempEntitySized { netquake & data: flagged } if data.len() <= MAX_SIZED;
    94 SpawnStaticSound { origin & sample: wide_static_sound, volume: byte, attenuation: byte };
    120 Animation { states: list } if dialect.pext_qs.contains(PextQs::ANIMATION);
}

layouts! {
    Classic for Svc<'a> in dialect;
    20 ClassicStatic { state: baseline } if state.is_short() && !dialect.pext.contains(Pext::SPAWNSTATIC2);
    21 ClassicStatic { state: delta_static } if dialect.pext.contains(Pext::SPAWNSTATIC2);
    22 SpawnBaseline { entity: short, state: baseline }
        if state.is_short() && !dialect.pext.contains(Pext::SPAWNSTATIC2);
    42 PlayerInfo { player: player_state } if !dialect.is_mvd;
    47 PacketEntities { entries: list };
    48 DeltaPacketEntities { from: byte, entries: list };
    66 SpawnBaseline { entity & state: delta_baseline }
        if entity < 2048 && dialect.pext.contains(Pext::SPAWNSTATIC2);
}

layouts! {
    Mvd for Svc<'a> in dialect;
    10 MvdSetAngle { slot: byte, angles: angles };
    42 MvdPlayerInfo { player: mvd_player };
}

layouts! {
    NetQuakeFamily for Svc<'a> in dialect;
    3 UpdateStatLong { index: byte, value: signed_long };
    7 Time { time: float };
    8 Print { text: string; level = PrintLevel::HIGH.0 };
    11 LevelInfo { slots: versioned, is_deathmatch: flag, title: string, models: list, sounds: list };
    13 UpdateName { slot: byte, name: string };
    17 UpdateColors { slot: byte, colours: byte };
    25 SignonNum { stage: byte };
    30 Intermission { ; origin = Vec3::ZERO, angles = Vec3::ZERO };
    32 CdTrack { track: byte, loop_track: byte };
    34 Cutscene { text: string };
    36 HideLmp { label: string };
    37 Skybox { name: string };
    51 UpdateStatByte { index: byte, value: byte };
}

layouts! {
    NetQuake for Svc<'a> in dialect;
    6 Sound { sound: long_sound } if sound.is_netquake();
    15 NetQuakeData { data & stats: netquake_data };
    20 ClassicStatic { state: baseline } if state.is_short();
    22 SpawnBaseline { entity: short, state: baseline } if state.is_short();
    35 ShowLmp { label: string, picture: string, x: byte, y: byte };
    52 Achievement { name: string };
}

layouts! {
    FitzQuake for Svc<'a> in dialect;
    42 SpawnBaseline { entity: short, state: fitz_baseline };
    43 ClassicStatic { state: fitz_baseline };
    44 SpawnStaticSound { origin: point, sample: short, volume: byte, attenuation: byte };
}

layouts! {
    DarkPlaces for Svc<'a> in dialect;
    6 Sound { sound: long_sound } if sound.is_darkplaces();
    15 ClientData { data: client_data };
    20 SpawnStatic { model: low_byte, frame: byte, colormap: byte, skin: byte, origin & angles: place }
        if model < 256;
    35 ShowLmp { label: string, picture: string, x: wide_byte, y: wide_byte };
    50 DownloadData { offset: long, data: counted } if data.len() <= 0xffff;
    52 Effect { origin: point, model: low_byte, first_frame: low_byte, frames: byte, rate: byte }
        if model < 256 && first_frame < 256;
    53 Effect { origin: point, model: short, first_frame: short, frames: byte, rate: byte };
    54 Precache { kind & index: precache, name: string }
        if index <= Precache::MAX_INDEX && kind != Precache::Particle;
    56 SpawnStatic { model: short, frame: wide_byte, colormap: byte, skin: byte, origin & angles: place };
    57 Entities { frame: long, sequence: long, entries: list };
    58 CsqcEntities { rest: rest };
    59 SpawnStaticSound { origin: point, sample: short, volume: byte, attenuation: byte };
    60 TrailParticles { entity: entity, effect: short, start: point, end: point };
    62 PointParticles { effect: short, origin: point; velocity = Vec3::ZERO, count = 1 }
        if velocity == Vec3::ZERO && count == 1;
    61 PointParticles { effect: short, origin: point, velocity: point, count: short };
}

/// The first thing that is found in a dialect's tables, each of which is `Table` in its turn.
macro_rules! find {
    ($dialect:expr, $found:expr) => {
        match $dialect.protocol {
            Protocol::QuakeWorld if !$dialect.is_classic() => find!($found; Common QuakeWorld),
            Protocol::QuakeWorld if $dialect.is_mvd => find!($found; Mvd Common Classic QuakeWorld),
            Protocol::QuakeWorld => find!($found; Common Classic QuakeWorld),
            Protocol::NetQuake => find!($found; Common NetQuakeFamily NetQuake),
            Protocol::FitzQuake => find!($found; Common NetQuakeFamily NetQuake FitzQuake),
            Protocol::DarkPlaces => find!($found; Common NetQuakeFamily DarkPlaces),
        }
    };
    ($found:expr; $($table:ident)+) => {
        'found: {
            $({
                type Table = $table;
                if let found @ Some(_) = $found {
                    break 'found found;
                }
            })+
            None
        }
    };
}

/// Whether a first byte of 128 or more starts an entity's update.
fn has_fast_updates(dialect: Dialect) -> bool {
    matches!(dialect.protocol, Protocol::NetQuake | Protocol::FitzQuake)
}

impl<'a> Svc<'a> {
    /// Appends the message, and gives whether the dialect has a form for it. If not, nothing is
    /// written. Values are rounded to that form, and text ends at its first NUL.
    pub fn encode(&self, dialect: Dialect, out: &mut Vec<u8>) -> bool {
        let out = &mut Writer::new(dialect, out);
        match self {
            Self::Opaque { bytes } => out.bytes(bytes),
            Self::FastUpdate { delta } if has_fast_updates(dialect) => out.fast_update(*delta),
            _ => return find!(dialect, Table::write(self, out).then_some(())).is_some(),
        };
        true
    }

    /// Whether the dialect has a form for it.
    pub(super) fn is_in(&self, dialect: Dialect) -> bool {
        match self {
            Self::Opaque { .. } => true,
            Self::FastUpdate { .. } => has_fast_updates(dialect),
            _ => find!(dialect, Table::has(self, dialect).then_some(())).is_some(),
        }
    }

    /// What [`encode`](Self::encode) appends.
    pub fn to_bytes(&self, dialect: Dialect) -> Vec<u8> {
        let mut out = Vec::new();
        self.encode(dialect, &mut out);
        out
    }

    /// Takes one message.
    ///
    /// # Errors
    ///
    /// The bytes are not one. A message has no length, so nothing after them can be read either.
    #[doc(alias = "CL_ParseServerMessage")]
    pub fn decode(input: &mut Reader<'a>) -> Result<Self> {
        let (number, dialect) = (input.byte()?, input.dialect);
        if number >= 128 && has_fast_updates(dialect) {
            return Ok(Self::FastUpdate { delta: input.fast_update(number)? });
        }
        // A number whose extension is off may mean anything.
        let message =
            find!(dialect, Table::read(number, input)?).filter(|it: &Self| it.is_in(dialect));
        message.ok_or(DecodeError::UnknownMessage(number))
    }

    /// Every message in `bytes`. What cannot be parsed is the last, as [`Opaque`](Self::Opaque).
    pub fn decode_all(dialect: Dialect, bytes: &'a [u8]) -> impl Iterator<Item = Self> {
        Encoded { is_delimited: true, ..Encoded::new(dialect, bytes) }.values()
    }

    /// What follows an `svc_temp_entity` at the start of `bytes`. A game may give any number a layout
    /// of its own, so its CSQC reads these before [`decode`](Self::decode) does.
    pub fn after_temp_entity(bytes: &[u8]) -> Option<&[u8]> {
        bytes.strip_prefix(&[TEMP_ENTITY])
    }

    /// Likewise for an `svcfte_cgamepacket`.
    pub fn after_event(bytes: &[u8]) -> Option<&[u8]> {
        bytes.strip_prefix(&[CGAME_PACKET])
    }
}

/// `PRFL_*`: protocol 999 has 16-bit angles and float coordinates, and may scale an entity.
const RMQ_FLAGS: u32 = 0x12;
const RMQ_SCALE: u32 = 0x20;
const LAST_PIECE: u32 = 1 << 31;
const PRECACHES: [Precache; 3] = [Precache::Model, Precache::Particle, Precache::Sound];
/// The flags of a coloured style: a bit for each colour, a high byte of the style, colours as shorts.
const STYLE_RGB: u8 = 0x07;
const STYLE_WIDE: u8 = 0x40;
const STYLE_SHORTS: u8 = 0x80;
/// The flags of a portal: it has both a number and areas, which are shorts, and it is open.
const PORTAL_WHOLE: u8 = 0xe0;
const PORTAL_WIDE: u8 = 2;
const PORTAL_OPEN: u8 = 1;

impl Writer<'_> {
    fn place(&mut self, origin: Vec3, angles: Vec3) -> &mut Self {
        (0..3).fold(self, |out, axis| out.coord(origin[axis]).angle(angles[axis]))
    }

    fn precache(&mut self, kind: Precache, index: u16) -> &mut Self {
        self.short((kind as u16) << 14 | index)
    }

    fn versioned(&mut self, slots: u8) -> &mut Self {
        let version = self.dialect().version();
        self.long(version);
        if version == Protocol::RMQ_VERSION {
            self.long(RMQ_FLAGS | RMQ_SCALE);
        }
        self.byte(slots)
    }

    fn blob_place(&mut self, offset: u32, is_last: bool) -> &mut Self {
        self.long(offset & !LAST_PIECE | if is_last { LAST_PIECE } else { 0 })
    }

    fn sized(&mut self, data: &[u8]) -> &mut Self {
        self.flagged(false, data)
    }

    fn flagged(&mut self, flag: bool, data: &[u8]) -> &mut Self {
        self.short(data.len() as u16 | u16::from(flag) << 15).bytes(data)
    }

    fn wide_static_sound(&mut self, origin: Vec3, sample: u16) -> &mut Self {
        self.flag(true).point(origin).short(sample)
    }

    fn coloured_style(&mut self, style: u16, colour: [i16; 3]) -> &mut Self {
        let [low, high] = style.to_le_bytes();
        self.bytes(&[low, STYLE_RGB | STYLE_WIDE | STYLE_SHORTS, high]).shorts(colour)
    }

    fn portal(&mut self, portal: u16, [first, second]: [u16; 2], open: bool) -> &mut Self {
        let flags = PORTAL_WHOLE | u8::from(open);
        if portal | first | second < 256 {
            self.byte(flags).low_byte(portal).low_byte(first).low_byte(second)
        } else {
            self.byte(flags | PORTAL_WIDE).short(portal).short(first).short(second)
        }
    }
}

impl<'a> Reader<'a> {
    fn place(&mut self) -> Result<(Vec3, Vec3)> {
        let axes = self.three(|input| Ok((input.coord()?, input.angle()?)))?;
        Ok((axes.map(|it| it.0).into(), axes.map(|it| it.1).into()))
    }

    fn precache(&mut self) -> Result<(Precache, u16)> {
        let code = self.short()?;
        let kind = PRECACHES.get(usize::from(code >> 14));
        Ok((*kind.ok_or(DecodeError::Unsupported("a fourth list"))?, code & Precache::MAX_INDEX))
    }

    fn versioned(&mut self) -> Result<u8> {
        let (version, is_proquake) = (self.long()?, self.dialect.is_proquake);
        match Dialect::of_netquake_version(version) {
            _ if version == Protocol::RMQ_VERSION && self.long()? & !RMQ_SCALE != RMQ_FLAGS => {
                return Err(DecodeError::Unsupported("another form of coordinates or angles"));
            }
            Some(it) if self.dialect.is_classic() => self.dialect = Dialect { is_proquake, ..it },
            _ if version == self.dialect.version() => {}
            _ => return Err(DecodeError::Unsupported("another protocol's number")),
        }
        self.byte()
    }

    fn blob_place(&mut self) -> Result<(u32, bool)> {
        self.long().map(|place| (place & !LAST_PIECE, place & LAST_PIECE != 0))
    }

    fn sized(&mut self) -> Result<&'a [u8]> {
        Ok(self.flagged()?.1)
    }

    fn flagged(&mut self) -> Result<(bool, &'a [u8])> {
        let length = usize::from(self.short()?);
        Ok((length > MAX_SIZED, self.bytes(length & MAX_SIZED)?))
    }

    fn wide_static_sound(&mut self) -> Result<(Vec3, u16)> {
        let (is_wide, origin) = (self.flag()?, self.point()?);
        Ok((origin, if is_wide { self.short()? } else { self.low_byte()? }))
    }

    fn coloured_style(&mut self) -> Result<(u16, [i16; 3])> {
        let [low, flags] = self.array()?;
        let high = self.optional(flags & STYLE_WIDE != 0, Self::byte)?.unwrap_or(0);
        let mut colour = [0; 3];
        for part in (0..3).filter(|part| flags >> part & 1 != 0) {
            colour[part] = if flags & STYLE_SHORTS != 0 { self.signed_short()? } else { 1024 };
        }
        Ok((u16::from_le_bytes([low, high]), colour))
    }

    fn portal(&mut self) -> Result<(u16, [u16; 2], bool)> {
        let flags = self.byte()?;
        if flags & PORTAL_WHOLE != PORTAL_WHOLE {
            return Err(DecodeError::Unsupported("a portal without its number or its areas"));
        }
        let [portal, areas @ ..] =
            self.three(if flags & PORTAL_WIDE != 0 { Self::short } else { Self::low_byte })?;
        Ok((portal, areas, flags & PORTAL_OPEN != 0))
    }
}
