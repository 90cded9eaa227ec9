//! The keys' names and numbers, as CSQC knows them, and what is bound to each.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};

/// Each run of names, from the number of its first. Any other key is named by its character.
const NAMES: [(u16, &str); 9] = [
    (9, "TAB"),
    (13, "ENTER"),
    (27, "ESCAPE"),
    (32, "SPACE"),
    (59, "SEMICOLON"),
    (
        127,
        "BACKSPACE UPARROW DOWNARROW LEFTARROW RIGHTARROW ALT CTRL SHIFT F1 F2 F3 F4 F5 F6 F7 F8 F9 \
        F10 F11 F12 INS DEL PGDN PGUP HOME END PAUSE NUMLOCK CAPSLOCK SCROLLOCK KP_INS KP_END \
        KP_DOWNARROW KP_PGDN KP_LEFTARROW KP_5 KP_RIGHTARROW KP_HOME KP_UPARROW KP_PGUP KP_DEL \
        KP_SLASH KP_MULTIPLY KP_MINUS KP_PLUS KP_ENTER KP_EQUALS",
    ),
    (174, "PRINTSCREEN"),
    (512, "MOUSE1 MOUSE2 MOUSE3 MWHEELUP MWHEELDOWN MOUSE4 MOUSE5 MOUSE6 MOUSE7 MOUSE8"),
    (768, "JOY1 JOY2 JOY3 JOY4"),
];
const MAX_BINDING: usize = 1024;

fn named() -> impl Iterator<Item = (u16, &'static str)> {
    NAMES.into_iter().flat_map(|(first, names)| (first..).zip(names.split(' ')))
}

#[doc(alias = "Key_StringToKeynum")]
pub(crate) fn number(name: &[u8]) -> Option<u16> {
    match name {
        [character @ b'!'..=b'~'] => Some(character.to_ascii_lowercase().into()),
        _ => named().find(|(_, it)| name.eq_ignore_ascii_case(it.as_bytes())).map(|it| it.0),
    }
}

#[doc(alias = "Key_KeynumToString")]
pub(crate) fn name(key: i32) -> String {
    match (named().find(|it| i32::from(it.0) == key), u8::try_from(key)) {
        (Some((_, name)), _) => name.into(),
        (_, Ok(character @ b'!'..=b'~')) => char::from(character).into(),
        _ if key < 0 => "<KEY NOT FOUND>".into(),
        _ => "<UNKNOWN KEYNUM>".into(),
    }
}

#[derive(Clone, Default)]
pub(crate) struct Bindings(BTreeMap<u16, BString>);

impl Bindings {
    pub(crate) fn get(&self, key: u16) -> &[u8] {
        self.0.get(&key).map_or(&[], |it| it.as_bytes())
    }

    /// Gives whether the key and the command can be kept.
    pub(crate) fn set(&mut self, key: u16, command: &[u8]) -> bool {
        let fits = key < 1024 && command.len() <= MAX_BINDING;
        if fits {
            self.0.insert(key, command.into());
        }
        fits
    }

    pub(crate) fn keys_for(&self, command: &[u8]) -> impl Iterator<Item = u16> {
        self.0.iter().filter(move |(_, it)| !it.is_empty() && *it == command).map(|it| *it.0)
    }
}
