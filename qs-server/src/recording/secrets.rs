//! Keeps the server's passwords out of a recording. No program can read them, so a replay needs
//! only to know who was let in.

use std::net::SocketAddr;

use bstr::ByteSlice;
use qs_network::wire::Applicant;

use crate::console::{Command, quote, statements};

const PASSWORDS: [&str; 3] = ["password", "rcon_password", "spectator_password"];
const SETTERS: [&str; 6] = ["set", "seta", "setfl", "set_calc", "seta_calc", "toggle"];
/// The commands whose words after the first are more commands.
const WRAPPERS: [&str; 4] = ["alias", "newalias", "defer", "in"];
const MAX_WRAPPERS: usize = 8;

fn is_among(names: &[&str], word: &[u8]) -> bool {
    names.iter().any(|name| word.eq_ignore_ascii_case(name.as_bytes()))
}

/// Console text with `hidden` for each password that it sets.
pub(crate) fn hide_in_text(text: &[u8]) -> Vec<u8> {
    hide_within(text, MAX_WRAPPERS)
}

fn hide_within(text: &[u8], wrappers: usize) -> Vec<u8> {
    let mut out = Vec::new();
    for (statement, end) in statements(text) {
        let command = Command::plain(statement);
        let name = usize::from(is_among(&SETTERS, command.name()));
        let mut hidden = None;
        if is_among(&PASSWORDS, command.word(name)) && command.count() > name + 1 {
            hidden = Some([command.word(name).as_bytes(), b" hidden"].concat());
        } else if is_among(&WRAPPERS, command.name()) && wrappers > 0 {
            let body = command.word_or_rest(2);
            hidden =
                Some(hide_within(body, wrappers - 1)).filter(|hidden| body != hidden).map(|body| {
                    bstr::join(" ", [command.name(), &quote(command.word(1)), &quote(body)])
                });
        }
        out.extend_from_slice(hidden.as_deref().unwrap_or(statement));
        out.extend_from_slice(end);
    }
    out
}

/// A `connect` without the password that it offers. `None` for any other datagram.
pub(crate) fn hide_in_connect(from: SocketAddr, datagram: &[u8]) -> Option<Vec<u8>> {
    let info = Applicant::parse(from, datagram)?.userinfo;
    let mut parts: Vec<_> = info.split_str("\\").collect();
    let first_key = usize::from(info.starts_with(b"\\"));
    for [key, value] in parts[first_key..].as_chunks_mut().0 {
        match (*key, *value) {
            (b"password", _) => *value = b"",
            (b"spectator", given) if !matches!(given, b"" | b"0") => *value = b"1",
            _ => {}
        }
    }
    Some(datagram.replacen(&info, bstr::join("\\", parts), 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_that_is_set_is_lost_and_other_text_stays() {
        for (text, expected) in [
            ("toggle password one two", "password hidden"),
            ("password sesame", "password hidden"),
            ("map a; SETA Rcon_Password \"a;b\" ;say x\n", "map a;Rcon_Password hidden;say x\n"),
            ("set spectator_password open sesame", "spectator_password hidden"),
            ("alias lock \"echo x; password y\"", "alias lock \"echo x;password hidden\""),
            ("in 5 defer 1 password y", r#"in 5 \"defer 1 \x22password hidden\x22""#),
        ] {
            assert_eq!(hide_in_text(text.as_bytes()).as_bstr(), expected);
        }
        for text in ["say my password is long", "password", "alias a \"say $b\";;\n// c; d\n"] {
            assert_eq!(hide_in_text(text.as_bytes()).as_bstr(), text);
        }
    }

    #[test]
    fn a_connect_loses_its_passwords_but_not_a_name_that_looks_like_one() {
        let connect = |info: &[u8]| {
            [b"\xff\xff\xff\xffconnect 28 1 2 \""[..].as_ref(), info, b"\"\n"].concat()
        };
        let offered = connect(br"\name\password\team\x\password\a\spectator\b".as_slice());
        let hidden = hide_in_connect(([192, 0, 2, 1], 1).into(), &offered).unwrap();
        assert_eq!(hidden, connect(br"\name\password\team\x\password\\spectator\1"));
    }
}
