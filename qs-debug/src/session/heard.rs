//! What a game has printed, and what its players have been sent.

use std::collections::BTreeMap;
use std::sync::Arc;

use qs_server::qs_network::protocol::{Svc, stat};
use qs_server::qs_runner::LevelId;
use qs_server::tools::Frame;
use qs_server::{ConsoleText, Stat};

/// Past this, the older half of a text is forgotten.
const MAX_TEXT: usize = 4 << 20;

/// A checkpoint shares the texts until they grow.
#[derive(Clone, Default)]
pub(crate) struct Heard {
    /// The server's console.
    pub console: Arc<String>,
    pub players: BTreeMap<u32, Player>,
    level: Option<LevelId>,
}

#[derive(Clone, Default)]
pub(crate) struct Player {
    pub text: Arc<String>,
    pub stats: BTreeMap<u8, Result<f64, String>>,
    /// The ordinary entities of its last packet, in order.
    pub sees: Vec<u32>,
}

/// Without colour codes, and with ASCII for Quake's font.
pub(crate) fn plain(text: &[u8]) -> String {
    let mut lines = ConsoleText::new(false);
    let mut plain = lines.push(text) + &lines.finish();
    if !text.ends_with(b"\n") && plain.ends_with('\n') {
        plain.pop();
    }
    plain
}

pub(super) fn append(text: &mut Arc<String>, more: &str) {
    let text = Arc::make_mut(text);
    if text.len() > MAX_TEXT {
        text.drain(..text.ceil_char_boundary(MAX_TEXT / 2));
    }
    text.push_str(more);
}

impl Heard {
    pub(super) fn add(&mut self, frame: &Frame<'_>) {
        if frame.level_id().is_some()
            && std::mem::replace(&mut self.level, frame.level_id()) != self.level
        {
            self.players.values_mut().for_each(|it| (it.stats, it.sees) = Default::default());
        }
        for (player, packet) in frame.packets() {
            let player = self.players.entry(player.get()).or_default();
            for message in packet.reliable.values().chain(packet.datagram.values()) {
                match message {
                    Svc::Print { text, .. } => append(&mut player.text, &plain(text)),
                    Svc::CenterPrint { text } => append(&mut player.text, &(plain(text) + "\n")),
                    _ => {}
                }
            }
            if packet.is_last {
                continue;
            }
            let tallies = (stat::TOTAL_SECRETS..)
                .zip(packet.tallies.into_iter().flatten().map(Stat::Integer));
            player.stats.extend(tallies.chain(packet.stats.iter()).map(|(index, stat)| {
                (
                    index,
                    match stat {
                        Stat::Integer(integer) => Ok(integer.into()),
                        Stat::Float(float) => Ok(float.into()),
                        Stat::Text(text) => Err(String::from_utf8_lossy(text).into_owned()),
                    },
                )
            }));
            player.sees.clear();
            player.sees.extend(packet.entity_states.iter().map(|(entity, _)| entity.get()));
        }
    }
}
