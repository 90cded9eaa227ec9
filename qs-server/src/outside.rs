//! The one door through which a game learns what its fixed files and its inputs do not settle.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::checkpoint::{Undo, undo};

/// How many bytes of answers a replay remembers beyond their frame.
const MAX_REMEMBERED: usize = 256 << 20;

/// A value in postcard, or an error's text.
type Answer = Result<Vec<u8>, String>;

/// What is asked of a file that can change. Recordings hold it, so it only grows, at its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Question {
    Find,
    /// Bytes from this offset on.
    Part(u64),
    Whole,
    /// The whole of it, for `exec`.
    Config,
    List,
    Change,
    /// Whether there is a data folder.
    Lasts,
    Bans,
    /// The list of demos, the making of one, its removal, and its bytes.
    Demos,
    NewDemo,
    NoDemo,
    Demo,
}

/// What a game learnt of such a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FileAnswer {
    pub question: Question,
    pub name: Vec<u8>,
    pub answer: Answer,
    /// The bytes that were read. They stand apart so that a password in them can be hidden.
    pub contents: Vec<u8>,
}

/// What a recorder has yet to take.
#[derive(Clone, Default)]
pub(crate) struct Heard {
    pub answers: VecDeque<Answer>,
    pub files: Vec<FileAnswer>,
    /// The files of the programs that were loaded.
    pub programs: Vec<(Vec<u8>, Vec<u8>)>,
}

/// A replay's answers about files. They go by name, so that a mended program finds them too.
#[derive(Clone, Default)]
struct Supplied {
    of_frame: HashMap<(Question, Vec<u8>), VecDeque<FileAnswer>>,
    latest: HashMap<(Question, Vec<u8>), FileAnswer>,
    bytes: usize,
}

/// A recorder or a replay shares it with the game.
#[derive(Clone, Default)]
pub(crate) struct Outside {
    heard: Option<Arc<Mutex<Heard>>>,
    replay: Option<Arc<Mutex<Supplied>>>,
}

fn encode(outcome: Result<&impl Serialize, &io::Error>) -> Answer {
    postcard::to_stdvec(outcome.map_err(ToString::to_string)?).map_err(|error| error.to_string())
}

fn decode<T: DeserializeOwned>(answer: Answer) -> io::Result<T> {
    postcard::from_bytes(&answer.map_err(io::Error::other)?).map_err(io::Error::other)
}

impl Outside {
    pub(crate) fn recording() -> Self {
        Self { heard: Some(Arc::default()), replay: None }
    }

    pub(crate) fn undos(&self) -> impl Iterator<Item = Undo> {
        self.heard.iter().map(undo).chain(self.replay.iter().map(undo))
    }

    pub(crate) fn replaying() -> Self {
        Self { replay: Some(Arc::default()), ..Self::recording() }
    }

    /// Runs `question`, unless this is a replay, which gives the recorded answer and touches nothing.
    /// Recordings hold the answers, so the type of each must stay as it is.
    pub(crate) fn ask<T>(&self, question: impl FnOnce() -> io::Result<T>) -> io::Result<T>
    where
        T: Serialize + DeserializeOwned,
    {
        let Some(heard) = &self.heard else { return question() };
        if self.replay.is_some() {
            let answer = heard.lock().answers.pop_front();
            return decode(answer.unwrap_or(Err("the recorded game did not do this".into())));
        }
        let answer = question();
        heard.lock().answers.push_back(encode(answer.as_ref()));
        answer
    }

    /// As [`read`](Self::read), where no bytes of the file are read.
    pub(crate) fn look<T: Serialize + DeserializeOwned>(
        &self,
        question: Question,
        name: &[u8],
        look: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<T> {
        self.read(question, name, || Ok((look()?, Vec::new()))).map(|(fact, _)| fact)
    }

    /// As [`ask`](Self::ask), about a file. A replay runs `read` only if the recorded game never
    /// asked this.
    pub(crate) fn read<T: Serialize + DeserializeOwned>(
        &self,
        question: Question,
        name: &[u8],
        read: impl FnOnce() -> io::Result<(T, Vec<u8>)>,
    ) -> io::Result<(T, Vec<u8>)> {
        let Some(heard) = &self.heard else { return read() };
        if let Some(replay) = &self.replay {
            let Some(found) = replay.lock().take(question, name) else { return read() };
            return Ok((decode(found.answer)?, found.contents));
        }
        let outcome = read();
        heard.lock().files.push(FileAnswer {
            question,
            name: name.into(),
            answer: encode(outcome.as_ref().map(|(fact, _)| fact)),
            contents: outcome.as_ref().map(|(_, bytes)| bytes.clone()).unwrap_or_default(),
        });
        outcome
    }

    /// Shows a recorder a program, whose words are no secret.
    pub(crate) fn note_program(&self, name: &[u8], file: &[u8]) {
        let recorder = self.heard.iter().filter(|_| self.replay.is_none());
        recorder.for_each(|heard| heard.lock().programs.push((name.into(), file.into())));
    }

    pub(crate) fn take_heard(&self) -> Heard {
        self.heard.as_ref().map(|it| std::mem::take(&mut *it.lock())).unwrap_or_default()
    }

    pub(crate) fn supply(&self, answer: Answer) {
        self.heard.iter().for_each(|heard| heard.lock().answers.push_back(answer.clone()));
    }

    pub(crate) fn supply_file(&self, answer: FileAnswer) {
        let Some(replay) = &self.replay else { return };
        let key = (answer.question, answer.name.clone());
        replay.lock().of_frame.entry(key).or_default().push_back(answer);
    }

    /// Ends a replay's frame, and with it the answers that were not asked for.
    pub(crate) fn end_frame(&self) {
        self.take_heard();
        let Some(mut supplied) = self.replay.as_ref().map(|it| it.lock()) else { return };
        let unasked = std::mem::take(&mut supplied.of_frame).into_values();
        unasked.filter_map(|mut it| it.pop_back()).for_each(|last| supplied.remember(last));
    }
}

impl Supplied {
    fn take(&mut self, question: Question, name: &[u8]) -> Option<FileAnswer> {
        let key = (question, name.to_vec());
        let next = self.of_frame.get_mut(&key).and_then(VecDeque::pop_front);
        next.inspect(|it| self.remember(it.clone())).or_else(|| self.latest.get(&key).cloned())
    }

    fn remember(&mut self, answer: FileAnswer) {
        if self.bytes > MAX_REMEMBERED {
            (self.latest, self.bytes) = Default::default();
        }
        // A change that the recorded game did not make has to be held in memory.
        if answer.question != Question::Change {
            self.bytes += size_of::<FileAnswer>() + 2 * answer.name.len() + answer.contents.len();
            self.bytes += answer.answer.as_ref().map_or_else(String::len, Vec::len);
            self.latest.insert((answer.question, answer.name.clone()), answer);
        }
    }
}
