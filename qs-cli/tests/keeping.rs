//! What an operator does to a server and its files over the years. Each test runs real servers.

#![cfg(unix)]

mod desk;

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use desk::Desk;

const IN_PLACE: &str = "--data base/id1";

/// A game folder with `ledger.qc`, a home, and a folder that is neither.
struct Site(Desk);

struct Server {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Site {
    fn new() -> Self {
        let site = Self(Desk::new());
        site.0.install("tests/programs/ledger.dat");
        ["base/id1/data", "elsewhere"].iter().for_each(|it| fs::create_dir(site.path(it)).unwrap());
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.0.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn start(&self, options: &str) -> Server {
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            r#"ulimit -n 1024 && exec "$0" "$@" 2>>log"#,
            env!("CARGO_BIN_EXE_qs-cli"),
        ]);
        let args = format!("serve -ip 127.0.0.1 -port 0 -basedir base {options} +map atrium");
        self.0.prepare(shell.args(args.split_whitespace()));
        let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Server { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    /// Starts a server, gives its game these commands, and stops it.
    fn play<const N: usize>(&self, options: &str, commands: [&str; N]) -> [String; N] {
        let mut server = self.start(options);
        let answers = commands.map(|command| server.ask(command));
        server.quit();
        answers
    }
}

impl Server {
    fn tell(&mut self, line: &str) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn ask(&mut self, command: &str) -> String {
        self.tell(&format!("sv {command}"));
        let answer = |line: std::io::Result<String>| Some(line.ok()?.strip_prefix("T ")?.into());
        self.lines.find_map(answer).expect("the server has stopped")
    }

