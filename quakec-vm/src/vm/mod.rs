//! A machine with its builtins: what the host calls QuakeC through.

mod arguments;
mod builtins;
mod call;
mod convert;

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crate::exec::Event;
use crate::{
    Cause, Config, Error, Function, Machine, Program, Progs, Result, Thread, Type, Value, Variant,
    Warning,
};
pub use arguments::Arguments;
pub use builtins::{Builtin, Builtins};
use call::Call;
pub use convert::{IntoBuiltin, Parameter, Rest, Returned, Signature};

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
///
/// It can be sent to another thread, but not shared between threads. If a builtin panics, the panic
/// reaches the host's call, and the machine is fit only to be dropped.
#[doc(alias("progfuncs_t", "prvm_prog_t"))]
pub struct Vm<H> {
    machine: Machine,
    pub(crate) builtins: Arc<Builtins<H>>,
    /// The same table, for a call to hold while builtins borrow the machine. Taking it is cheaper
    /// than counting a reference.
    spare: Option<Arc<Builtins<H>>>,
    /// For each function of each program, the builtin that it is bound to.
    bindings: Vec<Box<[Option<u32>]>>,
    /// How many arguments each of the main program's functions reads, packed for the host's calls.
    parameter_counts: Box<[u8]>,
}

impl<H> fmt::Debug for Vm<H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vm").field("machine", &self.machine).finish_non_exhaustive()
    }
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
    ///
    /// # Errors
    ///
    /// If the program and the limits of `config` need more than 2 GiB of address space, or the
    /// system will not reserve it.
    pub fn new(
        progs: impl Into<Arc<Progs>>,
        builtins: impl Into<Arc<Builtins<H>>>,
        config: &Config,
    ) -> Result<Self> {
        let (mut machine, builtins) = (Machine::new(progs.into(), config)?, builtins.into());
        let bindings = builtins.bind(machine.progs());
        machine.core.start_jit(config, builtins.intrinsics(&bindings));
        Ok(Self::of(machine, builtins, bindings))
    }

    /// Gives what [`new`](Self::new) would, and sooner if `progs` is the very `Arc` that this
    /// machine has and `config` differs only in its seed. The new one then starts with this one's
    /// translated and compiled code, as a game's next level should.
    ///
    /// With the same `progs` it also has the [answers](Machine::keep_answer), which the host must
    /// go on keeping up to date.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn renew(
        self,
        progs: impl Into<Arc<Progs>>,
        builtins: impl Into<Arc<Builtins<H>>>,
        config: &Config,
    ) -> Result<Self> {
        let (progs, builtins, mut machine) = (progs.into(), builtins.into(), self.machine);
        let is_same = Arc::ptr_eq(&progs, machine.progs());
        let bindings = builtins.bind(&progs);
        let answers = std::mem::take(&mut machine.core.answers);
        let mut vm = if is_same
            && !machine.is_running()
            && machine.config.clone().seed(config.seed) == *config
            && machine.core.can_keep_code(&builtins.intrinsics(&bindings))
        {
            Self::of(machine.renew(config)?, builtins, bindings)
        } else {
            drop(machine);
            Self::new(progs, builtins, config)?
        };
        if is_same {
            vm.core.answers = answers;
        }
        Ok(vm)
    }

    fn of(machine: Machine, builtins: Arc<Builtins<H>>, bindings: Box<[Option<u32>]>) -> Self {
        let functions = (0..bindings.len() as u32).map(Function::from_bits);
        let bindings = vec![bindings];
        let mut vm = Self { machine, builtins, spare: None, bindings, parameter_counts: [].into() };
        vm.parameter_counts = functions.map(|it| vm.parameter_count(it) as u8).collect();
        vm
    }

    /// Loads another program, which may be done from a builtin.
    ///
    /// The programs have one set of entities. Fields are matched by name, and new ones need
    /// [`Config::spare_field_words`]. A global is the same as an earlier program's of its name and
    /// type if it is among `shared` or either marks it as shared. FTE's server names `self`,
    /// `other` and `time`.
    ///
    /// # Errors
    ///
    /// If the program lacks the definitions of its strings, or there is no room for it or its
    /// fields. Nothing has then changed.
    #[doc(alias = "AddProgs")]
    pub fn add_progs(&mut self, progs: impl Into<Arc<Progs>>, shared: &[&str]) -> Result<Program> {
        let progs = progs.into();
        let program = self.machine.add_program(Arc::clone(&progs), shared)?;
        self.bindings.push(self.builtins.bind(&progs));
        Ok(program)
    }

    /// Binds the names and builtins of an added program that a snapshot has put in memory.
    #[cfg(feature = "snapshots")]
    pub(crate) fn bind_restored(&mut self, progs: &Progs) {
        self.machine.symbols.push(crate::machine::Symbols::new(progs));
        self.bindings.push(self.builtins.bind(progs));
    }

    /// The builtins that the host offers.
    pub fn builtins(&self) -> &Builtins<H> {
        &self.builtins
    }

    /// Whether a call of `function` would reach code: a body, or a builtin that is implemented.
    pub fn is_callable(&self, function: Function) -> bool {
        let has_body = self.function_info(function).is_some_and(|info| info.builtin().is_none());
        !function.is_null() && (has_body || self.binding(function).is_some())
    }

    /// Calls a function with a tuple or slice of up to eight arguments.
    /// [`returned`](Machine::returned) then gives its result. A parameter that is given no argument
    /// is zero.
    ///
    /// A builtin may call this too, up to [`Config::max_callback_stack_bytes`].
    ///
    /// # Errors
    ///
    /// Whatever stopped the program, with its stack. Every call that this one began has been
    /// unwound, so the machine can be used again. Also if there are more than eight arguments, or
    /// the host has used a string that was collected.
    #[inline(always)]
    #[doc(alias("PR_ExecuteProgram", "PRVM_ExecuteProgram"))]
    pub fn call(
        &mut self,
        host: &mut H,
        function: Function,
        arguments: impl Arguments,
    ) -> Result<()> {
        let count = arguments.place(self, function)?;
        let wanted = self.parameter_counts.get(function.to_bits() as usize);
        if wanted.is_none_or(|&wanted| usize::from(wanted) > count) {
            self.zero_arguments(function, count);
        }
        self.call_placed(host, function, count)
    }

    #[inline(never)]
    fn zero_arguments(&mut self, function: Function, given: usize) {
        for missing in given..self.parameter_count(function) {
            self.set_argument(missing, Variant::default());
        }
    }

    /// Runs a thread that [`capture`](Machine::capture) made, as one call from the host. The
    /// builtin that captured it returns `result`. A thread runs once.
    ///
    /// # Errors
    ///
    /// As for [`call`](Self::call), or if the thread has already ended.
    #[doc(alias = "PR_ResumeThread")]
    pub fn resume(&mut self, host: &mut H, thread: Thread, result: impl Value) -> Result<()> {
        let result = Variant::of(self.live_or_null(result));
        self.set_returned(result);
        self.open(Function::NULL, 0)?;
        let event = self.core.revive(thread).and_then(|()| {
            if self.core.tracing.is_on {
                self.after_revival();
            }
            self.core.resume()
        });
        self.complete(host, None, event)
    }

    /// Calls a function with what the parameter slots hold, as QuakeC does.
    #[inline(never)]
    pub(crate) fn call_placed(
        &mut self,
        host: &mut H,
        function: Function,
        arguments: usize,
    ) -> Result<()> {
        self.open(function, arguments)?;
        let event = self.core.start();
        self.complete(host, Some(function), event)
    }

    #[inline(always)]
    fn open(&mut self, function: Function, arguments: usize) -> Result<()> {
        if self.core.tracing.is_on {
            self.before_call();
        }
        self.core.open(function, arguments)
    }

    /// Takes an open call from its first event to its end.
    #[inline(always)]
    fn complete(
        &mut self,
        host: &mut H,
        called: Option<Function>,
        event: Result<Event>,
    ) -> Result<()> {
        let outcome = match event {
            Ok(Event::Returned) => Ok(()),
            Ok(event) => {
                let builtins = self.spare.take().unwrap_or_else(|| Arc::clone(&self.builtins));
                let outcome = Call { vm: self, host, builtins: &builtins }.complete(event);
                self.spare = Some(builtins);
                outcome
            }
            Err(error) => Err(error),
        };
        let outcome = outcome.or_else(|error| self.machine.traced(error));
        if self.core.tracing.is_on {
            self.after_call(called, outcome.as_ref().err());
        }
        self.core.finish();
        if !self.core.warnings.is_empty() {
            self.report_queued(host);
        }
        outcome
    }

    #[inline]
    fn binding(&self, function: Function) -> Option<u32> {
        *self.bindings.get(function.program().index())?.get(function.index())?
    }

    /// How many arguments a function reads, whether or not it is given them.
    fn parameter_count(&self, function: Function) -> usize {
        match self.function_info(function) {
            Some(info) if info.builtin().is_none() => info.parameter_sizes().len(),
            _ => self.signature(function).map_or(0, |signature| signature.required.len()),
        }
    }

    /// A parameter's type, as far as it is known and bears on numbers.
    fn number_type(&self, function: Function, parameter: usize) -> Option<Type> {
        match self.signature(function) {
            Some(it) => it.required.iter().chain(&it.optional).nth(parameter).copied(),
            None => {
                let info = self.function_info(function).filter(|info| info.builtin().is_none())?;
                self.symbols[function.program().index()].number_type(info, parameter)
            }
        }
    }

    fn signature(&self, function: Function) -> Option<&Signature> {
        Some(self.builtins.at(self.binding(function)?)?.signature())
    }

    /// Why a function with no entry and no binding cannot be called.
    #[cold]
    fn unbound(&self, function: Function) -> Error {
        let cause = match self.function_info(function).map(|info| (info.builtin(), &info.name)) {
            _ if function.is_null() => Cause::NullFunction,
            Some((Some(number), name)) => Cause::MissingBuiltin { number, name: name.clone() },
            Some((None, name)) => Cause::MalformedFunction(name.clone()),
            None => Cause::BadFunction(function.0),
        };
        cause.into()
    }

    #[cold]
    fn report_queued(&mut self, host: &mut H) {
        self.core.warnings.drain(..).for_each(|warning| host.warn(warning));
    }
}
