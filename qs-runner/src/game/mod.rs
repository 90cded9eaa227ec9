//! The boundary: what a game implements, and the parts that it is given ready-made.

mod change;
mod clock;
mod level;
mod levels;
mod lightstyles;
mod outbox;
mod server_data;

pub use change::{Change, ChangeKind};
pub use clock::{Clock, Tics};
pub use level::{Body, Level, Order, Precache};
pub use levels::{Arrival, Departure, ErrorOf, Levels, LoadedGame, Origin, WholeGame};
pub use outbox::Outbox;
pub(crate) use server_data::server_data;
