//! The signon, where a program's own messages go, and animation.

use glam::vec3;
use insta::assert_snapshot;
use qs_runner::{Message, Value};

use crate::scene::{Scene, files, hex, request};

fn signon(console: &str) -> String {
    let mut scene = Scene::boot(files("signon"), console, 1);
    scene.step([]);
    let Some(Message::ServerData(data)) = scene.messages(1).next() else { panic!("no serverdata") };
    hex(&data.signon).replace(' ', "\n")
}

#[test]
fn the_signon_is_static_entities_static_sounds_and_each_slots_info() {
    assert_snapshot!(signon("sv_playerslots 2; map rooms"), @"
    1402000300040000803d0000000080bd00400000c84200c0
    1d0000803f000000400000404001ffc0
    5e010000803f000000400000404000017f40
    2800010000005c6e616d655c506c6179657200
    28010000000000
    ");
}

#[test]
fn small_coordinates_are_eighths_rounded_away_from_zero() {
    assert_snapshot!(signon("sv_playerslots 1; sv_bigcoords 0; map rooms"), @"
    140200030004010000ffff402003c0
    1d08001000180001ffc0
    5e0108001000180000017f40
    2800010000005c6e616d655c506c6179657200
    ");
}

#[test]
fn writes_reach_one_or_all_and_only_the_last_centerprint_follows_them() {
    let mut scene = Scene::new("signon", 2);
    scene.step([request(1, "write", [])]);
    let got =
        |to| format!("{} | {}", hex(&scene.packet(to).reliable), hex(&scene.packet(to).datagram));
    assert_snapshot!(got(1), @"010000803f 020040 1a6c61737400 | 03");
    assert_snapshot!(got(2), @"020040 | 03");
}

#[test]
fn a_multicast_reaches_all_or_the_phs_or_the_pvs_or_one_by_dimension() {
    // From the first cell of `rooms`: seen, heard, within 1024 units, and out of range.
    let mut scene = Scene::new("signon", 4);
    let places = (1..).zip([384.0, 640.0, 1100.0, 1900.0]);
    scene.step(places.map(|(n, x)| request(n, "move", [Value::Vector(vec3(x, 128.0, 24.0))])));
    scene.step([request(1, "see", [Value::Float(2.0)])]);
    let mut reach = |audience: f32, dimensions: f32| {
        scene.step([request(1, "multicast", [audience, dimensions].map(Value::Float))]);
        let how = |to| match scene.packet(to) {
            packet if !packet.reliable.is_empty() => 'R',
            packet if !packet.datagram.is_empty() => 'd',
            _ => '-',
        };
        (1..=4).map(how).collect::<String>()
    };
    let audiences = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0].map(|audience| reach(audience, 255.0));
    assert_eq!(audiences, ["dddd", "ddd-", "d---", "RRRR", "RRR-", "R---", "d---", "R---"]);
    assert_eq!([reach(0.0, 1.0), reach(6.0, 1.0)], ["-ddd", "d---"]);
}

#[test]
fn msg_entity_is_refused_outside_send_entity() {
    let mut scene = Scene::new("signon", 1);
    scene.step([request(1, "stray", [])]);
    assert!(scene.error().starts_with("WriteByte: MSG_ENTITY can be written only by SendEntity"));
}

#[test]
fn a_sent_entitys_animation_is_sent_until_it_is_steady_and_a_reused_slot_starts_afresh() {
    let mut scene = Scene::new("signon", 1);
    let mut lines = Vec::new();
    for step in 0..5 {
        scene.step((step % 4 == 0).then(|| request(1, "dancer", [])));
        let states = scene.packet(1).animation.iter().map(|(entity, state)| {
            format!("{} plays {} at {:.2}", entity.get(), state.sequence, state.framerate)
        });
        lines.push(format!("step {step}: [{}]", states.collect::<Vec<_>>().join(", ")));
    }
    assert_snapshot!(lines.join("\n"), @"
    step 0: [35 plays 4 at 0.00]
    step 1: [35 plays 4 at 2.00]
    step 2: []
    step 3: []
    step 4: [35 plays 4 at 0.00]
    ");
}
