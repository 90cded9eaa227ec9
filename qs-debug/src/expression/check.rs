//! Finds the mistakes in an expression before a game is played.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bstr::ByteSlice;
use parking_lot::Mutex;
use quakec_vm::{Machine, Progs, Type, Variable};

use super::functions::stat_named;
use super::{Builtin, Checked, Expression, Form, Kind, Value, axis};
use crate::error::unknown;
use crate::session::{Extras, Rig, Session};
use crate::{Launch, Need, Result, Side};

/// What the programs of a game's first level define.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    pub server: Option<Defined>,
    pub csqc: Option<Defined>,
    /// How many players the game had.
    pub players: u8,
    /// The classes of its entities, and its variables in lower case.
    classes: BTreeSet<String>,
    variables: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Defined {
    pub programs: Vec<Arc<Progs>>,
    pub globals: BTreeMap<String, Type>,
    pub fields: BTreeMap<String, Type>,
}

impl Names {
    /// Starts the game on trial, since a level may add programs, and the engine adds fields.
    pub(crate) fn of(launch: &Launch, players: u8) -> Result<Self> {
        let play = launch(Need { players, is_trial: true })?.on_trial();
        let names = Arc::new(Mutex::new(Self { players: play.players(), ..Self::default() }));
        let early = Arc::clone(&names);
        let rig = Rig::new(move |side, machine| early.lock().note(side, machine));
        // A game that fails as it starts has still shown its first program.
        let started = Session::start(play, rig, Extras::default());
        let mut session = match started {
            Err(error) if names.lock().server.is_none() => return Err(error),
            started => started.ok(),
        };
        while let Some(session) = &mut session
            && session.step()?
            && session.look(None, |world| {
                world.machines().for_each(|(side, machine)| names.lock().note(side, machine));
                let level = world.frame.as_ref().and_then(|it| it.level());
                let consoles = level
                    .map(|it| it.console())
                    .into_iter()
                    .chain(world.clients.iter().map(|it| it.console()));
                let variables = consoles
                    .flat_map(|it| it.variables())
                    .map(|it| it.name().to_string().to_lowercase());
                names.lock().variables.extend(variables);
                world.clients.iter().any(|it| !it.has_played())
            })
        {}
        if let Some(failure) = session.as_mut().and_then(Session::failure)
            && names.lock().sides().next().is_none()
        {
            return Err(crate::Error::Game(failure.into()));
        }
        Ok(names.lock().clone())
    }

    pub(crate) fn note(&mut self, side: Side, machine: &Machine) {
        if let Some(field) = machine.field("classname") {
            let all = (0..machine.entity_count())
                .map(|it| machine.get(quakec_vm::Entity::new(it), field));
            self.classes.extend(all.filter_map(|it| Some(machine.try_text(it).ok()?.to_string())));
        }
        let defined = if side == Side::Server { &mut self.server } else { &mut self.csqc };
        let Defined { programs, globals, fields } = defined.get_or_insert_default();
        for (_, progs) in machine.programs() {
            if programs.iter().all(|it| it.functions() != progs.functions()) {
                programs.push(Arc::clone(progs));
                let named = progs
                    .globals()
                    .iter()
                    .filter(|it| !it.name.is_empty() && it.name != "IMMEDIATE");
                let typed = named.filter_map(|it| {
                    Some((it.name.to_string(), machine.typed_global(&it.name)?.0))
                });
                // A compiler keeps each field's offset in a global of its name.
                globals.extend(typed.filter(|it| it.1 != Type::Field));
            }
        }
        let named = machine.fields().iter().rev().filter(|it| !it.name.is_empty());
        fields.extend(named.map(|it| (it.name.to_string(), it.kind)));
    }

    pub(crate) fn sides(&self) -> impl Iterator<Item = (Side, &Defined)> {
        let both = [(Side::Server, &self.server), (Side::Client(1), &self.csqc)];
        both.into_iter().filter_map(|(side, it)| Some((side, it.as_ref()?)))
    }

