//! The values that a program shares with its CSQC, by number.

use std::collections::BTreeMap;

use glam::Vec3;
use qs_network::protocol::Stat;
use quakec_vm::{Entity, Field, Machine, Pointer, Str, Type, Variant};

use crate::saved_form::{self as format, Damaged};

#[derive(Clone, Copy)]
pub(crate) enum StatSource {
    /// A field of the player's own entity.
    Field(Field<Variant>),
    Memory(Pointer),
}

#[derive(Clone, Default)]
pub(crate) struct Stats {
    /// By number, and by whether it is text.
    sources: BTreeMap<(u8, bool), (Type, StatSource)>,
}

impl Stats {
    /// Makes `source` stat `number` from now on, or says why it cannot be.
    pub(crate) fn define(
        &mut self,
        machine: &Machine,
        number: i32,
        kind: i32,
        source: StatSource,
    ) -> Result<(), String> {
        let known = [Type::String, Type::Float, Type::Vector, Type::Entity, Type::Int, Type::Uint];
        let kind = (known.into_iter().find(|known| known.number() as i32 == kind))
            .ok_or_else(|| format!("a stat cannot have type {kind}"))?;
        let first = (u8::try_from(number).ok())
            .filter(|&first| u32::from(first) + kind.words() <= 256)
            .ok_or_else(|| format!("there is no stat {number}"))?;
        read(machine, Entity::WORLD, kind, source)
            .ok_or("a stat is outside the program's memory")?;
        self.sources.insert((first, kind == Type::String), (kind, source));
        Ok(())
    }

    pub(crate) fn image(&self) -> Vec<format::Stat> {
        let images = self.sources.iter().map(|(&(number, _), &(kind, source))| {
            let (is_field, source) = match source {
                StatSource::Field(field) => (true, field.offset()),
                StatSource::Memory(pointer) => (false, pointer.to_bits()),
            };
            format::Stat { number, kind: kind.number(), is_field, source }
        });
        images.collect()
    }

    pub(crate) fn restore(images: Vec<format::Stat>, machine: &Machine) -> Result<Self, Damaged> {
        let mut stats = Self::default();
        for format::Stat { number, kind, is_field, source } in images {
            let source = match is_field {
                true => StatSource::Field(machine.interpret(Variant::of(source))),
                false => StatSource::Memory(Pointer::from_bits(source)),
            };
            stats.define(machine, number.into(), kind as i32, source).or(Err(Damaged("stats")))?;
        }
        Ok(stats)
    }

    /// A vector is three floats with consecutive numbers. In DarkPlaces floats `are_whole`.
    pub(crate) fn of<'a>(
        &self,
        machine: &'a Machine,
        player: Entity,
        are_whole: bool,
    ) -> impl Iterator<Item = (u8, Stat<'a>)> {
        self.sources.iter().flat_map(move |(&(first, _), &(kind, source))| {
            let value = read(machine, player, kind, source).unwrap_or_default();
            (0..kind.words() as u8).map(move |part| {
                let stat = match kind {
                    Type::String => Stat::Text(machine.text(machine.interpret::<Str>(value))),
                    Type::Entity => {
                        Stat::Integer(machine.interpret::<Entity>(value).number() as i32)
                    }
                    Type::Int | Type::Uint => Stat::Integer(machine.interpret(value)),
                    Type::Float if are_whole => {
                        Stat::Integer(quakec_vm::to_int(machine.interpret(value)))
                    }
                    _ => Stat::Float(machine.interpret::<Vec3>(value)[part.into()]),
                };
                (first + part, stat)
            })
        })
    }
}

fn read(machine: &Machine, player: Entity, kind: Type, source: StatSource) -> Option<Variant> {
    let mut value = Variant::default();
    for (index, word) in value.0.iter_mut().enumerate().take(kind.words() as usize) {
        *word = match source {
            StatSource::Field(field) => {
                *machine.entity_words(player).get((field.offset() as usize).checked_add(index)?)?
            }
            StatSource::Memory(pointer) => {
                let mut bytes = [0; 4];
                machine.read_bytes(pointer, index as i32 * 4, &mut bytes).ok()?;
                u32::from_le_bytes(bytes)
            }
        };
    }
    Some(value)
}
