//! The language of expressions that tests, watches and the debugger share.

mod check;
mod evaluate;
mod functions;
mod parse;
mod value;

use std::ops::Range;

pub(crate) use check::{Names, Scope};
pub(crate) use evaluate::Scene;
pub(crate) use functions::Builtin;
pub(crate) use parse::Parser;
pub(crate) use value::{Kind, Value};

/// What is wrong with an expression, or why it has no value now.
pub(crate) type Checked<T> = Result<T, String>;

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    /// As it was written.
    text: std::sync::Arc<str>,
    span: Range<usize>,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Literal(Value),
    Name(String),
    /// An entity's field, or a vector's component.
    Member(Box<Expression>, String),
    Not(Box<Expression>),
    Negated(Box<Expression>),
    Binary(&'static str, Box<[Expression; 2]>),
    Call(Builtin, Vec<Expression>),
}

impl Expression {
    pub(crate) fn parse(text: &str) -> Checked<Self> {
        let mut parser = Parser::new(text)?;
        let expression = parser.expression()?;
        parser.end().map(|()| expression)
    }

    pub(crate) fn text(&self) -> &str {
        &self.text[self.span.clone()]
    }

    fn parts(&self) -> &[Self] {
        match &self.form {
            Form::Literal(_) | Form::Name(_) => &[],
            Form::Member(part, _) | Form::Not(part) | Form::Negated(part) => {
                std::slice::from_ref(part)
            }
            Form::Binary(_, parts) => &parts[..],
            Form::Call(_, parts) => parts,
        }
    }

    /// It, and all that it is made of.
    pub(crate) fn all(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.parts().iter().flat_map(Self::all)).collect()
    }

    /// The places and calls that its operators work on.
    pub(crate) fn operands(&self) -> Vec<&Self> {
        match self.form {
            Form::Literal(_) => Vec::new(),
            Form::Not(_) | Form::Negated(_) | Form::Binary(..) => {
                self.parts().iter().flat_map(Self::operands).collect()
            }
            _ => vec![self],
        }
    }

    /// The highest number of a player that it spells out.
    pub(crate) fn players(&self) -> u8 {
        let named = self.all().into_iter().filter_map(|it| match &it.form {
            Form::Call(builtin, arguments) => arguments.get(builtin.player_argument()?)?.player(),
            _ => None,
        });
        named.max().unwrap_or(0)
    }

    pub(crate) fn player(&self) -> Option<u8> {
        if let Form::Literal(value) = &self.form { value.player().ok() } else { None }
    }

    /// The program that a `csqc(…)` or a `server(…)` names, and the expression for that.
    fn elsewhere(&self) -> Option<(crate::Side, &Self)> {
        let Form::Call(builtin, arguments) = &self.form else { return None };
        match (builtin, &arguments[..]) {
            (Builtin::Csqc, [player, inner]) => {
                Some((crate::Side::Client(player.player()?), inner))
            }
            (Builtin::Server, [inner]) => Some((crate::Side::Server, inner)),
            _ => None,
        }
    }

    /// Whether it reads a global or a local.
    pub(crate) fn uses_names(&self) -> bool {
        self.all().iter().any(|it| matches!(&it.form, Form::Name(name) if name != "world"))
    }

    pub(crate) fn calls(&self, wanted: &[Builtin]) -> bool {
        self.all()
            .iter()
            .any(|it| matches!(&it.form, Form::Call(builtin, _) if wanted.contains(builtin)))
    }
}

pub(crate) fn axis(name: &str) -> Option<usize> {
    ["x", "y", "z"].iter().position(|it| *it == name)
}
