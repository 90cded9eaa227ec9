//! What a client is sent of an animation, and how it plays that on.

/// An entity's animation at one moment, with the speed at which it goes on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct State {
    /// The sequence that plays.
    pub sequence: f32,
    /// Seconds into the sequence at `animtime`.
    pub time: f32,
    /// Seconds of the sequence for each second of the server's time.
    pub framerate: f64,
    /// The server's time when the state was sampled.
    pub animtime: f64,
}

impl State {
    /// A state from its parts, as a client reads them.
    pub const fn new(sequence: f32, time: f32, framerate: f64, animtime: f64) -> Self {
        Self { sequence, time, framerate, animtime }
    }

    /// The client's prediction: how many seconds into the sequence it shows at server time `now`.
    /// Until some time has passed since `animtime`, that is `time`.
    #[inline]
    pub fn time_at(&self, now: f64) -> f64 {
        f64::from(self.time) + (now - self.animtime).max(0.0) * self.framerate
    }
}
