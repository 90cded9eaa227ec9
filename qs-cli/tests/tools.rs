//! `check`, `inspect`, `view` and `completions`, and every command's help.

use std::fs;
use std::path::Path;
use std::process::Command;

use insta::assert_snapshot;
use serde_json::Value;
use tempfile::TempDir;

/// The exit status, stdout and stderr.
fn qs(folder: &Path, args: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_qs-cli"));
    let output = command.args(args.split_whitespace()).current_dir(folder).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

/// The demo as a game folder, `id1`.
fn game() -> TempDir {
    let (base, demo) = (TempDir::new().unwrap(), qs_server::demo::files());
    for name in demo.archived() {
        let path = base.path().join("id1").join(name.to_string());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, demo.read(name).unwrap()).unwrap();
    }
    base
}

#[test]
fn check_fails_on_errors_and_with_strict_on_warnings_unless_they_are_allowed() {
    let base = game();
    let status = |args: &str| qs(base.path(), &format!("check --seconds 0 {args}")).0;
    assert_eq!(status("--strict"), 0);

    fs::create_dir_all(base.path().join("mod/maps")).unwrap();
    let entities = r#"{"classname" "worldspawn" "colour" "red"} {"classname" "demo_stop"}"#;
    fs::write(base.path().join("mod/maps/vault.ent"), entities).unwrap();
    assert_eq!([status("-game mod"), status("-game mod --strict")], [0, 1]);
    assert_eq!(status("-game mod --strict --allow unknown-key:colour"), 0);

    fs::remove_file(base.path().join("id1/sound/demo/ember.wav")).unwrap();
    assert_eq!([status(""), status("--allow missing-sound:demo/whistle.wav")], [1, 1]);
    assert_eq!([status("--allow missing-sound:demo/*"), status("--allow sounds")], [0, 2]);

    let (status, json, _) = qs(base.path(), "check --seconds 0 --json");
    assert_eq!(status, 1);
    assert_snapshot!(json);
}

