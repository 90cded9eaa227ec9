//! The rules of animation, one test each.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qs_animation::{Animated, Animation, EntityId, Pose, State};

const PLAYER: EntityId = EntityId::new(1);
const OTHER: EntityId = EntityId::new(2);
const LAMP: EntityId = EntityId::new(7);

#[derive(Default)]
struct Game(BTreeMap<EntityId, Pose>);

impl Animated for Game {
    fn poses(&self, mut visit: impl FnMut(EntityId, Pose)) {
        self.0.iter().for_each(|(entity, pose)| visit(*entity, *pose));
    }
}

fn lamp(sequence: f32, time: f32) -> Game {
    Game([(LAMP, Pose::new(sequence, time))].into())
}

/// Samples each game at its time, and lists what a player who holds the lamp is sent.
fn sent(frames: impl IntoIterator<Item = (f64, Game)>) -> String {
    let mut animation = Animation::new();
    let mut text = String::new();
    for (now, game) in frames {
        animation.sample(&game, now);
        for (_, state) in animation.take(PLAYER, [LAMP]) {
            let State { sequence, time, framerate, animtime, .. } = state;
            writeln!(text, "{animtime}: sequence {sequence} time {time} rate {framerate:.6}")
                .unwrap();
        }
    }
    text
}

fn taken(animation: &mut Animation, viewer: EntityId, held: &[u16]) -> Vec<u16> {
    let states = animation.take(viewer, held.iter().copied().map(EntityId::new));
    states.iter().map(|(entity, _)| entity.get()).collect()
}

fn still(entities: &[u16]) -> Animation {
    let poses = entities.iter().map(|&number| (EntityId::new(number), Pose::new(0.0, 0.0)));
    let mut animation = Animation::new();
    animation.sample(&Game(poses.collect()), 1.0);
    animation
}

#[test]
fn a_first_sample_has_the_pose_the_servers_time_and_framerate_zero() {
    assert_snapshot!(sent([(3.97, lamp(4.0, 3.0))]), @"3.97: sequence 4 time 3 rate 0.000000");
}

