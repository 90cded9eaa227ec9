//! Runs [`qs_fuzz::targets::model`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(model);
