//! Commands that decide what runs next: files, aliases, conditions and delays.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};

use super::{LISTING_COST, print_line};
use crate::console::buffer::{MAX_BYTES, plain_text};
use crate::console::calculate::{after_keyword, calculate, is_true};
use crate::console::error::excerpt;
use crate::console::expand::Scope;
use crate::console::name::selects;
use crate::console::number::leading_float;
use crate::console::start_up::{LEADS_UP, leads_up};
use crate::console::vars::MAX_NAME;
use crate::console::words::{Dialect, skip_blanks};
use crate::console::{Command, Console, ENGINE, Error, Shell, Source};
use crate::surface::ConfigCommand;

/// What looking for a file counts for, in bytes of text.
const LOOKUP_COST: usize = 1024;

type Outcome = Result<(), Error>;

/// Each alias's body, under its name in lower case.
#[derive(Clone, Debug, Default)]
pub(crate) struct Aliases {
    bodies: BTreeMap<Vec<u8>, BString>,
    bytes: usize,
}

impl Aliases {
    pub(crate) fn get(&self, name: &[u8]) -> Option<&BString> {
        self.bodies.get(&name.to_ascii_lowercase())
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.bodies.iter().map(|(name, body)| (&name[..], &body[..]))
    }

    pub(crate) fn set(&mut self, name: &[u8], body: Option<BString>) -> Outcome {
        if name.len() > MAX_NAME {
            return Err(Error::BadName(excerpt(name)));
        }
        let size = |body: &BString| name.len() + body.len() + 2 * size_of::<BString>();
        let bytes = self.bytes - self.get(name).map_or(0, size) + body.as_ref().map_or(0, size);
        if bytes > MAX_BYTES {
            return Err(Error::full(name, "the alias table", MAX_BYTES));
        }
        self.bytes = bytes;
        match body {
            Some(body) => self.bodies.insert(name.to_ascii_lowercase(), body),
            None => self.bodies.remove(&name.to_ascii_lowercase()),
        };
        Ok(())
    }
}

pub(crate) fn alias(console: &mut Console, command: &Command, shell: &mut dyn Shell) -> Outcome {
    if command.count() == 1 {
        return list_aliases(console, command, shell);
    }
    let (name, dialect) = (command.word(1), console.dialect());
    let body = if command.word(2) == "{" {
        rest_of_block(console, command)?.into()
    } else if command.count() == 2 && console.buffer(command.source()).at_block(dialect) {
        next_block(console, command)?.into()
    } else {
        command.joined(2)
    };
    if console.is_command(name) {
        return Err(command.error(format_args!("`{name}` is a command")));
    }
    if command.name() == b"newalias" && console.aliases.get(name).is_some() {
        return Ok(());
    }
    let keep = !body.is_empty() || dialect == Dialect::DarkPlaces;
    console.aliases.set(name, keep.then_some(body))
}

pub(crate) fn unalias(console: &mut Console, command: &Command, _: &mut dyn Shell) -> Outcome {
    command.expect_arguments(1.., "an alias")?;
    (1..command.count()).try_for_each(|index| console.aliases.set(command.word(index), None))
}

pub(crate) fn call_alias(console: &mut Console, body: &[u8], call: &Command) -> Outcome {
    console.charge(body.len());
    let mut text = Scope::alias(console, call).expand(body)?;
    if console.dialect() == Dialect::DarkPlaces {
        // Everything is expanded by now, and must not be again as each line runs.
        text = text.replace("$", "$$");
    } else if call.count() > 1 && (console.is_command(body) || console.vars.find(body).is_some()) {
        text.push(b' ');
        text.extend_from_slice(call.rest(1));
    }
    console.buffer(call.source()).insert(call.name(), text)
}

pub(crate) fn list_aliases(
    console: &mut Console,
    command: &Command,
    shell: &mut dyn Shell,
) -> Outcome {
    console.charge(console.aliases.bytes);
    for (name, body) in &console.aliases.bodies {
        if selects(command.word(1), name) {
            console.vars.journal.note_alias(name);
            print_line(shell, &[name, b" : ", &body.trim_ascii_end().replace("\n", "; ")]);
        }
    }
    Ok(())
}

