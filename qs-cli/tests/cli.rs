//! The command line: options, streams, messages and exit statuses.

mod desk;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use insta::assert_snapshot;
use tempfile::TempDir;

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Outcome {
    /// The exit status and the diagnostics.
    fn failure(&self) -> String {
        format!("status {}\n{}", self.status, self.stderr)
    }
}

fn run_in(folder: &Path, args: &str) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_qs-cli"));
    let output =
        command.arg("run").args(args.split_whitespace()).current_dir(folder).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    Outcome { status: output.status.code().unwrap(), stdout, stderr }
}

fn run(args: &str) -> Outcome {
    run_in(TempDir::new().unwrap().path(), args)
}

fn conformance(file: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../conformance").join(file)).unwrap()
}

/// Runs a game of these two files, where they are given.
fn run_game(progs: Option<&[u8]>, map: &[u8], args: &str) -> Outcome {
    let base = TempDir::new().unwrap();
    fs::create_dir_all(base.path().join("id1/maps")).unwrap();
    fs::write(base.path().join("id1/maps/rooms.bsp"), map).unwrap();
    progs
        .into_iter()
        .for_each(|progs| fs::write(base.path().join("id1/progs.dat"), progs).unwrap());
    run_in(base.path(), args)
}

#[test]
fn with_no_arguments_the_demo_plays_to_its_end_and_sums_up() {
    let outcome = run("");
    assert_eq!((outcome.status, &*outcome.stderr), (0, ""));
    assert_snapshot!(outcome.stdout);
}

