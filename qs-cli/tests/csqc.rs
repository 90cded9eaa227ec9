//! `run --csqc`, the recordings of its clients, and the arguments of `client`.

mod desk;

use desk::Desk;

fn with_csqc(name: &str) -> Desk {
    let (desk, root) =
        (Desk::new(), std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../qs-server"));
    for file in ["progs.dat", "maps/atrium.bsp"] {
        desk.write(&format!("id1/{file}"), &std::fs::read(root.join("demo").join(file)).unwrap());
    }
    let program = std::fs::read(root.join(format!("tests/programs/{name}.csprogs.dat"))).unwrap();
    desk.write("id1/csprogs.dat", &program);
    desk
}

#[test]
fn the_demo_is_clean_and_the_same_each_time_and_its_servers_recording_replays() {
    let (desk, run) = (Desk::new(), "run --csqc --delay 30 --loss 10 --seconds 2 --packets -");
    let first = desk.run(&format!("{run} --record run.qsr"));
    assert!(first.0 == 0 && first.2.ends_with(" messages as they were written.\n"), "{}", first.2);
    assert_eq!(first, desk.run(run));
    assert_ne!(first.1, desk.run(&format!("{run} --seed 1")).1);
    assert_eq!(desk.json("replay run.qsr")["is_identical"], true);
}

#[test]
fn a_mismatch_fails_the_run_and_is_in_the_findings() {
    let desk = with_csqc("short");
    insta::assert_snapshot!(desk.failure("run --csqc +map atrium --seconds 1 --findings found.json"), @r"1 mismatch: player 1: entity 1 (`player`) at 1.352 s: `CSQC_Ent_Update` reads 16 of the 18 bytes that `send_entity` wrote (2 times)");
    let found: serde_json::Value = serde_json::from_slice(&desk.read("found.json")).unwrap();
    assert_eq!(found[0]["findings"]["mismatches"][0]["write"]["builtin"], "WriteShort");
}

#[test]
fn an_error_in_csqc_leaves_a_recording_that_replays_to_it() {
    let desk = with_csqc("crashing");
    insta::assert_snapshot!(desk.failure("run --csqc +map atrium --record run.qsr"), @r"1 error: player 1: readbyte: no message is being read");
    let verdict = desk.json_of_failure("replay run.qsr.player1");
    assert!(verdict["error"].as_str().unwrap().contains("in draw_thing"));
    assert_eq!(verdict["is_identical"], true);
}

#[test]
fn a_client_needs_a_server_and_cannot_type_at_its_console() {
    let desk = Desk::new();
    desk.write("script", b"1 server quit");
    for (arguments, problem) in [
        ("client", "name a server"),
        (
            "client 127.0.0.1:9 --script script",
            "script:1: a client cannot reach the server's console",
        ),
        ("run -window", "unknown option '-window'"),
        ("run --findings x", "--findings needs --csqc"),
    ] {
        let (status, _, remarks) = desk.run(arguments);
        assert!(status == 2 && remarks.contains(problem), "{arguments}: {remarks}");
    }
}
