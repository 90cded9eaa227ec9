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
fn a_home_is_searched_and_leaves_no_older_save_or_file_behind() {
    let site = Site::new();
    site.play("", ["add scores.txt a; save evening"]);
    assert!(
        site.0.text("run -basedir base +load evening +sv show scores.txt +quit").contains("T a,")
    );

    site.0.write("home/quake/id1/server.cfg", b"set g_motto kind\n");
    fs::create_dir(site.path("home/quake/id1/maps")).unwrap();
    fs::rename(site.path("base/id1/maps/vault.bsp"), site.path("home/quake/id1/maps/vault.bsp"))
        .unwrap();
    let commands =
        ["variable g_motto", "add scores.txt b; load evening; map vault", "show scores.txt"];
    assert_eq!(site.play("--record r.qsr", commands), ["kind", "written", "a,b,"]);
    assert!(!site.text("log").contains("cannot"), "{}", site.text("log"));
    assert_eq!(site.0.json("replay r.qsr")["is_identical"], true);
}

#[test]
fn a_config_outside_the_game_that_holds_a_password_stops_the_start() {
    let site = Site::new();
    site.0.write("base/own.cfg", b"password sesame\n");
    site.0.write("base/id1/server.cfg", b"exec ../own.cfg\n");
    let failure = site.0.failure("run -basedir base +map atrium +quit");
    assert!(failure.starts_with("1 error: cannot start without ../own.cfg"), "{failure}");
}

#[test]
fn a_file_on_a_disk_that_comes_late_is_not_replaced_by_a_game_that_went_without_it() {
    let site = Site::new();
    fs::remove_dir(site.path("base/id1/data")).unwrap();
    symlink(site.path("elsewhere/mount"), site.path("base/id1/data")).unwrap();
    let mut server = site.start("");
    ["show db", "replace db empty", "show other"].iter().for_each(|it| _ = server.ask(it));
    ["db", "other"]
        .iter()
        .for_each(|it| site.0.write(&format!("elsewhere/mount/{it}"), b"precious\n"));
    ["add db a", "replace other empty"].iter().for_each(|it| _ = server.ask(it));
    assert_eq!(["show db", "show other"].map(|it| server.ask(it)), ["precious,a,", "precious,"]);
    server.ask("replace other new");
    assert_eq!((server.quit(), site.text("elsewhere/mount/other")), (1, "new\n".into()));
}

#[test]
fn a_load_neither_brings_a_removed_file_back_nor_takes_a_closed_one_back() {
    let site = Site::new();
    let commands = [
        "block carried",
        "create log",
        "log a; save s",
        "log b",
        "close",
        "remove carried; load s",
        "show carried",
    ];
    assert_eq!(site.play("", commands)[6], "no file");
    assert_eq!(site.text("base/id1/data/log"), "a\nb\n");
}

#[test]
fn reading_back_in_a_log_leaves_others_lines_alone() {
    let site = Site::new();
    site.0.write("base/id1/data/log", b"a\n");
    let mut server = site.start("");
    assert_eq!(["open log", "peek"].map(|it| server.ask(it))[1], "a");
    site.0.write("base/id1/data/log", b"a\nb\n");
    ["log c", "close"].iter().for_each(|it| _ = server.ask(it));
    assert_eq!(site.text("base/id1/data/log"), "a\nb\nc\n");
}

#[test]
fn a_recording_outlasts_an_upload_and_says_where_a_file_was_replaced() {
    let site = Site::new();
    let mut server = site.start("--record r.qsr");
    server.ask("variable mapname; map late");
    server.ask("variable mapname");
    site.0.write("base/id1/maps/late.bsp", &site.0.read("base/id1/maps/vault.bsp"));
    server.tell("map late");
    assert_eq!(server.ask("variable mapname"), "late");
    let program = site.0.read("base/id1/progs.dat");
    site.0.write("base/id1/progs.dat", &[&program[..], b"new"].concat());
    server.tell("map atrium");
    server.quit();
    site.0.write("base/id1/progs.dat", &program);
    let (status, text, error) = site.0.run("replay r.qsr");
    assert!(status == 1 && text.ends_with("T atrium\nT late\n"), "{text}{error}");
    assert!(error.contains("progs.dat was replaced at this point"), "{error}");
}

#[test]
fn a_variable_that_the_game_has_read_is_hidden_once_it_is_made_a_password() {
    let site = Site::new();
    site.0.write("base/id1/own.cfg", b"set second tulip8quartz\n");
    let mut server = site.start("--record r.qsr");
    server.tell("set first tulip7quartz");
    ["variable first", "queue \"exec own\"", "variable second"]
        .iter()
        .for_each(|it| _ = server.ask(it));
    let holds =
        |word: &str| site.0.read("r.qsr").windows(word.len()).any(|it| it == word.as_bytes());
    server.ask("variable later");
    assert!(holds("tulip7quartz") && holds("tulip8quartz"));
    server.tell("password $first; rcon_password $second");
    server.quit();
    assert!(!holds("tulip"));
    assert_eq!(site.0.json("replay r.qsr")["is_identical"], true);
}

#[test]
fn a_mended_program_is_told_of_a_setting_that_the_recording_lacks_or_is_given_it() {
    let site = Site::new();
    site.0.install("tests/programs/sight.dat");
    site.0.text(
        "run -basedir base +set g_goal 5678 +map atrium +sv variable g_goal +quit --record r.qsr",
    );
    site.0.install("tests/programs/ledger.dat");
    assert!(site.0.run("replay r.qsr --unchecked").2.contains("`g_goal` is empty"));
    assert!(site.0.text("replay r.qsr --unchecked +set g_goal 5678").contains("T 5678\n"));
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
