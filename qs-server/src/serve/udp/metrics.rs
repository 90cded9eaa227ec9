//! Metrics and a health check.

use std::fmt::{self, Display};
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use qs_network::wire::Counters;

use super::http::{Page, Site};
use crate::serve::server::Inner;

/// A server that has not stepped for this long is unhealthy.
const MAX_SILENCE: Duration = Duration::from_secs(5);
/// The upper bounds of the histogram of steps, in seconds.
const BUCKETS: [f64; 8] = [0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 1.0];

#[derive(Clone, Copy, Default)]
struct Figures {
    stepped_at: Option<Instant>,
    connections: usize,
    playing: usize,
    levels: u32,
    entity_slots: u32,
    counters: Counters,
    steps: u64,
    steps_within: [u64; BUCKETS.len()],
    busy: Duration,
}

#[derive(Default)]
pub(super) struct Monitor {
    figures: Arc<Mutex<Figures>>,
    sites: Vec<Site>,
}

impl Monitor {
    pub(super) fn listen(&mut self, address: SocketAddr) -> io::Result<SocketAddr> {
        let figures = Arc::clone(&self.figures);
        let (site, bound) = Site::open(address, move |path| {
            // A copy, so that the game never waits for a page to be written.
            let figures = *figures.lock();
            figures.page(path)
        })?;
        self.sites.push(site);
        Ok(bound)
    }

    pub(super) fn record(&self, server: &Inner, took: Duration) {
        if self.sites.is_empty() {
            return;
        }
        let (mut figures, endpoint, runner) =
            (self.figures.lock(), server.endpoint(), server.runner());
        figures.stepped_at = Some(Instant::now());
        figures.connections = endpoint.connections().len();
        figures.playing = endpoint.connections().filter(|it| it.is_playing()).count();
        figures.levels = runner.level_id().map_or(figures.levels, |id| id.get());
        figures.entity_slots = runner.level().map_or(0, |level| level.vm.entity_count());
        figures.counters = endpoint.counters();
        figures.steps += 1;
        figures.busy += took;
        for (count, bound) in figures.steps_within.iter_mut().zip(BUCKETS) {
            *count += u64::from(took.as_secs_f64() <= bound);
        }
    }
}

impl Figures {
    fn page(&self, path: &str) -> Page {
        let is_healthy = self.stepped_at.is_some_and(|at| at.elapsed() < MAX_SILENCE);
        match path.split('?').next() {
            Some("/metrics") => ("200 OK", self.to_string()),
            Some("/health") if is_healthy => ("200 OK", "ok\n".into()),
            Some("/health") => ("503 Service Unavailable", "the game is not running\n".into()),
            _ => ("404 Not Found", "there are /metrics and /health\n".into()),
        }
    }
}

/// Prometheus's text format.
impl Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counters = &self.counters;
        let plain: [(_, _, &dyn Display); 10] = [
            ("connections", "Clients with a slot.", &self.connections),
            ("players", "Clients in the game.", &self.playing),
            ("entity_slots", "Entity slots that this level has used.", &self.entity_slots),
            ("levels_total", "Levels started.", &self.levels),
            ("received_datagrams_total", "Datagrams received.", &counters.datagrams_in),
            ("received_bytes_total", "Bytes of UDP payload received.", &counters.bytes_in),
            ("sent_datagrams_total", "Datagrams sent.", &counters.datagrams_out),
            ("sent_bytes_total", "Bytes of UDP payload sent.", &counters.bytes_out),
            (
                "ignored_datagrams_total",
                "Datagrams that were meaningless or past a limit.",
                &counters.ignored,
            ),
            ("choked_packets_total", "Answers that a client's rate held back.", &counters.choked),
        ];
        for (name, help, value) in plain {
            let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
            writeln!(f, "# HELP qs_{name} {help}\n# TYPE qs_{name} {kind}\nqs_{name} {value}")?;
        }
        writeln!(f, "# HELP qs_step_seconds The time that a server frame takes.")?;
        writeln!(f, "# TYPE qs_step_seconds histogram")?;
        for (bound, count) in BUCKETS.iter().zip(self.steps_within) {
            writeln!(f, "qs_step_seconds_bucket{{le=\"{bound}\"}} {count}")?;
        }
        writeln!(f, "qs_step_seconds_bucket{{le=\"+Inf\"}} {}", self.steps)?;
        writeln!(f, "qs_step_seconds_sum {}", self.busy.as_secs_f64())?;
        writeln!(f, "qs_step_seconds_count {}", self.steps)
    }
}
