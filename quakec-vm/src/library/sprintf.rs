//! `sprintf`: C's directives, with floats as the usual argument.

use bstr::ByteSlice;
use glam::Vec3;

use super::characters;
use super::conversion::to_long;
use super::limits::{check_width, with_scratch};
use crate::text::check_size;
use crate::text::{markup, print, quoting, scan};
use crate::{Builtins, Double, Error, Machine, Rest, Result, Str, Value, Variant, to_int};

pub(super) fn register<H>(table: &mut Builtins<H>) {
    table.add(627, "sprintf", sprintf);
}

/// A bad directive ends the text, with a warning.
fn sprintf(machine: &mut Machine, format: Str, _: Rest) -> Result<Str> {
    with_scratch(machine, |machine, out| {
        let text = machine.text(format);
        let mut formatter =
            Formatter { machine, format: text, next_argument: 1, work: text.len(), read: 0 };
        let (outcome, work) = (formatter.run(out), formatter.work);
        machine.spend_bytes(work);
        match outcome {
            Ok(()) => {}
            Err(Stop::Limit(error)) => return Err(error),
            Err(Stop::BadDirective) => {
                let text = machine.text(format);
                let shown = text.get(..80).unwrap_or(text).as_bstr();
                machine.warn(format!("sprintf: bad directive in {shown:?}"));
            }
        }
        machine.new_string(out)
    })
}

enum Stop {
    BadDirective,
    Limit(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Limit(error)
    }
}

/// `%[position$][flags][width][.precision][size]letter`
#[derive(Default)]
struct Directive {
    alternate: bool,
    zeros: bool,
    left: bool,
    space: bool,
    plus: bool,
    width: usize,
    precision: Option<usize>,
    /// The argument is an integer and not a float.
    integer: bool,
    /// The argument has 64 bits.
    wide: bool,
    letter: u8,
    argument: usize,
}

struct Formatter<'a> {
    machine: &'a Machine,
    /// What is left to read.
    format: &'a [u8],
    next_argument: usize,
    /// The bytes read and the digits worked out, which can far outnumber those written.
    work: usize,
    /// The bytes of the strings that it was given. Reading them has paid for copying them.
    read: usize,
}

