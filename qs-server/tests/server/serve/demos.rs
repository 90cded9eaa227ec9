//! Multi-view demos: by command, for each match, and from a recording.

use std::fs;
use std::path::Path;

use qs_network::protocol::{Dialect, Refusal, Svc};
use qs_network::wire::mvd::{Audience, Block};
use qs_server::tools::Replay;

use super::guards::game_in;
use super::party::{BEACON, Party, SPEAK, game_files};
use crate::recordings::Tape;

/// Each message on a line, after whom it is for.
pub fn lines(demo: &[u8]) -> Vec<String> {
    let line = |to, message: Svc<'_>| match to {
        Audience::All => message.to_string(),
        Audience::One(slot) | Audience::Stats(slot) => format!("{slot}: {message}"),
    };
    let dialect = Dialect::MVD.with_float_coords(false);
    Block::all(demo)
        .flat_map(|block| {
            Svc::decode_all(dialect, block.messages).map(move |it| line(block.to, it))
        })
        .collect()
}

fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder.join("demos"))
        .unwrap()
        .map(|it| it.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn a_demo_has_what_a_spectator_would_see_and_a_replay_makes_one_too_without_touching_a_file() {
    let (folder, tape) = (tempfile::tempdir().unwrap(), Tape::default());
    let mut party = Party::of(game_in(folder.path()), "", Some(tape.recorder()));
    [Dialect::EZQUAKE, Dialect::NETQUAKE].into_iter().for_each(|it| party.join(it));
    party.console("record \"../a b\"");
    assert_eq!(party.client(0).state().serverinfo[&b"serverdemo"[..]], b"___a_b.mvd");
    assert_eq!(party.download(0, "demos/___a_b.mvd"), Err(Refusal::Forbidden));
    [SPEAK, BEACON].into_iter().for_each(|impulse| party.impulse(1, impulse));
    ["say aloud", "say_team ours", "sayone p2 yours"]
        .into_iter()
        .for_each(|line| party.send(0, line));
    party.console("stop");
    let demo = party.download(0, "demos/___a_b.mvd").unwrap();
    assert_eq!(demo, fs::read(folder.path().join("demos/___a_b.mvd")).unwrap());
    let mut seen = std::collections::HashSet::new();
    let news: Vec<_> = lines(&demo)
        .into_iter()
        .filter(|it| !it.contains("deltapacketentities") || it.contains("model"))
        .filter(|it| !it.ends_with("value=0") && !it.contains("user_id=0"))
        .filter(|it| seen.insert(it.clone()))
        .collect();
    insta::assert_snapshot!(news.join("\n"));
    party.lan.server.finish().unwrap();

    fs::remove_dir_all(folder.path().join("demos")).unwrap();
    let whole = Tape::default();
    let mut replay =
        Replay::new(tape.recording(), game_files("quakeworld")).unwrap().with_mvd(whole.clone());
    while replay.step() {}
    replay.finish().unwrap();
    let all = lines(&whole.bytes());
    assert!(news.iter().filter(|it| it.contains("print")).all(|it| all.contains(it)));
    assert!(whole.bytes().ends_with(b"\x02EndOfDemo\0") && !folder.path().join("demos").exists());
}

#[test]
fn each_match_is_recorded_under_its_players_names_and_none_replaces_another() {
    let folder = tempfile::tempdir().unwrap();
    let mut party = Party::of(game_in(folder.path()), "sv_demoAutoRecord 2", None);
    party.join(Dialect::FTE);
    assert!(!folder.path().join("demos").exists());
    assert_eq!(party.knock(Dialect::FTE, r"\name\../<x>"), None);
    party.console("changelevel annex");
    party.settle();
    party.console("record a; record a; record a; cancel");
    insta::assert_snapshot!(names(folder.path()).join("\n"), @r"
    a.mvd
    a_2.mvd
    auto_duel_p1_vs_____x__annex_20270115-080000.mvd
    auto_duel_p1_vs_____x__rooms_20270115-080000.mvd
    ");
    assert!(names(folder.path()).iter().all(|it| {
        fs::read(folder.path().join("demos").join(it)).unwrap().ends_with(b"EndOfDemo\0")
    }));
}

#[test]
fn a_full_folder_takes_no_demo_unless_the_oldest_may_go_and_a_demo_ends_at_its_size() {
    let folder = tempfile::tempdir().unwrap();
    let mut party =
        Party::of(game_in(folder.path()), "sv_demoMaxDirCount 2; sv_demoMaxSize 2", None);
    party.console("record a");
    party.console("record b");
    assert!(party.console("record c").contains("sv_demoMaxDirCount"));
    party.console("sv_demoClearOld 1; record c");
    party.lan.run(1000);
    assert_eq!(names(folder.path()), ["b.mvd", "c.mvd"]);
    assert!(party.transcript.take().contains("c.mvd ends here: it has reached sv_demoMaxSize"));
    party.console("rmdemo b; rmdemo ../bans.txt");
    assert_eq!(party.console("demolist"), "c.mvd 2 kB\n1 in all\n");
}

#[test]
fn another_server_of_the_folder_neither_sends_nor_removes_a_demo_that_is_under_way() {
    let folder = tempfile::tempdir().unwrap();
    let [mut one, mut other] = [0; 2].map(|_| Party::of(game_in(folder.path()), "", None));
    one.console("record live");
    other.join(Dialect::FTE);
    assert_eq!(other.download(0, "demos/live.mvd"), Err(Refusal::Missing));
    assert!(other.console("rmdemo live").contains("it is being recorded"));
    one.console("stop");
    assert!(other.download(0, "demos/live.mvd").is_ok());
}
