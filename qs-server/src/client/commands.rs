//! The commands by which a client speaks to its server, and changes its info keys.

use bstr::{BString, ByteSlice};

use super::Engine;
use super::variables::INFO_KEYS;
use crate::console::{Command, VarFlags};

/// A client sends these on as they are. Any other needs `cmd`.
const FORWARDED: &str = "fly give god join kill noclip notarget observe pause ping pings say \
    say_team setpos status tell users";
/// The most lines that wait for a frame's end.
const MAX_WAITING: usize = 1024;
const MAX_LINE: usize = 4096;

impl Engine {
    /// Gives whether the command is one of these.
    pub(super) fn obey(&mut self, command: &Command) -> bool {
        match command.name() {
            b"cmd" => self.forward(command.rest(1).into()),
            b"setinfo" if command.count() > 2 => {
                self.set_info(command.word(1), &command.joined(2));
            }
            b"color" | b"colour" if command.count() > 1 => {
                self.set_info(b"topcolor", command.word(1));
                self.set_info(b"bottomcolor", command.word(command.count().min(3) - 1));
            }
            b"playermodel" => self.set_info(b"model", command.word(1)),
            b"playerskin" => self.set_info(b"skin", command.word(1)),
            b"sendcvar" => {
                let var = self.console().variable(command.word(1));
                if let Some(var) = var.filter(|it| !it.flags().contains(VarFlags::PRIVATE)) {
                    self.forward(
                        [&b"sentcvar "[..], var.name(), &quoted(var.text())].concat().into(),
                    );
                }
            }
            name if FORWARDED.split(' ').any(|it| it.as_bytes() == name) => {
                self.forward(command.line().into());
            }
            _ => return false,
        }
        true
    }

    #[doc(alias = "Cmd_ForwardToServer")]
    fn forward(&mut self, line: BString) {
        if line.len() > MAX_LINE {
            self.warn(format_args!("a command for the server can have {MAX_LINE} bytes"));
        } else if self.for_server.len() == MAX_WAITING {
            self.warn(format_args!("a frame can have {MAX_WAITING} commands for the server"));
        } else if !line.is_empty() {
            self.for_server.push(line);
        }
    }

    fn set_info(&mut self, key: &[u8], value: &[u8]) {
        if key.starts_with(b"*") || self.userinfo.get(key) == value {
            return;
        } else if let Err(error) = self.userinfo.set(key, value) {
            return self.warn(error);
        }
        let line = match (self.is_netquake, key) {
            (false, _) => [&b"setinfo"[..], &quoted(key), &quoted(value)].concat(),
            (true, b"name" | b"rate") => [key, &quoted(value)].concat(),
            (true, b"model" | b"skin") => [b"player", key, &quoted(value)].concat(),
            (true, b"topcolor" | b"bottomcolor") => {
                let [top, bottom] = ["topcolor", "bottomcolor"].map(|it| self.userinfo.get(it));
                [&b"color"[..], &quoted(top), &quoted(bottom)].concat()
            }
            (true, _) => return,
        };
        self.forward(line.into());
    }

    /// An info key follows each change of its variable.
    pub(super) fn follow_variables(&mut self) {
        self.followed.resize(INFO_KEYS.len(), BString::default());
        for (index, (name, key)) in INFO_KEYS.into_iter().enumerate() {
            let text = self.console().variable(name).map(|it| it.text()).unwrap_or_default();
            if self.followed[index] != text {
                let text = text.to_owned();
                // A game's config may leave the name for its menu to ask for.
                if key != "name" || !text.is_empty() {
                    self.set_info(key.as_bytes(), &text);
                }
                self.followed[index] = text;
            }
        }
    }
}

/// A space, and the text as one word of a server's command. That has no way to hold a quote.
fn quoted(text: &[u8]) -> Vec<u8> {
    let plain = text.bytes().filter(|byte| !b"\"\n\r".contains(byte));
    b" \"".iter().copied().chain(plain).chain([b'"']).collect()
}
