//! Makes a builtin of a typed Rust function.

use std::ops::Range;

use bstr::BString;

use super::Vm;
use crate::memory::DeferredFault;
use crate::text::check_size;
use crate::{Machine, Result, Str, Type, Value, Variant};

/// A builtin's QuakeC type, worked out from its Rust type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// The result's type.
    pub result: Type,
    /// The parameters that must be given.
    pub required: Vec<Type>,
    /// Those that may follow.
    pub optional: Vec<Type>,
    /// Whether any more may follow.
    pub variadic: bool,
}

/// What a builtin can take: a [`Value`], an `Option` of one, or last of all a [`Rest`].
///
/// A required argument that the program leaves out reads as whatever its slot holds.
pub trait Parameter: sealed::Take {}

impl<T: sealed::Take> Parameter for T {}

/// What a builtin can give: nothing, a [`Value`], a `bool` (as a float), text (as a temporary
/// string), an `Option` of one of those (`None` is zero or null), or a [`Result`] of any.
pub trait Returned: sealed::Give {}

impl<T: sealed::Give> Returned for T {}

/// A function that [`Builtins::add`](super::Builtins::add) accepts. `Shape` is inferred.
pub trait IntoBuiltin<H, Shape>: sealed::Invoke<H, Shape> {}

impl<H, Shape, F: sealed::Invoke<H, Shape>> IntoBuiltin<H, Shape> for F {}

#[expect(unnameable_types, reason = "it seals a trait")]
mod sealed {
    use super::{Machine, Result, Signature, Type, Vm};

    pub trait Take {
        fn describe(signature: &mut Signature);
        fn take(machine: &Machine, index: usize) -> Self;
    }

    pub trait Give {
        const TYPE: Type;
        fn give(self, machine: &mut Machine) -> Result<()>;
    }

    pub trait Invoke<H, Shape>: Send + Sync + 'static {
        fn signature() -> Signature;
        fn invoke(&self, vm: &mut Vm<H>, host: &mut H) -> Result<()>;
    }

    #[derive(Debug)]
    pub struct Pure;
    #[derive(Debug)]
    pub struct WithMachine;
    #[derive(Debug)]
    pub struct WithHost;
}

use sealed::{Give, Invoke, Pure, Take, WithHost, WithMachine};

/// The remaining arguments of a variadic builtin. A call back into QuakeC overwrites them, and to read
/// them after one stops the program.
#[derive(Clone, Copy, Debug)]
pub struct Rest {
    first: usize,
    end: usize,
    calls_opened: u32,
}

impl Rest {
    /// Their places, for [`Machine::argument`].
    #[inline]
    pub fn indices(self) -> Range<usize> {
        self.first..self.end.max(self.first)
    }

    /// Their values, all read as one type.
    #[inline]
    pub fn values<T: Value>(self, machine: &Machine) -> impl Iterator<Item = T> {
        if self.calls_opened != machine.core.calls_opened {
            machine.core.memory.note(DeferredFault::Overwritten);
        }
        self.indices().map(|index| machine.argument(index))
    }

    /// Appends their text, reading each as a string, and [spends](Machine::spend_bytes) on it.
    ///
    /// # Errors
    ///
    /// If their text is over 16 MiB in all.
    #[inline]
    pub fn append_text(self, machine: &Machine, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        for string in self.values::<Str>(machine) {
            let text = machine.text(string);
            check_size(out.len() - start + text.len())?;
            out.extend_from_slice(text);
        }
        machine.spend_bytes(out.len() - start);
        Ok(())
    }

    /// Their text joined, as [`append_text`](Self::append_text) gives it.
    ///
    /// # Errors
    ///
    /// If it is over 16 MiB.
    #[doc(alias = "PF_VarString")]
    pub fn text(self, machine: &Machine) -> Result<BString> {
        let mut text = Vec::new();
        self.append_text(machine, &mut text)?;
        Ok(text.into())
    }
}

