//! The passwords that a recorder knows of, and what it writes in their place.
//!
//! A stand-in is as long as its password, and the same each time. So a game that compares two
//! passwords goes the same way in a replay.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bstr::ByteSlice;
use indexmap::IndexMap;
use qs_assets::Files;

use crate::console::is_password;

const MAX_KNOWN: usize = 1024;
/// A shorter password is hidden only where it follows its name: elsewhere it is just a word.
const SHORTEST_SOUGHT: usize = 4;
/// Text this long is not there by chance: a number, a part of a password, or a password within a word.
const SHORTEST_UNLIKELY: usize = 6;

/// Who vouches that some text is a password.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// It follows a password's name. A player can write anything there, so it is hidden only there.
    Named,
    /// The operator or the game has used it as one.
    Used,
    /// It has been one of the server's own.
    Servers,
}

struct Secret {
    stand_in: Vec<u8>,
    rank: Rank,
    /// Whether the recording has the stand-in, so that a replay may show that instead.
    is_written: bool,
}

#[derive(Default)]
pub(super) struct Secrets {
    /// Longest first, since one may hold another.
    known: IndexMap<Vec<u8>, Secret>,
    count: usize,
    /// How often one has been learnt.
    pub learnt: usize,
    /// The variables that some text would make a password of, in lower case.
    sources: BTreeSet<Vec<u8>>,
    /// A word that these have means something to the game, and stays where it is not a password.
    pub programs: BTreeMap<Vec<u8>, Vec<u8>>,
    pub files: Files,
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// Where `word` stands in `bytes`.
fn places(bytes: &[u8], word: &[u8]) -> impl Iterator<Item = Range<usize>> {
    bytes.find_iter(word).map(|at| at..at + word.len()).filter(|place| {
        let around = [bytes.get(place.start.wrapping_sub(1)), bytes.get(place.end)];
        word.len() >= SHORTEST_UNLIKELY
            || !around.into_iter().flatten().any(u8::is_ascii_alphanumeric)
    })
}

/// It keeps what the console reads as the end of a word, and a number stays a number.
fn stand_in(password: &[u8], count: usize) -> Vec<u8> {
    let is_number = password.iter().all(u8::is_ascii_digit);
    let mark = if count == 0 { String::new() } else { count.to_string() };
    let filler = if is_number { "9" } else { "hidden" }.bytes().cycle();
    let text = filler.take(password.len().saturating_sub(mark.len())).chain(mark.bytes().rev());
    let choose = |(&byte, other)| if b" \t\";\\".contains(&byte) { byte } else { other };
    password.iter().zip(text).map(choose).collect()
}

impl Secrets {
    /// Whether a text is one of the game's own words, or the name of a map.
    pub(super) fn is_ordinary(&self, text: &[u8]) -> bool {
        self.programs.values().any(|program| places(program, text).next().is_some())
            || self.files.contains([b"maps/", text, b".bsp"].concat())
    }

    pub(super) fn learn(&mut self, password: &[u8], rank: Rank) {
        let shortest = match password.iter().all(u8::is_ascii_digit) {
            true => SHORTEST_UNLIKELY,
            false => SHORTEST_SOUGHT,
        };
        let is_news = self.known.get(password).is_none_or(|known| known.rank < rank);
        if is_news
            && password.len() >= shortest
            && !is_blank(password)
            && !self.is_ordinary(password)
        {
            self.secret(password).rank = rank;
            self.learnt += 1;
        }
    }

    fn secret(&mut self, password: &[u8]) -> &mut Secret {
        if !self.known.contains_key(password) {
            if self.known.len() == MAX_KNOWN {
                let least = (0..MAX_KNOWN).rev().min_by_key(|&at| self.known[at].rank);
                self.known.shift_remove_index(least.unwrap_or(0));
            }
            let (stand_in, rank) = (stand_in(password, self.count), Rank::Named);
            let at = self.known.partition_point(|other, _| other.len() > password.len());
            self.known.shift_insert(
                at,
                password.into(),
                Secret { stand_in, rank, is_written: false },
            );
            self.count += 1;
        }
        &mut self.known[password]
    }

    /// Hides what is known, by its place, to be a password.
    pub(super) fn hide(&mut self, password: &mut [u8]) {
        if !is_blank(password) {
            let secret = self.secret(password);
            secret.is_written = true;
            password.copy_from_slice(&secret.stand_in);
        }
    }

