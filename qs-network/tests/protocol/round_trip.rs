//! Decoding gives back what was encoded, in every dialect, and takes any bytes.

use std::collections::BTreeSet;

use qs_network::protocol::{
    Clc, DecodeError, Dialect, EntityDelta, EntityState, EntityUpdate, Fields, List, Reader, Svc,
    TempEntity, Writer,
};
use rand_pcg::Pcg32;

use crate::samples::Dice;

const DIALECTS: [Dialect; 12] = [
    Dialect::DARKPLACES,
    Dialect::QS,
    Dialect::FTE,
    Dialect::FTE.with_float_coords(false),
    Dialect::QUAKEWORLD,
    Dialect::EZQUAKE,
    Dialect::MVD,
    Dialect::MVD.with_float_coords(false),
    Dialect::FITZQUAKE,
    Dialect::RMQ,
    Dialect::NETQUAKE,
    Dialect::NETQUAKE.with_float_coords(true),
];

fn dice(seeds: u64) -> impl Iterator<Item = Dice> {
    (0..seeds).flat_map(|seed| DIALECTS.map(|dialect| Dice { dialect, rng: Pcg32::new(seed, 0) }))
}

fn all(names: &[&'static str]) -> BTreeSet<&'static str> {
    names.iter().copied().collect()
}

#[test]
fn every_kind_of_server_message_comes_back_as_it_went_and_shows_on_one_line() {
    let (mut kinds, mut effects) = (BTreeSet::new(), BTreeSet::new());
    for mut dice in dice(200) {
        let dialect = dice.dialect;
        dice.server_messages(|message| {
            let mut bytes = Vec::new();
            if !message.encode(dialect, &mut bytes) {
                return assert_eq!(bytes, [], "{message}");
            }
            assert_eq!(Vec::from_iter(Svc::decode_all(dialect, &bytes)), [message], "{dialect:?}");
            let line = message.to_string();
            assert!(line.starts_with(message.name()) && !line.contains(char::is_control), "{line}");
            kinds.insert(message.name());
            if let Svc::TempEntity { effect } = message {
                effects.insert(effect.name());
            }
        });
    }
    assert_eq!((kinds, effects), (all(Svc::NAMES), all(TempEntity::NAMES)));
}

#[test]
fn every_kind_of_client_message_comes_back_as_it_went() {
    let mut kinds = all(&["opaque"]);
    for mut dice in dice(200) {
        let dialect = dice.dialect;
        dice.client_messages(|message| {
            let mut bytes = Vec::new();
            if message.encode(dialect, &mut bytes) {
                let mut input = Reader::new(dialect, &bytes);
                assert_eq!((Clc::decode(&mut input), input.unread()), (Ok(message), &[][..]));
                kinds.insert(message.name());
            }
        });
    }
    assert_eq!(kinds, all(Clc::NAMES));
}

#[test]
fn a_message_that_is_cut_short_says_so_unless_it_has_no_known_end() {
    for mut dice in dice(3) {
        let dialect = dice.dialect;
        dice.server_messages(|message| {
            if matches!(
                message,
                Svc::CsqcEntities { .. }
                    | Svc::CsqcEntitiesSized { .. }
                    | Svc::CgamePacket { .. }
                    | Svc::Opaque { .. }
            ) {
                return;
            }
            let bytes = message.to_bytes(dialect);
            for cut in 0..bytes.len() {
                let decoded = Svc::decode(&mut Reader::new(dialect, &bytes[..cut]));
                assert_eq!(decoded, Err(DecodeError::Truncated), "{message}");
            }
        });
    }
}

#[test]
fn whatever_damaged_bytes_decode_to_can_be_encoded_and_then_stays_the_same() {
    for (mut dice, mut damage) in dice(60).zip(dice(61).skip(DIALECTS.len())) {
        let dialect = dice.dialect;
        dice.server_messages(|message| {
            let mut bytes = message.to_bytes(dialect);
            bytes.extend(damage.text());
            bytes.push(0);
            let at = damage.long() as usize % bytes.len();
            bytes[at] ^= damage.long() as u8;
            let Ok(first) = Svc::decode(&mut Reader::new(dialect, &bytes)) else { return };
            let again = first.to_bytes(dialect);
            let second = Svc::decode(&mut Reader::new(dialect, &again));
            assert_eq!(second.map(|it| it.to_string()), Ok(first.to_string()));
        });
    }
}

#[test]
fn deltas_bring_a_client_from_each_state_to_the_next() {
    for mut dice in dice(20)
        .filter(|it| it.dialect.protocol == Dialect::FTE.protocol && !it.dialect.is_classic())
    {
        let (dialect, mut held, mut last) = (dice.dialect, dice.state(), None::<EntityState>);
        for _ in 0..20 {
            let state = dice.state();
            let fields = last.replace(state).map_or(Fields::RESET, |last| state.changes(&last));
            let update = EntityUpdate::Delta(
                qs_network::EntityId::MAX,
                EntityDelta::new(dialect, &state, fields),
            );
            let buffer = &mut Vec::new();
            let Some(EntityUpdate::Delta(_, delta)) =
                List::pack(dialect, [update], buffer).iter().next()
            else {
                panic!("{update:?}")
            };
            delta.apply(&mut held);
            assert_eq!(held, state);
        }
    }
}

#[test]
fn a_varint_comes_back_at_every_length() {
    for value in (0..64).flat_map(|bit| [1 << bit, !0 >> bit]) {
        let mut bytes = Vec::new();
        Writer::new(Dialect::FTE, &mut bytes).varint(value);
        assert_eq!(Reader::new(Dialect::FTE, &bytes).varint(), Ok(value));
    }
}

#[test]
fn neither_way_allocates() {
    let (mut dice, mut bytes) = (dice(1).nth(1).unwrap(), Vec::with_capacity(4096));
    dice.server_messages(|message| {
        let counted = allocation_counter::measure(|| {
            bytes.clear();
            let is_encoded = message.encode(Dialect::QS, &mut bytes);
            assert_eq!(Svc::decode_all(Dialect::QS, &bytes).count(), usize::from(is_encoded));
        });
        assert_eq!(counted.count_total, 0, "{message}");
    });
}
