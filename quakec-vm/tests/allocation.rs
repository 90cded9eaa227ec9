//! Counts allocations, which takes a global allocator and so a program of its own.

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
