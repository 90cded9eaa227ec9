//! Replacing `$name`, `${name}`, `$1` and `%1` in console text.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::buffer::MAX_STATEMENT;
use super::vars::MAX_NAME;
use super::words::Dialect;
use super::{Command, Console, Error, Source};

/// What the names in some text stand for.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    console: &'a Console,
    source: Source,
    /// The call of the alias whose body this is.
    call: Option<&'a Command>,
}

impl<'a> Scope<'a> {
    pub(crate) fn statement(console: &'a Console, source: Source) -> Self {
        Self { console, source, call: None }
    }

    pub(crate) fn alias(console: &'a Console, call: &'a Command) -> Self {
        Self { console, source: call.source(), call: Some(call) }
    }

    pub(crate) fn expand(self, text: &[u8]) -> Result<Vec<u8>, Error> {
        let mut out = Vec::with_capacity(text.len());
        let mut quoted = false;
        let mut at = 0;
        while let [byte, rest @ ..] = &text[at..] {
            quoted ^= *byte == b'"';
            let replacement = match byte {
                b'$' if !quoted || self.is_darkplaces() => self.after_dollar(rest),
                b'%' if !quoted && !self.is_darkplaces() => self.after_percent(rest),
                _ => None,
            };
            let (value, used) = replacement.unwrap_or((Cow::Borrowed(&text[at..=at]), 0));
            if used > 0 && self.call.is_some() {
                self.console.charge(value.len());
            }
            if out.len() + value.len() > MAX_STATEMENT {
                return Err(Error::full(text, "a statement", MAX_STATEMENT));
            }
            out.extend_from_slice(&value);
            at += 1 + used;
        }
        Ok(out)
    }

    fn is_darkplaces(self) -> bool {
        self.console.dialect() == Dialect::DarkPlaces
    }

    /// In FTE's dialect an alias takes its arguments when called, and variables as each line runs.
    fn reads_variables(self) -> bool {
        self.call.is_none() || self.is_darkplaces()
    }

    /// The value of what follows a `$`, and how many bytes name it.
    fn after_dollar(self, text: &[u8]) -> Option<(Cow<'a, [u8]>, usize)> {
        let text = &text[..text.len().min(MAX_NAME)];
        match text {
            [b'$', ..] => Some((b"$".into(), 1)),
            [b'{', rest @ ..] => {
                let (term, _) = rest.split_once_str("}")?;
                Some((self.braced(term)?, term.len() + 2))
            }
            _ => {
                let longest = text.iter().take_while(|&&byte| byte > b' ' && byte != b'$').count();
                (1..=longest)
                    .rev()
                    .find_map(|used| Some((self.value(&text[..used], self.is_darkplaces())?, used)))
            }
        }
    }

    fn after_percent(self, text: &[u8]) -> Option<(Cow<'a, [u8]>, usize)> {
        let call = self.call?;
        match text {
            [b'%', ..] => Some((b"%".into(), 1)),
            [b'*', ..] => Some((call.rest(1).as_bytes().into(), 1)),
            [b'#', ..] => Some(([b"\"", call.rest(1).as_bytes(), b"\""].concat().into(), 1)),
            _ => {
                let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
                Some((call.word(index(&text[..digits])?).as_bytes().into(), digits))
            }
        }
    }

    /// `${name}`, or `${name how}` with `how` one of `asis`, `q`, `?` and `!`.
    fn braced(self, term: &[u8]) -> Option<Cow<'a, [u8]>> {
        let (name, how) = term.rsplit_once_str(" ").unwrap_or((term, b""));
        let value = self.value(name, self.is_darkplaces() || !how.is_empty());
        let value = match how {
            b"asis" => return value,
            b"" if !self.is_darkplaces() => return value,
            b"" | b"q" | b"?" if self.reads_variables() => value.unwrap_or_default(),
            b"q" | b"?" | b"!" => value?,
            _ => return None,
        };
        Some(self.escape(&value).into())
    }

    fn value(self, name: &[u8], numbers_are_arguments: bool) -> Option<Cow<'a, [u8]>> {
        if let Some(inner) = name.strip_prefix(b"$") {
            return self.variable(&self.value(inner, numbers_are_arguments)?);
        }
        let argument = self.call.and_then(|call| argument(call, name, numbers_are_arguments));
        argument.or_else(|| self.variable(name))
    }

    fn variable(self, name: &[u8]) -> Option<Cow<'a, [u8]>> {
        if !self.reads_variables() {
            return None;
        }
        match self.console.readable(name, self.source) {
            Some(var) => Some(var.text().as_bytes().into()),
            None => (name == b"qt").then_some(b"\"".into()),
        }
    }

    /// Readies a value for a place between quotes.
    fn escape(self, value: &[u8]) -> Vec<u8> {
        let breaks_line = value.find_byteset("\r\n").is_some();
        let special: &[u8] = match self.is_darkplaces() {
            true if !breaks_line => b"\"\\",
            false if !breaks_line && !value.contains(&b'"') => b"",
            _ => b"\"\\'$\r\n\t",
        };
        let mut out = Vec::with_capacity(value.len());
        for &byte in value {
            match byte {
                _ if !special.contains(&byte) => out.push(byte),
                b'$' => out.extend(b"\\$"),
                _ => out.extend(byte.escape_ascii()),
            }
        }
        out
    }
}

fn argument<'a>(call: &'a Command, name: &[u8], by_number: bool) -> Option<Cow<'a, [u8]>> {
    let text = match name {
        b"#" | b"cmd_argc" => return Some(call.count().to_string().into_bytes().into()),
        b"*" | b"cmd_args" => call.rest(1),
        _ if name.starts_with(b"cmd_argv") => call.word(index(&name[b"cmd_argv".len()..])?),
        [digits @ .., b'-'] if by_number => call.rest(index(digits)?.max(1)),
        digits if by_number => call.word(index(digits)?),
        _ => return None,
    };
    Some(text.as_bytes().into())
}

fn index(digits: &[u8]) -> Option<usize> {
    digits.to_str().ok()?.parse().ok()
}
