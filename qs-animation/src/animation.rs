//! One level's samples, and what each viewer was sent of them.

use crate::sample::Sample;
use crate::{Animated, EntityId, State};

/// The animation of one level.
///
/// Call [`sample`](Self::sample) once a server frame, then [`take`](Self::take) for each viewer
/// that is sent a packet. Neither allocates once the level has reached its size.
#[derive(Clone, Debug, Default)]
pub struct Animation {
    /// By entity number.
    tracks: Vec<Option<Track>>,
    /// Counts the calls of `sample`. A track left out of the latest is forgotten by that alone.
    round: u64,
    sampled_at: Option<f64>,
    /// By viewer, in entity order. A list grows with what is held, not with the level.
    sent: Vec<Vec<(EntityId, Sample)>>,
    /// A viewer's old list, while its new one is written.
    previous: Vec<(EntityId, Sample)>,
    lacking: Vec<(EntityId, State)>,
}

#[derive(Clone, Copy, Debug)]
struct Track {
    sample: Sample,
    round: u64,
    generation: u32,
}

impl Animation {
    /// An animation with nothing sampled and nothing sent.
    pub fn new() -> Self {
        Self::default()
    }

    /// Samples every entity of `game` at the server's time `now`, and forgets those that it no
    /// longer has. A second sample at the same time changes nothing.
    pub fn sample(&mut self, game: &impl Animated, now: f64) {
        if self.sampled_at.replace(now) == Some(now) {
            return;
        }
        self.round += 1;
        let (tracks, round) = (&mut self.tracks, self.round);
        game.poses(|entity, pose| {
            let track = grown_to(tracks, entity);
            let sample = match track {
                Some(last) if last.round + 1 == round && last.generation == pose.generation => {
                    last.sample.next(pose, now)
                }
                _ => Sample::first(pose, now),
            };
            *track = Some(Track { sample, round, generation: pose.generation });
        });
    }

    /// An entity's state at the latest sample, if it was in it.
    pub fn state(&self, entity: EntityId) -> Option<State> {
        latest(&self.tracks, self.round, entity).map(|sample| sample.state)
    }

    /// The states that `viewer` lacks, in entity order, which from now on count as sent.
    ///
    /// `held` is every entity that the viewer holds, in ascending order. What it was sent of any
    /// other is forgotten.
    pub fn take(
        &mut self,
        viewer: EntityId,
        held: impl IntoIterator<Item = EntityId>,
    ) -> &[(EntityId, State)] {
        self.lacking.clear();
        if self.tracks.is_empty() {
            return &self.lacking;
        }
        let sent = grown_to(&mut self.sent, viewer);
        self.previous.clear();
        self.previous.append(sent);
        let mut previous = self.previous.iter().peekable();
        for entity in held {
            while previous.next_if(|(other, _)| *other < entity).is_some() {}
            let known = previous.next_if(|(other, _)| *other == entity).map(|(_, sample)| sample);
            match (known, latest(&self.tracks, self.round, entity)) {
                (known, Some(now)) if !known.is_some_and(|known| known.predicts(now)) => {
                    self.lacking.push((entity, now.state));
                    sent.push((entity, *now));
                }
                (Some(known), _) => sent.push((entity, *known)),
                (None, _) => {}
            }
        }
        &self.lacking
    }

    /// Forgets all that `viewer` was sent, as when its player leaves.
    pub fn forget(&mut self, viewer: EntityId) {
        if let Some(sent) = self.sent.get_mut(viewer.index()) {
            sent.clear();
        }
    }
}

fn latest(tracks: &[Option<Track>], round: u64, entity: EntityId) -> Option<&Sample> {
    let track = tracks.get(entity.index())?.as_ref()?;
    (track.round == round).then_some(&track.sample)
}

fn grown_to<T: Default>(items: &mut Vec<T>, entity: EntityId) -> &mut T {
    if items.len() <= entity.index() {
        items.resize_with(entity.index() + 1, T::default);
    }
    &mut items[entity.index()]
}
