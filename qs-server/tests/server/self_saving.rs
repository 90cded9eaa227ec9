//! Levels that a program saves itself.

use qs_runner::{Input, Level, Value};

use crate::scene::{Scene, files, request};

/// A game on `rooms` that has moved its crate and is about to leave. Gives its time too.
fn start() -> (Scene, f64) {
    let mut scene = Scene::boot(files("self_saving"), "deathmatch 0; skill 2; map rooms", 1);
    (0..50).for_each(|_| _ = scene.step([request(1, "move", [Value::Float(300.0)])]));
    let time = scene.clock.runner().level().unwrap().clock().host;
    (scene, time)
}

fn console(scene: &mut Scene, text: &str) -> String {
    scene.step([Input::Console(text.into())])
}

#[test]
fn players_change_parms_and_disconnect_before_the_save_which_gets_the_counts() {
    let (mut scene, _) = start();
    let entities = scene.clock.runner().level().unwrap().machine().entity_count();
    assert_eq!(
        console(&mut scene, "changelevel annex gate"),
        format!(
            "SetChangeParms\nClientDisconnect\nSV_PerformSave: {entities} entities, 32 slots\n\
             worldspawn: annex, skill 2\n"
        )
    );
}

#[test]
fn a_save_is_text_with_a_header_and_then_what_the_program_wrote() {
    let (mut scene, _) = start();
    console(&mut scene, "teamplay 1; changelevel annex gate");
    let text = scene.step([request(1, "show", [Value::String("saves/rooms.lvc".into())])]);
    let mut lines: Vec<_> = text.lines().collect();
    let comment = lines.remove(1);
    assert_eq!((comment.len(), &comment[22..]), (39, "kills:__3/_12____"));
    insta::assert_snapshot!(lines.join("\n"), @r#"
    515
    vmmode "NQ"
    cvar skill "2"
    cvar deathmatch "0"
    cvar coop ""
    cvar teamplay "1"
    time 1.863000
    map "rooms"
    moddata
    300
    "#);
}

#[test]
fn a_return_starts_afresh_with_the_saves_variables_then_loads_relinks_and_takes_its_time() {
    let (mut scene, left_at) = start();
    console(&mut scene, "changelevel annex gate");
    scene.step([]);
    let text = console(&mut scene, "skill 0; changelevel rooms gate");
    assert!(text.contains("worldspawn: rooms, skill 2\nSV_PerformLoad: "), "{text}");
    let clock = scene.clock.runner().level().unwrap().clock();
    assert!(clock.time == clock.host && (clock.time - left_at - 0.013).abs() < 1e-6, "{clock:?}");
    assert_eq!(scene.step([request(1, "crate", [])]), "linked at 300, the world has 7\n");
}

#[test]
fn a_saved_game_keeps_the_levels_that_the_program_saved() {
    let (mut scene, _) = start();
    console(&mut scene, "changelevel annex gate; save a; map novis; load a");
    console(&mut scene, "changelevel rooms gate");
    assert_eq!(scene.step([request(1, "crate", [])]), "linked at 300, the world has 7\n");
}
