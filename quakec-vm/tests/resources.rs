//! Counts allocations and threads, which takes a program of its own.

#[allow(dead_code)]
#[path = "machine/assembler.rs"]
mod assembler;
#[allow(dead_code)]
#[path = "machine/rig.rs"]
mod rig;

use quakec_vm::{Config, Jit};
use rig::{Rig, progs};

#[test]
fn steady_calls_allocate_nothing() {
    [Jit::Off, Jit::Early, Jit::Always].into_iter().for_each(check_steady_calls);
}

fn check_steady_calls(jit: Jit) {
    let progs = progs(
        r#".float health; .string message
        fn leaf x; RETURN x
        fn main / p; CALL1H leaf 1; CALL2H invoke leaf 2; RAND0 #0 #0 p; STOREF_F #0 health p
        CALL2H strcat "some" "text"; ADDRESS #0 message p; STOREP_S ret p"#,
    );
    let mut rig = Rig::with(progs, &Config::default().jit(jit));
    let (main, health) = (rig.vm.function("main").unwrap(), rig.vm.field::<f32>("health").unwrap());
    let watch = rig.vm.watch().unwrap();
    rig.vm.watch_field(watch, health);
    // Long enough for several collections.
    let mut frames = || {
        for _ in 0..30_000 {
            rig.vm.call(&mut rig.witness, main, ()).unwrap();
            assert!(rig.vm.take_written(watch).is_some());
        }
    };
    frames();
    assert_eq!(allocation_counter::measure(frames).count_total, 0);
}

/// An allocator that zeroes by hand would touch every byte of them.
#[test]
fn entities_and_the_heap_do_not_come_from_the_allocator() {
    let counted = allocation_counter::measure(|| drop(Rig::new("fn main")));
    assert!(counted.bytes_max < 4 << 20, "{counted:?}");
}

/// The compiler's threads that have not begun to exit.
#[cfg(all(feature = "jit", target_os = "linux"))]
fn compiler_threads() -> usize {
    const EXITING: u32 = 4;
    let tasks = std::fs::read_dir("/proc/self/task").unwrap().flatten();
    let states = tasks.filter_map(|task| std::fs::read_to_string(task.path().join("stat")).ok());
    let flags =
        |state: String| state.split_once("(quakec-jit) ")?.1.split(' ').nth(6)?.parse().ok();
    states.filter_map(flags).filter(|flags: &u32| flags & EXITING == 0).count()
}

#[test]
#[cfg(all(feature = "jit", target_os = "linux"))]
fn the_compilers_thread_ends_with_its_machine_even_under_compiled_code() {
    use quakec_vm::Vm;
    use rig::Witness;

    for is_replaced in [false, true].repeat(5) {
        let mut table = rig::builtins();
        table.add(0, "count", move |vm: &mut Vm<Witness>, _: &mut Witness, is_last: f32| {
            if is_last != 0.0 {
                *vm = Rig::new("").vm;
            }
        });
        let source =
            "fn main last / i t; again:; ADD_F i 1 i; LT_F i 999 t; IF t >again; CALL1H count last";
        let vm = Vm::new(progs(source), table, &Config::default()).unwrap();
        let mut rig = Rig { vm, witness: Witness::default() };
        while rig.vm.compiled_functions() == 0 {
            rig.call("main", &[Default::default()]).unwrap();
        }
        assert_eq!(compiler_threads(), 1);
        if is_replaced {
            // The new machine has no call to go on with.
            rig.call("main", &[quakec_vm::Variant::of(1f32)]).unwrap_err();
        } else {
            drop(rig);
        }
        assert_eq!(compiler_threads(), 0);
    }
}
