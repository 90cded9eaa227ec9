//! Runs [`qs_fuzz::targets::client`].
#![cfg_attr(fuzzing, no_main)]

qs_fuzz::target!(client);
