//! The numbers of entities and of viewers.

use std::fmt;
use std::num::{NonZeroU8, NonZeroU16};

/// An entity's number, from 1 to 32,768. The world, entity 0, is never delivered and has none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId(NonZeroU16);

impl EntityId {
    /// The highest entity that can be delivered.
    pub const MAX: Self = Self(NonZeroU16::new(32_768).unwrap());

    /// The entity with this number, or `None` for the world and past [`MAX`](Self::MAX).
    #[inline]
    pub const fn new(number: u32) -> Option<Self> {
        match NonZeroU16::new(number as u16) {
            Some(short) if number <= Self::MAX.get() => Some(Self(short)),
            _ => None,
        }
    }

    /// The entity's number.
    #[inline]
    pub const fn get(self) -> u32 {
        self.0.get() as u32
    }

    /// The entity's number, for indexing a table whose slot 0 is the world.
    #[inline]
    pub const fn index(self) -> usize {
        self.0.get() as usize
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A player's number, from 1 to 255. It is also the number of the player's entity.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ViewerId(NonZeroU8);

impl ViewerId {
    /// The highest viewer.
    pub const MAX: Self = Self(NonZeroU8::MAX);

    /// The viewer with this number, or `None` for 0 and past [`MAX`](Self::MAX).
    #[inline]
    pub const fn new(number: u32) -> Option<Self> {
        match NonZeroU8::new(number as u8) {
            Some(byte) if number <= Self::MAX.get() => Some(Self(byte)),
            _ => None,
        }
    }

    /// The viewer's number.
    #[inline]
    pub const fn get(self) -> u32 {
        self.0.get() as u32
    }

    /// The viewer's number, for indexing a table whose slot 0 is unused.
    #[inline]
    pub const fn index(self) -> usize {
        self.0.get() as usize
    }

    /// Its client slot, which the protocol counts from 0.
    #[inline]
    pub const fn slot(self) -> u8 {
        self.0.get() - 1
    }

    /// The viewer's own entity.
    #[inline]
    pub fn entity(self) -> EntityId {
        EntityId(self.0.into())
    }
}

impl From<ViewerId> for EntityId {
    #[inline]
    fn from(viewer: ViewerId) -> Self {
        viewer.entity()
    }
}

impl fmt::Display for ViewerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A number that no [`EntityId`] or [`ViewerId`] has.
///
/// Both convert to and from `u32`, and so does a QuakeC machine's entity:
///
/// ```
/// use qs_network::{EntityId, ViewerId};
///
/// let entity = EntityId::try_from(3)?;
/// let viewer = ViewerId::try_from(entity)?;
/// assert_eq!((u32::from(viewer), EntityId::from(viewer)), (3, entity));
///
/// let refused = ViewerId::try_from(EntityId::MAX).unwrap_err();
/// assert_eq!(refused.to_string(), "32768 is not a player's number, from 1 to 255");
/// let refused = EntityId::try_from(0).unwrap_err();
/// assert_eq!(refused.to_string(), "0 is not a delivered entity's number, from 1 to 32768");
/// # Ok::<(), qs_network::IdError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct IdError {
    number: u32,
    kind: &'static str,
    max: u32,
}

impl fmt::Display for IdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is not {}'s number, from 1 to {}", self.number, self.kind, self.max)
    }
}

impl std::error::Error for IdError {}

macro_rules! numbered {
    ($($id:ty: $kind:literal),+) => {$(
        impl From<$id> for u32 {
            #[inline]
            fn from(id: $id) -> Self {
                id.get()
            }
        }

        impl TryFrom<u32> for $id {
            type Error = IdError;

            #[inline]
            fn try_from(number: u32) -> Result<Self, IdError> {
                Self::new(number).ok_or(IdError { number, kind: $kind, max: Self::MAX.get() })
            }
        }
    )+};
}

numbered!(EntityId: "a delivered entity", ViewerId: "a player");

impl TryFrom<EntityId> for ViewerId {
    type Error = IdError;

    #[inline]
    fn try_from(entity: EntityId) -> Result<Self, IdError> {
        entity.get().try_into()
    }
}
