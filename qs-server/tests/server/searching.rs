//! Searches of the entities find what a plain loop does, and cannot stall a level.

use qs_runner::Value;

use crate::scene::{Scene, request};

#[test]
fn a_loop_of_searches_spends_the_runaway_budget_sooner() {
    let runs_away = |kind| {
        let mut scene = Scene::new("searching", 1);
        scene.step([request(1, "search", [Value::Float(kind)])]);
        scene.clock.runner().error().is_some() && scene.error().starts_with("runaway loop")
    };
    assert_eq!([0.0, 1.0, 2.0].map(runs_away), [false, true, true]);
}

#[test]
fn searches_agree_with_plain_loops_however_fields_and_strings_are_written() {
    let mut scene = Scene::new("indexed", 1);
    let rounds = (0..24).map(|round| {
        let writes_constants = Value::Float(f32::from(round >= 20));
        scene.step([request(1, "round", [writes_constants])])
    });
    assert_eq!(rounds.collect::<String>(), "1".repeat(24));
}
