//! What stops a running program, and what it survives.

use std::fmt;

use bstr::{BStr, BString, ByteSlice};

/// The result of running QuakeC.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A fault that stopped the program, with the QuakeC stack at that moment.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}{}", .0.cause, .0.stack)]
pub struct Error(pub(crate) Box<Fault>);

#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub cause: Cause,
    pub stack: StackTrace,
    pub values: String,
}

impl Error {
    /// A builtin's refusal of what it was asked. The machine adds the builtin's name.
    #[cold]
    #[doc(alias("PR_RunError", "PR_BIError"))]
    pub fn refused(reason: impl fmt::Display) -> Self {
        Cause::Refused { builtin: "", reason: reason.to_string() }.into()
    }

    /// More of `what` was asked for than the `limit` allows.
    #[cold]
    pub fn limit(what: &'static str, limit: usize) -> Self {
        Cause::Limit { what, limit }.into()
    }

    /// What went wrong.
    pub fn cause(&self) -> &Cause {
        &self.0.cause
    }

    /// The calls in progress, innermost first. It is empty if no QuakeC was running.
    pub fn stack(&self) -> &[Location] {
        &self.0.stack.0
    }

    /// Lines that show `self`, `other`, and the [variables](crate::Call::variables) of the innermost
    /// calls. They are no part of the message, since they may hold anything that the game knew.
    pub fn values(&self) -> &str {
        &self.0.values
    }
}

impl From<Cause> for Error {
    #[cold]
    fn from(cause: Cause) -> Self {
        Self(Box::new(Fault { cause, stack: StackTrace::default(), values: String::new() }))
    }
}

/// Why a program stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The program called `error` with this text.
    #[error("{}", or_no_message(.0))]
    Program(BString),
    /// A builtin or the machine would not do as it was asked.
    #[error("{builtin}{}{reason}", if builtin.is_empty() { "" } else { ": " })]
    #[non_exhaustive]
    Refused {
        /// The builtin's name; empty if none was running.
        builtin: &'static str,
        /// Why not.
        reason: String,
    },
    /// A limit of size or count was passed.
    #[error("too many {what}: the limit is {limit}")]
    #[non_exhaustive]
    Limit {
        /// What there was too much of, in the plural.
        what: &'static str,
        /// The most that is allowed.
        limit: usize,
    },
    /// The program called a builtin that the host's table lacks.
    #[error("builtin #{number} `{name}` is not implemented")]
    MissingBuiltin {
        /// Its number, or 0 if it is bound by name.
        number: u32,
        /// The program's name for it.
        name: BString,
    },
    /// The program called the null function.
    #[error("call of a null function")]
    NullFunction,
    /// The program called this word, which names no function.
    #[error("call of invalid function {0:#x}")]
    BadFunction(u32),
    /// The program called a function that fails verification.
    #[error("function `{0}` has its code or its locals outside the program")]
    MalformedFunction(BString),
    /// This [budget](crate::Config::runaway_budget) was used up.
    #[error("runaway loop: more than {0} loops and calls without returning to the host")]
    Runaway(u32),
    /// QuakeC calls nested deeper than this.
    #[error("stack overflow: calls are nested more than {0} deep")]
    TooDeep(usize),
    /// Builtins that call back passed this [limit](crate::Config::max_callback_stack_bytes).
    #[error("stack overflow: builtins that call back have taken more than {0} bytes of stack")]
    CallbacksTooDeep(usize),
    /// A statement has an opcode that the machine does not run.
    #[error("unknown opcode {0}")]
    BadOpcode(u32),
    /// A statement with this opcode fails verification.
    #[error("{0} has an operand or a jump outside the program")]
    BadOperand(&'static str),
    /// The last statement neither returned nor jumped.
    #[error("execution ran past the last statement")]
    PastTheEnd,
    /// An index failed its bounds check.
    #[error("array index {0} is out of bounds")]
    BadIndex(i32),
    /// The program read at this address, which is outside memory.
    #[error("read through bad pointer {0:#x}")]
    BadRead(u32),
    /// The program wrote through null, or outside memory.
    #[error("write through {} pointer {address:#x}", if *address == 0 { "null" } else { "bad" })]
    #[non_exhaustive]
    BadWrite {
        /// Where it wrote.
        address: u32,
    },
    /// A `switch` on a string reached a range.
    #[error("a range of strings cannot be a case")]
    StringRange,
    /// `STATE` or its kin needs these globals or fields.
    #[error("the opcode needs `{0}`, which the program does not define")]
    Undefined(&'static str),
    /// The host used a [`Str`](crate::Str) that it had kept while nothing in the machine held it.
    #[error("the host used a temporary string after it was collected")]
    CollectedString,
    /// Not a fault: a builtin returns this to abandon the innermost call from the host, which
    /// then succeeds.
    #[error("the call was abandoned")]
    Abandoned,
}

/// A place in the program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The function's name.
    pub function: BString,
    /// Its source file; empty if the compiler left that out.
    pub file: BString,
    /// The source line, if the program has line numbers.
    pub line: Option<u32>,
    /// The statement's index, as the disassembler prints it.
    pub statement: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { function, file, line, statement } = self;
        match (file.is_empty(), line) {
            (false, Some(line)) => write!(f, "{function} ({file}:{line})"),
            (true, Some(line)) => write!(f, "{function} (line {line})"),
            (false, None) => write!(f, "{function} ({file}, statement {statement})"),
            (true, None) => write!(f, "{function} (statement {statement})"),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct StackTrace(pub Vec<Location>);

impl fmt::Display for StackTrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for run in self.0.chunk_by(|a, b| a == b) {
            write!(f, "\n  in {}", run[0])?;
            if run.len() > 1 {
                write!(f, ", {} times", run.len())?;
            }
        }
        Ok(())
    }
}

fn or_no_message(text: &[u8]) -> &BStr {
    match text.trim_ascii() {
        [] => "the program raised an error with no message".into(),
        _ => text.as_bstr(),
    }
}

/// A mistake that the program survives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Warning {
    /// What the program did.
    pub mistake: Mistake,
    /// Where, if that is known.
    pub location: Option<Location>,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.mistake)?;
        self.location.iter().try_for_each(|location| write!(f, " in {location}"))
    }
}

/// What a [`Warning`] is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Mistake {
    /// A store to a [protected](crate::Machine::protect) entity was skipped.
    #[error("assignment to `{field}` of read-only entity {entity}")]
    #[non_exhaustive]
    ReadOnly {
        /// The entity's number.
        entity: u32,
        /// The field's name, or else its offset.
        field: BString,
    },
    /// The program used this number as an entity.
    #[error("entity {0} does not exist")]
    NoEntity(u32),
    /// The program used this offset as a field.
    #[error("field {0} does not exist")]
    NoField(u32),
    /// The program used this word as a string.
    #[error("string {0:#x} does not exist")]
    NoString(u32),
    /// A pointer with this address strayed into the locals of a function that never takes their
    /// address. They read as zero, and a write to them was skipped.
    #[error("pointer {0:#x} strays into a function's locals")]
    StrayPointer(u32),
    /// So many other warnings came at once that the next are left out.
    #[error("more than {0} warnings at once: the rest are left out")]
    TooMany(usize),
    /// A builtin's own complaint.
    #[error("{0}")]
    Builtin(String),
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_result_is_one_word_wide() {
        assert_eq!(size_of::<super::Result<()>>(), size_of::<usize>());
    }
}
