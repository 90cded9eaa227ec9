//! Turns what happened in a frame into entries that hold no password.
//!
//! The text of a variable or an alias is withheld until the game looks at it, which for most it never does.

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;

use bstr::ByteSlice;
use qs_network::wire::{CONNECTIONLESS, ConnectRequest};

use super::format::{Entry, Value};
use super::secrets::{Rank, Secrets};
use crate::console::journal::{Effect, Event, Setting, Subject, Texts};
use crate::console::{Command, VarFlags, is_engine_rule, is_password, plain_text};
use crate::outside::Question;
use crate::saved;

/// Values this short, such as `0.5`, are not withheld, so that a mended program can read them.
const HARMLESS: usize = 3;
/// A connection's datagram starts with two sequences, a port, and perhaps a fragment's offset.
const HEADER: usize = 10;
const FRAGMENT_HEADER: usize = 12;
const DARKPLACES_HEADER: usize = 8;
const DARKPLACES_PART: u8 = 1;
/// How much of a fragment is kept, to see a password that runs on into the next.
const OVERLAP: usize = 256;

pub(super) enum Item {
    Entry(Entry),
    Console(Event),
    /// A program's name and file.
    Program(Vec<u8>, Vec<u8>),
}

#[derive(Default)]
pub(super) struct Censor {
    pub secrets: Secrets,
    withheld: HashMap<Setting, (u32, Texts)>,
    seen: HashSet<Setting>,
    tickets: u32,
    has_told: bool,
    /// By sender: the sequence and the end of its last fragment.
    fragments: HashMap<String, ([u8; 4], Vec<u8>)>,
}

impl Censor {
    pub(super) fn pass(&mut self, mut items: Vec<Item>) -> Vec<Entry> {
        self.study(&mut items);
        let mut entries = Vec::new();
        for item in items {
            match item {
                Item::Entry(mut entry) => {
                    self.hide_in_entry(&mut entry);
                    entries.push(entry);
                }
                Item::Console(Event::Did { turn, effect }) => {
                    self.effect(turn, effect, &mut entries)
                }
                Item::Console(Event::Seen(setting)) => entries.extend(self.reveal(setting)),
                Item::Console(_) | Item::Program(..) => {}
            }
        }
        if !self.has_told && self.secrets.has_written_any() {
            self.has_told = true;
            entries.insert(0, Entry::HasStandIns);
        }
        entries
    }

    /// Learns all the frame's passwords before any of its entries is written.
    fn study(&mut self, items: &mut [Item]) {
        for item in items.iter_mut() {
            match item {
                Item::Program(name, file) => {
                    self.secrets.programs.insert(std::mem::take(name), std::mem::take(file));
                }
                Item::Console(Event::Statement(text)) => self.secrets.learn_sources(text),
                Item::Console(Event::Did { effect, .. }) => {
                    self.secrets.learn_sources(&effect.texts[0])
                }
                Item::Entry(Entry::Disk(file)) if file.question == Question::Config => {
                    file.contents = plain_text(&file.contents);
                    blank_comments(&mut file.contents);
                    self.secrets.learn_sources(&file.contents);
                }
                _ => {}
            }
        }
        let mut last_command = None;
        for item in items {
            match item {
                Item::Console(Event::Password { value, is_servers }) => {
                    self.secrets.learn(value, if *is_servers { Rank::Servers } else { Rank::Used });
                }
                Item::Console(Event::Did {
                    effect: Effect { subject, name, texts: [line, ..] },
                    ..
                }) => {
                    if matches!(subject, Subject::Command | Subject::Info) {
                        self.secrets.learn_from(line);
                        last_command = Some(line);
                    } else if matches!(subject, Subject::Variable { .. })
                        && self.secrets.is_password(name)
                    {
                        self.secrets.learn(line, Rank::Used);
                    }
                }
                // It may be a password in the wrong window. A game cannot have acted on a word
                // that it does not hold.
                Item::Console(Event::Unknown) => {
                    let is_foreign = |line: &&mut Vec<u8>| {
                        !self.secrets.is_ordinary(Command::plain(line).name())
                    };
                    last_command
                        .take()
                        .filter(is_foreign)
                        .into_iter()
                        .for_each(|line| *line = b"hidden".into());
                }
                _ => {}
            }
        }
    }

