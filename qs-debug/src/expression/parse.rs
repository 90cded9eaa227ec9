//! Reads an expression's text.

use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

use super::{Builtin, Checked, Expression, Form, Value};

/// Bounds the depth of all that follows an expression's tree.
const MAX_TOKENS: usize = 256;
/// The loosest first. As in QuakeC, and unlike C, `&` and `|` bind more tightly than a comparison.
const OPERATORS: [&[&str]; 6] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<=", ">=", "<", ">"],
    &["|", "&"],
    &["+", "-"],
    &["*", "/", "%"],
];
const MARKS: [&str; 6] = ["!", "(", ")", ",", ".", "="];

#[derive(Clone, Debug)]
enum Token {
    Literal(Value),
    Name,
    Mark(&'static str),
}

pub(crate) struct Parser {
    text: Arc<str>,
    tokens: Vec<(Token, Range<usize>)>,
    next: usize,
}

impl Parser {
    pub(crate) fn new(text: &str) -> Checked<Self> {
        let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
        while !rest.is_empty() && !rest.starts_with('#') && !rest.starts_with("//") {
            if tokens.len() == MAX_TOKENS {
                return Err(format!("an expression can have {MAX_TOKENS} words and signs"));
            }
            let ((token, length), start) = (token(rest)?, text.len() - rest.len());
            tokens.push((token, start..start + length));
            rest = rest[length..].trim_start();
        }
        Ok(Self { text: text.into(), tokens, next: 0 })
    }

    fn peek(&self) -> Option<&str> {
        self.tokens.get(self.next).map(|(_, span)| &self.text[span.clone()])
    }

    fn expected<T>(&self, wanted: &str) -> Checked<T> {
        Err(match self.peek() {
            Some("=") => format!("expected {wanted}, found `=`; `==` compares"),
            Some(found) => format!("expected {wanted}, found `{found}`"),
            None => format!("expected {wanted} at the end"),
        })
    }

    /// Takes a sign or a word, if that is next.
    pub(crate) fn take(&mut self, wanted: &str) -> bool {
        let is_next = match self.tokens.get(self.next) {
            Some((Token::Mark(mark), _)) => *mark == wanted,
            Some((Token::Name, _)) => self.peek().is_some_and(|it| it.eq_ignore_ascii_case(wanted)),
            _ => false,
        };
        self.next += usize::from(is_next);
        is_next
    }

    pub(crate) fn require(&mut self, wanted: &str) -> Checked<()> {
        if self.take(wanted) { Ok(()) } else { self.expected(&format!("`{wanted}`")) }
    }

    pub(crate) fn end(&self) -> Checked<()> {
        if self.peek().is_none() { Ok(()) } else { self.expected("an operator or the end") }
    }

    pub(crate) fn name(&mut self) -> Checked<String> {
        let Some((Token::Name, span)) = self.tokens.get(self.next) else {
            return self.expected("a name");
        };
        self.next += 1;
        Ok(self.text[span.clone()].into())
    }

    /// What follows a `(`.
    pub(crate) fn arguments(&mut self) -> Checked<Vec<Expression>> {
        let mut arguments = Vec::new();
        while !self.take(")") {
            if !arguments.is_empty() && !self.take(",") {
                return self.expected("`,` or `)`");
            }
            arguments.push(self.expression()?);
        }
        Ok(arguments)
    }

    pub(crate) fn expression(&mut self) -> Checked<Expression> {
        self.binary(0)
    }

    /// All from the token `first` on.
    fn made(&self, first: usize, form: Form) -> Expression {
        let span = self.tokens[first].1.start..self.tokens[self.next - 1].1.end;
        Expression { text: Arc::clone(&self.text), span, form }
    }

