//! Runs [`qs_fuzz::targets::map`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(map);
