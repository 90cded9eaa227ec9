//! The handshake, the signon, level changes and leaving.

use std::time::Duration;

use qs_network::Network;
use qs_network::protocol::{Dialect, Pext, Pext2};
use qs_network::wire::{Action, Client, DisconnectReason, Link, Phase};

use crate::scene::CONNECTIONLESS;
use crate::scene::address;
use crate::scene::{ONE, SERVER, Scene, options, print};

#[test]
fn a_lost_acceptance_is_repeated_and_a_late_copy_of_the_request_does_no_harm() {
    let mut scene = Scene::new(1, 1);
    scene.run(1);
    let request = scene.packet(&[]);
    scene.cut([false, true]);
    scene.run(90);
    assert!(scene.server.endpoint.connection(ONE).is_some());
    assert_eq!(scene.client().phase(), Phase::Connecting);
    scene.cut([false; 2]);
    scene.join();

    scene.inject(address(1), &request);
    assert!(scene.connection().is_playing() && scene.server.actions.is_empty());
}

#[test]
fn a_client_that_starts_again_replaces_its_silent_connection() {
    let mut scene = Scene::playing(1);
    *scene.client() = Client::new(SERVER, options(1), Default::default());
    scene.run_until(|scene| scene.server.actions.len() >= 2);
    assert_eq!(scene.server.actions[0], (ONE, Action::Leave(DisconnectReason::Left)));
    assert!(matches!(
        scene.server.actions[1],
        (ONE, Action::Begin { level: 1, runs_csqc: true, .. })
    ));
}

#[test]
fn a_challenge_is_good_only_for_its_address_and_for_a_minute() {
    for (from, wait) in [(2, 0), (1, 61)] {
        let mut scene = Scene::new(2, 1);
        scene.run(1);
        scene.now += Duration::from_secs(wait);
        let request = scene.packet(&[]);
        scene.inject(address(from), &request);
        assert_eq!(
            scene.server.endpoint.poll_transmit().unwrap().1,
            [CONNECTIONLESS, b"nBad challenge."].concat()
        );
        assert_eq!(scene.server.endpoint.connections().len(), 0);
    }
}

#[test]
fn a_client_without_ftes_deltas_or_floats_plays_the_classic_protocol() {
    for (pext, pext2) in [
        (Pext::all(), Pext2::all()),
        (Pext::FLOATCOORDS, Pext2::empty()),
        (Pext::empty(), Pext2::REPLACEMENTDELTAS),
    ] {
        let mut scene = Scene::with(|options| {
            options.dialect.pext -= pext;
            options.dialect.pext2 -= pext2;
        });
        scene.join();
        assert!(scene.connection().dialect().is_classic());
        assert_eq!(scene.client().dialect(), scene.connection().dialect());
    }
}

#[test]
fn long_lists_arrive_whole_and_info_keys_never_reach_the_clients_console_as_commands() {
    let mut scene = Scene::new(1, 1);
    scene.set_links(Link::faulty(20));
    let models: Vec<_> = (0..1000).map(|number| format!("progs/model{number}.mdl")).collect();
    scene.server.signon.models = models.iter().map(|name| name.clone().into()).collect();
    scene.server.signon.info =
        vec![("map".into(), "row".into()), ("motd".into(), "\";quit\n".into())];
    scene.join();
    assert!(scene.state().models.values().eq(models.iter().map(String::as_bytes)));
    assert_eq!(
        scene.csqc().stuffed,
        ["fullserverinfo \"\\map\\row\"\n", "cmd spawn 1\n", "skins\n"]
    );
    assert_eq!(scene.state().serverinfo[&b"motd"[..]], b"\";quit\n");
}

#[test]
fn a_level_change_starts_the_client_afresh_after_the_old_levels_messages() {
    let mut scene = Scene::playing(1);
    scene.server.game.spawn(300, 0, 1);
    scene.server.game.spawn(301, 0, 1);
    scene.run_until(Scene::has_converged);
    scene.set_links(Link::faulty(30));
    (scene.server.game, scene.server.network, scene.server.signon.level) =
        (Default::default(), Network::new(), 2);
    let signon = scene.server.signon.clone();
    scene.connection().send(&print("the end"));
    scene.connection().end_level(b"next");
    scene.connection().start_level(signon);
    scene.join();
    scene.run_until(Scene::has_converged);
    assert_eq!(
        (scene.state().level, &*scene.csqc().prints[0], &*scene.csqc().stuffed[3]),
        (2, "the end", "changing \"next\"\n")
    );
}

#[test]
fn a_client_whose_port_changes_plays_on() {
    let mut scene = Scene::playing(1);
    scene.peers[0].address.set_port(4000);
    scene.run(2);
    assert_eq!(scene.connection().address().port(), 4000);
    assert!(scene.is_answered(0));
}

#[test]
fn silence_ends_a_connection_at_the_timeout() {
    let mut scene = Scene::playing(1);
    scene.server.endpoint.set_timeout(Duration::from_secs(2));
    let deadline = scene.now + Duration::from_secs(2);
    assert_eq!(scene.server.endpoint.poll_timeout(), Some(deadline));
    scene.cut([true, false]);
    scene.run_until(|scene| !scene.server.actions.is_empty());
    assert_eq!(scene.server.actions, [(ONE, Action::Leave(DisconnectReason::TimedOut))]);
    assert!(scene.now.abs_diff(deadline) < crate::scene::TICK && scene.is_dropped());
}

#[test]
fn a_client_that_is_closed_reads_the_last_prints_and_the_reason() {
    let mut scene = Scene::playing(1);
    scene.connection().send(&print("You were kicked"));
    scene.server.endpoint.close(ONE, "for good");
    scene.run(1);
    assert!(scene.is_dropped());
    assert_eq!(scene.csqc().prints[..2], ["You were kicked", "for good"]);
}

#[test]
fn the_handshake_is_ftes_to_the_byte_and_a_client_asks_for_animation_unoffered() {
    let mut scene = Scene::new(1, 1);
    scene.send(&[]);
    let (now, offer) = (scene.now, scene.server.endpoint.poll_transmit().unwrap().1.to_vec());
    assert!(offer.ends_with(b"\0FTEX\x0d\xf4\x40\x61FTE2\x7f\0\0\0MVD1\x01\0\0\0FRAG\xa0\x05\0\0"));
    scene.client().handle(now, SERVER, &offer);
    let lines = "\"\n0x58455446 0x60008405\n0x32455446 0x7f\n0x31585351 0x1\n0x47415246 0x5a0\n";
    assert!(scene.packet(&[]).ends_with(lines.as_bytes()));
    scene.join();
    assert_eq!([scene.client().dialect(), scene.connection().dialect()], [Dialect::QS; 2]);
}
