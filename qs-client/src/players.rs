//! Clients that follow one script.

use std::time::Duration;

use qs_network::wire::Phase;
use qs_server::Edit;
use qs_server::headless::{Deed, Playback, Script};
use qs_server::qs_runner::PlayerId;
use qs_server::serve::Server;

use crate::Client;

#[derive(Debug)]
pub(crate) struct Players {
    /// The script's player 1 is the first.
    pub clients: Vec<Client>,
    playback: Playback,
    /// When the last of them entered the game, from which the script's times count.
    began: Option<Duration>,
    /// For each, whether it waits for the script to have it join.
    is_late: Vec<bool>,
}

impl Players {
    pub(crate) fn new(clients: Vec<Client>) -> Self {
        let is_late = vec![false; clients.len()];
        Self { clients, playback: Playback::default(), began: None, is_late }
    }

    #[cfg(feature = "tools")]
    pub(crate) fn flip(&self) -> qs_server::Result<Self> {
        let clients = self.clients.iter().map(Client::flip).collect::<qs_server::Result<_>>()?;
        let (playback, is_late) = (self.playback.clone(), self.is_late.clone());
        Ok(Self { clients, playback, is_late, ..*self })
    }

    /// The client at an index, unless it has yet to join.
    pub(crate) fn present(&mut self, index: usize) -> Option<&mut Client> {
        self.clients.get_mut(index).filter(|_| !self.is_late[index])
    }

    pub(crate) fn set_script(&mut self, script: Script) {
        for (is_late, player) in self.is_late.iter_mut().zip((1..).map_while(PlayerId::new)) {
            *is_late = script.is_late(player);
        }
        self.playback = Playback::new(script, self.clients.len().try_into().unwrap_or(u8::MAX));
    }

    pub(crate) fn elapsed(&self, now: Duration) -> Duration {
        self.began.map_or(Duration::ZERO, |began| now.saturating_sub(began))
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.began.is_some()
    }

    /// Runs the lines that are due, and gives `server` those that are for it.
    pub(crate) fn follow_script(&mut self, now: Duration, mut server: Option<&mut Server>) {
        let Self { clients, playback, began, is_late } = self;
        let is_in = |it: &Client| it.has_played() || it.phase() == Phase::Disconnected;
        if began.is_none() && !clients.iter().zip(&*is_late).all(|(it, &late)| late || is_in(it)) {
            return;
        }
        playback.advance(now.saturating_sub(*began.get_or_insert(now)), |deed| {
            if let (Deed::Console(text), Some(server)) = (deed, &mut server) {
                server.console(&text[..]);
            }
            for player in deed.players(clients.len().try_into().unwrap_or(u8::MAX)) {
                let client = &mut clients[player.index() - 1];
                match (deed, &mut server) {
                    (Deed::Player(_, action), _) => client.act(action),
                    (Deed::Join(_), _) => is_late[player.index() - 1] = false,
                    (Deed::Leave(_), _) => client.disconnect(),
                    (Deed::Place(_, origin), Some(server)) => {
                        client
                            .player()
                            .into_iter()
                            .for_each(|it| _ = server.edit(&Edit::place(it, *origin)));
                    }
                    _ => {}
                }
            }
        });
    }
}
