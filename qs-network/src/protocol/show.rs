//! How the fields of a message display.

use std::fmt::{Display, Formatter, Result};

use glam::Vec3;

pub(super) trait Show {
    fn show(&self, f: &mut Formatter<'_>) -> Result;

    fn field(&self, name: &str, f: &mut Formatter<'_>) -> Result {
        write!(f, " {name}=")?;
        self.show(f)
    }
}

macro_rules! plainly {
    ($($type:ty),+) => {
        $(impl Show for $type {
            fn show(&self, f: &mut Formatter<'_>) -> Result {
                Display::fmt(self, f)
            }
        })+
    };
}

plainly!(bool, u8, i8, u16, i16, u32, i32, f32, f64);

/// Shows a struct as its fields, with no name of its own.
macro_rules! show_fields {
    ($type:ty: $($field:ident),+) => {
        impl super::show::Show for $type {
            fn show(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $(super::show::Show::field(&self.$field, stringify!($field), f)?;)+
                Ok(())
            }

            fn field(&self, _: &str, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.show(f)
            }
        }
    };
}

pub(super) use show_fields;

impl Show for &[u8] {
    fn show(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "\"{}\"", self.escape_ascii())
    }
}

/// As QuakeC writes a vector.
impl<T: Display, const N: usize> Show for [T; N] {
    fn show(&self, f: &mut Formatter<'_>) -> Result {
        for (at, part) in self.iter().enumerate() {
            write!(f, "{}{part}", if at == 0 { '\'' } else { ' ' })?;
        }
        f.write_str("'")
    }
}

impl Show for Vec3 {
    fn show(&self, f: &mut Formatter<'_>) -> Result {
        self.to_array().show(f)
    }
}

impl<T: Show> Show for Option<T> {
    fn show(&self, f: &mut Formatter<'_>) -> Result {
        self.iter().try_for_each(|value| value.show(f))
    }

    fn field(&self, name: &str, f: &mut Formatter<'_>) -> Result {
        self.iter().try_for_each(|value| value.field(name, f))
    }
}

pub(super) fn list<T: Show>(items: impl IntoIterator<Item = T>, f: &mut Formatter<'_>) -> Result {
    f.write_str("[")?;
    for (at, item) in items.into_iter().enumerate() {
        f.write_str(if at == 0 { "" } else { ", " })?;
        item.show(f)?;
    }
    f.write_str("]")
}