#[test]
fn the_framerate_is_time_played_over_time_passed_since_the_last_sample() {
    assert_snapshot!(sent([(1.0, lamp(0.0, 0.0)), (1.5, lamp(0.0, 1.0)), (3.5, lamp(0.0, 2.0))]), @r"
    1: sequence 0 time 0 rate 0.000000
    1.5: sequence 0 time 1 rate 2.000000
    3.5: sequence 0 time 2 rate 0.500000
    ");
}

#[test]
fn a_new_sequence_is_sent_and_keeps_the_last_framerate() {
    assert_snapshot!(sent([(1.0, lamp(0.0, 0.0)), (2.0, lamp(0.0, 2.0)), (3.0, lamp(1.0, 4.0)), (4.0, lamp(2.0, 9.0))]), @r"
    1: sequence 0 time 0 rate 0.000000
    2: sequence 0 time 2 rate 2.000000
    3: sequence 1 time 4 rate 2.000000
    4: sequence 2 time 9 rate 2.000000
    ");
}

#[test]
fn a_time_that_goes_back_keeps_the_last_framerate() {
    assert_snapshot!(sent([(1.0, lamp(0.0, 0.0)), (2.0, lamp(0.0, 2.0)), (3.0, lamp(0.0, 0.5))]), @r"
    1: sequence 0 time 0 rate 0.000000
    2: sequence 0 time 2 rate 2.000000
    3: sequence 0 time 0.5 rate 2.000000
    ");
}

#[test]
fn a_server_time_that_goes_back_keeps_the_last_framerate() {
    assert_snapshot!(sent([(1.0, lamp(0.0, 0.0)), (2.0, lamp(0.0, 2.0)), (1.5, lamp(0.0, 3.0))]), @r"
    1: sequence 0 time 0 rate 0.000000
    2: sequence 0 time 2 rate 2.000000
    1.5: sequence 0 time 3 rate 2.000000
    ");
}

#[test]
fn a_sequence_that_stops_is_sent_once_with_framerate_zero() {
    let times = [(1.0, 0.0), (2.0, 1.0), (3.0, 1.0), (4.0, 1.0)];
    assert_snapshot!(sent(times.map(|(now, time)| (now, lamp(0.0, time)))), @r"
    1: sequence 0 time 0 rate 0.000000
    2: sequence 0 time 1 rate 1.000000
    3: sequence 0 time 1 rate 0.000000
    ");
}

#[test]
fn a_second_sample_at_the_same_time_takes_the_pose_and_keeps_the_framerate() {
    assert_snapshot!(sent([(1.0, Game::default()), (1.0, lamp(0.0, 0.0)), (2.0, lamp(0.0, 2.0)), (2.0, lamp(0.0, 2.0)), (2.0, lamp(5.0, 9.0)), (2.0, lamp(5.0, 10.0)), (3.0, lamp(5.0, 12.0))]), @r"
    1: sequence 0 time 0 rate 0.000000
    2: sequence 0 time 2 rate 2.000000
    2: sequence 5 time 9 rate 2.000000
    2: sequence 5 time 10 rate 2.000000
    ");
}

#[test]
fn held_entities_may_come_in_any_order() {
    let mut animation = still(&[2, 3, 4]);
    let mut take = |held: [u16; 4]| {
        let states = animation.take(PLAYER, held.map(EntityId::new));
        states.iter().map(|(entity, _)| entity.get()).collect::<Vec<_>>()
    };
    assert_eq!([take([4, 2, 3, 2]), take([3, 4, 4, 2])], [vec![2, 3, 4], vec![]]);
}

#[test]
fn a_program_without_poses_has_no_animation_and_its_holdings_are_not_walked() {
    let mut animation = still(&[]);
    let held = std::iter::from_fn(|| panic!("the held entities were walked"));
    assert_eq!(animation.take(PLAYER, held), []);
}

#[test]
fn an_entity_missing_from_a_sample_is_forgotten() {
    assert_snapshot!(sent([(1.0, lamp(0.0, 0.0)), (2.0, lamp(0.0, 1.0)), (3.0, Game::default()), (4.0, lamp(0.0, 3.0))]), @r"
    1: sequence 0 time 0 rate 0.000000
    2: sequence 0 time 1 rate 1.000000
    4: sequence 0 time 3 rate 0.000000
    ");
}

#[test]
fn a_slot_freed_and_filled_between_two_samples_starts_again() {
    let refilled = Game([(LAMP, Pose::new(0.0, 2.0).with_generation(1))].into());
    assert_snapshot!(sent([(1.0, lamp(0.0, 0.0)), (2.0, lamp(0.0, 1.0)), (3.0, refilled)]), @r"
    1: sequence 0 time 0 rate 0.000000
    2: sequence 0 time 1 rate 1.000000
    3: sequence 0 time 2 rate 0.000000
    ");
}

#[test]
fn only_held_entities_with_a_sample_are_taken_and_only_once() {
    let mut animation = still(&[3, 4, 5, 65535]);
    assert_eq!(taken(&mut animation, PLAYER, &[3, 5, 6, 65535]), [3, 5, 65535]);
    assert_eq!(taken(&mut animation, PLAYER, &[3, 4, 5, 6, 65535]), [4]);
}

#[test]
fn each_viewer_is_sent_its_own_states() {
    let mut animation = still(&[3, 4]);
    assert_eq!(taken(&mut animation, PLAYER, &[3]), [3]);
    assert_eq!(taken(&mut animation, OTHER, &[3, 4]), [3, 4]);
    assert_eq!(taken(&mut animation, PLAYER, &[3, 4]), [4]);
}

#[test]
fn what_was_sent_is_forgotten_when_the_entity_is_no_longer_held() {
    let mut animation = still(&[3, 4, 5]);
    taken(&mut animation, PLAYER, &[3, 4, 5]);
    taken(&mut animation, PLAYER, &[4]);
    assert_eq!(taken(&mut animation, PLAYER, &[3, 4, 5]), [3, 5]);
}

#[test]
fn a_forgotten_viewer_is_sent_everything_again() {
    let mut animation = still(&[3]);
    taken(&mut animation, PLAYER, &[3]);
    animation.forget(PLAYER);
    assert_eq!(taken(&mut animation, PLAYER, &[3]), [3]);
}

#[test]
fn framerates_differ_beyond_a_millionth() {
    let resent = |change: f32| {
        let times = [(1.0, 0.0), (2.0, 0.001), (3.0, 0.002 + change)];
        sent(times.map(|(now, time)| (now, lamp(0.0, time)))).lines().count() == 3
    };
    assert!(!resent(0.9e-6));
    assert!(resent(1.1e-6));
}

#[test]
fn framerates_differ_only_beyond_what_rounding_explains() {
    // Floats near 1024 are 2^-13 apart, so each of the two rates is known to within one such step.
    let resent = |steps: f32| {
        let times = [(1.0, 1024.0), (2.0, 1025.0), (3.0, 1026.0 + steps / 8192.0)];
        sent(times.map(|(now, time)| (now, lamp(0.0, time)))).lines().count() == 3
    };
    assert!(!resent(2.0));
    assert!(resent(3.0));
}

#[test]
fn a_prediction_more_than_a_millisecond_off_is_corrected() {
    // The framerate stays 0, since the time goes back. The error counts from the state last sent.
    let times = [(1.0, 1.0), (2.0, 0.9996), (3.0, 0.9992), (4.0, 0.9988), (5.0, 0.9984)];
    assert_snapshot!(sent(times.map(|(now, time)| (now, lamp(0.0, time)))), @r"
    1: sequence 0 time 1 rate 0.000000
    4: sequence 0 time 0.9988 rate 0.000000
    ");
}

#[test]
fn a_sequence_that_plays_steadily_is_not_sent_again() {
    let states = |advance: fn(f32, f32) -> f32| {
        let mut time = 0.0;
        let frames = (0..1500).map(|frame| {
            let now = 1.2 + f64::from(frame) * f64::from(0.013_f32);
            time = advance(time, now as f32);
            (now, lamp(0.0, time))
        });
        sent(frames).lines().count()
    };
    assert_eq!(states(|time, _| time + 0.013), 2);
    assert_eq!(states(|time, _| time + 0.013 * 0.7), 2);
    assert_eq!(states(|_, now| now - 1.2), 2);
}

#[test]
fn a_sequence_timed_by_the_servers_32_bit_clock_is_steady_late_in_a_level() {
    let frames = (0..20).map(|frame| 100.0 + f64::from(frame) * 0.013);
    let text = sent(frames.map(|now| (now, lamp(0.0, now as f32 - 100.0))));
    assert_eq!(text.lines().count(), 2);
}

#[test]
fn a_time_that_is_no_number_is_sent_once_and_spoils_no_framerate() {
    let (nan, inf) = (f32::NAN, f32::INFINITY);
    let frames = [0.0, 1.0, nan, nan, inf, inf, 6.0].into_iter().zip(1..);
    assert_snapshot!(sent(frames.map(|(time, now)| (f64::from(now), lamp(nan, time)))), @r"
    1: sequence NaN time 0 rate 0.000000
    2: sequence NaN time 1 rate 1.000000
    3: sequence NaN time NaN rate 1.000000
    5: sequence NaN time inf rate 1.000000
    7: sequence NaN time 6 rate 1.000000
    ");
}

#[test]
fn a_client_plays_a_state_on_at_its_framerate() {
    assert_eq!(State::new(0.0, 3.0, 2.0, 10.0).time_at(10.25), 3.5);
}

#[test]
fn a_client_shows_the_states_own_time_until_time_has_passed() {
    let state = State::new(0.0, 3.0, 2.0, 10.0);
    assert_eq!([state.time_at(10.0), state.time_at(9.0)], [3.0, 3.0]);
}

#[test]
fn a_steady_frame_allocates_nothing() {
    let mut game = Game((1..500).map(|n| (EntityId::new(n), Pose::new(0.0, 0.0))).collect());
    let mut animation = Animation::new();
    let mut frame = |n: u16| {
        game.0.values_mut().for_each(|pose| pose.sequence = n.into());
        animation.sample(&game, n.into());
        for viewer in 1..8 {
            let held = (n..n + 50 * viewer).map(EntityId::new);
            assert_eq!(animation.take(EntityId::new(viewer), held).len(), usize::from(50 * viewer));
        }
    };
    (1..3).for_each(&mut frame);
    assert_eq!(allocation_counter::measure(|| (3..20).for_each(&mut frame)).count_total, 0);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn of_still_entities_exactly_those_newly_held_are_taken(
        holdings in prop::collection::vec(prop::collection::btree_set(0..24_u16, 0..20), 1..12),
    ) {
        let mut animation = still(&Vec::from_iter(0..24));
        let mut before = BTreeSet::new();
        for held in holdings {
            let new = Vec::from_iter(held.difference(&before).copied());
            prop_assert_eq!(taken(&mut animation, PLAYER, &Vec::from_iter(held.clone())), new);
            before = held;
        }
    }

    #[test]
    fn a_client_shows_every_entity_it_holds_to_within_a_millisecond(
        frames in prop::collection::vec((0.001..0.1_f64, any::<[u8; 6]>()), 1..80),
    ) {
        let mut game = Game::default();
        let mut animation = Animation::new();
        let mut client = BTreeMap::new();
        let mut now = 1.0;
        for (length, actions) in frames {
            now += length;
            let mut held = Vec::new();
            for (entity, action) in (1..).map(EntityId::new).zip(actions) {
                let pose = game.0.entry(entity).or_insert(Pose::new(0.0, 0.0));
                pose.time += length as f32;
                match action % 16 {
                    0 => pose.sequence += 1.0,
                    1 => pose.time *= 0.5,
                    2 => pose.time += 0.0004,
                    3 => pose.generation += 1,
                    4 => drop(game.0.remove(&entity)),
                    _ => {}
                }
                if action >= 32 {
                    held.push(entity);
                }
            }
            animation.sample(&game, now);
            client.retain(|entity, _| held.contains(entity));
            client.extend(animation.take(PLAYER, held.iter().copied()).iter().copied());
            for (entity, pose) in game.0.iter().filter(|(entity, _)| held.contains(entity)) {
                let shown: &State = &client[entity];
                prop_assert_eq!(shown.sequence, pose.sequence);
                prop_assert!((shown.time_at(now) - f64::from(pose.time)).abs() <= 1e-3);
                prop_assert_eq!(animation.state(*entity).map(|state| state.time), Some(pose.time));
            }
        }
    }
}
