//! Capturing calls, and resuming them.

use quakec_vm::Config;

use crate::rig::{Rig, both, progs};

fn wake(rig: &mut Rig) -> String {
    let thread = rig.witness.threads.remove(0);
    let outcome = rig.vm.resume(&mut rig.witness, thread, 1f32);
    rig.transcript(outcome)
}

/// The transcripts of `main`, then of each thread in turn.
#[track_caller]
fn run_all(source: &str) -> String {
    both(source, Config::default(), |rig| {
        let mut transcripts = vec![rig.run("main")];
        while !rig.witness.threads.is_empty() {
            rig.vm.collect_strings();
            transcripts.push(wake(rig));
        }
        transcripts.join(" | ")
    })
}

#[test]
fn fork_returns_twice_each_time_with_the_locals_of_every_call() {
    for layout in ["", "overlap;"] {
        let source = format!(
            "{layout} fn f n / t; IF n >deeper; CALL0 fork; CALL1H log ret; RETURN
            deeper:; SUB_F n 1 t; CALL1H f t; CALL1H log n
            fn main / x; STORE_F 7 x; CALL1H f 2; CALL1H log x; STORE_F 8 x"
        );
        assert_eq!(run_all(&source), "0 1 2 7 | 1 1 2 7");
    }
}

#[test]
fn a_resumed_call_puts_back_the_overlapped_locals_that_it_only_reads() {
    let source = "overlap; fn main / v:3; STORE_V '1,2,3' v; CALL1H invoke sleeper
        fn sleeper / v:3; CALL0 fork; CALL1H logv v
        fn later / v:3; CALL1H logv v";
    let transcript = both(source, Config::default(), |rig| {
        [rig.run("main"), wake(rig), rig.run("later")].join(" | ")
    });
    assert_eq!(transcript, "[1, 2, 3] | [1, 2, 3] | [0, 0, 0]");
}

#[test]
fn sleep_stops_a_loop_and_leaves_unset_locals_as_they_were() {
    let source =
        "fn main / i t; again:; CALL1H log i; CALL0 sleep; ADD_F i 1 i; LT_F i 3 t; IF t >again";
    assert_eq!(run_all(source), "0 | 1 | 2 | ");
    both(source, Config::default(), |rig| {
        assert_eq!([rig.run("main"), wake(rig), rig.run("main")], ["0", "1", "0"]);
        String::new()
    });
}

#[test]
fn a_thread_reaches_back_only_to_the_innermost_call_from_the_host() {
    let source = "fn nap; CALL0 sleep; CALL1H log 2; fn main; CALL1H invoke nap; CALL1H log 1";
    assert_eq!(run_all(source), "1 | 2");
}

#[test]
fn a_thread_keeps_its_strings_and_its_pushed_memory() {
    let source = r#"fn main / s p; CALL1H strcat "kept"; STORE_S ret s; STORE_V #0 ret
        PUSH 1i #0 p; STOREP_F 5 p; CALL0 sleep; CALL1H logs s; LOADP_F p #0 p; CALL1H log p"#;
    assert_eq!(run_all(source), " | \"kept\" 5");
}

#[test]
fn an_error_in_a_thread_has_its_whole_stack() {
    let source = "fn nap; CALL0 sleep\nCALL0 refuse\nfn main; CALL0 nap";
    assert_eq!(
        run_all(source),
        " | error: refuse: not today\n  in nap (test.qc:2)\n  in main (test.qc:3)"
    );
}

#[test]
fn a_thread_ends_once_and_gives_back_its_memory() {
    let progs = progs("fn main / x; CALL0 sleep");
    let mut rig = Rig::with(progs, &Config::default().max_heap_bytes(32));
    assert_eq!([rig.run("main"), wake(&mut rig), rig.run("main")], [""; 3]);
    assert!(rig.run("main").contains("too many bytes of heap"));
    rig.vm.discard(rig.witness.threads[0]);
    assert_eq!([wake(&mut rig), rig.run("main")], ["error: the thread has already ended", ""]);
}

#[test]
fn threads_have_a_limit() {
    let transcript = Rig::new("fn main; again:; CALL0 fork; GOTO >again").run("main");
    assert!(transcript.starts_with("error: too many sleeping threads: the limit is 16384"));
}
