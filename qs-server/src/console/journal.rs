//! What the operator's text does, for a recording.
//!
//! The text itself can hold a password in any disguise, so a replay gets only its effects. Each
//! has a turn: how often, in its frame, the operator's buffer had been given a chance to run.

use std::collections::VecDeque;
use std::sync::Arc;

use bstr::ByteSlice;
use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::commands;
use super::password::is_password;
use super::{Command, Console, Error, Shell, Source, Var, VarFlags, VarId};
use crate::surface::ConfigCommand;

/// A variable's text, default and description, or one other text and two empty ones.
pub(crate) type Texts = [Vec<u8>; 3];

/// Recordings hold these two types, so they only grow, at their end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Effect {
    pub subject: Subject,
    pub name: Vec<u8>,
    pub texts: Texts,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Subject {
    Variable {
        flags: u8,
    },
    NoVariable,
    Alias,
    NoAlias,
    /// A statement that changes the server's or the local info.
    Info,
    /// A statement for the server or the game.
    Command,
    Print,
}

/// What can be in a recording before anybody needs its text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Setting {
    Variable(Vec<u8>),
    Alias(Vec<u8>),
}

#[derive(Clone, Debug)]
pub(crate) enum Event {
    Did {
        turn: u32,
        effect: Effect,
    },
    /// The game has looked at this.
    Seen(Setting),
    /// A password has been given this value.
    Password {
        value: Vec<u8>,
        is_servers: bool,
    },
    /// A statement of the operator's that names a variable. It is never recorded.
    Statement(Vec<u8>),
    /// Nobody knew the last command.
    Unknown,
}

#[derive(Clone, Debug, Default)]
struct State {
    turn: u32,
    events: Vec<Event>,
    /// While a statement of the operator's runs: the variables that it has touched.
    touched: Option<IndexSet<VarId>>,
    seen: FixedBitSet,
    /// In a replay: the effects that have yet to happen.
    coming: Option<VecDeque<(u32, Effect)>>,
}

/// A recorder or a replay shares it with the console. By default it does nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Journal(Option<Arc<Mutex<State>>>);

impl Effect {
    fn new(subject: Subject, name: &[u8], text: &[u8]) -> Self {
        Self { subject, name: name.into(), texts: [text.into(), Vec::new(), Vec::new()] }
    }
}

impl Journal {
    pub(crate) fn recording() -> Self {
        Self(Some(Arc::default()))
    }

    pub(crate) fn replaying() -> Self {
        Self(Some(Arc::new(Mutex::new(State {
            coming: Some(VecDeque::new()),
            ..State::default()
        }))))
    }

    pub(crate) fn undo(&self) -> Option<crate::checkpoint::Undo> {
        self.0.as_ref().map(crate::checkpoint::undo)
    }

    #[inline]
    fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> Option<T> {
        self.0.as_ref().map(|state| work(&mut state.lock()))
    }

    #[inline]
    fn record<T>(&self, work: impl FnOnce(&mut State) -> T) -> Option<T> {
        self.with(|state| state.coming.is_none().then(|| work(state)))?
    }

    pub(crate) fn take_events(&self) -> Vec<Event> {
        self.with(|state| std::mem::take(&mut state.events)).unwrap_or_default()
    }

    pub(crate) fn supply(&self, turn: u32, effect: Effect) {
        self.with(|state| state.coming.as_mut().map(|coming| coming.push_back((turn, effect))));
    }

    /// An effect that a mended program has left over happens in the next turn.
    pub(crate) fn end_frame(&self) {
        self.with(|state| {
            state.turn = 0;
            state.coming.iter_mut().flatten().for_each(|(turn, _)| *turn = 0);
        });
    }

    pub(super) fn next_turn(&self) {
        self.with(|state| state.turn = state.turn.saturating_add(1));
    }

    pub(super) fn is_replay(&self) -> bool {
        self.with(|state| state.coming.is_some()) == Some(true)
    }

    #[inline]
    pub(super) fn note_found(&self, id: VarId, var: &Var) {
        self.with(|state| {
            state.seen.grow(id.index() + 1);
            if state.touched.is_none() && !state.seen.put(id.index()) {
                state.events.push(Event::Seen(Setting::Variable(var.name().to_vec())));
            }
        });
    }

    #[inline]
    pub(super) fn note_change(&self, id: VarId, var: &Var) {
        self.record(|state| {
            state.touched.as_mut().map(|touched| touched.insert(id));
            let is_servers = var.flags().contains(VarFlags::PRIVATE);
            if !var.text().is_empty() && (is_servers || is_password(var.name())) {
                state.events.push(Event::Password { value: var.text().to_vec(), is_servers });
            }
        });
    }

    pub(super) fn note_alias(&self, name: &[u8]) {
        self.with(|state| {
            let seen = || Event::Seen(Setting::Alias(name.to_ascii_lowercase()));
            state.events.extend(state.touched.is_none().then(seen));
        });
    }

    pub(super) fn note_unknown(&self) {
        self.record(|state| state.events.push(Event::Unknown));
    }
}

/// Keeps what a command prints.
struct Listening<'a>(&'a mut dyn Shell, Vec<u8>);

