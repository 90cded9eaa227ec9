//! The calls in progress with their arguments and locals, and values as people read them.

use std::fmt::Write;

use bstr::{BString, ByteSlice};
use glam::Vec3;

use super::Machine;
use crate::{
    Definition, Double, Entity, Error, Function, FunctionInfo, Global, Location, Progs, Result,
    Str, Type, Variant,
};

/// How many calls an error shows the values of, and how many values of each.
const SHOWN_CALLS: usize = 12;
const SHOWN_VARIABLES: usize = 40;
const SHOWN_BYTES: usize = 200;

/// A call in progress.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// What was called.
    pub function: Function,
    /// How far it has come.
    pub location: Location,
    /// Its parameters, and then the locals that have names. Unless the machine runs [a statement at a
    /// time](crate::Hook), it lacks one that may not have been set, and a parameter with no name that
    /// is no longer needed.
    pub variables: Vec<Variable>,
}

/// A parameter or a local.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name. A parameter whose name the compiler left out is `arg0` and so on.
    pub name: BString,
    /// Its type. That of a parameter with no name is a guess.
    pub kind: Type,
    /// What it holds.
    pub value: Variant,
    /// Whether it is a parameter.
    pub is_parameter: bool,
}

/// For people.
impl Machine {
    /// The QuakeC calls in progress, innermost first.
    pub fn calls(&self) -> impl Iterator<Item = Call> {
        self.core.calls_with_locals().map(|(function, location, locals)| {
            let progs = self.core.program(function.program()).map(|it| &it.progs);
            let info = progs.zip(self.function_info(function));
            let variables = info.map(|(progs, info)| variables(progs, info, &locals));
            Call { function, location, variables: variables.unwrap_or_default() }
        })
    }

    /// The type of each of a function's parameters, where the compiler has left that in.
    pub fn parameter_types(&self, function: Function) -> Vec<Option<Type>> {
        let declared =
            self.core.program(function.program()).map(|it| it.progs.variables(function.index()));
        let parameters = declared.into_iter().flatten().filter(|it| it.is_parameter);
        parameters.map(|it| Some(it.kind).filter(|it| *it != Type::Variant)).collect()
    }

    /// Notes whether the host has freed an entity, for errors and tools to show. It changes nothing
    /// for a program, and a snapshot leaves it out.
    pub fn set_free(&mut self, entity: Entity, is_free: bool) {
        if entity.number() < self.entity_count() {
            self.free.grow(entity.index() + 1);
            self.free.set(entity.index(), is_free);
        }
    }

    /// Whether an entity exists, and is not [free](Self::set_free).
    pub fn is_in_use(&self, entity: Entity) -> bool {
        entity.number() < self.entity_count() && !self.free.contains(entity.index())
    }

    /// The global with this name in the first program that has one, and its type.
    pub fn typed_global(&self, name: impl AsRef<[u8]>) -> Option<(Type, Global<Variant>)> {
        let found = self.programs().find_map(|(it, _)| self.find_global(it, name.as_ref()));
        found.map(|(definition, word)| (definition.kind, Global::at(word)))
    }

    /// A value as QuakeC would write it: `1.5`, `'0 0 24'`, `"text"` or `door_touch`. An entity is
    /// as in `entity 7 (door)`. A long text is cut.
    #[doc(alias = "PR_ValueString")]
    pub fn show(&self, kind: Type, value: Variant) -> String {
        let word = value.0[0];
        match kind {
            Type::Float => f32::from_bits(word).to_string(),
            Type::Vector => {
                let Vec3 { x, y, z } = self.interpret(value);
                format!("'{x} {y} {z}'")
            }
            Type::String => match self.try_text(Str::from_bits(word)) {
                Ok(text) if text.len() > SHOWN_BYTES => format!("{:?}...", &text[..SHOWN_BYTES]),
                Ok(text) => format!("{text:?}"),
                Err(_) => format!("bad string {word:#x}"),
            },
            Type::Entity if word == 0 => "world".into(),
            Type::Entity if self.free.contains(word as usize) => format!("entity {word} (removed)"),
            Type::Entity => {
                let class = self.field("classname").map(|it| self.get(Entity::new(word), it));
                match class.and_then(|it| self.try_text(it).ok()).filter(|it| !it.is_empty()) {
                    Some(class) => {
                        format!("entity {word} ({})", class[..class.len().min(64)].escape_bytes())
                    }
                    None => format!("entity {word}"),
                }
            }
            Type::Function => match self.function_info(Function::from_bits(word)) {
                _ if word == 0 => "null".into(),
                Some(info) => info.name.escape_bytes().to_string(),
                None => format!("bad function {word:#x}"),
            },
            Type::Field => match self.fields.at(word) {
                Some(field) => format!(".{}", field.name.escape_bytes()),
                None => format!("field {word}"),
            },
            Type::Variant if word == 0 => "0".into(),
            Type::Int => (word as i32).to_string(),
            Type::Uint => word.to_string(),
            Type::Int64 => self.interpret::<i64>(value).to_string(),
            Type::Uint64 => self.interpret::<u64>(value).to_string(),
            Type::Double => self.interpret::<Double>(value).0.to_string(),
            _ => format!("{word:#x}"),
        }
    }

