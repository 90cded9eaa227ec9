//! What goes on around a server that runs in real time.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::meter::cpu_time;
use crate::running::Running;

/// For the servers that have just started to load, and to compile what is hot.
const SETTLING: Duration = Duration::from_secs(20);
const MEASURING: Duration = Duration::from_secs(10);
/// The share of the core that is aimed at, and the least that counts as full.
const AIM: f64 = 0.85;
const FULL: f64 = 0.7;
/// Past this a server may be waiting for the core, and miss frames.
const OVERFULL: f64 = 0.97;

#[derive(Clone, Copy, PartialEq)]
pub enum Hosting {
    /// Beside the other servers, with so many of qs's clients in DarkPlaces' protocol.
    Match { clients: u8 },
    /// With a player who times the gaps between packets.
    LevelChanges,
    /// With as many others like it as one core holds.
    FullCore,
}

/// Starts a process whose output nobody reads.
pub fn in_background(command: &mut Command) -> Result<Running> {
    Ok(Running(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?))
}

/// Starts servers on one core until it is nearly full. Gives how many, and their share of it.
pub fn fill_a_core(mut server: impl FnMut() -> Result<Command>) -> Result<(usize, f64)> {
    let (mut servers, mut wanted) = (Vec::new(), 6);
    for _ in 0..8 {
        servers.truncate(wanted);
        while servers.len() < wanted {
            servers.push(in_background(&mut server()?)?);
            std::thread::sleep(Duration::from_millis(400));
        }
        std::thread::sleep(SETTLING);
        let total = |all: &[Running]| all.iter().map(|it| cpu_time(it.0.id())).sum();
        let (started, before): (_, Result<Duration>) = (Instant::now(), total(&servers));
        std::thread::sleep(MEASURING);
        let share = (total(&servers)? - before?).div_duration_f64(started.elapsed());
        for Running(server) in &mut servers {
            ensure!(server.try_wait()?.is_none(), "a server ended");
        }
        if (FULL..OVERFULL).contains(&share) {
            return Ok((wanted, share));
        }
        wanted = ((wanted as f64 * AIM / share) as usize).clamp(1, 256);
    }
    anyhow::bail!("no number of servers kept a core nearly full")
}
