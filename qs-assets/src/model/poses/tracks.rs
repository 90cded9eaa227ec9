//! A Half-Life model's poses: a track of runs for each of a bone's three offsets and three angles.
//!
//! A sequence starts with six 16-bit offsets for each bone of each blend, which lead to its tracks.
//! A run is two counts, of values stored and of frames covered, then the values. The last repeats.

use std::f64::consts::PI;

use glam::{Affine3, Quat, Vec3, Vec4};

use super::mix::Mix;
use super::posture::Posture;
use crate::Cause;
use crate::error::at_most;
use crate::limits::model::{MAX_CONTROLLERS, MAX_RUNS_OF_A_BLEND, MAX_TRACKS_AND_RUNS};
use crate::model::animation::Animation;

/// A bit of the sequence's number that games use to restart it.
const RESTART: i32 = 0x8000;
/// The tracks of a bone.
const CHANNELS: usize = 6;

#[derive(Clone, Debug)]
pub(in crate::model) struct TrackedBone {
    pub controllers: [i32; CHANNELS],
    pub rest: [f32; CHANNELS],
    pub steps: [f32; CHANNELS],
}

/// Lets the game turn or slide a bone.
#[derive(Clone, Debug)]
pub(in crate::model) struct Controller {
    pub kind: u32,
    pub start: f32,
    pub end: f32,
    pub input: u32,
}

impl Controller {
    const WRAPS: u32 = 0x8000;
    const TURNS: std::ops::RangeInclusive<u32> = 0x8..=0x20;

    fn amount(&self, inputs: &[f32; 5]) -> f32 {
        let mut amount = inputs.get(self.input as usize).copied().unwrap_or(0.0);
        if self.kind & Self::WRAPS == 0 {
            amount = amount.max(self.start).min(self.end);
        }
        if Self::TURNS.contains(&self.kind) {
            (PI * f64::from(amount) / 180.0) as f32
        } else {
            amount
        }
    }
}

#[derive(Clone, Debug)]
pub(in crate::model) struct Sequence {
    pub blends: u32,
    pub group: usize,
    pub offset: usize,
}

#[derive(Clone, Debug)]
pub(in crate::model) struct Tracks {
    pub bones: Vec<TrackedBone>,
    pub controllers: Vec<Controller>,
    pub sequences: Vec<Sequence>,
    /// The tracks of each sequence group. Those of a missing file are empty.
    pub groups: Vec<Vec<u8>>,
}

impl Tracks {
    /// The bytes that lead to one bone's tracks.
    pub(in crate::model) const ENTRY_SIZE: usize = 12;

    /// Refuses tracks that share their runs so often that one pose would be seconds of work.
    pub(in crate::model) fn check_runs(&self, animations: &[Animation]) -> Result<(), Cause> {
        let mut total = 0;
        for (sequence, animation) in self.sequences.iter().zip(animations) {
            let tracks = self.groups[sequence.group].get(sequence.offset..).unwrap_or_default();
            for blend in 0..sequence.blends.max(1) as usize {
                let mut of_blend = 0;
                for bone in 0..self.bones.len() {
                    let entry = (blend * self.bones.len() + bone) * Self::ENTRY_SIZE;
                    let entry = tracks.get(entry..).unwrap_or_default();
                    let count = |channel| count_runs(entry, channel, animation.pose_count);
                    of_blend += (0..CHANNELS).map(count).sum::<usize>();
                    at_most("runs of one blend", of_blend, MAX_RUNS_OF_A_BLEND)?;
                }
                total += of_blend + CHANNELS * self.bones.len();
                at_most("tracks and runs", total, MAX_TRACKS_AND_RUNS)?;
            }
        }
        Ok(())
    }

    pub(in crate::model) fn reading(
        &self,
        animations: &[Animation],
        posture: &Posture,
    ) -> Reading<'_> {
        let layer = posture.layers[0];
        let mut reading = Reading {
            bones: &self.bones,
            tracks: &[],
            frames: [0; 2],
            between: 0.0,
            blends: None,
            amounts: [0.0; MAX_CONTROLLERS],
        };
        for (amount, controller) in reading.amounts.iter_mut().zip(&self.controllers) {
            *amount = controller.amount(&posture.controllers);
        }
        let number = (layer.animation & !RESTART) as u32 as usize;
        let number = if number < animations.len() { number } else { 0 };
        let Some(animation) = animations.get(number).filter(|a| a.pose_count > 0) else {
            return reading;
        };
        let sequence = &self.sequences[number];
        reading.tracks = self.groups[sequence.group].get(sequence.offset..).unwrap_or_default();
        reading.blends = (sequence.blends > 1).then(|| blends(sequence.blends, posture.blend));

        let position = layer.seconds * animation.rate;
        let position = if position.is_finite() { position.max(0.0) } else { 0.0 };
        let count = animation.pose_count;
        reading.between = position - position.trunc();
        reading.frames = [position as u32, (position as u32).saturating_add(1)]
            .map(|frame| if animation.loops { frame % count } else { frame.min(count - 1) });
        if reading.frames[1] < reading.frames[0] {
            reading.frames.reverse();
            reading.between = 1.0 - reading.between;
        }
        reading
    }
}

/// The blends to mix. Four and nine form a square, and any other number a row.
fn blends(count: u32, choice: [f32; 2]) -> Mix<u32, 4> {
    let neighbours = |side: u32, choice: f32| {
        let position = (side - 1) as f32 * ((choice + 1.0) / 2.0).clamp(0.0, 1.0);
        let low = (position as u32).min(side - 1);
        let share = position - low as f32;
        [((low + 1).min(side - 1), share), (low, 1.0 - share)]
    };
    let mut mix = Mix::new();
    if let 4 | 9 = count {
        let side = count.isqrt();
        for (row, row_share) in neighbours(side, choice[1]) {
            for (column, share) in neighbours(side, choice[0]) {
                mix.add(row * side + column, share * row_share);
            }
        }
    } else {
        // In a row, FTE gives each neighbour the other's share.
        let [(high, high_share), (low, low_share)] = neighbours(count, choice[0]);
        mix.add(low, high_share);
        mix.add(high, low_share);
    }
    mix
}