impl Formatter<'_> {
    fn run(&mut self, out: &mut Vec<u8>) -> Result<(), Stop> {
        while let Some(percent) = self.format.find_byte(b'%') {
            out.extend_from_slice(&self.format[..percent]);
            self.format = &self.format[percent + 1..];
            if self.take(b"%").is_some() {
                out.push(b'%');
            } else {
                let directive = self.directive()?;
                self.write(out, &directive)?;
            }
            check_size(out.len().max(self.work + self.read))?;
        }
        check_size(out.len() + self.format.len())?;
        out.extend_from_slice(self.format);
        Ok(())
    }

    /// Takes the next byte if it is one of `bytes`.
    fn take(&mut self, bytes: &[u8]) -> Option<u8> {
        self.format.first().filter(|byte| bytes.contains(byte))?;
        self.format.split_off_first().copied()
    }

    fn number(&mut self) -> Option<usize> {
        self.format.first().filter(|byte| byte.is_ascii_digit())?;
        let number;
        (number, self.format) = scan::unsigned(self.format, Some(10));
        Some(number as usize)
    }

    /// Takes `N$`, if that is next.
    fn position(&mut self) -> Option<usize> {
        let before = self.format;
        let position = self.number().filter(|_| self.take(b"$").is_some());
        if position.is_none() {
            self.format = before;
        }
        position
    }

    fn following(&mut self) -> usize {
        self.next_argument += 1;
        self.next_argument - 1
    }

    /// An argument that was not given is zero.
    fn argument<T: Value>(&self, index: usize) -> T {
        let given = (1..self.machine.argument_count()).contains(&index);
        if given { self.machine.argument(index) } else { T::default() }
    }

    /// Takes `*` or `*N$`, if that is next, and gives the argument that it names.
    fn star(&mut self) -> Option<i32> {
        self.take(b"*")?;
        let index = self.position().unwrap_or_else(|| self.following());
        Some(to_int(self.argument(index)))
    }

    fn directive(&mut self) -> Result<Directive, Stop> {
        let mut directive = Directive::default();
        let position = self.position();
        while let Some(flag) = self.take(b"#0- +") {
            *match flag {
                b'#' => &mut directive.alternate,
                b'0' => &mut directive.zeros,
                b'-' => &mut directive.left,
                b' ' => &mut directive.space,
                _ => &mut directive.plus,
            } = true;
        }
        let star = self.star();
        directive.left |= star.is_some_and(i32::is_negative);
        let width = star.map(|width| width.unsigned_abs() as usize).or_else(|| self.number());
        if self.take(b".").is_some() {
            let precision = match self.star() {
                Some(precision) => usize::try_from(precision).ok(),
                None => Some(self.number().ok_or(Stop::BadDirective)?),
            };
            directive.precision = precision.map(check_width).transpose()?;
        }
        let mut integer = None;
        while let Some(size) = self.take(b"hlLqjzt") {
            match size {
                b'h' => integer = Some(false),
                b'l' | b'L' => integer = Some(true),
                b'q' => directive.wide = true,
                _ => {}
            }
        }
        directive.letter = *self.format.split_off_first().ok_or(Stop::BadDirective)?;
        let pointer = matches!(directive.letter, b'p' | b'P');
        directive.zeros |= pointer;
        directive.width = check_width(width.unwrap_or(if pointer { 8 } else { 0 }))?;
        directive.integer = integer.unwrap_or(pointer || directive.letter == b'i');
        directive.argument = position.unwrap_or_else(|| self.following());
        Ok(directive)
    }

    fn real(&self, directive: &Directive) -> f64 {
        match (directive.integer, directive.wide) {
            (true, _) => self.signed(directive) as f64,
            (false, true) => self.argument::<Double>(directive.argument).0,
            (false, false) => self.argument::<f32>(directive.argument).into(),
        }
    }

    fn signed(&self, directive: &Directive) -> i64 {
        match (directive.integer, directive.wide) {
            (false, _) => to_long(self.real(directive)),
            (true, true) => self.argument(directive.argument),
            (true, false) => self.argument::<i32>(directive.argument).into(),
        }
    }

    fn unsigned(&self, directive: &Directive) -> u64 {
        const TOP_BIT: f64 = (1_u64 << 63) as f64;
        match (directive.integer, directive.wide) {
            (true, true) => self.argument(directive.argument),
            (true, false) => self.argument::<u32>(directive.argument).into(),
            (false, _) => match self.real(directive) {
                large @ TOP_BIT.. => to_long(large - TOP_BIT) as u64 ^ (1 << 63),
                small => to_long(small) as u64,
            },
        }
    }

    fn write(&mut self, out: &mut Vec<u8>, directive: &Directive) -> Result<(), Stop> {
        let start = out.len();
        self.work += directive.precision.unwrap_or(0).max(directive.width);
        match directive.letter {
            b'd' | b'i' => {
                let value = self.signed(directive);
                out.extend(directive.sign(value < 0));
                directive.write_integer(out, start, value.unsigned_abs());
            }
            b'o' | b'u' | b'x' | b'X' | b'p' | b'P' => {
                directive.write_integer(out, start, self.unsigned(directive));
            }
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
                directive.write_real(out, self.real(directive));
            }
            b'v' | b'V' => {
                let parts = if directive.integer {
                    self.argument::<Variant>(directive.argument)
                        .0
                        .map(|word| f64::from(word as i32))
                } else {
                    self.argument::<Vec3>(directive.argument).to_array().map(f64::from)
                };
                for part in parts {
                    directive.write_real(out, part);
                    out.push(b' ');
                }
                out.pop();
            }
            b'c' | b's' | b'S'
                if self.machine.kept.dialect.counts_characters && !directive.alternate =>
            {
                self.characters(directive, out)?;
            }
            b'c' => {
                out.push(self.signed(directive) as u8);
                directive.pad(out, start, None);
                // A NUL ends this directive's text, and not the whole string.
                out.truncate(out[start..].find_byte(0).map_or(out.len(), |nul| start + nul));
            }
            b's' | b'S' => {
                let text = self.machine.text(self.argument(directive.argument));
                self.read += text.len();
                let most = directive.precision.unwrap_or(usize::MAX);
                check_size(text.len())?;
                if directive.letter == b'S' {
                    self.work += text.len();
                    quoting::quote(out, text, self.machine.kept.dialect.darkplaces_quotes);
                    out.truncate(start.saturating_add(most));
                } else {
                    out.extend_from_slice(&text[..most.min(text.len())]);
                }
                directive.pad(out, start, None);
            }
            _ => return Err(Stop::BadDirective),
        }
        Ok(())
    }

    /// Text whose width and precision count characters.
    #[cold]
    fn characters(&mut self, directive: &Directive, out: &mut Vec<u8>) -> Result<()> {
        let (start, dialect) = (out.len(), self.machine.kept.dialect);
        if directive.letter == b'c' {
            match self.signed(directive) as u32 {
                0 => {}
                code => markup::append_character(out, code, true),
            }
        } else {
            let text = characters::read(self.machine, self.argument(directive.argument));
            self.read += check_size(text.len())?;
            match directive.letter {
                b'S' => quoting::quote(out, text, dialect.darkplaces_quotes),
                _ => out.extend_from_slice(text),
            }
            let kept = characters::start(&out[start..], directive.precision.unwrap_or(usize::MAX));
            out.truncate(start + kept.len());
        }
        let beyond = out.len() - start - characters::count(&out[start..]);
        Directive { width: directive.width + beyond, ..*directive }.pad(out, start, None);
        Ok(())
    }
}

