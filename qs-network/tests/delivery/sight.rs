//! The rules of sight. Each verdict is also checked against what delivery leaves the viewer holding.

use insta::assert_snapshot;

use crate::game::Edit::*;
use crate::game::Script;
use crate::scene::{FAR, P1, P2, Scene};

#[test]
fn a_free_slot_is_never_seen() {
    let mut scene = Scene::new(1);
    let freed = scene.spawn(0, [Free]);
    assert_snapshot!(scene.verdicts(P1, &[freed]), @"2: the slot is free");
}

#[test]
fn an_entity_is_seen_if_it_touches_any_leaf_of_the_pvs() {
    let mut scene = Scene::new(1);
    scene.edit(P1.entity(), [Put(4)]);
    let all = [scene.spawn(3, []), scene.spawn(2, []), scene.spawn(1, [Stretch(3)])];
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    2: seen
    3: outside the PVS
    4: seen
    ");
}

#[test]
fn the_leaves_of_the_last_link_count_and_not_the_origin() {
    let mut scene = Scene::new(1);
    let never_linked = scene.spawn(0, [Free, Spawn]);
    let all = [never_linked, scene.spawn(0, [Shift(FAR)]), scene.spawn(FAR, [Shift(0)])];
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    2: outside the PVS
    3: seen
    4: outside the PVS
    ");
}

#[test]
fn more_than_32_leaves_pass_every_pvs_test() {
    let mut scene = Scene::new(1);
    let all = [32, 33, 40].map(|leaves| scene.spawn(FAR, [Stretch(leaves)]));
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    2: outside the PVS
    3: seen
    4: seen
    ");
}

#[test]
fn the_pvs_is_taken_at_the_eye() {
    let mut scene = Scene::new(1);
    scene.edit(P1.entity(), [Lean(FAR)]);
    let all = [scene.spawn(0, []), scene.spawn(FAR, [])];
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    2: outside the PVS
    3: seen
    ");
}

#[test]
fn view2_adds_the_pvs_at_its_plain_origin() {
    let mut scene = Scene::new(1);
    let camera = scene.spawn(4, [Lean(3)]);
    scene.edit(P1.entity(), [View2(Some(camera))]);
    let all = [0, 4, FAR].map(|room| scene.spawn(room, []));
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    3: seen
    4: seen
    5: outside the PVS
    ");
}

#[test]
fn a_viewer_that_is_its_own_view2_gains_no_second_pvs() {
    let mut scene = Scene::new(1);
    scene.edit(P1.entity(), [Lean(FAR), View2(Some(P1.entity()))]);
    let at_its_feet = scene.spawn(0, []);
    assert_snapshot!(scene.verdicts(P1, &[at_its_feet]), @"2: outside the PVS");
}