/// One moment of a sequence.
#[derive(Clone, Copy, Debug)]
pub(in crate::model) struct Reading<'a> {
    bones: &'a [TrackedBone],
    tracks: &'a [u8],
    frames: [u32; 2],
    between: f32,
    blends: Option<Mix<u32, 4>>,
    amounts: [f32; MAX_CONTROLLERS],
}

impl Reading<'_> {
    pub(in crate::model) fn bone(&self, bone: usize) -> Option<Affine3> {
        self.bones.get(bone)?;
        let (position, rotation) = match &self.blends {
            Some(blends) => self.blended(bone, blends),
            None => self.interpolated(bone),
        };
        Some(Affine3::from_rotation_translation(Quat::from_vec4(rotation), position))
    }

    fn interpolated(&self, bone: usize) -> (Vec3, Vec4) {
        let (position, angles) = self.sample(bone, 0, self.frames[0]);
        let mut rotation = quaternion(angles);
        if self.frames[0] == self.frames[1] || self.between == 0.0 {
            return (position, rotation);
        }
        let (next_position, next_angles) = self.sample(bone, 0, self.frames[1]);
        if next_angles != angles {
            rotation = slerp(rotation, quaternion(next_angles), self.between);
        }
        (position + (next_position - position) * self.between, rotation)
    }

    fn blended(&self, bone: usize, blends: &Mix<u32, 4>) -> (Vec3, Vec4) {
        let [from, to] = self.frames;
        let between = if from == to { 0.0 } else { self.between };
        let (mut position, mut rotation) = (Vec3::ZERO, Vec4::ZERO);
        for (frame, share) in [(from, 1.0 - between), (to, between)] {
            for &(blend, weight) in blends.parts().iter().filter(|_| share != 0.0) {
                let (offset, angles) = self.sample(bone, blend, frame);
                let (part, weight) = (quaternion(angles), weight * share);
                position += offset * weight;
                rotation += part * if dot(part, rotation) < 0.0 { -weight } else { weight };
            }
        }
        let length = dot(rotation, rotation).sqrt();
        (position, if length == 0.0 { rotation } else { rotation * length.recip() })
    }

    /// A bone's position and angles. A track that ends early leaves its number at rest.
    fn sample(&self, index: usize, blend: u32, frame: u32) -> (Vec3, Vec3) {
        let bone = &self.bones[index];
        let entry = (blend as usize * self.bones.len() + index) * Tracks::ENTRY_SIZE;
        let entry = self.tracks.get(entry..).unwrap_or_default();
        let mut numbers = bone.rest;
        for (channel, number) in numbers.iter_mut().enumerate() {
            if let Some(value) = track_value(entry, channel, frame) {
                *number += f32::from(value) * bone.steps[channel];
            }
            if let Some(amount) = self.amounts.get(bone.controllers[channel] as usize) {
                *number += amount;
            }
        }
        (Vec3::from_slice(&numbers), Vec3::from_slice(&numbers[3..]))
    }
}

/// Each run of a track, with all that follows it.
#[inline]
fn runs(entry: &[u8], channel: usize) -> impl Iterator<Item = &[[u8; 2]]> {
    let offset = entry.as_chunks().0.get(channel).map_or(0, |&it| u16::from_le_bytes(it));
    let track = entry.get(offset.into()..).filter(|_| offset != 0).map(|it| it.as_chunks().0);
    std::iter::successors(track, |run: &&[[u8; 2]]| run.get(usize::from(run.first()?[0]) + 1..))
        .take_while(|run| run.first().is_some_and(|&[_, covered]| covered > 0))
}

fn track_value(entry: &[u8], channel: usize, mut frame: u32) -> Option<i16> {
    for run in runs(entry, channel) {
        let [stored, covered] = run[0];
        if frame < covered.into() {
            let place = (frame as usize + 1).min(stored.into());
            return run.get(place).copied().map(i16::from_le_bytes);
        }
        frame -= u32::from(covered);
    }
    None
}

/// How many runs of a track start within its first `frames`.
fn count_runs(entry: &[u8], channel: usize, frames: u32) -> usize {
    let starts = runs(entry, channel)
        .scan(0, |next: &mut u32, run| Some(std::mem::replace(next, *next + u32::from(run[0][1]))));
    starts.take_while(|&start| start < frames).count()
}

/// Sums in one order on every processor, which `Vec4::dot` does not.
fn dot(a: Vec4, b: Vec4) -> f32 {
    a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w
}

fn quaternion(angles: Vec3) -> Vec4 {
    let [(sr, cr), (sp, cp), (sy, cy)] = angles.to_array().map(|radians| {
        let (sin, cos) = libm::sincos((radians * 0.5).into());
        (sin as f32, cos as f32)
    });
    Vec4::new(
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )
}

fn slerp(from: Vec4, to: Vec4, share: f32) -> Vec4 {
    let cosine = dot(from, to);
    let (to, cosine) = if cosine < 0.0 { (-to, -cosine) } else { (to, cosine) };
    if cosine >= 1.0 {
        return from * (1.0 - share) + to * share;
    }
    let (angle, share) = (libm::acos(cosine.into()), f64::from(share));
    let sine = libm::sin(angle);
    let weight = |share: f64| (libm::sin(share * angle) / sine) as f32;
    from * weight(1.0 - share) + to * weight(share)
}
