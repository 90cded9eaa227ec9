//! The console: variables, the command buffer, and the commands that configs are written in.
//!
//! Text goes in through [`Game::queue`](crate::Game::queue) and the runner's `Input::Console`. The
//! [`Console`] shows what has come of it.
//!
//! ```
//! use qs_server::{Game, console::quote, demo};
//!
//! let mut game = Game::new(demo::files());
//! game.queue(format!("hostname {}; map atrium", quote("Night; shift")));
//! game.boot(0)?;
//! assert_eq!(game.console().variable("hostname").unwrap().text(), "Night; shift");
//! # Ok::<(), qs_server::Error>(())
//! ```

// It knows no program, level or file system. The server queues text, then pulls commands with
// `Console::next`, which runs the console's own and hands over the others. So the server may run
// QuakeC between two commands, or stop at a level change and leave the rest queued.
mod buffer;
mod calculate;
mod commands;
mod error;
mod expand;
mod info;
pub(crate) mod journal;
mod name;
mod number;
mod password;
mod start_up;
mod table;
#[cfg(test)]
mod tests;
mod vars;
mod words;

use std::cell::Cell;
use std::collections::{BTreeSet, VecDeque};

use bstr::BStr;

pub(crate) use buffer::plain_text;
use buffer::{Aside, Buffer, MAX_STATEMENT, MAX_WORK};
use commands::Aliases;
pub use error::Error;
use expand::Scope;
pub(crate) use info::Info;
pub(crate) use number::general;
pub use password::is_password;
pub use table::Cvars;
pub use vars::Var;
pub(crate) use vars::Vars;
use words::Dialect;
pub(crate) use words::{Command, Source};
pub use words::{quote, words};

pub(crate) use crate::surface::darkplaces::DARKPLACES;
use crate::surface::{ConfigCommand, Kind, Status, is_reserved_command};
pub(crate) use crate::surface::{ENGINE, VarFlags, VarId, is_engine_rule};
pub(crate) use name::selects;

const MAX_REGISTERED: usize = 1 << 16;
const MAX_POSTPONED: usize = 256;

/// What the console needs from the server around it.
pub(crate) trait Shell {
    /// Reads a file for `exec`, or gives `None` if there is none.
    fn read(&mut self, name: &[u8], source: Source) -> std::io::Result<Option<Vec<u8>>>;

    /// The files that fit a pattern, for `exec`.
    fn list(&mut self, _pattern: &[u8]) -> Vec<bstr::BString> {
        Vec::new()
    }

    /// Whether a name that `exec` refuses is of a file that sets a password.
    fn hides_password(&self, _name: &[u8]) -> bool {
        false
    }

    /// Text to run after `default.cfg`, as a part of it.
    fn after_defaults(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Shows console text. It ends with a newline.
    fn print(&mut self, text: &[u8]);

    /// Reports a statement that failed. The next one still runs.
    fn warn(&mut self, error: &Error) {
        self.print(format!("{error}\n").as_bytes());
    }
}

/// What a name would run. The numbers are those of QuakeC's `checkcommand`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    /// The console's own command, or one that was registered.
    Command = 1,
    /// An alias.
    Alias = 2,
    /// A variable.
    Variable = 3,
}

/// A console. One lasts through all of a server's levels.
#[derive(Clone, Debug, Default)]
pub struct Console {
    /// The variables, and the server info.
    pub(crate) vars: Vars,
    /// Keys that the game can read and clients cannot.
    pub(crate) localinfo: Info,
    aliases: Aliases,
    registered: BTreeSet<Vec<u8>>,
    registered_bytes: usize,
    /// One for each [`Source`].
    buffers: [Buffer; 2],
    /// The game's commands that [`Self::flush`] has come to, and that need the server.
    postponed: VecDeque<Command>,
    /// The time that [`Self::next`] was last given.
    now: Option<f64>,
    /// All the time that has passed. Unlike `now`, it does not start again with a level.
    clock: f64,
    /// The bytes that the running statement has gone through, beside its own.
    work: Cell<usize>,
    start_up: start_up::StartUp,
}