impl<T: Value> Take for T {
    fn describe(signature: &mut Signature) {
        signature.required.push(T::TYPE);
    }

    #[inline]
    fn take(machine: &Machine, index: usize) -> Self {
        machine.argument(index)
    }
}

impl<T: Value> Take for Option<T> {
    fn describe(signature: &mut Signature) {
        signature.optional.push(T::TYPE);
    }

    #[inline]
    fn take(machine: &Machine, index: usize) -> Self {
        (index < machine.argument_count()).then(|| machine.argument(index))
    }
}

impl Take for Rest {
    fn describe(signature: &mut Signature) {
        signature.variadic = true;
    }

    #[inline]
    fn take(machine: &Machine, index: usize) -> Self {
        Self {
            first: index,
            end: machine.argument_count(),
            calls_opened: machine.core.calls_opened,
        }
    }
}

macro_rules! give {
    ($([$($generics:tt)*] $rust:ty, $kind:expr, |$value:pat_param, $machine:pat_param| $give:expr;)+) => {$(
        impl<$($generics)*> Give for $rust {
            const TYPE: Type = $kind;

            #[inline]
            fn give(self, $machine: &mut Machine) -> Result<()> {
                let $value = self;
                $give
            }
        }
    )+};
}

give! {
    [T: Value] T, T::TYPE, |value, machine| {
        machine.set_returned(value);
        Ok(())
    };
    [] (), Type::Void, |(), _| Ok(());
    [] bool, Type::Float, |truth, machine| f32::from(truth).give(machine);
    [] &'static str, Type::String, |text, machine| machine.new_string(text)?.give(machine);
    [] String, Type::String, |text, machine| machine.new_string(text)?.give(machine);
    [] Vec<u8>, Type::String, |text, machine| machine.new_string(text)?.give(machine);
    [] BString, Type::String, |text, machine| machine.new_string(text)?.give(machine);
    [T: Give] Result<T>, T::TYPE, |result, machine| result?.give(machine);
    [T: Give] Option<T>, T::TYPE, |option, machine| match option {
        Some(value) => value.give(machine),
        None => Variant::default().give(machine),
    };
}

macro_rules! shapes {
    ($($name:ident $index:literal)*) => {
        shapes!(@one Pure, [], |_host| |vm| [], $($name $index)*);
        shapes!(@one WithMachine, [&mut Machine,], |_host| |vm| [&mut **vm,], $($name $index)*);
        shapes!(@one WithHost, [&mut Vm<H>, &mut H,], |host| |vm| [&mut *vm, host,], $($name $index)*);
    };
    (@one $shape:ident, [$($context:tt)*], |$host:ident| |$vm:ident| [$($pass:tt)*], $($name:ident $index:literal)*) => {
        impl<H, Function, R: Give, $($name: Take),*> Invoke<H, ($shape, R, $($name),*)> for Function
        where
            Function: Fn($($context)* $($name),*) -> R + Send + Sync + 'static,
        {
            #[allow(unused_mut)]
            fn signature() -> Signature {
                let mut signature =
                    Signature { result: R::TYPE, required: vec![], optional: vec![], variadic: false };
                $($name::describe(&mut signature);)*
                signature
            }

            #[inline]
            #[allow(non_snake_case)]
            fn invoke(&self, $vm: &mut Vm<H>, $host: &mut H) -> Result<()> {
                $(let $name = $name::take($vm, $index);)*
                self($($pass)* $($name),*).give($vm)
            }
        }
    };
}

shapes!();
shapes!(A 0);
shapes!(A 0 B 1);
shapes!(A 0 B 1 C 2);
shapes!(A 0 B 1 C 2 D 3);
shapes!(A 0 B 1 C 2 D 3 E 4);
shapes!(A 0 B 1 C 2 D 3 E 4 F 5);
shapes!(A 0 B 1 C 2 D 3 E 4 F 5 G 6);
shapes!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 I 7);
