//! Tells Agones' sidecar how the server is, by its REST interface, from a thread of its own.

use std::io;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender};
use serde_json::{Value, json};
use tracing::{info, warn};
use ureq::Agent;

use crate::world::World;

/// Agones expects a sign of health every five seconds, unless a Fleet says otherwise.
const BEAT: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(2);
/// A list of Agones holds no more.
const MAX_CAPACITY: i32 = 1000;

/// The user ids of the people who are connected, and how many there is room for.
#[derive(Clone, PartialEq)]
struct Players(Vec<String>, i32);

/// Dropping it reports the shutdown.
pub(super) struct Agones {
    reports: Option<Sender<Players>>,
    thread: Option<JoinHandle<()>>,
    reported_at: Option<Duration>,
}

impl Agones {
    pub(super) fn start(port: u16) -> io::Result<Self> {
        let (reports, received) = crossbeam_channel::bounded(1);
        let agent =
            Agent::config_builder().proxy(None).timeout_global(Some(TIMEOUT)).build().new_agent();
        let sidecar = Sidecar { agent, port, problem: None };
        let thread = thread::Builder::new()
            .name("qs-agones".into())
            .spawn(move || sidecar.follow(&received))?;
        Ok(Self { reports: Some(reports), thread: Some(thread), reported_at: None })
    }

    /// Call it after a step. A game that hangs makes no report, and so is unhealthy.
    pub(super) fn report(&mut self, now: Duration, world: &World) {
        if self.reported_at.is_some_and(|then| now - then < BEAT) {
            return;
        }
        self.reported_at = Some(now);
        let people = world.shared.clients.iter().filter(|(_, it)| !it.is_bot);
        let capacity = (world.entities.player_slots() as i32).min(MAX_CAPACITY);
        let players = Players(people.map(|(_, it)| it.user_id.to_string()).collect(), capacity);
        self.reports.iter().for_each(|it| _ = it.try_send(players.clone()));
    }
}

impl Drop for Agones {
    fn drop(&mut self) {
        self.reports = None;
        _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Sidecar {
    agent: Agent,
    port: u16,
    /// The last that was logged.
    problem: Option<String>,
}

impl Sidecar {
    /// A server with people on it is Allocated, so that no scaling down ends their game.
    fn follow(mut self, reports: &Receiver<Players>) {
        let (mut state, mut listed) = (None, None);
        for players in reports {
            // The sidecar may start after the server does.
            if !self.post("health") {
                continue;
            }
            let wanted = if players.0.is_empty() || state.is_none() { "ready" } else { "allocate" };
            if state != Some(wanted) && self.post(wanted) {
                info!(request = wanted, "told Agones");
                state = Some(wanted);
            }
            if listed.as_ref() != Some(&players) {
                let list = json!({ "capacity": players.1, "values": players.0 });
                listed = self.call("PATCH", "v1beta1/lists/players", &list).then_some(players);
            }
        }
        self.post("shutdown");
    }

    fn post(&mut self, path: &str) -> bool {
        self.call("POST", path, &json!({}))
    }

    fn call(&mut self, method: &str, path: &str, body: &Value) -> bool {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("http://127.0.0.1:{}/{path}", self.port));
        let request = request.header("Content-Type", "application/json").body(body.to_string());
        let Err(error) = request.map_err(ureq::Error::from).and_then(|it| self.agent.run(it))
        else {
            return true;
        };
        let problem = format!("/{path}: {error}");
        if self.problem.as_ref() != Some(&problem) {
            warn!(problem = self.problem.insert(problem), "Agones' sidecar failed");
        }
        false
    }
}
