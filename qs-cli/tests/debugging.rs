//! `test`, `watch`, `debug` and `--coverage`, and the values that go with an error.

mod desk;

use desk::Desk;

/// The demo, in which a player's second ember is an error.
fn burning() -> Desk {
    let (desk, root) =
        (Desk::new(), std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../qs-server"));
    for (from, to) in [
        ("tests/programs/burning.dat", "progs.dat"),
        ("tests/programs/burning.lno", "progs.lno"),
        ("demo/maps/atrium.bsp", "maps/atrium.bsp"),
        ("demo/src/embers.qc", "src/embers.qc"),
    ] {
        desk.write(&format!("mod/{to}"), &std::fs::read(root.join(from)).unwrap());
    }
    desk.write("good.test", b"0.1 expect player(1).health == 100");
    desk.write("bad.test", b"0.1 expect player(1).health == 90");
    desk
}

#[test]
fn files_follow_a_command_and_a_failure_leaves_a_recording_junit_and_coverage() {
    let desk = burning();
    let options = "--recordings kept --junit junit.xml --coverage lcov.info";
    let (status, out, err) =
        desk.run(&format!("test {options} -game mod +set skill 1 +map atrium good.test bad.test"));
    insta::assert_snapshot!(format!("{status}\n{out}{err}").replace('\\', "/"));
    assert_eq!(desk.json("replay kept/bad.qsr")["is_identical"], true);
    let [junit, lcov] =
        ["junit.xml", "lcov.info"].map(|it| String::from_utf8(desk.read(it)).unwrap());
    assert!(junit.contains(r#"tests="2" skipped="0" failures="1""#));
    assert!(lcov.replace('\\', "/").contains("/mod/src/embers.qc\nFN:"));

    let data = desk.json_of_failure("test --recordings kept -game mod +map atrium bad.test");
    assert_eq!(
        data["tests"][0]["failure"]["values"][0],
        serde_json::json!(["player(1).health", "100"])
    );
    assert_eq!(desk.json("test -game mod +map atrium --seeds 3 good.test")["passed"], 1);
}

#[test]
fn a_mistake_in_any_file_stops_all_with_status_2() {
    let desk = burning();
    desk.write("typo.test", b"\n1 expect player(1).helth");
    desk.write("idle.test", b"0 1 move 200");
    let refusal = |args: &str| {
        let (status, out, err) = desk.run(args);
        assert_eq!((status, &out[..]), (2, ""), "{args}");
        format!("{}\n", err.lines().next().unwrap())
    };
    let all = [
        "test -game mod +map atrium good.test typo.test",
        "test -game mod +map atrium idle.test",
        "test -game mod +map atrium --players 0 good.test",
        "test -game mod +map atrium --junit good.test good.test",
        "watch -game mod +map atrium player(1).helth",
        "debug -game mod +map atrium --data here",
        "debug -game mod +map atrium --batch -x stop",
    ];
    insta::assert_snapshot!(all.map(refusal).concat());
}

#[test]
fn an_error_shows_its_values_and_its_recording_can_be_watched_debugged_and_covered() {
    let desk = burning();
    let (status, _, err) =
        desk.run("run -game mod +map atrium --players 1 --record night.qsr --coverage run.info");
    insta::assert_snapshot!(format!("{status}\n{err}"));
    assert_eq!(desk.run("replay night.qsr --coverage replay.info").0, 1);
    assert_eq!(desk.read("run.info"), desk.read("replay.info"));

    let lines = |args| -> Vec<serde_json::Value> {
        desk.run(args).1.lines().map(|it| serde_json::from_str(it).unwrap()).collect()
    };
    let writes = lines("watch --json --replay night.qsr player(1).embers");
    assert_eq!((writes.len(), &writes[1]["new"], &writes[1]["line"]), (2, &"2".into(), &31.into()));
    let stops = lines("debug --json --batch --replay night.qsr -x continue -x reverse-next");
    assert_eq!(
        (&stops[0]["reason"]["kind"], &stops[0]["seconds"]),
        (&"error".into(), &writes[1]["seconds"])
    );
    assert_eq!(stops[1]["call"]["line"], 32);
}