    /// Gives `error` the stack and its values, unless an inner call already did.
    #[cold]
    pub(crate) fn traced(&self, error: Error) -> Result<()> {
        let is_new = error.stack().is_empty();
        self.core.traced(error).map_err(|mut error| {
            if is_new && !error.stack().is_empty() {
                error.0.values = self.core.memory.unnoticed(|| self.show_calls());
            }
            error
        })
    }

    fn show_calls(&self) -> String {
        let entities = ["self", "other"].into_iter().filter_map(|name| {
            let entity = Variant::of(self.load::<Entity>(self.global(name)?));
            Some(format!("{name} = {}\n", self.show(Type::Entity, entity)))
        });
        let mut text = String::from_iter(entities);
        for call in self.calls().take(SHOWN_CALLS).filter(|it| !it.variables.is_empty()) {
            _ = writeln!(text, "{}:", call.location.function.escape_bytes());
            for Variable { name, kind, value, .. } in call.variables.iter().take(SHOWN_VARIABLES) {
                let value = self.show(*kind, *value);
                _ = writeln!(text, "  {} = {value}", name.escape_bytes());
            }
        }
        text
    }
}

impl Progs {
    /// The parameters and named locals of one of its [functions](Self::functions), each with 0 for its value.
    pub fn variables(&self, function: usize) -> Vec<Variable> {
        let Some(info) = self.functions().get(function) else { return Vec::new() };
        variables(self, info, &vec![Some(0); info.locals.len().min(1 << 16)])
    }
}

fn variables(progs: &Progs, info: &FunctionInfo, locals: &[Option<u32>]) -> Vec<Variable> {
    let is_named = |it: &&Definition| info.locals.contains(&it.offset) && it.is_named();
    let mut named = Vec::from_iter(progs.globals().iter().filter(is_named));
    named.sort_by_key(|it| (it.offset, it.kind != Type::Vector));
    // Functions that share their locals have several names for one word, and nothing tells whose.
    let is_shared = named
        .windows(2)
        .any(|pair| pair[0].offset == pair[1].offset && !pair[1].name.starts_with(&pair[0].name));
    let at = |word: u32| {
        let found = named.get(named.partition_point(|it| it.offset < word));
        found.filter(|it| it.offset == word && !is_shared)
    };

    let (mut all, mut word, mut sizes) = (Vec::new(), 0, info.parameter_sizes().iter().zip(0..));
    while word < locals.len() {
        let (parameter, definition) = (sizes.next(), at(info.locals.start + word as u32));
        let size = parameter.map(|(&size, _)| size.into());
        let size = size.or(definition.map(|it| it.kind.words() as usize)).unwrap_or(1);
        let words = &locals[word..(word + size).min(locals.len())];
        word += if parameter.is_some() { size } else { size.max(1) };
        let bits = |index| words.get(index).copied().unwrap_or(Some(0));
        let (Some(x), Some(y), Some(z)) = (bits(0), bits(1), bits(2)) else { continue };
        let value = Variant([x, y, z]);
        let (name, kind) = match (definition, parameter) {
            (Some(it), _) => (it.name.clone(), it.kind),
            (None, Some((_, number))) => (format!("arg{number}").into(), guess(size, value)),
            (None, None) => continue,
        };
        all.push(Variable { name, kind, value, is_parameter: parameter.is_some() });
    }
    all
}

/// Entities, functions and most strings are small integers, which no game uses as floats.
fn guess(words: usize, value: Variant) -> Type {
    match f32::from_bits(value.0[0]).abs() {
        _ if words == 3 => Type::Vector,
        // It may be anything.
        0.0 => Type::Variant,
        1e-12..1e12 => Type::Float,
        _ => Type::Int,
    }
}
