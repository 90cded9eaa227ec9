//! Runs [`qs_fuzz::targets::builtins`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(builtins);
