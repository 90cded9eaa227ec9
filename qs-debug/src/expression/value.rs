//! The values of expressions.

use bstr::{BString, ByteSlice};
use glam::Vec3;
use quakec_vm::{Double, Entity, Function, Machine, Str, Type, Variant};

use super::Checked;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Number(f64),
    Vector(Vec3),
    Text(BString),
    Entity(Entity),
    Function(Function),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Number,
    Vector,
    Text,
    Entity,
    Function,
    /// It shows only as the game runs.
    Unknown,
}

impl Kind {
    pub(crate) fn of(kind: Type) -> Self {
        match kind {
            Type::String => Self::Text,
            Type::Vector => Self::Vector,
            Type::Entity => Self::Entity,
            Type::Function => Self::Function,
            Type::Variant => Self::Unknown,
            _ => Self::Number,
        }
    }

    pub(crate) fn fits(self, other: Self) -> bool {
        self == other || [self, other].contains(&Self::Unknown)
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Number => "a number",
            Self::Vector => "a vector",
            Self::Text => "a text",
            Self::Entity => "an entity",
            Self::Function => "a function",
            Self::Unknown => "a value",
        })
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Number(u8::from(truth).into())
    }
}

impl Value {
    /// Whole numbers are exact, and others are rounded as QuakeC's are, so that `0.1` equals a field's.
    pub(crate) fn rounded(number: f64) -> Self {
        Self::Number(if number.fract() == 0.0 { number } else { f64::from(number as f32) })
    }

    pub(crate) fn read(machine: &Machine, kind: Type, words: Variant) -> Self {
        let word = words.0[0];
        match kind {
            Type::String => {
                Self::Text(machine.try_text(Str::from_bits(word)).unwrap_or_default().into())
            }
            Type::Vector => Self::Vector(machine.interpret(words)),
            Type::Entity => Self::Entity(Entity::new(word)),
            Type::Function => Self::Function(Function::from_bits(word)),
            Type::Float => Self::Number(f32::from_bits(word).into()),
            Type::Double => Self::Number(machine.interpret::<Double>(words).0),
            Type::Int64 | Type::Uint64 => Self::Number(machine.interpret::<i64>(words) as f64),
            Type::Int => Self::Number((word as i32).into()),
            _ => Self::Number(word.into()),
        }
    }

    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::Number(_) => Kind::Number,
            Self::Vector(_) => Kind::Vector,
            Self::Text(_) => Kind::Text,
            Self::Entity(_) => Kind::Entity,
            Self::Function(_) => Kind::Function,
        }
    }

    pub(crate) fn is_true(&self) -> bool {
        match self {
            Self::Number(number) => *number != 0.0,
            Self::Vector(vector) => *vector != Vec3::ZERO,
            Self::Text(text) => !text.is_empty(),
            Self::Entity(entity) => !entity.is_world(),
            Self::Function(function) => !function.is_null(),
        }
    }

    pub(crate) fn player(&self) -> Checked<u8> {
        match *self {
            Self::Number(it) if (1.0..=255.0).contains(&it) && it.fract() == 0.0 => Ok(it as u8),
            _ => Err("a player is a number from 1 to 255".into()),
        }
    }

    pub(crate) fn show(&self, machine: Option<&Machine>) -> String {
        let shown = |kind, word| {
            machine.map_or(format!("#{word}"), |it| it.show(kind, Variant([word, 0, 0])))
        };
        match self {
            &Self::Number(it) if it.fract() != 0.0 && f64::from(it as f32) == it => {
                (it as f32).to_string()
            }
            Self::Number(number) => number.to_string(),
            Self::Vector(Vec3 { x, y, z }) => format!("'{x} {y} {z}'"),
            Self::Text(text) => format!("{:?}", text.as_bstr()),
            Self::Entity(entity) => shown(Type::Entity, entity.number()),
            Self::Function(function) => shown(Type::Function, function.to_bits()),
        }
    }
}
