//! A machine with a few builtins that write down what its program does.

use std::sync::Arc;

use glam::Vec3;
use quakec_vm::{
    Builtins, Cause, Change, Config, Entity, Error, Function, Hook, Host, Jit, Machine, Progs,
    Rest, Result, Str, Thread, Trace, Value, Variant, Vm, Warning, Watchpoint, library,
};

use crate::assembler::assemble;

/// Declares the rig's builtins, on the first line of a source.
pub(crate) const PRELUDE: &str = "builtin log 0; builtin logv 0; builtin logi 0; builtin logs 0; \
    builtin spawn 0; builtin invoke 0; builtin attempt 0; builtin refuse 0; builtin count 0; \
    builtin fork 0; builtin sleep 0; builtin strcat 0; builtin abort 0; \
    builtin floor 0; builtin ceil 0; builtin fabs 0; builtin sqrt 0; builtin min 0; \
    builtin max 0; builtin bound 0; builtin vlen 0; builtin normalize 0; builtin sin 0; \
    builtin cos 0; builtin rint 0;";

#[derive(Default)]
pub(crate) struct Witness {
    pub log: Vec<String>,
    pub threads: Vec<Thread>,
    pub snapshots: Vec<Vec<u8>>,
}

impl Host for Witness {
    fn warn(&mut self, warning: Warning) {
        self.log.push(format!("[{warning}]"));
    }
}

type TestVm = Vm<Witness>;

pub(crate) fn builtins() -> Builtins<Witness> {
    let mut table = Builtins::new();
    library::register(&mut table);
    table
        .add(0, "log", |_: &mut TestVm, h: &mut Witness, x: f32| h.log.push(x.to_string()))
        .add(0, "logi", |_: &mut TestVm, h: &mut Witness, x: i32| h.log.push(x.to_string()))
        .add(0, "logv", |_: &mut TestVm, h: &mut Witness, v: Vec3| h.log.push(v.to_string()))
        .add(0, "logs", |vm: &mut TestVm, h: &mut Witness, s: Str| {
            h.log.push(format!("{:?}", vm.text(s)));
        })
        .add(0, "spawn", |machine: &mut Machine| machine.add_entity())
        .add(0, "invoke", |vm: &mut TestVm, h: &mut Witness, f: Function, x: Option<f32>| {
            vm.call(h, f, (x.unwrap_or(0.0),))
        })
        .add(0, "attempt", |vm: &mut TestVm, h: &mut Witness, f: Function| {
            vm.call(h, f, ()).is_ok()
        })
        .add(0, "refuse", || Err::<(), _>(Error::refused("not today")))
        .add(9000, "count", |rest: Rest| rest.indices().len() as f32)
        .add(0, "fork", |vm: &mut TestVm, h: &mut Witness| {
            vm.capture().map(|thread| h.threads.push(thread)).map(|()| 0f32)
        })
        .add(0, "sleep", |vm: &mut TestVm, h: &mut Witness| -> Result<()> {
            h.threads.push(vm.capture()?);
            Err(Cause::Abandoned.into())
        });
    table
}

pub(crate) fn progs(source: &str) -> Progs {
    assemble(&format!("{PRELUDE}{source}")).progs()
}

pub(crate) struct Rig {
    pub vm: TestVm,
    pub witness: Witness,
}

impl Rig {
    pub(crate) fn new(source: &str) -> Self {
        Self::with(progs(source), &Config::default())
    }

    pub(crate) fn with(progs: Progs, config: &Config) -> Self {
        Self::try_with(progs, config).unwrap()
    }

    pub(crate) fn try_with(progs: Progs, config: &Config) -> Result<Self> {
        Ok(Self { vm: Vm::new(progs, builtins(), config)?, witness: Witness::default() })
    }

    pub(crate) fn call(&mut self, name: &str, arguments: &[Variant]) -> Result<()> {
        let function = self.vm.function(name).expect(name);
        self.vm.call(&mut self.witness, function, arguments)
    }

    /// Calls a function, and gives what it logged, its warnings in brackets, and any error.
    pub(crate) fn run(&mut self, name: &str) -> String {
        let outcome = self.call(name, &[]);
        self.transcript(outcome)
    }

