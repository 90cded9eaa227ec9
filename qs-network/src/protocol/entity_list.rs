//! The entries in a list of entities.

use std::fmt;

use super::forms::{DecodeError, Reader, Result, Writer};
use super::show::Show;
use super::{EntityDelta, Item, Protocol};
use crate::EntityId;

/// What starts an entry in any list of entities.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Entry {
    /// The entity's data follows.
    Update(EntityId),
    /// The client forgets the entity.
    Remove(EntityId),
    /// The client forgets every entity.
    Clear,
    /// The list is over.
    End,
}

/// The number has 14 bits, and with `HIGH` another byte. In DarkPlaces it has 15.
const LOW: u16 = 0x3fff;
const HIGH: u16 = 0x4000;
const REMOVE: u16 = 0x8000;

impl Entry {
    pub(super) const END: &'static [u8] = &[0, 0];
}

impl Writer<'_> {
    /// The start of an entry in a list of entities.
    #[inline]
    pub fn entry(&mut self, entry: Entry) -> &mut Self {
        let (number, flag) = match entry {
            Entry::Update(entity) => (entity.get(), 0),
            Entry::Remove(entity) => (entity.get(), REMOVE),
            Entry::Clear => (0, REMOVE),
            Entry::End => (0, 0),
        };
        if self.dialect().protocol == Protocol::DarkPlaces {
            return self.short(number as u16 | flag);
        }
        let low = number as u16 & LOW | flag;
        match (number >> 14) as u8 {
            0 => self.short(low),
            high => self.short(low | HIGH).byte(high),
        }
    }
}

impl Reader<'_> {
    /// The start of an entry in a list of entities.
    ///
    /// # Errors
    ///
    /// It is cut short, or its number is past [`EntityId::MAX`].
    pub fn entry(&mut self) -> Result<Entry> {
        let first = self.short()?;
        let high = match first & HIGH {
            0 => 0,
            _ if self.dialect.protocol == Protocol::DarkPlaces => 1,
            _ => self.byte()?,
        };
        match (EntityId::new(u32::from(first & LOW) | u32::from(high) << 14), first) {
            (Some(entity), REMOVE..) => Ok(Entry::Remove(entity)),
            (Some(entity), _) => Ok(Entry::Update(entity)),
            (None, REMOVE) => Ok(Entry::Clear),
            (None, 0) => Ok(Entry::End),
            (None, _) => Err(DecodeError::Unsupported("an entity's number outside 1 to 32,768")),
        }
    }
}

/// An entry of `svcfte_updateentities`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum EntityUpdate<'a> {
    /// The entity is new, or has changed.
    Delta(EntityId, EntityDelta<'a>),
    /// The client forgets the entity.
    Remove(EntityId),
    /// The client forgets every entity. A level starts so.
    Clear,
}

impl<'a> Item<'a> for EntityUpdate<'a> {
    const END: &'static [u8] = Entry::END;

    #[inline]
    fn write(&self, out: &mut Writer<'_>) {
        match self {
            Self::Delta(entity, delta) => delta.write(out.entry(Entry::Update(*entity))),
            Self::Remove(entity) => _ = out.entry(Entry::Remove(*entity)),
            Self::Clear => _ = out.entry(Entry::Clear),
        }
    }

    fn read(input: &mut Reader<'a>) -> Result<Self> {
        match input.entry()? {
            Entry::Update(entity) => Ok(Self::Delta(entity, input.entity_delta()?)),
            Entry::Remove(entity) => Ok(Self::Remove(entity)),
            Entry::Clear => Ok(Self::Clear),
            Entry::End => Err(DecodeError::Truncated),
        }
    }
}

impl Show for EntityUpdate<'_> {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Delta(entity, delta) => write!(f, "{entity}").and_then(|()| delta.show(f)),
            Self::Remove(entity) => write!(f, "{entity} remove"),
            Self::Clear => f.write_str("clear"),
        }
    }
}
