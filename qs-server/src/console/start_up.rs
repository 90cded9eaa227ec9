//! A config that the start-up text cannot read may hold the passwords, so the server must not go
//! on without it. That text can run on into the first level, as in `+map e1m1 +exec own.cfg`.

use bstr::BString;

use super::{Console, Error, Source};

#[derive(Clone, Debug, Default)]
pub(super) enum StartUp {
    #[default]
    Over,
    Running,
    Failed(BString, String),
}

impl Console {
    pub(crate) fn begin_start_up(&mut self) {
        self.start_up = StartUp::Running;
    }

    /// Fails if the start-up text has named a config that cannot be read.
    pub(crate) fn check_start_up(&self) -> Result<(), Error> {
        match self.start_up.clone() {
            StartUp::Failed(file, problem) => Err(Error::Config { file, problem }),
            _ => Ok(()),
        }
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
