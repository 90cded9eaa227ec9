//! A level on a clock, with its players and its changes.
//!
#![doc = include_str!("../README.md")]
#![warn(unreachable_pub)]
#![forbid(unsafe_code)]

// Each of these depends only on those after it: serve, driver, machine, game, value.
mod driver;
mod game;
mod machine;
#[cfg(feature = "wire")]
pub mod serve;
mod value;

pub use driver::{RecvError, RunnerThread, Subscription, VirtualClock};
pub use game::{
    Arrival, Body, Change, ChangeKind, Clock, Departure, ErrorOf, Level, Levels, LoadedGame, Order,
    Origin, Outbox, Precache, Tics, WholeGame,
};
pub use machine::{Options, Runner, Status};
pub use value::{
    Buttons, Command, Damage, Event, Handoff, Info, Input, LevelId, LightStyle, Message, Messages,
    Names, Packet, PlayerId, Request, ServerData, SetAngle, Snapshot, Stats, Text, Updates, Value,
};
pub use {bitflags, glam, qs_animation, qs_network};
