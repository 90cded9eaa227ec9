//! What a QuakeWorld client gets of the messages that a NetQuake game writes.

use glam::Vec3;
use proptest::prelude::*;
use qs_network::protocol::{DecodeError, Dialect, Encoded, Svc};

const WRITTEN: Dialect = Dialect::NETQUAKE.with_float_coords(true);

fn translated(bytes: &[u8], is_delimited: bool) -> Vec<u8> {
    let (mut written, mut sent) = (Encoded::new(WRITTEN, bytes), Vec::new());
    written.is_delimited = is_delimited;
    written.translate(Dialect::FTE, &mut sent);
    sent
}

#[test]
fn each_message_takes_its_quakeworld_form_and_a_part_of_one_is_known_as_such() {
    let point = [1.0, 2.0, 3.0].map(f32::to_le_bytes).concat();
    let with = |head: &[u8], tail: &[u8]| [head, &point, tail].concat();
    let cases: [(Vec<u8>, Vec<u8>); 12] = [
        (with(&[23, 2], &[]), with(&[23, 2, 1], &[])),
        (with(&[23, 3], &[]), with(&[23, 20], &[])),
        (with(&[23, 10], &[]), with(&[23, 10], &[])),
        (with(&[23, 12], &[7, 8]), with(&[23, 19], &[7, 8])),
        (with(&[23, 13, 1, 0], &[0; 12]), with(&[23, 18, 1, 0], &[0; 12])),
        (vec![32, 3, 4], vec![32, 3]),
        (vec![30], b"\x1f/FI\0".into()),
        (b"\x22text\0".into(), b"\x1f/.\0".into()),
        (vec![3, 9, 1, 2, 3, 4], vec![38, 9, 1, 2, 3, 4]),
        (b"\x08text\0".into(), vec![]),
        (with(&[6, 3, 255, 64, 9, 0, 1], &[]), vec![]),
        (with(&[0x8f, 0x40, 5, 0], &[]), vec![]),
    ];
    for (written, sent) in cases {
        let followed = |message: &[u8]| [message, &[27]].concat();
        assert_eq!(translated(&followed(&written), false), followed(&sent));
        assert_eq!(Encoded::new(WRITTEN, &written).reaches(Dialect::FTE), !sent.is_empty());
        for part in (1..written.len()).map(|cut| &written[..cut]) {
            let parsed = Vec::from_iter(Encoded::new(WRITTEN, part).parse());
            assert_eq!(parsed, [(Err(DecodeError::Truncated), part)]);
        }
    }
}

#[test]
fn a_games_own_message_gets_a_length_unless_a_multicast_ends_it() {
    assert_eq!(translated(&[23, 99, 7], false), [91, 2, 0x80, 99, 7]);
    assert_eq!(translated(&[23, 99, 7], true), [23, 99, 7]);
    assert_eq!(translated(&[83, 7], false), [90, 1, 0, 7]);
    assert_eq!(translated(&[83, 7], true), [83, 7]);
    assert_eq!(translated(&[27, 99, 7], true), [27]);
}

#[test]
fn coordinates_take_the_size_that_the_reader_has_but_a_turn_keeps_its_16_bits() {
    let (small, mut sent) = (Dialect::FTE.with_float_coords(false), Vec::new());
    let messages = [
        Svc::Damage { armour: 1, blood: 2, from: Vec3::X },
        Svc::SetAngleDelta { angles: Vec3::Y * 90.0 },
    ];
    let written = messages.map(|message| message.to_bytes(Dialect::FTE)).concat();
    Encoded::from(&written).translate(small, &mut sent);
    assert_eq!(sent, [19, 1, 2, 8, 0, 0, 0, 0, 0, 85, 0, 0, 0, 64, 0, 0]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1996),
        failure_persistence: None,
        cases: 4096,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bytes_are_parted_whole(input in prop::collection::vec(any::<u8>(), 1..40)) {
        let parts = Vec::from_iter(Encoded::new(WRITTEN, &input).parse().map(|(_, bytes)| bytes));
        prop_assert!(parts.iter().all(|part| !part.is_empty()));
        prop_assert_eq!(parts.concat(), input);
    }
}
