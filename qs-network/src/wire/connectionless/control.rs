//! NetQuake's control packets, and the challenge that its handshake lacks.
//!
//! NetQuake accepts a client at its first word, which anybody can forge. So the client that has been
//! accepted is told to send a number back, and gets a slot only once it has.

use std::net::SocketAddr;

use super::extensions::Extensions;
use super::request::{ConnectRequest, Form, Query};
use super::status::Status;
use super::words::{number, words};
use crate::protocol::{Clc, Dialect, Reader, Svc, Writer};
use crate::wire::nq_netchan;

/// `NETFLAG_CTL`, and the length's high byte after it.
const CONTROL: [u8; 2] = [0x80, 0];
const GAME: &[u8] = b"QUAKE";
/// `NET_PROTOCOL_VERSION`.
const VERSION: u8 = 3;
/// ProQuake's mark, and the version of it that has 16-bit aim.
const PROQUAKE: [u8; 2] = [1, 35];
const ANSWER: &[u8] = b"challengeconnect";
const MAX_TEXT: usize = 64;

/// `CCREQ_*`, and `CCREP_*` for what answers each.
const CONNECT: u8 = 1;
const SERVER_INFO: u8 = 2;
const PLAYER_INFO: u8 = 3;
const RULE_INFO: u8 = 4;
const ACCEPT: u8 = 0x81;
const REJECT: u8 = 0x82;
const INFO_REPLY: u8 = 0x81;

/// A client's request to connect.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::wire) struct Knock {
    pub is_proquake: bool,
    /// ProQuake's, which is a number.
    pub password: u32,
    /// Whether it would rather have QuakeWorld's handshake, as FTE's client would.
    pub knows_quakeworld: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::wire) enum Control {
    Connect(Knock),
    Query(Query),
    Accept { is_proquake: bool },
    Reject(Vec<u8>),
}

