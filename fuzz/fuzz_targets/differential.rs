//! Runs [`qs_fuzz::targets::differential`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(differential);
