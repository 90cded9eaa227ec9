//! Visibility, rule by rule, against a plain reading, and on broken maps.

mod bad_maps;
mod equivalence;
mod large_maps;
mod map;
mod plain;
mod rules;
