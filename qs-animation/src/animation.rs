//! One level's samples, and what each viewer was sent of them.

use crate::game::{Animated, EntityId};
use crate::sample::Sample;
use crate::state::State;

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
    /// By viewer, in entity order. A list grows with what is held, not with the level.
    sent: Vec<Vec<(EntityId, Sample)>>,
    /// What a viewer holds, in entity order.
    held: Vec<EntityId>,
    /// What is new to a viewer, until it is merged into that viewer's list.
    added: Vec<(EntityId, Sample)>,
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
    /// longer has. A second sample at the same time takes the poses as they now are, and keeps
    /// the framerates.
    pub fn sample(&mut self, game: &impl Animated, now: f64) {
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
    /// `held` is every entity that the viewer holds, in any order. What it was sent of any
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
        self.held.clear();
        self.held.extend(held);
        if !self.held.is_sorted_by(|a, b| a < b) {
            self.held.sort_unstable();
            self.held.dedup();
        }
        let sent = grown_to(&mut self.sent, viewer);
        // The list is compacted in place, so nothing moves while the viewer holds what it held.
        let (mut read, mut kept) = (0, 0);
        for &entity in &self.held {
            while sent.get(read).is_some_and(|(other, _)| *other < entity) {
                read += 1;
            }
            let now = latest(&self.tracks, self.round, entity);
            if let Some((_, known)) = sent.get_mut(read).filter(|(other, _)| *other == entity) {
                if let Some(now) = now.filter(|now| !known.predicts(now)) {
                    *known = *now;
                    self.lacking.push((entity, now.state));
                }
                if kept != read {
                    sent[kept] = sent[read];
                }
                (read, kept) = (read + 1, kept + 1);
            } else if let Some(now) = now {
                self.added.push((entity, *now));
                self.lacking.push((entity, now.state));
            }
        }
        sent.truncate(kept);
        merge(sent, &mut self.added);
        &self.lacking
    }

    /// Forgets all that `viewer` was sent, as when its player leaves.
    pub fn forget(&mut self, viewer: EntityId) {
        if let Some(sent) = self.sent.get_mut(viewer.index()) {
            sent.clear();
        }
    }
}

/// Empties `added` into `list`. Both are in entity order, and so is the result.
fn merge(list: &mut Vec<(EntityId, Sample)>, added: &mut Vec<(EntityId, Sample)>) {
    let mut unmoved = list.len();
    list.extend_from_slice(added);
    while let Some(item) = added.pop() {
        let place = list[..unmoved].partition_point(|(entity, _)| *entity < item.0);
        list.copy_within(place..unmoved, place + added.len() + 1);
        list[place + added.len()] = item;
        unmoved = place;
    }
}

#[inline]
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