    /// The server, unless there is only a client.
    pub(crate) fn first_side(&self) -> Side {
        self.sides().next().map_or(Side::Server, |it| it.0)
    }

    pub(crate) fn of_side(&self, side: Side) -> Checked<&Defined> {
        match side {
            Side::Server => {
                self.server.as_ref().ok_or("there is no server here: use `csqc(1, …)`".into())
            }
            Side::Client(_) => {
                self.csqc.as_ref().ok_or("no player runs CSQC, which --csqc asks for".into())
            }
        }
    }

    fn check_player(&self, player: u8) -> Checked<()> {
        let count = self.players;
        (player <= count)
            .then_some(())
            .ok_or(format!("there is no player `{player}`: the run has {count}"))
    }

    fn texts(&self) -> impl Iterator<Item = &[u8]> {
        self.sides().flat_map(|(_, it)| &it.programs).flat_map(|it| it.texts())
    }

    /// A later level may bring any class, so only one that looks like a slip of the pen is refused.
    pub(crate) fn check_class(&self, class: &[u8]) -> Checked<()> {
        let own =
            self.texts().map(|it| it.strip_prefix(b"spawnfunc_").unwrap_or(it).to_str_lossy());
        let (class, known) = (class.to_str_lossy(), own.chain(self.classes.iter().map(Into::into)));
        let near = Vec::from_iter(known.filter(|it| {
            it.len().abs_diff(class.len()) <= 1
                && class.len() <= 64
                && strsim::osa_distance(it, &class) <= 1
        }));
        if near.is_empty() || near.contains(&class) || class.len() < 4 {
            return Ok(());
        }
        Err(unknown("class", &class, near) + ". If you mean it, put it in brackets")
    }

    fn check_variable(&self, name: &[u8]) -> Checked<()> {
        let name = name.to_str_lossy().to_lowercase();
        if self.variables.contains(&name)
            || self.texts().any(|it| it.to_ascii_lowercase().ends_with(name.as_bytes()))
        {
            return Ok(());
        }
        Err(unknown("variable", &name, &self.variables)
            + ". If it is made later, put its name in brackets")
    }

    pub(crate) fn check_function(&self, name: &str) -> Checked<()> {
        let programs = || self.sides().flat_map(|(_, it)| &it.programs);
        let all = || programs().flat_map(|it| it.functions()).map(|it| it.name.to_str_lossy());
        if all().any(|it| it == name) { Ok(()) } else { Err(unknown("function", name, all())) }
    }
}

/// The names that an expression can use.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub names: &'a Names,
    pub side: Side,
    pub locals: &'a [Variable],
}

impl<'a> Scope<'a> {
    pub(crate) fn of_server(names: &'a Names) -> Self {
        Self { names, side: Side::Server, locals: &[] }
    }

    pub(crate) fn check_side(&self) -> Checked<()> {
        if let Side::Client(player) = self.side { self.names.check_player(player) } else { Ok(()) }
    }

    pub(crate) fn global(&self, name: &str) -> Checked<Type> {
        let Defined { globals, fields, .. } = self.names.of_side(self.side)?;
        if !globals.contains_key(name) && fields.contains_key(name) {
            return Err(format!(
                "`{name}` is a field, and needs an entity, as in `player(1).{name}`"
            ));
        }
        let known = self.locals.iter().map(|it| it.name.to_string()).chain(globals.keys().cloned());
        globals.get(name).copied().ok_or_else(|| unknown("global", name, known))
    }

    pub(crate) fn field(&self, name: &str) -> Checked<Type> {
        let fields = &self.names.of_side(self.side)?.fields;
        fields.get(name).copied().ok_or_else(|| unknown("field", name, fields.keys()))
    }

