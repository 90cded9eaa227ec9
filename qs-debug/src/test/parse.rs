//! Reads the lines that a test has beside a script's.

use std::time::Duration;

use crate::Side;
use crate::error::unknown;
use crate::expression::{Checked, Expression, Kind, Names, Parser, Scope};
use crate::places::Place;

const KEYWORDS: [&str; 9] =
    ["expect", "within", "for", "set", "call", "all", "server", "every", "until"];

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub number: usize,
    pub time: Duration,
    /// The period, and the last time at which it may run if it has one.
    pub repeat: Option<(Duration, Option<Duration>)>,
    pub deed: Deed,
}

#[derive(Clone, Debug)]
pub(super) enum Deed {
    Expect(Expression, Span),
    Set(Expression, Expression),
    /// With its arguments, and what is to be `self`.
    Call(String, Vec<Expression>, Option<Expression>),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Span {
    /// It must hold after some frame of this time. With none, after the first.
    Within(Duration),
    /// It must hold after each.
    For(Duration),
}

struct Words<'a>(&'a str);

impl<'a> Words<'a> {
    fn next(&mut self) -> &'a str {
        let text = self.0.trim_start();
        let word;
        (word, self.0) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
        word
    }

    fn take(&mut self, keyword: &str) -> bool {
        Words(self.0).next().eq_ignore_ascii_case(keyword) && !self.next().is_empty()
    }

    fn seconds(&mut self) -> Checked<Duration> {
        let word = self.next();
        let time = word.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
        time.ok_or(format!("expected a time in seconds, found `{word}`"))
    }
}

impl Line {
    /// `None` for a line of a script's own.
    pub(super) fn parse(number: usize, text: &str) -> Checked<Option<Self>> {
        let mut words = Words(text);
        let (time, mut repeat) = (words.seconds()?, None);
        if words.take("every") {
            let period = Some(words.seconds()?).filter(|it| !it.is_zero());
            let last = words.take("until").then(|| words.seconds()).transpose()?;
            if last.is_some_and(|it| it < time) {
                return Err("`until` is before the first time".into());
            }
            repeat = Some((period.ok_or("expected a period above 0 seconds")?, last));
        }
        let word = words.next();
        let deed = match word.to_ascii_lowercase().as_str() {
            "expect" => Deed::Expect(Expression::parse(words.0)?, Span::Within(Duration::ZERO)),
            keyword @ ("within" | "for") => {
                let span =
                    if keyword == "for" { Span::For } else { Span::Within }(words.seconds()?);
                if !words.take("expect") {
                    return Err(format!("expected `expect`, found `{}`", words.next()));
                }
                Deed::Expect(Expression::parse(words.0)?, span)
            }
            "set" => {
                let mut parser = Parser::new(words.0)?;
                let place = parser.expression()?;
                let value = parser.require("=").and_then(|()| parser.expression())?;
                parser.end().map(|()| Deed::Set(place, value))?
            }
            "call" => {
                let mut parser = Parser::new(words.0)?;
                let name = parser.name()?;
                let arguments = if parser.take("(") { parser.arguments()? } else { Vec::new() };
                let this = parser.take("as").then(|| parser.expression()).transpose()?;
                parser.end().map(|()| Deed::Call(name, arguments, this))?
            }
            "all" | "server" => return Ok(None),
            other if !other.starts_with(char::is_alphabetic) => return Ok(None),
            _ => return Err(unknown("keyword", word, KEYWORDS)),
        };
        Ok(Some(Self { number, time, repeat, deed }))
    }

    /// The latest time at which it is sure to be decided.
    pub(super) fn end(&self) -> Duration {
        let last = self.repeat.and_then(|it| it.1).unwrap_or(self.time);
        match self.deed {
            Deed::Expect(_, Span::Within(length) | Span::For(length)) => {
                last.saturating_add(length)
            }
            _ => last,
        }
    }

    pub(super) fn expressions(&self) -> Vec<&Expression> {
        match &self.deed {
            Deed::Expect(expression, _) => vec![expression],
            Deed::Set(place, value) => vec![place, value],
            Deed::Call(_, arguments, this) => arguments.iter().chain(this).collect(),
        }
    }

    pub(super) fn check(&self, names: &Names) -> Checked<()> {
        const MAX_ARGUMENTS: usize = 8;
        let scope = Scope::of_server(names);
        let require = |expression: &Expression, wanted: Kind| match scope.check(expression)? {
            kind if kind.fits(wanted) => Ok(()),
            kind => Err(format!("`{}` is {kind}, and must be {wanted}", expression.text())),
        };
        self.expressions().into_iter().try_for_each(|it| require(it, Kind::Unknown))?;
        match &self.deed {
            Deed::Expect(..) => Ok(()),
            Deed::Set(place, value) => match Place::of(place, scope)? {
                place if place.side != Side::Server => {
                    Err("a test cannot set what is CSQC's".into())
                }
                place if place.kind.words() == 2 => {
                    Err("a test cannot set a number of 64 bits".into())
                }
                place => require(value, place.value_kind()),
            },
            Deed::Call(name, arguments, this) => {
                let programs = &names.of_side(Side::Server)?.programs;
                let all = || programs.iter().flat_map(|it| it.functions());
                let named = all().find(|it| it.name == name.as_str());
                let info = named.ok_or_else(|| {
                    unknown("function", name, all().map(|it| it.name.to_string()))
                })?;
                let wanted = if info.builtin().is_some() {
                    arguments.len().min(MAX_ARGUMENTS)
                } else {
                    info.parameter_count()
                };
                if arguments.len() != wanted {
                    return Err(format!(
                        "the number of arguments of `{name}` is {wanted}, and not {}",
                        arguments.len()
                    ));
                }
                this.iter().try_for_each(|it| require(it, Kind::Entity))
            }
        }
    }
}
