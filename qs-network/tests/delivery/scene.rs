//! The harness of the named tests: a game, its network, and a transcript of each frame.

use std::fmt::Write;

use qs_network::{EntityId, Network, Update, Verdict, View, ViewerId};

use crate::game::{Call, Edit, Game};

pub const P1: ViewerId = ViewerId::new(1).unwrap();
pub const P2: ViewerId = ViewerId::new(2).unwrap();
/// Out of sight and hearing from room 0, where players start.
pub const FAR: u32 = 7;

pub struct Scene {
    pub game: Game,
    pub network: Network,
    players: Vec<ViewerId>,
    transcript: String,
}

impl Scene {
    /// Watching players in room 0, with no `SendEntity` of their own.
    pub fn new(players: u32) -> Self {
        let players: Vec<_> = (1..=players).filter_map(ViewerId::new).collect();
        let (game, network) = (Game::new(true), Network::new());
        let mut scene = Self { game, network, players: players.clone(), transcript: String::new() };
        for player in players {
            scene.spawn(0, [Edit::OnSend(None)]);
            scene.network.watch(player);
        }
        scene
    }

    /// A new sender in the next slot, linked into `room`.
    pub fn spawn(&mut self, room: u32, edits: impl IntoIterator<Item = Edit>) -> EntityId {
        let entity = EntityId::new(self.game.entities.len() as u32).unwrap();
        self.edit(entity, [Edit::Spawn, Edit::Put(room)].into_iter().chain(edits));
        entity
    }

    pub fn edit(&mut self, entity: EntityId, edits: impl IntoIterator<Item = Edit>) {
        edits.into_iter().for_each(|edit| self.game.edit(entity, edit));
    }

    /// A frame with a packet for every player.
    pub fn frame(&mut self, label: &str) {
        self.frame_for(label, &self.players.clone());
    }

    /// Adds a line for each packet: its calls, as `ask 3` for `customizeentityforclient` and
    /// `3=all` for `SendEntity` (and `show 3`), then after `->` what was sent (`+3`) and removed (`-3`).
    pub fn frame_for(&mut self, label: &str, sending: &[ViewerId]) {
        self.network.frame(&mut self.game, sending.iter().copied()).unwrap();
        let calls = std::mem::take(&mut self.game.calls);
        for packet in calls.chunk_by(|_, next| !matches!(next, Call::Begin(_))) {
            let Call::Begin(viewer) = packet[0] else { panic!("{packet:?} began no packet") };
            let who = if self.players.len() > 1 { format!(", p{viewer}") } else { String::new() };
            let calls = packet.iter().map(|call| match call {
                Call::Begin(_) => String::new(),
                Call::Customize(entity, _) => format!(" ask {entity}"),
                Call::Show(entity, _) => format!(" show {entity}"),
                Call::Send(entity, _, flags) => format!(" {entity}={flags}"),
            });
            let updates = self.network.updates(viewer).map(|update| match update {
                Update::Send { entity, .. } => format!(" +{entity}"),
                Update::Remove { entity } => format!(" -{entity}"),
            });
            let (calls, updates): (String, String) = (calls.collect(), updates.collect());
            let updates = if updates.is_empty() { " nothing" } else { &updates };
            writeln!(self.transcript, "{label}{who}:{calls} ->{updates}").unwrap();
        }
    }

    pub fn transcript(&self) -> &str {
        &self.transcript
    }

    pub fn held(&self, viewer: ViewerId) -> Vec<u32> {
        self.network.held(viewer).map(EntityId::get).collect()
    }

    pub fn send_flags(&self, entity: EntityId) -> f32 {
        self.game.entities[entity.index()].send_flags
    }

    /// The verdict on each entity, a line each, having checked that delivery agrees with it.
    pub fn verdicts(&mut self, viewer: ViewerId, entities: &[EntityId]) -> String {
        self.frame_for("verdicts", &[viewer]);
        let view = View::new(&mut self.game, viewer);
        let line = |&entity: &EntityId| {
            let verdict = view.verdict(&mut self.game, entity);
            assert_eq!(self.network.holds(viewer, entity), verdict == Verdict::Seen, "{entity}");
            match verdict {
                Verdict::Seen => format!("{entity}: seen\n"),
                Verdict::Hidden(reason) => format!("{entity}: {reason}\n"),
            }
        };
        entities.iter().map(line).collect()
    }
}
