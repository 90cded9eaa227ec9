//! What stops a running program, and what it survives.

use std::fmt;

use bstr::BString;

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
}

impl Error {
    /// A builtin's refusal of what it was asked. The machine adds the builtin's name.
    #[cold]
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
}

impl From<Cause> for Error {
    #[cold]
    fn from(cause: Cause) -> Self {
        Self(Box::new(Fault { cause, stack: StackTrace::default() }))
    }
}

/// Why a program stopped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Cause {
    /// The program called `error` with this text.
    #[error("{0}")]
    Program(BString),
    #[error("{builtin}{}{reason}", if builtin.is_empty() { "" } else { ": " })]
    Refused { builtin: &'static str, reason: String },
    #[error("too many {what}: the limit is {limit}")]
    Limit { what: &'static str, limit: usize },
    #[error("builtin #{number} `{name}` is not implemented")]
    MissingBuiltin { number: u32, name: BString },
    #[error("call of a null function")]
    NullFunction,
    #[error("call of invalid function {0:#x}")]
    BadFunction(u32),
    #[error("function `{0}` has its code or its locals outside the program")]
    MalformedFunction(BString),
    #[error("runaway loop: more than {0} loops and calls without returning to the host")]
    Runaway(u32),
    #[error("stack overflow: calls are nested more than {0} deep")]
    TooDeep(usize),
    #[error("unknown opcode {0}")]
    BadOpcode(u32),
    #[error("{0} has an operand or a jump outside the program")]
    BadOperand(&'static str),
    #[error("execution ran past the last statement")]
    PastTheEnd,
    #[error("array index {0} is out of bounds")]
    BadIndex(i32),
    #[error("read through bad pointer {0:#x}")]
    BadRead(u32),
    #[error("write through {} pointer {address:#x}", if *address == 0 { "null" } else { "bad" })]
    BadWrite { address: u32 },
    #[error("a range of strings cannot be a case")]
    StringRange,
    #[error("the opcode needs `{0}`, which the program does not define")]
    Undefined(&'static str),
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
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Mistake {
    #[error("assignment to `{field}` of read-only entity {entity}")]
    ReadOnly { entity: u32, field: BString },
    #[error("entity {0} does not exist")]
    NoEntity(u32),
    #[error("field {0} does not exist")]
    NoField(u32),
    #[error("string {0:#x} does not exist")]
    NoString(u32),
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
