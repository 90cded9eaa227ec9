//! Voice, posed bones, long info keys and the controls of `_pext_vrinputs`.

use std::time::Duration;

use glam::{Quat, Vec3};
use qs_network::protocol::{Clc, Dialect, Pose, Svc};
use qs_network::wire::{ClientOptions, Harness, Link};
use qs_server::Game;
use qs_server::serve::Server;

use super::{Lan, assert_has};
use crate::hooks::hooked_files;

/// The clients have FTE's usual extensions and both optional ones.
fn joined(console: &str, infos: &[&str]) -> Lan {
    let mut lan = Lan::with(hooked_files(), console);
    lan.pext2 = 0x2fe;
    lan.step(0);
    (1..).zip(infos).for_each(|(client, info)| _ = lan.join(client, info));
    lan
}

/// Who hears the first client.
fn listeners(lan: &mut Lan) -> Vec<usize> {
    let mut speech = Vec::new();
    Clc::VoiceChat { generation: 3, sequence: 4, data: b"hello" }.encode(Dialect::FTE, &mut speech);
    let heard = Svc::VoiceChat { slot: 0, generation: 3, sequence: 4, data: b"hello" };
    let heard = heard.to_bytes(Dialect::FTE);
    let answers = [lan.send_bytes(1, &speech), lan.send(2, &[]), lan.send(3, &[])];
    let has_it = |answer: &[u8]| answer.windows(heard.len()).any(|it| it == heard);
    (1..).zip(answers).filter(|(_, answer)| has_it(answer)).map(|(client, _)| client).collect()
}

#[test]
fn a_voice_reaches_those_whom_it_is_meant_for_and_who_listen() {
    let mut lan = joined("", &[r"\team\a", r"\team\a", r"\team\b"]);
    assert_eq!(listeners(&mut lan), [0; 0]);
    (1..=3).for_each(|client| _ = lan.say(client, &["unmuteall"]));
    for (setting, (client, line), expected) in [
        ("", (1, ""), &[2, 3][..]),
        ("teamplay 1", (1, ""), &[2]),
        ("", (1, "voicetarg 2"), &[3]),
        ("sv_voip_echo 1", (1, "voicetarg all"), &[1, 2, 3]),
        ("sv_voip_echo 0", (2, "vignore 0 1"), &[3]),
        ("", (2, "vignore 0"), &[2, 3]),
        ("sv_spectalk 0", (1, "observe"), &[]),
        ("sv_spectalk 1", (3, "muteall"), &[2]),
        ("sv_voip 0", (1, ""), &[]),
    ] {
        lan.console(setting);
        lan.say(client, &[line]);
        assert_eq!(listeners(&mut lan), expected, "{setting} {line}");
    }
}

#[test]
fn a_move_that_ftes_client_sent_gives_its_controls_and_its_length() {
    let mut lan = joined("_pext_vrinputs 1", &[""]);
    for time in [0x57, 0x68] {
        let head = b"\x08\0\0\x80\x3f\0\0\0\x40\0\0\x40\x40";
        let command = [b"\x55\x08\x01\xa4\x30\x8c", &[time][..], b"\x50\x90\0\x07", head].concat();
        lan.send_bytes(1, &command);
    }
    assert_eq!(lan.console("sv controls"), "7 4096 0 400 0 1 2 3 17\n");
}

#[test]
fn a_long_key_goes_in_pieces_only_if_the_server_allows_that() {
    let pieces = ["setinfo spray ab 0+", "setinfo spray \"c d\" 9+", "setinfo spray cd 2"];
    let mut lan = joined("", &[""]);
    assert_has(&lan.say(1, &pieces), "usage: setinfo");

    let long = "x".repeat(70);
    let mut lan = joined(&format!("_pext_infoblobs 1; serverinfo rules \"{long};\""), &[]);
    let piece = |owner, key, value| {
        Svc::info_blob(owner, key, value).next().unwrap().to_bytes(Dialect::FTE)
    };
    let rules = format!("{long};");
    assert_has(&lan.join(1, ""), piece(0, b"rules", rules.as_bytes()));
    assert_has(&lan.say(1, &pieces), "spray\0abcd\0");
    assert_has(
        &lan.say(1, &[&format!("setinfo spray {long} 0")]),
        piece(1, b"spray", long.as_bytes()),
    );
}

#[test]
fn a_pose_longer_than_a_packet_arrives_over_a_bad_link_and_holds_nothing_up() {
    let joints = "\"a\" -1 ( 0 0 0 ) ( 0 0 0 )\n".repeat(200);
    let model = format!("MD5Version 10\nnumJoints 200\nnumMeshes 0\njoints {{\n{joints}}}\n");
    let mut files = hooked_files();
    files.add_memory([("many.md5mesh", model.into_bytes())]);
    let mut game = Game::new(files);
    game.queue("map rooms");
    let mut harness = Harness::new(Server::new(game, 7).unwrap().unwrap(), 1);
    harness.add(ClientOptions::new(1, r"\name\a"), ());
    harness.set_links(Link::faulty(20));
    for height in [1.0, 2.0] {
        harness.server.console("sv pose");
        let bone = |number| (Vec3::Z * if number == 0 { height } else { 0.0 }, Quat::IDENTITY);
        let digest = Pose::new((0..200).map(bone)).digest();
        assert!(harness.run_until(Duration::from_secs(20), |it| {
            let entities = &it.peers[0].client.state().entities;
            entities.values().any(|it| it.pose == digest)
                && entities.values().any(|it| it.skin == 9)
        }));
    }
}
