//! Works out an expression's value.

use bstr::ByteSlice;
use qs_client::Client;
use qs_server::tools::Frame;
use quakec_vm::{Definition, Entity, Machine, Str, Variable, Variant};

use super::{Builtin, Checked, Expression, Form, Value, axis, check};
use crate::Side;
use crate::session::World;

/// All that an expression is worked out from.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub side: Side,
    /// That side's machine within a frame. Without it, the world's counts.
    pub stopped: Option<&'a Machine>,
    pub locals: &'a [Variable],
    pub world: Option<&'a World<'a>>,
}

impl<'a> Scene<'a> {
    pub(crate) fn between_frames(world: &'a World<'a>) -> Self {
        Self { side: Side::Server, stopped: None, locals: &[], world: Some(world) }
    }

    pub(crate) fn within(side: Side, machine: &'a Machine) -> Self {
        Self { side, stopped: Some(machine), locals: &[], world: None }
    }

    pub(super) fn world(&self) -> Checked<&'a World<'a>> {
        self.world.ok_or("that is not known within a frame".into())
    }

    pub(super) fn frame(&self) -> Checked<&'a Frame<'a>> {
        self.world()?.frame.as_ref().ok_or("no level is running".into())
    }

    pub(super) fn client(&self, player: u8) -> Checked<&'a Client> {
        self.world()?.client(player).ok_or(format!("player {player} is no client"))
    }

    pub(crate) fn machine(&self) -> Checked<&'a Machine> {
        let own = self.stopped.or_else(|| self.world?.machine(self.side));
        own.ok_or_else(|| format!("{} is not running", self.side))
    }

    /// The server's number for a player of a script. Clients get theirs as they come in.
    pub(super) fn slot(&self, player: u8) -> u32 {
        let own = self.world.and_then(|it| it.client(player)?.player());
        own.map_or(player.into(), |it| it.get())
    }

    pub(super) fn player(&self, player: u8) -> Checked<Entity> {
        let slot = self.slot(player);
        if self.side == Side::Server {
            return self
                .require(Entity::new(slot))
                .or(Err(format!("player {player} is not in the game")));
        }
        let machine = self.machine()?;
        let is_it = |it: &Entity| {
            machine
                .field("entnum")
                .is_some_and(|field| machine.get::<f32>(*it, field) == slot as f32)
        };
        self.entities()?
            .into_iter()
            .find(is_it)
            .ok_or(format!("CSQC has no entity for player {player}"))
    }

    /// Those in use.
    pub(crate) fn entities(&self) -> Checked<Vec<Entity>> {
        let all = (0..self.machine()?.entity_count()).map(Entity::new);
        Ok(all.filter(|it| self.is_there(*it)).collect())
    }

    /// Within a frame, every player's slot is.
    fn is_there(&self, entity: Entity) -> bool {
        let level = self.frame().ok().and_then(Frame::level);
        let level = level.filter(|_| self.stopped.is_none() && self.side == Side::Server);
        self.machine().is_ok_and(|it| it.is_in_use(entity))
            && !level.is_some_and(|it| it.is_vacant(entity))
    }

    /// A debugger may still look at what is left of one.
    pub(crate) fn require(&self, entity: Entity) -> Checked<Entity> {
        let exists = entity.number() < self.machine()?.entity_count();
        let is_fit = self.is_there(entity) || exists && self.stopped.is_some();
        is_fit.then_some(entity).ok_or(format!("entity {} is not in the game", entity.number()))
    }

    /// That nothing is found is an answer here.
    fn exists(&self, entity: &Expression) -> Checked<bool> {
        self.machine()?;
        let found = match &entity.form {
            Form::Call(search @ (Builtin::Player | Builtin::Entity | Builtin::Named), parts) => {
                search.call(self, &self.evaluate_all(parts)?).ok()
            }
            _ => Some(self.evaluate(entity)?),
        };
        Ok(matches!(found, Some(Value::Entity(it)) if self.is_there(it)))
    }

    fn evaluate_all(&self, parts: &[Expression]) -> Checked<Vec<Value>> {
        parts.iter().map(|it| self.evaluate(it)).collect()
    }

    pub(super) fn having(&self, field: &str, text: &[u8]) -> Checked<Vec<Entity>> {
        let (machine, mut all) = (self.machine()?, self.entities()?);
        let field = machine.field::<Str>(field);
        all.retain(|&entity| {
            field.is_some_and(|it| {
                machine.try_text(machine.get(entity, it)).is_ok_and(|it| it == text)
            })
        });
        Ok(all)
    }

    pub(crate) fn field(machine: &Machine, entity: Entity, field: &Definition) -> Variant {
        let words = machine.entity_words(entity).iter().skip(field.offset as usize);
        let mut value = Variant::default();
        value
            .0
            .iter_mut()
            .zip(words.take(field.kind.words() as usize))
            .for_each(|(to, word)| *to = *word);
        value
    }

    /// The scene in which an expression's value belongs, and the part of it that is for that scene.
    pub(crate) fn entered<'e>(&self, expression: &'e Expression) -> (Self, &'e Expression) {
        match expression.elsewhere() {
            Some((side, inner)) if side != self.side => {
                (Self { side, stopped: None, locals: &[], ..*self }, inner)
            }
            found => (*self, found.map_or(expression, |it| it.1)),
        }
    }

    pub(crate) fn show(&self, expression: &Expression) -> Checked<String> {
        let (scene, inner) = self.entered(expression);
        Ok(scene.evaluate(inner)?.show(scene.machine().ok()))
    }

    pub(crate) fn evaluate(&self, expression: &Expression) -> Checked<Value> {
        Ok(match &expression.form {
            Form::Literal(value) => value.clone(),
            Form::Name(name) => self.named(name)?,
            Form::Member(whole, name) => match (self.evaluate(whole)?, axis(name)) {
                (Value::Vector(vector), Some(axis)) => Value::Number(vector[axis].into()),
                (Value::Entity(entity), _) => {
                    let machine = self.machine()?;
                    let field =
                        machine.field_index(name).ok_or(format!("there is no field `{name}`"))?;
                    self.require(entity)?;
                    let field = &machine.fields()[field];
                    Value::read(machine, field.kind, Self::field(machine, entity, field))
                }
                (other, _) => {
                    return Err(format!(
                        "`{}` is {}, which has no `{name}`",
                        whole.text(),
                        other.kind()
                    ));
                }
            },
            Form::Not(inner) => (!self.evaluate(inner)?.is_true()).into(),
            Form::Negated(inner) => apply("*", self.evaluate(inner)?, Value::Number(-1.0))?,
            Form::Binary(operator, parts) => match (*operator, self.evaluate(&parts[0])?) {
                ("&&", left) if !left.is_true() => false.into(),
                ("||", left) if left.is_true() => true.into(),
                (_, left) => apply(operator, left, self.evaluate(&parts[1])?)?,
            },
            Form::Call(Builtin::Csqc | Builtin::Server, _) => match self.entered(expression) {
                (_, inner) if std::ptr::eq(inner, expression) => {
                    return Err("write `csqc(PLAYER, EXPRESSION)` or `server(EXPRESSION)`".into());
                }
                (scene, inner) => scene.evaluate(inner)?,
            },
            Form::Call(Builtin::Exists, parts) if parts.len() == 1 => {
                self.exists(&parts[0])?.into()
            }
            Form::Call(builtin, parts) => builtin.call(self, &self.evaluate_all(parts)?)?,
        })
    }

    fn named(&self, name: &str) -> Checked<Value> {
        let machine = self.machine()?;
        if let Some(local) = self.locals.iter().find(|it| it.name.as_bstr() == name) {
            return Ok(Value::read(machine, local.kind, local.value));
        }
        match machine.typed_global(name) {
            Some((kind, global)) => Ok(Value::read(machine, kind, machine.load(global))),
            None if name == "world" => Ok(Value::Entity(Entity::WORLD)),
            None => Err(format!("there is no global `{name}`")),
        }
    }
}

