//! What a debugger shows at a stop.

use bstr::ByteSlice;
use quakec_vm::{Definition, Entity, Machine, Type, Variant};
use serde::Serialize;

use super::Debugger;
use crate::expression::{Checked, Expression, Scene, Value};
use crate::{Error, Result};

/// A value with its name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Shown {
    /// Its name, or the expression that gave it.
    pub name: String,
    /// As QuakeC would write it.
    pub value: String,
    /// Its number, if it is an entity.
    pub entity: Option<u32>,
}

impl Shown {
    fn of(machine: &Machine, name: impl ToString, kind: Type, value: Variant) -> Self {
        let entity = (kind == Type::Entity).then_some(value.0[0]);
        Self { name: name.to_string(), value: machine.show(kind, value), entity }
    }
}

/// Leaves out the components of vectors, and what has no name.
fn whole(all: &[Definition]) -> impl Iterator<Item = &Definition> {
    let is_component = |(index, it): &(usize, &Definition)| {
        let vectors =
            all[index.saturating_sub(3)..*index].iter().filter(|it| it.kind == Type::Vector);
        it.kind == Type::Float
            && vectors.into_iter().any(|vector| {
                it.name.starts_with(&vector.name) && it.offset.wrapping_sub(vector.offset) < 3
            })
    };
    all.iter()
        .enumerate()
        .filter(move |it| !is_component(it) && !it.1.name.is_empty())
        .map(|it| it.1)
}

impl Debugger {
    fn look<T>(&mut self, level: usize, look: impl FnOnce(Scene<'_>) -> Checked<T>) -> Result<T> {
        let Self { timeline, machine, stop, .. } = self;
        let locals = stop.calls.get(level).map_or(&[][..], |it| &it.variables);
        let scene = Scene { side: stop.side, stopped: machine.as_deref(), locals, world: None };
        let seen = match &mut timeline.session {
            Some(session) => {
                session.look(None, |world| look(Scene { world: Some(world), ..scene }))
            }
            None => look(scene),
        };
        seen.map_err(Error::Mistake)
    }

    /// The value of an expression, with the locals of the call at `level`, from 0 for the innermost.
    /// Variables, stats and the other programs are as the stop's frame leaves them.
    ///
    /// # Errors
    /// If it is wrong, or has no value here.
    pub fn evaluate(&mut self, text: &str, level: usize) -> Result<Shown> {
        self.machine.iter().for_each(|it| self.names.note(self.stop.side, it));
        let expression = Expression::parse(text).map_err(Error::Mistake)?;
        self.scope(level).check(&expression).map_err(Error::Mistake)?;
        self.look(level, |scene| {
            let (scene, inner) = scene.entered(&expression);
            let value = scene.evaluate(inner)?;
            let entity =
                if let Value::Entity(entity) = value { Some(entity.number()) } else { None };
            Ok(Shown {
                name: expression.text().into(),
                value: value.show(scene.machine().ok()),
                entity,
            })
        })
    }

    /// The parameters and locals of the call at `level`.
    pub fn locals(&self, level: usize) -> Vec<Shown> {
        let both = self.machine.iter().zip(self.stop.calls.get(level));
        let each = both.flat_map(|(machine, call)| {
            call.variables.iter().map(|it| Shown::of(machine, &it.name, it.kind, it.value))
        });
        each.collect()
    }

    /// The globals that are neither constants nor functions.
    ///
    /// # Errors
    /// If no program runs at the stop.
    pub fn globals(&mut self) -> Result<Vec<Shown>> {
        self.look(0, |scene| {
            let machine = scene.machine()?;
            let all = machine.programs().flat_map(|(_, progs)| whole(progs.globals()));
            let variables = all.filter(|it| {
                it.saved
                    && it.name != "IMMEDIATE"
                    && !matches!(it.kind, Type::Field | Type::Function | Type::Void)
            });
            let shown = variables.filter_map(|it| {
                let (kind, global) = machine.typed_global(&it.name)?;
                Some(Shown::of(machine, &it.name, kind, machine.load(global)))
            });
            Ok(shown.collect())
        })
    }

    /// The entities in use.
    ///
    /// # Errors
    /// As [`globals`](Self::globals).
    pub fn entities(&mut self) -> Result<Vec<Shown>> {
        self.look(0, |scene| {
            let (machine, all) = (scene.machine()?, scene.entities()?);
            Ok(all
                .into_iter()
                .map(|it| {
                    Shown::of(
                        machine,
                        format!("entity({})", it.number()),
                        Type::Entity,
                        Variant::of(it),
                    )
                })
                .collect())
        })
    }

    /// The fields that are not zero of the entity that an expression gives.
    ///
    /// # Errors
    /// As [`evaluate`](Self::evaluate), or if it is no entity.
    pub fn fields(&mut self, entity: &str, level: usize) -> Result<Vec<Shown>> {
        let number = self.evaluate(entity, level)?.entity;
        let number = number.ok_or(Error::Mistake(format!("`{entity}` is no entity")))?;
        let expression = Expression::parse(entity).map_err(Error::Mistake)?;
        self.look(level, |scene| {
            let machine = scene.entered(&expression).0.machine()?;
            let values = whole(machine.fields())
                .map(|it| (it, Scene::field(machine, Entity::new(number), it)));
            let set = values.filter(|(_, value)| *value != Variant::default());
            Ok(set
                .map(|(field, value)| {
                    Shown::of(machine, field.name.to_str_lossy(), field.kind, value)
                })
                .collect())
        })
    }
}
