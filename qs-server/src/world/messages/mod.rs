//! What players are sent.

mod looks;
mod netquake;
mod prints;
mod routing;
mod shown;
mod signon;
mod sound;
mod writer;

pub(crate) use netquake::Translation;
pub(crate) use prints::PrintLevel;
pub(crate) use routing::{Audience, Destination, Pending};
pub(crate) use shown::Shown;
pub(crate) use signon::Signon;
pub(crate) use sound::{Sound, SoundFlags};
pub(crate) use writer::{Writer, svc};
