//! The packet log for people: the player, the time, and one message or change, on each line.

use std::fmt::{Display, from_fn};
use std::io::{self, Write};

use glam::Vec3;
use qs_network::Update;
use qs_network::protocol::{Dialect, Encoded, EntityState, FieldValue, Stat, Svc, stat};
use qs_runner::{PlayerId, ServerData, SetAngle};

use super::changes::{Fields, News, PacketNews, SnapshotNews, changed_fields};
use super::json::Hex;

struct Lines<'a> {
    out: &'a mut dyn Write,
    start: String,
}

macro_rules! line {
    ($lines:expr, $($text:tt)+) => {
        writeln!($lines.out, "{} {}", $lines.start, format_args!($($text)+))?
    };
}

pub(super) fn write(out: &mut dyn Write, player: PlayerId, news: &News<'_>) -> io::Result<()> {
    let start = match news {
        News::Snapshot(news) => format!("p{player} {:.3}", news.snapshot.time),
        _ => format!("p{player} -"),
    };
    let mut lines = Lines { out, start };
    match news {
        News::ServerData(data) => lines.server_data(data)?,
        News::Snapshot(news) => lines.snapshot(news)?,
        News::Changing(map) => line!(lines, "changing {}", quoted(map)),
        News::Ended(reason) => line!(lines, "ended {}", quoted(reason)),
    }
    Ok(())
}

impl Lines<'_> {
    fn server_data(&mut self, data: &ServerData) -> io::Result<()> {
        line!(self, "level {} {} {}", data.level, quoted(&data.map), quoted(&data.levelname));
        for (key, value) in data.serverinfo.iter() {
            line!(self, "serverinfo {} {}", quoted(key), quoted(value));
        }
        for (kind, names) in [("model", &data.model_names), ("sound", &data.sound_names)] {
            for (name, number) in names.iter().zip(1..) {
                line!(self, "{kind} {number} {}", quoted(name));
            }
        }
        if data.cd_track != 0 {
            line!(self, "cd_track {}", data.cd_track);
        }
        for state in &data.static_entities {
            line!(self, "static{}", fields(&changed_fields(state, &EntityState::default())));
        }
        for message in data.signon.encoded() {
            match message.values().next() {
                Some(Svc::SpawnStatic { .. })
                    if !message.is_delimited && !data.static_entities.is_empty() => {}
                // An empty slot.
                Some(Svc::UpdateUserInfo { user_id: 0, info: [], .. }) if !message.is_delimited => {
                }
                _ => self.messages("signon", message)?,
            }
        }
        Ok(())
    }

    fn messages(&mut self, kind: &str, messages: Encoded<'_>) -> io::Result<()> {
        for (message, bytes) in messages.parse() {
            let is_sent = messages.with_bytes(bytes).reaches(Dialect::FTE);
            let message = message.unwrap_or(Svc::Opaque { bytes });
            line!(self, "{} {message}", if is_sent { kind } else { "unsent" });
        }
        Ok(())
    }

    /// A new model has a message of its own.
    fn snapshot(&mut self, news: &SnapshotNews<'_>) -> io::Result<()> {
        if let Some((old, new)) = news.old_info.as_ref().map(|old| (old, &news.snapshot.serverinfo))
        {
            for key in old.keys().filter(|key| !new.contains_key(*key)) {
                line!(self, "serverinfo {} removed", quoted(key));
            }
            for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
                line!(self, "serverinfo {} {}", quoted(key), quoted(value));
            }
        }
        for light in &news.snapshot.lightstyles {
            let colour = light.colour.map(|it| format!(" {}", vector(it))).unwrap_or_default();
            line!(self, "lightstyle {} {}{colour}", light.style, quoted(&light.pattern));
        }
        news.packets.iter().try_for_each(|packet| self.packet(packet))
    }

    fn packet(&mut self, PacketNews { packet, stats, states }: &PacketNews<'_>) -> io::Result<()> {
        match packet.setangle {
            Some(SetAngle::To(angles)) => line!(self, "view {}", Svc::SetAngle { angles }),
            Some(SetAngle::Turn(yaw)) => {
                line!(self, "view {}", Svc::SetAngleDelta { angles: Vec3::Y * yaw })
            }
            None => {}
        }
        packet.reliable.encoded().try_for_each(|it| self.messages("reliable", it))?;
        for (&(_, index), &stat) in stats {
            let name = stat::name(index).map(|name| format!("STAT_{name}=")).unwrap_or_default();
            match stat {
                Stat::Integer(integer) => line!(self, "stat {index} {name}{integer}"),
                Stat::Float(float) => line!(self, "stat {index} {name}{float}"),
                Stat::Text(text) => line!(self, "stat {index} {}", quoted(text)),
            }
        }
        for (entity, state) in states {
            match state {
                Some(state) => line!(self, "entity {entity}{}", fields(state)),
                None => line!(self, "entity {entity} removed"),
            }
        }
        for update in packet.entities.iter() {
            match update {
                Update::Send { entity, data } => line!(self, "csqc {entity} {}", Hex(data)),
                Update::Remove { entity } => line!(self, "csqc {entity} removed"),
            }
        }
        for (entity, state) in &packet.animation {
            let (sequence, time) = (state.sequence, state.time);
            let (rate, at) = (state.framerate as f32, state.animtime as f32);
            line!(
                self,
                "animation {entity} sequence={sequence} time={time} framerate={rate} animtime={at}"
            );
        }
        if let Some(damage) = packet.damage {
            line!(self, "datagram {}", Svc::from(damage));
        }
        packet.datagram.encoded().try_for_each(|it| self.messages("datagram", it))
    }
}

fn fields(fields: &Fields) -> impl Display {
    from_fn(move |f| {
        fields.iter().try_for_each(|(name, value)| match value {
            FieldValue::Integer(integer) => write!(f, " {name}={integer}"),
            FieldValue::Vector(value) => write!(f, " {name}={}", vector(*value)),
        })
    })
}

fn vector(Vec3 { x, y, z }: Vec3) -> impl Display {
    from_fn(move |f| write!(f, "'{x} {y} {z}'"))
}

fn quoted(text: &[u8]) -> impl Display {
    from_fn(move |f| write!(f, "\"{}\"", text.escape_ascii()))
}
