//! Kills, full disks and closed streams: nothing that was stored is lost.

#![cfg(target_os = "linux")]

mod desk;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use desk::Desk;

/// A game that never ends, and prints `tick` in each frame after these commands.
fn endless(desk: &Desk, commands: &str) -> &'static str {
    desk.install("tests/programs/sight.dat");
    let config = format!("alias tick \"{commands}; echo tick; wait; tick\"");
    desk.write("base/id1/server.cfg", config.as_bytes());
    "-basedir base +map atrium +tick"
}

/// Starts a command, and lets it print so many ticks.
fn start(desk: &Desk, args: &str, ticks: usize) -> Child {
    let mut child =
        desk.command(args).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.filter(|line| line == "tick").take(ticks).count(), ticks);
    child
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(9));
}

fn exists(desk: &Desk, name: &str) -> bool {
    desk.0.path().join(name).exists()
}

/// The exit status and stderr, when no file can grow past 512 bytes.
fn on_a_full_disk(desk: &Desk, args: &str) -> (Option<i32>, String) {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -f 1 && exec "$0" "$@""#, env!("CARGO_BIN_EXE_qs-cli")]);
    desk.prepare(shell.args(args.split_whitespace()));
    let output = shell.output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

fn closed_pipe() -> Stdio {
    std::io::pipe().unwrap().1.into()
}

const SERVE: &str = "serve -ip 127.0.0.1 -port 0 -nostdin";
const EVERY_COMMAND: [&str; 12] = [
    "run --seconds 0.1",
    "run --seconds 0.1 --packets -",
    "serve -ip 127.0.0.1 -port 0 -nostdin +map vault +echo hello +quit",
    "replay r.qsr",
    "explain --to 0.1",
    "stale --seconds 0.1",
    "profile --seconds 0.1",
    "check --demo --seconds 0",
    "inspect r.qsr",
    "view --seconds 0.1",
    "completions bash",
    "--help",
];

#[test]
fn a_kill_while_saving_leaves_a_whole_save() {
    let desk = Desk::new();
    let game = endless(&desk, "inc temp1; save a");
    for ticks in 1..6 {
        let child = start(&desk, &format!("run {game} --data d"), 1);
        // The game does little but save, so these land all through one.
        std::thread::sleep(std::time::Duration::from_millis(ticks * 7));
        kill(child);
        let text = desk.text("run -basedir base --data d +load a +temp1 +quit");
        assert!(text.contains("Default: \"0\""), "{text}");
    }
}

#[test]
fn a_kill_while_recording_leaves_the_old_recording_and_a_new_one_that_replays() {
    let desk = Desk::new();
    let args = format!("run {} --record r.qsr", endless(&desk, ""));
    kill(start(&desk, &args, 50));
    let first = desk.read("r.qsr");
    kill(start(&desk, &args, 50));
    assert!(desk.read("r.qsr") == first);
    for file in ["r.qsr", "r.qsr.part"] {
        let verdict = desk.json(&format!("replay {file}"));
        assert!(verdict["is_identical"] == true && verdict["is_cut_short"] == true, "{verdict}");
        assert!(verdict["frames"].as_u64().unwrap() >= 40, "{verdict}");
    }
}

#[test]
fn an_interrupted_run_finishes_its_recording_and_then_dies_of_the_signal() {
    let desk = Desk::new();
    desk.write("r.qsr", b"old");
    let child = start(&desk, &format!("run {} --record r.qsr", endless(&desk, "")), 3);
    let interrupt = format!("kill -TERM {}", child.id());
    assert!(Command::new("sh").args(["-c", &interrupt]).status().unwrap().success());
    assert_eq!(child.wait_with_output().unwrap().status.signal(), Some(15));
    assert!(desk.json("replay r.qsr")["is_cut_short"] == false && !exists(&desk, "r.qsr.part"));
}

#[test]
fn a_save_that_does_not_fit_fails_the_command_at_its_end_and_leaves_the_old_one() {
    let desk = Desk::new();
    desk.write("d/saves/a.qsav", b"old");
    for command in ["run", SERVE, "profile"] {
        let args = format!("{command} --data d +map vault +save a +wait +quit");
        let (status, error) = on_a_full_disk(&desk, &args);
        let is_told = error.contains("error: cannot save \"a\": File too large");
        assert!(status == Some(1) && is_told, "{command}: {error}");
        assert_eq!(desk.read("d/saves/a.qsav"), b"old");
        assert_eq!(fs::read_dir(desk.0.path().join("d/saves")).unwrap().count(), 1);
    }
}

#[test]
fn a_programs_file_that_does_not_fit_fails_the_command_and_leaves_the_old_one() {
    let desk = Desk::new();
    desk.install("tests/programs/files.dat");
    desk.write("d/data/note", b"old");
    let text = "x".repeat(600);
    let script = format!("0 1 request open \"note\" 2\n0 1 request put \"{text}\"");
    desk.write("s.txt", script.as_bytes());
    let args = "run -basedir base +map atrium --data d --script s.txt --seconds 0.1";
    let (status, error) = on_a_full_disk(&desk, args);
    assert!(status == Some(1) && error.contains("error: data/note: "), "{error}");
    assert_eq!(desk.read("d/data/note"), b"old");
}

#[test]
fn an_output_that_does_not_fit_is_an_error_and_leaves_the_old_file() {
    let desk = Desk::new();
    desk.text("run --seconds 0.1 --record r.qsr");
    let long_line =
        format!("+echo {}", Vec::from_iter((0..400).map(|n| (n * n).to_string())).concat());
    for (args, is_of_use_in_part) in [
        ("run --seconds 2 --record", true),
        (&format!("{SERVE} {long_line} +quit --record"), true),
        ("run --seconds 0.1 --packets", true),
        ("replay r.qsr --packets", true),
        ("view --seconds 0.1 -o", false),
    ] {
        desk.write("out", b"old");
        let (status, error) = on_a_full_disk(&desk, &format!("{args} out"));
        let last = error.lines().last().unwrap_or_default();
        assert!(last.contains("out") && last.contains("File too large"), "{args}: {error}");
        assert_eq!((status, &desk.read("out")[..]), (Some(1), &b"old"[..]), "{args}");
        assert_eq!(exists(&desk, "out.part"), is_of_use_in_part, "{args}");
    }
    for args in ["run --record", "run --packets", "view -o", "profile --folded"] {
        let failure = desk.failure(&format!("{args} /dev/full --seconds 1"));
        assert!(failure.starts_with("1 error: "), "{args}: {failure}");
        assert!(failure.contains("/dev/full: No space left"), "{args}: {failure}");
    }
}

#[test]
fn a_game_that_does_not_start_replaces_no_file_and_one_that_does_replaces_it_whole() {
    let desk = Desk::new();
    desk.install("tests/programs/online.dat");
    for command in ["run --record", "run --packets", "profile --folded"] {
        let run = |game| {
            desk.write("out", b"old");
            let (status, ..) = desk.run(&format!("{command} out -basedir base --players 1 {game}"));
            (status, desk.read("out") == b"old")
        };
        assert_eq!(run("+map nowhere"), (1, true), "{command}");
        assert_eq!(run("+sv_progs none +map vault"), (1, true), "{command}");
        assert_eq!(run("+map vault +wait +sv fail"), (1, false), "{command}");
        assert!(!exists(&desk, "out.part"), "{command}");
    }
}

#[test]
fn every_command_outlives_a_closed_stdout_and_stderr_and_fails_on_a_full_one() {
    let desk = Desk::new();
    desk.text("run --seconds 0.1 --record r.qsr");
    for args in EVERY_COMMAND {
        let status = desk.command(args).stdout(closed_pipe()).stderr(closed_pipe()).status();
        assert_eq!(status.unwrap().code(), Some(0), "{args}");

        let full = File::create("/dev/full").unwrap();
        let output = desk.command(args).stdout(full).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        let is_told = error.contains("error: cannot write") && error.contains("No space left");
        assert!(output.status.code() == Some(1) && is_told, "{args}: {error}");
    }
    for (args, code) in [("replay none.qsr", 1), ("run --what", 2), ("run -what", 2)] {
        let status = desk.command(args).stderr(closed_pipe()).status().unwrap();
        assert_eq!(status.code(), Some(code), "{args}");
    }
}

#[test]
fn a_run_that_nobody_reads_stops_unless_it_stores_something() {
    let desk = Desk::new();
    let unread = |args: &str| {
        let status = desk.command(args).stdout(closed_pipe()).stderr(closed_pipe()).status();
        assert_eq!(status.unwrap().code(), Some(0), "{args}");
    };
    unread(&format!("run {}", endless(&desk, "")));

    for command in ["run", "run --packets -", SERVE] {
        unread(&format!("{command} --record r.qsr --data d +in 0.2 save a +in 0.3 quit"));
        let verdict = desk.json("replay r.qsr");
        assert!(verdict["seconds"].as_f64().unwrap() > 0.25, "{command}: {verdict}");
        assert_eq!(verdict["is_cut_short"], false, "{command}");
        desk.text("inspect d/saves/a.qsav");
        fs::remove_dir_all(desk.0.path().join("d")).unwrap();
    }
}
