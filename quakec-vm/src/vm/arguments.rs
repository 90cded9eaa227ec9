//! What the host can pass to QuakeC.

use crate::{Machine, Value, Variant};

#[expect(unnameable_types, reason = "it seals a trait")]
mod sealed {
    pub trait Place {
        /// Fills the parameter slots, and gives how many.
        fn place(self, machine: &mut crate::Machine) -> usize;
    }
}

/// The arguments of a call: a tuple of [`Value`]s, or a slice of [`Variant`]s, of which only the
/// first eight count. The trait is sealed.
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