#[test]
fn check_takes_a_mods_own_maps_if_it_has_any_and_writes_nothing() {
    let base = game();
    let maps = || {
        let json = qs(base.path(), "check -game mod --seconds 0 --json +save a").1;
        serde_json::from_str::<Value>(&json).unwrap()["maps"].to_string()
    };
    fs::create_dir_all(base.path().join("mod/maps")).unwrap();
    assert_eq!(maps(), r#"["atrium","vault"]"#);
    fs::copy(base.path().join("id1/maps/vault.bsp"), base.path().join("mod/maps/own.bsp")).unwrap();
    assert_eq!(maps(), r#"["own"]"#);
    let count = |folder| fs::read_dir(base.path().join(folder)).unwrap().count();
    assert_eq!([".", "id1", "mod"].map(count), [2, 4, 1]);
}

#[test]
fn check_fails_only_on_what_its_baseline_lacks_wherever_the_game_is() {
    let base = game();
    let check = |args: &str| qs(base.path(), &format!("check --seconds 0 {args}"));
    let (ember, pak) =
        (base.path().join("id1/sound/demo/ember.wav"), base.path().join("id1/a.pak"));
    fs::write(&pak, "no archive").unwrap();
    assert_eq!([check("").0, check("--write-baseline known.txt").0], [1, 0]);
    let written = fs::read_to_string(base.path().join("known.txt")).unwrap();
    assert_eq!(written, "qs baseline 1\nerror bad-file \"id1/a.pak\"\n");
    assert_eq!(check("--write-baseline -").1, written);
    assert_eq!(check("--baseline known.txt --strict -basedir id1/..").0, 0);

    fs::remove_file(pak).unwrap();
    assert_eq!(check("--baseline known.txt").0, 0);
    fs::remove_file(ember).unwrap();
    let (status, json, _) = check("--baseline known.txt --json");
    let json: Value = serde_json::from_str(&json).unwrap();
    assert_eq!((status, &json["findings"][0]["kind"]), (1, &"missing-sound".into()));
    assert_eq!(json["baseline"]["gone"][0]["subject"], "id1/a.pak");

    let (status, _, error) = check("--baseline absent.txt");
    assert!(status == 1 && error.starts_with("error: absent.txt: "), "{error}");
}

#[test]
fn check_does_not_pass_in_a_folder_with_no_game() {
    let empty = TempDir::new().unwrap();
    let (status, stdout, _) = qs(empty.path(), "check");
    assert_eq!((status, &*stdout), (1, ""));
    assert_eq!(qs(empty.path(), "check --demo").0, 0);
}

#[test]
fn inspect_takes_a_path_or_a_name_in_a_game() {
    let base = game();
    let json = |args| serde_json::from_str::<Value>(&qs(base.path(), args).1).unwrap();
    let by_path = json("inspect id1/maps/vault.bsp --json");
    let by_name = json("inspect -basedir . maps/vault.bsp --json");
    assert_eq!((&by_path["kind"], &by_name["found_in"]), (&"map".into(), &"./id1".into()));
    assert_eq!(by_path["entities"], by_name["entities"]);
    assert!(qs(base.path(), "inspect --demo progs.dat --disassemble").1.contains("\nworldspawn:"));

    let (status, _, error) = qs(base.path(), "inspect progs.dat");
    assert!(status == 1 && error.starts_with("error: progs.dat: "));
    assert_eq!(qs(base.path(), "inspect id1/progs.dat --list nothing").0, 2);
}

#[test]
fn view_writes_a_page_or_its_data_for_the_chosen_players_and_time() {
    let folder = TempDir::new().unwrap();
    let (status, stdout, _) = qs(folder.path(), "view --seconds 1");
    assert!(status == 0 && stdout.starts_with("Wrote view.html: 1.0 game seconds in "), "{stdout}");
    let page = fs::read_to_string(folder.path().join("view.html")).unwrap();
    assert_eq!(qs(folder.path(), "view --seconds 1 -o -").1, page);

    let json = qs(folder.path(), "view --from 1 --seconds 2 --player 3 --json").1;
    let level = &serde_json::from_str::<Value>(&json).unwrap()["levels"][0];
    assert_eq!((&level["start"], &level["end"]), (&1001.into(), &2002.into()));
    assert_eq!((&level["viewers"][0]["number"], &level["viewers"][1]), (&3.into(), &Value::Null));
}

#[test]
fn view_draws_a_recording_as_it_draws_the_game_and_never_writes_over_it() {
    let folder = TempDir::new().unwrap();
    assert_eq!(qs(folder.path(), "run --seconds 1 --record a.qsr").0, 0);
    assert_eq!(qs(folder.path(), "view --replay a.qsr -o ./a.qsr").0, 2);
    let live = qs(folder.path(), "view --seconds 1 --json");
    assert!(live.1.contains("atrium") && live == qs(folder.path(), "view --replay a.qsr --json"));
}

#[test]
fn view_says_why_there_is_no_page_and_leaves_the_old_one() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("view.html"), "old").unwrap();
    let failure = |args| {
        let (status, _, stderr) = qs(folder.path(), args);
        format!("{status} {}", stderr.split(": No such").next().unwrap().trim_end())
    };
    let all =
        ["view --from 2 --seconds 1", "view +map nowhere", "view --seconds 0 -o no/page.html"];
    assert_snapshot!(all.map(failure).join("\n"));
    assert_eq!(fs::read_to_string(folder.path().join("view.html")).unwrap(), "old");
}

#[test]
fn every_command_has_examples_and_is_completed() {
    let output = |args: &str| qs(Path::new("."), args).1;
    let (help, script) = (output("--help"), output("completions bash"));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(commands.contains(&"check") && help.contains("Examples:"));
    for command in commands.into_iter().filter(|command| *command != "help") {
        let help = output(&format!("{command} --help"));
        let examples = help.split_once("\nExamples:\n").unwrap_or_default().1;
        assert!(examples.contains(&format!("  qs-cli {command}")), "{command} has no example");
        assert!(script.contains(&format!(",{command})")), "{command} is not completed");
    }
}
