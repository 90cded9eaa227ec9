//! A compiled program and its line numbers: parsed, listed, verified and run.

use std::hint::black_box;
use std::sync::{Arc, LazyLock};

use quakec_vm::{Builtins, Config, Jit, Progs, Vm, library};

use crate::assembler::{FORMATS, assemble};
use crate::fixtures::{self, DIVIDER, parts};
use crate::play::shown;
use crate::Target;

/// The input is `progs.dat`, `progs.lno`, and anything at all to ask for the JIT.
pub const TARGET: Target = Target { run, seeds };

pub(super) static LIBRARY: LazyLock<Arc<Builtins<()>>> = LazyLock::new(|| {
    let mut table = Builtins::new();
    library::register(&mut table);
    table.into()
});

pub(super) fn small() -> Config {
    Config::default().max_entities(8).runaway_budget(20_000).jit(Jit::Off)
}

fn run(input: &[u8]) {
    let [file, lines, jit] = parts(input);
    let Some(progs) = shown(Progs::parse(file)) else { return };
    let progs = Arc::new(progs.with_line_numbers(lines));
    black_box(progs.disassemble().to_string());
    progs.defects().for_each(|defect| assert!(!defect.to_string().is_empty()));
    for reference in progs.references() {
        _ = (reference.location(), reference.text_argument(0), reference.function_argument(0));
    }

    let config = small().spare_field_words(16).jit(if jit.is_empty() { Jit::Off } else { Jit::Always });
    let Some(mut vm) = shown(Vm::new(progs.clone(), LIBRARY.clone(), &config)) else { return };
    shown(vm.add_entity());
    let bodies = progs.functions().iter().filter(|function| function.builtin().is_none());
    for function in bodies.rev().take(6) {
        if let Some(function) = vm.function(&function.name) {
            shown(vm.call(&mut (), function, (1f32, 1i32)));
        }
    }
    shown(vm.add_progs(progs, &["self", "time"]));
}

fn seeds() -> Vec<Vec<u8>> {
    let assembly = assemble(
        "builtin strcat 115; import other; shared float time; .vector origin; pointer p = &time
        fn twice a; ADD_F a a a; RETURN a
        fn main e / t v:3; again:; CALL1H twice t; ADD_F ret 1 t; LT_F t 9 v; IF v >again
        CALL2H strcat \"a\" \"b\"; ADDRESS 1i origin p; STOREP_V v p; LOADP_F p 1i t",
    );
    let assembled = FORMATS.map(|format| [assembly.file(format), assembly.lno()].join(DIVIDER));
    let compiled = fixtures::all(&["conformance/vm", "conformance/vm-ext", "quakec-vm/examples"], "dat");
    let with_jit = assembled.clone().map(|seed| [&seed[..], b"jit"].join(DIVIDER));
    assembled.into_iter().chain(with_jit).chain(compiled).collect()
}
