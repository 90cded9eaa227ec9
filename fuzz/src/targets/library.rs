//! The builtins that need no world, with their parsers of formats, tokens, numbers and JSON.

use std::sync::Arc;

use quakec_vm::{Progs, Vm};

use super::program::{LIBRARY, small};
use crate::play::shown;
use crate::{Target, calls};

/// The input is a list of calls. What they leave must come back from a snapshot.
pub const TARGET: Target =
    Target { run, seeds: || calls::seeds(&["conformance/builtins", "conformance/vm-ext"], "") };

fn run(input: &[u8]) {
    let Some(progs) = shown(Progs::parse(&calls::program(input, true))) else { return };
    let (progs, config) = (Arc::new(progs), small().max_heap_bytes(1 << 20));
    let mut vm = Vm::new(progs.clone(), LIBRARY.clone(), &config).unwrap();
    vm.add_entity().unwrap();
    let lines: Vec<_> = (0..).map_while(|line| vm.function(format!("line{line}"))).collect();
    for line in lines {
        shown(vm.call(&mut (), line, ()));
    }
    let snapshot = vm.snapshot().unwrap();
    let restored = Vm::restore(&snapshot, &[progs], LIBRARY.clone(), &config).unwrap();
    assert!(restored.snapshot().unwrap() == snapshot, "the restored machine differs");
}
