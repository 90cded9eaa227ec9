//! What the host can pass to QuakeC.

use crate::{Error, Function, Host, Result, Type, Value, Variant, Vm, to_int};

const MAX_ARGUMENTS: usize = 8;

#[expect(unnameable_types, reason = "it seals a trait")]
mod sealed {
    use crate::{Function, Host, Result, Vm};

    pub trait Place {
        /// Fills the parameter slots for a call of `function`, and gives how many.
        fn place<H: Host>(self, vm: &mut Vm<H>, function: Function) -> Result<usize>;
    }
}

/// The arguments of a call: a tuple of up to eight [`Value`]s, or a slice of as many [`Variant`]s.
/// The trait is sealed.
///
/// As in QuakeC, an int is converted for a parameter that the program's file defines as a `float`,
/// and a float for an `int`. The words of a `Variant` go as they are.
pub trait Arguments: sealed::Place {}

impl<T: sealed::Place> Arguments for T {}

impl sealed::Place for &[Variant] {
    #[inline]
    fn place<H: Host>(self, vm: &mut Vm<H>, _: Function) -> Result<usize> {
        if self.len() > MAX_ARGUMENTS {
            return Err(Error::limit("arguments", MAX_ARGUMENTS));
        }
        self.iter().enumerate().for_each(|(index, &argument)| vm.set_argument(index, argument));
        Ok(self.len())
    }
}

#[inline]
fn converted<H: Host, T: Value>(vm: &Vm<H>, function: Function, index: usize, value: T) -> Variant {
    let words @ Variant([bits, ..]) = Variant::of(vm.live_or_null(value));
    if !matches!(T::TYPE, Type::Float | Type::Int | Type::Uint) {
        return words;
    }
    match (T::TYPE, vm.number_type(function, index)) {
        (Type::Int, Some(Type::Float)) => Variant::of(bits as i32 as f32),
        (Type::Uint, Some(Type::Float)) => Variant::of(bits as f32),
        (Type::Float, Some(Type::Int | Type::Uint)) => Variant::of(to_int(f32::from_bits(bits))),
        _ => words,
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
            #[allow(non_snake_case, unused_mut, unused_variables)]
            fn place<H: Host>(self, vm: &mut Vm<H>, function: Function) -> Result<usize> {
                let (($($name,)*), mut count) = (self, 0);
                $(
                    let argument = converted(vm, function, count, $name);
                    vm.set_argument(count, argument);
                    count += 1;
                )*
                Ok(count)
            }
        }
    };
}

tuples!(A B C D E F G I);
