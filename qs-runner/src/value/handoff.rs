//! What a player's own machine needs at once, without waiting for a packet.

use std::collections::VecDeque;

use glam::Vec3;

use super::event::{Event, Events, MAX_EVENTS};
use super::text::Text;

/// What one player hears and feels. Taking it empties `events` and `setangle`; the rest stays.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Handoff {
    /// The events since the last take, oldest first: the newest [`MAX_EVENTS`](Self::MAX_EVENTS).
    pub events: VecDeque<Event>,
    /// Where the player's eye is.
    pub listener: Vec3,
    /// The last view that the server set since the last take.
    pub setangle: Option<SetAngle>,
    /// Whether the player stands on the ground.
    pub onground: bool,
    /// The player's velocity.
    pub velocity: Vec3,
    /// Why the server ended: `SV_Error: …` or `quit`, with a newline. `None` while it runs.
    pub ended: Option<Text>,
    /// The map of the latest level. `None` before the first.
    pub map: Option<Text>,
}

impl Handoff {
    /// How many events wait to be taken. One more pushes out the oldest, as does more than 1 MiB of
    /// text among them.
    pub const MAX_EVENTS: usize = MAX_EVENTS;
}

/// A handoff that is still being filled.
#[derive(Clone, Debug, Default)]
pub(crate) struct Gathered {
    pub events: Events,
    /// All but the events.
    pub rest: Handoff,
}

impl Gathered {
    pub(crate) fn take(&mut self) -> Handoff {
        let (events, setangle) = (self.events.take(), self.rest.setangle.take());
        Handoff { events, setangle, ..self.rest.clone() }
    }

    /// Takes what was gathered later, as if it had been gathered here.
    pub(crate) fn append(&mut self, later: &mut Self) {
        self.events.append(&mut later.events);
        let setangle = later.rest.setangle.take().or(self.rest.setangle);
        self.rest = Handoff { setangle, ..later.rest.clone() };
    }
}

/// A change that the server makes to a player's view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SetAngle {
    /// Look along this pitch, yaw and roll.
    To(Vec3),
    /// Add this, from -180 to 180, to the yaw of the last command.
    Turn(f32),
}
