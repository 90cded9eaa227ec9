//! Runs [`qs_fuzz::targets::debugger`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(debugger);
