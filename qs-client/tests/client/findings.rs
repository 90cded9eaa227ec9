//! Bugs that are planted in the demo's CSQC are found, and the demo itself has none.

use qs_client::Client;
use qs_network::wire::Link;
use qs_server::{Files, demo};

use crate::table::{Table, demo_with, read};

const WALK: &str = "0 1 look 0 30\n0 1 move 100\n1 every 0.5 1 turn 100";

fn mismatches(client: &Client) -> String {
    client.findings().mismatches.iter().map(|it| format!("{it}\n")).collect()
}

fn found_in(csqc: &str) -> String {
    let mut table = Table::new(demo_with(csqc), "map atrium");
    assert!(table.play(1.0), "it goes on, since it knows where each update ends");
    mismatches(table.client())
}

#[test]
fn the_demo_reads_what_it_writes_on_both_levels_however_poor_the_link() {
    let clients = vec![(Files::new(), ""), (demo::files(), "")];
    let mut table =
        Table::of(demo::files(), "map atrium", clients, None).with_link(Link::faulty(20));
    assert!(table.play(14.0));
    for client in table.party.clients() {
        assert_eq!(client.state().models[&1], b"maps/vault.bsp");
        assert!(client.findings().compared > 500);
        assert_eq!(mismatches(client), "");
    }
}