    /// Hides each known password in any bytes.
    pub(super) fn hide_known(&mut self, bytes: &mut [u8]) {
        for (password, secret) in self.known.iter_mut().filter(|(_, it)| it.rank > Rank::Named) {
            for place in places(bytes, password).collect::<Vec<_>>() {
                bytes[place].copy_from_slice(&secret.stand_in);
                secret.is_written = true;
            }
        }
    }

    /// Hides the passwords in console text, at any depth of quotes, or in a client's lines.
    pub(super) fn hide_in_text(&mut self, text: &mut [u8]) {
        for place in self.named(text) {
            self.hide(&mut text[place]);
        }
        self.hide_known(text);
    }

    /// Learns what follows a password's name in a statement of the operator's.
    pub(super) fn learn_from(&mut self, text: &[u8]) {
        for place in self.named(text) {
            self.learn(&text[place], Rank::Used);
        }
    }

    /// Notes the variables that console text would give to a password, whether or not it is run.
    pub(super) fn learn_sources(&mut self, text: &[u8]) {
        for (_, value) in after_names(text, |name| self.is_password(name)) {
            let names = text[value].split_str("$").skip(1).map(|rest| {
                let name = rest.strip_prefix(b"{").unwrap_or(rest).iter();
                name.take_while(|byte| is_in_word(byte)).map(u8::to_ascii_lowercase).collect()
            });
            self.sources.extend(names.take(MAX_KNOWN.saturating_sub(self.sources.len())));
        }
    }

    pub(super) fn is_password(&self, name: &[u8]) -> bool {
        is_password(name)
            || !self.sources.is_empty() && self.sources.contains(&name.to_ascii_lowercase())
    }

    /// A name such as `g_ball_pass` is a guess, which must not change how the game plays.
    fn is_password_by_name(&self, name: &[u8], value: &[u8]) -> bool {
        let is_sure = name.to_ascii_lowercase().ends_with(b"password");
        let is_small = value.len() < SHORTEST_SOUGHT && !value.iter().any(u8::is_ascii_alphabetic);
        is_sure || !is_small && !self.is_ordinary(value)
    }

    /// Where a password follows its name. What a variable or an argument stands for is learnt as it runs.
    fn named(&self, text: &[u8]) -> Vec<Range<usize>> {
        let found = after_names(text, |name| self.is_password(name)).into_iter();
        let found =
            found.filter(|(_, value)| !matches!(text[value.clone()], [] | [b'$' | b'%', ..]));
        let found =
            found.filter(|(name, value)| self.is_password_by_name(name, &text[value.clone()]));
        found.map(|(_, value)| value).collect()
    }

    /// Hides the passwords in a variable or an info key.
    pub(super) fn hide_in_value(&mut self, name: &[u8], value: &mut [u8]) {
        if self.is_password(name) && !is_blank(value) && self.is_password_by_name(name, value) {
            self.hide(value);
        } else if !self.hide_part(value) {
            self.hide_in_text(value);
        }
    }

    pub(super) fn hide_known_or_part(&mut self, value: &mut [u8]) {
        if !self.hide_part(value) {
            self.hide_known(value);
        }
    }

    /// A password may be put together from several variables. Gives whether this is one of them.
    fn hide_part(&mut self, value: &mut [u8]) -> bool {
        let holds = |(password, it): (&Vec<u8>, &Secret)| {
            it.rank > Rank::Named && password.contains_str(&*value)
        };
        let is_part = value.len() >= SHORTEST_UNLIKELY
            && self.known.iter().any(holds)
            && !self.is_ordinary(value);
        if is_part {
            self.hide(value);
        }
        is_part
    }

    /// Whether a replay may have other bytes than these. Their checksum would give a password away.
    pub(super) fn shows(&self, bytes: &[u8]) -> bool {
        let mut written = self.known.iter().filter(|(_, secret)| secret.is_written).peekable();
        let lower = written.peek().map(|_| bytes.to_ascii_lowercase()).unwrap_or_default();
        written.any(|(password, _)| lower.contains_str(password.to_ascii_lowercase()))
    }

