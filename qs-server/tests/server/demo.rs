//! The demo, from start to end.

use qs_server::headless::{PacketLog, Run, Summary};
use qs_server::{Game, demo};

fn start(seed: u64, players: u8) -> Run {
    let mut game = Game::new(demo::files()).with_seed(seed);
    game.queue(format!("map {}", demo::MAP));
    Run::new(game, players).unwrap().unwrap()
}

/// The whole game's packet log and summary.
fn play(seed: u64, players: u8) -> (String, Summary) {
    let (mut run, mut log, mut summary) =
        (start(seed, players), PacketLog::new(Vec::new()), Summary::default());
    let mut running = true;
    while running {
        running = run.step();
        for (player, message) in run.messages() {
            log.write(player, message).unwrap();
            summary.add(player, message);
        }
    }
    run.finish().unwrap();
    (String::from_utf8(log.finish().unwrap()).unwrap(), summary)
}

#[test]
fn one_seed_gives_the_same_bytes_and_another_does_not() {
    let log = play(1, 2).0;
    assert!(log == play(1, 2).0);
    assert!(log != play(2, 2).0);
}

#[test]
fn every_line_of_the_log_is_json_and_the_level_changes_once() {
    let (log, summary) = play(0, 2);
    let lines = log.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let kinds: Vec<_> =
        lines.filter(|line| line["player"] == 1).map(|line| line["type"].clone()).collect();
    let rare: Vec<_> = kinds.iter().filter(|kind| *kind != "snapshot").collect();
    assert_eq!(rare, ["serverdata", "changing", "serverdata"]);
    insta::assert_snapshot!("demo_summary", summary);
}

#[test]
fn the_stream_as_a_player_joins_and_as_the_level_changes() {
    let log = play(0, 1).0;
    let lines: Vec<_> = log.lines().collect();
    let change = lines.iter().position(|line| line.contains(r#""type":"changing""#)).unwrap();
    insta::assert_snapshot!("demo_joining", lines[..6].join("\n"));
    insta::assert_snapshot!("demo_changing", lines[change - 2..change + 5].join("\n"));
}
