//! Runs [`qs_fuzz::targets::hosting`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(hosting);