#[test]
fn a_read_that_is_left_out_names_the_write() {
    insta::assert_snapshot!(found_in("short"), @r"
    entity 1 (`player`) at 1.430 s: `CSQC_Ent_Update` reads 16 of the 18 bytes that `send_entity` wrote (2 times)
      WriteShort in send_entity (network.qc, statement 40)
    ");
}

#[test]
fn a_read_too_many_is_named() {
    insta::assert_snapshot!(found_in("long"), @r"
    entity 1 (`player`) at 1.430 s: `CSQC_Ent_Update` reads past the 18 bytes that `send_entity` wrote (2 times)
      readbyte in CSQC_Ent_Update (client.qc, statement 78)
    ");
}

#[test]
fn a_read_of_another_type_is_named_with_its_write() {
    insta::assert_snapshot!(found_in("mistyped"), @r"
    entity 1 (`player`) at 1.430 s: `CSQC_Ent_Update` reads another type than `send_entity` wrote, after 14 bytes (8 times)
      WriteAngle in send_entity (network.qc, statement 34)
      readbyte in CSQC_Ent_Update (client.qc, statement 71)
    ");
}

#[test]
fn another_type_of_the_same_length_is_found_too() {
    let mut table = Table::new(demo_with("mistyped"), "sv_bigcoords 0; map atrium");
    assert!(table.play(0.5));
    let found = &table.client().findings().mismatches[0];
    let calls = [&found.write, &found.read].map(|it| &it.as_ref().unwrap().builtin[..]);
    assert_eq!(calls, ["WriteAngle", "readbyte"]);
}

#[test]
fn an_event_that_is_misread_is_found() {
    // One case's server, with another's CSQC. That reads only the first byte of these events.
    let mut files = demo::files();
    files.add_memory([
        ("progs.dat", read("conformance/wire/events.progs.dat")),
        ("csprogs.dat", read("conformance/wire/cursor.csprogs.dat")),
        ("maps/rooms.bsp", read("conformance/maps/rooms.bsp")),
    ]);
    let mut table = Table::new(files, "deathmatch 1; map rooms");
    assert!(table.play(0.7));
    insta::assert_snapshot!(mismatches(table.client()), @r"
    a message at 1.742 s: `CSQC_Parse_Event` reads 1 of the 10 bytes that `begin_event` wrote
      WriteString in announce (events.qc, statement 84), from step (events.qc, statement 114), from CSEv_step_f (events.qc, statement 29)
    a message at 1.742 s: `CSQC_Parse_Event` reads 1 of the 11 bytes that `begin_event` wrote
      WriteString in announce (events.qc, statement 84), from step (events.qc, statement 118), from CSEv_step_f (events.qc, statement 29)
    a message at 1.742 s: `CSQC_Parse_Event` reads 1 of the 19 bytes that `begin_event` wrote
      WriteString in announce (events.qc, statement 84), from step (events.qc, statement 126), from CSEv_step_f (events.qc, statement 29)
    a message at 1.742 s: `CSQC_Parse_Event` reads 1 of the 5 bytes that `begin_event` wrote
      WriteString in announce (events.qc, statement 84), from step (events.qc, statement 134), from CSEv_step_f (events.qc, statement 29)
    a message at 2.067 s: `CSQC_Parse_Event` reads 1 of the 10 bytes that `begin_event` wrote
      WriteString in announce (events.qc, statement 84), from step (events.qc, statement 139), from CSEv_step_f (events.qc, statement 29)
    a message at 2.067 s: `CSQC_Parse_Event` reads 1 of the 11 bytes that `begin_event` wrote
      WriteString in announce (events.qc, statement 84), from step (events.qc, statement 143), from CSEv_step_f (events.qc, statement 29)
    a message at 2.067 s: `CSQC_Parse_Event` reads 1 of the 19 bytes that `begin_event` wrote
      WriteString in announce (events.qc, statement 84), from step (events.qc, statement 151), from CSEv_step_f (events.qc, statement 29)
    ");
}

#[test]
fn a_true_prediction_is_never_corrected() {
    let mut table = Table::new(demo::files(), "map atrium").with_script(WALK).delayed(50);
    assert!(table.play(0.5));
    // The tour carries a player until its first command has come.
    let before = table.client().findings().corrected;
    assert!(table.play(3.0));
    let findings = table.client().findings();
    assert!(findings.predicted > 200);
    assert_eq!(findings.corrected, before);
}

#[test]
fn a_wrong_prediction_is_told_with_its_time_its_field_and_its_size() {
    let mut table = Table::new(demo_with("hasty"), "map atrium").with_script(WALK).delayed(50);
    assert!(table.play(0.9));
    let findings = table.client().findings();
    assert!(findings.corrected > 50);
    // Twice the speed is 1.3 units too many in a command.
    insta::assert_snapshot!(findings.corrections.last().unwrap(), @r"at 3.237 s, command 127: `origin` by 1.30, from 244.67 293.2 24 to 243.37 293.2 24");
}

#[test]
fn the_engine_predicts_an_ordinary_player_as_the_server_moves_it() {
    let mut files = demo::files();
    files.add_memory([
        ("progs.dat", read("conformance/wire/quakeworld.progs.dat")),
        ("maps/rooms.bsp", read("conformance/maps/rooms.bsp")),
    ]);
    let script = "0 1 move 200\n0.5 1 press jump\n1.5 server sv_gravity 100\n1.5 1 release jump\n2 1 press jump";
    let mut table = Table::new(files, "deathmatch 1; map rooms").with_script(script).delayed(40);
    assert!(table.play(3.0));
    let findings = table.client().findings();
    assert!(findings.predicted > 200);
    assert_eq!(findings.corrections, []);

    let (level, player) =
        (table.server.runner_mut().level_mut().unwrap(), quakec_vm::Entity::new(1));
    let origin = level.machine().field("origin").unwrap();
    level.machine_mut().set(player, origin, glam::Vec3::new(128.0, 128.0, 60.0));
    level.link(player);
    assert!(table.play(0.5));
    let names: Vec<_> =
        table.client().findings().corrections.iter().map(|it| &it.fields[0].name[..]).collect();
    assert_eq!(names.first(), Some(&"origin"));
}

#[test]
fn check_reads_the_csqc_too() {
    assert_eq!(qs_client::check(demo::files()).run().findings, []);
    insta::assert_snapshot!(qs_client::check(demo_with("lacking")).run(), @r"
    error[missing-builtin]: in CSQC, builtin #23 `bprint` is not implemented
      in CSQC_Init (lacking.qc, statement 161)

    warning[missing-model]: there is no model progs/absent.mdl
      in CSQC_Init (lacking.qc, statement 157)

    warning[missing-sound]: there is no sound demo/absent.wav
      in CSQC_Init (lacking.qc, statement 155)

    warning[missing-picture]: there is no picture gfx/absent
      in CSQC_Init (lacking.qc, statement 159)

    Checked progs.dat, csprogs.dat and 2 maps: 1 error, 3 warnings.
    ");
}