    fn binary(&mut self, level: usize) -> Checked<Expression> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let (first, mut left) = (self.next, self.binary(level + 1)?);
        while let Some(operator) = operators.iter().find(|it| self.take(it)) {
            // Compilers disagree on this.
            if level > 1 && matches!(left.form, Form::Not(_)) && !left.text().starts_with('(') {
                return Err(format!("write `!(a {operator} b)` or `(!a) {operator} b`"));
            }
            let right = self.binary(level + 1)?;
            left = self.made(first, Form::Binary(operator, Box::new([left, right])));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Checked<Expression> {
        let first = self.next;
        let form = if self.take("!") {
            Form::Not(self.unary()?.into())
        } else if self.take("-") {
            Form::Negated(self.unary()?.into())
        } else {
            let mut whole = self.primary()?;
            while self.take(".") {
                let name = self.name()?;
                whole = self.made(first, Form::Member(whole.into(), name));
            }
            return Ok(whole);
        };
        Ok(self.made(first, form))
    }

    fn primary(&mut self) -> Checked<Expression> {
        let first = self.next;
        let form = match self.tokens.get(first).map(|it| it.0.clone()) {
            Some(Token::Literal(value)) => {
                self.next += 1;
                Form::Literal(value)
            }
            Some(Token::Mark("(")) => {
                self.next += 1;
                let inner = self.expression()?;
                self.require(")")?;
                inner.form
            }
            Some(Token::Name) => {
                let name = self.name()?;
                let is_text =
                    matches!(self.tokens.get(self.next), Some((Token::Literal(Value::Text(_)), _)));
                if self.take("(") {
                    Form::Call(Builtin::named(&name)?, self.arguments()?)
                } else if is_text {
                    Form::Call(Builtin::named(&name)?, vec![self.primary()?])
                } else {
                    // An array's first element has only the array's name.
                    Form::Name(name.strip_suffix("[0]").unwrap_or(&name).into())
                }
            }
            _ => return self.expected("a value"),
        };
        Ok(self.made(first, form))
    }
}

/// The token that `text` starts with, and its length.
fn token(text: &str) -> Checked<(Token, usize)> {
    let length = |is_part: fn(char) -> bool| text.find(|it| !is_part(it)).unwrap_or(text.len());
    Ok(match text.as_bytes() {
        [b'"', ..] => quoted(text)?,
        [b'\'', ..] => {
            let (inner, _) = text[1..].split_once('\'').ok_or("a vector lacks its closing `'`")?;
            let numbers: Option<Vec<f32>> =
                inner.split_whitespace().map(|it| it.parse().ok()).collect();
            let numbers = numbers.and_then(|it| <[f32; 3]>::try_from(it).ok());
            let numbers = numbers.ok_or_else(|| {
                format!("`'{inner}'` is no vector of three numbers; text has double quotes")
            })?;
            (Token::Literal(Value::Vector(Vec3::from(numbers))), inner.len() + 2)
        }
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
            let mut word = &text[..length(|it| it.is_ascii_alphanumeric() || it == '.')];
            if let Some(rest) = text[word.len()..]
                .strip_prefix(['-', '+'])
                .filter(|_| word.ends_with('e') && !word.contains('x'))
            {
                word = &text
                    [..text.len() - rest.trim_start_matches(|it: char| it.is_ascii_digit()).len()];
            }
            let number = match word.strip_prefix("0x") {
                Some(digits) => u32::from_str_radix(digits, 16).ok().map(f64::from),
                None => word.parse().ok(),
            };
            let number = number.ok_or_else(|| format!("`{word}` is no number"))?;
            (Token::Literal(Value::rounded(number)), word.len())
        }
        // A compiler's names have these in them, as in `list[2]` and `Door::open`.
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
            let length = length(|it| it.is_ascii_alphanumeric() || "_:[]".contains(it));
            let word = [("not", "!"), ("and", "&&"), ("or", "||")]
                .into_iter()
                .find(|it| it.0 == &text[..length]);
            (word.map_or(Token::Name, |it| Token::Mark(it.1)), length)
        }
        _ => {
            let mut marks = OPERATORS.iter().copied().flatten().chain(&MARKS);
            let unknown =
                || format!("`{}` has no meaning here", text.chars().next().unwrap_or_default());
            let mark = marks.find(|it| text.starts_with(**it)).ok_or_else(unknown)?;
            (Token::Mark(mark), mark.len())
        }
    })
}

fn quoted(text: &str) -> Checked<(Token, usize)> {
    let (mut characters, mut value) = (text.char_indices().skip(1), String::new());
    while let Some((at, character)) = characters.next() {
        value.push(match character {
            '"' => return Ok((Token::Literal(Value::Text(value.into())), at + 1)),
            '\\' => match characters.next().map(|it| it.1) {
                Some('n') => '\n',
                Some(own @ ('"' | '\\')) => own,
                _ => return Err("only `n`, `\"` and `\\` can follow a backslash".into()),
            },
            other => other,
        });
    }
    Err("a text lacks its closing `\"`".into())
}