impl Console {
    /// The variable with this name, in any case. Passwords are among them.
    pub fn variable(&self, name: impl AsRef<[u8]>) -> Option<&Var> {
        self.vars.find(name).map(|id| &self.vars[id])
    }

    /// Every variable, in order of name.
    pub fn variables(&self) -> impl Iterator<Item = &Var> {
        self.vars.list(b"", b"").into_iter().map(|id| &self.vars[id])
    }

    /// Every word that can start a line, in order: commands, aliases and variables.
    pub fn names(&self) -> BTreeSet<String> {
        let engines =
            Kind::Command.entries().into_iter().filter(|it| it.row.status == Status::Implemented);
        let own =
            self.commands().map(|(name, _)| BStr::new(name)).chain(self.variables().map(Var::name));
        engines.map(|it| it.name.into()).chain(own.map(ToString::to_string)).collect()
    }

    /// The keys and values that describe the server to its clients, in order of key.
    pub fn serverinfo(&self) -> impl Iterator<Item = (&BStr, &BStr)> {
        self.vars.serverinfo.iter()
    }

    /// The keys and values that the game can read and clients cannot, in order of key.
    pub fn localinfo(&self) -> impl Iterator<Item = (&BStr, &BStr)> {
        self.localinfo.iter()
    }

    /// Queues text behind the rest. Pieces join up until a newline or `;` ends the statement.
    pub(crate) fn append(&mut self, source: Source, text: impl AsRef<[u8]>) -> Result<(), Error> {
        if source == Source::Operator {
            self.vars.journal.next_turn();
            if self.vars.journal.is_replay() {
                return Ok(());
            }
        }
        self.buffer(source).append(text.as_ref())
    }

    /// Runs queued text up to the next command that is not the console's own, and returns that.
    ///
    /// `None` means that nothing more can run at this time. `now` is in seconds, and each change in
    /// it is a new frame, which ends a `wait`. When it steps back, no time counts as having passed.
    pub(crate) fn next(&mut self, now: f64, shell: &mut dyn Shell) -> Option<Command> {
        if let Some(before) = self.now.replace(now).filter(|&before| before != now) {
            self.vars.journal.next_turn();
            self.clock += (now - before).max(0.0);
            self.buffers.iter_mut().for_each(|buffer| buffer.advance(self.clock));
            if now > before {
                self.buffers.iter_mut().for_each(Buffer::refresh);
            }
        }
        self.take_hosts_changes(shell);
        if let command @ Some(_) = self.replay_operator(shell, |_| true) {
            return command;
        }
        (self.run_queue(Source::Operator, shell))
            .or_else(|| self.postponed.pop_front())
            .or_else(|| self.run_queue(Source::Game, shell))
    }

    /// Runs what the game has queued, up to a `wait` or a command that is not the console's own.
    /// That is kept for [`Self::next`]. Gives how many bytes it went through.
    pub(crate) fn flush(&mut self, shell: &mut dyn Shell) -> usize {
        if self.postponed.is_empty() { self.run_up_to_command(shell) } else { 0 }
    }

    /// As [`Self::flush`], for text that goes ahead of the queue. What is left of it goes behind.
    pub(crate) fn flush_text(
        &mut self,
        text: &[u8],
        shell: &mut dyn Shell,
    ) -> Result<usize, Error> {
        let earlier = self.buffer(Source::Game).set_aside();
        let work = self.append(Source::Game, text).map(|()| self.run_up_to_command(shell));
        let rest = self.buffer(Source::Game).bring_back(earlier);
        if !rest.is_empty() {
            // The line break keeps it apart from a line that is still unfinished.
            self.append(Source::Game, [b"\n", &rest[..]].concat())?;
        }
        work
    }

    fn run_up_to_command(&mut self, shell: &mut dyn Shell) -> usize {
        let before = self.buffer(Source::Game).work();
        if self.postponed.len() < MAX_POSTPONED {
            let command = self.run_queue(Source::Game, shell);
            self.postponed.extend(command);
        }
        self.buffer(Source::Game).work().saturating_sub(before)
    }

