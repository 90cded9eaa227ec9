//! Runs [`qs_fuzz::targets::protocol`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(protocol);
