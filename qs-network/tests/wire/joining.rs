//! The handshake, the signon, level changes and leaving.

use std::time::Duration;

use qs_network::Network;
use qs_network::wire::{Action, Parting};

use crate::channel::OUTSIDE;
use crate::client::{Client, address};
use crate::scene::{ONE, Scene, print};

#[test]
fn a_lost_acceptance_is_repeated_and_a_late_copy_of_the_request_does_no_harm() {
    let mut scene = Scene::new(1, 1);
    scene.run(1);
    scene.is_cut[1] = true;
    scene.run(3);
    assert!(scene.endpoint.connection(ONE).is_some() && !scene.clients[0].channel.is_accepted);
    scene.is_cut[1] = false;
    scene.join();

    let request = scene.clients[0].channel.connect_request().unwrap();
    scene.inject(address(1), &request);
    assert!(scene.connection().is_playing() && scene.actions.is_empty());
}

#[test]
fn a_client_that_starts_again_replaces_its_silent_connection() {
    let mut scene = Scene::playing(1);
    scene.clients[0] = Client::new(1);
    scene.run_until(|scene| scene.actions.len() >= 2);
    assert_eq!(scene.actions[0], (ONE, Action::Leave(Parting::Left)));
    assert!(matches!(scene.actions[1], (ONE, Action::Begin { level: 1, runs_program: true, .. })));
}

#[test]
fn a_challenge_is_good_only_for_its_address_and_for_a_minute() {
    for (from, wait) in [(2, 0), (1, 61)] {
        let mut scene = Scene::new(2, 1);
        scene.run(1);
        scene.now += Duration::from_secs(wait);
        let request = scene.clients[0].channel.connect_request().unwrap();
        scene.inject(address(from), &request);
        assert_eq!(
            scene.endpoint.poll_transmit().unwrap().1,
            [OUTSIDE, b"nBad challenge."].concat()
        );
        assert_eq!(scene.endpoint.connections().len(), 0);
    }
}

#[test]
fn a_client_without_the_needed_extensions_is_told_why() {
    for extensions in ["", "0x58455446 0x8000\n", "0x32455446 0x7c\n"] {
        let mut scene = Scene::new(1, 1);
        scene.clients[0].channel.extensions = extensions;
        scene.run(2);
        assert!(scene.clients[0].prints[0].contains("replacement deltas and float coordinates"));
        assert_eq!(scene.endpoint.connections().len(), 0);
    }
}

#[test]
fn long_lists_arrive_whole_and_info_keys_never_reach_the_clients_console_as_commands() {
    let mut scene = Scene::new(1, 1);
    scene.faults = [20; 3];
    let models: Vec<_> = (0..1000).map(|number| format!("progs/model{number}.mdl")).collect();
    scene.signon.models = models.iter().map(|name| name.clone().into()).collect();
    scene.signon.info = vec![("map".into(), "row".into()), ("motd".into(), "\";quit\n".into())];
    scene.join();
    let client = &scene.clients[0];
    assert_eq!(client.models, models);
    assert_eq!(client.stuffed, ["fullserverinfo \"\\map\\row\"\n"]);
    assert_eq!(client.info["motd"], "\";quit\n");
}

#[test]
fn a_level_change_starts_the_client_afresh_after_the_old_levels_messages() {
    let mut scene = Scene::playing(1);
    scene.game.spawn(300, 0, 1);
    scene.game.spawn(301, 0, 1);
    scene.run_until(Scene::has_converged);
    scene.faults = [30; 3];
    (scene.game, scene.network, scene.signon.level) = (Default::default(), Network::new(), 2);
    let signon = scene.signon.clone();
    scene.connection().send(&print("the end"));
    scene.connection().end_level(b"next");
    scene.connection().start_level(signon);
    scene.join();
    scene.run_until(Scene::has_converged);
    let client = &scene.clients[0];
    assert_eq!(
        (client.level, &*client.prints[0], &*client.stuffed[1]),
        (2, "the end", "changing \"next\"\n")
    );
}

#[test]
fn a_client_whose_port_changes_plays_on() {
    let mut scene = Scene::playing(1);
    scene.addresses[0].set_port(4000);
    scene.run(2);
    assert_eq!(scene.connection().address().port(), 4000);
    assert_eq!(scene.clients[0].channel.received, scene.clients[0].channel.sent);
}

#[test]
fn silence_ends_a_connection_at_the_timeout() {
    let mut scene = Scene::playing(1);
    scene.endpoint.set_timeout(Duration::from_secs(2));
    let deadline = scene.now + Duration::from_secs(2);
    assert_eq!(scene.endpoint.poll_timeout(), Some(deadline));
    scene.is_cut[0] = true;
    scene.run_until(|scene| !scene.actions.is_empty());
    assert_eq!(scene.actions, [(ONE, Action::Leave(Parting::TimedOut))]);
    assert!(scene.now.abs_diff(deadline) < crate::scene::TICK && scene.clients[0].is_dismissed);
}

#[test]
fn a_client_that_is_closed_reads_the_last_prints_and_the_reason() {
    let mut scene = Scene::playing(1);
    scene.connection().send(&print("You were kicked"));
    scene.endpoint.close(ONE, "for good");
    scene.run(1);
    assert!(scene.clients[0].is_dismissed);
    assert_eq!(scene.clients[0].prints[..2], ["You were kicked", "for good"]);
}
