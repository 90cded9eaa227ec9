//! Quake's network messages as values: [`Svc`] from the server, and [`Clc`] from the client.
//!
//! A message borrows its text and its lists, so neither encoding nor decoding allocates. A
//! [`Dialect`] gives it its number and its layout. It displays on one line, under the name that it
//! has in id's or FTE's source.
//!
//! ```
//! use qs_network::protocol::{Dialect, Svc};
//!
//! let mut bytes = Vec::new();
//! Svc::Print { level: 2, text: b"hello\n" }.encode(Dialect::FTE, &mut bytes);
//! Svc::SetAngle { angles: [0.0, 90.0, 0.0].into() }.encode(Dialect::FTE, &mut bytes);
//! bytes.extend([200, 1]);
//!
//! let lines: Vec<_> = Svc::decode_all(Dialect::FTE, &bytes).map(|it| it.to_string()).collect();
//! assert_eq!(lines, [
//!     r#"svc_print level=2 text="hello\n""#,
//!     "svc_setangle angles='0 90 0'",
//!     r#"opaque bytes="\xc8\x01""#,
//! ]);
//! ```

// A row of a `layouts!` table names a form for each field. A form is a method of `Writer` and one of
// `Reader` with the same name, and the two stand together.
mod animation;
mod checksum;
mod classic_entity;
mod clc;
mod client_data;
mod dialect;
mod download;
mod encoded;
mod entity_delta;
mod entity_frame;
mod entity_list;
mod entity_parts;
mod entity_state;
mod forms;
mod list;
mod netquake_data;
mod player_state;
mod pose;
mod request;
mod server_data;
mod show;
mod sound;
pub mod stat;
mod svc;
mod svc_layouts;
mod table;
mod temp_entity;
mod timed_move;

pub use animation::AnimationState;
pub(crate) use checksum::move_checksum;
pub use classic_entity::{ClassicDelta, ClassicState, PacketEntry};
pub use clc::{Clc, Cursor, UserCommand};
pub use client_data::ClientData;
pub use dialect::{Dialect, FRAG, Pext, Pext2, PextMvd, PextQs, Protocol};
pub use download::{CsqcFile, Download, Refusal, download_crc};
pub use encoded::Encoded;
pub use entity_delta::{EntityDelta, Fields};
pub use entity_frame::FrameEntry;
pub use entity_list::{EntityUpdate, Entry};
pub use entity_state::{EntityState, FieldValue, PredInfo, RenderFlags, Solid};
pub use forms::{DecodeError, Reader, Writer, angle_to_short, short_to_angle};
pub use list::{Item, List};
pub use netquake_data::BarStats;
pub use player_state::{MvdPlayer, PlayerFlags, PlayerState};
pub use pose::Pose;
pub use request::{Argument, Arguments};
pub use server_data::{MoveVars, ServerData};
pub use sound::Sound;
pub use stat::Stat;
pub use svc::{Precache, PrintLevel, Svc};
pub use temp_entity::TempEntity;
pub use timed_move::{Controls, Device, TimedCommand, TimedCommands};
