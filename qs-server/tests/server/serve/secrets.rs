//! However a password comes, a recording does not hold it, and still replays.

use bstr::ByteSlice;
use qs_server::tools::Replay;
use qs_server::{Files, Game};

use super::Lan;
use crate::recordings::{Tape, unpacked};
use crate::scene::{Transcript, files};

const SECRET: &str = "tulip7quartz";

/// Records `play` with these further files, and gives the text of a replay that lacks them.
#[track_caller]
fn shared(configs: &[(&'static str, &str)], play: impl FnOnce(&mut Lan)) -> (Tape, String) {
    let (tape, mut own): (_, Files) = (Tape::default(), files("ledger"));
    own.add_memory(
        configs.iter().map(|(name, text)| (*name, text.replace("@", SECRET).into_bytes())),
    );
    let mut lan = Lan::with_recorder(Game::new(own), "", Some(tape.recorder()));
    lan.step(0);
    play(&mut lan);
    lan.server.finish().unwrap();
    let contents = unpacked(&tape.bytes());
    assert!(!contents.contains_str(SECRET), "{}", contents.as_bstr());

    let transcript = Transcript::default();
    let replay = Replay::new(tape.recording(), files("ledger")).unwrap();
    let mut replay = replay.with_output(transcript.clone());
    while replay.step() {}
    replay.finish().unwrap();
    (tape, transcript.take())
}

/// Each line is typed in a frame of its own, with the password for `@`.
fn type_in(lan: &mut Lan, lines: &str) {
    lines.lines().for_each(|line| _ = lan.console(&line.replace("@", SECRET)));
}

#[test]
fn by_any_way_through_the_console() {
    for lines in [
        "password @",
        "set mine @\nwait\nrcon_password $mine",
        "set a @\nset b $a\nspectator_password x${b}",
        "temp1 @\npassword $temp1",
        "if 1 password @",
        "alias lock password @\nlock",
        "alias lock \"password %1\"\nlock @",
        "set line \"password @\"\nvstr line",
        "in 0.01 password @\nwait\nwait",
        "password @\npassword\necho $password\ncvarlist\nsay it is @",
        "rcon_pasword @",
        "set rcon_pasword @\nsv variable rcon_pasword",
        "st password @",
        "sv pasword @",
        "rcon_password=@",
        "rcon_password@",
        "@",
        "localinfo adminpassword @\nserverinfo password @",
        "set mine @; password $mine\nsv variable mine\nsv wear mine",
        "set mine @; password $mine; alias lock password @\nsave a\nload a",
        "alias lock password @\nsv queue lock",
        "set mine @; alias lock \"password $mine\"\nsv variable mine\nlock",
        "localinfo adminpwd @; set k_admincode @2\nsv variable k_admincode",
        "set mine @; password $mine\nsv follow mine\nsv add @ a",
    ] {
        let (_, text) = shared(&[], |lan| type_in(lan, &format!("{lines}\nsv variable hostname")));
        assert!(text.ends_with("T unnamed\n"), "{lines}: {text}");
    }
}

#[test]
fn in_a_config_whoever_runs_it() {
    let config = "// was @1\nset mine @2\nif 1 == 2 rcon_password $mine\nset g_motto kind\n";
    for (name, line) in
        [("server.cfg", "wait"), ("a.cfg", "exec a"), ("a.cfg", "sv queue \"exec a\"")]
    {
        let (_, text) =
            shared(&[(name, config)], |lan| type_in(lan, &format!("{line}\nsv variable g_motto")));
        assert!(text.ends_with("T kind\n"), "{line}: {text}");
    }
}

#[test]
fn from_a_client_who_has_not_even_got_it_right() {
    let (tape, _) = shared(&[], |lan| {
        lan.join(1, &format!(r"\name\alice\_admin_password\{SECRET}1"));
        for (key, number) in [("password", 2), ("spectator", 3), ("rcon_password", 4), ("pw", 6)] {
            lan.say(1, &[&format!("setinfo \"{key}\" \"{SECRET}{number}\"")]);
        }
        assert!(!lan.join(2, r"\name\bob").contains_str(SECRET));
        lan.say(1, &["setinfo", &format!("rcon {SECRET}5 status")]);
    });
    // The answer to a bare `setinfo` lists the keys.
    assert_eq!(tape.recording().veiled_frames(), 1);
}

#[test]
fn a_games_own_password_still_lets_the_right_player_in() {
    let (tape, text) = shared(&[("server.cfg", "set g_admin_password @")], |lan| {
        lan.join(1, r"\name\alice");
        lan.say(1, &["login wrong"]);
        lan.say(1, &[&format!("login {SECRET}")]);
    });
    assert_eq!((text.matches("T welcome").count(), tape.recording().veiled_frames()), (1, 0));
}

#[test]
fn a_password_that_is_also_a_word_of_the_game_leaves_the_replay_whole() {
    let (tape, text) = shared(&[], |lan| {
        type_in(lan, "password annex; rcon_password variable; spectator_password 1\nmap annex");
        assert_eq!(lan.connect(1, r"\name\alice\password\annex"), "j");
        lan.enter(1, 2);
        type_in(lan, "sv variable mapname");
    });
    assert!(text.ends_with("T annex\n") && tape.recording().veiled_frames() == 0, "{text}");
}
