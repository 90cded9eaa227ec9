//! A hook hears of statements, calls, changes and errors. That it changes no result is tested by
//! every use of [`alike`](crate::rig::alike).

use quakec_vm::{
    Change, Config, Entity, Error, Function, Hook, Jit, Machine, Result, Str, Trace, Variant,
    Watchpoint,
};

use crate::rig::{Rig, progs};

/// Writes down all that it hears.
struct Log(Trace, Vec<String>);

fn name(machine: &Machine, function: Function) -> String {
    machine.function_info(function).unwrap().name.to_string()
}

fn place(machine: &Machine) -> String {
    machine
        .stack()
        .next()
        .map_or("the host".into(), |at| format!("{}:{}", at.function, at.statement))
}

impl Hook for Log {
    fn trace(&self) -> Trace {
        self.0
    }

    fn statement(&mut self, machine: &mut Machine, function: Function, index: u32) -> Result<()> {
        assert_eq!(place(machine), format!("{}:{index}", name(machine, function)));
        self.1.push(index.to_string());
        Ok(())
    }

    fn enter(&mut self, machine: &mut Machine, function: Function) {
        self.1.push(format!("{}(", name(machine, function)));
    }

    fn leave(&mut self, machine: &mut Machine, function: Function) {
        self.1.push(format!("){}", name(machine, function)));
    }

    fn change(&mut self, machine: &mut Machine, change: &Change) {
        let [old, new] = [change.old, change.new].map(|value| machine.interpret::<f32>(value));
        self.1.push(format!("[{old} to {new} by {}]", place(machine)));
    }

    fn error(&mut self, machine: &mut Machine, error: &Error) {
        self.1.push(format!("[{} at {}]", error.cause(), place(machine)));
    }
}

/// What a [`Log`] hears of a scenario, which must be the same however the machine runs.
#[track_caller]
fn heard(source: &str, trace: Trace, scenario: impl Fn(&mut Rig)) -> String {
    let config = Config::default;
    let configs = [config().optimise(false), config().jit(Jit::Early), config().jit(Jit::Always)];
    let [plain, early, always] = configs.map(|config| {
        let mut rig = Rig::with(progs(source), &config);
        rig.vm.set_hook(Log(trace, Vec::new()));
        scenario(&mut rig);
        rig.vm.remove_hook::<Log>().unwrap().1.join(" ")
    });
    assert_eq!([&early, &always], [&plain; 2]);
    plain
}

#[test]
fn each_statement_is_heard_once_before_it_runs() {
    let source = ".float health; fn twice x; ADD_F x x x; RETURN x
        fn main / i t; STORE_F 0 i
        again:; CALL1H twice i; STOREF_F 0i health i; ADD_F i 1 i; LT_F i 2 t; IF t >again";
    let heard = heard(source, Trace::Statements, |rig| {
        let (watch, health) = (rig.vm.watch().unwrap(), rig.vm.field::<f32>("health").unwrap());
        rig.vm.watch_field(watch, health);
        rig.run("main");
    });
    insta::assert_snapshot!(heard, @"main( 4 5 twice( 1 2 )twice 6 7 8 9 5 twice( 1 2 )twice 6 7 8 9 10 )main");
}

#[test]
fn every_call_that_is_entered_is_left() {
    let source = "fn fails; CALL0 refuse
        fn naps; CALL0 sleep; CALL1H floor 1.5
        fn main; CALL1H attempt fails; CALL0 naps";
    let heard = heard(source, Trace::Calls, |rig| {
        rig.run("main");
        let thread = rig.witness.threads.pop().unwrap();
        rig.vm.resume(&mut rig.witness, thread, 0f32).unwrap();
    });
    insta::assert_snapshot!(heard, @"main( attempt( fails( refuse( )refuse [refuse: not today at fails:1] )fails )attempt naps( sleep( )sleep )naps )main main( naps( floor( )floor )naps )main");
}

#[test]
fn a_watchpoint_on_a_field_names_whoever_changes_it() {
    let source = ".float health; builtin memfill8 0
        fn main / p; STOREF_F 1i health 5; STOREF_F 1i health 5; STOREF_F 2i health 6
        ADDRESS 1i health p; STOREP_F 7 p
        STORE_I 4i arg2; CALL3H memfill8 p 0i";
    let heard = heard(source, Trace::Off, |rig| {
        let (health, ogre) = (rig.vm.field::<f32>("health").unwrap(), Entity::new(1));
        let watchpoint = Watchpoint::field(ogre, health);
        rig.vm.add_watchpoint::<Log>(watchpoint).unwrap();
        (0..2).for_each(|_| _ = rig.vm.add_entity());
        assert_eq!(rig.run("main"), "");
        rig.vm.set(ogre, health, 9.0);
        rig.vm.clear_entity(ogre);

        assert!(rig.vm.remove_watchpoint::<Log>(watchpoint));
        assert!(!rig.vm.remove_watchpoint::<Log>(watchpoint));
        rig.run("main");
        rig.vm.clear_entity(ogre);
        rig.vm.add_watchpoint::<Log>(watchpoint).unwrap();
        rig.vm.set(ogre, health, 1.0);
    });
    insta::assert_snapshot!(heard, @"[0 to 5 by main:1] [5 to 7 by main:5] [7 to 0 by main:7] [0 to 9 by the host] [9 to 0 by the host] [0 to 1 by the host]");
}

