//! The packet log shows what a player sees, and a client across a network ends with the same.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use qs_network::EntityId;
use qs_network::protocol::{DecodeError, EntityState, FieldValue, Reader};
use qs_network::wire::{ClientOptions, ClientState, Handler, Harness, Link};
use qs_server::Game;
use qs_server::headless::{PacketLog, Run, Script, Summary};
use qs_server::serve::Server;
use serde_json::{Map, Value, json};

use crate::scene::{files, player};

const TICK: Duration = Duration::from_millis(20);

fn game(console: &str) -> Game {
    let mut game = Game::new(files("watched"));
    game.queue(format!("sv_playerslots 2; sv_mintic 0.02; {console}; map rooms"));
    game
}

/// The log of a run in which the player types one of `lines` every fifth step.
fn log(mut log: PacketLog<Vec<u8>>, console: &str, lines: &[&str]) -> String {
    let script = (1..).zip(lines).map(|(at, line)| format!("{} 1 cmd {line}\n", at as f32 / 10.0));
    let script = Script::parse("script", script.collect::<String>().as_bytes()).unwrap();
    let mut run = Run::new(game(console), 1).unwrap().unwrap().with_script(script);
    for _ in 0..5 * (lines.len() + 2) {
        assert!(run.step());
        run.messages().for_each(|(player, message)| log.write(player, message).unwrap());
    }
    String::from_utf8(log.finish().unwrap()).unwrap()
}

fn json_log(console: &str, lines: &[&str]) -> Vec<Value> {
    let log = log(PacketLog::new(Vec::new()), console, lines);
    let lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.filter_map(|line| line["packets"].get(0).cloned()).collect()
}

const TOUR: [&str; 10] = [
    "hurt 20",
    "open 40",
    "dance 2",
    "face 90",
    "motto onward",
    "shoot 128",
    "shoot 1920",
    "snuff",
    "spy",
    "go 1920",
];

#[test]
fn the_readable_form_has_a_line_for_each_message_and_each_change() {
    insta::assert_snapshot!(log(PacketLog::readable(Vec::new()), "", &TOUR));
}

#[test]
fn a_packet_has_the_keys_of_stats_entities_damage_and_view_only_when_they_change() {
    let keys = ["stats", "text_stats", "entity_states", "damage", "view"];
    let news = json_log("", &TOUR).into_iter().skip(1).filter_map(|packet| {
        let new = keys.iter().filter_map(|&key| Some((key.into(), packet.get(key)?.clone())));
        Some(new.collect::<Map<_, _>>()).filter(|new| !new.is_empty())
    });
    insta::assert_snapshot!(news.map(|it| format!("{}\n", Value::from(it))).collect::<String>());
}

#[test]
fn a_change_of_health_or_of_a_doors_place_changes_the_log() {
    let logs = [["hurt 20", "open 40"], ["hurt 21", "open 40"], ["hurt 20", "open 41"]];
    let [usual, other_health, other_door] = logs.map(|lines| json_log("", &lines));
    assert_eq!(usual, json_log("", &logs[0]));
    assert!(usual != other_health && usual != other_door);
}

/// What a player ends up with.
#[derive(Debug, Default, PartialEq)]
struct Held {
    stats: BTreeMap<String, f64>,
    text_stats: BTreeMap<String, Value>,
    states: BTreeMap<String, BTreeMap<String, Vec<f32>>>,
    /// What `SendEntity` last wrote.
    csqc: BTreeMap<u64, String>,
    /// The sequence, its framerate in hundredths, and where that would put it at time 0.
    animation: BTreeMap<u64, [i32; 3]>,
    view_entity: Option<u64>,
}

fn animation([sequence, time, framerate, animtime]: [f64; 4]) -> [i32; 3] {
    [sequence, framerate * 100.0, (time - animtime * framerate) * 100.0].map(|it| it.round() as i32)
}

fn fields(state: &EntityState) -> BTreeMap<String, Vec<f32>> {
    let field = |(name, value): (&str, _)| match value {
        FieldValue::Integer(integer) => (name.into(), vec![integer as f32]),
        FieldValue::Vector(vector) => (name.into(), vector.to_array().into()),
    };
    state.fields().map(field).collect()
}

impl Held {
    fn of_log(packets: &[Value]) -> Self {
        let mut held = Self::default();
        for packet in packets {
            let entries = |key: &str| packet[key].as_object().cloned().unwrap_or_default();
            let stats = entries("stats").into_iter();
            held.stats.extend(stats.map(|(index, value)| (index, value.as_f64().unwrap())));
            held.text_stats.extend(entries("text_stats"));
            for (entity, changes) in entries("entity_states") {
                let Value::Object(changes) = changes else {
                    held.states.remove(&entity).unwrap();
                    continue;
                };
                let state = held.states.entry(entity).or_insert(fields(&EntityState::default()));
                for (name, value) in changes {
                    let parts = if value.is_array() { value } else { json!([value]) };
                    state.insert(name, serde_json::from_value(parts).unwrap());
                }
            }
            for update in packet["entities"].as_array().unwrap() {
                match (update["update"].as_u64(), update["remove"].as_u64()) {
                    (Some(it), _) => held.csqc.insert(it, update["data"].as_str().unwrap().into()),
                    (_, entity) => held.csqc.remove(&entity.unwrap()),
                };
            }
            for (entity, state) in entries("animation") {
                let parts = ["sequence", "time", "framerate", "animtime"];
                let state = animation(parts.map(|key| state[key].as_f64().unwrap()));
                held.animation.insert(entity.parse().unwrap(), state);
            }
            held.view_entity = packet["view"]["entity"].as_u64().or(held.view_entity);
        }
        held.stats.retain(|_, value| *value != 0.0);
        held.stats.values_mut().for_each(|value| *value = (*value as f32).into());
        held.animation.retain(|entity, _| held.csqc.contains_key(entity));
        held
    }