    pub(crate) fn transcript(&mut self, outcome: Result<()>) -> String {
        self.witness.log.extend(outcome.err().map(|error| format!("error: {error}")));
        std::mem::take(&mut self.witness.log).join(" ")
    }

    pub(crate) fn save(&mut self) {
        self.witness.snapshots.push(self.vm.snapshot().unwrap());
    }

    pub(crate) fn global<T: Value>(&self, name: &str) -> T {
        self.vm.load(self.vm.global::<Variant>(name).expect(name).cast())
    }

    pub(crate) fn field<T: Value>(&self, entity: Entity, name: &str) -> T {
        self.vm.get(entity, self.vm.field(name).expect(name))
    }
}

/// Follows a program, and lets it go for a while after every so many statements.
struct Tracer {
    period: u32,
    statements: u32,
    is_resting: bool,
}

impl Hook for Tracer {
    fn trace(&self) -> Trace {
        if self.is_resting { Trace::Off } else { Trace::Statements }
    }

    fn statement(&mut self, _: &mut Machine, _: Function, _: u32) -> Result<()> {
        self.statements += 1;
        self.is_resting = self.statements.is_multiple_of(self.period);
        Ok(())
    }

    fn change(&mut self, _: &mut Machine, _: &Change) {
        self.is_resting = false;
    }

    fn error(&mut self, _: &mut Machine, _: &Error) {
        self.is_resting = false;
    }
}

/// Runs `scenario` in every way that a machine can. All must give the same, and the same snapshots.
#[track_caller]
pub(crate) fn alike(source: &str, config: Config, scenario: impl Fn(&mut Rig) -> String) -> String {
    let program = Arc::new(progs(source));
    let play = |vm: Result<TestVm>, period: Option<u32>| {
        let mut rig = Rig { vm: vm.unwrap(), witness: Witness::default() };
        if let Some(period) = period {
            rig.vm.set_hook(Tracer { period, statements: 0, is_resting: false });
            if let Some(health) = rig.vm.field::<Variant>("health") {
                rig.vm.add_watchpoint::<Tracer>(Watchpoint::field(Entity::new(1), health)).unwrap();
            }
        }
        let seen = scenario(&mut rig);
        rig.save();
        (seen, rig.witness.snapshots, rig.vm)
    };
    let run = |config, period| play(Vm::new(Arc::clone(&program), builtins(), &config), period);
    let (plain, snapshots, _) = run(config.clone().optimise(false), None);
    for jit in [Jit::Off, Jit::Early, Jit::Always] {
        if jit == Jit::Off || cfg!(feature = "jit") {
            let config = config.clone().jit(jit);
            let (seen, saved, vm) = run(config.clone(), None);
            assert_eq!(plain, seen, "{jit:?} changed the result of\n{source}");
            assert!(snapshots == saved, "{jit:?} changed a snapshot of\n{source}");
            let (seen, saved, _) = play(vm.renew(Arc::clone(&program), builtins(), &config), None);
            assert_eq!(plain, seen, "{jit:?} and renewing changed the result of\n{source}");
            assert!(snapshots == saved, "{jit:?} and renewing changed a snapshot of\n{source}");
        }
    }
    for period in [7, 100_000] {
        let traced = run(config.clone().jit(Jit::Off), Some(period));
        assert_eq!(plain, traced.0, "a hook changed the result of\n{source}");
        assert!(snapshots == traced.1, "a hook changed a snapshot of\n{source}");
    }
    plain
}

/// As [`alike`], for a program that must also give the same with its locals where its file has
/// them, as in FTE. It looks at no pointer's value, and reads no scalar as a vector.
#[track_caller]
pub(crate) fn both(source: &str, config: Config, scenario: impl Fn(&mut Rig) -> String) -> String {
    // A program that can name any global by its number keeps the file's layout.
    let unplanned = progs(&format!("{source}\nfn unplanned; GLOAD_F #0 #0 ret"));
    let expected = scenario(&mut Rig::with(unplanned, &config.clone().optimise(false)));
    assert_eq!(
        expected,
        alike(source, config, scenario),
        "the plan changed the result of\n{source}"
    );
    expected
}

/// The transcript of `main`.
#[track_caller]
pub(crate) fn run(source: &str) -> String {
    both(source, Config::default(), |rig| rig.run("main"))
}
