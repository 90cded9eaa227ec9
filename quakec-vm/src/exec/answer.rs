//! [`Answer`]: a builtin's result that compiled code reads with no call.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// What a builtin such as `cvar` gives for one name. The host keeps it up to date, and its clones share
/// the number. See [`Builtins::use_answers`](crate::Builtins::use_answers).
#[derive(Clone, Debug)]
pub struct Answer(pub(crate) Arc<AtomicU32>);

impl Answer {
    /// An answer that is `value` until it is [set](Self::set).
    pub fn new(value: f32) -> Self {
        Self(Arc::new(AtomicU32::new(value.to_bits())))
    }

    /// The number.
    pub fn get(&self) -> f32 {
        f32::from_bits(self.0.load(Relaxed))
    }

    /// Changes the number. While it is NaN, the builtin is called.
    pub fn set(&self, value: f32) {
        self.0.store(value.to_bits(), Relaxed);
    }
}
