//! A level as a client across the network loads it.

use std::sync::Arc;

use qs_network::protocol::{Dialect, Encoded, Protocol, Svc};
use qs_network::wire::Signon;

use crate::game::{Level, server_data};
use crate::value::{LevelId, Names, ServerData, Text};

/// A level as it stands, for one who is no player, such as an [`Mvd`](qs_network::wire::mvd::Mvd).
pub fn signon_of(level: &impl Level, id: LevelId) -> Signon {
    signon(&server_data(level, id, Text::default()), Dialect::MVD)
}

pub(super) fn signon(data: &ServerData, client: Dialect) -> Signon {
    let names = |names: &Names| names.iter().map(|name| name.to_vec()).collect();
    let mut signon = Signon::default();
    (signon.level, signon.slots) = (data.level.get(), data.player_slots);
    (signon.game, signon.title) = (data.game.to_vec(), data.levelname.to_vec());
    (signon.movevars, signon.track) = (data.movevars, data.cd_track);
    signon.info =
        data.serverinfo.iter().map(|(key, value)| (key.to_vec(), value.to_vec())).collect();
    (signon.sounds, signon.models) = (names(&data.sound_names), names(&data.model_names));
    signon.has_small_coords = data.has_small_coords;
    (signon.csqc, signon.stuffed) = (data.csqc.clone(), data.stuffed.to_vec());
    signon.has_effect_info = data.has_effect_info;

    let dialect = Dialect::FTE.with_float_coords(!data.has_small_coords);
    let mut statics = data.static_entities.iter().copied();
    let encode = |message: Encoded<'_>| {
        let (mut bytes, mut values) = (Vec::new(), message.values());
        match (values.next(), values.next()) {
            // No client reads the runner's form. What a program has written itself is delimited.
            (Some(part @ Svc::SpawnStatic { .. }), None) if !message.is_delimited => {
                let state = statics.next().or(part.static_entity()).unwrap_or_default();
                Svc::spawn_static(&state).encode(dialect, &mut bytes);
            }
            // The way through FTE's dialect would lose the game's own messages.
            _ if client.protocol == Protocol::DarkPlaces
                && message.dialect.protocol != dialect.protocol =>
            {
                message.translate(client, &mut bytes);
                signon.written.push(std::mem::take(&mut bytes).into());
            }
            _ => message.translate(dialect, &mut bytes),
        }
        Arc::<[u8]>::from(bytes)
    };
    signon.messages = data.signon.encoded().map(encode).filter(|it| !it.is_empty()).collect();
    signon
}
