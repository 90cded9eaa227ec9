//! Which protocol two ends speak, and with which extensions.

use bitflags::bitflags;

/// A family of message numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Protocol {
    /// QuakeWorld's, with FTE's additions.
    QuakeWorld,
    /// NetQuake's, number 15. It is also what most QuakeC programs write.
    NetQuake,
    /// FitzQuake's, which lifts NetQuake's limits: 666, or with float coordinates RMQ's 999.
    FitzQuake,
    /// DarkPlaces' seventh, which descends from NetQuake's.
    #[doc(alias = "DP7")]
    DarkPlaces,
}

impl Protocol {
    /// The number that QuakeWorld's goes by.
    #[doc(alias = "PROTOCOL_VERSION")]
    pub const QUAKEWORLD_VERSION: u32 = 28;
    /// The number that NetQuake's goes by.
    #[doc(alias = "PROTOCOL_NETQUAKE")]
    pub const NETQUAKE_VERSION: u32 = 15;
    /// The number that FitzQuake's goes by.
    #[doc(alias = "PROTOCOL_FITZQUAKE")]
    pub const FITZQUAKE_VERSION: u32 = 666;
    /// The number that it goes by with float coordinates.
    #[doc(alias = "PROTOCOL_RMQ")]
    pub const RMQ_VERSION: u32 = 999;
    /// The number that DarkPlaces' goes by.
    #[doc(alias = "PROTOCOL_DARKPLACES7")]
    pub const DARKPLACES_VERSION: u32 = 3504;
}

bitflags! {
    /// FTE's first set of extensions, `PEXT_*`.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Pext: u32 {
        /// `svc_setview`.
        const SETVIEW = 0x1;
        /// Coloured light styles.
        const LIGHTSTYLECOL = 0x4;
        /// A classic client draws with alpha.
        const TRANS = 0x8;
        /// More temporary entities.
        const TE_BULLET = 0x400;
        /// A classic client has 512 models.
        const MODELDBL = 0x1000;
        /// It has 1,024 entities.
        const ENTITYDBL = 0x2000;
        /// With that, it has 2,048.
        const ENTITYDBL2 = 0x4000;
        /// Coordinates are floats and angles have 16 bits, not 16-bit eighths and 8 bits.
        const FLOATCOORDS = 0x8000;
        /// A classic client takes baselines and static entities as deltas.
        const SPAWNSTATIC2 = 0x40_0000;
        /// It takes 256 entities in a packet, not 64.
        const PACKETENTITIES256 = 0x100_0000;
        /// A client asks for the parts of a file one by one.
        const CHUNKEDDOWNLOADS = 0x2000_0000;
        /// The client can run `csprogs.dat`.
        const CSQC = 0x4000_0000;
    }

    /// FTE's second set of extensions, `PEXT2_*`.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Pext2: u32 {
        /// `clcfte_prydoncursor`.
        const PRYDONCURSOR = 0x1;
        /// `clcfte_voicechat` and `svcfte_voicechat`.
        const VOICECHAT = 0x2;
        /// `svcfte_setangledelta`.
        const SETANGLEDELTA = 0x4;
        /// `svcfte_updateentities`.
        const REPLACEMENTDELTAS = 0x8;
        /// Up to 255 client slots, not 32.
        const MAXPLAYERS = 0x10;
        /// The weapon's frame is a stat.
        const PREDINFO = 0x20;
        /// Solid boxes go to the unit. It came with base frames.
        const NEWSIZEENCODING = 0x40;
        /// `svcfte_setinfoblob`, and `setinfo` in pieces.
        const INFOBLOBS = 0x80;
        /// `clcfte_move`.
        const VRINPUTS = 0x200;
    }

    /// MVDSV's extensions, `MVD_PEXT1_*`.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct PextMvd: u8 {
        /// The origins of entities and players are floats, whatever other coordinates are.
        const FLOATCOORDS = 0x1;
    }

    /// qs's own extensions. A server does not offer them: a client asks, and is told in
    /// `svc_serverdata` which it has got.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct PextQs: u32 {
        /// `svcqs_animation`.
        const ANIMATION = 0x1;
    }
}

impl Pext {
    /// Those that lift the limits of the classic protocol.
    const CLASSIC: Self = Self::TRANS
        .union(Self::MODELDBL)
        .union(Self::ENTITYDBL)
        .union(Self::ENTITYDBL2)
        .union(Self::SPAWNSTATIC2)
        .union(Self::PACKETENTITIES256);
}

impl Pext2 {
    /// Those that FTE's client and server use only when both are set to.
    pub const OPTIONAL: Self = Self::INFOBLOBS.union(Self::VRINPUTS);
}

/// A protocol with its extensions: all that decides a message's bytes. Start from a constant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Dialect {
    /// The family.
    pub protocol: Protocol,
    /// Under the tag `FTEX`.
    pub pext: Pext,
    /// Under the tag `FTE2`.
    pub pext2: Pext2,
    /// Under the tag `QSX1`.
    pub pext_qs: PextQs,
    /// Under the tag `MVD1`.
    pub pext_mvd: PextMvd,
    /// Whether a NetQuake client aims with 16 bits, as ProQuake does.
    pub is_proquake: bool,
    /// Whether it is that of a multi-view demo.
    pub is_mvd: bool,
}

/// The tag under which a handshake gives the longest datagram, if longer packets go in fragments.
pub const FRAG: u32 = u32::from_le_bytes(*b"FRAG");
const FTEX: u32 = u32::from_le_bytes(*b"FTEX");
const FTE2: u32 = u32::from_le_bytes(*b"FTE2");
const MVD1: u32 = u32::from_le_bytes(*b"MVD1");
const QSX1: u32 = u32::from_le_bytes(*b"QSX1");

