//! Clients that follow one script.

use std::time::Duration;

use qs_network::wire::Phase;
use qs_server::headless::{Deed, Playback, Script};

use crate::Client;

#[derive(Debug)]
pub(crate) struct Players {
    /// The script's player 1 is the first.
    pub clients: Vec<Client>,
    playback: Playback,
    /// When the last of them entered the game, from which the script's times count.
    began: Option<Duration>,
}

impl Players {
    pub(crate) fn new(clients: Vec<Client>) -> Self {
        Self { clients, playback: Playback::default(), began: None }
    }

    pub(crate) fn set_script(&mut self, script: Script) {
        self.playback = Playback::new(script, self.clients.len().try_into().unwrap_or(u8::MAX));
    }

    pub(crate) fn elapsed(&self, now: Duration) -> Duration {
        self.began.map_or(Duration::ZERO, |began| now.saturating_sub(began))
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.began.is_some()
    }

    /// Runs the lines that are due, and gives `server` those for its console.
    pub(crate) fn follow_script(&mut self, now: Duration, mut server: impl FnMut(&[u8])) {
        let is_in = |it: &Client| it.has_played() || it.phase() == Phase::Disconnected;
        if self.began.is_none() && !self.clients.iter().all(is_in) {
            return;
        }
        let elapsed = now.saturating_sub(*self.began.get_or_insert(now));
        self.playback.advance(elapsed, |deed| match deed {
            Deed::Player(who, action) => {
                let all = self.clients.iter_mut().zip(1..);
                let named = all.filter(|(_, number)| who.is_none_or(|who| who.get() == *number));
                named.for_each(|(client, _)| client.act(action));
            }
            Deed::Console(text) => server(text),
            _ => {}
        });
    }
}