    fn run_queue(&mut self, source: Source, shell: &mut dyn Shell) -> Option<Command> {
        while !self.buffer(source).is_held() {
            let dialect = self.dialect();
            let statement = self.buffer(source).pop(dialect)?;
            let outcome = match source {
                Source::Operator => self.run_for_operator(&statement, shell),
                Source::Game => self.run(&statement, source, shell),
            };
            let work = self.work.take();
            self.buffer(source).charge(work);
            if self.buffer(source).is_spent() {
                shell.warn(&Error::Spent { limit: MAX_WORK });
            }
            match outcome {
                Ok(None) => {}
                Ok(command) => return command,
                Err(error) => shell.warn(&error),
            }
        }
        None
    }

    /// Takes the operator's queued text out of the way of other text.
    pub(crate) fn set_queue_aside(&mut self) -> Aside {
        self.buffer(Source::Operator).set_aside()
    }

    /// Undoes [`Self::set_queue_aside`], and gives what has not run of the other text.
    pub(crate) fn bring_queue_back(&mut self, earlier: Aside) -> Vec<u8> {
        self.buffer(Source::Operator).bring_back(earlier)
    }

    /// Runs one statement of the game's ahead of the queue, or gives it back as [`Self::next`] does.
    pub(crate) fn run_now(&mut self, statement: &[u8], shell: &mut dyn Shell) -> Option<Command> {
        let outcome = self.run(statement, Source::Game, shell);
        let work = self.work.take();
        self.buffer(Source::Game).charge(work);
        outcome.map_err(|error| shell.warn(&error)).ok()?
    }

    /// The seconds that have passed, over all levels.
    pub(crate) fn uptime(&self) -> f64 {
        self.clock
    }

    /// The next `now` is by another clock, so no time passes up to it. It ends a `wait`.
    pub(crate) fn change_clock(&mut self) {
        self.now = None;
        self.vars.journal.next_turn();
        self.buffers.iter_mut().for_each(Buffer::refresh);
        self.buffers.iter_mut().for_each(|buffer| buffer.advance(self.clock));
    }

    /// Whether no text is queued, held by `wait`, or deferred.
    #[cfg(test)]
    fn is_idle(&self) -> bool {
        self.buffers.iter().all(Buffer::is_empty)
    }

    /// Reserves a name for the server or the game, so that no alias or variable hides it.
    pub(crate) fn register(&mut self, name: impl AsRef<[u8]>) -> Result<(), Error> {
        let name = name.as_ref();
        if name.is_empty() || name.len() > vars::MAX_NAME {
            return Err(Error::BadName(error::excerpt(name)));
        }
        if self.is_command(name) {
            return Ok(());
        }
        if self.registered_bytes + name.len() > MAX_REGISTERED {
            return Err(Error::full(name, "the command table", MAX_REGISTERED));
        }
        self.registered_bytes += name.len();
        self.registered.insert(name.to_ascii_lowercase());
        Ok(())
    }

    /// Each alias with its body, and each registered command with none.
    pub(crate) fn commands(&self) -> impl Iterator<Item = (&[u8], Option<&[u8]>)> {
        let aliases = self.aliases.iter().map(|(name, body)| (name, Some(body)));
        aliases.chain(self.registered.iter().map(|name| (&name[..], None)))
    }

    /// Adds one of another console's [`commands`](Self::commands), unless its name is taken.
    pub(crate) fn add_command(&mut self, name: &[u8], body: Option<&[u8]>) -> Result<(), Error> {
        match body {
            _ if self.meaning(name).is_some() => Ok(()),
            Some(body) => self.aliases.set(name, Some(body.into())),
            None => self.register(name),
        }
    }

    /// Takes all of another console but its queued text and its clock.
    pub(crate) fn take_settings(&mut self, other: Self) {
        let table = self.vars.table.take();
        (self.vars, self.localinfo) = (other.vars, other.localinfo);
        self.vars.show_in(table);
        (self.aliases, self.registered) = (other.aliases, other.registered);
        self.registered_bytes = other.registered_bytes;
    }

