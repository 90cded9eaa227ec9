//! The two tables that declare messages: what each holds, and how a dialect lays that out.

use super::dialect::Dialect;
use super::forms::{Reader, Result, Writer};

/// Declares an enum of messages, each with the name that it displays under.
macro_rules! messages {
    (
        $(#[$meta:meta])*
        pub enum $type:ident $(<$life:lifetime>)? {
            $($(#[$doc:meta])* $name:literal $variant:ident $({ $($field:ident: $kind:ty),+ })?,)+
        }
    ) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq)]
        #[non_exhaustive]
        pub enum $type $(<$life>)? {
            $(
                $(#[$doc])*
                #[doc(alias = $name)]
                #[allow(missing_docs, reason = "a message's doc covers its fields")]
                $variant $({ $($field: $kind),+ })?,
            )+
        }

        impl $(<$life>)? $type $(<$life>)? {
            /// The name of every kind.
            pub const NAMES: &'static [&'static str] = &[$($name),+];

            /// Its name in id's or FTE's source.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant { .. } => $name,)+
                }
            }
        }

        impl $(<$life>)? std::fmt::Display for $type $(<$life>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.name())?;
                match self {
                    $(Self::$variant { $($($field),+)? } => {
                        $($(super::show::Show::field($field, stringify!($field), f)?;)+)?
                    })+
                }
                Ok(())
            }
        }
    };
}

/// The numbers and layouts of some messages of the type `T`.
pub(super) trait Layouts<'a, T> {
    fn has(message: &T, dialect: Dialect) -> bool;
    /// Gives whether a row fits the message. If none does, it writes nothing.
    fn write(message: &T, out: &mut Writer<'_>) -> bool;
    /// Reads what follows `number`, if a row has that number.
    fn read(number: u8, input: &mut Reader<'a>) -> Result<Option<T>>;
}

/// What QuakeWorld kept of NetQuake's protocol.
pub(super) struct Common;
#[derive(Clone)]
pub(super) struct QuakeWorld;
/// QuakeWorld's entities, without FTE's deltas.
pub(super) struct Classic;
pub(super) struct Mvd;
/// NetQuake's, which FitzQuake has too.
pub(super) struct NetQuake;
pub(super) struct FitzQuake;
/// What DarkPlaces kept of NetQuake's protocol, and QuakeWorld did not.
pub(super) struct NetQuakeFamily;
pub(super) struct DarkPlaces;

/// Makes an encoder and a decoder of the same rows.
///
/// A row is a number, a variant, and its fields in the order of the wire, each with its form. Fields
/// joined by `&` share one. After `;` come those that the layout lacks, with the values that they
/// decode to. The encoder takes the first row whose `if` holds.
macro_rules! layouts {
    (
        $table:ident for $type:ident $(<$life:lifetime>)? in $dialect:ident;
        $($number:tt $variant:ident {
            $($($field:ident)&+: $form:ident),* $(; $($absent:ident = $value:expr),+)?
        } $(if $guard:expr)?;)+
    ) => {
        #[allow(unused_variables, unused_parens, reason = "rows differ in what they use")]
        impl<'a> super::table::Layouts<'a, $type $(<$life>)?> for super::table::$table {
            fn has(message: &$type $(<$life>)?, $dialect: super::Dialect) -> bool {
                match *message {
                    $($type::$variant { $($($field,)+)* $($($absent,)+)? } $(if $guard)? => true,)+
                    _ => false,
                }
            }

            fn write(message: &$type $(<$life>)?, out: &mut super::Writer<'_>) -> bool {
                let $dialect = out.dialect();
                match *message {
                    $($type::$variant { $($($field,)+)* $($($absent,)+)? } $(if $guard)? => {
                        out.byte($number)$(.$form($($field),+))*;
                    })+
                    _ => return false,
                }
                true
            }

            fn read(
                number: u8,
                input: &mut super::Reader<'a>,
            ) -> super::forms::Result<Option<$type $(<$life>)?>> {
                Ok(Some(match number {
                    $($number => {
                        $(let ($($field),+) = input.$form()?;)*
                        $($(let $absent = $value;)+)?
                        $type::$variant { $($($field,)+)* $($($absent,)+)? }
                    })+
                    _ => return Ok(None),
                }))
            }
        }
    };
}

pub(super) use {layouts, messages};
