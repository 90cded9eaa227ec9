//! Runs [`qs_fuzz::targets::files`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(files);