    fn effect(&mut self, turn: u32, mut effect: Effect, entries: &mut Vec<Entry>) {
        let setting = match effect.subject {
            Subject::Variable { flags } if flags & VarFlags::PRIVATE.bits() != 0 => {
                // No game can read it, and a recording holds who was let in.
                effect.texts = [b"hidden".into(), Vec::new(), Vec::new()];
                return entries.push(Entry::Operator { turn, effect, ticket: None });
            }
            Subject::Variable { flags } => {
                let is_public =
                    flags & VarFlags::SERVERINFO.bits() != 0 || is_engine_rule(&effect.name);
                let setting = Setting::Variable(effect.name.clone());
                self.withheld.remove(&setting);
                let is_harmless = effect.texts[..2].iter().all(|text| text.len() <= HARMLESS);
                Some(setting).filter(|_| !is_public && !is_harmless)
            }
            Subject::Alias => Some(Setting::Alias(effect.name.clone())),
            _ => None,
        };
        let Some(setting) = setting else {
            let is_variable = matches!(effect.subject, Subject::Variable { .. });
            self.hide_in_texts(is_variable.then_some(&effect.name), &mut effect.texts);
            return entries.push(Entry::Operator { turn, effect, ticket: None });
        };
        self.tickets = self.tickets.wrapping_add(1);
        self.withheld.insert(setting.clone(), (self.tickets, std::mem::take(&mut effect.texts)));
        entries.push(Entry::Operator { turn, effect, ticket: Some(self.tickets) });
        if self.seen.contains(&setting) {
            entries.extend(self.reveal(setting));
        }
    }

    fn reveal(&mut self, setting: Setting) -> Option<Entry> {
        let withheld = self.withheld.remove(&setting);
        let entry = withheld.map(|(ticket, mut texts)| {
            let name = if let Setting::Variable(name) = &setting { Some(name) } else { None };
            self.hide_in_texts(name, &mut texts);
            Entry::Revealed(ticket, texts)
        });
        self.seen.insert(setting);
        entry
    }

    fn hide_in_texts(
        &mut self,
        variable: Option<&Vec<u8>>,
        [text, default, description]: &mut Texts,
    ) {
        for text in [text, default] {
            match variable {
                Some(name) => self.secrets.hide_in_value(name, text),
                None => self.secrets.hide_in_text(text),
            }
        }
        self.secrets.hide_in_text(description);
    }

    fn hide_in_entry(&mut self, entry: &mut Entry) {
        let secrets = &mut self.secrets;
        match entry {
            Entry::Written { bytes, .. } => secrets.hide_known(bytes),
            Entry::Answer(Ok(answer)) => hide_in_answer(secrets, answer),
            Entry::Disk(file) => {
                if file.question == Question::Config
                    || file.name.to_ascii_lowercase().ends_with(b".cfg")
                {
                    secrets.hide_in_text(&mut file.contents);
                }
                let names = file.answer.iter_mut().filter(|_| file.question == Question::List);
                names
                    .chain([&mut file.name, &mut file.contents])
                    .for_each(|it| secrets.hide_known(it));
            }
            Entry::File { name, answer: None, .. } => secrets.hide_known(name),
            Entry::Request { values, .. } => values.iter_mut().for_each(|value| {
                if let Value::String(text) = value {
                    secrets.hide_in_text(text);
                }
            }),
            Entry::ClientCommand(_, line) => secrets.hide_in_text(line),
            Entry::Connect { from, bytes, .. } => {
                from.parse().into_iter().for_each(|from| hide_in_connect(secrets, from, bytes));
            }
            Entry::Datagram { from, bytes, .. } => self.hide_in_datagram(from, bytes),
            Entry::End(Some(error)) => {
                let mut text = std::mem::take(error).into_bytes();
                secrets.hide_known(&mut text);
                *error = text.to_str_lossy().into();
            }
            _ => {}
        }
    }

    /// It reads the bytes and not the messages, since a repeated or late datagram is never parsed.
    fn hide_in_datagram(&mut self, from: &str, datagram: &mut [u8]) {
        if datagram.starts_with(CONNECTIONLESS) {
            return self.secrets.hide_in_text(&mut datagram[CONNECTIONLESS.len()..]);
        }
        let Some(&first) = datagram.first_chunk::<4>().filter(|_| datagram.len() > HEADER) else {
            return;
        };
        // In DarkPlaces' protocol the flags and the length lead, and any datagram may follow a part.
        let is_darkplaces = first[0] == 0
            && usize::from(u16::from_be_bytes([first[2], first[3]])) == datagram.len();
        if is_darkplaces && first[1] & DARKPLACES_PART == 0 {
            return self.secrets.hide_in_text(&mut datagram[DARKPLACES_HEADER..]);
        }
        let sequence = if is_darkplaces { [0; 4] } else { first };
        let before = self.fragments.remove(from).filter(|(last, _)| *last == sequence);
        let start = match before {
            _ if is_darkplaces => DARKPLACES_HEADER,
            Some(_) => FRAGMENT_HEADER.min(datagram.len()),
            None => HEADER,
        };
        let mut text = before.unwrap_or_default().1;
        let overlap = text.len();
        text.extend_from_slice(&datagram[start..]);
        if datagram.len() > OVERLAP + FRAGMENT_HEADER && self.fragments.len() < 4096 {
            self.fragments.insert(from.into(), (sequence, text[text.len() - OVERLAP..].into()));
        }
        self.secrets.hide_in_text(&mut text);
        datagram[start..].copy_from_slice(&text[overlap..]);
    }
}