impl Dialect {
    /// QuakeWorld with no extension.
    pub const QUAKEWORLD: Self = Self {
        protocol: Protocol::QuakeWorld,
        pext: Pext::empty(),
        pext2: Pext2::empty(),
        pext_qs: PextQs::empty(),
        pext_mvd: PextMvd::empty(),
        is_proquake: false,
        is_mvd: false,
    };
    /// What qs speaks with ezQuake.
    pub const EZQUAKE: Self = Self {
        pext: Pext::CLASSIC.union(Pext::FLOATCOORDS).union(Pext::CHUNKEDDOWNLOADS),
        pext2: Pext2::VOICECHAT,
        pext_mvd: PextMvd::all(),
        ..Self::QUAKEWORLD
    };
    /// What qs writes multi-view demos in.
    pub const MVD: Self =
        Self { pext: Pext::CLASSIC.union(Pext::FLOATCOORDS), is_mvd: true, ..Self::QUAKEWORLD };
    /// What qs speaks with FTE's client.
    pub const FTE: Self = Self {
        pext: Pext::all().difference(Pext::CLASSIC),
        pext2: Pext2::all().difference(Pext2::OPTIONAL),
        ..Self::QUAKEWORLD
    };
    /// [`FTE`](Self::FTE) with qs's own extensions.
    pub const QS: Self = Self { pext_qs: PextQs::all(), ..Self::FTE };
    /// NetQuake with no extension.
    pub const NETQUAKE: Self = Self { protocol: Protocol::NetQuake, ..Self::QUAKEWORLD };
    /// Protocol 666.
    pub const FITZQUAKE: Self = Self { protocol: Protocol::FitzQuake, ..Self::QUAKEWORLD };
    /// Protocol 999.
    pub const RMQ: Self = Self::FITZQUAKE.with_float_coords(true);
    /// What qs speaks with DarkPlaces' client. Its coordinates are always floats.
    pub const DARKPLACES: Self = Self {
        protocol: Protocol::DarkPlaces,
        pext: Pext::FLOATCOORDS.union(Pext::CSQC),
        ..Self::QUAKEWORLD
    };

    /// Whether it is NetQuake's, FitzQuake's, or QuakeWorld's without FTE's deltas. Such a client
    /// has no CSQC, and narrow limits.
    #[inline]
    pub fn is_classic(self) -> bool {
        self.protocol != Protocol::DarkPlaces && !self.pext2.contains(Pext2::REPLACEMENTDELTAS)
    }

    /// The number that it goes by.
    pub fn version(self) -> u32 {
        match self.protocol {
            Protocol::QuakeWorld => Protocol::QUAKEWORLD_VERSION,
            Protocol::NetQuake => Protocol::NETQUAKE_VERSION,
            Protocol::FitzQuake if self.pext.contains(Pext::FLOATCOORDS) => Protocol::RMQ_VERSION,
            Protocol::FitzQuake => Protocol::FITZQUAKE_VERSION,
            Protocol::DarkPlaces => Protocol::DARKPLACES_VERSION,
        }
    }

    /// The classic dialect of NetQuake's family that goes by this number.
    pub fn of_netquake_version(version: u32) -> Option<Self> {
        [Self::NETQUAKE, Self::FITZQUAKE, Self::RMQ].into_iter().find(|it| it.version() == version)
    }

    /// The same with or without [`Pext::FLOATCOORDS`], which `sv_bigcoords` chooses.
    #[inline]
    #[must_use]
    pub const fn with_float_coords(self, is_on: bool) -> Self {
        let is_on = is_on || matches!(self.protocol, Protocol::DarkPlaces);
        let others = self.pext.difference(Pext::FLOATCOORDS);
        Self { pext: if is_on { others.union(Pext::FLOATCOORDS) } else { others }, ..self }
    }

    /// The same with only those extensions that `other` has too.
    #[must_use]
    pub fn shared_with(self, other: Self) -> Self {
        Self {
            pext: self.pext & other.pext,
            pext2: self.pext2 & other.pext2,
            pext_qs: self.pext_qs & other.pext_qs,
            pext_mvd: self.pext_mvd & other.pext_mvd,
            ..self
        }
    }

    /// Each set of extensions that is not empty, as a handshake names it: a tag, and its bits.
    pub fn tags(self) -> impl Iterator<Item = (u32, u32)> {
        let sets = [
            (FTEX, self.pext.bits()),
            (FTE2, self.pext2.bits()),
            (MVD1, self.pext_mvd.bits().into()),
            (QSX1, self.pext_qs.bits()),
        ];
        sets.into_iter().filter(|&(_, bits)| bits != 0)
    }

    /// Takes one set of extensions, and gives whether its tag is known.
    pub fn set_tag(&mut self, tag: u32, bits: u32) -> bool {
        match tag {
            FTEX => self.pext = Pext::from_bits_retain(bits),
            FTE2 => self.pext2 = Pext2::from_bits_retain(bits),
            MVD1 => self.pext_mvd = PextMvd::from_bits_retain(bits as u8),
            QSX1 => self.pext_qs = PextQs::from_bits_retain(bits),
            _ => return false,
        }
        true
    }
}

impl super::show::Show for Dialect {
    fn show(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}", self.protocol)?;
        self.tags().try_for_each(|(tag, bits)| {
            write!(f, "+{}:{bits:#x}", tag.to_le_bytes().escape_ascii())
        })
    }
}
