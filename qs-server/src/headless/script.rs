//! Reads a script: what players and the operator do, and when.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use bstr::{BStr, BString, ByteSlice};
use glam::Vec3;
use qs_runner::{Buttons, PlayerId, Request, Text, Value};

use crate::client::{Action, ActionKind, button};
use crate::console::{Command, plain_text};

const MAX_BYTES: usize = 16 << 20;
const MAX_LINE: usize = 1 << 16;
const ACTIONS: &str =
    "look, turn, move, press, release, stop, impulse, request, cmd, console, place, join or leave";

/// Timed actions for the players of a [`Run`](super::Run), and lines for its console.
///
/// ```
/// let text = "0 all move 320\n1 every 2  1 impulse 10\n60 server quit";
/// let script = qs_server::headless::Script::parse("tour.txt", text.as_bytes())?;
/// assert_eq!(script.players(), 1);
/// # Ok::<(), qs_server::headless::ScriptError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Script {
    file: String,
    pub(super) lines: Vec<Line>,
}

/// What is wrong with a script, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}{}: {problem}", line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct ScriptError {
    file: String,
    line: Option<usize>,
    problem: String,
}

impl ScriptError {
    /// The line that is wrong, from 1. `None` if the whole file is.
    pub fn line(&self) -> Option<usize> {
        self.line
    }
}

#[derive(Clone, Debug)]
pub(super) struct Line {
    number: usize,
    /// Its length in bytes.
    pub length: usize,
    pub time: Duration,
    /// The period, and the last time at which it may run.
    pub repeat: Option<(Duration, Duration)>,
    pub deed: Deed,
}

/// What a line of a script does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Deed {
    /// Text for the server's console.
    Console(Text),
    /// A player's action. With no number it is every player's.
    Player(Option<PlayerId>, Action),
    /// A player, or every player, is put at a point.
    Place(Option<PlayerId>, Vec3),
    /// A player, or every player, comes into the game.
    Join(Option<PlayerId>),
    /// A player, or every player, leaves it.
    Leave(Option<PlayerId>),
}

impl Deed {
    /// The players of a game of `count` whom it is about.
    pub fn players(&self, count: u8) -> impl Iterator<Item = PlayerId> + use<> {
        let who = self.who();
        let all = (1..=count.into()).filter_map(PlayerId::new);
        all.filter(move |&player| who.is_some_and(|who| who.is_none_or(|it| it == player)))
    }

    fn who(&self) -> Option<Option<PlayerId>> {
        match *self {
            Self::Console(_) => None,
            Self::Player(who, _) | Self::Place(who, _) | Self::Join(who) | Self::Leave(who) => {
                Some(who)
            }
        }
    }
}

impl Action {
    /// Reads what follows the player in a script's line, such as `move 320`.
    ///
    /// # Errors
    /// If it is no action.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self, ScriptError> {
        let mut words = Words { line: Command::plain(text.as_ref()), next: 0 };
        let action = words.action().and_then(|action| words.end().map(|()| action));
        let file = text.as_ref().as_bstr().to_string();
        action.map_err(|problem| ScriptError { file, line: None, problem })
    }
}

impl Script {
    /// Reads a file.
    ///
    /// # Errors
    /// If it cannot be read, and as [`parse`](Self::parse).
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ScriptError> {
        Self::open_with(path, |_, _| Ok(false))
    }

    /// As [`open`](Self::open), with `claim` as for [`parse_with`](Self::parse_with).
    ///
    /// # Errors
    /// As those.
    pub fn open_with(
        path: impl AsRef<Path>,
        claim: impl FnMut(usize, &[u8]) -> Result<bool, String>,
    ) -> Result<Self, ScriptError> {
        let (file, mut text) = (path.as_ref().display().to_string(), Vec::new());
        match File::open(path).and_then(|it| it.take(MAX_BYTES as u64 + 1).read_to_end(&mut text)) {
            Ok(_) => Self::parse_with(file, &text, claim),
            Err(error) => Err(ScriptError { file, line: None, problem: error.to_string() }),
        }
    }

    /// Reads a script's text, however an editor saved it. `file` names it in errors.
    ///
    /// # Errors
    /// At the first line that is wrong, or if the text or a line is too long.
    pub fn parse(file: impl ToString, text: &[u8]) -> Result<Self, ScriptError> {
        Self::parse_with(file, text, |_, _| Ok(false))
    }