pub(crate) fn list_commands(
    console: &mut Console,
    command: &Command,
    shell: &mut dyn Shell,
) -> Outcome {
    let own = ConfigCommand::ROW.names().map(|name| name.as_bytes());
    let mut names: Vec<_> = own.chain(console.registered.iter().map(Vec::as_slice)).collect();
    console.charge(LISTING_COST * names.iter().map(|name| name.len()).sum::<usize>());
    names.sort_unstable();
    for name in names.into_iter().filter(|name| selects(command.word(1), name)) {
        print_line(shell, &[name]);
    }
    Ok(())
}

pub(crate) fn echo(console: &mut Console, command: &Command, shell: &mut dyn Shell) -> Outcome {
    let mut text = command.joined(1).into();
    if command.source() == Source::Operator {
        // What was in quotes is expanded too.
        text = Scope::statement(console, Source::Operator).expand(&command.joined(1))?;
    }
    print_line(shell, &[&text]);
    Ok(())
}

pub(crate) fn exec(console: &mut Console, command: &Command, shell: &mut dyn Shell) -> Outcome {
    command.expect_arguments(1..=1, "one file name")?;
    let name = command.word(1);
    let refuse = |cause: &str| command.error(format_args!("{name}: {cause}"));
    let unreadable = |console: &mut Console, problem: &str| {
        let has_stopped = console.stop_start_up(command.source(), name, problem);
        if has_stopped { Ok(()) } else { Err(refuse(problem)) }
    };
    // FTE refuses this too, and goes on, even to a server with no password.
    if leads_up(name) {
        let is_vital = command.source() == Source::Operator && shell.hides_password(name);
        return if is_vital { unreadable(console, LEADS_UP) } else { Err(refuse(LEADS_UP)) };
    }
    if console.vars.is_darkplaces() && name.find_byteset("*?").is_some() {
        console.charge(LOOKUP_COST);
        let lines = shell.list(name).into_iter().filter(|it| it.find_byteset("*?").is_none());
        let lines =
            lines.flat_map(|it| [b"exec ", &crate::console::quote(&it)[..], b"\n"].concat());
        return console.buffer(command.source()).insert(name, lines.collect());
    }
    let file = match read_config(console, name, command.source(), shell) {
        // DarkPlaces' `quake.rc` tries several that need not exist.
        Ok(None) if console.vars.is_darkplaces() && !console.vars[ENGINE.cl_warncmd].is_on() => {
            return Ok(());
        }
        Ok(file) => file.ok_or_else(|| refuse("no such file"))?,
        Err(problem) => return unreadable(console, &problem),
    };
    let mut text = plain_text(&file);
    if name == "default.cfg" {
        text.push(b'\n');
        text.extend(shell.after_defaults());
        if command.source() == Source::Operator {
            text.extend(b"\ncvar_lockdefaults");
        }
    }
    let inserted = console.buffer(command.source()).insert(name, text);
    match inserted.inspect_err(|_| console.charge(file.len())) {
        Err(Error::Full { holder, limit, .. }) => {
            return unreadable(console, &format!("{holder} can hold {limit} bytes"));
        }
        inserted => inserted?,
    }
    if console.vars[ENGINE.cl_warncmd].is_on() || console.vars[ENGINE.developer].is_on() {
        print_line(shell, &[b"execing ", name]);
    }
    Ok(())
}

fn read_config(
    console: &Console,
    name: &[u8],
    source: Source,
    shell: &mut dyn Shell,
) -> Result<Option<Vec<u8>>, String> {
    if name.is_empty() {
        return Ok(None);
    }
    console.charge(LOOKUP_COST);
    let file = match shell.read(name, source) {
        Ok(None) => shell.read(&[name, b".cfg"].concat(), source),
        found => found,
    };
    match file.map_err(|error| error.to_string())? {
        Some(file) if file.len() > MAX_BYTES => {
            console.charge(file.len());
            Err(format!("the file is larger than {MAX_BYTES} bytes"))
        }
        file => Ok(file),
    }
}

