//! Shows a game's text.

use std::io::{Write, stderr, stdout};

use qs_server::Output;

/// Console text goes to stdout unless that carries data, and warnings to stderr.
#[derive(Clone, Copy)]
pub struct Terminal {
    pub stdout_is_taken: bool,
}

/// A closed stream loses the text, and the game goes on.
impl Output for Terminal {
    fn print(&mut self, text: &[u8]) {
        _ = if self.stdout_is_taken { stderr().write_all(text) } else { stdout().write_all(text) };
    }

    fn warn(&mut self, warning: &str) {
        _ = writeln!(stderr(), "warning: {warning}");
    }
}
