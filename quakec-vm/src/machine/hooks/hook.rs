//! What a tool implements to follow a running program.

use std::any::Any;

use crate::{Entity, Error, Field, Function, Global, Machine, Result, Value, Variant};

/// A tool that follows a running program: a debugger, a profiler or a count of coverage. Give it to
/// [`Machine::set_hook`].
///
/// | To hear of | Ask by | The program then |
/// | --- | --- | --- |
/// | An [`error`](Self::error) | | Runs at full speed |
/// | A [`sample`](Self::sample) of time | [`Machine::start_sampling`] | Runs at nearly full speed |
/// | A [`change`](Self::change) of a field | [`Machine::add_watchpoint`] | Is interpreted |
/// | A [`change`](Self::change) of a global | [`Machine::add_watchpoint`] | Runs a statement at a time |
/// | Each call, or each [`statement`](Self::statement) | [`trace`](Self::trace) | Runs a statement at a time |
///
/// A hook may read and write the machine, whose [`stack`](Machine::stack) says where the program is.
/// It cannot call QuakeC. One that only reads changes no result, warning or snapshot, and its work
/// does not count against the runaway budget.
///
/// ```
/// use quakec_vm::{Builtins, Config, Function, Hook, Machine, Progs, Result, Trace, Vm};
///
/// /// Counts the statements that run.
/// struct Counter(u64);
///
/// impl Hook for Counter {
///     fn trace(&self) -> Trace {
///         Trace::Statements
///     }
///
///     fn statement(&mut self, _: &mut Machine, _: Function, _: u32) -> Result<()> {
///         self.0 += 1;
///         Ok(())
///     }
/// }
///
/// let progs = Progs::parse(&std::fs::read("examples/blast.dat")?)?;
/// let mut builtins = Builtins::<()>::new();
/// builtins.add(62, "sqrt", f32::sqrt).add(1, "shout", || ());
/// let mut vm = Vm::new(progs, builtins, &Config::default())?;
/// let (blast, ogre) = (vm.function("blast").unwrap(), vm.add_entity()?);
///
/// vm.set_hook(Counter(0));
/// vm.call(&mut (), blast, (ogre, 3.0, 4.0))?;
/// assert!(vm.hook::<Counter>().unwrap().0 > 5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[expect(unused_variables, reason = "the names are for those who implement it")]
pub trait Hook: Any + Send {
    /// How closely it follows the program. The machine asks again whenever it has told the hook
    /// anything, and after [`Machine::with_hook`].
    #[doc(alias = "pr_trace")]
    fn trace(&self) -> Trace;

    /// A statement is about to run. `statement` is its index in the program of `function`, as in a
    /// [`Location`](crate::Location).
    ///
    /// # Errors
    ///
    /// An error stops the program here, as a builtin's does.
    fn statement(
        &mut self,
        machine: &mut Machine,
        function: Function,
        statement: u32,
    ) -> Result<()> {
        Ok(())
    }

    /// A function has been entered, or a builtin is about to run. Resuming a thread enters each of
    /// its functions again.
    #[doc(alias = "PR_EnterFunction")]
    fn enter(&mut self, machine: &mut Machine, function: Function) {}

    /// A function or builtin has returned, or has been cut short by an error or a sleep.
    #[doc(alias = "PR_LeaveFunction")]
    fn leave(&mut self, machine: &mut Machine, function: Function) {}

    /// The value at one of this hook's watchpoints has changed. The top of the stack is the statement
    /// that changed it, or that called the builtin that did. The stack is empty if the host did so
    /// between calls.
    ///
    /// A hook hears of the host's [`store`](Machine::store) to a global only at the next call or when
    /// the builtin returns. It does not hear of its own changes to fields.
    fn change(&mut self, machine: &mut Machine, change: &Change) {}

    /// The [clock](Machine::start_sampling) has moved on by `time` while the last of `stack` ran.
    /// The stack has builtins too, and its outermost call first. It is empty between calls.
    fn sample(&mut self, machine: &mut Machine, stack: &[Function], time: u64) {}

    /// An error is ending a call from the host, whose functions are still on the stack. If a builtin
    /// made that call and passes the error on, the hook hears of it again.
    fn error(&mut self, machine: &mut Machine, error: &Error) {}
}

/// How closely a [`Hook`] follows a program. Each takes in those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Trace {
    /// Only its watchpoints, samples and errors.
    Off,
    /// Each [`enter`](Hook::enter) and [`leave`](Hook::leave).
    Calls,
    /// Each [`statement`](Hook::statement).
    Statements,
}

/// A global, or a field of one entity, for [`Machine::add_watchpoint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Watchpoint {
    pub(crate) entity: Option<Entity>,
    /// The first word, within the entity or else in memory.
    pub(crate) offset: u32,
    pub(crate) words: u32,
}

impl Watchpoint {
    /// A field of an entity, which need not exist yet.
    pub fn field<T: Value>(entity: Entity, field: Field<T>) -> Self {
        Self { entity: Some(entity), offset: field.0, words: T::TYPE.words() }
    }

    /// A global.
    pub fn global<T: Value>(global: Global<T>) -> Self {
        Self { entity: None, offset: global.0, words: T::TYPE.words() }
    }

    /// The entity whose field it is. `None` for a global.
    pub fn entity(self) -> Option<Entity> {
        self.entity
    }
}

/// A change of the bits at a [`Watchpoint`]. [`Machine::interpret`] gives them a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// What has changed.
    pub watchpoint: Watchpoint,
    /// What it held.
    pub old: Variant,
    /// What it holds.
    pub new: Variant,
}