    pub(super) fn has_written_any(&self) -> bool {
        self.known.values().any(|secret| secret.is_written)
    }
}

/// These switch a password, or the need for one, on and off.
fn is_blank(value: &[u8]) -> bool {
    matches!(value, b"" | b"0" | b"1") || value.eq_ignore_ascii_case(b"none")
}

/// Each name of a password in console text or in a client's lines, and what follows it.
fn after_names(text: &[u8], is_password: impl Fn(&[u8]) -> bool) -> Vec<(&[u8], Range<usize>)> {
    let (mut found, mut at, mut last) = (Vec::new(), 0, &b""[..]);
    while let Some(start) = text[at..].iter().position(is_in_word).map(|gap| at + gap) {
        at = start + text[start..].iter().take_while(|byte| is_in_word(byte)).count();
        let (word, before) = (&text[start..at], text.get(start.wrapping_sub(1)));
        let is_key = std::mem::replace(&mut last, word) == b"setinfo" && word == b"spectator";
        if matches!(word, b"say" | b"say_team") {
            // People talk of passwords.
            at += text[at..].find_byteset(b";\n\0").unwrap_or(text.len() - at);
        } else if (is_key || is_password(word)) && !matches!(before, Some(b'$' | b'{')) {
            at += usize::from(before == Some(&b'"') && text.get(at) == before);
            let value = value_at(text, at);
            at = value.end;
            found.push((if is_key { b"password" } else { word }, value));
        }
    }
    found
}

/// What is in quotes, or else the rest of the statement.
fn value_at(text: &[u8], at: usize) -> Range<usize> {
    let gap = text[at..].iter().take_while(|byte| b" \t=:".contains(byte)).count();
    let (start, ends): (_, &[u8]) = match &text[at + gap..] {
        _ if gap == 0 => return at..at,
        [b'"', ..] => (at + gap + 1, b"\"\r\n\0"),
        [b'\\', b'"', ..] => (at + gap + 2, b"\"\r\n\0"),
        _ => (at + gap, b";\"\r\n\0"),
    };
    let mut end = start;
    loop {
        end += text[end..].find_byteset(ends).unwrap_or(text.len() - end);
        match &text[end..] {
            [b'"', b'"', ..] if end > start => end += 2,
            _ => break,
        }
    }
    let value = &text[start..end];
    let value = value.split_once_str(" //").filter(|_| start == at + gap).map_or(value, |it| it.0);
    start..start + value.trim_end_with(|last| last == ' ' || last == '\\').len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(secrets: &mut Secrets, text: &str) -> String {
        let mut text = text.as_bytes().to_vec();
        secrets.hide_in_text(&mut text);
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn what_follows_a_passwords_name_is_hidden_and_other_text_stays() {
        for (text, expected) in [
            ("password sesame // ours", "password hidden // ours"),
            ("toggle password one two", "toggle password hid enh"),
            (
                "map a; SETA Rcon_Password \"a;b\" \"why\"",
                "map a; SETA Rcon_Password \"h;d\" \"why\"",
            ),
            ("password \"ab\"\"cd\"; say x", "password \"hi\"\"en\"; say x"),
            ("alias lock \"echo x; password ab\"", "alias lock \"echo x; password hi\""),
            ("rcon_pasword=sesame\n", "rcon_pasword=hidden\n"),
            (
                "\x04setinfo \"spectator\" \"1234\"\0\x03ab",
                "\x04setinfo \"spectator\" \"9999\"\0\x03ab",
            ),
        ] {
            assert_eq!(hidden(&mut Secrets::default(), text), expected);
        }
        for text in [
            "password",
            "password none",
            "password $mine",
            "echo $password x",
            "say my password is long",
            "set g_ball_pass 2",
        ] {
            assert_eq!(hidden(&mut Secrets::default(), text), text);
        }
    }

    #[test]
    fn a_known_password_is_hidden_anywhere_unless_it_is_a_word_of_the_game() {
        let mut secrets = Secrets::default();
        secrets.programs.insert(Vec::new(), b"\0instagib\0".into());
        for password in ["sesame", "open sesame", "instagib", "dm4", "1000"] {
            secrets.learn(password.as_bytes(), Rank::Servers);
        }
        assert!(!secrets.shows(b"sesame"));
        let text = "say sesame, sesames, open sesame; vote instagib dm4 1000; password instagib";
        let expected =
            "say hidden, hiddens, hidd nhidd1; vote instagib dm4 1000; password hiddenh2";
        assert_eq!(hidden(&mut secrets, text), expected);
        assert!(secrets.shows(b"alice: sesame\n") && !secrets.shows(b"alice: hello\n"));
    }
}
