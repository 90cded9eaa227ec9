//! What a player's own machine needs at once, without waiting for a packet.

use std::collections::VecDeque;
use std::mem;

use glam::Vec3;
use qs_network::EntityId;

use super::Text;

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
    /// How many events wait to be taken. One more pushes out the oldest.
    pub const MAX_EVENTS: usize = 4096;

    pub(crate) fn take(&mut self) -> Self {
        let (events, setangle) = (mem::take(&mut self.events), self.setangle.take());
        Self { events, setangle, ..self.clone() }
    }

    /// Adds what was taken later, as if neither had been taken.
    pub(crate) fn merge(&mut self, later: Self) {
        let mut events = mem::take(&mut self.events);
        later.events.into_iter().for_each(|event| push_event(&mut events, event));
        *self = Self { events, setangle: later.setangle.or(self.setangle), ..later };
    }
}

pub(crate) fn push_event(events: &mut VecDeque<Event>, event: Event) {
    if events.len() == Handoff::MAX_EVENTS {
        events.pop_front();
    }
    events.push_back(event);
}

/// A change that the server makes to a player's view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SetAngle {
    /// Look along this pitch, yaw and roll.
    To(Vec3),
    /// Add this to the yaw.
    Turn(f32),
}

/// Something for a player to hear, see or read.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A sound starts.
    Sound {
        /// Its file.
        name: Text,
        /// What makes it, or `None` for the world.
        entity: Option<EntityId>,
        /// The entity's channel, on which it replaces another sound unless that is 0.
        channel: i32,
        /// Where it is.
        origin: Vec3,
        /// From 0 to 1.
        volume: f32,
        /// How fast it fades with distance.
        attenuation: f32,
        /// Its speed, where 1 is normal.
        pitch: f32,
    },
    /// A burst of plain particles.
    Particles {
        /// Where they start.
        origin: Vec3,
        /// Which way they fly.
        direction: Vec3,
        /// Their index in the palette.
        colour: i32,
        /// How many there are.
        count: i32,
    },
    /// A named particle effect at a point.
    Effect {
        /// The effect.
        name: Text,
        /// Where it starts.
        origin: Vec3,
        /// How it moves.
        velocity: Vec3,
        /// How many times over.
        count: i32,
    },
    /// A named particle effect along a line.
    Trail {
        /// The effect.
        name: Text,
        /// One end.
        start: Vec3,
        /// The other.
        end: Vec3,
    },
    /// Text for the notify area.
    Print(Text),
    /// Text for the middle of the screen.
    CenterPrint(Text),
}
