//! Runs [`qs_fuzz::targets::save`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(save);
