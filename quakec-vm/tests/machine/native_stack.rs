//! The native stack stays shallow, whether or not the build turns calls into jumps.

use quakec_vm::{Cause, Config, Function, Jit, Vm};

use crate::rig::{Rig, Witness, builtins, progs};

/// An unoptimised build takes a native frame for each statement of one block.
fn run_on_a_small_stack(source: &str) -> String {
    let mut rig = Rig::new(source);
    let thread = std::thread::Builder::new().stack_size(768 << 10);
    thread.spawn(move || rig.run("main")).unwrap().join().unwrap()
}

#[test]
fn a_long_function_does_not_grow_the_native_stack() {
    let body = "ADD_F x 1 x; IF x #1;".repeat(60_000);
    assert_eq!(run_on_a_small_stack(&format!("fn main / x; {body} CALL1H log x")), "60000");
}

#[test]
fn a_long_loop_of_calls_does_not_grow_the_native_stack() {
    let source = "fn next x; ADD_F x 1 x; RETURN x
        fn main / i t; again:; CALL1H next i; STORE_F ret i; LT_F i 300000 t; IF t >again
        CALL1H log i";
    assert_eq!(run_on_a_small_stack(source), "300000");
}

#[test]
fn endless_callbacks_from_a_large_builtin_fit_a_thread_of_two_megabytes() {
    for jit in [Jit::Off, Jit::Always] {
        let mut table = builtins();
        table.add(0, "invoke", |vm: &mut Vm<Witness>, host: &mut Witness, function: Function| {
            let mut room = [0_u8; 6 << 10];
            std::hint::black_box(&mut room);
            vm.call(host, function, ()).inspect(|()| _ = std::hint::black_box(&room))
        });
        let source = format!("fn main / x; {} CALL1H invoke main", "ADD_F x 1 x;".repeat(600));
        let vm = Vm::new(progs(&source), table, &Config::default().jit(jit)).unwrap();
        let run = move || Rig { vm, witness: Witness::default() }.call("main", &[]);
        let outcome = std::thread::Builder::new().stack_size(2_000_000).spawn(run).unwrap().join();
        assert_eq!(*outcome.unwrap().unwrap_err().cause(), Cause::CallbacksTooDeep(1280 << 10));
    }
}
