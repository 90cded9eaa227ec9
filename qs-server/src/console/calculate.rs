//! The expressions of `if` and `set_calc`. Every value is text, and zero is the empty text.

use bstr::ByteSlice;

use super::buffer::{MAX_STATEMENT, MAX_WORK};
use super::number::{general, leading_float, leading_integer};
use super::words::{Dialect, first_word, skip_blanks};
use super::{Console, Source};

type Value = Vec<u8>;
type Outcome = Result<Value, &'static str>;

/// Bounds the time and the stack that one expression takes.
const MAX_TERMS: u32 = 256;
const PUNCTUATION: &[u8] = b"(,{})~':;=!><&|+*/-";
const LOOSEST: u8 = 12;

/// A spelling, how loosely it binds, and what it does.
type Operator = (&'static str, u8, fn(&[u8], &[u8]) -> Value);

/// Where one spelling starts with another, the longer comes first.
const OPERATORS: &[Operator] = &[
    ("cat", 3, |a, b| [a, b].concat()),
    ("*", 3, multiply),
    ("mul", 3, multiply),
    ("/", 3, divide),
    ("div", 3, divide),
    ("%", 3, remainder),
    ("mod", 3, remainder),
    ("+", 4, add),
    ("add", 4, add),
    ("-", 4, subtract),
    ("sub", 4, subtract),
    ("<<", 5, |a, b| integers(a, b, |a, b| a.wrapping_shl(b as u32))),
    (">>", 5, |a, b| integers(a, b, |a, b| a.wrapping_shr(b as u32))),
    ("isin", 5, |a, b| truth(b.contains_str(a))),
    ("!isin", 5, |a, b| truth(!b.contains_str(a))),
    ("<=", 6, |a, b| truth(leading_float(a) <= leading_float(b))),
    ("<", 6, |a, b| truth(leading_float(a) < leading_float(b))),
    (">=", 6, |a, b| truth(leading_float(a) >= leading_float(b))),
    (">", 6, |a, b| truth(leading_float(a) > leading_float(b))),
    ("==", 7, |a, b| truth(equal(a, b))),
    ("=", 7, |a, b| truth(equal(a, b))),
    ("equal", 7, |a, b| truth(equal(a, b))),
    ("!=", 7, |a, b| truth(!equal(a, b))),
    ("&&", 11, |a, b| truth(is_true(a) && is_true(b))),
    ("&", 8, |a, b| integers(a, b, |a, b| a & b)),
    ("and", 8, |a, b| integers(a, b, |a, b| a & b)),
    ("xor", 8, |a, b| integers(a, b, |a, b| a ^ b)),
    ("^", 9, |a, b| integers(a, b, |a, b| a ^ b)),
    ("||", LOOSEST, |a, b| truth(is_true(a) || is_true(b))),
    ("|", 10, |a, b| integers(a, b, |a, b| a | b)),
    ("or", 10, |a, b| integers(a, b, |a, b| a | b)),
];

/// Works out the expression that `text` starts with, and gives what follows it too.
pub(super) fn calculate<'t>(
    console: &Console,
    source: Source,
    mut text: &'t [u8],
) -> Result<(Value, &'t [u8]), &'static str> {
    let value = Calculator { console, source, terms: 0 }.expression(&mut text, LOOSEST)?;
    Ok((value, text))
}

/// What follows `keyword`, if `text` starts with it and not with a longer word.
pub(super) fn after_keyword<'t>(text: &'t [u8], keyword: &str) -> Option<&'t [u8]> {
    let rest = skip_blanks(text).strip_prefix(keyword.as_bytes())?;
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'_';
    let runs_on =
        keyword.as_bytes().last().is_some_and(is_letter) && rest.first().is_some_and(is_letter);
    (!runs_on).then_some(rest)
}

pub(super) fn is_true(value: &[u8]) -> bool {
    if is_number(value) {
        return leading_float(value) != 0.0;
    }
    !["", "false", "no", "null", "nil"].iter().any(|no| value.eq_ignore_ascii_case(no.as_bytes()))
}

struct Calculator<'a> {
    console: &'a Console,
    source: Source,
    terms: u32,
}

