//! Sampling counts every call, and charges the clock to the calls in progress.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use quakec_vm::{Config, Function, Hook, Jit, Machine, Trace, Vm};

use crate::rig::{Rig, Witness, builtins, progs};

const SOURCE: &str = "builtin tick 0
    fn half x; MUL_F x 0.5 x; CALL1H floor x; RETURN ret
    fn callback; CALL1H tick 5i
    fn main / i t; STORE_F 0 i
    again:; CALL1H half i; CALL1H tick 1i; ADD_F i 1 i; LT_F i 300 t; IF t >again
    CALL1H invoke callback";

struct Times(Trace, BTreeMap<Vec<Function>, u64>);

impl Hook for Times {
    fn trace(&self) -> Trace {
        self.0
    }

    fn sample(&mut self, _: &mut Machine, stack: &[Function], time: u64) {
        *self.1.entry(stack.to_vec()).or_default() += time;
    }
}

fn profile(jit: Jit, trace: Trace) -> String {
    let (clock, mut table) = (Arc::new(AtomicU64::new(40)), builtins());
    let hand = Arc::clone(&clock);
    table.add(0, "tick", move |by: i32| _ = hand.fetch_add(by as u64, Ordering::Relaxed));
    let vm = Vm::new(progs(SOURCE), table, &Config::default().jit(jit)).unwrap();
    let mut rig = Rig { vm, witness: Witness::default() };
    rig.run("main");
    rig.vm.set_hook(Times(trace, BTreeMap::new()));
    rig.vm.start_sampling(Arc::clone(&clock));
    clock.fetch_add(7, Ordering::Relaxed);
    rig.run("main");
    let calls = rig.vm.stop_sampling();
    rig.run("main");
    assert_eq!(rig.vm.stop_sampling(), []);

    let name = |&function: &Function| rig.vm.function_info(function).unwrap().name.to_string();
    let mut text = String::new();
    for (function, calls) in &calls {
        writeln!(text, "{}: {calls} calls", name(function)).unwrap();
    }
    for (stack, time) in &rig.vm.hook::<Times>().unwrap().1 {
        writeln!(text, "{:?}: {time}", stack.iter().map(name).collect::<Vec<_>>()).unwrap();
    }
    text
}

#[test]
fn calls_and_times_are_the_same_however_the_program_runs() {
    let interpreted = profile(Jit::Off, Trace::Off);
    insta::assert_snapshot!(interpreted, @r#"
    invoke: 1 calls
    floor: 300 calls
    tick: 301 calls
    half: 300 calls
    callback: 1 calls
    main: 1 calls
    []: 7
    ["main", "invoke", "callback", "tick"]: 5
    ["main", "tick"]: 300
    "#);
    assert_eq!(profile(Jit::Early, Trace::Off), interpreted);
    assert_eq!(profile(Jit::Always, Trace::Off), interpreted);
    assert_eq!(profile(Jit::Always, Trace::Statements), interpreted);
}