    /// What `name` would run, if anything.
    pub(crate) fn meaning(&self, name: impl AsRef<[u8]>) -> Option<Meaning> {
        let name = name.as_ref();
        if self.is_command(name) {
            Some(Meaning::Command)
        } else if self.aliases.get(name).is_some() {
            Some(Meaning::Alias)
        } else {
            self.vars.find(name).map(|_| Meaning::Variable)
        }
    }

    /// Notes a command that nobody took, and gives whether to say so: not if the game queued it, or
    /// `cl_warncmd` is off.
    pub(crate) fn note_unknown(&self, command: &Command) -> bool {
        if command.source() == Source::Operator {
            self.vars.journal.note_unknown();
        }
        let wanted = command.source() == Source::Operator && self.vars[ENGINE.cl_warncmd].is_on();
        wanted || self.vars[ENGINE.developer].is_on()
    }

    /// Cuts one line into words, with no `$` expansion: for a command that a player sent.
    pub(crate) fn split(&self, line: &[u8]) -> Command {
        Command::parse(line, self.dialect(), Source::Game)
    }

    /// Runs a statement, or gives it back if it is not for the console.
    fn run(
        &mut self,
        statement: &[u8],
        source: Source,
        shell: &mut dyn Shell,
    ) -> Result<Option<Command>, Error> {
        let command = self.parse(statement, source)?;
        self.vars.is_games_turn = source == Source::Game;
        let outcome = self.obey(command, shell);
        self.vars.is_games_turn = false;
        outcome
    }

    fn parse(&self, statement: &[u8], source: Source) -> Result<Command, Error> {
        if statement.len() > MAX_STATEMENT {
            return Err(Error::full(statement, "a statement", MAX_STATEMENT));
        }
        let dialect = self.dialect();
        // DarkPlaces keeps an alias's `$` for when it is called.
        let defines_alias = matches!(statement.strip_prefix(b"alias"), Some([b' ' | b'\t', ..]));
        Ok(if dialect == Dialect::DarkPlaces && defines_alias {
            Command::parse(statement, dialect, source)
        } else {
            Command::parse(&Scope::statement(self, source).expand(statement)?, dialect, source)
        })
    }

    fn obey(&mut self, command: Command, shell: &mut dyn Shell) -> Result<Option<Command>, Error> {
        let name = command.name();
        let own = ConfigCommand::named(name);
        if let Some(own) = own.filter(|_| is_reserved_command(name)) {
            commands::handler(own)(self, &command, shell)?;
        } else if self.registered.contains(name) {
            return Ok(Some(command));
        } else if let Some(body) = self.aliases.get(name).cloned() {
            self.vars.journal.note_alias(name);
            commands::call_alias(self, &body, &command)?;
        } else if let Some(id) = self.vars.find(name) {
            commands::show_or_set(self, id, &command, shell)?;
        } else if let Some(own) = own {
            commands::handler(own)(self, &command, shell)?;
        } else if command.count() > 0 {
            return Ok(Some(command));
        }
        Ok(None)
    }

    fn charge(&self, bytes: usize) {
        self.work.update(|work| work.saturating_add(bytes));
    }

    fn buffer(&mut self, source: Source) -> &mut Buffer {
        &mut self.buffers[source as usize]
    }

    fn dialect(&self) -> Dialect {
        if self.vars[ENGINE.dpcompat_console].is_on() { Dialect::DarkPlaces } else { Dialect::Fte }
    }

    fn is_command(&self, name: &[u8]) -> bool {
        let name = name.to_ascii_lowercase();
        ConfigCommand::named(&name).is_some() && is_reserved_command(&name)
            || self.registered.contains(&name)
    }

    /// A variable, unless it is kept from `source`.
    fn readable(&self, name: &[u8], source: Source) -> Option<&Var> {
        let var = self.variable(name)?;
        self.charge(var.text().len());
        (source == Source::Operator || !var.flags().contains(VarFlags::PRIVATE)).then_some(var)
    }
}
