//! The values that CSQC sends with a request.

use std::fmt;

use glam::Vec3;

use super::forms::{DecodeError, Reader, Result, Writer};
use super::show::{self, Show};

/// A value in a request. `B` holds bytes.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Argument<B = Vec<u8>> {
    /// Text.
    String(B),
    /// A float.
    Float(f32),
    /// A vector.
    Vector(Vec3),
    /// An entity's number, which may be out of range.
    Entity(u32),
    /// An integer.
    Integer(i32),
    /// A value of another type: QuakeC's number for that type, and its bytes.
    Other(u8, B),
}

impl Argument {
    /// The same, with its bytes borrowed.
    pub fn as_borrowed(&self) -> Argument<&[u8]> {
        match *self {
            Self::String(ref text) => Argument::String(text),
            Self::Float(float) => Argument::Float(float),
            Self::Vector(vector) => Argument::Vector(vector),
            Self::Entity(number) => Argument::Entity(number),
            Self::Integer(integer) => Argument::Integer(integer),
            Self::Other(kind, ref bytes) => Argument::Other(kind, bytes),
        }
    }
}

impl Argument<&[u8]> {
    /// The same, with bytes of its own.
    pub fn into_owned(self) -> Argument {
        match self {
            Self::String(text) => Argument::String(text.into()),
            Self::Float(float) => Argument::Float(float),
            Self::Vector(vector) => Argument::Vector(vector),
            Self::Entity(number) => Argument::Entity(number),
            Self::Integer(integer) => Argument::Integer(integer),
            Self::Other(kind, bytes) => Argument::Other(kind, bytes.into()),
        }
    }
}

impl Show for Argument<&[u8]> {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::String(text) => text.show(f),
            Self::Float(float) => float.show(f),
            Self::Vector(vector) => vector.show(f),
            Self::Entity(number) => write!(f, "entity {number}"),
            Self::Integer(integer) => write!(f, "{integer}i"),
            Self::Other(kind, bytes) => write!(f, "type {kind} \"{}\"", bytes.escape_ascii()),
        }
    }
}

/// The values in a request: up to 8, as a QuakeC function has.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Arguments<'a>([Option<Argument<&'a [u8]>>; 8]);

impl<'a> Arguments<'a> {
    /// `None` if there are too many.
    pub fn new(values: &[Argument<&'a [u8]>]) -> Option<Self> {
        let all = std::array::from_fn(|at| values.get(at).copied());
        if values.len() <= all.len() { Some(Self(all)) } else { None }
    }

    /// The values, in order.
    pub fn iter(&self) -> impl Iterator<Item = Argument<&'a [u8]>> {
        self.0.iter().flatten().copied()
    }
}

impl Show for Arguments<'_> {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        show::list(self.iter(), f)
    }
}

/// QuakeC's numbers for types, one of which leads each value.
mod ev {
    pub(super) const VOID: u8 = 0;
    pub(super) const STRING: u8 = 1;
    pub(super) const FLOAT: u8 = 2;
    pub(super) const VECTOR: u8 = 3;
    pub(super) const ENTITY: u8 = 4;
    pub(super) const POINTER: u8 = 7;
    pub(super) const INTEGER: u8 = 8;
    pub(super) const INT64: u8 = 10;
    pub(super) const UINT64: u8 = 11;
    pub(super) const DOUBLE: u8 = 12;
    /// From here on no type, but which of a split screen's players the request is from.
    pub(super) const SEAT: u8 = 200;
}

impl Writer<'_> {
    pub(super) fn arguments(&mut self, arguments: Arguments<'_>) -> &mut Self {
        for argument in arguments.iter() {
            match argument {
                Argument::String(text) => self.byte(ev::STRING).string(text),
                Argument::Float(float) => self.byte(ev::FLOAT).float(float),
                Argument::Vector(vector) => self.byte(ev::VECTOR).vector(vector),
                Argument::Entity(number) => self.byte(ev::ENTITY).entity(number),
                Argument::Integer(integer) => self.byte(ev::INTEGER).signed_long(integer),
                Argument::Other(kind, bytes) => self.byte(kind).bytes(bytes),
            };
        }
        self.byte(ev::VOID)
    }
}

impl<'a> Reader<'a> {
    pub(super) fn arguments(&mut self) -> Result<Arguments<'a>> {
        let (mut arguments, mut count, mut last) = (Arguments::default(), 0, None);
        loop {
            let kind = self.byte()?;
            let other = |input: &mut Self, length| Ok(Argument::Other(kind, input.bytes(length)?));
            last = Some(match (kind, last) {
                (ev::VOID, _) => return Ok(arguments),
                (ev::STRING, _) => Argument::String(self.string()?),
                (ev::FLOAT, _) => Argument::Float(self.float()?),
                (ev::VECTOR, _) => Argument::Vector(self.vector()?),
                (ev::ENTITY, _) => Argument::Entity(self.entity()?),
                (ev::INTEGER, _) => Argument::Integer(self.signed_long()?),
                // The value before it counts the bytes behind it.
                (ev::POINTER, Some(Argument::Integer(length))) => {
                    other(self, length as u32 as usize)?
                }
                (ev::INT64 | ev::UINT64, _) => {
                    let more = self.clone().byte()?.leading_ones() as usize;
                    other(self, 1 + more)?
                }
                (ev::DOUBLE, _) => other(self, 8)?,
                (ev::SEAT.., _) => continue,
                _ => other(self, 4)?,
            });
            let place = arguments.0.get_mut(count);
            *place.ok_or(DecodeError::Unsupported("a request with more than 8 values"))? = last;
            count += 1;
        }
    }
}
