//! Runs [`qs_fuzz::targets::recording`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(recording);
