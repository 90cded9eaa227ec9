//! The table that binds a program's builtins to Rust functions.

use std::fmt;

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

use super::{IntoBuiltin, Signature, Vm};
use crate::exec::Intrinsic;
use crate::{Cause, Error, FunctionInfo, Progs, Result};

type Body<H> = Box<dyn Fn(&mut Vm<H>, &mut H) -> Result<()> + Send + Sync>;

/// One entry of [`Builtins`].
pub struct Builtin<H> {
    number: u32,
    name: &'static str,
    signature: Signature,
    body: Body<H>,
    pub(crate) intrinsic: Option<Intrinsic>,
}

impl<H> fmt::Debug for Builtin<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builtin")
            .field("number", &self.number)
            .field("name", &self.name)
            .field("signature", &self.signature)
            .finish_non_exhaustive()
    }
}

impl<H> Builtin<H> {
    /// Its number, or 0 if it can be bound only by name.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The name that binds it when a program declares it `= #0`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its QuakeC type.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    #[inline]
    pub(crate) fn call(&self, vm: &mut Vm<H>, host: &mut H) -> Result<()> {
        (self.body)(vm, host).map_err(|error| self.signed(error))
    }

    #[cold]
    fn signed(&self, mut error: Error) -> Error {
        if let Cause::Refused { builtin: unnamed @ "", .. } = &mut error.0.cause {
            *unnamed = self.name;
        }
        error
    }
}

/// The builtins that a host of type `H` offers. Many machines can share one table.
#[doc(alias = "pr_builtins")]
pub struct Builtins<H> {
    entries: Vec<Builtin<H>>,
    by_number: FxHashMap<u32, u32>,
    by_name: FxHashMap<&'static str, u32>,
}

impl<H> fmt::Debug for Builtins<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<H> Default for Builtins<H> {
    fn default() -> Self {
        Self { entries: Vec::new(), by_number: FxHashMap::default(), by_name: FxHashMap::default() }
    }
}

impl<H> Builtins<H> {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a builtin, in place of any with the same name. With `number` 0 it has only its name.
    /// Of several with one number, a program gets the one that it names, or else the last.
    /// One that replaces another also answers to that one's number.
    ///
    /// The function takes `&mut Vm<H>, &mut H`, or `&mut Machine`, or neither; then up to eight
    /// [`Parameter`](super::Parameter)s. It gives anything that is [`Returned`](super::Returned).
    pub fn add<Shape, F>(&mut self, number: u32, name: &'static str, function: F) -> &mut Self
    where
        F: IntoBuiltin<H, Shape>,
    {
        let body = Box::new(move |vm: &mut Vm<H>, host: &mut H| function.invoke(vm, host));
        self.insert(Builtin { number, name, signature: F::signature(), body, intrinsic: None })
    }

    /// Apart from `add`, which is compiled once for each builtin.
    #[inline(never)]
    fn insert(&mut self, builtin: Builtin<H>) -> &mut Self {
        let Builtin { number, name, .. } = builtin;
        let index = *self.by_name.entry(name).or_insert(self.entries.len() as u32);
        match self.entries.get_mut(index as usize) {
            Some(old) => *old = builtin,
            None => self.entries.push(builtin),
        }
        if number != 0 {
            self.by_number.insert(number, index);
        }
        self
    }

    /// Has the builtin called `name`, if there is one, answer to another name too, and to `number`
    /// unless that is 0.
    pub fn alias(&mut self, number: u32, other_name: &'static str, name: &str) -> &mut Self {
        if let Some(&index) = self.by_name.get(name) {
            self.by_name.insert(other_name, index);
            self.by_number.extend((number != 0).then_some((number, index)));
        }
        self
    }

    /// Has `number` stand for no builtin. The one that had it keeps its name.
    pub fn unbind(&mut self, number: u32) -> &mut Self {
        self.by_number.remove(&number);
        self
    }

    /// Removes the builtins that `keep` refuses, with their numbers and all their names.
    pub fn retain(&mut self, keep: impl Fn(&Builtin<H>) -> bool) -> &mut Self {
        let mut kept = 0..;
        let places: Vec<Option<u32>> =
            self.entries.iter().map(|it| keep(it).then(|| kept.next()).flatten()).collect();
        let moved = |index: &mut u32| places[*index as usize].map(|it| *index = it).is_some();
        self.by_number.retain(|_, index| moved(index));
        self.by_name.retain(|_, index| moved(index));
        self.entries.retain(keep);
        self
    }

    /// Lets compiled code do the work of a builtin that was added, until another replaces it.
    pub(crate) fn inline(&mut self, name: &str, intrinsic: Intrinsic) {
        self.entries[self.by_name[name] as usize].intrinsic = Some(intrinsic);
    }

    /// Lets compiled code take the result of the builtin called `name`, which has one string and gives
    /// a float, from the [answers](crate::Machine::keep_answer) that a machine keeps. For a string with
    /// an answer, the builtin must give that number and do nothing else. It holds until another
    /// builtin replaces this one.
    pub fn use_answers(&mut self, name: &str) -> &mut Self {
        if self.by_name.contains_key(name) {
            self.inline(name, Intrinsic::Answer);
        }
        self
    }

    /// The builtin with this name.
    pub fn named(&self, name: impl AsRef<[u8]>) -> Option<&Builtin<H>> {
        self.at(*self.by_name.get(name.as_ref().to_str().ok()?)?)
    }

    /// The builtin that a program's declaration binds to, by its number or its name.
    pub fn bound_to(&self, function: &FunctionInfo) -> Option<&Builtin<H>> {
        self.at(self.find(function)?)
    }

    /// Every builtin, in the order added.
    pub fn iter(&self) -> impl Iterator<Item = &Builtin<H>> {
        self.entries.iter()
    }

    #[inline]
    pub(crate) fn at(&self, index: u32) -> Option<&Builtin<H>> {
        self.entries.get(index as usize)
    }

    /// For each function, the index of its builtin.
    pub(crate) fn bind(&self, progs: &Progs) -> Box<[Option<u32>]> {
        let functions = progs.functions().iter().enumerate();
        functions.map(|(index, function)| self.find(function).filter(|_| index > 0)).collect()
    }

    /// What compiled code may do in place of calling each bound function.
    pub(crate) fn intrinsics(&self, bindings: &[Option<u32>]) -> Vec<Option<Intrinsic>> {
        bindings.iter().map(|&index| self.at(index?)?.intrinsic).collect()
    }

    fn find(&self, function: &FunctionInfo) -> Option<u32> {
        let number = function.builtin()?;
        let named = function.name.to_str().ok().and_then(|name| self.by_name.get(name));
        let agrees = |&&index: &&u32| number == 0 || self.entries[index as usize].number == number;
        named.filter(agrees).or_else(|| self.by_number.get(&number)).copied()
    }
}