#[test]
fn the_viewer_and_its_view2_are_seen_wherever_and_in_whatever_dimension() {
    let mut scene = Scene::new(2);
    let camera = scene.spawn(FAR, [Shift(0), Seen(0), ViewModelFor(Some(P2.entity()))]);
    scene.edit(P1.entity(), [OnSend(Script::doing([])), Stretch(0), Seen(0), View2(Some(camera))]);
    assert_snapshot!(scene.verdicts(P1, &[P1.entity(), camera]), @r"
    1: seen
    3: seen
    ");
    assert_snapshot!(scene.verdicts(P2, &[P1.entity(), camera]), @r"
    1: outside the PVS
    3: in no dimension that the viewer sees
    ");
}

#[test]
fn an_entity_is_exempt_only_while_it_is_the_view2() {
    let mut scene = Scene::new(1);
    let camera = scene.spawn(0, [Seen(0)]);
    for (label, view2) in [("before", None), ("during", Some(camera)), ("after", None)] {
        scene.edit(P1.entity(), [View2(view2)]);
        scene.frame(label);
    }
    assert_snapshot!(scene.transcript(), @r"
    before: -> nothing
    during: 2=all -> +2
    after: -> -2
    ");
}

#[test]
fn a_view_model_is_seen_by_its_owner_anywhere_and_by_no_other_whatever_its_flags() {
    let mut scene = Scene::new(2);
    let owned = || ViewModelFor(Some(P1.entity()));
    let all = [scene.spawn(FAR, [owned()]), scene.spawn(0, [owned(), Pvs(3), Effects(8192)])];
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    3: seen
    4: seen
    ");
    assert_snapshot!(scene.verdicts(P2, &all), @r"
    3: the view model of entity 1
    4: the view model of entity 1
    ");
}

#[test]
fn nodepthtest_alone_of_the_effects_skips_the_pvs() {
    let mut scene = Scene::new(1);
    let all = [8192 | 8, !8192].map(|effects| scene.spawn(FAR, [Effects(effects)]));
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    2: seen
    3: outside the PVS
    ");
}

#[test]
fn pvsflags_skip_the_pvs_when_their_low_bits_are_3() {
    let mut scene = Scene::new(1);
    let all = [3, 128 | 3, 1, 4].map(|flags| scene.spawn(FAR, [Pvs(flags)]));
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    2: seen
    3: seen
    4: outside the PVS
    5: outside the PVS
    ");
}

#[test]
fn usephs_tests_origin_against_origin_and_not_boxes_or_eyes() {
    let mut scene = Scene::new(1);
    scene.edit(P1.entity(), [Lean(FAR)]);
    let all = [2, 3].map(|room| scene.spawn(FAR, [Pvs(2), Shift(room)]));
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    2: seen
    3: outside the PHS
    ");
    scene.edit(P1.entity(), [Shift(5)]);
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    2: outside the PHS
    3: seen
    ");
}

#[test]
fn usephs_never_culls_without_a_phs() {
    let mut scene = Scene::new(1);
    scene.game.has_phs = false;
    let siren = scene.spawn(FAR, [Pvs(2)]);
    assert_snapshot!(scene.verdicts(P1, &[siren]), @"2: seen");
}

#[test]
fn the_end_of_a_tag_chain_stands_in_for_the_entity_but_its_flags_do_not() {
    let mut scene = Scene::new(1);
    let [near, far] = [scene.spawn(0, []), scene.spawn(FAR, [Pvs(3)])];
    let on_near = scene.spawn(FAR, [Tag(Some(near))]);
    let all = [on_near, scene.spawn(FAR, [Tag(Some(on_near))]), scene.spawn(0, [Tag(Some(far))])];
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    4: seen
    5: seen
    6: attached to entity 3, outside the PVS
    ");
    scene.edit(near, [Put(FAR)]);
    assert_snapshot!(scene.verdicts(P1, &all[1..2]), @"5: attached to entity 2, outside the PVS");
}

#[test]
fn a_tag_chain_is_followed_for_ten_links_so_a_loop_ends() {
    let mut scene = Scene::new(1);
    let mut chain = vec![scene.spawn(0, [])];
    for link in 0..11 {
        chain.push(scene.spawn(FAR, [Tag(Some(chain[link]))]));
    }
    let ring = scene.spawn(0, []);
    scene.edit(ring, [Tag(Some(ring))]);
    assert_snapshot!(scene.verdicts(P1, &[chain[10], chain[11], ring]), @r"
    12: seen
    13: attached to entity 3, outside the PVS
    14: seen
    ");
}

#[test]
fn a_tag_chain_passes_at_the_viewer_or_its_view_model_and_fails_at_anothers() {
    let mut scene = Scene::new(2);
    scene.edit(P1.entity(), [Stretch(0)]);
    let gun = scene.spawn(0, [ViewModelFor(Some(P1.entity()))]);
    let all = [P1.entity(), gun].map(|parent| scene.spawn(FAR, [Tag(Some(parent))]));
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    4: seen
    5: seen
    ");
    assert_snapshot!(scene.verdicts(P2, &all), @r"
    4: attached to entity 1, outside the PVS
    5: attached to entity 3, another's view model
    ");
}

#[test]
fn nodrawtoclient_hides_an_entity_from_that_viewer_even_the_viewer_itself() {
    let mut scene = Scene::new(2);
    let all = [P1.entity(), scene.spawn(0, [])];
    for entity in all {
        scene.edit(entity, [OnSend(Script::doing([])), NoDrawTo(Some(P1.entity()))]);
    }
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    1: nodrawtoclient names the viewer
    3: nodrawtoclient names the viewer
    ");
    assert_snapshot!(scene.verdicts(P2, &all), @r"
    1: seen
    3: seen
    ");
}

#[test]
fn drawonlytoclient_hides_an_entity_from_the_others_and_lifts_no_other_rule() {
    let mut scene = Scene::new(2);
    let all = [0, FAR].map(|room| scene.spawn(room, [DrawOnlyTo(Some(P1.entity()))]));
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    3: seen
    4: outside the PVS
    ");
    assert_snapshot!(scene.verdicts(P2, &all[..1]), @"3: drawonlytoclient names entity 1");
}

#[test]
fn dimension_see_must_share_a_bit_with_dimension_seen_or_dimension_ghost() {
    let mut scene = Scene::new(1);
    scene.edit(P1.entity(), [See(1)]);
    let all =
        [(3, 0), (4, 1), (2, 4)].map(|(seen, ghost)| scene.spawn(0, [Seen(seen), Ghost(ghost)]));
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    2: seen
    3: seen
    4: in no dimension that the viewer sees
    ");
}

#[test]
fn undeclared_dimensions_read_as_255() {
    let mut scene = Scene::new(2);
    scene.edit(P2.entity(), [See(256)]);
    let all = [scene.spawn(0, []), scene.spawn(0, [Seen(128)]), scene.spawn(0, [Seen(256)])];
    assert_snapshot!(scene.verdicts(P1, &all), @r"
    3: seen
    4: seen
    5: in no dimension that the viewer sees
    ");
    assert_snapshot!(scene.verdicts(P2, &all[..1]), @"3: in no dimension that the viewer sees");
}
