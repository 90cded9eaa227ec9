//! Measures a framerate, and decides whether one sample follows from another.

use crate::game::Pose;
use crate::state::State;

/// How far a client's prediction may stray, in seconds.
const TIME_TOLERANCE: f64 = 1e-3;
/// Framerates this close are equal, however exactly they were measured.
const FRAMERATE_TOLERANCE: f64 = 1e-6;

/// A state, with how well its framerate is known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub state: State,
    /// The most that rounding can have moved the framerate.
    uncertainty: f64,
}

impl Sample {
    #[inline]
    pub(crate) fn first(pose: Pose, now: f64) -> Self {
        Self { state: State::new(pose.sequence, pose.time, 0.0, now), uncertainty: 0.0 }
    }

    /// The same entity's next sample. Where no framerate can be measured, the last one stands.
    #[inline]
    pub(crate) fn next(&self, pose: Pose, now: f64) -> Self {
        let (framerate, uncertainty) =
            self.measure(pose, now).unwrap_or((self.state.framerate, self.uncertainty));
        Self { state: State::new(pose.sequence, pose.time, framerate, now), uncertainty }
    }

    #[inline]
    fn measure(&self, pose: Pose, now: f64) -> Option<(f64, f64)> {
        let last = &self.state;
        let played = f64::from(pose.time) - f64::from(last.time);
        let elapsed = now - last.animtime;
        let framerate = played / elapsed;
        let went_on = same(pose.sequence, last.sequence) && played >= 0.0 && elapsed > 0.0;
        if !went_on || !framerate.is_finite() {
            return None;
        }
        // A program that writes `frame1time = time - start` passes on the rounding of `time` too.
        let of_pose = rounding(pose.time) + rounding(last.time);
        let of_clock = rounding(now as f32) + rounding(last.animtime as f32);
        Some((framerate, (of_pose + of_clock * framerate) / elapsed))
    }

    /// Whether a client that was sent `self` can work out `later`.
    #[inline]
    pub(crate) fn predicts(&self, later: &Self) -> bool {
        let (sent, now) = (&self.state, &later.state);
        let explained = FRAMERATE_TOLERANCE.max(self.uncertainty + later.uncertainty);
        let on_time = if now.time.is_finite() {
            (sent.time_at(now.animtime) - f64::from(now.time)).abs() <= TIME_TOLERANCE
        } else {
            same(sent.time, now.time)
        };
        same(sent.sequence, now.sequence)
            && (sent.framerate - now.framerate).abs() <= explained
            && on_time
    }
}

/// Equality under which a NaN that stays a NaN is no change.
#[inline]
fn same(a: f32, b: f32) -> bool {
    a == b || (a.is_nan() && b.is_nan())
}

/// The most that rounding to 32 bits can have moved `value`: half the gap to its neighbour.
#[inline]
fn rounding(value: f32) -> f64 {
    const EXPONENT: u32 = 0x7f80_0000;
    f64::from(f32::from_bits(value.to_bits() & EXPONENT)) * f64::from(f32::EPSILON / 2.0)
}