impl Calculator<'_> {
    fn expression(&mut self, text: &mut &[u8], loosest: u8) -> Outcome {
        let first = self.term(text)?;
        let mut value = self.checked(first)?;
        loop {
            let next = OPERATORS.iter().find_map(|row| Some((row, after_keyword(text, row.0)?)));
            let Some((&(_, binding, apply), rest)) = next.filter(|(row, _)| row.1 <= loosest)
            else {
                return Ok(value);
            };
            *text = rest;
            // As in FTE, operators of one rank group from the right.
            let other = self.expression(text, binding)?;
            value = self.checked(apply(&value, &other))?;
        }
    }

    fn checked(&self, value: Value) -> Outcome {
        self.console.charge(value.len());
        if value.len() > MAX_STATEMENT {
            return Err("a value has more than 65536 bytes");
        } else if self.console.work.get() > MAX_WORK {
            return Err("the values have more than 16777216 bytes in all");
        }
        Ok(value)
    }

    fn term(&mut self, text: &mut &[u8]) -> Outcome {
        self.terms += 1;
        if self.terms > MAX_TERMS {
            return Err("the expression has more than 256 terms");
        }
        let is_quoted = matches!(skip_blanks(text), [b'"' | b'\'' | b'\\', ..]);
        let token = token(text);
        Ok(match &token[..] {
            _ if is_quoted => self.variable_or(token),
            b"(" => {
                let value = self.expression(text, LOOSEST)?;
                *text = after_keyword(text, ")").ok_or("expected `)`")?;
                value
            }
            b"!" => truth(!is_true(&self.term(text)?)),
            b"~" => truth(!leading_integer(&self.term(text)?) != 0),
            b"-" => number(-leading_float(&self.term(text)?)),
            b"int" => match leading_integer(&self.term(text)?) {
                0 => Value::new(),
                whole => whole.to_string().into(),
            },
            b"strlen" => number(self.term(text)?.len() as f64),
            b"defined" => truth(self.console.vars.find(self::token(text)).is_some()),
            b"eval" => {
                let inner = self.expression(text, LOOSEST)?;
                self.expression(&mut &inner[..], LOOSEST)?
            }
            b"random" => return Err("`random` is not implemented"),
            _ => self.variable_or(token),
        })
    }

    fn variable_or(&self, token: Value) -> Value {
        let var = self.console.readable(token.strip_prefix(b"$").unwrap_or(&token), self.source);
        var.map_or(token, |var| var.text().to_vec())
    }
}

fn token(text: &mut &[u8]) -> Value {
    let start = skip_blanks(text);
    let (token, rest) = match start {
        [b'\\', b'"', ..] => first_word(start, Dialect::Fte),
        [mark @ (b'"' | b'\''), rest @ ..] => {
            let (inside, rest) = rest.split_once_str(&[*mark]).unwrap_or((rest, b""));
            (inside.to_vec(), rest)
        }
        [byte, rest @ ..] if PUNCTUATION.contains(byte) => (vec![*byte], rest),
        _ => {
            let length =
                start.iter().take_while(|b| **b > b' ' && !PUNCTUATION.contains(b)).count();
            (start[..length].to_vec(), &start[length..])
        }
    };
    *text = rest;
    token
}

fn is_number(value: &[u8]) -> bool {
    matches!(
        value,
        [b'0'..=b'9', ..] | [b'-' | b'+' | b'.', b'0'..=b'9', ..] | [b'-' | b'+', b'.', ..]
    )
}

fn equal(a: &[u8], b: &[u8]) -> bool {
    if is_number(a) && is_number(b) { leading_float(a) == leading_float(b) } else { a == b }
}

fn number(value: f64) -> Value {
    if value as f32 == 0.0 { Value::new() } else { general(value as f32).into() }
}

fn truth(fact: bool) -> Value {
    number(f64::from(u8::from(fact)))
}

fn integers(a: &[u8], b: &[u8], apply: fn(i32, i32) -> i32) -> Value {
    number(f64::from(apply(leading_integer(a), leading_integer(b))))
}

fn add(a: &[u8], b: &[u8]) -> Value {
    number(leading_float(a) + leading_float(b))
}

fn subtract(a: &[u8], b: &[u8]) -> Value {
    number(leading_float(a) - leading_float(b))
}

fn multiply(a: &[u8], b: &[u8]) -> Value {
    number(leading_float(a) * leading_float(b))
}

fn divide(a: &[u8], b: &[u8]) -> Value {
    number(leading_float(a) / leading_float(b))
}

fn remainder(a: &[u8], b: &[u8]) -> Value {
    integers(a, b, |a, b| a.checked_rem(b).unwrap_or(0))
}
