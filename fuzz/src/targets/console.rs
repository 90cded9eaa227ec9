//! Console text, with its variables, aliases and expressions, the scripts of players, and
//! Quake's own arguments.

use bstr::ByteSlice;
use qs_server::demo;
use qs_server::headless::Script;

use crate::Target;
use crate::fixtures::{self, DIVIDER, parts};
use crate::play::{self, shown};
use crate::quake_args::QuakeArgs;

/// The input is a config that runs before the demo, a script for its players, and a command line.
pub const TARGET: Target = Target { run, seeds };

fn run(input: &[u8]) {
    let [config, script, arguments] = parts(input);
    let arguments = arguments.split_str(" ").map(|it| it.to_os_str_lossy().into_owned());
    let (arguments, _) = shown(QuakeArgs::split(arguments)).unwrap_or_default();
    let script = shown(Script::parse("fuzz.txt", script)).unwrap_or_default();
    let mut files = demo::files();
    files.add_memory([("fuzz.cfg", config.to_vec())]);
    let mut game = play::game(files, "exec fuzz.cfg; map atrium");
    arguments.lines.iter().for_each(|line| game.queue(line));
    shown(play::steps(game, script, 4));
}

/// The pieces of a text that stand between two of `mark`.
fn between<'a>(text: &'a [u8], mark: &'a str) -> impl Iterator<Item = &'a [u8]> {
    text.split_str(mark).skip(1).step_by(2)
}

fn seeds() -> Vec<Vec<u8>> {
    let mut configs = fixtures::all(&["conformance/console", "bench"], "cfg");
    for source in fixtures::all(&["conformance/console"], "qc") {
        let source = source.replace("\\\"", "\0");
        let lines = between(&source, "\"").map(|it| it.replace("\0", "\"").replace("\\n", "\n"));
        configs.extend(lines.collect::<Vec<_>>().chunks(8).map(|lines| lines.join(&b'\n')));
    }
    // The manual names every command and variable, and shows a script.
    let (console, scripts) = (fixtures::read("docs/console.md"), fixtures::read("docs/scripts.md"));
    let named = between(&console, "`").filter(|it| !it.is_empty() && !it.contains(&b'\n'));
    let script = between(&scripts, "```text").flat_map(|it| it.split_str("```").next());
    let scripts = named.map(|line| [b"0 server ", line, b" 1"].concat()).chain(script.map(Vec::from));
    configs.extend(scripts.map(|script| [DIVIDER, &script].concat()));
    let readme = fixtures::read("README.md");
    let commands = readme.lines().filter(|line| line.starts_with(b"qs-cli "));
    configs.extend(commands.map(|line| [DIVIDER, DIVIDER, line].concat()));
    configs
}
