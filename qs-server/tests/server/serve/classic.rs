//! The clients of QuakeWorld and NetQuake, in one game with the others.

use qs_network::protocol::{Dialect, stat};
use qs_network::wire::Link;
use qs_server::Game;
use qs_server::tools::Replay;

use super::party::{BEACON, LEAVE, PROGRAMS, Party, SPEAK, game_files};
use crate::recordings::Tape;

const DIALECTS: [Dialect; 7] = [
    Dialect::QUAKEWORLD,
    Dialect::EZQUAKE,
    Dialect::NETQUAKE,
    Dialect::FITZQUAKE,
    Dialect::RMQ,
    Dialect::DARKPLACES,
    Dialect::FTE,
];
/// The first entity after the 32 players' that the maps leave free.
const FIRST_THING: u32 = 33;

#[test]
fn every_dialect_plays_either_kind_of_program_in_one_game_and_it_replays() {
    for (program, coords) in PROGRAMS.into_iter().flat_map(|it| [(it, 0), (it, 1)]) {
        let tape = Tape::default();
        let mut party = Party::of(
            Game::new(game_files(program)),
            &format!("sv_bigcoords {coords}"),
            Some(tape.recorder()),
        );
        for (at, dialect) in DIALECTS.into_iter().enumerate() {
            party.join(dialect);
            party.client(at).command_mut().angles.y = 25.0 * at as f32;
            party.walk(at);
        }
        for (at, dialect) in DIALECTS.into_iter().enumerate() {
            for player in 1..=7 {
                let [seen, real] = [at, 6].map(|viewer| party.east(viewer, player).unwrap());
                assert!(
                    (seen - real).abs() < 0.2 && real != 128.0,
                    "{program} {dialect:?}: {player} at {seen}, {real}"
                );
            }
            party.read(at);
            party.impulse(at, SPEAK);
            assert_eq!(party.read(at), "T print to one\nT print to all\n@@@@@@@@", "{dialect:?}");
            assert_eq!(party.client(at).state().stat(stat::HEALTH), 100.0);
        }
        party.impulse(6, BEACON);
        assert!((0..7).all(|viewer| (FIRST_THING..40).any(|it| party.east(viewer, it).is_some())));

        party.impulse(2, LEAVE);
        party.lan.set_links(Link::faulty(20));
        let mut entered = 0;
        for _ in 0..100 {
            party.lan.run(10);
            entered += party.transcript.take().matches("T entered annex").count();
            if entered == 7 {
                break;
            }
        }
        assert_eq!(entered, 7);
        party.lan.server.finish().unwrap();
        let mut replay = Replay::new(tape.recording(), game_files(program)).unwrap();
        while replay.step() {}
        replay.finish().unwrap();
    }
}

#[test]
fn a_netquake_client_gets_the_protocol_that_it_names_unless_the_operator_chooses() {
    let spoken = |console, dialect| {
        let mut party = Party::new(console);
        party.join(dialect);
        party.client(0).dialect().version()
    };
    assert_eq!([Dialect::FITZQUAKE, Dialect::RMQ].map(|it| spoken("", it)), [666, 999]);
    assert_eq!(spoken("sv_bigcoords 0", Dialect::NETQUAKE), 15);
    assert_eq!(spoken("sv_protocol_nq 666", Dialect::RMQ), 666);
}

#[test]
fn each_family_has_its_switch_and_an_old_client_needs_a_slot_that_it_can_name() {
    let mut party = Party::new("sv_listen_qw 0; sv_listen_nq 0");
    [Dialect::EZQUAKE, Dialect::NETQUAKE].into_iter().for_each(|it| _ = party.add(it, ""));
    party.lan.run(200);
    assert_eq!(party.lan.server.endpoint().connections().len(), 0);

    let mut party = Party::new("maxclients 40");
    (0..16).for_each(|_| _ = party.add(Dialect::FTE, ""));
    party.settle();
    assert_eq!(
        party.knock(Dialect::NETQUAKE, "").unwrap(),
        "Your client's protocol has 16 player slots, and those are taken."
    );
    party.join(Dialect::QUAKEWORLD);
}

#[test]
fn a_client_with_another_map_is_told_so_unless_the_check_is_off() {
    let knock = |console, checksum| {
        let mut party = Party::new(console);
        party.add(Dialect::EZQUAKE, "").handler_mut().checksum = checksum;
        party.settle();
        party.client(0).error().is_some().then(|| party.read(0))
    };
    // What ezQuake gives for `rooms.bsp`.
    assert_eq!(knock("", 0xfba5_4cc6), None);
    assert_eq!(
        knock("", 1).unwrap(),
        "You were dropped: your client has another version of the map.\n"
    );
    assert_eq!(knock("sv_mapcheck 0", 1), None);
}

#[test]
fn a_netquake_spectator_chases_with_attack_and_goes_on_with_jump() {
    use qs_server::qs_runner::Buttons;
    let mut party = Party::new("");
    [Dialect::FTE, Dialect::FTE, Dialect::FITZQUAKE].into_iter().for_each(|it| party.join(it));
    party.send(2, "observe");
    let views =
        [Buttons::BUTTON0, Buttons::BUTTON2, Buttons::BUTTON2, Buttons::BUTTON0].map(|button| {
            for buttons in [button.bits(), 0] {
                party.client(2).command_mut().buttons = buttons;
                party.lan.run(10);
            }
            party.client(2).state().view_entity.map_or(3, |it| it.get())
        });
    assert_eq!(views, [1, 2, 1, 3]);
}
