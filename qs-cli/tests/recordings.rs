//! `--record`, `replay`, and the tools that play a game or a recording.

mod desk;

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use desk::Desk;
use insta::assert_snapshot;
use serde_json::{Value, json};

#[test]
fn the_demo_replays_to_the_same_text_and_packets() {
    let desk = Desk::new();
    let text = desk.text("run --seed 3 --record d.qsr --packets a");
    let (status, again, verdict) = desk.run("replay d.qsr --packets b");
    assert!(status == 0 && again == text && desk.read("a") == desk.read("b"));
    assert_snapshot!(verdict, @"Replayed 1508 frames, 19.604 s: identical to the recording.");
    let inspected = desk.text("inspect d.qsr --list all").replace(env!("CARGO_PKG_VERSION"), "N");
    let is_steady = |line: &&str| !line.trim_start().starts_with("bytes") || line.contains("name");
    assert_snapshot!(inspected.lines().filter(is_steady).collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_replay_finds_its_game_and_refuses_another() {
    let desk = Desk::new();
    desk.install("demo/progs.dat");
    desk.text("run -basedir base +map atrium --players 1 --seconds 1 --record d.qsr");
    let verdict = json!({
        "frames": 77, "seconds": 1.001, "is_identical": true, "is_cut_short": false,
        "difference": null, "error": null,
    });
    assert_eq!(desk.json("replay d.qsr"), verdict);
    fs::rename(desk.0.path().join("base"), desk.0.path().join("moved")).unwrap();
    assert_eq!(desk.json("replay d.qsr -basedir moved"), verdict);
    let mut failures = vec![desk.failure("replay d.qsr")];
    desk.install("tests/programs/sight.dat");
    failures.extend(
        [
            "replay d.qsr",
            "explain --replay d.qsr",
            "replay base/id1/progs.dat",
            "replay none.qsr",
            "replay d.qsr +map vault",
            "replay d.qsr --packets ./d.qsr",
            "explain --replay d.qsr --seed 1",
            "run --record none/d.qsr",
        ]
        .map(|args| desk.failure(args)),
    );
    assert_snapshot!(failures.join("\n"));
    assert_eq!(desk.json("replay d.qsr --unchecked")["is_identical"], Value::Null);
}

#[test]
fn a_server_that_is_killed_leaves_a_recording_that_says_so() {
    let desk = Desk::new();
    let mut command =
        desk.command("serve -ip 127.0.0.1 -port 0 --record s.qsr +set rcon_password sesame");
    let mut server =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    writeln!(server.stdin.as_ref().unwrap(), "map vault; echo early; in 1 echo late").unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().trim() == "late"));
    server.kill().unwrap();
    server.wait().unwrap();

    let (status, text, remarks) = desk.run("replay s.qsr");
    assert!(status == 0 && text.contains("early"), "{text}{remarks}");
    assert!(remarks.starts_with("warning: s.qsr is cut short after frame "), "{remarks}");
    assert!(remarks.ends_with("identical to the recording.\n"), "{remarks}");
    assert!(desk.text("inspect s.qsr").contains("rcon_password hidden"));
}

#[test]
fn explain_says_the_same_of_the_demo_and_of_its_recording() {
    let desk = Desk::new();
    desk.text("run --record d.qsr");
    let ghost = desk.text("explain --entity ghost");
    assert_eq!(desk.text("explain --entity ghost --replay d.qsr"), ghost);
    assert_snapshot!(ghost);
    assert_snapshot!(desk.text("explain --player 2 --entity 1 --at 1 --json"));
    assert_eq!(
        desk.failure("explain --entity nothing --to 1"),
        "1 error: there was nothing to explain"
    );
    assert_eq!(desk.failure("explain --from 2 --to 1"), "2 error: --to is before --from");
}

