//! Sounds, effects, bots, and the commands that players type.

use insta::assert_snapshot;
use qs_runner::Input;

use crate::scene::{Scene, files, hex, player, request};

fn scene(players: u8) -> Scene {
    let mut scene = Scene::boot(files("clients"), "sv_bigcoords 0; map rooms", players);
    (0..3).for_each(|_| _ = scene.step([]));
    scene
}

fn typed(from: u32, line: &str) -> Input {
    Input::ClientCommand(player(from), line.into())
}

/// What a player is sent reliably in the last step and the next.
fn reliable(scene: &mut Scene, to: u32) -> String {
    let first = hex(&scene.packet(to).reliable);
    scene.step([]);
    format!("{first} {}", hex(&scene.packet(to).reliable)).trim().into()
}

#[test]
fn a_sound_takes_the_short_form_unless_it_needs_the_long_one() {
    let mut scene = scene(1);
    scene.step([request(1, "sounds", [])]);
    assert_snapshot!(hex(&scene.packet(1).datagram).replace(' ', "\n"), @"
    0609000100040004c000
    0609c07f800100040004c000
    3788320100090100040004c000
    ");
}

#[test]
fn a_unicast_sound_reaches_only_msg_entity() {
    let mut scene = scene(2);
    scene.step([request(2, "whisper", [])]);
    assert_eq!([1, 2].map(|to| scene.packet(to).datagram.len()), [0, 1]);
}

#[test]
fn effects_have_quakeworlds_layouts() {
    let mut scene = scene(1);
    scene.step([request(1, "effects", [])]);
    let sent = hex(&scene.packet(1).datagram).replace("080010001800", "<at>");
    assert_snapshot!(sent.replace(' ', "\n"), @"
    1715<at>
    170203<at>
    17050100<at><at>
    12<at>1000f00549
    520100<at>
    5001000100<at><at>
    ");
}

#[test]
fn a_bots_name_and_score_are_sent_and_it_keeps_its_slot_until_it_is_dropped() {
    let mut scene = scene(1);
    scene.step([request(1, "hire", [])]);
    assert_eq!(reliable(&mut scene, 1), "33016e616d65004200 0e010300");
    scene.step([Input::Console("changelevel annex".into())]);
    (0..3).for_each(|_| _ = scene.step([]));
    scene.step([Input::Subscribe(player(2))]);
    assert_eq!(scene.step([request(1, "ask", [])]), "2");
    scene.step([request(1, "fire", [])]);
    scene.step([]);
    assert_eq!(scene.step([request(1, "ask", [])]), "0");
}

#[test]
fn a_players_text_stays_text() {
    let mut scene = scene(2);
    let lines =
        [r#"setinfo name "a\b""#, "setinfo *spectator 1", "quit", "say \"$hostname\r;quit\""];
    assert_eq!(scene.step(lines.map(|line| typed(1, line))), "Player: $hostname;quit\n");
    // The other player gets the chat, and no news of any key.
    let sent = reliable(&mut scene, 2);
    assert!(sent.starts_with("0803") && !sent.contains(' '), "{sent}");
}

#[test]
fn a_name_is_tidied_and_made_unique() {
    let mut scene = scene(2);
    let printed = scene.step([typed(1, r#"name " $A:l ""#), typed(2, "name al")]);
    assert_eq!(printed, "Player changed their name to Al\nPlayer changed their name to (1)al\n");
}

#[test]
fn a_scripted_player_obeys_stuffed_commands_and_its_own_console() {
    use qs_server::headless::{Run, Script};

    let script = "0.1 server stuffcmd 1 \"alias go cmd say gone; go; +forward; bf\"\n\
        0.2 2 console name runner; say hello\n0.4 server stuffcmd 1 disconnect";
    let transcript = crate::scene::Transcript::default();
    let mut game = qs_server::Game::new(qs_server::demo::files()).with_output(transcript.clone());
    game.queue("map atrium");
    let script = Script::parse("script", script.as_bytes()).unwrap();
    let mut run = Run::new(game, 2).unwrap().unwrap().with_script(script);
    let mut east_after = |steps| {
        (0..steps).for_each(|_| assert!(run.step()));
        let machine = run.runner().level().unwrap().machine();
        machine.get::<glam::Vec3>(quakec_vm::Entity::new(1), machine.field("origin").unwrap()).x
    };
    // Ten commands of 13 ms at `cl_forwardspeed`.
    let (before, after) = (east_after(15), east_after(10));
    assert!((after - before - 52.0).abs() < 0.01, "{before} to {after}");
    east_after(15);
    assert_eq!(run.runner().players().count(), 1);
    insta::assert_snapshot!(transcript.take(), @r#"
    Player enters The Atrium.
    Player enters The Atrium.
    Player: gone
    Player: hello
    Player changed their name to runner
    Client "Player" removed
    "#);
}