#[test]
fn seconds_ends_the_run_and_packets_on_stdout_moves_the_text_to_stderr() {
    let outcome = run("--seconds 0.13 --players 1 --packets -");
    // Serverdata, the light styles, and ten steps of 13 ms.
    assert_eq!(outcome.stdout.lines().count(), 12);
    assert!(outcome.stdout.lines().all(|line| line.starts_with(r#"{"player":1,"type":"#)));
    assert!(outcome.stderr.contains("Player enters The Atrium."));
}

fn run_into(stdout: impl Into<Stdio>, args: &str) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_qs-cli"));
    let output = command.arg("run").args(args.split_whitespace()).stdout(stdout).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_reader_that_has_stopped_reading_is_no_error() {
    for args in ["--seconds 1", "--packets -"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let (status, stderr) = run_into(writer, args);
        assert!(status == Some(0) && !stderr.contains("error"), "{args}: {stderr}");
        assert!(!stderr.contains("Vault"), "the run went on for nobody");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_is_lost_to_a_full_disk_is_status_1() {
    for (args, what) in [("", "the console's text"), ("--packets -", "-")] {
        let (status, stderr) =
            run_into(fs::File::create("/dev/full").unwrap(), &format!("--seconds 1 {args}"));
        assert_eq!(status, Some(1));
        assert!(stderr.contains(&format!("error: cannot write {what}: No space left")), "{stderr}");
    }
}

#[test]
fn the_demo_starts_on_the_map_that_any_command_names() {
    for command in ["+map", "+changelevel", "+spmap"] {
        let stdout = run(&format!("{command} vault --seconds 0.1")).stdout;
        assert!(stdout.contains("Sent to each player on vault:"), "{stdout}");
    }
}

#[test]
fn a_packet_file_follows_the_seed() {
    let folder = TempDir::new().unwrap();
    let packets = |seed: u32| {
        assert_eq!(
            run_in(folder.path(), &format!("--seconds 1 --seed {seed} --packets log")).status,
            0
        );
        fs::read(folder.path().join("log")).unwrap()
    };
    assert!(packets(5) == packets(5));
    assert!(packets(5) != packets(6));
}

#[test]
fn console_commands_run_in_order_and_each_argument_stays_one_word() {
    let outcome = run("+set a -1.5 +echo $a +echo x;quit +map vault --seconds 0 --players 0");
    assert_snapshot!(outcome.stdout, @"
    -1.5
    x;quit
    ");
}

#[test]
fn the_demo_runs_on_a_folders_map() {
    let outcome = run_game(None, &conformance("maps/rooms.bsp"), "--demo +map rooms --seconds 1");
    assert!(outcome.stdout.contains("Sent to each player on rooms:"), "{}", outcome.failure());
}

#[test]
fn a_long_run_ends_with_its_game_time_wall_time_and_their_ratio() {
    let outcome = run_game(None, &conformance("maps/rooms.bsp"), "--demo +map rooms --seconds 30");
    assert!(outcome.stderr.starts_with("30 s of game time in "), "{}", outcome.stderr);
    assert!(outcome.stderr.ends_with(" times real time\n"), "{}", outcome.stderr);
}

#[test]
fn a_wrong_command_line_is_status_2() {
    let first_lines =
        ["--player 3", "--players 256", "--seconds -1", "-basedir", "-port x", "-nosuch"]
            .into_iter()
            .chain(["--players 5 +sv_playerslots 4"])
            .map(|args| run(args).failure().lines().take(2).collect::<Vec<_>>().join(": "));
    assert_snapshot!(first_lines.collect::<Vec<_>>().join("\n"), @"
    status 2: error: unexpected argument '--player' found
    status 2: error: invalid value '256' for '--players <N>': 256 is not in 0..=255
    status 2: error: unexpected argument '-1' found
    status 2: error: -basedir needs a value
    status 2: error: -port needs a number from 0 to 65535
    status 2: error: unknown option '-nosuch'
    status 2: error: 5 players do not fit in 4 player slots (sv_playerslots)
    ");
}

#[test]
fn a_bad_program_is_named_with_the_cause() {
    let (map, good) = (conformance("maps/rooms.bsp"), conformance("vm/bits.dat"));
    let wrong_version = [&[5, 0, 0, 0], &good[4..]].concat();
    let failures = [None, Some(&good[..good.len() / 2]), Some(&wrong_version[..]), Some(&[][..])]
        .map(|progs| run_game(progs, &map, "-basedir . +map rooms").failure());
    assert_snapshot!(failures.concat(), @"
    status 1
    error: progs.dat: not found
    status 1
    error: progs.dat: the file is cut short: its functions need 18184 bytes, and it has 11275
    status 1
    error: progs.dat: not a QuakeC program of version 6 or 7: its version is 5
    status 1
    error: progs.dat: the file is cut short: its header words need 4 bytes, and it has 0
    ");
}

#[test]
fn a_bad_map_or_folder_is_named_with_the_cause() {
    let (map, progs) = (conformance("maps/rooms.bsp"), conformance("vm/bits.dat"));
    let wrong_version = [&[28, 0, 0, 0], &map[4..]].concat();
    let cases = [
        (&map[..], "+map room"),
        (&map[..1000], "+map rooms"),
        (&wrong_version[..], "+map rooms"),
        (&map[..], "-game nothing +map rooms"),
        (&map[..], "-basedir ."),
        (&map[..], "+map rooms --packets no/such/folder"),
    ];
    let failures = cases.map(|(map, args)| run_game(Some(&progs), map, args).failure());
    assert_snapshot!(failures.concat(), @"
    status 1
    error: room: no such map; did you mean rooms?
    status 1
    error: maps/rooms.bsp: planes lump: runs past the end of the file
    status 1
    error: maps/rooms.bsp: unsupported map version 28
    status 1
    error: ./nothing: not found
    status 2
    error: no level was started: name one with `+map NAME`
    status 1
    error: cannot write no/such/folder: No such file or directory (os error 2)
    ");
}

#[test]
fn a_program_error_is_status_1_with_its_stack() {
    let fail = |case| {
        run_game(Some(&conformance(case)), &conformance("maps/rooms.bsp"), "+map rooms").failure()
    };
    assert_snapshot!(["vm/error_unknown_builtin.dat", "vm/error_stack_overflow.dat"].map(fail).concat(), @"
    status 1
    error: builtin #987 `no_such_thing` is not implemented
      in run (statement 184)
      in worldspawn (statement 103)
    self = world
    other = world
    status 1
    error: stack overflow: calls are nested more than 1024 deep
      in descend (statement 178), 1022 times
      in run (statement 185)
      in worldspawn (statement 103)
    self = world
    other = world
    descend:
      n = 1021
    descend:
      n = 1020
    descend:
      n = 1019
    descend:
      n = 1018
    descend:
      n = 1017
    descend:
      n = 1016
    descend:
      n = 1015
    descend:
      n = 1014
    descend:
      n = 1013
    descend:
      n = 1012
    descend:
      n = 1011
    descend:
      n = 1010
    ");
}

#[test]
fn a_command_outside_any_game_says_how_to_name_one() {
    let empty = TempDir::new().unwrap();
    let failure = |args: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_qs-cli"));
        let output = command.args(args.split(' ')).current_dir(&empty).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    assert_snapshot!(["run +map vaults", "check", "serve -window"].map(failure).concat(), @"
    error: in the demo (name a game with -basedir or -game): vaults: no such map; did you mean vault?
    error: ./id1: not found; name a game with -basedir or -game, or use --demo
    error: unknown option '-window'

    Usage: qs-cli serve [OPTIONS]

    For more information, try '--help'.
    ");
}

#[test]
fn console_text_in_a_pipe_is_plain() {
    assert_eq!(run("+echo ^1red^7, ^U001b[2J +quit").stdout.trim_end(), "red, ?[2J");
}

#[test]
fn a_game_for_darkplaces_has_its_rules_of_play_unless_a_config_says_otherwise() {
    let desk = desk::Desk::new();
    desk.install("demo/progs.dat");
    let rules = "blowupfallenzombies findradiusdistancetobox setmodelrealbox noairborncorpse \
        grenadebouncedownslopes";
    let asked = rules.split(' ').map(|rule| format!(" +sv_gameplayfix_{rule}")).collect::<String>();
    let values = || {
        let text = desk.text(&format!("run -basedir base --seconds 0.1 {asked} +map atrium"));
        text.split(" is \"").skip(1).map(|rest| &rest[..1]).collect::<String>()
    };
    assert_eq!(values(), "00000");

    let base = desk.0.path().join("base");
    fs::rename(base.join("id1"), base.join("data")).unwrap();
    desk.write("base/data/default.cfg", b"");
    assert_eq!(values(), "11111");
    desk.write("base/data/default.cfg", b"sv_gameplayfix_setmodelrealbox 0");
    assert_eq!(values(), "11011");
}
