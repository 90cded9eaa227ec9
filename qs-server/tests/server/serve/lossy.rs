//! The demo, with real clients at the far end of a lossy link.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bstr::ByteSlice;
use glam::Vec3;
use qs_network::EntityId;
use qs_network::protocol::{AnimationState, DecodeError, Dialect, Reader, Refusal, stat};
use qs_network::wire::{ClientOptions, ClientState, Handler, Harness, Host, Link, Phase};
use qs_runner::Message;
use qs_server::recording::{Recorder, Recording};
use qs_server::serve::Server;
use qs_server::tools::Replay;
use qs_server::{Files, Game, demo};
use quakec_vm::Entity;

use crate::scene::player;

/// What the demo's CSQC would keep.
#[derive(Default)]
struct Csqc {
    origins: BTreeMap<EntityId, Vec3>,
    files: Vec<Vec<u8>>,
}

impl Handler for Csqc {
    fn missing_files(&mut self, state: &Arc<ClientState>) -> Vec<Vec<u8>> {
        vec![state.models[&1].clone()]
    }

    fn downloaded(&mut self, _: &[u8], file: Result<Vec<u8>, Refusal>) {
        self.files.push(file.unwrap());
    }

    fn start_csqc(&mut self, _: &Arc<ClientState>) -> bool {
        self.origins.clear();
        true
    }

    fn update_entity(
        &mut self,
        _: &Arc<ClientState>,
        entity: EntityId,
        _: bool,
        input: &mut Reader<'_>,
    ) -> Result<(), DecodeError> {
        let flags = usize::from(input.byte()?);
        input.bytes(flags & 1)?;
        if flags & 2 != 0 {
            self.origins.insert(entity, input.point()?);
        }
        input.bytes(2 * (flags & 12).count_ones() as usize).map(drop)
    }

    fn remove_entity(&mut self, _: &Arc<ClientState>, entity: EntityId) {
        self.origins.remove(&entity);
    }
}

/// A server, and the animation that its runner has given the first player on this level.
struct Watched {
    server: Server,
    animation: BTreeMap<EntityId, AnimationState>,
}

impl Host for Watched {
    fn handle(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        self.server.handle(now, from, datagram);
    }

    fn step(&mut self, now: Duration) {
        assert!(self.server.step(now));
        for (_, message) in self.server.runner().messages().filter(|it| it.0 == player(1)) {
            let Message::Snapshot(snapshot) = message else { continue };
            for &(entity, state) in snapshot.packets.iter().flat_map(|it| &it.animation) {
                let qs_animation::State { sequence, time, framerate, animtime, .. } = state;
                self.animation
                    .insert(entity, AnimationState { sequence, time, framerate, animtime });
            }
        }
    }

    fn poll_transmit(&mut self) -> Option<(SocketAddr, &[u8])> {
        self.server.poll_transmit()
    }
}

type Lan = Harness<Watched, Csqc>;

/// One of the demo's maps, on which the level lasts for longer than a test.
fn map(name: &str) -> Vec<u8> {
    let file = std::fs::read(format!("{}/demo/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    file.replace(r#""wait" "10""#, r#""wait" "99""#)
}

fn files() -> Files {
    let mut files = demo::files();
    files.add_memory(["maps/atrium.bsp", "maps/vault.bsp"].map(|name| (name, map(name))));
    files
}

fn game() -> Game {
    let mut game = Game::new(files());
    game.queue(format!("maxclients 2; allow_download 1; map {}", demo::MAP));
    game
}

/// The first client asks for animation, and the second speaks as FTE's does.
fn join(server: Server, seed: u64) -> Lan {
    let mut lan = Harness::new(Watched { server, animation: BTreeMap::new() }, seed);
    for (number, dialect) in [(1, Dialect::QS), (2, Dialect::FTE)] {
        let mut options = ClientOptions::new(number, format!(r"\name\p{number}"));
        options.dialect = dialect;
        lan.add(options, Csqc::default());
        lan.set_links(Link::faulty(30));
        enter(&mut lan, 1);
    }
    lan
}

#[track_caller]
fn enter(lan: &mut Lan, level: u32) {
    let are_in = |lan: &Lan| {
        (1..).zip(&lan.peers).all(|(number, peer)| {
            let is_active = peer.client.phase() == Phase::Active;
            is_active
                && peer.client.state().level == level
                && lan.server.server.runner().is_in_game(player(number))
        })
    };
    assert!(
        lan.run_until(Duration::from_secs(30), are_in),
        "{:?}",
        lan.peers.last().unwrap().client
    );
}

/// Whether the first client has the runner's last state of each entity that it should hold.
fn has_animation(lan: &Lan) -> bool {
    let Watched { server, animation } = &lan.server;
    let held = server.runner().network().unwrap().held(player(1));
    lan.peers[0].client.state().animation == held.map(|it| (it, animation[&it])).collect()
}

/// Plays through loss, and checks what the clients hold whenever the link has been good for a moment.
fn play(lan: &mut Lan) {
    let (mut lacked, mut playing) = (0, 0);
    for _ in 0..10 {
        lan.set_links(Link::faulty(30));
        for _ in 0..25 {
            lan.tick();
            lacked += u32::from(!has_animation(lan));
        }
        lan.set_links(Link::default());
        lan.run(8);
        let animation = &lan.peers[0].client.state().animation;
        assert!(has_animation(lan), "{animation:?}");
        playing += animation.values().filter(|it| it.framerate > 0.0).count();
        assert!(lan.peers[1].client.state().animation.is_empty());

        let runner = lan.server.server.runner();
        let machine = runner.level().unwrap().machine();
        for (number, peer) in (1..).zip(&lan.peers) {
            let origin =
                |it: EntityId| machine.get(Entity::new(it.get()), machine.field("origin").unwrap());
            let held = runner.network().unwrap().held(player(number));
            assert_eq!(peer.client.handler().origins, held.map(|it| (it, origin(it))).collect());
            assert_eq!(peer.client.state().stat(stat::GRAVITY), 800.0);
        }
    }
    assert!(lacked > 0 && playing > 0, "{lacked} ticks lacked a state, and {playing} played");
}

#[test]
fn clients_hold_the_games_entities_and_only_one_that_asks_holds_their_animation() {
    let mut lan = join(Server::new(game(), 7).unwrap().unwrap(), 1996);
    play(&mut lan);
    let client = &lan.peers[1].client;
    assert_eq!(client.state().players[&player(1)].userinfo[&b"name"[..]], b"p1");
    assert!(client.handler().files == [map("maps/atrium.bsp")]);

    lan.set_links(Link::faulty(30));
    lan.server.server.console("changelevel vault");
    enter(&mut lan, 2);
    play(&mut lan);
}

#[test]
fn a_recording_of_a_client_with_animation_replays() {
    let tape = tempfile::NamedTempFile::new().unwrap();
    let recorder = Recorder::new("lossy.qsr", tape.reopen().unwrap());
    let mut lan = join(Server::recorded(game(), 7, recorder).unwrap().unwrap(), 1);
    lan.run(100);
    assert!(!lan.peers[0].client.state().animation.is_empty());
    lan.server.server.finish().unwrap();

    let mut replay = Replay::new(Recording::open(tape.path()).unwrap(), files()).unwrap();
    assert!(std::iter::repeat_with(|| replay.step()).take_while(|&goes_on| goes_on).count() > 100);
    replay.finish().unwrap();
}