fn packet(write: impl FnOnce(&mut Writer<'_>)) -> Vec<u8> {
    let mut body = Vec::new();
    write(&mut Writer::new(Dialect::NETQUAKE, &mut body));
    [&CONTROL[..], &(body.len() as u16 + 4).to_be_bytes(), &body].concat()
}

impl Control {
    pub(crate) fn parse(from: SocketAddr, datagram: &[u8]) -> Option<Self> {
        let (length, body) = datagram.strip_prefix(&CONTROL)?.split_first_chunk()?;
        if usize::from(u16::from_be_bytes(*length)) != datagram.len() {
            return None;
        }
        let input = &mut Reader::new(Dialect::NETQUAKE, body);
        let query = |form| Some(Self::Query(Query { address: from, form }));
        match input.byte().ok()? {
            CONNECT if (input.string(), input.byte()) == (Ok(GAME), Ok(VERSION)) => {
                Some(Self::Connect(Knock {
                    is_proquake: input.bytes(3).is_ok_and(|it| it[0] == PROQUAKE[0]),
                    password: input.long().unwrap_or(0),
                    knows_quakeworld: input.unread().starts_with(b"getchallenge"),
                }))
            }
            SERVER_INFO if input.string() == Ok(GAME) => query(Form::NetQuakeServer),
            PLAYER_INFO => query(Form::NetQuakePlayer(input.byte().ok()?)),
            RULE_INFO => query(Form::NetQuakeRule(input.string().ok()?.into())),
            ACCEPT => {
                Some(Self::Accept { is_proquake: input.unread().get(4) == Some(&PROQUAKE[0]) })
            }
            REJECT => Some(Self::Reject(input.string().ok()?.into())),
            _ => None,
        }
    }
}

impl Knock {
    pub(crate) fn to_datagram(self) -> Vec<u8> {
        packet(|out| {
            out.byte(CONNECT).string(GAME).byte(VERSION);
            if self.is_proquake || self.password != 0 {
                out.bytes(&[self.is_proquake.into(), PROQUAKE[1], 0]).long(self.password);
            }
        })
    }

    /// The client goes on at `port`.
    pub(crate) fn acceptance(self, port: u16) -> Vec<u8> {
        let extra: &[u8] = if self.is_proquake { &[PROQUAKE[0], PROQUAKE[1], 0] } else { &[] };
        packet(|out| _ = out.byte(ACCEPT).long(port.into()).bytes(extra))
    }

    /// The message that has the client send `challenge` back, with the protocols that it knows.
    pub(crate) fn challenge(self, challenge: u32) -> Vec<u8> {
        let (answer, mark) = (ANSWER.escape_ascii(), u8::from(self.is_proquake));
        let text = format!("cmd {answer} {challenge} {mark}\ncmd protocols\n");
        Svc::StuffText { text: text.as_bytes() }.to_bytes(Dialect::NETQUAKE)
    }

    /// The challenge that a datagram sends back, and the request that it makes by that.
    pub(crate) fn answer(from: SocketAddr, datagram: &[u8]) -> Option<(u32, ConnectRequest)> {
        let (part, message) = nq_netchan::whole_message(datagram)?;
        let mut input = Reader::new(Dialect::NETQUAKE, message);
        // A client that names no protocol gets whichever the level needs.
        let (mut answer, mut dialect) = (None, Dialect::NETQUAKE.with_float_coords(true));
        while let Ok(message) = Clc::decode(&mut input) {
            let Clc::StringCmd { text } = message else { continue };
            let mut words = words(text);
            let (name, mut numbers) = (words.next(), words.filter_map(number));
            match name {
                Some(ANSWER) => answer = Some((numbers.next()?, numbers.next() == Some(1))),
                Some(b"protocols") => {
                    let known = numbers.filter_map(Dialect::of_netquake_version);
                    dialect = known.max_by_key(|it| it.version()).unwrap_or(dialect);
                }
                _ => {}
            }
        }
        let (challenge, is_proquake) = answer?;
        let extensions = Extensions { dialect: Dialect { is_proquake, ..dialect }, fragment: None };
        Some((
            challenge,
            ConnectRequest { address: from, userinfo: Vec::new(), qport: 0, extensions, part },
        ))
    }

    /// Whether a connected client's line is a late copy of that answer.
    pub(crate) fn is_answer(name: &[u8]) -> bool {
        matches!(name, ANSWER | b"protocols")
    }
}

/// What answers one of NetQuake's queries, if anything does.
pub(super) fn reply(form: &Form, status: &Status) -> Option<Vec<u8>> {
    fn short(text: &[u8]) -> &[u8] {
        &text[..text.len().min(MAX_TEXT)]
    }
    let pairs = || status.summary.iter().chain(&status.info);
    let get =
        |key: &str| pairs().find(|it| it.0 == key.as_bytes()).map_or(&[][..], |it| short(&it.1));
    Some(match form {
        Form::NetQuakeServer => packet(|out| {
            let most = number(get("sv_maxclients")).unwrap_or(0).min(255) as u8;
            out.byte(INFO_REPLY + SERVER_INFO)
                .string(b"")
                .string(get("hostname"))
                .string(get("mapname"));
            out.bytes(&[status.players.len() as u8, most, VERSION]);
        }),
        Form::NetQuakePlayer(index) => {
            let player = status.players.get(usize::from(*index))?;
            packet(|out| {
                out.byte(INFO_REPLY + PLAYER_INFO).byte(*index).string(short(&player.name));
                out.long(u32::from(player.colours[0]) << 4 | u32::from(player.colours[1]));
                out.long(player.frags as u32)
                    .long(player.connected.as_secs() as u32)
                    .string(b"private");
            })
        }
        Form::NetQuakeRule(last) => packet(|out| {
            let rules = status.info.iter().filter(|it| it.0.len() <= MAX_TEXT);
            let next = rules.filter(|it| it.0 > *last).min();
            out.byte(INFO_REPLY + RULE_INFO);
            next.into_iter().for_each(|(key, value)| _ = out.string(key).string(short(value)));
        }),
        _ => return None,
    })
}
