//! Runs [`qs_fuzz::targets::library`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(library);
