//! Runs [`qs_fuzz::targets::console`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(console);
