//! What a client shows, and what it does when it is told.

use qs_client::Options;
use qs_network::protocol::stat;
use qs_network::wire::{Link, Phase};
use qs_server::{Files, demo};

use crate::table::{Table, demo_with};

#[test]
fn the_screen_has_the_text_the_scene_and_the_view() {
    let mut table = Table::new(demo::files(), "map atrium");
    assert!(table.play(0.5));
    table.said.take();
    table.act("console screenshot");
    table.play(0.01);
    insta::assert_snapshot!(table.said.take(), @r#"
    view at 326 288 46, angles 0 0 0
    entity 0 `*1` at 96 160 24
    entity 0 `*1` at 96 864 24
    entity 0 `*1` at 1184 864 24
    entity 1 `` at 326 288 24
    entity 43 `` at 691 146 24
    entity 45 `` at 217 346 24
    entity 50 `` at 736 96 24
    entity 51 `` at 219 803 24
    entity 54 `` at 160 544 24
    entity 56 `` at 416 736 24
    text "Embers: 1" at 8 8
    centerprint "The Atrium"
    6 polygons, 0 lights
    "#);
}

#[test]
fn a_sound_is_in_the_frame_after_it_comes() {
    let mut table = Table::new(demo::files(), "map atrium");
    table.play(0.5);
    table.act("request whistle");
    let heard = (0..4).map(|_| {
        table.party.tick(&mut table.server);
        table.client().screen().sounds.iter().map(|it| it.name.clone()).collect::<String>()
    });
    assert_eq!(heard.collect::<Vec<_>>(), ["", "demo/whistle.wav", "", ""]);
}

#[test]
fn the_same_seeds_give_the_same_game() {
    let played = || {
        let clients = vec![(Files::new(), ""); 3];
        let table = Table::of(demo::files(), "map atrium", clients, None);
        let mut table =
            table.with_link(Link::faulty(15)).with_script("0 all move 50\n0 every 1 2 turn 90");
        assert!(table.play(3.0));
        let clients = table.party.clients().iter();
        clients.map(|it| (it.screen().clone(), it.findings().clone())).collect::<Vec<_>>()
    };
    let (first, second) = (played(), played());
    assert!(first[1].0.scene.len() > 2 && first[1].1.predicted > 50);
    assert_eq!(first, second);
}

#[test]
fn it_plays_in_every_protocol() {
    for (name, dialect) in Options::PROTOCOLS {
        let console = "sv_listen_dp 1; sv_listen_nq 1; map atrium";
        let mut table = Table::of(demo::files(), console, vec![(demo::files(), "")], Some(name));
        assert!(table.play(0.5), "{name}: {:?}", table.client());
        table.act("console say hello");
        table.play(0.5);
        assert!(table.log.take().contains("player1: hello"), "{name}");
        assert_eq!(table.client().state().stat(stat::HEALTH), 100.0, "{name}");
        assert_eq!(table.client().machine().is_some(), name == "fte", "{name} {dialect:?}");
    }
}

#[test]
fn a_game_for_darkplaces_has_its_csqc_downloaded_and_run_by_that_protocol() {
    let mut files = demo::files();
    files.add_memory([("default.cfg", b"set sv_allowdownloads 1".to_vec())]);
    let mut game =
        qs_server::Game::new(files).with_engine(qs_server::qs_assets::Engine::DarkPlaces);
    game.queue("map atrium");
    let mut server = qs_server::serve::Server::new(game, 1).unwrap().unwrap();
    let client =
        qs_server::Game::new(Files::new()).with_engine(qs_server::qs_assets::Engine::DarkPlaces);
    let mut party = qs_client::Party::new(&mut server, [client], Options::default(), 0).unwrap();
    assert!(party.run_until(&mut server, std::time::Duration::from_secs(3)), "{party:?}");
    let client = &party.clients()[0];
    assert!(client.screen().shows("Embers: "));
    assert!(client.findings().compared > 50 && client.findings().mismatches.is_empty());
}

#[test]
fn stuffed_commands_move_it_rename_it_and_end_its_game() {
    let mut table = Table::new(demo::files(), "password sesame; map atrium");
    assert!(table.play(0.2));
    table.server.console("stuffcmd player1 \"alias go name runner; go; +forward\"");
    table.play(0.5);
    let own = &table.client().state().players.values().next().unwrap().userinfo;
    assert_eq!(own[&b"name"[..]], b"runner");
    assert!(table.client().findings().predicted > 0, "the demo predicts only a player who steers");
    table.server.console("stuffcmd runner disconnect");
    table.play(0.2);
    assert_eq!(
        (table.client().phase(), table.client().error().is_none()),
        (Phase::Disconnected, true)
    );
}

#[test]
fn csqc_draws_asks_and_answers_through_the_clients_builtins() {
    let mut own = demo_with("probing");
    // The head of a TGA file of 24 by 10.
    let picture = [&[0, 0, 2][..], &[0; 9], &[24, 0, 10, 0, 24, 0], &[0; 720]].concat();
    own.add_memory([("gfx/badge.tga", picture)]);
    let mut table = Table::of(
        own.clone(),
        "map atrium",
        vec![(own, "bind x +attack; bind q \"echo bound\"")],
        None,
    );
    assert!(table.play(0.3), "{:?}", table.client());
    for action in
        ["probe", "keydown x", "keyup x", "keydown q", "keydown w", "nonsense", "screenshot"]
    {
        table.act(&format!("console {action}"));
        table.play(0.02);
    }
    insta::assert_snapshot!(table.said.take(), @r#"
    the map begins { classname
    You carry 1 of the embers.
    sizes '24.000000 10.000000 0.000000''0.000000 0.000000 0.000000'
    width 30
    keys '120' '-1' '-1' '-1' '-1', echo bound
    leader player1 on atrium, health 100
    warning: there is no stat 300 in probe (probing.qc, statement 250)
    ahead is at '320.000000 240.000000 104.000000'
    there and back '50.000000 20.000000 10.000000'
    own model 1 maps/vault.bsp
    met the box 1 after 16
    falls at -80
    warning: R_EndPolygon has no R_BeginPolygon before it in probe (probing.qc, statement 361)
    warning: drawing text was given a place or a size that is not a number in probe (probing.qc, statement 381)
    key 120 event 0
    an entity thinks
    key 120 event 1
    key 113 event 0
    bound
    key 119 event 0
    warning: unknown command `nonsense`
    view at 314 288 46, angles 0 0 0
    entity 0 `*1` at 96 160 24
    entity 0 `*1` at 96 864 24
    entity 0 `*1` at 1184 864 24
    entity 1 `` at 314 288 24
    entity 43 `` at 691 146 24
    entity 45 `` at 217 346 24
    entity 50 `` at 736 96 24
    entity 51 `` at 219 803 24
    entity 54 `` at 160 544 24
    entity 56 `` at 416 736 24
    text "Embers: 1" at 8 8
    centerprint "The Atrium"
    6 polygons, 0 lights
    "#);
}