fn apply(operator: &str, left: Value, right: Value) -> Checked<Value> {
    use Value::{Number, Vector};
    check::binary(operator, [left.kind(), right.kind()])?;
    Ok(match (operator, left, right) {
        ("==", left, right) => (left == right).into(),
        ("!=", left, right) => (left != right).into(),
        ("<", Number(a), Number(b)) => (a < b).into(),
        ("<=", Number(a), Number(b)) => (a <= b).into(),
        (">", Number(a), Number(b)) => (a > b).into(),
        (">=", Number(a), Number(b)) => (a >= b).into(),
        ("&", Number(a), Number(b)) => Number((a as i64 & b as i64) as f64),
        ("|", Number(a), Number(b)) => Number((a as i64 | b as i64) as f64),
        ("+", Number(a), Number(b)) => Value::rounded(a + b),
        ("-", Number(a), Number(b)) => Value::rounded(a - b),
        ("*", Number(a), Number(b)) => Value::rounded(a * b),
        ("/", Number(a), Number(b)) => Value::rounded(a / b),
        ("%", Number(a), Number(b)) => Value::rounded(a % b),
        ("+", Vector(a), Vector(b)) => Vector(a + b),
        ("-", Vector(a), Vector(b)) => Vector(a - b),
        ("*", Vector(a), Vector(b)) => Number(a.dot(b).into()),
        ("*", Vector(a), Number(b)) | ("*", Number(b), Vector(a)) => Vector(a * b as f32),
        ("/", Vector(a), Number(b)) => Vector(a / b as f32),
        // The left has not decided an `&&` or an `||`.
        (_, _, right) => right.is_true().into(),
    })
}
