//! What a subscribed player is sent.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use qs_network::protocol::{CsqcFile, EntityState, MoveVars};

use super::{LevelId, Messages, Packet, Text};

/// A precache list, from index 1. Messages share one list until it changes, so [`Arc::ptr_eq`]
/// tells that it has not.
pub type Names = Arc<[Text]>;

/// Info keys and their values. Messages share them as they do [`Names`].
pub type Info = Arc<BTreeMap<Text, Text>>;

/// One message to a subscribed player.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Message {
    /// A level for the client to load. A snapshot with every light style and no packet follows.
    ServerData(ServerData),
    /// The level as the player may know it.
    Snapshot(Snapshot),
    /// The level is over, and this map comes next.
    Changing(Text),
    /// An error ended the server, for this reason.
    Ended(Text),
    /// The server has quit.
    Quit,
    /// The player has left, was dropped, or could not have its slot. Its subscription is over.
    Dropped,
}

/// What a client needs before it can begin.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ServerData {
    /// The number to [begin](crate::Input::Begin) with.
    pub level: LevelId,
    /// The level's map.
    pub map: Text,
    /// The level's title.
    pub levelname: Text,
    /// The precached models.
    pub model_names: Names,
    /// The precached sounds.
    pub sound_names: Names,
    /// The server's info keys, except `mapname`.
    pub serverinfo: Info,
    /// Static entities, static sounds and player info.
    pub signon: Messages,
    /// The whole states of the signon's static entities, of which its messages hold only a part.
    pub static_entities: Vec<EntityState>,
    /// The folder that has the game's files.
    pub game: Text,
    /// How many player slots there are.
    pub player_slots: u8,
    /// What a client predicts its player by.
    pub movevars: MoveVars,
    /// The music's track.
    pub cd_track: u8,
    /// Whether coordinates are 16-bit eighths, as with `sv_bigcoords 0`, and not floats.
    pub has_small_coords: bool,
    /// The CSQC that a DarkPlaces client must run.
    pub csqc: Option<CsqcFile>,
    /// Lines for such a client's console, to run before it loads anything.
    pub stuffed: Text,
    /// Whether particle effects are numbered by `effectinfo.txt`, as such a client numbers them.
    pub has_effect_info: bool,
}

/// A packet, with what a client needs to read it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Snapshot {
    /// The level that it is of.
    pub level: LevelId,
    /// That level's map.
    pub map: Text,
    /// That level's time.
    pub time: f64,
    /// The precached models.
    pub model_names: Names,
    /// The server's info keys.
    pub serverinfo: Info,
    /// The light styles set or changed since the player's last message, in order.
    pub lightstyles: Vec<LightStyle>,
    /// One packet, or none straight after [`ServerData`].
    pub packets: Vec<Packet>,
}

/// How one set of a map's lights flickers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LightStyle {
    /// The style's number.
    pub style: u16,
    /// A letter of brightness for each tenth of a second.
    pub pattern: Text,
    /// Red, green and blue, if the program gave them.
    pub colour: Option<Vec3>,
}
