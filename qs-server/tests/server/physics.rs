//! Physics under programs that misbehave. The conformance suite holds the rest to FTE.

use crate::scene::{Scene, request};

#[test]
fn frames_go_on_whatever_numbers_and_touches_a_program_has() {
    let mut scene = Scene::new("unruly", 1);
    let mut printed = scene.step([request(1, "wild", [])]);
    (0..6).for_each(|_| printed += &scene.step([]));
    assert!(printed.contains("touched and alive"), "{printed}");
}

#[test]
fn a_touch_that_touches_again_for_ever_ends_the_level() {
    let mut scene = Scene::new("unruly", 1);
    scene.step([request(1, "recurse", [])]);
    assert!(scene.error().contains("stack overflow"), "{}", scene.error());
}
