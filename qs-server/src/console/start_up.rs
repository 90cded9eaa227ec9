//! A config that the start-up text cannot read may hold the passwords, so the server must not go
//! on without it. That text can run on into the first level, as in `+map e1m1 +exec own.cfg`.

use bstr::BString;

use super::{Console, Error, Source};

pub(super) const LEADS_UP: &str = "the path leaves the game's folders";

pub(super) fn leads_up(name: &[u8]) -> bool {
    name.split(|byte| b"/\\".contains(byte)).any(|part| part == b"..")
}

#[derive(Clone, Debug, Default)]
pub(super) enum StartUp {
    #[default]
    Over,
    Running,
    Failed(BString, String),
}

impl Console {
    /// Fails if the command line itself names a config that `exec` would refuse.
    pub(crate) fn begin_start_up(&mut self, command_line: &[BString]) -> Result<(), Error> {
        let mut commands = command_line.iter().map(|line| self.split(line));
        if let Some(exec) = commands.find(|it| it.name() == b"exec" && leads_up(it.word(1))) {
            return Err(Error::Config { file: exec.word(1).into(), problem: LEADS_UP.into() });
        }
        self.start_up = StartUp::Running;
        Ok(())
    }

    /// Fails if the start-up text has named a config that cannot be read.
    pub(crate) fn check_start_up(&self) -> Result<(), Error> {
        match self.start_up.clone() {
            StartUp::Failed(file, problem) => Err(Error::Config { file, problem }),
            _ => Ok(()),
        }
    }

    pub(crate) fn is_starting(&self) -> bool {
        !matches!(self.start_up, StartUp::Over)
    }

    /// From here on such a config is only a warning.
    pub(crate) fn end_start_up(&mut self) -> Result<(), Error> {
        self.check_start_up().map(|()| self.start_up = StartUp::Over)
    }

    /// Holds the start-up text for a config that cannot be read. False if `source` is not that text.
    pub(super) fn stop_start_up(&mut self, source: Source, file: &[u8], problem: &str) -> bool {
        if source != Source::Operator || !matches!(self.start_up, StartUp::Running) {
            return false;
        }
        self.start_up = StartUp::Failed(file.into(), problem.into());
        self.buffer(source).wait();
        true
    }
}