    /// Gives the exit status.
    fn quit(mut self) -> i32 {
        self.tell("quit");
        self.child.wait().unwrap().code().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn files_and_saves_outlast_a_default_server_in_its_game_folder() {
    let site = Site::new();
    let mut server = site.start("");
    server.ask("add scores.txt a");
    server.tell("save evening");
    assert_eq!(server.quit(), 0);
    assert_eq!(site.play("+load evening", ["show scores.txt"]), ["a,"]);
    assert_eq!(site.text("base/id1/data/scores.txt"), "a\n");
    assert!(site.path("base/id1/saves/evening.qsav").exists());
    assert!(site.text("log").contains(&format!("folder={}", site.path("base/id1").display())));
}

#[test]
fn a_games_home_is_used_if_it_exists_or_is_asked_for() {
    let site = Site::new();
    site.0.write("base/default.fmf", b"game ledger\nbasegame id1\n");
    site.play("-usehome", ["add scores.txt a"]);
    site.play("", ["add scores.txt b"]);
    site.play("-nohome", ["add scores.txt c"]);
    assert_eq!(site.text("home/ledger/id1/data/scores.txt"), "a\nb\n");
    assert_eq!(site.text("base/id1/data/scores.txt"), "c\n");
}

#[test]
fn a_run_changes_nothing_on_disk_and_says_so_of_its_save() {
    let site = Site::new();
    site.0.write("base/id1/data/a", b"old\n");
    let commands = "+sv add a new +sv show a +sv remove a +sv show a +sv add b new +save x +quit";
    let text = site.0.text(&format!("run -basedir base +map atrium {commands}"));
    assert!(text.contains("T old,new,\n") && text.contains("T no file\n"), "{text}");
    assert!(text.contains("it lasts for this run"), "{text}");
    assert_eq!(site.text("base/id1/data/a"), "old\n");
    assert!(!site.path("base/id1/data/b").exists() && !site.path("base/id1/saves").exists());
}

#[test]
fn loading_a_save_keeps_newer_lines_and_repeats_none() {
    let site = Site::new();
    let mut server = site.start(IN_PLACE);
    server.ask("add scores.txt a");
    server.ask("open open.log");
    server.ask("log a; save evening");
    server.ask("add scores.txt b");
    server.ask("log b; load evening");
    server.ask("add scores.txt c");
    server.ask("log c");
    assert_eq!(server.ask("show scores.txt"), "a,b,c,");
    server.quit();
    assert_eq!(
        ["scores.txt", "open.log"].map(|it| site.text(&format!("base/id1/data/{it}"))),
        ["a\nb\nc\n"; 2]
    );
}

#[test]
fn an_operators_edit_is_kept_and_seen() {
    let site = Site::new();
    let mut server = site.start(IN_PLACE);
    server.ask("add bans.txt a");
    site.0.write("base/id1/data/bans.txt", b"a\nb\n");
    server.ask("add BANS.txt c");
    assert_eq!(server.ask("show bans.txt"), "a,b,c,");
}

#[test]
fn two_servers_share_a_log() {
    let site = Site::new();
    site.0.write("base/id1/data/events.log", b"old\n");
    let mut servers = [site.start(IN_PLACE), site.start(IN_PLACE)];
    [(0, "a"), (1, "b"), (0, "c")]
        .iter()
        .for_each(|(at, line)| _ = servers[*at].ask(&format!("add events.log {line}")));
    assert_eq!(site.text("base/id1/data/events.log"), "old\na\nb\nc\n");
}

#[test]
fn a_log_that_is_never_closed_survives_a_kill() {
    let site = Site::new();
    let mut server = site.start("");
    ["open events.log", "log a", "variable later"].iter().for_each(|it| _ = server.ask(it));
    drop(server);
    assert_eq!(site.text("base/id1/data/events.log"), "a\n");
}

#[test]
fn a_linked_file_is_written_through() {
    let site = Site::new();
    site.0.write("elsewhere/scores.txt", b"a\n");
    symlink(site.path("elsewhere/scores.txt"), site.path("base/id1/data/scores.txt")).unwrap();
    site.play(IN_PLACE, ["add scores.txt b"]);
    assert_eq!(site.text("elsewhere/scores.txt"), "a\nb\n");
    site.play(IN_PLACE, ["replace scores.txt c"]);
    assert_eq!(site.text("elsewhere/scores.txt"), "c\n");
    assert!(site.path("base/id1/data/scores.txt").is_symlink());
}

#[test]
fn a_dangling_link_or_a_pipe_is_named_and_left_as_it_is() {
    let site = Site::new();
    symlink(site.path("elsewhere/none"), site.path("base/id1/data/dangling")).unwrap();
    assert!(Command::new("mkfifo").arg(site.path("elsewhere/fifo")).status().unwrap().success());
    symlink(site.path("elsewhere/fifo"), site.path("base/id1/data/pipe")).unwrap();
    for (name, cause) in [("dangling", "the link leads nowhere"), ("pipe", "not a plain file")] {
        for verb in ["show", "add", "replace"] {
            site.0.write("log", b"");
            let mut server = site.start("");
            server.ask(&format!("{verb} {name} a"));
            assert_eq!(server.quit(), 1);
            let log = site.text("log");
            assert!(log.contains(&format!("data/{name}: ")) && log.contains(cause), "{log}");
        }
        assert!(site.path("base/id1/data").join(name).is_symlink());
    }
    assert!(!site.path("elsewhere/none").exists());
}

#[test]
fn a_removed_file_stays_removed_wherever_the_data_folder_is() {
    for (options, is_deleted) in [("", true), ("--data elsewhere", false)] {
        let site = Site::new();
        site.0.write("base/id1/data/bans.txt", b"a\n");
        site.play(options, ["remove bans.txt"]);
        assert_eq!(site.path("base/id1/data/bans.txt").exists(), !is_deleted);
        let answers = site.play(options, ["show bans.txt", "add bans.txt b", "show bans.txt"]);
        assert_eq!(answers, ["no file", "written", "b,"]);
    }
}

#[test]
fn a_linked_config_and_a_linked_folder_of_maps_are_read() {
    let site = Site::new();
    site.0.write("elsewhere/server.cfg", b"password sesame\nhostname linked\n");
    symlink(site.path("elsewhere/server.cfg"), site.path("base/id1/server.cfg")).unwrap();
    fs::rename(site.path("base/id1/maps"), site.path("elsewhere/maps")).unwrap();
    symlink(site.path("elsewhere/maps"), site.path("base/id1/maps")).unwrap();
    assert_eq!(site.play("", ["variable hostname", "variable mapname"]), ["linked", "atrium"]);
}

#[test]
fn years_of_small_files() {
    let site = Site::new();
    (0..20_000).for_each(|number| {
        fs::write(site.path(&format!("base/id1/data/Hits-{number}")), "1\n").unwrap()
    });
    let answers = site.play("", ["add hits-new a", "show hits-new", "show hits-7"]);
    assert_eq!(answers, ["written", "a,", "1,"]);
}

#[test]
fn years_of_one_log() {
    const SIZE: u64 = 5 << 30;
    let site = Site::new();
    site.0.write("base/id1/data/events.log", b"oldest\n");
    let log = fs::File::options().write(true).open(site.path("base/id1/data/events.log")).unwrap();
    log.set_len(SIZE).unwrap();
    let answers = site.play("--record r.qsr", ["add events.log a", "first events.log"]);
    assert_eq!(answers, ["written", "1 oldest"]);
    assert_eq!(log.metadata().unwrap().len(), SIZE + 2);
    assert_eq!(site.0.json("replay r.qsr")["is_identical"], true);
}

#[test]
fn a_large_file_is_read_to_its_end_piece_by_piece() {
    let site = Site::new();
    let lines: String = (1..=100_000).map(|number| format!("{number:031}\n")).collect();
    site.0.write("base/id1/data/long", lines.as_bytes());
    assert_eq!(site.play("", ["count long"]), [format!("100000 {:031}", 100_000)]);
}

#[test]
fn a_large_map_collection() {
    let site = Site::new();
    for number in 0..1500 {
        let mut archive = zip::ZipWriter::new(
            fs::File::create(site.path(&format!("base/id1/map-{number}.pk3"))).unwrap(),
        );
        archive
            .start_file(format!("notes/{number}.txt"), zip::write::SimpleFileOptions::default())
            .unwrap();
        writeln!(archive, "{number}").unwrap();
        archive.finish().unwrap();
    }
    assert_eq!(site.play("", ["show notes/7.txt", "show notes/1400.txt"]), ["7,", "1400,"]);
}

#[test]
fn a_restart_keeps_each_older_recording_whether_it_failed_or_was_killed() {
    let site = Site::new();
    let mut server = site.start("--record night.qsr");
    server.tell("sv fail");
    assert_eq!(server.child.wait().unwrap().code(), Some(1));
    let failed = site.0.read("night.qsr");
    site.start("--record night.qsr").ask("variable hostname");
    let killed = site.0.read("night.qsr.part");
    site.play("--record night.qsr", []);
    assert!(site.0.read("night-1.qsr") == killed && site.0.read("night-2.qsr") == failed);

    site.0.text("run --seconds 0.1 --record night-2.qsr");
    assert!(site.0.read("night-2-1.qsr") == failed);
}

#[test]
fn a_recording_replays_without_the_config_and_the_files_of_its_server() {
    let site = Site::new();
    site.0.write("base/id1/server.cfg", b"password tulip7quartz\nset g_motto \"be kind\"\n");
    site.0.write("base/id1/data/scores.txt", b"a\n");
    site.play("--record r.qsr", ["variable g_motto", "add scores.txt b", "show scores.txt"]);
    fs::remove_file(site.path("base/id1/server.cfg")).unwrap();
    fs::remove_dir_all(site.path("base/id1/data")).unwrap();
    let (status, text, verdict) = site.0.run("replay r.qsr");
    assert!(status == 0 && verdict.contains("identical"), "{verdict}");
    assert_eq!(text, "execing server.cfg\nT be kind\nT written\nT a,b,\n");
    assert!(!site.path("base/id1/data").exists());
}

#[test]
fn an_operator_sets_the_runaway_limit_and_a_replay_has_it_too() {
    let site = Site::new();
    let game = "run -basedir base +map atrium +sv spin +quit";
    assert!(site.0.text(game).contains("T spun"));
    let (status, _, error) = site.0.run(&format!("{game} --runaway-limit 50000 --record r.qsr"));
    assert!(status == 1 && error.contains("more than 50000 loops"), "{error}");
    assert_eq!(site.0.json_of_failure("replay r.qsr")["is_identical"], true);
}