/// Old passwords linger in them. The length stays, since the console counts its work in bytes.
fn blank_comments(config: &mut [u8]) {
    let lines = config.split_mut(|byte| *byte == b'\n');
    lines
        .filter(|line| line.trim_ascii_start().starts_with(b"//"))
        .for_each(|line| line.fill(b' '));
}

/// The password that a `connect` offers reaches no game, so not even its length is kept.
fn hide_in_connect(secrets: &mut Secrets, from: SocketAddr, datagram: &mut Vec<u8>) {
    let Some(ConnectRequest { userinfo: info, .. }) = ConnectRequest::parse(from, datagram) else {
        return;
    };
    let mut parts: Vec<_> = info.split_str("\\").map(<[u8]>::to_vec).collect();
    let first_key = usize::from(info.starts_with(b"\\"));
    for [key, value] in parts[first_key..].as_chunks_mut().0 {
        match &key[..] {
            b"password" => value.clear(),
            b"spectator" if !matches!(&value[..], b"" | b"0") => *value = b"1".into(),
            key => secrets.hide_in_value(key, value),
        }
    }
    *datagram = datagram.replacen(&info, bstr::join("\\", parts), 1);
}

/// A saved game that was loaded has the variables, aliases and players of the server that made it.
fn hide_in_answer(secrets: &mut Secrets, answer: &mut [u8]) {
    let Some(start) = answer[..answer.len().min(32)].find(saved::MAGIC) else {
        // Such as the body of an HTTP answer.
        return secrets.hide_known(answer);
    };
    let file = &mut answer[start..];
    let Ok(mut game) = saved::open(file) else { return secrets.hide_known(file) };
    let shared = &mut game.shared;
    let infos = shared.clients.iter_mut().flatten().map(|client| &mut client.info);
    let pairs = infos.chain([&mut shared.serverinfo, &mut shared.localinfo]).flatten();
    pairs.for_each(|(key, value)| secrets.hide_in_value(key, &mut value.0));
    for (_, text, _) in shared.variables.iter().filter(|(name, ..)| is_password(name)) {
        secrets.learn(text, Rank::Used);
    }
    for (name, text, number) in &mut shared.variables {
        let plain = text.0.clone();
        secrets.hide_in_value(name, &mut text.0);
        *number = if plain == text.0 { *number } else { 0.0 };
    }
    let bodies = shared.commands.iter_mut().filter_map(|(_, body)| body.as_mut());
    bodies.for_each(|body| secrets.hide_in_text(&mut body.0));
    match saved::reseal(&game, |contents| secrets.hide_known(contents)) {
        Some(hidden) if hidden.len() == file.len() => file.copy_from_slice(&hidden),
        _ => file.fill(0),
    }
}

#[test]
fn a_connect_loses_its_passwords_but_not_a_name_that_looks_like_one() {
    let connect =
        |info: &[u8]| [b"\xff\xff\xff\xffconnect 28 1 2 \""[..].as_ref(), info, b"\"\n"].concat();
    let mut datagram = connect(br"\name\password\team\x\password\a\spectator\b\_admin_pw\sesame");
    hide_in_connect(&mut Secrets::default(), ([192, 0, 2, 1], 1).into(), &mut datagram);
    assert_eq!(datagram, connect(br"\name\password\team\x\password\\spectator\1\_admin_pw\hidden"));
}

#[test]
fn a_password_that_is_cut_in_two_by_fragments_is_hidden_in_both() {
    let (mut censor, header) = (Censor::default(), [7, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0]);
    let mut first = [&header[..], &[1; 300], b"\x04setinfo password ses"].concat();
    let mut second = [&header[..], b"ame\0"].concat();
    censor.hide_in_datagram("client", &mut first);
    censor.hide_in_datagram("client", &mut second);
    assert!(first.ends_with(b"password hid") && second.ends_with(b"\0de1\0"));
}
