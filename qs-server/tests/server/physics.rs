//! Physics under programs that misbehave. The conformance suite holds the rest to FTE.

use glam::Vec3;
use qs_runner::Value;

use crate::scene::{Scene, files, request};

#[test]
fn frames_go_on_whatever_numbers_and_touches_a_program_has() {
    let mut scene = Scene::new("unruly", 1);
    let mut printed = scene.step([request(1, "wild", [])]);
    (0..6).for_each(|_| printed += &scene.step([]));
    assert!(printed.contains("touched and alive"), "{printed}");
}

#[test]
fn frames_go_on_whatever_the_variables_of_movement_hold() {
    const VARIABLES: &str = "sv_gravity sv_maxvelocity sv_maxspeed sv_stopspeed sv_friction \
        sv_accelerate sv_waterfriction sv_spectatormaxspeed sv_pushplayers pm_stepheight \
        pm_edgefriction pm_flyfriction pm_ktjump pm_bunnyspeedcap pm_walljump cl_rollspeed minpitch";
    for (value, physics) in
        ["nan", "1e39", "-1e39", "3e38", "-1", "0"].iter().flat_map(|v| [(v, 0), (v, 1)])
    {
        let sets: String =
            VARIABLES.split(' ').map(|name| format!("set {name} {value};")).collect();
        let console = format!("{sets} sv_nqplayerphysics {physics}; map rooms");
        let mut scene = Scene::boot(files("unruly"), &console, 1);
        scene.step([]);
        for movetype in [3.0, 4.0, 5.0, 8.0, 10.0, 31.0] {
            scene.step([request(1, "become", [Value::Float(movetype)])]);
            scene.command(|command| command.movement = Vec3::splat(400.0));
        }
        assert!(scene.clock.runner().error().is_none(), "{value}: {}", scene.error());
    }
}

#[test]
fn a_touch_that_touches_again_for_ever_ends_the_level() {
    let mut scene = Scene::new("unruly", 1);
    scene.step([request(1, "recurse", [])]);
    assert!(scene.error().contains("stack overflow"), "{}", scene.error());
}