impl Shell for Listening<'_> {
    fn read(&mut self, name: &[u8], source: Source) -> std::io::Result<Option<Vec<u8>>> {
        self.0.read(name, source)
    }

    fn hides_password(&self, name: &[u8]) -> bool {
        self.0.hides_password(name)
    }

    fn list(&mut self, pattern: &[u8]) -> Vec<bstr::BString> {
        self.0.list(pattern)
    }

    fn after_defaults(&self) -> Vec<u8> {
        self.0.after_defaults()
    }

    fn print(&mut self, text: &[u8]) {
        self.0.print(text);
        self.1.extend_from_slice(text);
    }
}

impl Console {
    /// Has a recorder told of the operator's effects, or a replay supply them.
    pub(crate) fn keep_journal(&mut self, journal: Journal) {
        self.vars.journal = journal;
    }

    /// As [`run`](Self::run), and notes the effects.
    pub(super) fn run_for_operator(
        &mut self,
        statement: &[u8],
        shell: &mut dyn Shell,
    ) -> Result<Option<Command>, Error> {
        let journal = self.vars.journal.clone();
        if journal.record(|state| state.touched = Some(IndexSet::new())).is_none() {
            return self.run(statement, Source::Operator, shell);
        }
        let (mut shell, mut effects) = (Listening(shell, Vec::new()), Vec::new());
        let outcome = self.parse(statement, Source::Operator).and_then(|command| {
            let outcome = self.obey(command.clone(), &mut shell);
            // Other commands print what variables hold.
            let is_plain =
                matches!(command.name(), b"echo" | b"exec") && !statement.contains(&b'$');
            effects = self.effects_of(&command, matches!(outcome, Ok(Some(_))));
            effects.extend(is_plain.then(|| Effect::new(Subject::Print, b"", &shell.1)));
            outcome
        });
        journal.record(|state| {
            let variables =
                state.touched.take().into_iter().flatten().map(|id| self.variable_effect(id));
            let turn = state.turn;
            state
                .events
                .extend(statement.contains(&b'$').then(|| Event::Statement(statement.into())));
            state.events.extend(variables.chain(effects).map(|effect| Event::Did { turn, effect }));
        });
        outcome
    }

    fn variable_effect(&self, id: VarId) -> Effect {
        let var = &self.vars[id];
        let subject = match self.vars.exists(id) {
            true => Subject::Variable { flags: var.flags().bits() },
            false => Subject::NoVariable,
        };
        let texts = [var.text(), var.default_text(), var.description()].map(|text| text.to_vec());
        Effect { subject, name: var.name().to_vec(), texts }
    }

    /// Those on anything but variables.
    fn effects_of(&self, command: &Command, is_handed_on: bool) -> Vec<Effect> {
        let alias = |index| match (command.word(index), self.aliases.get(command.word(index))) {
            (name, Some(body)) => Effect::new(Subject::Alias, &name.to_ascii_lowercase(), body),
            (name, None) => Effect::new(Subject::NoAlias, &name.to_ascii_lowercase(), b""),
        };
        match command.name() {
            _ if is_handed_on => vec![Effect::new(Subject::Command, b"", command.line())],
            b"alias" | b"newalias" if command.count() > 1 => vec![alias(1)],
            b"unalias" => (1..command.count()).map(alias).collect(),
            b"serverinfo" | b"localinfo" => vec![Effect::new(Subject::Info, b"", command.line())],
            _ => Vec::new(),
        }
    }

    /// In a replay, has this turn's effects happen, up to the next command that is handed on.
    pub(super) fn replay_operator(
        &mut self,
        shell: &mut dyn Shell,
        is_wanted: fn(Subject) -> bool,
    ) -> Option<Command> {
        loop {
            let due = |state: &mut State| {
                let now = state.turn;
                state
                    .coming
                    .as_mut()?
                    .pop_front_if(|(turn, it)| *turn <= now && is_wanted(it.subject))
            };
            let (_, Effect { subject, name, texts }) = self.vars.journal.with(due)??;
            let command = || Command::parse(&texts[0], self.dialect(), Source::Operator);
            // What the operator does is not the game's looking.
            self.vars.journal.with(|state| {
                state.touched = Some(IndexSet::new()).filter(|_| subject != Subject::Command)
            });
            let outcome = match subject {
                Subject::Variable { flags } => {
                    self.vars.install(&name, VarFlags::from_bits_truncate(flags), &texts)
                }
                Subject::NoVariable => {
                    self.vars.find(&name).map_or(Ok(()), |id| self.vars.remove(id))
                }
                Subject::Alias => self.aliases.set(&name, Some(texts[0].as_bstr().into())),
                Subject::NoAlias => self.aliases.set(&name, None),
                Subject::Info => {
                    let command = command();
                    let handler = ConfigCommand::named(command.name()).map(commands::handler);
                    handler
                        .filter(|_| command.name().ends_with(b"info"))
                        .map_or(Ok(()), |it| it(self, &command, shell))
                }
                Subject::Command => return Some(command()),
                Subject::Print => {
                    shell.print(&texts[0]);
                    Ok(())
                }
            };
            self.vars.journal.with(|state| state.touched = None);
            // The operator's buffer paid for this, and the game's must not.
            self.work.take();
            outcome.unwrap_or_else(|error| shell.warn(&error));
        }
    }
}