#[test]
fn a_watchpoint_on_a_global_hears_of_a_change_that_is_undone_at_once() {
    let source = "float score; fn main; ADD_F score 1 score; SUB_F score 1 score";
    let heard = heard(source, Trace::Off, |rig| {
        let score = rig.vm.global::<f32>("score").unwrap();
        rig.vm.add_watchpoint::<Log>(Watchpoint::global(score)).unwrap();
        rig.vm.store(score, 4.0);
        rig.run("main");
    });
    insta::assert_snapshot!(heard, @"[0 to 4 by the host] [4 to 5 by main:1] [5 to 4 by main:2]");
}

#[test]
fn a_watchpoint_needs_its_hook() {
    let mut rig = Rig::new("float score");
    let score = Watchpoint::global(rig.vm.global::<f32>("score").unwrap());
    let error = rig.vm.add_watchpoint::<Log>(score).unwrap_err();
    assert_eq!(error.to_string(), "no hook `machine::hooks::Log` is set for the watchpoint");
}

/// Does something at one statement, as a debugger would.
struct Breakpoint(u32, fn(&mut Machine) -> Result<()>);

impl Hook for Breakpoint {
    fn trace(&self) -> Trace {
        Trace::Statements
    }

    fn statement(&mut self, machine: &mut Machine, _: Function, statement: u32) -> Result<()> {
        if statement == self.0 { self.1(machine) } else { Ok(()) }
    }
}

const SUMS: &str = "float x; fn main; ADD_F 1 2 x; MUL_F x 10 x; ADD_F x 1 x; CALL1H log x";

#[test]
fn a_hook_can_set_a_variable_and_let_the_program_run_on() {
    let mut rig = Rig::new(SUMS);
    rig.vm.set_hook(Breakpoint(2, |machine| {
        machine.store(machine.global("x").unwrap(), 5f32);
        assert!(machine.remove_hook::<Breakpoint>().is_none());
        Ok(())
    }));
    assert_eq!([rig.run("main"), rig.run("main")], ["51", "31"]);
}

#[test]
fn a_hook_can_stop_the_program_while_another_follows_it() {
    let heard = heard(SUMS, Trace::Calls, |rig| {
        rig.vm.set_hook(Breakpoint(3, |_| Err(Error::refused("interrupted"))));
        assert_eq!(rig.run("main"), "error: interrupted\n  in main (test.qc:1)");
        assert_eq!(rig.global::<f32>("x"), 30.0);
        rig.vm.with_hook(|breakpoint: &mut Breakpoint| breakpoint.0 = 0).unwrap();
        rig.vm.with_hook(|log: &mut Log| log.0 = Trace::Off).unwrap();
        assert_eq!(rig.run("main"), "31");
    });
    insta::assert_snapshot!(heard, @"main( [interrupted at main:3] )main");
}

#[test]
fn what_a_hook_reads_costs_nothing_and_warns_of_nothing() {
    let mut rig = Rig::new(SUMS);
    let plain = (rig.run("main"), rig.vm.runaway_count());
    rig.vm.set_hook(Breakpoint(2, |machine| {
        machine.spend(1000);
        assert_eq!(machine.text(Str::from_bits(0x7fff_0000)), "");
        Ok(())
    }));
    assert_eq!((rig.run("main"), rig.vm.runaway_count()), plain);
}

#[test]
fn a_hook_that_a_builtin_sets_hears_the_rest_of_a_compiled_call() {
    let source = "builtin debug 0; fn main last / i t; STORE_F 0 i
        again:; ADD_F i 1 i; LT_F i last t; IF t >again; CALL0 debug; RETURN i";
    let mut builtins = crate::rig::builtins();
    builtins.add(0, "debug", |machine: &mut Machine| {
        machine.set_hook(Log(Trace::Statements, Vec::new()));
    });
    let vm = quakec_vm::Vm::new(progs(source), builtins, &Config::default().jit(Jit::Always));
    let mut rig = Rig { vm: vm.unwrap(), witness: Default::default() };
    for _ in 0..2 {
        rig.call("main", &[Variant::of(500f32)]).unwrap();
        assert_eq!(rig.vm.returned::<f32>(), 500.0);
        assert_eq!(rig.vm.remove_hook::<Log>().unwrap().1, ["6", ")main"]);
    }
    assert_eq!(rig.vm.compiled_functions(), usize::from(cfg!(feature = "jit")));
}
