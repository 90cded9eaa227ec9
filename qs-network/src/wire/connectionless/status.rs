//! What a server browser is told.

use std::time::Duration;

use super::request::{Form, Query};
use crate::wire::datagrams::CONNECTIONLESS;

/// Info keys with their values.
pub type Pairs = Vec<(Vec<u8>, Vec<u8>)>;

/// What is being played. Start from the default.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// The server's keys, the most important first: those past 1,024 bytes are left out.
    pub info: Pairs,
    /// The keys that only `getinfo` and `getstatus` have, which come before the others.
    pub summary: Pairs,
    /// Who is there.
    pub players: Vec<PlayerStatus>,
}

/// One player in a [`Status`]. Start from the default.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PlayerStatus {
    /// The number that the console knows it by.
    pub user_id: u32,
    /// Its score.
    pub frags: i32,
    /// How long it has been connected.
    pub connected: Duration,
    /// Its round trip.
    pub ping: Duration,
    /// Its name.
    pub name: Vec<u8>,
    /// Its skin.
    pub skin: Vec<u8>,
    /// Its team.
    pub team: Vec<u8>,
    /// The colours of its shirt and trousers.
    pub colours: [u8; 2],
    /// Whether it only watches.
    pub is_spectator: bool,
    /// What `getstatus` gives in place of its score, unless it is empty: DarkPlaces' `clientstatus`.
    pub status: Vec<u8>,
    /// Its team's number for `getstatus`. With none that gives `team`, unless the summary has
    /// DarkPlaces' `protocol` of 3.
    pub team_number: Option<u8>,
}

/// The bits of `status N`.
const INFO: u32 = 1;
const PLAYERS: u32 = 2;
const SPECTATORS: u32 = 4;
const SPECTATORS_AS_PLAYERS: u32 = 8;
const TEAMS: u32 = 16;

const MAX_INFO: usize = 1024;
/// DarkPlaces' names are this long.
const MAX_QUOTED: usize = 127;

impl Query {
    /// The datagram that answers it.
    pub(in crate::wire) fn reply(&self, status: &Status) -> Option<Vec<u8>> {
        let mut out = CONNECTIONLESS.to_vec();
        let (heading, echo) = match &self.form {
            Form::Status(parts) => return Some([out, quakeworld(status, *parts)].concat()),
            Form::GetInfo(echo) => ("infoResponse\n", echo),
            Form::GetStatus(echo) => ("statusResponse\n", echo),
            form => return super::control::reply(form, status),
        };
        let echo = (b"challenge".into(), echo.clone());
        out.extend(heading.as_bytes());
        write_info(&mut out, [&echo].into_iter().chain(&status.summary).chain(&status.info));
        if matches!(self.form, Form::GetStatus(_)) {
            let is_darkplaces =
                status.summary.iter().any(|(key, value)| key == b"protocol" && value == b"3");
            out.push(b'\n');
            for player in &status.players {
                match &player.status[..] {
                    [] => out.extend(player.frags.to_string().bytes()),
                    own => out.extend(tamed(own).filter(|byte| *byte > b' ').take(255)),
                }
                out.extend(format!(" {}", player.ping.as_millis()).bytes());
                match player.team_number {
                    Some(number) => out.extend(format!(" {number}").bytes()),
                    None if is_darkplaces => {}
                    None => write_quoted(&mut out, "", &player.team),
                }
                write_quoted(&mut out, "", &player.name);
                out.push(b'\n');
            }
        }
        Some(out)
    }
}

fn quakeworld(status: &Status, parts: u32) -> Vec<u8> {
    let parts = if parts == 0 { INFO | PLAYERS } else { parts };
    let mut out = vec![b'n'];
    if parts & INFO != 0 {
        write_info(&mut out, &status.info);
        out.push(b'\n');
    }
    let is_wanted =
        |it: &&PlayerStatus| parts & if it.is_spectator { SPECTATORS } else { PLAYERS } != 0;
    for player in status.players.iter().filter(is_wanted) {
        let ping = player.ping.as_millis() as i128;
        let (frags, ping, mark) = match player.is_spectator {
            false => (player.frags.to_string(), ping, ""),
            true if parts & SPECTATORS_AS_PLAYERS != 0 => ("S".into(), ping, ""),
            true => ("-9999".into(), -ping, "\\s\\"),
        };
        let (id, minutes) = (player.user_id, player.connected.as_secs() / 60);
        out.extend(format!("{id} {frags} {minutes} {ping}").as_bytes());
        write_quoted(&mut out, mark, &player.name);
        write_quoted(&mut out, "", &player.skin);
        out.extend(format!(" {} {}", player.colours[0], player.colours[1]).as_bytes());
        if parts & TEAMS != 0 {
            write_quoted(&mut out, "", &player.team);
        }
        out.push(b'\n');
    }
    out.push(0);
    out
}

/// Text without what would end its field or its line.
fn tamed(text: &[u8]) -> impl Iterator<Item = u8> {
    text.iter().copied().filter(|byte| !b"\\\"\n\r\0".contains(byte))
}

fn write_quoted(out: &mut Vec<u8>, mark: &str, text: &[u8]) {
    out.extend([b' ', b'"'].into_iter().chain(mark.bytes()).chain(tamed(text).take(MAX_QUOTED)));
    out.push(b'"');
}

/// The first of two equal keys counts.
fn write_info<'a>(out: &mut Vec<u8>, pairs: impl IntoIterator<Item = &'a (Vec<u8>, Vec<u8>)>) {
    let (end, mut written) = (out.len() + MAX_INFO, Vec::new());
    for (key, value) in pairs {
        let [key, value]: [Vec<u8>; 2] = [key, value].map(|text| tamed(text).collect());
        let fits = out.len() + key.len() + value.len() + 2 <= end;
        if fits && !key.is_empty() && !value.is_empty() && !written.contains(&key) {
            out.extend([b"\\", &key[..], b"\\", &value].concat());
            written.push(key);
        }
    }
}
