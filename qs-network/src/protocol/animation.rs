//! The entries of `svcqs_animation`: an entity, two floats and two doubles.

use std::fmt;

use super::forms::{DecodeError, Reader, Result, Writer};
use super::show::{Show, show_fields};
use super::{Entry, Item};
use crate::EntityId;

/// An entity's animation at one moment, with the speed at which it goes on. It is `qs-animation`'s
/// `State`, to the bit.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct AnimationState {
    /// The sequence that plays.
    pub sequence: f32,
    /// Seconds into the sequence at `animtime`.
    pub time: f32,
    /// Seconds of the sequence for each second of the server's time.
    pub framerate: f64,
    /// The server's time when the state was sampled.
    pub animtime: f64,
}

show_fields!(AnimationState: sequence, time, framerate, animtime);

impl Item<'_> for (EntityId, AnimationState) {
    const END: &'static [u8] = Entry::END;

    fn write(&self, out: &mut Writer<'_>) {
        let (entity, state) = *self;
        out.entry(Entry::Update(entity));
        out.float(state.sequence).float(state.time).double(state.framerate).double(state.animtime);
    }

    fn read(input: &mut Reader<'_>) -> Result<Self> {
        let Entry::Update(entity) = input.entry()? else {
            return Err(DecodeError::Unsupported("a removal among animation states"));
        };
        let (sequence, time) = (input.float()?, input.float()?);
        let (framerate, animtime) = (input.double()?, input.double()?);
        Ok((entity, AnimationState { sequence, time, framerate, animtime }))
    }
}

impl Show for (EntityId, AnimationState) {
    fn show(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)?;
        self.1.show(f)
    }
}
