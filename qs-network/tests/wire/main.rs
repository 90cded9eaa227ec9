//! The protocol, between an endpoint and clients written from its description, with no sockets.

mod channel;
mod client;
mod downloads;
mod game;
mod hostile;
mod joining;
mod layouts;
mod limits;
mod loss;
mod outside;
mod playing;
mod scene;
