//! What the rules of sight read of an entity and of a viewer.

use bitflags::bitflags;
use glam::Vec3;

use super::EntityId;

/// The fields of a slot that decide who may see it. Start from [`SENDER`](Self::SENDER),
/// [`LIVE`](Self::LIVE) or [`FREE`](Self::FREE), and set those that the game has. `None` stands for
/// the world.
///
/// A free slot's fields still count where a `tag_entity` chain passes through it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Facts {
    /// The slot holds an entity.
    pub live: bool,
    /// It has a `SendEntity`.
    pub sends: bool,
    /// It has a `customizeentityforclient`.
    pub customizes: bool,
    /// There may be something of it to [show](crate::Program::show). Most of a map's entities, such
    /// as triggers, have no model, and with this false they cost nothing. A viewer is shown its
    /// own entity either way.
    pub is_drawn: bool,
    /// It is seen only where [no wall hides it](crate::Sight::has_line_of_sight), which is asked
    /// for each packet.
    pub is_traced: bool,
    /// `pvsflags`.
    pub pvs_flags: PvsFlags,
    /// `effects`.
    pub effects: Effects,
    /// `viewmodelforclient`: the one viewer that sees it, wherever it is.
    pub view_model_for: Option<EntityId>,
    /// `tag_entity`: what it is attached to.
    pub tag_entity: Option<EntityId>,
    /// `nodrawtoclient`: a viewer that never sees it.
    pub no_draw_to: Option<EntityId>,
    /// `drawonlytoclient`: the only viewer that may see it.
    pub draw_only_to: Option<EntityId>,
    /// `dimension_see`: the dimensions that it sees as a viewer. 255 if undeclared.
    pub dimension_see: u32,
    /// `dimension_seen`: the dimensions that it is seen in. 255 if undeclared.
    pub dimension_seen: u32,
    /// `dimension_ghost`: further dimensions that it is seen in, as a ghost.
    pub dimension_ghost: u32,
}

impl Facts {
    /// A slot with no entity.
    pub const FREE: Self = Self { live: false, ..Self::LIVE };

    /// An entity that is delivered through [`Program::send`](crate::Program::send).
    pub const SENDER: Self = Self { sends: true, ..Self::LIVE };

    /// An entity with no callback and none of the other fields declared.
    pub const LIVE: Self = Self {
        live: true,
        sends: false,
        customizes: false,
        is_drawn: true,
        is_traced: false,
        pvs_flags: PvsFlags::empty(),
        effects: Effects::empty(),
        view_model_for: None,
        tag_entity: None,
        no_draw_to: None,
        draw_only_to: None,
        dimension_see: 255,
        dimension_seen: 255,
        dimension_ghost: 0,
    };
}

bitflags! {
    /// The bits of `pvsflags` that delivery reads. The low two are one number, not two flags.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct PvsFlags: u8 {
        /// `PVSF_NOTRACECHECK`: tested against the PVS, as with no flag.
        const NO_TRACE_CHECK = 1;
        /// `PVSF_USEPHS`: seen wherever it can be heard.
        const USE_PHS = 2;
        /// `PVSF_IGNOREPVS`: seen from anywhere.
        const IGNORE_PVS = 3;
        /// `PVSF_NOREMOVE`: a viewer that holds it keeps it.
        const NO_REMOVE = 128;
    }

    /// The bits of `effects` that delivery reads. Build it with `from_bits_truncate`, so that a
    /// change of the others costs nothing.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct Effects: u32 {
        /// `EF_NODEPTHTEST`: drawn through walls, so seen from anywhere.
        const NO_DEPTH_TEST = 8192;
    }
}

impl PvsFlags {
    /// The low two bits.
    #[inline]
    pub(crate) fn mode(self) -> Self {
        self & Self::IGNORE_PVS
    }
}

/// The leaves that an entity touches.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Leaves<'a> {
    /// These, each named by its bit in a PVS row. None at all for an entity never linked.
    Touching(&'a [u32]),
    /// More than [`MAX`](Self::MAX): the entity passes every PVS test.
    Everywhere,
}

impl Leaves<'_> {
    /// The most leaves that are told apart. A longer list counts as [`Everywhere`](Self::Everywhere).
    pub const MAX: usize = 32;
}

/// A list of leaves, or `None` for too many to list, as `qs-visibility` gives them.
impl<'a> From<Option<&'a [u32]>> for Leaves<'a> {
    #[inline]
    fn from(leaves: Option<&'a [u32]>) -> Self {
        leaves.map_or(Self::Everywhere, Self::Touching)
    }
}

/// Where a viewer looks from.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Viewpoint {
    /// `view_ofs`: from its origin to its eye.
    pub view_offset: Vec3,
    /// `view2`: a second camera, which looks from its plain origin.
    pub view2: Option<EntityId>,
}

impl Viewpoint {
    /// The viewpoint of a viewer with this `view_ofs` and `view2`.
    pub const fn new(view_offset: Vec3, view2: Option<EntityId>) -> Self {
        Self { view_offset, view2 }
    }
}
