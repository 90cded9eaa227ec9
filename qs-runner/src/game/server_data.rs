//! A level as a newcomer is told of it.

use std::sync::Arc;

use super::{Level, Precache};
use crate::value::{LevelId, ServerData, Text};

pub(crate) fn server_data(level: &impl Level, id: LevelId, map: Text) -> ServerData {
    let info = level.serverinfo().filter(|(key, _)| *key != b"mapname");
    let mut data = ServerData {
        level: id,
        map,
        levelname: level.name().into(),
        model_names: level.precached(Precache::Models).map(Text::new).collect(),
        sound_names: level.precached(Precache::Sounds).map(Text::new).collect(),
        serverinfo: Arc::new(info.map(|(key, value)| (key.into(), value.into())).collect()),
        signon: level.signon(),
        static_entities: Vec::new(),
        game: "id1".into(),
        player_slots: level.player_slots(),
        movevars: Default::default(),
        cd_track: 0,
        has_small_coords: false,
        csqc: None,
        stuffed: Text::default(),
        has_effect_info: false,
    };
    level.write_server_data(&mut data);
    data
}
