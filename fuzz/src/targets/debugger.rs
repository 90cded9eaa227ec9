//! A test file, and commands for the debugger.

use std::time::Duration;

use qs_debug::{Debugger, Need, Play, Prompt, Sources, Suite, Test};
use qs_server::demo;

use crate::fixtures::{DIVIDER, parts};
use crate::{Target, play};

/// The input is a test, and lines for the debugger's prompt.
pub const TARGET: Target = Target { run, seeds };

const MAX_COMMANDS: usize = 8;

fn launch(need: Need) -> qs_debug::Result<Play> {
    Ok(Play::run(play::game(demo::files(), "map atrium"), need.players.clamp(1, 2)).until(Duration::from_millis(60)))
}

fn run(input: &[u8]) {
    let [test, commands] = parts(input);
    let outcomes = Test::parse("a.test", test).and_then(|test| Suite::new([test]).run(&launch, |_| {}));
    qs_debug::junit(&play::shown(outcomes).unwrap_or_default());
    let mut prompt = Prompt::new(Debugger::new(launch, Sources::default()).unwrap());
    String::from_utf8_lossy(commands).lines().take(MAX_COMMANDS).for_each(|line| _ = play::shown(prompt.run(line)));
}

fn seeds() -> Vec<Vec<u8>> {
    let tests = [
        "0 set player(1).origin.z = -vlen('1 2 3') % 0x10\n0 every 0.01 until 1 within 0 expect printed \"a\\n\" or !holds(1, entity(\"ember\", 2))",
        "0 2 join\n0 call show(named(\"Player\"), 1, '0 0 0') as entity(3)\n0.02 all place 1 2 3\n0 for 1 expect statements() > stat(1, \"health\") & cvar(\"a\")",
    ];
    let commands = [
        "break show if kind == 1\ncontinue\nup\nlocals\nfields self\nreverse-finish\nglobals a\nentities",
        "goto 0.03\nwatch every().origin.x if self.health\nreverse-continue\nprint self.owner.classname\nstep\nfinish\nbacktrace",
    ];
    tests.into_iter().zip(commands).map(|(test, text)| [test, text].map(str::as_bytes).join(DIVIDER)).collect()
}
