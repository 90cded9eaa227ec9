//! Loss, overflow and ordinary entities.

use insta::assert_snapshot;
use qs_network::Terms;

use crate::game::{Edit, Script};
use crate::scene::{FAR, P1, Scene};

/// An update of the test game takes this much room.
const UPDATE: usize = Terms::ENTRY + 2;
const AMPLE: usize = 1000;

fn unseen_player() -> Scene {
    let mut scene = Scene::new(1);
    scene.edit(P1.entity(), [Edit::NoDrawTo(Some(P1.entity()))]);
    scene
}

fn packet(scene: &mut Scene, sequence: u32, room: usize) {
    scene.network.set_terms(P1, Terms::new(sequence, room));
    scene.frame(&sequence.to_string());
}

#[test]
fn the_bits_of_a_lost_packet_are_sent_again_and_those_of_an_acknowledged_one_are_not() {
    let mut scene = unseen_player();
    let lamp = scene.spawn(0, []);
    packet(&mut scene, 1, AMPLE);
    scene.network.acknowledge(P1, 1);
    for (sequence, bits) in [(2, 1.0), (3, 2.0), (4, 4.0)] {
        scene.edit(lamp, [Edit::Flag(bits)]);
        packet(&mut scene, sequence, AMPLE);
    }
    scene.network.acknowledge(P1, 4);
    packet(&mut scene, 5, AMPLE);
    scene.network.acknowledge(P1, 5);
    packet(&mut scene, 6, AMPLE);
    assert_snapshot!(scene.transcript(), @r"
    1: 2=all -> +2
    2: 2=1 -> +2
    3: 2=2 -> +2
    4: 2=4 -> +2
    5: 2=3 -> +2
    6: -> nothing
    ");
}

#[test]
fn low_and_high_bits_that_are_owed_go_together_and_once() {
    let mut scene = unseen_player();
    let lamp = scene.spawn(0, []);
    packet(&mut scene, 1, AMPLE);
    scene.network.acknowledge(P1, 1);
    for (sequence, bits) in
        [(2, 128.0), (3, 257.0), (4, 0.0), (5, 2.0), (6, 4.0), (7, 0.0), (8, 0.0)]
    {
        scene.edit(lamp, [Edit::Flag(bits)]);
        packet(&mut scene, sequence, AMPLE);
        if let 4 | 5 | 7 = sequence {
            scene.network.acknowledge(P1, sequence);
        }
    }
    assert_snapshot!(scene.transcript(), @r"
    1: 2=all -> +2
    2: 2=128 -> +2
    3: 2=257 -> +2
    4: -> nothing
    5: 2=387 -> +2
    6: 2=4 -> +2
    7: -> nothing
    8: 2=4 -> +2
    ");
}

#[test]
fn a_lost_removal_is_made_again_before_the_slot_is_sent_whole() {
    let mut scene = unseen_player();
    let lamp = scene.spawn(0, []);
    for (sequence, room) in [(1, 0), (2, FAR), (3, 0), (4, 0)] {
        scene.edit(lamp, [Edit::Put(room)]);
        packet(&mut scene, sequence, AMPLE);
        if sequence != 2 {
            scene.network.acknowledge(P1, sequence);
        }
    }
    assert_snapshot!(scene.transcript(), @r"
    1: 2=all -> +2
    2: -> -2
    3: 2=all -> +2
    4: 2=all -> -2 +2
    ");
}

#[test]
fn a_packet_that_is_never_acknowledged_counts_as_lost_after_64_more() {
    let mut scene = unseen_player();
    scene.spawn(0, []);
    (1..=66).for_each(|sequence| packet(&mut scene, sequence, AMPLE));
    let sent: Vec<_> = scene.transcript().lines().filter(|line| line.contains('+')).collect();
    assert_eq!(sent, ["1: 2=all -> +2", "65: 2=all -> +2"]);
}

#[test]
fn entities_that_change_faster_than_packets_carry_them_take_turns_after_the_viewer() {
    let mut scene = Scene::new(1);
    scene.edit(P1.entity(), [Edit::OnSend(Script::doing([]))]);
    let mut entities = vec![P1.entity()];
    entities.extend((0..5).map(|_| scene.spawn(0, [])));
    for sequence in 1..=4 {
        let bit = (1 << sequence) as f32;
        entities.iter().for_each(|&entity| scene.edit(entity, [Edit::Flag(bit)]));
        packet(&mut scene, sequence, 3 * UPDATE);
        scene.network.acknowledge(P1, sequence);
    }
    assert_snapshot!(scene.transcript(), @r"
    1: 1=all 2=all 3=all 4=all -> +1 +2 +3
    2: 1=4 4=all 5=all 6=all -> +1 +4 +5
    3: 1=8 6=all 2=12 3=12 -> +1 +6 +2
    4: 1=16 3=28 4=24 5=24 -> +1 +3 +4
    ");
}

#[test]
fn a_long_update_gets_a_packet_to_itself_and_one_past_the_limit_is_reported() {
    let mut scene = unseen_player();
    scene.spawn(0, []);
    scene.spawn(0, [Edit::Pad(Terms::MAX_UPDATE - 2)]);
    let too_long = scene.spawn(0, [Edit::Pad(Terms::MAX_UPDATE - 1)]);
    packet(&mut scene, 1, AMPLE);
    packet(&mut scene, 2, AMPLE);
    assert_snapshot!(scene.transcript(), @r"
    1: 2=all 3=all -> +2
    2: 3=all 4=all -> +3
    ");
    assert!(scene.network.oversized(P1).eq([(too_long, Terms::MAX_UPDATE + 1)]));
}

#[test]
fn ordinary_entities_are_shown_by_the_same_rules_of_sight() {
    let mut scene = Scene::new(1);
    let ordinary = || Edit::OnSend(None);
    scene.spawn(0, [ordinary(), Edit::OnCustomize(Script::doing([]))]);
    scene.spawn(0, [ordinary(), Edit::OnCustomize(Script::refusing())]);
    scene.spawn(FAR, [ordinary()]);
    scene.spawn(0, [ordinary(), Edit::NoDrawTo(Some(P1.entity()))]);
    scene.spawn(0, []);
    packet(&mut scene, 1, AMPLE);
    let mut terms = Terms::new(2, AMPLE);
    terms.runs_csqc = false;
    scene.network.set_terms(P1, terms);
    scene.frame("no program");
    assert_snapshot!(scene.transcript(), @r"
    1: show 1 ask 2 show 2 ask 3 6=all -> +6
    no program: show 1 ask 2 show 2 ask 3 show 6 -> nothing
    ");
}
