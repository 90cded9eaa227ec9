//! The client, against a server in the same process.

mod findings;
mod playing;
mod recordings;
mod skimming;
mod table;
mod untrusted;
mod wire;