    /// For a language that adds lines of its own. `claim` gets each line first, with its number, and
    /// gives whether it is one of those, or what is wrong with it.
    ///
    /// # Errors
    /// As [`parse`](Self::parse).
    pub fn parse_with(
        file: impl ToString,
        text: &[u8],
        mut claim: impl FnMut(usize, &[u8]) -> Result<bool, String>,
    ) -> Result<Self, ScriptError> {
        let mut script = Self { file: file.to_string(), lines: Vec::new() };
        if text.len() > MAX_BYTES {
            let problem = format!("a script can have {MAX_BYTES} bytes");
            return Err(ScriptError { file: script.file, line: None, problem });
        }
        for (text, number) in plain_text(text).split(|byte| b"\n\r".contains(byte)).zip(1..) {
            if text.len() > MAX_LINE {
                return Err(script.error(number, format!("a line can have {MAX_LINE} bytes")));
            }
            let mut words = Words { line: Command::plain(text), next: 0 };
            if words.peek().is_some()
                && !claim(number, text).map_err(|problem| script.error(number, problem))?
            {
                let line = words.line(number).map_err(|problem| script.error(number, problem))?;
                script.lines.push(line);
            }
        }
        Ok(script)
    }

    /// Adds the lines of another.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.lines.extend(other.lines);
        self
    }

    /// The time of its last line. One that repeats for ever counts by its first.
    pub fn end(&self) -> Duration {
        let last = |line: &Line| {
            line.repeat.map(|it| it.1).filter(|it| *it < Duration::MAX).unwrap_or(line.time)
        };
        self.lines.iter().map(last).max().unwrap_or_default()
    }

    /// The fewest players that it needs.
    pub fn players(&self) -> u8 {
        self.lines.iter().map(Line::players).max().unwrap_or(0)
    }

    /// Checks that a run of `players` players has all whom it names.
    ///
    /// # Errors
    /// At the first line that needs more.
    pub fn check_players(&self, players: u8) -> Result<(), ScriptError> {
        self.lines.iter().find(|line| line.players() > players).map_or(Ok(()), |line| {
            let problem = format!("there is no player `{}`: the run has {players}", line.players());
            Err(self.error(line.number, problem))
        })
    }

    /// Checks that it has no line for the server, whose console a client cannot reach.
    ///
    /// # Errors
    /// At the first such line.
    pub fn check_no_server(&self) -> Result<(), ScriptError> {
        let found =
            self.lines.iter().find(|line| matches!(line.deed, Deed::Console(_) | Deed::Place(..)));
        let problem = "a client cannot reach the server's console";
        found.map_or(Ok(()), |line| Err(self.error(line.number, problem.into())))
    }

    /// Checks that nobody joins after leaving, which a client cannot.
    ///
    /// # Errors
    /// At the first line that has one do so.
    pub fn check_no_return(&self, players: u8) -> Result<(), ScriptError> {
        for player in (1..=players.into()).filter_map(PlayerId::new) {
            let mut since = self.comings(player).skip_while(|it| matches!(it.deed, Deed::Join(_)));
            if let Some(line) = since.find(|it| matches!(it.deed, Deed::Join(_))) {
                return Err(
                    self.error(line.number, "a client that has left cannot join again".into())
                );
            }
        }
        Ok(())
    }

    /// Whether a player is absent until a `join`.
    pub fn is_late(&self, player: PlayerId) -> bool {
        self.comings(player).next().is_some_and(|it| matches!(it.deed, Deed::Join(_)))
    }

    /// The lines by which a player joins and leaves, in order of time.
    fn comings(&self, player: PlayerId) -> impl Iterator<Item = &Line> {
        let is_own = |line: &&Line| match line.deed {
            Deed::Join(who) | Deed::Leave(who) => who.is_none_or(|it| it == player),
            _ => false,
        };
        let mut lines = Vec::from_iter(self.lines.iter().filter(is_own));
        lines.sort_by_key(|line| line.time);
        lines.into_iter()
    }

    fn error(&self, line: usize, problem: String) -> ScriptError {
        ScriptError { file: self.file.clone(), line: Some(line), problem }
    }
}

impl Line {
    fn players(&self) -> u8 {
        self.deed.who().map_or(0, |who| who.map_or(1, |player| player.get() as u8))
    }
}

type Parsed<T> = Result<T, String>;

/// The words of one line that have yet to be read.
struct Words {
    line: Command,
    next: usize,
}

impl Words {
    /// A `#` at the start of a bare word begins a comment.
    fn peek(&self) -> Option<&BStr> {
        let written = self.line.rest(self.next);
        (!written.is_empty() && !written.starts_with(b"#")).then(|| self.line.word(self.next))
    }

    /// Takes a word if `read` accepts it in lower case.
    fn take<T>(&mut self, wanted: &str, read: impl FnOnce(&str) -> Option<T>) -> Parsed<T> {
        let word = self.peek().ok_or_else(|| {
            format!("expected {wanted} after `{}`", self.line.word(self.next.wrapping_sub(1)))
        })?;
        let value = read(&word.to_str_lossy().to_ascii_lowercase())
            .ok_or_else(|| format!("expected {wanted}, found `{word}`"))?;
        self.next += 1;
        Ok(value)
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.take(keyword, |word| (word == keyword).then_some(())).is_ok()
    }

    fn seconds(&mut self, wanted: &str, least: Duration) -> Parsed<Duration> {
        let read = |word: &str| Duration::try_from_secs_f64(word.parse().ok()?).ok();
        self.take(wanted, |word| read(word).filter(|&time| time >= least))
    }