pub(crate) fn run_variable(console: &mut Console, command: &Command, _: &mut dyn Shell) -> Outcome {
    command.expect_arguments(1..=1, "one variable")?;
    let var = console.readable(command.word(1), command.source());
    let text = var.map(|var| var.text().to_vec()).unwrap_or_default();
    console.buffer(command.source()).insert(command.word(1), text)
}

pub(crate) fn wait(console: &mut Console, command: &Command, _: &mut dyn Shell) -> Outcome {
    console.buffer(command.source()).wait();
    Ok(())
}

pub(crate) fn defer(console: &mut Console, command: &Command, _: &mut dyn Shell) -> Outcome {
    if command.rest(1) == "clear" {
        console.buffer(command.source()).clear_timers();
        return Ok(());
    }
    command.expect_arguments(2.., "a number of seconds and a command")?;
    let due = console.clock + leading_float(command.word(1));
    console.buffer(command.source()).defer(due, command.word_or_rest(2))
}

/// `if`, with its statement on the same line or a block on the lines that follow.
pub(crate) fn branch(console: &mut Console, command: &Command, _: &mut dyn Shell) -> Outcome {
    command.expect_arguments(1.., "a condition")?;
    let (value, statement) = condition(console, command, command.rest(1))?;
    let chosen = if statement.is_empty() {
        choose_block(console, command, is_true(&value))?
    } else {
        let (then, otherwise) = split_at_else(statement);
        // On one line FTE takes any text as true, even `0`. Comparisons give no text for false.
        if value.is_empty() { otherwise } else { then }.to_vec()
    };
    console.buffer(command.source()).insert(b"if", chosen)
}

fn condition<'t>(
    console: &Console,
    command: &Command,
    text: &'t [u8],
) -> Result<(Vec<u8>, &'t [u8]), Error> {
    let (value, rest) =
        calculate(console, command.source(), text).map_err(|cause| command.error(cause))?;
    Ok((value, skip_blanks(after_keyword(rest, "then").unwrap_or(rest))))
}

fn split_at_else(statement: &[u8]) -> (&[u8], &[u8]) {
    let split = statement.find_iter("else").find_map(|at| {
        let (before, after) = statement.split_at(at);
        let starts_word = before.last().is_none_or(|&byte| byte <= b' ');
        Some((before, after_keyword(after, "else").filter(|_| starts_word)?))
    });
    split.unwrap_or((statement, b""))
}

/// Takes a whole chain of blocks and `else` lines from the buffer, and gives the block to run.
fn choose_block(console: &mut Console, command: &Command, first: bool) -> Result<Vec<u8>, Error> {
    let dialect = console.dialect();
    let (mut chosen, mut holds) = (None, first);
    loop {
        let block = next_block(console, command)?;
        chosen = chosen.or(holds.then_some(block));
        let buffer = console.buffer(command.source());
        let Some(rest) = buffer.peek(dialect).and_then(|line| after_keyword(line, "else")) else {
            return Ok(chosen.unwrap_or_default());
        };
        let test = after_keyword(rest, "if").map(<[u8]>::to_vec);
        buffer.pop(dialect);
        let Some(test) = test else {
            let last = next_block(console, command)?;
            return Ok(chosen.unwrap_or(last));
        };
        holds = is_true(&condition(console, command, &test)?.0);
    }
}

/// Takes the next statement, or all those between `{` and `}`.
fn next_block(console: &mut Console, command: &Command) -> Result<Vec<u8>, Error> {
    let dialect = console.dialect();
    let buffer = console.buffer(command.source());
    let is_block = buffer.at_block(dialect);
    let statement = buffer.pop(dialect).unwrap_or_default();
    if is_block { rest_of_block(console, command) } else { Ok(statement) }
}

fn rest_of_block(console: &mut Console, command: &Command) -> Result<Vec<u8>, Error> {
    let dialect = console.dialect();
    let block = console.buffer(command.source()).pop_until_close(dialect);
    block.ok_or_else(|| command.error("a `{` has no `}`"))
}
