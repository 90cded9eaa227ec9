//! Both ends of the protocols of FTE, QuakeWorld, NetQuake and DarkPlaces, with no socket and no clock.
//!
//! An [`Endpoint`] is the server's end. It takes datagrams, gives [`Event`]s, and queues datagrams to
//! send. It runs the handshake, the netchan, the signon and downloads itself, and keeps each sender
//! within its limits. A [`Client`] is the other end, and a [`Harness`] joins the two for tests.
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

// Each of these depends only on those after it: harness, client, endpoint, connection, mvd, translate and
// signon, classic, event, connectionless, nq_netchan, netchan, state, the rest.
mod allowance;
mod classic;
mod client;
mod connection;
mod connectionless;
mod datagrams;
mod endpoint;
mod event;
mod harness;
mod limits;
mod links;
pub mod mvd;
mod netchan;
mod nq_netchan;
mod signon;
mod state;
mod translate;

pub use classic::classic_limits;
pub use client::{Client, ClientError, ClientOptions, ClientState, Handler, Phase, PlayerInfo};
pub use connection::{Connection, Frame, Rates};
pub use connectionless::{ConnectRequest, Pairs, PlayerStatus, Query, Rcon, RconRules, Status};
pub use datagrams::CONNECTIONLESS;
pub use endpoint::{Counters, Endpoint};
pub use event::{Action, DisconnectReason, Event, Speech};
pub use harness::{Harness, Host, Peer};
pub use links::{Flight, Link, Links};
pub use signon::Signon;

pub use crate::protocol::Stat;
