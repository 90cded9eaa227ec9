//! A user's lines: from a terminal, with history and completion, or from anything else.

use std::collections::BTreeSet;
use std::io::{BufRead, IsTerminal, Read, stdin, stdout};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use qs_server::serve::ConsoleSender;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::MemHistory;
use rustyline::{CompletionType, Config, Editor};

/// The most bytes in a line of standard input.
const MAX_LINE: usize = 1 << 16;

/// Puts a terminal back as it was found, since the thread that edits a line never ends.
pub(crate) struct Input {
    #[cfg(unix)]
    modes: Option<rustix::termios::Termios>,
}

impl Input {
    /// The end of the input is not the end of the server. Ctrl-C is.
    pub(crate) fn start(console: ConsoleSender, names: Names, stop: Arc<AtomicBool>) -> Self {
        let input = Self {
            #[cfg(unix)]
            modes: rustix::termios::tcgetattr(stdin()).ok().filter(|_| !is_in_background()),
        };
        std::thread::spawn(move || {
            while is_in_background() {
                std::thread::sleep(std::time::Duration::from_millis(250));
            }
            if !(stdin().is_terminal() && stdout().is_terminal()) {
                lines(stdin().lock()).all(|line| console.send(line));
            } else if let Err(error) = edit(&console, names, &stop) {
                tracing::warn!(%error, "the terminal is no longer read");
            }
        });
        input
    }
}

impl Drop for Input {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(modes) = self.modes.as_ref().filter(|_| !is_in_background()) {
            _ = rustix::termios::tcsetattr(stdin(), rustix::termios::OptionalActions::Now, modes);
        }
    }
}

/// The system stops a process that touches its terminal from there.
fn is_in_background() -> bool {
    #[cfg(unix)]
    return rustix::termios::tcgetpgrp(stdin()).is_ok_and(|it| it != rustix::process::getpgrp());
    #[cfg(not(unix))]
    false
}

/// The history is kept only in memory, since it may hold a password.
fn editor(names: Names) -> rustyline::Result<Editor<Names, MemHistory>> {
    let config = Config::builder()
        .auto_add_history(true)
        .bracketed_paste(false)
        .completion_type(CompletionType::List)
        .build();
    let mut editor = Editor::with_history(config, MemHistory::new())?;
    editor.set_helper(Some(names));
    Ok(editor)
}

/// A terminal's lines up to its end, each after a prompt. An empty one stands for the last.
pub(crate) fn prompted(
    prompt: &'static str,
    names: Names,
) -> rustyline::Result<impl Iterator<Item = String>> {
    let (mut editor, mut last) = (editor(names)?, String::new());
    Ok(std::iter::from_fn(move || match editor.readline(prompt) {
        Ok(line) => {
            if !line.trim().is_empty() {
                last = line;
            }
            Some(last.clone())
        }
        Err(ReadlineError::Interrupted) => Some(String::new()),
        Err(_) => None,
    }))
}

fn edit(console: &ConsoleSender, names: Names, stop: &AtomicBool) -> rustyline::Result<()> {
    let mut editor = editor(names)?;
    loop {
        match editor.readline("") {
            Ok(line) => _ = console.send(line),
            Err(ReadlineError::Interrupted) => break,
            Err(ReadlineError::Eof) if stdin().is_terminal() => {}
            Err(error) => return Err(error),
        }
    }
    stop.store(true, Ordering::SeqCst);
    Ok(())
}

/// What can be completed: a line's first word, a variable after `set`, and a map after its command.
pub(crate) struct Names {
    pub words: BTreeSet<String>,
    pub maps: BTreeSet<String>,
}

impl Names {
    fn fitting(&self, typed: &str) -> (usize, Vec<String>) {
        let start = typed.rfind([' ', ';']).map_or(0, |at| at + 1);
        let names = match typed[..start].rsplit(';').next().unwrap_or_default().trim() {
            "" | "set" | "seta" | "toggle" => &self.words,
            "map" | "devmap" | "changelevel" | "gamemap" => &self.maps,
            _ => return (start, Vec::new()),
        };
        let word = typed[start..].to_ascii_lowercase();
        // A game chooses some of these names, and must not get to steer the terminal.
        let fits = |name: &&String| {
            name.to_ascii_lowercase().starts_with(&word) && !name.contains(char::is_control)
        };
        (start, names.iter().filter(fits).cloned().collect())
    }
}

impl Completer for Names {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        at: usize,
        _: &rustyline::Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.fitting(&line[..at]))
    }
}

impl rustyline::hint::Hinter for Names {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Names {}

impl rustyline::validate::Validator for Names {}

impl rustyline::Helper for Names {}

/// The lines up to the end or an error, without those that are too long.
pub(crate) fn lines(mut input: impl BufRead) -> impl Iterator<Item = Vec<u8>> {
    std::iter::from_fn(move || {
        loop {
            let mut line = Vec::new();
            let read = input.by_ref().take(MAX_LINE as u64 + 1).read_until(b'\n', &mut line);
            read.ok().filter(|&bytes| bytes > 0)?;
            line.pop_if(|last| *last == b'\n');
            if line.len() <= MAX_LINE {
                return Some(line);
            }
            tracing::warn!("a line of standard input can have {MAX_LINE} bytes");
            input.skip_until(b'\n').ok()?;
        }
    })
}

#[test]
fn a_line_that_is_too_long_is_passed_over() {
    let input = format!("a\n\n{}\nb", "x".repeat(MAX_LINE + 1));
    assert_eq!(Vec::from_iter(lines(input.as_bytes())), [&b"a"[..], b"", b"b"]);
}

#[test]
fn a_command_a_variable_and_a_map_are_completed_each_in_its_place() {
    let set = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    let names = Names { words: set(&["map", "sv_demoDir", "sv_gravity"]), maps: set(&["start"]) };
    assert_eq!(names.fitting("sv_demod"), (0, vec!["sv_demoDir".into()]));
    assert_eq!(names.fitting("say x; map s"), (11, vec!["start".into()]));
    assert_eq!(names.fitting("set s").1.len(), 2);
    assert_eq!(names.fitting("say s").1.len(), 0);
}
