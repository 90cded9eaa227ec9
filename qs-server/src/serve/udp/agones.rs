//! Tells Agones' sidecar how the server is, by its REST interface, from a thread of its own.

use std::collections::BTreeSet;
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

/// The user ids of the people who are connected.
type Players = BTreeSet<u32>;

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
        let players: Players = people.map(|(_, it)| it.user_id).collect();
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
        let (mut state, mut listed) = (None, Players::new());
        for players in reports {
            // The sidecar may start after the server does.
            if !self.post("health") {
                continue;
            }
            let wanted = if players.is_empty() || state.is_none() { "ready" } else { "allocate" };
            if state != Some(wanted) && self.post(wanted) {
                info!(request = wanted, "told Agones");
                state = Some(wanted);
            }
            listed.retain(|id| players.contains(id) || !self.change_list("removeValue", *id));
            for id in &players - &listed {
                listed.extend(self.change_list("addValue", id).then_some(id));
            }
        }
        self.post("shutdown");
    }

    fn change_list(&mut self, how: &str, id: u32) -> bool {
        self.call(&format!("v1beta1/lists/players:{how}"), &json!({ "value": id.to_string() }))
    }

    fn post(&mut self, path: &str) -> bool {
        self.call(path, &json!({}))
    }

    fn call(&mut self, path: &str, body: &Value) -> bool {
        let request = self.agent.post(format!("http://127.0.0.1:{}/{path}", self.port));
        let Err(error) = request.content_type("application/json").send(body.to_string()) else {
            return true;
        };
        let problem = format!("/{path}: {error}");
        if self.problem.as_ref() != Some(&problem) {
            warn!(problem = self.problem.insert(problem), "Agones' sidecar failed");
        }
        false
    }
}
