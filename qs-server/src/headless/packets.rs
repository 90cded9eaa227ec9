//! Writes the messages that players get, as JSON lines.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter, from_fn};
use std::io::{self, Write};

use qs_network::Update;
use qs_runner::{Info, Message, Messages, Names, Packet, PlayerId, ServerData, Snapshot, Text};

/// Writes each message as one JSON object on a line, with its bytes in hexadecimal.
///
/// A snapshot has `model_names` and `serverinfo` only when they differ from the player's last.
#[derive(Debug)]
pub struct PacketLog<W> {
    out: W,
    known: BTreeMap<PlayerId, (Names, Info)>,
}

impl<W: Write> PacketLog<W> {
    /// A log that writes to `out`, which should be buffered.
    pub fn new(out: W) -> Self {
        Self { out, known: BTreeMap::new() }
    }

    /// Writes one line. The end of a subscription by `quit` or by leaving has none.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn write(&mut self, player: PlayerId, message: &Message) -> io::Result<()> {
        let (models, info) = self.known.entry(player).or_default();
        let out = &mut self.out;
        let mut line = |kind: &str, rest: &dyn Display| {
            writeln!(out, r#"{{"player":{},"type":"{kind}",{rest}}}"#, player.get())
        };
        match message {
            Message::ServerData(data) => {
                (*models, *info) = (data.model_names.clone(), data.serverinfo.clone());
                line("serverdata", &from_fn(|f| serverdata(f, data)))
            }
            Message::Snapshot(state) => {
                let new_models = std::mem::replace(models, state.model_names.clone()) != *models;
                let new_info = std::mem::replace(info, state.serverinfo.clone()) != *info;
                line("snapshot", &from_fn(|f| snapshot(f, state, new_models, new_info)))
            }
            Message::Changing(map) => line("changing", &format_args!(r#""map":{}"#, text(map))),
            Message::Ended(why) => line("ended", &format_args!(r#""reason":{}"#, text(why))),
            _ => Ok(()),
        }
    }

    /// Flushes the writer, and gives it back.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn finish(mut self) -> io::Result<W> {
        self.out.flush().map(|()| self.out)
    }
}

fn serverdata(f: &mut Formatter<'_>, data: &ServerData) -> fmt::Result {
    write!(
        f,
        r#""level":{},"map":{},"levelname":{},"#,
        data.level,
        text(&data.map),
        text(&data.levelname)
    )?;
    write!(
        f,
        r#""model_names":{},"sound_names":{},"#,
        names(&data.model_names),
        names(&data.sound_names)
    )?;
    write!(f, r#""serverinfo":{},"signon":{}"#, info(&data.serverinfo), messages(&data.signon))
}

fn snapshot(
    f: &mut Formatter<'_>,
    state: &Snapshot,
    new_models: bool,
    new_info: bool,
) -> fmt::Result {
    write!(
        f,
        r#""level":{},"map":{},"time":{},"#,
        state.level,
        text(&state.map),
        number(state.time as f32)
    )?;
    if new_models {
        write!(f, r#""model_names":{},"#, names(&state.model_names))?;
    }
    if new_info {
        write!(f, r#""serverinfo":{},"#, info(&state.serverinfo))?;
    }
    f.write_str(r#""lightstyles":"#)?;
    list(f, "{}", &state.lightstyles, |f, light| {
        write!(f, r#""{}":{}"#, light.style, text(&light.pattern))
    })?;
    f.write_str(r#","lightstyle_colours":"#)?;
    let coloured = state.lightstyles.iter().filter_map(|light| Some((light.style, light.colour?)));
    list(f, "{}", coloured, |f, (style, colour)| {
        let [red, green, blue] = colour.to_array().map(number);
        write!(f, r#""{style}":[{red},{green},{blue}]"#)
    })?;
    f.write_str(r#","packets":"#)?;
    list(f, "[]", &state.packets, packet)
}

fn packet(f: &mut Formatter<'_>, packet: &Packet) -> fmt::Result {
    write!(f, r#"{{"sequence":{},"reliable":{},"#, packet.sequence, messages(&packet.reliable))?;
    write!(f, r#""datagram":{},"entities":"#, messages(&packet.datagram))?;
    list(f, "[]", packet.entities.iter(), |f, update| match update {
        Update::Send { entity, data } => {
            write!(f, r#"{{"update":{},"data":{}}}"#, entity.get(), hex(data))
        }
        Update::Remove { entity } => write!(f, r#"{{"remove":{}}}"#, entity.get()),
    })?;
    f.write_str(r#","animation":"#)?;
    list(f, "{}", &packet.animation, |f, (entity, state)| {
        let [sequence, time, rate, at] =
            [state.sequence, state.time, state.framerate as f32, state.animtime as f32].map(number);
        write!(f, r#""{}":{{"sequence":{sequence},"time":{time},"#, entity.get())?;
        write!(f, r#""framerate":{rate},"animtime":{at}}}"#)
    })?;
    f.write_str("}")
}

/// Writes `items` between the two `brackets`, with commas.
fn list<T>(
    f: &mut Formatter<'_>,
    brackets: &str,
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    f.write_str(&brackets[..1])?;
    for (index, item) in items.into_iter().enumerate() {
        f.write_str(if index > 0 { "," } else { "" })?;
        write(f, item)?;
    }
    f.write_str(&brackets[1..])
}

fn names(names: &[Text]) -> impl Display {
    from_fn(move |f| list(f, "[]", names, |f, name| text(name).fmt(f)))
}

fn info(info: &Info) -> impl Display {
    from_fn(|f| {
        list(f, "{}", info.iter(), |f, (key, value)| write!(f, "{}:{}", text(key), text(value)))
    })
}

fn messages(messages: &Messages) -> impl Display {
    from_fn(|f| list(f, "[]", messages.iter(), |f, message| hex(message).fmt(f)))
}

fn hex(bytes: &[u8]) -> impl Display {
    from_fn(move |f| {
        f.write_str("\"")?;
        bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
        f.write_str("\"")
    })
}

/// JSON has no infinity and no NaN.
fn number(value: f32) -> impl Display {
    from_fn(move |f| if value.is_finite() { write!(f, "{value}") } else { f.write_str("null") })
}

/// A JSON string.
fn text(bytes: &[u8]) -> impl Display + use<> {
    serde_json::Value::String(crate::text::decode(bytes))
}
