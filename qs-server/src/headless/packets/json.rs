//! The packet log as JSON lines.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};

use indexmap::IndexMap;
use qs_network::Update;
use qs_network::protocol::{EntityState, FieldValue, Stat, Svc};
use qs_runner::{Damage, Info, Messages, PlayerId, SetAngle, Text};
use serde::{Serialize, Serializer};

use super::changes::{Fields, News, PacketNews, SnapshotNews, changed_fields};
use crate::text::decode;

#[derive(Serialize)]
struct Line<'a> {
    player: u32,
    #[serde(flatten)]
    message: Message<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Message<'a> {
    ServerData {
        level: u32,
        map: String,
        levelname: String,
        model_names: Vec<String>,
        sound_names: Vec<String>,
        serverinfo: IndexMap<String, String>,
        signon: Vec<Hex<'a>>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        static_entities: Vec<State>,
        #[serde(skip_serializing_if = "Option::is_none")]
        cd_track: Option<u8>,
    },
    Snapshot {
        level: u32,
        map: String,
        time: f32,
        #[serde(skip_serializing_if = "Option::is_none")]
        model_names: Option<Vec<String>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        serverinfo: Option<IndexMap<String, String>>,
        lightstyles: BTreeMap<u16, String>,
        lightstyle_colours: BTreeMap<u16, [f32; 3]>,
        packets: Vec<Packet<'a>>,
    },
    Changing {
        map: String,
    },
    Ended {
        reason: String,
    },
}

#[derive(Serialize)]
struct Packet<'a> {
    sequence: u32,
    reliable: Vec<Hex<'a>>,
    datagram: Vec<Hex<'a>>,
    entities: Vec<Entry<'a>>,
    animation: BTreeMap<u32, Animation>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    stats: BTreeMap<u8, Value>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    text_stats: BTreeMap<u8, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    entity_states: BTreeMap<u32, Option<State>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    damage: Option<State>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    view: State,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Entry<'a> {
    Update { update: u32, data: Hex<'a> },
    Remove { remove: u32 },
}

#[derive(Serialize)]
struct Animation {
    sequence: f32,
    time: f32,
    framerate: f32,
    animtime: f32,
}

type State = IndexMap<&'static str, Value>;

#[derive(Serialize)]
#[serde(untagged)]
enum Value {
    Integer(i64),
    Float(f32),
    Vector([f32; 3]),
}

pub(super) struct Hex<'a>(pub &'a [u8]);

impl fmt::Display for Hex<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl Serialize for Hex<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Writes a whole float as an integer, which is how QuakeC's numbers are read.
struct Plain;

impl serde_json::ser::Formatter for Plain {
    fn write_f32<W: Write + ?Sized>(&mut self, out: &mut W, value: f32) -> io::Result<()> {
        write!(out, "{value}")
    }
}

pub(super) fn write(mut out: &mut dyn Write, player: PlayerId, news: &News<'_>) -> io::Result<()> {
    let message = match news {
        News::ServerData(data) => Message::ServerData {
            level: data.level.get(),
            map: decode(&data.map),
            levelname: decode(&data.levelname),
            model_names: names(&data.model_names),
            sound_names: names(&data.sound_names),
            serverinfo: info(&data.serverinfo),
            signon: hex(&data.signon),
            static_entities: (data.static_entities.iter())
                .map(|it| state(&changed_fields(it, &EntityState::default())))
                .collect(),
            cd_track: Some(data.cd_track).filter(|&track| track != 0),
        },
        News::Snapshot(news) => snapshot(news),
        News::Changing(map) => Message::Changing { map: decode(map) },
        News::Ended(reason) => Message::Ended { reason: decode(reason) },
    };
    let mut serializer = serde_json::Serializer::with_formatter(&mut out, Plain);
    Line { player: player.get(), message }.serialize(&mut serializer)?;
    writeln!(out)
}

fn snapshot<'a>(news: &SnapshotNews<'a>) -> Message<'a> {
    let (snapshot, styles) = (news.snapshot, news.snapshot.lightstyles.iter());
    Message::Snapshot {
        level: snapshot.level.get(),
        map: decode(&snapshot.map),
        time: snapshot.time as f32,
        model_names: news.has_new_models.then(|| names(&snapshot.model_names)),
        serverinfo: news.old_info.is_some().then(|| info(&snapshot.serverinfo)),
        lightstyles: styles.clone().map(|it| (it.style, decode(&it.pattern))).collect(),
        lightstyle_colours: styles.filter_map(|it| Some((it.style, it.colour?.into()))).collect(),
        packets: news.packets.iter().map(packet).collect(),
    }
}

fn packet<'a>(news: &PacketNews<'a>) -> Packet<'a> {
    let (packet, mut stats, mut text_stats) = (news.packet, BTreeMap::new(), BTreeMap::new());
    for (&(_, index), &stat) in &news.stats {
        match stat {
            Stat::Integer(integer) => _ = stats.insert(index, Value::Integer(integer.into())),
            Stat::Float(float) => _ = stats.insert(index, Value::Float(float)),
            Stat::Text(text) => _ = text_stats.insert(index, decode(text)),
        }
    }
    let entry = |update| match update {
        Update::Send { entity, data } => Entry::Update { update: entity.get(), data: Hex(data) },
        Update::Remove { entity } => Entry::Remove { remove: entity.get() },
    };
    let animation = packet.animation.iter().map(|(entity, state)| {
        let (framerate, animtime) = (state.framerate as f32, state.animtime as f32);
        (
            entity.get(),
            Animation { sequence: state.sequence, time: state.time, framerate, animtime },
        )
    });
    let damage = packet.damage.map(|Damage { armour, blood, from }| {
        let [armour, blood] = [armour, blood].map(|it| Value::Integer(it.into()));
        [("armour", armour), ("blood", blood), ("from", Value::Vector(from.into()))].into()
    });
    let angles = packet.setangle.map(|setangle| match setangle {
        SetAngle::To(angles) => ("angles", Value::Vector(angles.into())),
        SetAngle::Turn(yaw) => ("turn", Value::Float(yaw)),
    });
    let cameras = packet.reliable.values().filter_map(|message| match message {
        Svc::SetView { entity } => Some(("entity", Value::Integer(entity.into()))),
        _ => None,
    });
    Packet {
        sequence: packet.sequence,
        reliable: hex(&packet.reliable),
        datagram: hex(&packet.datagram),
        entities: packet.entities.iter().map(entry).collect(),
        animation: animation.collect(),
        stats,
        text_stats,
        entity_states: news
            .states
            .iter()
            .map(|(id, it)| (id.get(), it.as_ref().map(state)))
            .collect(),
        damage,
        view: angles.into_iter().chain(cameras).collect(),
    }
}

fn state(fields: &Fields) -> State {
    let field = |&(name, value)| match value {
        FieldValue::Integer(integer) => (name, Value::Integer(integer)),
        FieldValue::Vector(vector) => (name, Value::Vector(vector.into())),
    };
    fields.iter().map(field).collect()
}

fn names(names: &[Text]) -> Vec<String> {
    names.iter().map(decode).collect()
}

fn info(info: &Info) -> IndexMap<String, String> {
    info.iter().map(|(key, value)| (decode(key), decode(value))).collect()
}

fn hex(messages: &Messages) -> Vec<Hex<'_>> {
    messages.iter().map(Hex).collect()
}
