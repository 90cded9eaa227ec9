//! [`Place`]: a global or a field, to set or to watch.

use glam::Vec3;
use quakec_vm::{Change, Entity, Hook, Machine, Str, Type, Variant, Watchpoint};

use crate::Side;
use crate::expression::{Builtin, Checked, Expression, Form, Kind, Scene, Scope, Value, axis};

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub side: Side,
    /// The entity, if it is a field.
    pub owner: Option<Expression>,
    pub name: String,
    /// Of the whole global or field.
    pub kind: Type,
    /// The component of a vector, if it is only one.
    pub axis: Option<usize>,
}

/// A change at a place.
#[derive(Clone, Debug)]
pub(crate) struct Seen {
    /// With the entity that it turned out to be.
    pub place: String,
    pub entity: Option<Entity>,
    pub old: String,
    pub new: String,
}

impl Place {
    pub(crate) fn of(expression: &Expression, scope: Scope<'_>) -> Checked<Self> {
        let (scope, expression) = scope.entered(expression);
        scope.check_side()?;
        let place = |owner, name: &str, kind| Self {
            side: scope.side,
            owner,
            name: name.into(),
            kind,
            axis: None,
        };
        match &expression.form {
            Form::Name(name) if scope.locals.iter().all(|it| it.name != name.as_str()) => {
                Ok(place(None, name, scope.global(name)?))
            }
            Form::Member(owner, name) if let Some(class) = every(owner) => {
                class
                    .filter(|_| !owner.text().contains("(("))
                    .into_iter()
                    .try_for_each(|it| scope.names.check_class(it))?;
                Ok(place(Some(*owner.clone()), name, scope.field(name)?))
            }
            Form::Member(whole, name) => match Self::of(whole, scope) {
                Ok(vector @ Self { kind: Type::Vector, axis: None, .. })
                    if axis(name).is_some() =>
                {
                    Ok(Self { axis: axis(name), ..vector })
                }
                _ => {
                    scope.check(expression)?;
                    Ok(place(Some(*whole.clone()), name, scope.field(name)?))
                }
            },
            _ => Err(format!("`{}` is no global and no field", expression.text())),
        }
    }

    /// As [`of`](Self::of), for one whose entity must be found within a frame.
    pub(crate) fn watched(expression: &Expression, scope: Scope<'_>) -> Checked<Self> {
        let place = Self::of(expression, scope)?;
        place.owner.iter().try_for_each(within_frames).map(|()| place)
    }

    pub(crate) fn value_kind(&self) -> Kind {
        if self.axis.is_some() { Kind::Number } else { Kind::of(self.kind) }
    }

    fn component(&self) -> &'static str {
        self.axis.map_or("", |it| [".x", ".y", ".z"][it])
    }

    /// Its watchpoint, in an entity if it is a field.
    fn watchpoint(&self, machine: &Machine, entity: Entity) -> Option<Watchpoint> {
        let skip = self.axis.unwrap_or(0) as u32;
        macro_rules! sized {
            ($place:expr, $watchpoint:expr) => {
                match if self.axis.is_some() { 1 } else { self.kind.words() } {
                    3 => $watchpoint($place.cast::<Vec3>()),
                    2 => $watchpoint($place.cast::<i64>()),
                    _ => $watchpoint($place.skip::<u32>(skip)),
                }
            };
        }
        Some(match self.owner {
            Some(_) => {
                sized!(machine.field::<Variant>(&self.name)?, |it| Watchpoint::field(entity, it))
            }
            None => sized!(machine.typed_global(&self.name)?.1, Watchpoint::global),
        })
    }

    /// Has a hook hear of its changes, and perhaps of others.
    pub(crate) fn watch<T: Hook>(&self, side: Side, machine: &mut Machine) {
        if let Some(watchpoint) =
            self.watchpoint(machine, Entity::WORLD).filter(|_| side == self.side)
        {
            // The hook is set, and a level leaves most watches free.
            _ = machine.add_watchpoints::<T>(watchpoint);
        }
    }

    /// `None` if the change is of another place, or is only to a copy of the same text.
    pub(crate) fn seen(&self, side: Side, machine: &Machine, change: &Change) -> Option<Seen> {
        let entity = change.watchpoint.entity();
        if side != self.side
            || self.watchpoint(machine, entity.unwrap_or(Entity::WORLD))? != change.watchpoint
        {
            return None;
        }
        let mut place = String::new();
        if let (Some(owner), Some(entity)) = (&self.owner, entity) {
            let is_meant = match every(owner) {
                Some(None) => true,
                Some(Some(class)) => {
                    let own = machine.get(entity, machine.field::<Str>("classname")?);
                    machine.try_text(own).is_ok_and(|it| it == class)
                }
                None => Scene::within(side, machine).evaluate(owner) == Ok(Value::Entity(entity)),
            };
            place = is_meant.then(|| machine.show(Type::Entity, Variant::of(entity)) + ".")?;
        }
        let kind = if self.axis.is_some() { Type::Float } else { self.kind };
        let values = [change.old, change.new];
        if kind == Type::String
            && values.map(|it| Value::read(machine, kind, it)).windows(2).all(|it| it[0] == it[1])
        {
            return None;
        }
        let [old, new] = values.map(|it| machine.show(kind, it));
        place += &self.name;
        place += self.component();
        Some(Seen { place, entity, old, new })
    }
}

/// The class in `every("class")`, or none in `every()`.
fn every(owner: &Expression) -> Option<Option<&[u8]>> {
    let Form::Call(Builtin::Every, arguments) = &owner.form else { return None };
    match &arguments[..] {
        [] => Some(None),
        [Expression { form: Form::Literal(Value::Text(class)), .. }] => Some(Some(class)),
        _ => None,
    }
}

pub(crate) fn within_frames(expression: &Expression) -> Checked<()> {
    if expression.calls(Builtin::BETWEEN_FRAMES) {
        return Err(format!(
            "`{}` needs more than the program's own globals, fields and locals",
            expression.text()
        ));
    }
    Ok(())
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.owner.iter().try_for_each(|it| write!(f, "{}.", it.text()))?;
        write!(f, "{}{}", self.name, self.component())?;
        if self.side == Side::Server { Ok(()) } else { write!(f, " in {}", self.side) }
    }
}
