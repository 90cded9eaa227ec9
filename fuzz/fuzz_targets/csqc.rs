//! Runs [`qs_fuzz::targets::csqc`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(csqc);