    fn of_client(state: &ClientState, Csqc(csqc): &Csqc) -> Self {
        let text = |text: &[u8]| str::from_utf8(text).unwrap().into();
        let animation = state.animation.iter().map(|(entity, it)| {
            let parts = [it.sequence.into(), it.time.into(), it.framerate, it.animtime];
            (entity.get().into(), animation(parts))
        });
        Self {
            stats: state
                .stats
                .iter()
                .map(|(at, &it)| (at.to_string(), (it as f32).into()))
                .collect(),
            text_stats: state
                .text_stats
                .iter()
                .map(|(at, it)| (at.to_string(), text(it)))
                .collect(),
            states: state.entities.iter().map(|(id, it)| (id.to_string(), fields(it))).collect(),
            csqc: csqc.clone(),
            animation: animation.collect(),
            view_entity: state.view_entity.map(|it| it.get().into()),
        }
    }
}

#[derive(Default)]
struct Csqc(BTreeMap<u64, String>);

impl Handler for Csqc {
    fn start_csqc(&mut self, _: &Arc<ClientState>) -> bool {
        true
    }

    fn update_entity(
        &mut self,
        _: &Arc<ClientState>,
        entity: EntityId,
        _: bool,
        input: &mut Reader<'_>,
    ) -> Result<(), DecodeError> {
        self.0.insert(entity.get().into(), format!("{:02x}", input.byte()?));
        Ok(())
    }

    fn remove_entity(&mut self, _: &Arc<ClientState>, entity: EntityId) {
        self.0.remove(&entity.get().into());
    }
}

/// What a client holds that has typed `lines` over a link which loses, doubles and reorders.
fn over_lossy_link(console: &str, lines: &[&str], seed: u64) -> Held {
    let mut lan = Harness::new(Server::new(game(console), 7).unwrap().unwrap(), seed);
    lan.tick = TICK;
    lan.add(ClientOptions::new(1, r"\name\Player"), Csqc::default());
    lan.set_links(Link::faulty(30));
    assert!(lan.run_until(Duration::from_secs(60), |it| it.server.runner().is_in_game(player(1))));
    for line in lines {
        lan.peers[0].client.send_line(line);
        lan.run(10);
    }
    // The link stays as it is: what was lost must come again by itself.
    lan.run(150);
    let client = &lan.peers[0].client;
    Held::of_client(client.state(), client.handler())
}

#[test]
fn a_client_over_a_lossy_link_ends_with_the_entities_stats_and_animation_of_the_runs_log() {
    let there_and_back =
        ["hurt 20", "dance 2", "go 1920", "open 40", "dance 3", "motto on", "go 128"];
    let away = ["hurt 3", "dance 1", "snuff", "hurt 9", "go 1920", "spy", "shoot 128"];
    for lines in [there_and_back, away] {
        for (console, seed) in [("", 1), ("", 2), ("", 3), ("sv_bigcoords 0", 4)] {
            let logged = Held::of_log(&json_log(console, &lines));
            assert!(logged.states.len() > 2 && logged.stats.contains_key("32"), "{logged:?}");
            assert!(logged.animation.values().any(|state| state[1] > 0), "{logged:?}");
            assert_eq!(over_lossy_link(console, &lines, seed), logged, "{console} {seed}");
        }
    }
}

#[test]
fn a_netquake_message_waits_until_it_is_whole_and_one_that_no_client_gets_is_marked() {
    let lines = ["write 26", "write 65", "write 0", "write 8", "write 0", "write 99"];
    let log = log(PacketLog::readable(Vec::new()), "", &lines);
    insta::assert_snapshot!(&log[log.find("p1 1.5").unwrap()..], @r#"
    p1 1.520 reliable svc_centerprint text="A"
    p1 1.720 unsent svc_print level=2 text=""
    p1 1.820 unsent opaque bytes="c"
    "#);
}

#[test]
fn the_summary_counts_ordinary_entities_too() {
    let script = Script::parse("script", b"0.1 1 cmd open 40\n0.3 1 cmd snuff").unwrap();
    let mut run = Run::new(game(""), 1).unwrap().unwrap().with_script(script);
    let mut summary = Summary::default();
    while run.elapsed() < TICK * 20 && run.step() {
        run.messages().for_each(|(player, message)| summary.add(player, message));
    }
    // The player, the door, the lamp and the dancer enter. The door moves for four frames.
    let row = summary.to_string().lines().last().unwrap().to_owned();
    assert_eq!(Vec::from_iter(row.split_whitespace().skip(2).take(3)), ["4", "1", "8"]);
}
