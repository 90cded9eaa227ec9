//! The one door through which a game learns what its files and inputs do not settle.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A value in postcard, or an error's text.
type Answer = Result<Vec<u8>, String>;

/// A recorder or a replay shares it with the game.
#[derive(Clone, Default)]
pub(crate) struct Outside {
    answers: Option<Arc<Mutex<VecDeque<Answer>>>>,
    is_replay: bool,
}

impl Outside {
    pub(crate) fn recording() -> Self {
        Self { answers: Some(Arc::default()), is_replay: false }
    }

    pub(crate) fn replaying() -> Self {
        Self { is_replay: true, ..Self::recording() }
    }

    /// Runs `question`, unless this is a replay, which gives the recorded answer and touches nothing.
    /// Recordings hold the answers, so the type of each must stay as it is.
    pub(crate) fn ask<T>(&self, question: impl FnOnce() -> io::Result<T>) -> io::Result<T>
    where
        T: Serialize + DeserializeOwned,
    {
        let Some(answers) = &self.answers else { return question() };
        if self.is_replay {
            let answer = answers.lock().pop_front();
            let answer = answer.unwrap_or_else(|| Err("the recorded game did not do this".into()));
            return postcard::from_bytes(&answer.map_err(io::Error::other)?)
                .map_err(io::Error::other);
        }
        let answer = question();
        answers.lock().push_back(match &answer {
            Ok(value) => postcard::to_stdvec(value).map_err(|error| error.to_string()),
            Err(error) => Err(error.to_string()),
        });
        answer
    }

    /// The answers that were not yet written, or not asked for.
    pub(crate) fn take_answers(&self) -> VecDeque<Answer> {
        self.answers.as_ref().map(|it| std::mem::take(&mut *it.lock())).unwrap_or_default()
    }

    pub(crate) fn supply(&self, answer: Answer) {
        self.answers.iter().for_each(|answers| answers.lock().push_back(answer.clone()));
    }
}
