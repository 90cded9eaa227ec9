//! Decides which entities each player of a Quake game is sent.
