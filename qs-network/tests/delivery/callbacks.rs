//! When callbacks run, and what becomes of the changes that they make in mid-frame.

use insta::assert_snapshot;
use qs_network::{EntityId, SendFlags};

use crate::game::Edit::*;
use crate::game::{Call, Script};
use crate::scene::{FAR, P1, P2, Scene};

fn entity(number: u32) -> EntityId {
    EntityId::new(number).unwrap()
}

#[test]
fn customize_runs_first_for_every_live_entity_seen_or_not_sending_or_not() {
    let mut scene = Scene::new(1);
    let asks = || OnCustomize(Script::doing([]));
    scene.spawn(0, [asks()]);
    scene.spawn(FAR, [asks()]);
    scene.spawn(0, [asks(), OnSend(None)]);
    scene.spawn(0, [asks(), Free]);
    scene.frame("new");
    scene.frame("unchanged");
    assert_snapshot!(scene.transcript(), @r"
    new: ask 2 ask 3 ask 4 2=all -> +2
    unchanged: ask 2 ask 3 ask 4 -> nothing
    ");
}

#[test]
fn a_false_customize_hides_the_entity_from_that_viewer_alone() {
    let mut scene = Scene::new(2);
    let not_for =
        |viewer: u8| OnCustomize(Some(Script { refuses: 1 << viewer, ..Script::default() }));
    let lamp = scene.spawn(0, [not_for(2)]);
    scene.frame("not 2");
    scene.edit(lamp, [not_for(1)]);
    scene.frame("not 1");
    scene.edit(lamp, [OnCustomize(None)]);
    scene.frame("all");
    assert_snapshot!(scene.transcript(), @r"
    not 2, p1: ask 3 3=all -> +3
    not 2, p2: ask 3 -> nothing
    not 1, p1: ask 3 -> -3
    not 1, p2: ask 3 3=all -> +3
    all, p1: 3=all -> +3
    all, p2: -> nothing
    ");
}

#[test]
fn an_entity_is_judged_as_its_own_customize_leaves_it() {
    let mut scene = Scene::new(1);
    scene.spawn(FAR, [OnCustomize(Script::doing([(entity(2), Put(0))]))]);
    scene.frame("new");
    assert_snapshot!(scene.transcript(), @"new: ask 2 2=all -> +2");
}

#[test]
fn a_change_counts_for_later_entities_at_once_and_for_earlier_ones_next_time() {
    let mut scene = Scene::new(1);
    let [earlier, mover, later] = [0, 0, 0].map(|room| scene.spawn(room, []));
    scene.frame("new");
    scene.edit(mover, [OnCustomize(Script::doing([(earlier, Put(FAR)), (later, Put(FAR))]))]);
    scene.frame("3 moves both");
    scene.frame("next");
    assert_snapshot!(scene.transcript(), @r"
    new: 2=all 3=all 4=all -> +2 +3 +4
    3 moves both: ask 3 -> -4
    next: ask 3 -> -2
    ");
}

#[test]
fn the_pvs_is_fixed_before_any_callback_runs() {
    let mut scene = Scene::new(1);
    scene.spawn(0, [OnSend(None), OnCustomize(Script::doing([(P1.entity(), Put(FAR))]))]);
    scene.spawn(0, []);
    scene.frame("the player is moved");
    scene.frame("next");
    assert_snapshot!(scene.transcript(), @r"
    the player is moved: ask 2 3=all -> +3
    next: ask 2 -> -3
    ");
}

#[test]
fn dimension_see_is_read_as_callbacks_leave_it() {
    let mut scene = Scene::new(1);
    let [_, blinder, _] = [0, 0, 0].map(|room| scene.spawn(room, []));
    scene.frame("new");
    scene.edit(blinder, [OnCustomize(Script::doing([(P1.entity(), See(0))]))]);
    scene.frame("blinded");
    assert_snapshot!(scene.transcript(), @r"
    new: 2=all 3=all 4=all -> +2 +3 +4
    blinded: ask 3 -> -3 -4
    ");
}

#[test]
fn an_entity_spawned_by_a_callback_waits_for_the_next_packet() {
    let mut scene = Scene::new(2);
    let spawn_two = [4, 5].map(|it| [(entity(it), Spawn), (entity(it), Put(0))]).concat();
    scene.spawn(0, [OnSend(None), OnCustomize(Script::doing(spawn_two))]);
    scene.spawn(0, [Free]);
    scene.frame("new");
    assert_snapshot!(scene.transcript(), @r"
    new, p1: ask 3 -> nothing
    new, p2: ask 3 4=all 5=all -> +4 +5
    ");
}

#[test]
fn an_entity_freed_before_its_turn_is_not_called() {
    let mut scene = Scene::new(1);
    let [first, flagged, unchanged] = [0, 0, 0].map(|room| scene.spawn(room, []));
    scene.frame("new");
    scene.edit(first, [OnSend(Script::doing([(flagged, Free), (unchanged, Free)])), Flag(1.0)]);
    scene.edit(flagged, [Flag(1.0)]);
    scene.frame("2 frees both");
    scene.frame("next");
    assert_snapshot!(scene.transcript(), @r"
    new: 2=all 3=all 4=all -> +2 +3 +4
    2 frees both: 2=1 -> +2 -3
    next: -> -4
    ");
}

#[test]
fn flags_written_during_one_packet_reach_no_later_viewer_in_that_frame() {
    let mut scene = Scene::new(2);
    let [first, second] = [0, 0].map(|room| scene.spawn(room, []));
    scene.frame("new");
    scene.edit(first, [OnSend(Script::doing([(second, Flag(8.0))])), Flag(1.0)]);
    scene.frame("3 flags 4");
    scene.frame("next");
    assert_snapshot!(scene.transcript(), @r"
    new, p1: 3=all 4=all -> +3 +4
    new, p2: 3=all 4=all -> +3 +4
    3 flags 4, p1: 3=1 -> +3
    3 flags 4, p2: 3=1 -> +3
    next, p1: 4=8 -> +4
    next, p2: 4=8 -> +4
    ");
}

#[test]
fn setsendneeded_inside_sendentity_reaches_a_later_entity_now_and_itself_next_time() {
    let mut scene = Scene::new(1);
    let [first, second] = [FAR, 0].map(|room| scene.spawn(room, []));
    scene.frame("new");
    let both = Script::doing([(first, Needed(2, None)), (second, Needed(4, None))]);
    scene.edit(first, [OnSend(both), Put(0)]);
    scene.frame("2 enters");
    scene.frame("next");
    assert_snapshot!(scene.transcript(), @r"
    new: 3=all -> +3
    2 enters: 2=all 3=4 -> +2 +3
    next: 2=2 3=4 -> +2 +3
    ");
}

#[test]
fn the_first_error_ends_the_frame() {
    let mut scene = Scene::new(2);
    let broken = scene.spawn(0, [OnSend(Some(Script { fails: true, ..Script::default() }))]);
    scene.spawn(0, []);
    let failed = Call::Send(broken, P1, SendFlags::ALL);
    assert_eq!(scene.network.frame(&mut scene.game, [P1, P2]), Err(failed));
    assert_eq!(scene.game.calls, [Call::Begin(P1), failed]);
    assert_eq!(scene.network.updates(P1).len(), 0);
}
