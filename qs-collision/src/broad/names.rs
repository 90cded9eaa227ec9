//! How a caller names its boxes.

/// The caller's name for a box, such as an entity's number. Memory grows with the highest in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BoxId(pub u32);

/// A class of boxes that can be searched without the others, such as triggers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Group(pub u8);
