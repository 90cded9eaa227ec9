//! Which entities exist, where they are linked, and how a search finds them.

mod index;
mod keys;
mod link;
mod slots;
mod steps;

pub(crate) use index::{Index, Wanted, is_findable};
pub(crate) use keys::Key;
pub(crate) use link::{ALL_GROUPS, BODIES, BRUSHES, Space, TRIGGERS};
pub(crate) use slots::Entities;
pub(crate) use steps::Steps;
