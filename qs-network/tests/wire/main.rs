//! The protocol, between an endpoint and its clients, with no sockets.

mod animation;
mod classic;
mod client;
mod connectionless;
mod csqc;
mod darkplaces;
mod downloads;
mod game;
mod hostile;
mod joining;
mod limits;
mod loss;
mod playing;
mod scene;
