//! [`Loan`]: the one [`Shared`] of a game, in whichever hands it is.

use std::ops::{Deref, DerefMut};

use super::Shared;

/// The game holds it between levels, and lends it to the current one. The other has none.
#[derive(Clone)]
pub(crate) struct Loan(Option<Shared>);

const LENT: &str = "only the current level, or between levels its game, has the console";

impl Loan {
    pub(crate) const NONE: Self = Self(None);

    /// Gives it to another holder.
    pub(crate) fn lend(&mut self) -> Self {
        Self(self.0.take())
    }

    pub(crate) fn get(&self) -> Option<&Shared> {
        self.0.as_ref()
    }

    pub(crate) fn get_mut(&mut self) -> Option<&mut Shared> {
        self.0.as_mut()
    }

    pub(crate) fn into_inner(self) -> Shared {
        self.0.expect(LENT)
    }
}

impl From<Shared> for Loan {
    fn from(shared: Shared) -> Self {
        Self(Some(shared))
    }
}

impl Deref for Loan {
    type Target = Shared;

    #[inline]
    fn deref(&self) -> &Shared {
        self.get().expect(LENT)
    }
}

impl DerefMut for Loan {
    #[inline]
    fn deref_mut(&mut self) -> &mut Shared {
        self.get_mut().expect(LENT)
    }
}
