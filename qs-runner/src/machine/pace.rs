//! How the host clock moves, and how physics catches up with it.

use std::time::Duration;

use crate::game::{Clock, Tics};

/// A level's speed, held to what its trait allows.
pub(crate) fn speed(level: &impl crate::Level) -> f64 {
    if level.speed() >= 0.1 { level.speed().min(100.0).into() } else { 1.0 }
}

/// It is exact for a factor of 1.
pub(crate) fn times(duration: Duration, factor: f64) -> Duration {
    if factor == 1.0 {
        return duration;
    }
    Duration::try_from_secs_f64(duration.as_secs_f64() * factor).unwrap_or(Duration::MAX)
}

/// A paused host clock does not pass this.
const PAUSED_LIMIT: f64 = 1.5;

/// The host clock after `elapsed` of real time.
pub(super) fn host_after(host: f64, elapsed: Duration, paused: bool) -> f64 {
    let later = host + elapsed.as_secs_f64();
    if paused && later > PAUSED_LIMIT { host } else { later }
}

/// How long until the next physics frame is due. A paused level keeps the same beat, for its console.
pub(super) fn wait(clock: Clock, tics: Tics, paused: bool) -> Duration {
    const SHORTEST: Duration = Duration::from_millis(1);
    const LONGEST: Duration = Duration::from_secs(1);
    // Without it, rounding could leave the host clock just short.
    const MARGIN: f64 = 1e-6;
    let ahead = if paused { 0.0 } else { clock.host - clock.time };
    let seconds = (f64::from(tics.min) - ahead + MARGIN).max(0.0);
    Duration::try_from_secs_f64(seconds).unwrap_or(LONGEST).clamp(SHORTEST, LONGEST)
}

/// What physics does next.
pub(super) enum Next {
    /// A frame of this length, which ends at that time.
    Frame {
        length: f64,
        until: f64,
    },
    /// Set the level's time to the host clock, with no frame, and stop.
    Skip,
    Stop,
}

/// One server frame's catching up.
pub(super) struct CatchUp {
    min: f64,
    max: f64,
    longest_frames_left: i32,
}

impl CatchUp {
    pub(super) fn new(tics: Tics) -> Self {
        let longest_frames_left = tics.limit.min(Tics::MAX_LIMIT);
        Self { min: tics.min.into(), max: tics.max.into(), longest_frames_left }
    }

    pub(super) fn next(&mut self, clock: Clock) -> Next {
        let ahead = clock.host - clock.time;
        if ahead < 0.0 || ahead.is_nan() {
            Next::Skip
        } else if ahead == 0.0 || ahead < self.min {
            Next::Stop
        } else if !(ahead > self.max && self.max > 0.0) {
            Next::Frame { length: ahead, until: clock.host }
        } else if self.longest_frames_left > 0 {
            self.longest_frames_left -= 1;
            Next::Frame { length: self.max, until: clock.time + self.max }
        } else {
            Next::Skip
        }
    }
}