impl Directive {
    fn sign(&self, negative: bool) -> Option<u8> {
        let signs = [(negative, b'-'), (self.plus, b'+'), (self.space, b' ')];
        signs.into_iter().find_map(|(wanted, sign)| wanted.then_some(sign))
    }

    /// Finishes a number whose sign, if any, was written at `start`.
    fn write_integer(&self, out: &mut Vec<u8>, start: usize, value: u64) {
        let hex = matches!(self.letter, b'x' | b'X' | b'p' | b'P');
        if hex && self.alternate && value != 0 {
            out.extend_from_slice(b"0x");
        }
        let (first_digit, least) = (out.len(), self.precision.unwrap_or(1));
        if hex {
            print::digits::<16>(out, value, least);
        } else if self.letter == b'o' {
            print::digits::<8>(out, value, least);
            if self.alternate && out.get(first_digit) != Some(&b'0') {
                out.insert(first_digit, b'0');
            }
        } else {
            print::digits::<10>(out, value, least);
        }
        self.finish_number(out, start, self.precision.is_none().then_some(first_digit));
    }

    fn write_real(&self, out: &mut Vec<u8>, x: f64) {
        let start = out.len();
        out.extend(self.sign(x.is_sign_negative()));
        let (first_digit, precision) = (out.len(), self.precision.unwrap_or(6));
        match self.letter {
            b'e' | b'E' => print::scientific(out, x.abs(), precision),
            b'f' | b'F' => print::fixed(out, x.abs(), precision),
            _ => print::general(out, x.abs(), precision, self.alternate),
        }
        let digits = &out[first_digit..];
        if self.alternate && x.is_finite() && !digits.contains(&b'.') {
            out.insert(first_digit + digits.find_byte(b'e').unwrap_or(digits.len()), b'.');
        }
        self.finish_number(out, start, x.is_finite().then_some(first_digit));
    }

    fn finish_number(&self, out: &mut Vec<u8>, start: usize, zeros_at: Option<usize>) {
        if self.letter.is_ascii_uppercase() {
            out[start..].make_ascii_uppercase();
        }
        self.pad(out, start, zeros_at);
    }

    /// Widens the text from `start` on. `zeros_at` is where zeros go, if they may be used.
    fn pad(&self, out: &mut Vec<u8>, start: usize, zeros_at: Option<usize>) {
        let missing = self.width.saturating_sub(out.len() - start);
        let (place, filler) = match zeros_at {
            _ if self.left => (out.len(), b' '),
            Some(place) if self.zeros => (place, b'0'),
            _ => (start, b' '),
        };
        out.resize(out.len() + missing, filler);
        out[place..].rotate_right(missing);
    }
}