    /// One to three numbers. Those left out are 0.
    fn vector(&mut self) -> Parsed<Vec3> {
        let mut vector = Vec3::new(self.take("a number", number)?, 0.0, 0.0);
        for axis in 1..3 {
            if self.peek().is_some() {
                vector[axis] = self.take("a number", number)?;
            }
        }
        Ok(vector)
    }

    fn buttons(&mut self) -> Parsed<Buttons> {
        let mut buttons = Buttons::empty();
        while buttons.is_empty() || self.peek().is_some() {
            buttons |= self.take("attack, jump, use, chat or button3 to button16", button)?;
        }
        Ok(buttons)
    }

    /// The rest of the line as it was written, for a console.
    fn text(&mut self) -> Parsed<BString> {
        let first = self.next;
        self.take("a command", |_| Some(()))?;
        self.next = self.line.count();
        Ok(self.line.rest(first).into())
    }

    fn request(&mut self) -> Parsed<Request> {
        const MAX_VALUES: usize = 8;
        let name = Text::new(self.line.word(self.next).as_bytes());
        self.take("the request's name", |_| Some(()))?;
        let mut values = Vec::new();
        while let Some(word) = self.peek().filter(|_| values.len() < MAX_VALUES) {
            let is_quoted = matches!(self.line.rest(self.next)[0], b'"' | b'\\');
            let text = is_quoted.then(|| Value::String(Text::new(word.as_bytes())));
            let wanted = "a number, \"text\", x,y,z, int:N or entity:N";
            values.push(self.take(wanted, |word| text.or_else(|| value(word)))?);
        }
        Ok(Request::new(name, values))
    }

    fn action(&mut self) -> Parsed<Action> {
        type Reader = fn(&mut Words) -> Parsed<ActionKind>;
        let text = self.line.rest(self.next).into();
        let read = self.take(ACTIONS, |word| -> Option<Reader> {
            Some(match word {
                "look" => |words| words.vector().map(ActionKind::Look),
                "turn" => |words| words.take("a number of degrees", number).map(ActionKind::Turn),
                "move" => |words| words.vector().map(ActionKind::Move),
                "press" => |words| words.buttons().map(ActionKind::Press),
                "release" => |words| words.buttons().map(ActionKind::Release),
                "stop" => |_| Ok(ActionKind::Stop),
                "impulse" => {
                    |w| w.take("a whole number", |n| n.parse().ok()).map(ActionKind::Impulse)
                }
                "request" => |words| words.request().map(ActionKind::Request),
                "cmd" => |words| words.text().map(|text| ActionKind::Command(Text::new(&text[..]))),
                "console" => {
                    |words| words.text().map(|text| ActionKind::Console(Text::new(&text[..])))
                }
                _ => return None,
            })
        })?;
        Ok(Action { kind: read(self)?, text })
    }

    fn end(&self) -> Parsed<()> {
        self.peek()
            .map_or(Ok(()), |word| Err(format!("expected the end of the line, found `{word}`")))
    }

    fn line(&mut self, number: usize) -> Parsed<Line> {
        let time = self.seconds("a time in seconds", Duration::ZERO)?;
        let mut repeat = None;
        if self.keyword("every") {
            let period = self.seconds("a period above 0 seconds", Duration::from_nanos(1))?;
            let mut last = Duration::MAX;
            if self.keyword("until") {
                last = self.seconds("a time that is not before the first", time)?;
            }
            repeat = Some((period, last));
        }
        let deed = if self.keyword("server") {
            Deed::Console(Text::new(&self.text()?[..]))
        } else {
            let who = self.take("a player's number, `all` or `server`", |word| match word {
                "all" => Some(None),
                _ => PlayerId::new(word.parse::<u8>().ok()?.into()).map(Some),
            })?;
            if self.keyword("place") {
                let mut axis = || self.take("a number", self::number);
                Deed::Place(who, Vec3::new(axis()?, axis()?, axis()?))
            } else if self.keyword("join") {
                Deed::Join(who)
            } else if self.keyword("leave") {
                Deed::Leave(who)
            } else {
                Deed::Player(who, self.action()?)
            }
        };
        self.end()?;
        Ok(Line { number, length: self.line.line().len(), time, repeat, deed })
    }
}

fn number(word: &str) -> Option<f32> {
    word.parse().ok().filter(|number: &f32| number.is_finite())
}

fn value(word: &str) -> Option<Value> {
    match (word.split_once(':'), &word.split(',').collect::<Vec<_>>()[..]) {
        (Some(("int", digits)), _) => digits.parse().ok().map(Value::Integer),
        (Some(("entity", digits)), _) => digits.parse().ok().map(Value::Entity),
        (_, [x, y, z]) => Some(Value::Vector(Vec3::new(number(x)?, number(y)?, number(z)?))),
        _ => number(word).map(Value::Float),
    }
}
