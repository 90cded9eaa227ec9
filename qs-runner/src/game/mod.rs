//! The boundary: what a game implements, and the parts that it is given ready-made.

mod clock;
mod level;
mod levels;
mod lightstyles;
mod outbox;

pub use clock::{Clock, Tics};
pub use level::{Body, Level, Order, Precache};
pub(crate) use levels::ErrorOf;
pub use levels::{Arrival, Change, ChangeKind, Departure, Levels, LoadedGame, Origin, WholeGame};
pub use outbox::Outbox;
