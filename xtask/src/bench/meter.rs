//! The CPU time of a running server, from Linux's `/proc`.

use std::fs::{read_dir, read_to_string};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// Loading is over by then.
const WARM_UP: Duration = Duration::from_secs(4);
/// Shorter than any server's frame, so that two frames never count as one.
const PERIOD: Duration = Duration::from_millis(6);
/// A server also wakes to read a packet or to look at its clock.
const FRAMES_A_SECOND: f64 = 60.0;

fn thread_time(folder: &str) -> Option<Duration> {
    let statistics = read_to_string(format!("{folder}/schedstat")).ok()?;
    Some(Duration::from_nanos(statistics.split(' ').next()?.parse().ok()?))
}

/// What all of a process's threads have taken.
pub fn cpu_time(process: u32) -> Result<Duration> {
    let threads = read_dir(format!("/proc/{process}/task")).context("it needs Linux's /proc")?;
    Ok(threads.flatten().filter_map(|it| thread_time(it.path().to_str()?)).sum())
}

/// Times a server's frames from outside, as the work that its main thread does between two sleeps.
pub struct Frames {
    folder: String,
    started: Instant,
    asleep_at: Option<Duration>,
    spells: Vec<Duration>,
}

impl Frames {
    pub fn of(process: u32) -> Self {
        let folder = format!("/proc/{process}/task/{process}");
        Self { folder, started: Instant::now(), asleep_at: None, spells: Vec::new() }
    }

    /// Looks once, and waits until it is time to look again.
    pub fn sample(&mut self) {
        let before = thread_time(&self.folder);
        let status = read_to_string(format!("{}/stat", self.folder)).unwrap_or_default();
        let is_asleep = status.contains(") S ") && before == thread_time(&self.folder);
        if let Some(now) = before.filter(|_| is_asleep && self.started.elapsed() > WARM_UP) {
            self.spells.extend(self.asleep_at.replace(now).map(|then| now - then));
        }
        std::thread::sleep(if is_asleep { PERIOD } else { PERIOD / 6 });
    }

    /// The 99th percentile and the longest. The last seconds are left out, in which a match ends.
    pub fn slowest(mut self) -> [Duration; 2] {
        let ending = WARM_UP.div_duration_f64(PERIOD) as usize;
        self.spells.truncate(self.spells.len().saturating_sub(ending));
        let seconds = self.started.elapsed().saturating_sub(2 * WARM_UP).as_secs_f64();
        slowest(self.spells, (seconds * FRAMES_A_SECOND) as usize)
    }
}

fn slowest(mut spells: Vec<Duration>, frames: usize) -> [Duration; 2] {
    spells.sort_unstable_by(|a, b| b.cmp(a));
    [frames / 100, 0].map(|rank| spells.get(rank).copied().unwrap_or_default())
}

#[test]
fn a_percentile_is_of_frames_however_often_the_server_woke() {
    let frames = (1..=1000).map(Duration::from_micros);
    let spells = frames.chain([Duration::ZERO; 5000]).collect();
    assert_eq!(slowest(spells, 1000), [990, 1000].map(Duration::from_micros));
}
