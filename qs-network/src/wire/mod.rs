//! The server's end of FTE's QuakeWorld protocol, with no socket and no clock.
//!
//! An [`Endpoint`] takes datagrams, gives [`Event`]s, and queues datagrams to send. It runs the
//! handshake, the channel, the signon and downloads itself, and keeps each sender within its limits.
//!
//! ```
//! use std::time::Duration;
//! use qs_network::wire::{Endpoint, Event, Status};
//!
//! let (now, browser) = (Duration::ZERO, "192.0.2.7:27001".parse()?);
//! let mut endpoint = Endpoint::new(0x5ec2e7);
//! endpoint.handle(now, browser, b"\xff\xff\xff\xffstatus\n");
//!
//! let Some(Event::Query(query)) = endpoint.poll_event() else { panic!() };
//! let mut status = Status::default();
//! status.info.push(("map".into(), "e1m1".into()));
//! endpoint.answer(now, &query, &status);
//! assert_eq!(endpoint.poll_transmit(), Some((browser, &b"\xff\xff\xff\xffn\\map\\e1m1\n\0"[..])));
//! # Ok::<(), std::net::AddrParseError>(())
//! ```

// Each of these depends only on those after it: endpoint, connection, event, outside, state, the rest.
mod allowance;
mod connection;
mod endpoint;
mod event;
mod limits;
mod outside;
mod state;
mod write;

pub use connection::{Connection, Frame, Movement, Rates, Refusal, Signon};
pub use endpoint::{Counters, Endpoint};
pub use event::{Action, Argument, Event, Parting, UserCommand};
pub use outside::{Applicant, Pairs, PlayerStatus, Query, Rcon, Status};
pub use state::{Looks, Motion, RenderFlags, Solid, Stat};