#[test]
fn stale_finds_a_planted_bug_and_leaves_the_run_as_it_was() {
    let desk = Desk::new();
    assert_snapshot!(desk.text("stale"), @"0 stale fields, after 7870 updates that wrote 4 fields.");
    desk.install("tests/programs/forgetful.dat");
    let game = "-basedir base +map atrium --players 1 --seconds 4";
    let text = desk.text(&format!("run {game} --packets a"));
    let (status, same, report) = desk.run(&format!("run {game} --packets b --stale"));
    assert!(status == 0 && same == text && desk.read("a") == desk.read("b"));
    assert_eq!(desk.run(&format!("stale {game}")).1, report);

    assert_eq!(desk.run(&format!("stale {game} --allow *:origin --allow wisp")).0, 1);
    assert_eq!(desk.run(&format!("stale {game} --allow *:origin --allow player")).0, 0);
    let (status, report, _) = desk.run(&format!("stale {game} --json"));
    let report: Value = serde_json::from_str(&report).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    let embers = findings.into_iter().find(|it| it["field"] == "embers").unwrap();
    assert_eq!(
        (status, &embers["entity"], &embers["function"]),
        (1, &json!(1), &json!("take_ember"))
    );
}

#[test]
fn a_recording_replays_alike_with_and_without_the_jit() {
    let desk = Desk::new();
    for (recorded, replayed) in [("--no-jit", "--force-jit"), ("--force-jit", "--no-jit")] {
        desk.text(&format!("run --seconds 3 --record d.qsr {recorded}"));
        assert_eq!(desk.json(&format!("replay d.qsr {replayed}"))["is_identical"], true);
    }
}

#[test]
fn profile_counts_the_same_of_a_game_and_of_its_recording() {
    let desk = Desk::new();
    desk.text("run --record d.qsr --seconds 5");
    let [live, replayed] =
        ["--seconds 5", "--replay d.qsr --folded f"].map(|it| desk.json(&format!("profile {it}")));
    let calls = |profile: &Value| {
        let functions = profile["functions"].as_array().unwrap().iter();
        BTreeSet::from_iter(functions.map(|it| format!("{} {}", it["name"], it["calls"])))
    };
    assert!(calls(&live).contains("\"PutClientInServer\" 2") && calls(&live) == calls(&replayed));
    assert_eq!((&live["classes"], &live["players"]), (&replayed["classes"], &replayed["players"]));
    let [counted, recounted] = ["--seconds 5", "--replay d.qsr"]
        .map(|it| desk.json(&format!("profile --statements {it}")));
    assert!(counted["statements"].as_u64() > Some(0) && counted == recounted);

    let folded = String::from_utf8(desk.read("f")).unwrap();
    let times = folded.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap());
    let parts = ["quakec_us", "builtins_us", "server_us", "loading_us"];
    assert_eq!(
        times.sum::<u64>(),
        parts.map(|it| replayed[it].as_u64().unwrap()).iter().sum::<u64>()
    );
}

#[test]
fn no_output_is_written_over_an_input_or_another_output() {
    let desk = Desk::new();
    desk.write("w.txt", b"0 all move 320\n");
    desk.text("run --seconds 1 --record a.qsr");
    let recording = desk.read("a.qsr");
    let failures = [
        "run --record ./n.qsr --packets n.qsr",
        "run --script w.txt --record ./w.txt",
        "run --script w.txt --packets w.txt",
        "profile --replay a.qsr --folded a.qsr",
        "view --script w.txt -o w.txt",
    ];
    assert_snapshot!(failures.map(|args| desk.failure(args)).join("\n"), @r"
    2 error: --packets names the recording
    2 error: --record names the script
    2 error: --packets names the script
    2 error: --folded names the recording
    2 error: --output names the script
    ");

    let held = fs::File::open(desk.0.path().join("a.qsr")).unwrap();
    held.lock().unwrap();
    let failure = desk.failure("run --record a.qsr");
    assert_eq!(failure, "1 error: cannot write a.qsr: another command is writing it");
    assert!(desk.read("a.qsr") == recording);
}

#[test]
fn a_replay_that_its_log_stops_gives_no_verdict() {
    let desk = Desk::new();
    desk.text("run --seconds 1 --record a.qsr");
    let (status, out, _) = desk.run("replay a.qsr --packets none/x --json");
    let verdict: Value = serde_json::from_str(&out).unwrap();
    assert_eq!((status, &verdict["is_identical"]), (1, &Value::Null));
    assert!(!desk.run("replay a.qsr --packets none/x").2.contains("identical"));
}

#[test]
fn an_error_cannot_steer_the_terminal() {
    assert!(Desk::new().failure("replay a\u{1b}[2J").contains(r"a\u{1b}[2J"));
}
