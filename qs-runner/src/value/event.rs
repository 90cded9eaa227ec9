//! Sounds, particles and prints, and the queue in which they wait to be taken.

use std::collections::VecDeque;

use glam::Vec3;
use qs_network::EntityId;

use super::text::Text;

pub(super) const MAX_EVENTS: usize = 4096;
/// The bytes of text that waiting events may hold together.
const MAX_TEXT: usize = 1 << 20;

/// Something for a player to hear, see or read.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// A sound starts.
    #[non_exhaustive]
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
    /// The sound on one of an entity's channels is stopped.
    #[non_exhaustive]
    StopSound {
        /// What made it, or `None` for the world.
        entity: Option<EntityId>,
        /// The entity's channel.
        channel: i32,
    },
    /// A burst of plain particles.
    #[non_exhaustive]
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
    #[non_exhaustive]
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
    #[non_exhaustive]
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

impl Event {
    /// A [`Sound`](Self::Sound).
    pub fn sound(
        name: Text,
        entity: Option<EntityId>,
        channel: i32,
        origin: Vec3,
        volume: f32,
        attenuation: f32,
        pitch: f32,
    ) -> Self {
        Self::Sound { name, entity, channel, origin, volume, attenuation, pitch }
    }

    /// A [`StopSound`](Self::StopSound).
    pub fn stop_sound(entity: Option<EntityId>, channel: i32) -> Self {
        Self::StopSound { entity, channel }
    }

    /// A burst of [`Particles`](Self::Particles).
    pub fn particles(origin: Vec3, direction: Vec3, colour: i32, count: i32) -> Self {
        Self::Particles { origin, direction, colour, count }
    }

    /// An [`Effect`](Self::Effect).
    pub fn effect(name: Text, origin: Vec3, velocity: Vec3, count: i32) -> Self {
        Self::Effect { name, origin, velocity, count }
    }

    /// A [`Trail`](Self::Trail).
    pub fn trail(name: Text, start: Vec3, end: Vec3) -> Self {
        Self::Trail { name, start, end }
    }

    fn text_bytes(&self) -> usize {
        match self {
            Self::Sound { name, .. } | Self::Effect { name, .. } | Self::Trail { name, .. } => {
                name.len()
            }
            Self::Print(text) | Self::CenterPrint(text) => text.len(),
            Self::StopSound { .. } | Self::Particles { .. } => 0,
        }
    }
}

/// The newest events, oldest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Events {
    queue: VecDeque<Event>,
    text_bytes: usize,
}

impl Events {
    pub(crate) fn push(&mut self, event: Event) {
        self.text_bytes += event.text_bytes();
        while (self.queue.len() == MAX_EVENTS || self.text_bytes > MAX_TEXT)
            && let Some(oldest) = self.queue.pop_front()
        {
            self.text_bytes -= oldest.text_bytes();
        }
        self.queue.push_back(event);
    }

    pub(crate) fn append(&mut self, later: &mut Self) {
        later.queue.drain(..).for_each(|event| self.push(event));
        later.text_bytes = 0;
    }

    pub(super) fn take(&mut self) -> VecDeque<Event> {
        std::mem::take(self).queue
    }
}
