//! Delivery, rule by rule, and against a plain reading of all the rules at once.

mod allocation;
mod callbacks;
mod equivalence;
mod frame;
mod game;
mod grid;
mod limits;
mod plain;
mod remote;
mod scene;
mod sight;
