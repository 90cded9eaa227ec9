//! A machine with its builtins: what the host calls QuakeC through.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crate::exec::Event;
use crate::{
    Builtins, Cause, Config, Error, Function, Machine, Mistake, Progs, Result, Value, Variant,
    Warning,
};

/// The engine around a machine. Its builtins get it as their second argument.
pub trait Host {
    /// Reports a mistake that the program survived.
    fn warn(&mut self, warning: Warning);
}

/// A host for programs that need none. It drops warnings.
impl Host for () {
    fn warn(&mut self, _: Warning) {}
}

/// A [`Machine`], which it dereferences to, and the builtins that an `H` gives its program.
pub struct Vm<H> {
    machine: Machine,
    builtins: Arc<Builtins<H>>,
    /// For each function, the builtin that it is bound to.
    bindings: Vec<Option<u32>>,
}

impl<H> Deref for Vm<H> {
    type Target = Machine;

    #[inline]
    fn deref(&self) -> &Machine {
        &self.machine
    }
}

impl<H> DerefMut for Vm<H> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Machine {
        &mut self.machine
    }
}

impl<H: Host> Vm<H> {
    /// Verifies and translates a program, and gives it memory and the world entity.
    ///
    /// A builtin that the table lacks is an error only when it is called.
    pub fn new(
        progs: impl Into<Arc<Progs>>,
        builtins: impl Into<Arc<Builtins<H>>>,
        config: &Config,
    ) -> Result<Self> {
        let (machine, builtins) = (Machine::new(progs.into(), config)?, builtins.into());
        let bindings = (machine.progs().functions().iter().enumerate())
            .map(|(index, function)| builtins.bind(function).filter(|_| index > 0))
            .collect();
        Ok(Self { machine, builtins, bindings })
    }

    /// The builtins that the host offers.
    pub fn builtins(&self) -> &Builtins<H> {
        &self.builtins
    }

    /// Whether a call of `function` would reach code: a body, or a builtin that is implemented.
    pub fn is_callable(&self, function: Function) -> bool {
        let has_body = self.function_info(function).is_some_and(|info| info.builtin().is_none());
        !function.is_null() && (has_body || self.binding(function.0 as usize).is_some())
    }

    /// Calls a function with a tuple or slice of up to eight arguments.
    /// [`returned`](Machine::returned) then gives its result.
    ///
    /// A builtin may call this too. After an error every call that it began has been unwound, so
    /// the machine can be used again.
    #[inline]
    pub fn call(
        &mut self,
        host: &mut H,
        function: Function,
        arguments: impl Arguments,
    ) -> Result<()> {
        let count = arguments.place(self);
        self.call_placed(host, function, count)
    }

    fn call_placed(&mut self, host: &mut H, function: Function, arguments: usize) -> Result<()> {
        self.core.open(function, arguments)?;
        let outcome = match self.run(host) {
            Err(error) if *error.cause() == Cause::Abandoned => Ok(()),
            outcome => outcome.map_err(|error| self.core.traced(error)),
        };
        self.core.finish();
        self.report(host);
        outcome
    }

    #[inline]
    fn run(&mut self, host: &mut H) -> Result<()> {
        let mut event = self.core.start()?;
        if let Event::Returned = event {
            return Ok(());
        }
        // A builtin borrows the whole machine, so the table is held apart from it.
        let builtins = Arc::clone(&self.builtins);
        while let Event::Builtin(function) = event {
            self.report(host);
            let builtin = self.binding(function).and_then(|index| builtins.at(index));
            builtin.ok_or_else(|| self.unbound(function))?.call(self, host)?;
            event = self.core.resume()?;
        }
        Ok(())
    }

    #[inline]
    fn binding(&self, function: usize) -> Option<u32> {
        *self.bindings.get(function)?
    }

    /// Why a function with no entry and no binding cannot be called.
    #[cold]
    fn unbound(&self, function: usize) -> Error {
        let function = Function(function as u32);
        let cause = match self.function_info(function).map(|info| (info.builtin(), &info.name)) {
            _ if function.is_null() => Cause::NullFunction,
            Some((Some(number), name)) => Cause::MissingBuiltin { number, name: name.clone() },
            Some((None, name)) => Cause::MalformedFunction(name.clone()),
            None => Cause::BadFunction(function.0),
        };
        cause.into()
    }

    #[inline]
    fn report(&mut self, host: &mut H) {
        if self.core.memory.bad_string.get().is_some() || !self.core.warnings.is_empty() {
            self.report_queued(host);
        }
    }

    #[cold]
    fn report_queued(&mut self, host: &mut H) {
        if let Some(string) = self.core.memory.bad_string.take() {
            self.core.warn(Mistake::NoString(string));
        }
        self.core.warnings.drain(..).for_each(|warning| host.warn(warning));
    }
}

mod sealed {
    pub trait Place {
        /// Fills the parameter slots, and gives how many.
        fn place(self, machine: &mut crate::Machine) -> usize;
    }
}

/// The arguments of a call: a tuple of [`Value`]s, or a slice of [`Variant`]s.
pub trait Arguments: sealed::Place {}

impl<T: sealed::Place> Arguments for T {}

impl sealed::Place for &[Variant] {
    #[inline]
    fn place(self, machine: &mut Machine) -> usize {
        for (index, &argument) in self.iter().enumerate().take(8) {
            machine.core.memory.set(machine.parameter(index), argument);
        }
        self.len().min(8)
    }
}

macro_rules! tuples {
    () => { tuples!(@one); };
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
    (@one $($name:ident)*) => {
        impl<$($name: Value),*> sealed::Place for ($($name,)*) {
            #[inline]
            #[allow(non_snake_case)]
            fn place(self, machine: &mut Machine) -> usize {
                let ($($name,)*) = self;
                let arguments: &[Variant] = &[$(Variant::of($name)),*];
                arguments.place(machine)
            }
        }
    };
}

tuples!(A B C D E F G H);
