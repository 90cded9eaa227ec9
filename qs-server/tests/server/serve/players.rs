//! What a player is sent, and what its text can do.

use bstr::ByteSlice;

use super::{Lan, assert_has};

fn point(x: f32) -> Vec<u8> {
    [x, 128.0, 24.0].map(f32::to_le_bytes).concat()
}

#[test]
fn the_signon_is_in_the_forms_that_a_quakeworld_client_reads() {
    let signon = Lan::new("").join(1, "");
    // A static entity: its flags, origin, model, stepping and alpha.
    assert_has(&signon, [&[21, 0x86, 0xc5, 0x01][..], &point(128.0), &[2, 1, 127]].concat());
    // The program's cutscene, which goes as a finale.
    assert_has(&signon, b"\x1f/.\0");
}

#[test]
fn a_sound_precached_while_a_client_loads_reaches_it_singly() {
    let mut lan = Lan::new("");
    lan.connect(1, "");
    lan.console("sv precache");
    let signon = lan.enter(1, 1);
    assert_has(&signon, b"\x4d\x01\x80late.wav\0");
    assert_eq!(signon.find_iter("late.wav").count(), 1);
}

#[test]
fn each_viewer_gets_an_ordinary_entity_as_it_was_customized_for_it() {
    let mut lan = Lan::new("");
    (1..=2).for_each(|client| _ = lan.join(client, ""));
    lan.console("sv dress");
    for client in [2, 1] {
        assert_has(
            &lan.say(client, &[]),
            [&[0x87, 0x45, 100 + client as u8][..], &point(128.0)].concat(),
        );
    }
}

#[test]
fn a_netquake_effect_is_translated_and_goes_only_to_those_who_see_it() {
    let mut lan = Lan::new("");
    lan.join(1, "");
    lan.console("sv shoot");
    let packet = lan.send(1, &[]);
    assert!(packet.ends_with(&[&[23, 2, 1][..], &point(128.0)].concat()), "{packet:?}");
    assert!(!packet.contains_str(point(1920.0)));
}

#[test]
fn an_update_that_can_never_fit_is_reported_once_by_its_entity() {
    let mut lan = Lan::new("");
    lan.join(1, "");
    lan.console("sv ramble");
    assert!(lan.say(1, &[]).len() < 100);
    let warning = "(bore) is not sent: its SendEntity wrote more than 16384 bytes\n";
    let printed = lan.transcript.take();
    assert!(printed.ends_with(warning) && printed.lines().count() == 1, "{printed}");
}

#[test]
fn a_level_change_and_a_changed_info_key_reach_the_player() {
    let mut lan = Lan::new("");
    lan.join(1, "");
    lan.console("serverinfo motd hello");
    assert_has(&lan.say(1, &[]), "\x34motd\0hello\0");
    lan.console("say goodbye; changelevel annex");
    let received = lan.say(1, &[]);
    let order =
        ["console: goodbye", "changing \"annex\"", "maps/annex.bsp"].map(|it| received.find(it));
    assert!(order[0].is_some() && order.is_sorted(), "{received:?}");
    lan.enter(1, 2);
    assert!(lan.server.runner().is_in_game(crate::scene::player(1)));
}

#[test]
fn a_players_text_becomes_neither_a_command_nor_another_key() {
    let mut lan = Lan::new("rcon_password sesame");
    lan.join(1, r"\name\x;hostname taken;$rcon_password\*ip\1.2.3.4\*spectator\1");
    let mut seen = lan.say(
        1,
        &[
            "say hi;hostname taken",
            "say $rcon_password\nhostname taken",
            r#"setinfo team "red\admin\1""#,
            "setinfo *spectator 1",
            "hostname taken",
            "quit",
        ],
    );
    seen.extend(lan.ask(2, "status 31").iter());
    assert_has(&seen, r"\hostname\unnamed");
    assert!(!seen.contains_str("sesame"));
    let keys = lan.console("user 1");
    assert!(keys.starts_with("name ") && keys.lines().count() == 1, "{keys}");
    assert!(!keys.contains(';'), "{keys}");
}

#[test]
fn an_encoded_key_cannot_be_cut_short_into_another() {
    let mut lan = Lan::new("");
    // The key is `name` and a zero byte, in base64.
    lan.join(1, "\\name\\alice\\\u{ff}bmFtZQA=\\console");
    let keys = lan.console("user 1");
    assert!(keys.contains("alice") && !keys.contains("console"), "{keys}");
}

#[test]
fn an_operator_who_repeats_a_mistake_hears_of_it_each_time() {
    let mut lan = Lan::new("");
    for _ in 0..2 {
        let said = lan.console("map nowhere");
        assert!(said.contains("nowhere: no such map"), "{said}");
    }
}

#[test]
fn the_rate_follows_the_players_key_up_to_the_servers_limit() {
    for (console, info, is_choked) in
        [("", "", false), ("", r"\rate\1000", true), ("sv_maxrate 1000", "", true)]
    {
        let mut lan = Lan::new("");
        lan.join(1, "");
        lan.console(console);
        lan.send(1, &[&format!("setinfo {}", info.replace('\\', " "))]);
        (0..30).for_each(|_| _ = lan.send(1, &["setinfo"; 3]));
        assert_eq!(lan.server.endpoint().counters().choked > 0, is_choked, "{console}{info}");
    }
}

#[test]
fn a_client_that_crashes_and_comes_back_keeps_its_name_even_on_a_full_server() {
    let mut lan = Lan::new("maxclients 1");
    lan.join(1, r"\name\alice");
    (0..45).for_each(|_| _ = lan.step(1));
    lan.join(1, r"\name\alice");
    assert_has(&lan.ask(2, "status"), "\"alice\"");
    assert!(lan.server.runner().is_in_game(crate::scene::player(1)));
}

#[test]
fn fixangle_reaches_a_client_with_its_roll_or_as_a_turn_of_the_yaw_alone() {
    let message = |kind: u8, angles: [f32; 3]| {
        let turns = angles.map(|it| ((it * 65536.0 / 360.0).round() as u16).to_le_bytes());
        [&[kind], turns.as_flattened()].concat()
    };
    let mut lan = Lan::with(crate::scene::files("facing"), "");
    assert_has(&lan.join(1, ""), message(10, [10.0, 120.0, 30.0]));
    // A command that looks along yaw 90: three, of which the first gives that angle.
    lan.send_bytes(1, &[3, 0, 0, 0x80, 0, 0x40, 1, 0, 1, 0, 1]);
    lan.console("sv 2");
    assert_has(&lan.say(1, &[]), message(85, [0.0, 30.0, 0.0]));
    lan.console("sv 1");
    assert_has(&lan.say(1, &[]), message(10, [10.0, 120.0, 30.0]));
}
