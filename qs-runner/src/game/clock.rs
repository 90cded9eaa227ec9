//! A level's two clocks, and the limits on a physics frame.

/// A level's clocks, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clock {
    /// The level's time: how far physics has got.
    pub time: f64,
    /// The host clock, which follows real time and which physics catches up with.
    pub host: f64,
}

impl Clock {
    /// Where a fresh level's two settling frames leave the clocks.
    pub const SETTLED: Self = Self { time: 1.2, host: 1.3 };
}

/// The limits on physics frames.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tics {
    /// `sv_mintic`: no frame runs until the host clock is this far ahead.
    pub min: f32,
    /// `sv_maxtic`: the longest frame, or 0 for no limit.
    pub max: f32,
    /// `sv_limittics`: how many of the longest frames run in a row before the rest is dropped.
    /// More than [`MAX_LIMIT`](Self::MAX_LIMIT) counts as that.
    pub limit: i32,
}

impl Tics {
    /// The highest `limit`, so that no setting can stall a step.
    pub const MAX_LIMIT: i32 = 1000;

    /// The limits from the values of their three console variables.
    pub const fn new(min: f32, max: f32, limit: i32) -> Self {
        Self { min, max, limit }
    }
}

impl Default for Tics {
    fn default() -> Self {
        Self::new(0.013, 0.1, 3)
    }
}