    /// The scope in which an expression's value belongs, and the part of it that is for that scope.
    pub(crate) fn entered<'e>(&self, expression: &'e Expression) -> (Self, &'e Expression) {
        match expression.elsewhere() {
            Some((side, inner)) if side != self.side => {
                (Self { side, locals: &[], ..*self }, inner)
            }
            found => (*self, found.map_or(expression, |it| it.1)),
        }
    }

    pub(crate) fn check(&self, expression: &Expression) -> Checked<Kind> {
        Ok(match &expression.form {
            Form::Literal(value) => value.kind(),
            Form::Name(name) => match self.locals.iter().find(|it| it.name == name.as_str()) {
                Some(local) => Kind::of(local.kind),
                None if name == "world" => Kind::Entity,
                None => Kind::of(self.global(name)?),
            },
            Form::Member(whole, name) => match self.check(whole)? {
                Kind::Vector if axis(name).is_some() => Kind::Number,
                Kind::Entity if whole.elsewhere().is_some() => {
                    return Err(format!("put `.{name}` within the brackets"));
                }
                Kind::Entity => Kind::of(self.field(name)?),
                kind => return Err(format!("`{}` is {kind}, which has no `{name}`", whole.text())),
            },
            Form::Not(inner) => self.check(inner).map(|_| Kind::Number)?,
            Form::Negated(inner) => binary("*", [self.check(inner)?, Kind::Number])?,
            Form::Binary(operator, parts) => {
                binary(operator, [self.check(&parts[0])?, self.check(&parts[1])?])?
            }
            Form::Call(Builtin::Csqc | Builtin::Server, _) => match self.entered(expression) {
                (_, inner) if std::ptr::eq(inner, expression) => {
                    return Err("write `csqc(PLAYER, EXPRESSION)` or `server(EXPRESSION)`".into());
                }
                (scope, inner) => scope.check_side().and_then(|()| scope.check(inner))?,
            },
            Form::Call(builtin, arguments) => self.check_call(*builtin, arguments)?,
        })
    }

    fn check_call(&self, builtin: Builtin, arguments: &[Expression]) -> Checked<Kind> {
        let kinds: Vec<_> = arguments.iter().map(|it| self.check(it)).collect::<Checked<_>>()?;
        let result = builtin.result(&kinds)?;
        let literal = |index: usize| match &arguments.get(index)?.form {
            Form::Literal(value) => Some(value),
            _ => None,
        };
        let player = builtin.player_argument().and_then(literal).map(Value::player).transpose()?;
        player.into_iter().try_for_each(|it| self.names.check_player(it))?;
        match (builtin, literal(0), literal(1)) {
            (Builtin::Statements | Builtin::Calls, Some(Value::Text(name)), _) => {
                self.names.check_function(&name.to_str_lossy())?;
            }
            // In brackets, it is taken as it is.
            _ if arguments.first().is_some_and(|it| it.text().starts_with('(')) => {}
            (Builtin::Entity | Builtin::Count, Some(Value::Text(class)), _) => {
                self.names.check_class(class)?
            }
            (Builtin::Cvar | Builtin::CvarString, Some(Value::Text(name)), _) => {
                self.names.check_variable(name)?
            }
            (Builtin::Stat, _, Some(Value::Text(name))) => _ = stat_named(name)?,
            (Builtin::Drawn, ..) => _ = self.names.of_side(Side::Client(1))?,
            (Builtin::Every, ..) => {
                return Err("`every` is only for a watch, as in `every(\"door\").state`".into());
            }
            _ => {}
        }
        Ok(result)
    }
}

pub(super) fn binary(operator: &str, [left, right]: [Kind; 2]) -> Checked<Kind> {
    use Kind::{Number, Vector};
    let are = |a: Kind, b: Kind| left.fits(a) && right.fits(b);
    Ok(match operator {
        "&&" | "||" => Number,
        "==" | "!=" if left.fits(right) => Number,
        _ if are(Number, Number) => Number,
        "+" | "-" if are(Vector, Vector) => Vector,
        "*" if are(Vector, Vector) => Number,
        "*" | "/" if are(Vector, Number) => Vector,
        "*" if are(Number, Vector) => Vector,
        _ => return Err(format!("`{operator}` cannot take {left} and {right}")),
    })
}
