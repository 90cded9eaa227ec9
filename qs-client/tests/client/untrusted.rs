//! What a server and its CSQC cannot do to a client.

use qs_network::wire::Phase;
use qs_server::{Files, Game, demo};

use crate::table::{Table, demo_with, path};

#[test]
fn a_server_cannot_send_it_elsewhere_or_read_its_passwords() {
    let clients = vec![(Files::new(), "rcon_password swordfish")];
    let mut table = Table::of(demo::files(), "map atrium", clients, None);
    table.play(0.2);
    table.said.take();
    for line in [
        "connect 203.0.113.9",
        "packet 203.0.113.9 hi",
        "cmd say [$rcon_password]",
        "exec ../x.cfg",
    ] {
        table.server.console(format!("stuffcmd player1 {}", qs_server::console::quote(line)));
        table.play(0.1);
    }
    assert!(table.client().address().is_none() && table.client().phase() == Phase::Active);
    insta::assert_snapshot!(table.said.take(), @r"
    warning: `connect` is refused: a client speaks to one server
    You carry 1 of the embers.
    warning: `packet` is refused: a client speaks to one server
    player1: [$rcon_password]
    warning: exec: ../x.cfg: the path leaves the game's folders
    ");
}

#[test]
fn csqc_reaches_no_host_and_no_disk_whatever_its_game_was_given() {
    let folder = path("target").join(format!("untrusted-{}", std::process::id()));
    let mut game = Game::new(demo_with("probing"));
    game.queue("map atrium");
    let mut server = qs_server::serve::Server::new(game, 1).unwrap().unwrap();
    let said = crate::table::Transcript::default();
    let client = Game::new(Files::new()).with_network_access(true).with_output(said.clone());
    let client = client.with_data_folder(&folder).unwrap();
    let script = qs_server::headless::Script::parse("s", b"0.1 1 console escape").unwrap();
    let party = qs_client::Party::new(&mut server, [client], Default::default(), 0).unwrap();
    assert!(
        party.with_script(script).run_until(&mut server, std::time::Duration::from_millis(300))
    );
    std::fs::remove_dir(folder).expect("nothing was written there");
    insta::assert_snapshot!(said.take(), @r#"
    the map begins { classname
    warning: cannot send to 127.0.0.1:9: the operator has not let the program reach the network in escape (probing.qc, statement 385)
    warning: cannot request from 127.0.0.1:9: the operator has not let the program reach the network in escape (probing.qc, statement 391)
    sent 1 0
    warning: a program may not use the file "../outside.txt" in escape (probing.qc, statement 407)
    outside -1
    kept in memory
    You carry 1 of the embers.
    "#);
}

#[test]
fn a_csqc_that_never_returns_is_stopped() {
    let mut game = Game::new(demo_with("probing"));
    game.queue("map atrium");
    let mut server = qs_server::serve::Server::new(game, 1).unwrap().unwrap();
    let client = Game::new(Files::new()).with_runaway_budget(200_000);
    let script = qs_server::headless::Script::parse("s", b"0.1 1 console flood").unwrap();
    let party = qs_client::Party::new(&mut server, [client], Default::default(), 0).unwrap();
    let mut party = party.with_script(script);
    assert!(!party.run_until(&mut server, std::time::Duration::from_secs(1)));
    assert!(party.clients()[0].error().unwrap().to_string().starts_with("runaway loop"));
}

#[test]
fn a_csqc_that_is_no_program_or_cannot_be_had_is_an_error() {
    let error = |csqc: &[u8], console| {
        let mut files = demo::files();
        files.add_memory([("csprogs.dat", csqc.to_vec())]);
        let mut table = Table::new(files, console);
        assert!(!table.play(1.0));
        table.client().error().unwrap().to_string()
    };
    insta::assert_snapshot!(error(b"not a program", "map atrium"), @r"csprogs.dat: not a QuakeC program of version 6 or 7: its version is 544501614");
    insta::assert_snapshot!(error(b"x", "allow_download 0; map atrium"), @r"csprogs.dat: the server's copy is not here, and could not be downloaded");
}
