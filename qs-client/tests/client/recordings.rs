//! A client's recording replays to its error.

use std::time::Duration;

use qs_client::{Client, Replay, Replayed};
use qs_server::recording::Folders;
use qs_server::{Files, Game, demo};

use crate::table::{Table, demo_with, read};

fn file_of(client: &Client) -> Vec<u8> {
    let mut file = Vec::new();
    client.tape().unwrap().write(&Folders::default(), &mut file).unwrap();
    file
}

fn play(replay: Replay, files: Files) -> Replayed {
    replay.play(Game::new(files), Duration::MAX).unwrap()
}

fn crash() -> Table {
    let clients = vec![(Files::new(), "set some_password swordfish")];
    let mut table = Table::of(demo_with("crashing"), "password sesame; map atrium", clients, None);
    assert!(!table.play(5.0));
    table
}

#[test]
fn an_error_has_its_stack_and_replays_with_no_server_and_no_files() {
    let table = crash();
    let (error, file) = (table.client().error().unwrap().to_string(), file_of(table.client()));
    insta::assert_snapshot!(error, @r"
    readbyte: no message is being read
      in draw_thing (client.qc, statement 3)
      in CSQC_UpdateView (client.qc, statement 140)
    ");
    let played = play(Replay::new(file.clone()).unwrap(), Files::new());
    assert_eq!((played.client.error().unwrap().to_string(), played.difference), (error, None));
    assert!(played.client.machine().is_some(), "it stays to be looked at");

    let mended = play(Replay::new(file).unwrap().unchecked(), demo::files());
    assert!(mended.client.error().is_none() && mended.client.screen().shows("Embers: 1"));
}

#[test]
fn it_holds_no_password() {
    let file = String::from_utf8_lossy(&file_of(crash().client())).into_owned();
    assert!(
        file.contains("name player1") && !file.contains("sesame") && !file.contains("swordfish")
    );
}

#[test]
fn a_client_that_misread_replays_as_far_as_it_went() {
    let mut table = Table::new(demo_with("mistyped"), "map atrium").with_script("0.5 1 move 80");
    assert!(table.play(1.0));
    let played = play(Replay::new(file_of(table.client())).unwrap(), Files::new());
    assert_eq!((played.difference, played.client.screen()), (None, table.client().screen()));
}

#[test]
fn a_replay_on_other_files_says_where_it_differs_and_a_damaged_one_says_so() {
    let mut table = Table::of(demo::files(), "map atrium", vec![(demo::files(), "")], None);
    table.play(0.5);
    let file = file_of(table.client());
    assert!(play(Replay::new(file.clone()).unwrap(), demo_with("hasty")).difference.is_some());
    assert!(play(Replay::new(file[..file.len() - 1].into()).unwrap(), demo::files()).is_cut_short);

    let problem = |file: &[u8]| Replay::new(file.into()).unwrap_err().to_string();
    assert_eq!(problem(&file[..Replay::START + 3]), "its start is damaged");
    assert_eq!(
        problem(&[&file[..Replay::START], &[2, 0]].concat()),
        "it is of version 2, and this is 1"
    );
}

#[test]
fn one_of_version_1_still_replays() {
    let played =
        play(Replay::new(read("qs-client/tests/stored/v1/crash.qsr")).unwrap(), Files::new());
    assert!(
        played
            .client
            .error()
            .unwrap()
            .to_string()
            .starts_with("readbyte: no message is being read")
    );
}
