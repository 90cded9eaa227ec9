//! What a frame keeps, sends, removes and clears.

use insta::assert_snapshot;
use qs_network::{SendFlags, Update};

use crate::game::Edit::*;
use crate::game::{Call, Script};
use crate::scene::{FAR, P1, P2, Scene};

#[test]
fn an_entity_that_a_viewer_lacks_is_sent_with_every_bit() {
    let mut scene = Scene::new(1);
    scene.spawn(0, [Flag(2.0)]);
    scene.frame("new");
    assert_eq!(SendFlags::ALL.pieces(), [16_777_215; 3]);
    assert_snapshot!(scene.transcript(), @"new: 2=all -> +2");
}

#[test]
fn an_update_is_what_the_function_wrote_for_that_entity_and_viewer() {
    let mut scene = Scene::new(2);
    scene.spawn(0, [OnSend(Script::refusing())]);
    let entity = scene.spawn(1, []);
    scene.frame("new");
    assert!(scene.network.updates(P1).eq([Update::Send { entity, data: &[1, 2] }]));
    assert!(scene.network.updates(P2).eq([Update::Send { entity, data: &[1, 5] }]));
}

#[test]
fn a_held_entity_is_sent_with_its_changed_bits_and_passed_over_with_none() {
    let mut scene = Scene::new(1);
    let lamp = scene.spawn(0, []);
    scene.frame("new");
    scene.edit(lamp, [Flag(5.0)]);
    scene.frame("changed");
    scene.frame("unchanged");
    assert_snapshot!(scene.transcript(), @r"
    new: 2=all -> +2
    changed: 2=5 -> +2
    unchanged: -> nothing
    ");
}

#[test]
fn bits_arrive_in_three_pieces_of_24() {
    let mut scene = Scene::new(1);
    let lamp = scene.spawn(0, []);
    scene.frame("new");
    for flags in [8_388_608.0, 25_165_824.0, 2f32.powi(48), 2f32.powi(71), -1.0, -2.0, 6.75, 0.5] {
        scene.edit(lamp, [Flag(flags)]);
        scene.frame(&format!("{flags:e}"));
    }
    assert_snapshot!(scene.transcript(), @r"
    new: 2=all -> +2
    8.388608e6: 2=8388608 -> +2
    2.5165824e7: 2=8388608/1/0 -> +2
    2.8147498e14: 2=0/0/1 -> +2
    2.3611832e21: 2=0/0/8388608 -> +2
    -1e0: 2=all -> +2
    -2e0: 2=16777214/16777215/16777215 -> +2
    6.75e0: 2=6 -> +2
    5e-1: -> nothing
    ");
}

#[test]
fn every_watcher_keeps_bits_whether_or_not_it_is_sent_a_packet() {
    let mut scene = Scene::new(2);
    let lamp = scene.spawn(0, []);
    scene.frame("new");
    scene.edit(lamp, [Flag(1.0)]);
    scene.frame_for("1", &[P1]);
    assert_eq!(scene.network.updates(P2).len(), 0);
    scene.edit(lamp, [Flag(4.0)]);
    scene.frame_for("4", &[]);
    scene.edit(lamp, [Flag(8.0)]);
    scene.frame("8");
    assert_snapshot!(scene.transcript(), @r"
    new, p1: 3=all -> +3
    new, p2: 3=all -> +3
    1, p1: 3=1 -> +3
    8, p1: 3=12 -> +3
    8, p2: 3=13 -> +3
    ");
}

#[test]
fn only_watchers_get_packets_and_only_one_each() {
    let mut scene = Scene::new(2);
    scene.spawn(0, []);
    scene.network.unwatch(P1);
    scene.frame_for("new", &[P2, P1, P2]);
    assert_eq!([P1, P2].map(|viewer| scene.network.is_watching(viewer)), [false, true]);
    assert_snapshot!(scene.transcript(), @"new, p2: 3=all -> +3");
}

#[test]
fn each_packet_starts_with_the_moment_to_hand_over_precaches() {
    let mut scene = Scene::new(2);
    let lamp = scene.spawn(0, [OnCustomize(Script::doing([]))]);
    scene.network.frame(&mut scene.game, [P1, P2]).unwrap();
    let packet =
        |to| [Call::Begin(to), Call::Customize(lamp, to), Call::Send(lamp, to, SendFlags::ALL)];
    assert_eq!(scene.game.calls, [packet(P1), packet(P2)].concat());
}

#[test]
fn updates_and_removals_come_in_entity_order() {
    let mut scene = Scene::new(1);
    let [a, b, c] = [FAR, 0, FAR].map(|room| scene.spawn(room, []));
    scene.frame("new");
    scene.edit(c, [Put(0)]);
    scene.edit(b, [Put(FAR)]);
    scene.edit(a, [Put(0)]);
    scene.frame("swapped");
    assert_snapshot!(scene.transcript(), @r"
    new: 3=all -> +3
    swapped: 2=all 4=all -> +2 -3 +4
    ");
}

#[test]
fn an_entity_that_leaves_sight_is_removed_then_sent_whole() {
    let mut scene = Scene::new(1);
    let lamp = scene.spawn(0, []);
    scene.frame("near");
    scene.edit(lamp, [Put(FAR)]);
    scene.frame("it leaves");
    scene.edit(P1.entity(), [Put(FAR)]);
    scene.frame("the player follows");
    assert_snapshot!(scene.transcript(), @r"
    near: 2=all -> +2
    it leaves: -> -2
    the player follows: 2=all -> +2
    ");
}

#[test]
fn a_false_result_removes_a_held_entity_and_is_asked_again_with_every_bit() {
    let mut scene = Scene::new(1);
    let lamp = scene.spawn(0, []);
    scene.frame("new");
    scene.edit(lamp, [OnSend(Script::refusing())]);
    scene.frame("unchanged");
    scene.edit(lamp, [Flag(2.0)]);
    scene.frame("refused");
    scene.frame("again");
    assert_snapshot!(scene.transcript(), @r"
    new: 2=all -> +2
    unchanged: -> nothing
    refused: 2=2 -> -2
    again: 2=all -> nothing
    ");
}

#[test]
fn noremove_keeps_an_unseen_entity_and_its_bits_until_the_flag_goes() {
    let mut scene = Scene::new(1);
    let lamp = scene.spawn(0, [Pvs(128)]);
    scene.frame("new");
    scene.edit(lamp, [Put(FAR), Flag(1.0)]);
    scene.frame("away");
    scene.edit(lamp, [Put(0), Flag(4.0)]);
    scene.frame("back");
    scene.edit(lamp, [Put(FAR)]);
    scene.frame("away");
    scene.edit(lamp, [Pvs(0)]);
    scene.frame("no flag");
    assert_snapshot!(scene.transcript(), @r"
    new: 2=all -> +2
    away: -> nothing
    back: 2=5 -> +2
    away: -> nothing
    no flag: -> -2
    ");
}

#[test]
fn noremove_keeps_an_entity_that_refuses_and_asks_it_again_with_every_bit() {
    let mut scene = Scene::new(1);
    let lamp = scene.spawn(0, [Pvs(128)]);
    scene.frame("new");
    scene.edit(lamp, [OnSend(Script::refusing()), Flag(2.0)]);
    scene.frame("refused");
    scene.frame("again");
    assert_eq!(scene.held(P1), [2]);
    assert_snapshot!(scene.transcript(), @r"
    new: 2=all -> +2
    refused: 2=2 -> nothing
    again: 2=all -> nothing
    ");
}

#[test]
fn losing_the_function_removes_an_entity_unless_it_has_noremove() {
    let mut scene = Scene::new(1);
    let both = [0, 128].map(|flags| scene.spawn(0, [Pvs(flags)]));
    scene.frame("new");
    both.into_iter().for_each(|it| scene.edit(it, [OnSend(None), Flag(1.0)]));
    scene.frame("lost");
    both.into_iter().for_each(|it| scene.edit(it, [OnSend(Script::doing([])), Flag(2.0)]));
    scene.frame("regained");
    assert_snapshot!(scene.transcript(), @r"
    new: 2=all 3=all -> +2 +3
    lost: -> -2
    regained: 2=all 3=3 -> +2 +3
    ");
}

#[test]
fn a_freed_entity_is_removed_even_if_it_had_noremove() {
    let mut scene = Scene::new(1);
    let lamp = scene.spawn(0, [Pvs(128)]);
    scene.frame("new");
    scene.edit(lamp, [Free]);
    scene.frame("freed");
    assert_snapshot!(scene.transcript(), @r"
    new: 2=all -> +2
    freed: -> -2
    ");
}

#[test]
fn a_slot_freed_and_filled_between_packets_stays_held() {
    let mut scene = Scene::new(1);
    let [a, b] = [0, 0].map(|room| scene.spawn(room, []));
    scene.frame("new");
    scene.edit(a, [Free, Spawn, Put(0)]);
    scene.edit(b, [Free, Spawn, Put(0), Flag(4.0)]);
    scene.frame("replaced");
    assert_eq!(scene.held(P1), [2, 3]);
    assert_snapshot!(scene.transcript(), @r"
    new: 2=all 3=all -> +2 +3
    replaced: 3=4 -> +3
    ");
}

#[test]
fn an_entity_reported_as_spawned_is_sent_whole_once_to_each_holder_of_its_slot() {
    let mut scene = Scene::new(2);
    let slot = scene.spawn(0, []);
    scene.frame("new");
    scene.edit(slot, [Free, Spawn, Put(0)]);
    scene.game.changes.spawned(slot);
    scene.frame_for("replaced", &[P1]);
    scene.frame("later");
    assert_snapshot!(scene.transcript(), @r"
    new, p1: 3=all -> +3
    new, p2: 3=all -> +3
    replaced, p1: 3=all -> +3
    later, p1: -> nothing
    later, p2: 3=all -> +3
    ");
}

#[test]
fn send_flags_is_cleared_up_to_the_highest_flagged_entity_and_no_further() {
    let mut scene = Scene::new(1);
    let [low, middle, high] = [0, 0, 0].map(|room| scene.spawn(room, []));
    scene.frame("new");
    let flag_all = Script::doing([(low, Flag(2.0)), (middle, Flag(4.0)), (high, Flag(8.0))]);
    scene.edit(middle, [OnSend(flag_all), Flag(1.0)]);
    scene.frame("3 flags all");
    assert_eq!([low, middle, high].map(|it| scene.send_flags(it)), [0.0, 0.0, 8.0]);
    scene.frame("next");
    assert_snapshot!(scene.transcript(), @r"
    new: 2=all 3=all 4=all -> +2 +3 +4
    3 flags all: 3=1 -> +3
    next: 4=8 -> +4
    ");
}

#[test]
fn the_flags_of_an_unseen_entity_are_cleared_but_a_free_slot_has_none_to_keep() {
    let mut scene = Scene::new(1);
    let unseen = scene.spawn(FAR, [Flag(0.5)]);
    let free = scene.spawn(0, [Flag(2.0), Free]);
    scene.frame("new");
    assert_eq!([unseen, free].map(|it| scene.send_flags(it)), [0.0, 2.0]);
}

#[test]
fn a_changed_version_gets_every_bit_once_the_clearing_reaches_it() {
    let mut scene = Scene::new(1);
    let [low, lamp, high] = [0, 0, 0].map(|room| scene.spawn(room, []));
    scene.frame("new");
    scene.edit(lamp, [Version(7)]);
    scene.frame("version alone");
    scene.edit(low, [Flag(1.0)]);
    scene.frame("lower flagged");
    scene.edit(high, [Flag(1.0)]);
    scene.frame("higher flagged");
    assert_eq!((scene.send_flags(lamp), scene.game.entities[lamp.index()].count), (-1.0, 7));
    scene.frame("next");
    scene.frame("and next");
    assert_snapshot!(scene.transcript(), @r"
    new: 2=all 3=all 4=all -> +2 +3 +4
    version alone: -> nothing
    lower flagged: 2=1 -> +2
    higher flagged: 4=1 -> +4
    next: 3=all -> +3
    and next: -> nothing
    ");
}

#[test]
fn a_count_that_freeing_raised_is_compared_like_any_other() {
    let mut scene = Scene::new(1);
    let freed = scene.spawn(0, [Free]);
    scene.spawn(0, [Flag(1.0)]);
    scene.frame("new");
    assert_eq!((scene.send_flags(freed), scene.game.entities[freed.index()].count), (-1.0, 1));
}

#[test]
fn nothing_is_kept_or_cleared_until_a_viewer_watches() {
    let mut scene = Scene::new(1);
    scene.network.unwatch(P1);
    let lamp = scene.spawn(0, [Flag(6.0)]);
    scene.frame("unwatched");
    assert_eq!(scene.send_flags(lamp), 6.0);
    scene.network.watch(P1);
    scene.frame("watched");
    assert_eq!(scene.send_flags(lamp), 0.0);
    assert_snapshot!(scene.transcript(), @"watched: 2=all -> +2");
}

#[test]
fn held_lists_in_order_what_was_sent_and_not_removed() {
    let mut scene = Scene::new(1);
    let [late, gone, _] = [FAR, 0, 0].map(|room| scene.spawn(room, []));
    scene.spawn(0, [OnSend(Script::refusing())]);
    assert_eq!(scene.held(P1), [0; 0]);
    scene.frame("new");
    assert_eq!(scene.held(P1), [3, 4]);
    scene.edit(late, [Put(0)]);
    scene.edit(gone, [Free]);
    scene.frame("changed");
    assert_eq!(scene.held(P1), [2, 4]);
}

#[test]
fn watching_twice_changes_nothing_but_watching_anew_starts_empty() {
    let mut scene = Scene::new(1);
    scene.spawn(0, []);
    scene.frame("new");
    scene.network.watch(P1);
    scene.frame("twice");
    scene.network.unwatch(P1);
    assert_eq!(scene.held(P1), [0; 0]);
    scene.network.watch(P1);
    scene.frame("anew");
    assert_snapshot!(scene.transcript(), @r"
    new: 2=all -> +2
    twice: -> nothing
    anew: 2=all -> +2
    ");
}

#[test]
fn setsendneeded_adds_bits_for_one_viewer_or_for_all() {
    let mut scene = Scene::new(2);
    let lamp = scene.spawn(0, []);
    scene.frame("new");
    scene.edit(lamp, [Needed(SendFlags::from_pieces([1, 2, 3]).bits(), Some(P2))]);
    scene.frame("for 2");
    scene.edit(lamp, [Needed(1, None), Needed(4, None)]);
    scene.frame("for all");
    assert_snapshot!(scene.transcript(), @r"
    new, p1: 3=all -> +3
    new, p2: 3=all -> +3
    for 2, p1: -> nothing
    for 2, p2: 3=1/2/3 -> +3
    for all, p1: 3=5 -> +3
    for all, p2: 3=5 -> +3
    ");
}

#[test]
fn bits_flagged_through_the_network_add_up_and_reach_every_holder_once() {
    let mut scene = Scene::new(2);
    let lamp = scene.spawn(0, []);
    scene.frame("new");
    [1, 4].into_iter().for_each(|bit| scene.network.flag(lamp, SendFlags::from_bits(bit)));
    scene.frame("flagged");
    scene.frame("after");
    assert_snapshot!(scene.transcript(), @r"
    new, p1: 3=all -> +3
    new, p2: 3=all -> +3
    flagged, p1: 3=5 -> +3
    flagged, p2: 3=5 -> +3
    after, p1: -> nothing
    after, p2: -> nothing
    ");
}

#[test]
fn send_flags_are_tested_across_all_three_pieces() {
    let [low, high, both] = [1, 1 << 71, 1 | 1 << 71].map(SendFlags::from_bits);
    assert!(both.contains(high) && !low.contains(both) && low.intersects(both));
    assert_eq!([both & high, low & high], [high, SendFlags::NONE]);
}
