//! Runs [`qs_fuzz::targets::program`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(program);
